//! The float formats that lanes are decoded to. Only zeros and normal numbers occur, so no mode of flushing matters.

use std::fmt;

use super::ones;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Float {
    Half,
    Bfloat,
    Single,
}

impl Float {
    pub const ALL: [Float; 3] = [Float::Half, Float::Bfloat, Float::Single];

    pub fn width(self) -> u32 {
        if self == Float::Single { 32 } else { 16 }
    }

    pub fn fraction_bits(self) -> u32 {
        match self {
            Float::Half => 10,
            Float::Bfloat => 7,
            Float::Single => 23,
        }
    }

    pub fn exponent_bits(self) -> u32 {
        self.width() - 1 - self.fraction_bits()
    }

    /// The exponent field of 1.0.
    pub fn bias(self) -> u64 {
        ones(self.exponent_bits() - 1)
    }

    fn is_normal(self, exponent: u64) -> bool {
        (1..ones(self.exponent_bits())).contains(&exponent)
    }

    /// The number that these bits stand for, if that is zero or normal.
    pub fn decode(self, bits: u64) -> Option<f64> {
        let (sign, magnitude) = ((bits >> (self.width() - 1) & 1) << 63, bits & ones(self.width() - 1));
        let widened = (magnitude << (52 - self.fraction_bits())) + ((1023 - self.bias()) << 52);
        match magnitude {
            0 => Some(f64::from_bits(sign)),
            _ => self.is_normal(magnitude >> self.fraction_bits()).then(|| f64::from_bits(sign | widened)),
        }
    }

    /// The bits of a number that the format holds exactly, as zero or as a normal one.
    pub fn encode(self, number: f64) -> Option<u64> {
        let (sign, magnitude) = (u64::from(number.is_sign_negative()) << (self.width() - 1), number.abs().to_bits());
        if magnitude == 0 {
            return Some(sign);
        }
        let narrowed = magnitude.checked_sub((1023 - self.bias()) << 52)? >> (52 - self.fraction_bits());
        let is_exact = magnitude.trailing_zeros() >= 52 - self.fraction_bits();
        (is_exact && self.is_normal(narrowed >> self.fraction_bits())).then_some(sign | narrowed)
    }
}

impl fmt::Display for Float {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Float::Half => "f16",
            Float::Bfloat => "bf16",
            Float::Single => "f32",
        })
    }
}

#[cfg(test)]
mod tests {
    use rustc_apfloat::{Float as _, FloatConvert, ieee};

    use super::*;

    fn agrees<F: FloatConvert<ieee::Double>>(format: Float, bits: u64) {
        let theirs = F::from_bits(bits.into());
        let number = f64::from_bits(theirs.convert(&mut false).value.to_bits() as u64);
        let is_held = theirs.is_zero() || theirs.is_normal();
        assert_eq!(format.decode(bits).map(f64::to_bits), is_held.then_some(number.to_bits()), "{format} {bits:#x}");
        assert_eq!(format.encode(number), is_held.then_some(bits), "{format} {number}");
    }

    #[test]
    fn formats_are_those_of_apfloat() {
        for bits in 0..1 << 16 {
            agrees::<ieee::Half>(Float::Half, bits);
            agrees::<ieee::BFloat>(Float::Bfloat, bits);
            agrees::<ieee::Single>(Float::Single, bits * 0x1_0001);
        }
        assert_eq!([Float::Half.encode(2049.0), Float::Bfloat.encode(257.0), Float::Single.encode(0.1)], [None; 3]);
    }
}

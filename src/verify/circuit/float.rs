//! The exact float operations of the carrier graph, as gates. Where they promise nothing, they give junk.

use super::{
    Bit, Bits, Circuit,
    number::{constant, resized},
};
use crate::lane::{
    Float, Predicate,
    Signedness::{Signed, Unsigned},
};

impl Circuit {
    /// Floats of one exponent differ by the difference of their fractions, in units of their last place.
    pub(super) fn float_difference(&self, format: Float, x: &[&[Bit]]) -> Bits {
        let size = format.fraction_bits();
        let [(a, upper), (b, other_upper)] = [0, 1].map(|index| x[index].split_at(size as usize));
        let (&is_negative, exponent) = upper.split_last().expect("a float has a sign");
        let is_normal = self.and(self.any(exponent.iter().copied()), self.any(exponent.iter().map(|&bit| !bit)));
        let is_defined = self.and(self.test(Predicate::Eq, upper, other_upper), self.and(is_normal, !is_negative));
        let difference = self.sub(&resized(a, size + 1, Unsigned), &resized(b, size + 1, Unsigned));
        self.select(is_defined, &self.normalized(format, &difference, exponent), &self.junk(format.width()))
    }

    pub(super) fn to_float(&self, integer: &[Bit]) -> Bits {
        let (format, small) = (Float::Single, &integer[..16]);
        let fits = self.test(Predicate::Eq, integer, &resized(small, 32, Signed));
        let exponent = constant(format.bias() + u64::from(format.fraction_bits()), format.exponent_bits());
        self.select(fits, &self.normalized(format, &resized(small, 17, Signed), &exponent), &self.junk(32))
    }

    /// The float for a signed count of the last place of floats with this exponent. It must fit their fraction.
    fn normalized(&self, format: Float, count: &[Bit], exponent: &[Bit]) -> Bits {
        let (size, is_negative) = (format.fraction_bits(), count[count.len() - 1]);
        let magnitude = self.select(is_negative, &self.sub(&constant(0, count.len() as u32), count), count);
        // The highest one has the last word.
        (0..count.len() - 1).fold(constant(0, format.width()), |lower, top| {
            let (distance, bits) = (size - top as u32, format.exponent_bits());
            let step = constant(distance.into(), bits);
            let float =
                [&constant(0, distance), &magnitude[..top], &self.sub(exponent, &step), &[is_negative]].concat();
            let is_normal = self.test(Predicate::Ugt, exponent, &step);
            self.select(magnitude[top], &self.select(is_normal, &float, &self.junk(format.width())), &lower)
        })
    }
}

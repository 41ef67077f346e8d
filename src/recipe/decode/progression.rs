//! Tables of floats that rise or fall by a power of two: integers, less a zero point, in some unit.

use crate::lane::{Float, ones};

/// The entry for a lane is `((lane ^ flip) - zero) * step`.
#[derive(Clone, Copy)]
pub struct Progression {
    pub format: Float,
    /// The width of a lane.
    pub width: u32,
    /// The lanes' top bit if they are signed, and else zero.
    pub flip: u64,
    pub zero: f64,
    pub step: f64,
}

/// Two floats of one exponent that differ by a lane's entry, once the lane is in the fraction of the first.
#[derive(Clone, Copy)]
pub struct Frame {
    /// The bit at which the lane starts.
    pub place: u32,
    pub exponent: u64,
    pub zero: u64,
}

impl Progression {
    /// Each reading of entries of `bits` bits as a progression.
    pub fn all(entries: &[u64], bits: u32) -> impl Iterator<Item = Progression> {
        let formats = Float::ALL.into_iter().filter(move |format| format.width() == bits);
        let flips = |format: Float| [0, entries.len() as u64 / 2].map(|flip| Progression::of(entries, format, flip));
        formats.flat_map(flips).flatten()
    }

    fn of(entries: &[u64], format: Float, flip: u64) -> Option<Progression> {
        let entry = |index: u64| entries[(index ^ flip) as usize];
        let first = format.decode(entry(0))?;
        let step = format.decode(entry(1))? - first;
        let zero = -first / step;
        // A difference of equal floats is +0.
        let is_made = |index: u64| format.encode((index as f64 - zero) * step + 0.0) == Some(entry(index));
        let is_power_of_two = step != 0.0 && step.to_bits() & ones(52) == 0;
        let progression = Progression { format, width: entries.len().ilog2(), flip, zero, step };
        (is_power_of_two && (0..entries.len() as u64).all(is_made)).then_some(progression)
    }

    /// The frame for a lane that starts at this bit, if it and the zero point fit the fraction.
    pub fn frame(self, place: u32) -> Option<Frame> {
        let fraction_bits = self.format.fraction_bits();
        let above = fraction_bits.checked_sub(place).filter(|&above| above >= self.width)?;
        let exponent = self.format.encode(self.step.abs() * f64::from(1 << above))?;
        let zero = self.zero * f64::from(1 << place);
        let fits = zero.fract() == 0.0 && (0.0..f64::from(1 << fraction_bits)).contains(&zero);
        fits.then_some(Frame { place, exponent, zero: exponent | zero as u64 })
    }
}

//! Counting and reversing the bits of packed fields.

use crate::{
    lane::{Op, ones},
    recipe::{carrier::Word, fields::Fields},
};

/// The low half of every run of `2 * size` bits.
pub fn low_halves(word: Word, size: u32) -> Word {
    word.splat(2 * size, ones(size))
}

/// Exchanges the halves of every run of `2 * size` bits.
pub fn swap_halves(word: Word, size: u32) -> Word {
    low_halves(word, size).blend(word >> size, word << size)
}

/// Adds neighbouring counts until one fills the field; or, at odd widths, adds the bits one by one.
pub fn ctpop<'g>(f: Fields<'g>, a: Word<'g>) -> Word<'g> {
    if !f.width.is_power_of_two() {
        return (0..f.width).fold(f.all(0), |count, bit| count + (f.down(a, bit) & f.bottom()));
    }
    (0..f.width.ilog2()).map(|step| 1 << step).fold(a, |counts, size| match (size, low_halves(a, size)) {
        (1, low) => counts - (f.down(counts, 1) & low),
        (_, low) => (counts & low) + (f.down(counts, size) & low),
    })
}

/// Smears the highest one downward, and counts the zeros that remain.
pub fn ctlz<'g>(f: Fields<'g>, a: Word<'g>) -> Word<'g> {
    let steps = (0..f.width.next_power_of_two().ilog2()).map(|step| 1 << step);
    f.apply(Op::Ctpop, &[!steps.fold(a, |smeared, size| smeared | f.shift(Op::LShr, smeared, size))])
}

/// Subtracting one sets just the zeros below the lowest one.
pub fn cttz<'g>(f: Fields<'g>, a: Word<'g>) -> Word<'g> {
    f.apply(Op::Ctpop, &[!a & f.apply(Op::Sub, &[a, f.bottom()])])
}

/// Swaps halves at every size; or, at odd widths, moves the bits one by one.
pub fn bitreverse<'g>(f: Fields<'g>, a: Word<'g>) -> Word<'g> {
    if f.width.is_power_of_two() {
        return (0..f.width.ilog2()).fold(a, |word, step| swap_halves(word, 1 << step));
    }
    let mirrored = |bit: u32| (a & f.all(1 << bit)).moved(f.width as i32 - 1 - 2 * bit as i32);
    (0..f.width).fold(f.all(0), |word, bit| word | mirrored(bit))
}

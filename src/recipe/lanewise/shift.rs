//! Shifts of packed fields.
//!
//! An over-wide amount is poison in LLVM. Here its lane gets some value, and no other lane is touched.

use crate::{
    lane::{Op, ones},
    recipe::{Fill, carrier::Word, fields::Fields},
};

/// How many of an amount's bits count.
fn amount_bits(f: Fields) -> u32 {
    f.width.next_power_of_two().ilog2()
}

/// The amount that all fields are shifted by, if there is one.
pub fn uniform_amount(f: Fields, amounts: Word) -> Option<u32> {
    Some((amounts.as_splat(f.width)? % u64::from(f.width)) as u32)
}

/// Shifts the whole word, and clears what came from the neighbours.
pub fn by_constant<'g>(f: Fields<'g>, op: Op, x: &[Word<'g>]) -> Option<Word<'g>> {
    let amount = uniform_amount(f, x[1])?;
    if amount == 0 {
        return Some(x[0]);
    }
    if op == Op::Shl {
        return Some(f.up(x[0], amount) & f.all(!ones(amount)));
    }
    let moved = f.keep_low(f.down(x[0], amount), f.width - amount);
    // The multiply copies each moved sign into the bits above it.
    Some(if op == Op::LShr { moved } else { moved | f.times(moved & f.all(f.top_bit() >> amount), ones(amount) << 1) })
}

/// A barrel shifter: one step for each bit of the amount.
pub fn by_steps<'g>(f: Fields<'g>, op: Op, x: &[Word<'g>]) -> Option<Word<'g>> {
    // Each step is itself a shift by a constant, and must not come back here.
    if uniform_amount(f, x[1]).is_some() {
        return by_constant(f, op, x);
    }
    Some(
        (0..amount_bits(f))
            .fold(x[0], |word, bit| f.spread(f.down(x[1], bit), Fill::Low).blend(f.shift(op, word, 1 << bit), word)),
    )
}

/// Zeros shift into the complement of a negative field as ones do into the field.
pub fn signed_by_complement<'g>(f: Fields<'g>, a: Word<'g>, amounts: Word<'g>) -> Word<'g> {
    let negative = f.signs(a);
    f.apply(Op::LShr, &[a ^ negative, amounts]) ^ negative
}

/// A barrel shifter that flips the bits which a step changes. For a step of one those are the field's Gray code, without
/// the sign, and a longer step adds up the code's neighbouring bits.
pub fn signed_by_gray_code<'g>(f: Fields<'g>, a: Word<'g>, amounts: Word<'g>) -> Word<'g> {
    (0..amount_bits(f)).fold(a, |word, bit| {
        let may_flip = f.times(f.down(amounts, bit) & f.bottom(), ones(f.width - 1));
        let code = (word ^ f.down(word, 1)) & may_flip;
        word ^ (0..bit).fold(code, |flips, step| flips ^ f.shift(Op::LShr, flips, 1 << step))
    })
}

/// The bits that leave one operand enter the other. That takes two shifts, since neither may be by the whole width.
pub fn funnel<'g>(f: Fields<'g>, op: Op, x: &[Word<'g>]) -> Option<Word<'g>> {
    if f.width == 1 {
        return Some(if op == Op::Fshl { x[0] } else { x[1] });
    }
    let turn = modulo(f, x[2], f.width)?;
    let rest = f.all((f.width - 1).into()) - turn;
    let shift = |op: Op, word: Word<'g>, amounts: Word<'g>| f.apply(op, &[word, amounts]);
    Some(match op {
        Op::Fshl => shift(Op::Shl, x[0], turn) | shift(Op::LShr, f.shift(Op::LShr, x[1], 1), rest),
        _ => shift(Op::Shl, f.shift(Op::Shl, x[0], 1), rest) | shift(Op::LShr, x[1], turn),
    })
}

pub fn modulo<'g>(f: Fields<'g>, word: Word<'g>, divisor: u32) -> Option<Word<'g>> {
    match word.as_splat(f.width) {
        Some(value) => Some(f.all(value % u64::from(divisor))),
        None if divisor.is_power_of_two() => Some(f.keep_low(word, divisor.ilog2())),
        None => f.try_apply(Op::URem, &[word, f.all(divisor.into())]),
    }
}

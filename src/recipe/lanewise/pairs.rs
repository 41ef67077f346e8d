//! Two-bit fields, whose operations are small enough to be logic on their top and bottom bits.

use crate::{
    lane::{Op, Signedness},
    recipe::{carrier::Word, fields::Fields, need},
};

/// A two-bit sum has one carry, from the bottom bits.
pub fn sum<'g>(f: Fields<'g>, op: Op, x: &[Word<'g>]) -> Option<Word<'g>> {
    need(f.width == 2)?;
    let (a, b) = (x[0], x[1]);
    let carry = if op == Op::Add { a & b } else { !a & b } & f.bottom();
    Some(a ^ b ^ f.up(carry, 1))
}

/// A two-bit product has no carry that stays in the field.
pub fn product<'g>(f: Fields<'g>, _: Op, x: &[Word<'g>]) -> Option<Word<'g>> {
    need(f.width == 2)?;
    let (a, b) = (x[0], x[1]);
    Some(f.top().blend((a & f.up(b, 1)) ^ (f.up(a, 1) & b), a & b))
}

/// A two-bit field moves by one place or none.
pub fn shift<'g>(f: Fields<'g>, op: Op, x: &[Word<'g>]) -> Option<Word<'g>> {
    need(f.width == 2)?;
    let (a, moves) = (x[0], x[1] & f.bottom());
    Some(match op {
        // Drop the top bit, and double the bottom one.
        Op::Shl => (a & !f.up(moves, 1)) + (a & moves),
        // Drop the bottom bit, and halve the top one.
        Op::LShr => (a & !moves) - (f.down(a, 1) & moves),
        // Copy the top bit down.
        _ => moves.blend(f.down(a, 1), a),
    })
}

/// The `or` is the maximum, and the `and` the minimum, except of `01` and `10`: there the bottom bit is wrong.
pub fn min_or_max<'g>(f: Fields<'g>, op: Op, x: &[Word<'g>]) -> Option<Word<'g>> {
    need(f.width == 2)?;
    let bias = if op.signedness() == Signedness::Signed { f.top() } else { f.all(0) };
    let (a, b) = (x[0] ^ bias, x[1] ^ bias);
    let are_opposite = (x[0] ^ x[1]) & f.down(x[0] ^ x[1], 1);
    let is_wrong = are_opposite & (a ^ f.down(a, 1)) & f.bottom();
    Some(if matches!(op, Op::UMax | Op::SMax) { a | b } else { a & b } ^ is_wrong ^ bias)
}

/// Starts from the bits that no carry or borrow touches, and mends the two cases that remain.
pub fn saturating_sum<'g>(f: Fields<'g>, op: Op, x: &[Word<'g>]) -> Option<Word<'g>> {
    need(f.width == 2)?;
    let (a, b) = (x[0], x[1]);
    let top_of = |word: Word<'g>| f.down(word, 1) & f.bottom();
    Some(if op == Op::UAddSat {
        // 1 + 1 carries, and two top bits overflow.
        let (either, both) = (a | b, a & b);
        (either + (!f.down(either, 1) & both & f.bottom())) | top_of(both)
    } else {
        // 2 - 1 borrows, and a top bit in `b` alone underflows.
        let (only_a, only_b) = ((!b & a).by(f.element()), !a & b);
        !top_of(only_b) & (only_a - (top_of(only_a) & only_b))
    })
}

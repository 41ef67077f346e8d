//! The target's own byte operations, run once for each place that a field has in a byte.

use super::compare::{as_less, complement_if};
use crate::{
    lane::{Op, Predicate, Signedness, ones},
    recipe::{carrier::Word, fields::Fields, need},
};

/// One of the fields in each byte.
#[derive(Clone, Copy)]
struct ByteField<'g> {
    mask: Word<'g>,
    /// How many bits lie above the field.
    headroom: u32,
}

fn places(f: Fields) -> Option<impl Iterator<Item = ByteField>> {
    need(f.shares_bytes() && f.width > 1)?;
    let place = move |offset: u32| ByteField {
        mask: f.all(0).by(8).splat(8, ones(f.width) << offset),
        headroom: 8 - f.width - offset,
    };
    Some((0..8).step_by(f.width as usize).map(place))
}

/// Joins the fields that `compute` gives for each place. What it leaves in the other places is dropped.
fn each_place<'g>(f: Fields<'g>, compute: impl Fn(ByteField<'g>) -> Word<'g>) -> Option<Word<'g>> {
    places(f)?
        .fold(None, |lower, place| Some(lower.map_or(compute(place), |lower| place.mask.blend(compute(place), lower))))
}

/// The top field decides a byte's order, so it needs no mask. Lower ones are isolated, and biased if signed.
pub fn min_or_max<'g>(f: Fields<'g>, op: Op, x: &[Word<'g>]) -> Option<Word<'g>> {
    let unsigned = if matches!(op, Op::UMin | Op::SMin) { Op::UMin } else { Op::UMax };
    each_place(f, |ByteField { mask, headroom }| {
        if headroom == 0 {
            return x[0].by(8).each(op, &[x[1]]);
        }
        let bias = mask & if op == unsigned { f.all(0) } else { f.top() };
        ((mask & x[0]) ^ bias).each(unsigned, &[(mask & x[1]) ^ bias]) ^ bias
    })
}

/// The byte that wins has the right high nibble. It then meets itself with the loser's low nibble.
pub fn min_or_max_of_nibbles<'g>(f: Fields<'g>, op: Op, x: &[Word<'g>]) -> Option<Word<'g>> {
    need(f.shares_bytes() && f.width == 4)?;
    let low = f.all(0).by(8).splat(8, 0x0F);
    let bias = low & if matches!(op, Op::SMin | Op::SMax) { f.top() } else { f.all(0) };
    let winner = x[0].by(8).each(op, &[x[1]]) ^ bias;
    Some(winner.each(op, &[winner ^ (low & (x[0] ^ x[1]))]) ^ bias)
}

/// With ones all round it, a field overflows just when its byte does.
pub fn unsigned_add<'g>(f: Fields<'g>, _: Op, x: &[Word<'g>]) -> Option<Word<'g>> {
    places(f)?.map(|ByteField { mask, .. }| (!mask | x[0]).each(Op::UAddSat, &[mask & x[1]])).reduce(|a, b| a & b)
}

/// With zeros all round them, fields subtract as their bytes do.
pub fn unsigned_difference<'g>(f: Fields<'g>, op: Op, x: &[Word<'g>]) -> Option<Word<'g>> {
    places(f)?.map(|ByteField { mask, .. }| (mask & x[0]).each(op, &[mask & x[1]])).reduce(|a, b| a | b)
}

/// At the top of its byte, a signed field saturates as the byte does.
pub fn signed_at_top<'g>(f: Fields<'g>, op: Op, x: &[Word<'g>]) -> Option<Word<'g>> {
    each_place(f, |ByteField { headroom, .. }| {
        let top = f.all(0).by(8).splat(8, !ones(8 - f.width));
        let raised: Vec<Word> = x.iter().map(|&word| top & f.up(word, headroom)).collect();
        f.down(raised[0].each(op, &raised[1..]), headroom)
    })
}

/// Gives all ones where the relation holds.
pub fn compare<'g>(f: Fields<'g>, predicate: Predicate, a: Word<'g>, b: Word<'g>) -> Option<Word<'g>> {
    let Some((a, b, is_inverted)) = as_less(predicate, a, b) else {
        let equal = each_place(f, |ByteField { mask, .. }| (mask & (a ^ b)).compare(Predicate::Eq, f.all(0)))?;
        return Some(complement_if(predicate == Predicate::Ne, equal));
    };
    // Bits below the field cannot make `a` reach a `b` that has none.
    let less = each_place(f, |ByteField { mask, headroom }| match Op::Compare(predicate).signedness() {
        Signedness::Signed => f.up(a, headroom).by(8).compare(Predicate::Slt, f.up(b, headroom) & f.up(mask, headroom)),
        Signedness::Unsigned if headroom == 0 => a.by(8).compare(Predicate::Ult, mask & b),
        Signedness::Unsigned => (mask & a).compare(Predicate::Slt, mask & b),
    })?;
    Some(complement_if(is_inverted, less))
}

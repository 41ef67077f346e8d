//! Saturating arithmetic on packed fields.

use crate::{
    lane::{Op, Predicate},
    recipe::{carrier::Word, fields::Fields},
};

/// Adds no more than there is room for, which is `!a`.
pub fn unsigned_add<'g>(f: Fields<'g>, a: Word<'g>, b: Word<'g>) -> Word<'g> {
    a + f.apply(Op::UMin, &[!a, b])
}

/// Takes away no more than there is.
pub fn unsigned_sub<'g>(f: Fields<'g>, a: Word<'g>, b: Word<'g>) -> Word<'g> {
    a - f.apply(Op::UMin, &[a, b])
}

/// The least value for negative fields, and the greatest for the others.
fn signed_limit<'g>(f: Fields<'g>, a: Word<'g>) -> Word<'g> {
    f.below_top() + (f.down(a, f.width - 1) & f.bottom())
}

/// A sum overflows when it leaves the sign of `a` although `b` pushes the same way.
pub fn signed_sum<'g>(f: Fields<'g>, op: Op, x: &[Word<'g>]) -> Option<Word<'g>> {
    let (a, b, is_add) = (x[0], x[1], op == Op::SAddSat);
    let wrapped = f.apply(if is_add { Op::Add } else { Op::Sub }, x);
    let same_way = if is_add { !(a ^ b) } else { a ^ b };
    Some(f.signs(same_way & (a ^ wrapped)).blend(signed_limit(f, a), wrapped))
}

/// A shift overflows when shifting back does not undo it.
pub fn shift<'g>(f: Fields<'g>, op: Op, x: &[Word<'g>]) -> Option<Word<'g>> {
    let (a, amounts) = (x[0], x[1]);
    let (back, limit) = if op == Op::SShlSat { (Op::AShr, signed_limit(f, a)) } else { (Op::LShr, f.all(u64::MAX)) };
    let shifted = f.apply(Op::Shl, x);
    Some(f.test(Predicate::Ne, f.apply(back, &[shifted, amounts]), a).blend(limit, shifted))
}

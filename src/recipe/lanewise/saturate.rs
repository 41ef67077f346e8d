//! Saturating arithmetic on packed fields.

use crate::{
    lane::{Op, Predicate},
    recipe::{Fact, Fill, carrier::Word, context::TaskContext, fields::Fields, need},
};

/// Adds no more than there is room for, which is `!a`.
pub fn unsigned_add<'g>(f: Fields<'g>, a: Word<'g>, b: Word<'g>) -> Word<'g> {
    a + f.apply(Op::UMin, &[!a, b])
}

/// Takes away no more than there is.
pub fn unsigned_sub<'g>(f: Fields<'g>, a: Word<'g>, b: Word<'g>) -> Word<'g> {
    a - f.apply(Op::UMin, &[a, b])
}

/// A counter moves by one unless it is at its limit, which a fold of its bits tells.
pub fn by_one<'g>(cx: &TaskContext<'_, 'g>, op: Op) -> Option<Word<'g>> {
    let f = cx.fields().filter(|f| f.width == cx.width(0) && !f.is_native())?;
    let is_bit = |operand: usize| matches!(cx.task.operands[operand].fact, Fact::Small(1) | Fact::Splat(1));
    need(is_bit(1) || is_bit(0) && op == Op::UAddSat)?;
    let [counter, step] = if is_bit(1) { [0, 1] } else { [1, 0] }.map(|at| cx.word(at, Fill::Low).by(f.element()));
    let (mut folded, mut covered) = (counter, 1);
    while covered < f.width {
        let more = covered.min(f.width - covered);
        folded = if op == Op::UAddSat { folded & f.down(folded, more) } else { folded | f.down(folded, more) };
        covered += more;
    }
    // Padding may hold any bits.
    let step = step & f.bottom();
    Some(if op == Op::UAddSat { counter + (!folded & step) } else { counter - (folded & step) })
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

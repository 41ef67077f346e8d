//! Operations on lanes that are narrower than their fields, done as operations on the whole fields.

use super::shift::modulo;
use crate::{
    lane::{Op, Predicate, Signedness, container, ones},
    recipe::{Fill, carrier::Word, context::TaskContext, fields::Fields, need},
};

/// The task's fields, if they have bits to spare, and the width of its lanes.
fn roomy<'g>(cx: &TaskContext<'_, 'g>) -> Option<(Fields<'g>, u32)> {
    let width = cx.width(0);
    need(width < cx.stride())?;
    Some((cx.fields()?, width))
}

/// The operands of `op` with `fill`. Shift amounts are always unsigned.
fn operands<'g>(cx: &TaskContext<'_, 'g>, op: Op, fill: Fill) -> Vec<Word<'g>> {
    let is_amount = |index: usize| index == 1 && (op.is_shift() || matches!(op, Op::UShlSat | Op::SShlSat));
    (0..op.arity()).map(|index| cx.word(index, if is_amount(index) { Fill::Zero } else { fill })).collect()
}

/// The low bits of these results depend on the operands' low bits alone.
pub fn wrapping<'g>(cx: &TaskContext<'_, 'g>, op: Op) -> Option<Word<'g>> {
    let (f, _) = roomy(cx)?;
    need(cx.fill() == Fill::Low)?;
    f.try_apply(op, &operands(cx, op, Fill::Low))
}

/// Clean fields have room for a carry, so whole words can be added.
pub fn add_with_room<'g>(cx: &TaskContext<'_, 'g>, _: Op) -> Option<Word<'g>> {
    let (f, _) = roomy(cx)?;
    need(cx.fill() == Fill::Low && !f.is_native())?;
    Some(cx.word(0, Fill::Zero) + cx.word(1, Fill::Zero))
}

/// Whether [`extended`] can do `op`.
pub fn is_exact(op: Op) -> bool {
    use Op::*;
    !op.is_bitwise() && !matches!(op, Add | Sub | Mul | Shl | Select | UShlSat | SShlSat | Fshl | Fshr)
}

/// Extended operands stand for the same numbers, so the operation on fields needs at most a correction.
pub fn extended<'g>(cx: &TaskContext<'_, 'g>, op: Op) -> Option<Word<'g>> {
    let (f, width) = roomy(cx)?;
    let (fill, spare) = (Fill::from(op.signedness()), f.width - width);
    need(cx.accepts(if op == Op::Abs { Fill::Zero } else { fill }) || matches!(op, Op::Compare(_)))?;
    let x = operands(cx, op, fill);
    let (least, greatest) = op.signedness().limits(width);
    let at_most = |word: Word<'g>, min: Op| f.apply(min, &[word, f.all(greatest as u64)]);
    let clamp = |word: Word<'g>| f.apply(Op::SMax, &[at_most(word, Op::SMin), f.all(least as u64)]);
    Some(match op {
        // Clean fields are never negative, and signed compares are the ones that every target has.
        Op::Compare(predicate) => f.try_test(predicate.signed(), x[0], x[1], cx.fill())?,
        Op::UAddSat => at_most(x[0].by(f.element()) + x[1], Op::UMin),
        Op::SAddSat => clamp(f.apply(Op::Add, &x)),
        Op::SSubSat => clamp(f.apply(Op::Sub, &x)),
        Op::Ctlz => f.apply(op, &x) - f.all(spare.into()),
        Op::Cttz => f.apply(op, &[x[0] | f.all(1 << width)]),
        Op::BitReverse => f.shift(Op::LShr, f.apply(op, &x), spare),
        _ => f.try_apply(op, &x)?,
    })
}

/// Sign extension keeps equality and the unsigned order too.
pub fn sign_extended<'g>(cx: &TaskContext<'_, 'g>, op: Op) -> Option<Word<'g>> {
    let (f, _) = roomy(cx)?;
    need(op.signedness() == Signedness::Unsigned)?;
    let x = operands(cx, op, Fill::Sign);
    match op {
        Op::Compare(predicate) => f.try_test(predicate, x[0], x[1], cx.fill()),
        _ => cx.accepts(Fill::Sign).then(|| f.apply(op, &x)),
    }
}

/// A lane at the top of its field overflows just when the field does.
pub fn at_top<'g>(cx: &TaskContext<'_, 'g>, op: Op) -> Option<Word<'g>> {
    let (f, width) = roomy(cx)?;
    let (x, spare) = (operands(cx, op, Fill::Low), f.width - width);
    let raise = |word: Word<'g>| f.shift(Op::Shl, word, spare);
    let second = if op.is_saturating_sum() { raise(x[1]) } else { x[1] };
    let result = f.apply(op, &[raise(x[0]), second]);
    let back = if cx.accepts(Fill::Zero) { Op::LShr } else { Op::AShr };
    Some(if cx.fill() == Fill::High { result } else { f.shift(back, result, spare) })
}

/// A lane at the top of its element decides the element's order, whatever lies below it. A compare settles ties by
/// clearing or setting what lies below its second operand, which is most often a constant.
pub fn ordered_by_top<'g>(cx: &TaskContext<'_, 'g>, op: Op) -> Option<Word<'g>> {
    use Predicate::*;
    let (f, width) = roomy(cx)?;
    need(width > 1 && f.width == container(width) && f.is_native())?;
    let (x, below) = (operands(cx, op, Fill::High), f.all(ones(f.width - width)));
    let Op::Compare(predicate) = op else { return (cx.fill() == Fill::High).then(|| f.apply(op, &x)) };
    let bound = match predicate.signed() {
        Slt | Sge => x[1] & !below,
        Sgt | Sle => x[1] | below,
        _ => return None,
    };
    f.try_test(predicate, x[0], bound, cx.fill())
}

/// With a bit to spare, a field can be shifted by the lane's whole width.
pub fn funnel<'g>(cx: &TaskContext<'_, 'g>, op: Op) -> Option<Word<'g>> {
    let (f, width) = roomy(cx)?;
    need(cx.fill() == Fill::Low)?;
    let (high, low, amounts) = (cx.word(0, Fill::Low), cx.word(1, Fill::Zero), cx.word(2, Fill::Zero));
    let turn = modulo(f, amounts, width)?;
    let rest = f.all(u64::from(width) & ones(f.width)) - turn;
    let (left, right) = if op == Op::Fshl { (turn, rest) } else { (rest, turn) };
    Some(f.apply(Op::Shl, &[high, left]) | f.apply(Op::LShr, &[low, right]))
}

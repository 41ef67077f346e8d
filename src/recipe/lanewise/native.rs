//! Operations that the carrier does by itself: logic at any stride, and all else on fields that are its elements.

use crate::{
    lane::{Op, Predicate, Signedness, ones},
    recipe::{
        Fill, Job,
        carrier::{Special, Word},
        context::TaskContext,
        fields::Fields,
        need,
    },
    target::Workaround,
};

/// Logic keeps any fill.
pub fn logic<'g>(cx: &TaskContext<'_, 'g>, op: Op) -> Option<Word<'g>> {
    let (a, b) = (cx.word(0, cx.fill()), cx.word(1, cx.fill()));
    Some(match op {
        Op::And => a & b,
        Op::Or => a | b,
        _ => a ^ b,
    })
}

/// Zeros in the operand `CLEAN` clear whatever the other has beside its lanes.
pub fn masking<'g, const CLEAN: usize>(cx: &TaskContext<'_, 'g>, _: Op) -> Option<Word<'g>> {
    need(cx.fill() == Fill::Zero)?;
    Some(cx.word(1 - CLEAN, Fill::Low) & cx.word(CLEAN, Fill::Zero))
}

/// A bitwise choice. Between masks, the condition needs only the bit that they use.
pub fn blend<'g>(cx: &TaskContext<'_, 'g>, _: Op) -> Option<Word<'g>> {
    let condition = cx.word(0, if cx.width(1) == 1 { cx.fill() } else { Fill::Sign });
    Some(condition.blend(cx.word(1, cx.fill()), cx.word(2, cx.fill())))
}

pub fn select<'g>(cx: &TaskContext<'_, 'g>, _: Op) -> Option<Word<'g>> {
    need(cx.fields()?.is_native())?;
    Some(cx.word(0, Fill::High).by(cx.stride()).select(cx.word(1, cx.fill()), cx.word(2, cx.fill())))
}

/// LLVM's own operation, kept defined: amounts are masked, and divisors must be safe constants.
pub fn each<'g>(f: Fields<'g>, op: Op, x: &[Word<'g>]) -> Option<Word<'g>> {
    need(f.is_native())?;
    need(!(f.needs(Workaround::UnselectableIntrinsics) && matches!(op, Op::UShlSat | Op::SShlSat | Op::BitReverse)))?;
    let has_amounts = op.is_shift() || matches!(op, Op::UShlSat | Op::SShlSat | Op::Fshl | Op::Fshr);
    if has_amounts && f.needs(Workaround::UnrolledShiftKeepsHighBits) && f.kind.is_vector && f.width < 32 {
        x[x.len() - 1].as_splat(f.width)?;
    }
    let mut others = x[1..].to_vec();
    if op.is_shift() || matches!(op, Op::UShlSat | Op::SShlSat) {
        others[0] = f.keep_low(x[1], f.width.ilog2());
    }
    if op.is_division() {
        let divisor = x[1].as_splat(f.width)?;
        need(divisor != 0 && (op.signedness() == Signedness::Unsigned || divisor != ones(f.width)))?;
    }
    Some(x[0].by(f.width).each(op, &others))
}

/// An AMD GPU computes on both halves of a word at once.
pub fn halfwords<'g>(f: Fields<'g>, op: Op, x: &[Word<'g>]) -> Option<Word<'g>> {
    let special = Special::Halfwords(op);
    (f.width == 16 && x[0].graph.supports(special, f.kind)).then(|| x[0].special(special, &x[1..]))
}

/// Flipping the top bits makes the signed order the unsigned one, which is all that SSE2 has for bytes.
pub fn biased_min_or_max<'g>(f: Fields<'g>, op: Op, x: &[Word<'g>]) -> Option<Word<'g>> {
    need(f.is_native() && f.width == 8)?;
    let unsigned = if op == Op::SMin { Op::UMin } else { Op::UMax };
    Some((x[0] ^ f.top()).by(8).each(unsigned, &[x[1] ^ f.top()]) ^ f.top())
}

pub fn compare<'g>(f: Fields<'g>, predicate: Predicate, a: Word<'g>, b: Word<'g>) -> Option<Word<'g>> {
    f.is_native().then(|| a.by(f.width).compare(predicate, b))
}

/// A cast moves nothing: it names the fill that its operand must have, and conversions do the work.
pub fn cast<'g>(cx: &TaskContext<'_, 'g>) -> Option<Word<'g>> {
    let fill = match (&cx.task.job, cx.fill()) {
        (Job::Extend(Signedness::Unsigned), Fill::Low | Fill::Zero | Fill::Sign) => Fill::Zero,
        (Job::Extend(Signedness::Signed), Fill::Low | Fill::Sign) => Fill::Sign,
        (Job::Truncate { .. }, Fill::Low) => Fill::Low,
        (&Job::Truncate { fits: Some(signedness) }, fill) if fill == signedness.into() => fill,
        _ => return None,
    };
    Some(cx.word(0, fill))
}

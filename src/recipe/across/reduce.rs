//! Reductions other than sums, and searches of masks.

use crate::{
    lane::{Op, Predicate, Signedness, ones},
    recipe::{
        Fill, Job, Words,
        carrier::{Code, Word, WordType},
        context::TaskContext,
        fields::Fields,
        need,
    },
    target::Capability,
};

/// The field that `op` leaves any other unchanged by.
fn identity(op: Op, stride: u32) -> u64 {
    match op {
        Op::And | Op::UMin => ones(stride),
        Op::Mul => 1,
        Op::SMin => ones(stride - 1),
        Op::SMax => 1 << (stride - 1),
        _ => 0,
    }
}

/// The task's operation, and all its words combined into one.
fn folded<'g>(cx: &TaskContext<'_, 'g>) -> Option<(Op, Fields<'g>, Word<'g>)> {
    let Job::Reduce(op) = cx.task.job else { return None };
    let f = cx.fields().filter(|f| f.width.is_power_of_two())?;
    need(if op.is_min_or_max() {
        cx.is_filled(op.signedness().into()) || cx.fill() == Fill::High
    } else {
        op.is_bitwise() || cx.fill() != Fill::High
    })?;
    let words = cx.padded(cx.words(0, cx.fill()), cx.layout(), identity(op, f.width));
    Some((op, f, words.into_iter().reduce(|a, b| f.apply(op, &[a, b]))?))
}

fn as_result<'g>(cx: &TaskContext<'_, 'g>, word: Word<'g>) -> Option<Words<'g>> {
    Some(vec![word.recast(WordType::scalar(cx.task.result.width))])
}

/// Halves each element until one field is left in it, then reduces the elements.
pub fn by_halves<'g>(cx: &TaskContext<'_, 'g>) -> Option<Words<'g>> {
    let (op, f, word) = folded(cx)?;
    let start = cx.task.form.start(cx.width(0));
    let used = (cx.shape().lanes * cx.layout().base).next_power_of_two().max(f.width);
    let element = if f.kind.is_vector { f.width.max(8) } else { f.kind.bits.min(used) };
    let sizes = (f.width.ilog2()..element.ilog2()).rev().map(|step| 1 << step);
    let word = sizes.fold(word, |word, size| f.apply(op, &[word, f.down(word, size)]));
    if !f.kind.is_vector {
        return as_result(cx, word >> start);
    }
    // At the top of its element, a field decides the element's order.
    let lift = if op.is_min_or_max() { element - f.width } else { 0 };
    let total = cx.graph.add(Code::Reduce { op, element }, &[f.up(word, lift)], WordType::scalar(element));
    as_result(cx, total >> (lift + start))
}

/// Any and all, as one test of the whole word.
pub fn any_or_all<'g>(cx: &TaskContext<'_, 'g>) -> Option<Words<'g>> {
    need(cx.width(0) == 1 && matches!(cx.task.job, Job::Reduce(Op::And | Op::Or)))?;
    let (op, f, word) = folded(cx)?;
    let sought = if op == Op::And { !word } else { word };
    let bits = match cx.fill() {
        Fill::High | Fill::Sign if f.kind.is_vector && f.width >= 8 && cx.has(Capability::SignBits) => {
            let element = if cx.fill() == Fill::Sign { 8 } else { f.width };
            cx.graph.add(Code::SignBits { element }, &[sought], WordType::scalar(f.kind.bits / element))
        }
        Fill::High => sought & f.top(),
        Fill::Sign => sought,
        Fill::Zero if op == Op::Or => sought,
        _ => sought & f.bottom(),
    };
    let any = cx.graph.add(Code::AnySet, &[bits], WordType::scalar(32));
    Some(vec![any ^ any.splat(32, (op == Op::And).into())])
}

/// Counts trailing zeros a machine word at a time. Padding is all set, so it stops the count at the last lane.
pub fn first_set<'g>(cx: &TaskContext<'_, 'g>) -> Option<Words<'g>> {
    let (stride, lanes) = (cx.stride(), cx.shape().lanes);
    let is_clean = cx.is_filled(Fill::Zero) || cx.is_filled(Fill::Sign);
    need(cx.layout().is_in_order() && stride.is_power_of_two() && stride <= 8 && is_clean)?;
    let bits = cx.bits(cx.padded(cx.words(0, cx.fill()), cx.layout(), ones(stride)));
    let kind = WordType::scalar(cx.graph.target.word_bits.min(lanes * stride));
    let count = |start: u32| {
        let part = bits.slice(start, kind.bits, kind);
        (part, part.each(Op::Cttz, &[]) + part.splat(kind.bits, start.into()))
    };
    let parts = (0..lanes * stride).step_by(kind.bits as usize).rev().map(count);
    let (_, first) = parts
        .reduce(|(_, later), (part, here)| (part, part.compare(Predicate::Eq, part.splat(8, 0)).select(later, here)))?;
    Some(vec![(first >> stride.ilog2()).resize(WordType::scalar(cx.task.result.width).bits, Signedness::Unsigned)])
}

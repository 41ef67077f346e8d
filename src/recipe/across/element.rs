//! Between scalars and lanes, and between shapes.

use crate::{
    lane::{Op, Signedness, ones},
    recipe::{
        Fill, Form, Job, Layout, Words,
        bits::Bits,
        carrier::{Code, Word, WordType},
        context::TaskContext,
        need,
    },
};

/// Whether each field lies within one element of its carrier.
fn is_aligned(cx: &TaskContext) -> bool {
    cx.stride().is_power_of_two() || !cx.kind().is_vector
}

/// A scalar operand as one field of the task's form, with anything above the field.
fn as_field<'g>(cx: &TaskContext<'_, 'g>, operand: usize) -> Word<'g> {
    let (scalar, width) = (cx.scalar(operand), cx.width(operand));
    let scalar = scalar.recast(WordType::scalar(cx.stride()));
    let spare = scalar.kind.bits - width;
    match cx.fill() {
        Fill::Low => scalar,
        Fill::Zero => scalar.low_bits(width),
        Fill::High if width > 1 => scalar << cx.task.form.start(width),
        Fill::Sign | Fill::High => (scalar << spare).shift_right_signed(spare),
    }
}

/// The scalar result, from an integer that has the lane's field at its bottom.
fn as_result<'g>(cx: &TaskContext<'_, 'g>, field: Word<'g>) -> Words<'g> {
    let lane = field >> cx.task.form.start(cx.width(0));
    vec![lane.recast(WordType::scalar(cx.task.result.width))]
}

pub fn bitcast<'g>(cx: &TaskContext<'_, 'g>) -> Option<Words<'g>> {
    need(cx.task.form == Form::natural(cx.shape()))?;
    let from = cx.task.operands[0].shape;
    let bits = Bits::in_order((cx.supply)(0, Form::natural(from)), from.width);
    Some(bits.repack(cx.kind(), cx.stride(), cx.word_count()))
}

/// With one lane in each integer, lanes join and split by shifts, and are never packed.
pub fn bitcast_by_lane<'g>(cx: &TaskContext<'_, 'g>) -> Option<Words<'g>> {
    let (from, to, kind) = (cx.width(0), cx.shape().width, cx.kind());
    need(!kind.is_vector && cx.layout() == Layout::in_order(kind.bits) && from.max(to) < kind.bits)?;
    need(!cx.task.operands[0].shape.is_scalar() && !cx.shape().is_scalar())?;
    if to.is_multiple_of(from) {
        need(cx.fill() == Fill::Low)?;
        let join =
            |parts: &[Word<'g>]| parts.iter().rev().copied().reduce(|upper, part| upper << from | part.low_bits(from));
        return cx.words(0, Fill::Low).chunks((to / from) as usize).map(join).collect();
    }
    need(from.is_multiple_of(to) && cx.fill() != Fill::High)?;
    let part = |whole: Word<'g>, start: u32| match cx.fill() {
        Fill::Sign if start + to == from => whole.shift_right_signed(start),
        Fill::Sign => (whole << (kind.bits - start - to)).shift_right_signed(kind.bits - to),
        Fill::Zero => (whole >> start).low_bits(to),
        _ => whole >> start,
    };
    let parts = |whole: Word<'g>| (0..from).step_by(to as usize).map(move |start| part(whole, start));
    Some(cx.words(0, cx.fill()).into_iter().flat_map(parts).collect())
}

/// A multiply repeats a narrow field over a byte or a word.
pub fn splat<'g>(cx: &TaskContext<'_, 'g>) -> Option<Words<'g>> {
    need(is_aligned(cx))?;
    let (field, stride, kind) = (as_field(cx, 0), cx.stride(), cx.kind());
    let is_uniform = cx.width(0) == 1 && matches!(cx.fill(), Fill::Sign | Fill::High);
    let word = match stride {
        _ if is_uniform && kind.is_vector => field.broadcast(32, kind),
        _ if is_uniform => field.resize(kind.bits, Signedness::Signed),
        _ if stride < 8 && kind.is_vector => field.broadcast(stride, WordType::scalar(32)).broadcast(32, kind),
        _ => field.broadcast(stride, kind),
    };
    Some(vec![word; cx.word_count() as usize])
}

pub fn extract<'g>(cx: &TaskContext<'_, 'g>) -> Option<Words<'g>> {
    let Job::Extract(lane) = cx.task.job else { return None };
    let (stride, (word, field)) = (cx.stride(), cx.layout().locate(cx.kind(), lane));
    let (word, offset, element) = (cx.words(0, cx.fill())[word as usize], field * stride, stride.max(8));
    Some(as_result(
        cx,
        match word.kind.is_vector && is_aligned(cx) {
            true => word.by(element).extract(offset / element) >> (offset % element),
            false => cx.bits(vec![word]).slice(offset, stride, WordType::scalar(stride)),
        },
    ))
}

/// Picks the element that holds the lane, and shifts the lane down.
pub fn extract_at<'g>(cx: &TaskContext<'_, 'g>) -> Option<Words<'g>> {
    let (stride, kind) = (cx.stride(), cx.kind());
    need(cx.layout().is_in_order() && is_aligned(cx))?;
    let element = if kind.is_vector { stride.max(8) } else { kind.bits };
    let (words, index) = (cx.words(0, cx.fill()), cx.scalar(1).low_bits(cx.width(1)));
    let steps = (element / stride.next_power_of_two()).ilog2();
    let holder = match words[..] {
        [word] if !kind.is_vector => word,
        _ => cx.graph.add(Code::Pick { element }, &[&[index >> steps], &words[..]].concat(), WordType::scalar(element)),
    };
    let place = index.recast(holder.kind).low_bits(steps);
    Some(as_result(cx, holder.each(Op::LShr, &[place * place.splat(place.kind.bits, stride.into())])))
}

/// Replaces the lane's element, or the lane's bits in it.
pub fn insert<'g>(cx: &TaskContext<'_, 'g>) -> Option<Words<'g>> {
    let Job::Insert(lane) = cx.task.job else { return None };
    need(is_aligned(cx))?;
    let (stride, (index, field)) = (cx.stride(), cx.layout().locate(cx.kind(), lane));
    let (mut words, scalar) = (cx.words(0, cx.fill()), as_field(cx, 1));
    let word = words[index as usize].by(stride.max(8));
    let (at, offset) = (field * stride / word.element, field * stride % word.element);
    let replace = |holder: Word<'g>| {
        holder.splat(holder.kind.bits, ones(stride) << offset).blend(scalar.recast(holder.kind) << offset, holder)
    };
    words[index as usize] = match stride {
        _ if !word.kind.is_vector => replace(word),
        ..8 => word.insert(at, replace(word.extract(at))),
        _ => word.insert(at, scalar),
    };
    Some(words)
}

//! Between scalars and lanes, and between shapes.

use crate::{
    lane::{Op, Signedness, ones},
    recipe::{
        Fill, Form, Job, Layout, Words,
        bits::Bits,
        carrier::{Code, Kind, Word},
        need,
        site::Site,
    },
};

/// Whether each field lies within one element of its carrier.
fn is_aligned(site: &Site) -> bool {
    site.stride().is_power_of_two() || !site.kind().is_vector
}

/// A scalar operand as one field of the task's form, with anything above the field.
fn as_field<'g>(site: &Site<'_, 'g>, operand: usize) -> Word<'g> {
    let (scalar, width) = (site.scalar(operand), site.width(operand));
    let scalar = scalar.recast(Kind::scalar(site.stride()));
    let spare = scalar.kind.bits - width;
    match site.fill() {
        Fill::Low => scalar,
        Fill::Zero => scalar.low_bits(width),
        Fill::High if width > 1 => scalar << site.task.form.start(width),
        Fill::Sign | Fill::High => (scalar << spare).shift_right_signed(spare),
    }
}

/// The scalar result, from an integer that has the lane's field at its bottom.
fn as_result<'g>(site: &Site<'_, 'g>, field: Word<'g>) -> Words<'g> {
    let lane = field >> site.task.form.start(site.width(0));
    vec![lane.recast(Kind::scalar(site.task.result.width))]
}

pub fn regroup<'g>(site: &Site<'_, 'g>) -> Option<Words<'g>> {
    need(site.task.form == Form::natural(site.shape()))?;
    let from = site.task.operands[0].shape;
    let bits = Bits::in_order((site.supply)(0, Form::natural(from)), from.width);
    Some(bits.regroup(site.kind(), site.stride(), site.word_count()))
}

/// With one lane in each integer, lanes join and split by shifts, and are never packed.
pub fn regroup_by_lane<'g>(site: &Site<'_, 'g>) -> Option<Words<'g>> {
    let (from, to, kind) = (site.width(0), site.shape().width, site.kind());
    need(!kind.is_vector && site.layout() == Layout::in_order(kind.bits) && from.max(to) < kind.bits)?;
    need(!site.task.operands[0].shape.is_scalar() && !site.shape().is_scalar())?;
    if to.is_multiple_of(from) {
        need(site.fill() == Fill::Low)?;
        let join =
            |parts: &[Word<'g>]| parts.iter().rev().copied().reduce(|upper, part| upper << from | part.low_bits(from));
        return site.words(0, Fill::Low).chunks((to / from) as usize).map(join).collect();
    }
    need(from.is_multiple_of(to) && site.fill() != Fill::High)?;
    let part = |whole: Word<'g>, start: u32| match site.fill() {
        Fill::Sign if start + to == from => whole.shift_right_signed(start),
        Fill::Sign => (whole << (kind.bits - start - to)).shift_right_signed(kind.bits - to),
        Fill::Zero => (whole >> start).low_bits(to),
        _ => whole >> start,
    };
    let parts = |whole: Word<'g>| (0..from).step_by(to as usize).map(move |start| part(whole, start));
    Some(site.words(0, site.fill()).into_iter().flat_map(parts).collect())
}

/// A multiply repeats a narrow field over a byte or a word.
pub fn splat<'g>(site: &Site<'_, 'g>) -> Option<Words<'g>> {
    need(is_aligned(site))?;
    let (field, stride, kind) = (as_field(site, 0), site.stride(), site.kind());
    let is_uniform = site.width(0) == 1 && matches!(site.fill(), Fill::Sign | Fill::High);
    let word = match stride {
        _ if is_uniform && kind.is_vector => field.broadcast(32, kind),
        _ if is_uniform => field.resize(kind.bits, Signedness::Signed),
        _ if stride < 8 && kind.is_vector => field.broadcast(stride, Kind::scalar(32)).broadcast(32, kind),
        _ => field.broadcast(stride, kind),
    };
    Some(vec![word; site.word_count() as usize])
}

pub fn extract<'g>(site: &Site<'_, 'g>) -> Option<Words<'g>> {
    let Job::Extract(lane) = site.task.job else { return None };
    let (stride, (word, field)) = (site.stride(), site.layout().locate(site.kind(), lane));
    let (word, offset, element) = (site.words(0, site.fill())[word as usize], field * stride, stride.max(8));
    Some(as_result(
        site,
        match word.kind.is_vector && is_aligned(site) {
            true => word.by(element).extract(offset / element) >> (offset % element),
            false => site.bits(vec![word]).slice(offset, stride, Kind::scalar(stride)),
        },
    ))
}

/// Picks the element that holds the lane, and shifts the lane down.
pub fn extract_at<'g>(site: &Site<'_, 'g>) -> Option<Words<'g>> {
    let (stride, kind) = (site.stride(), site.kind());
    need(site.layout().is_in_order() && is_aligned(site))?;
    let element = if kind.is_vector { stride.max(8) } else { kind.bits };
    let (words, index) = (site.words(0, site.fill()), site.scalar(1).low_bits(site.width(1)));
    let steps = (element / stride.next_power_of_two()).ilog2();
    let holder = match words[..] {
        [word] if !kind.is_vector => word,
        _ => site.graph.add(Code::Pick { element }, &[&[index >> steps], &words[..]].concat(), Kind::scalar(element)),
    };
    let place = index.recast(holder.kind).low_bits(steps);
    Some(as_result(site, holder.each(Op::LShr, &[place * place.splat(place.kind.bits, stride.into())])))
}

/// Replaces the lane's element, or the lane's bits in it.
pub fn insert<'g>(site: &Site<'_, 'g>) -> Option<Words<'g>> {
    let Job::Insert(lane) = site.task.job else { return None };
    need(is_aligned(site))?;
    let (stride, (index, field)) = (site.stride(), site.layout().locate(site.kind(), lane));
    let (mut words, scalar) = (site.words(0, site.fill()), as_field(site, 1));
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

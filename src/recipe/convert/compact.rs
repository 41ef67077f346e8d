//! Moving fields together, in order.

use super::{Change, byte_group};
use crate::{
    lane::{Shape, ones},
    recipe::{
        Fill, Form, Job, Layout, Words,
        bits::Bits,
        carrier::{Special, Word, WordType},
        moves::scatter::join,
        need,
    },
    target::Capability,
};

/// Joins neighbouring fields until each group is whole bytes, then gathers those.
pub fn by_steps<'g>(change: &Change<'_, 'g>) -> Option<Words<'g>> {
    let (from, to) = change.narrowing()?;
    need(change.from.fill == Fill::Zero && change.accepts(Fill::Zero) && from.is_power_of_two())?;
    let words = change.padded(change.source(), change.from.layout, 0);
    let kind = words[0].kind;
    need(!kind.is_vector || from <= 8 || to < 8 && from == 16)?;
    let group = if kind.is_vector { byte_group(to) } else { kind.bits / from };
    let (size, room) = (group * to, group * from);
    need(room <= 64)?;
    let join_all =
        |word: Word<'g>| (0..group.ilog2()).fold(word, |word, step| join(word, to << step, from << step, false));
    let words: Words = words.into_iter().map(join_all).collect();

    let bits = if !kind.is_vector {
        Bits { words, payload: size }
    } else if size == 8 {
        let bytes = Shape::new(change.shape().lanes.div_ceil(group), 8);
        let job = Job::Convert(Form { layout: Layout::in_order(room), fill: Fill::Zero });
        Bits::in_order(change.delegate(job, &[(bytes, &words)], bytes, Form::natural(bytes))?, 8)
    } else {
        let (size, room, last) = (size / 8, room / 8, kind.bytes() - 1);
        let close_up =
            |word: Word<'g>| word.by(8).shuffle(word, (0..=last).map(|at| (at / size * room + at % size).min(last)));
        Bits { words: words.into_iter().map(close_up).collect(), payload: kind.bits / room * size }
    };
    Some(bits.repack(change.kind(), to, change.word_count()))
}

/// `pext`, for each 64 bits of the source.
pub fn by_compress<'g>(change: &Change<'_, 'g>) -> Option<Words<'g>> {
    let (from, to) = change.narrowing()?;
    need(change.has(Capability::BitDeposit) && change.keeps_fill() && from <= 8)?;
    let (bits, kind, count) = (change.source_bits(), WordType::scalar(64), 64 / from.next_power_of_two());
    let kept = ones(to) << if change.from.fill == Fill::High { from - to } else { 0 };
    let fields = change.graph.splat(kind, from, kept);
    let part = |first: u32| bits.slice(first * from, count * from, kind).special(Special::Compress, &[fields]);
    let words = (0..change.shape().lanes).step_by(count as usize).map(part).collect();
    Some(Bits { words, payload: count * to }.repack(change.kind(), to, change.word_count()))
}

//! Between strides that are whole elements.

use super::Change;
use crate::{
    lane::Signedness,
    recipe::{
        Fill, Words,
        bits::gather,
        carrier::{Special, Word, WordType},
        need,
    },
    target::{Capability, Isa},
};

/// Extends each element.
pub fn widen<'g>(change: &Change<'_, 'g>) -> Option<Words<'g>> {
    let (from, to) = change.widening()?;
    need(from >= 8 && change.kind().is_vector && change.starts(change.fill()))?;
    need(change.fill() != Fill::High || change.width(0) == 1)?;
    let is_signed = matches!(change.fill(), Fill::Sign | Fill::High);
    let signedness = if is_signed { Signedness::Signed } else { Signedness::Unsigned };
    let (bits, (firsts, count)) = (change.source_bits(), change.first_lanes());
    let part = |first: u32| bits.slice(first * from, count * from, WordType::vector(count * from));
    Some(firsts.map(|first| part(first).by(from).resize(to, signedness)).collect())
}

/// Takes the low part of each element, or the high part if the lane is there.
pub fn narrow<'g>(change: &Change<'_, 'g>) -> Option<Words<'g>> {
    let (from, to) = change.narrowing()?;
    need(to >= 8 && change.kind().is_vector && change.keeps_fill())?;
    let (words, (firsts, count), ratio) = (change.source(), change.first_lanes(), from / to);
    let (per_word, part) = (words[0].kind.bits / from, if change.from.fill == Fill::High { ratio - 1 } else { 0 });
    let pick = |lane: u32| (lane < change.shape().lanes).then_some((lane / per_word, lane % per_word * ratio + part));
    Some(firsts.map(|first| gather(&words, to, &(first..first + count).map(pick).collect::<Vec<_>>())).collect())
}

/// x86's saturating packs, which change no clean field. They work within 128-bit blocks, so one permute ends them.
pub fn pack<'g>(change: &Change<'_, 'g>) -> Option<Words<'g>> {
    let (from, to) = change.narrowing()?;
    let (kind, fill) = (change.kind(), change.from.fill);
    need(change.graph.target.isa == Isa::X86 && from <= 32 && to >= 8 && fill != Fill::Low && change.keeps_fill())?;
    need(fill != Fill::High || change.width(0) == 1)?;
    let saturation = |element: u32| match fill {
        Fill::Zero if change.width(0) == element / 2 => {
            (element == 16 || change.has(Capability::Blend)).then_some(Signedness::Unsigned)
        }
        _ => Some(Signedness::Signed),
    };
    let (ratio, blocks) = (from / to, kind.bits / 128);
    let count = change.from.layout.words(kind, change.shape().lanes);
    let mut words = change.source_bits().repack(kind, from, count);
    for element in [32, 16].into_iter().filter(|&element| element <= from && element > to) {
        let pack = Special::Pack { element, to: saturation(element)? };
        words = words.chunks(2).map(|pair| pair[0].special(pack, &[pair[pair.len() - 1]])).collect();
    }
    let in_order = |word: Word<'g>| {
        word.by(128 / ratio).shuffle(word, (0..ratio * blocks).map(|at| at % blocks * ratio + at / blocks))
    };
    Some(words.into_iter().map(in_order).collect())
}

//! Between bits and the masks that steer whole elements.

use super::{Change, spread::in_each_block};
use crate::{
    lane::{Op, Predicate},
    recipe::{
        Fill, Words,
        bits::Bits,
        carrier::{Code, Word, WordType},
        need,
    },
    target::{Capability, Isa},
};

/// The stride of a mask in vector elements that is to become bits.
fn to_bits(change: &Change) -> Option<u32> {
    let (from, to) = change.narrowing()?;
    (to == 1 && from >= 8 && change.source_is_vector()).then_some(from)
}

/// The stride of a mask in vector elements that is to be made from bits.
fn from_bits(change: &Change) -> Option<u32> {
    let (from, to) = change.widening()?;
    (from == 1 && to >= 8 && change.kind().is_vector && change.fill() == Fill::Sign).then_some(to)
}

pub fn sign_bits<'g>(change: &Change<'_, 'g>) -> Option<Words<'g>> {
    let element = to_bits(change)?;
    need(change.has(Capability::SignBits) && change.from.fill == Fill::High)?;
    let words = change.source();
    let payload = words[0].kind.bits / element;
    let collect = |word: Word<'g>| change.graph.add(Code::SignBits { element }, &[word], WordType::scalar(payload));
    Some(Bits { words: words.into_iter().map(collect).collect(), payload }.repack(
        change.kind(),
        1,
        change.word_count(),
    ))
}

/// Keeps a different bit of each element, and adds the elements up.
pub fn weigh<'g>(change: &Change<'_, 'g>) -> Option<Words<'g>> {
    let element = to_bits(change)?;
    need(change.graph.target.isa == Isa::Neon && change.from.fill == Fill::Sign)?;
    let words = change.source();
    let (kind, payload) = (words[0].kind, words[0].kind.bits / element);
    let weights = change.graph.fields(kind, element, |index| 1 << (index % element));
    let collect = |word: Word<'g>| {
        // Sixteen bytes have only eight weights between them, so the upper eight move to the halfwords' high bytes.
        let weighed = word & weights;
        let paired =
            if element == 8 { weighed.by(8).shuffle(weighed, (0..16).map(|at| at / 2 + at % 2 * 8)) } else { weighed };
        change.graph.add(Code::Reduce { op: Op::Add, element: element.max(16) }, &[paired], WordType::scalar(element))
    };
    Some(Bits { words: words.into_iter().map(collect).collect(), payload }.repack(
        change.kind(),
        1,
        change.word_count(),
    ))
}

pub fn through_mask_register<'g>(change: &Change<'_, 'g>) -> Option<Words<'g>> {
    let element = from_bits(change)?;
    need(change.has(Capability::MaskRegisters))?;
    let (bits, (firsts, count)) = (change.source_bits(), change.first_lanes());
    let word = |first: u32| {
        change.graph.add(
            Code::FromBits { element },
            &[bits.slice(first, count, WordType::scalar(count))],
            change.kind(),
        )
    };
    Some(firsts.map(word).collect())
}

/// Gives each element the part of the bits that holds its own, and tests that one.
pub fn test_own_bit<'g>(change: &Change<'_, 'g>) -> Option<Words<'g>> {
    let (element, kind) = (from_bits(change)?, change.kind());
    let (bits, (firsts, count)) = (change.source_bits(), change.first_lanes());
    let word = |first: u32| {
        let (source, skew) = in_each_block(&bits, first, count, kind)?;
        let element = element.min(32);
        let bit = |index: u32| skew + index * element / change.stride();
        let block = |index: u32| index / (128 / element) * (128 / element);
        let parts = match element {
            32 => source.by(32),
            _ => source.by(element).shuffle(source, (0..count).map(|index| block(index) + bit(index) / element)),
        };
        let own = change.graph.fields(kind, element, |index| 1 << (bit(index) % element));
        Some((parts & own).compare(Predicate::Eq, own))
    };
    firsts.map(word).collect()
}

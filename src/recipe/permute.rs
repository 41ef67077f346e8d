//! Byte permutes of machine words, as GPUs have them: any four bytes of two words in one instruction.

use super::{
    Fill, Words,
    carrier::{Graph, Special, Word, WordType},
    convert::Change,
    need,
};
use crate::target::{Capability, Target};

pub const WORD: WordType = WordType { bits: 32, is_vector: false };

/// What one byte of a permute's result is.
#[derive(Clone, Copy)]
pub enum Byte<'g> {
    Any,
    Zero,
    Of(Word<'g>, u32),
    /// Copies of the top bit of a word's byte.
    SignOf(Word<'g>, u32),
}

impl<'g> Byte<'g> {
    fn word(self) -> Option<Word<'g>> {
        match self {
            Byte::Of(word, _) | Byte::SignOf(word, _) => Some(word),
            Byte::Any | Byte::Zero => None,
        }
    }
}

/// The target's permute, and the size of each of its selectors.
pub fn instruction(target: Target) -> Option<(Special, u32)> {
    let by_nibbles = target.has(Capability::PermuteByNibbles).then_some((Special::PermuteByNibbles, 4));
    by_nibbles.or(target.has(Capability::PermuteByBytes).then_some((Special::PermuteByBytes, 8)))
}

/// The word of these bytes, by one permute for each source after the first. `None` if the target cannot make it.
pub fn gather<'g>(graph: &'g Graph, bytes: [Byte<'g>; 4]) -> Option<Word<'g>> {
    let (permute, size) = instruction(graph.target)?;
    let mut sources: Words = Vec::new();
    for word in bytes.iter().filter_map(|byte| byte.word()) {
        sources.extend(sources.iter().all(|source| source.id != word.id).then_some(word));
    }
    let is_in_place = (0..).zip(bytes).all(|(at, byte)| match byte {
        Byte::Of(_, index) => index == at,
        other => matches!(other, Byte::Any),
    });
    match sources[..] {
        [] => return Some(graph.zero(WORD)),
        [only] if is_in_place => return Some(only),
        _ => {}
    }
    // `prmt` has no selector for zeros. It takes the sign of a byte that has none, or else a word of them.
    let is_positive = |&index: &u32| sources[index as usize / 4].possible_ones() >> (index % 4 * 8 + 7) & 1 == 0;
    let zero = match permute {
        Special::PermuteByBytes => Some(12),
        _ if sources.len() == 1 => Some(4),
        _ => (0..8).find(is_positive).map(|index| 8 + index),
    };
    if sources.len() > 2 || zero.is_none() && bytes.iter().any(|byte| matches!(byte, Byte::Zero)) {
        let is_early = |byte: Byte| byte.word().is_some_and(|word| sources[..2].iter().any(|one| one.id == word.id));
        let early = gather(graph, bytes.map(|byte| if is_early(byte) { byte } else { Byte::Any }))?;
        let rest = |at: usize| if is_early(bytes[at]) { Byte::Of(early, at as u32) } else { bytes[at] };
        return gather(graph, std::array::from_fn(rest));
    }
    let number = |word: Word, index: u32| index + if word.id == sources[0].id { 0 } else { 4 };
    let mut selectors = 0;
    for (at, byte) in (0..).zip(bytes) {
        let selector = match (byte, permute) {
            (Byte::Any, _) => zero.unwrap_or(0),
            (Byte::Zero, _) => zero?,
            (Byte::Of(word, index), _) => number(word, index),
            (Byte::SignOf(word, index), Special::PermuteByNibbles) => 8 + number(word, index),
            (Byte::SignOf(word, index), _) => (index % 2 == 1).then(|| 8 + number(word, index) / 2)?,
        };
        selectors |= u64::from(selector) << (at * size);
    }
    let high = sources.get(1).copied().unwrap_or_else(|| graph.zero(WORD));
    Some(sources[0].special(permute, &[high, graph.splat(WORD, 32, selectors)]))
}

/// Between any two layouts whose fields are whole bytes: it widens, narrows, interleaves planes or deals lanes out.
pub fn convert<'g>(change: &Change<'_, 'g>) -> Option<Words<'g>> {
    let (from, to, lanes) = (change.from.layout, change.layout(), change.shape().lanes);
    need(change.graph.target.permutes_words() && from != to && change.keeps_fill())?;
    need([from, to].iter().all(|layout| matches!(layout.stride, 8 | 16 | 32)))?;
    let fill = if to.stride == change.width(0) { change.from.fill } else { change.fill() };
    let (words, had, has) = (change.source(), from.stride / 8, to.stride / 8);
    let byte = |word: u32, at: u32| {
        let lane = to.lane_at(WORD, word, at / has);
        if lane >= lanes {
            return Byte::Any;
        }
        let ((source, field), within) = (from.locate(WORD, lane), at % has);
        let (source, first) = (words[source as usize], field * had);
        match fill {
            Fill::High => (within + had).checked_sub(has).map_or(Byte::Any, |within| Byte::Of(source, first + within)),
            _ if within < had => Byte::Of(source, first + within),
            Fill::Low => Byte::Any,
            Fill::Zero => Byte::Zero,
            Fill::Sign => Byte::SignOf(source, first + had - 1),
        }
    };
    (0..change.word_count()).map(|word| gather(change.graph, [0, 1, 2, 3].map(|at| byte(word, at)))).collect()
}

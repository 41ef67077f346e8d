//! Any permutation of lanes. Fields move whole, so their fill is kept.

use std::collections::BTreeMap;

use crate::{
    lane::{container, ones},
    recipe::{
        Fill, Job, Words,
        bits::gather,
        carrier::{Word, write_bits},
        context::TaskContext,
        lanewise::{bits::swap_halves, lookup::by_nibbles},
        need,
        permute::{self, Byte},
    },
};

/// Where a field of the result comes from: a word of the joined operands, and a field of it.
type Pick = Option<(u32, u32)>;

/// Builds each word of the result from the operands' words and the picks of its fields.
fn each_word<'g>(
    cx: &TaskContext<'_, 'g>,
    word: impl Fn(&[Word<'g>], &[Pick]) -> Option<Word<'g>>,
) -> Option<Words<'g>> {
    let Job::Shuffle(mask) = &cx.task.job else { return None };
    let (layout, kind, lanes) = (cx.layout(), cx.kind(), cx.task.operands[0].shape.lanes);
    // Wider fields only mean more words to move.
    need(layout.stride <= if cx.width(0) == 1 { 32 } else { container(cx.width(0)) })?;
    let mut operands: Vec<Words> = (0..cx.task.operands.len()).map(|index| cx.words(index, cx.fill())).collect();
    if layout.is_in_order() && !(kind.is_vector && operands[0][0].kind.is_vector) {
        let repack = |words: Words<'g>| cx.bits(words).repack(kind, layout.stride, layout.words(kind, lanes));
        operands = operands.into_iter().map(repack).collect();
    }
    let (source, per_operand, words) = (operands[0][0].kind, operands[0].len() as u32, operands.concat());
    need(source == kind || source.is_vector && kind.is_vector)?;

    // A poison lane must have the promised fill too, or later recipes would let it into its neighbours.
    let is_clean = matches!(cx.fill(), Fill::Zero | Fill::Sign);
    let pick = |lane: u32| {
        let from = mask.get(lane as usize)?.or(is_clean.then_some(lane % lanes))?;
        let (word, field) = layout.locate(source, from % lanes);
        Some((from / lanes * per_operand + word, field))
    };
    let picks =
        |index: u32| (0..layout.lanes_per_word(kind)).map(move |field| pick(layout.lane_at(kind, index, field)));
    (0..cx.word_count()).map(|index| word(&words, &picks(index).collect::<Vec<_>>())).collect()
}

pub fn elements<'g>(cx: &TaskContext<'_, 'g>) -> Option<Words<'g>> {
    need(cx.kind().is_vector && cx.stride() >= 8)?;
    each_word(cx, |words, picks| Some(gather(words, cx.stride(), picks)))
}

/// In a GPU's words, fields that are whole bytes move by byte permutes.
pub fn by_permutes<'g>(cx: &TaskContext<'_, 'g>) -> Option<Words<'g>> {
    need(cx.graph.target.permutes_words() && matches!(cx.stride(), 8 | 16))?;
    let size = cx.stride() / 8;
    each_word(cx, |words, picks| {
        let byte = |at: u32| match picks[(at / size) as usize] {
            Some((word, field)) => Byte::Of(words[word as usize], field * size + at % size),
            None => Byte::Any,
        };
        permute::gather(cx.graph, [0, 1, 2, 3].map(byte))
    })
}

/// Fields that move the same way, and the bits that they end in.
struct Convoy {
    elements: Vec<Pick>,
    mask: Vec<u8>,
}

/// Joins words that each fill the bits of their mask.
fn join<'g>(cx: &TaskContext<'_, 'g>, parts: Vec<(Word<'g>, Vec<u8>)>) -> Word<'g> {
    let masked = |(word, mask): &(Word<'g>, Vec<u8>)| *word & cx.graph.constant(cx.kind(), mask);
    match &parts[..] {
        [(only, _)] => *only,
        [(one, mask), (other, _)] => cx.graph.constant(cx.kind(), mask).blend(*one, *other),
        _ => parts.iter().map(masked).fold(cx.graph.zero(cx.kind()), |joined, part| joined | part),
    }
}

/// One shuffle of elements, and one shift, for all the fields that move the same distance within their elements.
pub fn by_distance_in<'g>(cx: &TaskContext<'_, 'g>, element: u32) -> Option<Words<'g>> {
    let (stride, kind) = (cx.stride(), cx.kind());
    let f = cx.fields().filter(|f| f.shares_bytes())?;
    let empty =
        || Convoy { elements: vec![None; (kind.bits / element) as usize], mask: vec![0; kind.bytes() as usize] };
    each_word(cx, |words, picks| {
        let mut convoys: BTreeMap<i32, Vec<Convoy>> = BTreeMap::new();
        for (to, (word, field)) in (0..).zip(picks).filter_map(|(to, pick): (u32, _)| Some((to * stride, (*pick)?))) {
            let (at, source) = ((to / element) as usize, Some((word, field * stride / element)));
            let alike = convoys.entry((to % element) as i32 - (field * stride % element) as i32).or_default();
            let index = alike.iter().position(|convoy| [None, source].contains(&convoy.elements[at]));
            let index = index.unwrap_or(alike.len());
            alike.resize_with(alike.len().max(index + 1), empty);
            alike[index].elements[at] = source;
            write_bits(&mut alike[index].mask, to, stride, ones(stride));
        }
        // Larger elements pay only where they save masks, as in a slide.
        need(element == 8 || convoys.len() <= 2)?;
        let moves =
            convoys.into_iter().flat_map(|(distance, alike)| alike.into_iter().map(move |convoy| (distance, convoy)));
        let part = |(distance, convoy): (i32, Convoy)| {
            (gather(words, element, &convoy.elements).by(element.max(f.element())).moved(distance), convoy.mask)
        };
        Some(join(cx, moves.map(part).collect()))
    })
}

/// Where each byte comes from one byte and all are rearranged alike, one shuffle and one byte map do it.
pub fn by_byte_map<'g>(cx: &TaskContext<'_, 'g>) -> Option<Words<'g>> {
    let stride = cx.fields().filter(|f| f.shares_bytes())?.width;
    let per_byte = 8 / stride;
    each_word(cx, |words, picks| {
        let (mut pattern, mut bytes) = (vec![None; per_byte as usize], vec![None; picks.len() / per_byte as usize]);
        for (to, (word, field)) in picks.iter().enumerate().filter_map(|(to, pick)| Some((to, (*pick)?))) {
            let (byte, place) = ((word, field / per_byte), field % per_byte);
            need(*bytes[to / per_byte as usize].get_or_insert(byte) == byte)?;
            need(*pattern[to % per_byte as usize].get_or_insert(place) == place)?;
        }
        let moved = |byte: u8, to: u32, from: u32| (byte >> (from * stride) & ones(stride) as u8) << (to * stride);
        by_nibbles(gather(words, 8, &bytes), |byte| {
            (0..).zip(&pattern).map(|(to, from)| moved(byte, to, from.unwrap_or(to))).sum()
        })
    })
}

/// In integers, one shift for all the fields of a word that move the same distance.
pub fn by_distance<'g>(cx: &TaskContext<'_, 'g>) -> Option<Words<'g>> {
    let (stride, kind) = (cx.stride(), cx.kind());
    need(!kind.is_vector)?;
    each_word(cx, |words, picks| {
        let mut masks: BTreeMap<(u32, i32), Vec<u8>> = BTreeMap::new();
        for (to, (word, from)) in (0..).zip(picks).filter_map(|(to, pick): (u32, _)| Some((to, (*pick)?))) {
            let mask = masks.entry((word, to as i32 - from as i32)).or_insert_with(|| vec![0; kind.bytes() as usize]);
            write_bits(mask, to * stride, stride, ones(stride));
        }
        let part =
            |((word, distance), mask): ((u32, i32), _)| (words[word as usize].moved(distance * stride as i32), mask);
        Some(join(cx, masks.into_iter().map(part).collect()))
    })
}

/// In integers, a reversal or any other flip of index bits is one swap for each bit.
pub fn by_swaps<'g>(cx: &TaskContext<'_, 'g>) -> Option<Words<'g>> {
    let stride = cx.stride();
    need(!cx.kind().is_vector && stride.is_power_of_two())?;
    each_word(cx, |words, picks| {
        let mut flips = (0..).zip(picks).filter_map(|(to, pick): (u32, _)| pick.map(|(word, from)| (word, from ^ to)));
        let (word, flip) = flips.next().unwrap_or_default();
        need(flips.all(|other| other == (word, flip)))?;
        let sizes = (0..6).filter(|bit| flip >> bit & 1 == 1).map(|bit| stride << bit);
        Some(sizes.fold(words[word as usize], swap_halves))
    })
}

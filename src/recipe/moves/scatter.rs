//! Packing: joins the fields of neighbouring elements, shifts each element until its bits lie in their bytes as the
//! result wants them, and gathers those bytes. For 10 bits in 16, joined up to 32:
//!
//! ```text
//! fields     [......dddddddddd ......cccccccccc] [......bbbbbbbbbb ......aaaaaaaaaa]
//! joined     [............dddddddddd cccccccccc] [............bbbbbbbbbb aaaaaaaaaa]
//! aligned    [........dddddddddd cccccccccc....] [............bbbbbbbbbb aaaaaaaaaa]
//! ```
//!
//! The byte that `b` and `c` share then takes two gathers and an or. Joining up to 64 bits would take one gather.

use std::collections::BTreeMap;

use super::{
    Moves, shift_left_each, shift_right_each,
    sources::{BLOCK, Pick, Slot, gather_slots},
};
use crate::{
    lane::{Shape, ones},
    recipe::{
        Fill, Form, Job, Layout, Words,
        bits::Bits,
        carrier::{Special, Word, write_bits},
        need,
    },
    target::Capability,
};

/// A chunk on its way: the word that has it now, and where in it.
#[derive(Clone, Copy)]
struct Piece {
    word: u32,
    at: u32,
    to: u32,
    length: u32,
}

/// What is to happen after the joins.
struct Plan {
    /// Whether the first field of each pair goes above the second.
    is_high_first: bool,
    /// For each element of each word, how far it moves left.
    distances: Vec<Option<u32>>,
    /// For each byte of the result, the bytes that are ored into it. After the aligned words come as many again, with
    /// what overflowed each element.
    parts: Vec<Vec<Slot>>,
}

/// Joins the fields of the operands' elements up to elements of `element` bits.
pub fn by_joins<'g>(moves: &Moves<'_, 'g>, element: u32) -> Option<Words<'g>> {
    moves.without_signs()?;
    moves.vector()?;
    let (room, words, pieces) = pieces(moves)?;
    let size = pieces.iter().map(|piece| piece.at % room + piece.length).max()?;
    need(room == element || room < element && size < room)?;
    let plans = [false, true].map(|is_high_first| plan(moves, &pieces, &words, [size, room, element], is_high_first));
    let plan = plans.into_iter().flatten().min_by_key(|plan| plan.parts.iter().map(Vec::len).sum::<usize>())?;

    let (graph, kind, per_word) = (moves.cx.graph, words[0].kind, words[0].kind.bits / element);
    let mut masks = vec![vec![0; kind.bytes() as usize]; words.len()];
    pieces.iter().for_each(|piece| write_bits(&mut masks[piece.word as usize], piece.at, piece.length, u64::MAX));
    let (mut aligned, mut overflows) = (Words::new(), Words::new());
    for ((&word, mask), distances) in words.iter().zip(&masks).zip(plan.distances.chunks(per_word as usize)) {
        let steps = (0..(element / room).ilog2()).map(|step| (size << step, room << step));
        let clean = word & graph.constant(kind, mask);
        let joined = steps.fold(clean, |word, (size, room)| join(word, size, room, plan.is_high_first)).by(element);
        let distance = |index: u32| distances[index as usize].unwrap_or_default();
        aligned.push(shift_left_each(joined, distance));
        if size * (element / room) + 7 > element {
            overflows.extend(shift_right_each(joined, |index| element - distance(index).max(1)));
        }
    }
    let count = words.len() as u32;
    aligned.extend(overflows);
    need(plan.parts.iter().flatten().all(|&(word, _)| (word as usize) < aligned.len()))?;
    collect(moves, aligned, count, plan.parts)
}

/// The size of the operands' elements, their words, and the chunks in those.
fn pieces<'g>(moves: &Moves<'_, 'g>) -> Option<(u32, Words<'g>, Vec<Piece>)> {
    let (operands, first) = (&moves.cx.task.operands, &moves.sources.0[0]);
    let (room, kind) = (8 * first.bytes / operands[0].shape.lanes, first.bits.words[0].kind);
    need(kind.is_vector && matches!(room, 8 | 16 | 32 | 64) && operands[0].shape.lanes * room == 8 * first.bytes)?;
    need(first.bits.payload == kind.bits && operands.iter().all(|other| other.shape == operands[0].shape))?;
    let words = moves.sources.0.iter().flat_map(|source| source.bits.words.iter().copied()).collect();
    let pieces = moves.wanted.chunks.iter().map(|chunk| Piece {
        word: chunk.from.operand * first.bits.words.len() as u32 + chunk.from.bit / kind.bits,
        at: chunk.from.bit % kind.bits,
        to: chunk.to,
        length: chunk.length,
    });
    Some((room, words, pieces.collect()))
}

/// Follows the pieces through the joins. It fails unless one shift suits all of an element, and leaves each of its bytes
/// with bits for one byte of the result.
fn plan(moves: &Moves, pieces: &[Piece], words: &[Word], sizes: [u32; 3], is_high_first: bool) -> Option<Plan> {
    let ([size, room, element], word_bits) = (sizes, words[0].kind.bits);
    let mut distances = vec![None; words.len() * (word_bits / element) as usize];
    let mut parts = vec![Vec::new(); moves.wanted.zeros.len()];
    let mut destinations = vec![None; 2 * words.len() * word_bits as usize / 8];
    for piece in pieces {
        let (field, count) = (piece.at % element / room, element / room);
        let at = if is_high_first { count - 1 - field } else { field } * size + piece.at % room;
        let (start, distance) = (piece.at / element * element, piece.to.wrapping_sub(at) % 8);
        let own = &mut distances[((piece.word * word_bits + start) / element) as usize];
        need(*own.get_or_insert(distance) == distance)?;

        let word = piece.word + (at + distance) / element * words.len() as u32;
        let (byte, to) = ((start + (at + distance) % element) / 8, piece.to as usize / 8);
        match destinations[(word * word_bits / 8 + byte) as usize].replace(to) {
            None => parts[to].push((word, byte)),
            Some(earlier) => need(earlier == to)?,
        }
    }
    Some(Plan { is_high_first, distances, parts })
}

/// Joins each pair of clean fields, of `size` bits at the bottom of `room`, at the bottom of both their rooms.
pub fn join(word: Word<'_>, size: u32, room: u32, is_high_first: bool) -> Word<'_> {
    let has = |capability: Capability| word.kind.is_vector && word.graph.target.has(capability);
    let weights = || word.splat(2 * room, if is_high_first { 1 << size | 1 << room } else { 1 | 1 << (room + size) });
    let (pairs, low) = (word.by((2 * room).max(16)), word.splat(2 * room, ones(size)));
    match room {
        8 if has(Capability::MultiplyAddBytes) => weights().special(Special::MultiplyAddBytes, &[word]),
        16 if has(Capability::MultiplyAddPairs) && size < 15 => word.special(Special::MultiplyAddPairs, &[weights()]),
        _ if is_high_first => ((pairs & low) << size) | (pairs >> room),
        // The lower field moves up to meet the upper one.
        32 if has(Capability::VariableShift) => {
            shift_left_each(word.by(32), |index| if index % 2 == 0 { room - size } else { 0 }).by(64) >> (room - size)
        }
        // A shift of elements that hold several pairs would bring in the next pair's bits.
        8.. if has(Capability::BitSelect) => low.blend(word, pairs >> (room - size)),
        _ if room >= 2 * size => (word | pairs >> (room - size)) & word.splat(2 * room, ones(2 * size)),
        _ => (word & low) | ((pairs >> (room - size)) & word.splat(2 * room, ones(size) << size)),
    }
}

/// Ors the parts of each byte together while they are still in their blocks, and then closes the bytes up. A store can
/// do without that last step. Words past the first `count` hold overflows.
fn collect<'g>(
    moves: &Moves<'_, 'g>,
    mut words: Words<'g>,
    count: u32,
    mut parts: Vec<Vec<Slot>>,
) -> Option<Words<'g>> {
    let block_of = |&(word, byte): &Slot| (word % count, byte / BLOCK);
    let shares_block = |one: &Slot, other: &Slot| block_of(one) == block_of(other);
    parts.iter_mut().for_each(|slots| slots.sort_by_key(|slot| (block_of(slot), *slot)));
    if parts.iter().any(|slots| slots.chunk_by(shares_block).count() < slots.len())
        || parts.iter().flatten().any(|&(word, _)| word >= count)
    {
        let mut filled: BTreeMap<(u32, u32), u32> = BTreeMap::new();
        let mut sums = Vec::new();
        for slots in &mut parts {
            let groups: Vec<Vec<Slot>> = slots.chunk_by(shares_block).map(<[Slot]>::to_vec).collect();
            slots.clear();
            for group in groups {
                let (word, block) = block_of(&group[0]);
                let next = filled.entry((word, block)).or_insert(block * BLOCK);
                need(*next < (block + 1) * BLOCK)?;
                slots.push((word, *next));
                sums.push(((word, *next), group));
                *next += 1;
            }
        }
        words = or_into_slots(&words, sums);
    }
    if parts.iter().any(|slots| slots.len() > 1) {
        let sums = parts.iter_mut().filter(|slots| slots.len() > 1).map(|slots| (slots[0], slots.split_off(1)));
        words = or_into_slots(&words, sums.collect()).into_iter().zip(words).map(|(more, own)| own | more).collect();
    }

    let slots: Vec<Option<Slot>> = parts.iter().map(|slots| slots.first().copied()).collect();
    truncated(moves, &words, &slots).or_else(|| {
        let (kind, per_word) = (moves.vector()?, moves.payload as usize / 8);
        let word = |(slots, zeros): (&[Option<Slot>], &[u8])| {
            let unsourced = |zeros: u8| if zeros == 0 { Pick::Any } else { Pick::Zero };
            let picks = slots.iter().zip(zeros).map(|(slot, &zeros)| slot.map_or(unsourced(zeros), Pick::From));
            let picks: Vec<_> = picks.chain(std::iter::repeat(Pick::Any)).take(kind.bytes() as usize).collect();
            gather_slots(&words, &picks).recast(moves.cx.kind())
        };
        Some(slots.chunks(per_word).zip(moves.wanted.zeros.chunks(per_word)).map(word).collect())
    })
}

/// As many words again, with the or of some bytes in each of these slots, and zeros in all others.
fn or_into_slots<'g>(words: &[Word<'g>], sums: Vec<(Slot, Vec<Slot>)>) -> Words<'g> {
    let (zero, size) = (words[0].splat(8, 0), words[0].kind.bytes() as usize);
    let mut layers: Vec<Vec<Vec<Pick<Slot>>>> = vec![Vec::new(); words.len()];
    for ((word, at), terms) in sums {
        let own = &mut layers[word as usize];
        own.resize(own.len().max(terms.len()), vec![Pick::Zero; size]);
        own.iter_mut().zip(terms).for_each(|(layer, term)| layer[at as usize] = Pick::From(term));
    }
    layers.iter().map(|layers| layers.iter().fold(zero, |sum, picks| sum | gather_slots(words, picks))).collect()
}

/// The result by a truncation, if it is the low byte of each element in turn. Targets have packs for that.
fn truncated<'g>(moves: &Moves<'_, 'g>, words: &[Word<'g>], slots: &[Option<Slot>]) -> Option<Words<'g>> {
    let (cx, size) = (moves.cx, words[0].kind.bytes());
    let count = slots.iter().take_while(|slot| slot.is_some()).count();
    let step = (*slots.get(1)?)?.1;
    need(matches!(step, 2 | 4) && 8 * count as u32 == cx.shape().lanes * cx.stride() && cx.layout().is_in_order())?;
    need((0..).zip(&slots[..count]).all(|(index, slot)| *slot == Some((index * step / size, index * step % size))))?;
    let (bytes, layout) = (Shape::new(count as u32, 8), Layout::in_order(8 * step));
    need(layout.kind(cx.graph.target, bytes.lanes) == words[0].kind)?;
    let words = words.get(..layout.words(words[0].kind, bytes.lanes) as usize)?;
    let job = Job::Convert(Form { layout, fill: Fill::Zero });
    let packed = cx.delegate(job, &[(bytes, words)], bytes, Form::natural(bytes))?;
    Some(Bits::in_order(packed, 8).repack(cx.kind(), cx.stride(), cx.word_count()))
}

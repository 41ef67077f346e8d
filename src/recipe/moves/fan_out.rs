//! Unpacking lanes of 1, 2 and 4 bits, which never straddle a byte, in any order within their bytes.

use super::{Chunk, Moves, sources::Pick};
use crate::{
    lane::Predicate,
    recipe::{Fill, Words, carrier::Word, convert::planes::fan_out, need},
};

/// Lanes of 2 or 4 bits to bytes, by interleaving each word with shifted copies of it.
pub fn by_interleaves<'g>(moves: &Moves<'_, 'g>) -> Option<Words<'g>> {
    let (cx, chunks) = (moves.cx, &moves.wanted.chunks);
    moves.without_signs()?;
    let (f, first) = (cx.fields()?, *chunks.first()?);
    let (width, start) = (first.length, first.from.bit / 8 * 8);
    need(f.kind.is_vector && cx.stride() == 8 && cx.layout().is_in_order() && matches!(width, 2 | 4))?;
    let flip = first.from.bit % 8 / width;
    let is_regular = |(lane, chunk): (u32, &Chunk)| {
        let from = (first.from.operand, start + (lane ^ flip) * width);
        (chunk.to, chunk.length) == (8 * lane, width) && (chunk.from.operand, chunk.from.bit) == from
    };
    need(chunks.len() as u32 == cx.shape().lanes && (0..).zip(chunks).all(is_regular))?;

    let bits = &moves.sources.0[first.from.operand as usize].bits;
    let end = start + (cx.shape().lanes * width).next_multiple_of(8);
    let packed = (start..end).step_by(f.kind.bits as usize).map(|at| bits.slice(at, f.kind.bits.min(end - at), f.kind));
    let has_zeros = moves.wanted.zeros.iter().any(|&zeros| zeros != 0);
    let fill = |word: Word<'g>| if has_zeros { f.keep_low(word, width) } else { word };
    Some(packed.flat_map(|word| fan_out(f, word, width, flip)).take(cx.word_count() as usize).map(fill).collect())
}

/// Bits to a mask: each element gets the byte that holds its bit, and tests that one.
pub fn by_tests<'g>(moves: &Moves<'_, 'g>) -> Option<Words<'g>> {
    let (cx, kind, element) = (moves.cx, moves.cx.kind(), moves.cx.stride());
    need(cx.shape().width == 1 && cx.fill() == Fill::Sign && kind.is_vector && element >= 8)?;
    need(moves.wanted.chunks.len() as u32 == cx.shape().lanes)?;
    moves.each_word(kind, |wanted| {
        let (mut picks, mut own) = (vec![Pick::Any; kind.bytes() as usize], vec![0; kind.bytes() as usize]);
        for chunk in &wanted.chunks {
            let bytes = chunk.to as usize / 8..(chunk.to + element) as usize / 8;
            picks[bytes.clone()].fill(Pick::From(chunk.byte()));
            own[bytes].fill(1 << (chunk.from.bit % 8));
        }
        let own = cx.graph.constant(kind, &own);
        Some((moves.sources.gather(&picks).by(8) & own).compare(Predicate::Eq, own))
    })
}

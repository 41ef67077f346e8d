//! Moves in machine words.

use std::collections::BTreeMap;

use super::{Chunk, Moves, Part, Wanted, merge};
use crate::{
    lane::{Address, ones},
    recipe::{
        Fill, Words,
        bits::Bits,
        carrier::{Special, Word, WordType},
        need,
        permute::{self, Byte, WORD},
    },
    target::Capability,
};

/// An integer that holds some of an operand, and the chunks in it, with their sources numbered from its bit 0.
struct Window<'g> {
    word: Word<'g>,
    chunks: Vec<Chunk>,
}

/// The fewest windows that hold the chunks of one word of the result.
fn windows<'g>(moves: &Moves<'_, 'g>, wanted: &Wanted, kind: WordType) -> Vec<Window<'g>> {
    let mut chunks = wanted.chunks.clone();
    chunks.sort_by_key(|chunk| chunk.from);
    let (mut windows, mut rest) = (Vec::new(), &chunks[..]);
    while let Some(first) = rest.first().map(|chunk| chunk.from) {
        let (word, held) = moves.sources.window(first, kind);
        let count = rest.partition_point(|chunk| chunk.from < Address { bit: held.end, ..first });
        let within = |chunk: &Chunk| Chunk { from: Address { bit: chunk.from.bit - held.start, ..first }, ..*chunk };
        windows.push(Window { word, chunks: rest[..count].iter().map(within).collect() });
        rest = &rest[count..];
    }
    windows
}

/// Builds the result from integers of `kind`, each from the parts that its windows give.
fn from_integers<'g>(
    moves: &Moves<'_, 'g>,
    kind: WordType,
    parts: impl Fn(Window<'g>) -> Vec<Part<'g>>,
) -> Option<Words<'g>> {
    let cx = moves.cx;
    let word = |wanted: &Wanted| {
        let parts: Vec<Part> = windows(moves, wanted, kind).into_iter().flat_map(&parts).collect();
        merge(cx, kind, wanted, &parts)
    };
    if !cx.kind().is_vector {
        return moves.each_word(kind, |wanted| Some(word(wanted)));
    }
    let used = if cx.layout().is_in_order() { cx.shape().lanes * cx.stride() } else { cx.word_count() * moves.payload };
    let words = (0..used).step_by(kind.bits as usize).map(|start| word(&moves.wanted.part(start, kind.bits, kind)));
    Some(Bits { words: words.collect(), payload: kind.bits }.repack(cx.kind(), cx.stride(), cx.word_count()))
}

fn part(word: Word<'_>, mask: u64) -> Part<'_> {
    let bytes = |bits: u64| bits.to_le_bytes()[..word.kind.bytes() as usize].to_vec();
    Part { word, mask: bytes(mask), junk: bytes(word.possible_ones() & !mask) }
}

/// One shift for all the bits of a window that move the same distance. This can make any move.
pub fn by_distance<'g>(moves: &Moves<'_, 'g>) -> Option<Words<'g>> {
    shifted_windows(moves, |window| window)
}

/// The same after a permute has reversed each window's bytes. That joins the parts of fields whose high bits come first.
pub fn by_distance_reversed<'g>(moves: &Moves<'_, 'g>) -> Option<Words<'g>> {
    let graph = moves.cx.graph;
    need(graph.target.permutes_words() && moves.cx.kind() == WORD)?;
    shifted_windows(moves, |Window { word, mut chunks }| {
        chunks.iter_mut().for_each(|chunk| chunk.from.bit ^= 24);
        let reversed = permute::gather(graph, [3, 2, 1, 0].map(|at| Byte::Of(word, at)));
        Window { word: reversed.expect("the target permutes words"), chunks }
    })
}

fn shifted_windows<'g>(moves: &Moves<'_, 'g>, arrange: impl Fn(Window<'g>) -> Window<'g>) -> Option<Words<'g>> {
    let cx = moves.cx;
    let kind = if cx.kind().is_vector { WordType::scalar(cx.graph.target.word_bits) } else { cx.kind() };
    let has_own_word = cx.stride() == kind.bits && !cx.kind().is_vector;
    need(has_own_word || cx.fill() != Fill::Sign)?;
    let words = from_integers(moves, kind, |window| {
        let Window { word, chunks } = arrange(window);
        let mut masks: BTreeMap<i32, u64> = BTreeMap::new();
        for chunk in chunks {
            *masks.entry(chunk.to as i32 - chunk.from.bit as i32).or_default() |= ones(chunk.length) << chunk.to;
        }
        masks.into_iter().map(|(distance, mask)| part(word.moved(distance), mask)).collect()
    })?;
    let spare = if cx.fill() == Fill::Sign { kind.bits - cx.shape().width } else { return Some(words) };
    Some(words.into_iter().map(|word| (word << spare).shift_right_signed(spare)).collect())
}

/// One `pext` and one `pdep` for all the bits of a window that keep their order.
pub fn by_deposit<'g>(moves: &Moves<'_, 'g>) -> Option<Words<'g>> {
    need(moves.has(Capability::BitDeposit))?;
    moves.without_signs()?;
    from_integers(moves, WordType::scalar(64), |Window { word, chunks }| {
        let mut chains: Vec<[u64; 2]> = Vec::new();
        for chunk in chunks {
            let added = [chunk.from.bit, chunk.to].map(|start| ones(chunk.length) << start);
            let follows = |chain: &&mut [u64; 2]| (0..2).all(|side| chain[side] >> added[side].trailing_zeros() == 0);
            match chains.iter_mut().find(follows) {
                Some(chain) => *chain = [chain[0] | added[0], chain[1] | added[1]],
                None => chains.push(added),
            }
        }
        chains.into_iter().map(|[from, to]| deposit(word, from, to)).collect()
    })
}

/// The bits of a word at the ones of `from`, moved to those of `to`. A shift does for a side that is all one run.
fn deposit(word: Word<'_>, from: u64, to: u64) -> Part<'_> {
    let is_one_run = |mask: u64| mask >> mask.trailing_zeros() == ones(mask.count_ones());
    let apply = |special: Special, word: Word<'_>, mask: u64| word.special(special, &[word.splat(64, mask)]).id;
    let (first_from, first_to) = (from.trailing_zeros(), to.trailing_zeros());
    if from >> first_from == to >> first_to {
        return part(word.moved(first_to as i32 - first_from as i32), to);
    }
    let dense =
        if is_one_run(from) { word >> first_from } else { word.graph.word(apply(Special::Compress, word, from)) };
    let moved = if is_one_run(to) { dense << first_to } else { word.graph.word(apply(Special::Deposit, dense, to)) };
    Part { junk: vec![0; 8], ..part(moved, to) }
}

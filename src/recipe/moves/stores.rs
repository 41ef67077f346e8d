//! Storing a packed vector straight from the blocks that it was packed in.
//!
//! Packing leaves a few bytes in each 128-bit block, and closing them up takes shuffles across blocks. A store needs
//! none: it writes whole blocks from the last to the first, each over the junk of the one before, and the first as two
//! halves that overlap. So it touches no byte but its own. For twice 10 bytes:
//!
//! ```text
//! memory     0 1 2 3 4 5 6 7 8 9 a b c d e f g h i j
//! first             [. . . . . . a b c d e f g h i j]
//! second    [0 1 2 3 4 5 6 7]
//! third         [2 3 4 5 6 7 8 9]
//! ```

use super::sources::{BLOCK, Pick, Slot, gather_slots};
use crate::{
    recipe::{
        Words,
        carrier::{Code, Id, Word},
        need,
    },
    target::Capability,
};

/// How many shuffles to look through. Gathering from several words takes a few, and a bound keeps the time linear.
const MOST_SHUFFLES: usize = 6;

/// One store instruction: `bytes` bytes of a word from `start` on go to `offset`. `start` is a multiple of `bytes`.
#[derive(Clone, Copy)]
pub struct Store<'g> {
    pub word: Word<'g>,
    pub start: u32,
    pub bytes: u32,
    pub offset: u32,
}

/// The stores, in order, that write each word to its span: an offset and a count of bytes.
pub fn stores<'g>(words: &[Word<'g>], spans: &[(u32, u32)]) -> Vec<Store<'g>> {
    let each =
        |(&word, &span): (&Word<'g>, &(u32, u32))| by_integers(word, span).unwrap_or_else(|| by_pieces(word, span));
    by_blocks(words, spans).unwrap_or_else(|| words.iter().zip(spans).flat_map(each).collect())
}

/// A vector that was put together from machine words is stored as those.
fn by_integers(mut word: Word<'_>, (offset, bytes): (u32, u32)) -> Option<Vec<Store<'_>>> {
    let (mut stores, mut end) = (Vec::new(), bytes);
    while end > 0 {
        let Code::Insert { element, index } = word.code() else { return None };
        let (integer, start) = (word.operand(1), index * element / 8);
        need(element == integer.kind.bits && start < end && end - start <= element / 8)?;
        stores.splice(..0, by_pieces(integer, (offset + start, end - start)));
        (word, end) = (word.operand(0), start);
    }
    Some(stores)
}

/// One store for each power of two in the count of bytes; or, where that takes three, two that overlap.
fn by_pieces(word: Word<'_>, (offset, bytes): (u32, u32)) -> Vec<Store<'_>> {
    let piece = |size: u32| {
        let start = bytes & !(2 * size - 1);
        Store { word, start, bytes: size, offset: offset + start }
    };
    let target = word.graph.target;
    let can_shift = if word.kind.is_vector {
        word.kind.bits <= 256 && target.has(Capability::Lookup)
    } else {
        target.vector_bits.is_some()
    };
    if bytes.count_ones() < 3 || !can_shift {
        return (0..=bytes.ilog2()).rev().map(|log| 1 << log).filter(|size| bytes & size != 0).map(piece).collect();
    }
    let first = piece(1 << bytes.ilog2());
    let size = (bytes - first.bytes).next_power_of_two();
    let skipped = bytes - size;
    let last = match word.kind.is_vector {
        true => word.by(8).shuffle(word, (skipped..skipped + BLOCK).map(|byte| byte % word.kind.bytes())),
        false => word >> (8 * skipped),
    };
    vec![first, Store { word: last, start: 0, bytes: size, offset: offset + skipped }]
}

/// The word that a byte of a shuffle comes from, and which byte of it that is.
fn unshuffled(word: Word<'_>, byte: u32) -> Option<(Word<'_>, u32)> {
    let Code::Shuffle { element, mask } = word.code() else { return None };
    let (size, operand_bytes) = (element / 8, word.operand(0).kind.bytes());
    let index = u32::from(mask[(byte / size) as usize]) * size + byte % size;
    Some((word.operand((index / operand_bytes) as usize), index % operand_bytes))
}

fn origin(word: Word<'_>, byte: u32) -> (Word<'_>, u32) {
    let steps = std::iter::successors(Some((word, byte)), |&(word, byte)| unshuffled(word, byte));
    steps.take(MOST_SHUFFLES).last().unwrap_or((word, byte))
}

fn by_blocks<'g>(words: &[Word<'g>], spans: &[(u32, u32)]) -> Option<Vec<Store<'g>>> {
    need(words.iter().all(|word| matches!(word.code(), Code::Shuffle { .. })))?;
    let bytes_of = |(&word, &(_, bytes)): (&Word<'g>, &(u32, u32))| (0..bytes).map(move |byte| origin(word, byte));
    let origins: Vec<(Word, u32)> = words.iter().zip(spans).flat_map(bytes_of).collect();
    let block_of = |&(word, byte): &(Word, u32)| (word.id, byte / BLOCK);
    let runs: Vec<&[(Word, u32)]> = origins.chunk_by(|one, other| block_of(one) == block_of(other)).collect();
    let blocks: rustc_hash::FxHashSet<(Id, u32)> = runs.iter().map(|run| block_of(&run[0])).collect();
    let is_computed = |word: Word| word.kind.bytes() >= BLOCK && word.as_constant().is_none();
    need(runs[0].len() > 4 && !runs[0].len().is_power_of_two() && blocks.len() == runs.len())?;
    need(runs.iter().all(|run| run.len() <= BLOCK as usize && is_computed(run[0].0)))?;

    let (mut stores, mut end) = (Vec::new(), origins.len() as u32);
    for runs in runs.chunk_by(|one, other| one[0].0.id == other[0].0.id).rev() {
        let (source, first_store) = (runs[0][0].0, stores.len());
        let mut picks = vec![None; source.kind.bytes() as usize];
        for run in runs.iter().rev() {
            let (block, length) = (run[0].1 / BLOCK * BLOCK, run.len() as u32);
            let (size, first) = (length.next_power_of_two(), end - length);
            let parts = if size <= end {
                vec![(size, end - size)]
            } else {
                vec![(size / 2, first), (size / 2, end - size / 2)]
            };
            for (index, (bytes, offset)) in (0..).zip(parts) {
                let start = block + index * bytes;
                for byte in offset.max(first)..offset + bytes {
                    picks[(start + byte - offset) as usize] = Some(origins[byte as usize].1);
                }
                stores.push(Store { word: source, start, bytes, offset });
            }
            end = first;
        }
        let arranged = reshuffled(source, &picks);
        stores[first_store..].iter_mut().for_each(|store| store.word = arranged);
    }
    Some(stores)
}

/// These bytes of a word. If it is the or of two shuffles, those take the new one in.
fn reshuffled<'g>(word: Word<'g>, picks: &[Option<u32>]) -> Word<'g> {
    let is_shuffle = |index: usize| matches!(word.operand(index).code(), Code::Shuffle { .. });
    let terms = if word.code() == Code::Or && is_shuffle(0) && is_shuffle(1) {
        [0, 1].map(|index| word.operand(index)).to_vec()
    } else {
        vec![word]
    };
    let reshuffle = |term: Word<'g>| {
        let is_alike = |&(source, _): &(Word, u32)| source.kind == word.kind;
        let mut sources = Words::new();
        let mut pick = |byte: u32| -> Pick<Slot> {
            let (source, byte) = unshuffled(term, byte).filter(is_alike).unwrap_or((term, byte));
            sources.push(source);
            if source.is_zero() { Pick::Zero } else { Pick::From((sources.len() as u32 - 1, byte)) }
        };
        let picks: Vec<_> = picks.iter().map(|byte| byte.map_or(Pick::Any, &mut pick)).collect();
        gather_slots(&sources, &picks)
    };
    terms.into_iter().map(reshuffle).fold(word.splat(8, 0), |sum, term| sum | term)
}

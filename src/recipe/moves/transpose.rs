//! Moves that permute the bits of each bit's index: transposes, interleaves, and bit planes.
//!
//! The low three bits of an index choose a bit of a byte, the next ones a byte of a word, and the rest a word. Byte
//! shuffles permute all but the low three. A *delta swap* exchanges one of those with another: in six operations within
//! a word, or in six for two words if the other chooses between them. So a 16 by 16 matrix takes:
//!
//! ```text
//!                    bit        byte
//! source             c0 c1 c2   c3 r0 r1 r2 r3
//! byte shuffle       c0 c1 c2   r0 r1 r2 c3 r3
//! three swaps        r0 r1 r2   c0 c1 c2 c3 r3
//! byte shuffle       r0 r1 r2   r3 c0 c1 c2 c3
//! ```

use super::{
    Moves,
    sources::{Byte, Pick, Sources},
};
use crate::{
    lane::{Address, IndexMap},
    recipe::{
        Form, Job, Words,
        carrier::{Word, WordType},
        lanewise::{
            bits::{low_halves, swap_halves},
            lookup::by_nibbles,
        },
        need,
    },
    target::Capability,
};

/// The index bits that choose a bit of a byte, of a 64-bit element, and of a 128-bit block.
const IN_BYTE: usize = 3;
const IN_ELEMENT: usize = 6;
const IN_BLOCK: usize = 7;

/// For each position in an index, the bit of the source's index that is there.
type Order = Vec<u32>;

/// Some words, and how their bits are indexed.
struct Matrix<'g> {
    words: Words<'g>,
    order: Order,
    /// The bits of the source's index that have yet to be complemented.
    flips: u32,
}

/// On which side of the swaps the bytes take most of their way.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shuffles {
    Before,
    After,
}

/// The task's map, with the order that it wants. Both are lengthened to fill a word.
fn permutation(moves: &Moves) -> Option<(IndexMap, WordType)> {
    let (cx, operands) = (moves.cx, &moves.cx.task.operands);
    let (Job::Move(map), bits) = (&cx.task.job, operands[0].shape.bits()) else { return None };
    let is_dense = |shape: crate::lane::Shape| shape.width.is_power_of_two() && shape.bits() == bits;
    need(cx.task.form == Form::natural(cx.shape()) && operands.iter().all(|operand| is_dense(operand.shape)))?;
    need(bits >= 8 && map.bits() == bits * operands.len() as u32)?;
    let mut map = map.as_index_map(bits)?;
    map.index_bits.extend(map.index_bits.len() as u32..cx.kind().bits.ilog2());
    Some((map, cx.kind()))
}

/// In integers, swaps do it all.
pub fn in_integers<'g>(moves: &Moves<'_, 'g>) -> Option<Words<'g>> {
    let (map, kind) = permutation(moves)?;
    need(!kind.is_vector)?;
    let size = 8 * moves.sources.0[0].bytes;
    let part = |start: u32| {
        let from = Address::new(start / size, start % size);
        let word = moves.sources.0.get(from.operand as usize)?.bits.slice(from.bit, size.min(kind.bits), kind);
        Some(if size < kind.bits { word.low_bits(size) << (start % kind.bits) } else { word })
    };
    let word = |index: u32| {
        (0..kind.bits)
            .step_by(size as usize)
            .filter_map(|at| part(index * kind.bits + at))
            .reduce(|low, high| low | high)
    };
    let words = (0..moves.cx.word_count()).map(word).collect::<Option<_>>()?;
    let mut matrix = Matrix { words, order: (0..map.index_bits.len() as u32).collect(), flips: map.first };
    for (position, &wanted) in map.index_bits.iter().enumerate() {
        matrix.swap(position, position_of(&matrix.order, wanted));
    }
    (0..map.index_bits.len()).for_each(|position| matrix.flip(position));
    Some(matrix.words)
}

/// Shuffles bytes so that swaps can reach the index bits that are wanted in a byte, swaps, and shuffles again.
pub fn in_vectors<'g>(moves: &Moves<'_, 'g>, shuffles: Shuffles) -> Option<Words<'g>> {
    let (map, kind) = permutation(moves)?;
    need(kind.is_vector)?;
    let (wanted, source): (&Order, Order) = (&map.index_bits, (0..map.index_bits.len() as u32).collect());
    let staging = staging_order(wanted, kind, shuffles);
    let words = shuffle_bytes(&moves.sources, kind, [&source, &staging], map.first);
    let mut matrix = Matrix { words, order: staging, flips: map.first % 8 };

    let is_outside = |matrix: &Matrix, position: usize| position_of(&matrix.order, wanted[position]) >= IN_BYTE;
    while let Some(position) = (0..IN_BYTE).find(|&position| is_outside(&matrix, position)) {
        matrix.swap(position, position_of(&matrix.order, wanted[position]));
    }
    matrix.permute_within_bytes(&wanted[..IN_BYTE]);
    Some(shuffle_bytes(&Sources::of_words(matrix.words), kind, [&matrix.order, wanted], matrix.flips))
}

fn position_of(order: &[u32], index_bit: u32) -> usize {
    order.iter().position(|&other| other == index_bit).expect("an order has every index bit")
}

/// The order in which to swap: near the wanted one or the source's, with each index bit that is to enter the byte at a
/// position that chooses a word or, when those run out, within an element.
fn staging_order(wanted: &[u32], kind: WordType, shuffles: Shuffles) -> Order {
    let entering: Vec<u32> = wanted[..IN_BYTE].iter().copied().filter(|&bit| bit as usize >= IN_BYTE).collect();
    let mut order: Order = (0..wanted.len() as u32).collect();
    if shuffles == Shuffles::Before {
        // Where an entering bit waits, its swaps leave the bit that is wanted there.
        let entrant = |mut bit: u32| {
            let mut position = bit as usize;
            while position < IN_BYTE {
                bit = wanted[position];
                position = bit as usize;
            }
            bit
        };
        (IN_BYTE..wanted.len()).for_each(|position| order[position] = entrant(wanted[position]));
    }
    let in_word = kind.bits.ilog2() as usize;
    let among_words = (in_word..order.len()).take(entering.len()).count();
    let in_element = (IN_BYTE..IN_ELEMENT).take(if among_words < entering.len() { IN_BYTE } else { 0 });
    for position in (in_word..order.len()).chain(in_element.clone()) {
        let is_astray = |&&bit: &&u32| {
            let own = position_of(&order, bit);
            own < in_word && (position >= in_word || own >= IN_ELEMENT)
        };
        if !entering.contains(&order[position])
            && let Some(&bit) = entering.iter().filter(is_astray).max_by_key(|&&bit| position_of(&order, bit))
        {
            let own = position_of(&order, bit);
            order.swap(position, own);
        }
    }
    order
}

/// Takes bytes from one order to another, and complements the index bits in `flips`. No step has more than two words
/// as operands: blocks change words first, each word is shuffled within itself, and then words are interleaved.
fn shuffle_bytes<'g>(sources: &Sources<'g>, kind: WordType, [from, to]: [&Order; 2], flips: u32) -> Words<'g> {
    let (in_word, mut order, mut steps) = (kind.bits.ilog2() as usize, from.clone(), Vec::new());
    for (position, &bit) in to.iter().enumerate().take(in_word).skip(IN_BLOCK) {
        let own = position_of(&order, bit);
        if own >= in_word {
            order.swap(position, own);
            steps.push((order.clone(), 0));
        }
    }

    // An interleave takes in a bit that chooses the word, and pushes out the block's top one.
    let (entering, staying): (Order, Order) = to[..IN_BLOCK].iter().partition(|bit| order[in_word..].contains(bit));
    let leaving = order[..in_word].iter().copied().filter(|bit| to[in_word..].contains(bit));
    let blocks_and_words = to[IN_BLOCK..in_word].iter().chain(&order[in_word..]).copied();
    order = staying.into_iter().chain(leaving).chain(blocks_and_words).collect();
    steps.push((order.clone(), flips));
    for bit in entering {
        let own = position_of(&order, bit);
        order.swap(own, IN_BLOCK - 1);
        order[position_of(to, bit)..IN_BLOCK].rotate_right(1);
        steps.push((order.clone(), 0));
    }
    steps.push((to.clone(), 0));

    let mut words = regather(sources, kind, from, &steps[0]);
    for pair in steps.windows(2) {
        words = regather(&Sources::of_words(words), kind, &pair[0].0, &pair[1]);
    }
    words
}

/// One gather for each word, from bytes in one order to bytes in the next.
fn regather<'g>(sources: &Sources<'g>, kind: WordType, from: &[u32], (to, flips): &(Order, u32)) -> Words<'g> {
    let in_source = |bit: &u32| (position_of(from, *bit) - IN_BYTE) as u32;
    let first = from[IN_BYTE..].iter().filter(|&&bit| flips >> bit & 1 == 1).map(|bit| 1 << in_source(bit)).sum();
    let map = IndexMap { index_bits: to[IN_BYTE..].iter().map(in_source).collect(), first };
    let size = sources.0[0].bytes;
    let pick = |byte: u32| match map.source(byte) {
        source if source / size < sources.0.len() as u32 => {
            Pick::From(Byte { operand: source / size, index: source % size })
        }
        _ => Pick::Any,
    };
    let picks: Vec<_> = (0..1 << map.index_bits.len()).map(pick).collect();
    picks.chunks(kind.bytes() as usize).map(|picks| sources.gather(picks)).collect()
}

impl<'g> Matrix<'g> {
    fn in_word(&self) -> usize {
        self.words[0].kind.bits.ilog2() as usize
    }

    /// Exchanges the index bits at two positions, of which `low` is not the higher.
    fn swap(&mut self, low: usize, high: usize) {
        let in_word = self.in_word();
        self.order.swap(low, high);
        if low == high {
            return;
        }
        if high < in_word {
            return self.words.iter_mut().for_each(|word| *word = swap_within(*word, low as u32, high as u32));
        }
        let step = 1 << (high - in_word);
        for first in (0..self.words.len()).filter(|word| word & step == 0) {
            match low.checked_sub(in_word).map(|bit| 1 << bit) {
                Some(other) if first & other != 0 => self.words.swap(first, first ^ other ^ step),
                Some(_) => {}
                None => {
                    [self.words[first], self.words[first + step]] =
                        swap_between([self.words[first], self.words[first + step]], 1 << low);
                }
            }
        }
    }

    /// Complements the index bit at a position, if that is still to do.
    fn flip(&mut self, position: usize) {
        if self.flips >> self.order[position] & 1 == 0 {
            return;
        }
        self.flips ^= 1 << self.order[position];
        self.words = match position.checked_sub(self.in_word()) {
            Some(bit) => (0..self.words.len()).map(|word| self.words[word ^ 1 << bit]).collect(),
            None => self.words.iter().map(|word| swap_halves(word.by(16), 1 << position)).collect(),
        };
    }

    /// Brings the bits of each byte to their order: by lookups where the target has them, else by swaps.
    fn permute_within_bytes(&mut self, wanted: &[u32]) {
        let first = (0..IN_BYTE).map(|position| (self.flips >> self.order[position] & 1) << position).sum();
        let map =
            IndexMap { index_bits: wanted.iter().map(|&bit| position_of(&self.order, bit) as u32).collect(), first };
        if (0..8).all(|bit| map.source(bit) == bit) {
            return;
        }
        let permute = |byte: u8| (0..8).map(|bit| (byte >> map.source(bit) & 1) << bit).sum();
        if let Some(words) = self.words.iter().map(|&word| by_nibbles(word, permute)).collect() {
            self.words = words;
            self.order[..IN_BYTE].copy_from_slice(wanted);
            return wanted.iter().for_each(|bit| self.flips &= !(1 << bit));
        }
        for (position, &bit) in wanted.iter().enumerate() {
            self.swap(position, position_of(&self.order, bit));
            self.flip(position);
        }
    }
}

fn has_select(word: Word) -> bool {
    word.kind.is_vector && word.graph.target.has(Capability::BitSelect)
}

/// Exchanges the bits whose index has a one at `low` and a zero at `high` with those that have the reverse.
fn swap_within(word: Word, low: u32, high: u32) -> Word {
    let (word, distance) = (word.by((2 << high).max(16)), (1 << high) - (1 << low));
    let lower = !low_halves(word, 1 << low) & low_halves(word, 1 << high);
    if has_select(word) {
        return lower.blend(word >> distance, (lower << distance).blend(word << distance, word));
    }
    let changes = ((word >> distance) ^ word) & lower;
    word ^ changes ^ (changes << distance)
}

/// Exchanges the upper `size` bits of each `2 * size` in the first word with the lower ones in the second.
fn swap_between([first, second]: [Word; 2], size: u32) -> [Word; 2] {
    let (first, second, lower) = (first.by(16), second.by(16), low_halves(first, size));
    if has_select(first) {
        return [lower.blend(first, second << size), lower.blend(first >> size, second)];
    }
    let changes = ((first >> size) ^ second) & lower;
    [first ^ (changes << size), second ^ changes]
}

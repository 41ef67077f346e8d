//! The operands of a move as strings of bytes, and how their bytes reach the block of a vector that needs them.
//!
//! x86 shuffles bytes only within 128-bit blocks. An operand in memory is therefore loaded in *windows*, one for each
//! block, which may overlap but never leave the operand. For 20 bytes:
//!
//! ```text
//! memory     0 1 2 3 4 5 6 7 8 9 a b c d e f g h i j
//! block 0   [0 1 2 3 4 5 6 7 8 9 . . . . . .]
//! block 1           [. . . . . . a b c d e f g h i j]
//! ```

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use crate::{
    lane::Address,
    recipe::{
        Words,
        bits::{Bits, gather},
        carrier::{Word, WordType},
    },
    target::Capability,
};

/// The bytes that every target with byte shuffles can shuffle at will.
pub const BLOCK: u32 = 16;

/// One byte of one operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Byte {
    pub operand: u32,
    pub index: u32,
}

/// What one byte of a gathered word is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pick<T> {
    Any,
    Zero,
    From(T),
}

/// A byte of some words: the word's index, and the byte's in it.
pub type Slot = (u32, u32);

pub struct Source<'g> {
    pub bits: Bits<'g>,
    /// How many bytes hold lanes.
    pub bytes: u32,
    /// Whether its words are reads that follow one another, so that any part of it can be read for as little.
    is_readable: bool,
}

pub struct Sources<'g>(pub Vec<Source<'g>>);

/// Words from which one word of the result takes its bytes.
pub struct Stage<'g> {
    words: Words<'g>,
    /// Where each block of the result finds each byte that it needs.
    slots: FxHashMap<(u32, Byte), Slot>,
}

impl<'g> Sources<'g> {
    /// From each operand's bits and its size in bytes.
    pub fn new(operands: impl IntoIterator<Item = (Bits<'g>, u32)>) -> Sources<'g> {
        let source = |(bits, bytes): (Bits<'g>, u32)| Source { is_readable: bits.is_one_read(bytes), bits, bytes };
        Sources(operands.into_iter().map(source).collect())
    }

    /// Whole words as one operand.
    pub fn of_words(words: Words<'g>) -> Sources<'g> {
        let (payload, count) = (words[0].kind.bits, words.len() as u32);
        Sources::new([(Bits { words, payload }, count * payload / 8)])
    }

    /// Brings together the bytes that a vector of `kind` needs, each given with a byte of the vector that needs it.
    pub fn stage(&self, needs: impl IntoIterator<Item = (u32, Byte)>, kind: WordType) -> Stage<'g> {
        let mut by_operand: BTreeMap<u32, Vec<BTreeSet<u32>>> = BTreeMap::new();
        for (at, Byte { operand, index }) in needs {
            let blocks = by_operand.entry(operand).or_insert_with(|| vec![BTreeSet::new(); kind.bits as usize / 128]);
            blocks[(at / BLOCK) as usize].insert(index);
        }
        let mut stage = Stage { words: Vec::new(), slots: FxHashMap::default() };
        for (operand, blocks) in by_operand {
            let source = &self.0[operand as usize];
            let windows = if source.is_readable { source.loaded(&blocks, kind) } else { source.held(&blocks, kind) };
            for (block, needs) in (0..).zip(&blocks) {
                for &index in needs {
                    let (word, at) = windows.find(block, index);
                    stage.slots.insert((block, Byte { operand, index }), (stage.words.len() as u32 + word, at));
                }
            }
            stage.words.extend(windows.words);
        }
        let widest = stage.words.iter().map(|word| word.kind.bits).max().unwrap_or(kind.bits);
        stage.words.iter_mut().for_each(|word| *word = word.repeated(WordType::vector(widest)));
        stage.words.push(self.0[0].bits.words[0].graph.zero(WordType::vector(widest)));
        stage
    }

    /// The vector of these bytes.
    pub fn gather(&self, picks: &[Pick<Byte>]) -> Word<'g> {
        let needs = (0..)
            .zip(picks)
            .filter_map(|(at, pick)| if let Pick::From(byte) = *pick { Some((at, byte)) } else { None });
        self.stage(needs, WordType::vector(8 * picks.len() as u32)).gather(picks)
    }

    /// An integer of `kind` that holds the byte of `address`, and the range of its operand's bits that it has.
    pub fn window(&self, address: Address, kind: WordType) -> (Word<'g>, std::ops::Range<u32>) {
        let (source, start) = (&self.0[address.operand as usize], address.bit / 8 * 8);
        let target = source.bits.words[0].graph.target;
        if source.is_readable && !target.has(Capability::BytewiseAccess) && !target.permutes_words() {
            let size = kind.bytes().min(1 << source.bytes.ilog2());
            let first = (start / 8).min(source.bytes - size);
            return (source.read(first, size, kind), 8 * first..8 * (first + size));
        }
        self.whole_window(address, kind)
    }

    /// The same, even where that takes several reads, as three bytes do. It holds no less of memory than of a register.
    pub fn whole_window(&self, address: Address, kind: WordType) -> (Word<'g>, std::ops::Range<u32>) {
        let (source, start) = (&self.0[address.operand as usize], address.bit / 8 * 8);
        let (word, skew) = source.bits.window(start, 8, kind);
        (word, start - skew..(start - skew + kind.bits).min((start + 1).next_multiple_of(source.bits.payload)))
    }
}

/// Some words, and the ranges of an operand's bytes that they hold.
#[derive(Default)]
struct Windows<'g> {
    words: Words<'g>,
    /// The operand's bytes, and the slot of the first.
    ranges: Vec<(std::ops::Range<u32>, Slot)>,
}

impl<'g> Windows<'g> {
    /// Adds a word whose parts of `size` bytes start at these bytes of the operand.
    fn add(&mut self, word: Word<'g>, size: u32, starts: impl IntoIterator<Item = u32>) {
        let index = self.words.len() as u32;
        self.ranges.extend((0..).zip(starts).map(|(part, start)| (start..start + size, (index, part * size))));
        self.words.push(word);
    }

    /// A slot that has this byte of the operand, in `block` if there is one there.
    fn find(&self, block: u32, index: u32) -> Slot {
        let holders = self.ranges.iter().filter(|(range, _)| range.contains(&index));
        let slots = holders.map(|(range, (word, first))| (*word, first + index - range.start));
        slots.min_by_key(|&(_, at)| at / BLOCK != block).expect("the windows cover what is needed")
    }
}

impl<'g> Source<'g> {
    fn read(&self, start: u32, bytes: u32, kind: WordType) -> Word<'g> {
        self.bits.words[0].read_nearby(start, bytes, kind)
    }

    /// `size` bytes from `start` on, all over a vector of `kind`.
    fn repeated(&self, start: u32, size: u32, kind: WordType) -> Word<'g> {
        match size {
            BLOCK.. => self.read(start, size, WordType::vector(8 * size)).repeated(kind),
            _ => self.read(start, size, WordType::scalar(8 * size)).broadcast(8 * size, kind),
        }
    }

    /// The operand's own words, of which a short one is repeated in each block.
    fn held(&self, blocks: &[BTreeSet<u32>], kind: WordType) -> Windows<'g> {
        let (mut windows, per_word) = (Windows::default(), self.bits.payload / 8);
        for index in blocks.iter().flatten().map(|byte| byte / per_word).collect::<BTreeSet<u32>>() {
            let (word, number) = (self.bits.words[index as usize], windows.words.len() as u32);
            let size = word.kind.bytes().max(BLOCK);
            windows.words.push(match word.kind.is_vector {
                false if kind.bytes() == BLOCK => word.recast(kind),
                false => word.broadcast(word.kind.bits, kind),
                true => word,
            });
            let copies = (0..kind.bytes().max(size)).step_by(size as usize);
            windows.ranges.extend(copies.map(|at| (index * per_word..(index + 1) * per_word, (number, at))));
            windows.words[number as usize] =
                windows.words[number as usize].repeated(WordType::vector(kind.bits.max(8 * size)));
        }
        windows
    }

    /// The fewest loads that give each block its bytes.
    fn loaded(&self, blocks: &[BTreeSet<u32>], kind: WordType) -> Windows<'g> {
        let mut windows = Windows::default();
        let all: BTreeSet<u32> = blocks.iter().flatten().copied().collect();
        let can_cross = self.bits.words[0].graph.target.has(Capability::BytePermute);
        let size = (1 << self.bytes.ilog2()).min(if can_cross { kind.bytes() } else { BLOCK });
        let everywhere = self.cover(&all, size);
        if let Some(start) = self.start_of_one_load(blocks, kind) {
            windows.add(self.read(start, kind.bytes(), kind), kind.bytes(), [start]);
        } else if kind.bytes() == BLOCK && size < BLOCK {
            let insert = |word: Word<'g>, (index, &start): (u32, &u32)| {
                word.insert(index, self.read(start, size, WordType::scalar(8 * size)))
            };
            let empty = self.bits.words[0].graph.zero(kind).by(8 * size);
            windows.add((0..).zip(&everywhere).fold(empty, insert), size, everywhere);
        } else if everywhere.len() == 1 || size != BLOCK || can_cross {
            // Two windows that are smaller than a shuffle's reach lie side by side.
            for starts in everywhere.chunks(if size < kind.bytes() { 2 } else { 1 }) {
                let [first, last] = [starts[0], starts[starts.len() - 1]].map(|start| self.repeated(start, size, kind));
                let alternate = (0..kind.bytes()).map(|at| at + at / size % 2 * kind.bytes());
                let word = if starts.len() == 1 { first } else { first.by(8).shuffle(last, alternate) };
                windows.add(word, size, starts.iter().copied().cycle().take((kind.bytes() / size) as usize));
            }
        } else {
            let covers: Vec<Vec<u32>> = blocks.iter().map(|needs| self.cover(needs, BLOCK)).collect();
            for round in 0..covers.iter().map(Vec::len).max().unwrap_or_default() {
                let some = covers.iter().find_map(|cover| cover.get(round)).expect("a block has this many windows");
                let starts: Vec<u32> = covers.iter().map(|cover| *cover.get(round).unwrap_or(some)).collect();
                let mut parts: Words =
                    starts.iter().map(|&start| self.read(start, BLOCK, WordType::vector(128))).collect();
                while parts.len() > 1 {
                    parts = parts.chunks(2).map(|pair| pair[0].joined(pair[1])).collect();
                }
                windows.add(parts[0], BLOCK, starts);
            }
        }
        windows
    }

    /// The starts of the fewest windows of `size` bytes that hold these, aligned where that takes no more.
    fn cover(&self, needs: &BTreeSet<u32>, size: u32) -> Vec<u32> {
        let cover = |alignment: u32| {
            let mut starts: Vec<u32> = Vec::new();
            for &byte in needs {
                if starts.last().is_none_or(|start| byte >= start + size) {
                    starts.push((byte / alignment * alignment).min(self.bytes - size));
                }
            }
            starts
        };
        std::cmp::min_by_key(cover(size), cover(1), Vec::len)
    }

    /// Where one load of a whole vector puts every byte in the block that needs it, as late as can be.
    fn start_of_one_load(&self, blocks: &[BTreeSet<u32>], kind: WordType) -> Option<u32> {
        let (mut earliest, mut latest) = (0, self.bytes.checked_sub(kind.bytes())?);
        for (offset, needs) in (0..).step_by(BLOCK as usize).zip(blocks) {
            if let Some((first, last)) = needs.first().zip(needs.last()) {
                earliest = earliest.max((last + 1).saturating_sub(offset + BLOCK));
                latest = latest.min(first.checked_sub(offset)?);
            }
        }
        [latest / BLOCK * BLOCK, latest].into_iter().find(|&start| earliest <= start)
    }
}

impl<'g> Stage<'g> {
    /// The vector of these bytes, which were staged for their blocks.
    pub fn gather(&self, picks: &[Pick<Byte>]) -> Word<'g> {
        let slot = |(at, pick): (u32, &Pick<Byte>)| match *pick {
            Pick::Any => Pick::Any,
            Pick::Zero => Pick::Zero,
            Pick::From(byte) => Pick::From(self.slots[&(at / BLOCK, byte)]),
        };
        gather_slots(&self.words, &(0..).zip(picks).map(slot).collect::<Vec<_>>())
    }
}

/// The vector of these bytes of some words of one kind. A free byte follows its neighbour, so that no pattern is spoilt,
/// and never takes the shuffle out of its blocks.
pub fn gather_slots<'g>(words: &[Word<'g>], picks: &[Pick<Slot>]) -> Word<'g> {
    let (graph, kind) = (words[0].graph, words[0].kind);
    let slot = |at: u32| if let Pick::From(slot) = picks[at as usize] { Some((at, slot)) } else { None };
    let Some((_, (first_word, _))) = (0..picks.len() as u32).find_map(slot) else {
        return graph.zero(WordType::vector(8 * picks.len() as u32));
    };
    // Only the words in use are copied, since a long vector has many.
    let mut used = vec![words[first_word as usize]];
    let mut number = |word: Word<'g>| {
        let known = used.iter().position(|other| other.id == word.id);
        used.extend(known.is_none().then_some(word));
        known.unwrap_or(used.len() - 1) as u32
    };
    let mut places = Vec::with_capacity(picks.len());
    for (at, pick) in (0_u32..).zip(picks) {
        let block = at / BLOCK * BLOCK;
        let neighbour = (block..=at).rev().chain(at..(block + BLOCK).min(picks.len() as u32)).find_map(slot);
        places.push(match neighbour {
            _ if *pick == Pick::Zero => None,
            Some((own, (word, index))) => {
                let followed = (index + at).saturating_sub(own).clamp(index / BLOCK * BLOCK, index | (BLOCK - 1));
                Some((number(words[word as usize]), followed))
            }
            None => Some((0, at % kind.bytes())),
        });
    }
    let zero = number(graph.zero(kind));
    if used.len() > 2 && picks.contains(&Pick::Zero) {
        // A shuffle has two operands, and one of them is to be the zeros.
        let own = |word: u32| {
            let index = |(at, place): (u32, &Option<Slot>)| {
                place.filter(|place| place.0 == word).map_or(kind.bytes() + at % kind.bytes(), |place| place.1)
            };
            used[word as usize].by(8).shuffle(used[zero as usize], (0..).zip(&places).map(index))
        };
        return (0..used.len() as u32)
            .filter(|&word| word != zero)
            .map(own)
            .reduce(|a, b| a | b)
            .expect("a byte is picked");
    }
    let places: Vec<_> = (0..).zip(places).map(|(at, place)| place.or(Some((zero, at % kind.bytes())))).collect();
    gather(&used, 8, &places)
}

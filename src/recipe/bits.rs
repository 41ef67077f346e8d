//! Moving bits between words of different sizes.

use super::{
    Layout, Words,
    carrier::{Code, Word, WordType},
    permute::WORD,
};
use crate::lane::Shape;

/// A string of bits, of which each word holds `payload`, at its low end.
pub struct Bits<'g> {
    pub words: Words<'g>,
    pub payload: u32,
}

impl<'g> Bits<'g> {
    /// The bits of lanes that lie in order at `stride`.
    pub fn in_order(words: Words<'g>, stride: u32) -> Bits<'g> {
        Bits { payload: Layout::in_order(stride).lanes_per_word(words[0].kind) * stride, words }
    }

    /// The same for lanes of `shape`, but in full words on a GPU. That loads aligned words best, and shifts across two of
    /// them in one instruction.
    pub fn of_lanes(words: Words<'g>, stride: u32, shape: Shape) -> Bits<'g> {
        let (bits, total) = (Bits::in_order(words, stride), shape.with_width(stride).bytes());
        if stride.is_power_of_two() || !bits.words[0].graph.target.permutes_words() {
            return bits;
        }
        let is_read = bits.is_one_read(total);
        let word = |start: u32| match is_read {
            true => bits.words[0].read_nearby(start, WORD.bytes().min(total - start), WORD),
            false => bits.slice(8 * start, WORD.bits, WORD),
        };
        Bits { words: (0..total).step_by(WORD.bytes() as usize).map(word).collect(), payload: WORD.bits }
    }

    /// The first `count` words of lanes that lie in order at `stride`, in carriers of `kind`.
    pub fn repack(&self, kind: WordType, stride: u32, count: u32) -> Words<'g> {
        let payload = Layout::in_order(stride).lanes_per_word(kind) * stride;
        (0..count).map(|index| self.slice(index * payload, payload, kind)).collect()
    }

    /// Whether the words are reads that follow one another, and have `total` bytes or more.
    pub fn is_one_read(&self, total: u32) -> bool {
        let Code::Read { source: first_source, offset: first_offset, .. } = self.words[0].code() else { return false };
        (0..total).step_by(self.payload as usize / 8).zip(&self.words).all(|(start, word)| {
            matches!(word.code(), Code::Read { source, offset, bytes }
                if source == first_source && offset == first_offset + start && bytes >= (total - start).min(self.payload / 8))
        })
    }

    /// `count` bits from `start` on, with anything above them and in place of those past the end.
    ///
    /// For a vector, `start` is a multiple of eight.
    pub fn slice(&self, start: u32, count: u32, kind: WordType) -> Word<'g> {
        let end = (start + count).min(self.words.len() as u32 * self.payload);
        if !kind.is_vector {
            return self.integer(start, end, kind);
        }
        let bytes = (0..kind.bytes()).map(|byte| Some(start / 8 + byte).filter(|byte| 8 * byte < end));
        if self.words[0].kind.is_vector {
            return self.bytes(bytes);
        }
        let (graph, room) = (self.words[0].graph, WordType::vector(kind.bits.max(128)));
        let part = WordType::scalar(graph.target.word_bits.min(end.saturating_sub(start)));
        let parts = (start..end).step_by(part.bits as usize).map(|at| self.integer(at, end.min(at + part.bits), part));
        let whole =
            (0..).zip(parts).fold(graph.zero(room).by(part.bits), |whole, (index, part)| whole.insert(index, part));
        whole.by(8).shuffle(whole, 0..kind.bytes())
    }

    /// The vector of the bytes with these indices.
    pub fn bytes(&self, indices: impl Iterator<Item = Option<u32>>) -> Word<'g> {
        let per_word = self.payload / 8;
        let place =
            |index: u32| (index < per_word * self.words.len() as u32).then(|| (index / per_word, index % per_word));
        gather(&self.words, 8, &indices.map(|index| place(index?)).collect::<Vec<_>>())
    }

    /// An integer that holds `count` bits from `start` on, and the place in it where they begin.
    pub fn window(&self, start: u32, count: u32, kind: WordType) -> (Word<'g>, u32) {
        let (word, offset) = (self.words[(start / self.payload) as usize], start % self.payload);
        if offset + count <= self.payload {
            // Memory can be read from any byte, but no further than the word's own bytes go.
            let first = match word.code() {
                Code::Read { bytes, .. } => (offset / 8).min(bytes.saturating_sub(kind.bytes())),
                _ => offset / kind.bits * kind.bytes(),
            };
            if offset + count <= 8 * first + kind.bits {
                let window = word.read_part(first, kind.bytes(), kind).unwrap_or_else(|| match word.kind.is_vector {
                    true => word.by(kind.bits).extract(first / kind.bytes()),
                    false => (word >> (8 * first)).recast(kind),
                });
                return (window, offset - 8 * first);
            }
        }
        (self.slice(start, count, kind), 0)
    }

    fn integer(&self, start: u32, end: u32, kind: WordType) -> Word<'g> {
        let (mut joined, mut at) = (self.words[0].graph.zero(kind), start);
        while at < end {
            let (word, offset) = (self.words[(at / self.payload) as usize], at % self.payload);
            let element = if word.kind.is_vector { kind.bits } else { word.kind.bits };
            let length = (end - at).min(self.payload - offset).min(element - offset % element);
            let holder = if word.kind.is_vector { word.by(element).extract(offset / element) } else { word };
            let part = (holder >> (offset % element)).recast(kind);
            joined = joined | if at + length < end { part.low_bits(length) } else { part } << (at - start);
            at += length;
        }
        joined
    }
}

/// The vector whose elements come from these places, each a word and an index in it. `None` may become anything.
pub fn gather<'g>(words: &[Word<'g>], element: u32, picks: &[Option<(u32, u32)>]) -> Word<'g> {
    let (count, size) = (words[0].kind.bits / element, picks.len() as u32);
    let mut sources: Vec<u32> = picks.iter().flatten().map(|&(word, _)| word).collect();
    sources.sort_unstable();
    sources.dedup();

    let mut gathered: Option<Word> = None;
    for pair in sources.chunks(2) {
        let index_of = |pick: &Option<(u32, u32)>| {
            let (word, index) = (*pick)?;
            Some(pair.iter().position(|&source| source == word)? as u32 * count + index)
        };
        // Free elements continue the run before them, which keeps slices and wider moves whole.
        let mask = (0..).zip(picks).scan(None, |previous: &mut Option<u32>, (at, pick): (u32, _)| {
            let next = previous.map(|index| index + 1).filter(|index| index % count != 0);
            *previous = index_of(pick).or(next);
            Some(previous.unwrap_or(at % count))
        });
        let part = words[pair[0] as usize].by(element).shuffle(words[pair[pair.len() - 1] as usize], mask);
        let choice = (0..).zip(picks).map(|(at, pick)| if index_of(pick).is_some() { size + at } else { at });
        gathered = Some(gathered.map_or(part, |earlier| earlier.shuffle(part, choice)));
    }
    gathered.unwrap_or_else(|| words[0].graph.zero(WordType::vector(size * element)).by(element))
}

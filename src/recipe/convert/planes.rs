//! Dealing lanes out to planes, and gathering them again.

use super::Change;
use crate::{
    lane::ones,
    recipe::{
        Fill, Form, Job, Layout, Words, bits::gather, carrier::Word, fields::Fields, lanewise::lookup::affine, need,
    },
};

/// For each plane at the larger stride, the word at the smaller one that holds its lanes, and their place in it.
fn places(few: Layout, many: Layout, few_words: usize) -> impl Iterator<Item = (usize, u32)> {
    let (few_planes, many_planes) = (few.planes() as usize, many.planes() as usize);
    (0..few_words / few_planes * many_planes).map(move |word| {
        let (chunk, plane) = (word / many_planes, word % many_planes);
        (chunk * few_planes + plane % few_planes, (plane / few_planes) as u32 * few.stride)
    })
}

/// One plane for each place that a field has in a larger one.
fn split_by<'g>(change: &Change<'_, 'g>, plane: impl Fn(Word<'g>, u32) -> Option<Word<'g>>) -> Option<Words<'g>> {
    let (from, to) = (change.from.layout, change.layout());
    need(from.base == to.base && from.stride < to.stride)?;
    let words = change.source();
    places(from, to, words.len()).map(|(word, offset)| plane(words[word], offset)).collect()
}

/// Shifts each field to the bottom of the larger one, or to its top.
pub fn split<'g>(change: &Change<'_, 'g>) -> Option<Words<'g>> {
    let (f, width) = (change.fields()?, change.width(0));
    let start = change.from.start(width);
    split_by(change, |word, offset| {
        let at_top = || f.up(word, f.width - width - offset - start);
        match change.fill() {
            Fill::Low => Some(f.down(word, offset + start)),
            Fill::Zero => Some(f.keep_low(f.down(word, offset + start), width)),
            Fill::High => Some(at_top()),
            Fill::Sign => f.is_native().then(|| at_top().by(f.width).shift_right_signed(f.width - width)),
        }
    })
}

/// One affine map takes a field out of its byte, and fills the byte.
pub fn split_affine<'g>(change: &Change<'_, 'g>) -> Option<Words<'g>> {
    need(change.stride() == 8 && change.from.fill != Fill::High)?;
    let (form, width) = (change.task.form, change.width(0));
    split_by(change, |word, offset| affine(word, |byte| form.field(u64::from(byte) >> offset, width) as u8))
}

/// Shifts each plane to its place. Clean planes need no masks.
pub fn merge<'g>(change: &Change<'_, 'g>) -> Option<Words<'g>> {
    let (from, to) = (change.from.layout, change.layout());
    need(from.base == to.base && from.stride > to.stride && change.keeps_fill())?;
    let f = Fields::new(change.catalog, change.graph, change.kind(), from.stride)?;
    let (planes, fill) = (change.source(), change.from.fill);
    let mut words: Vec<Option<Word>> = vec![None; change.word_count() as usize];
    for (plane, (word, offset)) in planes.iter().zip(places(to, from, words.len())) {
        let moved = match fill {
            Fill::High => f.down(*plane, from.stride - to.stride - offset),
            // A mask's bit is everywhere already.
            Fill::Sign if change.width(0) == 1 => *plane,
            _ => f.up(*plane, offset),
        };
        words[word] = Some(match words[word] {
            None => moved,
            Some(lower) if fill == Fill::Zero => lower | moved,
            Some(lower) => f.all(ones(offset)).blend(lower, moved),
        });
    }
    words.into_iter().collect()
}

/// Whether this changes only the order of fields that are whole bytes.
fn reorders(change: &Change) -> Option<()> {
    let (from, to) = (change.from.layout, change.layout());
    need(from.stride == to.stride && from != to && to.stride >= 8 && change.from.fill == change.fill())
}

/// In integers, each field moves on its own.
pub fn reorder_fields<'g>(change: &Change<'_, 'g>) -> Option<Words<'g>> {
    reorders(change)?;
    need(!change.kind().is_vector && !change.source_is_vector())?;
    let (from, to, kind, words) = (change.from.layout, change.layout(), change.kind(), change.source());
    let word = |word: u32| {
        let fields = (0..to.lanes_per_word(kind)).map(|field| (field, to.lane_at(kind, word, field)));
        fields.filter(|&(_, lane)| lane < change.shape().lanes).fold(
            change.graph.zero(kind),
            |joined, (field, lane)| {
                let (source, place) = from.locate(words[0].kind, lane);
                joined
                    | (words[source as usize] >> (place * to.stride)).recast(kind).low_bits(to.stride)
                        << (field * to.stride)
            },
        )
    };
    Some((0..change.word_count()).map(word).collect())
}

/// Interleaves planes, or deals lanes out to them, with each word of the result gathered from two.
pub fn reorder<'g>(change: &Change<'_, 'g>) -> Option<Words<'g>> {
    reorders(change)?;
    need(change.kind().is_vector && change.source_is_vector())?;
    let (from, to, kind, words) = (change.from.layout, change.layout(), change.kind(), change.source());
    let base = if from.base < to.base { 2 * from.base } else { from.base / 2 };
    if base != to.base {
        let (shape, halfway) = (change.shape(), Form { layout: Layout { base, ..to }, ..change.from });
        let words = change.delegate(Job::Convert(change.from), &[(shape, &words)], shape, halfway)?;
        return change.delegate(Job::Convert(halfway), &[(shape, &words)], shape, change.task.form);
    }
    let held = words.len() as u32 * from.lanes_per_word(words[0].kind);
    let word = |word: u32| {
        let lanes = (0..to.lanes_per_word(kind)).map(|field| to.lane_at(kind, word, field));
        let picks: Vec<_> = lanes.map(|lane| (lane < held).then(|| from.locate(words[0].kind, lane))).collect();
        gather(&words, to.stride, &picks)
    };
    Some((0..change.word_count()).map(word).collect())
}

/// The two words of alternate elements of `a` and `b`, within each 128-bit block.
fn zip_in_blocks<'g>(a: Word<'g>, b: Word<'g>, element: u32) -> [Word<'g>; 2] {
    let (count, block) = (a.kind.bits / element, 128 / element);
    let index = |at: u32, half: u32| at % 2 * count + at / block * block + half * block / 2 + at % block / 2;
    [0, 1].map(|half| a.by(element).shuffle(b, (0..count).map(|at| index(at, half))))
}

/// The words that have one field of `size` bits at the bottom of each byte: field `n ^ flip` of `word` in byte `n`.
///
/// This interleaves the word with shifted copies of it. x86 interleaves within 128-bit blocks, so one permute first
/// deals the source out to the blocks.
pub fn fan_out<'g>(f: Fields<'g>, word: Word<'g>, size: u32, flip: u32) -> Words<'g> {
    let (count, blocks) = (8 / size, f.kind.bits / 128);
    let dealt = word.by(128 / count).shuffle(word, (0..count * blocks).map(|at| at % count * blocks + at / count));
    let halve = |parts: Words<'g>, half: u32| {
        let zip = |part: Word<'g>| match flip & (half / size) {
            0 => zip_in_blocks(part, f.down(part, half), 8),
            _ => zip_in_blocks(f.down(part, half), part, 8),
        };
        parts.into_iter().flat_map(zip).collect()
    };
    [4, 2].into_iter().filter(|&half| half >= size).fold(vec![dealt], halve)
}

/// From packed words straight to bytes in order.
pub fn unpack<'g>(change: &Change<'_, 'g>) -> Option<Words<'g>> {
    let (from, to) = change.widening()?;
    need(to == 8 && matches!(from, 2 | 4) && change.from.fill == Fill::Low && change.fill() != Fill::Sign)?;
    let (f, words, width) = (change.fields()?, change.source(), change.width(0));
    need(f.kind.is_vector && words[0].kind == f.kind)?;
    let unpack_word = |word: Word<'g>| fan_out(f, word, from, 0);
    let fill = |word: Word<'g>| match change.fill() {
        Fill::Zero => f.keep_low(word, width),
        Fill::High => f.up(word, 8 - width),
        _ => word,
    };
    Some(words.into_iter().flat_map(unpack_word).take(change.word_count() as usize).map(fill).collect())
}

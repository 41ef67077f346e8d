//! Tables of up to 16 entries by byte permutes, whose two sources hold eight bytes and whose selectors are the lanes.
//!
//! Each byte of the entries is looked up on its own, for four lanes at a time. FP4 to half takes one such permute: the
//! low bytes are all zero, and the upper half of the table is the lower with a sign.

use std::array::from_fn;

use super::entries;
use crate::recipe::{
    Fill, Form, Job, Layout, Table, Words,
    carrier::{Special, Word},
    context::TaskContext,
    need,
    permute::{self, Byte, WORD},
};

/// The indices of four lanes.
#[derive(Clone, Copy)]
struct Quad<'g> {
    permute: Special,
    /// The size of a selector.
    size: u32,
    /// A word of selectors, and the bit at which these four start.
    word: Word<'g>,
    start: u32,
}

impl<'g> Quad<'g> {
    /// The entries of a table of bytes, which has one word, two or four.
    fn look_up(self, table: &[Word<'g>]) -> Option<Word<'g>> {
        if table.iter().all(|word| word.id == table[0].id && word.as_splat(8).is_some()) {
            return Some(table[0]);
        }
        let bits = |word: Word<'g>, mask: u64| word & word.splat(self.size, mask);
        let [a, b, c, d] = *table else {
            return Some(table[0].special(self.permute, &[table[table.len() - 1], self.word >> self.start]));
        };
        let within = bits(self.word, 7) >> self.start;
        let lower = a.special(self.permute, &[b, within]);
        let change = (a ^ c).as_splat(8).filter(|&change| (b ^ d).as_splat(8) == Some(change));
        Some(match change {
            Some(0) => lower,
            Some(0x80) => lower ^ (self.at_tops()? & lower.splat(8, 0x80)),
            _ => {
                let places = self.word.graph.fields(WORD, self.size, |at| (at % 4).into());
                let halves = (bits(self.word >> 1, 4) | places) >> self.start;
                lower.special(self.permute, &[c.special(self.permute, &[d, within]), halves])
            }
        })
    }

    /// Each index at the top of its byte.
    fn at_tops(self) -> Option<Word<'g>> {
        let raised = self.word << 4;
        let byte = |at: usize| Byte::Of([raised, self.word][at % 2], self.start / 8 + at as u32 / 2);
        if self.size == 8 { Some(raised) } else { permute::gather(self.word.graph, from_fn(byte)) }
    }
}

/// The indices, in fours. Selectors that are bytes may be in any order if the result is in that order too.
fn quads<'g>(cx: &TaskContext<'_, 'g>) -> Option<Vec<Quad<'g>>> {
    let (permute, size) = permute::instruction(cx.graph.target)?;
    let layout = if size == cx.stride() { cx.layout() } else { Layout::in_order(size) };
    need(cx.width(0) <= 4 && (layout == cx.layout() || cx.layout().is_in_order()))?;
    let words = (cx.supply)(0, Form::new(layout, Fill::Zero, cx.width(0)));
    let starts = move |word| (0..32).step_by(4 * size as usize).map(move |start| Quad { permute, size, word, start });
    Some(words.into_iter().flat_map(starts).collect())
}

/// The two words that have the elements of `low` and `high`, of `size` bytes, in turn.
fn interleave<'g>(low: Word<'g>, high: Word<'g>, size: u32) -> Option<[Word<'g>; 2]> {
    let byte = |at: u32| match [low, high][(at / size % 2) as usize] {
        word if word.is_zero() => Byte::Zero,
        word => Byte::Of(word, at / (2 * size) * size + at % size),
    };
    let [first, second] = [0, 4].map(|start| permute::gather(low.graph, from_fn(|at| byte(start + at as u32))));
    Some([first?, second?])
}

/// Looks up each plane of the table, and interleaves the results.
fn by_planes<'g>(cx: &TaskContext<'_, 'g>, planes: &[Words<'g>]) -> Option<Words<'g>> {
    let mut words = Vec::new();
    for quad in quads(cx)? {
        let bytes: Words = planes.iter().map(|plane| quad.look_up(plane)).collect::<Option<_>>()?;
        match bytes[..] {
            [low, high] => words.extend(interleave(low, high, 1)?),
            [a, b, c, d] => {
                for (low, high) in interleave(a, b, 1)?.into_iter().zip(interleave(c, d, 1)?) {
                    words.extend(interleave(low, high, 2)?);
                }
            }
            _ => words.extend(bytes),
        }
    }
    words.truncate(cx.word_count() as usize);
    Some(words)
}

pub fn constant<'g>(cx: &TaskContext<'_, 'g>) -> Option<Words<'g>> {
    let entries = entries(cx)?;
    let plane = |byte: u32| {
        let entry = |at: u32| entries[at as usize % entries.len()] >> (8 * byte);
        (0..entries.len() as u32).step_by(4).map(|first| cx.graph.fields(WORD, 8, |at| entry(first + at))).collect()
    };
    by_planes(cx, &(0..cx.stride() / 8).map(plane).collect::<Vec<_>>())
}

/// A table that is known only at run time is first dealt out to planes of bytes.
pub fn variable<'g>(cx: &TaskContext<'_, 'g>) -> Option<Words<'g>> {
    need(cx.task.job == Job::Lookup(Table::Operand) && cx.graph.target.permutes_words())?;
    need(matches!(cx.stride(), 8 | 16 | 32) && cx.stride() == cx.shape().width && cx.width(0) <= 4)?;
    let (shape, size) = (cx.task.operands[1].shape, cx.stride() / 8);
    let table = (cx.supply)(1, Form::natural(shape));
    let plane = |byte: u32| {
        let entry = |index: u32| {
            let at = index % shape.lanes * size + byte;
            Byte::Of(table[at as usize / 4], at % 4)
        };
        let word = |first: u32| permute::gather(cx.graph, from_fn(|at| entry(first + at as u32)));
        (0..shape.lanes).step_by(4).map(word).collect()
    };
    by_planes(cx, &(0..size).map(plane).collect::<Option<Vec<_>>>()?)
}

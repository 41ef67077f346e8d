//! Dot products in a GPU's words. `dp4a` and `v_dot4` add four products of bytes to a sum, and `v_dot8` eight of nibbles.
//!
//! These serve a [`Job::Sum`], in the layout of its task, and a [`Job::Dot`], with one chain of them for each group.

use std::mem;

use crate::{
    lane::{
        Signedness::{self, Signed, Unsigned},
        ones,
    },
    recipe::{
        Fill, Form, Job, Layout, Term, Words,
        carrier::{Special, Word},
        context::TaskContext,
        need,
        permute::WORD,
    },
};

/// The fields in which the factors of groups come.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Grouping {
    Nibbles,
    Bytes,
}

/// What a recipe does about the signs of factors that are narrower than their fields.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sign {
    Extended,
    /// The lane lies at the top of its field, so each product is too large by a power of two.
    AtTop,
}

/// One side of the products.
struct Factor<'g> {
    words: Words<'g>,
    reading: Signedness,
    /// Whether the top bit of each field is clear, so that it may be read either way.
    is_small: bool,
}

impl Factor<'_> {
    fn reads_as(&self, reading: Signedness) -> bool {
        self.is_small || self.reading == reading
    }
}

fn instruction(stride: u32, a: Signedness, b: Signedness) -> Special {
    if stride == 4 { Special::DotNibbles { a, b } } else { Special::Dot { a, b } }
}

/// The sum of all the products. Any layout serves, as long as both factors have it.
pub fn sum<'g>(cx: &TaskContext<'_, 'g>, sign: Sign) -> Option<Words<'g>> {
    need(cx.fill() == Fill::Low)?;
    match cx.task.job {
        Job::Sum(Term::Product(a, b)) => chains(cx, cx.layout(), sign, &[a, b]),
        Job::Sum(Term::Lane(reading)) => chains(cx, cx.layout(), sign, &[reading]),
        _ => None,
    }
}

/// The sum of the products in each group.
pub fn groups<'g>(cx: &TaskContext<'_, 'g>, grouping: Grouping, sign: Sign) -> Option<Words<'g>> {
    let Job::Dot(a, b) = cx.task.job else { return None };
    let layout = match grouping {
        Grouping::Nibbles => Layout::in_order(4),
        Grouping::Bytes => Layout::in_order(8),
    };
    let group = cx.task.operands[0].shape.lanes / cx.shape().lanes;
    need(cx.task.form == Form::natural(cx.shape()) && group.is_multiple_of(layout.lanes_per_chunk(WORD)))?;
    chains(cx, layout, sign, &[a, b])
}

/// A word for each lane of the result. A lone factor is multiplied by ones.
fn chains<'g>(cx: &TaskContext<'_, 'g>, layout: Layout, sign: Sign, readings: &[Signedness]) -> Option<Words<'g>> {
    let (graph, stride, result) = (cx.graph, layout.stride, cx.task.result);
    need(graph.target.has_word_dots() && result.width == 32 && matches!(stride, 4 | 8))?;
    need((0..readings.len()).all(|index| cx.width(index) <= stride))?;
    // With 65,536 lanes or fewer, no sum of products of bytes overflows, and so none loses its top bits.
    let raise =
        |index: usize| if sign == Sign::AtTop && readings[index] == Signed { stride - cx.width(index) } else { 0 };
    let excess: u32 = (0..readings.len()).map(raise).sum();
    need(sign == Sign::Extended || excess > 0)?;

    let factor = |index: usize| {
        let (reading, width) = (readings[index], cx.width(index));
        let supplied = |fill: Fill| (cx.supply)(index, Form::new(layout, fill, width));
        let words = match raise(index) > 0 {
            true => supplied(Fill::High)
                .into_iter()
                .map(|word| word & word.splat(stride, ones(width) << raise(index)))
                .collect(),
            false => supplied(reading.into()),
        };
        Factor { words, reading, is_small: reading == Unsigned && width < stride }
    };
    let mut first = factor(0);
    let units = || vec![graph.splat(WORD, stride, 1); first.words.len()];
    let mut second =
        if readings.len() == 2 { factor(1) } else { Factor { words: units(), reading: Unsigned, is_small: true } };
    if cx.task.job.consumes() {
        // Either would do. The padding of a signed factor may be multiplied twice, and zeros there need no cancelling.
        let cleared = if readings.len() == 2 && first.reading == Signed { &mut first } else { &mut second };
        cleared.words = cx.padded(mem::take(&mut cleared.words), layout, 0);
    }

    let used = layout.words(WORD, cx.task.operands[0].shape.lanes) as usize;
    let length = used / result.lanes.max(1) as usize;
    let group = |start: usize| {
        let part = |factor: &Factor<'g>| Factor { words: factor.words[start..][..length].to_vec(), ..*factor };
        Some(products(part(&first), part(&second), stride)?.shift_right_signed(excess))
    };
    (0..used).step_by(length).map(group).collect()
}

/// By an instruction that reads the factors as they are, or else by a signed one.
fn products<'g>(first: Factor<'g>, second: Factor<'g>, stride: u32) -> Option<Word<'g>> {
    let graph = first.words[0].graph;
    let chain = |dot: Special, a: &[Word<'g>], b: &[Word<'g>]| {
        a.iter().zip(b).fold(graph.zero(WORD), |sum, (&a, &b)| sum.special(dot, &[a, b]))
    };
    let orders = [(&first, &second), (&second, &first)];
    for (a, b) in [(Signed, Signed), (Unsigned, Unsigned), (Unsigned, Signed)] {
        let dot = instruction(stride, a, b);
        let ordered = orders.iter().find(|(x, y)| x.reads_as(a) && y.reads_as(b) && graph.supports(dot, WORD));
        if let Some((x, y)) = ordered {
            return Some(chain(dot, &x.words, &y.words));
        }
    }
    // An unsigned field with its top bit flipped is a signed one, and less by the weight of that bit.
    let (dot, tops) = (instruction(stride, Signed, Signed), graph.splat(WORD, stride, 1 << (stride - 1)));
    let (unsigned, signed) = orders.into_iter().find(|(_, y)| y.reads_as(Signed) && graph.supports(dot, WORD))?;
    let flipped: Words = unsigned.words.iter().map(|&word| word ^ tops).collect();
    Some(chain(dot, &flipped, &signed.words) - chain(dot, &vec![tops; flipped.len()], &signed.words))
}

//! Recipes that change a value's form. Each takes one step; the planner strings them together.

pub mod compact;
pub mod fill;
pub mod masks;
pub mod planes;
pub mod resize;
pub mod spread;

use std::ops::Deref;

use super::{Fill, Form, Words, bits::Bits, context::TaskContext, need};

/// A conversion's task, with the form that it starts from.
pub struct Change<'a, 'g> {
    pub cx: &'a TaskContext<'a, 'g>,
    pub from: Form,
}

impl<'a, 'g> Deref for Change<'a, 'g> {
    type Target = TaskContext<'a, 'g>;

    fn deref(&self) -> &TaskContext<'a, 'g> {
        self.cx
    }
}

impl<'g> Change<'_, 'g> {
    pub fn source(&self) -> Words<'g> {
        (self.supply)(0, self.from)
    }

    pub fn source_bits(&self) -> Bits<'g> {
        Bits::of_lanes(self.source(), self.from.layout.stride, self.shape())
    }

    pub fn source_is_vector(&self) -> bool {
        self.from.layout.kind(self.graph.target, self.shape().lanes).is_vector
    }

    /// Whether the source can be taken to have `fill`.
    pub fn starts(&self, fill: Fill) -> bool {
        Form::new(self.from.layout, fill, self.width(0)) == self.from
    }

    /// Whether source and result can be taken to have the same fill.
    pub fn keeps_fill(&self) -> bool {
        self.starts(self.fill()) || self.is_filled(self.from.fill)
    }

    /// The source's stride and the result's, where both are in order and the result's is larger.
    pub fn widening(&self) -> Option<(u32, u32)> {
        self.strides().filter(|(from, to)| from < to)
    }

    /// The source's stride and the result's, where both are in order and the result's is smaller.
    pub fn narrowing(&self) -> Option<(u32, u32)> {
        self.strides().filter(|(from, to)| from > to)
    }

    /// The first lane of each word of an in-order result, and how many lanes a word holds.
    pub fn first_lanes(&self) -> (impl Iterator<Item = u32> + use<>, u32) {
        let per_word = self.layout().lanes_per_word(self.kind());
        ((0..self.word_count()).map(move |word| word * per_word), per_word)
    }

    fn strides(&self) -> Option<(u32, u32)> {
        need(self.from.layout.is_in_order() && self.layout().is_in_order())?;
        Some((self.from.layout.stride, self.stride()))
    }
}

/// The fewest fields of `stride` bits that end on a byte boundary.
fn byte_group(stride: u32) -> u32 {
    8 >> stride.trailing_zeros().min(3)
}

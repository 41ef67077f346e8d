//! Builds LLVM's vectors with their elements numbered by significance, as the carrier graph does.
//!
//! On big-endian targets that is the reverse of LLVM's order, which makes a bitcast mean the same in both.

use std::ops::Deref;

use crate::llvm::{Builder, Type, TypeKind, Value};

pub struct Elements<'m> {
    builder: Builder<'m>,
    pub is_big_endian: bool,
}

impl<'m> Deref for Elements<'m> {
    type Target = Builder<'m>;

    fn deref(&self) -> &Builder<'m> {
        &self.builder
    }
}

pub fn count(vector: Value) -> u32 {
    match vector.ty().kind() {
        TypeKind::Vector { lanes, .. } => lanes,
        _ => unreachable!("a vector is expected"),
    }
}

pub fn size(value: Value) -> u32 {
    value.ty().bits().expect("a number or a vector of them") as u32
}

impl<'m> Elements<'m> {
    pub fn before(instruction: Value<'m>) -> Elements<'m> {
        let is_big_endian = instruction.block().function().module().is_big_endian();
        Elements { builder: Builder::before(instruction), is_big_endian }
    }

    pub fn int(&self, bits: u32) -> Type<'m> {
        self.context().int(bits)
    }

    /// A vector of `element` bits that has the same bits as `value`.
    pub fn divide(&self, value: Value<'m>, element: u32) -> Value<'m> {
        self.bitcast(value, self.int(element).vector(size(value) / element))
    }

    /// An integer truncated or zero-extended.
    pub fn fit(&self, integer: Value<'m>, bits: u32) -> Value<'m> {
        self.resize(integer, self.int(bits), false)
    }

    pub fn constant(&self, element: u32, values: impl DoubleEndedIterator<Item = u64>) -> Value<'m> {
        let ty = self.int(element);
        let values = values.map(|value| ty.constant(value));
        if self.is_big_endian { Value::vector(values.rev()) } else { Value::vector(values) }
    }

    fn position(&self, index: u32, count: u32) -> u32 {
        if self.is_big_endian { count - 1 - index } else { index }
    }

    pub fn get(&self, vector: Value<'m>, index: u32) -> Value<'m> {
        self.extract_element(vector, self.int(32).constant(self.position(index, count(vector)).into()))
    }

    pub fn set(&self, vector: Value<'m>, index: u32, element: Value<'m>) -> Value<'m> {
        self.insert_element(vector, element, self.int(32).constant(self.position(index, count(vector)).into()))
    }

    /// The vector of the elements that `mask` numbers, in `first` and then `second`.
    pub fn pick(&self, first: Value<'m>, second: Value<'m>, mask: impl IntoIterator<Item = u32>) -> Value<'m> {
        let count = count(first);
        let mut mask: Vec<u32> =
            mask.into_iter().map(|at| at / count * count + self.position(at % count, count)).collect();
        if self.is_big_endian {
            mask.reverse();
        }
        if mask.iter().copied().eq(0..count) {
            return first;
        }
        let second = if mask.iter().all(|&at| at < count) { first.ty().poison() } else { second };
        self.shuffle(first, second, mask.into_iter().map(Some))
    }

    /// `taken` elements from `start` on, and then zeros, to make `length` in all.
    pub fn slice(&self, vector: Value<'m>, start: u32, taken: u32, length: u32) -> Value<'m> {
        let zero = count(vector);
        self.pick(vector, vector.ty().zero(), (0..length).map(|at| if at < taken { start + at } else { zero }))
    }

    /// One vector that starts with all of these, which are integers or vectors of one type.
    pub fn join(&self, mut parts: Vec<Value<'m>>) -> Value<'m> {
        let ty = parts[0].ty();
        if ty.int_bits().is_some() {
            let empty = ty.vector(parts.len().next_power_of_two().min(16) as u32).zero();
            let gather =
                |group: &[Value<'m>]| (0..).zip(group).fold(empty, |whole, (at, &part)| self.set(whole, at, part));
            parts = parts.chunks(16).map(gather).collect();
        }
        while parts.len() > 1 {
            let pair = |pair: &[Value<'m>]| {
                self.pick(pair[0], *pair.get(1).unwrap_or(&pair[0].ty().zero()), 0..2 * count(pair[0]))
            };
            parts = parts.chunks(2).map(pair).collect();
        }
        parts[0]
    }
}

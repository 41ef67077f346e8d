//! Where operands come from: earlier values, new inputs and constants.

use rand::Rng;

use super::{Builder, Value};
use crate::diff::random::{
    program::Kind,
    shape::{Shape, Type},
};

impl Builder {
    /// A value in scope that `suits`, most often the latest that is not yet used.
    pub fn find(&mut self, suits: impl Fn(Value) -> bool) -> Option<Value> {
        let found: Vec<Value> = self.scope.iter().copied().filter(|&value| suits(value)).collect();
        let waiting = found.iter().copied().rfind(|value| !self.is_used[value.id.0]);
        waiting.filter(|_| self.chance(0.85)).or_else(|| (!found.is_empty()).then(|| self.one_of(&found)))
    }

    /// The narrow vector that a step starts from.
    pub fn narrow(&mut self) -> Value {
        self.find(|value| value.shape.is_narrow_vector()).unwrap_or_else(|| self.input(self.usual))
    }

    /// A value that is no constant.
    pub fn variable(&mut self, shape: Shape) -> Value {
        self.find(|value| value.shape == shape).filter(|_| self.chance(0.5)).unwrap_or_else(|| self.input(shape))
    }

    pub fn operand(&mut self, shape: Shape) -> Value {
        if self.chance(0.3) { self.constant(shape) } else { self.variable(shape) }
    }

    /// The value itself if it has no poison lane, and else another of its shape.
    pub fn defined(&mut self, value: Value) -> Value {
        if self.may_be_poison(value) { self.input(value.shape) } else { value }
    }

    /// A new value from outside.
    pub fn input(&mut self, shape: Shape) -> Value {
        // The runner clears a scalar's padding only where it has seen the load, and it may never take a branch.
        let may_load =
            self.has_memory && (shape.count.is_some() || shape.bits().is_multiple_of(8) || self.regions.is_empty());
        if may_load && (self.innermost_loop().is_some() || self.chance(0.3)) {
            self.load(shape)
        } else {
            self.define(shape, Kind::ANY_PARAMETER)
        }
    }

    /// An argument that takes every value from `first` to `last`.
    pub fn input_between(&mut self, shape: Shape, first: u32, last: u32) -> Value {
        let given = Some(format!("{first}..{last}"));
        Value { id: self.add(Type::Data(shape), Kind::Parameter { given, attributes: String::new() }), shape }
    }

    pub fn literal(&mut self, shape: Shape, text: String) -> Value {
        Value { id: self.add(Type::Data(shape), Kind::Constant(text)), shape }
    }

    pub fn splat(&mut self, shape: Shape, value: u64) -> Value {
        self.literal(shape, shape.constant(|_| (value & shape.ones()).to_string()))
    }

    /// A constant with lanes from `first` to `last`: all the same, in a short cycle, or each its own.
    pub fn constant_between(&mut self, shape: Shape, first: u64, last: u64) -> Value {
        let (period, mut random) = (self.one_of(&[1, 1, 1, 1, 2, 4, u32::MAX]), self.fork());
        let cycle: Vec<u64> = (0..period.min(shape.lanes())).map(|_| random.random_range(first..=last)).collect();
        self.literal(shape, shape.constant(|lane| (cycle[lane as usize % cycle.len()] & shape.ones()).to_string()))
    }

    /// Any constant. It leans towards the values that simplifications look for.
    pub fn constant(&mut self, shape: Shape) -> Value {
        let ones = shape.ones();
        if !shape.is_integer() {
            let value = f64::from(self.between(0, 40)) / 4.0 - 5.0;
            return self.literal(shape, shape.constant(|_| format!("{value:?}")));
        }
        if shape.lanes() > 1 && self.dares() {
            let (hole, mut random) = (self.one_of(&["poison", "undef"]), self.fork());
            let lane =
                |_| if random.random_bool(0.2) { hole.into() } else { random.random_range(0..=ones).to_string() };
            let holed = self.literal(shape, shape.constant(lane));
            return self.poisoned(holed, true);
        }
        let power = 1_u64 << self.between(0, shape.width().min(64) - 1);
        let special = self.one_of(&[0, 1, ones, ones / 2, ones / 2 + 1, power, power - 1]);
        match self.between(0, 2) {
            0 => self.splat(shape, special),
            1 => self.constant_between(shape, 0, ones.min(40)),
            _ => self.constant_between(shape, 0, ones),
        }
    }
}

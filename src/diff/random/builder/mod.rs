//! Adding to a random program. Every value comes to be observed, and no choice leads to undefined behaviour.

mod access;
mod operands;
mod regions;

use std::{fmt, iter};

use rand::Rng;
use rand_chacha::ChaCha8Rng;

use super::{
    program::{Id, Kind, Node, Program},
    shape::{Shape, Type},
};
use crate::diff::inputs;

/// No step makes a longer vector. LLVM's time grows much faster than the lanes, and nothing new comes of them.
pub const MOST_LANES: u32 = 260;

/// A share of all steps, and a function that adds one operation or a few that belong together.
pub type Step = (u32, fn(&mut Builder));

/// A scalar or a vector. It prints as an operand with its type.
#[derive(Clone, Copy, PartialEq)]
pub struct Value {
    pub id: Id,
    pub shape: Shape,
}

impl fmt::Display for Value {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} {}", self.shape, self.id)
    }
}

pub struct Builder {
    random: ChaCha8Rng,
    /// What [`Self::several`] draws from.
    pub steps: &'static [&'static [Step]],
    pub program: Program,
    /// The shape of most vectors that come from outside.
    pub usual: Shape,
    /// Whether this program makes poison lanes on purpose.
    pub makes_poison: bool,
    /// Whether inputs may come through pointers. A callee has only values.
    pub has_memory: bool,
    /// The regions that are open, the innermost last.
    pub regions: Vec<Id>,
    /// The values that may be used here, but for constants.
    pub scope: Vec<Value>,
    is_used: Vec<bool>,
    may_be_poison: Vec<bool>,
}

/// Random choices.
impl Builder {
    pub fn chance(&mut self, probability: f64) -> bool {
        self.random.random_bool(probability)
    }

    pub fn between(&mut self, first: u32, last: u32) -> u32 {
        self.random.random_range(first..=last)
    }

    pub fn one_of<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.between(1, choices.len() as u32) as usize - 1]
    }

    /// Whether to make poison here.
    pub fn dares(&mut self) -> bool {
        self.makes_poison && self.chance(0.3)
    }

    /// A generator for the choices of single lanes, so that the lane count has no say in later choices.
    pub fn fork(&mut self) -> ChaCha8Rng {
        inputs::generator(self.random.random())
    }

    /// A narrow width. Those that divide a byte have the most recipes.
    pub fn width(&mut self) -> u32 {
        if self.usual.width() > 8 && self.chance(0.6) {
            return self.odd_width();
        }
        self.one_of(&[1, 1, 2, 2, 2, 4, 4, 4, 4, 4, 3, 5, 6, 7])
    }

    /// A width of 9 to 31 bits, but not 16.
    pub fn odd_width(&mut self) -> u32 {
        let (short, long) = (self.between(9, 15), self.between(17, 31));
        self.one_of(&[10, 12, 12, 24, short, short, long, long])
    }

    /// An ordinary width that keeps a vector of this shape within a few registers, where one does.
    pub fn ordinary_width(&mut self, shape: Shape) -> u32 {
        let width = self.one_of(&[8, 8, 8, 16, 16, 32, 32, 64]).min((2048 / shape.lanes().next_power_of_two()).max(8));
        if width < shape.width() && self.chance(0.8) { shape.width().next_power_of_two() } else { width }
    }

    /// Takes from one to `most` steps.
    pub fn several(&mut self, most: u32) {
        let steps = self.steps.iter().copied().flatten();
        let tickets: Vec<_> = steps.flat_map(|&(share, step)| iter::repeat_n(step, share as usize)).collect();
        for _ in 0..self.between(1, most) {
            self.one_of(&tickets)(self);
        }
    }
}

/// Instructions.
impl Builder {
    pub fn new(random: ChaCha8Rng, usual: Shape) -> Builder {
        Builder {
            random,
            steps: &[],
            program: Program::default(),
            usual,
            makes_poison: false,
            has_memory: false,
            regions: Vec::new(),
            scope: Vec::new(),
            is_used: Vec::new(),
            may_be_poison: Vec::new(),
        }
    }

    pub fn add(&mut self, ty: Type, kind: Kind) -> Id {
        let operands = kind.operands();
        operands.iter().for_each(|operand| self.is_used[operand.0] = true);
        self.may_be_poison.push(operands.iter().any(|operand| self.may_be_poison[operand.0]));
        self.is_used.push(false);
        self.program.nodes.push(Node { ty, kind });
        Id(self.program.nodes.len() - 1)
    }

    pub fn define(&mut self, shape: Shape, kind: Kind) -> Value {
        let value = Value { id: self.add(Type::Data(shape), kind), shape };
        self.scope.push(value);
        value
    }

    pub fn emit(&mut self, shape: Shape, text: String) -> Value {
        self.define(shape, Kind::Instruction(text))
    }

    pub fn effect(&mut self, text: String) {
        self.add(Type::Void, Kind::Instruction(text));
    }

    pub fn binary(&mut self, opcode: &str, left: Value, right: Value) -> Value {
        self.emit(left.shape, format!("{opcode} {left}, {}", right.id))
    }

    pub fn compare(&mut self, predicate: &str, left: Value, right: Value) -> Value {
        self.emit(left.shape.with_width(1), format!("icmp {predicate} {left}, {}", right.id))
    }

    pub fn select(&mut self, condition: Value, yes: Value, no: Value) -> Value {
        self.emit(yes.shape, format!("select {condition}, {yes}, {no}"))
    }

    pub fn cast(&mut self, opcode: &str, value: Value, to: Shape) -> Value {
        self.emit(to, format!("{opcode} {value} to {to}"))
    }

    /// Extends or truncates, if the width differs.
    pub fn resize(&mut self, value: Value, width: u32, signed: bool) -> Value {
        let opcode = match value.shape.width() {
            same if same == width => return value,
            wider if wider > width => "trunc",
            _ if signed => "sext",
            _ => "zext",
        };
        self.cast(opcode, value, value.shape.with_width(width))
    }

    pub fn intrinsic(&mut self, name: &str, result: Shape, arguments: &[Value]) -> Value {
        let arguments: Vec<String> = arguments.iter().map(Value::to_string).collect();
        self.emit(result, format!("call {result} @llvm.{name}({})", arguments.join(", ")))
    }

    /// Lane `i` of the result is lane `picks[i]` of `vector`.
    pub fn pick(&mut self, vector: Value, picks: impl IntoIterator<Item = u32>) -> Value {
        let picks: Vec<u32> = picks.into_iter().collect();
        let mask = Shape::vector(picks.len() as u32, 32);
        let lanes = mask.constant(|lane| picks[lane as usize].to_string());
        let text = format!("shufflevector {vector}, {} poison, {mask} {lanes}", vector.shape);
        self.emit(vector.shape.with_lanes(mask.lanes()), text)
    }

    /// A splat as front ends write it. The vector in between has poison lanes, and is kept from other steps.
    pub fn broadcast(&mut self, lane: Value, lanes: u32) -> Value {
        let shape = lane.shape.with_lanes(lanes);
        let first = Kind::Instruction(format!("insertelement {shape} poison, {lane}, i64 0"));
        let first = Value { id: self.add(Type::Data(shape), first), shape };
        self.pick(first, iter::repeat_n(0, lanes as usize))
    }

    /// Notes that a value may have poison lanes, if it is `so`.
    pub fn poisoned(&mut self, value: Value, so: bool) -> Value {
        self.may_be_poison[value.id.0] |= so;
        value
    }

    pub fn may_be_poison(&self, value: Value) -> bool {
        self.may_be_poison[value.id.0]
    }

    pub fn mark_used(&mut self, value: Value) {
        self.is_used[value.id.0] = true;
    }

    /// Makes sure that a later step, or a store, uses a value.
    pub fn mark_unused(&mut self, value: Value) {
        self.is_used[value.id.0] = false;
    }

    /// The values from this position of the scope on that nothing uses.
    pub fn unused(&self, start: usize) -> Vec<Value> {
        self.scope[start..].iter().copied().filter(|value| !self.is_used[value.id.0]).collect()
    }
}

//! Adding to a random program. Every value comes to be observed, and no choice leads to undefined behaviour.

use std::fmt;

use rand::Rng;
use rand_chacha::ChaCha8Rng;

use super::{
    program::{Id, Kind, Node, Program},
    shape::{Element, Shape, Type},
};
use crate::diff::inputs;

/// The most rounds of a loop.
pub const MOST_ROUNDS: u32 = 4;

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
        self.one_of(&[1, 1, 2, 2, 2, 4, 4, 4, 4, 4, 3, 5, 6, 7])
    }
}

/// Instructions.
impl Builder {
    pub fn new(random: ChaCha8Rng, usual: Shape) -> Builder {
        Builder {
            random,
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

/// Operands.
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
        if may_load && (self.round().is_some() || self.chance(0.3)) {
            super::steps::memory::load(self, shape)
        } else {
            self.define(shape, Kind::Parameter(None))
        }
    }

    /// The counter of the innermost loop.
    pub fn round(&self) -> Option<Id> {
        self.regions.iter().copied().rfind(|&region| matches!(self.program.node(region).kind, Kind::Loop(_)))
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
        if !matches!(shape.element, Element::Integer(_)) {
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

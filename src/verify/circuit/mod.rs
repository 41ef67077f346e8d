//! A claim as a circuit of gates, which can be cut into small slices, run on 64 cases at once, and given to Z3.
//!
//! Gates fold constants and are shared. So moves and masks become wiring, a carry that a mask stops is gone, and most
//! lanes turn out to depend on their own fields alone, in the same way as every other lane.

mod carrier;
mod fence;
mod goals;
mod number;
mod simulate;
mod slice;
#[cfg(test)]
mod tests;

pub use fence::Findings;
pub use goals::Goals;
pub use simulate::{Column, transposed};
pub use slice::Slice;

use std::{cell::RefCell, ops::Not, rc::Rc};

use rustc_hash::FxHashMap;

use crate::lane::Op;

/// A gate's output, or its complement.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Bit(u32);

/// A number, least significant bit first.
pub type Bits = Vec<Bit>;

impl Bit {
    pub const ZERO: Bit = Bit(0);
    pub const ONE: Bit = Bit(1);

    fn new(gate: usize, is_inverted: bool) -> Bit {
        Bit((gate as u32) << 1 | u32::from(is_inverted))
    }

    pub fn gate(self) -> usize {
        (self.0 >> 1) as usize
    }

    pub fn is_inverted(self) -> bool {
        self.0 & 1 == 1
    }

    fn is_constant(self) -> bool {
        self.gate() == 0
    }
}

impl Not for Bit {
    type Output = Bit;

    fn not(self) -> Bit {
        Bit(self.0 ^ 1)
    }
}

/// Where an input comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Source {
    /// A bit of an operand. In a [`Slice`], lanes are counted from the one that it checks.
    Lane { lane: i32, operand: u8, bit: u8 },
    /// Padding, fill that is not promised, or a result that an instruction leaves open.
    Junk,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Gate {
    Zero,
    Input(Source),
    And(Bit, Bit),
    Xor(Bit, Bit),
    Cell(Rc<Cell>),
    /// A bit of the result of the cell at `cell`.
    Output {
        cell: Bit,
        bit: u32,
    },
}

/// A whole operation, which the simulator leaves to [`Op::evaluate`] and the prover to Z3's own arithmetic.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Cell {
    pub op: Op,
    pub operands: Vec<Bits>,
}

impl Cell {
    /// The first operand of a select is narrower than the rest.
    pub fn width(&self) -> u32 {
        self.operands[self.operands.len() - 1].len() as u32
    }
}

pub struct Circuit {
    /// Each gate follows its operands.
    gates: RefCell<Vec<Gate>>,
    shared: RefCell<FxHashMap<Gate, Bit>>,
}

impl Circuit {
    fn new() -> Circuit {
        Circuit { gates: RefCell::new(vec![Gate::Zero]), shared: RefCell::default() }
    }

    fn push(&self, gate: Gate) -> Bit {
        let mut gates = self.gates.borrow_mut();
        gates.push(gate);
        Bit::new(gates.len() - 1, false)
    }

    fn share(&self, gate: Gate) -> Bit {
        *self.shared.borrow_mut().entry(gate).or_insert_with_key(|gate| self.push(gate.clone()))
    }

    fn input(&self, source: Source) -> Bit {
        self.push(Gate::Input(source))
    }

    fn junk(&self, count: u32) -> Bits {
        (0..count).map(|_| self.input(Source::Junk)).collect()
    }

    fn and(&self, a: Bit, b: Bit) -> Bit {
        match (a.min(b), a.max(b)) {
            (a, b) if a == Bit::ZERO || a == !b => Bit::ZERO,
            (a, b) if a == Bit::ONE || a == b => b,
            (a, b) => self.share(Gate::And(a, b)),
        }
    }

    fn or(&self, a: Bit, b: Bit) -> Bit {
        !self.and(!a, !b)
    }

    fn xor(&self, a: Bit, b: Bit) -> Bit {
        let plain = match (a.gate().min(b.gate()), a.gate().max(b.gate())) {
            (a, b) if a == b => Bit::ZERO,
            (0, b) => Bit::new(b, false),
            (a, b) => self.share(Gate::Xor(Bit::new(a, false), Bit::new(b, false))),
        };
        if a.is_inverted() == b.is_inverted() { plain } else { !plain }
    }

    fn choose(&self, condition: Bit, yes: Bit, no: Bit) -> Bit {
        if yes == no { yes } else { self.or(self.and(condition, yes), self.and(!condition, no)) }
    }

    /// The result of `op` as a cell. It is any value where [`Circuit::is_undefined`].
    fn cell(&self, op: Op, operands: &[&[Bit]]) -> Bits {
        let cell = Cell { op, operands: operands.iter().map(|operand| operand.to_vec()).collect() };
        let width = op.result_width(cell.width());
        let cell = self.share(Gate::Cell(cell.into()));
        (0..width).map(|bit| self.share(Gate::Output { cell, bit })).collect()
    }
}

//! What a circuit is made of.

use std::{ops::Not, rc::Rc};

use crate::lane::Op;

/// A gate's output, or its complement.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Bit(u32);

/// A number, least significant bit first.
pub type Bits = Vec<Bit>;

impl Bit {
    pub const ZERO: Bit = Bit(0);
    pub const ONE: Bit = Bit(1);

    pub fn new(gate: usize, is_inverted: bool) -> Bit {
        Bit((gate as u32) << 1 | u32::from(is_inverted))
    }

    pub fn gate(self) -> usize {
        (self.0 >> 1) as usize
    }

    pub fn is_inverted(self) -> bool {
        self.0 & 1 == 1
    }

    pub fn is_constant(self) -> bool {
        self.gate() == 0
    }
}

impl From<bool> for Bit {
    fn from(is_set: bool) -> Bit {
        Bit::new(0, is_set)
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

impl Gate {
    pub fn for_each_operand(&self, mut visit: impl FnMut(Bit)) {
        match self {
            Gate::Zero | Gate::Input(_) => {}
            &Gate::And(a, b) | &Gate::Xor(a, b) => [a, b].into_iter().for_each(visit),
            Gate::Cell(cell) => cell.operands.iter().flatten().copied().for_each(visit),
            &Gate::Output { cell, .. } => visit(cell),
        }
    }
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

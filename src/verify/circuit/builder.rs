//! Adding gates to a circuit.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use super::gate::{Bit, Bits, Cell, Gate, Source};
use crate::lane::Op;

pub struct Circuit {
    /// Each gate follows its operands.
    pub gates: RefCell<Vec<Gate>>,
    shared: RefCell<FxHashMap<Gate, Bit>>,
    /// Whether sums, products and extremes are cells, and all else is gates.
    pub(super) keeps_arithmetic: bool,
}

impl Circuit {
    pub fn new() -> Circuit {
        Circuit { gates: RefCell::new(vec![Gate::Zero]), shared: RefCell::default(), keeps_arithmetic: false }
    }

    /// A circuit for a reader that does algebra. Its only cells are adds, subtracts, multiplies, minima and maxima.
    pub fn keeping_arithmetic() -> Circuit {
        Circuit { keeps_arithmetic: true, ..Circuit::new() }
    }

    fn push(&self, gate: Gate) -> Bit {
        let mut gates = self.gates.borrow_mut();
        gates.push(gate);
        Bit::new(gates.len() - 1, false)
    }

    fn share(&self, gate: Gate) -> Bit {
        *self.shared.borrow_mut().entry(gate).or_insert_with_key(|gate| self.push(gate.clone()))
    }

    pub fn input(&self, source: Source) -> Bit {
        self.push(Gate::Input(source))
    }

    pub fn junk(&self, count: u32) -> Bits {
        (0..count).map(|_| self.input(Source::Junk)).collect()
    }

    pub fn and(&self, a: Bit, b: Bit) -> Bit {
        match (a.min(b), a.max(b)) {
            (a, b) if a == Bit::ZERO || a == !b => Bit::ZERO,
            (a, b) if a == Bit::ONE || a == b => b,
            (a, b) => self.share(Gate::And(a, b)),
        }
    }

    pub fn or(&self, a: Bit, b: Bit) -> Bit {
        !self.and(!a, !b)
    }

    pub fn xor(&self, a: Bit, b: Bit) -> Bit {
        let plain = match (a.gate().min(b.gate()), a.gate().max(b.gate())) {
            (a, b) if a == b => Bit::ZERO,
            (0, b) => Bit::new(b, false),
            (a, b) => self.share(Gate::Xor(Bit::new(a, false), Bit::new(b, false))),
        };
        if a.is_inverted() == b.is_inverted() { plain } else { !plain }
    }

    pub fn choose(&self, condition: Bit, yes: Bit, no: Bit) -> Bit {
        if yes == no { yes } else { self.or(self.and(condition, yes), self.and(!condition, no)) }
    }

    /// The result of `op` as a cell. It is any value where [`Circuit::is_undefined`].
    pub fn cell(&self, op: Op, operands: &[&[Bit]]) -> Bits {
        let cell = Cell { op, operands: operands.iter().map(|operand| operand.to_vec()).collect() };
        let width = op.result_width(cell.width());
        let cell = self.share(Gate::Cell(cell.into()));
        // A cell's outputs are the gates right after it.
        if cell.gate() + 1 == self.gates.borrow().len() {
            self.gates.borrow_mut().extend((0..width).map(|bit| Gate::Output { cell, bit }));
        }
        (1..=width as usize).map(|place| Bit::new(cell.gate() + place, false)).collect()
    }
}

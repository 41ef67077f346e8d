//! Cutting the carries and shifted bits that never cross from one field to the next, though no mask stops them.
//!
//! Such a signal ties a lane to all the lanes below it, so that no two slices are alike. It is replaced by its constant
//! value, and that it has this value becomes a goal of its own. So nothing here has to be trusted.

use rustc_hash::FxHashMap;

use super::{
    Bit, Bits, Circuit, Column, Slice,
    number::constant,
    slice::{Cutter, Goal},
};
use crate::lane::Op;

/// The most inputs that a signal may depend on and be cut: those of two bytes.
const MOST_INPUTS: usize = 16;

/// For the slices that say a signal is constant, whether they hold.
pub type Findings = FxHashMap<Slice, bool>;

pub struct Fence<'a> {
    pub circuit: &'a Circuit,
    pub stride: u32,
    pub findings: &'a mut Findings,
    pub cutter: Cutter,
    /// For each signal that was cut, the lane that it leaves and the goal that it is constant.
    pub goals: Vec<(u32, Goal)>,
}

impl Fence<'_> {
    /// An add, a subtract or a shift to the left, on an element whose first field holds lane `first`.
    pub fn apply(&mut self, op: Op, a: &[Bit], b: &[Bit], first: u32) -> Bits {
        if op == Op::Shl { self.shift(a, b, first) } else { self.sum(op, a, b, first) }
    }

    fn sum(&mut self, op: Op, a: &[Bit], b: &[Bit], first: u32) -> Bits {
        // A subtract adds the complement and one, so without a borrow its carry is set.
        let (quiet, stride) = (if op == Op::Sub { Bit::ONE } else { Bit::ZERO }, self.stride as usize);
        let (mut sum, mut carry) = (Bits::new(), quiet);
        for (lane, (a_field, b_field)) in (first..).zip(a.chunks(stride).zip(b.chunks(stride))) {
            let is_apart = carry == quiet;
            sum.extend(self.circuit.ripple(
                a_field,
                b_field.iter().map(|&bit| self.circuit.xor(bit, quiet)),
                &mut carry,
            ));
            if is_apart && sum.len() < a.len() && self.cuts(&[carry], quiet, lane) {
                carry = quiet;
            }
        }
        sum
    }

    fn shift(&mut self, a: &[Bit], amount: &[Bit], first: u32) -> Bits {
        let (mut a, stride) = (a.to_vec(), self.stride as usize);
        if let Some(distance) = (1..stride).find(|&distance| amount == constant(distance as u64, a.len() as u32)) {
            for (lane, field) in (first..).zip(a.chunks_exact_mut(stride)) {
                let leaving = &mut field[stride - distance..];
                if self.cuts(leaving, Bit::ZERO, lane) {
                    leaving.fill(Bit::ZERO);
                }
            }
        }
        self.circuit.apply(Op::Shl, &[&a, amount])
    }

    /// Whether these signals always have this value. If so, that becomes a goal.
    fn cuts(&mut self, signals: &[Bit], value: Bit, lane: u32) -> bool {
        let goal: Goal = signals.iter().map(|&signal| (signal, value)).collect();
        let holds = signals.iter().all(|&signal| signal == value) || self.holds(&goal, lane);
        self.goals.extend(holds.then_some((lane, goal)));
        holds
    }

    fn holds(&mut self, goal: &Goal, lane: u32) -> bool {
        let (slice, _) = self.cutter.cut(&self.circuit.gates.borrow(), goal, lane);
        *self.findings.entry(slice).or_insert_with_key(|slice| {
            let (inputs, gates): (Vec<_>, Vec<_>) = (slice.inputs().collect(), (0..slice.gates.len()).collect());
            let (mut columns, mut cells) = (vec![Column::default(); gates.len()], vec![Vec::new(); gates.len()]);
            inputs.len() <= MOST_INPUTS
                && (0..1 << inputs.len()).step_by(Column::CASES).all(|first| {
                    (0..).zip(&inputs).for_each(|(bit, &(gate, _))| columns[gate] = Column::counting(first, bit));
                    slice.simulate(&gates, &mut columns, &mut cells);
                    slice.first_failure(&columns).is_none()
                })
        })
    }
}

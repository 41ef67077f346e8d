//! A function of a few bits as the shortest logic for each bit of its result, whatever operations the source used.
//!
//! ```text
//! %n = add i8 (zext %a), (zext %b)
//! %m = add i8 %n, (zext %c)           =>    %most = %a ^ ((%a ^ %b) & (%a ^ %c))
//! %most = icmp ugt i8 %m, 1
//! ```

use std::sync::LazyLock;

use crate::{
    lane::{Op, Shape, Signedness},
    pass::graph::{Expr, LaneGraph, Node, NodeId, node::Tabulation},
    recipe::Job,
};

/// A function of four bits: bit `i` is its value where they spell `i`.
type TruthTable = u16;

const VARIABLES: [TruthTable; 4] = [0xAAAA, 0xCCCC, 0xF0F0, 0xFF00];
/// Over half of all functions take no more gates than this, and finding them takes a millisecond or two.
const MOST_GATES: usize = 5;
/// Lanes any wider take more shifts to part and join than the logic saves.
const MOST_WIDTH: u32 = 2;

#[derive(Clone, Copy)]
enum Gate {
    And,
    Or,
    Xor,
    AndNot,
}

/// For each function, the last gate of a shortest formula. No gate makes a one of zeros, so none is listed that does.
static FORMULAS: LazyLock<Vec<Option<(Gate, TruthTable, TruthTable)>>> = LazyLock::new(|| {
    let (mut formulas, mut by_size) = (vec![None; 1 << 16], vec![VARIABLES.to_vec()]);
    for size in 1..=MOST_GATES {
        let mut found = Vec::new();
        for left in 0..size {
            for (&a, &b) in by_size[left].iter().flat_map(|a| by_size[size - 1 - left].iter().map(move |b| (a, b))) {
                for (gate, result) in
                    [(Gate::And, a & b), (Gate::Or, a | b), (Gate::Xor, a ^ b), (Gate::AndNot, a & !b)]
                {
                    if formulas[result as usize].is_none() && result != 0 && !VARIABLES.contains(&result) {
                        formulas[result as usize] = Some((gate, a, b));
                        found.push(result);
                    }
                }
            }
        }
        by_size.push(found);
    }
    formulas
});

/// Davio's expansion by the last variable that matters: `f = f0 ^ (x & (f0 ^ f1))`.
fn expansion(function: TruthTable) -> (TruthTable, TruthTable, TruthTable) {
    let split = |index: usize| {
        let (variable, distance) = (VARIABLES[index], 1 << index);
        let (without, with) = (function & !variable, (function & variable) >> distance);
        (without | without << distance, variable, (without ^ with) | (without ^ with) << distance)
    };
    (0..4).rev().map(split).find(|&(.., change)| change != 0).expect("it is no constant")
}

impl LaneGraph {
    pub(super) fn slice_into_logic(&mut self, node: &mut Node, _: &Job, _: &[NodeId]) {
        for tabulation in node.tabulations.clone().into_iter().flatten() {
            let width = tabulation.inputs.iter().map(|&input| self[input].shape.width).fold(node.shape.width, u32::max);
            if width <= MOST_WIDTH && tabulation.steps > 1 {
                let sliced = self.sliced(node, &tabulation, node.shape.with_width(width));
                node.add(Expr::Copy(sliced));
            }
        }
    }

    /// Works in lanes of `shape`, of which only the low bit counts until the result's bits are joined.
    fn sliced(&mut self, node: &Node, tabulation: &Tabulation, shape: Shape) -> NodeId {
        let mut variables = Vec::new();
        for &input in &tabulation.inputs {
            let lanes = match self[input].shape == shape {
                true => input,
                false => self.exactly(Job::Extend(Signedness::Unsigned), &[input], shape),
            };
            variables.push(lanes);
            variables.extend((self[input].shape.width == 2).then(|| self.high_bits(lanes)));
        }
        let entries = tabulation.entries;
        let mut bit = |bit: u32| {
            let function =
                (0..16).map(|index| (entries[index % (1 << variables.len())] as u16 >> bit & 1) << index).sum();
            self.formula(function, &variables)
        };
        match (node.shape.width, shape.width) {
            (1, 1) => bit(0),
            (1, _) => {
                let low = bit(0);
                self.exactly(Job::Truncate { fits: None }, &[low], node.shape)
            }
            _ => {
                let (low, high) = (bit(0), bit(1));
                let parts = [self.gate_with(Op::And, low, 1), self.gate_with(Op::Shl, high, 1)];
                self.exactly(Job::Lanes(Op::Or), &parts, shape)
            }
        }
    }

    fn formula(&mut self, function: TruthTable, variables: &[NodeId]) -> NodeId {
        let shape = self[variables[0]].shape;
        if let Some(index) = VARIABLES.iter().position(|&variable| variable == function) {
            // A variable that the function ignores may stand for any.
            return variables[index.min(variables.len() - 1)];
        }
        let (gate, a, b) = match FORMULAS[function as usize] {
            Some(formula) => formula,
            None if function == 0 || function == !0 => return self.constant(shape, [u64::from(function)]),
            None if function & 1 == 1 => {
                let complement = self.formula(!function, variables);
                return self.gate_with(Op::Xor, complement, u64::MAX);
            }
            None => {
                let (base, variable, change) = expansion(function);
                let [base, variable, change] = [base, variable, change].map(|part| self.formula(part, variables));
                let term = self.exactly(Job::Lanes(Op::And), &[variable, change], shape);
                return self.exactly(Job::Lanes(Op::Xor), &[term, base], shape);
            }
        };
        let [a, b] = [a, b].map(|part| self.formula(part, variables));
        let (op, b) = match gate {
            Gate::And => (Op::And, b),
            Gate::Or => (Op::Or, b),
            Gate::Xor => (Op::Xor, b),
            Gate::AndNot => (Op::And, self.gate_with(Op::Xor, b, u64::MAX)),
        };
        self.exactly(Job::Lanes(op), &[a, b], shape)
    }

    /// Lanes whose low bit is the high bit of these. Where they fill halfwords, the shift needs no mask.
    fn high_bits(&mut self, lanes: NodeId) -> NodeId {
        let shape = self[lanes].shape;
        let shifted = if shape.bits().is_multiple_of(16) { Shape::new(shape.bits() / 16, 16) } else { shape };
        let whole = self.bitcast(lanes, shifted);
        let moved = self.gate_with(Op::LShr, whole, 1);
        self.bitcast(moved, shape)
    }

    fn gate_with(&mut self, op: Op, node: NodeId, value: u64) -> NodeId {
        let constant = self.constant(self[node].shape, [value]);
        self.exactly(Job::Lanes(op), &[node, constant], self[node].shape)
    }
}

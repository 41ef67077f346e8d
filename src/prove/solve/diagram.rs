//! Binary decision diagrams. They settle what has many inputs but little state, such as a compare or a reduction.

use rustc_hash::FxHashMap;

use super::{graph::inverted_if, truth::Connective};
use crate::verify::circuit::{Bit, Gate, Slice};

/// A decision on a variable. Its edges are [`Bit`]s that name nodes, and the one for a clear variable is not inverted.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Node {
    variable: usize,
    clear: Bit,
    set: Bit,
}

struct Diagram {
    nodes: Vec<Node>,
    shared: FxHashMap<Node, Bit>,
    results: FxHashMap<(Connective, Bit, Bit), Bit>,
    most_steps: usize,
}

/// Whether a slice of ands and xors holds, or else the input gates that are set in a case where it fails. `None` if that
/// takes too many steps.
pub fn decide(slice: &Slice, most_steps: usize) -> Option<Result<(), Vec<usize>>> {
    let leaf = Node { variable: usize::MAX, clear: Bit::ZERO, set: Bit::ZERO };
    let mut diagram =
        Diagram { nodes: vec![leaf], shared: FxHashMap::default(), results: FxHashMap::default(), most_steps };
    let (inputs, mut values) = (order(slice), vec![Bit::ZERO; slice.gates.len()]);
    for (variable, &gate) in inputs.iter().enumerate() {
        values[gate] = diagram.node(variable, Bit::ZERO, Bit::ONE);
    }
    let value = |values: &[Bit], bit: Bit| inverted_if(values[bit.gate()], bit.is_inverted());
    for (index, gate) in slice.gates.iter().enumerate() {
        values[index] = match *gate {
            Gate::And(a, b) => diagram.combine(Connective::And, value(&values, a), value(&values, b))?,
            Gate::Xor(a, b) => diagram.combine(Connective::Xor, value(&values, a), value(&values, b))?,
            Gate::Zero | Gate::Input(_) => continue,
            Gate::Cell(_) | Gate::Output { .. } => return None,
        };
    }
    for &(actual, expected) in &slice.goal {
        let mut wrong = diagram.combine(Connective::Xor, value(&values, actual), value(&values, expected))?;
        let mut set_inputs = Vec::new();
        while !wrong.is_constant() {
            let variable = diagram.nodes[wrong.gate()].variable;
            let [clear, set] = diagram.branches(wrong, variable);
            set_inputs.extend((clear == Bit::ZERO).then_some(inputs[variable]));
            wrong = if clear == Bit::ZERO { set } else { clear };
        }
        if wrong == Bit::ONE {
            return Some(Err(set_inputs));
        }
    }
    Some(Ok(()))
}

/// The inputs, depth first from the expected bits and with the shallower operand first. That keeps each lane together,
/// pairs the bits of an add, and puts an index before what it picks from.
fn order(slice: &Slice) -> Vec<usize> {
    let mut depths = vec![0; slice.gates.len()];
    for (index, gate) in slice.gates.iter().enumerate() {
        gate.for_each_operand(|operand| depths[index] = depths[index].max(depths[operand.gate()] + 1));
    }
    let (actual, expected): (Vec<Bit>, Vec<Bit>) = slice.goal.iter().copied().unzip();
    let (mut pending, mut is_seen, mut inputs) = ([actual, expected].concat(), vec![false; depths.len()], Vec::new());
    while let Some(bit) = pending.pop() {
        match slice.gates[bit.gate()] {
            _ if std::mem::replace(&mut is_seen[bit.gate()], true) => {}
            Gate::And(a, b) | Gate::Xor(a, b) => {
                pending.extend(if depths[a.gate()] <= depths[b.gate()] { [b, a] } else { [a, b] })
            }
            Gate::Input(_) => inputs.push(bit.gate()),
            _ => {}
        }
    }
    inputs
}

impl Diagram {
    fn node(&mut self, variable: usize, clear: Bit, set: Bit) -> Bit {
        if clear == set {
            return clear;
        }
        let flip = clear.is_inverted();
        let node = Node { variable, clear: inverted_if(clear, flip), set: inverted_if(set, flip) };
        let edge = self.shared.entry(node).or_insert_with(|| {
            self.nodes.push(node);
            Bit::new(self.nodes.len() - 1, false)
        });
        inverted_if(*edge, flip)
    }

    /// What an edge is when a variable, which is its first or an earlier one, is clear and when it is set.
    fn branches(&self, edge: Bit, variable: usize) -> [Bit; 2] {
        let node = self.nodes[edge.gate()];
        if node.variable == variable {
            [node.clear, node.set].map(|next| inverted_if(next, edge.is_inverted()))
        } else {
            [edge; 2]
        }
    }

    fn combine(&mut self, connective: Connective, a: Bit, b: Bit) -> Option<Bit> {
        let (a, b) = (a.min(b), a.max(b));
        match connective {
            Connective::And if a == Bit::ZERO || a == !b => return Some(Bit::ZERO),
            Connective::And if a == Bit::ONE || a == b => return Some(b),
            Connective::Xor if a.is_constant() => return Some(inverted_if(b, a.is_inverted())),
            Connective::Xor if a.gate() == b.gate() => return Some(Bit::from(a != b)),
            _ => {}
        }
        if let Some(&known) = self.results.get(&(connective, a, b)) {
            return Some(known);
        }
        if self.results.len() >= self.most_steps {
            return None;
        }
        let variable = self.nodes[a.gate()].variable.min(self.nodes[b.gate()].variable);
        let (ours, theirs) = (self.branches(a, variable), self.branches(b, variable));
        let (clear, set) =
            (self.combine(connective, ours[0], theirs[0])?, self.combine(connective, ours[1], theirs[1])?);
        let result = self.node(variable, clear, set);
        self.results.insert((connective, a, b), result);
        Some(result)
    }
}

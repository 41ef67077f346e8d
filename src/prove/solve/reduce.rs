//! From the circuit of both functions to the [`Graph`], for just the gates that are asked about.

use std::time::Instant;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    extremes::Extremes,
    graph::{Graph, inverted_if},
    opaque::Opaques,
    slices::Slices,
    sums::Sums,
};
use crate::{
    prove::terms::{Input, Origin, Terms},
    verify::{
        Prover,
        circuit::{Bit, Bits, Gate, Goal},
    },
};

pub struct Solver<'t> {
    pub terms: &'t Terms,
    pub(super) graph: Graph,
    pub(super) slices: Slices<'t>,
    pub(super) sums: Sums,
    pub(super) opaques: Opaques,
    /// The goals that hold on every input.
    pub(super) proved: FxHashSet<Goal>,
    extremes: Extremes,
    /// What each gate of the circuit has become.
    reduced: Vec<Option<Bit>>,
    /// What the graph's inputs stand for.
    inputs: FxHashMap<usize, Input>,
}

impl<'t> Solver<'t> {
    /// Z3 is stopped at the deadline.
    pub fn new(terms: &'t Terms, prover: &'t Prover, deadline: Instant) -> Solver<'t> {
        let (sums, opaques, proved, extremes, inputs) = Default::default();
        let (graph, slices) = (Graph::new(), Slices::new(prover, deadline));
        Solver { terms, graph, slices, sums, opaques, proved, extremes, reduced: vec![Some(Bit::ZERO)], inputs }
    }

    /// The gates of the circuit and of the graph.
    pub fn size(&self) -> usize {
        self.terms.size() + self.graph.gates.len()
    }

    /// Whether floats were taken to be equal since their flags let one be regrouped into the other.
    pub fn has_regrouped_floats(&self) -> bool {
        self.opaques.has_regrouped()
    }

    /// The graph's bit for a bit of the circuit. Bits that give the same one are equal.
    pub fn reduce(&mut self, bit: Bit) -> Bit {
        if bit.is_constant() {
            return bit;
        }
        let gates = self.terms.circuit.gates.borrow();
        self.adopt_inputs(&gates);
        let mut pending = vec![bit.gate()];
        while let Some(&gate) = pending.last() {
            if self.reduced[gate].is_some() {
                pending.pop();
            } else if let Err(missing) = self.step(gate, &gates[gate]) {
                pending.extend(missing);
            }
        }
        self.known(bit).expect("it was just reduced")
    }

    /// The inputs that a bit of the circuit may depend on, or `None` for one that is no part of any parameter.
    pub fn inputs_of(&mut self, bit: Bit) -> Vec<Option<Input>> {
        let bit = self.reduce(bit);
        self.graph.support([bit]).iter().map(|gate| self.inputs.get(gate).copied()).collect()
    }

    /// Inputs keep their order, so that all lanes have their variables in the same places and share their tables.
    fn adopt_inputs(&mut self, gates: &[Gate]) {
        for (index, gate) in gates.iter().enumerate().skip(self.reduced.len()) {
            let origin = matches!(gate, Gate::Input(_)).then(|| self.terms.origin(index));
            if let Some(Some(Origin::Input(input))) = origin {
                self.inputs.insert(self.graph.gates.len(), input);
                self.reduced.push(Some(self.graph.input()));
            } else {
                self.reduced.push(None);
            }
        }
    }

    /// The error has the gates that must be reduced first.
    fn known(&self, bit: Bit) -> Result<Bit, Vec<usize>> {
        self.reduced[bit.gate()].map(|known| inverted_if(known, bit.is_inverted())).ok_or_else(|| vec![bit.gate()])
    }

    fn known_words(&self, words: &[Bits]) -> Result<Vec<Bits>, Vec<usize>> {
        let missing: Vec<usize> =
            words.iter().flatten().rev().map(|bit| bit.gate()).filter(|&gate| self.reduced[gate].is_none()).collect();
        if !missing.is_empty() {
            return Err(missing);
        }
        words.iter().map(|word| word.iter().map(|&bit| self.known(bit)).collect()).collect()
    }

    fn step(&mut self, index: usize, gate: &Gate) -> Result<(), Vec<usize>> {
        self.reduced[index] = Some(match *gate {
            Gate::Zero => Bit::ZERO,
            Gate::And(a, b) => match self.known(a)? {
                Bit::ZERO => Bit::ZERO,
                a => {
                    let b = self.known(b)?;
                    self.graph.and(a, b)
                }
            },
            Gate::Xor(a, b) => {
                let (a, b) = (self.known(a)?, self.known(b)?);
                self.graph.xor(a, b)
            }
            Gate::Output { cell, .. } => return Err(vec![cell.gate()]),
            Gate::Cell(ref cell) => {
                let x = self.known_words(&cell.operands)?;
                let result = if cell.op.is_min_or_max() {
                    self.extremes.apply(&mut self.graph, cell.op, &x[0], &x[1])
                } else {
                    self.sums.apply(&mut self.graph, &mut self.slices, cell.op, &x[0], &x[1])
                };
                self.reduced[index + 1..].iter_mut().zip(result).for_each(|(output, bit)| *output = Some(bit));
                Bit::ZERO
            }
            Gate::Input(_) => match self.terms.origin(index) {
                Some(Origin::Result(application)) => {
                    let operands = self.known_words(&application.operands)?;
                    let result = self.opaques.apply(&mut self.graph, &mut self.slices, &application.function, operands);
                    application.result.iter().zip(result).for_each(|(old, new)| self.reduced[old.gate()] = Some(new));
                    return Ok(());
                }
                _ => self.graph.input(),
            },
        });
        Ok(())
    }
}

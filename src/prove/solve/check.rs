//! Showing that obligations hold wherever the assumptions do, or finding inputs on which one does not.

use std::iter::repeat_with;

use anyhow::Result;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    graph::{self, Graph},
    opaque,
    reduce::Solver,
    slices::{Effort, Finding, common_gates},
};
use crate::verify::circuit::{Bit, Bits, Column, Gate, Goal};

/// The most rounds of fresh inputs in the search for a counterexample, and the most gates that they may run in all.
const MOST_REDRAWS: usize = 64;
const MOST_REDRAWN_GATES: usize = 1 << 22;

/// That two words are equal whenever a bit is set.
pub struct Obligation {
    pub when: Bit,
    pub actual: Bits,
    pub expected: Bits,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rigour {
    /// Finds most faults, and proves nothing.
    Samples,
    Proof,
}

/// Why an obligation is not proved.
pub enum Doubt {
    Fails(Model),
    /// It fails for some values of the inputs that it depends on, but no whole run with those values was found.
    Unconfirmed,
    TimedOut,
}

/// The value of each gate in one case.
pub struct Model(Vec<bool>);

/// An obligation in the graph's bits.
struct Claim {
    when: Bit,
    actual: Bits,
    expected: Bits,
}

/// What may be assumed, in the graph's bits.
struct Assumptions {
    bits: Bits,
    /// Those that depend on each input.
    by_input: Option<FxHashMap<usize, Bits>>,
}

impl Solver<'_> {
    /// The first obligation that is in doubt, by its position. An error is Z3's.
    pub fn check(
        &mut self,
        assumptions: &[Bit],
        obligations: &[&Obligation],
        rigour: Rigour,
    ) -> Result<Option<(usize, Doubt)>> {
        let claims: Vec<(usize, Claim)> = obligations
            .iter()
            .enumerate()
            .filter_map(|(index, obligation)| Some((index, self.claim(obligation)?)))
            .collect();
        if claims.is_empty() {
            return Ok(None);
        }
        let bits: Bits = assumptions.iter().map(|&bit| self.reduce(bit)).collect();
        let (facts, mut assumptions) = (conjuncts(&self.graph, &bits), Assumptions { bits, by_input: None });

        // The samples show most faults at once, which spares the search for a proof of all that comes before.
        let valid = all_of(&self.graph.samples, &assumptions.bits);
        for (index, claim) in &claims {
            if let Some(case) = claim.first_failure(&self.graph.samples, valid) {
                let inputs =
                    self.graph.support([claim.when].iter().chain(&claim.actual).chain(&claim.expected).copied());
                let values: Vec<_> = inputs.iter().map(|&gate| (gate, self.graph.samples[gate].at(case))).collect();
                return Ok(Some((*index, self.complete(claim, &values, &assumptions.bits))));
            }
        }
        for (index, claim) in claims.iter().filter(|_| rigour == Rigour::Proof) {
            if let Some(doubt) = self.settle(claim, &facts, &mut assumptions)? {
                return Ok(Some((*index, doubt)));
            }
        }
        Ok(None)
    }

    /// Whether some input is known to set all these bits. An error is Z3's.
    pub fn can_hold(&mut self, bits: &[Bit]) -> Result<bool> {
        let bits: Bits = bits.iter().map(|&bit| self.reduce(bit)).collect();
        if all_of(&self.graph.samples, &bits) != Column::default() {
            return Ok(true);
        }
        let all = bits.iter().fold(Bit::ONE, |all, &bit| self.graph.and(all, bit));
        Ok(all != Bit::ZERO
            && matches!(self.decide(&vec![(all, Bit::ZERO)], &[Effort::Glance, Effort::Z3])?, Finding::Fails(_)))
    }

    /// The value of an input, or of a bit of the obligation that failed.
    pub fn value(&mut self, model: &Model, bit: Bit) -> bool {
        let bit = self.reduce(bit);
        model.0.get(bit.gate()).is_some_and(|&value| value) != bit.is_inverted()
    }

    /// `None` if the words are the same gates. The expected word goes first, so its gates become those of both.
    fn claim(&mut self, obligation: &Obligation) -> Option<Claim> {
        if obligation.when == Bit::ZERO || obligation.actual == obligation.expected {
            return None;
        }
        let expected: Bits = obligation.expected.iter().map(|&bit| self.reduce(bit)).collect();
        let actual: Bits = obligation.actual.iter().map(|&bit| self.reduce(bit)).collect();
        (actual != expected).then(|| Claim { when: self.reduce(obligation.when), actual, expected })
    }

    fn settle(
        &mut self,
        claim: &Claim,
        facts: &FxHashSet<Bit>,
        assumptions: &mut Assumptions,
    ) -> Result<Option<Doubt>> {
        let mut pairs: Goal = claim.actual.iter().copied().zip(claim.expected.iter().copied()).collect();
        // Code that was left alone has the poison and the undefined behaviour that it had, gate for gate.
        if let [(actual, Bit::ZERO)] = pairs[..] {
            let given = conjuncts(&self.graph, &[claim.when]);
            let is_known = |bit: &Bit| facts.contains(bit) || given.contains(bit);
            pairs = unknown_conjuncts(&self.graph, !actual, is_known).iter().map(|&bit| (!bit, Bit::ZERO)).collect();
        }
        pairs.retain(|(actual, expected)| actual != expected);
        pairs.dedup();
        let mut finding = self.decide_alone(claim, &pairs)?;
        // Most assumptions are about other lanes, so only those that share an input come in, and only if need be.
        if let Finding::Fails(values) = &finding {
            let related = assumptions.about(&self.graph, values);
            if !related.is_empty() {
                let when = related.iter().fold(claim.when, |all, &bit| self.graph.and(all, bit));
                let goal = guarded(&mut self.graph, when, &pairs);
                finding = self.decide(&goal, &[Effort::Glance, Effort::Search, Effort::Z3])?;
            }
        }
        Ok(match finding {
            Finding::Holds => None,
            Finding::Fails(values) => Some(self.complete(claim, &values, &assumptions.bits)),
            Finding::Open => Some(Doubt::TimedOut),
        })
    }

    /// Without assumptions, so what holds here holds in later runs too.
    fn decide_alone(&mut self, claim: &Claim, pairs: &Goal) -> Result<Finding> {
        let goal = guarded(&mut self.graph, claim.when, pairs);
        if goal.is_empty() || self.proved.contains(&goal) {
            return Ok(Finding::Holds);
        }
        // What both words are computed from seldom matters, and may be far larger than the rest.
        let common = common_gates(&self.graph, pairs);
        let mut finding = match self.slices.holds_above(&self.graph, &goal, &common, Effort::Glance) {
            true => Finding::Holds,
            false => self.decide(&goal, &[Effort::Glance])?,
        };
        if matches!(finding, Finding::Open) {
            let holds = self.sums.are_equal(&mut self.graph, &mut self.slices, &claim.actual, &claim.expected)
                || self.slices.holds_above(&self.graph, &goal, &common, Effort::Search);
            finding = if holds { Finding::Holds } else { self.decide(&goal, &[Effort::Search, Effort::Z3])? };
        }
        if matches!(finding, Finding::Holds) {
            self.proved.insert(goal);
        }
        Ok(finding)
    }

    fn decide(&mut self, goal: &Goal, efforts: &[Effort]) -> Result<Finding> {
        if goal.is_empty() {
            return Ok(Finding::Holds);
        }
        for &effort in efforts {
            match self.slices.decide(&self.graph, goal, effort)? {
                Finding::Open => {}
                finding => return Ok(finding),
            }
        }
        Ok(Finding::Open)
    }

    /// Seeks a whole run that fails: with these values beside each sample of the other inputs, or else with fresh inputs.
    fn complete(&self, claim: &Claim, values: &[(usize, bool)], assumptions: &[Bit]) -> Doubt {
        let mut given = self.graph.samples.clone();
        values.iter().for_each(|&(gate, value)| given[gate] = Column::all(value));
        // The values were found with floats opaque, and few random floats are so close that their order matters.
        let mut random = ChaCha8Rng::seed_from_u64(1);
        let fresh = repeat_with(|| self.graph.gates.iter().map(|_| Column(random.random())).collect());
        let rounds = (MOST_REDRAWN_GATES / self.graph.gates.len()).min(MOST_REDRAWS);
        let mut draws = [given, self.graph.samples.clone()].into_iter().chain(fresh.take(rounds));
        draws.find_map(|inputs| self.failure(claim, inputs, assumptions)).map_or(Doubt::Unconfirmed, Doubt::Fails)
    }

    /// Runs the whole graph on the inputs among `columns`, with floats computed.
    fn failure(&self, claim: &Claim, mut columns: Vec<Column>, assumptions: &[Bit]) -> Option<Model> {
        columns[Bit::ZERO.gate()] = Column::default();
        for (index, gate) in self.graph.gates.iter().enumerate() {
            if let Some(column) = graph::simulate(&columns, gate) {
                columns[index] = column;
            } else if let Some(application) = self.opaques.applications.get(&index) {
                let result = opaque::simulate(&application.function, &application.operands, &columns);
                columns[index..][..result.len()].copy_from_slice(&result);
            }
        }
        let case = claim.first_failure(&columns, all_of(&columns, assumptions))?;
        Some(Model(columns.iter().map(|column| column.at(case)).collect()))
    }
}

impl Claim {
    fn first_failure(&self, columns: &[Column], valid: Column) -> Option<usize> {
        let differs = |(&a, &b): (&Bit, &Bit)| graph::read(columns, a).zip(graph::read(columns, b), |a, b| a ^ b);
        let wrong = self
            .actual
            .iter()
            .zip(&self.expected)
            .map(differs)
            .fold(Column::default(), |any, next| any.zip(next, |a, b| a | b));
        let wrong = wrong.zip(valid, |a, b| a & b).zip(graph::read(columns, self.when), |a, b| a & b);
        if wrong == Column::default() { None } else { (0..Column::CASES).find(|&case| wrong.at(case)) }
    }
}

impl Assumptions {
    fn about(&mut self, graph: &Graph, inputs: &[(usize, bool)]) -> Bits {
        let by_input = self.by_input.get_or_insert_with(|| {
            let mut by_input: FxHashMap<usize, Bits> = FxHashMap::default();
            for &bit in &self.bits {
                graph.support([bit]).into_iter().for_each(|input| by_input.entry(input).or_default().push(bit));
            }
            by_input
        });
        let mut related: Bits = inputs.iter().filter_map(|(gate, _)| by_input.get(gate)).flatten().copied().collect();
        related.sort_unstable();
        related.dedup();
        related
    }
}

/// The goal that the pairs are equal when a bit is set, without those for which the tables show it.
fn guarded(graph: &mut Graph, when: Bit, pairs: &Goal) -> Goal {
    let both = |&(actual, expected): &(Bit, Bit)| (graph.and(when, actual), graph.and(when, expected));
    pairs.iter().map(both).filter(|(actual, expected)| actual != expected).collect()
}

fn all_of(columns: &[Column], bits: &[Bit]) -> Column {
    bits.iter().fold(Column::all(true), |all, &bit| all.zip(graph::read(columns, bit), |a, b| a & b))
}

/// The bits that must be set if these are: they, and the operands of their ands.
fn conjuncts(graph: &Graph, bits: &[Bit]) -> FxHashSet<Bit> {
    let (mut found, mut pending) = (FxHashSet::from_iter([Bit::ONE]), bits.to_vec());
    while let Some(bit) = pending.pop() {
        if let (true, false, &Gate::And(a, b)) = (found.insert(bit), bit.is_inverted(), &graph.gates[bit.gate()]) {
            pending.extend([a, b]);
        }
    }
    found
}

/// What is left to show of an and of many bits.
fn unknown_conjuncts(graph: &Graph, all: Bit, is_known: impl Fn(&Bit) -> bool) -> Bits {
    let (mut seen, mut pending, mut unknown) = (FxHashSet::default(), vec![all], Bits::new());
    while let Some(bit) = pending.pop() {
        match graph.gates[bit.gate()] {
            _ if is_known(&bit) || !seen.insert(bit) => {}
            Gate::And(a, b) if !bit.is_inverted() && graph.is_large(bit.gate()) => pending.extend([a, b]),
            _ => unknown.push(bit),
        }
    }
    unknown
}

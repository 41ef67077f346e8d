//! Deciding a goal on the slice of gates that it depends on. Equal slices are decided once, by the cheapest means.

use std::time::Instant;

use anyhow::Result;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{diagram, graph::Graph};
use crate::verify::{
    Answer, Prover, Query,
    circuit::{Bit, Column, Cutter, Goal, Slice},
};

/// The ways to decide a slice, from the cheapest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effort {
    Glance,
    Search,
    Z3,
}

impl Effort {
    /// The most gates times cases for trying every input, and the most steps for a diagram.
    fn limits(self) -> (u128, usize) {
        if self == Effort::Glance { (1 << 25, 1 << 15) } else { (1 << 34, 1 << 21) }
    }
}

#[derive(Clone)]
pub enum Finding {
    Holds,
    /// Each input of the slice, as its gate, and its value in a case that fails.
    Fails(Vec<(usize, bool)>),
    Open,
}

pub struct Slices<'p> {
    prover: &'p Prover,
    deadline: Instant,
    cutter: Cutter,
    /// With the effort that was spent. The inputs of a failure are the slice's own gates.
    known: FxHashMap<Slice, (Finding, Effort)>,
}

impl<'p> Slices<'p> {
    pub fn new(prover: &'p Prover, deadline: Instant) -> Slices<'p> {
        Slices { prover, deadline, cutter: Cutter::default(), known: FxHashMap::default() }
    }

    /// Whether two words are shown to be equal with little effort.
    pub fn are_plainly_equal(&mut self, graph: &Graph, a: &[Bit], b: &[Bit]) -> bool {
        let mut goal: Goal = a.iter().copied().zip(b.iter().copied()).filter(|(a, b)| a != b).collect();
        goal.dedup();
        goal.is_empty()
            || self.holds_above(graph, &goal, &common_gates(graph, &goal), Effort::Glance)
            || matches!(self.decide(graph, &goal, Effort::Glance), Ok(Finding::Holds))
    }

    /// Whether a goal holds even if these gates may have any values.
    pub fn holds_above(&mut self, graph: &Graph, goal: &Goal, free: &FxHashSet<usize>, effort: Effort) -> bool {
        !free.is_empty() && {
            let (slice, _) = self.cutter.cut_at(&graph.gates, goal, 0, |gate| free.contains(&gate));
            matches!(self.look_up(slice, effort), Ok(Finding::Holds))
        }
    }

    /// An error is Z3's.
    pub fn decide(&mut self, graph: &Graph, goal: &Goal, effort: Effort) -> Result<Finding> {
        let (slice, origins) = self.cutter.cut(&graph.gates, goal, 0);
        Ok(match self.look_up(slice, effort)? {
            Finding::Fails(values) => {
                Finding::Fails(origins.into_iter().zip(values).map(|(gate, (_, value))| (gate, value)).collect())
            }
            other => other,
        })
    }

    fn look_up(&mut self, slice: Slice, effort: Effort) -> Result<Finding> {
        match self.known.get(&slice) {
            Some((Finding::Open, spent)) if *spent < effort => {}
            Some((finding, _)) => return Ok(finding.clone()),
            None => {}
        }
        let finding = if effort == Effort::Z3 { self.ask(&slice)? } else { search(&slice, effort) };
        self.known.insert(slice, (finding.clone(), effort));
        Ok(finding)
    }

    fn ask(&self, slice: &Slice) -> Result<Finding> {
        let limit = self.deadline.saturating_duration_since(Instant::now());
        Ok(match self.prover.ask_within(&Query::against(slice), limit)? {
            Answer::Proved => Finding::Holds,
            Answer::Refuted(values) => {
                Finding::Fails(slice.inputs().zip(values).map(|((gate, _), value)| (gate, value != 0)).collect())
            }
            Answer::TimedOut => Finding::Open,
        })
    }
}

/// The large gates at which the actual bits of a goal run into what the expected ones are made of.
pub fn common_gates(graph: &Graph, goal: &Goal) -> FxHashSet<usize> {
    let (mut theirs, mut common) = (FxHashSet::default(), FxHashSet::default());
    graph.walk(goal.iter().map(|&(_, expected)| expected), |gate| graph.is_large(gate) && theirs.insert(gate));
    graph.walk(goal.iter().map(|&(actual, _)| actual), |gate| {
        common.extend(theirs.get(&gate));
        graph.is_large(gate) && !theirs.contains(&gate)
    });
    common
}

fn search(slice: &Slice, effort: Effort) -> Finding {
    let (inputs, (most_work, most_steps)): (Vec<usize>, _) =
        (slice.inputs().map(|(gate, _)| gate).collect(), effort.limits());
    if inputs.len() < 64 && (slice.gates.len() as u128) << inputs.len() <= most_work {
        return try_all(slice, &inputs);
    }
    match diagram::decide(slice, most_steps) {
        Some(Ok(())) => Finding::Holds,
        Some(Err(set)) => Finding::Fails(inputs.iter().map(|&gate| (gate, set.contains(&gate))).collect()),
        None => Finding::Open,
    }
}

fn try_all(slice: &Slice, inputs: &[usize]) -> Finding {
    let gates = Vec::from_iter(0..slice.gates.len());
    let (mut columns, mut cells) = (vec![Column::default(); gates.len()], vec![Vec::new(); gates.len()]);
    for first in (0..1 << inputs.len()).step_by(Column::CASES) {
        (0..).zip(inputs).for_each(|(bit, &gate)| columns[gate] = Column::counting(first, bit));
        slice.simulate(&gates, &mut columns, &mut cells);
        if let Some(case) = slice.first_failure(&columns) {
            return Finding::Fails(inputs.iter().map(|&gate| (gate, columns[gate].at(case))).collect());
        }
    }
    Finding::Holds
}

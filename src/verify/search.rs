//! The search for inputs on which a slice fails: through all of them where that is feasible.
//!
//! The rest of a word reaches a lane's own gates through a few signals at most, such as a carry. So the other inputs
//! are tried on their own, to find one *context* for each pattern of those signals, and then every value of the lane's
//! own operands is tried in each context. That equals trying all of both together.

use std::array::from_fn;

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rustc_hash::{FxHashMap, FxHashSet};

use super::circuit::{Column, Gate, Slice, Source, transposed};

/// The most bits whose values are all tried: those of three operands of seven.
const MOST_BITS: usize = 21;
/// The most bits beside a lane whose values are all tried together: those of a neighbour's two bytes.
const MOST_OTHER_BITS: usize = 16;
/// The most cases for one slice, of own values times contexts.
const MOST_CASES: u64 = 1 << 24;
/// The most gates times cases to spend on giving all the lanes of a large slice every combination of operands.
const MOST_STEPS: u64 = 1 << 27;
/// How many columns of random cases a slice gets where it has too many inputs.
const RANDOM_COLUMNS: usize = 8;

/// Which cases a search tried, from the fewest to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    /// Edge values and random ones.
    Sampled,
    /// Every value of the lane's operands, beside every value of each neighbour's, with random bits further away.
    Neighbours,
    /// Every value of every input.
    Complete,
}

/// The value of each input of a slice.
pub type Assignment = Vec<bool>;

/// How far a search that found no failure went, and how many cases it ran; or the inputs of a failure.
pub fn search(slice: &Slice, is_lanewise: bool) -> Result<(Reach, u64), Assignment> {
    let mut bench = Bench::new(slice);
    let own = bench.lane(0);
    let reach = if !is_lanewise && bench.inputs.len() <= MOST_OTHER_BITS {
        bench.every_value(&bench.inputs.iter().map(|&(gate, _)| gate).collect::<Vec<_>>(), &bench.every_gate())?;
        Reach::Complete
    } else if is_lanewise && own.len() <= MOST_BITS {
        bench.in_each_context(&own)?
    } else {
        Reach::Sampled
    };
    if reach == Reach::Sampled {
        bench.sample()?;
    }
    Ok((reach, bench.cases))
}

struct Bench<'a> {
    slice: &'a Slice,
    inputs: Vec<(usize, Source)>,
    columns: Vec<Column>,
    cells: Vec<Vec<Column>>,
    random: ChaCha8Rng,
    cases: u64,
}

impl Bench<'_> {
    fn new(slice: &Slice) -> Bench<'_> {
        let (inputs, size) = (slice.inputs().collect(), slice.gates.len());
        let (columns, cells) = (vec![Column::default(); size], vec![Vec::new(); size]);
        Bench { slice, inputs, columns, cells, random: ChaCha8Rng::seed_from_u64(size as u64), cases: 0 }
    }

    fn every_gate(&self) -> Vec<usize> {
        (0..self.slice.gates.len()).collect()
    }

    /// The inputs that are operands of one lane.
    fn lane(&self, wanted: i32) -> Vec<usize> {
        let is_wanted = |source: Source| matches!(source, Source::Lane { lane, .. } if lane == wanted);
        self.inputs.iter().filter(|&&(_, source)| is_wanted(source)).map(|&(gate, _)| gate).collect()
    }

    /// A column in which one case in `2.pow(rarity)` is set.
    fn sparse(&mut self, rarity: u32) -> Column {
        Column(from_fn(|_| (0..rarity).fold(u64::MAX, |bits, _| bits & self.random.random::<u64>())))
    }

    /// Sets these inputs to the bits of the numbers from `first` on.
    fn count_from(&mut self, first: u64, inputs: &[usize]) {
        (0..).zip(inputs).for_each(|(bit, &input)| self.columns[input] = Column::counting(first, bit));
    }

    /// Computes `gates`, and checks the goal.
    fn run(&mut self, gates: &[usize]) -> Result<(), Assignment> {
        self.slice.simulate(gates, &mut self.columns, &mut self.cells);
        let assignment = |case: usize| self.inputs.iter().map(|&(gate, _)| self.columns[gate].at(case)).collect();
        self.slice.first_failure(&self.columns).map(assignment).map_or(Ok(()), Err)
    }

    fn every_value(&mut self, inputs: &[usize], gates: &[usize]) -> Result<(), Assignment> {
        self.cases += 1 << inputs.len();
        (0..1 << inputs.len()).step_by(Column::CASES).try_for_each(|first| {
            self.count_from(first, inputs);
            self.run(gates)
        })
    }

    /// For each gate, whether it depends on one of these inputs.
    fn dependents(&self, inputs: &[usize]) -> Vec<bool> {
        let mut depends = vec![false; self.slice.gates.len()];
        inputs.iter().for_each(|&input| depends[input] = true);
        for (index, gate) in self.slice.gates.iter().enumerate() {
            gate.for_each_operand(|operand| depends[index] |= depends[operand.gate()]);
        }
        depends
    }

    fn in_each_context(&mut self, own: &[usize]) -> Result<Reach, Assignment> {
        let others: Vec<usize> = self.inputs.iter().map(|&(gate, _)| gate).filter(|gate| !own.contains(gate)).collect();
        let (contexts, reach) = self.contexts(own, &others);
        let (room, is_swayed) = ((MOST_CASES >> own.len()) as usize, self.dependents(&others));
        let (swayed, steady): (Vec<usize>, Vec<usize>) = self.every_gate().iter().partition(|&&gate| is_swayed[gate]);
        for first in (0..1 << own.len()).step_by(Column::CASES) {
            self.count_from(first, own);
            self.slice.simulate(&steady, &mut self.columns, &mut self.cells);
            for context in contexts.iter().take(room) {
                others.iter().zip(context).for_each(|(&input, &is_set)| self.columns[input] = Column::all(is_set));
                self.run(&swayed)?;
            }
        }
        self.cases += (contexts.len().min(room) as u64) << own.len();
        Ok(if contexts.len() > room { Reach::Sampled } else { reach })
    }

    /// Values of the `others`: one for each pattern that they were seen to give the signals which reach the lane.
    fn contexts(&mut self, own: &[usize], others: &[usize]) -> (Vec<Assignment>, Reach) {
        let is_own = self.dependents(own);
        let (inner, outer): (Vec<usize>, Vec<usize>) = self.every_gate().iter().partition(|&&gate| is_own[gate]);
        let mut signals: Vec<usize> = self.slice.goal.iter().flat_map(|&(a, b)| [a.gate(), b.gate()]).collect();
        inner.iter().for_each(|&gate| self.slice.gates[gate].for_each_operand(|operand| signals.push(operand.gate())));
        signals.retain(|&gate| !is_own[gate] && self.slice.gates[gate] != Gate::Zero);
        signals.sort_unstable();
        signals.dedup();

        let (groups, reach) = match others.len() {
            ..=MOST_OTHER_BITS => (vec![others.to_vec()], Reach::Complete),
            _ => (vec![self.lane(-1), self.lane(1)], Reach::Neighbours),
        };
        if signals.len() > 64 || groups.iter().any(|group| group.len() > MOST_BITS) {
            return (vec![vec![false; others.len()]], Reach::Sampled);
        }
        let (mut seen, mut contexts) = (FxHashSet::default(), Vec::new());
        for group in groups {
            for first in (0..1 << group.len()).step_by(Column::CASES) {
                others
                    .iter()
                    .filter(|input| !group.contains(input))
                    .for_each(|&input| self.columns[input] = self.sparse(1));
                self.count_from(first, &group);
                self.slice.simulate(&outer, &mut self.columns, &mut self.cells);
                let patterns =
                    (0..4).flat_map(|part| transposed(signals.iter().map(|&gate| self.columns[gate].0[part])));
                let fresh = patterns.enumerate().filter(|&(_, pattern)| seen.insert(pattern));
                contexts
                    .extend(fresh.map(|(case, _)| others.iter().map(|&gate| self.columns[gate].at(case)).collect()));
            }
        }
        (contexts, reach)
    }

    /// Gives all lanes the same operands, in every combination if there are few; then makes some lanes differ.
    fn sample(&mut self) -> Result<(), Assignment> {
        let places = self.inputs.iter().filter_map(|&(_, source)| match source {
            Source::Lane { operand, bit, .. } => Some((operand, bit)),
            Source::Junk => None,
        });
        let (mut places, gates): (Vec<(u8, u8)>, _) = (places.collect(), self.every_gate());
        places.sort_unstable();
        places.dedup();

        let is_feasible = places.len() <= MOST_OTHER_BITS && (gates.len() as u64) << places.len() <= MOST_STEPS;
        let combinations = if is_feasible { 1 << places.len() } else { 0 };
        for first in (0..combinations).step_by(Column::CASES) {
            let common = (0..).zip(&places).map(|(bit, &place)| (place, Column::counting(first, bit))).collect();
            self.scatter(&common, None);
            self.run(&gates)?;
        }
        for round in 0..RANDOM_COLUMNS as u32 {
            let common = self.edge_values(&places);
            self.scatter(&common, Some(round));
            self.run(&gates)?;
        }
        Ok(())
    }

    /// Operands that are long runs of ones and zeros, often above a few random bits, as limits and amounts are.
    fn edge_values(&mut self, places: &[(u8, u8)]) -> FxHashMap<(u8, u8), Column> {
        let mut values = FxHashMap::default();
        for operand in places.chunk_by(|one, other| one.0 == other.0) {
            let (mut run, has_random_end) = (self.sparse(1), self.sparse(1));
            for (depth, &place) in operand.iter().rev().enumerate() {
                values.insert(place, run);
                let is_low = operand.len() - depth <= operand.len().ilog2() as usize + 2;
                let noise = if is_low { has_random_end.zip(self.sparse(1), |a, b| a & b) } else { Column::default() };
                let flips =
                    self.sparse(if depth == 0 { 1 } else { operand.len().ilog2() + 1 }).zip(noise, |a, b| a | b);
                run = run.zip(flips, |a, b| a ^ b);
            }
        }
        values
    }

    /// Gives each lane the `common` operands; but one lane in `2.pow(rarity)` random ones.
    fn scatter(&mut self, common: &FxHashMap<(u8, u8), Column>, rarity: Option<u32>) {
        let mut differs = FxHashMap::default();
        for index in 0..self.inputs.len() {
            let ((gate, source), noise) = (self.inputs[index], self.sparse(1));
            self.columns[gate] = match (source, rarity) {
                (Source::Junk, _) => noise,
                (Source::Lane { operand, bit, .. }, None) => common[&(operand, bit)],
                (Source::Lane { lane, operand, bit }, Some(rarity)) => {
                    let flips = noise.zip(*differs.entry(lane).or_insert_with(|| self.sparse(rarity)), |a, b| a & b);
                    common[&(operand, bit)].zip(flips, |a, b| a ^ b)
                }
            };
        }
        self.cases += Column::CASES as u64;
    }
}

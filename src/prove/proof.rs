//! Proving one function, for each value of its counts up to a bound.

use std::{
    ops::RangeInclusive,
    time::{Duration, Instant},
};

use anyhow::Result;

use super::{
    arguments::{Arguments, Overlap, Parameters},
    counterexample::Case,
    execute::{Executor, Object, Outcome, Side, Stop, reads_address},
    footprint::Footprint,
    job::Verdict,
    refinement::{self, Fault},
    solve::{Doubt, Rigour, Solver},
    terms::{Input, Terms},
};
use crate::{
    diff::kernel::Kernel,
    llvm::Function,
    verify::{Prover, circuit::Bit},
};

/// Each count takes at least this many values, and then more until every loop of both functions has gone round, or
/// twice as many as it took to enter them all. So a loop that joins turns is run once with each remainder, and twice.
const FEWEST_STEPS: usize = 5;
const MOST_STEPS: usize = 34;
/// An annotation of up to this many steps is covered whole. A count that steers no loop is a number or a position of
/// lanes, and takes as many: those of a long vector.
const LANE_STEPS: usize = 65;
/// The counts are not raised beyond their fewest values once a proof has this many gates.
const ENOUGH_GATES: usize = 6 << 20;
/// Several counts are tried in all combinations. They are not raised beyond two values if that makes more than these.
const MOST_RUNS: usize = 150;
/// The most lanes that one run may compute.
const MOST_WORK: usize = 1 << 22;
/// The limits of the search for a count's stride.
const LONGEST_STRIDE: usize = 4096;
const MOST_PROBED_WORK: usize = 1 << 17;

/// The values that a count takes in turn.
struct Sweep {
    range: RangeInclusive<i128>,
    stride: usize,
}

/// Why a proof does not go on.
enum Halt {
    /// These inputs have to be fixed first.
    Steered(Vec<Input>),
    Verdict(Verdict),
    Failed(anyhow::Error),
}

impl From<anyhow::Error> for Halt {
    fn from(error: anyhow::Error) -> Halt {
        Halt::Failed(error)
    }
}

struct Proof<'t, 'm> {
    parameters: Parameters,
    solver: Solver<'t>,
    source: Executor<'t, 'm>,
    target: Executor<'t, 'm>,
    timeout: Duration,
    /// Whether some run is known to be without undefined behaviour.
    is_defined: bool,
    footprint: Footprint,
}

/// Whether `target` refines `source`, which has the same type. An error is Z3's.
pub fn prove<'m>(
    kernel: &Kernel,
    source: Function<'m>,
    target: Function<'m>,
    prover: &Prover,
    timeout: Duration,
) -> Result<Verdict> {
    let parameters = match Parameters::of(source, kernel) {
        Ok(parameters) => parameters,
        Err(stop) => return conclude(halt(Side::Source, stop)),
    };
    let terms = Terms::new(parameters.0.iter().map(|parameter| parameter.width().is_some()).collect());
    let mut proof = Proof {
        parameters,
        solver: Solver::new(&terms, prover, Instant::now() + timeout),
        source: Executor::new(source, &terms, Side::Source),
        target: Executor::new(target, &terms, Side::Target),
        timeout,
        is_defined: false,
        footprint: Footprint::default(),
    };
    loop {
        match proof.for_all_counts() {
            Ok(verdict) => return Ok(verdict),
            Err(Halt::Steered(inputs)) => proof.parameters.fix(&inputs),
            Err(other) => return conclude(other),
        }
    }
}

fn conclude(halt: Halt) -> Result<Verdict> {
    match halt {
        Halt::Verdict(verdict) => Ok(verdict),
        Halt::Failed(error) => Err(error),
        Halt::Steered(_) => unreachable!("a proof that is steered starts again"),
    }
}

fn halt(side: Side, stop: Stop) -> Halt {
    let subject = if side == Side::Source { "the source" } else { "the target" };
    Halt::Verdict(Verdict::not_proved(match stop {
        Stop::Steered(inputs) => return Halt::Steered(inputs),
        Stop::Unsupported(what) => format!("{subject} {what}"),
        Stop::TooLong => format!("{subject} runs too long to be unrolled; an annotation can give it smaller counts"),
    }))
}

impl<'m> Proof<'_, 'm> {
    fn for_all_counts(&mut self) -> Result<Verdict, Halt> {
        self.admit_zeros()?;
        (self.source.coverage, self.target.coverage, self.is_defined) = Default::default();
        let counts = self.parameters.counts().into_iter();
        let mut sweeps: Vec<Sweep> = counts.map(|(_, range)| Sweep { range, stride: 1 }).collect();
        let without_loops = self.source.turns().next().is_none().then_some(LANE_STEPS);
        let annotated = self.parameters.annotated_steps().filter(|&steps| steps <= LANE_STEPS);
        let (mut steps, mut last) = self.sweep(&sweeps, annotated.or(without_loops).unwrap_or(0))?;
        if self.source.turns().any(|turns| turns < 2) {
            for (position, sweep) in sweeps.iter_mut().enumerate() {
                sweep.stride = self.stride(&sweep.range, &last, position)?;
            }
        }
        let mut strided = None;
        if let Some(longest) = sweeps.iter().map(|sweep| sweep.stride).max().filter(|&stride| stride > 1) {
            let long_steps;
            (long_steps, last) = self.sweep(&sweeps, 0)?;
            let strides: Vec<usize> = sweeps.iter().map(|sweep| sweep.stride).collect();
            strided = Some(format!("and for {}", self.parameters.strided_bounds(long_steps, &strides).join(" with ")));
            // The values within one stride are the lengths of the loop's tail.
            if steps <= longest {
                sweeps.iter_mut().for_each(|sweep| sweep.stride = 1);
                steps = steps.max(self.sweep(&sweeps, longest + 1)?.0);
            }
        }
        let verdict = self.verdict(self.parameters.bounds(steps).into_iter().chain(strided).collect());
        if self.target.instructions().any(reads_address) {
            self.for_overlaps(&last)?;
        }
        Ok(verdict)
    }

    /// Proves the counts' first values, for the `wanted` steps and until the loops have gone round.
    ///
    /// Gives the number of steps, and the last values.
    fn sweep(&mut self, sweeps: &[Sweep], wanted: usize) -> Result<(usize, Vec<i128>), Halt> {
        let (mut steps, mut runs, mut entered, mut steps_to_enter, mut last) = (0, 0, 0, 0, Vec::new());
        loop {
            let mut shell = shell(sweeps, steps);
            if shell.is_empty() || steps >= 2 && runs + shell.len() > MOST_RUNS {
                return Ok((steps, last));
            }
            shell.iter().try_for_each(|values| self.for_counts(values, None))?;
            (steps, runs) = (steps + 1, runs + shell.len());
            last = shell.pop().expect("it is not empty");
            let loops: Vec<usize> = self.source.turns().chain(self.target.turns()).collect();
            let now_entered = loops.iter().filter(|&&turns| turns > 0).count();
            if now_entered > entered {
                (entered, steps_to_enter) = (now_entered, steps);
            }
            // The loop for the remainder of two joined turns never goes round.
            let has_had_time = entered == loops.len() && steps >= 2 * steps_to_enter;
            let has_gone_round = has_had_time || loops.iter().all(|&turns| turns > 1);
            let is_enough = has_gone_round && steps >= wanted || self.solver.size() > ENOUGH_GATES;
            if steps >= FEWEST_STEPS && is_enough || steps == MOST_STEPS.max(wanted) {
                return Ok((steps, last));
            }
        }
    }

    /// The least stride of one count, two of which take the source to a first or second turn that it has not had.
    ///
    /// Each bit of `n` steers `for (i = 0; i < n; i += 64)`, so neighbouring values would never give a second turn.
    fn stride(&mut self, range: &RangeInclusive<i128>, last: &[i128], position: usize) -> Result<usize, Halt> {
        let progress = |source: &Executor| source.turns().map(|turns| turns.min(2)).sum::<usize>();
        let (before, proved) = (progress(&self.source), self.source.coverage.clone());
        let mut values = last.to_vec();
        for stride in (1..=LONGEST_STRIDE.ilog2()).map(|power| 1 << power) {
            values[position] = range.start() + 2 * stride as i128;
            if values[position] <= last[position] {
                continue;
            } else if !range.contains(&values[position]) {
                break;
            }
            let run = self.run_source(&values, None, MOST_PROBED_WORK).map(drop);
            let has_progressed = progress(&self.source) > before;
            self.source.coverage = proved.clone();
            match run {
                Ok(()) if has_progressed => return Ok(stride),
                Ok(()) => {}
                Err(Stop::Steered(inputs)) => return Err(Halt::Steered(inputs)),
                Err(_) => break,
            }
        }
        Ok(1)
    }

    /// A count with no annotation starts at zero, unless the source then takes longer than it does for one.
    fn admit_zeros(&mut self) -> Result<(), Halt> {
        let counts = self.parameters.counts();
        let firsts: Vec<i128> = counts.iter().map(|(_, range)| *range.start()).collect();
        for (position, &(index, _)) in counts.iter().enumerate() {
            let parameter = &self.parameters.0[index];
            if !parameter.is_annotated() && !parameter.may_be_zero {
                let mut steps = firsts.clone();
                let work = self.run_source(&steps, None, MOST_WORK).map_err(|stop| halt(Side::Source, stop))?.1.work;
                steps[position] = 0;
                self.parameters.0[index].may_be_zero = self.run_source(&steps, None, work).is_ok();
            }
        }
        Ok(())
    }

    fn run_source(
        &mut self,
        steps: &[i128],
        overlap: Option<Overlap>,
        most_work: usize,
    ) -> Result<(Arguments, Outcome<'m>), Stop> {
        let arguments = self.parameters.arguments(self.solver.terms, &self.source.layout, steps, overlap)?;
        let outcome = self.source.run(&mut self.solver, &arguments.values, most_work)?;
        Ok((arguments, outcome))
    }

    /// Where buffers overlap, this only looks for faults.
    fn for_counts(&mut self, steps: &[i128], overlap: Option<Overlap>) -> Result<(), Halt> {
        let (arguments, mut given) =
            self.run_source(steps, overlap, MOST_WORK).map_err(|stop| halt(Side::Source, stop))?;
        let assumptions = [refinement::assumptions(&given), arguments.assumptions.clone()].concat();
        if assumptions.contains(&Bit::ZERO) {
            return Ok(());
        }
        let made =
            self.target.run(&mut self.solver, &arguments.values, MOST_WORK).map_err(|stop| halt(Side::Target, stop))?;
        let obligations = refinement::obligations((&mut self.source, &mut given), (&mut self.target, &made));
        let obligations = obligations.map_err(|stop| halt(Side::Target, stop))?.0;
        let rigour = if overlap.is_none() { Rigour::Proof } else { Rigour::Samples };
        if let Some((index, doubt)) =
            self.solver.check(&assumptions, &obligations.iter().map(|(_, each)| each).collect::<Vec<_>>(), rigour)?
        {
            let (fault, obligation) = &obligations[index];
            return Err(Halt::Verdict(match doubt {
                Doubt::Fails(model) => {
                    let Proof { solver, parameters, source, .. } = self;
                    Case { solver, model: &model, parameters, arguments: &arguments, source, outcome: &given }
                        .verdict(fault, obligation)
                }
                Doubt::Unconfirmed if matches!(fault, Fault::Differs(..) | Fault::Poison(_)) => Verdict::not_proved(
                    "no input was found that tells them apart, but a proof needs facts about floats, or about undefined behaviour elsewhere",
                ),
                Doubt::Unconfirmed => {
                    Verdict::not_proved("the target's accesses or divisions are not shown to be among the source's")
                }
                Doubt::TimedOut => Verdict::out_of_time(self.timeout),
            }));
        }
        if overlap.is_none() {
            self.is_defined = self.is_defined || self.solver.can_hold(&assumptions)?;
            self.footprint.include(&given.effects);
        }
        Ok(())
    }

    /// Tries the target's own checks for buffers that overlap. What that finds is a fault, but it proves nothing.
    fn for_overlaps(&mut self, steps: &[i128]) -> Result<(), Halt> {
        let most_gates = self.solver.size() + ENOUGH_GATES / 2;
        for overlap in self.footprint.overlaps(self.source.function) {
            match self.for_counts(steps, Some(overlap)) {
                Err(halt @ (Halt::Failed(_) | Halt::Verdict(Verdict::Refuted { .. }))) => return Err(halt),
                _ if self.solver.size() > most_gates => break,
                _ => {}
            }
        }
        Ok(())
    }

    /// All runs are proved. That says nothing if none of them was defined, or if none reached the work.
    fn verdict(&self, mut bounds: Vec<String>) -> Verdict {
        if !self.is_defined {
            return Verdict::not_proved("no input was found on which the source has no undefined behaviour");
        }
        if !bounds.is_empty() && self.source.turns().any(|turns| turns == 0) {
            return Verdict::not_proved(format!(
                "a loop is never entered for {}; an annotation can give other values",
                bounds.join(", ")
            ));
        }
        let is_writable = |object: &Object| matches!(object, Object::Variable { is_constant: false, .. });
        let sees_addresses = self.source.instructions().chain(self.target.instructions()).any(reads_address);
        let conditions = [
            (self.footprint.may_overlap(self.source.function), "buffers that do not overlap"),
            (sees_addresses, "one address for each buffer"),
            (self.solver.has_regrouped_floats(), "floats up to the regrouping that their flags allow"),
            (self.source.objects.all.values().any(is_writable), "variables as initialized"),
            (
                !bounds.is_empty() && self.source.turns().any(|turns| turns == 1),
                "with only one turn of a loop of the source",
            ),
            (
                !bounds.is_empty() && self.target.turns().any(|turns| turns == 0),
                "without entering one of the target's loops",
            ),
        ];
        bounds.extend(conditions.iter().filter(|(applies, _)| *applies).map(|(_, text)| text.to_string()));
        Verdict::Proved { bounds }
    }
}

/// The combinations in which some count is `step` strides past its first value, and none is further.
fn shell(sweeps: &[Sweep], step: usize) -> Vec<Vec<i128>> {
    let mut all = vec![Vec::new()];
    for Sweep { range, stride } in sweeps {
        let extended = |values: &Vec<i128>| {
            let own = range.clone().step_by(*stride).take(step + 1);
            own.map(|value| [&values[..], &[value]].concat()).collect::<Vec<_>>()
        };
        all = all.iter().flat_map(extended).collect();
    }
    let is_furthest = |(value, sweep): (&i128, &Sweep)| value - sweep.range.start() == (step * sweep.stride) as i128;
    all.retain(|values| step == 0 || values.iter().zip(sweeps).any(is_furthest));
    all
}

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
/// The counts are not raised beyond their fewest values once a proof has this many gates.
const ENOUGH_GATES: usize = 6 << 20;
/// Several counts are tried in all combinations. They are not raised beyond two values if that makes more than these.
const MOST_RUNS: usize = 150;
/// The most lanes that one run may compute.
const MOST_WORK: usize = 1 << 22;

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
        self.source.forget_runs();
        self.target.forget_runs();
        self.is_defined = false;
        let ranges: Vec<RangeInclusive<i128>> = self.parameters.counts().into_iter().map(|(_, range)| range).collect();
        let (mut steps, mut runs, mut entered, mut steps_to_enter) = (0, 0, 0, 0);
        loop {
            let shell = shell(&ranges, steps);
            if shell.is_empty() || steps >= 2 && runs + shell.len() > MOST_RUNS {
                break;
            }
            shell.iter().try_for_each(|values| self.for_counts(values, None))?;
            (steps, runs) = (steps + 1, runs + shell.len());
            let loops: Vec<(bool, bool)> = self.source.loops().chain(self.target.loops()).collect();
            let now_entered = loops.iter().filter(|&&(is_entered, _)| is_entered).count();
            if now_entered > entered {
                (entered, steps_to_enter) = (now_entered, steps);
            }
            // The loop for the remainder of two joined turns never goes round.
            let has_had_time = entered == loops.len() && steps >= 2 * steps_to_enter;
            let has_gone_round = has_had_time || loops.iter().all(|&(_, is_repeated)| is_repeated);
            let is_enough = has_gone_round || self.solver.size() > ENOUGH_GATES;
            if steps >= FEWEST_STEPS && is_enough || steps == MOST_STEPS {
                break;
            }
        }
        let verdict = self.verdict(self.parameters.bounds(steps));
        if self.target.instructions().any(reads_address) {
            self.for_overlaps(shell(&ranges, steps - 1).last().expect("it was run"))?;
        }
        Ok(verdict)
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
                Doubt::Unconfirmed if matches!(fault, Fault::Differs(_) | Fault::Poison(_)) => Verdict::not_proved(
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
        if !bounds.is_empty() && self.source.loops().any(|(is_entered, _)| !is_entered) {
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
                !bounds.is_empty() && self.target.loops().any(|(is_entered, _)| !is_entered),
                "without entering one of the target's loops",
            ),
        ];
        bounds.extend(conditions.iter().filter(|(applies, _)| *applies).map(|(_, text)| text.to_string()));
        Verdict::Proved { bounds }
    }
}

/// The combinations in which some count is `step` past its first value, and none is further.
fn shell(ranges: &[RangeInclusive<i128>], step: usize) -> Vec<Vec<i128>> {
    let mut all = vec![Vec::new()];
    for range in ranges {
        let extended = |values: &Vec<i128>| {
            range.clone().take(step + 1).map(|value| [&values[..], &[value]].concat()).collect::<Vec<_>>()
        };
        all = all.iter().flat_map(extended).collect();
    }
    all.retain(|values| {
        step == 0 || values.iter().zip(ranges).any(|(value, range)| value - range.start() == step as i128)
    });
    all
}

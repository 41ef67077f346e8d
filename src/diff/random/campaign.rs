//! Checking many programs, in batches.

use anyhow::{Error, Result};
use inkwell::context::Context;
use rayon::prelude::*;

use super::{generate::generate_for, program::Program};
use crate::{
    diff::{
        job::{Build, Code, Failure, Fault, Job, Lowering, Outcome, Plan, Tally},
        kernel,
        run::platform::Platform,
        supervisor,
    },
    llvm::{io, machine::Machine},
};

/// The programs that one child compiles together, in one build. A short run needs small batches to meet every kind of
/// build. Later ones are larger, as a child takes a while to start and to price its recipes.
const SMALL_BATCH: u64 = 25;
const SMALL_BATCHES: u64 = 40;
const LARGE_BATCH: u64 = 100;
/// The batches between two looks at the number of failures.
const ROUND: usize = 40;
/// A run stops once this many programs have failed: more would only repeat them.
const MOST_FAILURES: usize = 100;

/// What to run.
pub struct Campaign {
    pub programs: u64,
    pub platform: Platform,
    /// The batches take turns among these.
    pub machines: Vec<Machine>,
    /// What is off here is on in some batches.
    pub lowering: Lowering,
    pub plan: Plan,
}

/// What became of the programs that were run.
#[derive(Default)]
pub struct Summary {
    pub agreed: u64,
    /// Programs whose results were all poison.
    pub uncompared: u64,
    pub tally: Tally,
    pub(super) suspects: Vec<Suspect>,
}

/// A program that failed.
pub struct Suspect {
    pub number: u64,
    pub build: Build,
    pub failure: Failure,
}

impl Summary {
    pub fn failed(&self) -> usize {
        self.suspects.len()
    }
}

impl Campaign {
    /// `progress` hears how many more programs are done.
    pub fn run(&self, progress: &(impl Fn(u64) + Sync)) -> Result<Summary> {
        let (mut summary, mut batches) = (
            Summary::default(),
            0..(0..).find(|&batch| first_of(batch) >= self.programs).expect("batches go on for ever"),
        );
        while !batches.is_empty() && summary.failed() < MOST_FAILURES {
            let round: Vec<u64> = batches.by_ref().take(ROUND).collect();
            let run = |&batch: &u64| {
                let numbers = first_of(batch)..self.programs.min(first_of(batch + 1));
                let programs: Vec<Program> = numbers.clone().map(|number| self.program(number, None)).collect();
                let outcomes = check(&programs, &self.build(batch), Plan { shrink: false, ..self.plan })?;
                progress(programs.len() as u64);
                Ok(numbers.zip(outcomes).map(|(number, outcome)| (batch, number, outcome)).collect::<Vec<_>>())
            };
            for (batch, number, outcome) in round.par_iter().map(run).collect::<Result<Vec<_>>>()?.concat() {
                match outcome {
                    Outcome::Agrees(tally) => {
                        summary.agreed += 1;
                        summary.tally += tally;
                    }
                    Outcome::Failed(failure) if failure.kind != Fault::NothingCompared => {
                        summary.suspects.push(Suspect { number, build: self.build(batch), failure });
                    }
                    _ => summary.uncompared += 1,
                }
            }
        }
        Ok(summary)
    }

    pub(super) fn program(&self, number: u64, lanes: Option<u32>) -> Program {
        generate_for(self.platform, self.plan.seed, number, lanes)
    }

    /// The periods share no factor with each other, or with a likely number of machines, so every mix comes up.
    fn build(&self, batch: u64) -> Build {
        let asked = self.lowering;
        let lowering = Lowering {
            force_pack: asked.force_pack || batch % 7 % 2 == 1,
            no_unroll: asked.no_unroll,
            scalars: asked.scalars.or((batch % 11 % 3 == 1).then_some(true)),
            optimize_first: asked.optimize_first,
            optimize: asked.optimize || batch % 13 % 3 == 2,
            strict: true,
        };
        Build { machine: self.machines[batch as usize % self.machines.len()].clone(), code: Code::Lowered(lowering) }
    }
}

/// The number of a batch's first program.
fn first_of(batch: u64) -> u64 {
    SMALL_BATCH * batch.min(SMALL_BATCHES) + LARGE_BATCH * batch.saturating_sub(SMALL_BATCHES)
}

/// The outcome of each program in one build.
pub fn check(programs: &[Program], build: &Build, plan: Plan) -> Result<Vec<Outcome>> {
    let module: String =
        programs.iter().enumerate().map(|(index, program)| program.text(&format!("f{index}"))).collect();
    let context = Context::create();
    let parsed = io::parse(&context, module.as_bytes(), "random programs").map_err(Error::msg)?;
    let kernels = kernel::find((&parsed).into(), &module, "random programs")?;
    Ok(supervisor::run(&Job { module, is_source: false, kernels, builds: vec![build.clone()], plan })?.concat())
}

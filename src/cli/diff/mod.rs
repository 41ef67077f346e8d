//! `lanepack diff`: the differential runner.

pub mod account;
mod random;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::{Args, ValueHint};
use rayon::prelude::*;

use super::{
    Outcome, files,
    flags::{PassFlags, TargetFlags},
    given::GivenFlags,
    kernels::{KernelFile, RunFlags},
    progress,
};
use crate::diff::{
    job::{Build, Code, Depth, Job, Lowering},
    run::platform::Platform,
    supervisor,
};
use account::Account;

const EXAMPLES: &str = "\
Examples:
  lanepack diff kernel.c
  lanepack diff diff/ --target s390x --cpu z14
  lanepack diff kernel.ll --target nvptx64 --cpu sm_90
  lanepack diff kernel.ll --against rewritten.ll
  lanepack diff kernel.bc --arg n=1..512 --arg 'table=16 bytes'
  lanepack diff --random 5000

Counts and buffer sizes are found by trial. A comment can give them too:
  ; lanepack-args v1 @add: %a = 256 bytes, %out = 256 bytes, %blocks = 1..8";

const NO_DEVICE: &str = "nothing ran on a device: the lowered IR is evaluated, with models of the GPU's instructions\n";

/// The most kernels that one child compiles together.
const BATCH: usize = 64;

/// Run functions before and after lowering, and compare them lane by lane
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// C, C++, Zig, MLIR, or LLVM IR as text or bitcode, or folders of them
    #[arg(value_name = "FILE|DIR", value_hint = ValueHint::AnyPath)]
    #[arg(required_unless_present = "random")]
    paths: Vec<PathBuf>,

    /// Check this many random programs, in place of files
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    #[arg(conflicts_with_all = ["paths", "against", "function", "assignments"])]
    random: Option<u32>,

    /// The number of random inputs for each function, after the fixed ones [default: 32, or 6 with --random]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(..=100_000))]
    trials: Option<u32>,

    /// Check this file's functions of the same names, in place of lanepack's
    #[arg(long, value_name = "OTHER", value_hint = ValueHint::FilePath)]
    #[arg(conflicts_with_all = ["force_pack", "scalars", "no_unroll", "optimize_first", "optimize", "strict"])]
    against: Option<PathBuf>,

    /// Do not ask stock LLVM for a second opinion, which takes most of the time
    #[arg(long)]
    no_stock: bool,

    #[command(flatten)]
    run: RunFlags,

    #[command(flatten)]
    given: GivenFlags,

    #[command(flatten)]
    target: TargetFlags,

    #[command(flatten)]
    pass: PassFlags,

    /// Run the pass at the end of -O2, as for a source file
    #[arg(long, help_heading = "Lowering")]
    optimize_first: bool,

    /// Run -O2 after the pass
    #[arg(long, help_heading = "Lowering")]
    optimize: bool,

    /// Fail if an instruction stays narrow
    #[arg(long, help_heading = "Lowering")]
    strict: bool,
}

impl Arguments {
    fn lowering(&self) -> Lowering {
        let Arguments { optimize_first, optimize, strict, .. } = *self;
        Lowering { optimize_first, optimize, strict, ..Lowering::of(self.pass.options()) }
    }

    fn job(&self, file: &KernelFile) -> Result<Job> {
        let mut codes = match (&self.against, self.lowering()) {
            (Some(other), _) => vec![Code::Other(self.run.counterpart(file, other, &self.target.machine())?)],
            (None, forced @ Lowering { force_pack: true, .. }) => vec![Code::Lowered(forced)],
            (None, free) => vec![Code::Lowered(free), Code::Lowered(Lowering { force_pack: true, ..free })],
        };
        // To evaluate the source again would be no second opinion.
        codes.extend((!self.no_stock && !Platform::of(&file.triple)?.is_modelled()).then_some(Code::Stock));
        Ok(Job {
            module: file.module.clone(),
            is_source: file.is_source,
            kernels: file.kernels.clone(),
            builds: codes.into_iter().map(|code| Build { machine: file.machine.clone(), code }).collect(),
            plan: self.run.plan(Depth::Full, self.trials.unwrap_or(32)),
        })
    }
}

pub fn run(arguments: Arguments) -> Outcome {
    if let Some(programs) = arguments.random {
        let plan = arguments.run.plan(Depth::Quick, arguments.trials.unwrap_or(6));
        return random::run(programs.into(), &arguments.target.machine(), arguments.lowering(), plan);
    }
    let mut found = arguments.run.read_all(&arguments.paths, &arguments.target.machine())?;
    let assigned = arguments.given.apply(&mut found)?;
    ensure!(
        arguments.against.is_none() || found.len() == 1,
        "--against takes one file to compare with, not {}",
        found.len()
    );
    let jobs = found.iter().map(|file| arguments.job(file)).collect::<Result<Vec<_>>>()?;
    files::print(format!("seed {}\n", arguments.run.seed))?;
    if found.iter().any(|file| Platform::of(&file.triple).is_ok_and(Platform::is_modelled)) {
        files::print(NO_DEVICE)?;
    }

    let bar = progress::bar(jobs.iter().map(|job| job.kernels.len()).sum(), "functions");
    let run_job = |job| supervisor::run_in_batches(job, BATCH, &|done| bar.inc(done as u64));
    let outcomes = jobs.par_iter().map(run_job).collect::<Result<Vec<_>>>()?;
    drop(bar);

    let mut account = Account::new(arguments.against.as_deref(), arguments.run.sources.words());
    for (((file, job), outcomes), assigned) in found.iter().zip(&jobs).zip(outcomes).zip(assigned) {
        files::print(account.add_file(&file.name, job, &outcomes, &assigned))?;
    }
    account.conclude()
}

//! `lanepack verify FILE`: proofs of whole functions.

use std::{path::PathBuf, time::Duration};

use anyhow::{Result, ensure};
use clap::{ArgGroup, Args, ValueHint, value_parser};
use rayon::prelude::*;

use super::{account::Account, random};
use crate::{
    cli::{
        Outcome, Verdict,
        flags::{PassFlags, TargetFlags},
        given::GivenFlags,
        kernels::{self, KernelFile, Purpose},
        progress,
        sources::SourceFlags,
    },
    diff::{
        self,
        job::{Build, Code, Lowering},
    },
    prove::{self, Job},
    verify::Prover,
};

/// The flags that mean nothing without functions to prove.
const OF_FUNCTIONS: [&str; 8] =
    ["json", "target", "cpu", "features", "force_pack", "scalars", "no_scalars", "no_unroll"];

#[derive(Args)]
#[group(skip)]
#[command(group = ArgGroup::new("subjects").args(["paths", "random"]))]
#[command(group = ArgGroup::new("of_functions").args(OF_FUNCTIONS).multiple(true).requires("subjects"))]
#[command(group = ArgGroup::new("of_files").args(["against", "function", "assignments"]).multiple(true).requires("paths"))]
pub struct Arguments {
    /// Kernels, as `diff` takes them, or folders of them
    #[arg(value_name = "FILE|DIR", value_hint = ValueHint::AnyPath)]
    paths: Vec<PathBuf>,

    /// Prove this file's functions of the same names, in place of lanepack's
    #[arg(long, value_name = "OTHER", value_hint = ValueHint::FilePath)]
    #[arg(conflicts_with_all = ["force_pack", "scalars", "no_unroll", "random"])]
    against: Option<PathBuf>,

    /// Prove only the function with this name
    #[arg(long, value_name = "NAME", conflicts_with = "random")]
    function: Option<String>,

    #[command(flatten)]
    given: GivenFlags,

    /// Prove this many random programs, in place of files; only one that is refuted fails the run
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=1_000_000))]
    random: Option<u32>,

    /// The seed of the random programs
    #[arg(long, value_name = "N", default_value_t = diff::DEFAULT_SEED, requires = "random", conflicts_with = "paths")]
    seed: u64,

    /// Print the verdicts as JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    target: TargetFlags,

    #[command(flatten)]
    sources: SourceFlags,

    #[command(flatten)]
    pass: PassFlags,
}

impl Arguments {
    pub fn names_any(&self) -> bool {
        !self.paths.is_empty() || self.random.is_some()
    }

    fn job(&self, file: &KernelFile, timeout: Duration) -> Result<Job> {
        let code = match &self.against {
            Some(other) => {
                let other = kernels::read_other(
                    other,
                    file.name.as_ref(),
                    &self.target.machine(),
                    &self.sources,
                    Purpose::Prove,
                )?;
                Code::Other(file.counterpart(&other)?)
            }
            None => Code::Lowered(Lowering::of(self.pass.options())),
        };
        let build = Build { machine: file.machine.clone(), code };
        Ok(Job {
            module: file.module.clone(),
            is_source: file.is_source,
            kernels: file.kernels.clone(),
            build,
            timeout,
        })
    }
}

pub fn run(arguments: &Arguments, timeout: Duration) -> Outcome {
    let (machine, mut account) =
        (arguments.target.machine(), Account::new(arguments.against.as_deref(), Vec::new(), arguments.json));
    // Few proofs need Z3, but a verdict must not depend on whether it is there.
    Prover::new(timeout)?;
    if let Some(programs) = arguments.random {
        let lowering = Lowering::of(arguments.pass.options());
        return random::run(programs.into(), arguments.seed, &machine, lowering, timeout, account);
    }
    let mut found = kernels::read_all(
        &arguments.paths,
        &machine,
        arguments.function.as_deref(),
        &arguments.sources,
        Purpose::Prove,
    )?;
    arguments.given.apply(&mut found)?;
    ensure!(
        arguments.against.is_none() || found.len() == 1,
        "--against takes one file to compare with, not {}",
        found.len()
    );
    let jobs = found.iter().map(|file| arguments.job(file, timeout)).collect::<Result<Vec<_>>>()?;
    let functions = jobs.iter().map(|job| job.kernels.len()).sum();
    ensure!(functions > 0, "there is no function to prove in {}", arguments.paths[0].display());

    let bar = progress::bar(functions, "functions");
    let verdicts = jobs.par_iter().map(|job| prove::run(job, &|| bar.inc(1))).collect::<Result<Vec<_>>>()?;
    drop(bar);
    for ((file, job), verdicts) in found.iter().zip(&jobs).zip(verdicts) {
        job.kernels
            .iter()
            .zip(verdicts)
            .for_each(|(kernel, verdict)| account.add(&file.name, &kernel.name, &job.build, verdict));
    }
    account.print(true)?;
    Ok(if account.tally().proved == functions { Verdict::Success } else { Verdict::Finding })
}

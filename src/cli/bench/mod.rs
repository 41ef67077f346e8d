//! `lanepack bench`: users' kernels, checked and then timed.

mod table;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::{Args, ValueHint};

use super::{
    Outcome, Verdict, files,
    flags::PassFlags,
    given::GivenFlags,
    kernels::{KernelFile, RunFlags},
    progress,
};
use crate::{
    bench,
    diff::{
        job::{self, Build, Code, Depth, Failure, Job, Lowering},
        run::platform::Platform,
        supervisor,
    },
    llvm::machine::Machine,
};
use table::{Row, Status, Table};

const EXAMPLES: &str = "\
Examples:
  lanepack bench kernel.c
  lanepack bench kernel.c --against intrinsics.c
  lanepack bench kernel.bc --arg n=4096
  lanepack bench bench/workloads --cpu x86-64-v3 --json

Counts and buffer sizes are found by trial. A comment can give them too, and a range is timed at its last value:
  ; lanepack-args v1 @add: %a = 256 bytes, %out = 256 bytes, %blocks = 1..8";

/// The random inputs of the check that comes first.
const TRIALS: u32 = 8;
/// The most kernels that one child checks together.
const BATCH: usize = 16;

/// Check functions, then time them with and without lanepack
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// C, C++, Zig, MLIR, or LLVM IR as text or bitcode, or folders of them
    #[arg(value_name = "FILE|DIR", value_hint = ValueHint::AnyPath, required = true)]
    paths: Vec<PathBuf>,

    /// Race this file's functions of the same names, in place of stock LLVM's
    #[arg(long, value_name = "OTHER", value_hint = ValueHint::FilePath)]
    against: Option<PathBuf>,

    /// The CPU of functions that name none, such as x86-64-v3 [default: native]
    #[arg(long, value_name = "NAME")]
    cpu: Option<String>,

    /// The features of functions that name none, such as +avx2,-bmi2
    #[arg(long, value_name = "LIST", allow_hyphen_values = true)]
    features: Option<String>,

    /// Print JSON in place of a table
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    run: RunFlags,

    #[command(flatten)]
    given: GivenFlags,

    #[command(flatten)]
    pass: PassFlags,
}

impl Arguments {
    fn job(&self, file: &KernelFile, asked: &Machine) -> Result<Job> {
        let is_host = matches!(Platform::of(&file.triple)?, Platform::Host);
        ensure!(is_host, "{} is for '{}', and only code for this machine can be timed", file.name, file.triple);
        let rival = match &self.against {
            Some(other) => Code::Other(self.run.counterpart(file, other, asked)?),
            None => Code::Stock,
        };
        let codes = [Code::Lowered(Lowering::of(self.pass.options())), rival];
        Ok(Job {
            module: file.module.clone(),
            is_source: file.is_source,
            kernels: file.kernels.clone(),
            builds: codes.map(|code| Build { machine: file.machine.clone(), code }).into(),
            plan: self.run.plan(Depth::Quick, TRIALS),
        })
    }
}

pub fn run(arguments: Arguments) -> Outcome {
    let machine = Machine { triple: None, cpu: arguments.cpu.clone(), features: arguments.features.clone() };
    let mut found = arguments.run.read_all(&arguments.paths, &machine)?;
    arguments.given.apply(&mut found)?;
    let jobs = found.iter().map(|file| arguments.job(file, &machine)).collect::<Result<Vec<_>>>()?;

    let against = arguments.against.as_ref().map(|path| path.display().to_string());

    // One thing runs at a time, so that nothing of ours disturbs a measurement.
    let bar = progress::bar(jobs.iter().map(|job| job.kernels.len()).sum(), "functions");
    let mut functions = Vec::new();
    for (file, job) in found.iter().zip(&jobs) {
        for (kernel, checked) in job.kernels.iter().zip(supervisor::run_in_batches(job, BATCH, &|_| {})?) {
            let row = Row::new(&file.name, &kernel.name);
            functions.push(time(
                row,
                &job.with(std::slice::from_ref(kernel), &job.builds),
                &checked,
                against.as_deref(),
            )?);
            bar.inc(1);
        }
    }
    drop(bar);

    let has = |status| functions.iter().any(|row: &Row| row.status == status);
    let verdict = if has(Status::Timed) && !has(Status::Failed) { Verdict::Success } else { Verdict::Finding };
    let Machine { cpu, features, .. } = Platform::Host.complete(&machine);
    let table = Table { cpu, features, seed: arguments.run.seed, against, functions };
    files::print(if arguments.json { serde_json::to_string_pretty(&table)? + "\n" } else { table.to_string() })?;
    Ok(verdict)
}

/// Times the builds that gave the right results. `checked` has the lowered build's outcome, and then its rival's.
fn time(row: Row, job: &Job, checked: &[job::Outcome], against: Option<&str>) -> Result<Row> {
    let explain = |Failure { kind, detail }: &Failure| format!("{kind}\n{detail}");
    let (builds, note) = match checked {
        [job::Outcome::Skipped(why), _] => return Ok(row.untimed(Status::Skipped, why.clone())),
        [job::Outcome::Failed(ours), _] => return Ok(row.untimed(Status::Failed, explain(ours))),
        [_, job::Outcome::Failed(theirs)] => {
            // A race between two different functions would tell the user nothing.
            if let Some(other) = against {
                return Ok(row.untimed(Status::Failed, format!("{other} disagrees: {}", explain(theirs))));
            }
            (&job.builds[..1], Some(format!("stock LLVM disagrees: {}", explain(theirs))))
        }
        _ => (&job.builds[..], None),
    };
    Ok(match bench::measure(&job.with(&job.kernels, builds))? {
        Ok(measurement) => row.timed(measurement, note, against.is_some()),
        Err(why) => row.untimed(Status::Failed, format!("it could not be timed\n{why}")),
    })
}

//! Running a job in child processes. When one dies, the kernel to blame is found by halving.

use std::{ops::Range, time::Duration};

use anyhow::Result;
use rayon::prelude::*;

use super::{
    child::{self, Ending},
    job::{Event, Failure, Fault, Job, Outcome, Stage},
    kernel::Kernel,
    run::runtime,
};

/// The subcommand that calls [`super::worker::serve`].
const WORKER: &str = "diff-worker";

/// Like [`run`], on all cores, with at most `batch` kernels in a child. `progress` hears how many more are done.
pub fn run_in_batches(job: &Job, batch: usize, progress: &(impl Fn(usize) + Sync)) -> Result<Vec<Vec<Outcome>>> {
    let run_batch = |kernels: &[Kernel]| run(&job.with(kernels, &job.builds)).inspect(|_| progress(kernels.len()));
    Ok(job.kernels.par_chunks(batch).map(run_batch).collect::<Result<Vec<_>>>()?.concat())
}

/// Gives each kernel's outcome in each build.
pub fn run(job: &Job) -> Result<Vec<Vec<Outcome>>> {
    let mut outcomes = vec![vec![None; job.builds.len()]; job.kernels.len()];
    let mut pending = vec![(0..job.kernels.len(), 0..job.builds.len())];
    while let Some((kernels, builds)) = pending.pop() {
        if kernels.is_empty() || builds.is_empty() {
            continue;
        }
        let Some((build, failure)) = attempt(job, kernels.clone(), builds.clone(), &mut outcomes)? else { continue };
        pending.push((kernels.clone(), build + 1..builds.end));
        // Each half that holds a kernel which hangs would cost the whole time limit again.
        let part = if matches!(failure.kind, Fault::TimedOut(_)) { 1 } else { kernels.len().div_ceil(2) };
        if kernels.len() == 1 {
            outcomes[kernels.start][build] = Some(verdict(failure));
        } else {
            pending.extend(
                kernels.clone().step_by(part).map(|start| (start..kernels.end.min(start + part), build..build + 1)),
            );
        }
    }
    let finished = |outcome: Option<Outcome>| outcome.expect("a child that finishes reports every kernel");
    Ok(outcomes.into_iter().map(|row| row.into_iter().map(finished).collect()).collect())
}

/// A routine that the runner lacks says nothing about the kernel.
fn verdict(failure: Failure) -> Outcome {
    match runtime::missing_in(&failure.detail).filter(|_| failure.kind == Fault::Broke(Stage::Linking)) {
        Some(routine) => Outcome::Skipped(format!("its code calls compiler-rt's {routine}, which is not linked in")),
        None => Outcome::Failed(failure),
    }
}

/// Runs one child. If it does not finish, gives the build that it was at, and why.
fn attempt(
    job: &Job,
    kernels: Range<usize>,
    builds: Range<usize>,
    outcomes: &mut [Vec<Option<Outcome>>],
) -> Result<Option<(usize, Failure)>> {
    let part = job.with(&job.kernels[kernels.clone()], &job.builds[builds.clone()]);
    let (mut current, mut doing) = (builds.start, Stage::Evaluating);
    let ending = child::run(WORKER, &part, |event| {
        match event {
            Event::Began { build, stage } => (current, doing) = (builds.start + build, stage),
            Event::Done { build, kernel, outcome } => {
                outcomes[kernels.start + kernel][builds.start + build] = Some(outcome)
            }
        }
        match doing {
            // The evaluator has a limit of its own, and a child needs a moment to stop its emulator.
            Stage::Evaluating => Duration::MAX,
            Stage::Running => job.plan.timeout.saturating_add(Duration::from_secs(2)),
            _ => job.plan.timeout,
        }
    })?;
    let failure = match ending {
        Ending::Finished => return Ok(None),
        Ending::Broke(detail) => Failure { kind: Fault::Broke(doing), detail },
        Ending::TimedOut => Failure { kind: Fault::TimedOut(doing), detail: job.plan.out_of_time() },
    };
    Ok(Some((current, failure)))
}

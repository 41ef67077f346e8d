//! Running a job in child processes, so that a proof can be stopped, and a crash of the pass spoils one verdict.

use std::time::{Duration, Instant};

use anyhow::Result;
use rayon::prelude::*;

use super::job::{Event, Job, Verdict};
use crate::diff::{
    child::{self, Ending},
    kernel::Kernel,
};

/// The subcommand that calls [`super::serve`].
const WORKER: &str = "verify-worker";
/// The most kernels that one child lowers together.
const BATCH: usize = 128;

/// Gives each kernel's verdict, and how long its proof took. `progress` hears of each as it comes.
pub fn run(job: &Job, progress: &(impl Fn() + Sync)) -> Result<Vec<(Verdict, Duration)>> {
    let batches = job.kernels.par_chunks(BATCH).map(|kernels| run_batch(job, kernels, progress));
    Ok(batches.collect::<Result<Vec<_>>>()?.concat())
}

fn run_batch(job: &Job, kernels: &[Kernel], progress: &impl Fn()) -> Result<Vec<(Verdict, Duration)>> {
    let mut verdicts = Vec::new();
    while verdicts.len() < kernels.len() {
        let rest = &kernels[verdicts.len()..];
        let part = Job { kernels: rest.to_vec(), module: job.module.clone(), build: job.build.clone(), ..*job };
        let (mut is_lowering, mut start) = (true, Instant::now());
        let ending = child::run(WORKER, &part, |event| {
            match event {
                Event::Lowering => {}
                Event::Proving => (is_lowering, start) = (false, Instant::now()),
                Event::Done(verdict) => {
                    verdicts.push((verdict, start.elapsed()));
                    progress();
                }
            }
            job.timeout
        })?;
        let verdict = match ending {
            _ if verdicts.len() == kernels.len() => break,
            // The kernel that the pass fails on is found by halving.
            _ if is_lowering && rest.len() > 1 => {
                for half in rest.chunks(rest.len().div_ceil(2)) {
                    verdicts.extend(run_batch(job, half, progress)?);
                }
                break;
            }
            Ending::TimedOut => Verdict::out_of_time(job.timeout),
            Ending::Broke(words) => {
                Verdict::not_proved(format!("{} failed: {words}", if is_lowering { "the pass" } else { "the prover" }))
            }
            Ending::Finished => unreachable!("a child that finishes reports every kernel"),
        };
        verdicts.push((verdict, start.elapsed()));
        progress();
    }
    Ok(verdicts)
}

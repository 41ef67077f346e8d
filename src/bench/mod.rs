//! Timing a kernel as stock LLVM compiles it and as lanepack does. It is called as the differential runner calls it.

pub mod worker;

use std::time::Duration;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::diff::{
    child::{self, Ending},
    job::Job,
};

/// The subcommand that calls [`worker::serve`].
const WORKER: &str = "bench-worker";

/// The figures for one build of one kernel. The fields are those of the JSON.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Figures {
    /// For one call.
    pub nanoseconds: f64,
    pub gigabytes_per_second: f64,
    pub instructions: usize,
    /// The pass, if it runs, and LLVM's code generator.
    pub compile_milliseconds: f64,
}

#[derive(Serialize, Deserialize)]
enum Event {
    /// The child is still getting on.
    Stepped,
    /// For each build of the job.
    Measured(Vec<Figures>),
}

/// Times each build of a job that has one kernel, in a child process. The inner error says why that did not finish.
pub fn measure(job: &Job) -> Result<Result<Vec<Figures>, String>> {
    let mut figures = Vec::new();
    let hear = |event| -> Duration {
        if let Event::Measured(all) = event {
            figures = all;
        }
        job.plan.timeout
    };
    Ok(match child::run(WORKER, job, hear)? {
        Ending::Finished => Ok(figures),
        Ending::Broke(why) => Err(why),
        Ending::TimedOut => Err(job.plan.out_of_time()),
    })
}

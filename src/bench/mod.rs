//! Timing a kernel as stock LLVM compiles it and as lanepack does. It is called as the differential runner calls it.

mod event;
pub mod worker;

use std::time::Duration;

use anyhow::Result;

use crate::diff::{
    child::{self, Ending},
    job::Job,
};
use event::Event;
pub use event::{Argument, Figures, Measurement};

/// The subcommand that calls [`worker::serve`].
const WORKER: &str = "bench-worker";

/// Times each build of a job that has one kernel, in a child process. The inner error says why that did not finish.
pub fn measure(job: &Job) -> Result<Result<Measurement, String>> {
    let mut measurement = Measurement::default();
    let hear = |event| -> Duration {
        if let Event::Measured(all) = event {
            measurement = all;
        }
        job.plan.timeout
    };
    Ok(match child::run(WORKER, job, hear)? {
        Ending::Finished => Ok(measurement),
        Ending::Broke(why) => Err(why),
        Ending::TimedOut => Err(job.plan.out_of_time()),
    })
}

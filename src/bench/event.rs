//! What the child that times a kernel tells its parent.

use serde::{Deserialize, Serialize};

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
pub enum Event {
    /// The child is still getting on.
    Stepped,
    Measured(Measurement),
}

#[derive(Default, Serialize, Deserialize)]
pub struct Measurement {
    /// For each build of the job.
    pub figures: Vec<Figures>,
    pub arguments: Vec<Argument>,
}

/// A scalar or a buffer of the run that was timed. The fields are those of the JSON.
#[derive(Serialize, Deserialize)]
pub struct Argument {
    /// Such as `%n`.
    pub name: String,
    /// As `--arg` takes it, such as `64` or `256 bytes`.
    pub value: String,
}

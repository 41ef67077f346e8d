//! What a child process is asked to prove, and what it answers.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::diff::{job::Build, kernel::Kernel};

/// Kernels of one module, each to be proved in one build.
#[derive(Clone, Serialize, Deserialize)]
pub struct Job {
    /// The module, as text.
    pub module: String,
    /// Whether that is a front end's raw output, which the pass gets at the end of `-O2`.
    pub is_source: bool,
    pub kernels: Vec<Kernel>,
    pub build: Build,
    /// The longest that the pass, or the proof of one kernel, may take.
    pub timeout: Duration,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "verdict", rename_all = "snake_case")]
pub enum Verdict {
    /// For every input within the bounds, such as `%n = 1..5`.
    Proved {
        bounds: Vec<String>,
    },
    /// The arguments are as `--arg` takes them.
    Refuted {
        fault: String,
        arguments: Vec<String>,
        /// Where a pointer has to point, if that is into another's buffer. `diff` cannot replay that.
        #[serde(skip_serializing_if = "Option::is_none")]
        overlap: Option<String>,
    },
    NotProved {
        reason: String,
    },
}

impl Verdict {
    pub fn not_proved(reason: impl Into<String>) -> Verdict {
        Verdict::NotProved { reason: reason.into() }
    }

    pub fn out_of_time(timeout: Duration) -> Verdict {
        Verdict::not_proved(format!("it was stopped after {} s; --timeout sets the limit", timeout.as_secs()))
    }
}

/// One line of a child's output. Verdicts come in the order of the kernels.
#[derive(Serialize, Deserialize)]
pub enum Event {
    Lowering,
    Proving,
    Done(Verdict),
}

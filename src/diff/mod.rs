//! The differential runner: it compares machine code with what a kernel's IR means.
//!
//! ```text
//!            eval, fit, inputs, reference
//!            .-------------------------> expected image --.
//!   kernel --                                              mismatch
//!            '-------------------------> actual image ----'
//!              harness, the pass, LLVM, run
//! ```
//!
//! A [`job`] names kernels and builds. The [`supervisor`] hands it to a [`worker`] in a child process, which does all
//! of the above.

pub mod annotation;
pub mod child;
pub mod eval;
pub mod fit;
pub mod harness;
pub mod image;
pub mod inputs;
pub mod job;
pub mod kernel;
mod mismatch;
pub mod pairs;
pub mod random;
pub mod reference;
pub mod run;
pub mod supervisor;
pub mod trial;
pub mod worker;

use std::time::Duration;

pub use annotation::sigil;

pub const DEFAULT_SEED: u64 = 1;
pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);

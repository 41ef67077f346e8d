//! Proofs of whole functions: that the *target*, which the pass emitted, refines the *source*, which it was given.
//!
//! ```text
//!   source --.                                      .-- proved
//!             execute -> terms -> refinement -> solve
//!   target --'                                      '-- counterexample
//! ```
//!
//! Both are read as IR, and nothing that the pass knows is used. [`proof`] runs them on the same [`arguments`], for each
//! value of their counts. A [`job`] names kernels and a build; the [`supervisor`] hands it to a [`worker`] in a child
//! process. docs/guarantees.md says what a proof covers.

mod arguments;
mod counterexample;
mod execute;
mod footprint;
mod job;
mod proof;
mod refinement;
mod solve;
mod supervisor;
mod terms;
mod worker;

pub use job::{Job, Verdict};
pub use supervisor::run;
pub use worker::serve;

//! Checks of the recipes: docs/guarantees.md says how far each goes.
//!
//! ```text
//! tasks -> recipes -> claim -> period -> circuit -> slices -+-> search: every input
//!                       |                                   '-> prover: Z3
//!                       '-> trial: one run, which `listing` shows
//! ```
//!
//! [`scalars`] checks the rules for odd-width scalars, and [`compiled`] runs the pass's own output.

mod checker;
pub mod circuit;
pub mod claim;
pub mod compiled;
pub mod listing;
mod period;
mod prover;
pub mod recipes;
pub mod scalars;
mod search;
mod smt;
mod subject;
mod tasks;
#[cfg(test)]
mod tests;
pub mod trial;
mod types;

pub use checker::Means;
pub use prover::{Answer, Prover, Query};
pub use subject::Subject;

use std::iter::Sum;

use rustc_hash::FxHashSet;

/// The outcome for one operation at one width.
#[derive(Default)]
pub struct Checked {
    pub tally: Tally,
    /// The recipes that were candidates.
    pub exercised: FxHashSet<&'static str>,
    /// The first of each recipe or rule.
    pub failures: Vec<Failure>,
}

/// How much was checked.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tally {
    pub graphs: u64,
    pub slices: u64,
    pub cases: u64,
    /// Slices with too many inputs to try them all.
    pub sampled: u64,
    /// Slices, or scalar rules, that Z3 proved.
    pub proved: u64,
    /// Slices that Z3 was not asked about.
    pub unproved: u64,
}

impl Sum for Tally {
    fn sum<I: Iterator<Item = Tally>>(tallies: I) -> Tally {
        tallies.fold(Tally::default(), |sum, next| Tally {
            graphs: sum.graphs + next.graphs,
            slices: sum.slices + next.slices,
            cases: sum.cases + next.cases,
            sampled: sum.sampled + next.sampled,
            proved: sum.proved + next.proved,
            unproved: sum.unproved + next.unproved,
        })
    }
}

#[derive(Debug)]
pub struct Failure {
    pub title: String,
    /// Whole lines.
    pub detail: String,
}

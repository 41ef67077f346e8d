//! Deciding whether bits of the circuit are equal.
//!
//! ```text
//! circuit -> reduce -> graph -> check -> slices -> every value, a diagram, or Z3
//!               |        '- truth: each function of few inputs is one gate
//!               |- sums, numbers, algebra: equal sums are the same gates
//!               |- extremes, factors: so are minima, maxima and products of the same lanes
//!               '- opaque, regroup: and float operations on the same operands
//! ```
//!
//! Samples only suggest what may be equal. Gates are merged, and goals accepted, on a proof alone.

mod algebra;
mod check;
mod diagram;
mod extremes;
mod factors;
mod graph;
mod numbers;
mod opaque;
mod polynomial;
mod reduce;
mod regroup;
mod slices;
mod sums;
#[cfg(all(test, feature = "z3-tests"))]
mod tests;
mod truth;

pub use check::{Doubt, Model, Obligation, Rigour};
pub use reduce::Solver;

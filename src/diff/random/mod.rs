//! Random programs: made from a seed, checked in batches, and shrunk when they fail.
//!
//! A program depends only on the seed and its number, and its build only on its batch. So a longer run repeats a
//! shorter one.

mod builder;
mod campaign;
mod findings;
mod generate;
mod print;
mod program;
mod shape;
mod shrink;
mod steps;

pub use campaign::Campaign;
pub use findings::Finding;
pub use generate::generate;

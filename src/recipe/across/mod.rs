//! Recipes that move lanes, or combine them.

pub mod element;
pub mod reduce;
pub mod shuffle;
pub mod sum;
mod tally;

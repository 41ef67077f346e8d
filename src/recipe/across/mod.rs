//! Recipes that move lanes, or combine them.

pub mod dot;
pub mod element;
pub mod lookup;
pub mod reduce;
pub mod shuffle;
pub mod sum;
mod tally;
pub mod word_dot;

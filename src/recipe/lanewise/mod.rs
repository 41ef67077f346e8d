//! Recipes that compute each word of the result from the same word of each operand.

pub mod arithmetic;
pub mod bits;
pub mod bytewise;
pub mod compare;
pub mod divide;
pub mod lookup;
pub mod native;
pub mod pairs;
pub mod promote;
pub mod saturate;
pub mod shift;

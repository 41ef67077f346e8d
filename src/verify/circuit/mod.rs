//! A claim as a circuit of gates, which can be cut into small slices, run on 64 cases at once, and given to Z3.
//!
//! Gates fold constants and are shared. So moves and masks become wiring, a carry that a mask stops is gone, and most
//! lanes turn out to depend on their own fields alone, in the same way as every other lane.

mod builder;
mod carrier;
mod domain;
mod fence;
mod float;
mod gate;
mod goals;
mod number;
mod simulate;
mod slice;
mod spell;
#[cfg(test)]
mod tests;

pub use builder::Circuit;
pub use fence::Findings;
pub use gate::{Bit, Bits, Cell, Gate, Source};
pub use goals::Goals;
pub use number::{constant, resized};
pub use simulate::{Column, transposed};
pub use slice::{Cutter, Goal, Slice};

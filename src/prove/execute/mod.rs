//! Turning a function into bits of the circuit, by running it on symbols.
//!
//! This reads IR as `diff`'s evaluator does, with poison for each lane and for each bit of memory. It takes layouts,
//! addresses and fixed moves from that evaluator, and the value of each operation from [`crate::verify::circuit`].

mod access;
mod across;
mod constants;
mod effects;
mod fields;
mod float;
mod instructions;
mod integer;
mod memory;
mod operation;
mod routine;
mod run;
#[cfg(test)]
mod tests;
mod value;

pub use access::pointer;
pub use effects::Effects;
pub use fields::lane_of;
pub use memory::{Cell, Object, Place};
pub use routine::reads_address;
pub use run::{Executor, Outcome};
pub use value::{Lane, Lanes, Side, Stop};

//! The reference: an evaluator of LLVM IR that follows the LangRef and shares no code with the pass or its recipes.
//!
//! Poison is tracked for each lane of a value and for each bit of memory. Wherever LLVM allows more than one result,
//! the lane counts as poison too, so what the evaluator calls known is what every right compiler gives.
//!
//! A lane also remembers which field of the input it came from. So when an over-wide shift or a division by zero
//! spoils a run, the evaluator can name the change to the input that would cure it.

mod access;
mod across;
mod bits;
mod decode;
mod estimate;
mod float;
mod flow;
mod format;
mod gpu;
mod integer;
mod lane;
mod lanewise;
mod memory;
mod notes;
mod operands;
mod operation;
mod program;
mod shape;

pub use bits::{Order, bytes_of};
pub use estimate::Estimate;
pub use lane::{Cure, Lane};
pub use lanewise::Lanewise;
pub use memory::{AlignedAddress, Memory, Object, Usage};
pub use notes::{MOST_WORK, Notes, Stop};
pub use operation::{Operation, name_of};
pub use program::Program;
pub use shape::{Kind, LARGEST_OBJECT, Layout, Leaf, Shape};

//! lanepack compiles LLVM's vectors of sub-byte integers to packed SWAR code.

#[doc(hidden)]
pub mod cli;
mod llvm;
mod pass;

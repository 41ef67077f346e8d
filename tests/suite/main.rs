//! Tests of the product as users meet it: the command, the plugin and the library.

mod assembly;
mod back_ends;
mod bad_input;
mod cases;
mod command;
mod intrinsics;
mod kernel;
mod memory;
mod scalars;
mod setup;
mod stress;
mod support;

//! Tests of the product as users meet it: the command, the plugin and the library.

mod bad_input;
mod command;
mod intrinsics;
mod kernel;
mod memory;
mod scalars;
mod setup;
mod support;

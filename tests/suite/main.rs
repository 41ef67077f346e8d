//! Tests of the product as users meet it: the command, the plugin and the library.

mod assembly;
mod back_ends;
mod bad_input;
mod bench;
mod cases;
mod choices;
mod command;
mod diff;
mod diff_faults;
mod diff_targets;
mod explain;
mod front_ends;
mod idioms;
mod intrinsics;
mod kernel;
mod lookups;
mod memory;
mod plugin;
mod reports;
mod scalars;
mod setup;
mod stress;
mod support;
mod unusual_ir;
mod verify;

//! The command line. Not part of the library's API.

use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// Compiles LLVM's vectors of sub-byte integers to packed SWAR code.
#[derive(Parser)]
#[command(version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {}

/// Runs the command that the process was started with.
pub fn main() -> ExitCode {
    match Arguments::parse().command {}
}

//! The command line. Not part of the library's API.
//!
//! Each subcommand is a module with an `Arguments` and a `run` that gives an [`Outcome`].

mod files;
mod flags;
mod lower;
mod outcome;

use std::{process::ExitCode, sync::LazyLock};

use clap::{Parser, Subcommand};

use outcome::{Outcome, Verdict};

static VERSION: LazyLock<String> =
    LazyLock::new(|| format!("{} (LLVM {})", env!("CARGO_PKG_VERSION"), crate::llvm::version()));

/// Compiles LLVM's vectors of sub-byte integers to packed SWAR code.
#[derive(Parser)]
#[command(name = "lanepack", version = VERSION.as_str())]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Lower(lower::Arguments),
}

/// Runs the command that the process was started with.
pub fn main() -> ExitCode {
    outcome::conclude(|| match Arguments::parse().command {
        Command::Lower(arguments) => lower::run(arguments),
    })
}

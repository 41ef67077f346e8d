//! The command line. Not part of the library's API.
//!
//! Each subcommand is a module with an `Arguments` and a `run` that gives an [`Outcome`].

mod bench;
mod build;
mod completions;
mod count;
mod diff;
mod explain;
mod files;
mod flags;
mod given;
mod kernels;
mod lower;
mod outcome;
mod plugin_path;
mod progress;
mod report;
mod sources;
mod verify;

use std::{process::ExitCode, sync::LazyLock};

use clap::{Parser, Subcommand};

use outcome::{Outcome, Verdict};

static VERSION: LazyLock<String> =
    LazyLock::new(|| format!("{} (LLVM {})", env!("CARGO_PKG_VERSION"), crate::llvm::version()));

const EXAMPLES: &str = "\
Examples:
  lanepack build kernel.c -o kernel.o
  lanepack lower kernel.ll -S --cpu x86-64-v3
  lanepack lower kernel.ll --report text
  clang-22 -O2 -fpass-plugin=\"$(lanepack plugin-path)\" -c kernel.c

Exit codes: 0 for success, 1 for a finding, 2 for bad input or usage.";

/// Compiles LLVM's vectors of sub-byte integers to packed SWAR code.
#[derive(Parser)]
#[command(name = "lanepack", version = VERSION.as_str(), after_help = EXAMPLES)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Build(build::Arguments),
    Lower(lower::Arguments),
    Diff(diff::Arguments),
    Bench(bench::Arguments),
    Verify(verify::Arguments),
    Explain(explain::Arguments),
    PluginPath(plugin_path::Arguments),
    Completions(completions::Arguments),
    #[command(hide = true)]
    CountInstructions(count::Arguments),
    #[command(hide = true)]
    DiffWorker,
    #[command(hide = true)]
    BenchWorker,
    #[command(hide = true)]
    VerifyWorker,
}

/// Runs the command that the process was started with.
pub fn main() -> ExitCode {
    outcome::conclude(|| match Arguments::parse().command {
        Command::Build(arguments) => build::run(arguments),
        Command::Lower(arguments) => lower::run(arguments),
        Command::Diff(arguments) => diff::run(arguments),
        Command::Bench(arguments) => bench::run(arguments),
        Command::Verify(arguments) => verify::run(arguments),
        Command::Explain(arguments) => explain::run(arguments),
        Command::PluginPath(arguments) => plugin_path::run(arguments),
        Command::Completions(arguments) => completions::run(arguments),
        Command::CountInstructions(arguments) => count::run(arguments),
        Command::BenchWorker => crate::bench::worker::serve().map(|()| Verdict::Success),
        Command::VerifyWorker => crate::prove::serve().map(|()| Verdict::Success),
        Command::DiffWorker => crate::diff::worker::serve().map(|()| Verdict::Success),
    })
}

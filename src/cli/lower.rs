//! `lanepack lower`: the standalone rewriter.

use std::{
    io::{self, IsTerminal},
    path::PathBuf,
};

use anyhow::ensure;
use clap::{Args, ValueHint};
use inkwell::context::Context;

use super::{
    Outcome, Verdict, files,
    flags::{PassFlags, TargetFlags},
    outcome,
};
use crate::{
    llvm::{Module, machine},
    rewrite::rewrite,
};

const EXAMPLES: &str = "\
Examples:
  lanepack lower kernel.ll -S --cpu x86-64-v3
  lanepack lower kernel.bc -o kernel.bc --strict
  mlir-translate-22 --mlir-to-llvmir kernel.mlir | lanepack lower - --cpu native | llc-22";

/// Rewrite a module so that its narrow vectors run as packed code
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// LLVM IR, as text or bitcode; - is standard input
    #[arg(value_name = "IN", value_hint = ValueHint::FilePath)]
    input: PathBuf,

    /// Where to write; - is standard output
    #[arg(short, long, value_name = "OUT", default_value = "-", value_hint = ValueHint::FilePath)]
    output: PathBuf,

    /// Write text rather than bitcode
    #[arg(short = 'S')]
    text: bool,

    /// Fail, and write nothing, if an instruction stays narrow
    #[arg(long)]
    strict: bool,

    #[command(flatten)]
    target: TargetFlags,

    #[command(flatten)]
    pass: PassFlags,
}

pub fn run(arguments: Arguments) -> Outcome {
    let context = Context::create();
    let module = files::read_module(&context, &arguments.input, &arguments.target.machine())?;
    ensure!(
        arguments.text || !files::is_standard_stream(&arguments.output) || !io::stdout().is_terminal(),
        "will not write bitcode to a terminal; use -S for text, or -o to name a file"
    );
    let triple = Module::from(&module).triple();
    if let Some(asked) = arguments.target.target.filter(|asked| !machine::same_architecture(asked, &triple)) {
        outcome::warning(format_args!("--target {asked} has no effect, as the module names '{triple}'"));
    }

    let (output, _) = rewrite(&module, arguments.pass.options(), arguments.text)?;
    if arguments.strict && !output.missed.is_empty() {
        for missed in &output.missed {
            outcome::error(format_args!("left narrow: {missed}"));
        }
        return Ok(Verdict::Finding);
    }
    files::write(&arguments.output, &output.module)?;
    Ok(Verdict::Success)
}

//! `lanepack lower`: the standalone rewriter.

use std::{
    io::{self, IsTerminal, Write},
    path::PathBuf,
    time::Duration,
};

use anyhow::ensure;
use clap::{Args, ValueEnum, ValueHint};
use inkwell::context::Context;

use super::{
    Outcome, Verdict, files,
    flags::{PassFlags, TargetFlags},
    outcome,
    report::{Format, Summary},
    sources::{self, SourceFlags},
};
use crate::{
    llvm::{Module, harness, io::to_bitcode, machine},
    pass::{Inspection, Options, Stage, pipeline},
    rewrite::rewrite,
};

const EXAMPLES: &str = "\
Examples:
  lanepack lower kernel.c -S --cpu x86-64-v3
  lanepack lower kernel.bc -o kernel.bc --strict
  lanepack lower kernel.ll --target aarch64-linux-gnu --report text
  mlir-translate-22 --mlir-to-llvmir kernel.mlir | lanepack lower - --cpu native | llc-22";

/// Rewrite a module so that its narrow vectors run as packed code
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// C, C++, Zig, MLIR, or LLVM IR as text or bitcode; - is IR on standard input
    #[arg(value_name = "IN", value_hint = ValueHint::FilePath)]
    input: PathBuf,

    /// Where to write the module; - is standard output [default: -, or nowhere with --report or --dump]
    #[arg(short, long, value_name = "OUT", value_hint = ValueHint::FilePath)]
    output: Option<PathBuf>,

    /// Write text rather than bitcode
    #[arg(short = 'S')]
    text: bool,

    /// Fail, and write no module, if an instruction stays narrow
    #[arg(long)]
    strict: bool,

    /// Print what was lowered, what was left and why, and machine instructions before and after
    #[arg(long, value_name = "FORMAT")]
    report: Option<Format>,

    /// How long the report waits for LLVM to compile the functions whose instructions it counts
    #[arg(long, value_name = "SECONDS", default_value_t = 20, requires = "report")]
    report_timeout: u32,

    /// Print one of the pass's own IRs for each function that it lowers
    #[arg(long, value_name = "STAGE", conflicts_with = "report")]
    dump: Option<Dump>,

    /// Run every expression that the rewrite rules find against the source's, whether it is chosen or not
    #[arg(long)]
    check_rules: bool,

    #[command(flatten)]
    target: TargetFlags,

    #[command(flatten)]
    sources: SourceFlags,

    #[command(flatten)]
    pass: PassFlags,
}

#[derive(Clone, Copy, ValueEnum)]
enum Dump {
    /// Each value, with its range and the equal expressions that the rules found
    Lanes,
    /// The expression, recipe and form chosen for each value, with their costs and what they beat
    Plan,
    /// The machine operations
    Carriers,
}

impl From<Dump> for Stage {
    fn from(dump: Dump) -> Stage {
        match dump {
            Dump::Lanes => Stage::Lanes,
            Dump::Plan => Stage::Plan,
            Dump::Carriers => Stage::Carriers,
        }
    }
}

pub fn run(arguments: Arguments) -> Outcome {
    let Arguments {
        input,
        output,
        text,
        strict,
        report: format,
        report_timeout,
        dump,
        check_rules,
        target,
        sources,
        pass,
    } = arguments;
    // A report or a dump takes standard output, unless the module is sent there by name.
    let destination = output.or_else(|| (format.is_none() && dump.is_none()).then(|| "-".into()));
    let module_to_stdout = destination.as_deref().is_some_and(files::is_standard_output);

    let context = Context::create();
    let (module, is_source) = match sources::read(&context, &input, &target.machine(), &sources.flags())? {
        Some(source) => (source.module, true),
        None => (files::read_module(&context, &input, &target.machine())?, false),
    };
    ensure!(
        text || !module_to_stdout || !io::stdout().is_terminal(),
        "will not write bitcode to a terminal; use -S for text, or -o to name a file"
    );
    let triple = Module::from(&module).triple();
    if let Some(asked) = target.target.filter(|asked| !machine::same_architecture(asked, &triple)) {
        outcome::warning(format_args!("--target {asked} has no effect, as the module names '{triple}'"));
    }

    let stock = format.map(|format| anyhow::Ok((format, without_lanepack(&module, is_source)?))).transpose()?;
    let inspection = Inspection { dump: dump.map(Stage::from), check_rules };
    let options = Options { inspection, ..pass.options() };
    let pipeline = if is_source { pipeline::optimize } else { pipeline::run };
    let (output, report) = rewrite(&module, |module| pipeline(module, options), text)?;
    let show =
        |text: &str| if module_to_stdout { Ok(io::stderr().write_all(text.as_bytes())?) } else { files::print(text) };
    show(&report.dump)?;
    let refused = strict && !output.missed.is_empty();
    if refused {
        output.missed.iter().for_each(|missed| outcome::error(format_args!("left narrow: {missed}")));
    } else if let Some(destination) = destination {
        files::write(&destination, &output.module)?;
    }

    if let Some((format, stock)) = stock {
        let limit = Duration::from_secs(report_timeout.into());
        let summary = Summary::measure(&report, triple, &stock, &to_bitcode(&module), limit)?.render(format)?;
        show(&summary)?;
    }
    Ok(if refused { Verdict::Finding } else { Verdict::Success })
}

/// The bitcode that would reach the code generator if the pass did not run.
fn without_lanepack(module: &inkwell::module::Module, is_source: bool) -> anyhow::Result<Vec<u8>> {
    if !is_source {
        return Ok(to_bitcode(module));
    }
    let copy = module.clone();
    harness::run_passes((&copy).into(), "default<O2>").map_err(anyhow::Error::msg)?;
    Ok(to_bitcode(&copy))
}

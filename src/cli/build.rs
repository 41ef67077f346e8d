//! `lanepack build`: a library for every CPU.

use std::{
    io::{self, Write},
    path::{Path, PathBuf},
};

use anyhow::{Result, ensure};
use clap::{Args, ValueHint};

use super::{
    Outcome, Verdict, files,
    flags::PassFlags,
    outcome::{self, BAD_INPUT},
    sources::SourceFlags,
};
use crate::build::{self, Notes, Product, Request, level::Level, platform::Platform};

const EXAMPLES: &str = "\
Examples:
  lanepack build kernels.c -o kernels.o && gcc main.c kernels.o
  lanepack build dna.zig -o libdna.so --header dna.h
  lanepack build kernels.c -o kernels.lib --target x86_64-pc-windows-msvc
  lanepack build kernels.c -o kernels.s --cpus sse2,avx2 -- -ffp-contract=off";

/// Build a library that runs on every CPU, and links with any toolchain
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// C, C++, Zig, MLIR, or LLVM IR as text or bitcode
    #[arg(value_name = "FILE", value_hint = ValueHint::FilePath, required = true)]
    files: Vec<PathBuf>,

    /// What to make, by its ending: .o or .obj, .a or .lib, .so, .dylib or .dll, or .s
    #[arg(short, long, value_name = "OUT", value_hint = ValueHint::FilePath)]
    output: PathBuf,

    /// Also write a C header that declares what the library exports
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    header: Option<PathBuf>,

    /// Also write a rule for make or ninja that names the files that were read
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    depfile: Option<PathBuf>,

    /// Fail, and write nothing, if an instruction stays narrow
    #[arg(long)]
    strict: bool,

    /// The triple, for x86-64 or AArch64 [default: this machine's]
    #[arg(long, value_name = "TRIPLE", help_heading = "Target")]
    target: Option<String>,

    /// The CPUs to choose among at run time, such as sse2,avx2+gfni,znver4
    /// [default: sse2,ssse3,avx2,avx512, or neon,dotprod]
    #[arg(long, value_name = "LIST", value_delimiter = ',', help_heading = "Target")]
    cpus: Vec<String>,

    #[command(flatten)]
    sources: SourceFlags,

    #[command(flatten)]
    pass: PassFlags,
}

pub fn run(arguments: Arguments) -> Outcome {
    let platform = Platform::of(arguments.target.as_deref())?;
    let request = Request {
        files: &arguments.files,
        flags: &arguments.sources.flags(),
        platform: &platform,
        levels: &Level::list(&platform, &arguments.cpus)?,
        options: arguments.pass.options(),
        strict: arguments.strict,
        output: &arguments.output,
        header: arguments.header.as_deref(),
        crash_code: BAD_INPUT,
    };
    let mut notes = Notes::default();
    let built = build::build(&request, &mut notes);
    io::stderr().write_all(notes.passed_on.concat().as_bytes()).ok();
    notes.warnings.iter().for_each(outcome::warning);
    let mut products = built?;

    let tell = if arguments.strict { outcome::error } else { outcome::warning };
    notes.left_narrow.iter().for_each(|missed| tell(format!("left narrow: {missed}")));
    if arguments.strict && !notes.left_narrow.is_empty() {
        return Ok(Verdict::Finding);
    }
    if let Some(path) = arguments.depfile {
        products.insert(0, Product { path, bytes: depfile(&arguments.output, &notes).into() });
    }
    check_destinations(&products, &notes)?;
    // The library is written last, so that one which is up to date shows that the others are too.
    products.iter().try_for_each(|product| files::write(&product.path, &product.bytes))?;
    Ok(Verdict::Success)
}

/// Refuses to write over a source, to write one file twice, or to write some files when others cannot be.
fn check_destinations(products: &[Product], notes: &Notes) -> Result<()> {
    let mut taken: Vec<PathBuf> = notes.dependencies.iter().filter_map(|path| path.canonicalize().ok()).collect();
    let sources = taken.len();
    for Product { path, .. } in products.iter().filter(|product| !files::is_standard_stream(&product.path)) {
        let folder = Path::new(".").join(path).with_file_name("").canonicalize();
        let folder = folder.map_err(|cause| anyhow::anyhow!("cannot write {}: {cause}", path.display()))?;
        let place = path.canonicalize().unwrap_or_else(|_| folder.join(path.file_name().unwrap_or_default()));
        ensure!(!place.is_dir(), "cannot write {}: it is a folder", path.display());
        ensure!(!taken[..sources].contains(&place), "will not write over {}, which the build reads", path.display());
        ensure!(!taken.contains(&place), "{} is named for two of the outputs", path.display());
        taken.push(place);
    }
    Ok(())
}

/// One rule, with a line for each file. The empty rules after it let make go on when one of those files is deleted.
fn depfile(output: &Path, notes: &Notes) -> String {
    let escape = |path: &Path| path.to_string_lossy().replace('$', "$$").replace('#', "\\#").replace(' ', "\\ ");
    let read: Vec<String> = notes.dependencies.iter().map(|path| escape(path)).collect();
    let empty_rules: String = read.iter().map(|path| format!("\n{path}:\n")).collect();
    format!("{}: \\\n  {}\n{empty_rules}", escape(output), read.join(" \\\n  "))
}

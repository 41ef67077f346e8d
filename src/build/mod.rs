//! `lanepack build`: from sources to a library that runs on every CPU of an architecture, and links with any toolchain.
//!
//! ```text
//!            +-> front ends for sse2 -> link -+
//! sources ---+                                +-> merge -> -O2 with the pass -> code generator -> archive or link
//!            +-> front ends for avx2 -> link -+
//! ```

mod abi;
mod chooser;
mod features;
mod header;
mod inputs;
pub mod level;
mod merge;
mod output;
pub mod platform;
mod runtime;
mod shared;

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
    slice,
};

use anyhow::{Result, ensure};
use inkwell::context::Context;

use crate::{
    llvm::{Module, crash, io},
    pass,
    source::{Detail, Flags},
};
use level::Level;
use output::Kind;
use platform::Platform;

/// What to build.
pub struct Request<'a> {
    pub files: &'a [PathBuf],
    pub flags: &'a Flags,
    pub platform: &'a Platform,
    /// From the least demanding.
    pub levels: &'a [Level],
    pub options: pass::Options,
    /// Whether to stop, with no products, if an instruction stays narrow.
    pub strict: bool,
    pub output: &'a Path,
    pub header: Option<&'a Path>,
    /// The exit code of the process if LLVM crashes.
    pub crash_code: u8,
}

/// A file that is ready to be written.
pub struct Product {
    pub path: PathBuf,
    pub bytes: Vec<u8>,
}

/// What a build has to tell, whether or not it succeeds. Nothing is in it twice, though each level may bring it up.
#[derive(Default)]
pub struct Notes {
    /// What the front ends printed.
    pub passed_on: Vec<String>,
    pub warnings: Vec<String>,
    /// The instructions that stayed narrow, each with its reason.
    pub left_narrow: BTreeSet<String>,
    /// The files that were read.
    pub dependencies: BTreeSet<PathBuf>,
}

impl Notes {
    fn pass_on(&mut self, words: String) {
        if !words.is_empty() && !self.passed_on.contains(&words) {
            self.passed_on.push(words);
        }
    }

    fn warn(&mut self, warning: String) {
        self.warnings.push(warning);
    }
}

/// Makes the files, and writes none. The library is the last.
pub fn build(request: &Request, notes: &mut Notes) -> Result<Vec<Product>> {
    let Request { platform, levels, .. } = *request;
    let (kind, context) = (Kind::of(request.output, platform)?, Context::create());
    let mut modules = inputs::read(&context, request, levels, Detail::Locations, notes)?;
    check_exports((&modules[0]).into(), request, notes)?;

    let mut products = Vec::new();
    if let Some(path) = request.header {
        // A reading of its own, so that its debug info does not reach the library.
        let typed = inputs::read(&context, request, slice::from_ref(&levels[0]), Detail::Types, notes)?;
        products.push(Product { path: path.to_owned(), bytes: header::write((&typed[0]).into(), path, notes)?.into() });
    }

    let owner = if levels.len() > 1 { merge::merge(&context, platform, levels, modules)? } else { modules.remove(0) };
    let module = Module::from(&owner);
    module.set_source_name(&request.files[0].file_name().unwrap_or_default().to_string_lossy());
    module.make_position_independent();
    io::verify(&owner).map_err(crate::Error::Internal)?;

    let last_words = format!("error: LLVM cannot compile {}", request.output.display());
    crash::exit_on_crash(&last_words, request.crash_code, || {
        let report = pass::pipeline::optimize(module, request.options);
        io::verify(&owner).map_err(crate::Error::Internal)?;
        notes.left_narrow.extend(left_narrow(&report, levels));
        if request.strict && !notes.left_narrow.is_empty() {
            return Ok(Vec::new());
        }
        runtime::add_float_conversions(&context, module, platform)?;
        products.extend(output::make(&context, module, kind, request)?);
        Ok(products)
    })
}

/// `module` is that of the lowest level.
fn check_exports(module: Module, request: &Request, notes: &mut Notes) -> Result<()> {
    let exports: Vec<_> = module.definitions().into_iter().filter(|global| global.is_exported()).collect();
    ensure!(
        !exports.is_empty(),
        "the sources export nothing; a function must not be static in C, and needs `export` in Zig"
    );
    let lowest = &request.levels[0];
    for function in exports.iter().filter_map(|global| global.as_function()) {
        let needs = level::needs_of(request.platform, function);
        let beyond: Vec<&str> = needs.difference(&lowest.needs).map(String::as_str).collect();
        if !beyond.is_empty() {
            notes.warn(format!(
                "`{}` needs {} even in its version for '{}', by an attribute or a flag of its own",
                crate::llvm::library::source_name(&function.name()),
                beyond.join(", "),
                lowest.name
            ));
        }
    }
    Ok(())
}

/// One line for each instruction, which names its function without the level.
fn left_narrow(report: &pass::Report, levels: &[Level]) -> Vec<String> {
    let suffixes: Vec<String> = levels.iter().map(|level| format!(".{}", level.suffix())).collect();
    let mut lines = Vec::new();
    for function in &report.functions {
        let symbol = suffixes.iter().find_map(|suffix| function.name.strip_suffix(suffix)).unwrap_or(&function.name);
        let name = crate::llvm::library::source_name(symbol);
        for missed in &function.missed {
            let place = missed.location.as_ref().map(|location| format!("{location}: ")).unwrap_or_default();
            lines.push(format!("{place}in `{name}`: {}", missed.reason));
        }
    }
    lines
}

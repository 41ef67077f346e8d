//! Source files, for the commands that otherwise take IR.

use std::{
    ffi::OsString,
    io::{self, Write},
    path::{Path, PathBuf},
};

use anyhow::Result;
use clap::{Args, ValueHint};
use inkwell::{context::Context, module::Module};

use super::files;
use crate::{
    llvm::machine::Machine,
    source::{Detail, Flags, Language, Request},
};

#[derive(Args, Clone, Debug, Default)]
#[command(next_help_heading = "Sources")]
pub struct SourceFlags {
    /// Look for included files there too
    #[arg(short = 'I', value_name = "DIR", value_hint = ValueHint::DirPath)]
    include_folders: Vec<PathBuf>,

    /// Define a macro
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    macros: Vec<String>,

    /// Flags for the front end. In a mix of languages they go to clang, or else to Zig
    #[arg(last = true, value_name = "FRONT-END FLAGS")]
    extra: Vec<OsString>,
}

impl SourceFlags {
    pub fn flags(&self) -> Flags {
        let SourceFlags { include_folders, macros, extra } = self.clone();
        Flags { include_folders, macros, extra }
    }

    /// The flags as they could be typed again.
    pub fn words(&self) -> Vec<String> {
        let folders = self.include_folders.iter().map(|folder| format!("-I{}", folder.display()));
        let mut words: Vec<String> = folders.chain(self.macros.iter().map(|name| format!("-D{name}"))).collect();
        if !self.extra.is_empty() {
            words.push("--".to_owned());
            words.extend(self.extra.iter().map(|flag| flag.to_string_lossy().into_owned()));
        }
        words
    }
}

/// A source file as its front end has translated it.
pub struct Source<'context> {
    /// Not optimized, and with the source's names for parameters.
    pub module: Module<'context>,
    pub text: String,
}

/// Runs a file's front end, and prints its warnings. Gives `None` for a file that is to be read as IR.
pub fn read<'context>(
    context: &'context Context,
    path: &Path,
    machine: &Machine,
    flags: &Flags,
) -> Result<Option<Source<'context>>> {
    let Some(language) = Language::of(path) else { return Ok(None) };
    let request = Request { path, language, machine, flags, detail: Detail::Names };
    let translation = request.translate()?;
    io::stderr().write_all(translation.warnings.as_bytes()).ok();
    let module = files::parse_module(context, &translation.ir, &path.to_string_lossy(), machine)
        .map_err(|problem| request.explain(problem))?;
    request.tidy((&module).into())?;
    Ok(Some(Source { module, text: request.read()? }))
}

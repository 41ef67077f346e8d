//! Source files. Each goes through its real front end, and comes back as IR that no optimizer has touched.

pub mod annotations;
mod clang;
mod mlir;
pub mod tool;
mod zig;

use std::{
    ffi::OsString,
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context as _, Error, Result, anyhow};
use inkwell::context::Context;

use crate::{
    llvm::{Linkage, Module, inspect, io, machine::Machine},
    pass::invalid_casts,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    C,
    Cpp,
    Zig,
    Mlir,
}

impl Language {
    /// By the file's ending. Anything else is LLVM IR.
    pub fn of(path: &Path) -> Option<Language> {
        match path.extension()?.to_str()? {
            "c" => Some(Language::C),
            "C" | "cc" | "cpp" | "cxx" | "c++" => Some(Language::Cpp),
            "zig" => Some(Language::Zig),
            "mlir" => Some(Language::Mlir),
            _ => None,
        }
    }

    fn is_for_clang(self) -> bool {
        matches!(self, Language::C | Language::Cpp)
    }
}

/// What the user tells the front ends.
#[derive(Clone, Debug, Default)]
pub struct Flags {
    pub include_folders: Vec<PathBuf>,
    /// Each is `NAME` or `NAME=VALUE`.
    pub macros: Vec<String>,
    /// Passed on as they are.
    pub extra: Vec<OsString>,
}

impl Flags {
    /// The flags for one of several files. No two front ends take the same extra flags, so in a mix of languages those
    /// go to clang, or else to Zig.
    pub fn for_file(&self, path: &Path, all: &[PathBuf]) -> Flags {
        let rank = |path: &Path| match Language::of(path) {
            Some(language) if language.is_for_clang() => 0,
            Some(Language::Zig) => 1,
            _ => 2,
        };
        let takes_extra = all.iter().all(|other| rank(other) >= rank(path));
        Flags { extra: if takes_extra { self.extra.clone() } else { Vec::new() }, ..self.clone() }
    }

    /// `-I` and `-D`, which clang and Zig spell alike.
    fn for_preprocessor(&self) -> Vec<OsString> {
        let folders = self.include_folders.iter().flat_map(|folder| ["-I".into(), folder.into()]);
        folders.chain(self.macros.iter().flat_map(|definition| ["-D".into(), definition.into()])).collect()
    }
}

/// What the IR is to say about its source.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    /// Lines for messages, where they leave no trace in machine code.
    Locations,
    /// The names of parameters.
    Names,
    /// Those, and full debug info.
    Types,
}

/// One run of a front end.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub path: &'a Path,
    pub language: Language,
    pub machine: &'a Machine,
    pub flags: &'a Flags,
    pub detail: Detail,
}

/// What a front end gave.
#[derive(Default)]
pub struct Translation {
    /// Text or bitcode.
    pub ir: Vec<u8>,
    /// In the front end's own words.
    pub warnings: String,
    /// The user's other files that it read.
    pub dependencies: Vec<PathBuf>,
}

impl Request<'_> {
    /// Runs the front end. Its errors are part of the error.
    pub fn translate(self) -> Result<Translation> {
        let text = self.read()?;
        // The front ends would refuse an unknown CPU too, but not in terms of lanepack's flags.
        io::parse_for(&Context::create(), b"", &self.path.to_string_lossy(), self.machine).map_err(Error::msg)?;
        let scratch = tempfile::tempdir().context("cannot make a temporary folder")?;
        match self.language {
            Language::C | Language::Cpp => clang::translate(self, scratch.path()),
            Language::Zig => zig::translate(self, scratch.path()),
            Language::Mlir => mlir::translate(self, &text, scratch.path()),
        }
    }

    /// Names the likely cause, where LLVM cannot read what [`Request::translate`] gave.
    pub fn explain(self, problem: Error) -> Error {
        if !matches!(self.language, Language::C | Language::Cpp) || !invalid_casts::is_cause_of(&problem.to_string()) {
            return problem;
        }
        let (path, advice) = (self.path.display(), invalid_casts::ADVICE);
        anyhow!("{path}: clang cannot cast between a narrow vector and one of another size. {advice}")
    }

    /// Evens out the front ends' habits in the module that [`Request::translate`] gave.
    pub fn tidy(self, module: Module) -> Result<()> {
        match self.language {
            Language::C | Language::Cpp => {}
            Language::Zig => zig::tidy(module, self.detail),
            Language::Mlir => mlir::name_parameters(module, &self.read()?),
        }
        Ok(())
    }

    /// The source's text.
    pub fn read(self) -> Result<String> {
        let bytes = fs::read(self.path).with_context(|| format!("cannot read {}", self.path.display()))?;
        Ok(String::from_utf8_lossy(&io::clean_text(&bytes)).into_owned())
    }

    /// The features that were asked for, each after its `+` or `-`.
    fn features(self) -> Vec<String> {
        let flags = self.machine.features.iter().flat_map(|list| list.split(',')).map(str::trim);
        let signed = |flag: &str| if flag.starts_with(['+', '-']) { flag.to_owned() } else { format!("+{flag}") };
        flags.filter(|flag| !flag.is_empty()).map(signed).collect()
    }

    /// The path, spelt so that no tool takes it for a flag or a response file.
    fn argument(self) -> PathBuf {
        let is_ambiguous = self.path.to_string_lossy().starts_with(['-', '@']);
        if is_ambiguous { Path::new(".").join(self.path) } else { self.path.to_owned() }
    }
}

/// Gives each function or variable that is exported through an alias, as Zig's are, that alias's name and linkage.
pub fn resolve_aliases(module: Module) {
    for alias in module.definitions().into_iter().filter(|global| inspect::is_alias(global.value())) {
        let Some(target) = alias.contents().and_then(|contents| contents.as_global()) else { continue };
        if target.linkage() == Linkage::Local && alias.linkage() == Linkage::Exported {
            let name = alias.name();
            target.copy_linkage_from(alias);
            alias.replace_with(target);
            target.value().rename(&name);
        }
    }
}

/// Makes inline functions and instances of templates private. Otherwise a linker could give the copy that was built for
/// one CPU to code that runs on another.
pub fn hide_inline_functions(module: Module) {
    for global in module.definitions() {
        if global.as_function().is_some() && global.linkage() == Linkage::Inline {
            global.make_local();
        }
    }
}

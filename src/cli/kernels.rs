//! Kernel files, as `diff` and `bench` find and read them.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context as _, Error, Result, bail, ensure};
use clap::Args;
use inkwell::context::Context;
use walkdir::WalkDir;

use super::{
    files, outcome,
    sources::{self, Source, SourceFlags},
};
use crate::{
    diff::{
        self,
        job::{Depth, Plan},
        kernel::{self, Kernel},
        run::platform::Platform,
        sigil,
    },
    llvm::{
        Module, harness, inspect, io,
        machine::{self, Machine},
    },
    source::{self, Flags, Language},
};

#[derive(Args)]
pub struct RunFlags {
    /// Run only the function with this name
    #[arg(long, value_name = "NAME")]
    function: Option<String>,

    /// The seed of all random choices
    #[arg(long, value_name = "N", default_value_t = diff::DEFAULT_SEED)]
    pub seed: u64,

    /// Give up on a step, such as compiling or running, that takes longer
    #[arg(long, value_name = "SECONDS", default_value_t = diff::DEFAULT_TIMEOUT.as_secs())]
    #[arg(value_parser = clap::value_parser!(u64).range(1..=86_400))]
    timeout: u64,

    #[command(flatten)]
    pub sources: SourceFlags,
}

impl RunFlags {
    /// [`read_all`], with these flags.
    pub fn read_all(&self, paths: &[PathBuf], asked: &Machine) -> Result<Vec<KernelFile>> {
        read_all(paths, asked, self.function.as_deref(), &self.sources, Purpose::Run)
    }

    /// The module of `--against`, for one of the files.
    pub fn counterpart(&self, file: &KernelFile, other: &Path, asked: &Machine) -> Result<String> {
        file.counterpart(&read_other(other, file.name.as_ref(), asked, &self.sources, Purpose::Run)?)
    }

    pub fn plan(&self, depth: Depth, trials: u32) -> Plan {
        Plan { seed: self.seed, trials, depth, shrink: true, timeout: Duration::from_secs(self.timeout) }
    }
}

pub struct KernelFile {
    /// The path, as messages and commands give it.
    pub name: String,
    /// The module as text, with its triple but with no CPU filled in.
    pub module: String,
    /// Whether the module is a front end's raw output, which LLVM's optimizer has yet to see.
    pub is_source: bool,
    pub triple: String,
    pub kernels: Vec<Kernel>,
    /// The type of each kernel.
    pub signatures: Vec<String>,
    /// What was asked for, with the defaults of the module's target.
    pub machine: Machine,
}

impl KernelFile {
    /// The other file's module, which must define each kernel with the same type, for the same target.
    pub fn counterpart(&self, other: &KernelFile) -> Result<String> {
        ensure!(
            machine::same_architecture(&self.triple, &other.triple),
            "{} is for '{}', and {} for '{}'",
            self.name,
            self.triple,
            other.name,
            other.triple
        );
        for (kernel, signature) in self.kernels.iter().zip(&self.signatures) {
            let label = sigil('@', &kernel.name);
            match other
                .kernels
                .iter()
                .position(|theirs| theirs.name == kernel.name)
                .map(|index| &other.signatures[index])
            {
                None => bail!("{} does not define {label}; --function compares one function alone", other.name),
                Some(theirs) => ensure!(
                    theirs == signature,
                    "{label} is `{signature}` in {}, but `{theirs}` in {}",
                    self.name,
                    other.name
                ),
            }
        }
        Ok(other.module.clone())
    }
}

/// What kernels are read for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// This machine has to run their code, or to emulate it.
    Run,
    /// Any target will do.
    Prove,
}

/// Reads each file, and the kernel files under each folder. All are read before anything runs.
pub fn read_all(
    paths: &[PathBuf],
    asked: &Machine,
    function: Option<&str>,
    sources: &SourceFlags,
    purpose: Purpose,
) -> Result<Vec<KernelFile>> {
    let mut all = Vec::new();
    for path in paths {
        all.extend(if path.is_dir() { files_under(path)? } else { vec![path.clone()] });
    }
    let read = |path: &PathBuf| read(path, asked, &sources.flags().for_file(path, &all), purpose);
    let mut found = all.iter().map(read).collect::<Result<Vec<_>>>()?;
    if let Some(name) = function.map(|name| name.strip_prefix('@').unwrap_or(name)) {
        for file in &mut found {
            let both = file.kernels.drain(..).zip(file.signatures.drain(..));
            (file.kernels, file.signatures) = both.filter(|(kernel, _)| kernel.name == name).unzip();
        }
        found.retain(|file| !file.kernels.is_empty());
        ensure!(!found.is_empty(), "no file has a kernel {}", sigil('@', name));
    }
    Ok(found)
}

/// The IR under a folder, or the sources if it has no IR. Sources beside IR tend to be its drivers and rivals.
fn files_under(folder: &Path) -> Result<Vec<PathBuf>> {
    let (mut ir, mut sources) = (Vec::new(), Vec::new());
    for entry in WalkDir::new(folder).follow_links(true).sort_by_file_name() {
        let path = entry.with_context(|| format!("cannot read {}", folder.display()))?.into_path();
        if path.is_file() && path.extension().is_some_and(|extension| extension == "ll" || extension == "bc") {
            ir.push(path);
        } else if path.is_file() && Language::of(&path).is_some() {
            sources.push(path);
        }
    }
    ensure!(!ir.is_empty() || !sources.is_empty(), "{} holds no .ll or .bc file, and no source", folder.display());
    Ok(if ir.is_empty() { sources } else { ir })
}

/// Reads the file of `--against`. A source is optimized as its own compiler would, without lanepack.
pub fn read_other(
    path: &Path,
    file: &Path,
    asked: &Machine,
    sources: &SourceFlags,
    purpose: Purpose,
) -> Result<KernelFile> {
    let other = read(path, asked, &sources.flags().for_file(path, &[path.into(), file.into()]), purpose)?;
    if !other.is_source {
        return Ok(other);
    }
    let context = Context::create();
    let owner = files::parse_module(&context, other.module.as_bytes(), &other.name, &other.machine)?;
    harness::run_passes((&owner).into(), "default<O2>").map_err(Error::msg)?;
    Ok(KernelFile { module: String::from_utf8_lossy(&io::to_text(&owner)).into_owned(), is_source: false, ..other })
}

fn read(path: &Path, asked: &Machine, flags: &Flags, purpose: Purpose) -> Result<KernelFile> {
    if Language::of(path).is_none() {
        let (name, bytes) = files::read(path)?;
        return parse(name, &bytes, asked, purpose);
    }
    // A front end writes the CPU into each function, so it has to know the default.
    let (context, triple) = (Context::create(), asked.default_triple().map_err(Error::msg)?);
    let machine = with_defaults(asked, &triple);
    let Source { module, text } = sources::read(&context, path, &machine, flags)?.expect("it has a front end");
    source::hide_inline_functions((&module).into());
    let annotations = source::annotations::restate(&text, (&module).into());
    Ok(KernelFile {
        is_source: true,
        ..examine(path.to_string_lossy().into_owned(), &module, &annotations, asked, purpose)?
    })
}

/// Reads IR.
pub fn parse(name: String, bytes: &[u8], asked: &Machine, purpose: Purpose) -> Result<KernelFile> {
    let context = Context::create();
    let owner =
        files::parse_module(&context, bytes, &name, &Machine { triple: asked.triple.clone(), ..Machine::default() })?;
    examine(name, &owner, &String::from_utf8_lossy(&io::clean_text(bytes)), asked, purpose)
}

fn with_defaults(asked: &Machine, triple: &str) -> Machine {
    Platform::of(triple).map_or_else(|_| asked.clone(), |platform| platform.complete(asked))
}

/// Finds a module's kernels, and checks that its target suits the purpose. `comments` holds its annotations.
fn examine(
    name: String,
    owner: &inkwell::module::Module,
    comments: &str,
    asked: &Machine,
    purpose: Purpose,
) -> Result<KernelFile> {
    let (module, text) = (Module::from(owner), String::from_utf8_lossy(&io::to_text(owner)).into_owned());
    let triple = module.triple();
    if let Some(asked) = asked.triple.as_ref().filter(|asked| !machine::same_architecture(asked, &triple)) {
        outcome::warning(format_args!("{name}: --target {asked} has no effect, as the module names '{triple}'"));
    }
    let machine = with_defaults(asked, &triple);
    machine.stamp(module).map_err(Error::msg).with_context(|| name.clone())?;
    if purpose == Purpose::Run {
        Platform::of(&triple).and_then(|platform| platform.check(module)).with_context(|| name.clone())?;
    }

    let kernels = kernel::find(module, comments, &name)?;
    let signature = |kernel: &Kernel| Some(inspect::content_type(kernel.in_module(module)?.value()).to_string());
    Ok(KernelFile {
        signatures: kernels.iter().filter_map(signature).collect(),
        name,
        module: text,
        is_source: false,
        triple,
        kernels,
        machine,
    })
}

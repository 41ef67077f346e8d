//! Kernel files, as `diff` and `bench` find and read them.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context as _, Error, Result, bail, ensure};
use clap::Args;
use inkwell::context::Context;
use walkdir::WalkDir;

use super::{files, outcome};
use crate::{
    diff::{
        self,
        job::{Depth, Plan},
        kernel::{self, Kernel},
        run::platform::Platform,
        sigil,
    },
    llvm::{
        Module, inspect, io,
        machine::{self, Machine},
    },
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
}

impl RunFlags {
    /// [`read_all`], with these flags.
    pub fn read_all(&self, paths: &[PathBuf], asked: &Machine) -> Result<Vec<KernelFile>> {
        read_all(paths, asked, self.function.as_deref(), Purpose::Run)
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

/// Reads each file, and each `.ll` and `.bc` file under each folder. All are read before anything runs.
pub fn read_all(
    paths: &[PathBuf],
    asked: &Machine,
    function: Option<&str>,
    purpose: Purpose,
) -> Result<Vec<KernelFile>> {
    let mut found = Vec::new();
    for path in paths {
        if !path.is_dir() {
            found.push(read(path, asked, purpose)?);
            continue;
        }
        let before = found.len();
        for entry in WalkDir::new(path).follow_links(true).sort_by_file_name() {
            let path = entry.with_context(|| format!("cannot read {}", path.display()))?.into_path();
            if path.is_file() && path.extension().is_some_and(|extension| extension == "ll" || extension == "bc") {
                found.push(read(&path, asked, purpose)?);
            }
        }
        ensure!(found.len() > before, "{} holds no .ll or .bc file", path.display());
    }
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

pub fn read(path: &Path, asked: &Machine, purpose: Purpose) -> Result<KernelFile> {
    let (name, bytes) = files::read(path)?;
    parse(name, &bytes, asked, purpose)
}

/// Also checks that the module's target suits the purpose.
pub fn parse(name: String, bytes: &[u8], asked: &Machine, purpose: Purpose) -> Result<KernelFile> {
    let context = Context::create();
    let owner =
        files::parse_module(&context, bytes, &name, &Machine { triple: asked.triple.clone(), ..Machine::default() })?;
    let (module, text) = (Module::from(&owner), String::from_utf8_lossy(&io::to_text(&owner)).into_owned());
    let triple = module.triple();
    if let Some(asked) = asked.triple.as_ref().filter(|asked| !machine::same_architecture(asked, &triple)) {
        outcome::warning(format_args!("{name}: --target {asked} has no effect, as the module names '{triple}'"));
    }
    let machine = Platform::of(&triple).map_or_else(|_| asked.clone(), |platform| platform.complete(asked));
    machine.stamp(module).map_err(Error::msg).with_context(|| name.clone())?;
    if purpose == Purpose::Run {
        Platform::of(&triple).and_then(|platform| platform.check(module)).with_context(|| name.clone())?;
    }

    let kernels = kernel::find(module, &String::from_utf8_lossy(&io::clean_text(bytes)), &name)?;
    let signature = |kernel: &Kernel| Some(inspect::content_type(kernel.in_module(module)?.value()).to_string());
    Ok(KernelFile {
        signatures: kernels.iter().filter_map(signature).collect(),
        name,
        module: text,
        triple,
        kernels,
        machine,
    })
}

//! The way in from Rust, which `lanepack lower` takes too.

use std::fmt;

use inkwell::{context::Context, module::Module};

use crate::{
    llvm::{io, machine::Machine},
    pass::{
        self, Report,
        guard::{self, Bug, HOW_TO_REPORT},
    },
};

/// How [`lower`] reads, lowers and writes a module. Start from [`Options::default`] and set what differs.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// What messages call the input, such as its path. `<input>` by default.
    pub name: Option<String>,
    /// The triple, if the module names none. The host's by default.
    pub target: Option<String>,
    /// The CPU of functions that name none: a name that `llc -mcpu` takes, or `native`.
    pub cpu: Option<String>,
    /// The features of functions that name none, such as `+avx2,-bmi2`.
    pub features: Option<String>,
    /// Computes on packed fields even where the cost model would keep one lane in each element.
    pub force_pack: bool,
    /// Whether scalar integers of odd widths are widened too. By default they are for SPIR-V alone.
    pub scalars: Option<bool>,
    /// Writes textual IR rather than bitcode.
    pub text: bool,
}

/// What [`lower`] made.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Output {
    /// The lowered module, which has passed LLVM's verifier: bitcode, or text with [`Options::text`].
    pub module: Vec<u8>,
    /// The instructions that stayed narrow. They still work, at the speed of stock code generation.
    pub missed: Vec<Missed>,
}

/// An instruction that stayed narrow. It prints as one line, which starts with its source location if it has one.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Missed {
    /// The name of its function, without the `@`.
    pub function: String,
    /// The instruction as IR.
    pub instruction: String,
    /// Why it stayed, for people to read.
    pub reason: String,
    location: Option<String>,
}

impl fmt::Display for Missed {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        if let Some(location) = &self.location {
            write!(formatter, "{location}: ")?;
        }
        write!(formatter, "in @{}: {}: {}", self.function, self.instruction, self.reason)
    }
}

/// Why [`lower`] made nothing.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The module is not valid IR, or the target, CPU or a feature is unknown. The message names the file or value.
    #[error("{0}")]
    Input(String),
    /// A bug in lanepack: it panicked, or made IR that LLVM's verifier rejects. The message names the function.
    #[error("internal error: {0}\n{HOW_TO_REPORT}")]
    Internal(String),
}

impl Error {
    pub(crate) fn of_bug(bug: Bug) -> Error {
        Error::Internal(bug.to_string())
    }
}

/// Lowers the narrow vectors of a module, given as textual IR or as bitcode.
///
/// Each call has an LLVM context of its own, so threads may call this at the same time.
///
/// # Errors
///
/// See [`Error`]. LLVM's reader trusts bitcode, and some damage makes it end the process rather than report an error.
/// The `lanepack` command guards against that; for bitcode that you do not trust, run the command.
pub fn lower(input: &[u8], options: &Options) -> Result<Output, Error> {
    let Options { name, target, cpu, features, force_pack, scalars, text } = options.clone();
    let (context, machine) = (Context::create(), Machine { triple: target, cpu, features });
    let module =
        io::parse_for(&context, input, name.as_deref().unwrap_or("<input>"), &machine).map_err(Error::Input)?;
    let options = pass::Options { force_pack, scalars, ..Default::default() };
    Ok(rewrite(&module, |module| pass::run(module, options), text)?.0)
}

/// Lowers, verifies and writes a module that has been read. Also gives the pass's whole report.
pub(crate) fn rewrite<'m>(
    module: &'m Module,
    pipeline: impl FnOnce(crate::llvm::Module<'m>) -> Report<'m>,
    text: bool,
) -> Result<(Output, Report<'m>), Error> {
    let report = guard::catch(|| pipeline(module.into())).map_err(Error::of_bug)?;
    io::verify(module).map_err(Error::Internal)?;
    let missed = report.functions.iter().flat_map(|function| {
        function.missed.iter().map(|missed| Missed {
            function: function.name.clone(),
            instruction: missed.instruction.clone(),
            reason: missed.reason.clone(),
            location: missed.location.as_ref().map(ToString::to_string),
        })
    });
    let module = if text { io::to_text(module) } else { io::to_bitcode(module) };
    Ok((Output { module, missed: missed.collect() }, report))
}

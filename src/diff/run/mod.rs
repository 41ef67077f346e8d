//! Calling compiled entries: in this process for the host, under an emulator for other CPUs, and as IR for GPUs.

mod emulated;
mod host;
mod modelled;
pub mod platform;
pub mod runtime;

use std::time::Duration;

use anyhow::{Error, Result};

pub use host::Placed;

use super::{eval::Program, harness, image::Image};
use crate::llvm::{
    Module,
    codegen::{self, FileType},
    jit::Jit,
    machine::Machine,
};
use platform::Platform;

/// One call of the entry at this position among those that were linked.
pub struct Call<'a> {
    pub entry: usize,
    pub input: &'a [u8],
    /// How many bytes of each buffer the call may touch, if not all.
    pub extents: Option<&'a [usize]>,
}

pub struct Executable<'a> {
    /// Each entry's number and layout.
    entries: &'a [(usize, &'a Image)],
    code: Linked<'a>,
}

enum Linked<'m> {
    Host(Jit),
    Emulated(emulated::Program),
    Modelled(Vec<Program<'m>>),
}

/// Compiles a module for [`Executable::link`]. PTX has no object files.
pub fn compile(module: Module) -> Result<Vec<u8>> {
    let file_type = if Platform::of(&module.triple())?.is_modelled() { FileType::Assembly } else { FileType::Object };
    Ok(codegen::compile(module, file_type).map_err(Error::msg)?.file)
}

impl<'a> Executable<'a> {
    /// An emulated program is made in the current folder, which is a child's own.
    pub fn link(
        object: &[u8],
        module: Module<'a>,
        machine: &Machine,
        entries: &'a [(usize, &'a Image)],
    ) -> Result<Self> {
        let triple = module.triple();
        let code = match Platform::of(&triple)? {
            Platform::Host => {
                let jit = Jit::load(object).map_err(Error::msg)?;
                jit.entry(&harness::entry_name(entries[0].0)).map_err(Error::msg)?;
                Linked::Host(jit)
            }
            Platform::Emulated(emulator) => {
                let machine = Machine { triple: Some(triple), ..machine.clone() };
                Linked::Emulated(emulated::Program::link(object, emulator, &machine, entries)?)
            }
            Platform::Modelled(_) => Linked::Modelled(modelled::load(module, entries)?),
        };
        Ok(Executable { entries, code })
    }

    /// Whether calls evaluate IR, so that no code generator can be to blame.
    pub fn is_modelled(&self) -> bool {
        matches!(self.code, Linked::Modelled(_))
    }

    /// Gives the image after each call. Only an emulator is stopped after `timeout`; on the host that is the parent's
    /// job.
    pub fn run(&self, calls: &[Call], timeout: Duration) -> Result<Vec<Vec<u8>>> {
        match &self.code {
            Linked::Host(jit) => host::run(jit, self.entries, calls),
            Linked::Emulated(program) => program.run(self.entries[0].1.order, calls, timeout),
            Linked::Modelled(programs) => calls.iter().map(|call| modelled::run(programs, call)).collect(),
        }
    }
}

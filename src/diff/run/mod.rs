//! Calling compiled entries: in this process for the host, and under an emulator for any other target.

mod emulated;
mod host;
pub mod platform;
pub mod runtime;

use std::time::Duration;

use anyhow::{Error, Result};

pub use host::Placed;

use super::{harness, image::Image};
use crate::llvm::{jit::Jit, machine::Machine};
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
    code: Linked,
}

enum Linked {
    Host(Jit),
    Emulated(emulated::Program),
}

impl<'a> Executable<'a> {
    /// An emulated program is made in the current folder, which is a child's own.
    pub fn link(object: &[u8], triple: &str, machine: &Machine, entries: &'a [(usize, &'a Image)]) -> Result<Self> {
        let code = match Platform::of(triple)? {
            Platform::Host => {
                let jit = Jit::load(object).map_err(Error::msg)?;
                jit.entry(&harness::entry_name(entries[0].0)).map_err(Error::msg)?;
                Linked::Host(jit)
            }
            Platform::Emulated(emulator) => {
                let machine = Machine { triple: Some(triple.to_owned()), ..machine.clone() };
                Linked::Emulated(emulated::Program::link(object, emulator, &machine, entries)?)
            }
        };
        Ok(Executable { entries, code })
    }

    /// Gives the image after each call. Only an emulator is stopped after `timeout`; on the host that is the parent's
    /// job.
    pub fn run(&self, calls: &[Call], timeout: Duration) -> Result<Vec<Vec<u8>>> {
        match &self.code {
            Linked::Host(jit) => host::run(jit, self.entries, calls),
            Linked::Emulated(program) => program.run(self.entries[0].1.order, calls, timeout),
        }
    }
}

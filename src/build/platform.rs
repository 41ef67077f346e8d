//! The architectures and operating systems that a library can be built for.

use anyhow::{Error, Result, bail};

use crate::llvm::machine::{self, Machine};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Architecture {
    X86,
    AArch64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum System {
    /// With Android. Its objects are ELF.
    Linux,
    /// macOS, iOS and their kin. Their objects are Mach-O.
    Apple,
    /// Its objects are COFF.
    Windows,
    /// Any other, or none. Its objects are ELF.
    Other,
}

#[derive(Clone, Debug)]
pub struct Platform {
    /// In LLVM's normal form, and with a version where the system needs one.
    pub triple: String,
    pub architecture: Architecture,
    pub system: System,
}

/// The first macOS that runs on both architectures.
const DEFAULT_MACOS: &str = "macosx11.0.0";

impl Platform {
    /// For a triple, or for this machine.
    pub fn of(triple: Option<&str>) -> Result<Platform> {
        let normalize = |triple: Option<String>| Machine { triple, ..Machine::default() }.default_triple();
        let mut triple = normalize(triple.map(Into::into)).map_err(Error::msg)?;
        let architecture = match () {
            () if machine::same_architecture(&triple, "x86_64") && !triple.ends_with("x32") => Architecture::X86,
            () if machine::same_architecture(&triple, "aarch64") => Architecture::AArch64,
            () => bail!("cannot build for '{triple}', only for x86-64 and AArch64; `lanepack lower` takes any target"),
        };
        let parts: Vec<&str> = triple.split('-').collect();
        triple = match parts[..] {
            [architecture] => format!("{architecture}-unknown-linux-gnu"),
            [architecture, _, "darwin" | "macos" | "macosx", ..] => format!("{architecture}-apple-{DEFAULT_MACOS}"),
            _ => triple,
        };
        let name = triple.split('-').nth(2).unwrap_or_default();
        let is = |starts: &[&str]| starts.iter().any(|start| name.starts_with(start));
        let system = match () {
            () if is(&["linux"]) => System::Linux,
            () if is(&["darwin", "macos", "ios", "tvos", "watchos", "xros"]) => System::Apple,
            () if is(&["windows"]) => System::Windows,
            () => System::Other,
        };
        Ok(Platform { triple, architecture, system })
    }

    /// The version of macOS that the triple names, if it is for macOS.
    pub fn macos_version(&self) -> Option<&str> {
        let name = self.triple.split('-').nth(2)?;
        name.strip_prefix("macosx").or(name.strip_prefix("macos"))
    }

    /// Whether this machine's own C compiler links for it.
    pub fn is_native(&self) -> bool {
        let system = |triple: &str| triple.splitn(3, '-').nth(2).map(str::to_owned);
        let host = machine::host_triple();
        machine::same_architecture(&self.triple, &host) && system(&self.triple) == system(&host)
    }
}

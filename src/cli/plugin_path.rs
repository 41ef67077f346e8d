//! `lanepack plugin-path`.

use std::env::{
    self,
    consts::{DLL_PREFIX, DLL_SUFFIX},
};

use anyhow::Context;
use clap::Args;

use super::{Outcome, Verdict, files};

const EXAMPLES: &str = "\
Examples:
  clang-22 -O2 -fpass-plugin=\"$(lanepack plugin-path)\" -c kernel.c
  opt-22 -load-pass-plugin=\"$(lanepack plugin-path)\" -passes=lanepack -S kernel.ll";

/// Print where the plugin for opt, clang and lld is
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {}

pub fn run(_: Arguments) -> Outcome {
    let command = env::current_exe().and_then(|path| path.canonicalize()).context("cannot find this command's file")?;
    let name = format!("{DLL_PREFIX}lanepack{DLL_SUFFIX}");
    // Where `cargo build` leaves it, and where scripts/install puts it.
    let places = [command.with_file_name(&name), command.with_file_name("../lib").join(&name)];
    let plugin = places.iter().find_map(|place| place.canonicalize().ok()).with_context(|| {
        format!(
            "found no {name} beside {} or in ../lib. `cargo install` installs no libraries: run scripts/install in \
             lanepack's source, which installs the command, the plugin and the header",
            command.display()
        )
    })?;
    files::print([plugin.as_os_str().as_encoded_bytes(), b"\n"].concat())?;
    Ok(Verdict::Success)
}

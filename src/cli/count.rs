//! Counting machine instructions in a child process, since LLVM may crash or take minutes on narrow vectors.
//!
//! The child prints a line for each function as soon as it is compiled. So after a crash the first function with no
//! line is the one to blame, and a new child goes on with the rest.

use std::{
    env, fmt,
    fs::{self, File},
    path::{Path, PathBuf},
    process::{Command, Stdio},
    time::{Duration, Instant},
};

use anyhow::{Context as _, Result};
use clap::Args;
use inkwell::context::Context;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;
use wait_timeout::ChildExt;

use super::{Outcome, Verdict, files, outcome::BAD_INPUT};
use crate::llvm::{codegen, crash, machine::Machine};

const MODULE: &str = "module.bc";
const NAMES: &str = "names.json";

/// The number of machine instructions in a function, or why there is none.
#[derive(Clone, Copy, Debug, Serialize)]
#[serde(untagged)]
pub enum Count {
    Instructions(usize),
    Missing(Failure),
}

#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Failure {
    /// LLVM crashed or reported an error.
    Failed,
    TimedOut,
    /// The function has no code of its own in this module.
    Absent,
}

impl fmt::Display for Count {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Count::Instructions(count) => count.fmt(formatter),
            Count::Missing(Failure::Failed) => formatter.write_str("none (LLVM cannot compile it)"),
            Count::Missing(Failure::TimedOut) => formatter.write_str("unknown (out of time)"),
            Count::Missing(Failure::Absent) => formatter.write_str("none (no code is emitted)"),
        }
    }
}

/// Counts the named functions, which are in the module's order, within one limit for them all.
pub fn in_child(bitcode: &[u8], names: &[&str], limit: Duration) -> Result<Vec<Count>> {
    let deadline = Instant::now() + limit;
    let folder = tempfile::tempdir().context("cannot make a temporary folder")?;
    fs::write(folder.path().join(MODULE), bitcode)?;
    let (mut counts, mut pending) = (FxHashMap::default(), names.to_vec());
    while !pending.is_empty() {
        let ending = run_child(folder.path(), &pending, deadline, &mut counts)?;
        pending.retain(|name| !counts.contains_key(*name));
        let blamed = if matches!(ending, Failure::Failed) { pending.len().min(1) } else { pending.len() };
        counts.extend(pending.drain(..blamed).map(|name| (name.to_owned(), Count::Missing(ending))));
    }
    Ok(names.iter().map(|name| counts[*name]).collect())
}

/// Adds to `counts`, and says what to make of the functions that got none.
fn run_child(
    folder: &Path,
    names: &[&str],
    deadline: Instant,
    counts: &mut FxHashMap<String, Count>,
) -> Result<Failure> {
    let lines = folder.join("counts.jsonl");
    fs::write(folder.join(NAMES), serde_json::to_vec(names)?)?;
    let mut command = Command::new(env::current_exe()?);
    command.arg("count-instructions").arg(folder).stdin(Stdio::null()).stderr(Stdio::null());
    let mut child = command.stdout(File::create(&lines)?).spawn().context("cannot start a child process")?;
    let ending = match child.wait_timeout(deadline.saturating_duration_since(Instant::now()))? {
        Some(status) if status.success() => Failure::Absent,
        Some(_) => Failure::Failed,
        None => child.kill().and_then(|()| child.wait()).map(|_| Failure::TimedOut)?,
    };
    let printed = fs::read(lines)?;
    let heard = serde_json::Deserializer::from_slice(&printed).into_iter::<(String, usize)>().map_while(Result::ok);
    counts.extend(heard.map(|(name, count)| (name, Count::Instructions(count))));
    Ok(ending)
}

/// The child's side.
#[derive(Args)]
pub struct Arguments {
    folder: PathBuf,
}

pub fn run(Arguments { folder }: Arguments) -> Outcome {
    let context = Context::create();
    let module = files::read_module(&context, &folder.join(MODULE), &Machine::default())?;
    let names: FxHashSet<String> = serde_json::from_slice(&fs::read(folder.join(NAMES))?)?;
    let tell = |name, count| println!("{}", serde_json::json!([name, count]));
    // Exiting at once leaves no core dump behind.
    crash::exit_on_crash("error: cannot compile the module", BAD_INPUT, || {
        codegen::count_each((&module).into(), |function| names.contains(&function.name()), tell)
    })
    .map_err(anyhow::Error::msg)?;
    Ok(Verdict::Success)
}

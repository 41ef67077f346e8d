//! Counting machine instructions in a child process, since LLVM may crash or take minutes on narrow vectors.
//!
//! The child prints a line for each function as soon as it is compiled. So after a crash the first function with no
//! line is the one to blame, and a new child goes on with the rest.

use std::{
    fmt,
    time::{Duration, Instant},
};

use anyhow::{Error, Result};
use clap::Args;
use inkwell::context::Context;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use super::{Outcome, Verdict, files, outcome::BAD_INPUT};
use crate::{
    diff::child::{self, Ending},
    llvm::{codegen, crash, machine::Machine},
};

/// A function's name and its count. The first event has none: it only starts the parent's clock.
type Event = Option<(String, usize)>;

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
    let (mut counts, mut pending) = (FxHashMap::default(), names.to_vec());
    while !pending.is_empty() {
        let ending = run_child(bitcode, &pending, deadline, &mut counts)?;
        pending.retain(|name| !counts.contains_key(*name));
        let blamed = if matches!(ending, Failure::Failed) { pending.len().min(1) } else { pending.len() };
        counts.extend(pending.drain(..blamed).map(|name| (name.to_owned(), Count::Missing(ending))));
    }
    Ok(names.iter().map(|name| counts[*name]).collect())
}

/// Adds to `counts`, and says what to make of the functions that got none.
fn run_child(
    bitcode: &[u8],
    names: &[&str],
    deadline: Instant,
    counts: &mut FxHashMap<String, Count>,
) -> Result<Failure> {
    let hear = |event: Event| {
        counts.extend(event.map(|(name, count)| (name, Count::Instructions(count))));
        deadline.saturating_duration_since(Instant::now())
    };
    Ok(match child::run("count-instructions", &(bitcode, names), hear)? {
        Ending::Finished => Failure::Absent,
        Ending::Broke(_) => Failure::Failed,
        Ending::TimedOut => Failure::TimedOut,
    })
}

/// The child's side.
#[derive(Args)]
pub struct Arguments {}

pub fn run(_: Arguments) -> Outcome {
    child::serve(count).map(|()| Verdict::Success)
}

fn count((bitcode, names): (Vec<u8>, FxHashSet<String>)) -> Result<()> {
    child::tell(&Event::None)?;
    let context = Context::create();
    let module = files::parse_module(&context, &bitcode, "the module", &Machine::default())?;
    // Only a parent that has ended fails to hear, and this process then ends too.
    let tell = |name, count| _ = child::tell(&Event::Some((name, count)));
    // Exiting at once leaves no core dump behind.
    crash::exit_on_crash("error: cannot compile the module", BAD_INPUT, || {
        codegen::count_each((&module).into(), |function| names.contains(&function.name()), tell)
    })
    .map_err(Error::msg)
}

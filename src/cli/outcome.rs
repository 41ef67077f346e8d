//! How a command ends: its messages and its exit code.

use std::{
    fmt::Display,
    io::{self, Write},
    process::ExitCode,
};

use anstyle::{AnsiColor, Style};

use crate::pass::guard;

/// The exit code for bad input or usage. clap uses it too.
pub const BAD_INPUT: u8 = 2;
/// The exit code for a bug in lanepack.
const INTERNAL_ERROR: u8 = 3;
/// What a shell shows for a command whose reader, such as `head`, stopped early. It needs no message.
const BROKEN_PIPE: u8 = 141;

/// What a command that could do its job found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Success = 0,
    /// Such as a mismatch, or a narrow instruction under `--strict`. The command has printed it.
    Finding = 1,
}

/// An error is bad input or usage. It is printed once, by [`conclude`], and names the file or value.
pub type Outcome = anyhow::Result<Verdict>;

/// Runs a command, and prints its error if it has one.
pub fn conclude(command: impl FnOnce() -> Outcome) -> ExitCode {
    ExitCode::from(match guard::catch(command) {
        Ok(Ok(verdict)) => verdict as u8,
        Ok(Err(problem)) if is_broken_pipe(&problem) => BROKEN_PIPE,
        Ok(Err(problem)) => {
            error(format_args!("{problem:#}"));
            if matches!(problem.downcast_ref(), Some(crate::Error::Internal(_))) { INTERNAL_ERROR } else { BAD_INPUT }
        }
        Err(bug) => {
            error(crate::Error::of_bug(bug));
            INTERNAL_ERROR
        }
    })
}

fn is_broken_pipe(problem: &anyhow::Error) -> bool {
    problem.downcast_ref::<io::Error>().is_some_and(|cause| cause.kind() == io::ErrorKind::BrokenPipe)
}

pub fn error(message: impl Display) {
    tell(AnsiColor::Red.on_default().bold(), "error", message);
}

pub fn warning(message: impl Display) {
    tell(AnsiColor::Yellow.on_default().bold(), "warning", message);
}

fn tell(style: Style, label: &str, message: impl Display) {
    // With standard error closed, the exit code still tells.
    writeln!(anstream::stderr(), "{style}{label}:{style:#} {message}").ok();
}

//! Finding and running other people's programs.

use std::{
    env,
    ffi::OsString,
    process::{Command, Stdio},
    sync::OnceLock,
};

use anyhow::{Context as _, Result, ensure};

/// A program that goes by several names.
pub struct Tool {
    /// What messages call it.
    title: &'static str,
    /// The environment variable that names it, in place of a search.
    variable: &'static str,
    /// The commands to try, in order.
    commands: &'static [&'static str],
    /// The argument that makes it print its version, and what the answer must hold.
    version: (&'static str, &'static str),
    advice: &'static str,
    found: OnceLock<Option<Vec<OsString>>>,
}

impl Tool {
    pub const fn new(
        title: &'static str,
        variable: &'static str,
        commands: &'static [&'static str],
        version: (&'static str, &'static str),
        advice: &'static str,
    ) -> Tool {
        Tool { title, variable, commands, version, advice, found: OnceLock::new() }
    }

    /// A command to add arguments to. The error says what to install.
    pub fn command(&self) -> Result<Command> {
        let Tool { title, variable, advice, .. } = self;
        let words = self.found.get_or_init(|| self.find()).as_ref();
        let words = words.with_context(|| format!("found no {title}: {advice}, or set {variable} to its path"))?;
        Ok(command_of(words))
    }

    fn find(&self) -> Option<Vec<OsString>> {
        if let Some(named) = env::var_os(self.variable).filter(|named| !named.is_empty()) {
            return Some(vec![named]);
        }
        let (question, wanted) = self.version;
        let is_suitable = |words: &Vec<OsString>| {
            let answer = command_of(words).arg(question).output();
            answer
                .is_ok_and(|answer| answer.status.success() && String::from_utf8_lossy(&answer.stdout).contains(wanted))
        };
        self.commands.iter().map(|command| command.split(' ').map(OsString::from).collect()).find(is_suitable)
    }
}

fn command_of(words: &[OsString]) -> Command {
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]).stdin(Stdio::null());
    command
}

/// Runs a command, and gives what it printed. If it fails, the error is `failure` and then those words.
pub fn run(command: &mut Command, failure: &str) -> Result<String> {
    let program = command.get_program().to_string_lossy().into_owned();
    let output = command.output().with_context(|| format!("cannot start {program}"))?;
    let words = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    ensure!(output.status.code().is_some(), "{failure}: {program} ended with {}\n{}", output.status, words.trim_end());
    ensure!(output.status.success(), "{failure}:\n{}", words.trim_end());
    Ok(words)
}

/// A flag that ends in a path, such as `/out:FILE`.
pub fn joined(flag: &str, value: impl Into<OsString>) -> OsString {
    [flag.into(), value.into()].into_iter().collect()
}

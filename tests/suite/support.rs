//! Helpers for running lanepack and LLVM's tools.

use std::{
    io::Write,
    path::{Path, PathBuf},
    process::{Command, Output, Stdio},
};

/// A file of the project.
pub fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub fn lanepack() -> Command {
    Command::new(env!("CARGO_BIN_EXE_lanepack"))
}

/// The plugin that cargo built beside this test.
pub fn plugin() -> PathBuf {
    std::env::current_exe().unwrap().with_file_name("liblanepack.so")
}

/// Runs a command on `input`, whatever its exit code. A missing tool fails the test.
pub fn run(command: &mut Command, input: impl AsRef<[u8]>) -> Output {
    let mut child = (command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn())
        .unwrap_or_else(|error| panic!("cannot start {command:?}: {error}; scripts/test installs the tools"));
    let (mut stdin, input) = (child.stdin.take().unwrap(), input.as_ref());
    std::thread::scope(|scope| {
        // A command may rightly exit without reading.
        scope.spawn(move || stdin.write_all(input).ok());
        child.wait_with_output().unwrap()
    })
}

/// Runs a command that must succeed, and gives what it printed.
pub fn succeed(command: &mut Command, input: impl AsRef<[u8]>) -> String {
    let output = run(command, input);
    let stdout = String::from_utf8_lossy(&output.stdout).into_owned();
    assert!(
        output.status.success(),
        "{command:?}: {}\n{stdout}{}",
        output.status,
        String::from_utf8_lossy(&output.stderr)
    );
    stdout
}

/// Lowers IR text with `lanepack lower` and these flags.
pub fn lower(ir: &str, flags: &[&str]) -> String {
    succeed(lanepack().args(["lower", "-", "-S"]).args(flags), ir)
}

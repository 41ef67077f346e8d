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

/// Lowers IR text with `lanepack lower` and these flags, and checks every rule that applies to it.
pub fn lower(ir: &str, flags: &[&str]) -> String {
    succeed(lanepack().args(["lower", "-", "-S", "--check-rules"]).args(flags), ir)
}

/// Runs a command that must exit with `code`, and gives what it printed on standard error.
pub fn complaint(command: &mut Command, input: impl AsRef<[u8]>, code: i32) -> String {
    let output = run(command, input);
    let stderr = String::from_utf8_lossy(&output.stderr).into_owned();
    assert_eq!(output.status.code(), Some(code), "{command:?}: {stderr}");
    stderr
}

#[track_caller]
pub fn assert_contains(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in:\n{text}");
    }
}

/// Runs a program that was built for `cpu`. Where this machine cannot, QEMU does, which has no AVX-512: then `None`.
pub fn program_for(cpu: &str, program: &Path) -> Option<Command> {
    #[cfg(target_arch = "x86_64")]
    match cpu {
        "x86-64-v3" if !is_x86_feature_detected!("avx2") => {
            let mut qemu = Command::new("qemu-x86_64");
            qemu.args(["-cpu", "max"]).arg(program);
            return Some(qemu);
        }
        "x86-64-v4" if !is_x86_feature_detected!("avx512bw") => return None,
        _ => {}
    }
    Some(Command::new(program))
}

/// A temporary folder whose name has a space and letters outside ASCII, as users' have.
pub fn scratch() -> tempfile::TempDir {
    tempfile::Builder::new().prefix("größe 4 ").tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap()
}

/// The lines of IR that name a vector of 2- to 7-bit lanes. Vectors of i1 rightly stay, as masks of ordinary lanes.
/// So does the type in `byval` or `sret`, which only gives the size of a value that is passed in memory.
pub fn narrow_lines(ir: &str) -> Vec<&str> {
    let is_in_attribute = |before: &str| {
        let before = before.trim_end_matches(|last: char| last.is_ascii_digit());
        before.ends_with("byval(<") || before.ends_with("sret(<")
    };
    let names = |line: &str, width: u32| {
        line.match_indices(&format!(" x i{width}>")).any(|(start, _)| !is_in_attribute(&line[..start]))
    };
    ir.lines().filter(|line| (2..8).any(|width| names(line, width))).collect()
}

/// opt-22 with the plugin, reading standard input and writing text.
pub fn opt(passes: &str) -> Command {
    let mut opt = Command::new("opt-22");
    opt.arg("-load-pass-plugin").arg(plugin()).args(["-S", "-passes", passes]);
    opt
}

/// clang-22 with the plugin and the header.
pub fn clang() -> Command {
    let mut clang = Command::new("clang-22");
    clang.arg(format!("-fpass-plugin={}", plugin().display())).arg("-I").arg(project("include"));
    clang
}

/// Lays this build out under `prefix` as scripts/install does, and gives a PATH on which it comes first.
pub fn install_in(prefix: &Path) -> std::ffi::OsString {
    let files = [
        ("bin", env!("CARGO_BIN_EXE_lanepack").into()),
        ("lib", plugin()),
        ("lib/cmake/lanepack", project("cmake/lanepack-config.cmake")),
        ("include", project("include/lanepack.h")),
    ];
    for (folder, file) in files {
        let place = prefix.join(folder).join(file.file_name().unwrap());
        std::fs::create_dir_all(prefix.join(folder)).unwrap();
        // A copy of a program cannot be run while another thread's child still holds it open.
        if folder == "bin" { std::fs::hard_link(file, place) } else { std::fs::copy(file, place).map(drop) }.unwrap();
    }
    let inherited = std::env::var_os("PATH").unwrap();
    std::env::join_paths([prefix.join("bin")].into_iter().chain(std::env::split_paths(&inherited))).unwrap()
}

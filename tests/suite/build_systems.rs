//! The examples for build systems, each copied out of the checkout and built against an installed lanepack.

use std::{ffi::OsString, fs, path::PathBuf, process::Command};

use tempfile::TempDir;

use crate::support::{assert_contains, install_in, project, succeed};

struct Example {
    folder: TempDir,
    path: OsString,
}

impl Example {
    fn of(example: &str) -> Example {
        let folder = crate::support::scratch();
        let path = install_in(&folder.path().join("prefix"));
        succeed(
            Command::new("cp").arg("-r").arg(project("examples").join(example)).arg(folder.path().join("my project")),
            "",
        );
        Example { folder, path }
    }

    fn file(&self, name: &str) -> PathBuf {
        self.folder.path().join("my project").join(name)
    }

    /// Runs a line of shell that must succeed, and gives all that it printed.
    fn run(&self, line: &str) -> String {
        let mut shell = Command::new("sh");
        shell.current_dir(self.file("")).env("PATH", &self.path).env_remove("CARGO_TARGET_DIR");
        succeed(shell.args(["-c", &format!("({line}) 2>&1")]), "")
    }

    /// Checks that `line` builds and runs the example, and that it builds again after a change to an included file.
    fn check_with_header(&self, kernel: &str, line: &str) {
        let source = fs::read_to_string(self.file(kernel)).unwrap();
        fs::write(self.file(kernel), format!("#include \"my header.h\"\n{source}")).unwrap();
        fs::write(self.file("my header.h"), "").unwrap();
        assert_contains(&self.run(line), &["matches the reference"]);
        fs::write(self.file("my header.h"), "#error seen again").unwrap();
        assert_contains(&self.run(&format!("! ({line})")), &["seen again"]);
    }
}

#[test]
fn cmake_builds_with_gcc() {
    let example = Example::of("cmake");
    example.run("cmake -B build -DCMAKE_C_COMPILER=gcc");
    example.check_with_header("dot.c", "cmake --build build && build/example");

    let lists = fs::read_to_string(example.file("CMakeLists.txt")).unwrap();
    fs::write(example.file("CMakeLists.txt"), lists + "lanepack_use_plugin(example)\n").unwrap();
    assert_contains(&example.run("! cmake -B build"), &["needs clang 22"]);
}

#[test]
fn stable_rust_builds() {
    Example::of("cargo").check_with_header("bases.c", "cargo run --offline --quiet");
}

#[test]
fn zig_builds() {
    // Zig first compiles its own build system. The variable makes that a debug build, which is quicker to make.
    let printed = Example::of("zig-build").run("ZIG_DEBUG_CMD=1 python3 -m ziglang build run");
    assert_contains(&printed, &["matches the reference"]);
}

#[test]
fn python_passes_numpy_arrays() {
    let printed = Example::of("python").run("lanepack build pixels.c -o libpixels.so && python3 pixels.py");
    assert_contains(&printed, &["matches the reference"]);
}

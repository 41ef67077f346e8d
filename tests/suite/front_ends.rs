//! Each example, built by its real front end and run. Its driver checks it against a plain reference.

use std::{ffi::OsString, fs, process::Command};

use tempfile::TempDir;

use crate::support::{
    assert_contains, clang, complaint, install_in, narrow_lines, program_for, project, scratch, succeed,
};

/// Makes clang or lld print the IR that reaches code generation.
const PRINT: &str = "-print-before=pre-isel-intrinsic-lowering";

/// Never `native`, so that every machine checks the same code.
const CPUS: &[&str] = if cfg!(target_arch = "x86_64") { &["x86-64-v3", "x86-64", "x86-64-v4"] } else { &["generic"] };
const USUAL_CPU: &str = CPUS[0];

/// A folder to build in, with lanepack installed under it.
struct Workshop {
    folder: TempDir,
    path: OsString,
}

impl Workshop {
    fn new() -> Workshop {
        let folder = scratch();
        let path = install_in(folder.path());
        Workshop { folder, path }
    }

    fn command(&self, program: impl Into<OsString>) -> Command {
        let mut command = Command::new(program.into());
        command.current_dir(&self.folder).env("PATH", &self.path);
        command
    }

    /// Builds and runs an example, and gives the compiler's messages.
    fn try_out(&self, cpu: &str, arguments: &[&str]) -> String {
        let messages = complaint(self.command(project("examples/build")).env("CPU", cpu).args(arguments), "", 0);
        if let Some(mut example) = program_for(cpu, &self.folder.path().join("example")) {
            assert_contains(&succeed(&mut example, ""), &["matches the reference"]);
        }
        messages
    }

    fn read_bitcode(&self, file: &str) -> String {
        succeed(self.command("llvm-dis-22").args([file, "-o", "-"]), "")
    }

    /// For the examples that clang compiles.
    fn check_plugin(&self, cpu: &str, arguments: &[&str]) {
        let print: &[&str] = if arguments.iter().any(|flag| flag.starts_with("-flto")) {
            &["-fuse-ld=lld", "-Xlinker", "-mllvm", "-Xlinker", PRINT, "-Wl,--threads=1"]
        } else {
            &["-mllvm", PRINT]
        };
        let ir = self.try_out(cpu, &[arguments, print].concat());
        assert_contains(&ir, &["define"]);
        assert_eq!(narrow_lines(&ir), [""; 0], "{cpu} {arguments:?}");
    }

    /// For the examples that go through `lanepack lower --strict`.
    fn check_rewriter(&self, cpu: &str, arguments: &[&str]) {
        self.try_out(cpu, arguments);
        assert_contains(&self.read_bitcode("kernels.bc"), &["define"]);
        assert_eq!(narrow_lines(&self.read_bitcode("kernels.bc")), [""; 0], "{cpu} {arguments:?}");
    }
}

/// Every CPU at -O2, and every other way to build on the usual one.
fn check_clang_builds(example: &str) {
    let workshop = Workshop::new();
    for cpu in CPUS {
        workshop.check_plugin(cpu, &[example]);
    }
    for flags in [&["-O0"][..], &["-O0", "-g"], &["-Os"], &["-g"], &["-flto=full"], &["-flto=thin"]] {
        workshop.check_plugin(USUAL_CPU, &[&[example], flags].concat());
    }
}

#[test]
fn the_demo_is_narrow_only_without_the_plugin() {
    let workshop = Workshop::new();
    assert_ne!(narrow_lines(&workshop.try_out(USUAL_CPU, &["--stock", "demo", "-mllvm", PRINT])), [""; 0]);
    check_clang_builds("demo");
}

#[test]
fn c_multiplies_a_matrix() {
    check_clang_builds("c");
}

#[test]
fn the_tutorial_shows_its_example() {
    let kernel = fs::read_to_string(project("examples/tutorial/darken.c")).unwrap();
    assert_contains(&fs::read_to_string(project("docs/tutorial.md")).unwrap(), &[&kernel]);
    Workshop::new().check_plugin("native", &["tutorial"]);
}

#[test]
fn cpp_keeps_counters() {
    check_clang_builds("cpp");
}

#[test]
fn lld_lowers_what_was_compiled_without_the_plugin() {
    let workshop = Workshop::new();
    for lto in ["-flto=full", "-flto=thin"] {
        workshop.check_plugin(USUAL_CPU, &["--stock", "c", lto, "-Wl,--load-pass-plugin=lib/liblanepack.so"]);
    }
}

#[test]
fn cmake_finds_the_plugin_and_the_header() {
    let workshop = Workshop::new();
    for lto in ["OFF", "ON"] {
        let mut configure = workshop.command("cmake");
        configure.arg("-S").arg(project("examples/c")).args(["-B", "build", "-DCMAKE_BUILD_TYPE=Release"]);
        configure.args(["-DCMAKE_C_COMPILER=clang-22", "-DCMAKE_C_FLAGS=-Rpass=lanepack"]);
        succeed(configure.arg(format!("-DCMAKE_INTERPROCEDURAL_OPTIMIZATION={lto}")), "");
        let messages = succeed(workshop.command("sh").args(["-c", "cmake --build build 2>&1 && build/matvec"]), "");
        assert_contains(&messages, &["matvec.c:", "lowered ", "matches the reference"]);
    }
}

#[test]
fn zig_searches_dna() {
    let workshop = Workshop::new();
    for cpu in CPUS {
        workshop.check_rewriter(cpu, &["zig"]);
    }
    workshop.check_rewriter(USUAL_CPU, &["zig", "-O", "ReleaseSafe"]);
    workshop.check_rewriter(USUAL_CPU, &["zig", "-O", "Debug"]);
}

#[test]
fn mlir_runs_quantized_kernels() {
    let workshop = Workshop::new();
    for cpu in CPUS {
        workshop.check_rewriter(cpu, &["mlir"]);
    }
}

#[test]
fn rust_plays_life() {
    let workshop = Workshop::new();
    let has_a_lane_for_each_cell = |cpu, arguments: &[&str]| {
        workshop.try_out(cpu, arguments);
        let ir = workshop.read_bitcode("kernels.bc");
        ir.contains(" x i1>") || ir.contains("<64 x i8>")
    };
    assert!(has_a_lane_for_each_cell(USUAL_CPU, &["--stock", "rust"]));
    for cpu in CPUS {
        assert!(!has_a_lane_for_each_cell(cpu, &["rust"]), "{cpu}");
    }
    let mut build = workshop.command(project("examples/build"));
    assert_contains(&complaint(build.arg("rust").env("LANEPACK_OPTIONS", "fast"), "", 1), &["unknown option 'fast'"]);
}

/// Cargo's builds differ from the example's: they go through ThinLTO.
#[test]
fn cargo_loads_the_plugin() {
    let workshop = Workshop::new();
    let manifest = "package = { name = 'life', edition = '2024' }\nlib.path = 'life.rs'\n[workspace]";
    fs::write(workshop.folder.path().join("Cargo.toml"), manifest).unwrap();
    fs::copy(project("examples/rust/life.rs"), workshop.folder.path().join("life.rs")).unwrap();
    let mut cargo = workshop.command("cargo");
    cargo.args(["rustc", "--release", "--target-dir", "target", "--"]).env("RUSTC_BOOTSTRAP", "1");
    cargo.args(["-Zllvm-plugins=lib/liblanepack.so", "-Cremark=lanepack", "-Cdebuginfo=1"]);
    let remarks = complaint(&mut cargo, "", 0);
    assert_contains(&remarks, &["lanepack (success): lowered shufflevector on <64 x i1> (form: packed"]);
}

#[test]
fn the_header_moves_every_type_exactly() {
    let folder = scratch();
    for flags in [["-xc", "-std=c11", "-O0"], ["-xc", "-std=c23", "-O2"], ["-xc++", "-std=c++11", "-O1"]] {
        let mut clang = clang();
        clang.current_dir(&folder).args(["-Wall", "-Wextra", "-Wconversion", "-pedantic", "-Werror", "-Wno-psabi"]);
        succeed(clang.args(flags).arg(project("tests/inputs/header.c")), "");
        succeed(&mut Command::new(folder.path().join("a.out")), "");
    }
}

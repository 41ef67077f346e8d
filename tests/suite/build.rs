//! `lanepack build`: its libraries, linked by gcc and run on old and new CPUs.

use std::{fs, path::PathBuf, process::Command};

use tempfile::TempDir;

use crate::support::{assert_contains, complaint, lanepack, project, scratch, succeed};

/// A folder with copies of the files in `tests/inputs/build`.
pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Folder {
        let folder = scratch();
        for entry in fs::read_dir(project("tests/inputs/build")).unwrap().map(Result::unwrap) {
            fs::copy(entry.path(), folder.path().join(entry.file_name())).unwrap();
        }
        Folder(folder)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) {
        fs::write(self.path(name), text).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    /// The command of a line whose words have no spaces.
    pub fn command(&self, line: &str) -> Command {
        let mut words = line.split_whitespace();
        let mut command = match words.next().unwrap() {
            "lanepack" => lanepack(),
            program if program.starts_with("./") => Command::new(self.path(program)),
            program => Command::new(program),
        };
        command.args(words).current_dir(&self.0).env("LD_LIBRARY_PATH", ".");
        command
    }

    /// Runs a line that must succeed, and gives its standard output.
    pub fn run(&self, line: &str) -> String {
        succeed(&mut self.command(line), "")
    }

    /// Runs a line that must exit with `code`, and gives its standard error.
    pub fn complaint(&self, line: &str, code: i32) -> String {
        complaint(&mut self.command(line), "", code)
    }
}

const X86: &str = "--target x86_64-linux-gnu";

#[test]
fn each_x86_cpu_gets_its_level() {
    let folder = Folder::new();
    folder.run(&format!("lanepack build levels.c -o levels.o --header levels.h --strict {X86}"));
    folder.run("gcc -Wall -Wextra -Werror levels_main.c levels.o -static -o program");
    // Without XSAVE, no operating system saves the AVX registers. Each level needs all of its features.
    let cpus = [
        ("qemu64", "sse2"),
        ("Conroe", "ssse3"),
        ("Nehalem", "ssse3"),
        ("Haswell", "avx2"),
        ("Haswell,-xsave", "ssse3"),
        ("Haswell,-bmi2", "ssse3"),
        ("Haswell,level=4", "ssse3"),
    ];
    for (cpu, level) in cpus {
        assert_eq!(folder.run(&format!("qemu-x86_64 -cpu {cpu} program")).trim(), level, "{cpu}");
    }
    // qemu has no AVX-512, so only a real CPU can show that level. The compiler's own probes say whether this is one.
    let features = ["bw", "cd", "dq", "vl", "vnni", "vbmi", "vbmi2", "bitalg", "vpopcntdq"];
    let probes = features.map(|name| format!(" && __builtin_cpu_supports(\"avx512{name}\")")).concat();
    let main = format!("int main(void) {{ __builtin_printf(\"%d\", __builtin_cpu_supports(\"gfni\"){probes}); }}");
    folder.write("probe.c", &main);
    folder.run("gcc probe.c -o probe");
    assert_eq!(folder.run("./program").trim() == "avx512", folder.run("./probe") == "1");
}

#[test]
fn each_arm_cpu_gets_its_level_from_assembly() {
    let folder = Folder::new();
    folder.run("lanepack build levels.c -o levels.s --header levels.h --target aarch64-linux-gnu");
    folder.run("aarch64-linux-gnu-gcc levels_main.c levels.s -static -o program");
    for (cpu, level) in [("cortex-a53", "neon"), ("neoverse-n1", "dotprod")] {
        assert_eq!(folder.run(&format!("qemu-aarch64 -cpu {cpu} program")).trim(), level);
    }
}

#[test]
fn every_kind_of_output_links_and_is_the_same_each_time() {
    let folder = Folder::new();
    for (output, linker) in [("levels.s", "bfd"), ("liblevels.a", "lld"), ("liblevels.so.1", "bfd")] {
        let build = format!("lanepack build levels.c -o {output} --header levels.h --cpus avx2,sse2 -- -g");
        folder.run(&build);
        let first = folder.read(output);
        folder.run(&build);
        assert!(first == folder.read(output), "{output} differs");
        let compiler = if linker == "lld" { "clang-22" } else { "gcc" };
        folder.run(&format!("{compiler} -fuse-ld={linker} levels_main.c {output} -o program"));
        assert_eq!(folder.run("qemu-x86_64 -cpu Haswell program").trim(), "avx2");
    }
}

#[test]
fn gguf_is_right_on_every_cpu() {
    let folder = Folder::new();
    let targets = [("x86_64", &["qemu64", "Nehalem", "Haswell"][..]), ("aarch64", &["cortex-a53", "neoverse-n1"])];
    for (architecture, cpus) in targets {
        let mut build = folder.command(&format!("lanepack build -o gguf.o --strict --target {architecture}-linux-gnu"));
        succeed(build.args(["kernels.c", "quantize.c"].map(|file| project("examples/gguf").join(file))), "");
        let mut gcc = folder.command(&format!("{architecture}-linux-gnu-gcc -static -o program"));
        succeed(gcc.arg(project("tests/inputs/gguf_driver.c")).args(["gguf.o", "-lm"]), "");
        let emulated = cpus.iter().map(|cpu| format!("qemu-{architecture} -cpu {cpu} program"));
        for runner in emulated.chain((architecture == std::env::consts::ARCH).then(|| "./program".to_owned())) {
            let mut check = folder.command("python3");
            let verdict = succeed(check.arg(project("tests/inputs/check_gguf.py")).args(runner.split(' ')), "");
            assert_contains(&verdict, &["cases match"]);
        }
    }
}

#[test]
fn windows_and_macos_link_with_lld() {
    let folder = Folder::new();
    let kernel = "#include <lanepack.h>\nint calls;\nfloat f(uint8_t *p, size_t n, const _Float16 *scale) {
        volatile char pages[9000]; pages[n] = calls++; __builtin_memset(p, 1, n);
        lp_store(p, lp_load(lp_u4x64, p) + 1); return *scale; }";
    folder.write("kernel.c", kernel);
    folder.write("main.c", "float f(void *, __SIZE_TYPE__, void *); int main(void) { char p[32]; f(p, 32, p); }");
    for (architecture, cpus) in [("x86_64", "sse2,avx2"), ("arm64", "neon,dotprod")] {
        let build = |output: &str, system: &str| {
            folder.run(&format!("lanepack build kernel.c -o {output} --target {architecture}-{system} --cpus {cpus}"));
            folder.run(&format!("clang-22 -c main.c -fno-stack-protector --target={architecture}-{system}"));
        };
        build("kernel.dll", "pc-windows-msvc");
        assert_contains(&folder.run("llvm-readobj-22 --coff-exports kernel.dll"), &["Name: f\n", "Name: calls\n"]);
        folder.run("lld-link-22 main.o kernel.dll.lib /entry:main /subsystem:console /alternatename:_fltused=main");

        let link = format!("ld64.lld-22 -arch {architecture} -platform_version macos 11.0 11.0 main.o");
        build("libkernel.dylib", "apple-darwin");
        folder.run(&format!("{link} libkernel.dylib -U dyld_stub_binder"));
        build("libkernel.a", "apple-darwin");
        folder.run(&format!("{link} libkernel.a -undefined dynamic_lookup"));
        assert_contains(&folder.run("llvm-nm-22 a.out"), &["T _f\n", "t _f.first\n"]);
    }
}

#[test]
fn short_floats_need_no_library() {
    let folder = Folder::new();
    folder.run(&format!("lanepack build floats.c -o floats.o --header floats.h --cpus sse2 {X86}"));
    assert_eq!(folder.run("llvm-nm-22 --undefined-only floats.o"), "");
    folder.run("gcc floats_main.c floats.o -lm -o program");
    folder.run("./program");
}

#[test]
fn languages_mix() {
    let folder = Folder::new();
    fs::create_dir(folder.path("my include")).unwrap();
    folder.write("my include/one.h", "#define ONE 1\n");
    folder.write("a.c", "\u{FEFF}#include <one.h>\r\nstatic int n;\r\nint from_c(int x) { return x + ONE + n++; }\r\n");
    folder.write("b.c", "static int n = 5;\nint other(void) { return n++; }");
    let mlir = "\u{FEFF}func.func @from_mlir(%x: i32) -> i32 {\r\n%y = arith.addi %x, %x : i32\r\nreturn %y : i32 }";
    folder.write("a.mlir", mlir);
    folder.write("a.ll", "define i32 @from_ir(i32 %x) noinline optnone \"target-cpu\"=\"znver4\" { ret i32 %x }");
    let mut build =
        folder.command("lanepack build mix.cpp mix.zig a.c b.c a.mlir a.ll -o mix.o --cpus sse2,avx2 -DSTEP=2");
    build.args(["--header", "mix.h", "--depfile", "mix.d", "-I", "my include", "--", "-std=c++20", "-std=c11"]);
    let warnings = complaint(&mut build, "", 0);
    assert_eq!(warnings.lines().count(), 1, "{warnings}");
    assert_contains(&warnings, &["`geometry::sides_of` is not in the header"]);
    assert_contains(&folder.text("mix.d"), &["mix.o: \\\n", "  my\\ include/one.h", "\nmix.zig:\n"]);
    let declarations = ["int32_t from_mlir(int32_t x);", "const uint8_t *scales, size_t count, void *out);"];
    assert_contains(&folder.text("mix.h"), &declarations);
    // A copy for AVX2 that the linker could see would be given to callers on any CPU.
    assert!(!folder.run("llvm-nm-22 --extern-only --demangle mix.o").contains("times"));

    let main = "#include \"mix.h\"\ninline int shared_total = 0;
        int main() { return !(chain(1) == 91 && chain(1) == 186 && shared_total == 186 && zig_calls == 2 && other() == 5); }";
    folder.write("main.cpp", main);
    folder.run("g++ -std=c++17 main.cpp mix.o -o program");
    folder.run("qemu-x86_64 -cpu qemu64 program");
    folder.run("qemu-x86_64 -cpu Haswell program");
}

#[test]
fn zig_regroups_base64() {
    let folder = Folder::new();
    folder.run("lanepack build regroup.zig -o regroup.o --cpus sse2,avx2 --strict");
    let main = r#"int printf(const char *, ...); void regroup(const char *, char *);
        int main(void) { char in[24] = "Man", x[4]; regroup(in, x); printf("%d %d %d %d", x[0], x[1], x[2], x[3]); }"#;
    folder.write("main.c", main);
    folder.run("gcc main.c regroup.o -o program");
    for cpu in ["qemu64", "Haswell"] {
        assert_eq!(folder.run(&format!("qemu-x86_64 -cpu {cpu} program")), "46 5 22 19");
    }
}

const VECTORS: &str = "typedef float v4 __attribute__((vector_size(16))), v8 __attribute__((vector_size(32)));\n";

#[test]
fn a_signature_is_refused_only_if_it_differs_between_levels() {
    let folder = Folder::new();
    let refused = [
        ("v8 twice(v8 x) { return x + x; }", "`twice` passes or returns a vector"),
        ("v8 zero(void) { return (v8){0}; }", "`zero` passes or returns a vector"),
        ("void take(v8); void give(v8 *p) { take(*p); }", "the call of `take` in `give`"),
        ("void give(v8 *p, void take(v8)) { take(*p); }", "the call of a function pointer in `give`"),
        ("static void own(v8 x) {} void (*callback)(v8) = own;", "`own` passes or returns a vector"),
    ];
    for (source, message) in refused {
        folder.write("k.c", &format!("{VECTORS}{source}"));
        let problem = folder.complaint(&format!("lanepack build k.c -o k.o --cpus sse2,avx2 {X86}"), 2);
        assert_contains(&problem, &[message, "on 'sse2' than on 'avx2'"]);
    }
    let accepted = [
        ("v8 twice(v8 x) { return x + x; }", "avx2,avx512"),
        ("v4 twice(v4 x) { return x + x; }", "sse2,avx2"),
        (
            "static v8 own(v8 x) { return -x; } static void map(v8 *p, v8 f(v8)) { *p = f(*p); } void f(v8 *p) { map(p, own); }",
            "sse2,avx2",
        ),
    ];
    for (source, cpus) in accepted {
        folder.write("k.c", &format!("{VECTORS}{source}"));
        folder.run(&format!("lanepack build k.c -o k.o --cpus {cpus} {X86}"));
    }
}

#[test]
fn a_failed_build_says_why_and_changes_nothing() {
    let folder = Folder::new();
    let good = "int f(void) { return 1; }";
    let cases = [
        ("int f(void) { return x; }", "", "k.c:1:22: error: use of undeclared identifier 'x'"),
        ("static int f(void) { return 1; }", "", "the sources export nothing"),
        ("int g;\n#ifdef __AVX2__\nvoid f(void) {}\n#endif", "", "`f` is exported for 'avx2' but not for 'sse2'"),
        ("#ifdef __AVX2__\nint lanes = 32;\n#else\nint lanes = 16;\n#endif", "", "`lanes` exists once"),
        ("__attribute__((target_clones(\"avx2\", \"default\"))) void f(void) {}", "", "chooses its own version"),
        ("void f(void) { __asm__(\"nonsense\"); }", "", "nonsense"),
        ("struct s { int a : 3; }; int f(struct s x) { return x.a; }", "--header k.h", "cannot declare `f`"),
        (good, "k.c", "cannot link k.c"),
        (good, "missing.c", "cannot read missing.c"),
        (good, "--header k.c", "will not write over k.c"),
        (good, "--header nowhere/k.h", "cannot write nowhere/k.h"),
        (good, "--depfile k.o", "named for two of the outputs"),
        (good, "--cpus pentium9", "unknown CPU 'pentium9'"),
        (good, "--cpus x86-64", "cannot tell the CPUs 'sse2' and 'x86-64' apart"),
        (good, "--cpus diamondrapids", "cannot test"),
        (good, "-- -march=native", "-march=native cannot go to the front end"),
    ];
    folder.write("k.o", "old");
    for (source, flags, message) in cases {
        folder.write("k.c", source);
        let problem = folder.complaint(&format!("lanepack build k.c -o k.o --cpus sse2,avx2 {X86} {flags}"), 2);
        assert_contains(&problem, &[message]);
        assert_eq!([folder.text("k.o"), folder.text("k.c")], ["old", source]);
    }
    assert_contains(&folder.complaint("lanepack build k.c -o k.dll", 2), &["it must end in .o"]);
    assert_contains(
        &folder.complaint("lanepack build k.c -o k.o --target riscv64", 2),
        &["only for x86-64 and AArch64"],
    );

    folder.write(
        "k.ll",
        "define void @f(ptr %p) {
        %v = load <70000 x i4>, ptr %p\n%w = add <70000 x i4> %v, %v\nstore <70000 x i4> %w, ptr %p\nret void }",
    );
    assert_contains(&folder.complaint("lanepack build k.ll -o k.o --strict", 1), &["left narrow: in `f`"]);
    assert_eq!(folder.text("k.o"), "old");
}

#[test]
fn a_missing_front_end_is_named_with_its_package() {
    let folder = Folder::new();
    folder.write("k.mlir", "");
    for (file, advice) in [("levels.c", "clang-22"), ("mix.zig", "pip install ziglang"), ("k.mlir", "mlir-22-tools")] {
        let mut build = folder.command(&format!("lanepack build {file} -o k.o"));
        assert_contains(&complaint(build.env("PATH", folder.path("")), "", 2), &["found no ", advice]);
    }
}

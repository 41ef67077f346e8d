//! Valid input that is far from the usual: targets' own types, other address spaces, extreme alignments, atomics.

use std::{fs, process::Command};

use crate::support::{assert_contains, clang, complaint, lanepack, lower, narrow_lines, project, scratch, succeed};

const POWER10: &str = "--target=powerpc64le-linux-gnu -mcpu=power10";

fn assembly(ir: &str, flags: &[&str]) -> String {
    let lowered = lower(ir, &[flags, &["--strict"]].concat());
    assert_eq!(narrow_lines(&lowered), [""; 0]);
    succeed(&mut Command::new("llc-22"), lowered)
}

#[test]
fn targets_own_types_compile_to_the_same_assembly() {
    let machines = [
        POWER10,
        "--target=powerpc64-linux-gnu -mcpu=power10",
        "--target=ve-linux-gnu",
        "--target=hexagon -mv68 -mhvx",
        "--target=thumbv8.1m.main-none-eabihf -mcpu=cortex-m55",
        "--target=aarch64-linux-gnu -march=armv9-a -msve-vector-bits=512",
        "--target=riscv64-linux-gnu -march=rv64gcv_zvl256b -mrvv-vector-bits=zvl",
        "--target=x86_64-linux-gnu -march=sapphirerapids",
    ];
    for machine in machines {
        for level in ["-O0", "-O2"] {
            let compile = |mut clang: Command| {
                clang.args(machine.split(' ')).args([level, "-ffreestanding", "-S", "-o-"]);
                succeed(clang.arg(project("tests/inputs/own_types.c")), "")
            };
            assert_eq!(compile(clang()), compile(Command::new("clang-22")), "{machine} {level}");
        }
    }
}

#[test]
fn power10_accumulators_work_beside_and_as_packed_data() {
    let folder = scratch();
    let program = folder.path().join("matrix");
    for level in ["-O0", "-O2"] {
        let mut clang = clang();
        clang.args(POWER10.split(' ')).args([level, "-ffreestanding", "-nostdlib", "-static", "-fuse-ld=lld"]);
        succeed(clang.arg(project("tests/inputs/power10_matrix.c")).arg("-o").arg(&program), "");
        succeed(Command::new("qemu-ppc64le").args(["-cpu", "power10"]).arg(&program), "");
    }
}

#[test]
fn the_greatest_alignment_is_weakened_and_not_lost() {
    for (ty, kind) in [("<32 x i4>", ""), ("<32 x i4>", "volatile"), ("{ <8 x i4>, i32 }", ""), ("i24", "")] {
        let ir = format!(
            "define void @f(ptr %p, ptr %o) {{
               %x = load {kind} {ty}, ptr %p, align 4294967296
               store {kind} {ty} %x, ptr %o, align 4294967296
               ret void
             }}"
        );
        let lowered = lower(&ir, &["--target", "x86_64-linux-gnu", "--strict", "--scalars"]);
        assert_contains(&lowered, &["ptr %p, align 2147483648", "ptr %o, align 2147483648"]);
    }
}

#[test]
fn lanes_expand_and_compress_through_a_gpus_stack() {
    let ir = "define void @f(ptr %p, ptr %m, ptr %o) {
                %k = load <8 x i1>, ptr %m
                %x = call <8 x i4> @llvm.masked.expandload(ptr %p, <8 x i1> %k, <8 x i4> zeroinitializer)
                call void @llvm.masked.compressstore(<8 x i4> %x, ptr %o, <8 x i1> %k)
                ret void
              }";
    assert_contains(&assembly(ir, &["--target", "amdgcn-amd-amdhsa", "--cpu", "gfx942"]), &["flat_store_byte"]);
    assert_contains(&assembly(ir, &["--target", "nvptx64-nvidia-cuda"]), &["st.b8"]);
}

#[test]
fn a_long_atomic_access_is_that_of_an_integer() {
    for (lanes, width) in [(32, 4), (128, 1), (128, 2)] {
        let (ty, bits) = (format!("<{lanes} x i{width}>"), lanes * width);
        let ir = format!(
            "define void @f(ptr %p, ptr %o) {{
               %x = load atomic {ty}, ptr %p acquire, align 32
               %y = mul {ty} %x, %x
               store atomic {ty} %y, ptr %o release, align 32
               ret void
             }}"
        );
        for flags in [["--target", "x86_64-linux-gnu", "--cpu", "x86-64-v3"], ["--target", "arm64", "--cpu", "generic"]]
        {
            assert_contains(
                &lower(&ir, &flags),
                &[&format!("load atomic i{bits},"), &format!("store atomic i{bits} ")],
            );
            assembly(&ir, &flags);
        }
    }
}

#[test]
fn strict_looks_into_a_struct() {
    let ir = "define i32 @f(ptr %p, i32 %n) {
                %r = call { <16 x i4>, i32 } @llvm.vp.load.ff(ptr align 1 %p, <16 x i1> splat (i1 true), i32 %n)
                %read = extractvalue { <16 x i4>, i32 } %r, 1
                ret i32 %read
              }";
    let message = complaint(lanepack().args(["lower", "-", "-S", "--strict"]), ir, 1);
    assert_contains(&message, &["in @f: %r = call", "no recipe for vp.load.ff"]);
}

#[test]
fn an_open_file_is_written_to_and_not_replaced() {
    let folder = scratch();
    std::os::unix::fs::symlink("/dev/stdout", folder.path().join("link")).unwrap();
    let (ir, file) = ("define void @f() { ret void }", folder.path().join("out"));
    let module = lower(ir, &[]);
    for (path, number) in
        [("/dev/stdout", 1), ("link", 1), ("/dev/stderr", 2), ("/proc/self/fd/1", 1), ("/dev/fd/3", 3)]
    {
        let open = if number == 3 { ">>" } else { ">" };
        let script = format!(
            "rm -f out; {{ echo before >&{number}; \"$0\" lower - -S -o {path}; echo after >&{number}; }} {number}{open}out"
        );
        succeed(Command::new("sh").current_dir(&folder).args(["-c", &script]).arg(lanepack().get_program()), ir);
        assert_eq!(fs::read_to_string(&file).unwrap(), format!("before\n{module}after\n"), "{path}");
    }
}

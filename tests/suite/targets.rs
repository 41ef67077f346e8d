//! A function's attributes decide which registers and instructions its code may use.

use std::process::Command;

use crate::{
    assembly::{BackEnd, instructions},
    cases::case,
    support::{assert_contains, clang, lower, project, run, scratch, succeed},
};

const X86: BackEnd = BackEnd::new("x86_64-linux-gnu");
const AARCH64: BackEnd = BackEnd::new("aarch64-linux-gnu");

/// The assembly for a count of each lane's ones, which takes a byte lookup where there is one.
fn popcount(back_end: BackEnd, attributes: &str) -> String {
    let source =
        case("soft_float").replace("<64 x i4>", "<128 x i4>").replace(r#""use-soft-float"="true""#, attributes);
    instructions(&back_end.assembly(&back_end.lower(&source))).join("\n")
}

#[test]
fn soft_floats_and_kernel_code_use_no_vector_registers() {
    let neon = BackEnd::new("armv7-linux-gnueabi").features("+neon");
    let z13 = BackEnd::new("s390x-linux-gnu").cpu("z13");
    for (back_end, register) in [(X86.cpu("x86-64-v3"), "mm0"), (neon, "\tq"), (z13, "%v")] {
        assert_contains(&popcount(back_end, ""), &[register]);
        for attribute in [r#""use-soft-float"="true""#, "noimplicitfloat"] {
            let assembly = popcount(back_end, attribute);
            assert!(!assembly.contains(register), "{back_end:?} with {attribute}:\n{assembly}");
        }
    }
}

#[test]
fn streaming_mode_uses_no_neon() {
    let sme = AARCH64.features("+sme");
    assert_contains(&popcount(sme, ""), &["tbl"]);
    for mode in ["enabled", "compatible", "body"].map(|mode| format!(r#""aarch64_pstate_sm_{mode}""#)) {
        assert!(!popcount(sme, &mode).contains(".16b"), "{mode}");
        // With this feature, streaming mode has all of NEON.
        assert_contains(&popcount(AARCH64.features("+sme,+sme-fa64"), &mode), &["tbl"]);
    }

    let program = scratch();
    let program = program.path().join("third");
    let flags = "-O2 --target=aarch64-linux-gnu -march=armv9-a+sme -ffreestanding -nostdlib -static -fuse-ld=lld";
    succeed(clang().args(flags.split(' ')).arg(project("tests/cases/streaming_mode.c")).arg("-o").arg(&program), "");
    let ran = run(Command::new("qemu-aarch64").args(["-cpu", "max,sme_fa64=off"]).arg(&program), "");
    assert_eq!(ran.status.code(), Some(37));
}

#[test]
fn tuning_and_preferred_widths_decide_whether_512_bits_are_legal() {
    let avx512 = X86.features("+avx512bw,+avx512vl");
    for (attributes, is_legal) in [
        (r#""min-legal-vector-width"="0""#, true),
        (r#""min-legal-vector-width"="0" "tune-cpu"="icelake-server""#, false),
        (r#""min-legal-vector-width"="0" "prefer-vector-width"="256""#, false),
        (r#""min-legal-vector-width"="0" "tune-cpu"="icelake-server" "prefer-vector-width"="512""#, true),
        (r#""min-legal-vector-width"="512" "tune-cpu"="icelake-server""#, true),
        (r#""tune-cpu"="icelake-server""#, true),
    ] {
        assert_eq!(popcount(avx512, attributes).contains("zmm"), is_legal, "{attributes}");
    }
    let flags = "-O2 -S -o - --target=x86_64-linux-gnu -mavx512bw -mavx512vl -mtune=icelake-server";
    let assembly = succeed(clang().args(flags.split(' ')).arg(project("tests/cases/tuned_for_256_bits.c")), "");
    assert!(assembly.contains("ymm") && !assembly.contains("zmm"), "{assembly}");
}

#[test]
fn code_that_uses_512_bits_can_be_inlined_where_256_are_preferred() {
    let folder = scratch();
    let compile = |object: &str, flags: &[&str]| {
        let mut clang = clang();
        clang.current_dir(&folder).args(["-O2", "-c", "-flto=thin", "--target=x86_64-linux-gnu", "-march=x86-64-v4"]);
        succeed(clang.args(flags).arg(project("tests/cases/inlined_at_link_time.c")).args(["-o", object]), "");
    };
    compile("kernel.o", &["-DKERNEL", "-mprefer-vector-width=512"]);
    compile("main.o", &[]);
    let link = "-O2 -flto=thin -fuse-ld=lld --target=x86_64-linux-gnu -nostdlib -static -Wl,-e,main kernel.o main.o";
    succeed(Command::new("clang-22").current_dir(&folder).args(link.split(' ')), "");
    let main =
        succeed(Command::new("llvm-objdump-22").current_dir(&folder).args(["--disassemble-symbols=main", "a.out"]), "");
    assert!(main.contains("zmm") && !main.contains("call"), "{main}");
}

#[test]
fn pdep_and_pext_are_avoided_where_they_are_slow() {
    let uses_pext = |attributes: &str| {
        let source = format!(
            "define i16 @f(i64 %bytes) {attributes} {{
               %wide = bitcast i64 %bytes to <16 x i4>
               %bits = trunc <16 x i4> %wide to <16 x i1>
               %r = bitcast <16 x i1> %bits to i16
               ret i16 %r
             }}"
        );
        X86.lower(&source).contains("pext")
    };
    assert!(uses_pext(r#""target-cpu"="x86-64-v3""#));
    assert!(uses_pext(r#""target-cpu"="znver2" "tune-cpu"="znver3""#));
    assert!(!uses_pext(r#""target-cpu"="x86-64-v3" "tune-cpu"="znver2""#));
    assert!(!uses_pext(r#""target-cpu"="znver2" "tune-cpu"="generic""#));
}

#[test]
fn attributes_that_llvm_would_refuse_are_left_for_the_back_end() {
    for (triple, attributes) in [
        ("x86_64-linux-gnu", r#""target-cpu"="i686""#),
        ("x86_64-linux-gnu", r#""target-cpu"="next" "tune-cpu"="last" "target-features"="+more,-less""#),
        ("riscv64-linux-gnu", r#""target-cpu"="sifive-e31""#),
        ("armv7-none-eabi", r#""target-cpu"="cortex-m3""#),
    ] {
        let source = case("soft_float").replace(r#""use-soft-float"="true""#, attributes);
        assert!(!lower(&source, &["--target", triple]).contains("i4>"), "{triple} with {attributes}");
    }
}

#[test]
fn prices_agree_with_llvm_mca() {
    assert_contains(&succeed(&mut Command::new(project("scripts/check-prices")), ""), &["Zen", "Neoverse"]);
}

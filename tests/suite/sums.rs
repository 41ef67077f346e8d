//! Dot products reach the target's own instructions however they are spelt, and stay exact.

use std::process::Command;

use crate::{
    assembly::{BackEnd, instructions},
    support::{lanepack, project, scratch, succeed},
};

const AVX2: BackEnd = BackEnd::new("x86_64-linux-gnu").cpu("x86-64-v3");
const VNNI: BackEnd = BackEnd::new("x86_64-linux-gnu").cpu("alderlake");
const NEON: BackEnd = BackEnd::new("aarch64-linux-gnu").cpu("neoverse-v2");

/// The kernels as LLVM's optimizer leaves them.
fn kernels(back_end: BackEnd) -> String {
    let flag = if back_end.triple.starts_with("x86") { "-march" } else { "-mcpu" };
    let mut clang = Command::new("clang-22");
    clang.args(["-O2", "-S", "-emit-llvm", "-ffreestanding", "-o", "-", "-target", back_end.triple]);
    clang.arg(format!("{flag}={}", back_end.cpu.unwrap())).arg("-I").arg(project("include"));
    succeed(clang.arg(project("tests/inputs/dots.c")), "")
}

#[test]
fn every_spelling_reaches_the_dot_instructions() {
    let rows: [(BackEnd, &[&str], usize); 3] =
        [(AVX2, &["pmaddubsw"], 50), (VNNI, &["vpdpbusd", "pmaddubsw"], 50), (NEON, &["sdot", "udot"], 60)];
    for (back_end, wanted, longest) in rows {
        let assembly = back_end.assembly(&back_end.lower(&kernels(back_end)));
        let functions: Vec<&str> = assembly.split("-- Begin function ").skip(1).collect();
        assert_eq!(functions.len(), 15);
        for function in functions {
            let is_short = instructions(function).len() <= longest;
            // Signed bytes times signed bytes are exact only in wider lanes, on x86 without VNNI.
            let is_dot = wanted.iter().any(|name| function.contains(name))
                || function.starts_with("signed_table") && function.contains("pmaddwd");
            assert!(is_short && is_dot, "{back_end:?}: {function}");
        }
    }
}

#[test]
fn every_spelling_is_exact() {
    let folder = scratch();
    for back_end in [AVX2, NEON] {
        let file = folder.path().join("dots.ll");
        std::fs::write(&file, kernels(back_end)).unwrap();
        succeed(lanepack().arg("diff").arg(&file), "");
    }
}

/// Unsigned bytes times signed ones, which `pmaddubsw` would saturate on. `{}` says more of the weights.
const BYTES: &str = "
define i32 @dot(ptr %w, ptr %a, ptr %n) {
  %weights = load <32 x i8>, ptr %w{}
  %bytes = load <32 x i8>, ptr %a
  %nibbles = load <32 x i4>, ptr %n
  %x = zext <32 x i8> %weights to <32 x i32>
  %y = sext <32 x i8> %bytes to <32 x i32>
  %z = zext <32 x i4> %nibbles to <32 x i32>
  %products = mul <32 x i32> %x, %y
  %terms = add <32 x i32> %products, %z
  %sum = call i32 @llvm.vector.reduce.add(<32 x i32> %terms)
  ret i32 %sum
}
declare void @may_not_return()
!0 = !{i8 0, i8 100}";

#[test]
fn a_stated_range_opens_a_cheaper_recipe() {
    let assume = |bound: u32| {
        format!(
            "\n%most = call i8 @llvm.vector.reduce.umax(<32 x i8> %weights)\n%holds = icmp ult i8 %most, {bound}\ncall void @llvm.assume(i1 %holds)"
        )
    };
    let statements = [
        (String::new(), false),
        (assume(100), true),
        (assume(200), false),
        (format!("\ncall void @may_not_return(){}", assume(100)), false),
        (", !range !0".to_owned(), true),
    ];
    for (statement, is_enough) in statements {
        let lowered = AVX2.lower(&BYTES.replace("{}", &statement));
        assert_eq!(lowered.contains("pmadd.ub.sw"), is_enough, "{statement}\n{lowered}");
    }
}

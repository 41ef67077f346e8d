//! Dot products reach the target's own instructions however they are spelt, and stay exact.

use std::process::Command;

use crate::{
    assembly::{BackEnd, instructions},
    support::{clang, lanepack, project, scratch, succeed},
};

const AVX2: BackEnd = BackEnd::new("x86_64-linux-gnu").cpu("x86-64-v3");
const VNNI: BackEnd = BackEnd::new("x86_64-linux-gnu").cpu("alderlake");
const AVX512: BackEnd = BackEnd::new("x86_64-linux-gnu").cpu("icelake-server");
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
    let rows: [(BackEnd, &[&str], usize); 4] = [
        (AVX2, &["pmaddubsw"], 50),
        (VNNI, &["vpdpbusd", "pmaddubsw"], 50),
        (AVX512, &["vpdpbusd", "pmaddubsw"], 50),
        (NEON, &["sdot", "udot"], 60),
    ];
    for (back_end, wanted, longest) in rows {
        let assembly = back_end.assembly(&back_end.lower(&kernels(back_end)));
        let functions: Vec<&str> = assembly.split("-- Begin function ").skip(1).collect();
        assert_eq!(functions.len(), 17);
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

fn for_avx2(source: &str) -> Vec<String> {
    let flags = ["--target=x86_64-linux-gnu", "-march=x86-64-v3", "-ffreestanding", "-O2", "-S", "-xc", "-", "-o-"];
    instructions(&succeed(clang().args(flags), source)).into_iter().map(str::to_owned).collect()
}

/// The instructions for a block of eight groups, with `decode` before them and `scale` for group `g`.
fn scaled_groups(decode: &str, scale: &str) -> Vec<String> {
    let source = format!(
        "#include <lanepack.h>
        int f(const uint8_t *w, const int8_t *a, const uint8_t *s) {{
          {decode}
          int sum = 0;
          for (int g = 0; g < 8; g++)
            sum += ({scale}) * __builtin_reduce_add(
              lp_fields(lp_i32x32, g % 2, lp_load(lp_u4x64, w + g / 2 * 32)) * lp_unpack(lp_i32x32, 8, a + 32 * g));
          return sum;
        }}"
    );
    for_avx2(&source)
}

#[test]
fn scales_that_are_decoded_one_by_one_stay_in_registers() {
    let array = "int all[16]; for (int i = 0; i < 16; i++) all[i] = (s[i % 8] >> i / 8 * 4 & 15 | (s[8 + i % 4] >> i / 4 * 2 & 3) << 4) - 32;";
    for (decode, scale) in
        [("", "g < 4 ? s[g] & 63 : s[g + 4] & 15 | s[g - 4] >> 6 << 4"), (array, "all[2 * g] + all[2 * g + 1]")]
    {
        let code = scaled_groups(decode, scale);
        let count = |part: &str| code.iter().filter(|line| line.contains(part)).count();
        assert_eq!([count("pmaddubsw"), count("pinsrb"), count("(%rsp"), count(".LBB")], [8, 0, 0, 0], "{code:#?}");
    }
}

#[test]
fn totals_of_half_vectors_share_a_tree_of_whole_registers() {
    let source = "#include <lanepack.h>
        float f(const uint8_t *w, const int8_t *a, const float *d, int n) {
          float total = 0;
          for (int b = 0; b < n; b++, w += 34, a += 64) {
            int dot = 0;
            for (int g = 0; g < 2; g++) {
              lp_i32x32 p = lp_fields(lp_i32x32, g, lp_load(lp_u4x64, w)) * lp_unpack(lp_i32x32, 8, a + 32 * g);
              dot += w[32 + g] * __builtin_reduce_add(p.lo) + w[33 - g] * __builtin_reduce_add(p.hi);
            }
            total += d[b] * (float)dot;
          }
          return total;
        }";
    let code = for_avx2(source);
    let count = |part: &str| code.iter().filter(|line| line.contains(part)).count();
    assert_eq!([count("vphaddd"), count("vperm2i128")], [3, 0], "{code:#?}");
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

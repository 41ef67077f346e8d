//! Chains that end in floats, and long tables, take few instructions and give the right entries.

use crate::{
    assembly::{BackEnd, instructions},
    diff::diff,
    support::{assert_contains, lanepack, succeed},
};

const AVX2: BackEnd = BackEnd::new("x86_64-linux-gnu").cpu("x86-64-v3");

/// FP4 (e2m1) by float arithmetic.
const FP4: &str = "
define void @fp4(ptr %in, ptr %out) {
  %x = load <32 x i4>, ptr %in, align 1
  %low = and <32 x i4> %x, splat (i4 1)
  %shifted = lshr <32 x i4> %x, splat (i4 1)
  %exponent = and <32 x i4> %shifted, splat (i4 3)
  %bit = uitofp <32 x i4> %low to <32 x float>
  %fraction = fmul <32 x float> %bit, splat (float 0.5)
  %significand = fadd <32 x float> %fraction, splat (float 1.0)
  %wide = zext <32 x i4> %exponent to <32 x i32>
  %power = add <32 x i32> %wide, splat (i32 126)
  %bits = shl <32 x i32> %power, splat (i32 23)
  %scale = bitcast <32 x i32> %bits to <32 x float>
  %normal = fmul <32 x float> %significand, %scale
  %is.small = icmp eq <32 x i4> %exponent, zeroinitializer
  %size = select <32 x i1> %is.small, <32 x float> %fraction, <32 x float> %normal
  %minus = fneg <32 x float> %size
  %is.negative = icmp slt <32 x i4> %x, zeroinitializer
  %r = select <32 x i1> %is.negative, <32 x float> %minus, <32 x float> %size
  store <32 x float> %r, ptr %out, align 1
  ret void
}";

#[test]
fn a_chain_that_ends_in_floats_is_one_table() {
    let lowered = AVX2.lower(FP4);
    assert!(!lowered.contains("fmul") && instructions(&AVX2.assembly(&lowered)).len() < 32, "{lowered}");
    succeed(lanepack().args(["diff", "-", "--no-stock"]), FP4);

    let flushing = FP4.replace("%out) {", "%out) \"denormal-fp-math\"=\"preserve-sign\" {");
    assert!(AVX2.lower(&flushing).contains("fmul"));
}

#[test]
fn an_extended_index_with_its_top_bit_set_picks_a_later_entry() {
    let kernel = "
        @table = constant [8 x i8] [i8 13, i8 32, i8 23, i8 111, i8 37, i8 91, i8 8, i8 112]
        define <16 x i8> @f(<16 x i3> %codes) {
        entry:
          br label %loop
        loop:
          %lane = phi i64 [ 0, %entry ], [ %next, %loop ]
          %so.far = phi <16 x i8> [ poison, %entry ], [ %entries, %loop ]
          %code = extractelement <16 x i3> %codes, i64 %lane
          %index = zext i3 %code to i64
          %at = getelementptr inbounds i8, ptr @table, i64 %index
          %picked = load i8, ptr %at
          %entries = insertelement <16 x i8> %so.far, i8 %picked, i64 %lane
          %next = add i64 %lane, 1
          %more = icmp ne i64 %next, 16
          br i1 %more, label %loop, label %exit
        exit:
          ret <16 x i8> %entries
        }";
    succeed(lanepack().args(["diff", "-", "--no-stock", "--cpu", "x86-64"]), kernel);
}

fn alphabet(letters: &str) -> String {
    format!(
        "@letters = constant [64 x i8] c\"{letters}\"
        define void @encode(ptr %in, ptr %out) {{
          %bytes = load <32 x i8>, ptr %in, align 1
          %x = trunc <32 x i8> %bytes to <32 x i6>
          %index = zext <32 x i6> %x to <32 x i64>
          %at = getelementptr i8, ptr @letters, <32 x i64> %index
          %r = call <32 x i8> @llvm.masked.gather(<32 x ptr> align 1 %at, <32 x i1> splat (i1 true), <32 x i8> poison)
          store <32 x i8> %r, ptr %out, align 1
          ret void
        }}"
    )
}

#[test]
fn a_table_of_a_few_runs_takes_one_lookup_and_any_other_four() {
    let tables = [
        ("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_", 1),
        ("./0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz", 1),
        ("KNKNTTTTRSRSIIMIQHQHPPPPRRRRLLLLEDEDAAAAGGGGVVVV*Y*YSSSS*CWCLFLF", 4),
    ];
    for (letters, lookups) in tables {
        let kernel = alphabet(letters);
        assert_eq!(AVX2.assembly(&AVX2.lower(&kernel)).matches("vpshufb").count(), lookups, "{letters}");
        succeed(lanepack().args(["diff", "-", "--no-stock"]), kernel);
    }
}

#[test]
fn the_bytes_of_an_entry_agree_on_an_index_that_is_poison() {
    let ir = "define <2 x float> @f(<2 x i2> %x) {
              %shifted = call <2 x i2> @llvm.sshl.sat(<2 x i2> %x, <2 x i2> <i2 0, i2 2>)
              %bit = and <2 x i2> %shifted, splat (i2 1)
              %number = uitofp <2 x i2> %bit to <2 x float>
              %less = fadd <2 x float> %number, splat (float -3.5)
              %more = fsub <2 x float> %less, splat (float -4.5)
              %either = icmp slt <2 x i2> %shifted, splat (i2 2)
              %r = select <2 x i1> %either, <2 x float> %more, <2 x float> %more
              ret <2 x float> %r
            }";
    assert_contains(&diff(ir, &["--cpu", "x86-64-v2", "--strict"], 0), &["1 function agrees"]);
}

#[test]
fn a_range_does_not_rest_on_two_users_agreeing_on_a_poison_lane() {
    let function = |(number, poison): (usize, &str)| {
        format!(
            "define <4 x i16> @f{number}(<4 x i2> %x, <4 x i2> %y) {{
              %s = {poison}
              %wide = zext <4 x i2> %s to <4 x i16>
              %near = xor <4 x i16> %wide, splat (i16 255)
              %far = add <4 x i16> %near, splat (i16 871)
              %small = icmp ult <4 x i2> %s, splat (i2 3)
              %r = select <4 x i1> %small, <4 x i16> %near, <4 x i16> %far
              ret <4 x i16> %r
            }}\n"
        )
    };
    let ir: String = ["ashr <4 x i2> %x, %y", "call <4 x i2> @llvm.ushl.sat(<4 x i2> %x, <4 x i2> %y)"]
        .into_iter()
        .enumerate()
        .map(function)
        .collect();
    for cpu in ["x86-64", "x86-64-v2"] {
        assert_contains(&diff(&ir, &["--cpu", cpu, "--strict"], 0), &["2 functions agree"]);
    }
}

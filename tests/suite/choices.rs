//! The cost model reaches each mechanism from the CPU's features alone. These read the code; benchmarks time it.

use std::{fs, process::Command};

use crate::{
    assembly::{BackEnd, instructions},
    support::{lower, project, succeed},
};

const X86: BackEnd = BackEnd::new("x86_64-linux-gnu");
const AVX2: BackEnd = X86.cpu("x86-64-v3");
const AVX512: BackEnd = X86.cpu("znver4");
const NEON: BackEnd = BackEnd::new("aarch64-linux-gnu").cpu("neoverse-n1");
const WASM: BackEnd = BackEnd::new("wasm32").features("+simd128");

fn kernel(name: &str) -> String {
    fs::read_to_string(project(&format!("bench/{name}.ll"))).unwrap()
}

/// The loop of a kernel has each of `wanted`, none of `unwanted`, and at most `limit` instructions.
#[track_caller]
fn assert_loop(back_end: BackEnd, name: &str, wanted: &[&str], unwanted: &[&str], limit: usize) {
    let assembly = back_end.assembly(&back_end.lower(&kernel(name)));
    let (_, from_loop) = assembly.split_once("Loop Header").unwrap();
    let body = instructions(from_loop.split("%exit").next().unwrap());
    let has = |mnemonic: &&str| body.iter().any(|line| line.contains(mnemonic));
    assert!(wanted.iter().all(has) && !unwanted.iter().any(has) && body.len() <= limit, "{name}:\n{}", body.join("\n"));
}

#[test]
fn a_chain_through_wide_lanes_becomes_a_table() {
    assert_loop(AVX2, "workloads/rescale_u4", &["vpshufb"], &["vpmul"], 12);
    assert_loop(NEON, "workloads/rescale_u4", &["tbl"], &["mul"], 18);
    assert_loop(WASM, "workloads/rescale_u4", &["swizzle"], &["mul"], 70);
}

#[test]
fn widening_computing_and_narrowing_never_interleaves() {
    assert_loop(AVX2, "domains/blend_i4", &[], &["vpunpck", "vpack", "vperm"], 26);
    assert_loop(X86, "domains/blend_i4", &[], &["punpck", "pack", "pshuf"], 90);
}

#[test]
fn an_odd_intermediate_width_never_takes_its_layout() {
    assert_loop(AVX2, "domains/average_i4", &[], &["vpshufb", "vpmadd"], 12);
}

#[test]
fn sums_use_the_cpus_own_instructions_and_reduce_after_the_loop() {
    assert_loop(AVX2, "domains/sad_i4", &["vpsadbw"], &["vextract"], 28);
    assert_loop(AVX2, "workloads/dot_i4_i8", &["vpmaddubsw"], &["vextract"], 15);
    assert_loop(AVX2, "domains/dot_zero_point_i4", &["vpmaddubsw"], &["vpmulld", "vextract"], 22);
    assert_loop(AVX2, "domains/harmonic_i4", &["vpshufb", "vpsadbw"], &["vpsrlv"], 22);
    assert_loop(AVX512, "workloads/dot_i4_i8", &["vpdpbusd"], &["vextract"], 12);
    assert_loop(NEON, "workloads/dot_i4_i8", &["sdot"], &["addv"], 23);
}

#[test]
fn avx512_brings_affine_maps_byte_permutes_and_bit_counts() {
    assert_loop(AVX512, "workloads/dna_revcomp_i2", &["vgf2p8affineqb", "vpermb"], &[], 8);
    assert_loop(AVX512, "domains/hamming_i1", &["vpopcnt"], &[], 8);
}

#[test]
fn bitmaps_come_from_sign_bits() {
    assert_loop(AVX2, "workloads/scan_i4", &["vpmovmskb"], &[], 18);
}

#[test]
fn unpacking_to_words_broadcasts_from_memory_and_shifts_each_lane() {
    assert_loop(AVX2, "workloads/dequant_i4", &["vpbroadcastd\t4(", "vpsllvd"], &["vmovd"], 32);
}

#[test]
fn a_cpu_gets_no_intrinsic_that_it_lacks() {
    let lowered = X86.lower(&kernel("workloads/rescale_u4"));
    assert!(!lowered.contains("ssse3") && !lowered.contains("avx"), "{lowered}");
}

#[test]
fn values_between_wide_vectors_are_packed_only_when_forced() {
    let ir = "define <32 x i8> @f(<32 x i8> %a, <32 x i8> %b) {
        %x = trunc <32 x i8> %a to <32 x i4>
        %y = trunc <32 x i8> %b to <32 x i4>
        %sum = add <32 x i4> %x, %y
        %r = zext <32 x i4> %sum to <32 x i8>
        ret <32 x i8> %r
    }";
    let flags = ["--target", "x86_64", "--cpu", "x86-64-v3"];
    assert!(instructions(&AVX2.assembly(&lower(ir, &flags))).len() <= 3);
    assert!(lower(ir, &[&flags[..], &["--force-pack"]].concat()).contains("pmadd"));
}

#[test]
fn work_on_256_bits_is_not_widened_to_512_for_a_small_saving() {
    assert_loop(AVX512, "workloads/mul_i4", &["vpmullw"], &["zmm"], 20);
    assert_loop(AVX512, "domains/blend_i4", &[], &["zmm"], 24);
}

#[test]
fn a_flip_of_an_index_goes_into_its_table() {
    let optimized = succeed(Command::new("opt-22").args(["-S", "-O2"]), kernel("workloads/dna_revcomp_i2"));
    let assembly = AVX2.assembly(&AVX2.lower(&optimized));
    assert!(!assembly.contains("vpandn") && !assembly.contains("vpcmpeq"), "{assembly}");
}

#[test]
fn maxima_are_reduced_after_the_loop() {
    let lowered = AVX2.lower(&fs::read_to_string(project("diff/accumulators.ll")).unwrap());
    let (_, function) = lowered.split_once("@extremes").unwrap();
    let (in_loop, after) = function.split_once("\nexit:").unwrap();
    // One of its four accumulators starts from a value that no lane holds, which joins it after the loop.
    assert_eq!(in_loop.matches("@llvm.vector.reduce").count(), 0, "{function}");
    assert_eq!(after.split("\n}").next().unwrap().matches("@llvm.vector.reduce").count(), 4, "{function}");
}

#[test]
fn lanes_that_come_and_go_by_value_cost_only_a_mask_each() {
    for (ty, op) in [("<8 x i4>", "add"), ("<16 x i4>", "sub"), ("<4 x i2>", "xor"), ("<8 x i1>", "xor")] {
        let ir = format!("define {ty} @f({ty} %a, {ty} %b) {{\n%r = {op} {ty} %a, %b\nret {ty} %r\n}}");
        for back_end in [AVX2, NEON] {
            let [stock, lowered] = [&ir, &back_end.lower(&ir)].map(|ir| back_end.assembly(ir));
            assert!(instructions(&lowered).len() <= instructions(&stock).len() + 3, "{lowered}");
        }
    }
}

#[test]
fn shifting_or_dividing_single_bits_costs_only_the_edges() {
    for op in ["shl", "ashr", "sdiv", "urem"] {
        let ir =
            format!("define <8 x i1> @f(<8 x i1> %a, <8 x i1> %b) {{ %r = {op} <8 x i1> %a, %b ret <8 x i1> %r }}");
        let assembly = AVX2.assembly(&AVX2.lower(&ir));
        assert!(instructions(&assembly).len() <= 5, "{assembly}");
    }
}

#[test]
fn carriers_cross_a_call_only_between_functions_for_one_cpu() {
    let lowered = |caller: &str| {
        X86.lower(&format!(
            "define internal <64 x i4> @callee(<64 x i4> %a) \"target-cpu\"=\"x86-64\" {{ ret <64 x i4> %a }}
            define void @caller(ptr %p) \"target-cpu\"=\"{caller}\" {{
                %x = load <64 x i4>, ptr %p
                %y = call <64 x i4> @callee(<64 x i4> %x)
                store <64 x i4> %y, ptr %p
                ret void
            }}"
        ))
    };
    assert!(lowered("x86-64").contains("@callee(<4 x i64>"));
    assert!(lowered("x86-64-v3").contains("@callee(<64 x i4>"));
}

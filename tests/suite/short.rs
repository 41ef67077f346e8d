//! Short vectors stay out of vector registers where that is cheaper, and cost no more than stock code does.

use std::process::Command;

use crate::{
    assembly::{BackEnd, instructions},
    cases::case,
    kernel::{BOTH_BYTE_ORDERS, Kernel, random_rows},
    support::{assert_contains, lanepack, project, succeed},
};

const AVX2: BackEnd = BackEnd::new("x86_64-linux-gnu").cpu("x86-64-v3");

fn count(back_end: BackEnd, ir: &str) -> usize {
    instructions(&back_end.assembly(ir)).len()
}

/// `scripts/sweep-short` with no arguments does all the shapes.
#[test]
fn no_operation_on_one_lane_is_longer_than_stock() {
    let mut sweep = Command::new(project("scripts/sweep-short"));
    sweep.args(["--lanepack", env!("CARGO_BIN_EXE_lanepack"), "--lanes", "1", "--widths", "4", "7"]);
    sweep.args(["--targets", "x86-64-v3", "aarch64"]);
    assert_eq!(succeed(&mut sweep, "").matches(": 0 of 112 functions are too long").count(), 2);
}

#[test]
fn one_bit_is_flipped_in_an_integer_register() {
    assert!(count(AVX2, &AVX2.lower(&case("flip_one_bit"))) <= 6);

    let body = "%index = getelementptr i8, ptr %in, i64 8 \n call void @f(ptr %out, ptr %in, ptr %index, ptr %in)";
    let kernel = Kernel { body: body.into(), rows: random_rows(200, 9), output_size: 8 };
    for machine in BOTH_BYTE_ORDERS {
        let flipped = |row: &Vec<u8>| {
            let (mut bytes, lane) = (row[..8].to_vec(), usize::from(row[8] % 64));
            bytes[lane / 8] ^= if machine.is_big_endian() { 0x80 >> (lane % 8) } else { 1 << (lane % 8) };
            bytes
        };
        let expected = kernel.rows.iter().map(flipped).collect();
        machine.check(&case("flip_one_bit"), &[], std::slice::from_ref(&kernel), &[expected]);
    }
}

#[test]
fn bytewise_targets_keep_lanes_apart() {
    let risc_v = BackEnd::new("riscv64-linux-gnu").features("+m,+d");
    // Stock code takes 209 and 127. Both ways of packing spill, as the back end hoists all 32 loads.
    for (name, most) in [("sext_i2", 193), ("pack_to_i2", 129)] {
        let lowered = count(risc_v, &risc_v.lower(&case(name)));
        assert!(lowered <= most, "{name} takes {lowered}");
    }
}

#[test]
fn each_region_of_a_function_is_chosen_for_on_its_own() {
    let source = "
        define void @f(ptr %p, ptr %q, ptr %long) {
          %a = load <2 x i7>, ptr %p
          %b = load <2 x i7>, ptr %q
          %v = load <64 x i4>, ptr %long
          %quotient = udiv <2 x i7> %a, %b
          %square = mul <64 x i4> %v, %v
          store <2 x i7> %quotient, ptr %p
          store <64 x i4> %square, ptr %long
          ret void
        }";
    assert_contains(&AVX2.lower(source), &["udiv i7", "<32 x i8>"]);
    let flags = ["lower", "-", "--target", "x86_64-linux-gnu", "--cpu", "x86-64-v3", "--strict"];
    assert_contains(&succeed(lanepack().args(flags).args(["--report", "text"]), source), &["scalar code"]);
    assert!(!succeed(lanepack().args(flags).args(["-S", "--force-pack"]), source).contains("udiv i7"));
}

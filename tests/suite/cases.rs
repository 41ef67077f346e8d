//! The inputs in tests/cases, which LLVM 22 compiles slowly or wrongly: each gives its right value, in few instructions.

use std::process::Command;

use crate::{
    assembly::{BackEnd, instructions},
    kernel::{BOTH_BYTE_ORDERS, Kernel, Layout, Machine, program, random_rows},
    support::{project, succeed},
};

const PLAIN: Machine = Machine::X86("x86-64");
const AVX2: Machine = Machine::X86("x86-64-v3");
const EVERYWHERE: [Machine; 3] = [PLAIN, AVX2, Machine::BigEndian];

/// Calls the usual `@f(out, a, b, c)` with `a` at the start of a row, and `b` and `c` 32 bytes in.
const CALL: &str = "%rest = getelementptr i8, ptr %in, i64 32 \n call void @f(ptr %out, ptr %in, ptr %rest, ptr %rest)";

pub fn case(name: &str) -> String {
    std::fs::read_to_string(project(&format!("tests/cases/{name}.ll"))).unwrap()
}

fn check(machine: Machine, name: &str, body: &str, rows: Vec<Vec<u8>>, expect: impl Fn(&[u8]) -> Vec<u8>) {
    let expected: Vec<Vec<u8>> = rows.iter().map(|row| expect(row)).collect();
    let kernel = Kernel { body: body.into(), rows, output_size: expected[0].len() };
    machine.check(&case(name), &[], &[kernel], &[expected]);
}

fn word(machine: Machine, value: u32) -> [u8; 4] {
    if machine.is_big_endian() { value.to_be_bytes() } else { value.to_le_bytes() }
}

fn optimize(ir: &str) -> String {
    succeed(Command::new("opt-22").args(["-O2", "-S"]), ir)
}

#[test]
fn instruction_counts_are_within_one_and_a_half_times_those_of_code_written_by_hand() {
    let (x86, arm) = (BackEnd::new("x86_64-linux-gnu").cpu("x86-64-v3"), BackEnd::new("aarch64-linux-gnu"));
    let wanted = [
        ("nibbles_to_float", x86, 13),
        ("scalar_select", x86, 8),
        ("pack_to_i2", x86, 11),
        ("unpack_i3", x86, 12),
        ("first_set_lane", x86, 5),
        ("copy_bits", arm, 3),
    ];
    let counted = wanted.map(|(name, back_end, wanted)| {
        (name, instructions(&back_end.assembly(&back_end.lower(&case(name)))).len(), wanted)
    });
    let too_long: Vec<_> = counted.into_iter().filter(|(_, count, wanted)| 2 * count > 3 * wanted).collect();
    assert_eq!(too_long, []);
}

#[test]
fn ordinary_masks_compile_as_they_did() {
    let x86 = BackEnd::new("x86_64-linux-gnu");
    for back_end in [x86, x86.cpu("x86-64-v3"), x86.cpu("x86-64-v4"), BackEnd::new("aarch64-linux-gnu")] {
        for source in ["ordinary_masks", "compare_to_bitmask"].map(case) {
            let (stock, lowered) = (back_end.assembly(&source), back_end.assembly(&back_end.lower(&source)));
            assert_eq!(instructions(&lowered), instructions(&stock));
        }
    }
}

#[test]
fn lanes_are_widened_narrowed_selected_and_copied() {
    for machine in EVERYWHERE {
        let layout = |lanes, width| Layout { lanes, width, machine };
        let check = |name, expect: &dyn Fn(&[u8]) -> Vec<u8>| check(machine, name, CALL, random_rows(16, 48), expect);
        check("nibbles_to_float", &|row| {
            let float = |nibble: u8| word(machine, f32::from((nibble << 4) as i8 >> 4).to_bits());
            layout(16, 4).read(row).into_iter().flat_map(float).collect()
        });
        check("unpack_i3", &|row| {
            layout(8, 3).read(row).into_iter().flat_map(|lane| word(machine, lane.into())).collect()
        });
        check("pack_to_i2", &|row| layout(32, 2).write(row));
        check("copy_bits", &|row| row[..2].to_vec());
        check("scalar_select", &|row| {
            let is_positive = row[32..36] != [0; 4] && row[if machine.is_big_endian() { 32 } else { 35 }] < 0x80;
            if is_positive { row[..16].to_vec() } else { vec![0; 16] }
        });
        check("global_table", &|row| vec![[3, 4, 1, 4, 5, 9, 2, 6][usize::from(row[0] % 8)]]);
        check("spirv_invert", &|row| row[..4].iter().map(|byte| !byte).chain([crate::kernel::UNTOUCHED]).collect());
    }
}

#[test]
fn the_first_set_lane_of_an_odd_length_mask_is_found() {
    for machine in [PLAIN, AVX2] {
        let answers = [(0x100, 8), (0x8000, 15), (0, 19), (0xFFF8_0000, 19), (0x4_0000, 18), (0x7_FFFF, 0)];
        let rows = answers.map(|(mask, _)| word(machine, mask).to_vec()).to_vec();
        let answer = |row: &[u8]| answers.iter().find(|(mask, _)| word(machine, *mask) == row).unwrap().1;
        check(machine, "first_set_lane", CALL, rows, |row| word(machine, answer(row)).to_vec());
    }
}

#[test]
fn a_masked_load_reads_packed_lanes() {
    let row = |mask: u8| [&[0x21, 0x43, 0x65, 0x87][..], &[0; 28], &[mask]].concat();
    let expect = |row: &[u8]| if row[32] == 0xFF { vec![0x21, 0x43, 0x65, 0x87] } else { vec![0x20, 0x03, 0, 0] };
    check(AVX2, "masked_load", CALL, vec![row(0xFF), row(0b110)], expect);
}

#[test]
fn each_bit_of_a_65_bit_integer_becomes_a_byte() {
    let body = "%wide = load i128, ptr %in, align 1 \n %x = trunc i128 %wide to i65 \n call void @f(i65 %x, ptr %out)";
    for machine in [PLAIN, AVX2] {
        let expect = |row: &[u8]| Layout { lanes: 65, width: 1, machine }.read(row);
        check(machine, "integer_to_65_lanes", body, random_rows(8, 16), expect);
    }
}

#[test]
fn lane_zero_of_an_integer_follows_the_byte_order() {
    for (machine, lane) in BOTH_BYTE_ORDERS.into_iter().zip([3, 1]) {
        let body = "%x = load i16, ptr %in, align 1 \n %low = trunc i16 %x to i12
                    %r = call i8 @f(i12 %low) \n store i8 %r, ptr %out";
        let row = if machine.is_big_endian() { vec![0xF1, 0x23] } else { vec![0x23, 0xF1] };
        check(machine, "big_endian_bitcast", body, vec![row], |_| vec![lane]);
    }
}

#[test]
fn programs_return_their_right_values_before_and_after_optimization() {
    let programs =
        [("integer_to_13_lanes", 1), ("splat_of_loaded_lane", 17), ("load_24_i6", 63), ("poison_neighbour", 7)];
    for (name, value) in programs {
        for machine in [PLAIN, AVX2] {
            let lowered = machine.lower(&case(name), &[]);
            assert_eq!([machine.execute(&lowered).0, machine.execute(&optimize(&lowered)).0], [value; 2], "{name}");
        }
    }
}

#[test]
fn a_constant_of_five_bit_lanes_survives_optimization() {
    let kernels = [Kernel { body: "call void @f(ptr %in, ptr %out)".into(), rows: vec![vec![0; 5]], output_size: 5 }];
    let optimized = optimize(&AVX2.lower(&program(&case("constant_bitcast_i5"), &kernels), &[]));
    assert_eq!(AVX2.outputs(&optimized, &kernels), [[[0x41, 0x0C, 0x52, 0xCC, 0x41]]]);
}

/// No SPIR-V runs here. What is checked is that the widened code has no odd type for a back end to get wrong.
#[test]
fn signed_scalars_read_their_own_sign_bit() {
    let source = case("spirv_signed_scalar").replace("spir_kernel ", "").replace(" addrspace(1)", "");
    let body = "%v = load i8, ptr %in \n %flag = getelementptr i8, ptr %out, i64 4
                call void @halve(i8 %v, ptr %out) \n call void @is_negative(i8 %v, ptr %flag)";
    let kernel = Kernel { body: body.into(), rows: vec![vec![0x0C], vec![0xF4]], output_size: 5 };
    let expected = vec![vec![0xFE, 0xFF, 0xFF, 0xFF, 0xFF], vec![2, 0, 0, 0, 0]];
    assert!(!PLAIN.check(&source, &["--scalars"], &[kernel], &[expected]).contains("i4 "));
}

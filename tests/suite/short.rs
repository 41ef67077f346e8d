//! Short vectors stay out of vector registers where that is cheaper, and cost no more than stock code does.

use std::process::Command;

use crate::{
    assembly::{BackEnd, instructions},
    cases::case,
    kernel::{BOTH_BYTE_ORDERS, Kernel, random_rows},
    support::{assert_contains, clang, lanepack, opt, project, run, scratch, succeed},
};

const AVX2: BackEnd = BackEnd::new("x86_64-linux-gnu").cpu("x86-64-v3");

fn count(back_end: BackEnd, ir: &str) -> usize {
    instructions(&back_end.assembly(ir)).len()
}

/// `scripts/sweep-short` with no arguments does all the shapes.
fn sweep(flags: &str) -> String {
    let mut sweep = Command::new(project("scripts/sweep-short"));
    succeed(sweep.args(["--lanepack", env!("CARGO_BIN_EXE_lanepack")]).args(flags.split(' ')), "")
}

#[test]
fn no_operation_on_one_lane_is_longer_than_stock() {
    let account = sweep("--lanes 1 --widths 4 7 --targets x86-64-v3 aarch64");
    assert_eq!(account.matches(": 0 of 112 functions are too long").count(), 2);
}

#[test]
fn no_operation_on_risc_v_is_longer_than_stock() {
    assert_contains(&sweep("--lanes 3 8 --widths 5 --targets riscv64"), &[": 0 of 112 functions are too long"]);
}

/// One operation from memory to memory, which goes to trial on every target that has trials.
fn division(attributes: &str) -> String {
    format!(
        "define void @f(ptr %p, ptr %q) {attributes} {{
           %a = load <6 x i5>, ptr %p, align 1
           %b = load <6 x i5>, ptr %q, align 1
           %r = sdiv <6 x i5> %a, %b
           store <6 x i5> %r, ptr %p, align 1
           ret void
         }}"
    )
}

#[test]
fn trials_print_nothing_and_choose_alike_in_the_plugin() {
    let cases = [
        ("x86_64-pc-windows-msvc", ""),
        ("i686-linux-gnu", r#""target-cpu"="i486" "patchable-function-entry"="4""#),
        ("x86_64-linux-gnu", r#""target-cpu"="no-such-cpu" "target-features"="-sse,+no-such-feature""#),
        ("arm64-apple-macosx", "minsize optsize"),
        ("arm64ec-pc-windows-msvc", ""),
        ("aarch64-linux-gnu", r#""aarch64_pstate_sm_enabled" "target-features"="+sme""#),
        // With no division instruction, drafts call the runtime library.
        ("riscv32-unknown-elf", ""),
        // The back end ends the process for the first, and reports an error for the second.
        ("riscv64-linux-gnu", r#""interrupt"="machine""#),
        ("riscv64-linux-gnu", r#""target-features"="+m,+reserve-x10""#),
        ("kalimba-unknown-unknown", ""),
    ];
    for (triple, attributes) in cases {
        let ir = format!("target triple = \"{triple}\"\n{}", division(attributes));
        let by_command = run(lanepack().args(["lower", "-", "-S", "--strict"]), &ir);
        assert!(by_command.status.success() && by_command.stderr.is_empty(), "{triple}: {by_command:?}");
        // opt has its own complaints of those attributes.
        if attributes.contains("no-such") || triple.starts_with("kalimba") {
            continue;
        }
        let by_plugin = run(&mut opt("lanepack"), &ir);
        assert!(by_plugin.status.success() && by_plugin.stderr.is_empty(), "{triple}: {by_plugin:?}");
        let [by_command, by_plugin] = [by_command, by_plugin].map(|output| String::from_utf8(output.stdout).unwrap());
        let body = |ir: &str| ir[ir.find("{\n").unwrap()..ir.find("\n}").unwrap()].to_owned();
        assert_eq!(body(&by_command), body(&by_plugin), "{triple}");
    }
}

#[test]
fn a_trial_leaves_the_tracking_of_assignments_whole() {
    let source = "#include <lanepack.h>
        void use(void *);
        void f(const uint8_t *a) { lp_u8x8 v = lp_unpack(lp_u8x8, 3, a); use(&v); }
        void g(const uint8_t *a) { lp_u1x32 x = lp_load(lp_u1x32, a) ^ lp_load(lp_u1x32, a + 9); use(&x); }";
    for target in ["--target=x86_64-linux-gnu", "--target=riscv64-linux-gnu"] {
        let flags = [target, "-ffreestanding", "-O2", "-g", "-S", "-emit-llvm", "-xc", "-", "-o", "-"];
        assert_contains(&succeed(clang().args(flags), source), &["#dbg_assign"]);
    }
}

#[test]
fn no_trial_brings_vectors_to_a_function_that_forbids_them() {
    let with_vectors = BackEnd::new("riscv64-linux-gnu").features("+m,+v");
    for back_end in [AVX2, BackEnd::new("aarch64-linux-gnu"), with_vectors] {
        let lowered = back_end.lower(&division("noimplicitfloat"));
        assert!(!lowered.contains(" x i"), "{lowered}");
    }
}

/// Loads move past stores only where those are to another object, be it a global, whose offsets are constants.
#[test]
fn stores_come_early_only_where_they_cannot_change_the_source() {
    let pack = |name: &str, parameters: &str, to: &str| {
        format!(
            "define void @{name}({parameters}) {{
               %ahead = getelementptr i8, ptr %in, i64 9
               %bytes = load <32 x i8>, ptr %in, align 1
               %fields = trunc <32 x i8> %bytes to <32 x i2>
               store <32 x i2> %fields, ptr {to}, align 1
               ret void
             }}\n"
        )
    };
    let streamed = [pack("apart", "ptr %in, ptr noalias %out", "%out"), pack("to_global", "ptr noalias %in", "@out")];
    let kept = [pack("in_place", "ptr %in", "%ahead"), pack("unknown", "ptr %in, ptr %out", "%out")];
    let (risc_v, global) = (BackEnd::new("riscv64-linux-gnu"), "@out = global [8 x i8] zeroinitializer\n");
    for (functions, streams) in [(&streamed, true), (&kept, false)] {
        for function in functions {
            let lowered = risc_v.lower(&format!("{global}{function}"));
            assert_eq!(lowered.find("store ") < lowered.rfind("load "), streams, "{lowered}");
        }
    }
    let folder = scratch();
    let file = folder.path().join("pack.ll");
    std::fs::write(&file, format!("{global}{}{}", streamed.concat(), kept.concat())).unwrap();
    succeed(lanepack().arg("diff").arg(file).args(["--target", "riscv64-linux-gnu", "--no-stock"]), "");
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
    // Stock code takes 209 and 127.
    for (name, most) in [("sext_i2", 193), ("pack_to_i2", 113)] {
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

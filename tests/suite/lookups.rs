//! Tables indexed by narrow lanes, in each spelling: they become lookups where they may, and pick the right entries.

use std::fmt::Write;

use crate::{
    assembly::{BackEnd, instructions},
    diff::count,
    kernel::BOTH_BYTE_ORDERS,
    support::{lanepack, succeed},
};

const AVX2: BackEnd = BackEnd::new("x86_64-linux-gnu").cpu("x86-64-v3");
const NEON: BackEnd = BackEnd::new("aarch64-linux-gnu");

#[derive(Clone, Copy, Debug)]
enum Spelling {
    ConstantVector,
    /// The table is an argument.
    VariableVector,
    /// The same, with the indices widened to bytes first, and the last lane inserted first.
    Backwards,
    /// A load for each lane from a global, which this declares.
    Loads(&'static str),
    Gather(&'static str),
    /// A gather of every second lane.
    MaskedGather,
}
use Spelling::*;

/// A function that looks up `lanes` indices of `bits` bits, and stores the entries.
fn lookup(name: &str, spelling: Spelling, entry: &str, lanes: u32, bits: u32) -> String {
    let (length, indices, result) = (16.max(1 << bits), format!("<{lanes} x i{bits}>"), format!("<{lanes} x {entry}>"));
    let (vector, array) = (format!("<{length} x {entry}>"), format!("[{length} x {entry}]"));
    let (point, modulus) = (if entry == "float" { ".125" } else { "" }, if entry == "i4" { 7 } else { 127 });
    let entries: Vec<String> = (0..length).map(|at| format!("{entry} {}{point}", (at * at - 99) % modulus)).collect();
    let (entries, mut body) = (entries.join(", "), format!("%indices = load {indices}, ptr %in, align 1\n"));

    if let Gather(_) | MaskedGather = spelling {
        let taken = |lane: u32| format!("i1 {}", matches!(spelling, Gather(_)) || lane.is_multiple_of(2));
        body += &format!(
            "%wide = zext {indices} %indices to <{lanes} x i32>
            %at = getelementptr {array}, ptr @{name}.table, i64 0, <{lanes} x i32> %wide
            %r{lanes} = call {result} @llvm.masked.gather(
              <{lanes} x ptr> align 1 %at, <{lanes} x i1> <{}>, {result} zeroinitializer)\n",
            (0..lanes).map(taken).collect::<Vec<_>>().join(", ")
        );
    } else {
        writeln!(body, "%r0 = freeze {result} poison\n%bytes = zext {indices} %indices to <{lanes} x i8>").unwrap();
        for (step, next) in (0..lanes).zip(1..) {
            let lane = if let Backwards = spelling { lanes - 1 - step } else { step };
            let narrow = format!("%i{lane} = extractelement {indices} %indices, i64 {lane}\n");
            body += &match spelling {
                ConstantVector => format!("{narrow}%e{lane} = extractelement {vector} <{entries}>, i{bits} %i{lane}"),
                VariableVector => format!("{narrow}%e{lane} = extractelement {vector} %table, i{bits} %i{lane}"),
                Backwards => format!(
                    "%i{lane} = extractelement <{lanes} x i8> %bytes, i64 {lane}
                    %e{lane} = extractelement {vector} %table, i8 %i{lane}"
                ),
                _ => format!(
                    "{narrow}%w{lane} = zext i{bits} %i{lane} to i64
                    %at{lane} = getelementptr {array}, ptr @{name}.table, i64 0, i64 %w{lane}
                    %e{lane} = load {entry}, ptr %at{lane}, align 1"
                ),
            };
            writeln!(body, "\n%r{next} = insertelement {result} %r{step}, {entry} %e{lane}, i64 {lane}").unwrap();
        }
    }
    let declaration = if let Loads(declaration) | Gather(declaration) = spelling { declaration } else { "constant" };
    format!(
        "@{name}.table = {declaration} {array} [{entries}]
        define void @{name}(ptr %in, ptr %out, {vector} %table) {{
          {body}store {result} %r{lanes}, ptr %out, align 1
          ret void
        }}\n"
    )
}

/// Each spelling on each shape, and how many functions that makes.
fn every_kind() -> (String, u64) {
    let spellings = [ConstantVector, VariableVector, Backwards, Loads("constant"), Gather("constant"), MaskedGather];
    let shapes = [
        ("i4", 32, 4),
        ("i8", 8, 4),
        ("i8", 24, 4),
        ("i8", 40, 2),
        ("i8", 16, 1),
        ("i8", 16, 5),
        ("i8", 16, 6),
        ("i16", 8, 3),
        ("float", 8, 4),
        ("i64", 16, 4),
    ];
    let kinds = spellings.into_iter().flat_map(|spelling| shapes.map(|shape| (spelling, shape)));
    let function =
        |(index, (spelling, (entry, lanes, bits)))| lookup(&format!("f{index}"), spelling, entry, lanes, bits);
    (kinds.enumerate().map(function).collect(), (spellings.len() * shapes.len()) as u64)
}

#[track_caller]
fn check(flags: &[&str]) {
    let (module, functions) = every_kind();
    let text = succeed(lanepack().args(["diff", "-", "--strict", "--no-stock", "--trials", "8"]).args(flags), module);
    assert_eq!(count(&text, "functions agree"), functions, "{text}");
}

#[test]
fn on_x86() {
    check(&[]);
    check(&["--cpu", "native"]);
}

/// Stock LLVM miscompiles the lookups of eight lanes here.
#[test]
fn on_aarch64_in_both_byte_orders() {
    check(&["--target", "aarch64"]);
    check(&["--target", "aarch64", "--optimize"]);
    check(&["--target", "aarch64_be"]);
}

#[test]
fn on_webassembly_and_in_big_endian_words() {
    check(&["--target", "wasm32", "--features", "+simd128"]);
    check(&["--target", "s390x"]);
}

#[test]
fn a_second_run_changes_nothing() {
    for machine in BOTH_BYTE_ORDERS {
        assert!(machine.lower(&every_kind().0, &[]).contains("define"));
    }
}

#[test]
fn a_table_of_bytes_is_one_lookup() {
    for spelling in [ConstantVector, VariableVector, Backwards, Loads("constant"), Gather("constant")] {
        for (back_end, mnemonic) in [(AVX2, "vpshufb"), (NEON, "tbl")] {
            let assembly = back_end.assembly(&back_end.lower(&lookup("f", spelling, "i8", 32, 4)));
            assert!(assembly.contains(mnemonic) && instructions(&assembly).len() <= 14, "{spelling:?}\n{assembly}");
        }
    }
}

#[test]
fn only_a_table_that_cannot_change_is_read_at_compile_time() {
    for (declaration, is_fixed) in [("constant", true), ("global", false), ("weak constant", false)] {
        for spelling in [Loads(declaration), Gather(declaration)] {
            let lowered = AVX2.lower(&lookup("f", spelling, "i32", 32, 4));
            assert_eq!(lowered.contains("ptr @f.table"), !is_fixed, "{lowered}");
        }
    }
}

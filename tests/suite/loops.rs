//! Loops over lanes and joined turns: they give the source's results, and their speed does not depend on the spelling.

use std::{collections::HashMap, fs, path::Path, process::Command};

use crate::{
    assembly::{BackEnd, instructions},
    support::{assert_contains, clang, lower, project, scratch, succeed},
};

const AVX2: BackEnd = BackEnd::new("x86_64-linux-gnu").cpu("x86-64-v3");
const FOR_AVX2: [&str; 3] = ["--target=x86_64-linux-gnu", "-march=x86-64-v3", "-ffreestanding"];
const FOR_NEON: [&str; 3] = ["--target=aarch64-linux-gnu", "-mcpu=neoverse-v2", "-ffreestanding"];
const ONE_TURN: [&str; 2] = ["-mllvm", "-lanepack-options=no-unroll"];

fn source(file: &str) -> String {
    fs::read_to_string(project("tests/inputs").join(file)).unwrap()
}

fn kernels(source: &str) -> Vec<&str> {
    source.lines().filter_map(|line| line.strip_prefix("KERNEL(")?.split(')').next()).collect()
}

/// The first spelling of the same kernel.
fn model_of<'a>(name: &str, names: &[&'a str]) -> &'a str {
    names.iter().find(|other| other.split("__").next() == name.split("__").next()).unwrap()
}

fn compile(mut clang: Command, source: &str, flags: &[&[&str]]) -> String {
    succeed(clang.args(["-xc", "-", "-S", "-o-"]).args(flags.concat()), source)
}

fn stock_clang() -> Command {
    let mut clang = Command::new("clang-22");
    clang.arg("-I").arg(project("include"));
    clang
}

/// The instructions of a function's loops, each from its label to the last branch back to that.
fn loops<'a>(assembly: &'a str, function: &str) -> Vec<Vec<&'a str>> {
    let body = assembly.split_once(&format!("\n{function}:")).unwrap().1.split(".Lfunc_end").next().unwrap();
    let from_label = |(at, _)| {
        let label = body[at + 1..].split(':').next()?;
        let lines = instructions(&body[at..]);
        let last = lines.iter().rposition(|line| line.ends_with(label))?;
        Some(lines[..=last].to_vec())
    };
    body.match_indices("\n.LBB").filter_map(from_label).collect()
}

/// Checks that each spelling's loop has at most 1.3 times the instructions of its model's, for as many lanes.
#[track_caller]
fn assert_spellings_agree(assembly: &str, build: &str) {
    let source = source("spellings.c");
    let names = kernels(&source);
    let size = |name: &str| loops(assembly, name).iter().map(Vec::len).max().unwrap();
    let lanes = |name: &str| name.rsplit('_').next().unwrap().parse::<usize>().unwrap().max(64);
    let is_long = |name: &&str| 10 * size(name) * 64 > 13 * size(model_of(name, &names)) * lanes(name);
    let long: HashMap<&str, _> = names.iter().copied().filter(is_long).map(|name| (name, size(name))).collect();
    assert!(names.len() > 30 && long.is_empty(), "{build}: {long:?}");
    // The models themselves go lane by lane nowhere.
    assert!(names.iter().all(|name| size(name) < 2 * lanes(name)), "{build}");
}

#[test]
fn spellings_are_equally_short_at_each_level() {
    for level in ["-O1", "-O2", "-O3", "-Os"] {
        assert_spellings_agree(&compile(clang(), &source("spellings.c"), &[&FOR_AVX2, &ONE_TURN, &[level]]), level);
    }
}

#[test]
fn spellings_are_equally_short_on_neon() {
    assert_spellings_agree(&compile(clang(), &source("spellings.c"), &[&FOR_NEON, &ONE_TURN, &["-O2"]]), "NEON");
}

#[test]
fn spellings_are_equally_short_through_the_rewriter() {
    let ir = compile(stock_clang(), &source("spellings.c"), &[&FOR_AVX2, &["-O1", "-emit-llvm"]]);
    assert_spellings_agree(&AVX2.assembly(&AVX2.lower(&ir)), "the rewriter");
}

/// Runs a file's kernels, built in each of several ways, against their models at `-O0`, where no loop is rewritten.
fn compare(file: &str, buffers: &str, model_of: for<'a> fn(&'a str, &[&'a str]) -> &'a str, builds: &[&[&str]]) {
    let (folder, source) = (scratch(), source(file));
    let [driver, models, built] = ["driver", "models.so", "built.so"].map(|name| folder.path().join(name));
    let library = |path: &Path, flags: &[&str]| {
        // Whether a multiply and an add are fused would otherwise depend on the CPU.
        succeed(
            clang().args(["-xc", "-", "-shared", "-fPIC", "-ffp-contract=off", "-o"]).arg(path).args(flags),
            &source,
        )
    };
    succeed(stock_clang().arg(project("tests/inputs/compare_kernels.c")).args(["-O1", "-o"]).arg(&driver), "");
    library(&models, &["-O0"]);
    let names = kernels(&source);
    for flags in builds {
        library(&built, flags);
        let pairs = names.iter().flat_map(|&name| [model_of(name, &names), name]);
        let report = succeed(Command::new(&driver).args([&models, &built]).arg(buffers).args(pairs), "");
        assert_eq!(report, format!("{} kernels compared\n", names.len()), "{flags:?}");
    }
}

#[test]
fn spellings_give_the_same_bytes() {
    compare("spellings.c", "apart", |name, names| model_of(name, names), &[&["-O2", "-march=native"], &["-O3"]]);
}

#[test]
fn any_count_and_any_overlap_give_the_same_bytes() {
    compare(
        "hazards.c",
        "overlapping",
        |name, _| name,
        &[&["-O2", "-march=native"], &["-O3"], &["-Os", "-march=native"]],
    );
}

/// A loop that adds one to 16 bytes of nibbles at a time, after a pragma.
fn increment(pragma: &str) -> String {
    format!(
        "#include <lanepack.h>
        void f(const uint8_t *in, uint8_t *out, long count) {{
          {pragma}
          for (long i = 0; i < count; i++) lp_store(out + 16 * i, lp_load(lp_u4x32, in + 16 * i) + 1);
        }}"
    )
}

#[test]
fn turns_are_joined_unless_the_user_says_otherwise() {
    let fills_registers = |pragma: &str, flags: &[&str]| {
        let assembly = compile(clang(), &increment(pragma), &[&FOR_AVX2, flags]);
        loops(&assembly, "f").iter().flatten().any(|line| line.contains("%ymm"))
    };
    assert!(fills_registers("", &["-O2"]) && fills_registers("", &["-O3"]));
    for flags in [&["-Os"][..], &["-O2", "-fno-unroll-loops"], &["-O2", ONE_TURN[0], ONE_TURN[1]]] {
        assert!(!fills_registers("", flags), "{flags:?}");
    }
    for pragma in ["#pragma nounroll", "#pragma clang loop vectorize(disable)"] {
        assert!(!fills_registers(pragma, &["-O2"]), "{pragma}");
    }
}

#[test]
fn a_short_loop_is_unrolled_unless_the_user_says_otherwise() {
    let stores = |pragma: &str, level: &str| {
        let whole_registers = increment(pragma).replace("16 * i", "32 * i").replace("lp_u4x32", "lp_u4x64");
        let assembly = compile(clang(), &whole_registers, &[&FOR_AVX2, &[level]]);
        let is_store = |line: &&&str| line.starts_with("vmovdqu") && line.ends_with(')');
        loops(&assembly, "f").iter().map(|body| body.iter().filter(is_store).count()).max().unwrap()
    };
    assert_eq!([stores("", "-O2"), stores("#pragma unroll 2", "-O2")], [4, 2]);
    assert_eq!([stores("", "-Os"), stores("", "-O1"), stores("#pragma nounroll", "-O2")], [1, 1, 1]);
}

#[test]
fn whole_turns_do_not_test_for_the_tail() {
    let has_plain_loop = |function: &str, level: &str| {
        let assembly = compile(clang(), &source("hazards.c"), &[&FOR_AVX2, &[level]]);
        let is_plain = |body: &Vec<&str>| {
            body.iter().filter(|line| line.starts_with('j')).count() == 1
                && body.iter().any(|line| line.starts_with("vp"))
        };
        loops(&assembly, function).iter().any(is_plain)
    };
    for function in ["counted_turns", "counted_down", "counted_to_an_end", "two_counts"] {
        assert!(has_plain_loop(function, "-O2"), "{function}");
    }
    assert!(!has_plain_loop("two_counts", "-Os"));
}

#[test]
fn vectors_are_spilled_to_aligned_slots() {
    let assembly = |accumulators: usize, statement: &str| {
        let each = |text: &str| (0..accumulators).map(|at| text.replace('?', &at.to_string())).collect::<String>();
        let source = format!(
            "#include <lanepack.h>
            void g(void);
            void f(uint8_t *p, size_t n) {{ {} for (; n--; p += 1024) {{ {} {statement}; }} {} }}",
            each("lp_u4x64 x? = 0;"),
            each("x? += lp_load(lp_u4x64, p + 32 * ?);"),
            each("lp_store(p + 32 * ?, x?);"),
        );
        compile(clang(), &source, &[&FOR_AVX2, &["-O2"]])
    };
    let spilling = assembly(20, "");
    let spills: Vec<&str> = spilling.lines().filter(|line| line.contains("32-byte Spill")).collect();
    assert!(
        !spills.is_empty() && spills.iter().all(|line| line.contains("vmovdqa") || line.contains("vmovaps")),
        "{spilling}"
    );
    // There is no frame where nothing is spilled, or where assembly may take its register, now or after LTO.
    assert!(!assembly(1, "").contains("%rbp"));
    for statement in [r#"__asm__ volatile("" ::: "rbp")"#, "g()"] {
        assert!(!assembly(20, statement).contains("%rsp, %rbp"), "{statement}");
    }
}

#[test]
fn a_load_at_any_lane_finds_its_shifts_once() {
    let source = "#include <lanepack.h>
        void f(uint8_t *restrict out, const uint8_t *in, size_t at, size_t end) {
          for (; at < end; at += 128, out += 32) lp_store(out, lp_load_at(lp_u2x128, in, at) + 1);
        }";
    let assembly = compile(clang(), source, &[&FOR_AVX2, &["-O2"]]);
    let lines = loops(&assembly, "f").concat();
    assert!(
        !lines.is_empty() && !lines.iter().any(|line| line.starts_with("vmovd\t") || line.starts_with("vmovq")),
        "{assembly}"
    );
}

#[test]
fn a_zero_is_dropped_only_from_a_sum_that_cannot_end_as_minus_zero() {
    let adds_zero = |start: &str| {
        let source = format!(
            "#include <lanepack.h>
            float f(const uint8_t *in, const float *scales, long count) {{
              #pragma clang fp reassociate(on)
              float total = {start};
              for (long i = 0; i < count; i++, in += 64, scales += 5) {{
                float part = 0;
                for (int g = 0; g < 4; g++) part += scales[g] * __builtin_reduce_add(lp_unpack(lp_i32x32, 4, in + 16 * g));
                total += scales[4] * part;
              }}
              return total;
            }}"
        );
        compile(clang(), &source, &[&FOR_AVX2, &["-O2", "-emit-llvm"]]).contains("<float 0.000000e+00, float -0.0")
    };
    assert!(adds_zero("-0.0f") && adds_zero("scales[0]") && !adds_zero("0.0f"));
}

#[test]
fn turns_share_a_tree_and_floats_keep_their_order() {
    let assembly = compile(clang(), &source("hazards.c"), &[&FOR_AVX2, &["-O2"]]);
    let count = |function: &str, mnemonic: &str| {
        let joined =
            loops(&assembly, function).into_iter().find(|body| body.iter().any(|line| line.starts_with("vcvtdq2ps")));
        joined.unwrap().iter().filter(|line| line.starts_with(mnemonic)).count()
    };
    // Four turns, one conversion of their totals, and four additions in a row.
    assert!(count("scaled_dots", "vpmaddubsw") >= 4);
    assert_eq!([count("scaled_dots", "vaddss"), count("scaled_dots", "vpinsrw")], [4, 0]);
    assert!(count("dots_in_any_order", "vpmaddubsw") >= 4);
    for scalar in ["vaddss", "vsubss", "vfmadd231ss", "vfnmadd231ss"] {
        assert_eq!([count("dots_in_any_order", scalar), count("lanes_in_any_order", scalar)], [0, 0], "{scalar}");
    }
    let counts_in_bytes =
        |body: &Vec<&str>| body.iter().any(|line| line.starts_with("vpsubb") || line.starts_with("vpaddb"));
    assert!(loops(&assembly, "count_zeros").iter().any(counts_in_bytes));
}

#[test]
fn a_table_is_read_whole_only_if_all_of_it_is_there() {
    let lowered = |attributes: &str| {
        let ir = format!(
            "define void @f(ptr noalias %in, ptr {attributes} %table, ptr noalias %out) {{
            entry:
              %codes = load <32 x i4>, ptr %in, align 1
              br label %loop
            loop:
              %lane = phi i64 [ 0, %entry ], [ %next, %loop ]
              %code = extractelement <32 x i4> %codes, i64 %lane
              %index = zext i4 %code to i64
              %from = getelementptr i8, ptr %table, i64 %index
              %entry.found = load i8, ptr %from
              %to = getelementptr i8, ptr %out, i64 %lane
              store i8 %entry.found, ptr %to
              %next = add i64 %lane, 1
              %done = icmp eq i64 %next, 32
              br i1 %done, label %exit, label %loop
            exit:
              ret void
            }}"
        );
        lower(&ir, &["--target", "x86_64-linux-gnu", "--cpu", "x86-64-v3"])
    };
    assert_contains(&lowered("dereferenceable(16)"), &["pshuf.b"]);
    for attributes in ["", "dereferenceable(15)", "dereferenceable_or_null(16)"] {
        assert_eq!(lowered(attributes).matches("getelementptr i8, ptr %table,").count(), 32, "{attributes}");
    }
}

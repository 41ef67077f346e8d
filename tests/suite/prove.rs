//! `lanepack verify FILE`: what it proves, and how it says so.

use std::{fs, path::Path};

use serde_json::Value;

use crate::support::{assert_contains, complaint, lanepack, project, run, scratch};

/// SSE2, AVX2, AVX-512 with VNNI and VBMI, and NEON with dot products.
const MACHINES: [[&str; 4]; 4] = [
    ["--target", "x86_64-linux-gnu", "--cpu", "x86-64"],
    ["--target", "x86_64-linux-gnu", "--cpu", "x86-64-v3"],
    ["--target", "x86_64-linux-gnu", "--cpu", "icelake-server"],
    ["--target", "aarch64-linux-gnu", "--cpu", "neoverse-v2"],
];
/// No verdict of these tests depends on how busy the machine is.
pub const PATIENCE: [&str; 2] = ["--timeout", "1000"];

/// The JSON of a run that exits with `code`.
#[track_caller]
fn verify(path: &Path, flags: &[&str], code: i32) -> Value {
    let output = run(lanepack().arg("verify").arg(path).arg("--json").args(PATIENCE).args(flags), "");
    let document: Value = serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"));
    let others: Vec<&Value> =
        document["functions"].as_array().unwrap().iter().filter(|entry| entry["verdict"] != "proved").collect();
    assert_eq!(output.status.code(), Some(code), "{flags:?}: {others:#?}");
    document
}

/// The entry of the one function of some IR, as lowered for AVX2.
#[track_caller]
fn verdict(ir: &str, flags: &[&str], code: i32) -> Value {
    let folder = scratch();
    fs::write(folder.path().join("the kernel.ll"), ir).unwrap();
    verify(&folder.path().join("the kernel.ll"), &[&MACHINES[1], flags].concat(), code)["functions"][0].take()
}

#[test]
fn the_benchmark_kernels_are_proved_on_each_instruction_set() {
    for machine in &MACHINES {
        assert!(verify(&project("bench/workloads"), machine, 0)["proved"].as_u64().unwrap() >= 16);
    }
    verify(&project("bench/domains"), &MACHINES[1], 0);
    verify(&project("bench/formats"), &MACHINES[1], 0);
}

#[test]
fn the_kernels_of_diff_are_proved() {
    assert!(verify(&project("diff/operations"), &MACHINES[1], 0)["proved"].as_u64().unwrap() > 1000);
    verify(&project("diff/accumulators.ll"), &MACHINES[3], 0);
}

#[test]
fn no_random_program_is_refuted() {
    // A program that takes long is not proved, which this allows for most.
    let output = run(
        lanepack().args(["verify", "--random", "35", "--timeout", "2", "--json"]).env("TMPDIR", scratch().path()),
        "",
    );
    let document: Value = serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"));
    assert!(output.status.success() && document["refuted"] == 0, "{document:#}");
}

/// A loop that adds nibbles in place, for `TURNS` turns.
const LOOP: &str = "define void @f(ptr %p, i32 %n) {
    entry:
      %turns = TURNS
      %any = icmp sgt i32 %turns, 0
      br i1 %any, label %loop, label %exit
    loop:
      %i = phi i32 [ 0, %entry ], [ %next, %loop ]
      %at = getelementptr [32 x i8], ptr %p, i32 %i
      %x = load <64 x i4>, ptr %at, align 1
      %y = add <64 x i4> %x, splat (i4 3)
      store <64 x i4> %y, ptr %at, align 1
      %next = add i32 %i, 1
      %done = icmp eq i32 %next, %turns
      br i1 %done, label %exit, label %loop
    exit:
      ret void
    }";

#[test]
fn the_bounds_of_a_loop_are_stated() {
    let bound = |turns: &str, flags: &[&str]| {
        verdict(&LOOP.replace("TURNS", turns), &[flags, &["--no-unroll"]].concat(), 0)["bounds"][0].clone()
    };
    assert_eq!(bound("add i32 %n, 0", &[]), "%n = 0..4");
    assert_eq!(bound("add i32 %n, 0", &["--arg", "n=2..3"]), "%n = 2..3");
    assert_eq!(bound("sdiv i32 %n, 64", &[]), "%n = 0..319");
    assert_eq!(bound("add i32 3, 0", &[]), Value::Null);
}

#[test]
fn a_loop_that_counts_lanes_is_proved_beyond_its_first_turn() {
    let folder = scratch();
    let write = |name: &str, test: &str, offset: &str| {
        let source = format!(
            "#include <lanepack.h>
            void f(uint8_t *restrict out, const uint8_t *restrict in, size_t n) {{
              for (size_t i = 0; {test}; i += 64) lp_store(out + i / 2, lp_load(lp_u4x64, in + {offset}) + 1);
            }}"
        );
        std::fs::write(folder.path().join(name), source).unwrap();
        folder.path().join(name)
    };
    for test in ["i < n", "i + 64 <= n"] {
        let (right, wrong) = (write("right.c", test, "i / 2"), write("wrong.c", test, "0"));
        assert_eq!(verify(&right, &["--against", wrong.to_str().unwrap()], 1)["refuted"], 1);
        let bounds = verify(&right, &[], 0)["functions"][0]["bounds"].to_string();
        assert!(!bounds.contains("one turn"), "{bounds}");
        assert_contains(&verify(&right, &["--arg", "n=64"], 0).to_string(), &["only one turn"]);
    }
}

#[test]
fn a_fault_in_a_tail_or_late_in_a_given_range_is_refuted() {
    let folder = scratch();
    let store = "lp_store_first(out + i / 2, LANES, lp_load_first(lp_u4x64, in + i / 2, n - i) + 1);";
    let looping = "for (size_t i = 0; i < n; i += 64)";
    for (head, fault, flags) in [(looping, 47, &[][..]), ("size_t i = 0;", 47, &[]), (looping, 90, &["--arg=n=70..99"])]
    {
        let write = |name: &str, lanes: &str| {
            let signature = "void f(uint8_t *restrict out, const uint8_t *restrict in, size_t n)";
            let source = format!("#include <lanepack.h>\n{signature} {{ {head} {} }}", store.replace("LANES", lanes));
            fs::write(folder.path().join(name), source).unwrap();
            folder.path().join(name)
        };
        let (right, wrong) = (write("right.c", "n - i"), write("wrong.c", &format!("n - i - (n == {fault})")));
        assert_eq!(verify(&right, &[flags, &["--against", wrong.to_str().unwrap()]].concat(), 1)["refuted"], 1);
    }
}

#[test]
fn an_unrolled_loop_is_run_until_it_has_gone_round() {
    let entry = verdict(&LOOP.replace("TURNS", "add i32 %n, 0"), &[], 0);
    let last: u32 = entry["bounds"][0].as_str().unwrap().strip_prefix("%n = 0..").unwrap().parse().unwrap();
    assert!(last >= 8 && entry["bounds"][1].is_null(), "{entry}");
}

#[test]
fn a_run_that_shows_nothing_is_no_proof() {
    let reason = |ir: &str, flags: &[&str]| {
        let entry = verdict(ir, flags, 1);
        assert_eq!(entry["verdict"], "not_proved");
        entry["reason"].as_str().unwrap().to_owned()
    };
    assert_contains(
        &reason(&LOOP.replace("TURNS", "sdiv i32 %n, 64"), &["--arg", "n=0..63"]),
        &["a loop is never entered"],
    );
    assert_contains(&reason("define i4 @f(i4 %a) { %r = udiv i4 %a, 0  ret i4 %r }", &[]), &["undefined behaviour"]);
    assert_contains(
        &reason("declare i4 @g()  define i4 @f() { %r = call i4 @g()  ret i4 %r }", &[]),
        &["call i4 @g()", "not known"],
    );
    assert_contains(&reason("define void @f() { br label %again  again: br label %again }", &[]), &["too long"]);
}

#[test]
fn a_proof_that_runs_out_of_time_is_none() {
    // Whether a product of two primes has factors.
    let folder = scratch();
    let factors = "%x = zext i64 %a to i128  %y = zext i64 %b to i128  %product = mul i128 %x, %y
        %r = icmp eq i128 %product, 170141183460469230726339751698713544131";
    for (name, body) in [("hard.ll", factors), ("none.ll", "%r = add i1 0, 0")] {
        fs::write(folder.path().join(name), format!("define i1 @f(i64 %a, i64 %b) {{ {body}  ret i1 %r }}")).unwrap();
    }
    let output =
        run(lanepack().current_dir(&folder).args(["verify", "hard.ll", "--against", "none.ll", "--timeout", "1"]), "");
    assert_eq!(output.status.code(), Some(1));
    assert_contains(
        &String::from_utf8_lossy(&output.stdout),
        &["NOT PROVED  @f: it was stopped after 1 s", "0 of 1 proved, 1 not proved"],
    );
}

#[test]
fn a_source_file_is_proved_from_before_the_optimizer() {
    let folder = scratch();
    let source = "#include <lanepack.h>
        int dot(const uint8_t *weights, const int8_t *values, int n) {
          int total = 0;
          for (int i = 0; i < n / 32; i++) {
            lp_i32x32 w = __builtin_convertvector(lp_load(lp_u4x32, weights + 16 * i), lp_i32x32) - 8;
            total += __builtin_reduce_add(w * __builtin_convertvector(lp_load(lp_i8x32, values + 32 * i), lp_i32x32));
          }
          return total;
        }";
    fs::write(folder.path().join("dot.c"), source).unwrap();
    assert_eq!(
        verify(&folder.path().join("dot.c"), &["--cpu", "x86-64-v3", "--target", "x86_64-linux-gnu"], 0)["proved"],
        1
    );
}

#[test]
fn flags_for_functions_and_for_recipes_do_not_mix() {
    let refusal =
        |flags: &str| complaint(lanepack().current_dir(project("")).arg("verify").args(flags.split(' ')), "", 2);
    assert_contains(&refusal("diff/accumulators.ll --op add"), &["cannot be used with"]);
    assert_contains(&refusal("--cpu x86-64"), &["FILE|DIR"]);
    assert_contains(&refusal("--against diff/accumulators.ll"), &["FILE|DIR"]);
    assert_contains(&refusal("missing.ll"), &["missing.ll"]);
    assert_contains(&refusal("diff/accumulators.ll --function missing"), &["@missing"]);
    assert_contains(&refusal("diff/accumulators.ll --against diff/back_ends.ll"), &["does not define"]);
}

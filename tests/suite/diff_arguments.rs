//! A run that tested nothing must not pass: `diff` and `bench` find counts and buffers, or say what to give.

use std::process::Command;

use serde_json::{Value, json};

use crate::{
    diff::{LOOP, count, diff, printed},
    diff_faults::compare,
    support::{assert_contains, complaint, lanepack, project, succeed},
};

/// A dot product over blocks that each hold a `half`, with this zero point.
fn counted_loop(zero_point: u32) -> String {
    let mut clang = Command::new("clang-22");
    clang.args(["-O2", "-S", "-emit-llvm", "-o", "-", &format!("-DZERO={zero_point}"), "-I"]).arg(project("include"));
    succeed(clang.arg(project("tests/inputs/counted_loop.c")), "")
}

/// The loop runs only for one value of `%key`, which no search finds.
fn locked_loop() -> String {
    let locked =
        "entry: %opens = icmp eq i32 %key, 987654321  store i8 1, ptr %p  br i1 %opens, label %loop, label %exit";
    LOOP.replace("i32 %n)", "i32 %n, i32 %key)").replace("entry: br label %loop", locked)
}

fn bench(ir: &str, flags: &[&str], code: i32) -> Value {
    let json = printed(lanepack().args(["bench", "-", "--json"]).args(flags), ir, code);
    serde_json::from_str::<Value>(&json).unwrap()["functions"][0].take()
}

#[test]
fn two_kernels_that_differ_only_inside_a_counted_loop_are_told_apart() {
    let (eight, seven) = (counted_loop(8), counted_loop(7));
    assert_contains(&compare(&eight, &seven, &["--no-stock"], 1), &["@dot: mismatch"]);
    // Were its scales any bits, most results would be NaN.
    let text = diff(&eight, &["--no-stock"], 0);
    assert!(count(&text, "lanes compared") > 8 * count(&text, "poison"), "{text}");
}

#[test]
fn a_count_that_must_be_a_multiple_or_may_not_be_zero_is_found() {
    let by_eights = LOOP.replace("add i32 %i, 1", "add i32 %i, 8").replace("icmp ult", "icmp ne");
    let text = diff(&by_eights, &["--no-stock"], 0);
    assert!(count(&text, "lanes compared") > 1000 * count(&text, "trials") && !text.contains("dropped"), "{text}");
}

#[test]
fn an_argument_that_is_only_data_keeps_its_whole_range() {
    let storing = |value: &str| {
        let head = "i32 %n, i32 %data, ptr %q) {";
        let exit = format!("exit: %low = and i32 %data, 65535  store i32 {value}, ptr %q");
        LOOP.replace("i32 %n) {", head).replace("exit: ", &format!("{exit}  "))
    };
    assert_contains(&compare(&storing("%data"), &storing("%low"), &["--no-stock"], 1), &["@f: mismatch"]);
}

#[test]
fn a_loop_that_was_never_entered_fails_and_says_what_to_give() {
    let text = diff(&locked_loop(), &[], 1);
    assert_contains(&text, &["a loop was never entered", "load <16 x i4>", "; lanepack-args v1 @f: ", "%key = 4"]);
    diff(&locked_loop(), &["--arg", "key=987654321", "--no-stock"], 0);

    let row = bench(&locked_loop(), &[], 1);
    assert_eq!([&row["status"], &row["lowered"]], [&json!("failed"), &Value::Null]);
    assert_contains(row["note"].as_str().unwrap(), &["no trial gets into the loop"]);
}

#[test]
fn bench_says_what_it_timed() {
    let arguments = |bytes: &str, n: &str| json!([{ "name": "%p", "value": bytes }, { "name": "%n", "value": n }]);
    assert_eq!(bench(LOOP, &[], 0)["arguments"], arguments("256 bytes", "32"));
    let text = printed(lanepack().args(["bench", "-", "--arg", "n=1..100"]), LOOP, 0);
    assert_contains(&text, &["timed @f with %p = 800 bytes, %n = 100\n"]);
}

#[test]
fn a_flag_overrides_an_annotation_and_is_in_the_command_that_reproduces() {
    let annotated = format!("; lanepack-args v1 @f: %p = 8 bytes, %n = 1\n{LOOP}");
    let flags = ["--arg", "%p = 24 bytes", "--arg", "n=3", "--no-stock"];
    let text = diff(&annotated, &flags, 0);
    assert_eq!(count(&text, "lanes compared"), 48 * count(&text, "trials"));
    let text = compare(&annotated, &LOOP.replace("add <16", "xor <16"), &flags, 1);
    assert_contains(&text, &[" --arg '%p = 24 bytes' --arg 'n=3' "]);
}

#[test]
fn exact_bytes_make_one_trial() {
    let flags = ["--arg", "p=hex 0000000000300000", "--arg", "n=hex 01000000", "--no-stock"];
    assert_contains(&diff(LOOP, &flags, 0), &["1 trials, 16 lanes compared"]);
    let text = compare(LOOP, &LOOP.replace("add <16", "xor <16"), &flags, 1);
    assert_contains(&text, &["lane 11 of %p: expected 6, actual 0"]);
}

#[test]
fn a_bad_flag_is_named() {
    for (flag, why) in [
        ("n", "expected NAME=VALUE"),
        ("=4", "expected a parameter's name"),
        ("n=many", "not `many`"),
        ("m=4", "no kernel has a parameter %m; they have %n, %p"),
        ("p=4", "--arg 'p=4': %p of @f: a pointer takes a size"),
    ] {
        for command in ["diff", "bench"] {
            assert_contains(&complaint(lanepack().args([command, "-", "--arg", flag]), LOOP, 2), &[why]);
        }
    }
}

//! `lanepack bench`. No test asserts a speed.

use serde_json::Value;

use crate::{
    diff::printed,
    support::{assert_contains, complaint, lanepack, project, succeed},
};

const ADD: &str = "define <32 x i4> @add(<32 x i4> %a, <32 x i4> %b) { %r = add <32 x i4> %a, %b  ret <32 x i4> %r }\n";

fn functions(ir: &str, code: i32) -> Vec<Value> {
    let json: Value = serde_json::from_str(&printed(lanepack().args(["bench", "-", "--json"]), ir, code)).unwrap();
    assert_eq!((&json["cpu"], &json["seed"]), (&"native".into(), &1.into()));
    json["functions"].as_array().unwrap().clone()
}

#[test]
fn the_figures_of_the_json_agree_with_each_other() {
    let [row] = &functions(&ADD.replace("@add", r#"@"say \22größe\22""#), 0)[..] else { panic!("one function") };
    assert_eq!([&row["file"], &row["name"], &row["status"]], ["<stdin>", "say \"größe\"", "timed"]);
    let figure = |side: &str, name: &str| row[side][name].as_f64().unwrap();
    let is_near = |one: f64, other: f64| (one / other - 1.0).abs() < 1e-9;
    for side in ["stock", "lowered"] {
        assert!(is_near(figure(side, "nanoseconds") * figure(side, "gigabytes_per_second"), 48.0), "{row}");
        assert!(figure(side, "compile_milliseconds") > 0.0, "{row}");
    }
    assert!(is_near(
        row["speedup"].as_f64().unwrap(),
        figure("stock", "nanoseconds") / figure("lowered", "nanoseconds")
    ));
    assert!(figure("stock", "instructions") > 5.0 * figure("lowered", "instructions"), "{row}");
}

#[test]
fn the_table_has_a_row_for_each_function_and_their_mean() {
    let files = ["add_i4", "dot_i4_i8"].map(|name| project(&format!("bench/workloads/{name}.ll")));
    let text = succeed(lanepack().arg("bench").args(files), "");
    assert_contains(&text, &["seed 1, for native\n", "speed-up", "GB/s", "geometric mean of 2 speed-ups: "]);
    let figures = |line: &str| line.split_whitespace().filter(|word| word.parse::<f64>().is_ok()).count();
    assert_eq!(text.lines().filter(|line| line.starts_with('@')).map(figures).collect::<Vec<_>>(), [9, 9], "{text}");
}

#[test]
fn wrong_stock_code_is_not_timed() {
    let [row] = &functions("define <24 x i6> @f(<24 x i6> %a) { ret <24 x i6> %a }", 0)[..] else {
        panic!("one function")
    };
    assert!(row["stock"].is_null() && row["speedup"].is_null() && row["lowered"].is_object(), "{row}");
    assert_contains(row["note"].as_str().unwrap(), &["stock LLVM disagrees: mismatch"]);
}

#[test]
fn a_function_that_cannot_be_checked_is_not_timed() {
    let statuses = |ir: &str, code| functions(ir, code).iter().map(|row| row["status"].clone()).collect::<Vec<_>>();
    let (idle, poison) = ("define void @idle() { ret void }\n", "define <8 x i4> @f() { ret <8 x i4> poison }\n");
    assert_eq!(statuses(&[ADD, idle].concat(), 0), ["timed", "skipped"]);
    assert_eq!(statuses(&[ADD, poison].concat(), 1), ["timed", "failed"]);
    let text = printed(lanepack().args(["bench", "-"]), idle, 1);
    assert_contains(&text, &["skipped <stdin>: @idle: it returns nothing", "no function could be timed"]);
}

#[test]
fn bad_input_is_named() {
    let error = |ir: &str, flags: &[&str]| complaint(lanepack().args(["bench", "-"]).args(flags), ir, 2);
    assert_contains(&error(ADD, &["missing.ll"]), &["cannot read missing.ll"]);
    assert_contains(&error(ADD, &["--cpu", "nonsense"]), &["unknown CPU 'nonsense'"]);
    assert_contains(
        &error(&format!("target triple = \"s390x\"\n{ADD}"), &[]),
        &["only code for this machine can be timed"],
    );
}

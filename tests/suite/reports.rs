//! Seeing what happened: remarks, optimization records, `--strict` and `--report`.

use std::{fs, process::Command};

use serde_json::{Value, json};

use crate::support::{assert_contains, clang, complaint, lanepack, opt, plugin, project, run, scratch, succeed};

const ADD: &str = "define void @add(ptr %p) {
                     %x = load <32 x i4>, ptr %p
                     %y = add <32 x i4> %x, splat (i4 3)
                     store <32 x i4> %y, ptr %p
                     ret void
                   }\n";

/// Too many lanes to lower. Nothing uses the load, so it costs the code generator nothing.
const HUGE: &str = "define void @\"huge \\22one\\22\"(ptr %p) {
                      %x = load <65537 x i2>, ptr %p
                      ret void
                    }\n";

const SOURCE: &str = "#include <lanepack.h>
typedef unsigned _BitInt(2) huge __attribute__((ext_vector_type(131072)));
void halve(void *p) {
  lp_store(p, lp_load(lp_u4x64, p) >> 1);
}
void invert(huge *p) {
  *p = ~*p;
}";

fn report(ir: &str, flags: &[&str]) -> Value {
    let mut command = lanepack();
    command.args(["lower", "-", "--target", "x86_64-linux-gnu", "--report", "json"]).args(flags);
    serde_json::from_str(&succeed(&mut command, ir)).unwrap()
}

#[test]
fn clang_prints_remarks_at_their_source_lines() {
    let remarks = |flags: &[&str]| {
        complaint(clang().args(["-xc", "-", "-O2", "-S", "-emit-llvm", "-o", "-"]).args(flags), SOURCE, 0)
    };
    assert_eq!(remarks(&[]), "");
    let lowered = remarks(&["-Rpass=lanepack"]);
    assert_contains(&lowered, &["<stdin>:4:", "remark: lowered lshr on <64 x i4> (form: ", "[-Rpass=lanepack]"]);
    let missed = remarks(&["-Rpass-missed=lanepack"]);
    assert_contains(&missed, &["<stdin>:7:", "remark: left narrow: ", "<131072 x i2>", "65536 lanes"]);
    assert!(!lowered.contains("left narrow") && !missed.contains("remark: lowered") && !missed.contains("!dbg"));
}

#[test]
fn remarks_reach_optimization_records() {
    let folder = scratch();
    let mut clang = clang();
    clang.current_dir(&folder).args(["-xc", "-", "-O2", "-S", "-emit-llvm", "-foptimization-record-file=record.yaml"]);
    succeed(&mut clang, SOURCE);
    let record = fs::read_to_string(folder.path().join("record.yaml")).unwrap();
    let record = record.split_whitespace().collect::<Vec<_>>().join(" ");
    let expected = [
        "!Passed Pass: lanepack Name: Lowered DebugLoc: { File: '<stdin>', Line: 4,",
        "Operation: lshr",
        "Shape: '<64 x i4>'",
        "!Missed Pass: lanepack Name: LeftNarrow DebugLoc: { File: '<stdin>', Line: 7,",
        "Reason: ",
    ];
    assert_contains(&record, &expected);
}

#[test]
fn opt_and_lld_print_remarks() {
    let flags = ["-pass-remarks=lanepack", "-pass-remarks-missed=lanepack"];
    let remarks = complaint(opt("lanepack").args(flags), format!("{ADD}{HUGE}"), 0);
    assert_contains(&remarks, &["lowered add on <32 x i4>", "left narrow: %x = load <65537 x i2>"]);

    let (folder, mut link) = (scratch(), Command::new("clang-22"));
    link.arg("-I").arg(project("include"));
    link.current_dir(&folder).args(["-O2", "-flto=thin", "-fuse-ld=lld", "-shared", "-Rpass=lanepack", "-Xlinker"]);
    link.arg(format!("--load-pass-plugin={}", plugin().display())).arg(project("examples/demo/overlay.c"));
    let output = run(&mut link, "");
    let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert_contains(&printed, &["overlay.c:8:", "lowered lshr on <64 x i4>"]);
}

#[test]
fn strict_names_what_stayed_and_writes_nothing() {
    let output = run(lanepack().args(["lower", "-", "-S", "--strict"]), format!("{ADD}{HUGE}"));
    let message = String::from_utf8_lossy(&output.stderr);
    assert_eq!((output.status.code(), &*output.stdout, message.lines().count()), (Some(1), &b""[..], 1), "{message}");
    assert_contains(&message, &["error: left narrow: in @huge \"one\": %x = load <65537 x i2>", "65536 lanes"]);

    assert_contains(&succeed(lanepack().args(["lower", "-", "-S"]), HUGE), &["load <65537 x i2>"]);
    assert_eq!(complaint(lanepack().args(["lower", "-", "--strict"]), ADD, 0), "");
}

#[test]
fn a_long_constant_is_cut_short() {
    let lanes = format!("i2 0{}", ", i2 1".repeat(65_536));
    let ir = format!("define void @f(ptr %p) {{\nstore <65537 x i2> <{lanes}>, ptr %p\nret void\n}}");
    let message = complaint(lanepack().args(["lower", "-", "--strict"]), ir, 1);
    assert!(message.len() < 300 && message.contains("...: it has more than"), "{}", message.len());
}

#[test]
fn the_library_returns_what_stayed_and_what_was_wrong() {
    let options = lanepack::Options::default();
    let output = lanepack::lower(format!("{ADD}{HUGE}").as_bytes(), &options).unwrap();
    assert!(output.module.starts_with(b"BC"));
    assert_eq!(output.missed.iter().map(|missed| &*missed.function).collect::<Vec<_>>(), ["huge \"one\""]);
    let problem = lanepack::lower(b"frob", &options).unwrap_err();
    assert!(matches!(&problem, lanepack::Error::Input(message) if message.starts_with("<input>:1:1: ")), "{problem}");
}

#[test]
fn the_json_report_has_operations_leftovers_and_counts() {
    let report = report(&format!("{ADD}{HUGE}define void @plain() {{ ret void }}"), &["--cpu", "x86-64-v3"]);
    assert_eq!(report["target"], "x86_64-unknown-linux-gnu");
    let [add, huge] = &report["functions"].as_array().unwrap()[..] else { panic!("{report}") };

    let operation = add["lowered"].as_array().unwrap().iter().find(|row| row["operation"] == "add").unwrap();
    let keys = |object: &Value| object.as_object().unwrap().keys().cloned().collect::<Vec<_>>();
    assert_eq!(keys(add), ["instructions", "lowered", "missed", "name", "slow"]);
    assert_eq!(keys(operation), ["form", "location", "operation", "recipe", "shape"]);
    assert_eq!((&operation["shape"], &add["missed"]), (&json!("<32 x i4>"), &json!([])));
    let [before, after] = ["before", "after"].map(|when| add["instructions"][when].as_u64().unwrap());
    assert!(before > 100 && after < 16, "{before} and {after}");

    assert_eq!(keys(&huge["missed"][0]), ["instruction", "location", "reason"]);
    assert_eq!((&huge["name"], &huge["instructions"]), (&json!("huge \"one\""), &json!({"before": 1, "after": 1})));
}

#[test]
fn the_report_outlives_a_crash_of_stock_llvm() {
    let crashes = fs::read_to_string(project("tests/cases/integer_to_65_lanes.ll")).unwrap();
    let report = report(&(crashes + ADD), &[]);
    let functions = report["functions"].as_array().unwrap();
    let (crashed, next) = (&functions[0]["instructions"], &functions.last().unwrap()["instructions"]);
    assert!(crashed["before"] == "failed" && crashed["after"].is_u64() && next["before"].is_u64(), "{report}");
}

#[test]
fn the_report_stops_waiting_for_stock_llvm() {
    let report = report(&ADD.replace("32 x", "16384 x"), &["--report-timeout", "1"]);
    assert_eq!(report["functions"][0]["instructions"]["before"], "timed-out");
}

#[test]
fn the_text_report_makes_way_for_the_module() {
    let ir = format!("{ADD}{HUGE}");
    let report = succeed(lanepack().args(["lower", "-", "--report", "text"]), &ir);
    assert_contains(&report, &["@add\n  machine instructions: ", "  add  ", "left narrow: %x = load <65537 x i2>"]);

    let output = run(lanepack().args(["lower", "-", "--report", "text", "-S", "-o", "-"]), &ir);
    assert_eq!(String::from_utf8_lossy(&output.stderr), report);
    assert_contains(&String::from_utf8_lossy(&output.stdout), &["define void @add"]);

    let nothing = succeed(lanepack().args(["lower", "-", "--report", "text"]), "define void @f() { ret void }");
    assert_eq!(nothing, "No function has anything to lower.\n");
}

//! `lanepack diff` on users' files: what it runs, what it compares, and what it says of bad input.

use std::{fs, process::Command};

use crate::support::{assert_contains, complaint, lanepack, project, run, scratch, succeed};

const ADD: &str = "define <32 x i4> @f(<32 x i4> %a, <32 x i4> %b) { %r = add <32 x i4> %a, %b  ret <32 x i4> %r }";

pub const LOOP: &str = "define void @f(ptr %p, i32 %n) {
    entry: br label %loop
    loop:
      %i = phi i32 [ 0, %entry ], [ %next, %loop ]
      %at = getelementptr <16 x i4>, ptr %p, i32 %i
      %x = load <16 x i4>, ptr %at
      %y = add <16 x i4> %x, %x
      store <16 x i4> %y, ptr %at
      %next = add i32 %i, 1
      %more = icmp ult i32 %next, %n
      br i1 %more, label %loop, label %exit
    exit: ret void }";

/// Runs a command that must exit with `code`, and gives its standard output.
#[track_caller]
pub fn printed(command: &mut Command, input: &str, code: i32) -> String {
    let output = run(command, input);
    let text = String::from_utf8_lossy(&output.stdout).into_owned();
    assert_eq!(output.status.code(), Some(code), "{command:?}\n{text}{}", String::from_utf8_lossy(&output.stderr));
    text
}

#[track_caller]
pub fn diff(ir: &str, flags: &[&str], code: i32) -> String {
    printed(lanepack().args(["diff", "-"]).args(flags), ir, code)
}

#[track_caller]
fn error(ir: &str, flags: &[&str]) -> String {
    complaint(lanepack().args(["diff", "-"]).args(flags), ir, 2)
}

/// The number that comes before these words in the last line.
#[track_caller]
pub fn count(text: &str, words: &str) -> u64 {
    let before = text.lines().last().and_then(|line| line.split_once(&format!(" {words}")));
    before
        .and_then(|(before, _)| before.rsplit(' ').next()?.parse().ok())
        .unwrap_or_else(|| panic!("no {words}: {text}"))
}

#[test]
fn a_plain_function_needs_no_harness_and_other_tools_comments_are_ignored() {
    let text = diff(&format!("; RUN: false\n; CHECK: nothing of the kind\n{ADD}"), &[], 0);
    assert!(text.starts_with("seed 1\n"), "{text}");
    // 49 pairs of edge patterns, 256 operand pairs and 32 random inputs.
    assert_contains(&text, &["passed: 1 function agrees; 337 trials, 10784 lanes compared, 0 poison"]);
    assert_contains(&diff(ADD, &["--seed", "77", "--trials", "3"], 0), &["seed 77\n", "308 trials"]);
}

#[test]
fn a_function_that_is_exported_as_an_alias_is_a_kernel() {
    let internal = ADD.replace("define", "define private");
    let text = diff(&format!("@add = alias <32 x i4> (<32 x i4>, <32 x i4>), ptr @f\n{internal}"), &[], 0);
    assert_contains(&text, &["passed: 1 function agrees; 337 trials"]);
}

#[test]
fn a_kernel_that_needs_a_routine_which_the_runner_lacks_is_skipped() {
    let convert = "define float @convert(<32 x i4> %a) {
        %bits = bitcast <32 x i4> %a to i128
        %r = uitofp i128 %bits to float
        ret float %r }";
    let text = diff(&format!("{ADD}\n{convert}"), &["--target", "aarch64"], 0);
    assert_contains(&text, &["skipped", "compiler-rt's __floatuntisf", "1 function agrees"]);
}

#[test]
fn arguments_may_be_any_mix_of_types() {
    let ir =
        "define { <5 x float>, i3 } @f(<5 x i3> %a, i1 %c, <5 x float> %x, i3 %s, [2 x <3 x i2>] %unused, i128 %big) {
        %with = insertelement <5 x i3> %a, i3 %s, i32 4
        %real = sitofp <5 x i3> %with to <5 x float>
        %either = select i1 %c, <5 x float> %real, <5 x float> %x
        %low = trunc i128 %big to i3
        %half = insertvalue { <5 x float>, i3 } poison, <5 x float> %either, 0
        %both = insertvalue { <5 x float>, i3 } %half, i3 %low, 1
        ret { <5 x float>, i3 } %both }";
    let text = diff(ir, &[], 0);
    assert_eq!(count(&text, "lanes compared"), 6 * count(&text, "trials"));
}

#[test]
fn shift_amounts_and_divisors_are_kept_defined() {
    for opcode in ["shl", "ashr", "udiv", "srem"] {
        let text = diff(&ADD.replace("add", opcode), &["--no-stock"], 0);
        assert_contains(&text, &["337 trials, 10784 lanes compared, 0 poison\n"]);
    }
}

#[test]
fn poison_lanes_are_counted_and_not_compared() {
    let ir = "define <2 x i4> @f(<2 x i4> %a) { %r = shl <2 x i4> %a, <i4 1, i4 4>  ret <2 x i4> %r }";
    let text = diff(ir, &[], 0);
    assert_eq!([count(&text, "lanes compared"), count(&text, "poison")], [count(&text, "trials"); 2]);
}

#[test]
fn a_run_that_compares_nothing_fails() {
    assert_contains(
        &diff("define <8 x i4> @f() { ret <8 x i4> poison }", &[], 1),
        &["nothing was compared", "were poison"],
    );
    assert_contains(&diff("define i8 @f() { unreachable }", &[], 1), &["undefined behaviour in every trial"]);
    assert_contains(&diff("declare void @f()", &[], 1), &["no function could be run"]);
    let external = "declare i8 @g()  define i8 @f() { %r = call i8 @g()  ret i8 %r }";
    assert_contains(&diff(external, &[], 1), &["skipped <stdin>: @f: it calls @g", "no function could be run"]);
    assert_contains(
        &diff(&format!("{external}\n{}", ADD.replace("@f", "@h")), &[], 0),
        &["1 function agrees, 1 skipped"],
    );
}

#[test]
fn stock_llvm_is_blamed_when_it_is_the_wrong_one() {
    let case = project("tests/cases/load_24_i6.ll");
    let text = succeed(lanepack().arg("diff").arg(case).args(["--target", "x86_64-linux-gnu"]), "");
    assert_contains(&text, &["stock LLVM disagrees: mismatch", "2 wrong in stock LLVM"]);
}

#[test]
fn annotations_give_sizes_and_counts() {
    let text = diff(&format!("; lanepack-args v1 @f: %p = 24 bytes, %n = 3\n{LOOP}"), &[], 0);
    assert_eq!(count(&text, "lanes compared"), 48 * count(&text, "trials"));
    let windows = format!("\u{FEFF}; lanepack-args v1 @f: %p = 24 bytes\n; lanepack-args v1 @f: %n = 3\n{LOOP}");
    assert_eq!(diff(&windows.replace('\n', "\r\n"), &[], 0), text);

    let too_small = format!("; lanepack-args v1 @f: %p = 23 bytes, %n = 3\n{LOOP}");
    assert_contains(&diff(&too_small, &[], 1), &["it reaches outside its buffers; check the sizes"]);
}

#[test]
fn a_buffer_that_is_seldom_reached_is_still_aligned() {
    let ir = "; lanepack-args v1 @f: %p = 16 bytes
        define i8 @f(ptr %p, i8 %when) {
          %now = icmp eq i8 %when, 127
          br i1 %now, label %write, label %exit
        write: store <32 x i4> splat (i4 3), ptr %p  br label %exit
        exit: ret i8 %when }";
    let text = diff(ir, &[], 0);
    assert!(count(&text, "lanes compared") > count(&text, "trials") && !text.contains("dropped"), "{text}");
}

#[test]
fn a_bad_annotation_is_an_error_with_its_line() {
    for (annotation, why) in [
        ("v2 @f: %n = 1", "is v2, and this lanepack reads v1"),
        ("@f: %n = 1", "expected a version"),
        ("v1 @g: %n = 1", "no kernel @g"),
        ("v1 @f %n = 1", "expected ':'"),
        ("v1 @f: %m = 1", "has no parameter %m; it has %p, %n"),
        ("v1 @f: %n = 1, %n = 2", "given twice"),
        ("v1 @f: %n = 5..1", "is empty"),
        ("v1 @f: %n = 4294967296", "does not fit an i32"),
        ("v1 @f: %n = 4 bytes", "does not suit the type i32"),
        ("v1 @f: %p = 4", "a pointer takes a size"),
        ("v1 @f: %p = 99999999999 bytes", "a buffer has 0 to"),
        ("v1 @f: %n = many", "not `many`"),
        ("v1 @f: %n = hex 0102", "takes 4 bytes, not 2"),
        ("v1 @f: %p = hex 012", "two digits for each byte"),
    ] {
        assert_contains(&error(&format!("\n; lanepack-args {annotation}\n{LOOP}"), &[]), &["error: <stdin>:2: ", why]);
    }
}

#[test]
fn bad_input_is_named_before_anything_runs() {
    let folder = scratch();
    let in_folder = |arguments: &[&str]| {
        let output = run(lanepack().current_dir(&folder).arg("diff").args(arguments), "");
        assert_eq!((output.status.code(), &output.stdout[..]), (Some(2), &b""[..]), "{arguments:?}");
        String::from_utf8(output.stderr).unwrap()
    };
    assert_contains(&in_folder(&["."]), &[". holds no .ll or .bc file"]);
    fs::write(folder.path().join("add.ll"), ADD).unwrap();
    fs::write(folder.path().join("other.ll"), ADD.replace("32", "16")).unwrap();
    fs::write(folder.path().join("renamed.ll"), ADD.replace("@f", "@g")).unwrap();
    fs::write(folder.path().join("wrong.txt"), "define frob").unwrap();
    for (arguments, why) in [
        (&["add.ll", "missing.ll"][..], "cannot read missing.ll"),
        (&["add.ll", "wrong.txt"], "wrong.txt:1:8: "),
        (&[".", "--function", "h"], "no file has a kernel @h"),
        (&["add.ll", "--cpu", "nonsense"], "unknown CPU 'nonsense'"),
        (&["add.ll", "--target", "nonsense"], "unknown target 'nonsense'"),
        (&["add.ll", "--target", "spirv64"], "cannot run code for 'spirv64'"),
        (&["add.ll", "--against", "renamed.ll"], "renamed.ll does not define @f"),
        (&["add.ll", "--against", "other.ll"], "but `<16 x i4> (<16 x i4>, <16 x i4>)` in other.ll"),
        (&[".", "--against", "add.ll"], "one file to compare with, not 3"),
        (&["add.ll", "--random", "5"], "cannot be used with"),
        (&["--random", "0"], "invalid value '0'"),
        (&["--random", "5", "--cpu", "nonsense"], "unknown CPU 'nonsense'"),
        (&[], "required"),
    ] {
        assert_contains(&in_folder(arguments), &[why]);
    }
}

#[test]
fn a_missing_emulator_is_named_with_its_package() {
    let message = complaint(lanepack().args(["diff", "-", "--target", "s390x"]).env("PATH", "/nowhere"), ADD, 2);
    assert_contains(&message, &["s390x needs ld.lld-22", "in lld-22"]);
}

#[test]
fn folders_are_searched_for_text_and_bitcode() {
    let folder = scratch();
    fs::create_dir(folder.path().join("deeper")).unwrap();
    fs::write(folder.path().join("deeper/add.bc"), run(&mut Command::new("llvm-as-22"), ADD).stdout).unwrap();
    fs::write(folder.path().join("sub.ll"), ADD.replace("add", "sub").replace("@f", "@g")).unwrap();
    fs::write(folder.path().join("notes.txt"), "not IR").unwrap();
    assert_eq!(count(&succeed(lanepack().arg("diff").arg(folder.path()), ""), "functions agree"), 2);
    assert_eq!(
        count(&succeed(lanepack().arg("diff").arg(folder.path()).args(["--function", "g"]), ""), "function agrees"),
        1
    );
}

#[test]
fn a_store_to_part_of_a_field_is_compared() {
    let source = "define void @f(ptr %p) {
        %wide = load <2 x i5>, ptr %p  %r = trunc <2 x i5> %wide to <2 x i3>  store <2 x i3> %r, ptr %p  ret void }";
    for target in ["aarch64", "aarch64_be"] {
        assert!(!diff(source, &["--target", target], 0).contains("skipped"));
    }
}

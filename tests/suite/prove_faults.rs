//! Faults that `lanepack verify --against` has to refute. Those of `diff_faults` come here too.

use std::{fs, path::Path};

use serde_json::Value;

use crate::{
    prove::PATIENCE,
    support::{assert_contains, lanepack, project, run, scratch},
};

/// The entry of the one function, which is proved just if the command succeeds.
#[track_caller]
fn entry(source: &Path, target: &Path) -> Value {
    let output =
        run(lanepack().arg("verify").arg(source).arg("--against").arg(target).arg("--json").args(PATIENCE), "");
    let entry =
        serde_json::from_slice::<Value>(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"))["functions"][0].take();
    assert_eq!(output.status.code(), Some((entry["verdict"] != "proved").into()), "{entry}");
    entry
}

/// Gives the entry, and what `diff` prints if the entry says how to replay it and `replays`.
#[track_caller]
fn compare(source: &str, target: &str, replays: bool) -> (Value, String) {
    let folder = scratch();
    let paths = ["the kernel.ll", "theirs.ll"].map(|name| folder.path().join(name));
    paths.iter().zip([source, target]).for_each(|(path, text)| fs::write(path, text).unwrap());
    let entry = entry(&paths[0], &paths[1]);
    let words = entry["replay"].as_str().filter(|_| replays).map(|command| shlex::split(command).unwrap());
    let replayed =
        words.map(|words| run(lanepack().args(&words[1..]).arg("--no-stock"), "").stdout).unwrap_or_default();
    (entry, String::from_utf8(replayed).unwrap())
}

/// Refutes a rewriting that gives a wrong value, with a counterexample on which `diff` finds that too.
#[track_caller]
pub fn refute(source: &str, [right, wrong]: [&str; 2]) {
    assert_eq!(compare(source, right, false).0["verdict"], "proved");
    let (entry, replayed) = compare(source, wrong, true);
    assert_eq!(entry["verdict"], "refuted", "{entry}");
    assert_contains(&replayed, &["mismatch"]);
}

/// The fault of a function that has `wrong` in place of its `?`, where the source has `right`.
#[track_caller]
fn fault(function: &str, [right, wrong]: [&str; 2]) -> String {
    let (entry, _) = compare(&function.replace('?', right), &function.replace('?', wrong), false);
    entry["fault"].as_str().unwrap_or_else(|| panic!("{entry}")).to_owned()
}

#[test]
fn what_the_first_release_miscompiled_is_refuted_and_now_proved() {
    for (name, fault) in [
        ("guarded_shift", "the 4-bit lane at byte 0 of %p: expected 15 (-1), actual 0"),
        ("least_of_peaks", "the result: expected"),
    ] {
        let [source, lowered] =
            [".ll", ".lowered.ll"].map(|end| project(&format!("tests/inputs/miscompiled/{name}{end}")));
        assert_contains(entry(&source, &lowered)["fault"].as_str().unwrap(), &[fault]);
        assert!(
            run(lanepack().arg("verify").arg(source).args(["--cpu", "x86-64-v3"]).args(PATIENCE), "").status.success()
        );
    }
}

#[test]
fn an_access_that_the_source_does_not_make() {
    let function = "define void @f(ptr %p, <6 x i4> %x, i1 %c) {
        store <6 x i4> %x, ptr %p, align 1  %past = getelementptr i8, ptr %p, i32 3  ?  ret void }";
    assert_eq!(
        fault(function, ["", "load i32, ptr %p, align 1"]),
        "it touches byte 3 of %p, which the source does not"
    );
    assert_contains(&fault(function, ["", "load i16, ptr %p, align 2"]), &["byte 0 of %p to be aligned to 2"]);
    let (read, write_back) = ("%old = load i8, ptr %past", "%old = load i8, ptr %past  store i8 %old, ptr %past");
    assert_eq!(fault(function, [read, write_back]), "it writes byte 3 of %p, which the source does not");
    let guarded = "br i1 %c, label %yes, label %no  yes: load i8, ptr %past  br label %no  no:";
    assert_contains(&fault(function, [guarded, read]), &["it touches byte 3"]);
    assert_contains(&fault(function, ["", "%s = alloca i16  load i32, ptr %s, align 1"]), &["has undefined behaviour"]);
}

#[test]
fn poison_or_undefined_behaviour_that_the_source_does_not_have() {
    let function = "define <8 x i4> @f(<8 x i4> %a, <8 x i4> %b) { ?  ret <8 x i4> %r }";
    let (wrapping, exact) = ("%r = add <8 x i4> %a, %b", "%r = add nuw <8 x i4> %a, %b");
    assert_contains(&fault(function, [wrapping, exact]), &["lane 0 of the result is poison"]);
    assert_eq!(compare(&function.replace('?', exact), &function.replace('?', wrapping), false).0["verdict"], "proved");
    assert_contains(
        &fault(function, [wrapping, &format!("udiv <8 x i4> %a, %b  {wrapping}")]),
        &["udiv", "undefined behaviour"],
    );

    // One lane that is poison spoils its neighbour in a wider element, and freezing it then does not bring that back.
    let joined = "%wide = bitcast <8 x i4> %s to <4 x i8>  %kept = freeze <4 x i8> %wide  %r = bitcast <4 x i8> %kept to <8 x i4>";
    let shift = "shl <8 x i4> %a, <i4 4, i4 1, i4 1, i4 1, i4 1, i4 1, i4 1, i4 1>";
    assert_contains(
        &fault(function, [&format!("%r = {shift}"), &format!("%s = {shift}  {joined}")]),
        &["lane 1 of the result"],
    );
}

#[test]
fn a_value_that_the_source_leaves_open_refutes_nothing() {
    let function = "define i4 @f(i4 %a) { ?  ret i4 %r }";
    let (entry, _) =
        compare(&function.replace('?', "%r = freeze i4 poison"), &function.replace('?', "%r = add i4 %a, 1"), false);
    assert_eq!(entry["verdict"], "not_proved", "{entry}");
}

#[test]
fn a_dot_product_that_saturates() {
    let source = "target triple = \"x86_64-linux-gnu\"
        define i32 @f(<16 x i8> %a, <16 x i8> %b) {
          %low = and <16 x i8> %a, splat (i8 ?)  %x = zext <16 x i8> %low to <16 x i32>  %y = sext <16 x i8> %b to <16 x i32>
          %products = mul <16 x i32> %x, %y  %r = call i32 @llvm.vector.reduce.add(<16 x i32> %products)  ret i32 %r }";
    let target = "target triple = \"x86_64-linux-gnu\"
        define i32 @f(<16 x i8> %a, <16 x i8> %b) {
          %low = and <16 x i8> %a, splat (i8 ?)
          %pairs = call <8 x i16> @llvm.x86.ssse3.pmadd.ub.sw.128(<16 x i8> %low, <16 x i8> %b)
          %fours = call <4 x i32> @llvm.x86.sse2.pmadd.wd(<8 x i16> %pairs, <8 x i16> splat (i16 1))
          %r = call i32 @llvm.vector.reduce.add(<4 x i32> %fours)  ret i32 %r }";
    let verdict =
        |mask: &str| compare(&source.replace('?', mask), &target.replace('?', mask), false).0["verdict"].take();
    assert_eq!([verdict("127"), verdict("255")], ["proved", "refuted"]);
}

#[test]
fn a_fault_in_a_late_turn_of_a_loop() {
    let function = "define void @f(ptr %p, i32 %n) {
        entry: br label %loop
        loop:
          %i = phi i32 [ 0, %entry ], [ %next, %loop ]
          %is.late = icmp eq i32 %i, 4  %value = select i1 %is.late, i8 ?, i8 1
          %at = getelementptr i8, ptr %p, i32 %i  store i8 %value, ptr %at
          %next = add i32 %i, 1  %done = icmp eq i32 %next, %n  br i1 %done, label %exit, label %loop
        exit: ret void }";
    refute(&function.replace('?', "1"), [&function.replace('?', "1"), &function.replace('?', "2")]);
}

#[test]
fn a_check_for_overlap_that_is_one_byte_short() {
    let copy = |body: &str| format!("define void @f(ptr %to, ptr %from) {{ {body}  ret void }}");
    let bytewise = "%a = load i8, ptr %from  store i8 %a, ptr %to
        %from.1 = getelementptr i8, ptr %from, i32 1  %to.1 = getelementptr i8, ptr %to, i32 1
        %b = load i8, ptr %from.1  store i8 %b, ptr %to.1";
    let checked = format!(
        "%end = getelementptr i8, ptr %from, i32 ?  %is.after = icmp uge ptr %to, %end  %is.before = icmp ule ptr %to, %from
        %is.safe = or i1 %is.after, %is.before  br i1 %is.safe, label %fast, label %slow
        fast: %both = load i16, ptr %from, align 1  store i16 %both, ptr %to, align 1  ret void
        slow: {bytewise}"
    );
    let entry = |size: &str| compare(&copy(bytewise), &copy(&checked.replace('?', size)), false).0;
    assert_eq!(entry("2")["bounds"][0], "buffers that do not overlap");
    assert_eq!(entry("1")["overlap"], "%to points to byte 1 of %from");
}

#[test]
fn floats_in_another_order_and_a_variable_with_other_contents() {
    let sum = "define float @f(float %a, float %b, float %c) { ?  ret float %r }";
    let [first, commuted, regrouped] = [("a", "b", "c"), ("b", "a", "c"), ("c", "b", "a")]
        .map(|(a, b, c)| sum.replace('?', &format!("%s = fadd float %{a}, %{b}  %r = fadd float %s, %{c}")));
    refute(&first, [&commuted, &regrouped]);
    let loosely = |text: &str| text.replace("fadd", "fadd reassoc");
    assert_contains(&compare(&loosely(&first), &loosely(&regrouped), false).0["bounds"].to_string(), &["regrouping"]);
    assert_ne!(compare(&first, &loosely(&first), false).0["verdict"], "proved");
    assert_ne!(
        compare(&loosely(&first), &loosely(&regrouped.replace("%b  %r", "%a  %r")), false).0["verdict"],
        "proved"
    );

    let variable = "@v = global [2 x i8] [i8 0, i8 ?]  define void @f(i8 %a) { store i8 %a, ptr @v  ret void }";
    assert_contains(&fault(variable, ["1", "2"]), &["byte 1 of @v: expected 1, actual 2"]);
}

#[test]
fn a_wrong_value_is_shown_as_its_type_reads() {
    let returned = "define { i8, <2 x half> } @f() { ret { i8, <2 x half> } { i8 1, <2 x half> <half 0.0, half ?> } }";
    assert_eq!(fault(returned, ["1.5", "-2.0"]), "lane 2 of the result: expected 1.5, actual -2.0");
    assert_eq!(fault("define i8 @f() { ret i8 ? }", ["-3", "3"]), "the result: expected 253 (-3), actual 3");

    let stored = |more: &str| format!("define void @f(ptr %p) {{ store float ?, ptr %p  {more}  ret void }}");
    assert_eq!(fault(&stored(""), ["0.5", "4.0"]), "the 32-bit lane at byte 0 of %p: expected 0.5, actual 4.0");
    let overwrite = "%top = getelementptr i8, ptr %p, i64 3  store i8 0, ptr %top";
    assert_eq!(
        fault(&stored(overwrite), ["2.0", "3.0"]),
        "the 24-bit lane at byte 0 of %p: expected 0, actual 4194304"
    );
}

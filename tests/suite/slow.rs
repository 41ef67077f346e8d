//! Remarks and reports on code that is right but slow.

use std::{fs, process::Command};

use serde_json::Value;

use crate::support::{assert_contains, clang, complaint, lanepack, opt, project, succeed};

const FLAGS: [&str; 6] = ["-O2", "--target=x86_64-linux-gnu", "-march=x86-64-v3", "-ffreestanding", "-S", "-o-"];
const KINDS: [(&str, &str); 4] = [
    ("lane by lane", "lane-by-lane"),
    ("through the stack", "stack"),
    ("missed lookup", "lookup"),
    ("missed dot product", "dot-product"),
];

/// The lines of `slow.c` that name a kind, each with the kind's heading and its name in JSON.
fn expected() -> Vec<(usize, &'static str, &'static str)> {
    let source = fs::read_to_string(project("tests/inputs/slow.c")).unwrap();
    let marked = |(number, line): (usize, &str)| {
        let (heading, name) = KINDS.into_iter().find(|(heading, _)| line.ends_with(&format!("; // {heading}")))?;
        Some((number, heading, name))
    };
    let lines: Vec<_> = (1..).zip(source.lines()).filter_map(marked).collect();
    assert!(KINDS.iter().all(|(heading, _)| lines.iter().any(|line| line.1 == *heading)));
    lines
}

#[test]
fn remarks_name_the_slow_lines_and_no_others() {
    let mut clang = clang();
    clang.args(FLAGS).args(["-Rpass-missed=lanepack", "-fno-caret-diagnostics"]).arg(project("tests/inputs/slow.c"));
    let remarks = complaint(&mut clang, "", 0);
    let mut found: Vec<(usize, &str)> = (remarks.lines().map(|remark| remark.rsplit_once("slow.c:").unwrap().1))
        .map(|remark| (remark.split(':').next().unwrap().parse().unwrap(), remark.split(": ").nth(2).unwrap()))
        .collect();
    found.sort_unstable();
    assert_eq!(found, expected().into_iter().map(|(line, heading, _)| (line, heading)).collect::<Vec<_>>());
    let reasons = [
        "the loop over lanes has no constant count; loop over all the lanes",
        "the table may be shorter than its indices allow; copy it",
        "a factor may need more than 16 bits; extend the factors",
    ];
    assert_contains(&remarks, &reasons);
}

#[test]
fn the_report_lists_them_and_strict_passes() {
    let mut stock = Command::new("clang-22");
    stock.args(FLAGS).args(["-emit-llvm", "-gline-tables-only", "-I"]).arg(project("include"));
    let ir = succeed(stock.arg(project("tests/inputs/slow.c")), "");
    let lower =
        |format| succeed(lanepack().args(["lower", "-", "--strict", "--report-timeout=1", "--report", format]), &ir);
    let report: Value = serde_json::from_str(&lower("json")).unwrap();
    let functions = report["functions"].as_array().unwrap();

    let slow = functions.iter().flat_map(|function| function["slow"].as_array().unwrap());
    let mut found: Vec<_> = slow
        .map(|slow| (slow["location"]["line"].as_u64().unwrap() as usize, slow["kind"].as_str().unwrap()))
        .collect();
    found.sort_unstable();
    assert_eq!(found, expected().into_iter().map(|(line, _, name)| (line, name)).collect::<Vec<_>>());
    assert_contains(&lower("text"), &["  missed dot product at ", "\n    instead: extend the factors"]);

    let recipe_of_sum = |name: &str| {
        let lowered =
            functions.iter().find(|function| function["name"] == name).unwrap()["lowered"].as_array().unwrap();
        lowered.iter().find(|row| row["operation"] == "vector.reduce.add").unwrap()["recipe"].as_str().unwrap()
    };
    assert!(recipe_of_sum("dot").starts_with("dot.") && recipe_of_sum("sum").starts_with("total."));
}

#[test]
fn what_is_slow_depends_on_the_cpu() {
    let remarks = |body: &str, cpu: &str| {
        let ir = format!(
            "define void @f(ptr %p, ptr %q) {{
               %x = load <32 x i4>, ptr %p
               %k = icmp ult <32 x i4> %x, splat (i4 5)
               %wide = zext <32 x i4> %x to <32 x i64>
               {body}
               ret void
             }}"
        );
        let flags = ["-mtriple=x86_64-linux-gnu", &format!("-mcpu={cpu}"), "-pass-remarks-missed=lanepack"];
        complaint(opt("lanepack").args(flags), ir, 0)
    };
    let masked = "call void @llvm.masked.store(<32 x i4> %x, ptr %q, <32 x i1> %k)";
    assert_contains(&remarks(masked, "x86-64-v3"), &["lane by lane: the CPU has no masked loads and stores of bytes"]);
    assert_eq!(remarks(masked, "x86-64-v4"), "");

    let compressed = "call void @llvm.masked.compressstore(<32 x i4> %x, ptr %q, <32 x i1> %k)";
    assert_contains(&remarks(compressed, "x86-64-v4"), &["through the stack: narrow lanes are expanded"]);
    let gathered = "%at = getelementptr i8, ptr %q, <32 x i64> %wide
                    %y = call <32 x i8> @llvm.masked.gather(<32 x ptr> %at, <32 x i1> %k, <32 x i8> zeroinitializer)
                    store <32 x i8> %y, ptr %p";
    assert_contains(&remarks(gathered, "x86-64-v3"), &["missed lookup: "]);
}

#[test]
fn the_workloads_get_no_remark() {
    for entry in fs::read_dir(project("bench/workloads")).unwrap() {
        let path = entry.unwrap().path();
        if path.extension().is_some_and(|extension| extension == "ll") {
            let flags = ["-mtriple=x86_64-linux-gnu", "-mcpu=x86-64-v3", "-pass-remarks-missed=lanepack"];
            assert_eq!(complaint(opt("lanepack").args(flags).arg(&path), "", 0), "", "{path:?}");
        }
    }
}

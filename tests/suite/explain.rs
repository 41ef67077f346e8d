//! `lanepack explain`.

use crate::support::{assert_contains, complaint, lanepack, succeed};

fn explain(flags: &str) -> String {
    succeed(lanepack().arg("explain").args(flags.split(' ')), "")
}

/// The example's lanes in the row with this name.
fn lanes(text: &str, name: &str) -> Vec<u64> {
    let mut rows = text.lines().map(str::split_whitespace);
    let row = rows.find_map(|mut words| (words.next() == Some(name)).then_some(words));
    row.unwrap().map(|lane| lane.parse().unwrap()).collect()
}

#[test]
fn the_steps_compute_the_example() {
    type Meaning = fn(u64, u64) -> u64;
    let operations: [(&str, Meaning); 4] =
        [("add", |a, b| a + b), ("udiv", |a, b| a / b), ("shl", |a, b| a << b), ("icmp.ult", |a, b| (a < b).into())];
    for machine in ["x86_64 --cpu x86-64-v3", "aarch64", "riscv64"] {
        for ((name, meaning), width) in operations.into_iter().flat_map(|op| [2, 4, 5].map(|width| (op, width))) {
            let text = explain(&format!("{name} --width {width} --target {machine}"));
            let pairs = lanes(&text, "a").into_iter().zip(lanes(&text, "b"));
            let expected: Vec<u64> = pairs.map(|(a, b)| meaning(a, b) % (1 << width)).collect();
            assert!(expected.len() >= 4 && lanes(&text, "result") == expected, "{text}");
        }
    }
}

#[test]
fn the_chosen_recipe_is_the_one_that_the_pass_uses_and_the_cheapest() {
    let text = explain("add --width 4 --target x86_64 --cpu x86-64-v3");
    let rows: Vec<Vec<&str>> =
        text.lines().skip_while(|line| !line.starts_with('*')).map(|line| line.split_whitespace().collect()).collect();
    let costs: Vec<f64> = rows.iter().map(|row| row.last().unwrap().parse().unwrap()).collect();
    assert!(costs.len() >= 3 && costs.is_sorted(), "{text}");

    let kernel = "define void @f(ptr %p, ptr %q) {
        %a = load <64 x i4>, ptr %p
        %b = load <64 x i4>, ptr %q
        %r = add <64 x i4> %a, %b
        store <64 x i4> %r, ptr %p
        ret void
    }";
    let flags = ["lower", "-", "--target", "x86_64", "--cpu", "x86-64-v3", "--report", "text"];
    assert_contains(&succeed(lanepack().args(flags), kernel), &[rows[0][1]]);
}

#[test]
fn the_cpu_decides_the_steps() {
    assert_contains(&explain("ctpop --width 4 --target x86_64 --cpu x86-64-v2"), &["= lookup ", "table 00 01 01 02"]);
    assert!(!explain("ctpop --width 4 --target x86_64 --cpu x86-64").contains("lookup"));
}

#[test]
fn casts_selects_and_reductions_are_explained_at_every_width() {
    for name in ["sext", "trunc", "select", "fshl", "reduce.add", "reduce.smax"] {
        for width in 1..8 {
            assert_contains(&explain(&format!("{name} --width {width}")), &["The result is"]);
        }
    }
}

#[test]
fn what_cannot_be_explained_is_refused() {
    let refusal = |flags: &str| complaint(lanepack().arg("explain").args(flags.split(' ')), "", 2);
    assert_contains(&refusal("plus --width 4"), &["unknown operation 'plus'"]);
    assert_contains(&refusal("icmp --width 4"), &["family", "icmp.eq"]);
    assert_contains(&refusal("shufflevector --width 4"), &["--report"]);
    assert_contains(&refusal("add --width 8"), &["1..=7"]);
    assert_contains(&refusal("add --width 4 --cpu pentium-9"), &["unknown CPU 'pentium-9'"]);
}

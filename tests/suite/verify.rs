//! `lanepack verify`.

use crate::support::{assert_contains, complaint, lanepack, project, run, scratch, succeed};

fn verify(flags: &str) -> String {
    succeed(lanepack().arg("verify").args(flags.split(' ')), "")
}

/// The numbers in the line that starts with `label`.
fn figures(text: &str, label: &str) -> Vec<u64> {
    let line = text.lines().find(|line| line.starts_with(label)).unwrap_or_else(|| panic!("no {label} in:\n{text}"));
    line.split(' ').filter_map(|word| word.parse().ok()).collect()
}

#[test]
fn every_recipe_is_checked_run_and_proved() {
    let text = verify("--prove");
    assert_contains(&text, &["\nadd ", "\nicmp.sge ", "\nshufflevector ", "\nreduce.umax ", "\nconvert ", "\nok\n"]);
    // At narrow widths, only the operations that look across lanes may be sampled.
    for row in text.lines().take_while(|line| !line.starts_with("bitcast")) {
        assert!(row.split_whitespace().skip(1).take(7).all(|cell| !cell.ends_with('~')), "{row}");
    }
    assert!(figures(&text, "compiled")[0] >= 7 * 47, "{text}");
    assert!(figures(&text, "proved")[0] > 10_000, "{text}");
}

#[test]
fn one_operation_is_proved_at_every_width() {
    let text = verify("--op usub.sat --prove");
    let row = text.lines().find(|line| line.starts_with("usub.sat")).unwrap();
    let is_sampled: Vec<bool> = row.split_whitespace().skip(1).map(|cell| cell.ends_with('~')).collect();
    assert_eq!(is_sampled, [[false; 8].as_slice(), &[true; 4]].concat(), "{text}");

    let (slices, proved) = (figures(&text, "recipes")[2], figures(&text, "proved"));
    assert!(proved[0] >= 12 && proved[0] + proved[2] == slices, "{text}");
    assert_eq!(proved[1], 59, "one rule at each odd width:\n{text}");
}

#[test]
fn a_family_is_named_by_its_prefix_and_nothing_but_the_table_is_printed() {
    let output = run(lanepack().args(["verify", "--op", "icmp", "--width", "3"]), "");
    let text = String::from_utf8(output.stdout).unwrap();
    assert_eq!(text.lines().filter(|line| line.starts_with("icmp.")).count(), 10, "{text}");
    assert!(output.status.success() && output.stderr.is_empty() && !text.contains('\x1b'), "{text}");
    assert!(!text.contains("proved"), "{text}");
    assert_contains(&verify("--op sdiv --width 33 --prove"), &["i33", "1 scalar rules"]);
}

#[test]
fn a_missing_z3_fails_with_advice() {
    let empty = scratch();
    let message = complaint(lanepack().args(["verify", "--prove", "--op", "add"]).env("PATH", empty.path()), "", 2);
    assert_contains(&message, &["cannot run z3", "apt install z3"]);
}

#[test]
fn a_proof_that_z3_gives_up_on_is_a_failure() {
    let path = format!("{}:{}", project("tests/stubs").display(), std::env::var("PATH").unwrap());
    let output = run(lanepack().args(["verify", "--prove", "--op", "add", "--width", "3"]).env("PATH", path), "");
    let text = String::from_utf8(output.stdout).unwrap();
    assert_eq!(output.status.code(), Some(1), "{text}");
    assert_contains(&text, &["FAIL\n", "FAILED: add.swar fails for add of", "ran out of time"]);
}

#[test]
fn bad_names_and_widths_are_refused() {
    let refusal = |flags: &str| complaint(lanepack().arg("verify").args(flags.split(' ')), "", 2);
    assert_contains(&refusal("--op plus"), &["unknown operation 'plus'", "add, sub"]);
    assert_contains(&refusal("--op ic"), &["unknown operation 'ic'"]);
    assert_contains(&refusal("--width 0"), &["1..=64"]);
    assert_contains(&refusal("--op cttz.elts --width 4"), &["no recipe"]);
    assert_contains(&refusal("--timeout 5"), &["--prove"]);
}

//! Each work-around has a reproducer, and LLVM still has its bug.

use std::{fs, process::Command};

use crate::support::{assert_contains, project, run};

fn snake_case(name: &str) -> String {
    let letter = |letter: char| if letter.is_uppercase() { format!("_{letter}") } else { letter.to_string() };
    name.chars().map(letter).collect::<String>()[1..].to_lowercase()
}

#[test]
fn llvm_still_has_the_bug_of_each_workaround() {
    let source = fs::read_to_string(project("src/target/workaround.rs")).unwrap();
    let variants = source.lines().skip_while(|line| !line.contains("enum Workaround")).take_while(|&line| line != "}");
    let names: Vec<&str> =
        variants.map(str::trim).filter(|line| !line.starts_with("//")).filter_map(|it| it.strip_suffix(',')).collect();
    assert_eq!(names.len(), fs::read_dir(project("tests/workarounds")).unwrap().count());

    for name in names {
        let ir = fs::read_to_string(project(&format!("tests/workarounds/{}.ll", snake_case(name)))).expect(name);
        let field = |key: &str| ir.lines().find_map(|line| line.strip_prefix(key)).expect(name);
        let output =
            run(Command::new("timeout").args(["-v", "10", "llc-22", "-O2"]).args(field("; llc: ").split(' ')), &ir);
        let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert_contains(&printed.split_whitespace().collect::<Vec<_>>().join(" "), &[field("; shows: ")]);
    }
}

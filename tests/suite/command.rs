//! The command line apart from lowering: help, terminals, target flags, and finding the plugin.

use std::{fs, io, process::Command};

use crate::support::{assert_contains, complaint, install_in, lanepack, lower, project, run, scratch, succeed};

const EMPTY_FUNCTION: &str = "define void @f() { ret void }";

/// What the command shows on a terminal.
fn on_terminal(arguments: &[&str], variables: &[(&str, &str)]) -> String {
    let mut python = Command::new("python3");
    python.args(["-c", "import pty, sys; pty.spawn(sys.argv[1:])"]).arg(lanepack().get_program()).args(arguments);
    python.current_dir(project("")).env_remove("NO_COLOR").env("TERM", "xterm").envs(variables.iter().copied());
    succeed(&mut python, "")
}

fn subcommands() -> Vec<String> {
    let help = succeed(lanepack().arg("--help"), "");
    let rows = help.lines().skip_while(|&line| line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let names = rows.filter(|row| !row.starts_with("   ")).filter_map(|row| row.split_whitespace().next());
    names.filter(|&name| name != "help").map(str::to_owned).collect()
}

#[test]
fn the_version_names_llvm() {
    let llvm = succeed(Command::new("llvm-config-22").arg("--version"), "");
    let expected = format!("lanepack {} (LLVM {})\n", env!("CARGO_PKG_VERSION"), llvm.trim());
    assert_eq!(succeed(lanepack().arg("--version"), ""), expected);
}

#[test]
fn every_command_has_examples_and_is_in_the_manual_with_all_its_flags() {
    let pages = fs::read_dir(project("docs")).unwrap().map(|entry| entry.unwrap().path());
    let pages = pages.filter(|path| path.extension().is_some_and(|extension| extension == "md"));
    let manual: String = pages.map(|path| fs::read_to_string(path).unwrap()).collect();
    assert!(subcommands().contains(&"lower".to_owned()));
    for name in subcommands() {
        let help = succeed(lanepack().args([&name, "--help"]), "");
        assert_contains(&help, &["Example"]);
        let words = help.lines().filter(|line| line.trim_start().starts_with('-')).flat_map(str::split_whitespace);
        let flags = words.filter(|word| word.starts_with("--")).map(|word| word.trim_end_matches([',', ']', '.']));
        for wanted in flags.chain([&*format!("lanepack {name}")]) {
            assert!(manual.contains(wanted), "no page of docs/ mentions {wanted}, of lanepack {name}");
        }
    }
}

#[test]
fn completions_offer_the_visible_commands() {
    let script = succeed(lanepack().args(["completions", "bash"]), "");
    let ask = r#"COMP_WORDS=(lanepack ""); COMP_CWORD=1; _lanepack lanepack "" lanepack; echo "${COMPREPLY[@]}""#;
    let offered = succeed(&mut Command::new("bash"), format!("{script}\n{ask}"));
    let offered: Vec<_> = offered.split_whitespace().filter(|&word| !word.starts_with('-') && word != "help").collect();
    assert_eq!(offered, subcommands());
    for shell in ["zsh", "fish"] {
        assert_contains(&succeed(lanepack().args(["completions", shell]), ""), &["strict"]);
    }
}

#[test]
fn colour_goes_only_to_terminals_that_want_it() {
    let arguments = ["lower", "missing.ll"];
    assert_contains(&on_terminal(&arguments, &[]), &["\x1B[31merror:"]);
    assert!(on_terminal(&arguments, &[("NO_COLOR", "1")]).starts_with("error: "));
    assert!(complaint(lanepack().args(arguments), "", 2).starts_with("error: "));
}

#[test]
fn progress_goes_only_to_terminals() {
    let arguments = ["diff", "bench/workloads/add_i4.ll", "--no-stock", "--trials", "1"];
    assert_contains(&on_terminal(&arguments, &[]), &["/1 functions"]);
    assert_eq!(complaint(lanepack().current_dir(project("")).args(arguments), "", 0), "");
}

#[test]
fn bitcode_goes_to_pipes_but_not_to_terminals() {
    let arguments = ["lower", "bench/workloads/add_i4.ll"];
    assert_contains(&on_terminal(&arguments, &[]), &["will not write bitcode to a terminal"]);
    assert_contains(&on_terminal(&["lower", arguments[1], "-S"], &[]), &["define void @add_i4"]);
    let bitcode = run(lanepack().current_dir(project("")).args(arguments), "").stdout;
    assert_contains(&succeed(&mut Command::new("llvm-dis-22"), bitcode), &["define void @add_i4"]);
}

#[test]
fn a_reader_that_has_gone_gets_no_message() {
    let (reader, writer) = io::pipe().unwrap();
    drop(reader);
    let mut command = lanepack();
    let output =
        command.args(["lower", "-S"]).arg(project("bench/workloads/add_i4.ll")).stdout(writer).output().unwrap();
    assert_eq!((output.status.code(), &*output.stderr), (Some(141), &b""[..]));
}

#[test]
fn target_flags_are_recorded() {
    let flags = ["--target", "aarch64-linux-gnu", "--cpu", "neoverse-v2", "--features", "-sve2, dotprod"];
    let expected = [
        "target triple = \"aarch64-unknown-linux-gnu\"",
        "target datalayout = \"e-",
        r#""target-cpu"="neoverse-v2" "target-features"="-sve2,+dotprod""#,
    ];
    assert_contains(&lower(EMPTY_FUNCTION, &flags), &expected);
}

#[test]
fn the_host_is_the_default_target() {
    assert_contains(&lower(EMPTY_FUNCTION, &[]), &[&format!("target triple = \"{}-", std::env::consts::ARCH)]);
    assert!(!lower(EMPTY_FUNCTION, &["--cpu", "native"]).contains("native"));
}

#[test]
fn target_flags_never_override_the_module() {
    let ir = r#"target triple = "x86_64-unknown-linux-gnu"
                define void @own() "target-cpu"="znver4" "target-features"="+gfni" { ret void }
                define void @plain() { ret void }"#;
    let expected =
        [r#"#0 = { "target-cpu"="znver4" "target-features"="+gfni" }"#, r#"#1 = { "target-cpu"="haswell" "target-f"#];
    assert_contains(&lower(ir, &["--cpu", "haswell", "--features", "+sha"]), &expected);

    let output = run(lanepack().args(["lower", "-", "-S", "--target", "aarch64-linux-gnu"]), ir);
    assert_contains(&String::from_utf8_lossy(&output.stdout), &["triple = \"x86_64-unknown-linux-gnu\""]);
    assert_contains(&String::from_utf8_lossy(&output.stderr), &["warning: --target aarch64-linux-gnu has no effect"]);
}

#[test]
fn plugin_path_finds_the_plugin_or_says_how_to_get_it() {
    let prefix = scratch();
    install_in(prefix.path());
    let prefix = prefix.path().canonicalize().unwrap();
    let (installed, beside) = (prefix.join("lib/liblanepack.so"), prefix.join("bin/liblanepack.so"));
    std::os::unix::fs::symlink("bin/lanepack", prefix.join("link")).unwrap();
    let mut command = Command::new(prefix.join("link"));
    command.arg("plugin-path");

    assert_eq!(succeed(&mut command, ""), format!("{}\n", installed.display()));
    fs::rename(installed, &beside).unwrap();
    assert_eq!(succeed(&mut command, ""), format!("{}\n", beside.display()));
    fs::remove_file(beside).unwrap();
    assert_contains(&complaint(&mut command, "", 2), &["found no liblanepack.so", "scripts/install"]);
}

//! scripts/stress.

use std::{os::unix::fs::PermissionsExt, process::Command};

use crate::support::{assert_contains, project, run, scratch, succeed};

#[test]
fn random_modules_lower_to_valid_ir_that_a_second_run_leaves_alone() {
    let mut stress = Command::new(project("scripts/stress"));
    assert_eq!(
        succeed(stress.arg("56").env("LANEPACK", env!("CARGO_BIN_EXE_lanepack")), ""),
        "56 of 56 seeds passed\n"
    );
}

#[test]
fn a_pass_that_never_settles_is_reported_with_its_seed() {
    let folder = scratch();
    let restless = folder.path().join("restless");
    // It is called as `lower IN -S -o OUT`, and adds a global each time.
    succeed(Command::new("tee").arg(&restless), "#!/bin/sh\n{ cat \"$2\"; echo \"@g$$ = global i8 0\"; } >\"$5\"\n");
    std::fs::set_permissions(&restless, std::fs::Permissions::from_mode(0o755)).unwrap();
    let output = run(Command::new(project("scripts/stress")).args(["1", "7"]).env("LANEPACK", restless), "");
    assert_eq!(output.status.code(), Some(1));
    assert_contains(&String::from_utf8_lossy(&output.stdout), &["-seed=7", "the second run changed", "0 of 1 seeds"]);
}

//! What the scripts and the build say when something is missing. `.ci/install` tests real installations.

use std::{fs, os::unix::fs::symlink, path::Path, process::Command};

use crate::support::{assert_contains, complaint, project, scratch, succeed};

/// Runs a script with nothing on PATH but what is in `folder`, and `dirname`.
fn bare(script: &str, folder: &Path) -> Command {
    symlink("/usr/bin/dirname", folder.join("dirname")).unwrap();
    let mut command = Command::new("/bin/bash");
    command.arg(project(script)).env_clear().env("PATH", folder).current_dir(folder);
    command
}

#[test]
fn on_other_systems_the_scripts_say_what_to_install() {
    for script in ["scripts/demo", "scripts/test", "scripts/bench-examples"] {
        let message = complaint(&mut bare(script, scratch().path()), "", 2);
        assert_contains(&message, &["equivalents of these Debian packages", "llvm-22-dev", "clang-22"]);
    }
}

#[test]
fn on_debian_only_what_is_missing_is_installed() {
    let folder = scratch();
    // With echo in their place, these print what they were asked to do.
    for program in ["apt-get", "sudo", "env", "cargo", "c++"] {
        symlink("/bin/echo", folder.path().join(program)).unwrap();
    }
    let mut command = bare("scripts/demo", folder.path());
    let output = command.output().unwrap();
    assert_contains(&String::from_utf8_lossy(&output.stderr), &["--no-install-recommends llvm-22-dev clang-22\n"]);
}

#[test]
fn install_refuses_a_bad_prefix_before_it_builds() {
    let folder = scratch();
    fs::write(folder.path().join("file"), "").unwrap();
    let install = |arguments: &[&str]| {
        complaint(Command::new(project("scripts/install")).current_dir(&folder).args(arguments), "", 2)
    };
    assert_contains(&install(&["--prefix", "file"]), &["cannot write to ", "file/bin"]);
    for arguments in [&["--prefix"][..], &["--prefix", ""], &["--prefix="], &["somewhere"]] {
        assert_contains(&install(arguments), &["usage: scripts/install [--prefix DIR]"]);
    }
}

#[test]
fn a_host_with_another_llvm_is_refused() {
    let folder = scratch();
    let host = r#"#include <dlfcn.h>
        void LLVMContextCreate(void) {}
        #ifdef MAJOR
        void LLVMGetVersion(unsigned *major, unsigned *minor, unsigned *patch) { *major = MAJOR, *minor = *patch = 1; }
        #endif
        int main(int count, char **arguments) {
          void *plugin = dlopen(arguments[1], RTLD_LAZY);
          struct info { void *fields[5]; } (*get)(void) = dlsym(plugin, "llvmGetPassPluginInfo");
          get();
        }"#;
    let load = |version, code| {
        succeed(Command::new("clang-22").current_dir(&folder).args(["-xc", "-", "-rdynamic", version]), host);
        complaint(Command::new(folder.path().join("a.out")).arg(crate::support::plugin()), "", code)
    };
    assert_eq!(load("-DMAJOR=22", 0), "");
    assert_contains(&load("-DMAJOR=21", 1), &["plugin is for LLVM 22", "uses LLVM 21", "lanepack lower"]);
    assert_contains(&load("-DMAJOR=23", 1), &["uses LLVM 23"]);
    assert_contains(&load("-UMAJOR", 1), &["older than 16"]);
}

//! The pass against the evaluator: the kernels of diff/, the workloads and random programs, on each target that runs.

use std::{env, fs, os::unix::fs::PermissionsExt, process::Command};

use crate::{
    diff::{count, printed},
    support::{assert_contains, lanepack, project, scratch, succeed},
};

/// Every function of a folder agrees, and leaves nothing narrow. Gives their number.
#[track_caller]
fn check(folder: &str, target: &[&str]) -> u64 {
    let text = succeed(
        lanepack().arg("diff").arg(project(folder)).args(["--strict", "--no-stock", "--trials", "8"]).args(target),
        "",
    );
    assert!(!text.contains("skipped"), "{text}");
    count(&text, "functions agree")
}

#[track_caller]
fn check_all(target: &[&str]) {
    assert!(check("diff", target) > 1000);
    assert!(check("bench/workloads", target) >= 16);
}

#[track_caller]
fn random(programs: u64, flags: &[&str]) -> String {
    let text = succeed(lanepack().args(["diff", "--random", &programs.to_string()]).args(flags), "");
    assert!(count(&text, "of") * 100 >= programs * 97, "too many programs compared nothing: {text}");
    text
}

#[test]
fn the_host() {
    check_all(&[]);
}

#[test]
fn aarch64() {
    check_all(&["--target", "aarch64"]);
}

#[test]
fn riscv64() {
    check_all(&["--target", "riscv64"]);
}

#[test]
fn riscv64_with_vectors() {
    check_all(&["--target", "riscv64", "--features", "+v"]);
}

#[test]
fn s390x() {
    check_all(&["--target", "s390x"]);
}

#[test]
fn s390x_with_vectors() {
    check_all(&["--target", "s390x", "--cpu", "z14"]);
}

#[test]
fn arm() {
    check_all(&["--target", "armv7a-linux-gnueabihf", "--features", "+neon"]);
}

#[test]
fn webassembly() {
    check_all(&["--target", "wasm32"]);
}

#[test]
fn webassembly_with_simd() {
    check_all(&["--target", "wasm32", "--features", "+simd128"]);
}

#[test]
fn the_padding_of_a_short_mask_is_not_trusted_after_optimization() {
    let count_ones = "define i32 @f(<2 x i1> %bits) {
        %wide = sext <2 x i1> %bits to <2 x i32>
        %r = call i32 @llvm.vector.reduce.add(<2 x i32> %wide)
        ret i32 %r }";
    succeed(lanepack().args(["diff", "-", "--optimize"]), count_ones);
}

#[test]
fn scales_may_fill_part_of_a_block() {
    succeed(lanepack().arg("diff").arg(project("diff/scales.ll")).args(["--cpu", "native"]), "");
}

#[test]
fn a_poison_lane_of_a_short_vector_spoils_no_other_after_optimization() {
    let through_memory = "define <2 x i4> @f(i8 %a) {
        %slot = alloca <2 x i8>
        %half = insertelement <2 x i8> poison, i8 %a, i32 0
        store <2 x i8> %half, ptr %slot
        %loaded = load <2 x i8>, ptr %slot
        %r = trunc <2 x i8> %loaded to <2 x i4>
        ret <2 x i4> %r }";
    succeed(lanepack().args(["diff", "-", "--optimize"]), through_memory);
}

#[test]
fn random_programs_on_the_host() {
    let text = random(600, &[]);
    assert!(count(&text, "poison") > 0 && count(&text, "lanes compared") > 5 * count(&text, "poison"), "{text}");
}

#[test]
fn random_programs_on_other_targets() {
    for target in ["aarch64", "riscv64", "s390x", "armv7a-linux-gnueabihf", "wasm32"] {
        random(75, &["--target", target]);
    }
}

#[test]
fn random_programs_depend_on_the_seed_alone() {
    let [first, again, other] = ["7", "7", "8"].map(|seed| random(10, &["--seed", seed]));
    assert_eq!(first, again);
    assert_ne!(count(&first, "lanes compared"), count(&other, "lanes compared"));
}

/// An emulator that only echoes its input makes every program fail.
#[test]
fn a_random_program_that_fails_is_shrunk_and_kept_with_its_command() {
    let folder = scratch();
    let emulator = folder.path().join("qemu-s390x");
    succeed(Command::new("tee").arg(&emulator), "#!/bin/sh\nexec cat\n");
    fs::set_permissions(&emulator, fs::Permissions::from_mode(0o755)).unwrap();
    let path =
        env::join_paths([folder.path().into()].into_iter().chain(env::split_paths(&env::var_os("PATH").unwrap())));
    let broken = [("PATH", path.unwrap()), ("TMPDIR", folder.path().into())];

    let text = printed(lanepack().args(["diff", "--random", "2", "--target", "s390x"]).envs(broken.clone()), "", 1);
    assert_contains(&text, &["FAILED program 0: mismatch", "FAILED: 0 of 2 programs agree, 2 failed"]);
    let command = text.lines().find_map(|line| line.strip_prefix("  reproduce: lanepack ")).unwrap();
    let words = shlex::split(command).unwrap();
    let kept = fs::read_to_string(&words[1]).unwrap();
    assert!(kept.lines().filter(|line| line.starts_with("  ")).count() <= 2, "{kept}");
    assert_contains(&printed(lanepack().args(&words).envs(broken), "", 1), &["@f: mismatch"]);
    succeed(lanepack().args(&words), "");
}

#[test]
fn the_operation_kernels_are_what_their_script_writes() {
    let folder = scratch();
    succeed(Command::new(project("scripts/diff-kernels")).arg(folder.path()), "");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), fs::read_dir(project("diff/operations")).unwrap().count());
    for file in fs::read_dir(&folder).unwrap().map(Result::unwrap) {
        let kept = project("diff/operations").join(file.file_name());
        assert!(fs::read(file.path()).unwrap() == fs::read(&kept).unwrap(), "run scripts/diff-kernels for {kept:?}");
    }
}

//! Workers and their folders end with the command that started them, however it ends.

use std::{
    fs,
    path::Path,
    process::Stdio,
    thread,
    time::{Duration, Instant},
};

use crate::support::{lanepack, scratch};

/// Stock LLVM is slow on this, so each command's worker is still busy when the command is killed. A kernel that `diff`
/// or `bench` refuses would not do: their workers end before they can be seen.
const SLOW: &str = "; lanepack-args v1 @f: %p = 7168 bytes, %q = 7168 bytes
define void @f(ptr %p, ptr %q) {
    %a = load <8192 x i7>, ptr %p, align 1
    %b = load <8192 x i7>, ptr %q, align 1
    %r = mul <8192 x i7> %a, %b
    store <8192 x i7> %r, ptr %p, align 1
    ret void }";

/// Whether some process has its current folder under one of these.
fn a_process_works_in(folders: &[&Path]) -> bool {
    let mut current =
        fs::read_dir("/proc").unwrap().filter_map(|entry| fs::read_link(entry.ok()?.path().join("cwd")).ok());
    current.any(|current| folders.iter().any(|folder| current.starts_with(folder)))
}

/// The limit only turns a hang into a failure.
#[track_caller]
fn wait_until(what: &str, holds: impl Fn() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_secs(120), "it never came about that {what}");
        thread::sleep(Duration::from_millis(10));
    }
}

#[test]
fn a_command_that_is_killed_leaves_no_worker_and_no_folder() {
    let inputs = scratch();
    let start = inputs.path().canonicalize().unwrap();
    fs::write(inputs.path().join("slow.ll"), SLOW).unwrap();
    for arguments in [&["diff", "slow.ll"][..], &["bench", "slow.ll"], &["lower", "slow.ll", "--report", "text"]] {
        let scratch = scratch();
        let temporary = scratch.path().canonicalize().unwrap();
        let mut command = lanepack();
        command.args(arguments).current_dir(&inputs).env("TMPDIR", &temporary).stdout(Stdio::null());
        let mut parent = command.spawn().unwrap();
        wait_until("a worker runs", || a_process_works_in(&[&temporary]));
        parent.kill().unwrap();
        parent.wait().unwrap();
        // A worker that is still starting is in the command's folder, and has yet to make and remove its own.
        wait_until("no worker runs", || !a_process_works_in(&[&start, &temporary]));
        assert_eq!(fs::read_dir(&temporary).unwrap().count(), 0, "{arguments:?}");
    }
}

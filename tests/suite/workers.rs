//! Workers and their folders end with the command that started them, however it ends.

use std::{
    fs,
    path::Path,
    process::Stdio,
    thread,
    time::{Duration, Instant},
};

use crate::support::{lanepack, scratch};

/// LLVM takes minutes to compile this.
const SLOW: &str = "define void @f(ptr %p, ptr %q) {
    %a = load <65536 x i7>, ptr %p
    %b = load <65536 x i7>, ptr %q
    %r = mul <65536 x i7> %a, %b
    store <65536 x i7> %r, ptr %p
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
    // The pass itself runs in `lower`, so its kernel is one that only the code generator is slow on.
    fs::write(inputs.path().join("report.ll"), SLOW.replace("65536", "8192")).unwrap();
    for arguments in [&["diff", "slow.ll"][..], &["bench", "slow.ll"], &["lower", "report.ll", "--report", "text"]] {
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

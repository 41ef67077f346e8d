//! What `lanepack lower` does with input, flags and outputs that are wrong, and with files as users really save them.

use std::{fs, os::unix::fs::symlink, process::Command};

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::support::{assert_contains, complaint, lanepack, lower, project, run, scratch, succeed};

fn kernel() -> String {
    fs::read_to_string(project("bench/workloads/threshold_i4.ll")).unwrap()
}

fn bitcode() -> Vec<u8> {
    run(&mut Command::new("llvm-as-22"), kernel()).stdout
}

/// Lowers a file called `in` over an existing one, which must survive, and gives the one error.
#[track_caller]
fn error_for(input: impl AsRef<[u8]>, flags: &[&str]) -> String {
    let folder = scratch();
    fs::write(folder.path().join("in"), input).unwrap();
    fs::write(folder.path().join("out"), "earlier output").unwrap();
    let message = complaint(lanepack().current_dir(&folder).args(["lower", "in", "-o", "out"]).args(flags), "", 2);
    assert!(message.starts_with("error: ") && message.matches("error: ").count() == 1, "{message}");
    assert_eq!(fs::read_to_string(folder.path().join("out")).unwrap(), "earlier output");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 2, "a temporary file is left");
    message
}

#[test]
fn an_unreadable_input_is_named() {
    assert_contains(&complaint(lanepack().args(["lower", "no such.ll"]), "", 2), &["cannot read no such.ll: No such"]);
    assert_contains(&complaint(lanepack().args(["lower", "."]), "", 2), &["cannot read .: Is a directory"]);
}

#[test]
fn a_syntax_error_has_its_line_and_column() {
    let message = error_for("define void @f() {\n  %a = frob i4 1\n}", &[]);
    assert_eq!(message, "error: in:2:8: expected instruction opcode\n  %a = frob i4 1\n       ^\n");
    assert_contains(&complaint(lanepack().args(["lower", "-"]), "define", 2), &["<stdin>:1:7: "]);
}

#[test]
fn the_caret_counts_characters() {
    assert_contains(&error_for("@\"größe\" = frob", &[]), &["\n@\"größe\" = frob\n           ^\n"]);
}

#[test]
fn a_character_that_does_not_show_is_named() {
    assert_contains(&error_for("define\u{A0}void @f()", &[]), &["in:1:7: ", "U+00A0"]);
    let message = error_for("\x1B[32mdefine", &[]);
    assert!(message.contains("U+001B") && !message.contains('\x1B'), "{message}");
}

#[test]
fn invalid_ir_names_its_function_and_instruction() {
    let ir = "define i4 @late() {\n %a = add i4 %b, 1\n %b = add i4 1, 1\n ret i4 %a\n}\n";
    let debug_version = "!llvm.module.flags = !{!0}\n!0 = !{i32 2, !\"Debug Info Version\", i32 3}";
    assert_contains(&error_for(ir, &[]), &["in: invalid IR: in @late: ", "dominate", "%b = add"]);
    // With that flag LLVM's readers run the verifier themselves, and abort.
    assert_contains(&error_for(format!("{ir}{debug_version}"), &[]), &["in: invalid IR: in @late: "]);
    let assemble = |ir: String| run(Command::new("llvm-as-22").arg("-disable-verify"), ir).stdout;
    assert_contains(&error_for(assemble(ir.into()), &[]), &["in: invalid IR: in @late: "]);
}

#[test]
fn cut_off_bitcode_is_refused() {
    let whole = bitcode();
    for length in [1, 3, 4, 5, 32, 64, 501, whole.len() / 8 * 4] {
        assert_contains(&error_for(&whole[..length], &[]), &["in: the bitcode is cut off"]);
    }
}

#[test]
fn bitcode_of_a_later_epoch_is_refused() {
    // The first block says who wrote the file. This one has one record: unabbreviated, EPOCH, one operand, 1.
    let whole = bitcode();
    let block_end = 12 + 4 * whole[8] as usize;
    let block = [1u32, 3 | 2 << 5 | 1 << 11 | 1 << 17].map(u32::to_le_bytes).concat();
    let later = [&whole[..8], &block, &whole[block_end..]].concat();
    assert_contains(&error_for(later, &[]), &["in: ", "newer than LLVM 22", "epoch"]);
}

#[test]
fn damaged_bitcode_never_crashes_the_command() {
    let (whole, mut random) = (bitcode(), ChaCha8Rng::seed_from_u64(1));
    let mut refused = 0;
    for _ in 0..100 {
        let (mut damaged, place) = (whole.clone(), random.random_range(4..whole.len()));
        damaged[place] ^= 1 << random.random_range(0..8);
        let output = run(lanepack().args(["lower", "-"]), damaged);
        let message = String::from_utf8_lossy(&output.stderr);
        if !output.status.success() {
            assert!(output.status.code() == Some(2) && message.contains("error: <stdin>"), "byte {place}: {output:?}");
            refused += 1;
        }
    }
    assert!(refused > 10);
}

#[test]
fn other_binary_files_are_told_apart_from_text() {
    assert_contains(&error_for(b"\x7FELF\x02\x01\x01\0\0\0", &[]), &["in: holds binary data"]);
}

#[test]
fn an_empty_input_is_a_module_with_a_warning() {
    assert_eq!(complaint(lanepack().args(["lower", "-"]), "", 0), "warning: <stdin> is empty\n");
}

#[test]
fn an_unknown_target_cpu_or_feature_is_named() {
    let cases: [(&[&str], &str); 6] = [
        (&["--target", "pdp11-unix"], "unknown target 'pdp11-unix'"),
        (&["--target", ""], "unknown target ''"),
        (&["--cpu", "z80"], "unknown CPU 'z80'"),
        (&["--target", "aarch64-linux-gnu", "--cpu", "x86-64-v3"], "unknown CPU 'x86-64-v3' for 'aarch64"),
        (&["--target", "x86_64-linux-gnu", "--features", "+avx2,+avx9"], "unknown feature 'avx9'"),
        (&["--target", "s390x-linux-gnu", "--cpu", "native"], "'native' is this machine's"),
    ];
    for (flags, expected) in cases {
        assert_contains(&error_for(kernel(), flags), &[expected]);
    }
    assert_contains(&error_for("target triple = \"pdp11\"", &[]), &["in: unknown target 'pdp11'"]);
}

#[test]
fn a_data_layout_that_contradicts_the_target_is_refused() {
    let message = error_for("target datalayout = \"e\"", &["--target", "s390x-linux-gnu"]);
    assert_contains(&message, &["opposite byte order", "s390x"]);
}

#[test]
fn an_unwritable_output_is_named() {
    let folder = scratch();
    for output in ["no folder/out.ll", ".", "new folder/", "/dev/full"] {
        let message = complaint(lanepack().current_dir(&folder).args(["lower", "-", "-o", output]), kernel(), 2);
        assert_contains(&message, &[&format!("error: cannot write {output}: ")]);
    }
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
}

#[test]
fn a_write_that_fails_halfway_leaves_the_old_file() {
    let folder = scratch();
    let file = folder.path().join("kernel.ll");
    fs::write(&file, kernel()).unwrap();
    let script = "trap '' XFSZ; ulimit -f 1; exec \"$0\" lower kernel.ll -o kernel.ll";
    let mut limited = Command::new("sh");
    limited.current_dir(&folder).args(["-c", script]).arg(lanepack().get_program());
    assert_contains(&complaint(&mut limited, "", 2), &["cannot write kernel.ll: File too large"]);
    assert_eq!(fs::read_to_string(file).unwrap(), kernel());
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}

#[test]
fn the_output_may_be_the_input_or_a_link_to_it() {
    let folder = scratch();
    let (file, link) = (folder.path().join("kernel ü.ll"), folder.path().join("link.ll"));
    symlink(&file, &link).unwrap();
    for output in [&file, &link] {
        fs::write(&file, kernel()).unwrap();
        let expected = succeed(lanepack().args(["lower", "-S"]).arg(&file), "");
        succeed(lanepack().args(["lower", "-S"]).arg(&file).arg("-o").arg(output), "");
        assert_eq!(fs::read_to_string(&file).unwrap(), expected);
    }
    assert!(link.is_symlink());
}

#[test]
fn line_ends_and_byte_order_marks_change_nothing() {
    let clean = kernel() + "module asm \"# one\n# two\"\n";
    let (expected, windows) = (lower(&clean, &[]), clean.replace('\n', "\r\n"));
    let marked = format!("\u{FEFF}{windows}");
    let utf16 = |order: fn(u16) -> [u8; 2]| marked.encode_utf16().flat_map(order).collect::<Vec<u8>>();
    for saved in [windows.into(), marked.clone().into(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)] {
        assert_eq!(succeed(lanepack().args(["lower", "-", "-S"]), saved), expected);
    }
}

#[test]
fn wrong_usage_exits_with_2() {
    for arguments in [&[][..], &["lowr"], &["lower"], &["lower", "-", "--frob"], &["lower", "-", "--report", "xml"]] {
        assert_contains(&complaint(lanepack().args(arguments), "", 2), &["--help"]);
    }
}

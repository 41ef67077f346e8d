//! The examples that work on real data, each against a real tool.

use std::{
    fs,
    path::PathBuf,
    process::{Command, Output},
};

use tempfile::TempDir;

use crate::{
    header::for_bare_aarch64,
    support::{assert_contains, clang, complaint, install_in, project, run, scratch, succeed},
};

/// An example's program, built under AddressSanitizer. It keeps each buffer in memory of its exact size.
struct Example(TempDir);

impl Example {
    fn build(name: &str) -> Example {
        let folder = scratch();
        let mut build = Command::new(project("examples/build"));
        build.current_dir(&folder).env("PATH", install_in(folder.path()));
        succeed(build.args([name, "-fsanitize=address", "-DLP_REQUIRE_PLUGIN", "-Wall", "-Wextra", "-Werror"]), "");
        Example(folder)
    }

    fn command(&self) -> Command {
        let mut command = Command::new(self.0.path().join("example"));
        // The leak checker needs ptrace, which containers forbid.
        command.env("ASAN_OPTIONS", "detect_leaks=0");
        command
    }

    fn file(&self, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.0.path().join("the input");
        fs::write(&path, contents).unwrap();
        path
    }
}

fn random_bytes(count: usize) -> Vec<u8> {
    let step = |state: &u64| Some(state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407));
    std::iter::successors(Some(count as u64), step).skip(1).take(count).map(|state| (state >> 56) as u8).collect()
}

#[track_caller]
fn printed(output: Output) -> Vec<u8> {
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

#[test]
fn base64_agrees_with_coreutils() {
    let example = Example::build("base64");
    for length in (0..27).chain([47, 48, 49, 57, 10_000]) {
        let data = random_bytes(length);
        let text = succeed(&mut Command::new("base64"), &data);
        assert_eq!(succeed(example.command().arg(example.file(&data)), ""), text);
        let saved = if length % 2 == 0 { format!("\u{FEFF}{}", text.replace('\n', "\r\n")) } else { text };
        assert_eq!(printed(run(example.command().arg("-d").arg(example.file(saved)), "")), data);
    }
    // The neighbours of each range of letters, in a whole vector and in the tail.
    for (turn, wrong) in b"\0 *,.:=?@[_`{\x7F\xC1".iter().enumerate() {
        let mut text = [b'A'; 44];
        text[turn * 32 % 41] = *wrong;
        assert_contains(&complaint(example.command().arg("-d").arg(example.file(text)), "", 2), &["is not base64"]);
    }
}

#[test]
fn parquet_agrees_with_pyarrow() {
    let example = Example::build("parquet");
    succeed(Command::new("python3").arg(project("tests/inputs/write_parquet.py")).current_dir(&example.0), "");
    let files = fs::read_dir(&example.0).unwrap().map(|entry| entry.unwrap().path());
    let files: Vec<PathBuf> = files.filter(|path| path.extension().is_some_and(|end| end == "parquet")).collect();
    assert_eq!(files.len(), 26);
    for file in files {
        if file.file_name().unwrap().to_string_lossy().starts_with("refused") {
            assert_contains(&complaint(example.command().arg(file), "", 2), &["error: the column"]);
        } else {
            let expected = fs::read_to_string(file.with_extension("txt")).unwrap();
            assert!(succeed(example.command().arg(&file), "") == expected, "{file:?}");
        }
    }
    let whole = fs::read(example.0.path().join("9 bits.parquet")).unwrap();
    for damaged in [&whole[..whole.len() / 2], &whole[whole.len() / 2..], &[]] {
        assert_contains(&complaint(example.command().arg(example.file(damaged)), "", 2), &["damaged"]);
    }
}

#[test]
fn dna_search_agrees_with_a_plain_loop() {
    let example = Example::build("dna");
    let record = |length| -> Vec<u8> {
        let letter = |byte: u8| if byte == 0 && length == 3000 { b'N' } else { b"ACGTacgA"[usize::from(byte % 8)] };
        random_bytes(length).into_iter().map(letter).collect()
    };
    let records: Vec<Vec<u8>> = (0..12).chain(125..142).chain([255, 256, 300, 3000, 70_000]).map(record).collect();
    let mut fasta = "\u{FEFF}".as_bytes().to_vec();
    for letters in &records {
        fasta.extend(format!(">r{} a description\r\n", letters.len()).bytes());
        fasta.extend(letters.chunks(60).flat_map(|line| [line, b"\r\n"].concat()));
    }
    let (file, longest) = (example.file(fasta), records.last().unwrap());
    // Each pattern lies across the end of the example's first batch.
    for (length, errors) in [(1, 0), (5, 1), (6, 2), (11, 2), (37, 0), (128, 2)] {
        let pattern = &longest[65_535..][..length];
        let mut expected = String::new();
        for letters in &records {
            for (position, window) in letters.windows(length).enumerate().filter(|(_, window)| !window.contains(&b'N'))
            {
                if window.iter().zip(pattern).filter(|(a, b)| !a.eq_ignore_ascii_case(b)).count() <= errors {
                    expected += &format!("r{}\t{position}\n", letters.len());
                }
            }
        }
        let arguments = [String::from_utf8_lossy(pattern).into_owned(), errors.to_string()];
        assert!(succeed(example.command().args(&arguments).arg(&file), "") == expected, "{arguments:?}");
    }
    assert_contains(&complaint(example.command().args(["ACGT", "1"]).arg(example.file("ACGT")), "", 2), &["not FASTA"]);
}

fn check_gguf(clang: &mut Command, emulator: &[&str]) {
    let folder = scratch();
    let driver = folder.path().join("driver");
    let sources = ["examples/gguf/kernels.c", "examples/gguf/quantize.c", "tests/inputs/gguf_driver.c"].map(project);
    succeed(
        clang.args(["-O2", "-Wall", "-Wextra", "-Werror", "-DLP_REQUIRE_PLUGIN"]).args(sources).arg("-o").arg(&driver),
        "",
    );
    let mut check = Command::new("python3");
    check.arg(project("tests/inputs/check_gguf.py")).args(emulator).arg(driver);
    assert_contains(&succeed(&mut check, ""), &["360 cases match"]);
}

#[test]
fn gguf_agrees_with_its_reference_on_the_host() {
    check_gguf(clang().args(["-march=native", "-lm"]), &[]);
}

#[test]
fn gguf_agrees_with_its_reference_on_aarch64() {
    check_gguf(for_bare_aarch64(&mut clang(), "aarch64").arg("-march=armv8.6-a"), &["qemu-aarch64", "-cpu", "max"]);
}

//! The machine instructions of every benchmark kernel, so that a change to any of them shows in review.
//!
//! `UPDATE_EXPECT=1 cargo test --release counts` refreshes tests/counts.txt.

use std::{collections::BTreeMap, fmt::Write, path::PathBuf, process::Command};

use crate::{
    assembly::functions,
    support::{clang, project, succeed},
};

const FOLDERS: [&str; 3] = ["bench/workloads", "bench/domains", "bench/formats"];
/// Each with its triple, its CPU, and clang's flag for the CPU.
const TARGETS: [(&str, [&str; 3]); 4] = [
    ("SSE2", ["x86_64-linux-gnu", "x86-64", "-march"]),
    ("AVX2", ["x86_64-linux-gnu", "x86-64-v3", "-march"]),
    ("AVX-512", ["x86_64-linux-gnu", "x86-64-v4", "-march"]),
    ("NEON", ["aarch64-linux-gnu", "neoverse-n1", "-mcpu"]),
];

/// The kernels in one language, without the baselines that lie beside them.
pub fn kernels(extension: &str) -> Vec<PathBuf> {
    let files = FOLDERS.iter().flat_map(|folder| std::fs::read_dir(project(folder)).unwrap());
    let is_baseline = |path: &PathBuf| path.ends_with("intrinsics.c") || path.ends_with("plain.c");
    let mut paths: Vec<PathBuf> = files.map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|own| own == extension) && !is_baseline(path));
    paths.sort();
    paths
}

#[test]
fn benchmark_kernels_keep_their_instruction_counts() {
    let (in_ir, in_c) = (kernels("ll"), kernels("c"));
    let linked = succeed(Command::new("llvm-link-22").arg("-S").args(&in_ir), "");

    let mut rows: BTreeMap<String, Vec<usize>> = BTreeMap::new();
    for (_, [triple, cpu, flag]) in TARGETS {
        let compile = || {
            let mut clang = clang();
            clang.args([format!("--target={triple}"), format!("{flag}={cpu}")]);
            clang.args(["-O2", "-ffreestanding", "-Wno-override-module", "-S", "-o", "-"]);
            clang
        };
        // clang adds no attributes to IR, so opt names the CPU in them.
        let named = succeed(Command::new("opt-22").args(["-S", "-mtriple", triple, "-mcpu", cpu]), &linked);
        let mut assembly = succeed(compile().args(["-x", "ir", "-"]), named);
        assembly.extend(in_c.iter().map(|path| succeed(compile().arg(path), "")));
        functions(&assembly).for_each(|(name, code)| rows.entry(name.to_owned()).or_default().push(code.len()));
    }
    assert_eq!(rows.len(), in_ir.len() + in_c.len());

    let mut table = format!("{:20}", "kernel");
    TARGETS.iter().for_each(|(name, _)| write!(table, "{name:>9}").unwrap());
    for (name, counts) in rows {
        write!(table, "\n{name:20}").unwrap();
        counts.iter().for_each(|count| write!(table, "{count:9}").unwrap());
    }
    expect_test::expect_file![project("tests/counts.txt")].assert_eq(&(table + "\n"));
}

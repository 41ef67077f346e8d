//! Source files in `lower`, `diff` and `bench`, and the guard that keeps LLVM's optimizer from miscompiling them.

use std::fs;

use serde_json::Value;

use crate::{
    build::Folder,
    support::{assert_contains, narrow_lines, opt, project, run, succeed},
};

const HALVE: &str = "#include <lanepack.h>
/* lanepack-args v1 halve: nibbles = 96 bytes, blocks = 0..3 */
void halve(uint8_t *nibbles, size_t blocks) {
  for (size_t i = 0; i < blocks; i++, nibbles += 32)
    lp_store(nibbles, lp_load(lp_u4x64, nibbles) >> SHIFT);
}
";

const PLAIN_HALVE: &str = "void halve(unsigned char *bytes, unsigned long blocks) {
  for (unsigned long i = 0; i < 32 * blocks; i++)
    bytes[i] = bytes[i] >> 1 & MASK;
}
";

/// Runs a line that must exit with `code`, and gives its standard output.
fn printed(folder: &Folder, line: &str, code: i32) -> String {
    let output = run(&mut folder.command(line), "");
    assert_eq!(output.status.code(), Some(code), "{line}: {output:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn lower_optimizes_a_source() {
    let folder = Folder::new();
    folder.write("halve.c", HALVE);
    let ir = folder.run("lanepack lower halve.c -S --strict --target aarch64-linux-gnu --cpu neoverse-n1 -DSHIFT=1");
    assert_eq!(narrow_lines(&ir), [""; 0]);
    assert!(!ir.contains("alloca"), "{ir}");
    assert_contains(&ir, &["@halve(", "neoverse-n1"]);
    assert_contains(&folder.run("lanepack lower halve.c --report text -- -DSHIFT=1"), &["@halve", "lshr"]);
    assert_contains(&folder.complaint("lanepack lower halve.c", 2), &["halve.c:5:", "undeclared identifier 'SHIFT'"]);
}

#[test]
fn diff_reads_annotations_in_each_language() {
    let folder = Folder::new();
    folder.write("halve.c", &HALVE.replace('\n', "\r\n"));
    let in_namespace =
        HALVE.replace("v1 halve", "v1 image::halve").replace("void halve", "namespace image { void halve");
    folder.write("halve.cpp", &(in_namespace + "}"));
    let mlir = "// lanepack-args v1 flip: bytes = 64 bytes, at = 0..48
        func.func @flip(%bytes: memref<64xi8>, %at: index) {
          %old = vector.load %bytes[%at] : memref<64xi8>, vector<16xi8>
          %lanes = vector.bitcast %old : vector<16xi8> to vector<32xi4>
          %sums = arith.addi %lanes, %lanes : vector<32xi4>
          %new = vector.bitcast %sums : vector<32xi4> to vector<16xi8>
          vector.store %new, %bytes[%at] : memref<64xi8>, vector<16xi8>
          return
        }";
    folder.write("flip.mlir", mlir);
    let account = folder.run("lanepack diff halve.c halve.cpp flip.mlir regroup.zig --no-stock --trials 4 -DSHIFT=1");
    assert_contains(&account, &["4 functions agree"]);

    folder.write("halve.c", &HALVE.replace("blocks = ", "count = "));
    let problem = folder.complaint("lanepack diff halve.c -DSHIFT=1", 2);
    assert_contains(&problem, &["halve.c:2", "no parameter %count; it has %nibbles, %blocks"]);
}

#[test]
fn diff_catches_a_fault_of_the_optimizer() {
    let folder = Folder::new();
    let account = folder.run("lanepack diff regroup.zig --trials 4");
    assert_contains(&account, &["1 function agrees", "stock LLVM disagrees"]);
}

#[test]
fn bench_races_an_existing_version_if_that_is_right() {
    let folder = Folder::new();
    folder.write("halve.c", HALVE);
    folder.write("plain.c", PLAIN_HALVE);
    let line = "lanepack bench halve.c --against plain.c --json -DSHIFT=1";
    let table: Value = serde_json::from_str(&folder.run(&format!("{line} -DMASK=0x77"))).unwrap();
    let row = &table["functions"][0];
    let [other, lowered] = ["other", "lowered"].map(|build| row[build]["nanoseconds"].as_f64().unwrap());
    assert!((row["speedup"].as_f64().unwrap() - other / lowered).abs() < 1e-6, "{row}");

    let table: Value = serde_json::from_str(&printed(&folder, &format!("{line} -DMASK=0x7F"), 1)).unwrap();
    assert_eq!(table["functions"][0]["status"], "failed");
    assert_contains(table["functions"][0]["note"].as_str().unwrap(), &["plain.c", "mismatch"]);
}

/// Without the guard, `-O2` gets each of these wrong.
#[test]
fn the_plugin_guards_lanes_of_odd_widths() {
    let folder = Folder::new();
    let mut ir = fs::read_to_string(project("tests/cases/constant_bitcast_i5.ll")).unwrap();
    ir += &folder.text("regroup.ll");
    folder.write("source.ll", &ir);
    folder.write("guarded.ll", &succeed(&mut opt("default<O2>"), &ir));
    assert_contains(&folder.run("lanepack diff source.ll --against guarded.ll --no-stock"), &["4 functions agree"]);

    folder.run("lanepack diff source.ll --optimize-first --no-stock --trials 2");
}

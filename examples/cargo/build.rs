//! Builds `bases.c` for every CPU of the target, and links it in.

use std::{env, fs, path::PathBuf, process::Command};

fn main() {
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    let target = env::var("TARGET").expect("cargo sets TARGET");
    let library = out.join(if target.ends_with("msvc") { "bases.lib" } else { "libbases.a" });
    let depfile = out.join("bases.d");

    let mut lanepack = Command::new("lanepack");
    lanepack.args(["build", "bases.c", "--target", &target]).arg("-o").arg(library).arg("--depfile").arg(&depfile);
    let status = lanepack.status().expect("lanepack is on PATH");
    assert!(status.success(), "lanepack build failed");

    println!("cargo:rustc-link-search=native={}", out.display());
    println!("cargo:rustc-link-lib=static=bases");
    // Each file that was read has an empty rule on a line of its own.
    let rules = fs::read_to_string(depfile).expect("lanepack wrote a depfile");
    for file in rules.lines().filter_map(|line| line.strip_suffix(':')) {
        println!("cargo:rerun-if-changed={}", file.replace("\\ ", " ").replace("\\#", "#").replace("$$", "$"));
    }
}

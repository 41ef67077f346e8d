//! Compiles the C++ shim against the LLVM that `llvm-sys` found.

use std::{env, error::Error, fs, path::PathBuf, process::Command};

const SHIM: &str = "src/llvm/shim";

fn main() -> Result<(), Box<dyn Error>> {
    let llvm_config = env::var("DEP_LLVM_22_CONFIG_PATH")?;
    let include = Command::new(llvm_config).arg("--includedir").output()?.stdout;

    let mut sources: Vec<PathBuf> =
        fs::read_dir(SHIM)?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<_>>()?;
    sources.retain(|path| path.extension().is_some_and(|extension| extension == "cpp"));
    sources.sort();

    cc::Build::new()
        .cpp(true)
        .std("c++17")
        .flag("-isystem")
        .flag(String::from_utf8(include)?.trim())
        .flag("-fno-rtti")
        .flag("-fno-exceptions")
        .files(sources)
        .compile("lanepack_shim");
    println!("cargo::rerun-if-changed={SHIM}");
    Ok(())
}

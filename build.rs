//! Compiles the C++ shim against the LLVM that `llvm-sys` found.

use std::{
    env, fs, io,
    path::{Path, PathBuf},
    process::Command,
};

const SHIM: &str = "src/llvm/shim";

const NO_LLVM: &str = "lanepack needs LLVM 22 with its headers and shared library. On Debian or Ubuntu, install \
    llvm-22-dev and g++. Elsewhere, put its llvm-config on PATH or set LLVM_SYS_221_PREFIX to its prefix.";

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed={SHIM}");
    let Some(llvm_config) = env::var_os("DEP_LLVM_22_CONFIG_PATH").map(PathBuf::from) else {
        println!("cargo::error={NO_LLVM}");
        return Ok(());
    };
    let ask = |flag| {
        Command::new(&llvm_config).arg(flag).output().map(|out| String::from_utf8_lossy(&out.stdout).trim().to_owned())
    };
    let include = PathBuf::from(ask("--includedir")?);
    let Ok(llvm_installed) = fs::metadata(include.join("llvm/IR/Module.h")).and_then(|header| header.modified()) else {
        println!("cargo::error={NO_LLVM}");
        return Ok(());
    };

    let mut shim = cc::Build::new();
    shim.cpp(true).std("c++17").flag("-isystem").flag(&include).flag("-fno-rtti").flag("-fno-exceptions");
    if ask("--assertion-mode")? == "OFF" {
        // Some of LLVM's classes have other members with assertions on.
        shim.define("NDEBUG", None);
    }

    let mut sources: Vec<PathBuf> = fs::read_dir(SHIM)?.map(|entry| Ok(entry?.path())).collect::<io::Result<_>>()?;
    sources.retain(|path| path.extension().is_some_and(|extension| extension == "cpp"));
    sources.sort();

    // LLVM's headers cost seconds for each file, and `cc` keeps nothing between runs.
    let modified = |path: &Path| fs::metadata(path).and_then(|file| file.modified()).ok();
    let tools_changed = modified(&env::current_exe()?).max(Some(llvm_installed));
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    let mut objects = Vec::new();
    for source in sources {
        let object = out.join(source.file_name().unwrap_or_default()).with_extension("o");
        if modified(&object) <= modified(&source).max(tools_changed) {
            fs::rename(&shim.clone().file(source).compile_intermediates()[0], &object)?;
        }
        objects.push(object);
    }
    shim.objects(objects).compile("lanepack_shim");
    Ok(())
}

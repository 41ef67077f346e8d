//! Finds LLVM 22, links its shared library, and compiles the C++ shim against its headers.

use std::{
    env, fs, io,
    path::{Path, PathBuf},
    process::Command,
};

const SHIM: &str = "src/llvm/shim";

/// The variable that `llvm-sys` reads too.
const PREFIX: &str = "LLVM_SYS_221_PREFIX";

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed={SHIM}");
    println!("cargo::rerun-if-env-changed={PREFIX}");
    let Some(llvm) = Llvm::find() else {
        println!("cargo::error=lanepack needs LLVM 22, with its headers and shared library, and found none.");
        println!("cargo::error=On Debian or Ubuntu, install llvm-22-dev and g++.");
        println!("cargo::error=Elsewhere, put its llvm-config on PATH, or set {PREFIX} to where it is installed.");
        return Ok(());
    };
    compile_shim(&llvm)?;
    println!("cargo::rustc-link-search=native={}", llvm.library_folder);
    println!("cargo::rustc-link-arg=-Wl,-rpath,{}", llvm.library_folder);
    println!("cargo::rustc-link-lib=dylib={}", llvm.library);
    Ok(())
}

struct Llvm {
    headers: PathBuf,
    has_assertions: bool,
    library_folder: String,
    library: String,
}

impl Llvm {
    fn find() -> Option<Llvm> {
        let folder = env::var_os(PREFIX).map(|prefix| Path::new(&prefix).join("bin")).unwrap_or_default();
        ["llvm-config-22", "llvm-config"].into_iter().find_map(|name| Llvm::described_by(&folder.join(name)))
    }

    fn described_by(llvm_config: &Path) -> Option<Llvm> {
        let ask = |flag| {
            let output = Command::new(llvm_config).args(["--link-shared", flag]).output().ok()?;
            output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().to_owned())
        };
        ask("--version").filter(|version| version.starts_with("22."))?;
        Some(Llvm {
            headers: ask("--includedir")
                .map(PathBuf::from)
                .filter(|folder| folder.join("llvm/IR/Module.h").exists())?,
            has_assertions: ask("--assertion-mode")? == "ON",
            library_folder: ask("--libdir")?,
            library: ask("--libs")?.strip_prefix("-l")?.to_owned(),
        })
    }
}

fn compile_shim(llvm: &Llvm) -> io::Result<()> {
    let mut shim = cc::Build::new();
    shim.cpp(true).std("c++17").flag("-isystem").flag(&llvm.headers).flag("-fno-rtti").flag("-fno-exceptions");
    if !llvm.has_assertions {
        // Some of LLVM's classes have other members with assertions on.
        shim.define("NDEBUG", None);
    }

    let mut sources: Vec<PathBuf> =
        fs::read_dir(SHIM)?.map(|entry| Ok(entry?.file_name().into())).collect::<io::Result<_>>()?;
    sources.retain(|path| path.extension().is_some_and(|extension| extension == "cpp"));
    sources.sort();

    // LLVM's headers cost seconds for each translation unit, so there is only one.
    let includes: String = sources.iter().map(|name| format!("#include \"{}\"\n", name.display())).collect();
    let unit = Path::new(&env::var_os("OUT_DIR").expect("cargo sets OUT_DIR")).join("shim.cpp");
    fs::write(&unit, includes)?;
    shim.include(SHIM).file(unit).compile("lanepack_shim");
    Ok(())
}

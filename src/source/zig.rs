//! Zig.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context as _, Error, Result, bail};

use super::{
    Detail, Request, Translation,
    tool::{self, Tool},
};
use crate::llvm::Module;

static ZIG: Tool = Tool::new(
    "Zig",
    "LANEPACK_ZIG",
    &["zig", "python3 -m ziglang", "python-zig"],
    ("version", ""),
    "install it from https://ziglang.org, or by `pip install ziglang`",
);

pub fn translate(request: Request, scratch: &Path) -> Result<Translation> {
    let overrules = |flag: &&std::ffi::OsString| *flag == "-target" || flag.to_string_lossy().starts_with("-mcpu");
    if let Some(flag) = request.flags.extra.iter().find(overrules) {
        bail!("{} cannot go to the front end; name the target and the CPU with lanepack's own flags", flag.display());
    }
    let (output, triple) = (scratch.join("module.bc"), request.machine.default_triple().map_err(Error::msg)?);
    let mut zig = ZIG.command()?;
    zig.args(["build-obj", "-fllvm", "-O", "ReleaseFast", "-fPIC", "-fno-stack-check", "-fno-emit-bin"]);
    zig.args(["-target", &target(&triple), "-mcpu", &cpu(request)]);
    if !triple.contains("apple") {
        zig.arg("-fomit-frame-pointer");
    }
    if request.detail == Detail::Locations {
        zig.arg("-fstrip");
    }
    // -femit-llvm-bc would give the module after LLVM's optimizer.
    zig.arg(tool::joined("--verbose-llvm-bc=", &output)).arg("--cache-dir").arg(scratch).args(["--name", "module"]);
    zig.args(request.flags.for_preprocessor()).args(&request.flags.extra);
    if request.detail != Detail::Locations {
        // Only debug info has the names of parameters.
        zig.arg("-fno-strip");
    }
    let warnings = tool::run(zig.arg(request.argument()), &format!("Zig cannot compile {}", request.path.display()))?;
    let ir = fs::read(&output).with_context(|| format!("Zig made no IR of {}", request.path.display()))?;
    Ok(Translation { ir, warnings, dependencies: imports(request.path) })
}

pub fn tidy(module: Module, detail: Detail) {
    super::resolve_aliases(module);
    module.functions().for_each(|function| function.name_parameters_from_debug_info());
    if detail == Detail::Names {
        module.drop_debug_info();
    }
}

/// Zig's spelling of a triple in LLVM's normal form.
fn target(triple: &str) -> String {
    let parts: Vec<&str> = triple.split('-').collect();
    let unversioned = |index: usize| {
        parts.get(index).map(|part| part.trim_end_matches(|letter: char| letter.is_ascii_digit() || letter == '.'))
    };
    let architecture = match parts[0] {
        "arm64" => "aarch64",
        "amd64" => "x86_64",
        "i386" | "i586" | "i686" => "x86",
        arm if arm.starts_with("armv") => "arm",
        other => other,
    };
    match (unversioned(2), unversioned(3)) {
        (None | Some("unknown" | "none"), _) => format!("{architecture}-freestanding"),
        (Some("darwin" | "macosx"), _) => format!("{architecture}-macos"),
        (Some(system), None | Some("unknown")) => format!("{architecture}-{system}"),
        (Some(system), Some(abi)) => format!("{architecture}-{system}-{abi}"),
    }
}

/// Zig's spelling of a CPU and its features, such as `x86_64_v2+sse4_1-popcnt`.
fn cpu(request: Request) -> String {
    let respell = |name: &str| name.replace(['-', '.'], "_");
    let features = request.features().into_iter().map(|feature| format!("{}{}", &feature[..1], respell(&feature[1..])));
    respell(request.machine.cpu.as_deref().unwrap_or("baseline")) + &features.collect::<String>()
}

/// The files that `root` names in `@import` and `@embedFile`, directly or not. Zig writes no depfile.
fn imports(root: &Path) -> Vec<PathBuf> {
    let mut found = vec![root.to_owned()];
    let mut seen: Vec<PathBuf> = root.canonicalize().into_iter().collect();
    for next in 0.. {
        let Some(file) = found.get(next).cloned() else { break };
        let is_zig = file.extension().is_some_and(|extension| extension == "zig");
        let text = if is_zig { fs::read_to_string(&file).unwrap_or_default() } else { String::new() };
        let calls = ["@import(", "@embedFile("].into_iter().flat_map(|builtin| text.split(builtin).skip(1));
        for name in calls.filter_map(|call| Some(call.trim_start().strip_prefix('"')?.split_once('"')?.0)) {
            let path = file.with_file_name(name);
            // Others are modules, such as `std`.
            if let Some(real) = path.canonicalize().ok().filter(|real| real.is_file() && !seen.contains(real)) {
                seen.push(real);
                found.push(path);
            }
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn respells_triples() {
        for (llvm, zig) in [
            ("x86_64-pc-linux-gnu", "x86_64-linux-gnu"),
            ("arm64-apple-macosx11.0.0", "aarch64-macos"),
            ("x86_64-pc-windows-msvc19.33.0", "x86_64-windows-msvc"),
            ("armv7a-unknown-linux-gnueabihf", "arm-linux-gnueabihf"),
            ("wasm32", "wasm32-freestanding"),
        ] {
            assert_eq!(target(llvm), zig);
        }
    }
}

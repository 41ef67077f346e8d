//! C and C++.

use std::{
    ffi::OsString,
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context as _, Result, bail};

use super::{
    Detail, Language, Request, Translation,
    tool::{self, Tool},
};
use crate::llvm::machine;

static CLANG: Tool = Tool::new(
    "clang 22",
    "LANEPACK_CLANG",
    &["clang-22", "clang"],
    ("--version", "clang version 22."),
    "install the package clang-22 (https://apt.llvm.org has it where your system does not)",
);

/// Part of the command, so that it is there however that was installed, and always of its version.
const HEADER: &str = include_str!("../../include/lanepack.h");

/// Flags that would overrule the target and the CPU that lanepack was asked for.
const TARGET_FLAGS: [&str; 4] = ["-march=", "-mcpu=", "--target=", "-target"];

pub fn translate(request: Request, scratch: &Path) -> Result<Translation> {
    let (output, depfile) = (scratch.join("module.bc"), scratch.join("module.d"));
    fs::write(scratch.join("lanepack.h"), HEADER).context("cannot write to a temporary folder")?;

    let mut clang = configured(request)?;
    if lacks_c_library(request, scratch)? {
        clang.arg("-nostdlibinc");
    }
    clang.arg("-isystem").arg(scratch);
    clang.arg([tool::joined("-ffile-prefix-map=", scratch), "=lanepack".into()].into_iter().collect::<OsString>());
    clang.args(match request.detail {
        // Asking for remarks is what makes clang track locations without emitting them.
        Detail::Locations => &["-Rpass=lanepack"][..],
        Detail::Names => &["-fno-discard-value-names"],
        Detail::Types => &["-g", "-fstandalone-debug"],
    });
    clang.args(["-c", "-emit-llvm", "-Xclang", "-disable-llvm-passes", "-MMD", "-MT", "module", "-MF"]).arg(&depfile);
    clang.arg("-o").arg(&output).arg(request.argument());
    let warnings = tool::run(&mut clang, &format!("clang cannot compile {}", request.path.display()))?;

    let read = |path| fs::read(path).with_context(|| format!("clang made no IR of {}", request.path.display()));
    let dependencies = prerequisites(&String::from_utf8_lossy(&read(&depfile)?));
    Ok(Translation { ir: read(&output)?, warnings, dependencies })
}

/// clang with the target's flags and the user's.
fn configured(request: Request) -> Result<Command> {
    let (mut clang, triple) = (CLANG.command()?, request.machine.default_triple().map_err(anyhow::Error::msg)?);
    let is = |architecture| machine::same_architecture(&triple, architecture);
    // -Wpsabi warns of vectors in any signature. Those that other code can see are checked later.
    clang.arg(format!("--target={triple}")).args(["-O2", "-Wno-psabi"]);
    if !triple.contains("windows") {
        clang.arg("-fPIC");
    }
    if is("aarch64") {
        // Those are calls into the compiler's own library.
        clang.arg("-mno-outline-atomics");
    }
    let is_nvptx = is("nvptx") || is("nvptx64");
    if is_nvptx {
        // clang would record PTX 4.2, which no recent GPU has. With no version, LLVM takes the least that the GPU needs.
        clang.arg("--cuda-feature=");
    }
    if let Some(cpu) = &request.machine.cpu {
        let takes_march = is("x86_64") || is("i686") || is("s390x") || is_nvptx;
        clang.arg(format!("{}={cpu}", if takes_march { "-march" } else { "-mcpu" }));
    }
    for feature in request.features() {
        clang.args(["-Xclang", "-target-feature", "-Xclang", &feature]);
    }

    clang.args(request.flags.for_preprocessor());
    for flag in &request.flags.extra {
        let text = flag.to_string_lossy();
        if TARGET_FLAGS.iter().any(|start| text.starts_with(start)) {
            bail!("{text} cannot go to the front end; name the target and the CPU with lanepack's own flags");
        }
        // A mix of C and C++ may name a standard for each.
        let is_for_other_language =
            text.starts_with("-std=") && text.contains("++") != (request.language == Language::Cpp);
        if !is_for_other_language {
            clang.arg(flag);
        }
    }
    Ok(clang)
}

/// Whether clang would take this machine's C headers for another's. Its own `<stdint.h>` and the like serve then.
fn lacks_c_library(request: Request, scratch: &Path) -> Result<bool> {
    if request.machine.triple.as_ref().is_none_or(|triple| *triple == machine::host_triple()) {
        return Ok(false);
    }
    let probe = scratch.join(if request.language == Language::Cpp { "probe.cpp" } else { "probe.c" });
    fs::write(&probe, "#include <stdint.h>\n").context("cannot write to a temporary folder")?;
    Ok(tool::run(configured(request)?.arg("-fsyntax-only").arg(probe), "").is_err())
}

/// The files that a rule for make depends on.
fn prerequisites(rule: &str) -> Vec<PathBuf> {
    let list = rule.replace("\\\n", "").lines().next().unwrap_or_default().replace("$$", "$").replace("\\#", "#");
    // No path holds a NUL, so one can stand for an escaped space while the list is split.
    let list = list.replace("\\ ", "\0");
    list.split(' ').skip(1).filter(|word| !word.is_empty()).map(|word| word.replace('\0', " ").into()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_the_escapes_of_a_depfile() {
        let found = prerequisites("module: my\\ kernel.c \\\n  a\\#b.h c$$d.h\n\nc$$d.h:\n");
        assert_eq!(found, ["my kernel.c", "a#b.h", "c$d.h"].map(PathBuf::from));
    }
}

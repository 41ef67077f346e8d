//! MLIR, in the dialects that its own passes take to LLVM's.

use std::{fs, path::Path};

use anyhow::{Context as _, Result, anyhow};

use super::{
    Request, Translation,
    tool::{self, Tool},
};
use crate::llvm::Module;

const ADVICE: &str = "install the package mlir-22-tools (https://apt.llvm.org has it where your system does not)";
const VERSION: (&str, &str) = ("--version", "version 22.");

static OPT: Tool = Tool::new("mlir-opt 22", "LANEPACK_MLIR_OPT", &["mlir-opt-22", "mlir-opt"], VERSION, ADVICE);
static TRANSLATE: Tool = Tool::new(
    "mlir-translate 22",
    "LANEPACK_MLIR_TRANSLATE",
    &["mlir-translate-22", "mlir-translate"],
    VERSION,
    ADVICE,
);

/// A `memref` of a fixed shape becomes a plain pointer, so that C can call the functions.
const PASSES: [&str; 9] = [
    "--convert-linalg-to-loops",
    "--convert-vector-to-scf",
    "--expand-strided-metadata",
    "--lower-affine",
    "--convert-scf-to-cf",
    "--convert-vector-to-llvm",
    "--convert-func-to-llvm=use-bare-ptr-memref-call-conv",
    "--convert-to-llvm",
    "--reconcile-unrealized-casts",
];

pub fn translate(request: Request, text: &str, scratch: &Path) -> Result<Translation> {
    let [source, converted, output] = ["source.mlir", "converted.mlir", "module.ll"].map(|name| scratch.join(name));
    // MLIR refuses a byte-order mark, so it gets a copy without one, and its messages get the real name back.
    fs::write(&source, text).context("cannot write to a temporary folder")?;
    let name = request.path.to_string_lossy();
    let run = |command: &mut std::process::Command| {
        let rename = |words: String| words.replace(&*source.to_string_lossy(), &name);
        let outcome = tool::run(command, &format!("MLIR cannot compile {name}"));
        outcome.map(rename).map_err(|problem| anyhow!(rename(format!("{problem:#}"))))
    };
    let mut warnings =
        run(OPT.command()?.arg(&source).args(&request.flags.extra).args(PASSES).arg("-o").arg(&converted))?;
    warnings += &run(TRANSLATE.command()?.arg("--mlir-to-llvmir").arg(&converted).arg("-o").arg(&output))?;
    let ir = fs::read(&output).with_context(|| format!("MLIR made no IR of {name}"))?;
    Ok(Translation { ir, warnings, dependencies: Vec::new() })
}

/// Names the parameters as `source` does. MLIR's parser forgets those names.
pub fn name_parameters(module: Module, source: &str) {
    let code: Vec<&str> = source.lines().map(|line| line.split("//").next().unwrap_or_default()).collect();
    let code = code.join(" ");
    let headers: rustc_hash::FxHashMap<_, _> = code.split(".func ").skip(1).filter_map(header).collect();
    for function in module.functions() {
        let names = headers.get(function.name().as_str()).filter(|names| names.len() == function.parameters().count());
        for (parameter, name) in function.parameters().zip(names.into_iter().flatten()) {
            if !name.starts_with(|first: char| first.is_ascii_digit()) {
                parameter.rename(name);
            }
        }
    }
}

/// The names in `@function(%first: type, %second: type)`.
fn header(text: &str) -> Option<(&str, Vec<&str>)> {
    let (function, rest) = text.split_once('@')?.1.split_once('(')?;
    let mut depth = 1;
    let end = rest.find(|letter| {
        depth += i32::from(letter == '(') - i32::from(letter == ')');
        depth == 0
    })?;
    let names = rest[..end].split('%').skip(1).filter_map(|parameter| Some(parameter.split_once(':')?.0.trim()));
    Some((function.trim().trim_matches('"'), names.collect()))
}

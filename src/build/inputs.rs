//! From the user's files to one module for each CPU level.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Error, Result, anyhow, ensure};
use inkwell::{context::Context, module::Module as Owner};
use rayon::prelude::*;

use super::{Notes, Request, level::Level, platform::Platform};
use crate::{
    llvm::{Function, Linkage, Module, Value, crash, io, library, machine, pipeline::Stage},
    pass::pipeline,
    source::{self, Detail, Language, Translation},
};

/// Reads every file once for each level, and links each level's files. So `#ifdef __AVX2__` works as it does elsewhere.
pub fn read<'context>(
    context: &'context Context,
    request: &Request,
    levels: &[Level],
    detail: Detail,
    notes: &mut Notes,
) -> Result<Vec<Owner<'context>>> {
    let inputs = |level| request.files.iter().map(move |path| Input { request, path, level, detail });
    let inputs: Vec<Input> = levels.iter().flat_map(inputs).collect();
    // All are collected first, so that the error that is shown does not depend on the threads' timing.
    let translations: Vec<Result<Translation>> = inputs.par_iter().map(Input::translate).collect();

    let mut modules: Vec<Owner> = Vec::new();
    for (index, (input, translation)) in inputs.iter().zip(translations).enumerate() {
        let Translation { ir, warnings, dependencies } = translation?;
        notes.pass_on(warnings);
        notes.dependencies.extend(dependencies.into_iter().chain([input.path.clone()]));
        let module = input.parse(context, &ir)?;
        match (index % request.files.len(), modules.last()) {
            (position @ 1.., Some(earlier)) => {
                keep_private_names_apart((&module).into(), position);
                let linked = library::link(earlier.into(), module);
                linked.map_err(|problem| anyhow!("cannot link {}: {problem}", input.path.display()))?;
            }
            _ => modules.push(module),
        }
    }
    modules.iter().for_each(|module| source::hide_inline_functions(module.into()));
    Ok(modules)
}

/// The linker would number the names that clash as it meets them, which can differ between levels.
fn keep_private_names_apart(module: Module, position: usize) {
    for global in module.definitions().into_iter().filter(|global| global.linkage() == Linkage::Local) {
        if !global.name().is_empty() {
            global.value().rename(&format!("{}.file{position}", global.name()));
        }
    }
}

/// One file, for one level.
struct Input<'a> {
    request: &'a Request<'a>,
    path: &'a PathBuf,
    level: &'a Level,
    detail: Detail,
}

impl Input<'_> {
    /// Gives `None` for a file of IR.
    fn with_front_end<T>(&self, work: impl FnOnce(source::Request) -> T) -> Option<T> {
        let Input { request, path, level, detail } = *self;
        let flags = &request.flags.for_file(path, request.files);
        Some(work(source::Request { path, language: Language::of(path)?, machine: &level.machine, flags, detail }))
    }

    fn translate(&self) -> Result<Translation> {
        self.with_front_end(|front_end| front_end.translate()).unwrap_or_else(|| {
            let ir = std::fs::read(self.path).with_context(|| format!("cannot read {}", self.path.display()))?;
            Ok(Translation { ir, ..Translation::default() })
        })
    }

    fn parse<'context>(&self, context: &'context Context, ir: &[u8]) -> Result<Owner<'context>> {
        let (name, platform) = (self.path.to_string_lossy(), self.request.platform);
        let triple_only = machine::Machine { triple: Some(platform.triple.clone()), ..Default::default() };
        let last_words = format!("error: {name}: the module is damaged or invalid");
        let parse = || io::parse_for(context, ir, &name, &triple_only);
        let owner = crash::exit_on_crash(&last_words, self.request.crash_code, parse).map_err(|problem| {
            let explained = self.with_front_end(|front_end| front_end.explain(Error::msg(problem.clone())));
            explained.unwrap_or_else(|| Error::msg(problem))
        })?;
        let module = Module::from(&owner);
        match self.with_front_end(|front_end| front_end.tidy(module)) {
            Some(tidied) => tidied?,
            None => adopt(module, self.path, platform)?,
        }
        module.set_triple(&platform.triple);
        self.level.machine.stamp(module).map_err(Error::msg)?;
        // The builtins of lanepack.h are known by their names, which are about to change.
        pipeline::assist(Stage::Start(module));
        Ok(owner)
    }
}

/// Frees IR of the CPU and the optimization level that it was once made for.
fn adopt(module: Module, path: &Path, platform: &Platform) -> Result<()> {
    let triple = module.triple();
    let own = Platform::of(Some(&triple)).ok();
    ensure!(
        own.is_some_and(|own| own.architecture == platform.architecture && own.system == platform.system),
        "{} is for '{triple}', and the library for '{}'; --target chooses that",
        path.display(),
        platform.triple
    );
    source::resolve_aliases(module);
    for function in module.functions().filter(|function| !function.is_declaration()) {
        function.allow_optimizing();
        if !is_bound_to_its_cpu(function) {
            ["target-cpu", "target-features", "tune-cpu"].into_iter().for_each(|key| function.remove_attribute(key));
        }
    }
    Ok(())
}

fn is_bound_to_its_cpu(function: Function) -> bool {
    function.instructions().filter_map(Value::called_value).any(|callee| {
        callee.is_inline_assembly()
            || ["llvm.x86.", "llvm.aarch64."].iter().any(|start| callee.name().starts_with(start))
    })
}

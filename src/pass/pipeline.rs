//! The order of lanepack's work among LLVM's passes. The plugin, the rewriter and the library all come this way.

use super::{Catalogs, Options, Report, builtins, guard, invalid_casts, targets::allow_aligned_spills, vectorize};
use crate::{
    llvm::{
        Function, Module,
        pipeline::{Pass, Stage},
    },
    target::Target,
};

/// Lowers a module that passes LLVM's verifier, as the pass `lanepack` does when it runs alone.
pub fn run(module: Module<'_>, options: Options) -> Report<'_> {
    finish(module, options, true)
}

/// Optimizes and lowers a front end's raw IR, as `clang -O2` does with the plugin.
///
/// LLVM's last passes may erase functions that the report has handles to.
pub fn optimize(module: Module<'_>, options: Options) -> Report<'_> {
    let mut report = None;
    let mut visit = |stage| match stage {
        Stage::End { module, unrolls, .. } => report.insert(finish(module, options, unrolls)).changed,
        earlier => assist(earlier),
    };
    module.optimize(|stage| guard::at_stage(stage, &mut visit));
    report.expect("the pipeline has an end")
}

/// The work at a stage before the end, which takes no options and reports nothing. Tells whether the IR changed.
pub fn assist(stage: Stage) -> bool {
    match stage {
        Stage::Start(module) => invalid_casts::refuse(module) | start(module),
        Stage::Peephole(function) => vectorize::protect(function),
        Stage::BeforeVectorizers(function) => vectorize::before_vectorizers(function),
        Stage::End { .. } => false,
    }
}

/// The work that must precede LLVM's optimizer. Where no pipeline came first, it precedes the lowering.
fn start(module: Module) -> bool {
    builtins::recognize(module)
}

/// The work at the end of a pipeline. It depends on no earlier stage.
pub fn finish(module: Module<'_>, options: Options, unrolls: bool) -> Report<'_> {
    let options = Options { no_unroll: options.no_unroll || !unrolls, ..options };
    let changed = start(module) | builtins::expand(module);
    let mut report = super::lower_module(module, options);
    report.changed |= changed;
    // SPIR-V's control flow is structured, and its driver has an unroller.
    let (unrolls, mut catalogs) = (!options.no_unroll && !module.triple().starts_with("spir"), Catalogs::default());
    for outcome in report.functions.iter().filter(|outcome| !outcome.lowered.is_empty()) {
        let target = catalogs.of(outcome.function).target;
        if unrolls {
            unroll(outcome.function, target);
        }
        allow_aligned_spills(outcome.function, target);
    }
    report
}

/// LLVM's unroller has passed over loops that were only long because they were narrow, so it gets another turn.
fn unroll(function: Function, target: Target) {
    if function.is_optimized() && !function.is_optimized_for_size() && function.has_loops_to_analyze() {
        vectorize::mark_short_loops(function, target);
        function.run(Pass::Unroll);
    }
}

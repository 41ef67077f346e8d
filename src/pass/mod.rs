//! The module pass: a type legalizer for whole functions.
//!
//! ```text
//! IR -> vectorize -> prepare -> lift -> lane graph -> plan -> carrier graph -> select -> emit -> IR
//! ```

mod builtins;
mod dot_chains;
mod emit;
mod float_tables;
#[cfg(test)]
mod golden;
mod graph;
pub mod guard;
mod inspect;
pub mod invalid_casts;
mod lift;
pub mod lookup;
mod outcome;
pub mod pipeline;
mod plan;
mod prepare;
pub mod report;
pub mod scalars;
mod short;
mod slow;
mod spirv;
mod targets;
mod vectorize;

pub use builtins::spell_out as spell_out_builtins;
pub use inspect::{Inspection, Stage};
pub use pipeline::run;
pub use plan::{Preview, preview};
pub use report::Report;
pub use targets::Catalogs;

use crate::{
    llvm::{Function, Module},
    recipe::{Catalog, carrier::Graph},
};
use report::{FunctionReport, Lowered};

/// What a user may choose about the pass.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Options {
    /// Computes on packed fields even where the cost model would keep one lane in each element.
    pub force_pack: bool,
    /// Whether odd-width scalars are widened too; `None` means on for SPIR-V alone.
    pub scalars: Option<bool>,
    /// Keeps one turn of each loop in its body: turns are neither joined nor unrolled. Lane loops still become vectors.
    pub no_unroll: bool,
    pub inspection: Inspection,
}

/// Lowers every function of a module that passes LLVM's verifier. A bug unwinds to [`guard::catch`].
fn lower_module(module: Module<'_>, options: Options) -> Report<'_> {
    let (mut catalogs, mut edits) = (Catalogs::default(), guard::Edits::default());
    let (mut report, mut trials) = (Report::default(), short::Trials::default());
    for function in module.functions().collect::<Vec<_>>() {
        report.changed |= edits.apply(function, || {
            vectorize::before_lowering(function, &mut catalogs, !options.no_unroll)
                | (outcome::has_narrow_vectors(function) && float_tables::rewrite(function, &mut catalogs))
        });
    }
    report.changed |= prepare::run(module, &mut catalogs, &mut edits);
    let is_spirv = module.triple().starts_with("spir");
    for function in module.functions().filter(|function| !function.is_declaration()).collect::<Vec<_>>() {
        report.changed |= edits.apply(function, || {
            let mut changed = false;
            if outcome::has_narrow_vectors(function) {
                let catalog = catalogs.of(function);
                changed |= prepare::masks::narrow(function, catalog.target);
                let mut findings = slow::Findings::default();
                slow::in_ir(function, catalog.target, &mut findings);
                let lowered = lower(function, &mut catalogs, &mut trials, options, &mut report.dump, &mut findings);
                changed |= lowered.is_some();
                if lowered.is_some() {
                    vectorize::halves::rewrite(function, catalog.target);
                }
                if lowered.is_some() && catalog.target.has_word_dots() {
                    dot_chains::take_in_additions(function);
                }
                if is_spirv && lowered.is_some() {
                    spirv::split_long_vectors(function);
                }
                let (lowered, missed) = (lowered.unwrap_or_default(), outcome::missed(function, catalog.target));
                let slow = findings.into_list();
                if !(lowered.is_empty() && missed.is_empty() && slow.is_empty()) {
                    report.functions.push(FunctionReport { function, name: function.name(), lowered, missed, slow });
                }
            }
            changed |= options.scalars.unwrap_or(is_spirv) && scalars::run(function);
            if is_spirv && changed {
                spirv::mask_truncated(function);
            }
            changed
        });
    }
    if report.changed {
        prepare::erase_unused_intrinsics(module);
    }
    edits.verify(module);
    report
}

/// Lowers one function, and tells what it lowered, unless it changed nothing.
fn lower<'m>(
    function: Function<'m>,
    catalogs: &mut Catalogs,
    trials: &mut short::Trials,
    options: Options,
    dump: &mut String,
    findings: &mut slow::Findings<'m>,
) -> Option<Vec<Lowered<'m>>> {
    let catalog = catalogs.of(function);
    let short = if options.force_pack { short::Choices::default() } else { short::choose(function, catalogs, trials) };
    let mut parts = Vec::from_iter(short.scalarized);
    let mut lower = |lifted, catalog: &Catalog| parts.push(lower_lifted(lifted, catalog, options, dump, findings));
    if !short.in_words.is_empty() {
        let words = catalogs.for_target(catalog.target.without_vectors());
        lower(lift::lift_part(function, words.target, short.in_words), &words);
    }
    if let Some(lifted) = lift::lift(function, catalog.target) {
        lower(lifted, &catalog);
    }
    if parts.is_empty() { None } else { Some(parts.into_iter().flatten().collect()) }
}

fn lower_lifted<'m>(
    lifted: lift::Lifted<'m>,
    catalog: &Catalog,
    options: Options,
    dump: &mut String,
    findings: &mut slow::Findings<'m>,
) -> Vec<Lowered<'m>> {
    let function = lifted.anchors[0].block().function();
    let plan = plan::plan(&lifted.graph, catalog, options.force_pack);
    let carriers = Graph::new(catalog.target);
    let assembly = plan::assemble(&lifted.graph, &plan, catalog, &carriers);
    let text = options.inspection.inspect(&lifted.graph, &plan, || emit::select(&lifted, &assembly).to_string());
    if !text.is_empty() {
        *dump += &format!("@{}:\n{text}", function.name());
    }
    let lowered = outcome::lowered(&lifted, &plan);
    slow::in_plan(&lifted, &plan, findings);
    emit::emit(&lifted, &assembly);
    lowered
}

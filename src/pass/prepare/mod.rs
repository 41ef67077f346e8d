//! Rewrites what cannot be lifted into what can, in plain IR.
//!
//! Lifting knows simple loads and stores, integer arithmetic, integer casts, bitcasts and the moving of lanes. The
//! stages here state everything else about narrow vectors in those terms, and choose no forms: a conversion that they
//! insert costs nothing where the planner sees through it.

mod aggregates;
pub mod arithmetic;
mod casts;
mod compress;
mod constants;
pub mod lanes;
mod layout;
mod masked;
pub mod masks;
mod operations;
pub mod origin;
mod parts;
pub mod points;
pub mod registers;
mod searches;
mod shuffles;
mod signatures;
pub mod survey;
pub mod volatile;
mod widened;

use super::Catalogs;
use super::{guard::Edits, lookup};
use crate::llvm::{Function, Module};
use survey::Survey;

/// Prepares a module that passes LLVM's verifier, and tells whether it changed.
pub fn run<'m>(module: Module<'m>, catalogs: &mut Catalogs, edits: &mut Edits<'m>) -> bool {
    let survey = &mut Survey::default();
    let mut functions: Vec<Function> = module.functions().filter(|&function| survey.involves(function)).collect();

    // Each stage may make IR that a later one rewrites, and none that an earlier one would.
    let mut changed = layout::retype_variables(module, survey);
    for &function in &functions {
        changed |= edits.apply(function, || constants::rewrite(function, survey) | registers::separate(function));
    }
    if signatures::pass_carriers(&mut functions, survey) {
        edits.note(&functions);
        changed = true;
    }
    for &function in &functions {
        changed |= edits.apply(function, || {
            let mut changed = operations::rewrite(function, catalogs.of(function).target, survey);
            changed |= aggregates::split(function, survey);
            changed |= volatile::rewrite(function);
            changed |= layout::retype_addresses(function, survey);
            changed
        });
    }
    for function in module.functions() {
        changed |= edits.apply(function, || constants::rewrite_debug_records(function, survey));
    }
    changed
}

/// Erases the declarations of intrinsics on narrow vectors, and of lookups, that nothing calls any more.
pub fn erase_unused_intrinsics(module: Module) {
    let survey = &mut Survey::default();
    let is_builtin = |function: Function| function.intrinsic().is_some() || lookup::is_declared_by(function);
    let is_unused = |&function: &Function| is_builtin(function) && function.value().users().next().is_none();
    let unused: Vec<Function> = module.functions().filter(is_unused).collect();
    unused.into_iter().filter(|&function| survey.in_signature(function)).for_each(Function::erase);
}

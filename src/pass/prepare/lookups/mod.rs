//! Tables indexed by narrow lanes.
//!
//! LLVM has no shuffle by a run-time mask, so front ends spell one lane by lane, or as a gather. [`find`] knows those
//! spellings, and [`build`] restates them as one lookup in bytes for each byte of the entries.

mod build;
mod find;

use super::survey::Survey;
use crate::{
    llvm::{Builder, Function, Value},
    target::Target,
};

/// A byte lookup takes four bits of each index, and works on blocks of as many bytes as its table has.
const LOOKUP_BITS: u32 = 4;
const BLOCK: u32 = 1 << LOOKUP_BITS;

/// An instruction whose lanes are the entries of `table` that `indices` pick.
#[derive(Clone, Copy)]
struct Lookup<'m> {
    last: Value<'m>,
    table: Value<'m>,
    indices: Value<'m>,
    /// How many low bits of an index can be set.
    index_bits: u32,
}

pub fn rewrite<'m>(function: Function<'m>, target: Target, survey: &mut Survey<'m>) -> bool {
    let lookups = find::all(function, target, survey);
    // A later lookup may use an earlier one, so it is made first.
    for &lookup in lookups.iter().rev() {
        let builder = &Builder::before(lookup.last);
        let entries = build::entries(builder, function.module(), target, lookup);
        lookup.last.replace_uses_with(builder.bitcast(entries, lookup.last.ty()));
    }
    Value::erase_unused(&lookups.iter().map(|lookup| lookup.last).collect::<Vec<_>>());
    !lookups.is_empty()
}

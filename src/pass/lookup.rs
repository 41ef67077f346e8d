//! A lookup in IR, which has no shuffle by a run-time mask. It is a call that exists only inside the pass:
//!
//! ```text
//! %entries = call <32 x i8> @lanepack.lookup.v16i8.v32i4(<16 x i8> %table, <32 x i4> %indices)
//! ```
//!
//! The table has a lane for each value of an index, which is unsigned. A poison entry or index spoils only its own lane.

use super::prepare::lanes::{count, width, with_width};
use crate::{
    lane::NARROW_WIDTHS,
    llvm::{Builder, Function, TypeKind, Value},
};

const PREFIX: &str = "lanepack.lookup.";

/// The lane of `table` for each lane of `indices`. Entries are integers or floats. A table of 128 must be one that the
/// target can decode.
pub fn build<'m>(builder: &Builder<'m>, table: Value<'m>, indices: Value<'m>) -> Value<'m> {
    let (entries, lanes, index_bits) = (count(table.ty()), count(indices.ty()), width(indices.ty()));
    assert!(NARROW_WIDTHS.contains(&index_bits) && entries == 1 << index_bits, "{entries} entries for i{index_bits}");
    let entry_bits = width(table.ty());
    let (bits, result) =
        (builder.bitcast(table, with_width(table.ty(), entry_bits)), with_width(indices.ty(), entry_bits));
    let name = format!("{PREFIX}v{entries}i{entry_bits}.v{lanes}i{index_bits}");
    let callee = builder.module().declare_pure(&name, result, &[bits.ty(), indices.ty()]);
    let TypeKind::Vector { element, .. } = table.ty().kind() else { unreachable!("a table is a vector") };
    builder.bitcast(builder.call(callee, &[bits, indices]), element.vector(lanes))
}

pub fn is_lookup(call: Value) -> bool {
    call.callee().is_some_and(is_declared_by)
}

pub fn is_declared_by(function: Function) -> bool {
    function.is_declaration() && function.name().starts_with(PREFIX)
}

//! Moves each piece of a draft down to the first store that needs it, so that few values are alive at once.
//!
//! ```text
//! load, load, load, load, compute, compute, store, store      =>      load, load, compute, store, load, load, ...
//! ```
//!
//! That takes knowing that the stores leave the loaded memory alone. The back end must not know it, or it would hoist
//! all the loads again, and spill them. So the stores go through a frozen pointer.

use rustc_hash::FxHashSet;

use super::scalarize::Draft;
use crate::llvm::{Opcode, Value};

/// The most instructions from a load to the store, and so in a region.
const FARTHEST: usize = 16;

/// Whether a region's one result is a store, and its loads would give the same after that.
pub fn can_stream(members: &[Value]) -> bool {
    let Some(&store) = members.last().filter(|last| last.is(Opcode::Store) && members.len() <= FARTHEST) else {
        return false;
    };
    let can_sink = |load: Value| {
        let onwards = std::iter::successors(load.next(), |found| found.next()).take(FARTHEST);
        let mut barriers = onwards.filter(|found| found.effects().writes || found.effects().may_stop);
        barriers.next() == Some(store) && load.operand(0).is_in_other_object_than(store.operand(1))
    };
    let is_inner =
        |member: Value| member.ty().int_vector().is_some() && member.users().all(|user| members.contains(&user));
    members.iter().all(|&member| {
        member == store
            || member.block() == store.block()
                && !member.is(Opcode::Phi)
                && is_inner(member)
                && (!member.is(Opcode::Load) || can_sink(member))
    })
}

/// Reorders the draft of a region that [can stream](can_stream). `is_new` tells the draft's own instructions.
pub fn stream<'m>(draft: &Draft<'m>, is_new: &dyn Fn(Value<'m>) -> bool) {
    fn sink<'m>(value: Value<'m>, store: Value<'m>, is_due: &mut dyn FnMut(Value<'m>) -> bool) {
        for operand in value.operands() {
            if is_due(operand) {
                sink(operand, store, is_due);
                operand.move_before(store);
            }
        }
    }
    let mut moved = FxHashSet::default();
    for &store in &draft.stores {
        sink(store, store, &mut |value| is_new(value) && moved.insert(value));
    }
}

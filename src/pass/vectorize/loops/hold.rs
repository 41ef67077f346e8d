//! Keeps LLVM's unroller off the loops that lanepack will rewrite itself.
//!
//! After unrolling a loop over lanes, LLVM folds each lane in its own way, and splits a table into loads of entries
//! that are no longer known to be there. After unrolling a loop of vectors, it leaves no turns to join.

use std::ffi::CStr;

use super::{NO_UNROLLING, lanes::lane_access};
use crate::{
    llvm::{Analyses, Function, Loop},
    pass::vectorize::{derived::Derived, vectors::is_vector},
};

/// Says that the ban on unrolling is lanepack's, and not the user's.
const HELD: &CStr = c"lanepack.held";

pub fn lane_loops(function: Function) -> bool {
    hold(function, |found, derived| !found.is_vectorizing_disabled && lane_access(found, derived).is_some())
}

/// Holds the innermost loops of packed work, but for those that a pragma tells LLVM to unroll.
pub fn vector_loops(function: Function) -> bool {
    hold(function, |found, derived| {
        let has_packed_work = found.instructions().any(|value| is_vector(value.ty()) && derived.contains(value));
        has_packed_work && !found.is_unrolling_forced
    })
}

fn hold<'m>(function: Function<'m>, is_wanted: impl Fn(&Loop<'m>, &Derived<'m>) -> bool) -> bool {
    let Some(analyses) = Some(function).filter(|function| function.has_loops_to_analyze()).and_then(Analyses::of)
    else {
        return false;
    };
    let (loops, derived) = (analyses.loops(), Derived::within(function));
    let wanted =
        loops.iter().filter(|found| found.is_innermost && !found.is_unrolling_disabled && is_wanted(found, &derived));
    let branches: Vec<_> = wanted.filter_map(|found| found.latch).map(|latch| latch.terminator()).collect();
    for branch in &branches {
        branch.set_loop_hint(HELD, true);
        branch.set_loop_hint(NO_UNROLLING, true);
    }
    !branches.is_empty()
}

/// Gives the held loops their own hints again, and tells whether there were any.
pub fn release(function: Function) -> bool {
    let branches: Vec<_> =
        function.blocks().map(|block| block.terminator()).filter(|branch| branch.has_loop_hint(HELD)).collect();
    for branch in &branches {
        branch.set_loop_hint(HELD, false);
        branch.set_loop_hint(NO_UNROLLING, false);
    }
    !branches.is_empty()
}

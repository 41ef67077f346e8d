//! Says what was lowered, or left to LLVM, and is still slow: why, and what to write instead.
//!
//! [`lanes`] and [`vectors`] read the IR just before it is lifted, and [`dots`] reads the plan. None changes anything.

mod cause;
mod dots;
mod flow;
mod lanes;
mod vectors;

pub use cause::Cause;
pub use dots::in_plan;

use std::iter::successors;

use rustc_hash::FxHashSet;

use super::{
    outcome,
    report::{Slow, Slowness},
};
use crate::{
    llvm::{Function, Location, Value},
    target::Target,
};
use flow::Flow;

/// What is slow in one function. A cause is told once for each source line, however often that was unrolled.
#[derive(Default)]
pub struct Findings<'m> {
    list: Vec<Slow<'m>>,
    told: FxHashSet<(Line, Cause)>,
    /// The lines whose lane loops and lookups have a reason already.
    explained: FxHashSet<Line>,
}

/// A file and a line in it, or `None` without debug info.
type Line = Option<(String, u32)>;

impl<'m> Findings<'m> {
    pub fn add(&mut self, instruction: Value<'m>, cause: Cause) {
        let location = source_location(instruction);
        let line: Line = location.as_ref().map(|location| (location.file.clone(), location.line));
        if cause.is_vague && self.explained.contains(&line) || !self.told.insert((line.clone(), cause)) {
            return;
        }
        if matches!(cause.kind, Slowness::LaneByLane | Slowness::Stack | Slowness::Lookup) {
            self.explained.insert(line);
        }
        let Cause { kind, reason, advice, .. } = cause;
        self.list.push(Slow { kind, operation: outcome::name(instruction), reason, advice, location });
    }

    pub fn into_list(self) -> Vec<Slow<'m>> {
        self.list
    }
}

/// Finds what is slow in a prepared function, whatever the plan for it will be.
pub fn in_ir<'m>(function: Function<'m>, target: Target, findings: &mut Findings<'m>) {
    let flow = Flow::within(function);
    let Some(&first) = flow.instructions.iter().find(|&&instruction| flow.is_derived(instruction)) else { return };
    if !function.is_optimized() {
        return findings.add(first, cause::UNOPTIMIZED);
    }
    vectors::find(&flow, target, findings);
    lanes::find(&flow, findings);
}

/// The user's own line for an instruction. Optimizations merge some lines away, and then a user's stands in.
fn source_location(instruction: Value<'_>) -> Option<Location<'_>> {
    const MOST_USERS: usize = 4;
    let mut chain = successors(Some(instruction), |value| value.users().next()).take(MOST_USERS);
    let innermost = chain.find_map(Value::location)?;
    let mut calls = successors(Some(innermost.clone()), Location::inlined_at);
    Some(calls.find(|location| !location.file.ends_with("lanepack.h")).unwrap_or(innermost))
}

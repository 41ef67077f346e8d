//! Says what was lowered, or left to LLVM, and is still slow: why, and what to write instead.
//!
//! [`lanes`] and [`vectors`] read the IR just before it is lifted, and [`dots`] reads the plan. None changes anything.

mod cause;
mod dots;
mod flow;
mod lanes;
mod vectors;

pub use dots::in_plan;

use std::iter::successors;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    outcome,
    report::{Slow, Slowness},
    vectorize,
};
use crate::{
    llvm::{Block, Function, Intrinsic, Location, Opcode, Value},
    target::Target,
};
use cause::Cause;
use flow::Flow;

/// What is slow in one function. A cause is told once for each source line, however often that was unrolled.
#[derive(Default)]
pub struct Findings<'m> {
    list: Vec<Slow<'m>>,
    told: FxHashSet<(Line, Cause)>,
    /// The lines whose lane loops and lookups have a reason already.
    explained: FxHashSet<Line>,
    /// Why each read of a table that the vectorizer looked at is no lookup.
    refused_reads: FxHashMap<Value<'m>, Cause>,
    /// The blocks of the loops over lanes that it refused. One reason stands for all that is in such a loop.
    refused_loops: FxHashSet<Block<'m>>,
}

/// A file and a line in it, or `None` without debug info.
type Line = Option<(String, u32)>;

impl<'m> Findings<'m> {
    fn add(&mut self, instruction: Value<'m>, cause: Cause) {
        if cause.is_vague && self.refused_loops.contains(&instruction.block()) {
            return;
        }
        let cause = self.refused_reads.get(&instruction).copied().unwrap_or(cause);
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

    fn add_refusals(&mut self, flow: &Flow<'m>, refusals: Vec<vectorize::Refusal<'m>>) {
        let mut slow_blocks = FxHashSet::default();
        let (reads, loops): (Vec<_>, Vec<_>) = refusals.into_iter().partition(|refusal| refusal.blocks.is_empty());
        for refused in loops.into_iter().filter(|refused| walks_lanes(flow, refused)) {
            if let Some(cause) = Cause::of_refusal(refused.reason) {
                self.add(refused.instruction, cause);
                slow_blocks.extend(refused.blocks.iter().copied());
            }
            self.refused_loops.extend(refused.blocks);
        }
        // A single read of a table is not slow, so the others wait to be found among many.
        for read in reads {
            let Some(cause) = Cause::of_refusal(read.reason) else { continue };
            if slow_blocks.contains(&read.instruction.block()) {
                self.add(read.instruction, cause);
            }
            self.refused_reads.insert(read.instruction, cause);
        }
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
    if flow.instructions.iter().any(|&instruction| may_take_single_lanes(instruction)) {
        findings.add_refusals(&flow, vectorize::refusals(function, target));
    }
    vectors::find(&flow, target, findings);
    lanes::find(&flow, findings);
}

/// Whether a refused loop goes through the lanes of one packed vector. One that takes a new vector in each turn, or
/// reads the lanes' numbers from memory, makes random accesses, which a constant count would not help.
fn walks_lanes<'m>(flow: &Flow<'m>, refused: &vectorize::Refusal<'m>) -> bool {
    const MOST_STEPS: usize = 8;
    let access = refused.instruction;
    match access.opcode() {
        Some(Opcode::ExtractElement | Opcode::InsertElement) if !flow.is_derived(access) => return false,
        Some(Opcode::ExtractElement) => {}
        _ => return true,
    }
    let varies = |value: &Value| value.is_instruction() && refused.blocks.contains(&value.block());
    // The first instruction of the loop that a value is computed from.
    let origin = |value: Value<'m>| {
        let earlier = |value: &Value<'m>| match value.opcode()? {
            Opcode::Phi | Opcode::Load => None,
            _ => value.operands().find(varies),
        };
        successors(Some(value).filter(varies), earlier).take(MOST_STEPS).last()
    };
    let is_new_data = |load: Value| load.is(Opcode::Load) && !load.operand(0).is(Opcode::Alloca);
    !access.operands().filter_map(origin).any(is_new_data)
}

/// Most functions have no such instruction, and are spared the analyses that refusals take.
fn may_take_single_lanes(instruction: Value) -> bool {
    matches!(instruction.opcode(), Some(Opcode::ExtractElement | Opcode::InsertElement | Opcode::Alloca))
        || instruction.intrinsic() == Some(Intrinsic::MaskedGather)
}

/// The user's own line for an instruction. Optimizations merge some lines away, and then a user's stands in.
fn source_location(instruction: Value<'_>) -> Option<Location<'_>> {
    const MOST_USERS: usize = 4;
    let mut chain = successors(Some(instruction), |value| value.users().next()).take(MOST_USERS);
    let innermost = chain.find_map(Value::location)?;
    let mut calls = successors(Some(innermost.clone()), Location::inlined_at);
    Some(calls.find(|location| !location.file.ends_with("lanepack.h")).unwrap_or(innermost))
}

//! Asks LLVM's unroller for four copies of a short loop that has been lowered.
//!
//! For x86 it fills only the loop buffer of old CPUs, which gives most lowered loops one copy or two. Such a loop takes
//! two or three cycles a turn, so its branch, and where it lies among the cache lines, can cost a third of its time.

use super::SimpleLoop;
use crate::{
    llvm::{Analyses, Function, Loop, Opcode, Value, pipeline::Pass},
    pass::vectorize::vectors::{is_vector, register_bits},
    target::{Architecture, Target},
};

const COPIES: u32 = 4;
/// The most operations in one turn, each counted once for each register that it fills.
const MOST_OPERATIONS: u64 = 28;
/// A loop that is known to turn less often is left to be unrolled in full.
const FEWEST_TURNS: u64 = 16;

pub fn mark_short_loops(function: Function, target: Target) {
    if target.architecture != Architecture::X86 {
        return;
    }
    function.run(Pass::SimplifyLoops);
    let Some(analyses) = Analyses::of(function) else { return };
    for found in analyses.loops().iter().filter(|found| is_open(found)) {
        let Some(simple) = SimpleLoop::of(found) else { continue };
        let turns_often = analyses.backedge_count(simple.body).is_some_and(|count| count.maximum() >= FEWEST_TURNS);
        if turns_often && is_short(&simple.work(), target) {
            simple.body.terminator().set_unroll_count(COPIES);
        }
    }
}

/// Whether neither the user nor LLVM's vectorizer has had a say.
fn is_open(found: &Loop) -> bool {
    let is_vectorized = found.latch.is_some_and(|latch| latch.terminator().has_loop_hint(c"llvm.loop.isvectorized"));
    !(found.is_unrolling_disabled || found.is_unrolling_forced || is_vectorized)
}

fn is_short(work: &[Value], target: Target) -> bool {
    let is_free = |found: &&Value| matches!(found.opcode(), Some(Opcode::BitCast | Opcode::GetElementPtr));
    let registers = |found: &Value| found.ty().bits().map_or(1, |bits| bits.div_ceil(register_bits(target)));
    let calls = |found: &Value| found.is(Opcode::Call) && (found.effects().reads || found.effects().writes);
    work.iter().any(|found| is_vector(found.ty()))
        && !work.iter().any(calls)
        && work.iter().filter(|found| !is_free(found)).map(registers).sum::<u64>() <= MOST_OPERATIONS
}

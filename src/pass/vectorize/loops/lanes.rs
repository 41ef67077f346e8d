//! Unrolls loops over lanes, and short loops of packed work, completely. The packer then finds the vectors in them.
//!
//! ```text
//! loop: %lane = phi [ 0, %before ], [ %next, %loop ]        %x0 = extractelement %v, 0
//!       %x = extractelement %v, %lane                       %x1 = extractelement %v, 1
//!       ...                                                 ...
//! ```
//!
//! A loop over lanes is a way to spell a vector operation, so neither `-Os` nor a ban on unrolling keeps it rolled.

use std::ffi::CStr;

use super::{
    NO_UNROLLING, Outcome, SimpleLoop, erase_unneeded,
    flatten::Flattening,
    overlap,
    turns::{Stores, Turns},
};
use crate::{
    llvm::{Block, Function, Intrinsic, Loop, Opcode, Value},
    pass::vectorize::{
        derived::{Derived, slot_of},
        refusal::Reason,
        table::Tables,
        vectors::{is_vector, lane_index},
    },
    target::Target,
};

/// The most turns of a loop over lanes, and the most instructions that they may come to.
const MOST_LANES: usize = 1024;
const MOST_LANE_WORK: usize = 1 << 14;
/// The same for a loop that works on whole vectors.
const MOST_TURNS: usize = 8;
const MOST_VECTOR_WORK: usize = 1024;
/// The most turns of a loop that decodes the scales of a block.
const MOST_SCALES: usize = 16;

/// Marks the loop that stays for buffers that overlap.
const FALLBACK: &CStr = c"lanepack.overlap";

/// The instruction that makes this a loop over lanes: it picks a lane, of a vector or of its copy on the stack, by an
/// index that is not packed data itself.
pub fn lane_access<'m>(found: &Loop<'m>, derived: &Derived<'m>) -> Option<Value<'m>> {
    found.instructions().find(|&instruction| {
        let index = lane_index(instruction).or_else(|| {
            slot_of(instruction).filter(|&slot| derived.contains(slot))?;
            instruction.variable_index().map(|(index, _)| index)
        });
        index.is_some_and(|index| index.is_instruction() && !derived.contains(index))
    })
}

/// Whether a loop computes on whole vectors, and does not only pick lanes from them or put lanes in them.
fn has_vector_work(found: &Loop) -> bool {
    let varies = |value: Value| value.is_instruction() && found.blocks.contains(&value.block());
    let moves_lanes = |value: Value| {
        use Opcode::*;
        matches!(value.opcode(), Some(InsertElement | Phi | Select))
            || !value.operands().any(|operand| varies(operand) && !operand.is(Load))
    };
    found.instructions().any(|instruction| is_vector(instruction.ty()) && !moves_lanes(instruction))
}

/// Unrolls the loops that should be, and tells whether there were any.
pub fn unroll<'m>(function: Function<'m>, target: Target, unrolls_short_loops: bool) -> bool {
    super::rewrite_each(function, target, |tables, found| {
        let Some(count) = turns_to_unroll(tables, found, unrolls_short_loops) else { return Outcome::Untouched };
        if let Some(simple) = SimpleLoop::of(found) {
            unroll_simple(tables, simple, count);
            return Outcome::Changed;
        }
        if found.blocks.len() == 1 {
            return Outcome::Untouched;
        }
        let is_over_lanes = is_over_lanes(tables, found);
        // Masked accesses pay only for lanes. A short loop mostly branches on its counter, which unrolling folds.
        let flattening = Flattening::of(tables, found, count);
        if let Some(flattening) = flattening.filter(|flat| is_over_lanes || !flat.has_masked_accesses()) {
            flattening.apply();
            return Outcome::Changed;
        }
        let is_unrolled =
            !is_over_lanes && can_copy(found) && tables.analyses.unroll_fully(found.header(), count as u32);
        if is_unrolled { Outcome::Changed } else { Outcome::Untouched }
    })
}

fn turns_to_unroll<'m>(tables: Tables<'_, 'm>, found: &Loop<'m>, unrolls_short_loops: bool) -> Option<usize> {
    if is_over_lanes(tables, found) {
        return turns_over_lanes(tables, found).ok();
    }
    let is_packed_work = |instruction: Value<'m>| is_vector(instruction.ty()) && tables.derived.contains(instruction);
    let is_allowed = unrolls_short_loops
        && !found.is_unrolling_disabled
        && !found.is_unrolling_forced
        && !tables.analyses.function.is_optimized_for_size();
    if !is_allowed {
        return None;
    }
    let most_turns = if !found.instructions().any(is_packed_work) {
        fills_scales(found, tables.derived).then_some(MOST_SCALES)?
    } else if lane_access(found, tables.derived).is_some() {
        MOST_LANES
    } else {
        MOST_TURNS
    };
    constant_turns(tables, found)
        .filter(|&count| count <= most_turns && count * found.instructions().count() <= MOST_VECTOR_WORK)
}

fn can_copy(found: &Loop) -> bool {
    found.preheader.is_some() && found.instructions().all(|instruction| instruction.effects().is_duplicable)
}

/// Whether a loop fills a local array whose entries then meet packed data. Unrolled, it keeps them in registers.
fn fills_scales<'m>(found: &Loop<'m>, derived: &Derived<'m>) -> bool {
    const MOST_VALUES: usize = 256;
    let stores = found.instructions().filter(|instruction| instruction.is(Opcode::Store));
    let mut reached: Vec<Value> = stores.filter_map(|store| slot_of(store.operand(1))).collect();
    reached.retain(|&slot| !derived.contains(slot));
    for step in 0..MOST_VALUES {
        let Some(&value) = reached.get(step) else { break };
        if derived.contains(value) {
            return true;
        }
        reached.extend(value.users().take(MOST_VALUES - step));
    }
    false
}

fn is_over_lanes<'m>(tables: Tables<'_, 'm>, found: &Loop<'m>) -> bool {
    !found.is_vectorizing_disabled && lane_access(found, tables.derived).is_some() && !has_vector_work(found)
}

fn constant_turns<'m>(tables: Tables<'_, 'm>, found: &Loop<'m>) -> Option<usize> {
    let backedges = tables.analyses.backedge_count(found.header()).filter(|count| count.as_constant().is_some())?;
    Some(backedges.maximum().min(u32::MAX.into()) as usize + 1).filter(|_| found.exit.is_some())
}

fn turns_over_lanes<'m>(tables: Tables<'_, 'm>, found: &Loop<'m>) -> Result<usize, Reason> {
    let count = constant_turns(tables, found).ok_or(Reason::VariableCount)?;
    if found.latch.is_some_and(|latch| latch.terminator().has_loop_hint(FALLBACK)) {
        return Err(Reason::Overlap);
    }
    if count > MOST_LANES || count * found.instructions().count() > MOST_LANE_WORK {
        return Err(Reason::LongLoop);
    }
    // Lanes at constant places are faster even where they stay scalar, but that is plain unrolling.
    let must_shrink = found.is_unrolling_disabled || tables.analyses.function.is_optimized_for_size();
    for instruction in found.instructions() {
        match tables.read(instruction) {
            Some(Err(reason)) if must_shrink => return Err(reason),
            _ if is_opaque(instruction) => return Err(Reason::Unvectorizable),
            _ => {}
        }
    }
    Ok(count)
}

/// Whether an instruction is a call or an access that no vector operation could stand for.
fn is_opaque(instruction: Value) -> bool {
    let is_marker =
        matches!(instruction.intrinsic(), Some(Intrinsic::Assume | Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd));
    match instruction.opcode() {
        Some(Opcode::Load | Opcode::Store) => !instruction.is_simple_access(),
        Some(Opcode::Call) => !(instruction.is_lanewise() || is_marker || instruction.effects().declares_scope),
        _ => !instruction.effects().is_duplicable,
    }
}

/// Why a loop over lanes is still there, if this is one.
pub fn refusal<'m>(tables: Tables<'_, 'm>, found: &Loop<'m>) -> Option<(Value<'m>, Reason)> {
    let access = lane_access(found, tables.derived).filter(|_| found.is_innermost && is_over_lanes(tables, found))?;
    Some((access, turns_over_lanes(tables, found).err().unwrap_or(Reason::Branches)))
}

fn unroll_simple<'m>(tables: Tables<'_, 'm>, simple: SimpleLoop<'m>, count: usize) {
    let SimpleLoop { preheader, body, exit } = simple;
    // A check is no use while the lanes depend on an outer loop, which a second copy of this one would keep rolled.
    let is_constant_in_each_turn = |index: Value<'m>| {
        let start_and_step = tables.analyses.evolution(index).and_then(|index| index.start_and_step(body));
        start_and_step.is_none_or(|(start, _)| start.as_constant().is_some())
    };
    let indices: Vec<Value> = body.instructions().filter_map(lane_index).filter(|index| !index.is_constant()).collect();
    let may_check = !indices.is_empty() && indices.into_iter().all(is_constant_in_each_turn);
    let checks = overlap::checks(tables, simple, count).filter(|checks| checks.is_empty() || may_check);

    let backedges = tables.analyses.function.module().context().int(64).constant(count as u64 - 1);
    let guard = checks
        .as_ref()
        .filter(|checks| !checks.is_empty())
        .map(|checks| checks.emit(preheader.terminator(), count, backedges));
    let straight = body.insert_before(exit, body.terminator());
    let stores = if checks.is_some() { Stores::Last } else { Stores::InTheirTurn };
    let turns = Turns::copy(simple, count, stores, straight.terminator(), |phi| simple.start(phi));
    for phi in exit.phis() {
        phi.add_incoming(turns.last(phi.incoming_from(body)), straight);
    }
    erase_unneeded(straight);

    if let Some(guard) = guard {
        preheader.end_with_branch(guard, straight, body).weigh_branch(super::LIKELY, 1);
        [FALLBACK, NO_UNROLLING].into_iter().for_each(|hint| body.terminator().set_loop_hint(hint, true));
    } else {
        preheader.end_with_jump(straight);
        Block::erase_all(&[body]);
        exit.merge_into_predecessor();
        straight.merge_into_predecessor();
    }
}

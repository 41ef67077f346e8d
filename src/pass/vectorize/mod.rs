//! Work on loops and scalars that makes longer vectors of them, in plain IR, before the lowering.
//!
//! - [`loops::lanes`] unrolls loops over lanes, and the [packer](pack) makes vector operations and lookups of them.
//! - [`loops::whole_turns`] splits a loop that tests for its tail in each turn.
//! - [`loops::join`] makes one turn of several, with the same packer.
//! - [`loops::counters`] accumulates small terms in narrow lanes, and [`loops::extremes`] minima and maxima.
//! - [`loops::float_sums`] moves the horizontal step of a float sum out of its loop.
//!
//! Only functions with packed data are touched.

mod derived;
mod gathers;
pub mod halves;
mod loops;
mod pack;
mod reduction;
mod refusal;
mod shifted_fields;
mod table;
mod vectors;

pub use loops::unroll::mark_short_loops;
pub use refusal::{Reason, Refusal};

use super::{Catalogs, builtins, lift};
use crate::{
    llvm::{Analyses, Builder, Function, Intrinsic, Opcode, Value, pipeline::Pass},
    target::Target,
};
use derived::{Derived, is_packed};
use pack::{Packer, Phase};
use table::Tables;
use vectors::lane_index;

/// The target of a function that is optimized and has packed data. Any other is none of this module's business.
fn target_of(function: Function, catalogs: &mut Catalogs) -> Option<Target> {
    if function.is_declaration() || !function.is_optimized() {
        return None;
    }
    let packed: Vec<Value> = function.parameters().chain(function.instructions()).filter(is_packed).collect();
    let target = packed.first().map(|_| catalogs.of(function).target)?;
    (packed.into_iter().any(builtins::is_builtin) || lift::has_work(function, target)).then_some(target)
}

/// Keeps loops over lanes, and the tables that lanes index, from being taken apart by LLVM's optimizer.
pub fn protect(function: Function) -> bool {
    if !function.instructions().any(has_variable_index) || target_of(function, &mut Catalogs::default()).is_none() {
        return false;
    }
    // VectorCombine would load the entries one by one, and so forget that all of the table is there.
    let derived = Derived::within(function);
    let is_table = |&load: &Value| {
        let indexes = |user: Value| user.is(Opcode::ExtractElement) && derived.contains(user.operand(1));
        load.is(Opcode::Load)
            && load.users().any(|user| indexes(user) && user.operand(0) == load && user.block() == load.block())
    };
    let tables: Vec<Value> = function.instructions().filter(is_table).collect();
    for &load in &tables {
        let frozen = Builder::before(load.next().expect("a load ends no block")).freeze(load);
        load.replace_uses_with(frozen);
        frozen.set_operand(0, load);
    }
    loops::hold::lane_loops(function) | !tables.is_empty()
}

fn has_variable_index(instruction: Value) -> bool {
    lane_index(instruction).is_some_and(|index| !index.is_constant())
        || derived::slot_of(instruction).is_some() && instruction.variable_index().is_some()
}

/// Makes vectors of loops over lanes while LLVM's optimizer can still tidy up after that. Tells whether it changed any.
pub fn before_vectorizers(function: Function) -> bool {
    let released = loops::hold::release(function);
    let Some(target) = target_of(function, &mut Catalogs::default()) else { return released };
    vectorize_lanes(function, target, true);
    simplify_turns(function, target);
    if target.vector_bits.is_some() {
        // LLVM's SLP vectorizer would give each total of a sum a horizontal step of its own.
        lift::combine_sums(function);
    }
    loops::hold::vector_loops(function);
    true
}

/// All that precedes the lowering of a function. Tells whether it may have changed.
pub fn before_lowering(function: Function, catalogs: &mut Catalogs, unrolls: bool) -> bool {
    let released = loops::hold::release(function);
    let Some(target) = target_of(function, catalogs) else { return released };
    vectorize_lanes(function, target, unrolls);
    simplify_turns(function, target);
    if target.vector_bits.is_some() {
        shifted_fields::rewrite(function, target);
        loops::extremes::narrow(function, target);
        loops::float_sums::vectorize(function, target);
        if unrolls && !function.is_optimized_for_size() {
            // Joined turns would give each total of a sum a tree of additions of its own.
            lift::combine_sums(function);
            loops::join::join(function, target);
            loops::counters::narrow(function, target);
        }
    }
    loops::fold_exit_phis(function);
    pack_blocks(function, target, Phase::Late);
    true
}

fn vectorize_lanes(function: Function, target: Target, unrolls_short_loops: bool) {
    let has_slots = || function.instructions().any(|found| found.is(Opcode::Alloca));
    if function.instructions().any(has_variable_index) && function.has_loops_to_analyze() {
        // A front end's raw loops keep their counters on the stack, and test them first.
        if has_slots() {
            function.run(Pass::PromoteSlots);
        }
        function.run(Pass::RotateLoops);
    }
    // Once its lanes are vectors, a loop around them may be short enough to unroll too.
    for _ in 0..2 {
        let unrolled = loops::lanes::unroll(function, target, unrolls_short_loops);
        loops::fold_exit_phis(function);
        // Arrays on the stack are packed first, so that they become vectors and not a scalar for each lane.
        if (pack_blocks(function, target, Phase::Early) || unrolled) && has_slots() {
            function.run(Pass::PromoteSlots);
            pack_blocks(function, target, Phase::Early);
        }
        if !unrolled {
            break;
        }
    }
}

/// Takes out of each loop's turns the tests and the arithmetic that only its first or last one needs.
fn simplify_turns(function: Function, target: Target) {
    if !function.is_optimized_for_size() {
        loops::whole_turns::split(function, target);
    }
    loops::invariants::hoist(function);
}

fn pack_blocks(function: Function, target: Target, phase: Phase) -> bool {
    let mut changed = false;
    for (block, _) in function.blocks_in_order() {
        changed |= pack::simplify_lane_accesses(block);
    }
    let Some(analyses) = &Analyses::of(function) else { return changed };
    changed |= gathers::rewrite(Tables { analyses, derived: &Derived::within(function), target });
    changed | Packer::pack_function(Tables { analyses, derived: &Derived::within(function), target }, phase)
}

/// The loops over lanes and the reads of tables that [`before_lowering`] has left, and why.
pub fn refusals<'m>(function: Function<'m>, target: Target) -> Vec<Refusal<'m>> {
    let Some(analyses) = Analyses::of(function) else { return Vec::new() };
    let tables = Tables { analyses: &analyses, derived: &Derived::within(function), target };
    let read = |instruction: Value<'m>| {
        let is_gather = instruction.intrinsic() == Some(Intrinsic::MaskedGather);
        let read = if is_gather { gathers::read(tables, instruction) } else { tables.read(instruction) };
        Some(Refusal { instruction, reason: read?.err()?, blocks: Vec::new() })
    };
    let instructions: Vec<Value> =
        function.blocks_in_order().into_iter().flat_map(|(block, _)| block.instructions()).collect();
    let refused_loops = analyses.loops().into_iter().filter_map(|found| {
        let (instruction, reason) = loops::lanes::refusal(tables, &found)?;
        Some(Refusal { instruction, reason, blocks: found.blocks })
    });
    refused_loops.chain(instructions.into_iter().filter_map(read)).collect()
}

//! Rewrites of innermost loops. Each copies the turns of a loop, and leaves the copies to the packer.

mod accumulators;
pub mod counters;
pub mod extremes;
mod factor;
mod flatten;
pub mod float_sums;
pub mod hold;
pub mod invariants;
pub mod join;
pub mod lanes;
mod masked;
mod overlap;
mod turns;
pub mod unroll;
pub mod whole_turns;

use std::ffi::CStr;

use rustc_hash::FxHashSet;

use super::{derived::Derived, table::Tables};
use crate::{
    llvm::{Analyses, Block, Builder, Function, Loop, Opcode, Value, pipeline::Pass},
    pass::prepare::lanes::resize,
    target::Target,
};

/// The most loops of a function that one rewrite changes. Each change costs a new analysis of the whole function.
const MOST_CHANGES: usize = 64;

/// The odds that a fast path is taken.
const LIKELY: u32 = 127;

const NO_UNROLLING: &CStr = c"llvm.loop.unroll.disable";

/// An innermost loop of one block, with one way in and one way out.
#[derive(Clone, Copy)]
struct SimpleLoop<'m> {
    preheader: Block<'m>,
    body: Block<'m>,
    exit: Block<'m>,
}

impl<'m> SimpleLoop<'m> {
    fn of(found: &Loop<'m>) -> Option<SimpleLoop<'m>> {
        let [body] = found.blocks[..] else { return None };
        let simple = SimpleLoop { preheader: found.preheader?, body, exit: found.exit? };
        body.instructions().all(|instruction| instruction.effects().is_duplicable).then_some(simple)
    }

    fn contains(self, value: Value<'m>) -> bool {
        value.is_instruction() && value.block() == self.body
    }

    /// The instructions of one turn, without the phis and the branch.
    fn work(self) -> Vec<Value<'m>> {
        let mut work: Vec<Value> = self.body.instructions().skip(self.body.phis().count()).collect();
        work.pop();
        work
    }

    /// Inserts one less than the number of turns, in the preheader and in at least 32 bits, if it is known there.
    fn backedges(self, analyses: &Analyses<'m>) -> Option<Value<'m>> {
        let end = self.preheader.terminator();
        let count = analyses.backedge_count(self.body).filter(|count| count.is_available_before(end))?;
        let bits = count.ty().int_bits().filter(|&bits| bits <= 64)?;
        Some(resize(&Builder::before(end), count.expand_before(end), bits.max(32), false))
    }

    /// Inserts at the start of the exit.
    fn after(self) -> Builder<'m> {
        Builder::before(
            self.exit.instructions().find(|found| !found.is(Opcode::Phi)).expect("a block has a terminator"),
        )
    }

    /// Gives the code after the loop another value, made [there](Self::after), in place of one from its last turn.
    fn replace_result(self, old: Value<'m>, new: Value<'m>) {
        for phi in self.exit.phis().filter(|phi| phi.operand(0) == old).collect::<Vec<_>>() {
            phi.replace_uses_with(new);
            phi.erase();
        }
    }

    /// What a phi is in the first turn.
    fn start(self, phi: Value<'m>) -> Value<'m> {
        phi.incoming_from(self.preheader)
    }

    /// What a phi is in the next turn.
    fn next(self, phi: Value<'m>) -> Value<'m> {
        phi.incoming_from(self.body)
    }
}

/// What a rewrite did with a loop.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Outcome {
    Untouched,
    /// The analyses are out of date.
    Changed,
}

/// Offers each innermost loop to a rewrite until that changes none, and tells whether it changed any.
///
/// A rewrite must decline the loops that it has made or dealt with.
fn rewrite_each<'m>(
    function: Function<'m>,
    target: Target,
    mut rewrite: impl FnMut(Tables<'_, 'm>, &Loop<'m>) -> Outcome,
) -> bool {
    for changes in 0..MOST_CHANGES {
        if !function.has_loops_to_analyze() {
            return changes > 0;
        }
        function.run(Pass::SimplifyLoops);
        let Some(analyses) = &Analyses::of(function) else { return changes > 0 };
        let tables = Tables { analyses, derived: &Derived::within(function), target };
        let loops = analyses.loops();
        if !loops.iter().any(|found| found.is_innermost && rewrite(tables, found) == Outcome::Changed) {
            return changes > 0;
        }
    }
    true
}

/// Removes the phis with one input that the rewrites put at the exits of loops.
pub fn fold_exit_phis(function: Function) {
    let is_idle = |phi: &Value| matches!(phi.incoming().take(2).collect::<Vec<_>>()[..], [(_, from)] if from.terminator().is(Opcode::Br));
    let phis = function.blocks_in_order().into_iter().flat_map(|(block, _)| block.phis());
    for phi in phis.filter(is_idle).collect::<Vec<_>>() {
        phi.replace_uses_with(phi.operand(0));
        phi.erase();
    }
}

/// Erases the instructions of a block that nothing needs, and phis that only feed themselves.
fn erase_unneeded(block: Block) {
    let instructions: Vec<Value> = block.instructions().collect();
    let is_root = |found: &Value| !found.effects().is_removable || found.users().any(|user| user.block() != block);
    let mut pending: Vec<Value> = instructions.iter().copied().filter(is_root).collect();
    let mut needed: FxHashSet<Value> = pending.iter().copied().collect();
    while let Some(user) = pending.pop() {
        pending.extend(
            user.operands()
                .filter(|&operand| operand.is_instruction() && operand.block() == block && needed.insert(operand)),
        );
    }
    let unneeded: Vec<Value> = instructions.into_iter().filter(|found| !needed.contains(found)).collect();
    Value::erase_together(&unneeded);
}

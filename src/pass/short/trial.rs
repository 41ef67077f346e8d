//! Prices a small region exactly: a copy of it is lowered in each way, and LLVM's code generator compiles them all.
//!
//! No estimate knows what the back end folds, or when it spills. A trial takes milliseconds, so a region is tried only
//! if it is small, and equal regions are tried once.

use rustc_hash::FxHashMap;

use super::{Strategy, regions::Region};
use crate::{
    llvm::{
        Function, Opcode, Value,
        scratch::{Outline, Scratch},
    },
    target::{Architecture, Target},
};

/// The most instructions in a region that is tried.
const MOST_INSTRUCTIONS: usize = 8;

/// The trials of one module.
#[derive(Default)]
pub struct Trials {
    scratch: Option<Scratch>,
    winners: FxHashMap<(Outline, Vec<Strategy>), Option<Strategy>>,
}

/// Whether a region is small, and the same when it stands alone.
pub fn can_try(region: &Region, target: Target) -> bool {
    let block = region.instructions[0].0.block();
    matches!(target.architecture, Architecture::X86 | Architecture::AArch64 | Architecture::RiscV)
        && region.instructions.len() <= MOST_INSTRUCTIONS
        && block.function().is_optimized()
        && region.instructions.iter().all(|(member, _)| member.block() == block && !member.is(Opcode::Phi))
}

/// A region with the loads and stores of the scalars that it takes and gives, since back ends fold extensions into them.
fn with_scalar_accesses<'m>(region: &Region<'m>) -> Vec<Value<'m>> {
    let members: Vec<Value> = region.instructions.iter().map(|&(instruction, _)| instruction).collect();
    let accesses =
        |value: Value, opcode| value.is(opcode) && value.is_simple_access() && value.block() == members[0].block();
    let is_scalar = |value: &Value| value.ty().int_bits().is_some();
    let operands = members.iter().flat_map(|member| member.operands()).filter(is_scalar);
    let loads = operands.filter(|&operand| accesses(operand, Opcode::Load));
    let sole_users = members.iter().copied().filter(is_scalar).filter_map(Value::sole_user);
    let stores = sole_users.filter(|&user| accesses(user, Opcode::Store));
    loads.chain(members.iter().copied()).chain(stores).collect()
}

impl Trials {
    /// The first of the strategies that gives the fewest instructions, unless the back end compiles none.
    pub(super) fn shortest(
        &mut self,
        region: &Region,
        strategies: &[Strategy],
        lower: &dyn Fn(Function<'_>, Strategy) -> bool,
    ) -> Option<Strategy> {
        if self.scratch.is_none() {
            self.scratch = Scratch::for_target_of(region.instructions[0].0.block().function().module());
        }
        let scratch = self.scratch.as_ref()?;
        let outline = scratch.outline(&with_scalar_accesses(region))?;
        *self.winners.entry((outline, strategies.to_vec())).or_insert_with_key(|(outline, _)| {
            // Several strategies often give the same IR.
            let mut lengths = FxHashMap::default();
            let measure = |&strategy: &Strategy| {
                let lowered = scratch.rewrite(outline, |copy| lower(copy, strategy))?;
                let length = *lengths.entry(lowered).or_insert_with_key(|lowered| scratch.length(lowered));
                Some((length?, strategy))
            };
            strategies.iter().filter_map(measure).min_by_key(|&(length, _)| length).map(|(_, strategy)| strategy)
        })
    }
}

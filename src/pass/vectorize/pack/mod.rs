//! The packer: like operations on several values become one operation on a longer vector.
//!
//! This is superword-level parallelism, in which a scalar is a vector of one lane. A *bundle* is a list of values of one
//! type, and packing it gives the vector of all their lanes. The packer starts from a *seed*, a bundle whose values end
//! up together anyway, and packs the bundles of their operands in turn.
//!
//! ```text
//! %a0 = extractelement %v, 1     %a1 = extractelement %v, 0        %a = shufflevector %v, poison, <1, 0>
//! %b0 = add i4 %a0, 3            %b1 = add i4 %a1, 5               %r = add <2 x i4> %a, <3, 5>
//! %r0 = insertelement _, %b0, 0  %r  = insertelement %r0, %b1, 1
//! ```
//!
//! Each seed's vector code is built beside the old code, and kept only if it costs less than what it leaves unused.

mod bit_fields;
mod bundle;
mod chains;
mod cost;
mod inserts;
mod kind;
mod memory;
mod stores;
mod sums;

use rustc_hash::{FxHashMap, FxHashSet};

pub use bundle::group_by;
pub use chains::Link;
pub use inserts::simplify_lane_accesses;
pub use kind::plain_access;

use super::table::Tables;
use crate::llvm::{Block, Opcode, Value};
use kind::Likeness;

/// The fewest scalars that make a seed, and the most.
const FEWEST_SCALARS: usize = 4;
const MOST_SCALARS: usize = 1024;

/// How many values the packer may look at for each instruction of the function, which keeps its time linear.
const STEPS_PER_INSTRUCTION: usize = 64;

/// The room between the positions of two instructions, for those that are added.
const GAP: u64 = 1 << 32;

/// How soon the lowering follows.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Phase {
    /// LLVM's optimizer comes first, and would undo whatever ends in extracts.
    Early,
    Late,
}

pub struct Packer<'a, 'm> {
    tables: Tables<'a, 'm>,
    /// The order of the reachable instructions. Those of a seed that is still on trial have no entry.
    positions: FxHashMap<Value<'m>, u64>,
    kinds: FxHashMap<Value<'m>, Likeness<'a, 'm>>,
    /// The vector of each bundle that has been packed for use in a block.
    packed: FxHashMap<(Block<'m>, Vec<Value<'m>>), Value<'m>>,
    /// The bundles packed for the seed on trial.
    on_trial: Vec<(Block<'m>, Vec<Value<'m>>)>,
    loads: memory::LoadIndex<'a, 'm>,
    /// What the kept seeds left unused. It is erased at the end, so that no handle above dangles.
    unused: FxHashSet<Value<'m>>,
    steps_left: usize,
    /// Whether bundles are the copies of one instruction in several turns, all of whose users are packed too.
    joins_turns: bool,
    changed: bool,
}

impl<'a, 'm> Packer<'a, 'm> {
    fn new(tables: Tables<'a, 'm>, joins_turns: bool) -> Packer<'a, 'm> {
        let blocks = tables.analyses.function.blocks_in_order().into_iter();
        let instructions = blocks.flat_map(|(block, _)| block.instructions());
        let positions: FxHashMap<Value, u64> = instructions.zip((1..).map(|number: u64| number * GAP)).collect();
        let steps_left = if joins_turns { usize::MAX } else { STEPS_PER_INSTRUCTION * positions.len() };
        let (kinds, packed, on_trial, loads, unused) = Default::default();
        Packer { tables, positions, kinds, packed, on_trial, loads, unused, steps_left, joins_turns, changed: false }
    }

    /// Packs each seed that pays, in the blocks that work on packed data. Tells whether any did.
    pub fn pack_function(tables: Tables<'a, 'm>, phase: Phase) -> bool {
        let mut packer = Packer::new(tables, false);
        for (block, _) in tables.analyses.function.blocks_in_order() {
            let instructions: Vec<Value> = block.instructions().collect();
            if instructions.iter().any(|&found| tables.derived.contains(found) || found.is(Opcode::InsertElement)) {
                packer.pack_block(&instructions, phase);
            }
        }
        packer.finish()
    }

    /// A packer for the bundles that [`Packer::join`] is given.
    pub fn for_turns(tables: Tables<'a, 'm>) -> Packer<'a, 'm> {
        Packer::new(tables, true)
    }

    /// Packs the copies of one value, whatever that costs. Each `point` comes no earlier than the last.
    pub fn join(&mut self, copies: &[Value<'m>], point: Value<'m>) -> Value<'m> {
        let vector = self.pack(copies, point, 0);
        let made = self.made_for(&[vector]);
        self.keep(&made);
        vector
    }

    fn pack_block(&mut self, instructions: &[Value<'m>], phase: Phase) {
        let mut runs = self.runs_of_stores(instructions, phase);
        for &instruction in instructions {
            if self.steps_left == 0 {
                break;
            }
            if let Some(run) = runs.remove(&instruction) {
                self.pack_stores(&run);
            } else if !self.unused.contains(&instruction) && self.live_users(instruction).next().is_some() {
                self.pack_inserts(instruction);
                self.pack_sum(instruction);
                self.pack_chain(instruction, phase);
            }
        }
    }

    /// Erases what the seeds left unused, and tells whether anything changed.
    pub fn finish(self) -> bool {
        let (stores, mut values): (Vec<Value>, Vec<Value>) =
            self.unused.into_iter().partition(|found| found.is(Opcode::Store));
        values.extend(self.packed.into_values());
        stores.into_iter().for_each(Value::erase);
        Value::erase_unused(&values);
        self.changed
    }

    /// Whether there is time left for this many steps.
    fn spend(&mut self, steps: usize) -> bool {
        self.steps_left = self.steps_left.saturating_sub(steps);
        self.steps_left > 0
    }

    fn live_users(&self, value: Value<'m>) -> impl Iterator<Item = Value<'m>> {
        value.users().filter(|user| !self.unused.contains(user))
    }

    /// The only user of an instruction, if that is in the same block and uses it once.
    fn sole_user(&self, value: Value<'m>) -> Option<Value<'m>> {
        let mut users = self.live_users(value);
        let user = users.next().filter(|_| value.is_instruction() && users.next().is_none())?;
        (user.block() == value.block()).then_some(user)
    }

    /// Replaces a seed's root with the value that was built for it, if that pays or is known to.
    fn replace_if(&mut self, root: Value<'m>, replacement: Value<'m>, is_known_to_pay: bool) {
        let made = self.made_for(&[replacement]);
        let unused = self.left_unused(&[root], Some(replacement));
        if is_known_to_pay || self.pays(&made, &unused) {
            self.keep(&made);
            root.replace_uses_with(replacement);
            self.unused.extend(unused);
        } else {
            self.discard(&made);
        }
    }

    /// The instructions of the seed on trial that some results need, each after all that use it.
    fn made_for(&self, results: &[Value<'m>]) -> Vec<Value<'m>> {
        let (mut order, mut seen) = (Vec::new(), FxHashSet::default());
        let mut pending: Vec<(Value, bool)> = results.iter().map(|&result| (result, false)).collect();
        while let Some((value, is_done)) = pending.pop() {
            if is_done {
                order.push(value);
            } else if value.is_instruction() && !self.positions.contains_key(&value) && seen.insert(value) {
                pending.push((value, true));
                pending.extend(value.operands().map(|operand| (operand, false)));
            }
        }
        order.reverse();
        order
    }

    /// The roots, and the instructions that nothing else needs, once `kept` has taken over the roots' uses.
    fn left_unused(&mut self, roots: &[Value<'m>], kept: Option<Value<'m>>) -> Vec<Value<'m>> {
        let (mut unused, mut uses_left) = (roots.to_vec(), FxHashMap::default());
        let mut next = 0;
        while let Some(&user) = unused.get(next) {
            next += 1;
            for operand in user.operands().filter(|&operand| operand.is_instruction() && Some(operand) != kept) {
                let uses = uses_left.entry(operand).or_insert_with(|| self.live_users(operand).count());
                *uses -= 1;
                if *uses == 0 && !operand.is(Opcode::Phi) && operand.effects().is_removable {
                    unused.push(operand);
                }
            }
        }
        self.spend(unused.len() + uses_left.values().sum::<usize>());
        unused
    }

    /// Ends the trial of a seed by numbering its instructions, and those of all its bundles.
    fn keep(&mut self, made: &[Value<'m>]) {
        let vectors: Vec<Value> = self.on_trial.drain(..).map(|key| self.packed[&key]).collect();
        for instruction in self.made_for(&[made, &vectors].concat()) {
            // New instructions lie in runs, and each takes its number from the one before it.
            let run = std::iter::successors(Some(instruction), |found| found.previous());
            let unnumbered: Vec<Value> = run.take_while(|found| !self.positions.contains_key(found)).collect();
            for &found in unnumbered.iter().rev() {
                let block_start = || {
                    found
                        .block()
                        .instructions()
                        .find_map(|later| self.positions.get(&later))
                        .map(|first| first - GAP / 2)
                };
                let position =
                    found.previous().map(|previous| self.positions[&previous] + 1).or_else(block_start).unwrap_or(0);
                self.positions.insert(found, position);
            }
        }
        self.changed = true;
    }

    /// Ends the trial of a seed by erasing them.
    fn discard(&mut self, made: &[Value<'m>]) {
        let vectors: Vec<Value> = self.on_trial.drain(..).filter_map(|key| self.packed.remove(&key)).collect();
        for instruction in self.made_for(&[made, &vectors].concat()) {
            if instruction.users().next().is_none() {
                instruction.erase();
            }
        }
    }
}

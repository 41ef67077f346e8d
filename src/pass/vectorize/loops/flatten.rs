//! If-conversion: the branches in a loop's body become selects, and the body one block.
//!
//! ```text
//!       br i1 %c, label %then, label %join
//! then: %y = add i8 %x, 1                            %y = add i8 %x, 1
//! join: %r = phi [ %y, %then ], [ %x, %head ]        %r = select i1 %c, i8 %y, i8 %x
//! ```

use rustc_hash::FxHashMap;

use super::{
    SimpleLoop,
    masked::{self, Guarded},
};
use crate::{
    llvm::{Block, Builder, Loop, Opcode, Predicate, Value, inspect},
    pass::vectorize::table::{Table, Tables},
};

/// The most blocks, and the most edges out of one of them.
const MOST_BLOCKS: usize = 80;

/// A loop whose every instruction can be made safe to run in every turn.
pub struct Flattening<'a, 'm> {
    tables: Tables<'a, 'm>,
    blocks: Vec<Block<'m>>,
    /// What the loop becomes.
    simple: SimpleLoop<'m>,
    count: usize,
    /// The loads and stores under a condition that become masked ones.
    guarded_accesses: Vec<Value<'m>>,
    /// The reads of tables under a condition, each with its index. As reads of a vector they cannot fault.
    guarded_reads: Vec<(Value<'m>, Table<'a, 'm>, Value<'m>)>,
}

impl<'a, 'm> Flattening<'a, 'm> {
    /// For an innermost loop of `count` turns that leaves only from its latch.
    pub fn of(tables: Tables<'a, 'm>, found: &Loop<'m>, count: usize) -> Option<Flattening<'a, 'm>> {
        let blocks = found.blocks.clone();
        let simple = SimpleLoop { preheader: found.preheader?, body: found.header(), exit: found.exit? };
        if blocks.len() > MOST_BLOCKS || blocks.last().copied() != found.latch {
            return None;
        }
        let numbers: FxHashMap<Block, usize> = blocks.iter().copied().zip(0..).collect();
        let (mut guarded_reads, mut guarded_accesses, mut furthest) = (Vec::new(), Vec::new(), 0);
        for (number, &block) in blocks.iter().enumerate().take(blocks.len() - 1) {
            let (branch, is_conditional) = (block.terminator(), furthest > number);
            let successors = inspect::successors(branch);
            let goes_forward = successors.iter().all(|next| numbers.get(next).is_some_and(|&next| next > number));
            if !(branch.is(Opcode::Br) || branch.is(Opcode::Switch)) || !goes_forward || successors.len() > MOST_BLOCKS
            {
                return None;
            }
            furthest = successors.iter().map(|next| numbers[next]).fold(furthest, usize::max);
            let is_risky =
                |found: &Value| *found != branch && !found.is(Opcode::Phi) && !found.effects().is_speculatable;
            for risky in block.instructions().filter(|_| is_conditional).filter(is_risky) {
                match tables.read(risky) {
                    Some(Ok((table, index))) if is_fixed(tables, found, risky, table) => {
                        guarded_reads.push((risky, table, index))
                    }
                    None if masked::is_consecutive(tables, found, risky) => guarded_accesses.push(risky),
                    _ if is_division(risky) => {}
                    _ => return None,
                }
            }
        }
        let is_safe = guarded_accesses.is_empty() || masked::may_leave(tables, found, &guarded_accesses);
        is_safe.then_some(Flattening { tables, blocks, simple, count, guarded_accesses, guarded_reads })
    }

    pub fn has_masked_accesses(&self) -> bool {
        !self.guarded_accesses.is_empty()
    }

    pub fn apply(self) {
        let Flattening { tables, simple, .. } = self;
        let addresses: Vec<Value> =
            self.guarded_accesses.iter().map(|&access| masked::first_address(tables, simple, access)).collect();
        // A later read's index may be an earlier read, so the later one is restated first.
        for &(read, table, index) in self.guarded_reads.iter().rev() {
            let (entries, builder) =
                (table.entries(tables.analyses, simple.preheader.terminator()), Builder::before(read));
            read.replace_uses_with(builder.extract_element(entries, table.low_bits(&builder, index)));
            read.erase();
        }

        let homes: Vec<Block> = self.guarded_accesses.iter().map(|access| access.block()).collect();
        let runs = self.move_into_header();
        self.erase_other_blocks();
        let guard = |((&access, first), home): ((&Value<'m>, Value<'m>), Block<'m>)| Guarded {
            access,
            first,
            condition: runs[&home],
        };
        let guarded: Vec<Guarded> = self.guarded_accesses.iter().zip(addresses).zip(homes).map(guard).collect();
        if !guarded.is_empty() {
            masked::rewrite(simple, self.count, &guarded);
        }
    }

    /// Moves the work of all blocks to the header, and gives the condition on which each other block ran.
    fn move_into_header(&self) -> FxHashMap<Block<'m>, Value<'m>> {
        let end = self.simple.body.terminator();
        let builder = &Builder::before(end);
        let (mut edges, mut conditions_of_blocks) =
            (FxHashMap::<Block, Vec<(Block, Value)>>::default(), FxHashMap::default());
        for (number, &block) in self.blocks.iter().enumerate() {
            let entries = edges.remove(&block).unwrap_or_default();
            let runs =
                entries.iter().map(|&(_, taken)| taken).reduce(|one, other| builder.binary(Opcode::Or, one, other));
            if let Some(runs) = runs {
                conditions_of_blocks.insert(block, runs);
                speculate(block, &entries, runs, end);
            }
            if number + 1 < self.blocks.len() {
                for (next, condition) in conditions(builder, block.terminator()) {
                    // A condition may be poison in a turn that does not reach it, which a select hides.
                    let taken = runs.map_or(condition, |runs| builder.select(runs, condition, runs.ty().zero()));
                    edges.entry(next).or_default().push((block, taken));
                }
            }
        }
        conditions_of_blocks
    }

    /// Gives the header the latch's branch.
    fn erase_other_blocks(&self) {
        let (header, latch) = (self.simple.body, self.blocks[self.blocks.len() - 1]);
        let old = header.terminator();
        Builder::before(old).copy(latch.terminator());
        old.erase();
        for phi in header.phis().chain(self.simple.exit.phis()) {
            phi.add_incoming(phi.incoming_from(latch), header);
        }
        Block::erase_all(&self.blocks[1..]);
    }
}

fn is_division(instruction: Value) -> bool {
    use Opcode::*;
    matches!(instruction.opcode(), Some(UDiv | SDiv | URem | SRem)) && instruction.ty().int_bits().is_some()
}

/// Moves a block's work to before `end`. It has edges in from other blocks, each with its condition.
fn speculate<'m>(block: Block<'m>, entries: &[(Block<'m>, Value<'m>)], runs: Value<'m>, end: Value<'m>) {
    let builder = &Builder::before(end);
    for phi in block.phis().collect::<Vec<_>>() {
        let choose = |others: Value<'m>, &(from, taken): &(Block<'m>, Value<'m>)| {
            builder.select(taken, phi.incoming_from(from), others)
        };
        phi.replace_uses_with(entries[1..].iter().fold(phi.incoming_from(entries[0].0), choose));
        phi.erase();
    }
    for instruction in block.instructions().filter(|&found| found != block.terminator()).collect::<Vec<_>>() {
        if is_division(instruction) && !instruction.effects().is_speculatable {
            instruction.set_operand(1, builder.select(runs, instruction.operand(1), instruction.ty().constant(1)));
        }
        instruction.speculate_before(end);
    }
}

/// Whether a table can be read once, before the loop.
fn is_fixed<'a, 'm>(tables: Tables<'a, 'm>, found: &Loop<'m>, read: Value<'m>, table: Table<'a, 'm>) -> bool {
    let leaves_alone = |other: Value<'m>| {
        !other.effects().writes || other.is(Opcode::Store) && !tables.analyses.may_ever_alias(read, other, false)
    };
    table.address(tables.analyses).is_none_or(|address| {
        found.preheader.is_some_and(|preheader| address.is_available_before(preheader.terminator()))
            && found.instructions().all(leaves_alone)
    })
}

/// Each edge out of a branch or a switch, with the condition on which it is taken.
fn conditions<'m>(builder: &Builder<'m>, branch: Value<'m>) -> Vec<(Block<'m>, Value<'m>)> {
    let (successors, always) = (inspect::successors(branch), builder.context().int(1).constant(1));
    let not = |condition: Value<'m>| builder.binary(Opcode::Xor, condition, always);
    if branch.is(Opcode::Br) {
        let conditions =
            if successors.len() == 1 { vec![always] } else { vec![branch.operand(0), not(branch.operand(0))] };
        return successors.into_iter().zip(conditions).collect();
    }
    let matches = |case: u32| builder.compare(Predicate::Eq, branch.operand(0), inspect::case_value(branch, case));
    let cases: Vec<Value> = (1..successors.len() as u32).map(matches).collect();
    let default = cases.iter().copied().reduce(|one, other| builder.binary(Opcode::Or, one, other)).map_or(always, not);
    successors.into_iter().zip([default].into_iter().chain(cases)).collect()
}

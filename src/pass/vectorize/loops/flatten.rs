//! If-conversion: the branches in a loop's body become selects, and the body one block.
//!
//! ```text
//!       br i1 %c, label %then, label %join
//! then: %y = add i8 %x, 1                            %y = add i8 %x, 1
//! join: %r = phi [ %y, %then ], [ %x, %head ]        %r = select i1 %c, i8 %y, i8 %x
//! ```

use rustc_hash::FxHashMap;

use crate::{
    llvm::{Block, Builder, Loop, Opcode, Predicate, Value, inspect},
    pass::vectorize::table::{Table, Tables},
};

/// The most blocks, and the most edges out of one of them.
const MOST_BLOCKS: usize = 80;

/// A loop whose every instruction can run in every turn.
pub struct Flattening<'a, 'm> {
    tables: Tables<'a, 'm>,
    blocks: Vec<Block<'m>>,
    preheader: Block<'m>,
    /// The reads of tables under a condition, each with its index. As reads of a vector they cannot fault.
    guarded_reads: Vec<(Value<'m>, Table<'a, 'm>, Value<'m>)>,
}

impl<'a, 'm> Flattening<'a, 'm> {
    /// For an innermost loop that leaves only from its latch.
    pub fn of(tables: Tables<'a, 'm>, found: &Loop<'m>) -> Option<Flattening<'a, 'm>> {
        let (blocks, preheader) = (found.blocks.clone(), found.preheader?);
        if blocks.len() > MOST_BLOCKS || found.exit.is_none() || blocks.last().copied() != found.latch {
            return None;
        }
        let numbers: FxHashMap<Block, usize> = blocks.iter().copied().zip(0..).collect();
        let (mut guarded_reads, mut furthest) = (Vec::new(), 0);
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
                let (table, index) = tables.read(risky)?.ok()?;
                if !is_fixed(tables, found, risky, table) {
                    return None;
                }
                guarded_reads.push((risky, table, index));
            }
        }
        Some(Flattening { tables, blocks, preheader, guarded_reads })
    }

    pub fn apply(self) {
        // A later read's index may be an earlier read, so the later one is restated first.
        for &(read, table, index) in self.guarded_reads.iter().rev() {
            let (entries, builder) =
                (table.entries(self.tables.analyses, self.preheader.terminator()), Builder::before(read));
            read.replace_uses_with(builder.extract_element(entries, table.low_bits(&builder, index)));
            read.erase();
        }

        let (header, latch) = (self.blocks[0], self.blocks[self.blocks.len() - 1]);
        let (end, mut edges) = (header.terminator(), FxHashMap::<Block, Vec<(Block, Value)>>::default());
        let builder = &Builder::before(end);
        let truth = |value: bool| builder.context().int(1).constant(value.into());
        for &block in &self.blocks {
            let entries = edges.remove(&block).unwrap_or_default();
            if block != header {
                for phi in block.phis().collect::<Vec<_>>() {
                    let choose = |others: Value<'m>, &(from, taken): &(Block<'m>, Value<'m>)| {
                        builder.select(taken, phi.incoming_from(from), others)
                    };
                    phi.replace_uses_with(entries[1..].iter().fold(phi.incoming_from(entries[0].0), choose));
                    phi.erase();
                }
                let work: Vec<Value> = block.instructions().filter(|&found| found != block.terminator()).collect();
                work.into_iter().for_each(|instruction| instruction.speculate_before(end));
            }
            if block != latch {
                let runs =
                    entries.iter().map(|&(_, taken)| taken).reduce(|one, other| builder.binary(Opcode::Or, one, other));
                for (next, condition) in conditions(builder, block.terminator()) {
                    // A condition may be poison in a turn that does not reach it, which a select hides.
                    let taken = runs.map_or(condition, |runs| builder.select(runs, condition, truth(false)));
                    edges.entry(next).or_default().push((block, taken));
                }
            }
        }
        header.end_with_jump(latch);
        Block::erase_all(&self.blocks[1..self.blocks.len() - 1]);
        latch.merge_into_predecessor();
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

//! Decides how many turns of a loop to join, and what for.

use rustc_hash::FxHashSet;

use super::{SimpleLoop, accumulators::Accumulator, overlap};
use crate::{
    llvm::{Opcode, Value},
    pass::{
        lookup,
        vectorize::{
            derived::is_packed,
            reduction::{Reduction, Total},
            table::Tables,
            vectors::{is_vector, register_bits, unpadded_bytes},
        },
    },
};

const MOST_TURNS: u64 = 16;
/// The most registers that one joined load or store may take, and that the joined accumulators may.
const WIDEST_ACCESS: u64 = 2;
const ACCUMULATOR_REGISTERS: u64 = 4;
/// The totals of this many turns fill 128 bits. More turns save few additions, and run out of registers.
const TURNS_FOR_A_TREE: u64 = 4;
/// A total over more bytes than this is too small a part of its turn for a shared tree to matter.
const MOST_BYTES_FOR_A_TOTAL: u64 = 512;
/// Two turns of a held total break its chain of additions, and halve the cost of the loop's own test.
const TURNS_FOR_A_HELD_TOTAL: u64 = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// The loop's vectors become longer, to fill registers or to break a chain of float additions.
    Lengthen,
    /// The vectors stay as they are. Their totals share one tree of additions, and the scalar work becomes vectors.
    ShareTotals,
}

impl Purpose {
    /// The most instructions that the joined turns may come to. Most of those in a sum of totals fold away.
    fn most_work(self) -> u64 {
        match self {
            Purpose::Lengthen => 512,
            Purpose::ShareTotals => 2048,
        }
    }
}

pub struct Survey<'a, 'm> {
    pub tables: Tables<'a, 'm>,
    pub simple: SimpleLoop<'m>,
    pub accumulators: Vec<Accumulator<'m>>,
    work: Vec<Value<'m>>,
    /// The totals, and the sums and multiples of them. The lowering makes one horizontal step for each such sum.
    sums_of_totals: FxHashSet<Value<'m>>,
}

impl<'a, 'm> Survey<'a, 'm> {
    pub fn of(tables: Tables<'a, 'm>, simple: SimpleLoop<'m>) -> Survey<'a, 'm> {
        let (work, mut sums_of_totals) = (simple.work(), FxHashSet::default());
        for &instruction in &work {
            use Opcode::*;
            let is_linear = matches!(instruction.opcode(), Some(Add | Sub | Mul | Shl | Trunc | InsertElement));
            let is_total = Total::of(instruction).is_some_and(|total| tables.derived.contains(total.vector));
            if is_total || is_linear && instruction.operands().any(|operand| sums_of_totals.contains(&operand)) {
                sums_of_totals.insert(instruction);
            }
        }
        let mut accumulators = Accumulator::all(simple);
        accumulators.retain(|accumulator| accumulator.terms().any(|term| tables.derived.contains(term)));
        Survey { tables, simple, accumulators, work, sums_of_totals }
    }

    /// How many turns to join, which is a power of two, if more than one pays.
    pub fn choose(&self) -> Option<(usize, Purpose)> {
        let (wanted, purpose) = match self.horizontal_steps() {
            0 => (self.turns_to_lengthen()?, Purpose::Lengthen),
            steps => (self.turns_to_share(steps)?, Purpose::ShareTotals),
        };
        let backedges = self.tables.analyses.backedge_count(self.simple.body)?;
        let turns = wanted
            .min(MOST_TURNS)
            .min(purpose.most_work() / self.work.len() as u64)
            .min(backedges.maximum().saturating_add(1));
        (turns >= 2).then(|| (1 << turns.ilog2(), purpose))
    }

    /// Whether the lowering keeps an accumulator of totals as a vector, with no horizontal step in the loop.
    pub fn holds_totals(&self, accumulator: &Accumulator<'m>) -> bool {
        let is_held = |term: Value<'m>| match accumulator.reduction {
            Reduction::Add => self.sums_of_totals.contains(&term) || !self.tables.derived.contains(term),
            reduction => Total::of(term).is_some_and(|total| total.reduction == reduction),
        };
        !is_vector(accumulator.phi.ty()) && accumulator.terms().all(is_held)
    }

    /// How many sums of totals each turn needs as scalars.
    fn horizontal_steps(&self) -> u64 {
        let held = self.accumulators.iter().filter(|accumulator| self.holds_totals(accumulator));
        let links: FxHashSet<Value> = held.flat_map(Accumulator::instructions).collect();
        let needs_scalar = |user: Value<'m>| {
            self.simple.contains(user) && !self.sums_of_totals.contains(&user) && !links.contains(&user)
        };
        self.sums_of_totals.iter().filter(|sum| !links.contains(sum) && sum.users().any(needs_scalar)).count() as u64
    }

    fn turns_to_share(&self, steps: u64) -> Option<u64> {
        let loads = self.work.iter().filter(|found| found.is(Opcode::Load));
        let bytes = loads.filter_map(|load| load.ty().bits()).sum::<u64>() / 8;
        let ends_in_vector = self
            .accumulators
            .iter()
            .any(|accumulator| !is_vector(accumulator.phi.ty()) && !self.holds_totals(accumulator))
            || self.work.iter().any(|&store| {
                store.is(Opcode::Store) && !is_vector(store.operand(0).ty()) && self.is_consecutive(store)
            });
        // Where floats may be added in any order, the totals of ordinary vectors gain as much, such as a block's minimums.
        let is_unordered = !self.accumulators.is_empty() && self.accumulators.iter().all(Accumulator::is_unordered);
        let is_ordinary = |&&found: &&Value<'m>| Total::of(found).is_some() && !self.sums_of_totals.contains(&found);
        let totals = steps + if is_unordered { self.work.iter().filter(is_ordinary).count() as u64 } else { 0 };
        // A turn with many totals fills a tree by itself.
        let has_own_tree = !is_unordered && steps >= 2 * TURNS_FOR_A_TREE;
        (ends_in_vector && !has_own_tree && bytes <= totals * MOST_BYTES_FOR_A_TOTAL).then_some(TURNS_FOR_A_TREE)
    }

    fn turns_to_lengthen(&self) -> Option<u64> {
        let is_accumulator = |phi: Value<'m>| self.accumulators.iter().any(|accumulator| accumulator.phi == phi);
        let is_carried = |phi: Value<'m>| self.tables.derived.contains(phi) && !is_accumulator(phi);
        if self.simple.body.phis().any(is_carried) || !self.work.iter().all(|&found| self.lengthens(found)) {
            return None;
        }
        let register = register_bits(self.tables.target);
        let bits = |value: Value| value.ty().bits().unwrap_or(0);
        let moved = |found: &Value<'m>| match found.opcode()? {
            Opcode::Load => Some(*found),
            Opcode::Store => Some(found.operand(0)),
            _ => None,
        };
        // The indices of a lookup are narrow only in name.
        let is_index = |value: &Value| value.is(Opcode::Trunc) && value.users().all(lookup::is_lookup);
        let (indices, packed): (Vec<Value>, Vec<Value>) =
            self.work.iter().copied().filter(is_packed).partition(is_index);
        let widest_packed = [packed, indices].into_iter().find_map(|values| values.into_iter().map(bits).max())?;
        let widest_access = self.work.iter().filter_map(moved).map(bits).max()?;
        let vectors = self
            .accumulators
            .iter()
            .filter(|accumulator| is_vector(accumulator.phi.ty()) && accumulator.is_unordered());
        let room = (ACCUMULATOR_REGISTERS * register).checked_div(vectors.clone().map(|one| bits(one.phi)).sum());
        if vectors.clone().any(|accumulator| accumulator.reduction == Reduction::FAdd) {
            // Each float addition waits several cycles for the last, unless there are more sums.
            let is_float = |value: &Value| is_vector(value.ty()) && value.ty().int_vector().is_none();
            return room.min(
                self.work
                    .iter()
                    .copied()
                    .filter(is_float)
                    .map(bits)
                    .max()
                    .map(|widest| ACCUMULATOR_REGISTERS * register / widest.max(1)),
            );
        }
        let is_ordered = self.accumulators.iter().any(|accumulator| !accumulator.is_unordered());
        let to_fill = (register / widest_packed).min(WIDEST_ACCESS * register / widest_access.max(1));
        let adds_totals = |one: &Accumulator<'m>| one.reduction == Reduction::Add && self.holds_totals(one);
        let wanted =
            if to_fill == 1 && self.accumulators.iter().any(adds_totals) { TURNS_FOR_A_HELD_TOTAL } else { to_fill };
        let turns = wanted.min(room.unwrap_or(MOST_TURNS));
        Some(turns).filter(|_| !is_ordered)
    }

    /// Whether the copies of an instruction become one, or need not.
    fn lengthens(&self, instruction: Value<'m>) -> bool {
        let varies = |value: Value<'m>| self.simple.contains(value);
        let has_vectors = instruction.operands().chain([instruction]).any(|value| is_vector(value.ty()));
        match instruction.opcode() {
            Some(Opcode::Load | Opcode::Store) => {
                self.is_consecutive(instruction)
                    || !instruction.operands().any(varies)
                    || self.is_half_a_register(instruction)
            }
            Some(Opcode::ShuffleVector) => true,
            Some(Opcode::Select) if is_vector(instruction.ty()) => is_vector(instruction.operand(0).ty()),
            _ if lookup::is_lookup(instruction) => !varies(instruction.operand(0)),
            _ if Total::of(instruction).is_some() => true,
            _ => instruction.is_lanewise() || !has_vectors && !instruction.effects().writes,
        }
    }

    /// Whether each turn's access starts where the last one ended.
    fn is_consecutive(&self, access: Value<'m>) -> bool {
        let ty = if access.is(Opcode::Store) { access.operand(0).ty() } else { access.ty() };
        unpadded_bytes(ty).is_some_and(|size| overlap::step(self.tables, self.simple, access) == Some(size))
    }

    /// Whether an access moves a whole number of the 128-bit parts that registers are cheaply made of.
    fn is_half_a_register(&self, access: Value<'m>) -> bool {
        let ty = if access.is(Opcode::Store) { access.operand(0).ty() } else { access.ty() };
        is_vector(ty) && unpadded_bytes(ty).is_some_and(|size| size % 16 == 0)
    }
}

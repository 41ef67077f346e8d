//! Gives the turns that take a whole vector a loop of their own, with no test for the tail. The old loop takes the rest.
//!
//! ```text
//! for (i = 0; i < n; i += 32)              for (i = 0; n - i > 32; i += 32) whole(i);
//!   if (n - i >= 32) whole(i);             for (; i < n; i += 32)
//!   else part(i, n - i);                     if (n - i >= 32) whole(i); else part(i, n - i);
//! ```
//!
//! The new loop stops before the first turn in which any branch may go the other way. That includes the branch that
//! leaves, so the old loop always runs, and the code after it needs no change.

use std::ffi::CStr;

use rustc_hash::FxHashMap;

use super::{NO_UNROLLING, Outcome};
use crate::{
    llvm::{Block, Builder, Evolution, Function, Intrinsic, Loop, Opcode, Predicate, Type, Value, inspect},
    pass::vectorize::{table::Tables, vectors::is_vector},
    target::Target,
};

/// The most instructions that are copied.
const MOST_WORK: usize = 1024;

/// Marks the old loop.
const REST: &CStr = c"lanepack.rest";

pub fn split(function: Function, target: Target) {
    super::rewrite_each(function, target, |tables, found| {
        Path::through(tables, found).map(Path::copy).map_or(Outcome::Untouched, |()| Outcome::Changed)
    });
}

/// A comparison that holds for as long as one side, which starts above the other, stays there.
struct Lead<'a, 'm> {
    /// The sides in the first turn.
    above: Evolution<'a, 'm>,
    below: Evolution<'a, 'm>,
    /// One of `ugt`, `uge`, `sgt` and `sge`.
    predicate: Predicate,
    /// How much closer each turn brings them. Only one side moves, so it cannot wrap before it has met the other.
    step: u64,
}

impl<'a, 'm> Lead<'a, 'm> {
    /// The lead that steers a branch, and where the branch goes while that lasts.
    fn of(tables: Tables<'a, 'm>, header: Block<'m>, branch: Value<'m>) -> Option<(Lead<'a, 'm>, Block<'m>)> {
        use Predicate::*;
        let compare = Some(branch.operand(0)).filter(|condition| condition.is(Opcode::ICmp))?;
        let side = |operand: u32| {
            let (start, step) = tables.analyses.evolution(compare.operand(operand))?.start_and_step(header)?;
            Some((start, step.as_constant().filter(|_| step.ty().int_bits().is_some_and(|bits| bits <= 64))?))
        };
        let ((left, left_step), (right, right_step)) = (side(0)?, side(1)?);
        let is_left_above = match (left_step, right_step) {
            (..=-1, 0) | (0, 1..) => true,
            (1.., 0) | (0, ..=-1) => false,
            _ => return None,
        };
        let (above, below) = if is_left_above { (left, right) } else { (right, left) };
        // A compare that fails while the lead lasts is the inverse of one with the other strictness.
        let (predicate, holds) = match (compare.predicate(), is_left_above) {
            (Ugt, true) | (Ult, false) | (Ne, _) => (Ugt, true),
            (Ule, true) | (Uge, false) | (Eq, _) => (Ugt, false),
            (Uge, true) | (Ule, false) => (Uge, true),
            (Ult, true) | (Ugt, false) => (Uge, false),
            (Sgt, true) | (Slt, false) => (Sgt, true),
            (Sle, true) | (Sge, false) => (Sgt, false),
            (Sge, true) | (Sle, false) => (Sge, true),
            (Slt, true) | (Sgt, false) => (Sge, false),
        };
        let lead = Lead { above, below, predicate, step: (left_step | right_step).unsigned_abs() };
        (above.ty().int_bits().is_some() || !lead.is_signed())
            .then(|| (lead, inspect::successors(branch)[usize::from(!holds)]))
    }

    fn is_signed(&self) -> bool {
        matches!(self.predicate, Predicate::Sgt | Predicate::Sge)
    }

    /// Inserts a number of turns for which the lead lasts, in a type that holds both sides.
    fn turns(&self, point: Value<'m>, ty: Type<'m>) -> Value<'m> {
        let builder = &Builder::before(point);
        // A side may be poison if the source never gets to compare it.
        let [above, below] = [self.above, self.below].map(|side| match side.expand_before(point) {
            number if number.ty().int_bits().is_some() => builder.freeze(builder.resize(number, ty, self.is_signed())),
            pointer => builder.freeze(builder.cast(Opcode::PtrToInt, pointer, ty)),
        });
        let is_strict = matches!(self.predicate, Predicate::Ugt | Predicate::Sgt);
        let gap = builder.binary(Opcode::Sub, builder.binary(Opcode::Sub, above, below), ty.constant(is_strict.into()));
        let turns =
            builder.binary(Opcode::Add, builder.binary(Opcode::UDiv, gap, ty.constant(self.step)), ty.constant(1));
        builder.select(builder.compare(self.predicate, above, below), turns, ty.zero())
    }
}

/// The way that a loop's first turns take.
struct Path<'a, 'm> {
    preheader: Block<'m>,
    /// From the header to the latch.
    blocks: Vec<Block<'m>>,
    leads: Vec<Lead<'a, 'm>>,
}

impl<'a, 'm> Path<'a, 'm> {
    fn through(tables: Tables<'a, 'm>, found: &Loop<'m>) -> Option<Path<'a, 'm>> {
        let (preheader, header) = (found.preheader?, found.header());
        if !found.may_join_turns() || found.latch?.terminator().has_loop_hint(REST) {
            return None;
        }
        let mut path = Path { preheader, blocks: vec![header], leads: Vec::new() };
        loop {
            let branch = Some(path.blocks.last()?.terminator()).filter(|branch| branch.is(Opcode::Br))?;
            let next = match inspect::successors(branch)[..] {
                [only] => only,
                _ => Lead::of(tables, header, branch).map(|(lead, next)| (path.leads.push(lead), next).1)?,
            };
            if next == header {
                break;
            }
            path.blocks.push(Some(next).filter(|next| found.blocks.contains(next) && !path.blocks.contains(next))?);
        }
        let is_known =
            |lead: &Lead| [lead.above, lead.below].iter().all(|side| side.is_available_before(preheader.terminator()));
        let work: Vec<Value> = path.blocks.iter().flat_map(|block| block.instructions()).collect();
        let pays = path.leads.len() > 1
            && work.len() <= MOST_WORK
            && work.iter().any(|&value| is_vector(value.ty()) && tables.derived.contains(value));
        (pays && path.leads.iter().all(is_known) && work.iter().all(|value| value.effects().is_duplicable))
            .then_some(path)
    }

    /// Inserts the number of turns for which all leads last.
    fn turns(&self) -> Value<'m> {
        let point = self.preheader.terminator();
        let builder = &Builder::before(point);
        let bits = self.leads.iter().map(|lead| lead.above.ty().int_bits().unwrap_or(64)).fold(32, u32::max);
        let ty = builder.context().int(bits);
        let turns = self.leads.iter().map(|lead| lead.turns(point, ty));
        turns.reduce(|one, other| builder.intrinsic(Intrinsic::UMin, &[ty], &[one, other])).expect("a path has leads")
    }

    fn copy(self) {
        let (header, latch, turns) = (self.blocks[0], self.blocks[self.blocks.len() - 1], self.turns());
        let [body, rest] = [(); 2].map(|()| header.insert_before(header, latch.terminator()));
        let builder = &Builder::before(self.preheader.terminator());
        self.preheader.end_with_branch(builder.compare(Predicate::Ne, turns, turns.ty().zero()), body, rest);

        builder.move_before(body.terminator());
        let mut copies: FxHashMap<Value, Value> = header.phis().map(|phi| (phi, builder.phi(phi.ty()))).collect();
        let turns_left = builder.phi(turns.ty());
        self.copy_work(builder, &mut copies);
        let fewer = builder.binary(Opcode::Sub, turns_left, turns.ty().constant(1));
        turns_left.add_incoming(turns, self.preheader);
        turns_left.add_incoming(fewer, body);
        body.end_with_branch(builder.compare(Predicate::Ne, fewer, turns.ty().zero()), body, rest);

        builder.move_before(rest.terminator());
        for phi in header.phis() {
            let (start, next) = (phi.incoming_from(self.preheader), phi.incoming_from(latch));
            let resumed = builder.phi(phi.ty());
            for merged in [copies[&phi], resumed] {
                merged.add_incoming(start, self.preheader);
                merged.add_incoming(*copies.get(&next).unwrap_or(&next), body);
            }
            phi.redirect_incoming(self.preheader, resumed, rest);
        }
        [REST, NO_UNROLLING].into_iter().for_each(|hint| latch.terminator().set_loop_hint(hint, true));
    }

    /// Copies the blocks into one, given the copies of the header's phis.
    fn copy_work(&self, builder: &Builder<'m>, copies: &mut FxHashMap<Value<'m>, Value<'m>>) {
        for (number, &block) in self.blocks.iter().enumerate() {
            for original in block.instructions().filter(|&found| found != block.terminator()) {
                let copy_of = |value: Value<'m>| *copies.get(&value).unwrap_or(&value);
                let copy = match original.opcode() {
                    Some(Opcode::Phi) if number == 0 => continue,
                    Some(Opcode::Phi) => copy_of(original.incoming_from(self.blocks[number - 1])),
                    _ => {
                        let copy = builder.copy(original);
                        (0..).zip(original.operands()).for_each(|(at, operand)| copy.set_operand(at, copy_of(operand)));
                        copy
                    }
                };
                copies.insert(original, copy);
            }
        }
        // Scopes that each turn declares anew would wrongly separate the accesses of the two loops.
        let work = || self.blocks.iter().flat_map(|block| block.instructions());
        if work().any(|found| found.effects().declares_scope) {
            let copied = work().filter(|found| !found.is(Opcode::Phi)).filter_map(|found| copies.get(&found).copied());
            copied.for_each(|copy| if copy.effects().declares_scope { copy.erase() } else { copy.drop_alias_scopes() });
        }
    }
}

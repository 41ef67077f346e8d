//! Copies several turns of a loop into straight-line code.

use rustc_hash::FxHashMap;

use super::SimpleLoop;
use crate::{
    lane::Packing,
    llvm::{Builder, Opcode, Value},
    pass::vectorize::table::is_read_rightly,
};

/// Where the copies of stores go.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stores {
    InTheirTurn,
    /// After all else, with the copies of each store together. See [`overlap`](super::overlap) for when that is safe.
    Last,
    Dropped,
}

/// For each turn, the copy of each of the loop's values.
pub struct Turns<'m>(Vec<FxHashMap<Value<'m>, Value<'m>>>);

impl<'m> Turns<'m> {
    /// Inserts `count` turns before `point`. In the first of them, the phis have the values that `start` gives.
    pub fn copy(
        simple: SimpleLoop<'m>,
        count: usize,
        stores: Stores,
        point: Value<'m>,
        start: impl Fn(Value<'m>) -> Value<'m>,
    ) -> Turns<'m> {
        let (builder, mut work) = (&Builder::before(point), simple.work());
        // Scopes that each turn declares anew would wrongly separate the accesses of different turns.
        let drops_scopes = work.extract_if(.., |found| found.effects().declares_scope).count() > 0;
        let last: Vec<Value> =
            work.extract_if(.., |found| stores != Stores::InTheirTurn && found.is(Opcode::Store)).collect();
        let memory_changes = work.iter().any(|found| found.effects().writes);

        let mut turns = Turns(Vec::new());
        let copy = |turns: &Turns<'m>, turn: usize, original: Value<'m>| {
            let copy = builder.copy(original);
            (0..).zip(original.operands()).for_each(|(at, operand)| copy.set_operand(at, turns.value(turn, operand)));
            if drops_scopes {
                copy.drop_alias_scopes();
            }
            copy
        };
        for turn in 0..count {
            let entering =
                |phi: Value<'m>| if turn == 0 { start(phi) } else { turns.value(turn - 1, simple.next(phi)) };
            turns.0.push(simple.body.phis().map(|phi| (phi, entering(phi))).collect());
            for &original in &work {
                let effects = original.effects();
                let repeats = turn > 0
                    && effects.is_removable
                    && !(effects.writes || effects.reads && memory_changes)
                    && original.operands().all(|operand| turns.value(turn, operand) == turns.value(turn - 1, operand));
                let value =
                    if repeats { turns.value(turn - 1, original) } else { folded(copy(&turns, turn, original)) };
                turns.0[turn].insert(original, value);
            }
        }
        for (&store, turn) in
            last.iter().filter(|_| stores == Stores::Last).flat_map(|store| (0..count).map(move |turn| (store, turn)))
        {
            let copy = copy(&turns, turn, store);
            turns.0[turn].insert(store, copy);
        }
        turns
    }

    /// What a value is in one turn. Those from outside the loop are the same in all.
    pub fn value(&self, turn: usize, original: Value<'m>) -> Value<'m> {
        *self.0[turn].get(&original).unwrap_or(&original)
    }

    pub fn last(&self, original: Value<'m>) -> Value<'m> {
        self.value(self.0.len() - 1, original)
    }

    pub fn all(&self, original: Value<'m>) -> Vec<Value<'m>> {
        (0..self.0.len()).map(|turn| self.value(turn, original)).collect()
    }
}

/// Replaces a new instruction with a constant, if it is one.
fn folded(instruction: Value<'_>) -> Value<'_> {
    let is_packed = |value: Value| value.ty().packing() != Packing::Ordinary;
    let is_misfolded = match instruction.opcode() {
        Some(Opcode::BitCast) => is_packed(instruction) || is_packed(instruction.operand(0)),
        Some(Opcode::Load) => is_packed(instruction) || !is_read_rightly(instruction.operand(0)),
        _ => instruction.operands().any(|operand| operand.is_constant_expression() && operand.ty().bits().is_some()),
    };
    // LLVM may fold a float operation with other rounding than the CPU's, such as a multiply-add that it would fuse.
    let is_float_call = instruction.is(Opcode::Call) && instruction.ty().int_bits().is_none();
    match Some(instruction)
        .filter(|_| !is_misfolded && !is_float_call && instruction.effects().is_removable)
        .and_then(Value::folded)
    {
        Some(constant) => {
            instruction.erase();
            constant
        }
        None => instruction,
    }
}

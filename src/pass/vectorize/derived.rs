//! Finds the values that are computed from packed data. Code that has none of them is left as it is.

use rustc_hash::FxHashSet;

use crate::{
    lane::Packing,
    llvm::{Function, Opcode, Value},
    pass::builtins,
};

/// How many address computations to look through for a stack slot.
const ADDRESS_DEPTH: usize = 4;

/// Packed vectors, all that is computed from them, and the stack slots that any of that is stored in.
pub struct Derived<'m>(FxHashSet<Value<'m>>);

impl<'m> Derived<'m> {
    pub fn within(function: Function<'m>) -> Derived<'m> {
        let mut pending: Vec<Value> = function.parameters().chain(function.instructions()).filter(is_packed).collect();
        let mut found: FxHashSet<Value> = pending.iter().copied().collect();
        while let Some(value) = pending.pop() {
            let result = |user: Value<'m>| if user.is(Opcode::Store) { slot_of(user.operand(1)) } else { Some(user) };
            pending.extend(value.users().filter_map(result).filter(|&result| found.insert(result)));
        }
        Derived(found)
    }

    pub fn contains(&self, value: Value<'m>) -> bool {
        self.0.contains(&value)
    }
}

/// Whether a value is a vector whose lanes lie side by side, and not an ordinary mask or an odd-sized element. An
/// operation of the header counts too, as it is expanded to such vectors later.
pub fn is_packed(value: &Value) -> bool {
    match value.ty().packing() {
        Packing::Ordinary => builtins::is_builtin(*value),
        Packing::Fields => true,
        Packing::Mask | Packing::Wide => !value.is_instruction() || value.is(Opcode::Load) || value.is(Opcode::BitCast),
    }
}

/// The stack slot that an address lies in.
pub fn slot_of(address: Value<'_>) -> Option<Value<'_>> {
    let bases = std::iter::successors(Some(address), |at| at.is(Opcode::GetElementPtr).then(|| at.operand(0)));
    bases.take(ADDRESS_DEPTH).find(|base| base.is(Opcode::Alloca))
}

//! Follows packed data through a function. Code that it never reaches is not lanepack's to remark on.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::{
    llvm::{Block, Function, Opcode, TypeKind, Value},
    pass::{
        lookup,
        prepare::{origin::Packed, survey::Survey},
    },
};

pub struct Flow<'m> {
    /// The reachable instructions, definitions first.
    pub instructions: Vec<Value<'m>>,
    /// Packed vectors, and the vectors and single lanes that are computed from them.
    derived: FxHashSet<Value<'m>>,
    depths: FxHashMap<Block<'m>, u32>,
}

impl<'m> Flow<'m> {
    pub fn within(function: Function<'m>) -> Flow<'m> {
        let (blocks, survey) = (function.blocks_in_order(), &mut Survey::default());
        let instructions: Vec<Value> = blocks.iter().flat_map(|(block, _)| block.instructions()).collect();
        let packed = Packed::within(function, survey);
        let mut pending: Vec<Value> = function.parameters().chain(instructions.iter().copied()).collect();
        pending.retain(|&value| packed.contains(value, survey) || is_wide_data(value));
        let mut derived: FxHashSet<Value> = pending.iter().copied().collect();
        while let Some(value) = pending.pop() {
            pending.extend(value.users().filter(|&user| passes_on(value, user) && derived.insert(user)));
        }
        Flow { instructions, derived, depths: blocks.into_iter().collect() }
    }

    pub fn is_derived(&self, value: Value<'m>) -> bool {
        self.derived.contains(&value)
    }

    /// The number of loops around a value's definition.
    pub fn depth(&self, value: Value<'m>) -> u32 {
        let block = value.is_instruction().then(|| value.block());
        block.and_then(|block| self.depths.get(&block).copied()).unwrap_or(0)
    }
}

pub fn is_vector(value: Value) -> bool {
    matches!(value.ty().kind(), TypeKind::Vector { .. })
}

/// Lanes of 9 to 31 bits are packed where they come from memory or from other bits.
fn is_wide_data(value: Value) -> bool {
    value.ty().is_wide_vector() && matches!(value.opcode(), Some(Opcode::Load | Opcode::BitCast))
}

/// Whether `user` still holds lanes of `value`, rather than a summary of them, such as a sum or a bit mask.
fn passes_on(value: Value, user: Value) -> bool {
    match user.opcode() {
        _ if user.ty().kind() == TypeKind::Void => false,
        Some(Opcode::Call | Opcode::Invoke) if user.intrinsic().is_none() && !lookup::is_lookup(user) => false,
        Some(Opcode::ExtractElement) => true,
        _ => is_vector(user) || !is_vector(value),
    }
}

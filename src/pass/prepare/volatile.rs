//! Volatile and atomic accesses, which may not be split: each becomes one access of the same size and ordering.
//!
//! ```text
//! %x = load atomic <8 x i4>, ptr %p acquire    ->    %bits = load atomic i32, ptr %p acquire
//!                                                    %x = bitcast i32 (freeze %bits) to <8 x i4>
//! ```

use super::{
    lanes::{from_stored, is_within_limit, replace, store_size, to_stored},
    registers,
};
use crate::{
    lane::Packing,
    llvm::{Builder, Function, Opcode, Type, Value},
};

/// The metadata that is about the memory that an access touches, and not about its type or its value.
pub const ACCESS_METADATA: &[&str] = &["alias.scope", "noalias", "nontemporal", "invariant.load", "llvm.access.group"];

/// The value that a load or store moves.
pub fn accessed(instruction: Value<'_>) -> Option<Value<'_>> {
    match instruction.opcode()? {
        Opcode::Load => Some(instruction),
        Opcode::Store => Some(instruction.operand(0)),
        _ => None,
    }
}

/// Gives an access the ordering and the metadata of the one that it is part of.
pub fn inherit<'m>(access: Value<'m>, from: Value<'m>) -> Value<'m> {
    access.order_like(from);
    access.copy_metadata(from, ACCESS_METADATA);
    access
}

pub fn rewrite(function: Function) -> bool {
    let registers = registers::within(function);
    let is_wanted = |&old: &Value| {
        accessed(old).is_some_and(|data| data.ty().packing() != Packing::Ordinary && is_within_limit(data.ty()))
            && !old.is_simple_access()
            && !registers.contains(&old)
    };
    let accesses: Vec<Value> = function.instructions().filter(is_wanted).collect();
    for &old in &accesses {
        let builder = &Builder::before(old);
        let new = if old.is(Opcode::Load) {
            let load = inherit(builder.load(unit(old, old.ty()), old.operand(0), old.alignment()), old);
            from_stored(builder, load, old.ty())
        } else {
            let stored = to_stored(builder, old.operand(0), unit(old, old.operand(0).ty()));
            inherit(builder.store(stored, old.operand(1), old.alignment()), old)
        };
        replace(old, new);
    }
    !accesses.is_empty()
}

/// The type of a vector's store size that back ends move in the fewest accesses.
fn unit<'m>(access: Value<'m>, vector: Type<'m>) -> Type<'m> {
    let (bytes, context) = (store_size(vector), vector.context());
    // Back ends have no atomic vectors.
    if bytes <= 8 || access.is_atomic() {
        return context.int(8 * bytes);
    }
    let element_bytes = 1 << bytes.trailing_zeros().min(3);
    context.int(8 * element_bytes).vector(bytes / element_bytes)
}

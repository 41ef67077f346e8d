//! Loads 16-bit floats through integer registers. See [`Workaround::HalfLoadMergesRegister`].
//!
//! ```text
//! %h = load half, ptr %p             %bits = zext (load i16, ptr %p) to i32
//! %f = fpext half %h to float        %f = extractelement (fpext (bitcast %bits to <2 x half>)), 0
//! ```
//!
//! This follows the lowering, since LLVM's optimizer would undo it.

use std::iter::successors;

use super::vectors::{concatenate, constant_lane, count, is_vector, part, resize};
use crate::{
    llvm::{Builder, Function, Opcode, TypeKind, Value, inspect},
    target::{Target, Workaround},
};

/// The most halves that are gathered in one vector.
const MOST_LANES: u32 = 32;

pub fn rewrite(function: Function, target: Target) {
    if !target.needs(Workaround::HalfLoadMergesRegister) || !function.is_optimized() {
        return;
    }
    let mut replaced = Vec::new();
    for instruction in
        function.blocks_in_order().into_iter().flat_map(|(block, _)| block.instructions()).collect::<Vec<_>>()
    {
        if let Some(replacement) = extend_one(instruction).or_else(|| gather(instruction, target)) {
            instruction.replace_uses_with(replacement);
            replaced.push(instruction);
        }
    }
    Value::erase_unused(&replaced);
}

fn is_load_of_half(value: Value) -> bool {
    value.is(Opcode::Load) && value.ty().kind() == TypeKind::Float { bits: 16 } && value.is_simple_access()
}

/// Loads the same bits as an integer, at the same place.
fn load_bits(load: Value<'_>) -> Value<'_> {
    let builder = Builder::before(load);
    let bits = builder.load(builder.context().int(16), load.operand(0), load.alignment());
    bits.inherit_from(&[load]);
    bits
}

fn extend_one(extension: Value<'_>) -> Option<Value<'_>> {
    // A bfloat is extended by a shift in an integer register anyway.
    let load = Some(extension).filter(|found| found.is(Opcode::FPExt))?.operand(0);
    if !is_load_of_half(load) || inspect::is_bfloat(load.ty()) {
        return None;
    }
    let builder = &Builder::before(extension);
    let pair = builder.bitcast(builder.freeze(resize(builder, load_bits(load), 32, false)), load.ty().vector(2));
    Some(part(builder, builder.cast(Opcode::FPExt, pair, extension.ty().vector(2)), 0, extension.ty()))
}

/// Rebuilds a chain of inserts that fills each lane from a load of its own. x86 puts the first lane lowest.
fn gather<'m>(last: Value<'m>, target: Target) -> Option<Value<'m>> {
    let is_link = |link: &Value| link.is(Opcode::InsertElement) && is_load_of_half(link.operand(1));
    let lanes =
        Some(count(last.ty())).filter(|lanes| is_link(&last) && is_vector(last.ty()) && *lanes <= MOST_LANES)?;
    let mut loads = vec![None; lanes as usize];
    for link in successors(Some(last), |link| Some(link.operand(0)).filter(is_link)).take(lanes as usize) {
        loads[constant_lane(link)? as usize].get_or_insert(link.operand(1));
    }
    let loads: Vec<Value> = loads.into_iter().collect::<Option<_>>()?;
    let builder = &Builder::before(last);
    let per_word = loads.len().min(target.word_bits as usize / 16);
    if !loads.len().is_multiple_of(per_word) {
        return None;
    }
    let ty = builder.context().int(16 * per_word as u32);
    let word = |loads: &[Value<'m>]| {
        // Without the freeze, one poison half would spoil the word.
        let field = |load: Value<'m>| builder.resize(builder.freeze(load_bits(load)), ty, false);
        let placed =
            (1..).zip(&loads[1..]).map(|(at, &load)| builder.binary(Opcode::Shl, field(load), ty.constant(16 * at)));
        placed.fold(field(loads[0]), |word, next| builder.binary(Opcode::Or, word, next))
    };
    Some(builder.bitcast(concatenate(builder, &loads.chunks(per_word).map(word).collect::<Vec<_>>()), last.ty()))
}

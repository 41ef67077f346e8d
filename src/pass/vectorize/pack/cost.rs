//! A rough count of machine instructions, which decides whether a seed is kept.
//!
//! It only has to tell a vector from many scalars. The planner prices what comes of either.

use super::Packer;
use crate::{
    llvm::{Opcode, Value},
    pass::vectorize::{
        reduction::Total,
        vectors::{constant_lane, is_vector, register_bits},
    },
};

/// Shifts and masks that reach one packed lane.
const FIELD_ACCESS: i64 = 3;
/// A trip through the stack.
const VARIABLE_LANE: i64 = 4;
/// What a total saves by sharing a tree of additions with others.
const SHARED_TREE: i64 = -3;

impl<'m> Packer<'_, 'm> {
    pub(super) fn pays(&self, made: &[Value<'m>], unused: &[Value<'m>]) -> bool {
        let cost = |instructions: &[Value<'m>]| instructions.iter().map(|&found| self.cost(found)).sum::<i64>();
        cost(made) < cost(unused)
    }

    fn cost(&self, instruction: Value<'m>) -> i64 {
        let registers = |value: Value| match value.ty().bits() {
            Some(bits) if is_vector(value.ty()) => bits.div_ceil(register_bits(self.tables.target)) as i64,
            _ => 1,
        };
        match instruction.opcode() {
            Some(Opcode::GetElementPtr | Opcode::BitCast | Opcode::Freeze) => 0,
            Some(Opcode::InsertElement) if Total::of(instruction.operand(1)).is_some() => SHARED_TREE,
            Some(Opcode::ExtractElement | Opcode::InsertElement) => match constant_lane(instruction) {
                None => VARIABLE_LANE,
                Some(_) if instruction.operand(0).ty().is_narrow_vector() => FIELD_ACCESS,
                Some(_) => 1,
            },
            _ if Total::of(instruction).is_some() => registers(instruction.operand(0)) + 2,
            _ => instruction.operands().chain([instruction]).map(registers).max().unwrap_or(1),
        }
    }
}

//! The IR for `lp_lookup`: lookups in registers where the table fits a few, and otherwise a load for each lane.

use std::iter::successors;

use rustc_hash::FxHashMap;

use super::expand::low_bits;
use crate::{
    llvm::{Builder, Intrinsic, Opcode, Predicate, Value},
    pass::{
        lookup,
        prepare::lanes::{count, resize, splat, width, with_count, with_width},
    },
    recipe::Table,
};

/// How many instructions may lie between the load of a table and a lookup that reads its memory again.
const FURTHEST_LOAD: usize = 256;

/// Inserts what a pure call stands for. Only as many bits of its indices count as the table's length needs.
pub fn look_up<'m>(call: Value<'m>, has_byte_lookups: bool, copies: &mut Copies<'m>) -> Value<'m> {
    let (builder, indices, loaded) = (&Builder::before(call), call.operand(0), call.operand(1));
    let (constant, length) = (constant_table(loaded), count(loaded.ty()));
    let needed = length.next_power_of_two().ilog2();
    let bits = (width(indices.ty()) - builder.module().leading_zeros(indices)).min(needed).max(1);
    let indices = low_bits(builder, indices, bits);
    let fits_registers = match width(loaded.ty()) {
        8 if has_byte_lookups => true,
        entry => entry <= 32 && bits <= Table::MOST_INDEX_BITS,
    };
    if fits_registers {
        return in_parts(builder, with_count(builder, constant.unwrap_or(loaded), 1 << bits), indices);
    }
    let is_in_place = constant.is_some() || is_unchanged(loaded, call);
    let address = if is_in_place { loaded.operand(0) } else { copies.address_of(loaded, call) };
    gather(builder, address, length.into(), (indices, false), width(loaded.ty()))
}

/// One lookup, or else one in each half of the table, and a choice by the top bit of the index.
fn in_parts<'m>(builder: &Builder<'m>, table: Value<'m>, indices: Value<'m>) -> Value<'m> {
    if count(table.ty()) <= 1 << Table::MOST_INDEX_BITS {
        return lookup::build(builder, table, resize(builder, indices, count(table.ty()).ilog2(), false));
    }
    let (half, bytes) = (count(table.ty()) / 2, resize(builder, indices, 8, false));
    let [low, high] =
        [0, half].map(|first| builder.shuffle(table, table.ty().poison(), (first..first + half).map(Some)));
    if low == high {
        return in_parts(builder, low, bytes);
    }
    let top = builder.binary(Opcode::And, bytes, splat(bytes.ty(), half.into()));
    let is_high = builder.compare(Predicate::Ne, top, bytes.ty().zero());
    builder.select(is_high, in_parts(builder, high, bytes), in_parts(builder, low, bytes))
}

/// Loads an entry of `bits` bits for each index. None lies beyond `length` entries, unless that is 0.
pub fn gather<'m>(
    builder: &Builder<'m>,
    table: Value<'m>,
    length: u64,
    (indices, is_signed): (Value<'m>, bool),
    bits: u32,
) -> Value<'m> {
    let mut wide = resize(builder, indices, 64, is_signed);
    if length > 0 && (is_signed || u128::from(length) < 1 << width(indices.ty())) {
        wide = builder.intrinsic(Intrinsic::UMin, &[wide.ty()], &[wide, splat(wide.ty(), length as i64 - 1)]);
    }
    let addresses = builder.element_address(builder.context().int(bits), table, wide);
    let (entries, all) = (with_width(indices.ty(), bits), splat(with_width(indices.ty(), 1), -1));
    builder.intrinsic(Intrinsic::MaskedGather, &[entries, addresses.ty()], &[addresses, all, entries.poison()])
}

/// Whether a table is loaded shortly before a call, with nothing written in between.
fn is_unchanged<'m>(table: Value<'m>, call: Value<'m>) -> bool {
    let earlier = successors(call.previous(), |found| found.previous()).take(FURTHEST_LOAD);
    table.is(Opcode::Load) && earlier.take_while(|found| !found.effects().writes).any(|found| found == table)
}

/// The stack slots that hold tables which are no longer in memory.
#[derive(Default)]
pub struct Copies<'m>(FxHashMap<Value<'m>, Value<'m>>);

impl<'m> Copies<'m> {
    /// Stores a table once, where it is made.
    fn address_of(&mut self, table: Value<'m>, call: Value<'m>) -> Value<'m> {
        let store_before = |point: Value<'m>| {
            let entries = table.ty().context().int(width(table.ty())).array(count(table.ty()).into());
            let slot = call.block().function().stack_slot(entries);
            Builder::before(point).store(table, slot, 1);
            slot
        };
        match Some(table).filter(|table| table.is_instruction()).and_then(Value::first_point_after) {
            // Only loads are sure to outlive the expansion.
            Some(made) if table.is(Opcode::Load) => *self.0.entry(table).or_insert_with(|| store_before(made)),
            made => store_before(made.unwrap_or(call)),
        }
    }
}

pub fn look_up_each_lane<'m>(builder: &Builder<'m>, table: Value<'m>, indices: Value<'m>) -> Value<'m> {
    let position = builder.context().int(32);
    (0..count(indices.ty())).fold(with_width(indices.ty(), width(table.ty())).poison(), |found, lane| {
        let lane = position.constant(lane.into());
        let index = builder.resize(builder.extract_element(indices, lane), position, false);
        builder.insert_element(found, builder.extract_element(table, index), lane)
    })
}

/// What a load of a table from constant memory gives. LLVM folds such loads only up to 32 bytes.
fn constant_table(load: Value<'_>) -> Option<Value<'_>> {
    if !load.is(Opcode::Load) {
        return None;
    }
    let (address, context) = (load.operand(0), load.ty().context());
    let is_offset = address.is_constant_expression() && address.pointee_type() == Some(context.int(8));
    let (variable, start) = if is_offset { (address.operand(0), address.operand(1).as_int()?) } else { (address, 0) };
    let bits = width(load.ty());
    let entry = |index: u32| {
        let entry = variable.read_constant(start.checked_add((index * bits / 8).into())?, context.int(bits));
        entry.filter(|entry| !entry.is_constant_expression())
    };
    (0..count(load.ty())).map(entry).collect::<Option<Vec<_>>>().map(Value::vector)
}

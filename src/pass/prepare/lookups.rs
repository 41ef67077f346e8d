//! Tables indexed by narrow lanes.
//!
//! LLVM has no shuffle by a run-time mask, so front ends spell one as an extract, an extract and an insert for each
//! lane. This restates such a chain as one lookup in bytes for each byte of the entries: as selects where the table is
//! constant, which the core tabulates, and otherwise as a chain on bytes, which back ends know as one instruction.

use super::lanes::{count, is_within_limit, resize, splat, width, with_count};
use crate::llvm::{Builder, Function, Lane, Module, Opcode, Predicate, Value};

const MOST_ENTRIES: u32 = 16;

pub fn rewrite(function: Function) -> bool {
    let lookups: Vec<(Value, Value, Value)> = function.instructions().filter_map(lookup).collect();
    // A later lookup may use an earlier one, so it is made first.
    for &(last, table, indices) in lookups.iter().rev() {
        let builder = &Builder::before(last);
        last.replace_uses_with(builder.bitcast(build(builder, function.module(), table, indices), last.ty()));
    }
    Value::erase_unused(&lookups.iter().map(|&(last, ..)| last).collect::<Vec<_>>());
    !lookups.is_empty()
}

/// The operands of an `extractelement`.
fn extracted(value: Value) -> Option<(Value, Value)> {
    (value.opcode()? == Opcode::ExtractElement).then(|| (value.operand(0), value.operand(1)))
}

fn unextended(value: Value) -> Value {
    if value.opcode() == Some(Opcode::ZExt) { value.operand(0) } else { value }
}

/// The last insert of a lookup that fills its lanes in order, with its table and its indices.
fn lookup(last: Value) -> Option<(Value, Value, Value)> {
    let (mut link, mut found) = (last, None);
    for lane in (0..count(last.ty())).rev() {
        (link.opcode()? == Opcode::InsertElement && link.operand(2).as_int()? == u64::from(lane)).then_some(())?;
        let (table, index) = extracted(link.operand(1))?;
        let (indices, position) = extracted(unextended(index))?;
        let sources = (table, unextended(indices));
        (position.as_int()? == u64::from(lane) && *found.get_or_insert(sources) == sources).then_some(())?;
        link = link.operand(0);
    }
    let (table, indices) = found?;
    table.ty().bits()?;
    let has_small_indices = matches!(indices.ty().int_vector(), Some((lanes, ..=4)) if lanes == count(last.ty()));
    let has_whole_bytes = matches!(width(table.ty()), 1..=8 | 16 | 32 | 64);
    (has_small_indices && has_whole_bytes && count(last.ty()) >= 4 && is_within_limit(last.ty()))
        .then_some((last, table, indices))
}

/// The bits of the entries that `indices` pick.
fn build(builder: &Builder, module: Module, table: Value, indices: Value) -> Value {
    let (lanes, entry_bits, byte) = (count(indices.ty()), width(table.ty()), builder.context().int(8));
    let (entries, size) = (with_count(builder, table, MOST_ENTRIES), entry_bits.div_ceil(8));
    if entry_bits <= 8 {
        return resize(builder, look_up(builder, resize(builder, entries, 8, false), indices), entry_bits, false);
    }
    let bytes = builder.bitcast(entries, byte.vector(MOST_ENTRIES * size));
    let bytes = if bytes.is_constant() { module.fold(bytes) } else { bytes };
    let plane = |part: u32| builder.shuffle(bytes, bytes, (0..MOST_ENTRIES).map(|entry| Some(entry * size + part)));
    let mut planes: Vec<Value> = (0..size).map(|part| look_up(builder, plane(part), indices)).collect();
    while let [first, _, ..] = planes[..] {
        let (total, run) = (count(first.ty()), count(first.ty()) / lanes);
        let mask = || (0..2 * total).map(|at| Some(at / run % 2 * total + at / (2 * run) * run + at % run));
        planes = planes.chunks(2).map(|pair| builder.shuffle(pair[0], pair[1], mask())).collect();
    }
    planes[0]
}

/// The bytes that `indices` pick from sixteen.
fn look_up(builder: &Builder, table: Value, indices: Value) -> Value {
    let (lanes, index) = (count(indices.ty()), builder.context().int(32));
    let bytes = builder.context().int(8).vector(lanes);
    let number = |lane: Lane| match lane {
        Lane::Int(value) => Some(value as i64),
        Lane::Undefined => Some(0),
        Lane::Other(_) => None,
    };
    let Some(entries) =
        table.constant_lanes().and_then(|lanes| lanes.into_iter().map(number).collect::<Option<Vec<_>>>())
    else {
        let indices = resize(builder, indices, 8, false);
        return (0..lanes).map(|lane| index.constant(lane.into())).fold(bytes.poison(), |found, lane| {
            builder.insert_element(found, builder.extract_element(table, builder.extract_element(indices, lane)), lane)
        });
    };
    (1..1 << width(indices.ty())).fold(splat(bytes, entries[0]), |others, entry: i64| {
        let is_this = builder.compare(Predicate::Eq, indices, splat(indices.ty(), entry));
        builder.select(is_this, splat(bytes, entries[entry as usize]), others)
    })
}

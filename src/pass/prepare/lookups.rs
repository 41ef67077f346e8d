//! Tables indexed by narrow lanes.
//!
//! LLVM has no shuffle by a run-time mask, so front ends spell one as an extract, an extract and an insert for each
//! lane, or as a gather. This restates either as one lookup in bytes for each byte of the entries: as selects where the
//! table is constant, which the core tabulates, and otherwise as a chain on bytes, which back ends know as one
//! instruction.

use super::lanes::{count, is_within_limit, resize, splat, width, with_count, with_width};
use crate::llvm::{Builder, Function, Lane, Module, Opcode, Predicate, TypeKind, Value};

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

/// The last instruction of a lookup, with its table and its indices.
fn lookup(last: Value) -> Option<(Value, Value, Value)> {
    let (table, indices) = chain(last).or_else(|| gather(last))?;
    table.ty().bits()?;
    let has_whole_bytes = matches!(width(table.ty()), 1..=8 | 16 | 32 | 64);
    (has_whole_bytes && count(last.ty()) >= 4 && is_within_limit(last.ty())).then_some((last, table, indices))
}

/// How many entries a vector of small indices can reach.
fn reach(indices: Value) -> Option<u32> {
    indices.ty().int_vector().filter(|&(_, width)| width <= MOST_ENTRIES.ilog2()).map(|(_, width)| 1 << width)
}

/// The table and the indices of a chain of inserts that fills its lanes in order.
fn chain(last: Value) -> Option<(Value, Value)> {
    let (mut link, mut found) = (last, None);
    for lane in (0..count(last.ty())).rev() {
        (link.opcode()? == Opcode::InsertElement && link.operand(2).as_int()? == u64::from(lane)).then_some(())?;
        let (table, index) = extracted(link.operand(1))?;
        let (indices, position) = extracted(unextended(index))?;
        let sources = (table, unextended(indices));
        (position.as_int()? == u64::from(lane) && *found.get_or_insert(sources) == sources).then_some(())?;
        link = link.operand(0);
    }
    found.filter(|&(_, indices)| reach(indices).is_some() && count(indices.ty()) == count(last.ty()))
}

/// The table and the indices of a gather of all lanes from constant memory.
fn gather(call: Value) -> Option<(Value, Value)> {
    let TypeKind::Vector { element, .. } = call.ty().kind() else { return None };
    (call.intrinsic()? == "llvm.masked.gather" && element.bits()? >= 8).then_some(())?;
    let (addresses, mask) = (call.operand(0), call.operand(1).constant_lanes()?);
    (addresses.is_instruction() && addresses.opcode()? == Opcode::GetElementPtr).then_some(())?;
    let extended = addresses.operands().last()?;
    // An address reads a narrow index as signed.
    let indices = Some(unextended(extended)).filter(|&indices| indices != extended && count(indices.ty()) > 1)?;
    // A mask of ordinary lanes is no concern of this pass.
    (width(indices.ty()) > 1 && mask.iter().all(|lane| matches!(lane, Lane::Int(1)))).then_some(())?;
    let entries = (0..reach(indices)?).map(|index| addresses.read_entry(index, element));
    Some((Value::vector(entries.collect::<Option<Vec<_>>>()?), indices))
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
    // Back ends interleave far better when each step's elements are as wide as the parts that it moves.
    while let [first, _, ..] = planes[..] {
        let alternating = || (0..2 * lanes).map(|at| Some(at % 2 * lanes + at / 2));
        let pairs = with_width(first.ty(), 2 * width(first.ty()));
        let join = |pair: &[Value]| builder.bitcast(builder.shuffle(pair[0], pair[1], alternating()), pairs);
        planes = planes.chunks(2).map(join).collect();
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

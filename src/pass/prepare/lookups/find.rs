//! The spellings of a lookup: an insert for each lane, of an entry from a vector or from constant memory; or a gather.

use std::iter::successors;

use rustc_hash::FxHashSet;

use super::{BLOCK, LOOKUP_BITS, Lookup};
use crate::{
    llvm::{Function, Intrinsic, Lane, Module, Opcode, Type, TypeKind, Value},
    pass::prepare::{
        lanes::{count, is_within_limit, width},
        origin::Packed,
        survey::Survey,
    },
    target::{Capability, Target, Workaround},
};

/// A constant table of bytes may be four lookups long.
const MOST_INDEX_BITS: u32 = LOOKUP_BITS + 2;
/// How many instructions to look through for where an index comes from.
const SEARCH_DEPTH: usize = 6;

/// Where the entries come from.
#[derive(Clone, Copy)]
enum Source<'m> {
    Vector(Value<'m>),
    /// A `getelementptr` whose last operand is the index.
    Memory(Value<'m>),
}

/// The lookups that are worth restating. Those whose indices are ordinary data are no concern of this pass.
pub fn all<'m>(function: Function<'m>, target: Target, survey: &mut Survey<'m>) -> Vec<Lookup<'m>> {
    let module = function.module();
    let mut lookups: Vec<Lookup> = function.instructions().filter_map(|last| lookup(module, target, last)).collect();
    if !lookups.is_empty() {
        let packed = Packed::within(function, survey);
        let first_operand = |value: &Value<'m>| value.is_instruction().then(|| value.operands().next())?;
        let inputs = |lookup: &Lookup<'m>| successors(Some(lookup.indices), first_operand).take(SEARCH_DEPTH);
        lookups.retain(|lookup| inputs(lookup).any(|input| packed.contains(input, survey)));
    }
    lookups
}

fn lookup<'m>(module: Module<'m>, target: Target, last: Value<'m>) -> Option<Lookup<'m>> {
    let TypeKind::Vector { element, lanes: 4.. } = last.ty().kind() else { return None };
    let (source, indices) = chain(last).or_else(|| gather(last)).filter(|_| is_within_limit(last.ty()))?;
    (target.needs(Workaround::WrongTableLookup) || !is_built(last)).then_some(())?;
    let index_bits = (width(indices.ty()) - module.leading_zeros(indices)).max(1);
    let is_one_byte = Some(element.bits()?).filter(|bits| matches!(bits, 1..=8 | 16 | 32 | 64))? <= 8;

    // Without the instruction, each entry of each byte costs a compare and a select.
    let can_look_up = target.has(Capability::Lookup);
    let table = match source {
        Source::Vector(table) if index_bits <= LOOKUP_BITS && (can_look_up || is_one_byte) => table,
        Source::Memory(address)
            if can_look_up && index_bits <= if is_one_byte { MOST_INDEX_BITS } else { LOOKUP_BITS } =>
        {
            read_table(address, element, index_bits)?
        }
        _ => return None,
    };
    Some(Lookup { last, table, indices, index_bits })
}

/// Whether the last link of a chain is as [`build`](super::build) would make it, so that a second run leaves it alone.
fn is_built(last: Value) -> bool {
    let Some((Source::Vector(table), index)) = entry(last.operand(1)) else { return false };
    let is_block = !table.is_constant() && table.ty().int_vector() == Some((BLOCK, 8));
    is_block && index.is(Opcode::ExtractElement) && index.operand(0).ty() == last.ty()
}

fn read_table<'m>(address: Value<'m>, entry: Type<'m>, index_bits: u32) -> Option<Value<'m>> {
    // An address reads its index as signed.
    (index_bits < width(address.operands().last()?.ty())).then_some(())?;
    let entries: Option<Vec<Value>> = (0..1 << index_bits).map(|index| address.read_entry(index, entry)).collect();
    entries.map(Value::vector).filter(|table| !table.operands().any(Value::is_constant_expression))
}

/// The source and the indices of a gather of all lanes.
fn gather(call: Value<'_>) -> Option<(Source<'_>, Value<'_>)> {
    (call.intrinsic()? == Intrinsic::MaskedGather && call.operand(0).is(Opcode::GetElementPtr)).then_some(())?;
    let indices = call.operand(0).operands().last().filter(|indices| indices.ty().int_vector().is_some())?;
    let is_whole = call.operand(1).constant_lanes()?.iter().all(|lane| matches!(lane, Lane::Int(1)));
    is_whole.then_some((Source::Memory(call.operand(0)), indices))
}

/// The source and the indices of a chain of inserts that fills each lane once.
fn chain<'m>(last: Value<'m>) -> Option<(Source<'m>, Value<'m>)> {
    let is_link = |value: Value<'m>| value.is(Opcode::InsertElement);
    // Starting from every link would take quadratic time.
    (!last.users().any(|user| is_link(user) && user.operand(0) == last)).then_some(())?;
    let (mut link, mut found, mut filled) = (last, None, FxHashSet::default());
    for _ in 0..count(last.ty()) {
        let lane = is_link(link).then(|| link.operand(2).as_int())??;
        (lane < count(last.ty()).into() && filled.insert(lane)).then_some(())?;
        let (source, index) = entry(link.operand(1))?;
        let (indices, position) = lane_of(index)?;
        let (first_source, first_indices) = *found.get_or_insert((source, indices));
        (u64::from(position) == lane && indices == first_indices && source.is_same_as(first_source)).then_some(())?;
        link = link.operand(0);
    }
    found.filter(|&(_, indices)| count(indices.ty()) == count(last.ty()))
}

/// The source and the index of one entry.
fn entry(value: Value<'_>) -> Option<(Source<'_>, Value<'_>)> {
    if value.is(Opcode::ExtractElement) {
        return value.operand(0).ty().bits().map(|_| (Source::Vector(value.operand(0)), value.operand(1)));
    }
    (value.is(Opcode::Load) && value.is_simple_access() && value.operand(0).is(Opcode::GetElementPtr)).then_some(())?;
    Some((Source::Memory(value.operand(0)), value.operand(0).operands().last()?))
}

/// The vector and the lane of it that a scalar is the zero extension of. The vectorizer may have extended only a part.
fn lane_of<'m>(index: Value<'m>) -> Option<(Value<'m>, u32)> {
    let extract = if index.is(Opcode::ZExt) { index.operand(0) } else { index };
    extract.is(Opcode::ExtractElement).then_some(())?;
    let (vector, lane) = (extract.operand(0), extract.operand(1).as_int()?);
    (lane < count(vector.ty()).into() && vector.ty().int_vector().is_some()).then_some(())?;
    let earlier = |&(vector, lane): &(Value<'m>, u32)| match vector.opcode()? {
        Opcode::ZExt => Some((vector.operand(0), lane)),
        // A shuffle that keeps the lane count is the program's own, and gives the indices themselves.
        Opcode::ShuffleVector if count(vector.ty()) < count(vector.operand(0).ty()) => {
            let (from, lanes) = (vector.shuffle_source(lane)?, count(vector.operand(0).ty()));
            Some((vector.operand(from / lanes), from % lanes))
        }
        _ => None,
    };
    successors(Some((vector, lane as u32)), earlier).take(SEARCH_DEPTH).last()
}

impl<'m> Source<'m> {
    fn is_same_as(self, other: Source<'m>) -> bool {
        // All but the index itself.
        let layout = |address: Value<'m>| {
            let mut operands: Vec<Value> = address.operands().collect();
            (address.pointee_type(), operands.pop().map(Value::ty), operands)
        };
        match (self, other) {
            (Source::Vector(one), Source::Vector(other)) => one == other,
            (Source::Memory(one), Source::Memory(other)) => layout(one) == layout(other),
            _ => false,
        }
    }
}

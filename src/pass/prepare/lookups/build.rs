//! A lookup in bytes: as selects where the table is constant, which the core tabulates, and otherwise in a form
//! that the back end knows as one instruction.

use super::{BLOCK, LOOKUP_BITS, Lookup};
use crate::{
    llvm::{Builder, Lane, Module, Predicate, TargetIntrinsic, Value},
    pass::prepare::lanes::{count, resize, splat, width, with_count, with_width},
    target::{Capability, Target},
};

/// The bits of the entries that a lookup picks.
pub fn entries<'m>(builder: &Builder<'m>, module: Module<'m>, target: Target, lookup: Lookup<'m>) -> Value<'m> {
    let Lookup { table, indices, index_bits, .. } = lookup;
    let (indices, length) = (resize(builder, indices, index_bits, false), BLOCK.max(1 << index_bits));
    let (lanes, entry_bits, entries) = (count(indices.ty()), width(table.ty()), with_count(builder, table, length));
    if entry_bits <= 8 {
        return resize(
            builder,
            look_up(builder, target, resize(builder, entries, 8, false), indices),
            entry_bits,
            false,
        );
    }
    let size = entry_bits / 8;
    let bytes = builder.bitcast(entries, builder.context().int(8).vector(length * size));
    let bytes = if bytes.is_constant() { module.fold(bytes) } else { bytes };
    let plane = |part: u32| builder.shuffle(bytes, bytes, (0..length).map(|entry| Some(entry * size + part)));
    let mut planes: Vec<Value> = (0..size).map(|part| look_up(builder, target, plane(part), indices)).collect();
    // Back ends interleave far better when each step's elements are as wide as the parts that it moves.
    while let [first, _, ..] = planes[..] {
        let alternating = || (0..2 * lanes).map(|at| Some(at % 2 * lanes + at / 2));
        let pairs = with_width(first.ty(), 2 * width(first.ty()));
        let join = |pair: &[Value<'m>]| builder.bitcast(builder.shuffle(pair[0], pair[1], alternating()), pairs);
        planes = planes.chunks(2).map(join).collect();
    }
    planes[0]
}

/// The bytes of `table` that `indices` pick.
fn look_up<'m>(builder: &Builder<'m>, target: Target, table: Value<'m>, indices: Value<'m>) -> Value<'m> {
    let number = |lane: Lane<'m>| match lane {
        Lane::Int(value) => Some(value as i64),
        Lane::Undefined => Some(0),
        Lane::Other(_) => None,
    };
    match table.constant_lanes().and_then(|lanes| lanes.into_iter().map(number).collect::<Option<Vec<_>>>()) {
        Some(entries) => by_selects(builder, &entries[..1 << width(indices.ty())], indices),
        None if target.has(Capability::TableIntrinsic) => by_intrinsic(builder, table, indices),
        None => by_chain(builder, table, indices),
    }
}

fn by_selects<'m>(builder: &Builder<'m>, entries: &[i64], indices: Value<'m>) -> Value<'m> {
    let low_bits = width(indices.ty()).min(LOOKUP_BITS);
    let (low, bytes) = (resize(builder, indices, low_bits, false), with_width(indices.ty(), 8));
    let block = |entries: &[i64]| {
        (1..).zip(&entries[1..]).fold(splat(bytes, entries[0]), |others, (index, &entry)| {
            builder.select(builder.compare(Predicate::Eq, low, splat(low.ty(), index)), splat(bytes, entry), others)
        })
    };
    let blocks = (0..).step_by(BLOCK as usize).zip(entries.chunks(BLOCK as usize).map(block));
    let later = |(_, earlier): (i64, Value<'m>), (first, block): (i64, Value<'m>)| {
        (first, builder.select(builder.compare(Predicate::Uge, indices, splat(indices.ty(), first)), block, earlier))
    };
    blocks.reduce(later).expect("a table has entries").1
}

fn by_chain<'m>(builder: &Builder<'m>, table: Value<'m>, indices: Value<'m>) -> Value<'m> {
    let (indices, position) = (resize(builder, indices, 8, false), builder.context().int(32));
    let each_lane = (0..count(indices.ty())).map(|lane| position.constant(lane.into()));
    each_lane.fold(indices.ty().poison(), |found, lane| {
        builder.insert_element(found, builder.extract_element(table, builder.extract_element(indices, lane)), lane)
    })
}

fn by_intrinsic<'m>(builder: &Builder<'m>, table: Value<'m>, indices: Value<'m>) -> Value<'m> {
    // A call makes no promise to keep poison in its lane.
    let (table, indices) = (builder.freeze(table), builder.freeze(resize(builder, indices, 8, false)));
    let lanes = count(indices.ty());
    let block = |block: u32| {
        let part = (block * BLOCK..).take(BLOCK as usize).map(|lane| Some(lane.min(lanes - 1)));
        builder.intrinsic(TargetIntrinsic::NeonTbl1, &[table.ty()], &[table, builder.shuffle(indices, indices, part)])
    };
    let mut parts: Vec<Value> = (0..lanes.div_ceil(BLOCK)).map(block).collect();
    while let [first, _, ..] = parts[..] {
        let join =
            |pair: &[Value<'m>]| builder.shuffle(pair[0], pair[pair.len() - 1], (0..2 * count(first.ty())).map(Some));
        parts = parts.chunks(2).map(join).collect();
    }
    with_count(builder, parts[0], lanes)
}

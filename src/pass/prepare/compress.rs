//! `vector.compress` of packed lanes, on the integer that has their bits.
//!
//! ```text
//! %r = vector.compress(<64 x i1> %x, <64 x i1> %m, zero)    ->    %r = bitcast (pext (bitcast %x), (bitcast %m))
//! ```

use super::lanes::{count, splat, width};
use crate::{
    llvm::{Builder, Intrinsic, Opcode::*, Predicate, TargetIntrinsic, Type, Value},
    target::{Capability, Target},
};

/// Back ends take quadratic time over longer integers.
const MOST_BITS: u32 = 1024;

/// Whether vectors of this type are compressed here. GPUs have no integers of several words.
pub fn suits(vector: Type, target: Target) -> bool {
    count(vector) * width(vector) <= if target.vector_bits.is_some() { MOST_BITS } else { target.word_bits }
}

/// Builds the value of a call of `vector.compress`.
pub fn expand<'m>(builder: &Builder<'m>, call: Value<'m>, target: Target) -> Value<'m> {
    let (vector, context) = (call.ty(), builder.context());
    let (lanes, lane_bits) = (count(vector), width(vector));
    let (whole, word) = (context.int(lanes * lane_bits), context.int(target.word_bits));
    // The chosen lanes go to the start, which a bitcast puts at the top on big-endian targets.
    let first_lowest = |value: Value<'m>| match call.block().function().module().is_big_endian() {
        true => builder.shuffle(value, vector.poison(), (0..lanes).rev().map(Some)),
        false => value,
    };
    // Without the freeze, one poison lane would spoil the lanes beside it.
    let bits_of = |value: Value<'m>| builder.bitcast(first_lowest(builder.freeze(value)), whole);
    let (bits, chosen) = (bits_of(call.operand(0)), bits_of(builder.resize(call.operand(1), vector, true)));

    let per_word = lanes.min(target.word_bits / lane_bits);
    let part = |first: u32| {
        let [bits, chosen] = [bits, chosen].map(|integer| {
            let lowered = builder.binary(LShr, integer, splat(whole, (first * lane_bits).into()));
            builder.resize(builder.resize(lowered, context.int(per_word * lane_bits), false), word, false)
        });
        let dense = match target.has(Capability::BitDeposit) {
            true => builder.intrinsic(TargetIntrinsic::Pext64, &[], &[bits, chosen]),
            false => by_steps(builder, bits, chosen, lane_bits, per_word),
        };
        (dense, builder.intrinsic(Intrinsic::Ctpop, &[word], &[chosen]))
    };
    let mut parts: Vec<_> = (0..lanes).step_by(per_word as usize).map(part).collect();
    while parts.len() > 1 {
        parts = parts.chunks(2).map(|pair| appended(builder, pair)).collect();
    }

    let (dense, length, rest) = (builder.resize(parts[0].0, whole, false), parts[0].1, call.operand(2));
    if rest.is_undefined() || rest == vector.zero() {
        return first_lowest(builder.bitcast(dense, vector));
    }
    let is_full = builder.compare(Predicate::Eq, length, word.constant((lanes * lane_bits).into()));
    let above = builder.binary(Shl, splat(whole, -1), builder.resize(length, whole, false));
    let kept = builder.binary(And, bits_of(rest), builder.select(is_full, whole.zero(), above));
    first_lowest(builder.bitcast(builder.binary(Or, dense, kept), vector))
}

/// One or two strings of bits, each with its length, end to end in an integer of twice the size.
fn appended<'m>(builder: &Builder<'m>, parts: &[(Value<'m>, Value<'m>)]) -> (Value<'m>, Value<'m>) {
    let doubled = builder.context().int(2 * width(parts[0].0.ty()));
    let (low, low_length) = (builder.resize(parts[0].0, doubled, false), parts[0].1);
    let Some(&(high, high_length)) = parts.get(1) else { return (low, low_length) };
    let high = builder.binary(Shl, builder.resize(high, doubled, false), builder.resize(low_length, doubled, false));
    (builder.binary(Or, low, high), builder.binary(Add, low_length, high_length))
}

/// Each chosen lane moves down past the gaps below it: in step `k`, by `2^k` lanes if that bit of their count is set.
fn by_steps<'m>(builder: &Builder<'m>, bits: Value<'m>, chosen: Value<'m>, lane_bits: u32, lanes: u32) -> Value<'m> {
    let word = bits.ty();
    let distances = || (0..lanes.next_power_of_two().ilog2()).map(|step| word.constant((lane_bits << step).into()));
    let not = |value: Value<'m>| builder.binary(Xor, value, splat(word, -1));
    let (mut bits, mut gaps) = (builder.binary(And, bits, chosen), not(chosen));
    for distance in distances() {
        // Only every `2^k`th gap is still marked, so the parity of the marks up to a lane is bit `k` of its count.
        let is_odd = distances().fold(gaps, |sum, by| builder.binary(Xor, sum, builder.binary(Shl, sum, by)));
        let moving = builder.binary(And, bits, is_odd);
        bits = builder.binary(Or, builder.binary(Xor, bits, moving), builder.binary(LShr, moving, distance));
        gaps = builder.binary(And, gaps, not(is_odd));
    }
    bits
}

//! States the operations on odd scalars that have no rule in terms of those that have one.
//!
//! ```text
//! %r = call i24 @llvm.bswap(i24 %x)  ->  %swapped = call i32 @llvm.bswap(zext %x to i32)
//!                                        %r = trunc (lshr %swapped, 8) to i24
//! ```

use super::{is_odd, odd_width};
use crate::{
    lane::container,
    llvm::{Builder, Function, Intrinsic, Opcode, Value},
    pass::prepare::{
        arithmetic::{Arithmetic, clamp},
        lanes::{count, replace, resize, splat, width},
    },
};

pub fn simplify(function: Function) -> bool {
    let is_candidate = |&old: &Value| matches!(old.opcode(), Some(Opcode::Call | Opcode::BitCast));
    let mut changed = false;
    for old in function.instructions().filter(is_candidate).collect::<Vec<_>>() {
        if !is_odd(old) && !is_odd(old.operand(0)) {
            continue;
        }
        let Some(new) = expand(&Builder::before(old), old) else { continue };
        // The pair of an overflow check would otherwise be an edge.
        for user in old.users().filter(|user| user.is(Opcode::ExtractValue)).collect::<Vec<_>>() {
            replace(user, member(new, user.member_path()[0]));
        }
        replace(old, new);
        Value::erase_unused(&[new]);
        changed = true;
    }
    changed
}

/// One member of a pair that was just put together.
fn member(pair: Value<'_>, index: u32) -> Value<'_> {
    match pair.opcode() {
        Some(Opcode::InsertValue) if pair.member_path() == [index] => pair.operand(1),
        Some(Opcode::InsertValue) => member(pair.operand(0), index),
        _ => pair.element(index).expect("a constant pair"),
    }
}

fn expand<'m>(builder: &Builder<'m>, old: Value<'m>) -> Option<Value<'m>> {
    if old.is(Opcode::BitCast) {
        return bitcast(builder, old);
    }
    let called = old.intrinsic()?;
    if let Some(arithmetic) = Arithmetic::of(called) {
        return Some(arithmetic.expand(builder, old));
    }
    let (narrow, source) = (odd_width(old)?, old.operand(0));
    let wide = builder.context().int(container(narrow));
    let result = match called {
        Intrinsic::Fshl => funnel_shift(builder, old, true),
        Intrinsic::Fshr => funnel_shift(builder, old, false),
        Intrinsic::Bswap => {
            let swapped = builder.intrinsic(called, &[wide], &[builder.resize(source, wide, false)]);
            builder.binary(Opcode::LShr, swapped, wide.constant((container(narrow) - narrow).into()))
        }
        Intrinsic::FPToSISat | Intrinsic::FPToUISat => {
            let converted = builder.intrinsic(called, &[wide, source.ty()], &[source]);
            clamp(builder, converted, narrow, called == Intrinsic::FPToSISat)
        }
        _ => return None,
    };
    Some(builder.resize(result, old.ty(), false))
}

/// The half that is shifted away moves in two steps, so that no amount reaches the width.
fn funnel_shift<'m>(builder: &Builder<'m>, call: Value<'m>, leftward: bool) -> Value<'m> {
    use Opcode::{LShr, Or, Shl, Sub, URem};
    let (high, low, constant) = (call.operand(0), call.operand(1), |value: u32| splat(call.ty(), value.into()));
    let amount = builder.binary(URem, call.operand(2), constant(width(call.ty())));
    let rest = builder.binary(Sub, constant(width(call.ty()) - 1), amount);
    let (toward, kept, away, other) = if leftward { (Shl, high, LShr, low) } else { (LShr, low, Shl, high) };
    let entering = builder.binary(away, builder.binary(away, other, constant(1)), rest);
    builder.binary(Or, builder.binary(toward, kept, amount), entering)
}

/// A bitcast between an odd scalar and whole bytes, such as `i24` and `<3 x i8>`, goes through the container.
fn bitcast<'m>(builder: &Builder<'m>, cast: Value<'m>) -> Option<Value<'m>> {
    let source = cast.operand(0);
    let (scalar, vector) = if is_odd(cast) { (cast.ty(), source.ty()) } else { (source.ty(), cast.ty()) };
    let (lanes, lane_width, whole) = (count(vector), width(vector), container(width(scalar)));
    if lane_width < 8 || !lane_width.is_power_of_two() {
        return None;
    }
    let padded_lanes = whole / lane_width;
    let first = if cast.block().function().module().is_big_endian() { padded_lanes - lanes } else { 0 };
    let integers = builder.context().int(lane_width);
    Some(if is_odd(cast) {
        let source = builder.bitcast(source, integers.vector(lanes));
        let mask = (0..padded_lanes).map(|lane| Some(lane.wrapping_sub(first).min(lanes)));
        let padded = builder.shuffle(source, source.ty().zero(), mask);
        builder.resize(builder.bitcast(padded, builder.context().int(whole)), scalar, false)
    } else {
        let padded = builder.bitcast(resize(builder, source, whole, false), integers.vector(padded_lanes));
        builder.bitcast(builder.shuffle(padded, padded.ty().poison(), (first..first + lanes).map(Some)), vector)
    })
}

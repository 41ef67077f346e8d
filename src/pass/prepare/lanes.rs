//! Small steps on integers and on vectors of them, which all the stages share.

use crate::{
    lane::MAX_LANES,
    llvm::{Builder, Type, TypeKind, Value},
};

/// The width of an integer or float, or of each lane of a vector of them.
pub fn width(ty: Type) -> u32 {
    let lane = match ty.kind() {
        TypeKind::Vector { element, .. } => element,
        _ => ty,
    };
    lane.bits().expect("a number") as u32
}

/// The number of lanes; a scalar has one.
pub fn count(ty: Type) -> u32 {
    match ty.kind() {
        TypeKind::Vector { lanes, .. } => lanes,
        _ => 1,
    }
}

/// Whether vectors as long as this are lowered. Rewriting a longer one would only cost time.
pub fn is_within_limit(ty: Type) -> bool {
    count(ty) <= MAX_LANES
}

/// An integer of this width, or a vector of them with as many lanes as `ty`.
pub fn with_width(ty: Type<'_>, width: u32) -> Type<'_> {
    let lane = ty.context().int(width);
    match ty.kind() {
        TypeKind::Vector { lanes, .. } => lane.vector(lanes),
        _ => lane,
    }
}

/// A constant of an integer type, or the same in each lane of a vector.
pub fn splat(ty: Type<'_>, value: i64) -> Value<'_> {
    let lane = ty.context().int(width(ty));
    let constant = lane.signed_constant(value);
    if lane == ty { constant } else { Value::vector(std::iter::repeat_n(constant, count(ty) as usize)) }
}

/// The least and the greatest integer of a width below 64.
pub fn range(width: u32, signed: bool) -> (i64, i64) {
    let greatest = i64::MAX >> (63 - width + u32::from(signed));
    (if signed { -greatest - 1 } else { 0 }, greatest)
}

/// Extends or truncates each lane.
pub fn resize<'m>(builder: &Builder<'m>, value: Value<'m>, width: u32, signed: bool) -> Value<'m> {
    builder.resize(value, with_width(value.ty(), width), signed)
}

/// Drops the last lanes of a vector, or adds lanes of zero.
pub fn with_count<'m>(builder: &Builder<'m>, vector: Value<'m>, lanes: u32) -> Value<'m> {
    let present = count(vector.ty());
    if present == lanes {
        return vector;
    }
    builder.shuffle(vector, vector.ty().zero(), (0..lanes).map(|lane| Some(lane.min(present))))
}

/// The bytes that a store of a narrow vector writes.
pub fn store_size(ty: Type) -> u32 {
    (count(ty) * width(ty)).div_ceil(8)
}

/// A narrow vector as it lies in memory, with zeros for padding, as another type of its store size.
pub fn to_stored<'m>(builder: &Builder<'m>, vector: Value<'m>, stored: Type<'m>) -> Value<'m> {
    // Without the freeze, one poison lane would spoil the lanes beside it.
    let frozen = builder.freeze(vector);
    through_integer(builder, frozen, stored)
}

/// The narrow vector that a load would read from the bits of `stored`.
pub fn from_stored<'m>(builder: &Builder<'m>, stored: Value<'m>, vector: Type<'m>) -> Value<'m> {
    let frozen = builder.freeze(stored);
    through_integer(builder, frozen, vector)
}

/// In either byte order, padding is the top of the integer that has a vector's bits.
fn through_integer<'m>(builder: &Builder<'m>, value: Value<'m>, to: Type<'m>) -> Value<'m> {
    let integer = |ty: Type<'m>| builder.context().int(count(ty) * width(ty));
    if integer(value.ty()) == integer(to) {
        return builder.bitcast(value, to);
    }
    let whole = builder.bitcast(value, integer(value.ty()));
    builder.bitcast(builder.resize(whole, integer(to), false), to)
}

/// The alignment of an address `offset` bytes past one with this alignment.
pub fn alignment_at(alignment: u32, offset: u64) -> u32 {
    1 << (u64::from(alignment) | offset).trailing_zeros()
}

/// Gives an instruction's uses to its replacement, and erases it.
pub fn replace(old: Value, new: Value) {
    if old.ty().kind() != TypeKind::Void {
        old.replace_uses_with(new);
    }
    old.erase();
}

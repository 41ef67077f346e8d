//! Vectors as sequences of lanes, where a scalar is a vector of one lane.

pub use crate::pass::prepare::lanes::{count, resize, width};
use crate::{
    llvm::{Builder, Opcode, Type, TypeKind, Value},
    target::Target,
};

pub fn is_vector(ty: Type) -> bool {
    matches!(ty.kind(), TypeKind::Vector { .. })
}

pub fn element(ty: Type<'_>) -> Type<'_> {
    match ty.kind() {
        TypeKind::Vector { element, .. } => element,
        _ => ty,
    }
}

/// Whether this is a number of at most 64 bits, or a fixed vector of them.
pub fn has_lanes(ty: Type) -> bool {
    element(ty).bits().is_some_and(|bits| bits <= 64)
}

/// The vector with the lanes of `times` values of this type.
pub fn repeated(ty: Type<'_>, times: usize) -> Type<'_> {
    element(ty).vector(count(ty) * times as u32)
}

/// The size in memory of a type that [has lanes](has_lanes) and no padding, so that several are one vector.
pub fn unpadded_bytes(ty: Type) -> Option<i64> {
    ty.bits().filter(|bits| has_lanes(ty) && bits % 8 == 0).map(|bits| (bits / 8) as i64)
}

/// The size of a target's vectors, or else of its words.
pub fn register_bits(target: Target) -> u64 {
    target.vector_bits.unwrap_or(target.word_bits).into()
}

/// The lane that an `extractelement` or `insertelement` names, if that is a constant within a fixed vector.
pub fn constant_lane(access: Value) -> Option<u32> {
    let (vector, lane) = (access.operand(0).ty(), lane_index(access)?.as_int()?);
    (is_vector(vector) && lane < count(vector).into()).then_some(lane as u32)
}

/// The index of an `extractelement` or `insertelement`.
pub fn lane_index(access: Value<'_>) -> Option<Value<'_>> {
    match access.opcode()? {
        Opcode::ExtractElement => Some(access.operand(1)),
        Opcode::InsertElement => Some(access.operand(2)),
        _ => None,
    }
}

/// The lanes of several scalars, or of several vectors, one after another.
pub fn concatenate<'m>(builder: &Builder<'m>, parts: &[Value<'m>]) -> Value<'m> {
    let ty = parts[0].ty();
    if !is_vector(ty) {
        // The constants go in first, so that only the others cost an insert.
        let constant = |&part: &Value<'m>| if part.is_constant() { part } else { ty.poison() };
        let variables = (0..).zip(parts).filter(|(_, part)| !part.is_constant());
        return variables.fold(Value::vector(parts.iter().map(constant)), |vector, (lane, &part)| {
            builder.insert_element(vector, part, builder.context().int(64).constant(lane))
        });
    }
    match parts {
        [only] => *only,
        _ => pick(builder, parts, &(0..parts.iter().map(|part| count(part.ty())).sum()).map(Some).collect::<Vec<_>>()),
    }
}

/// Some lanes of the concatenation of vectors, which may differ in length. `None` picks poison.
pub fn pick<'m>(builder: &Builder<'m>, parts: &[Value<'m>], lanes: &[Option<u32>]) -> Value<'m> {
    if let [only] = *parts {
        return pick_from_one(builder, only, lanes);
    }
    let (earlier, later) = parts.split_at(parts.len().div_ceil(2));
    let (first, second) = (concatenate(builder, earlier), concatenate(builder, later));
    let (split, length) = (count(first.ty()), count(first.ty()).max(count(second.ty())));
    let lengthen = |vector: Value<'m>| {
        let lanes: Vec<_> = (0..length).map(|lane| (lane < count(vector.ty())).then_some(lane)).collect();
        pick_from_one(builder, vector, &lanes)
    };
    let moved = |lane: u32| if lane < split { lane } else { lane - split + length };
    builder.shuffle(lengthen(first), lengthen(second), lanes.iter().map(|lane| lane.map(moved)))
}

fn pick_from_one<'m>(builder: &Builder<'m>, vector: Value<'m>, lanes: &[Option<u32>]) -> Value<'m> {
    if lanes.len() == count(vector.ty()) as usize && (0..).zip(lanes).all(|(to, &from)| from == Some(to)) {
        return vector;
    }
    // A splat stays one, in the spelling that later stages know.
    if vector.is(Opcode::ShuffleVector) && vector.shuffle_mask().iter().all(|&lane| lane == Some(0)) {
        return builder.shuffle(vector.operand(0), vector.operand(1), lanes.iter().map(|_| Some(0)));
    }
    builder.shuffle(vector, vector.ty().poison(), lanes.iter().copied())
}

/// The value of type `ty` at `index` among those that were concatenated to make a vector.
pub fn part<'m>(builder: &Builder<'m>, vector: Value<'m>, index: usize, ty: Type<'m>) -> Value<'m> {
    if is_vector(ty) {
        pick(builder, &[vector], &lanes_of_part(index, ty).collect::<Vec<_>>())
    } else {
        builder.extract_element(vector, builder.context().int(64).constant(index as u64))
    }
}

/// Where the lanes of the value at `index` lie, in a concatenation of values of this type.
pub fn lanes_of_part(index: usize, ty: Type) -> impl Iterator<Item = Option<u32>> + use<> {
    let lanes = count(ty);
    (index as u32 * lanes..).take(lanes as usize).map(Some)
}

/// The scalar that is in every lane of a vector.
pub fn splatted(vector: Value<'_>) -> Option<Value<'_>> {
    if vector.is_constant() {
        let first = vector.element(0)?;
        return (1..count(vector.ty())).all(|lane| vector.element(lane) == Some(first)).then_some(first);
    }
    let is_splat = vector.is(Opcode::ShuffleVector) && vector.shuffle_mask().iter().all(|&lane| lane == Some(0));
    let insert = Some(vector).filter(|_| is_splat)?.operand(0);
    (insert.is(Opcode::InsertElement) && insert.operand(2).as_int() == Some(0)).then(|| insert.operand(1))
}

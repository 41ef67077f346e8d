//! Functions that only this module calls take and return carriers.
//!
//! Back ends pass a narrow vector with one lane in each element. No other module sees these signatures, so the lanes
//! may be passed packed. They need not have their layout in memory, so an odd width is rounded up to a power of two.
//!
//! ```text
//! define internal void @f(<32 x i4> %x)  ->  define internal void @f(<2 x i64> %bits)
//!                                              %x = bitcast %bits to <32 x i4>
//! call void @f(<32 x i4> %y)                 call void @f(bitcast %y to <2 x i64>)
//! ```
//!
//! Lanes of 9 to 31 bits travel in whole elements. Back ends return a long vector through memory, and then read such
//! lanes at the wrong offsets unless their number is a power of two.

use super::{
    lanes::{count, is_within_limit, replace, resize, width, with_count, with_width},
    origin::Packed,
    parts::{Part, parts, put_together, take_apart},
    survey::Survey,
};
use crate::{
    lane::container,
    llvm::{Builder, Function, Opcode, Type, Value},
    pass::guard,
};

/// Changes the signatures that it may, and updates `functions`, which holds all that involve narrow vectors.
pub fn pass_carriers<'m>(functions: &mut [Function<'m>], survey: &mut Survey<'m>) -> bool {
    let is_private = |&function: &Function<'m>| survey.in_signature(function) && function.has_private_signature();
    let private: Vec<Function> = functions.iter().copied().filter(is_private).collect();
    if private.is_empty() {
        return false;
    }
    let packed = Packed::across(functions, &private, survey);
    let mut plans: rustc_hash::FxHashMap<Function, Signature> =
        private.iter().filter_map(|&function| Some((function, Signature::of(function, &packed, survey)?))).collect();

    // An invoke's result is unpacked in a block of its own.
    for function in functions.iter() {
        let invokes_planned = |end: Value<'m>| end.callee().is_some_and(|callee| plans.contains_key(&callee));
        if function.blocks().any(|block| invokes_planned(block.terminator())) {
            function.tidy_control_flow();
        }
    }
    let changed = !plans.is_empty();
    for function in functions {
        if let Some(signature) = plans.remove(function) {
            *function = guard::within(*function, || signature.apply(*function));
        }
    }
    changed
}

struct Signature<'m> {
    result: Passing<'m>,
    parameters: Vec<Passing<'m>>,
}

impl<'m> Signature<'m> {
    /// `None` if nothing would change.
    fn of(function: Function<'m>, packed: &Packed<'m>, survey: &mut Survey<'m>) -> Option<Signature<'m>> {
        let result = Passing::new(function.result_type(), packed.is_returned_by(function, survey), survey);
        let parameters: Vec<Passing> = function
            .parameters()
            .map(|value| Passing::new(value.ty(), packed.contains(value, survey), survey))
            .collect();
        let changes = parameters.iter().chain([&result]).any(|passing| passing.parts.is_some());
        changes.then_some(Signature { result, parameters })
    }

    fn apply(&self, old: Function<'m>) -> Function<'m> {
        let carriers: Vec<Type> = self.parameters.iter().map(Passing::carrier).collect();
        let new = old.move_body(self.result.carrier(), &carriers);

        let entry = &Builder::before(new.instructions().next().expect("a definition"));
        for ((before, after), passing) in old.parameters().zip(new.parameters()).zip(&self.parameters) {
            before.replace_uses_with(passing.unpack(entry, after));
        }
        old.erase();

        let returns = new.blocks().map(|block| block.terminator()).filter(|end| end.is(Opcode::Ret));
        for end in returns.filter(|_| self.result.parts.is_some()) {
            end.set_operand(0, self.result.pack(&Builder::before(end), end.operand(0)));
        }

        for call in new.value().users().collect::<Vec<_>>() {
            let builder = &Builder::before(call);
            let pack = |(argument, passing): (Value<'m>, &Passing<'m>)| passing.pack(builder, argument);
            let result = call.call_instead(new, &call.arguments().zip(&self.parameters).map(pack).collect::<Vec<_>>());
            if call.users().next().is_none() && call.is(Opcode::Invoke) {
                call.erase();
                continue;
            }
            builder.move_before(result.first_point_after().expect("a call is followed by something"));
            replace(call, self.result.unpack(builder, result));
        }
        new
    }
}

/// How one parameter or result travels.
struct Passing<'m> {
    ty: Type<'m>,
    /// `None` if it travels as it is. An aggregate travels as a flat struct of its parts.
    parts: Option<Vec<Part<'m>>>,
}

impl<'m> Passing<'m> {
    fn new(ty: Type<'m>, is_packed: bool, survey: &mut Survey<'m>) -> Passing<'m> {
        let is_restated = |parts: &Vec<Part>| {
            (is_packed || parts.iter().any(|part| part.ty.is_wide_vector()))
                && parts.iter().all(|part| is_within_limit(part.ty))
        };
        Passing { ty, parts: survey.is_narrow(ty).then(|| parts(ty, survey)).flatten().filter(is_restated) }
    }

    fn carrier(&self) -> Type<'m> {
        let Some(parts) = &self.parts else { return self.ty };
        let carriers: Vec<Type> = parts.iter().map(|part| carrier(part.ty)).collect();
        if self.ty.is_aggregate() { self.ty.context().structure(&carriers, false) } else { carriers[0] }
    }

    /// Where the carrier of a part lies in the carrier of the whole.
    fn slot(&self, index: u32) -> Vec<u32> {
        if self.ty.is_aggregate() { vec![index] } else { Vec::new() }
    }

    fn pack(&self, builder: &Builder<'m>, value: Value<'m>) -> Value<'m> {
        let Some(parts) = &self.parts else { return value };
        (0..).zip(take_apart(builder, value, parts)).fold(self.carrier().poison(), |whole, (index, part)| {
            builder.insert_member(whole, pack(builder, part), &self.slot(index))
        })
    }

    fn unpack(&self, builder: &Builder<'m>, whole: Value<'m>) -> Value<'m> {
        let Some(parts) = &self.parts else { return whole };
        let part = |(index, part): (u32, &Part<'m>)| {
            unpack(builder, builder.extract_member(whole, &self.slot(index)), part.ty)
        };
        put_together(builder, self.ty, parts, &(0..).zip(parts).map(part).collect::<Vec<_>>())
    }
}

/// A narrow vector with its width and its lanes rounded up to powers of two, and to a byte in all.
fn rounded(vector: Type<'_>) -> Type<'_> {
    let width = width(vector).next_power_of_two();
    vector.context().int(width).vector(count(vector).next_power_of_two().max(8 / width))
}

fn carrier(ty: Type<'_>) -> Type<'_> {
    if ty.is_wide_vector() {
        return with_width(ty, container(width(ty)));
    }
    if !ty.is_narrow_vector() {
        return ty;
    }
    let rounded = rounded(ty);
    match count(rounded) * width(rounded) {
        _ if !rounded.is_narrow_vector() => rounded,
        bits @ ..=64 => ty.context().int(bits),
        bits => ty.context().int(64).vector(bits / 64),
    }
}

fn pack<'m>(builder: &Builder<'m>, value: Value<'m>) -> Value<'m> {
    if value.ty().is_wide_vector() {
        return builder.resize(value, carrier(value.ty()), false);
    }
    if !value.ty().is_narrow_vector() {
        return value;
    }
    // Without the freeze, one poison lane would spoil the lanes beside it.
    let (rounded, frozen) = (rounded(value.ty()), builder.freeze(value));
    let padded = with_count(builder, resize(builder, frozen, width(rounded), false), count(rounded));
    builder.bitcast(padded, carrier(value.ty()))
}

fn unpack<'m>(builder: &Builder<'m>, carrier: Value<'m>, ty: Type<'m>) -> Value<'m> {
    if ty.is_wide_vector() {
        return builder.resize(carrier, ty, false);
    }
    if !ty.is_narrow_vector() {
        return carrier;
    }
    let lanes = with_count(builder, builder.bitcast(carrier, rounded(ty)), count(ty));
    builder.resize(lanes, ty, false)
}

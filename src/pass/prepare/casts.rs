//! Conversions between narrow lanes and floats, pointers or very wide integers, by way of ordinary integers.
//!
//! ```text
//! %f = uitofp <8 x i4> %x to <8 x float>  ->  %wide = zext <8 x i4> %x to <8 x i32>
//!                                             %f = sitofp <8 x i32> %wide to <8 x float>
//! ```

use super::lanes::{count, range, resize, splat, width, with_width};
use crate::{
    lane::container,
    llvm::{Builder, Opcode, Type, TypeKind, Value, inspect},
};

/// The integers that convert well to and from a float type. Signed conversions serve for unsigned lanes too, since
/// those fit, and they are the ones that every CPU has.
fn partner<'m>(floats: Type<'m>, narrow: Type<'m>) -> Type<'m> {
    with_width(floats, (width(narrow) + 1).next_power_of_two().max(width(floats).min(32)))
}

/// The least ordinary integers that hold these lanes.
fn elements(packed: Type<'_>) -> Type<'_> {
    with_width(packed, container(width(packed)))
}

/// Builds the value of a cast that has a narrow vector on one side and no ordinary integers on the other.
pub fn convert<'m>(builder: &Builder<'m>, cast: Value<'m>, opcode: Opcode) -> Value<'m> {
    let (mut source, to) = (cast.operand(0), cast.ty());
    if source.is_constant() {
        // A freeze keeps the builder from folding the casts into narrow constant expressions.
        source = builder.freeze(source);
    }
    let signed = matches!(opcode, Opcode::SIToFP | Opcode::SExt);
    match opcode {
        Opcode::SIToFP | Opcode::UIToFP if is_bfloat(to) && source.ty().is_narrow_vector() => {
            // Few CPUs convert to a bfloat. It is the top half of a float, and holds every narrow lane exactly.
            let (words, floats) = (resize(builder, source, 32, signed), builder.context().float().vector(count(to)));
            let bits = builder.bitcast(builder.cast(Opcode::SIToFP, words, floats), words.ty());
            let tops = builder.binary(Opcode::LShr, bits, splat(words.ty(), 16));
            builder.bitcast(resize(builder, tops, 16, false), to)
        }
        Opcode::SIToFP | Opcode::UIToFP => {
            builder.cast(Opcode::SIToFP, builder.resize(source, partner(to, source.ty()), signed), to)
        }
        Opcode::FPToSI | Opcode::FPToUI => from_floats(builder, source, to),
        Opcode::PtrToInt | Opcode::Trunc => builder.resize(builder.cast(opcode, source, elements(to)), to, false),
        _ => builder.cast(opcode, builder.resize(source, elements(source.ty()), signed), to),
    }
}

fn is_bfloat(floats: Type) -> bool {
    matches!(floats.kind(), TypeKind::Vector { element, .. } if inspect::is_bfloat(element))
}

fn from_floats<'m>(builder: &Builder<'m>, floats: Value<'m>, to: Type<'m>) -> Value<'m> {
    builder.resize(builder.cast(Opcode::FPToSI, floats, partner(floats.ty(), to)), to, false)
}

/// `fptosi.sat` or `fptoui.sat`. Every float type holds a narrow lane's bounds exactly, so the floats are clamped.
pub fn saturate<'m>(builder: &Builder<'m>, call: Value<'m>, signed: bool) -> Value<'m> {
    let (floats, to) = (call.operand(0), call.ty());
    let bound = |value| builder.cast(Opcode::SIToFP, splat(with_width(to, 32), value), floats.ty());
    let (least, greatest) = range(width(to), signed);
    let (least, greatest) = (bound(least), bound(greatest));

    // NaN is above nothing and below nothing. It gives zero, which is the least unsigned value.
    let above_least = builder.float_less(least, floats);
    let otherwise = match signed {
        true => builder.select(builder.float_less(floats, bound(0)), least, bound(0)),
        false => least,
    };
    let raised = builder.select(above_least, floats, otherwise);
    from_floats(builder, builder.select(builder.float_less(raised, greatest), raised, greatest), to)
}

/// Extends the narrow indices of a `getelementptr`, which are signed.
pub fn widen_indices(builder: &Builder, address: Value) {
    for (position, index) in (0..).zip(address.operands()).filter(|(_, index)| index.ty().is_narrow_vector()) {
        address.set_operand(position, resize(builder, index, 32, true));
    }
}

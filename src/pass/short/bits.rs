//! A string of bits that lies in several integers, the least significant first. Lanes are such, and so are the pieces in
//! which they are loaded. So one function both unpacks and packs:
//!
//! ```text
//! parts    [ i8     ][ i8     ]
//! sizes    [ 5 ][ 5 ][ 5 ]           the second is trunc (lshr %part0, 5) | shl (trunc %part1), 3
//! ```

use crate::llvm::{Builder, Opcode, Value};

pub fn size(integer: Value) -> u32 {
    integer.ty().int_bits().expect("it is an integer")
}

/// Each size with the sum of those before it.
pub fn spans(sizes: impl IntoIterator<Item = u32>) -> impl Iterator<Item = (u32, u32)> {
    sizes.into_iter().scan(0, |end, size| Some((std::mem::replace(end, *end + size), size)))
}

/// What a part that starts at bit `offset` puts in `bits` bits from `start`, unless it lies outside them.
pub fn overlap<'m>(build: &Builder<'m>, part: Value<'m>, offset: u32, (start, bits): (u32, u32)) -> Option<Value<'m>> {
    let shifted = |opcode, value: Value<'m>, distance: u32| match distance {
        0 => value,
        _ => build.binary(opcode, value, value.ty().constant(distance.into())),
    };
    (offset < start + bits && start < offset + size(part)).then(|| {
        let lowered = shifted(Opcode::LShr, part, start.saturating_sub(offset));
        shifted(Opcode::Shl, build.resize(lowered, build.context().int(bits), false), offset.saturating_sub(start))
    })
}

/// The same string as integers of other sizes. It goes on with zeros.
pub fn cut<'m>(build: &Builder<'m>, parts: &[Value<'m>], sizes: impl IntoIterator<Item = u32>) -> Vec<Value<'m>> {
    let piece = |span: (u32, u32)| {
        let placed = parts.iter().zip(spans(parts.iter().map(|&part| size(part))));
        let shares = placed.filter_map(|(&part, (offset, _))| overlap(build, part, offset, span));
        shares.reduce(|low, high| build.binary(Opcode::Or, low, high)).unwrap_or(build.context().int(span.1).zero())
    };
    spans(sizes).map(piece).collect()
}

/// The first `bits` of the string, as one integer.
pub fn join<'m>(build: &Builder<'m>, parts: &[Value<'m>], bits: u32) -> Value<'m> {
    cut(build, parts, [bits])[0]
}

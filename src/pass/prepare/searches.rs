//! The intrinsics that search lanes. Several of LLVM 22's back ends get them wrong or crash, for ordinary lanes too.
//!
//! ```text
//! %r = extract.last.active(<4 x i4> %x, %m, %none)  ->  %end = reduce.umax(select %m, <1, 2, 3, 4>, 0)
//!                                                       %r = select (%end == 0), %none, (extractelement %x, %end - 1)
//! %r = vector.match(<4 x i4> %x, <%a, %b>, %m)      ->  %r = select %m, (%x == splat %a | %x == splat %b), 0
//! ```

use super::lanes::{count, splat};
use crate::{
    lane::container,
    llvm::{Builder, Intrinsic, Opcode, Predicate, Value},
};

/// Builds the value of a call of `extract.last.active`.
pub fn last_active<'m>(builder: &Builder<'m>, call: Value<'m>) -> Value<'m> {
    let [data, mask, none] = [0, 1, 2].map(|index| call.operand(index));
    let lanes = count(data.ty());
    let position = builder.context().int(container(lanes.ilog2() + 1));
    let ends = Value::vector((1..=lanes).map(|end| position.constant(end.into())));
    let end = builder.intrinsic(Intrinsic::ReduceUMax, &[ends.ty()], &[builder.select(mask, ends, ends.ty().zero())]);
    let last = builder.extract_element(data, builder.binary(Opcode::Sub, end, splat(position, 1)));
    builder.select(builder.compare(Predicate::Eq, end, position.zero()), none, last)
}

/// Builds the value of a call of `vector.match`.
pub fn matches<'m>(builder: &Builder<'m>, call: Value<'m>) -> Value<'m> {
    let [data, needles, mask] = [0, 1, 2].map(|index| call.operand(index));
    let found = (0..count(needles.ty())).fold(mask.ty().zero(), |found, needle| {
        let repeated = builder.shuffle(needles, needles.ty().poison(), (0..count(data.ty())).map(|_| Some(needle)));
        builder.binary(Opcode::Or, found, builder.compare(Predicate::Eq, data, repeated))
    });
    builder.select(mask, found, mask.ty().zero())
}

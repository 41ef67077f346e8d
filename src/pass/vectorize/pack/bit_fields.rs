//! A sum that puts each lane beside the last is a bitcast.
//!
//! ```text
//! %terms = shl (zext <8 x i1> %hits to <8 x i32>), <0, 1, 2, ...>
//! %bits  = call @llvm.vector.reduce.or(%terms)                       %bits = zext (bitcast %hits to i8) to i32
//! ```

use crate::{
    llvm::{Builder, Opcode, Value},
    pass::vectorize::{
        reduction::Reduction,
        vectors::{count, element, pick, width},
    },
};

/// The total of a vector whose lanes are fields, shifted to lie side by side in either order.
pub fn side_by_side<'m>(builder: &Builder<'m>, reduction: Reduction, terms: Value<'m>) -> Option<Value<'m>> {
    if !matches!(reduction, Reduction::Add | Reduction::Or | Reduction::Xor) {
        return None;
    }
    let (fields, places) = fields_and_places(terms)?;
    let (lanes, bits, ty) = (count(fields.ty()), width(fields.ty()), element(terms.ty()));
    let mut order: Vec<u32> = (0..lanes).collect();
    order.sort_by_key(|&lane| places[lane as usize]);
    let lowest = places[order[0] as usize];
    let is_dense = (0..).zip(&order).all(|(rank, &lane)| places[lane as usize] - lowest == rank * u64::from(bits));
    if !is_dense || lowest.saturating_add((lanes * bits).into()) > width(ty).into() {
        return None;
    }
    if builder.module().is_big_endian() {
        order.reverse();
    }
    let ordered = pick(builder, &[fields], &order.into_iter().map(Some).collect::<Vec<_>>());
    let whole = builder.resize(builder.bitcast(ordered, builder.context().int(lanes * bits)), ty, false);
    Some(if lowest == 0 { whole } else { builder.binary(Opcode::Shl, whole, ty.constant(lowest)) })
}

/// The fields of some terms, and the bit at which each starts.
fn fields_and_places(terms: Value<'_>) -> Option<(Value<'_>, Vec<u64>)> {
    match terms.opcode()? {
        Opcode::Shl if terms.operand(0).is(Opcode::ZExt) => {
            Some((terms.operand(0).operand(0), terms.operand(1).constant_numbers()?))
        }
        Opcode::Select if terms.operand(2).constant_numbers()?.iter().all(|&number| number == 0) => {
            let place = |bit: u64| bit.is_power_of_two().then(|| bit.ilog2().into());
            let mask = Some(terms.operand(0)).filter(|mask| mask.ty().int_vector().is_some())?;
            Some((mask, terms.operand(1).constant_numbers()?.into_iter().map(place).collect::<Option<_>>()?))
        }
        _ => None,
    }
}

//! Accumulators of minima, maxima, ands and ors. A repeated term changes none of these, so a scalar enters as a splat.

use super::{Member, Members, Search, inputs};
use crate::{
    lane::{Op, Shape, Signedness, ones},
    llvm::{Opcode, Value},
    pass::lift::operation::{Operation, shape_of},
};

impl<'m> Search<'_, 'm> {
    pub(super) fn find_extremes(&self, members: &mut Members<'m>) {
        for op in [Op::UMin, Op::UMax, Op::SMin, Op::SMax, Op::And, Op::Or] {
            for accumulator in self.scalar_accumulators(op, |value| self.total(value, op).is_some()) {
                if let Some(link) =
                    self.link(&accumulator, op).filter(|_| !accumulator.iter().any(|value| members.contains_key(value)))
                {
                    let total_of = |value: Value<'m>| self.total(value, op).and_then(|total| total.total_of);
                    members.extend(
                        accumulator.into_iter().map(|value| (value, Member { total_of: total_of(value), ..link })),
                    );
                }
            }
        }
    }

    /// A reduction, perhaps extended, that steps of `step` on the scalar carry on.
    fn total(&self, value: Value<'m>, step: Op) -> Option<Member<'m>> {
        value.ty().int_bits().filter(|&width| width <= 64)?;
        let (total, reading) = match value.opcode()? {
            Opcode::ZExt => (value.operand(0), Signedness::Unsigned),
            Opcode::SExt => (value.operand(0), Signedness::Signed),
            _ => (value, step.signedness()),
        };
        let &Operation::Reduce(op) = self.region.get(&total)? else { return None };
        // Zero extension makes every lane positive, and so both orders the unsigned one.
        let on_lanes = match (step, reading) {
            (Op::SMin, Signedness::Unsigned) => Op::UMin,
            (Op::SMax, Signedness::Unsigned) => Op::UMax,
            _ => step,
        };
        let vector = total.operand(0);
        (op == on_lanes).then_some(Member {
            accumulator: value,
            op,
            partials: shape_of(vector.ty())?,
            reading,
            total_of: Some(vector),
        })
    }

    /// A step or a phi of an accumulator, if its totals are alike and all else that enters it fits their lanes.
    fn link(&self, accumulator: &[Value<'m>], step: Op) -> Option<Member<'m>> {
        let mut totals = accumulator.iter().filter_map(|&value| self.total(value, step));
        let (first, width) = (totals.next()?, accumulator[0].ty().int_bits()?);
        let Member { partials: Shape { width: lane_width, .. }, reading, .. } = first;
        let is_inside: rustc_hash::FxHashSet<Value> = accumulator.iter().copied().collect();
        let fits = |entry: Value<'m>| {
            let is_extended = |bits: u64| reading.read(bits, lane_width) as u64 & ones(width) == bits;
            lane_width == width || is_inside.contains(&entry) || entry.as_int().is_some_and(is_extended)
        };
        let is_alike = totals.all(|other| (other.partials, other.reading) == (first.partials, reading));
        (is_alike && accumulator.iter().flat_map(|&value| inputs(value, step)).all(fits))
            .then_some(Member { total_of: None, ..first })
    }
}

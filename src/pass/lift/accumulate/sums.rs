//! Accumulators of sums. Any lane may take any term, so one word of partial sums serves vectors of all sizes.

use rustc_hash::FxHashSet;

use super::{Member, Members, Search, components, is_link, reach};
use crate::{
    lane::{Op, Shape, Signedness},
    llvm::{Opcode, Value},
    pass::lift::{
        combine::MOST_LANES,
        operation::{Operation, Query, shape_of},
        region::Region,
    },
    target::Target,
};

/// How many values to look at for the size of the data behind a sum.
const SEARCH_LIMIT: usize = 32;

impl<'m> Search<'_, 'm> {
    pub(super) fn find_sums(&self, members: &mut Members<'m>) {
        let total_of = |value: Value<'m>| total_of(value, self.region);
        for accumulator in self.scalar_accumulators(Op::Add, |value| total_of(value).is_some()) {
            let bits =
                accumulator.iter().filter_map(|&value| data_bits(total_of(value)?.0, self.region, self.target)).max();
            let Some(link) = bits
                .zip(accumulator[0].ty().int_bits())
                .map(|(bits, width)| link(accumulator[0], width, bits, self.target))
            else {
                continue;
            };
            let total = |(vector, reading): (Value<'m>, Signedness)| Member { total_of: Some(vector), reading, ..link };
            members.extend(accumulator.into_iter().map(|value| (value, total_of(value).map_or(link, total))));
        }
        members.extend(vector_accumulators(self));
    }
}

/// An add or a phi, for totals of `width` bits over this much data.
fn link(accumulator: Value<'_>, width: u32, data_bits: u32, target: Target) -> Member<'_> {
    let element = width.next_power_of_two().max(32);
    let bits = target.vector_bits.map_or(element, |widest| data_bits.next_power_of_two().clamp(128, widest));
    Member {
        accumulator,
        op: Op::Add,
        partials: Shape::new(bits / element, element),
        reading: Signedness::Unsigned,
        total_of: None,
    }
}

/// Wide accumulators whose lanes are only ever added up. Which lane a term goes to then makes no difference.
pub(super) fn vector_accumulators<'m>(&Search { instructions, region, target, .. }: &Search<'_, 'm>) -> Members<'m> {
    let is_total = |value: &Value<'m>| region.get(value) == Some(&Operation::Reduce(Op::Add));
    let width = |value: &Value<'m>| shape_of(value.ty()).map_or(0, |shape| shape.width);
    let is_wide_link = |value: &Value<'m>| region.contains_key(value) && is_link(*value, Op::Add) && width(value) >= 32;
    let wide_inputs = |value: Value<'m>| value.operands().filter(is_wide_link).collect::<Vec<_>>();
    let summed: Vec<Value> = instructions.iter().copied().filter(is_total).flat_map(wide_inputs).collect();
    let mut links = reach(&summed, wide_inputs);

    let is_linked: FxHashSet<Value> = links.iter().copied().collect();
    let is_seen = |value: &Value<'m>| value.users().any(|user| !is_linked.contains(&user) && !is_total(&user));
    let seen: Vec<Value> = links.iter().copied().filter(is_seen).collect();
    let needs_lanes: FxHashSet<Value> = reach(&seen, wide_inputs).into_iter().collect();
    // The lane graph's normal form does better with the additions that no loop carries.
    let is_beyond_normal_form = |value: &Value<'m>| {
        value.is(Opcode::Phi) || shape_of(value.ty()).is_some_and(|shape| shape.width > 32 || shape.lanes > MOST_LANES)
    };
    let starts: Vec<Value> = links.iter().copied().filter(is_beyond_normal_form).collect();
    let later_links = |value: Value<'m>| value.users().filter(|user| is_linked.contains(user)).collect();
    let carried: FxHashSet<Value> = reach(&starts, later_links).into_iter().collect();
    links.retain(|link| carried.contains(link) && !needs_lanes.contains(link));

    let members = |accumulator: Vec<Value<'m>>| {
        let terms = accumulator.iter().flat_map(|link| link.operands()).filter(|term| !carried.contains(term));
        let bits = terms.filter_map(|term| data_bits(term, region, target)).max().unwrap_or_default();
        let member = link(accumulator[0], width(&accumulator[0]), bits, target);
        accumulator.into_iter().map(move |link| (link, member))
    };
    components(links, Op::Add).into_iter().flat_map(members).collect()
}

/// The vector whose lanes a scalar is the wrapping sum of, and how they are read.
fn total_of<'m>(value: Value<'m>, region: &Region<'m>) -> Option<(Value<'m>, Signedness)> {
    value.ty().int_bits().filter(|&width| width <= 64)?;
    let opcode = value.opcode()?;
    let is_cast = matches!(opcode, Opcode::Trunc | Opcode::ZExt | Opcode::SExt);
    let total = if is_cast { value.operand(0) } else { value };
    match *region.get(&total)? {
        Operation::Query(Query::Count, mask) if opcode != Opcode::SExt => Some((mask, Signedness::Unsigned)),
        Operation::Reduce(Op::Add) if matches!(opcode, Opcode::ZExt | Opcode::SExt) => {
            // The sum must not have wrapped before it was extended.
            let extended = total.operand(0);
            let (wide, &Operation::Resize(reading)) = (shape_of(extended.ty())?, region.get(&extended)?) else {
                return None;
            };
            let (least, greatest) = reading.limits(shape_of(extended.operand(0).ty())?.width);
            let limits =
                if opcode == Opcode::SExt { Signedness::Signed } else { Signedness::Unsigned }.limits(wide.width);
            let lanes = i128::from(wide.lanes);
            (limits.0 <= least * lanes && greatest * lanes <= limits.1).then(|| (extended.operand(0), reading))
        }
        Operation::Reduce(Op::Add) => Some((total.operand(0), Signedness::Unsigned)),
        _ => None,
    }
}

/// The size of the largest input to a vector's computation, unless all are bit strings that fit a machine word.
fn data_bits(vector: Value, region: &Region, target: Target) -> Option<u32> {
    let (mut pending, mut largest) = (vec![vector], None);
    for _ in 0..SEARCH_LIMIT {
        let Some(value) = pending.pop() else { break };
        let Some(shape) = shape_of(value.ty()).filter(|_| !value.is_constant()) else { continue };
        match region.get(&value) {
            Some(Operation::Lanes(_) | Operation::Resize(_) | Operation::Freeze) => pending.extend(value.operands()),
            Some(Operation::Splat(_)) => {}
            _ => largest = largest.max(Some(shape.bits()).filter(|&bits| shape.width > 1 || bits > target.word_bits)),
        }
    }
    largest
}

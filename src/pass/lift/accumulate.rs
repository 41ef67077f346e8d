//! Moves horizontal sums out of loops.
//!
//! A *web* is the adds and phis that sums of lanes flow into, or that flow into nothing but such sums. Each of its
//! members can be held as one word of partial sums instead, which is added up only where something else uses it.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    operation::{Operation, Query, has_room_after, shape_of},
    region::Region,
};
use crate::{
    lane::{Op, Shape, Signedness},
    llvm::{Opcode, Value},
    target::Target,
};

/// How many values to look at for the size of the data behind a sum.
const SEARCH_LIMIT: usize = 32;

#[derive(Clone, Copy)]
pub struct Member {
    pub partial_sums: Shape,
    /// The vector whose lanes it adds up, and how they are read, unless it is an add or a phi.
    pub total_of: Option<(Value, Signedness)>,
}

/// The members of the webs that are worth holding as vectors. `weight` says how often an instruction runs.
pub fn webs(
    instructions: &[Value],
    region: &Region,
    target: Target,
    weight: impl Fn(Value) -> f64,
) -> FxHashMap<Value, Member> {
    if target.vector_bits.is_none() {
        return FxHashMap::default();
    }
    let mut members = scalar_webs(instructions, region, target, weight);
    members.extend(vector_webs(instructions, region, target));
    members
}

/// The word of partial sums, for totals of `width` bits over this much data.
fn partial_sums(width: u32, data_bits: u32, target: Target) -> Shape {
    let element = width.next_power_of_two().max(32);
    Shape::new(data_bits.next_power_of_two().clamp(128, target.vector_bits.unwrap_or(128)) / element, element)
}

/// Splits a set of values into those that operands and users join.
fn components(values: Vec<Value>) -> Vec<Vec<Value>> {
    let mut unvisited: FxHashSet<Value> = values.iter().copied().collect();
    let component = |start: Value| {
        unvisited.contains(&start).then_some(())?;
        let web = reach(&[start], |value| {
            let neighbours = value.users().filter(|&user| is_link(user)).chain(inputs(value));
            neighbours.filter(|other| unvisited.contains(other)).collect()
        });
        web.iter().for_each(|value| _ = unvisited.remove(value));
        Some(web)
    };
    values.into_iter().filter_map(component).collect()
}

/// Wide accumulators whose lanes are only ever added up. Which lane a term goes to then makes no difference.
fn vector_webs(instructions: &[Value], region: &Region, target: Target) -> FxHashMap<Value, Member> {
    let is_total = |value: &Value| region.get(value) == Some(&Operation::Reduce(Op::Add));
    let width = |value: &Value| shape_of(value.ty()).map_or(0, |shape| shape.width);
    let is_wide_link = |value: &Value| region.contains_key(value) && is_link(*value) && width(value) >= 32;
    let wide_inputs = |value: Value| value.operands().filter(is_wide_link).collect::<Vec<_>>();
    let summed: Vec<Value> = instructions.iter().copied().filter(is_total).flat_map(wide_inputs).collect();
    let mut links = reach(&summed, wide_inputs);

    let is_linked: FxHashSet<Value> = links.iter().copied().collect();
    let is_seen = |value: &Value| value.users().any(|user| !is_linked.contains(&user) && !is_total(&user));
    let seen: Vec<Value> = links.iter().copied().filter(is_seen).collect();
    let needs_lanes: FxHashSet<Value> = reach(&seen, wide_inputs).into_iter().collect();
    links.retain(|link| !needs_lanes.contains(link));

    let members = |web: Vec<Value>| {
        let terms = web.iter().flat_map(|link| link.operands()).filter(|term| !is_wide_link(term));
        let bits = terms.filter_map(|term| data_bits(term, region, target)).max().unwrap_or_default();
        let member = Member { partial_sums: partial_sums(width(&web[0]), bits, target), total_of: None };
        web.into_iter().map(move |link| (link, member))
    };
    components(links).into_iter().flat_map(members).collect()
}

/// Scalar accumulators that take sums more often than they are used, or take anything else.
fn scalar_webs(
    instructions: &[Value],
    region: &Region,
    target: Target,
    weight: impl Fn(Value) -> f64,
) -> FxHashMap<Value, Member> {
    let mut members = FxHashMap::default();
    let total_of = |value: Value| total_of(value, region);
    let feeds_web = |total: Value| total.users().any(is_link);
    let totals: Vec<Value> =
        instructions.iter().copied().filter(|&found| total_of(found).is_some() && feeds_web(found)).collect();
    let linked = reach(&totals, |value| value.users().filter(|&user| is_link(user)).collect());

    let is_linked: FxHashSet<Value> = linked.iter().copied().collect();
    for web in components(linked) {
        let is_outside = |other: &Value| !is_linked.contains(other);
        let saved: f64 = web.iter().filter(|&&value| !is_link(value)).map(|&value| weight(value)).sum();
        let exits = web.iter().flat_map(|value| value.users().filter(|user| is_outside(user) || !is_link(*user)));
        let entries = web.iter().flat_map(|&value| inputs(value).filter(is_outside));
        let spent: f64 = exits.chain(entries.filter(|entry| entry.is_instruction())).map(&weight).sum();

        let bits = web.iter().filter_map(|&value| data_bits(total_of(value)?.0, region, target)).max();
        // No code fits between a phi's total and a vector that is made from it.
        let is_spread = |value: &Value| {
            value.opcode() == Some(Opcode::Phi)
                && value.users().any(|user| shape_of(user.ty()).is_some() || region.contains_key(&user))
        };
        if let Some((bits, width)) =
            bits.filter(|_| spent < saved && !web.iter().any(is_spread)).zip(web[0].ty().int_bits())
        {
            let partial_sums = partial_sums(width, bits, target);
            members.extend(web.into_iter().map(|value| (value, Member { partial_sums, total_of: total_of(value) })));
        }
    }
    members
}

fn inputs(link: Value) -> impl Iterator<Item = Value> {
    link.operands().filter(move |_| is_link(link))
}

fn is_link(value: Value) -> bool {
    matches!(value.opcode(), Some(Opcode::Add | Opcode::Phi)) && value.operands().chain([value]).all(has_room_after)
}

/// The starts and all that `next` leads to from them.
fn reach(starts: &[Value], next: impl Fn(Value) -> Vec<Value>) -> Vec<Value> {
    let mut seen = FxHashSet::default();
    let mut found: Vec<Value> = starts.iter().copied().filter(|&start| seen.insert(start)).collect();
    let mut index = 0;
    while let Some(&value) = found.get(index) {
        found.extend(next(value).into_iter().filter(|&other| seen.insert(other)));
        index += 1;
    }
    found
}

/// The vector whose lanes a scalar is the wrapping sum of, and how they are read.
fn total_of(value: Value, region: &Region) -> Option<(Value, Signedness)> {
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

//! Moves horizontal sums out of loops.
//!
//! A *web* is the scalar adds and phis that sums of lanes flow into. Each of its members can be held as a vector of
//! partial sums instead, which is added up only where something else uses it.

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
    let mut members = FxHashMap::default();
    let Some(widest) = target.vector_bits else { return members };
    let total_of = |value: Value| total_of(value, region);
    let feeds_web = |total: Value| total.users().any(is_link);
    let totals: Vec<Value> =
        instructions.iter().copied().filter(|&found| total_of(found).is_some() && feeds_web(found)).collect();
    let mut linked = reach(&totals, |value| value.users().filter(|&user| is_link(user)).collect());

    let mut unvisited: FxHashSet<Value> = linked.drain(..).collect();
    for &total in &totals {
        if !unvisited.contains(&total) {
            continue;
        }
        let inputs = |value: Value| value.operands().filter(move |_| is_link(value));
        let web = reach(&[total], |value| {
            let neighbours = value.users().filter(|&user| is_link(user)).chain(inputs(value));
            neighbours.filter(|other| unvisited.contains(other)).collect()
        });
        let is_outside = |other: &Value| !unvisited.contains(other);
        let saved: f64 = web.iter().filter(|&&value| !is_link(value)).map(|&value| weight(value)).sum();
        let exits = web.iter().flat_map(|value| value.users().filter(is_outside));
        let entries = web.iter().flat_map(|&value| inputs(value).filter(is_outside));
        let spent: f64 = exits.chain(entries.filter(|entry| entry.is_instruction())).map(&weight).sum();

        let bits = web.iter().filter_map(|&value| data_bits(total_of(value)?.0, region, target)).max();
        let element = total.ty().int_bits().map_or(32, |width| width.next_power_of_two().max(32));
        for &value in &web {
            unvisited.remove(&value);
            if let Some(bits) = bits.filter(|_| spent < saved) {
                let partial_sums = Shape::new(bits.next_power_of_two().clamp(128, widest) / element, element);
                members.insert(value, Member { partial_sums, total_of: total_of(value) });
            }
        }
    }
    members
}

fn is_link(value: Value) -> bool {
    matches!(value.opcode(), Some(Opcode::Add | Opcode::Phi)) && value.operands().chain([value]).all(has_room_after)
}

/// The starts and all that `next` leads to from them.
fn reach(starts: &[Value], next: impl Fn(Value) -> Vec<Value>) -> Vec<Value> {
    let (mut found, mut seen): (Vec<Value>, FxHashSet<Value>) = (starts.to_vec(), starts.iter().copied().collect());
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

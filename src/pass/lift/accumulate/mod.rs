//! Moves horizontal reductions out of loops.
//!
//! ```text
//! loop:                                             loop:
//!   %total = phi i32 [0, ...], [%next, %loop]         %parts = phi <8 x i32> [0, ...], [%more, %loop]
//!   %sum = call @llvm.vector.reduce.add(%v)    =>     %more = add %parts, (partial sums of %v)
//!   %next = add i32 %total, %sum                    exit:
//!                                                     %next = call @llvm.vector.reduce.add(%more)
//! ```
//!
//! Reductions by one operation flow into *links*: phis, and scalar steps of that operation. An accumulator is a connected set of
//! those reductions and links. Each of its members is held as a vector of partial results, which is reduced only where
//! something outside uses it.

mod extremes;
mod sums;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{operation::shape_of, region::Region};
use crate::{
    lane::{Op, Shape, Signedness},
    llvm::{Opcode, Value},
    pass::prepare::points::has_room_after,
    target::Target,
};

/// A phi with more operands joins no accumulator. Each of them asks about it, and each answer looks at them all.
const MOST_INCOMING: usize = 64;

#[derive(Clone, Copy)]
pub struct Member<'m> {
    /// One member of its accumulator, which stands for the whole.
    pub accumulator: Value<'m>,
    pub op: Op,
    pub partials: Shape,
    /// How lanes extend to the member's own width.
    pub reading: Signedness,
    /// The vector that it is the reduction of, unless it is a step or a phi.
    pub total_of: Option<Value<'m>>,
}

pub type Members<'m> = FxHashMap<Value<'m>, Member<'m>>;

/// What the search for accumulators knows of a function.
pub struct Search<'a, 'm> {
    pub instructions: &'a [Value<'m>],
    pub region: &'a Region<'m>,
    pub target: Target,
    /// How often an instruction runs.
    pub weight: &'a dyn Fn(Value<'m>) -> f64,
}

impl<'m> Search<'_, 'm> {
    /// The members of the accumulators that are worth holding as vectors.
    pub fn members(&self) -> Members<'m> {
        let mut members = Members::default();
        if self.target.vector_bits.is_some() {
            self.find_sums(&mut members);
            self.find_extremes(&mut members);
            // No code fits between a phi's total and the partial results that another accumulator makes from it.
            let feeds_other = |(value, member): &(&Value<'m>, &Member<'m>)| {
                value.is(Opcode::Phi)
                    && value.users().any(|user| {
                        members
                            .get(&user)
                            .is_some_and(|other| other.accumulator != member.accumulator && other.total_of.is_none())
                    })
            };
            let feeding: FxHashSet<Value> =
                members.iter().filter(feeds_other).map(|(_, member)| member.accumulator).collect();
            members.retain(|_, member| !feeding.contains(&member.accumulator));
        } else if self.target.has_word_dots() {
            members.extend(sums::vector_accumulators(self));
        }
        members
    }

    /// The scalar accumulators of `op` that take totals more often than they are used, or take anything else.
    fn scalar_accumulators(&self, op: Op, is_total: impl Fn(Value<'m>) -> bool) -> Vec<Vec<Value<'m>>> {
        let later_links = |value: Value<'m>| value.users().filter(|&user| is_link(user, op)).collect::<Vec<_>>();
        let feeds_link = |&found: &Value<'m>| is_total(found) && !later_links(found).is_empty();
        let linked = reach(&self.instructions.iter().copied().filter(feeds_link).collect::<Vec<_>>(), later_links);

        let is_linked: FxHashSet<Value> = linked.iter().copied().collect();
        let is_outside = |other: &Value<'m>| !is_linked.contains(other);
        let pays = |accumulator: &Vec<Value<'m>>| {
            let saved: f64 = accumulator.iter().copied().filter(|&value| !is_link(value, op)).map(self.weight).sum();
            let exits = accumulator
                .iter()
                .flat_map(|value| value.users().filter(|user| is_outside(user) || !is_link(*user, op)));
            let entries = accumulator.iter().flat_map(|&value| inputs(value, op).filter(is_outside));
            exits.chain(entries.filter(|entry| entry.is_instruction())).map(self.weight).sum::<f64>() < saved
        };
        // No code fits between a phi's total and a vector that is made from it.
        let is_spread = |value: &Value<'m>| {
            value.is(Opcode::Phi)
                && value.users().any(|user| shape_of(user.ty()).is_some() || self.region.contains_key(&user))
        };
        components(linked, op)
            .into_iter()
            .filter(|accumulator| pays(accumulator) && !accumulator.iter().any(is_spread))
            .collect()
    }
}

/// Whether this is a phi or a step of `op`.
fn is_link(value: Value, op: Op) -> bool {
    let is_step = match value.opcode() {
        Some(Opcode::Phi) => value.operands().nth(MOST_INCOMING).is_none(),
        Some(Opcode::Call) => value.intrinsic().is_some_and(|called| called.name() == op.name()),
        other => other.and_then(super::operation::binary) == Some(op),
    };
    is_step && value.operands().chain([value]).all(has_room_after)
}

/// What a link combines. A total has no inputs.
fn inputs(value: Value<'_>, op: Op) -> impl Iterator<Item = Value<'_>> {
    let is_link = is_link(value, op);
    value.operands().filter(move |operand| is_link && operand.as_function().is_none())
}

/// Splits a set of values into those that links join.
fn components<'m>(values: Vec<Value<'m>>, op: Op) -> Vec<Vec<Value<'m>>> {
    let mut unvisited: FxHashSet<Value> = values.iter().copied().collect();
    let component = |start: Value<'m>| {
        if !unvisited.contains(&start) {
            return None;
        }
        let accumulator = reach(&[start], |value| {
            let neighbours = value.users().filter(|&user| is_link(user, op)).chain(inputs(value, op));
            neighbours.filter(|other| unvisited.contains(other)).collect()
        });
        accumulator.iter().for_each(|value| _ = unvisited.remove(value));
        Some(accumulator)
    };
    values.into_iter().filter_map(component).collect()
}

/// The starts and all that `next` leads to from them.
fn reach<'m>(starts: &[Value<'m>], next: impl Fn(Value<'m>) -> Vec<Value<'m>>) -> Vec<Value<'m>> {
    let mut seen = FxHashSet::default();
    let mut found: Vec<Value> = starts.iter().copied().filter(|&start| seen.insert(start)).collect();
    let mut index = 0;
    while let Some(&value) = found.get(index) {
        found.extend(next(value).into_iter().filter(|&other| seen.insert(other)));
        index += 1;
    }
    found
}

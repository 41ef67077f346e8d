//! The ranges that the user states for a function's inputs, which open cheaper recipes.
//!
//! ```text
//! %most = call i8 @llvm.vector.reduce.umax(<32 x i8> %w)
//! %holds = icmp ult i8 %most, 100                         =>    %w: <32 x i8> in 0..=99
//! call void @llvm.assume(i1 %holds)
//! ```

use std::iter::successors;

use rustc_hash::{FxHashMap, FxHashSet};

use super::operation::{Operation, Query, predicate, shape_of};
use crate::{
    lane::{Op, Predicate, Signedness, ones},
    llvm::{Function, Intrinsic, Lane, Opcode, Value},
};

/// How far an assumption may be from the value that it is about, in instructions.
const MOST_DISTANCE: usize = 256;

/// Each lane, read this way, is within these bounds.
pub type Bounds = (Signedness, (i128, i128));

/// What a function's assumptions say of its inputs.
#[derive(Default)]
pub struct Stated<'m>(FxHashMap<Value<'m>, Vec<Bounds>>);

impl<'m> Stated<'m> {
    /// Takes the assumptions about vectors out of the function, as computing their conditions would cost more than they
    /// save. Those about scalars stay.
    pub fn take_from(function: Function<'m>) -> Stated<'m> {
        let mut stated = Stated::default();
        let assumptions: Vec<Value> =
            function.instructions().filter(|call| call.intrinsic() == Some(Intrinsic::Assume)).collect();
        for assumption in assumptions {
            let condition = assumption.operand(0);
            let Some((value, bounds)) = claim(condition).map(unextended) else { continue };
            if is_reached(assumption, value) {
                stated.0.entry(value).or_default().push(bounds);
            }
            if shape_of(value.ty()).is_some() {
                assumption.erase();
                Value::erase_unused(&[condition]);
            }
        }
        // A value that only a condition used is gone.
        let present: FxHashSet<Value> = function.instructions().chain(function.parameters()).collect();
        stated.0.retain(|value, _| present.contains(value));
        stated
    }

    /// The bounds on a value that the graph reads.
    pub fn of(&self, value: Value<'m>) -> impl Iterator<Item = Bounds> {
        // A lane outside its `range` is only poison. Its real bits could then reach its neighbours, unless all are summed.
        let declared = value.declared_range().filter(|range| range.is_binding || is_only_summed(value));
        let spans = declared.into_iter().flat_map(|range| {
            [Signedness::Unsigned, Signedness::Signed].map(|reading| {
                (reading, (reading.read(range.first, range.width), reading.read(range.last, range.width)))
            })
        });
        self.0
            .get(&value)
            .into_iter()
            .flatten()
            .copied()
            .chain(spans.filter(|(_, (least, greatest))| least <= greatest))
    }
}

/// The scalar or vector that a true condition bounds, and how.
fn claim(condition: Value<'_>) -> Option<(Value<'_>, Bounds)> {
    match Operation::of(condition) {
        Some(Operation::Reduce(Op::And)) => comparison(condition.operand(0), true),
        Some(Operation::Query(Query::All(truth), mask)) => comparison(mask, truth),
        _ => {
            let (scalar, (reading, (least, greatest))) = comparison(condition, true)?;
            let limits = reading.limits(scalar.ty().int_bits()?);
            match Operation::of(scalar) {
                Some(Operation::Reduce(op)) if op.signedness() != reading => None,
                Some(Operation::Reduce(Op::UMax | Op::SMax)) => {
                    Some((scalar.operand(0), (reading, (limits.0, greatest))))
                }
                Some(Operation::Reduce(Op::UMin | Op::SMin)) => Some((scalar.operand(0), (reading, (least, limits.1)))),
                _ => Some((scalar, (reading, (least, greatest)))),
            }
        }
    }
}

/// The operand of an `icmp` with a constant, and its bounds wherever the result is `truth`.
fn comparison(compare: Value<'_>, truth: bool) -> Option<(Value<'_>, Bounds)> {
    if !compare.is(Opcode::ICmp) {
        return None;
    }
    let (value, relation) = (compare.operand(0), predicate(compare.predicate()));
    let relation = if truth { relation } else { relation.inverted() };
    let width = value.ty().int_bits().or(shape_of(value.ty()).map(|shape| shape.width)).filter(|&width| width <= 64)?;
    let (bits, reading) = (uniform(compare.operand(1))?, Op::Compare(relation).signedness());
    let (bound, (least, greatest)) = (reading.read(bits, width), reading.limits(width));
    let bounds = match relation.signed() {
        Predicate::Slt => (least, bound - 1),
        Predicate::Sle => (least, bound),
        Predicate::Sgt => (bound + 1, greatest),
        Predicate::Sge => (bound, greatest),
        // LLVM spells `x >= -127` so.
        Predicate::Ne if bits == 1 << (width - 1) => {
            return Some((value, (Signedness::Signed, (1 - bound, bound - 1))));
        }
        _ => return None,
    };
    // And it spells both bounds at once as `x + offset < count`.
    let offset = (value.is(Opcode::Add) && bounds.0 == 0).then(|| uniform(value.operand(1))).flatten();
    match offset.map(|offset| -Signedness::Signed.read(offset, width)) {
        Some(start) if start + bounds.1 <= ones(width - 1).into() => {
            Some((value.operand(0), (Signedness::Signed, (start, start + bounds.1))))
        }
        _ => Some((value, (reading, bounds))),
    }
}

fn uniform(constant: Value) -> Option<u64> {
    constant.as_int().or_else(|| match constant.constant_lanes()?[..] {
        [Lane::Int(first), ref others @ ..] if others.iter().all(|&lane| lane == Lane::Int(first)) => Some(first),
        _ => None,
    })
}

/// The same claim about the value from which this one was extended.
fn unextended((value, (reading, bounds)): (Value<'_>, Bounds)) -> (Value<'_>, Bounds) {
    match value.opcode() {
        Some(Opcode::ZExt) => (value.operand(0), (Signedness::Unsigned, bounds)),
        Some(Opcode::SExt) if reading == Signedness::Signed => (value.operand(0), (reading, bounds)),
        _ => (value, (reading, bounds)),
    }
}

/// Whether an assumption runs whenever `value` is made.
fn is_reached<'m>(assumption: Value<'m>, value: Value<'m>) -> bool {
    let goes_on = |earlier: &Value<'m>| match earlier.opcode() {
        Some(Opcode::Load | Opcode::Store) => earlier.is_simple_access(),
        Some(Opcode::Call) => Operation::of(*earlier).is_some() || earlier.intrinsic() == Some(Intrinsic::Assume),
        other => other.is_some(),
    };
    let before = || successors(assumption.previous(), |later| later.previous()).take(MOST_DISTANCE).take_while(goes_on);
    if value.is_instruction() {
        return before().any(|earlier| earlier == value);
    }
    let first = assumption.block().function().instructions().next();
    Some(before().last().unwrap_or(assumption)) == first
}

/// Whether one poison lane of a vector makes poison of all that is computed from it.
fn is_only_summed(vector: Value) -> bool {
    let is_arithmetic = |user: &Value| {
        matches!(Operation::of(*user), Some(Operation::Resize(_) | Operation::Lanes(Op::Add | Op::Sub | Op::Mul)))
    };
    let end =
        successors(vector.sole_user(), |user| user.sole_user()).take(MOST_DISTANCE).find(|user| !is_arithmetic(user));
    end.is_some_and(|user| Operation::of(user) == Some(Operation::Reduce(Op::Add)))
}

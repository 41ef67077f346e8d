//! Logic on masks that the source spells as wide lanes of all zeros or all ones, as `std::simd` does.
//!
//! InstCombine narrows such logic only until it meets a shuffle or a phi. This narrows a whole *component*: a connected
//! component of the def-use graph of wide lanes. It must be *closed*: every lane enters by a `sext` of packed bits and
//! leaves by a compare or a `trunc`, so that nothing needs the wide lanes.
//!
//! ```text
//! %wide = sext <64 x i1> %bits to <64 x i8>    ->  %moved = shufflevector <64 x i1> %bits, ...
//! %moved = shufflevector <64 x i8> %wide, ...      %r = icmp slt <64 x i1> %moved, 0
//! %r = icmp slt <64 x i8> %moved, 0
//! ```

use rustc_hash::{FxHashMap, FxHashSet};

use super::{lanes::count, origin::Packed, survey::Survey};
use crate::{
    lane::{MAX_LANES, ones},
    llvm::{Builder, Function, Intrinsic, Lane, Opcode, Value},
    target::{Capability, Target},
};

/// Tells whether the function changed.
pub fn narrow<'m>(function: Function<'m>, target: Target) -> bool {
    if !function.instructions().any(extends_mask) {
        return false;
    }
    let survey = &mut Survey::default();
    let packed = Packed::within(function, survey);
    // With mask registers, a `sext` of an integer's bits is one instruction, which the author may well have meant.
    let is_deliberate = |mask: Value<'m>| target.has(Capability::Predicates16) && !mask.is(Opcode::Load);
    let mut is_data = |mask: Value<'m>| packed.contains(mask, survey) && !is_deliberate(mask);
    let mut order: Vec<Value> = function.blocks_in_order().iter().flat_map(|(block, _)| block.instructions()).collect();
    let mut can_join = |found: Value<'m>| match found.opcode() {
        Some(Opcode::SExt) => extends_mask(found) && is_data(found.operand(0)),
        Some(Opcode::And | Opcode::Or | Opcode::Xor | Opcode::Select | Opcode::Phi | Opcode::Freeze) => true,
        Some(Opcode::ShuffleVector) => is_cheap_on_bits(found),
        _ => ends_web(found),
    };
    let hints = hints(&order);
    let candidates: FxHashSet<Value> =
        order.iter().copied().filter(|&found| !hints.contains(&found) && can_join(found)).collect();

    let (mut seen, mut members) = (FxHashSet::default(), FxHashSet::default());
    for &start in order.iter().filter(|&&found| extends_mask(found)) {
        members.extend(closed_web(start, &candidates, &hints, &mut seen).into_iter().flatten());
    }
    order.retain(|found| members.contains(found));
    drop_hints(&order, hints);
    rebuild(&order);
    !order.is_empty()
}

fn is_mask(value: Value) -> bool {
    matches!(value.ty().int_vector(), Some((..=MAX_LANES, 1)))
}

fn extends_mask(value: Value) -> bool {
    value.is(Opcode::SExt) && is_mask(value.operand(0)) && matches!(value.ty().int_vector(), Some((_, 8..=64)))
}

fn ends_web(value: Value) -> bool {
    matches!(value.opcode(), Some(Opcode::ICmp | Opcode::Trunc)) && is_mask(value)
}

/// Slides, rotations and reversals. Other shuffles are best done on the wide lanes.
fn is_cheap_on_bits(shuffle: Value) -> bool {
    let mask = shuffle.shuffle_mask();
    let moves = || (0_i64..).zip(&mask).filter_map(|(to, from)| Some((to, i64::from((*from)?))));
    let distinct = |key: fn((i64, i64)) -> i64| moves().map(key).collect::<FxHashSet<_>>().len();
    mask.len() <= MAX_LANES as usize && (distinct(|(to, from)| from - to) <= 2 || distinct(|(to, from)| from + to) == 1)
}

/// The operands that hold wide lanes.
fn wide_operands(member: Value<'_>) -> impl Iterator<Item = Value<'_>> {
    member.operands().skip(matches!(member.opcode(), Some(Opcode::SExt | Opcode::Select)).into())
}

fn is_constant_mask(value: Value) -> bool {
    let is_full = |lane: u64| value.ty().int_vector().is_some_and(|(_, width)| lane == ones(width));
    let fits = |lane: &Lane| {
        matches!(*lane, Lane::Undefined | Lane::Int(0)) || matches!(*lane, Lane::Int(bits) if is_full(bits))
    };
    value.constant_lanes().is_some_and(|lanes| lanes.iter().all(fits))
}

/// The component of `start`, if it is closed and has not been seen before.
fn closed_web<'m>(
    start: Value<'m>,
    candidates: &FxHashSet<Value<'m>>,
    hints: &FxHashSet<Value<'m>>,
    seen: &mut FxHashSet<Value<'m>>,
) -> Option<Vec<Value<'m>>> {
    let (mut component, mut pending, mut is_closed) = (Vec::new(), vec![start], true);
    while let Some(value) = pending.pop() {
        if !candidates.contains(&value) {
            is_closed &= is_constant_mask(value);
        } else if seen.insert(value) {
            component.push(value);
            pending.extend(wide_operands(value));
            if !ends_web(value) {
                pending.extend(value.users().filter(|user| !hints.contains(user)));
            }
        }
    }
    (is_closed && component.iter().copied().any(ends_web)).then_some(component)
}

/// The calls of `llvm.assume`, and what is computed only for them. rustc assumes that masks are well formed.
fn hints<'m>(order: &[Value<'m>]) -> FxHashSet<Value<'m>> {
    use Opcode::*;
    let mut hints = FxHashSet::default();
    for &found in order.iter().rev() {
        let is_pure = matches!(found.opcode(), Some(Add | And | Or | Xor | ICmp | BitCast));
        let serves_hints = || found.users().all(|user| hints.contains(&user));
        if is_pure && serves_hints() || found.intrinsic() == Some(Intrinsic::Assume) {
            hints.insert(found);
        }
    }
    hints
}

/// Erases the hints that depend on members.
fn drop_hints<'m>(members: &[Value<'m>], mut hints: FxHashSet<Value<'m>>) {
    let (mut pending, mut dropped) = (members.to_vec(), Vec::new());
    while let Some(value) = pending.pop() {
        for user in value.users().filter(|user| hints.remove(user)) {
            pending.push(user);
            dropped.push(user);
        }
    }
    Value::erase_together(&dropped);
}

/// Replaces the members of closed components, which come in an order where only phis use what follows them.
fn rebuild<'m>(members: &[Value<'m>]) {
    let mut narrowed: FxHashMap<Value, Value> = FxHashMap::default();
    let mask_type = |wide: Value<'m>| wide.ty().context().int(1).vector(count(wide.ty()));
    let bits_of = |narrowed: &FxHashMap<Value<'m>, Value<'m>>, builder: &Builder<'m>, wide: Value<'m>| {
        narrowed.get(&wide).copied().unwrap_or_else(|| builder.resize(wide, mask_type(wide), false))
    };
    for &old in members {
        let builder = &Builder::before(old);
        let bits = |index| bits_of(&narrowed, builder, old.operand(index));
        let new = match old.opcode().expect("members are instructions") {
            Opcode::SExt => old.operand(0),
            Opcode::Trunc => bits(0),
            // Sign extension keeps both the signed and the unsigned order.
            Opcode::ICmp => builder.compare(old.predicate(), bits(0), bits(1)),
            Opcode::Select => builder.select(old.operand(0), bits(1), bits(2)),
            Opcode::ShuffleVector => builder.shuffle(bits(0), bits(1), old.shuffle_mask()),
            Opcode::Freeze => builder.freeze(bits(0)),
            Opcode::Phi => builder.phi(mask_type(old)),
            logic => builder.binary(logic, bits(0), bits(1)),
        };
        if ends_web(old) {
            old.replace_uses_with(new);
        }
        narrowed.insert(old, new);
    }
    for &phi in members.iter().filter(|member| member.is(Opcode::Phi)) {
        for (wide, block) in phi.incoming() {
            narrowed[&phi].add_incoming(bits_of(&narrowed, &Builder::before(phi), wide), block);
        }
    }
    Value::erase_together(members);
}

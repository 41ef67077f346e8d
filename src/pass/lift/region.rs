//! Which instructions are lowered: those on packed data, and the ordinary ones that lead from and to it.
//!
//! Taking in the ordinary ones lets a widen-compute-narrow chain stay in planes, or become a table. Masks from ordinary
//! compares start no region, so a function without packed data is left exactly as it is.

use rustc_hash::{FxHashMap, FxHashSet};

use super::operation::{Operation, is_mask, is_narrow, shape_of};
use crate::{
    lane::{Op, Packing, Shape},
    llvm::{Block, Function, Opcode, Value},
    pass::prepare::{points::has_room_after, registers},
    target::{Capability, Target, Workaround},
};

pub type Region<'m> = FxHashMap<Value<'m>, Operation<'m>>;

/// The instructions that must be lowered.
pub fn seeds(function: Function<'_>, target: Target) -> Vec<(Value<'_>, Operation<'_>)> {
    let has_narrow = |found: Value| found.operands().chain([found]).any(is_narrow);
    let narrow = function.instructions().filter(|&found| has_narrow(found) || packs_wide_lanes(found));
    let registers = registers::within(function);
    let narrow = narrow.filter(|found| !registers.contains(found));
    let known = narrow.filter_map(|instruction| Some((instruction, Operation::of(instruction)?)));
    known.filter(|&(instruction, operation)| is_seed(instruction, operation, target)).collect()
}

pub fn grow<'m>(seeds: Vec<(Value<'m>, Operation<'m>)>) -> Region<'m> {
    let (mut region, mut order) = (Region::default(), Vec::new());
    add_with_users(seeds, &mut region, &mut order);
    add_with_users(dots_beside_sums(&order, &region), &mut region, &mut order);

    // An operand joins when its last user has, as it would otherwise be computed twice. Extensions and splats join at once, for what they tell of its range.
    let mut outside_uses: FxHashMap<Value, usize> = FxHashMap::default();
    while let Some(user) = order.pop() {
        for operand in user.operands().filter(|&operand| operand.is_instruction() && shape_of(operand.ty()).is_some()) {
            if region.contains_key(&operand) || operand.is(Opcode::Phi) {
                continue;
            }
            let uses = outside_uses.entry(operand).or_insert_with(|| operand.users().count());
            *uses -= 1;
            let joins = |operation: &Operation<'m>| match operation {
                Operation::Splat(_) => true,
                Operation::Resize(_) if !is_mask(operand.operand(0)) && !operand.is(Opcode::Trunc) => true,
                Operation::Insert => false,
                _ => *uses == 0,
            };
            if let Some(operation) = Operation::of(operand).filter(joins) {
                region.insert(operand, operation);
                order.push(operand);
            }
        }
    }
    region
}

/// Adds some instructions, and all that their vectors lead to.
fn add_with_users<'m>(starts: Vec<(Value<'m>, Operation<'m>)>, region: &mut Region<'m>, order: &mut Vec<Value<'m>>) {
    let mut next = order.len();
    order.extend(starts.iter().map(|&(instruction, _)| instruction));
    region.extend(starts);
    while let Some(&value) = order.get(next) {
        next += 1;
        let is_vector = shape_of(value.ty()).is_some();
        for user in value.users() {
            let follows = |operation: &Operation<'m>| match operation {
                // Sums that fill a vector can share their additions.
                Operation::Insert if !is_vector => region[&value] == Operation::Reduce(Op::Add) && is_in_chain(user),
                _ => is_vector || matches!(operation, Operation::Query(..)),
            };
            if !region.contains_key(&user)
                && let Some(operation) = Operation::of(user).filter(follows)
            {
                region.insert(user, operation);
                order.push(user);
            }
        }
    }
}

/// The ordinary dot products and signed sums beside a lowered sum. They are part of it, as a block's minimums are.
fn dots_beside_sums<'m>(order: &[Value<'m>], region: &Region<'m>) -> Vec<(Value<'m>, Operation<'m>)> {
    let sum = Operation::Reduce(Op::Add);
    let mut seen = FxHashSet::default();
    let blocks = order.iter().filter(|value| region[value] == sum).map(|value| value.block());
    let is_dot = |found: &Value<'m>| {
        Operation::of(*found) == Some(sum)
            && found.ty().int_bits() == Some(32)
            && matches!(found.operand(0).opcode(), Some(Opcode::Mul | Opcode::SExt))
    };
    let instructions = blocks.filter(|&block| seen.insert(block)).flat_map(Block::instructions);
    instructions.filter(|found| !region.contains_key(found) && is_dot(found)).map(|dot| (dot, sum)).collect()
}

/// Whether an insert is one of several that fill a vector.
fn is_in_chain(insert: Value) -> bool {
    insert.users().chain([insert.operand(0)]).any(|other| other.is(Opcode::InsertElement))
}

/// Whether lanes of 9 to 31 bits lie side by side here. Vectorizers make such lanes of ordinary code, but never so.
pub fn packs_wide_lanes(instruction: Value) -> bool {
    let is_wide = |value: Value| value.ty().is_wide_vector();
    // InstCombine takes a part of an ordinary vector's bits by way of lanes of that part's size.
    let takes_part = || {
        let source = instruction.operand(0).ty();
        source.packing() == Packing::Ordinary
            && source.int_bits().is_none()
            && instruction.users().all(|user| user.is(Opcode::ExtractElement) && user.ty().int_bits() == Some(24))
    };
    match instruction.opcode() {
        Some(Opcode::Load) => is_wide(instruction),
        Some(Opcode::Store) => is_wide(instruction.operand(0)),
        Some(Opcode::BitCast) => is_wide(instruction.operand(0)) || is_wide(instruction) && !takes_part(),
        _ => false,
    }
}

fn is_seed(instruction: Value, operation: Operation, target: Target) -> bool {
    let has_fields = |value: Value| is_narrow(value) && !is_mask(value);
    if instruction.operands().chain([instruction]).any(has_fields) {
        return !is_edge_conversion(instruction, target);
    }
    if packs_wide_lanes(instruction) {
        return true;
    }
    let source = || instruction.operand(0);
    match operation {
        Operation::Store | Operation::Bitcast | Operation::Reduce(_) | Operation::FirstSet
            if target.has(Capability::OpaqueMasks) =>
        {
            true
        }
        Operation::Store if target.needs(Workaround::UnselectableMaskStore) => true,
        Operation::Store if target.needs(Workaround::UnselectableTruncatingStore) => true,
        Operation::Lookup => true,
        // A stock load would take the padding of the last byte for zeros.
        Operation::Load if instruction.ty().bits().is_some_and(|bits| bits % 8 != 0) => true,
        // Bits from memory or from an integer are packed data, unless they can be a mask register as they are.
        Operation::Load => !fits_mask_register(instruction, target),
        Operation::Bitcast if is_mask(instruction) => !is_mask(source()) && !fits_mask_register(instruction, target),
        // No ordinary mask is longer than a mask register.
        Operation::Store if shape_of(source().ty()).is_some_and(|shape| shape.lanes > 64) => true,
        // Back ends store a compare's mask well, and any other one bit at a time.
        Operation::Store => source().is_constant() || is_foreign(source()),
        // Steering or extending ordinary lanes is what masks are for.
        Operation::Lanes(Op::Select) if !is_mask(instruction) => false,
        Operation::Resize(_) | Operation::Freeze => false,
        // Another function's mask may be packed data, and some operations on it would go lane by lane.
        _ => instruction
            .operands()
            .any(|operand| is_mask(operand) && is_foreign(operand) && !is_native(operand, operation)),
    }
}

/// Whether the back end does this on a mask of another function's just as well as on one from a compare.
fn is_native(mask: Value, operation: Operation) -> bool {
    use Op::*;
    shape_of(mask.ty()).is_some_and(|shape| shape.lanes.is_power_of_two() && shape.lanes <= 64)
        && matches!(
            operation,
            Operation::Lanes(And | Or | Xor | Add | Sub | Select) | Operation::Reduce(And | Or | Xor | Add)
        )
}

/// Whether a value comes from another function.
fn is_foreign(value: Value) -> bool {
    match value.opcode() {
        Some(Opcode::Call | Opcode::Invoke) => value.intrinsic().is_none(),
        _ => !value.is_instruction() && !value.is_constant(),
    }
}

/// Whether this only takes lanes to or from elements, for something that cannot be lowered, such as a signature.
pub fn is_edge_conversion(instruction: Value, target: Target) -> bool {
    let converts = |narrow: Value, wide: Value| {
        shape_of(narrow.ty())
            .zip(shape_of(wide.ty()))
            .is_some_and(|(from, to)| to.width == target.promoted_width(from.lanes))
    };
    // Reading a phi takes a look at each of its operands, and each of those may ask.
    let is_edge = |value: Value| match value.opcode() {
        Some(Opcode::Phi) => !has_room_after(value),
        _ => !value.is_constant() && Operation::of(value).is_none(),
    };
    let all_users =
        |test: &dyn Fn(Value) -> bool| instruction.users().next().is_some() && instruction.users().all(test);
    let extends = |user: Value| user.is(Opcode::ZExt) && converts(user.operand(0), user);
    match instruction.opcode() {
        Some(Opcode::Freeze) => is_edge(instruction.operand(0)) && all_users(&extends),
        Some(Opcode::ZExt) => {
            let source = instruction.operand(0);
            let is_frozen_edge = source.is(Opcode::Freeze) && is_edge(source.operand(0));
            extends(instruction) && (is_frozen_edge || is_edge(source))
        }
        Some(Opcode::Trunc) => converts(instruction, instruction.operand(0)) && all_users(&is_edge),
        _ => false,
    }
}

/// Whether bits that only steer ordinary lanes can go straight to a mask register, as AVX-512's intrinsics have them do.
fn fits_mask_register(mask: Value, target: Target) -> bool {
    let most_lanes = if target.has(Capability::Predicates64) { 64 } else { 16 };
    let fits = |shape: Shape| shape.lanes.is_power_of_two() && shape.lanes <= most_lanes;
    let steers = |user: Value| match Operation::of(user) {
        Some(Operation::Lanes(op)) => op.is_bitwise() || op == Op::Select && !is_narrow(user),
        Some(Operation::Resize(_)) => !is_narrow(user),
        Some(Operation::Shuffle) => shape_of(user.ty()).is_some_and(fits) && suits_mask_registers(user),
        Some(Operation::Phi) => true,
        other => other.is_none(),
    };
    target.has(Capability::Predicates16)
        && shape_of(mask.ty()).is_some_and(fits)
        && mask.users().all(steers)
        && !weighs_a_long_sum(mask)
}

/// Whether bits lead to a sum that is longer than any intrinsic's vector. Those are weights, whose products fit bytes.
fn weighs_a_long_sum(mask: Value) -> bool {
    const LONGEST_INTRINSIC: u32 = 512;
    const MOST_STEPS: usize = 16;
    let mut reached = vec![mask];
    for step in 0..MOST_STEPS {
        let Some(&value) = reached.get(step) else { break };
        let Some(shape) = shape_of(value.ty()) else { continue };
        for user in value.users().take(MOST_STEPS) {
            match Operation::of(user) {
                Some(Operation::Reduce(Op::Add)) if shape.bits() > LONGEST_INTRINSIC => return true,
                Some(_) => reached.push(user),
                None => {}
            }
        }
    }
    false
}

/// Whether a shuffle shifts one mask (`kshift`), joins two (`kunpck`), or takes part of one.
fn suits_mask_registers(shuffle: Value) -> bool {
    let (picks, lanes) = (shuffle.shuffle_mask(), shape_of(shuffle.operand(0).ty()).map_or(0, |shape| shape.lanes));
    let moves = || (0_u32..).zip(&picks).filter_map(|(to, &from)| Some((to, from?)));
    let half = (picks.len() as u32).div_ceil(2);
    let joins = moves().all(|(to, from)| from == to / half * lanes + to % half);
    let variable = moves().filter(|&(_, from)| !shuffle.operand(from / lanes).is_constant());
    let distances: FxHashSet<u32> = variable.map(|(to, from)| from.wrapping_sub(to)).collect();
    joins || distances.len() <= 1 && (picks.len() < lanes as usize || shuffle.operands().any(Value::is_constant))
}

//! Fields that the source takes out of words, with another shift or mask for each lane, become packed lanes.
//!
//! ```text
//! %all   = shufflevector (insertelement poison, %word, 0), poison, zeroinitializer
//! %moved = lshr <32 x i32> %all, <0, 1, 2, ...>       %bits = zext (bitcast i32 %word to <32 x i1>) to <32 x i32>
//! %bits  = and %moved, splat 1
//! ```
//!
//! Vectors that fit a register may come from intrinsics, and are left as they are.

use std::iter::successors;

use super::vectors::{count, pick, register_bits, splatted, width};
use crate::{
    llvm::{Builder, Function, Opcode, Predicate, Value},
    target::Target,
};

/// How many shifts and casts may lie between a field and its mask.
const MOST_STEPS: usize = 4;

pub fn rewrite(function: Function, target: Target) {
    let is_long = |found: &Value| found.ty().int_vector().is_some() && found.ty().bits() > Some(register_bits(target));
    let instructions = function.blocks_in_order().into_iter().flat_map(|(block, _)| block.instructions());
    let mut replaced = Vec::new();
    for instruction in instructions.filter(is_long).collect::<Vec<_>>() {
        replaced.extend(by_shifts(instruction).or_else(|| by_masks(instruction)));
    }
    Value::erase_unused(&replaced);
}

/// Rewrites a shift of which only the low bits count, and gives what that leaves unused.
fn by_shifts(shift: Value<'_>) -> Option<Value<'_>> {
    if !shift.is(Opcode::LShr) && !shift.is(Opcode::AShr) {
        return None;
    }
    let (bits, steps) = low_bits_in_use(shift)?;
    let builder = &Builder::before(shift);
    let lanes = fields(builder, shift.operand(0), &shift.operand(1).constant_numbers()?, bits)?;
    shift.replace_uses_with(builder.resize(lanes, shift.ty(), false));
    // The bits above the fields have changed.
    steps.into_iter().for_each(Value::drop_poison_flags);
    Some(shift)
}

/// Rewrites a test of one bit for each lane, and gives what that leaves unused.
fn by_masks(masked: Value<'_>) -> Option<Value<'_>> {
    let test = masked.sole_user().filter(|test| masked.is(Opcode::And) && test.is(Opcode::ICmp))?;
    if !matches!(test.predicate(), Predicate::Eq | Predicate::Ne) || test.operand(1) != masked.ty().zero() {
        return None;
    }
    let place = |mask: u64| mask.is_power_of_two().then(|| mask.ilog2().into());
    let places: Vec<u64> = masked.operand(1).constant_numbers()?.into_iter().map(place).collect::<Option<_>>()?;
    let builder = &Builder::before(test);
    let bits = fields(builder, masked.operand(0), &places, 1)?;
    test.replace_uses_with(builder.compare(test.predicate(), bits, bits.ty().zero()));
    Some(test)
}

/// How many low bits of a vector's lanes get past a mask or a truncation, and the steps up to that.
fn low_bits_in_use(vector: Value<'_>) -> Option<(u32, Vec<Value<'_>>)> {
    let (mut moved, mut steps) = (0, Vec::new());
    for step in successors(vector.sole_user(), |step| step.sole_user()).take(MOST_STEPS) {
        let operand = || step.operand(1).constant_numbers().filter(|all| all.iter().all(|&one| one == all[0]));
        steps.push(step);
        let kept = match step.opcode()? {
            Opcode::And => u64::BITS - operand()?[0].leading_zeros(),
            Opcode::Trunc if width(step.ty()) < 8 => width(step.ty()),
            Opcode::Trunc | Opcode::ZExt => continue,
            Opcode::Shl => {
                moved += operand()?[0].min(64) as u32;
                continue;
            }
            _ => return None,
        };
        return Some((kept.checked_sub(moved)?, steps));
    }
    None
}

/// The field of `bits` bits at each lane's place, if the lanes are copies of fewer words and the places differ.
fn fields<'m>(builder: &Builder<'m>, copies: Value<'m>, places: &[u64], bits: u32) -> Option<Value<'m>> {
    let word = width(copies.ty());
    let is_field = |&place: &u64| place < word.into() && place.is_multiple_of(bits.into());
    if !matches!(bits, 1 | 2 | 4) || !word.is_multiple_of(8) || !places.iter().all(is_field) {
        return None;
    }
    let (words, sources) = match splatted(copies) {
        Some(scalar) => (scalar, vec![0; places.len()]),
        None if copies.is(Opcode::ShuffleVector) => {
            let first = copies.operand(0);
            let within = |lane: Option<u32>| lane.filter(|&lane| lane < count(first.ty()));
            (first, copies.shuffle_mask().into_iter().map(within).collect::<Option<_>>()?)
        }
        None => return None,
    };
    if words.is_constant() || count(words.ty()) >= count(copies.ty()) || places.iter().all(|&one| one == places[0]) {
        return None;
    }
    let per_word = word / bits;
    let lane = |(source, &place): (u32, &u64)| {
        let field = place as u32 / bits;
        Some(source * per_word + if builder.module().is_big_endian() { per_word - 1 - field } else { field })
    };
    let all = builder.bitcast(words, builder.context().int(bits).vector(count(words.ty()) * per_word));
    Some(pick(builder, &[all], &sources.into_iter().zip(places).map(lane).collect::<Vec<_>>()))
}

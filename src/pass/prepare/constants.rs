//! Constant expressions in or of narrow vectors, and narrow constants in debug records.
//!
//! LLVM folds bitcasts of narrow vectors wrongly, so none may be left for it to find.
//!
//! ```text
//! %y = add %x, bitcast (i8 33 to <2 x i4>)  ->  %y = add %x, <i4 1, i4 2>      ; little-endian
//! ```

use rustc_hash::FxHashMap;

use super::{
    lanes::is_within_limit,
    survey::{Survey, bottom_up, constant_operands},
};
use crate::llvm::{Builder, Function, Module, Value};

/// Folds the narrow expressions in a function, and makes instructions of those that depend on an address.
pub fn rewrite<'m>(function: Function<'m>, survey: &mut Survey<'m>) -> bool {
    let (mut folded, mut built) = (FxHashMap::default(), FxHashMap::default());
    let instructions: Vec<Value> = function.instructions().collect();
    // Constant expressions cannot trap, so the entry, which dominates every use, may compute them all.
    let builder = Builder::before(instructions[0]);
    let mut changed = false;
    for instruction in instructions {
        for (index, old) in (0..).zip(instruction.operands()) {
            if !survey.has_narrow_expression(old) {
                continue;
            }
            let mut new = fold(function.module(), old, &mut folded, survey);
            // The clauses of a landing pad, and the like, have to stay constants.
            if instruction.opcode().is_some() {
                new = build(&builder, new, &mut built, survey);
            }
            instruction.set_operand(index, new);
            changed |= new != old;
        }
    }
    changed
}

fn operands_if_narrow<'m>(constant: Value<'m>, survey: &mut Survey<'m>) -> Vec<Value<'m>> {
    if survey.has_narrow_expression(constant) { constant_operands(constant) } else { Vec::new() }
}

/// The same constant, with as few narrow expressions as can be.
pub fn fold<'m>(
    module: Module<'m>,
    constant: Value<'m>,
    known: &mut FxHashMap<Value<'m>, Value<'m>>,
    survey: &mut Survey<'m>,
) -> Value<'m> {
    let survey = std::cell::RefCell::new(survey);
    let children = |constant| operands_if_narrow(constant, &mut survey.borrow_mut());
    bottom_up(constant, known, children, |old, operands| {
        if operands.is_empty() {
            return old;
        }
        if old.is_constant_bitcast() {
            return module.reinterpret(operands[0], old.ty()).unwrap_or_else(|| old.with_operands(operands));
        }
        let (new, survey) = (old.with_operands(operands), &mut survey.borrow_mut());
        let is_plain_address = new.is_constant_expression()
            && survey.points_to_narrow(new)
            && !operands.iter().any(|&operand| survey.has_narrow_expression(operand));
        if is_plain_address { module.fold(new) } else { new }
    })
}

/// The same value, with instructions for its narrow expressions.
fn build<'m>(
    builder: &Builder<'m>,
    constant: Value<'m>,
    known: &mut FxHashMap<Value<'m>, Value<'m>>,
    survey: &mut Survey<'m>,
) -> Value<'m> {
    let children = |constant| operands_if_narrow(constant, survey);
    bottom_up(constant, known, children, |old, operands| {
        let (ty, numbered) = (old.ty(), (0..).zip(operands.iter().copied()));
        if operands.is_empty() {
            old
        } else if old.is_constant_expression() {
            let instruction = builder.expression(old);
            numbered.for_each(|(index, operand)| instruction.set_operand(index, operand));
            instruction
        } else {
            // Starting from an instruction keeps the builder from folding the parts back into one constant.
            numbered.fold(builder.freeze(ty.zero()), |whole, (index, part)| match ty.is_aggregate() {
                true => builder.insert_member(whole, part, &[index]),
                false => builder.insert_element(whole, part, builder.context().int(32).constant(index.into())),
            })
        }
    })
}

/// Describes a narrow constant to the debugger by an integer with its bits, or else as optimized out.
pub fn rewrite_debug_records<'m>(function: Function<'m>, survey: &mut Survey<'m>) -> bool {
    let (module, mut changed) = (function.module(), false);
    function.replace_debug_constants(|constant, is_plain| {
        if !survey.is_narrow(constant.ty()) && !survey.has_narrow_expression(constant) {
            return None;
        }
        changed = true;
        let bits =
            constant.ty().bits().filter(|_| is_plain && is_within_limit(constant.ty()) && !constant.is_undefined());
        let integer =
            bits.and_then(|bits| module.reinterpret(constant, module.context().int(bits.next_multiple_of(8) as u32)));
        Some(integer.unwrap_or(module.context().int(8).poison()))
    });
    changed
}

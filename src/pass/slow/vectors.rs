//! Finds the operations on whole vectors that the back end takes apart, or that hide an integer dot product.

use super::{
    Cause, Findings, cause,
    flow::{Flow, is_vector},
};
use crate::{
    llvm::{Function, Intrinsic, Opcode, Value},
    pass::{lift::shape_of, lookup},
    target::{Capability, Target},
};

pub fn find<'m>(flow: &Flow<'m>, target: Target, findings: &mut Findings<'m>) {
    let is_scalable = has_scalable_vectors(flow.instructions[0].block().function());
    for &instruction in &flow.instructions {
        if instruction.operands().any(|operand| is_vector(operand) && flow.is_derived(operand))
            && let Some(cause) = cause_of(instruction, flow, target, is_scalable)
        {
            findings.add(instruction, cause);
        }
    }
}

/// SVE and RISC-V's vectors can mask and divide lanes of any ordinary width.
fn has_scalable_vectors(function: Function) -> bool {
    let features = function.attribute("target-features").unwrap_or_default();
    features.split(',').any(|feature| ["+sve", "+v", "+zve32x"].contains(&feature))
}

fn cause_of<'m>(instruction: Value<'m>, flow: &Flow<'m>, target: Target, is_scalable: bool) -> Option<Cause> {
    use {Intrinsic::*, Opcode::*};
    let operand = |index| instruction.operand(index);
    let is_bytes = |data: Value| shape_of(data.ty()).is_some_and(|shape| shape.width == 8);
    let masks_bytes = is_scalable || target.has(Capability::Predicates64);
    let is_float_product = || [0, 1].map(operand).into_iter().all(is_converted) && is_summed(instruction);
    match (instruction.opcode()?, instruction.intrinsic()) {
        (_, Some(MaskedGather)) if flow.is_derived(operand(0)) => Some(cause::GATHER),
        (_, Some(MaskedScatter)) if flow.is_derived(operand(1)) => Some(cause::SCATTER),
        (_, Some(MaskedLoad)) if is_bytes(instruction) && !masks_bytes => Some(cause::MASKED_BYTES),
        (_, Some(MaskedStore)) if is_bytes(operand(0)) && !masks_bytes => Some(cause::MASKED_BYTES),
        (_, Some(MaskedExpandLoad)) if operand(0).is(Alloca) => Some(cause::EXPANDED),
        (_, Some(MaskedCompressStore)) if operand(1).is(Alloca) => Some(cause::EXPANDED),
        (FMul, _) | (_, Some(Fma | FMulAdd)) if is_float_product() => Some(cause::FLOAT_PRODUCTS),
        (Call, None)
            if lookup::is_lookup(instruction) && !target.has(Capability::Lookup) && !target.permutes_words() =>
        {
            Some(cause::NO_LOOKUPS)
        }
        (UDiv | SDiv | URem | SRem, _) => {
            let is_ordinary = shape_of(instruction.ty()).is_some_and(|shape| !shape.is_narrow());
            let has_only_scalar_division = target.vector_bits.is_some() && !is_scalable;
            (is_ordinary && has_only_scalar_division && !operand(1).is_constant()).then_some(cause::WIDE_DIVISION)
        }
        _ => None,
    }
}

fn is_converted(float: Value) -> bool {
    matches!(float.opcode(), Some(Opcode::SIToFP | Opcode::UIToFP))
}

/// Whether a product goes straight into a reduction, or into a loop's running sum.
fn is_summed(product: Value) -> bool {
    let ends_sum = |user: Value| user.is(Opcode::Phi) || user.intrinsic() == Some(Intrinsic::ReduceFAdd);
    product.users().any(|user| ends_sum(user) || user.is(Opcode::FAdd) && user.users().any(ends_sum))
}

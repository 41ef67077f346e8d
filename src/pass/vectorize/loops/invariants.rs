//! Computes the low bits of a counter before its loop, where they are the same in every turn. LLVM leaves them inside.
//!
//! ```text
//! loop: %lane = phi [ %start, %before ], [ %next, %loop ]        before: %within = and %start, 3
//!       %within = and %lane, 3
//!       %next = add %lane, 128
//! ```
//!
//! Those bits say where in its byte a vector starts, so the shifts of each load depend on them.

use crate::{
    llvm::{Analyses, Builder, Function, Opcode, Value},
    pass::vectorize::{derived::Derived, vectors::is_vector},
};

pub fn hoist<'m>(function: Function<'m>) {
    let Some(analyses) = Some(function).filter(|function| function.has_loops_to_analyze()).and_then(Analyses::of)
    else {
        return;
    };
    let (derived, mut replaced) = (Derived::within(function), Vec::new());
    for found in analyses.loops().iter().filter(|found| found.is_innermost) {
        let has_packed_work = found.instructions().any(|value| is_vector(value.ty()) && derived.contains(value));
        let Some(end) = found.preheader.filter(|_| has_packed_work).map(|block| block.terminator()) else { continue };
        let first_value = |mask: Value<'m>| {
            let low_bits = u64::MAX.checked_shr(mask.operand(1).as_int()?.leading_zeros())?;
            let (start, step) = analyses.evolution(mask.operand(0))?.start_and_step(found.header())?;
            (step.as_constant()? as u64 & low_bits == 0 && start.is_available_before(end)).then_some(start)
        };
        for mask in found.instructions().filter(|value| value.is(Opcode::And)).collect::<Vec<_>>() {
            if let Some(start) = first_value(mask) {
                let hoisted = Builder::before(end).binary(Opcode::And, start.expand_before(end), mask.operand(1));
                mask.replace_uses_with(hoisted);
                replaced.push(mask);
            }
        }
    }
    Value::erase_unused(&replaced);
}

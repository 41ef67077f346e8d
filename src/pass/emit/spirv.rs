//! SPIR-V has only short vectors, and its back end fails on most others rather than split them.

use crate::llvm::{Function, Opcode, TypeKind, Value};

/// Takes a lowered function's ordinary vectors apart, if any has a length that some flavour of SPIR-V lacks.
pub fn split_long_vectors(function: Function) {
    let values = || function.instructions().flat_map(|found| found.operands().chain([found]));
    let is_lacking = |value: Value| matches!(value.ty().kind(), TypeKind::Vector { lanes: 1 | 5.., .. });
    // Taking apart what a signature passes would make new narrow instructions.
    if values().any(is_lacking) && !values().any(stays_narrow) {
        function.scalarize();
    }
}

fn stays_narrow(value: Value) -> bool {
    let is_computed = match value.opcode() {
        Some(Opcode::Call | Opcode::Invoke) => value.intrinsic().is_some(),
        _ => value.is_instruction() || value.is_constant(),
    };
    value.ty().int_vector().is_some_and(|(_, width)| width < 8 && (width > 1 || !is_computed))
}

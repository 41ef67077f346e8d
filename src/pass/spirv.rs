//! Ordinary IR that lowering makes, and that LLVM 22's SPIR-V back end cannot take.

use std::iter::successors;

use super::prepare::lanes::{replace, splat, width};
use crate::{
    lane::{Packing, ones},
    llvm::{Builder, Function, Opcode, TypeKind, Value},
};

/// Takes a lowered function's ordinary vectors apart, if any has a length that some flavour of SPIR-V lacks. The back
/// end fails on most of those rather than split them.
pub fn split_long_vectors(function: Function) {
    let values = || function.instructions().flat_map(|found| found.operands().chain([found]));
    let is_lacking = |value: Value| matches!(value.ty().kind(), TypeKind::Vector { lanes: 1 | 5.., .. });
    // Taking apart what a signature passes would make new narrow instructions.
    if values().any(is_lacking) && !values().any(stays_narrow) {
        function.scalarize();
    }
}

/// Masks in place of extending what was truncated from a still wider type, as a lane is from its carrier. The back end
/// does the same, but leaves the truncation out.
pub fn mask_truncated<'m>(function: Function<'m>) {
    let source = |value: &Value<'m>, cast: Opcode| value.is(cast).then(|| value.operand(0));
    let mut parts = Vec::new();
    for extension in function.instructions().collect::<Vec<_>>() {
        let Some(part) = source(&extension, Opcode::ZExt) else { continue };
        let whole = successors(Some(part), |value| source(value, Opcode::Trunc)).last().unwrap_or(part);
        if width(whole.ty()) > width(extension.ty()) && width(extension.ty()) <= u64::BITS {
            let (builder, mask) = (Builder::before(extension), splat(extension.ty(), ones(width(part.ty())) as i64));
            replace(extension, builder.binary(Opcode::And, builder.resize(whole, extension.ty(), false), mask));
            parts.push(part);
        }
    }
    Value::erase_unused(&parts);
}

fn stays_narrow(value: Value) -> bool {
    let is_computed = match value.opcode() {
        Some(Opcode::Call | Opcode::Invoke) => value.intrinsic().is_some(),
        _ => value.is_instruction() || value.is_constant(),
    };
    value.ty().packing() == Packing::Fields || value.ty().packing() == Packing::Mask && !is_computed
}

//! Widens scalar integers of odd widths, for back ends that get them wrong.
//!
//! Each odd scalar is held in a *container* of 8, 16, 32 or 64 bits. Signedness belongs to the operation, so a value
//! has no one right extension: each use asks for the [form](rules::Form) that it needs, and each form is made once.
//!
//! An odd type stays only at an *edge*, such as a signature. A value leaves by a `trunc`. It enters by a `zext` and a
//! mask, because such a back end drops the `zext`.
//!
//! ```text
//! %sum = add i4 %a, %b     ->  %sum = add i8 %a, %b      ; the top four bits hold anything
//! %half = lshr i4 %sum, 1      %clean = and i8 %sum, 15
//!                              %half = lshr i8 %clean, 1
//! ```

mod emit;
mod expand;
mod plan;
pub mod rules;

use super::prepare::points::has_room_after;
use crate::llvm::{Function, Value};

/// Widens the odd scalars of a function, and tells whether it changed.
pub fn run(function: Function) -> bool {
    let involves_odd = |instruction: Value| instruction.operands().chain([instruction]).any(is_odd);
    if !function.instructions().any(involves_odd) {
        return false;
    }
    // The result of an `asm goto`, or a phi before a `catchswitch`, has no place after it for its container.
    if function.instructions().any(|value| is_odd(value) && !has_room_after(value)) {
        return false;
    }
    let expanded = expand::simplify(function);
    if !function.instructions().any(plan::is_widened) {
        return expanded;
    }
    function.tidy_control_flow();
    emit::apply(function, &plan::plan(function));
    true
}

/// The width of a scalar that is to be widened.
fn odd_width(value: Value) -> Option<u32> {
    value.ty().int_bits().filter(|&width| rules::is_odd(width))
}

fn is_odd(value: Value) -> bool {
    odd_width(value).is_some()
}

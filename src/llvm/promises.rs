//! What IR promises about its values, for the differential runner.

use llvm_sys::prelude::*;

use super::{Function, Module, Value};

unsafe extern "C" {
    fn lanepack_keep_checked_promises(module: LLVMModuleRef);
    fn lanepack_promised_range(value: LLVMValueRef, first: &mut u64, end: &mut u64) -> bool;
    fn lanepack_promised_object(pointer: LLVMValueRef, bytes: &mut u64, alignment: &mut u64);
    fn lanepack_may_regroup_floats(value: LLVMValueRef) -> bool;
    fn lanepack_is_best_called(function: LLVMValueRef) -> bool;
}

/// Drops the promises that the evaluator cannot make its inputs keep, such as `noundef`.
///
/// Ranges, `dereferenceable` and `noalias` stay. So do the flags of sums and products that may be regrouped, unless
/// something needs their exact result.
pub fn keep_checked(module: Module) {
    unsafe { lanepack_keep_checked_promises(module.0) }
}

/// The first value that an argument, a load or a call may have, and the one after its last. The range may wrap.
pub fn range(value: Value) -> Option<(u64, u64)> {
    let (mut first, mut end) = (0, 0);
    unsafe { lanepack_promised_range(value.0, &mut first, &mut end) }.then_some((first, end))
}

/// The bytes that a pointer parameter is `dereferenceable` for, and its alignment.
pub fn object(parameter: Value) -> (u64, u64) {
    let (mut bytes, mut alignment) = (0, 1);
    unsafe { lanepack_promised_object(parameter.0, &mut bytes, &mut alignment) };
    (bytes, alignment)
}

/// Whether an operation has the flag `reassoc` or `contract`.
pub fn may_regroup_floats(operation: Value) -> bool {
    unsafe { lanepack_may_regroup_floats(operation.0) }
}

/// Whether a function has attributes that a copy of its body would lose, and passes nothing but plain scalars.
pub fn is_best_called(function: Function) -> bool {
    unsafe { lanepack_is_best_called(function.0) }
}

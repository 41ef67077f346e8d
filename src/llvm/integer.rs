//! What is known of an integer's top bits, and the cases of a switch.

use llvm_sys::{core::*, prelude::*};

use super::{Module, Value};

unsafe extern "C" {
    fn lanepack_leading_zeros(value: LLVMValueRef, module: LLVMModuleRef) -> u32;
    fn lanepack_sign_bits(value: LLVMValueRef, module: LLVMModuleRef) -> u32;
    fn lanepack_declared_range(value: LLVMValueRef, declared: &mut DeclaredRange) -> bool;
}

/// The numbers from `first` to `last`, which may wrap round `width` bits.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct DeclaredRange {
    pub first: u64,
    pub last: u64,
    pub width: u32,
    /// Whether any other is undefined behaviour, and not merely poison.
    pub is_binding: bool,
}

impl<'m> Module<'m> {
    /// How many top bits of an integer are certainly zero. LLVM looks only a few instructions back.
    pub fn leading_zeros(self, value: Value<'m>) -> u32 {
        unsafe { lanepack_leading_zeros(value.0, self.0) }
    }

    /// How many top bits of an integer are certainly equal; at least one.
    pub fn sign_bits(self, value: Value<'m>) -> u32 {
        unsafe { lanepack_sign_bits(value.0, self.0) }
    }
}

impl<'m> Value<'m> {
    /// Whether an `add`, `sub`, `mul`, `shl` or `trunc` has `nsw`, or else `nuw`.
    pub fn never_wraps(self, signed: bool) -> bool {
        unsafe { (if signed { LLVMGetNSW(self.0) } else { LLVMGetNUW(self.0) }) != 0 }
    }

    /// The `range` of an argument, a call or a load, which holds for each lane.
    pub fn declared_range(self) -> Option<DeclaredRange> {
        let mut declared = DeclaredRange::default();
        unsafe { lanepack_declared_range(self.0, &mut declared) }.then_some(declared)
    }

    /// Replaces the constant of each case of a switch.
    pub fn map_cases(self, mut map: impl FnMut(Value<'m>) -> Value<'m>) {
        // Successor 0 is the default.
        for successor in 1..unsafe { LLVMGetNumSuccessors(self.0) } {
            unsafe {
                LLVMSetSwitchCaseValue(self.0, successor, map(Value::new(LLVMGetSwitchCaseValue(self.0, successor))).0)
            }
        }
    }
}

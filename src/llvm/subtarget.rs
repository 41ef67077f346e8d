//! What LLVM's own subtarget says about a function: its features, and which registers are legal.

use std::{
    ffi::{CString, c_char},
    mem::MaybeUninit,
};

use llvm_sys::{LLVMAttributeFunctionIndex, core::*, prelude::*};

use super::{Function, take_message};
use crate::target::{Architecture, Subtarget};

#[repr(C)]
struct Answer {
    architecture: *mut c_char,
    features: *mut c_char,
    word_bits: u32,
    vector_bits: u32,
}

unsafe extern "C" {
    fn lanepack_ask_subtarget(function: LLVMValueRef, answer: *mut Answer);
    fn lanepack_enabled_features(triple: *const c_char, cpu: *const c_char, features: *const c_char) -> *mut c_char;
}

/// All the features that a CPU and a list such as `+avx2,-bmi2` turn on, implied ones included.
///
/// Names that LLVM does not know add nothing, and a triple with no registered back end gives none.
pub fn enabled_features(triple: &str, cpu: &str, features: &str) -> Vec<String> {
    let [triple, cpu, features] = [triple, cpu, features].map(|text| CString::new(text).unwrap_or_default());
    let enabled = unsafe { take_message(lanepack_enabled_features(triple.as_ptr(), cpu.as_ptr(), features.as_ptr())) };
    enabled.split_whitespace().map(str::to_owned).collect()
}

/// The identities of a function's attributes, which are only compared. In one module, they decide the subtarget.
#[derive(PartialEq, Eq, Hash)]
pub struct Attributes(Vec<LLVMAttributeRef>);

impl Function<'_> {
    pub fn attributes(self) -> Attributes {
        let count = unsafe { LLVMGetAttributeCountAtIndex(self.0, LLVMAttributeFunctionIndex) };
        let mut attributes = vec![std::ptr::null_mut(); count as usize];
        unsafe { LLVMGetAttributesAtIndex(self.0, LLVMAttributeFunctionIndex, attributes.as_mut_ptr()) };
        Attributes(attributes)
    }

    /// This takes milliseconds. Names that LLVM does not know add nothing, and a triple with no registered back end has
    /// no features and no vectors.
    pub fn subtarget(self) -> Subtarget {
        let mut answer = MaybeUninit::uninit();
        let Answer { architecture, features, word_bits, vector_bits } = unsafe {
            lanepack_ask_subtarget(self.0, answer.as_mut_ptr());
            answer.assume_init()
        };
        let tuned_for = self.attribute("tune-cpu").filter(|cpu| cpu != "generic");
        Subtarget {
            architecture: Architecture::with_prefix(&unsafe { take_message(architecture) }),
            is_big_endian: self.module().is_big_endian(),
            features: unsafe { take_message(features) }.split_whitespace().map(str::to_owned).collect(),
            tuned_for: tuned_for.or_else(|| self.attribute("target-cpu")).unwrap_or_default(),
            word_bits,
            legal_vector_bits: vector_bits,
        }
    }
}

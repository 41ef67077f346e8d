//! What LLVM knows about a CPU. A plugin cannot reach the `TargetMachine`, so this asks `MCSubtargetInfo`.

use std::ffi::{CString, c_char};

use super::take_message;

unsafe extern "C" {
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

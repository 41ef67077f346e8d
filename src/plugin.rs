//! The way in from opt, clang, lld and rustc. `llvm/shim/plugin.cpp` places the pass in their pipelines.

mod host;
mod options;
mod remarks;

use std::{
    ffi::{CStr, c_char, c_void},
    panic, ptr,
};

use llvm_sys::prelude::LLVMModuleRef;

use crate::{
    llvm::{self, Function, Module},
    pass,
};

type Run = unsafe extern "C" fn(LLVMModuleRef, *const c_char, *const c_char, *mut c_void) -> bool;

unsafe extern "C" {
    fn lanepack_register_passes(builder: *mut c_void, run: Run);
    fn lanepack_note_changes(changes: *mut c_void, lowered: *const Function, count: usize);
}

/// LLVM 22's `PassPluginLibraryInfo`.
#[repr(C)]
struct PluginInfo {
    api_version: u32,
    name: *const c_char,
    version: *const c_char,
    register_passes: unsafe extern "C" fn(*mut c_void),
    before_code_generation: *const c_void,
}

/// What a host looks for when it loads a plugin.
#[unsafe(export_name = "llvmGetPassPluginInfo")]
extern "C" fn plugin_info() -> PluginInfo {
    host::refuse_other_versions();
    PluginInfo {
        api_version: 2,
        name: c"lanepack".as_ptr(),
        version: concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast(),
        register_passes,
        before_code_generation: ptr::null(),
    }
}

unsafe extern "C" fn register_passes(builder: *mut c_void) {
    // A host with a copy of LLVM of its own, such as rustc, has registered its back ends only there.
    llvm::register_targets();
    unsafe { lanepack_register_passes(builder, run) }
}

/// Runs the pass. False after a panic, on which the shim stops the host.
unsafe extern "C" fn run(
    module: LLVMModuleRef,
    flag: *const c_char,
    parameters: *const c_char,
    changes: *mut c_void,
) -> bool {
    let module = unsafe { Module::from_raw(module) };
    let [flag, parameters] = [flag, parameters].map(|text| unsafe { CStr::from_ptr(text) }.to_string_lossy());
    let Ok(outcome) = panic::catch_unwind(|| lower(module, &flag, &parameters)) else { return false };
    if let Some(lowered) = outcome {
        unsafe { lanepack_note_changes(changes, lowered.as_ptr(), lowered.len()) }
    }
    true
}

/// The functions that were lowered, or `None` if nothing in the module changed.
fn lower<'m>(module: Module<'m>, flag: &str, parameters: &str) -> Option<Vec<Function<'m>>> {
    let refuse = |problem| module.context().emit_error(&format!("lanepack: {problem}"));
    let report = pass::run(module, options::gather(flag, parameters).map_err(refuse).ok()?);
    remarks::emit(module, &report);
    let lowered = report.functions.iter().filter(|outcome| !outcome.lowered.is_empty());
    report.changed.then(|| lowered.map(|outcome| outcome.function).collect())
}

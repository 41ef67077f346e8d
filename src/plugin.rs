//! The way in from opt, clang, lld and rustc. `llvm/shim/plugin.cpp` places the pass in their pipelines.

mod options;
mod remarks;

use std::{
    ffi::{CStr, CString, c_char, c_void},
    panic, ptr,
};

use llvm_sys::prelude::LLVMModuleRef;

use crate::{
    llvm::{self, Module},
    pass,
};

type Run = unsafe extern "C" fn(LLVMModuleRef, *const c_char, *const c_char, &mut bool) -> *mut c_char;

unsafe extern "C" {
    fn lanepack_register_passes(builder: *mut c_void, run: Run);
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

/// Runs the pass. Gives null, or a message with which the shim stops the host.
unsafe extern "C" fn run(
    module: LLVMModuleRef,
    flag: *const c_char,
    parameters: *const c_char,
    changed: &mut bool,
) -> *mut c_char {
    let module = unsafe { Module::from_raw(module) };
    let [flag, parameters] = [flag, parameters].map(|text| unsafe { CStr::from_ptr(text) }.to_string_lossy());
    // After a panic the module is half rewritten, so the host must not go on to compile it.
    let outcome = panic::catch_unwind(|| lower(module, &flag, &parameters))
        .unwrap_or_else(|_| Err("internal error; please report it, with the input".to_owned()));
    match outcome {
        Ok(did_change) => {
            *changed = did_change;
            ptr::null_mut()
        }
        Err(problem) => CString::new(format!("lanepack: {problem}")).unwrap_or_default().into_raw(),
    }
}

/// Says whether the module changed.
fn lower(module: Module, flag: &str, parameters: &str) -> Result<bool, String> {
    let report = pass::run(module, options::gather(flag, parameters)?);
    remarks::emit(module, &report);
    Ok(report.changed)
}

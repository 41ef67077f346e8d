//! The way in from opt, clang, lld and rustc. `llvm/shim/plugin.cpp` places the pass in their pipelines.

mod host;
mod options;
mod remarks;

use std::{
    ffi::{c_char, c_void},
    ptr,
};

use crate::{
    llvm::{
        self,
        pipeline::{self, Hook, Stage},
    },
    pass::{self, guard},
};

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
    static HOOK: Hook = |stage| guard::at_stage(stage, visit);
    unsafe { pipeline::register(builder, &HOOK) }
}

/// Does the work of one stage, and tells whether the IR changed.
fn visit(stage: Stage) -> bool {
    let Stage::End { module, unrolls, flag, parameters } = stage else { return pass::pipeline::assist(stage) };
    match options::gather(&flag, &parameters) {
        Ok(options) => {
            let report = pass::pipeline::finish(module, options, unrolls);
            remarks::emit(module, &report);
            report.changed
        }
        Err(problem) => {
            module.context().emit_error(&format!("lanepack: {problem}"));
            false
        }
    }
}

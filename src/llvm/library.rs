//! What it takes to make a library: linking modules, dispatchers, calling conventions and archives.

use std::{ffi::c_char, ptr};

use llvm_sys::{core::*, debuginfo::LLVMStripModuleDebugInfo, prelude::*, target_machine::*};

use super::{Function, Module, Value, c_string, codegen, take_buffer, take_message};

unsafe extern "C" {
    fn lanepack_link(into: LLVMModuleRef, from: LLVMModuleRef) -> *mut c_char;
    fn lanepack_make_position_independent(module: LLVMModuleRef);
    fn lanepack_allow_optimizing(function: LLVMValueRef);
    fn lanepack_add_dispatcher(model: LLVMValueRef, name: *const c_char) -> LLVMValueRef;
    fn lanepack_fill_dispatcher(
        dispatcher: LLVMValueRef,
        versions: *const LLVMValueRef,
        count: usize,
        choose: LLVMValueRef,
    );
    fn lanepack_source_name(symbol: *const c_char) -> *mut c_char;
    fn lanepack_describe_passing(
        machine: LLVMTargetMachineRef,
        signature: LLVMValueRef,
        cpu: LLVMValueRef,
    ) -> *mut c_char;
    fn lanepack_write_archive(
        triple: *const c_char,
        name: *const c_char,
        object: *const u8,
        length: usize,
        error: &mut *mut c_char,
    ) -> LLVMMemoryBufferRef;
}

/// Moves `from` into `into`, which has the same context. Its local and inline definitions go only if they are used.
pub fn link(into: Module, from: inkwell::module::Module) -> Result<(), String> {
    let raw = from.as_mut_ptr();
    // The linker deletes it.
    std::mem::forget(from);
    let problem = unsafe { lanepack_link(into.0, raw) };
    if problem.is_null() { Ok(()) } else { Err(unsafe { take_message(problem) }) }
}

impl Module<'_> {
    /// Replaces the triple by one with the same data layout.
    pub fn set_triple(self, triple: &str) {
        unsafe { LLVMSetTarget(self.0, c_string(triple).as_ptr()) }
    }

    /// Names the source in the object's symbol table.
    pub fn set_source_name(self, name: &str) {
        unsafe { LLVMSetSourceFileName(self.0, name.as_ptr().cast(), name.len()) }
    }

    /// Drops the assembly that stands outside of functions.
    pub fn drop_assembly(self) {
        unsafe { LLVMSetModuleInlineAsm2(self.0, c"".as_ptr(), 0) }
    }

    pub fn drop_debug_info(self) {
        unsafe { LLVMStripModuleDebugInfo(self.0) };
    }

    /// Drops what a front end assumed because the code was meant for an executable.
    pub fn make_position_independent(self) {
        unsafe { lanepack_make_position_independent(self.0) }
    }
}

impl Function<'_> {
    /// Takes back the `optnone` and `noinline` that clang puts on every function at `-O0`.
    pub fn allow_optimizing(self) {
        unsafe { lanepack_allow_optimizing(self.0) }
    }

    pub fn remove_attribute(self, key: &str) {
        let index = llvm_sys::LLVMAttributeFunctionIndex;
        unsafe { LLVMRemoveStringAttributeAtIndex(self.0, index, key.as_ptr().cast(), key.len() as u32) }
    }
}

/// Adds an internal function that is called as `model` is, and built for the same CPU. [`fill_dispatcher`] must follow.
pub fn add_dispatcher<'m>(model: Function<'m>, name: &str) -> Function<'m> {
    Function::new(unsafe { lanepack_add_dispatcher(model.0, c_string(name).as_ptr()) })
}

/// Makes a dispatcher pass its arguments on to the version whose index `i32 @choose()` gives. It keeps that answer.
pub fn fill_dispatcher<'m>(dispatcher: Function<'m>, versions: &[Function<'m>], choose: Function<'m>) {
    unsafe { lanepack_fill_dispatcher(dispatcher.0, versions.as_ptr().cast(), versions.len(), choose.0) }
}

/// A symbol's name as the source has it: for C++, with its scopes but without its parameters.
pub fn source_name(symbol: &str) -> String {
    unsafe { take_message(lanepack_source_name(c_string(symbol).as_ptr())) }
}

/// The calling conventions of a module's back end.
pub struct Conventions(LLVMTargetMachineRef);

impl Conventions {
    pub fn of(module: Module) -> Result<Conventions, String> {
        codegen::target_machine(module).map(Conventions)
    }

    /// How the result and the arguments of a function, or of a call, travel on the CPU that `cpu_of` is built for.
    ///
    /// The text is only for comparing.
    pub fn describe<'m>(&self, signature: Value<'m>, cpu_of: Function<'m>) -> String {
        unsafe { take_message(lanepack_describe_passing(self.0, signature.0, cpu_of.0)) }
    }
}

impl Drop for Conventions {
    fn drop(&mut self) {
        unsafe { LLVMDisposeTargetMachine(self.0) }
    }
}

/// A static library of one object, in the format of the target's own archiver, with an index and no time stamps.
pub fn archive(triple: &str, name: &str, object: &[u8]) -> Result<Vec<u8>, String> {
    let (triple, name, mut error) = (c_string(triple), c_string(name), ptr::null_mut());
    unsafe {
        let file = lanepack_write_archive(triple.as_ptr(), name.as_ptr(), object.as_ptr(), object.len(), &mut error);
        if file.is_null() { Err(take_message(error)) } else { Ok(take_buffer(file)) }
    }
}

//! The edits with which the differential runner turns a kernel into something that it can call.

use std::ptr;

use llvm_sys::{
    LLVMCallConv, LLVMLinkage, core::*, debuginfo::LLVMStripModuleDebugInfo, error::*, prelude::*, target_machine::*,
    transforms::pass_builder::*,
};

use super::{Builder, Function, Module, Opcode, Type, Value, c_string, codegen, walk};

unsafe extern "C" {
    fn lanepack_copy_callee(call: LLVMValueRef);
}

/// Drops debug info and makes every definition internal, so that `globaldce` leaves only what is added later and used.
pub fn hide_definitions(module: Module) {
    unsafe {
        LLVMStripModuleDebugInfo(module.0);
        let variables = walk(LLVMGetFirstGlobal(module.0), LLVMGetNextGlobal);
        for alias in walk(LLVMGetFirstGlobalAlias(module.0), LLVMGetNextGlobalAlias) {
            LLVMSetLinkage(alias, LLVMLinkage::LLVMInternalLinkage);
        }
        // A GPU's kernel cannot be called.
        let kernels = [LLVMCallConv::LLVMPTXKernelCallConv, LLVMCallConv::LLVMAMDGPUKERNELCallConv].map(|id| id as u32);
        for function in module.functions().filter(|function| kernels.contains(&LLVMGetFunctionCallConv(function.0))) {
            LLVMSetFunctionCallConv(function.0, LLVMCallConv::LLVMCCallConv as u32);
        }
        for global in module.functions().map(|function| function.0).chain(variables).collect::<Vec<_>>() {
            if LLVMGetLinkage(global) == LLVMLinkage::LLVMAppendingLinkage {
                LLVMDeleteGlobal(global);
            } else if LLVMIsDeclaration(global) == 0 {
                LLVMSetLinkage(global, LLVMLinkage::LLVMInternalLinkage);
                llvm_sys::comdat::LLVMSetComdat(global, ptr::null_mut());
            }
        }
    }
}

/// Adds `void @name(ptr)`, which only returns. Gives it and a builder that inserts into it.
pub fn add_entry<'m>(module: Module<'m>, name: &str) -> (Function<'m>, Builder<'m>) {
    let context = module.context().0;
    unsafe {
        let mut pointer = LLVMPointerTypeInContext(context, 0);
        let signature = LLVMFunctionType(LLVMVoidTypeInContext(context), &mut pointer, 1, 0);
        let entry = LLVMAddFunction(module.0, c_string(name).as_ptr(), signature);
        let builder = LLVMCreateBuilderInContext(context);
        LLVMPositionBuilderAtEnd(builder, LLVMAppendBasicBlockInContext(context, entry, c"".as_ptr()));
        let exit = Value::new(LLVMBuildRetVoid(builder));
        LLVMDisposeBuilder(builder);
        (Function::new(entry), Builder::before(exit))
    }
}

/// Adds an internal variable of this many bytes.
pub fn add_variable(module: Module<'_>, bytes: u64) -> Value<'_> {
    unsafe {
        let ty = LLVMArrayType2(module.context().int(8).0, bytes);
        let variable = LLVMAddGlobal(module.0, ty, c"lanepack.saved".as_ptr());
        LLVMSetInitializer(variable, LLVMConstNull(ty));
        LLVMSetLinkage(variable, LLVMLinkage::LLVMInternalLinkage);
        Value::new(variable)
    }
}

/// The function, variable or alias with this name.
pub fn find_global<'m>(module: Module<'m>, name: &str) -> Option<Value<'m>> {
    let name = c_string(name);
    unsafe {
        Value::present(LLVMGetNamedFunction(module.0, name.as_ptr()))
            .or_else(|| Value::present(LLVMGetNamedGlobal(module.0, name.as_ptr())))
            .or_else(|| Value::present(LLVMGetNamedGlobalAlias(module.0, name.as_ptr(), name.as_bytes().len())))
    }
}

/// Replaces a call by a copy of its callee's body.
pub fn copy_callee(call: Value) {
    unsafe { lanepack_copy_callee(call.0) }
}

/// The address a run-time number of `bytes` past `pointer`, in the address space of the pointer type `like`.
pub fn advance<'m>(builder: &Builder<'m>, pointer: Value<'m>, mut bytes: Value<'m>, like: Type<'m>) -> Value<'m> {
    let (byte, unnamed) = (builder.context().int(8), c"".as_ptr());
    unsafe {
        let address = LLVMBuildGEP2(builder.raw, byte.0, pointer.0, &mut bytes.0, 1, unnamed);
        if like == pointer.ty() {
            return Value::new(address);
        }
        // Not every back end has `addrspacecast`.
        let number = builder.cast(Opcode::PtrToInt, Value::new(address), builder.context().int(64));
        builder.cast(Opcode::IntToPtr, number, like)
    }
}

/// Copies bytes between objects that do not overlap.
pub fn copy_bytes(builder: &Builder, to: Value, from: Value, bytes: u64) {
    unsafe { LLVMBuildMemCpy(builder.raw, to.0, 1, from.0, 1, builder.context().int(32).constant(bytes).0) };
}

/// Runs a pipeline in the syntax of `opt -passes`, for the module's target.
pub fn run_passes(module: Module, pipeline: &str) -> Result<(), String> {
    let machine = codegen::target_machine(module)?;
    unsafe {
        let options = LLVMCreatePassBuilderOptions();
        LLVMPassBuilderOptionsSetSLPVectorization(options, 1);
        let error = LLVMRunPasses(module.0, c_string(pipeline).as_ptr(), machine, options);
        LLVMDisposePassBuilderOptions(options);
        LLVMDisposeTargetMachine(machine);
        check(error)
    }
}

/// Consumes an error, which is null for success.
pub(super) unsafe fn check(error: LLVMErrorRef) -> Result<(), String> {
    if error.is_null() {
        return Ok(());
    }
    unsafe {
        let message = LLVMGetErrorMessage(error);
        let text = std::ffi::CStr::from_ptr(message).to_string_lossy().into_owned();
        LLVMDisposeErrorMessage(message);
        Err(text)
    }
}

//! Compiling a module to machine code, as `llc -O2` does.
//!
//! On narrow vectors that were not lowered, LLVM may crash or take minutes. Compile those in a child process.

use std::{
    ffi::{CStr, c_char},
    ptr,
};

use llvm_sys::{LLVMLinkage, core::*, prelude::*, target_machine::*};

use super::{Function, Module, c_string, take_buffer, take_message};

#[allow(improper_ctypes, reason = "C++ only hands `Heard` back")]
unsafe extern "C" {
    fn lanepack_start_listening<'a>(
        context: LLVMContextRef,
        heard: *mut Heard<'a>,
        on_count: extern "C" fn(&mut Heard<'a>, LLVMValueRef, usize),
        on_error: unsafe extern "C" fn(&mut Heard<'a>, *const c_char),
    );
    fn lanepack_use_init_array(machine: LLVMTargetMachineRef);
    fn lanepack_stop_listening(context: LLVMContextRef);
}

/// The kind of file to make.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileType {
    Assembly,
    Object,
}

/// The output of the code generator.
pub struct Compiled {
    pub file: Vec<u8>,
    /// Each function's name and its number of machine instructions, in the module's order.
    pub instructions: Vec<(String, usize)>,
}

/// Compiles a copy of a module that has a triple to position-independent code, for each function's own CPU.
pub fn compile(module: Module, file_type: FileType) -> Result<Compiled, String> {
    let mut instructions = Vec::new();
    let file = generate(module, file_type, |_| true, &mut |name, count| instructions.push((name, count)))?;
    Ok(Compiled { file, instructions })
}

/// Compiles only the `wanted` functions, and tells each one's name and number of machine instructions when it is done.
pub fn count_each<'m>(
    module: Module<'m>,
    wanted: impl Fn(Function<'m>) -> bool,
    mut tell: impl FnMut(String, usize),
) -> Result<(), String> {
    generate(module, FileType::Assembly, wanted, &mut tell).map(drop)
}

fn generate<'m>(
    module: Module<'m>,
    file_type: FileType,
    wanted: impl Fn(Function<'m>) -> bool,
    tell: &mut dyn FnMut(String, usize),
) -> Result<Vec<u8>, String> {
    let machine = target_machine(module)?;
    unsafe { lanepack_use_init_array(machine) };
    let file_type = match file_type {
        FileType::Assembly => LLVMCodeGenFileType::LLVMAssemblyFile,
        FileType::Object => LLVMCodeGenFileType::LLVMObjectFile,
    };
    let (mut heard, mut error, mut buffer) = (Heard { tell, first_error: None }, ptr::null_mut(), ptr::null_mut());
    let file = unsafe {
        let copy = LLVMCloneModule(module.0);
        for function in
            Module::new(copy).functions().filter(|&function| !function.is_declaration() && !wanted(function))
        {
            LLVMSetLinkage(function.0, LLVMLinkage::LLVMAvailableExternallyLinkage);
        }
        lanepack_start_listening(module.context().0, &mut heard, Heard::count, Heard::error);
        let failed = LLVMTargetMachineEmitToMemoryBuffer(machine, copy, file_type, &mut error, &mut buffer) != 0;
        lanepack_stop_listening(module.context().0);
        LLVMDisposeModule(copy);
        LLVMDisposeTargetMachine(machine);
        let file = take_buffer(buffer);
        if failed { Err(take_message(error)) } else { Ok(file) }
    }?;
    heard.first_error.map_or(Ok(file), Err)
}

pub(super) fn target_machine(module: Module) -> Result<LLVMTargetMachineRef, String> {
    super::register_targets();
    // GPU back ends and calling conventions read the machine's CPU, not the function's.
    let shared = |key| {
        let mut values = module.functions().filter(|function| !function.is_declaration()).map(|f| f.attribute(key));
        let first = values.next().flatten();
        c_string(&first.clone().filter(|_| values.all(|value| value == first)).unwrap_or_default())
    };
    let (mut target, mut error) = (ptr::null_mut(), ptr::null_mut());
    unsafe {
        let triple = c_string(&take_message(LLVMNormalizeTargetTriple(LLVMGetTarget(module.0))));
        if LLVMGetTargetFromTriple(triple.as_ptr(), &mut target, &mut error) != 0 {
            return Err(take_message(error));
        }
        Ok(LLVMCreateTargetMachine(
            target,
            triple.as_ptr(),
            shared("target-cpu").as_ptr(),
            shared("target-features").as_ptr(),
            LLVMCodeGenOptLevel::LLVMCodeGenLevelDefault,
            LLVMRelocMode::LLVMRelocPIC,
            LLVMCodeModel::LLVMCodeModelDefault,
        ))
    }
}

/// What the code generator reported.
struct Heard<'a> {
    tell: &'a mut dyn FnMut(String, usize),
    first_error: Option<String>,
}

impl Heard<'_> {
    extern "C" fn count(&mut self, function: LLVMValueRef, instructions: usize) {
        (self.tell)(Function::new(function).name(), instructions);
    }

    unsafe extern "C" fn error(&mut self, message: *const c_char) {
        self.first_error.get_or_insert_with(|| unsafe { CStr::from_ptr(message) }.to_string_lossy().into_owned());
    }
}

#[cfg(test)]
mod tests {
    use inkwell::context::Context;

    use super::*;
    use crate::llvm::{io, machine::Machine};

    fn compile_for(triple: &str, ir: &str, file_type: FileType) -> Result<Compiled, String> {
        let (context, machine) = (Context::create(), Machine { triple: Some(triple.into()), ..Machine::default() });
        let module = io::parse_for(&context, ir.as_bytes(), "test", &machine).unwrap();
        compile((&module).into(), file_type)
    }

    #[test]
    fn counts_the_instructions_of_each_function() {
        let ir = "define void @nothing() { ret void }
                  define i64 @sum(i64 %a, i64 %b) { %s = add i64 %a, %b  ret i64 %s }";
        for triple in ["x86_64-linux-gnu", "aarch64-linux-gnu", "riscv64-linux-gnu", "s390x-linux-gnu"] {
            for file_type in [FileType::Assembly, FileType::Object] {
                let compiled = compile_for(triple, ir, file_type).unwrap();
                assert_eq!(compiled.instructions, [("nothing".into(), 1), ("sum".into(), 2)], "{triple}");
                assert_eq!(compiled.file.starts_with(b"\x7FELF"), file_type == FileType::Object);
            }
        }
    }

    #[test]
    fn an_error_of_the_back_end_is_returned() {
        let ir = r#"define void @f() { call void asm "nonsense", ""()  ret void }"#;
        let problem = compile_for("x86_64-linux-gnu", ir, FileType::Object).err().unwrap();
        assert!(problem.contains("nonsense"), "{problem}");
    }
}

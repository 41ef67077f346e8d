//! A borrowed module.

use std::ffi::CStr;

use llvm_sys::{core::*, prelude::*, target::*};

use super::{Context, Function, Type, walk};

/// A module that inkwell or the host compiler owns.
#[derive(Clone, Copy)]
pub struct Module(pub(super) LLVMModuleRef);

impl From<&inkwell::module::Module<'_>> for Module {
    fn from(owned: &inkwell::module::Module) -> Self {
        Module(owned.as_mut_ptr())
    }
}

impl Module {
    /// # Safety
    ///
    /// The module outlives the handle and all that come from it.
    pub unsafe fn from_raw(module: LLVMModuleRef) -> Module {
        Module(module)
    }

    pub fn context(self) -> Context {
        Context(unsafe { LLVMGetModuleContext(self.0) })
    }

    /// Empty if the module names none.
    pub fn triple(self) -> String {
        unsafe { CStr::from_ptr(LLVMGetTarget(self.0)) }.to_string_lossy().into_owned()
    }

    /// The byte order of the data layout, which is what defines the order of lanes in a bitcast.
    pub fn is_big_endian(self) -> bool {
        unsafe { matches!(LLVMByteOrder(LLVMGetModuleDataLayout(self.0)), LLVMByteOrdering::LLVMBigEndian) }
    }

    /// Definitions and declarations. Collect these before adding or erasing any.
    pub fn functions(self) -> impl Iterator<Item = Function> {
        walk(unsafe { LLVMGetFirstFunction(self.0) }, LLVMGetNextFunction).map(Function)
    }

    /// Declares an intrinsic, given its name without suffixes and the types that it is overloaded on.
    pub fn intrinsic(self, name: &str, overloads: &[Type]) -> Function {
        let mut overloads: Vec<LLVMTypeRef> = overloads.iter().map(|ty| ty.0).collect();
        unsafe {
            let id = LLVMLookupIntrinsicID(name.as_ptr().cast(), name.len());
            assert_ne!(id, 0, "LLVM has no intrinsic {name}");
            Function(LLVMGetIntrinsicDeclaration(self.0, id, overloads.as_mut_ptr(), overloads.len()))
        }
    }
}

//! A borrowed module.

use std::ffi::CStr;

use llvm_sys::{core::*, prelude::*, target::*};

use super::{Borrow, Context, Function, Intrinsic, Type, walk};

/// A module that inkwell or the host compiler owns.
#[derive(Clone, Copy)]
pub struct Module<'m>(pub(super) LLVMModuleRef, pub(super) Borrow<'m>);

impl<'m> From<&'m inkwell::module::Module<'_>> for Module<'m> {
    fn from(owned: &'m inkwell::module::Module) -> Self {
        Module::new(owned.as_mut_ptr())
    }
}

impl<'m> Module<'m> {
    pub fn context(self) -> Context<'m> {
        Context::new(unsafe { LLVMGetModuleContext(self.0) })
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
    pub fn functions(self) -> impl Iterator<Item = Function<'m>> {
        walk(unsafe { LLVMGetFirstFunction(self.0) }, LLVMGetNextFunction).map(Function::new)
    }

    /// Declares an intrinsic, given the types that it is overloaded on.
    pub fn intrinsic(self, intrinsic: impl Into<Intrinsic>, overloads: &[Type<'m>]) -> Function<'m> {
        let mut overloads: Vec<LLVMTypeRef> = overloads.iter().map(|ty| ty.0).collect();
        let name = intrinsic.into().name();
        let id = super::intrinsic::id_of(name);
        assert_ne!(id, 0, "LLVM has no intrinsic {name}");
        Function::new(unsafe { LLVMGetIntrinsicDeclaration(self.0, id, overloads.as_mut_ptr(), overloads.len()) })
    }
}

//! Functions, variables and aliases, as a linker sees them.

use std::ptr;

use llvm_sys::{LLVMDLLStorageClass, LLVMLinkage::*, LLVMVisibility, comdat::*, core::*, prelude::*};

use super::{Borrow, Function, Module, Type, Value, c_string, walk};

unsafe extern "C" {
    fn lanepack_erase_global(global: LLVMValueRef);
    fn lanepack_replace_address(function: LLVMValueRef, replacement: LLVMValueRef, in_calls_too: bool);
}

/// A function, a variable, an alias or an ifunc.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Global<'m>(pub(super) LLVMValueRef, pub(super) Borrow<'m>);

/// LLVM's linkages, by what they allow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Linkage {
    /// No other module can name it.
    Local,
    /// Every module that uses it has an equivalent definition, as for inline functions and templates.
    Inline,
    /// Other modules use this definition.
    Exported,
    /// The same, unless they have one of their own.
    Replaceable,
    /// One of LLVM's own lists, such as that of the constructors.
    List,
}

impl<'m> Module<'m> {
    /// Definitions and declarations.
    pub fn globals(self) -> Vec<Global<'m>> {
        let raw = unsafe {
            walk(LLVMGetFirstFunction(self.0), LLVMGetNextFunction)
                .chain(walk(LLVMGetFirstGlobal(self.0), LLVMGetNextGlobal))
                .chain(walk(LLVMGetFirstGlobalAlias(self.0), LLVMGetNextGlobalAlias))
                .chain(walk(LLVMGetFirstGlobalIFunc(self.0), LLVMGetNextGlobalIFunc))
        };
        raw.map(|global| Global(global, self.1)).collect()
    }

    pub fn definitions(self) -> Vec<Global<'m>> {
        self.globals().into_iter().filter(|global| unsafe { LLVMIsDeclaration(global.0) == 0 }).collect()
    }
}

impl<'m> Value<'m> {
    pub fn as_global(self) -> Option<Global<'m>> {
        self.is_a(LLVMIsAGlobalValue).then_some(Global(self.0, self.1))
    }

    /// What a call or an `invoke` calls.
    pub fn called_value(self) -> Option<Value<'m>> {
        let is_call = self.is_a(LLVMIsACallInst) || self.is_a(LLVMIsAInvokeInst);
        is_call.then(|| Value::new(unsafe { LLVMGetCalledValue(self.0) }))
    }

    /// The type of the function that a call or an `invoke` calls.
    pub fn called_type(self) -> Type<'m> {
        Type::new(unsafe { LLVMGetCalledFunctionType(self.0) })
    }

    pub fn is_inline_assembly(self) -> bool {
        self.is_a(LLVMIsAInlineAsm)
    }

    /// Names a parameter or a global. LLVM adds a number to a name that is taken.
    pub fn rename(self, name: &str) {
        unsafe { LLVMSetValueName2(self.0, name.as_ptr().cast(), name.len()) }
    }
}

impl<'m> Function<'m> {
    pub fn global(self) -> Global<'m> {
        Global(self.0, self.1)
    }
}

impl<'m> Global<'m> {
    pub fn value(self) -> Value<'m> {
        Value::new(self.0)
    }

    pub fn name(self) -> String {
        self.value().name()
    }

    pub fn as_function(self) -> Option<Function<'m>> {
        self.value().as_function()
    }

    pub fn is_ifunc(self) -> bool {
        self.value().is_a(LLVMIsAGlobalIFunc)
    }

    pub fn is_thread_local(self) -> bool {
        self.value().is_a(LLVMIsAGlobalVariable) && unsafe { LLVMIsThreadLocal(self.0) != 0 }
    }

    pub fn is_constant_variable(self) -> bool {
        self.value().is_a(LLVMIsAGlobalVariable) && unsafe { LLVMIsGlobalConstant(self.0) != 0 }
    }

    pub fn has_section(self) -> bool {
        let section = unsafe { LLVMGetSection(self.0) };
        !section.is_null() && unsafe { *section != 0 }
    }

    /// Makes a variable as aligned as `other`, if that is more.
    pub fn align_as(self, other: Global<'m>) {
        if self.value().is_a(LLVMIsAGlobalVariable) && other.value().is_a(LLVMIsAGlobalVariable) {
            unsafe { LLVMSetAlignment(self.0, LLVMGetAlignment(self.0).max(LLVMGetAlignment(other.0))) }
        }
    }

    /// A variable's initializer, or what an alias stands for.
    pub fn contents(self) -> Option<Value<'m>> {
        if self.as_function().is_some() { None } else { self.value().operands().next() }
    }

    pub fn linkage(self) -> Linkage {
        match unsafe { LLVMGetLinkage(self.0) } {
            LLVMInternalLinkage | LLVMPrivateLinkage => Linkage::Local,
            LLVMLinkOnceAnyLinkage | LLVMLinkOnceODRLinkage | LLVMAvailableExternallyLinkage => Linkage::Inline,
            LLVMWeakAnyLinkage | LLVMCommonLinkage => Linkage::Replaceable,
            LLVMAppendingLinkage => Linkage::List,
            _ => Linkage::Exported,
        }
    }

    /// Whether this definition is meant for other modules.
    pub fn is_exported(self) -> bool {
        matches!(self.linkage(), Linkage::Exported | Linkage::Replaceable)
    }

    /// Whether a shared library keeps it to itself.
    pub fn is_hidden(self) -> bool {
        unsafe { LLVMGetVisibility(self.0) == LLVMVisibility::LLVMHiddenVisibility }
    }

    pub fn make_local(self) {
        self.leave_comdat();
        unsafe {
            LLVMSetLinkage(self.0, LLVMInternalLinkage);
            LLVMSetDLLStorageClass(self.0, LLVMDLLStorageClass::LLVMDefaultStorageClass);
        }
    }

    pub fn export_from_dll(self) {
        unsafe { LLVMSetDLLStorageClass(self.0, LLVMDLLStorageClass::LLVMDLLExportStorageClass) }
    }

    pub fn leave_comdat(self) {
        if self.value().is_a(LLVMIsAGlobalObject) {
            unsafe { LLVMSetComdat(self.0, ptr::null_mut()) }
        }
    }

    pub fn has_comdat(self) -> bool {
        self.value().is_a(LLVMIsAGlobalObject) && unsafe { !LLVMGetComdat(self.0).is_null() }
    }

    /// Puts a function or a variable in the comdat of its own name.
    pub fn enter_own_comdat(self) {
        unsafe {
            LLVMSetComdat(self.0, LLVMGetOrInsertComdat(LLVMGetGlobalParent(self.0), c_string(&self.name()).as_ptr()));
        }
    }

    pub fn copy_linkage_from(self, other: Global<'m>) {
        unsafe {
            LLVMSetLinkage(self.0, LLVMGetLinkage(other.0));
            LLVMSetVisibility(self.0, LLVMGetVisibility(other.0));
            LLVMSetDLLStorageClass(self.0, LLVMGetDLLStorageClass(other.0));
            LLVMSetUnnamedAddress(self.0, LLVMGetUnnamedAddress(other.0));
        }
    }

    /// Points its uses at `replacement`, and deletes it.
    pub fn replace_with(self, replacement: Global<'m>) {
        self.value().replace_uses_with(replacement.value());
        self.erase();
    }

    /// Points the uses of a function's address at `replacement`, and its calls only if `in_calls_too`.
    pub fn replace_address_with(self, replacement: Global<'m>, in_calls_too: bool) {
        unsafe { lanepack_replace_address(self.0, replacement.0, in_calls_too) }
    }

    /// Deletes a global that nothing uses.
    pub fn erase(self) {
        unsafe { lanepack_erase_global(self.0) }
    }
}

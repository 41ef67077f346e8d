//! Calls that LLVM's optimizer may move, merge and delete, but cannot look into.

use llvm_sys::{LLVMAttributeFunctionIndex, core::*};

use super::{Builder, Function, Module, Type, Value, c_string, reshape::signature};

impl<'m> Module<'m> {
    /// Declares a function whose result depends on its arguments alone. The name must determine the types.
    pub fn declare_pure(self, name: &str, result: Type<'m>, parameters: &[Type<'m>]) -> Function<'m> {
        let name = c_string(name);
        let declared = unsafe { LLVMGetNamedFunction(self.0, name.as_ptr()) };
        if !declared.is_null() {
            return Function::new(declared);
        }
        let function = Function::new(unsafe { LLVMAddFunction(self.0, name.as_ptr(), signature(result, parameters)) });
        // The value 0 of `memory` is `memory(none)`.
        for key in ["memory", "nocallback", "nofree", "nosync", "nounwind", "speculatable", "willreturn"] {
            function.add_flag(key);
        }
        // The inliner would charge for a real call. This is its price for one instruction.
        function.set_attribute("call-inline-cost", "5");
        function
    }
}

impl Function<'_> {
    /// Keeps calls in different branches from becoming one call of a `phi`.
    pub fn keep_calls_apart(self) {
        self.add_flag("nomerge");
    }

    fn add_flag(self, key: &str) {
        unsafe {
            let kind = LLVMGetEnumAttributeKindForName(key.as_ptr().cast(), key.len());
            let attribute = LLVMCreateEnumAttribute(self.module().context().0, kind, 0);
            LLVMAddAttributeAtIndex(self.0, LLVMAttributeFunctionIndex, attribute);
        }
    }
}

impl<'m> Builder<'m> {
    /// The address of `array[index]`, within the same object. A vector of indices gives a vector of addresses.
    pub fn element_address(&self, element: Type<'m>, array: Value<'m>, mut index: Value<'m>) -> Value<'m> {
        Value::new(unsafe { LLVMBuildInBoundsGEP2(self.raw, element.0, array.0, &mut index.0, 1, c"".as_ptr()) })
    }
}

//! Edits that change the type of a function, call, global, stack slot or address.

use llvm_sys::{core::*, prelude::*};

use super::{Builder, Function, Module, Type, Value, walk};

unsafe extern "C" {
    fn lanepack_move_body(function: LLVMValueRef, signature: LLVMTypeRef) -> LLVMValueRef;
    fn lanepack_call_instead(call: LLVMValueRef, callee: LLVMValueRef, arguments: *const LLVMValueRef) -> LLVMValueRef;
    fn lanepack_overload(intrinsic: LLVMValueRef, signature: LLVMTypeRef) -> LLVMValueRef;
    fn lanepack_has_private_signature(function: LLVMValueRef) -> bool;
    fn lanepack_retype_global(global: LLVMValueRef, contents: LLVMValueRef);
    fn lanepack_set_allocated_type(alloca: LLVMValueRef, ty: LLVMTypeRef);
    fn lanepack_address_in_bytes(address: LLVMValueRef) -> LLVMValueRef;
    fn lanepack_expand_predicated(call: LLVMValueRef) -> bool;
    fn lanepack_erase_unused(values: *const LLVMValueRef, count: usize);
}

pub(super) fn raw_values(values: &[Value]) -> Vec<LLVMValueRef> {
    values.iter().map(|value| value.0).collect()
}

pub(super) fn signature(result: Type, parameters: &[Type]) -> LLVMTypeRef {
    let mut parameters: Vec<LLVMTypeRef> = parameters.iter().map(|ty| ty.0).collect();
    unsafe { LLVMFunctionType(result.0, parameters.as_mut_ptr(), parameters.len() as u32, 0) }
}

impl<'m> Module<'m> {
    /// The global variables, defined or declared.
    pub fn variables(self) -> impl Iterator<Item = Value<'m>> {
        walk(unsafe { LLVMGetFirstGlobal(self.0) }, LLVMGetNextGlobal).map(Value::new)
    }
}

impl<'m> Function<'m> {
    pub fn result_type(self) -> Type<'m> {
        Type::new(unsafe { LLVMGetReturnType(LLVMGlobalGetValueType(self.0)) })
    }

    /// Whether this is called, and nothing but plain calls in this module depends on its signature.
    pub fn has_private_signature(self) -> bool {
        unsafe { lanepack_has_private_signature(self.0) }
    }

    /// Moves the body, name and uses to a function with as many parameters, of other types.
    ///
    /// The caller mends the uses of the old parameters, the returns and the calls, and then erases `self`.
    pub fn move_body(self, result: Type<'m>, parameters: &[Type<'m>]) -> Function<'m> {
        Function::new(unsafe { lanepack_move_body(self.0, signature(result, parameters)) })
    }

    /// Adds an `alloca` to the start of a definition, in the address space that the target keeps its stack in.
    pub fn stack_slot(self, ty: Type<'m>) -> Value<'m> {
        let builder = Builder::before(self.instructions().next().expect("a definition"));
        Value::new(unsafe { LLVMBuildAlloca(builder.raw, ty.0, c"".as_ptr()) })
    }

    /// Declares this intrinsic for other types.
    pub fn overload(self, result: Type<'m>, parameters: &[Type<'m>]) -> Function<'m> {
        Function::new(unsafe { lanepack_overload(self.0, signature(result, parameters)) })
    }
}

impl<'m> Value<'m> {
    /// Inserts, before this call or invoke, one like it to another callee with as many arguments.
    pub fn call_instead(self, callee: Function<'m>, arguments: &[Value<'m>]) -> Value<'m> {
        assert_eq!(arguments.len(), self.arguments().count());
        Value::new(unsafe { lanepack_call_instead(self.0, callee.0, raw_values(arguments).as_ptr()) })
    }

    /// The type that an alloca or a global variable holds, or that a `getelementptr` steps through.
    pub fn pointee_type(self) -> Option<Type<'m>> {
        let is_address = self.is_a(LLVMIsAGetElementPtrInst)
            || self.is_constant_expression()
                && unsafe { LLVMGetConstOpcode(self.0) } == llvm_sys::LLVMOpcode::LLVMGetElementPtr;
        let get = match () {
            () if is_address => LLVMGetGEPSourceElementType,
            () if self.is_a(LLVMIsAAllocaInst) => LLVMGetAllocatedType,
            () if self.is_a(LLVMIsAGlobalVariable) => LLVMGlobalGetValueType,
            () => return None,
        };
        Some(Type::new(unsafe { get(self.0) }))
    }

    /// The contents of a global variable, unless it is only declared.
    pub fn initial_contents(self) -> Option<Value<'m>> {
        Value::present(unsafe { LLVMGetInitializer(self.0) })
    }

    /// Gives a global variable the type of `contents`, and the contents too if it is a definition. It keeps its
    /// alignment.
    pub fn retype_variable(self, contents: Value<'m>) {
        unsafe { lanepack_retype_global(self.0, contents.0) }
    }

    pub fn set_allocated_type(self, ty: Type<'m>) {
        unsafe { lanepack_set_allocated_type(self.0, ty.0) }
    }

    /// Inserts, before a `getelementptr`, the same address as an offset in bytes.
    pub fn address_in_bytes(self) -> Value<'m> {
        Value::new(unsafe { lanepack_address_in_bytes(self.0) })
    }

    /// Turns a call of `llvm.vp.*` into plain and masked operations, as far as LLVM can, which may erase it. Tells
    /// whether anything changed.
    pub fn expand_predicated(self) -> bool {
        unsafe { lanepack_expand_predicated(self.0) }
    }

    /// Makes a load or store as volatile and as atomic as another.
    pub fn order_like(self, access: Value<'m>) {
        unsafe {
            LLVMSetVolatile(self.0, LLVMGetVolatile(access.0));
            LLVMSetOrdering(self.0, LLVMGetOrdering(access.0));
            if LLVMIsAtomic(access.0) != 0 {
                LLVMSetAtomicSyncScopeID(self.0, LLVMGetAtomicSyncScopeID(access.0));
            }
        }
    }

    /// The `align` of a call's first pointer argument, or 1.
    pub fn pointer_argument_alignment(self) -> u32 {
        let position = self.arguments().position(|argument| argument.ty().kind() == super::TypeKind::Pointer);
        let attribute = position
            .map(|index| unsafe { LLVMGetCallSiteEnumAttribute(self.0, index as u32 + 1, align_attribute()) })
            .filter(|attribute| !attribute.is_null());
        attribute.map_or(1, |attribute| unsafe { LLVMGetEnumAttributeValue(attribute) }.min(1 << 31) as u32)
    }

    /// Sets the `align` of one argument of a call.
    pub fn align_argument(self, index: u32, bytes: u32) {
        unsafe {
            let attribute = LLVMCreateEnumAttribute(self.ty().context().0, align_attribute(), bytes.into());
            LLVMAddCallSiteAttribute(self.0, index + 1, attribute);
        }
    }

    /// Erases those of the values that are unused instructions with no effect, and whatever only they used.
    pub fn erase_unused(values: &[Value<'m>]) {
        unsafe { lanepack_erase_unused(raw_values(values).as_ptr(), values.len()) }
    }
}

fn align_attribute() -> u32 {
    let name = "align";
    unsafe { LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len()) }
}

impl<'m> Builder<'m> {
    /// The same address as a pointer of type `to`, which may lie in another address space.
    pub fn cast_pointer(&self, pointer: Value<'m>, to: Type<'m>) -> Value<'m> {
        Value::new(unsafe { LLVMBuildPointerCast(self.raw, pointer.0, to.0, c"".as_ptr()) })
    }

    /// `fcmp olt`: false where either side is NaN.
    pub fn float_less(&self, left: Value<'m>, right: Value<'m>) -> Value<'m> {
        let less = llvm_sys::LLVMRealPredicate::LLVMRealOLT;
        Value::new(unsafe { LLVMBuildFCmp(self.raw, less, left.0, right.0, c"".as_ptr()) })
    }
}

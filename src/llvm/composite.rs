//! Structs and arrays, their layout in memory, and constants that are made of other constants.

use std::ffi::c_void;

use llvm_sys::{LLVMOpcode, core::*, prelude::*, target::*};

use super::{Builder, Context, Function, Module, Type, TypeKind, Value, reshape::raw_values};

type Replace = extern "C" fn(*mut c_void, LLVMValueRef, bool) -> LLVMValueRef;

unsafe extern "C" {
    fn lanepack_extract_member(
        at: LLVMBuilderRef,
        whole: LLVMValueRef,
        path: *const u32,
        length: usize,
    ) -> LLVMValueRef;
    fn lanepack_insert_member(
        at: LLVMBuilderRef,
        whole: LLVMValueRef,
        member: LLVMValueRef,
        path: *const u32,
        length: usize,
    ) -> LLVMValueRef;
    fn lanepack_with_operands(constant: LLVMValueRef, operands: *const LLVMValueRef) -> LLVMValueRef;
    fn lanepack_fold(constant: LLVMValueRef, module: LLVMModuleRef) -> LLVMValueRef;
    fn lanepack_as_instruction(at: LLVMBuilderRef, expression: LLVMValueRef) -> LLVMValueRef;
    fn lanepack_reinterpret(constant: LLVMValueRef, ty: LLVMTypeRef, module: LLVMModuleRef) -> LLVMValueRef;
    fn lanepack_each_debug_constant(function: LLVMValueRef, state: *mut c_void, replace: Replace);
}

impl<'m> Context<'m> {
    /// The unnamed struct of these fields; a packed one has no padding.
    pub fn structure(self, fields: &[Type<'m>], packed: bool) -> Type<'m> {
        let mut fields: Vec<LLVMTypeRef> = fields.iter().map(|field| field.0).collect();
        Type::new(unsafe { LLVMStructTypeInContext(self.0, fields.as_mut_ptr(), fields.len() as u32, packed.into()) })
    }

    pub fn packed_constant(self, fields: &[Value<'m>]) -> Value<'m> {
        Value::new(unsafe { LLVMConstStructInContext(self.0, raw_values(fields).as_mut_ptr(), fields.len() as u32, 1) })
    }
}

impl<'m> Type<'m> {
    pub fn array(self, length: u64) -> Type<'m> {
        Type::new(unsafe { LLVMArrayType2(self.0, length) })
    }

    /// The constant array of these elements, which have this type.
    pub fn constant_array(self, elements: &[Value<'m>]) -> Value<'m> {
        Value::new(unsafe { LLVMConstArray2(self.0, raw_values(elements).as_mut_ptr(), elements.len() as u64) })
    }

    /// The constant of this integer type with the low bits of `value`, sign-extended if the type is wider.
    pub fn signed_constant(self, value: i64) -> Value<'m> {
        match self.int_bits() {
            Some(65..) => Value::new(unsafe { LLVMConstInt(self.0, value as u64, 1) }),
            _ => self.constant(value as u64),
        }
    }

    pub fn is_aggregate(self) -> bool {
        matches!(self.kind(), TypeKind::Struct | TypeKind::Array { .. })
    }

    /// The fields of a struct, or the element of an array, once. Other types have none.
    pub fn member_types(self) -> Vec<Type<'m>> {
        match self.kind() {
            TypeKind::Array { element, .. } => vec![element],
            TypeKind::Struct => unsafe {
                let fields = 0..LLVMCountStructElementTypes(self.0);
                fields.map(|index| Type::new(LLVMStructGetTypeAtIndex(self.0, index))).collect()
            },
            _ => Vec::new(),
        }
    }

    /// Whether this has a size, which a struct with an opaque field lacks.
    pub fn has_size(self) -> bool {
        unsafe { LLVMTypeIsSized(self.0) != 0 }
    }
}

impl<'m> Module<'m> {
    /// The distance in bytes between two elements of this type in an array.
    pub fn stride_of(self, ty: Type<'m>) -> u64 {
        unsafe { LLVMABISizeOfType(LLVMGetModuleDataLayout(self.0), ty.0) }
    }

    /// The offset in bytes and the type of one member of a struct or array.
    pub fn member_of(self, aggregate: Type<'m>, index: u32) -> (u64, Type<'m>) {
        match aggregate.kind() {
            TypeKind::Array { element, .. } => (u64::from(index) * self.stride_of(element), element),
            _ => unsafe {
                let offset = LLVMOffsetOfElement(LLVMGetModuleDataLayout(self.0), aggregate.0, index);
                (offset, Type::new(LLVMStructGetTypeAtIndex(aggregate.0, index)))
            },
        }
    }

    /// A constant as LLVM folds it with this module's data layout. That is wrong for bitcasts of narrow vectors.
    pub fn fold(self, constant: Value<'m>) -> Value<'m> {
        Value::new(unsafe { lanepack_fold(constant.0, self.0) })
    }

    /// The bits of a constant as a type with at least as many, zero-extended as an integer would be. Both types are
    /// numbers or fixed vectors of them. Undefined lanes give zeros; `None` if a lane is an expression.
    pub fn reinterpret(self, constant: Value<'m>, ty: Type<'m>) -> Option<Value<'m>> {
        (constant.ty().bits()? <= ty.bits()?)
            .then(|| Value::present(unsafe { lanepack_reinterpret(constant.0, ty.0, self.0) }))?
    }
}

impl<'m> Value<'m> {
    /// Whether this is a constant expression, or a constant whose lanes or members are its operands.
    pub fn is_composite_constant(self) -> bool {
        use llvm_sys::LLVMValueKind::*;
        matches!(
            unsafe { LLVMGetValueKind(self.0) },
            LLVMConstantExprValueKind
                | LLVMConstantVectorValueKind
                | LLVMConstantStructValueKind
                | LLVMConstantArrayValueKind
        )
    }

    pub fn is_constant_bitcast(self) -> bool {
        self.is_constant_expression() && unsafe { LLVMGetConstOpcode(self.0) } == LLVMOpcode::LLVMBitCast
    }

    /// `poison` of another type if this is `poison`, and otherwise `undef`.
    pub fn undefined_as(self, ty: Type<'m>) -> Value<'m> {
        if self.is_a(LLVMIsAPoisonValue) { ty.poison() } else { Value::new(unsafe { LLVMGetUndef(ty.0) }) }
    }

    /// A composite constant with other operands of the same types.
    pub fn with_operands(self, operands: &[Value<'m>]) -> Value<'m> {
        assert_eq!(operands.len(), self.operands().count());
        Value::new(unsafe { lanepack_with_operands(self.0, raw_values(operands).as_ptr()) })
    }

    /// The indices of an `extractvalue` or `insertvalue`.
    pub fn member_path(self) -> Vec<u32> {
        unsafe { std::slice::from_raw_parts(LLVMGetIndices(self.0), LLVMGetNumIndices(self.0) as usize) }.to_vec()
    }
}

impl<'m> Builder<'m> {
    /// The member at a path of indices. The empty path names the whole.
    pub fn extract_member(&self, whole: Value<'m>, path: &[u32]) -> Value<'m> {
        match path {
            [] => whole,
            _ => Value::new(unsafe { lanepack_extract_member(self.raw, whole.0, path.as_ptr(), path.len()) }),
        }
    }

    pub fn insert_member(&self, whole: Value<'m>, member: Value<'m>, path: &[u32]) -> Value<'m> {
        match path {
            [] => member,
            _ => Value::new(unsafe { lanepack_insert_member(self.raw, whole.0, member.0, path.as_ptr(), path.len()) }),
        }
    }

    /// Inserts the instruction that a constant expression stands for.
    pub fn expression(&self, expression: Value<'m>) -> Value<'m> {
        Value::new(unsafe { lanepack_as_instruction(self.raw, expression.0) })
    }
}

impl<'m> Function<'m> {
    /// Offers each constant in a debug record to `replace`, with whether the record takes its bits just as they are.
    pub fn replace_debug_constants<F: FnMut(Value<'m>, bool) -> Option<Value<'m>>>(self, mut replace: F) {
        extern "C" fn relay<'m, F: FnMut(Value<'m>, bool) -> Option<Value<'m>>>(
            state: *mut c_void,
            constant: LLVMValueRef,
            plain: bool,
        ) -> LLVMValueRef {
            let replace = unsafe { &mut *state.cast::<F>() };
            replace(Value::new(constant), plain).map_or(std::ptr::null_mut(), |replacement| replacement.0)
        }
        unsafe { lanepack_each_debug_constant(self.0, (&raw mut replace).cast(), relay::<F>) }
    }
}

//! All that the reference evaluator reads from IR beyond types and operands. Operations go by their names in IR.

use std::ffi::c_char;

use llvm_sys::{LLVMTypeKind, core::*, prelude::*, target::*};

use super::{Block, Borrow, Function, Module, Type, Value, borrow_text};

unsafe extern "C" {
    fn lanepack_opcode_name(value: LLVMValueRef, length: &mut usize) -> *const c_char;
    fn lanepack_variant_name(value: LLVMValueRef, length: &mut usize) -> *const c_char;
    fn lanepack_poison_flags(value: LLVMValueRef, flags: &mut PoisonFlags);
    fn lanepack_argument_alignment(call: LLVMValueRef, index: u32) -> u64;
}

/// The flags that make an integer instruction's result poison.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct PoisonFlags {
    pub nuw: bool,
    pub nsw: bool,
    pub exact: bool,
    pub disjoint: bool,
    pub nneg: bool,
    pub samesign: bool,
}

pub fn poison_flags(operation: Value) -> PoisonFlags {
    let mut flags = PoisonFlags::default();
    unsafe { lanepack_poison_flags(operation.0, &mut flags) };
    flags
}

/// The opcode of an instruction or constant expression, such as `icmp`.
pub fn opcode_name(operation: Value) -> String {
    unsafe { borrow_text(|length| lanepack_opcode_name(operation.0, length)) }
}

/// The predicate of a compare or the operation of an `atomicrmw`, such as `slt`. Empty for all else.
pub fn variant_name(operation: Value) -> String {
    unsafe { borrow_text(|length| lanepack_variant_name(operation.0, length)) }
}

/// The alignment that a call promises for a pointer argument.
pub fn argument_alignment(call: Value, index: u32) -> u64 {
    unsafe { lanepack_argument_alignment(call.0, index) }
}

/// The path that an `extractvalue` or `insertvalue` takes.
pub fn member_path(instruction: Value) -> Vec<u32> {
    unsafe { std::slice::from_raw_parts(LLVMGetIndices(instruction.0), LLVMGetNumIndices(instruction.0) as usize) }
        .to_vec()
}

/// The type that a `getelementptr` steps over first.
pub fn indexed_type(address: Value<'_>) -> Type<'_> {
    Type::new(unsafe { LLVMGetGEPSourceElementType(address.0) })
}

pub fn allocated_type(alloca: Value<'_>) -> Type<'_> {
    Type::new(unsafe { LLVMGetAllocatedType(alloca.0) })
}

/// Where a terminator may go. A `switch`'s default comes first.
pub fn successors(terminator: Value<'_>) -> Vec<Block<'_>> {
    unsafe {
        (0..LLVMGetNumSuccessors(terminator.0)).map(|index| Block::new(LLVMGetSuccessor(terminator.0, index))).collect()
    }
}

/// The value for which a `switch` goes to the successor with this index, from 1.
pub fn case_value(switch: Value<'_>, successor: u32) -> Value<'_> {
    Value::new(unsafe { LLVMGetSwitchCaseValue(switch.0, successor) })
}

pub fn return_type(function: Function<'_>) -> Type<'_> {
    Type::new(unsafe { LLVMGetReturnType(LLVMGlobalGetValueType(function.0)) })
}

/// The type of a function, or of what a global variable holds.
pub fn content_type(global: Value<'_>) -> Type<'_> {
    Type::new(unsafe { LLVMGlobalGetValueType(global.0) })
}

pub fn is_alias(value: Value) -> bool {
    value.is_a(LLVMIsAGlobalAlias)
}

pub fn is_variable(value: Value) -> bool {
    value.is_a(LLVMIsAGlobalVariable)
}

/// The first contents of a global variable, unless another module defines it.
pub fn initializer(variable: Value<'_>) -> Option<Value<'_>> {
    Value::present(unsafe { LLVMGetInitializer(variable.0) })
}

pub fn is_read_only(variable: Value) -> bool {
    unsafe { LLVMIsGlobalConstant(variable.0) != 0 }
}

/// Whether other modules cannot name a function.
pub fn is_local(function: Function) -> bool {
    use llvm_sys::LLVMLinkage::*;
    matches!(unsafe { LLVMGetLinkage(function.0) }, LLVMInternalLinkage | LLVMPrivateLinkage)
}

/// Whether a parameter has an attribute, such as `noalias`.
pub fn has_attribute(parameter: Value, name: &str) -> bool {
    let function = Function::new(unsafe { LLVMGetParamParent(parameter.0) });
    let index = function.parameters().position(|other| other == parameter).expect("it is a parameter");
    let kind = unsafe { LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len()) };
    !unsafe { LLVMGetEnumAttributeAtIndex(function.0, index as u32 + 1, kind) }.is_null()
}

/// Whether a value is `poison`, and not just `undef`.
pub fn is_poison(value: Value) -> bool {
    value.is_a(LLVMIsAPoisonValue)
}

/// Whether a constant is zero, null or `zeroinitializer`.
pub fn is_zero(constant: Value) -> bool {
    unsafe { LLVMIsNull(constant.0) != 0 }
}

/// The integer of `bits` bits that a scalar integer or float constant is, in signed decimal.
pub fn decimal_bits(constant: Value, bits: u32) -> String {
    let integer = Value::new(unsafe { LLVMConstBitCast(constant.0, constant.ty().context().int(bits).0) });
    integer.as_int().map_or_else(
        || integer.to_string().rsplit(' ').next().unwrap_or_default().to_owned(),
        |small| small.to_string(),
    )
}

pub fn is_bfloat(ty: Type) -> bool {
    unsafe { LLVMGetTypeKind(ty.0) == LLVMTypeKind::LLVMBFloatTypeKind }
}

/// A module's data layout. Each method takes only types that have a size.
#[derive(Clone, Copy)]
pub struct DataLayout<'m>(LLVMTargetDataRef, Borrow<'m>);

impl<'m> DataLayout<'m> {
    pub fn of(module: Module<'m>) -> DataLayout<'m> {
        DataLayout(unsafe { LLVMGetModuleDataLayout(module.0) }, module.1)
    }

    /// Whether a type has a size. Opaque structs, labels and metadata have none.
    pub fn covers(ty: Type<'m>) -> bool {
        unsafe { LLVMTypeIsSized(ty.0) != 0 }
    }

    pub fn pointer_bits(self) -> u32 {
        8 * unsafe { LLVMPointerSize(self.0) }
    }

    pub fn bits(self, ty: Type<'m>) -> u64 {
        unsafe { LLVMSizeOfTypeInBits(self.0, ty.0) }
    }

    /// The bytes from one element of an array to the next.
    pub fn stride(self, ty: Type<'m>) -> u64 {
        unsafe { LLVMABISizeOfType(self.0, ty.0) }
    }

    pub fn alignment(self, ty: Type<'m>) -> u32 {
        unsafe { LLVMABIAlignmentOfType(self.0, ty.0) }
    }

    /// The alignment with which a global variable is emitted.
    pub fn preferred_alignment(self, variable: Value<'m>) -> u32 {
        assert!(is_variable(variable), "only a variable is emitted");
        unsafe { LLVMPreferredAlignmentOfGlobal(self.0, variable.0) }
    }

    /// Each member of a struct, after its offset in bytes.
    pub fn members(self, ty: Type<'m>) -> Vec<(u64, Type<'m>)> {
        let member = |index| unsafe {
            (LLVMOffsetOfElement(self.0, ty.0, index), Type::new(LLVMStructGetTypeAtIndex(ty.0, index)))
        };
        (0..unsafe { LLVMCountStructElementTypes(ty.0) }).map(member).collect()
    }
}

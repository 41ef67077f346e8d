//! What an instruction does besides giving a value, and what memory is known to be there.

use llvm_sys::{core::*, prelude::*};

use super::{Function, Opcode, Type, Value};

unsafe extern "C" {
    fn lanepack_effects(instruction: LLVMValueRef, effects: &mut Effects);
    fn lanepack_readable_bytes(pointer: LLVMValueRef, function: LLVMValueRef, is_whole: &mut bool) -> u64;
    fn lanepack_are_in_other_objects(one: LLVMValueRef, other: LLVMValueRef) -> bool;
    fn lanepack_read_constant(variable: LLVMValueRef, offset: u64, ty: LLVMTypeRef) -> LLVMValueRef;
    fn lanepack_variable_index(address: LLVMValueRef, stride: &mut u64) -> LLVMValueRef;
}

#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct Effects {
    pub reads: bool,
    pub writes: bool,
    /// It may unwind, or never return.
    pub may_stop: bool,
    /// It is harmless to run where the source does not.
    pub is_speculatable: bool,
    /// It may go once nothing uses it.
    pub is_removable: bool,
    pub is_duplicable: bool,
    /// It starts the scope of `restrict` pointers of an inlined function.
    pub declares_scope: bool,
}

/// The bytes from a pointer on that are certainly there to be read.
#[derive(Clone, Copy, Debug)]
pub struct Extent {
    pub bytes: u64,
    /// Whether its object has no others.
    pub is_whole: bool,
}

impl<'m> Value<'m> {
    /// The effects of an instruction.
    pub fn effects(self) -> Effects {
        let mut effects = Effects::default();
        unsafe { lanepack_effects(self.0, &mut effects) };
        effects
    }

    /// What can be read at this pointer, throughout a function.
    pub fn extent(self, function: Function<'m>) -> Extent {
        let mut is_whole = false;
        let bytes = unsafe { lanepack_readable_bytes(self.0, function.0, &mut is_whole) };
        Extent { bytes, is_whole }
    }

    /// Whether a write through either of two pointers is known to leave alone what the other reads.
    pub fn is_in_other_object_than(self, pointer: Value<'m>) -> bool {
        unsafe { lanepack_are_in_other_objects(self.0, pointer.0) }
    }

    /// What a load of `ty` gives, `offset` bytes into a global variable that cannot change.
    pub fn read_constant(self, offset: u64, ty: Type<'m>) -> Option<Value<'m>> {
        Value::present(unsafe { lanepack_read_constant(self.0, offset, ty.0) })
    }

    /// The last index that is not constant, if this is a `getelementptr` instruction, and the bytes that it counts in.
    pub fn variable_index(self) -> Option<(Value<'m>, u64)> {
        if !self.is(Opcode::GetElementPtr) {
            return None;
        }
        let mut stride = 0;
        Value::present(unsafe { lanepack_variable_index(self.0, &mut stride) }).map(|index| (index, stride))
    }

    /// Whether the flags of an operation on floats let it be reassociated.
    pub fn allows_reassociation(self) -> bool {
        unsafe {
            LLVMCanValueUseFastMathFlags(self.0) != 0
                && LLVMGetFastMathFlags(self.0) & llvm_sys::LLVMFastMathAllowReassoc != 0
        }
    }
}

//! Making instructions.

use std::ffi::c_char;

use llvm_sys::{core::*, debuginfo::LLVMInstructionGetDebugLoc, prelude::*};

use super::{Context, Function, Intrinsic, Module, Opcode, Predicate, Type, Value};

const UNNAMED: *const c_char = c"".as_ptr();

/// Inserts instructions before a chosen one. They carry no flags, and fold where all operands are constant.
pub struct Builder<'m> {
    pub(super) raw: LLVMBuilderRef,
    module: Module<'m>,
}

impl<'m> Builder<'m> {
    /// Inserts before `instruction`, with its source location.
    pub fn before(instruction: Value<'m>) -> Builder<'m> {
        let module = instruction.block().function().module();
        let builder = Builder { raw: unsafe { LLVMCreateBuilderInContext(module.context().0) }, module };
        builder.move_before(instruction);
        builder
    }

    /// Moves to before `instruction`, and takes its source location.
    pub fn move_before(&self, instruction: Value<'m>) {
        unsafe {
            LLVMPositionBuilderBefore(self.raw, instruction.0);
            LLVMSetCurrentDebugLocation2(self.raw, LLVMInstructionGetDebugLoc(instruction.0));
        }
    }

    pub fn module(&self) -> Module<'m> {
        self.module
    }

    pub fn context(&self) -> Context<'m> {
        self.module.context()
    }

    pub fn binary(&self, opcode: Opcode, left: Value<'m>, right: Value<'m>) -> Value<'m> {
        Value::new(unsafe { LLVMBuildBinOp(self.raw, opcode.raw(), left.0, right.0, UNNAMED) })
    }

    /// Gives `value` itself if it has the type already.
    pub fn cast(&self, opcode: Opcode, value: Value<'m>, to: Type<'m>) -> Value<'m> {
        Value::new(unsafe { LLVMBuildCast(self.raw, opcode.raw(), value.0, to.0, UNNAMED) })
    }

    pub fn bitcast(&self, value: Value<'m>, to: Type<'m>) -> Value<'m> {
        self.cast(Opcode::BitCast, value, to)
    }

    /// Truncates or extends an integer or a vector of them.
    pub fn resize(&self, value: Value<'m>, to: Type<'m>, signed: bool) -> Value<'m> {
        Value::new(unsafe { LLVMBuildIntCast2(self.raw, value.0, to.0, signed.into(), UNNAMED) })
    }

    pub fn compare(&self, predicate: Predicate, left: Value<'m>, right: Value<'m>) -> Value<'m> {
        Value::new(unsafe { LLVMBuildICmp(self.raw, predicate.raw(), left.0, right.0, UNNAMED) })
    }

    pub fn select(&self, condition: Value<'m>, yes: Value<'m>, no: Value<'m>) -> Value<'m> {
        Value::new(unsafe { LLVMBuildSelect(self.raw, condition.0, yes.0, no.0, UNNAMED) })
    }

    pub fn freeze(&self, value: Value<'m>) -> Value<'m> {
        Value::new(unsafe { LLVMBuildFreeze(self.raw, value.0, UNNAMED) })
    }

    pub fn phi(&self, ty: Type<'m>) -> Value<'m> {
        Value::new(unsafe { LLVMBuildPhi(self.raw, ty.0, UNNAMED) })
    }

    pub fn extract_element(&self, vector: Value<'m>, index: Value<'m>) -> Value<'m> {
        Value::new(unsafe { LLVMBuildExtractElement(self.raw, vector.0, index.0, UNNAMED) })
    }

    pub fn insert_element(&self, vector: Value<'m>, element: Value<'m>, index: Value<'m>) -> Value<'m> {
        Value::new(unsafe { LLVMBuildInsertElement(self.raw, vector.0, element.0, index.0, UNNAMED) })
    }

    /// A `shufflevector`, with `None` for poison lanes.
    pub fn shuffle(
        &self,
        first: Value<'m>,
        second: Value<'m>,
        mask: impl IntoIterator<Item = Option<u32>>,
    ) -> Value<'m> {
        let index = self.context().int(32);
        let mask =
            Value::vector(mask.into_iter().map(|lane| lane.map_or(index.poison(), |lane| index.constant(lane.into()))));
        Value::new(unsafe { LLVMBuildShuffleVector(self.raw, first.0, second.0, mask.0, UNNAMED) })
    }

    /// The address `bytes` past `pointer`, within the same object.
    pub fn offset(&self, pointer: Value<'m>, bytes: u64) -> Value<'m> {
        if bytes == 0 {
            return pointer;
        }
        let (byte, mut index) = (self.context().int(8), self.context().int(64).constant(bytes).0);
        Value::new(unsafe { LLVMBuildInBoundsGEP2(self.raw, byte.0, pointer.0, &mut index, 1, UNNAMED) })
    }

    pub fn load(&self, ty: Type<'m>, pointer: Value<'m>, alignment: u32) -> Value<'m> {
        let load = Value::new(unsafe { LLVMBuildLoad2(self.raw, ty.0, pointer.0, UNNAMED) });
        load.set_alignment(alignment);
        load
    }

    pub fn store(&self, value: Value<'m>, pointer: Value<'m>, alignment: u32) -> Value<'m> {
        let store = Value::new(unsafe { LLVMBuildStore(self.raw, value.0, pointer.0) });
        store.set_alignment(alignment);
        store
    }

    pub fn call(&self, callee: Function<'m>, arguments: &[Value<'m>]) -> Value<'m> {
        let mut arguments: Vec<LLVMValueRef> = arguments.iter().map(|argument| argument.0).collect();
        let count = arguments.len() as u32;
        Value::new(unsafe {
            LLVMBuildCall2(self.raw, LLVMGlobalGetValueType(callee.0), callee.0, arguments.as_mut_ptr(), count, UNNAMED)
        })
    }

    /// Calls an intrinsic; see [`Module::intrinsic`].
    pub fn intrinsic(
        &self,
        intrinsic: impl Into<Intrinsic>,
        overloads: &[Type<'m>],
        arguments: &[Value<'m>],
    ) -> Value<'m> {
        self.call(self.module.intrinsic(intrinsic, overloads), arguments)
    }
}

impl<'m> Drop for Builder<'m> {
    fn drop(&mut self) {
        unsafe { LLVMDisposeBuilder(self.raw) }
    }
}

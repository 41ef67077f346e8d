//! Copying and widening instructions, and editing control flow.

use llvm_sys::{core::*, prelude::*};

use super::{Block, Builder, Opcode, Type, Value, reshape::raw_values};

unsafe extern "C" {
    fn lanepack_is_lanewise(value: LLVMValueRef) -> bool;
    fn lanepack_stays_scalar(instruction: LLVMValueRef, operand: u32) -> bool;
    fn lanepack_is_commutative(instruction: LLVMValueRef) -> bool;
    fn lanepack_predicate_number(instruction: LLVMValueRef) -> u32;
    fn lanepack_build_like(
        at: LLVMBuilderRef,
        model: LLVMValueRef,
        operands: *const LLVMValueRef,
        count: usize,
        ty: LLVMTypeRef,
    ) -> LLVMValueRef;
    fn lanepack_inherit(heir: LLVMValueRef, models: *const LLVMValueRef, count: usize);
    fn lanepack_fold_instruction(instruction: LLVMValueRef) -> LLVMValueRef;
    fn lanepack_drop_poison_flags(instruction: LLVMValueRef);
    fn lanepack_drop_scopes(instruction: LLVMValueRef);
    fn lanepack_speculate(instruction: LLVMValueRef, before: LLVMValueRef);
    fn lanepack_move_before(instruction: LLVMValueRef, before: LLVMValueRef);
    fn lanepack_redirect_phi(phi: LLVMValueRef, old: LLVMBasicBlockRef, from: LLVMBasicBlockRef, value: LLVMValueRef);
    fn lanepack_weigh_branch(branch: LLVMValueRef, taken: u32, not_taken: u32);
    fn lanepack_merge_into_predecessor(block: LLVMBasicBlockRef) -> bool;
    fn lanepack_erase_blocks(blocks: *const LLVMBasicBlockRef, count: usize);
}

impl<'m> Value<'m> {
    /// Whether this is an operator, compare, cast, select or intrinsic that LLVM also has for vectors of any length.
    pub fn is_lanewise(self) -> bool {
        unsafe { lanepack_is_lanewise(self.0) }
    }

    /// Whether an operand of a lanewise instruction is a scalar in its vector form too, as the flag of `llvm.abs` is.
    pub fn keeps_operand_scalar(self, operand: u32) -> bool {
        unsafe { lanepack_stays_scalar(self.0, operand) }
    }

    /// Whether an instruction's first two operands may swap places.
    pub fn is_commutative(self) -> bool {
        unsafe { lanepack_is_commutative(self.0) }
    }

    /// A number that is the same for compares with the same predicate, and for all other instructions.
    pub fn predicate_number(self) -> u32 {
        unsafe { lanepack_predicate_number(self.0) }
    }

    /// Gives a new instruction the fast-math flags, and the tags for alias analysis, that all of `models` have.
    pub fn inherit_from(self, models: &[Value<'m>]) {
        assert!(!models.is_empty() && models.iter().all(|model| model.is_instruction()));
        unsafe { lanepack_inherit(self.0, raw_values(models).as_ptr(), models.len()) }
    }

    /// The constant that LLVM folds an instruction to. That is wrong for bitcasts and loads of narrow vectors.
    pub fn folded(self) -> Option<Value<'m>> {
        Value::present(unsafe { lanepack_fold_instruction(self.0) })
    }

    /// Drops `nsw`, `disjoint` and all else that can make an instruction's result poison.
    pub fn drop_poison_flags(self) {
        unsafe { lanepack_drop_poison_flags(self.0) }
    }

    /// Takes an instruction out of the scopes of `restrict` pointers.
    pub fn drop_alias_scopes(self) {
        unsafe { lanepack_drop_scopes(self.0) }
    }

    /// Moves an instruction to where it runs even when it did not.
    pub fn speculate_before(self, instruction: Value<'m>) {
        unsafe { lanepack_speculate(self.0, instruction.0) }
    }

    /// Moves an instruction to where it runs no more often than it did.
    pub fn move_before(self, instruction: Value<'m>) {
        unsafe { lanepack_move_before(self.0, instruction.0) }
    }

    /// The instruction after this one in its block.
    pub fn next(self) -> Option<Value<'m>> {
        Value::present(unsafe { LLVMGetNextInstruction(self.0) })
    }

    /// The instruction before this one in its block.
    pub fn previous(self) -> Option<Value<'m>> {
        Value::present(unsafe { LLVMGetPreviousInstruction(self.0) })
    }

    /// What a phi takes from one of its predecessors.
    pub fn incoming_from(self, block: Block<'m>) -> Value<'m> {
        self.incoming().find(|&(_, from)| from == block).expect("the block is a predecessor").0
    }

    /// Replaces a phi's edge from `old` with one from another block.
    pub fn redirect_incoming(self, old: Block<'m>, value: Value<'m>, from: Block<'m>) {
        unsafe { lanepack_redirect_phi(self.0, old.0, from.0, value.0) }
    }

    /// Makes a terminator go to `new` wherever it went to `old`.
    pub fn redirect(self, old: Block<'m>, new: Block<'m>) {
        for index in 0..unsafe { LLVMGetNumSuccessors(self.0) } {
            if unsafe { LLVMGetSuccessor(self.0, index) } == old.0 {
                unsafe { LLVMSetSuccessor(self.0, index, new.0) }
            }
        }
    }

    /// Says how often a conditional branch goes each way.
    pub fn weigh_branch(self, taken: u32, not_taken: u32) {
        unsafe { lanepack_weigh_branch(self.0, taken, not_taken) }
    }
}

impl<'m> Type<'m> {
    /// The constant of this float type that is nearest to `value`.
    pub fn float_constant(self, value: f64) -> Value<'m> {
        Value::new(unsafe { LLVMConstReal(self.0, value) })
    }
}

impl<'m> Block<'m> {
    pub fn phis(self) -> impl Iterator<Item = Value<'m>> {
        self.instructions().take_while(|found| found.is(Opcode::Phi))
    }

    /// A new block before this one, with only a branch to `successor`, at the source location of `origin`.
    pub fn insert_before(self, successor: Block<'m>, origin: Value<'m>) -> Block<'m> {
        let builder = Builder::before(origin);
        unsafe {
            let block = LLVMInsertBasicBlockInContext(builder.context().0, self.0, c"".as_ptr());
            LLVMPositionBuilderAtEnd(builder.raw, block);
            LLVMBuildBr(builder.raw, successor.0);
            Block::new(block)
        }
    }

    /// Replaces the terminator with a branch. Phis are the caller's to mend.
    pub fn end_with_jump(self, successor: Block<'m>) {
        let old = self.terminator();
        unsafe { LLVMBuildBr(Builder::before(old).raw, successor.0) };
        old.erase();
    }

    /// Replaces the terminator with a conditional branch, and gives that. Phis are the caller's to mend.
    pub fn end_with_branch(self, condition: Value<'m>, yes: Block<'m>, no: Block<'m>) -> Value<'m> {
        let old = self.terminator();
        let branch = Value::new(unsafe { LLVMBuildCondBr(Builder::before(old).raw, condition.0, yes.0, no.0) });
        old.erase();
        branch
    }

    /// Appends this block to its only predecessor and erases it, if that goes nowhere else. Tells whether it did.
    pub fn merge_into_predecessor(self) -> bool {
        unsafe { lanepack_merge_into_predecessor(self.0) }
    }

    /// Erases blocks that only each other can reach.
    pub fn erase_all(blocks: &[Block<'m>]) {
        let raw: Vec<LLVMBasicBlockRef> = blocks.iter().map(|block| block.0).collect();
        unsafe { lanepack_erase_blocks(raw.as_ptr(), raw.len()) }
    }
}

impl<'m> Builder<'m> {
    /// Inserts a copy of an instruction, with the same operands, flags, metadata and source location.
    pub fn copy(&self, instruction: Value<'m>) -> Value<'m> {
        unsafe {
            let copy = LLVMInstructionClone(instruction.0);
            LLVMInsertIntoBuilder(self.raw, copy);
            let location = llvm_sys::debuginfo::LLVMInstructionGetDebugLoc(instruction.0);
            llvm_sys::debuginfo::LLVMInstructionSetDebugLoc(copy, location);
            Value::new(copy)
        }
    }

    /// The operation of a [lanewise](Value::is_lanewise) instruction on other operands, with a result of type `ty`.
    pub fn like(&self, model: Value<'m>, operands: &[Value<'m>], ty: Type<'m>) -> Value<'m> {
        assert!(model.is_lanewise());
        let operands = raw_values(operands);
        Value::new(unsafe { lanepack_build_like(self.raw, model.0, operands.as_ptr(), operands.len(), ty.0) })
    }

    /// Gives the next instructions the source location of another.
    pub fn locate_at(&self, instruction: Value<'m>) {
        let location = unsafe { llvm_sys::debuginfo::LLVMInstructionGetDebugLoc(instruction.0) };
        if !location.is_null() {
            unsafe { LLVMSetCurrentDebugLocation2(self.raw, location) }
        }
    }

    /// A `getelementptr` through the same type as `model`, with other operands and no flags.
    pub fn address_like(&self, model: Value<'m>, operands: &[Value<'m>]) -> Value<'m> {
        assert!(model.is(Opcode::GetElementPtr) && model.operands().count() == operands.len());
        let mut indices = raw_values(&operands[1..]);
        Value::new(unsafe {
            let ty = LLVMGetGEPSourceElementType(model.0);
            LLVMBuildGEP2(self.raw, ty, operands[0].0, indices.as_mut_ptr(), indices.len() as u32, c"".as_ptr())
        })
    }

    /// The address `bytes` past `pointer`, with no promise about where that is.
    pub fn advance(&self, pointer: Value<'m>, mut bytes: Value<'m>) -> Value<'m> {
        let byte = self.context().int(8);
        Value::new(unsafe { LLVMBuildGEP2(self.raw, byte.0, pointer.0, &mut bytes.0, 1, c"".as_ptr()) })
    }
}

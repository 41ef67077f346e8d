//! Functions, blocks and control flow.

use std::ffi::c_char;

use llvm_sys::{LLVMAttributeFunctionIndex, LLVMCallConv, core::*, prelude::*};

use super::{Borrow, Intrinsic, Module, Value, borrow_text, reshape::raw_values, take_message, walk};

unsafe extern "C" {
    fn lanepack_intrinsic_base_name(function: LLVMValueRef, length: &mut usize) -> *const c_char;
    fn lanepack_order_blocks(function: LLVMValueRef, blocks: *mut LLVMBasicBlockRef, depths: *mut u32) -> u32;
    fn lanepack_tidy_control_flow(function: LLVMValueRef);
    fn lanepack_scalarize(function: LLVMValueRef);
    fn lanepack_print_each(function: LLVMValueRef, values: *const LLVMValueRef, count: usize, texts: *mut *mut c_char);
}

/// A function definition or declaration.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Function<'m>(pub(super) LLVMValueRef, pub(super) Borrow<'m>);

/// A basic block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Block<'m>(pub(super) LLVMBasicBlockRef, pub(super) Borrow<'m>);

impl<'m> Value<'m> {
    pub fn as_function(self) -> Option<Function<'m>> {
        self.is_a(LLVMIsAFunction).then_some(Function::new(self.0))
    }
}

impl<'m> Function<'m> {
    pub fn value(self) -> Value<'m> {
        Value::new(self.0)
    }

    pub fn name(self) -> String {
        self.value().name()
    }

    pub fn module(self) -> Module<'m> {
        Module::new(unsafe { LLVMGetGlobalParent(self.0) })
    }

    pub fn is_declaration(self) -> bool {
        unsafe { LLVMIsDeclaration(self.0) != 0 }
    }

    /// The intrinsic that this declares.
    pub fn intrinsic(self) -> Option<Intrinsic> {
        let mut length = 0;
        // The name lies in a static table of LLVM's.
        let name =
            unsafe { std::slice::from_raw_parts(lanepack_intrinsic_base_name(self.0, &mut length).cast(), length) };
        Intrinsic::found(str::from_utf8(name).ok()?)
    }

    pub fn parameters(self) -> impl Iterator<Item = Value<'m>> {
        walk(unsafe { LLVMGetFirstParam(self.0) }, LLVMGetNextParam).map(Value::new)
    }

    pub fn blocks(self) -> impl Iterator<Item = Block<'m>> {
        walk(unsafe { LLVMGetFirstBasicBlock(self.0) }, LLVMGetNextBasicBlock).map(Block::new)
    }

    /// Collect these before erasing any.
    pub fn instructions(self) -> impl Iterator<Item = Value<'m>> {
        self.blocks().flat_map(Block::instructions)
    }

    /// The reachable blocks in reverse post-order, each with the number of loops around it.
    pub fn blocks_in_order(self) -> Vec<(Block<'m>, u32)> {
        let capacity = unsafe { LLVMCountBasicBlocks(self.0) } as usize;
        let (mut blocks, mut depths) = (vec![std::ptr::null_mut(); capacity], vec![0; capacity]);
        let reachable = unsafe { lanepack_order_blocks(self.0, blocks.as_mut_ptr(), depths.as_mut_ptr()) };
        blocks.into_iter().map(Block::new).zip(depths).take(reachable as usize).collect()
    }

    /// Deletes unreachable blocks, and gives each invoke's result a block of its own to start in.
    pub fn tidy_control_flow(self) {
        unsafe { lanepack_tidy_control_flow(self.0) }
    }

    /// Runs LLVM's scalarizer, on loads and stores too.
    pub fn scalarize(self) {
        unsafe { lanepack_scalarize(self.0) }
    }

    /// Some of its instructions as IR. Unlike `to_string`, this numbers the function's values only once.
    pub fn print_each(self, instructions: &[Value<'m>]) -> Vec<String> {
        let mut texts = vec![std::ptr::null_mut(); instructions.len()];
        unsafe { lanepack_print_each(self.0, raw_values(instructions).as_ptr(), texts.len(), texts.as_mut_ptr()) };
        texts.into_iter().map(|text| unsafe { take_message(text) }.trim().to_owned()).collect()
    }

    /// Whether its calling convention is C's or LLVM's own.
    pub fn has_ordinary_convention(self) -> bool {
        let ordinary = [LLVMCallConv::LLVMCCallConv, LLVMCallConv::LLVMFastCallConv].map(|id| id as u32);
        ordinary.contains(&unsafe { LLVMGetFunctionCallConv(self.0) })
    }

    /// The value of a string attribute such as `target-cpu`.
    pub fn attribute(self, key: &str) -> Option<String> {
        unsafe {
            let found = LLVMGetStringAttributeAtIndex(
                self.0,
                LLVMAttributeFunctionIndex,
                key.as_ptr().cast(),
                key.len() as u32,
            );
            (!found.is_null()).then(|| borrow_text(|length| LLVMGetStringAttributeValue(found, length)))
        }
    }

    pub fn set_attribute(self, key: &str, value: &str) {
        unsafe {
            let attribute = LLVMCreateStringAttribute(
                self.module().context().0,
                key.as_ptr().cast(),
                key.len() as u32,
                value.as_ptr().cast(),
                value.len() as u32,
            );
            LLVMAddAttributeAtIndex(self.0, LLVMAttributeFunctionIndex, attribute);
        }
    }

    /// Whether a definition passes LLVM's verifier.
    pub fn is_valid(self) -> bool {
        use llvm_sys::analysis::{LLVMVerifierFailureAction::LLVMReturnStatusAction, LLVMVerifyFunction};
        unsafe { LLVMVerifyFunction(self.0, LLVMReturnStatusAction) == 0 }
    }

    /// Deletes a function that nothing uses.
    pub fn erase(self) {
        unsafe { LLVMDeleteFunction(self.0) }
    }
}

impl<'m> Block<'m> {
    pub fn function(self) -> Function<'m> {
        Function::new(unsafe { LLVMGetBasicBlockParent(self.0) })
    }

    pub fn instructions(self) -> impl Iterator<Item = Value<'m>> {
        walk(unsafe { LLVMGetFirstInstruction(self.0) }, LLVMGetNextInstruction).map(Value::new)
    }

    pub fn terminator(self) -> Value<'m> {
        Value::new(unsafe { LLVMGetBasicBlockTerminator(self.0) })
    }
}

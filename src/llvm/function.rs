//! Functions, blocks and control flow.

use std::ffi::c_char;

use llvm_sys::{LLVMAttributeFunctionIndex, core::*, prelude::*};

use super::{Module, Value, borrow_text, reshape::raw_values, take_message, walk};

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
pub struct Function(pub(super) LLVMValueRef);

/// A basic block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Block(pub(super) LLVMBasicBlockRef);

impl Value {
    pub fn as_function(self) -> Option<Function> {
        self.is_a(LLVMIsAFunction).then_some(Function(self.0))
    }
}

impl Function {
    pub fn value(self) -> Value {
        Value(self.0)
    }

    pub fn name(self) -> String {
        self.value().name()
    }

    pub fn module(self) -> Module {
        Module(unsafe { LLVMGetGlobalParent(self.0) })
    }

    pub fn is_declaration(self) -> bool {
        unsafe { LLVMIsDeclaration(self.0) != 0 }
    }

    /// The name of the intrinsic that this is, without type suffixes.
    pub fn intrinsic(self) -> Option<String> {
        Some(unsafe { borrow_text(|length| lanepack_intrinsic_base_name(self.0, length)) })
            .filter(|name| !name.is_empty())
    }

    pub fn parameters(self) -> impl Iterator<Item = Value> {
        walk(unsafe { LLVMGetFirstParam(self.0) }, LLVMGetNextParam).map(Value)
    }

    pub fn blocks(self) -> impl Iterator<Item = Block> {
        walk(unsafe { LLVMGetFirstBasicBlock(self.0) }, LLVMGetNextBasicBlock).map(Block)
    }

    /// Collect these before erasing any.
    pub fn instructions(self) -> impl Iterator<Item = Value> {
        self.blocks().flat_map(Block::instructions)
    }

    /// The reachable blocks in reverse post-order, each with the number of loops around it.
    pub fn blocks_in_order(self) -> Vec<(Block, u32)> {
        let capacity = unsafe { LLVMCountBasicBlocks(self.0) } as usize;
        let (mut blocks, mut depths) = (vec![std::ptr::null_mut(); capacity], vec![0; capacity]);
        let reachable = unsafe { lanepack_order_blocks(self.0, blocks.as_mut_ptr(), depths.as_mut_ptr()) };
        blocks.into_iter().map(Block).zip(depths).take(reachable as usize).collect()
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
    pub fn print_each(self, instructions: &[Value]) -> Vec<String> {
        let mut texts = vec![std::ptr::null_mut(); instructions.len()];
        unsafe { lanepack_print_each(self.0, raw_values(instructions).as_ptr(), texts.len(), texts.as_mut_ptr()) };
        texts.into_iter().map(|text| unsafe { take_message(text) }.trim().to_owned()).collect()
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

    /// Deletes a function that nothing uses.
    pub fn erase(self) {
        unsafe { LLVMDeleteFunction(self.0) }
    }
}

impl Block {
    pub fn function(self) -> Function {
        Function(unsafe { LLVMGetBasicBlockParent(self.0) })
    }

    pub fn instructions(self) -> impl Iterator<Item = Value> {
        walk(unsafe { LLVMGetFirstInstruction(self.0) }, LLVMGetNextInstruction).map(Value)
    }

    pub fn terminator(self) -> Value {
        Value(unsafe { LLVMGetBasicBlockTerminator(self.0) })
    }
}

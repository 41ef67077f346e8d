//! What all values have in common: a type, operands and users.

use std::fmt;

use llvm_sys::{core::*, prelude::*};

use super::{Borrow, Type, borrow_text, take_message, walk};

/// An instruction, argument, constant or global.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Value<'m>(pub(super) LLVMValueRef, pub(super) Borrow<'m>);

impl<'m> Value<'m> {
    pub(super) fn present(raw: LLVMValueRef) -> Option<Value<'m>> {
        (!raw.is_null()).then_some(Value::new(raw))
    }

    pub(super) fn is_a(self, class: unsafe extern "C" fn(LLVMValueRef) -> LLVMValueRef) -> bool {
        unsafe { !class(self.0).is_null() }
    }

    pub fn ty(self) -> Type<'m> {
        Type::new(unsafe { LLVMTypeOf(self.0) })
    }

    /// The name without its sigil; empty for a numbered value.
    pub fn name(self) -> String {
        unsafe { borrow_text(|length| LLVMGetValueName2(self.0, length)) }
    }

    pub fn is_instruction(self) -> bool {
        self.is_a(LLVMIsAInstruction)
    }

    pub fn is_constant(self) -> bool {
        self.is_a(LLVMIsAConstant)
    }

    /// An operand of an instruction or constant expression.
    pub fn operand(self, index: u32) -> Value<'m> {
        Value::new(unsafe { LLVMGetOperand(self.0, index) })
    }

    /// The operands of an instruction or constant expression. A call's last one is its callee.
    pub fn operands(self) -> impl Iterator<Item = Value<'m>> {
        let count = unsafe { LLVMGetNumOperands(self.0) };
        (0..count as u32).map(move |index| self.operand(index))
    }

    pub fn set_operand(self, index: u32, operand: Value<'m>) {
        unsafe { LLVMSetOperand(self.0, index, operand.0) }
    }

    /// One user for each use. Plain constants keep no list of uses, and give none.
    pub fn users(self) -> impl Iterator<Item = Value<'m>> {
        walk(unsafe { LLVMGetFirstUse(self.0) }, LLVMGetNextUse).map(|entry| Value::new(unsafe { LLVMGetUser(entry) }))
    }

    /// The user of a value that has exactly one use.
    pub fn sole_user(self) -> Option<Value<'m>> {
        let mut users = self.users();
        users.next().filter(|_| users.next().is_none())
    }

    /// Points every use, those in debug records too, at `replacement`, which has the same type.
    pub fn replace_uses_with(self, replacement: Value<'m>) {
        unsafe { LLVMReplaceAllUsesWith(self.0, replacement.0) }
    }
}

/// Prints as IR. This numbers the whole function each time, so it is for messages, not for loops.
impl<'m> fmt::Display for Value<'m> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(unsafe { take_message(LLVMPrintValueToString(self.0)) }.trim())
    }
}

impl<'m> fmt::Debug for Value<'m> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

//! Where code that uses a value can go.
//!
//! LLVM finds the point after a phi or an argument by walking past all the block's phis or allocas. Asking it once for
//! each of them would take quadratic time.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use crate::llvm::{Block, Opcode, Value};

/// Whether code can follow a value. None can follow the result of an `asm goto`, or a phi before a `catchswitch`.
pub fn has_room_after(value: Value) -> bool {
    match value.opcode() {
        Some(Opcode::Phi) => value.block().terminator().opcode() != Some(Opcode::CatchSwitch),
        other => other != Some(Opcode::CallBr),
    }
}

/// The points of one function. They hold until an instruction is erased.
#[derive(Default)]
pub struct Points<'m> {
    /// For each block, the point after its phis. `None` stands for the arguments.
    starts: RefCell<FxHashMap<Option<Block<'m>>, Value<'m>>>,
}

impl<'m> Points<'m> {
    /// The instruction before which code may use an argument, or an instruction that [has room](has_room_after).
    pub fn after(&self, value: Value<'m>) -> Value<'m> {
        let find = || value.first_point_after().expect("it has room");
        match value.opcode() {
            Some(Opcode::Phi) => *self.starts.borrow_mut().entry(Some(value.block())).or_insert_with(find),
            _ if value.is_instruction() => find(),
            _ => *self.starts.borrow_mut().entry(None).or_insert_with(find),
        }
    }
}

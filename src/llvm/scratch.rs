//! A place to try out code: copies of some instructions are rewritten there, and compiled to see how long they are.
//!
//! It has a context of its own, so the host hears none of the code generator's remarks or errors.

use std::ffi::{c_char, c_void};

use inkwell::context::Context;
use llvm_sys::prelude::*;

use super::{Function, Module, Value, io, reshape::raw_values, take_message};

unsafe extern "C" {
    fn lanepack_create_generator(module: LLVMModuleRef) -> *mut c_void;
    fn lanepack_dispose_generator(generator: *mut c_void);
    fn lanepack_outline(generator: *mut c_void, members: *const LLVMValueRef, count: usize) -> *mut c_char;
    fn lanepack_machine_length(generator: *mut c_void, module: LLVMModuleRef) -> usize;
}

pub struct Scratch {
    context: Context,
    generator: *mut c_void,
}

/// A function that does what some instructions do, as text. Names, metadata and source locations leave no trace in it.
#[derive(PartialEq, Eq, Hash)]
pub struct Outline(String);

impl Scratch {
    /// `None` if the module's triple has no back end.
    pub fn for_target_of(module: Module) -> Option<Scratch> {
        let generator = unsafe { lanepack_create_generator(module.0) };
        (!generator.is_null()).then(|| Scratch { context: Context::create(), generator })
    }

    /// The instructions come in the order of their block. None is a phi, or calls anything but an intrinsic.
    ///
    /// `None` unless all that they take and give are integers, pointers and vectors of machine integers.
    pub fn outline(&self, members: &[Value]) -> Option<Outline> {
        assert!(!members.is_empty());
        let text = unsafe { lanepack_outline(self.generator, raw_values(members).as_ptr(), members.len()) };
        (!text.is_null()).then(|| Outline(unsafe { take_message(text) }))
    }

    /// A fresh copy of an outline, after `rewrite`, unless that declines.
    pub fn rewrite(&self, outline: &Outline, rewrite: impl FnOnce(Function<'_>) -> bool) -> Option<Outline> {
        let owned = self.parse(outline);
        let function = Module::from(&owned).functions().next().expect("an outline has a function");
        rewrite(function).then(|| Outline(owned.print_to_string().to_string()))
    }

    /// The number of machine instructions, unless the back end reports an error.
    pub fn length(&self, outline: &Outline) -> Option<usize> {
        Some(unsafe { lanepack_machine_length(self.generator, self.parse(outline).as_mut_ptr()) }).filter(|&it| it > 0)
    }

    fn parse(&self, outline: &Outline) -> inkwell::module::Module<'_> {
        io::parse(&self.context, outline.0.as_bytes(), "outline").expect("an outline is valid")
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        unsafe { lanepack_dispose_generator(self.generator) }
    }
}

//! The only code that talks to LLVM, and the only `unsafe`.
//!
//! inkwell owns contexts and modules and does I/O. IR is inspected and built through the thin handles here, because
//! inkwell's typed accessors panic on tokens, metadata and target types, and crash on sub-byte constants.
//!
//! # Safety
//!
//! A handle is a pointer into a live `LLVMContext`. Its lifetime `'m` borrows the module that it came from, so it
//! cannot outlive that module. The lifetime does not track erasure: a handle to an erased instruction or function must
//! not be used again. Handles never leave this crate. Each method that suits only one kind of value says which.
//!
//! A handle may be used while its module lives:
//!
//! ```no_run
//! # include!(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/inputs/llvm_layer.rs"));
//! # fn main() {
//! let context = inkwell::context::Context::create();
//! let module = llvm::io::parse(&context, b"define i8 @f() { ret i8 0 }", "example").unwrap();
//! let instruction = llvm::Module::from(&module).functions().flat_map(llvm::Function::instructions).next().unwrap();
//! println!("{instruction}");
//! drop(module);
//! # }
//! ```
//!
//! With the last two lines exchanged, that does not compile:
//!
//! ```compile_fail,E0505
//! # include!(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/inputs/llvm_layer.rs"));
//! # fn main() {
//! # let context = inkwell::context::Context::create();
//! # let module = llvm::io::parse(&context, b"define i8 @f() { ret i8 0 }", "example").unwrap();
//! # let instruction = llvm::Module::from(&module).functions().flat_map(llvm::Function::instructions).next().unwrap();
//! drop(module);
//! println!("{instruction}");
//! # }
//! ```

mod analysis;
mod builder;
pub mod codegen;
mod composite;
mod constant;
pub mod crash;
mod edit;
mod effects;
mod evolution;
mod function;
mod global;
pub mod harness;
pub mod inspect;
mod instruction;
mod integer;
mod intrinsic;
pub mod io;
#[cfg(feature = "command")]
pub mod jit;
pub mod library;
mod location;
pub mod machine;
mod module;
mod opaque;
pub mod pipeline;
pub mod promises;
pub mod remark;
mod reshape;
pub mod scratch;
#[cfg(feature = "command")]
pub mod source_type;
pub mod subtarget;
mod types;
mod value;

pub use analysis::{Analyses, Footprint, Loop};
pub use builder::Builder;
pub use constant::Lane;
pub use evolution::Evolution;
pub use function::{Block, Function};
pub use global::{Global, Linkage};
pub use instruction::{Opcode, Predicate};
pub use intrinsic::Intrinsic;
pub use location::Location;
pub use module::Module;
pub use types::{Context, Type, TypeKind};
pub use value::Value;

pub use crate::target::TargetIntrinsic;

use std::{
    ffi::{CStr, CString, c_char},
    marker::PhantomData,
    sync::Once,
};

use llvm_sys::prelude::*;

/// Ties a handle to its module. It is covariant, and takes no room.
type Borrow<'m> = PhantomData<&'m ()>;

/// Gives handles a constructor that is private to this layer. The caller's signature ties the result to a handle that
/// it was given.
macro_rules! constructors {
    ($($handle:ident($raw:ty)),*) => {$(
        impl $handle<'_> {
            fn new(raw: $raw) -> Self {
                Self(raw, PhantomData)
            }
        }
    )*};
}

constructors! {
    Context(LLVMContextRef), Module(LLVMModuleRef), Function(LLVMValueRef), Block(LLVMBasicBlockRef),
    Value(LLVMValueRef), Type(LLVMTypeRef)
}

/// The version of the LLVM library in use, such as `22.1.8`.
pub fn version() -> String {
    let (major, minor, patch) = inkwell::support::get_llvm_version();
    format!("{major}.{minor}.{patch}")
}

/// Makes LLVM's back ends known. Only the first call does anything.
pub fn register_targets() {
    unsafe extern "C" {
        safe fn lanepack_register_targets();
    }
    static ONCE: Once = Once::new();
    ONCE.call_once(|| lanepack_register_targets());
}

/// Text for LLVM. A NUL would cut it short, so it becomes a character that no name of LLVM's has.
fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "\u{FFFD}")).expect("no NUL is left")
}

/// Copies and frees a buffer that LLVM allocated.
unsafe fn take_buffer(buffer: LLVMMemoryBufferRef) -> Vec<u8> {
    use llvm_sys::core::{LLVMDisposeMemoryBuffer, LLVMGetBufferSize, LLVMGetBufferStart};
    unsafe {
        let bytes = std::slice::from_raw_parts(LLVMGetBufferStart(buffer).cast(), LLVMGetBufferSize(buffer)).to_vec();
        LLVMDisposeMemoryBuffer(buffer);
        bytes
    }
}

/// Copies and frees a string that LLVM allocated.
unsafe fn take_message(message: *mut c_char) -> String {
    unsafe {
        let text = CStr::from_ptr(message).to_string_lossy().into_owned();
        llvm_sys::core::LLVMDisposeMessage(message);
        text
    }
}

/// Copies a string that LLVM lends through a function that also writes its length.
unsafe fn borrow_text<Length>(get: impl FnOnce(&mut Length) -> *const c_char) -> String
where
    Length: Default + TryInto<usize>,
{
    let mut length = Length::default();
    let start = get(&mut length);
    match length.try_into() {
        Ok(length) if !start.is_null() => {
            String::from_utf8_lossy(unsafe { std::slice::from_raw_parts(start.cast(), length) }).into_owned()
        }
        _ => String::new(),
    }
}

/// Walks one of LLVM's null-terminated lists.
fn walk<T>(first: *mut T, next: unsafe extern "C" fn(*mut T) -> *mut T) -> impl Iterator<Item = *mut T> {
    let present = |item: *mut T| (!item.is_null()).then_some(item);
    std::iter::successors(present(first), move |&item| present(unsafe { next(item) }))
}

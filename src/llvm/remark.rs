//! Optimization remarks: what `-Rpass=lanepack` prints and optimization records hold.

use std::{ffi::c_char, ptr};

use llvm_sys::prelude::*;

use super::{Context, Function, Location, c_string};

unsafe extern "C" {
    fn lanepack_remarks_wanted(context: LLVMContextRef) -> bool;
    fn lanepack_emit_error(context: LLVMContextRef, message: *const c_char);
    fn lanepack_remark(
        function: LLVMValueRef,
        place: LLVMMetadataRef,
        missed: bool,
        name: *const c_char,
        parts: *const *const c_char,
        count: usize,
    );
}

/// The key of a part of a remark that only joins the others.
pub const WORDS: &str = "String";

/// One remark.
pub struct Remark<'a, 'm> {
    /// Whether it belongs to `-Rpass-missed` rather than `-Rpass`.
    pub missed: bool,
    /// Its kind, in optimization records.
    pub name: &'a str,
    /// The start of the function if `None`.
    pub location: Option<&'a Location<'m>>,
    /// Keys and texts. The message is the texts in a row; records keep them apart.
    pub parts: &'a [(&'a str, &'a str)],
}

impl<'m> Context<'m> {
    /// Whether the host shows or records lanepack's remarks.
    pub fn wants_remarks(self) -> bool {
        unsafe { lanepack_remarks_wanted(self.0) }
    }

    /// Makes the host print an error of its own kind, and fail.
    pub fn emit_error(self, message: &str) {
        unsafe { lanepack_emit_error(self.0, c_string(message).as_ptr()) }
    }
}

impl<'m> Remark<'_, 'm> {
    /// Hands the remark, which is about a function with a body, to the host.
    pub fn emit(&self, function: Function<'m>) {
        let texts: Vec<_> = self.parts.iter().flat_map(|&(key, text)| [key, text]).map(c_string).collect();
        let parts: Vec<_> = texts.iter().map(|text| text.as_ptr()).collect();
        let (name, place) = (c_string(self.name), self.location.map_or(ptr::null_mut(), |location| location.node));
        unsafe { lanepack_remark(function.0, place, self.missed, name.as_ptr(), parts.as_ptr(), self.parts.len()) }
    }
}

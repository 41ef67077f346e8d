//! Places in the user's source.

use std::{fmt, marker::PhantomData};

use llvm_sys::{debuginfo::*, prelude::*};

use super::{Borrow, Value, borrow_text};

/// A place in the user's source.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Location<'m> {
    pub file: String,
    pub line: u32,
    pub column: u32,
    /// The `DILocation`. Its context owns it, so it outlives the instruction.
    #[serde(skip)]
    pub(super) node: LLVMMetadataRef,
    #[serde(skip)]
    module: Borrow<'m>,
}

impl fmt::Display for Location<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}:{}:{}", self.file, self.line, self.column)
    }
}

impl<'m> Location<'m> {
    /// `None` for no node, and for line 0, which stands for several lines that were merged.
    fn of(node: LLVMMetadataRef) -> Option<Location<'m>> {
        if node.is_null() || unsafe { LLVMDILocationGetLine(node) } == 0 {
            return None;
        }
        unsafe {
            let file = LLVMDIScopeGetFile(LLVMDILocationGetScope(node));
            Some(Location {
                file: if file.is_null() {
                    String::new()
                } else {
                    borrow_text(|length| LLVMDIFileGetFilename(file, length))
                },
                line: LLVMDILocationGetLine(node),
                column: LLVMDILocationGetColumn(node),
                node,
                module: PhantomData,
            })
        }
    }

    /// The call that this place was inlined at.
    pub fn inlined_at(&self) -> Option<Location<'m>> {
        Location::of(unsafe { LLVMDILocationGetInlinedAt(self.node) })
    }
}

impl<'m> Value<'m> {
    /// Where an instruction came from, if it has debug info.
    pub fn location(self) -> Option<Location<'m>> {
        Location::of(unsafe { LLVMInstructionGetDebugLoc(self.0) })
    }
}

//! The types and the names that the source gives, as debug info records them.

use std::ffi::c_char;

use llvm_sys::{core::*, prelude::*};
use serde::Deserialize;

use super::{Function, Global, take_message};

unsafe extern "C" {
    fn lanepack_source_type(global: LLVMValueRef) -> *mut c_char;
    fn lanepack_name_parameters(function: LLVMValueRef);
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum SourceType {
    Void,
    /// `encoding` is DWARF's name for it, such as `DW_ATE_signed`.
    Basic {
        name: String,
        encoding: String,
        bits: u64,
    },
    /// Also a reference. Zig names the type, and says only there that the target is constant.
    Pointer {
        name: String,
        to: Box<SourceType>,
    },
    Const {
        of: Box<SourceType>,
    },
    Typedef {
        name: String,
        of: Box<SourceType>,
    },
    /// A length is `None` where it is not a constant.
    Array {
        of: Box<SourceType>,
        lengths: Vec<Option<u64>>,
    },
    /// `keyword` is `struct` or `union`. The name is empty unless C could say it. Behind a pointer, and where the
    /// layout is not the one that C would give the members, there are none.
    Record {
        keyword: String,
        name: String,
        members: Option<Vec<(String, SourceType)>>,
    },
    Function {
        result: Box<SourceType>,
        parameters: Vec<SourceType>,
        is_variadic: bool,
    },
    /// Such as a vector.
    Other,
}

impl Global<'_> {
    /// `None` without debug info.
    pub fn source_type(self) -> Option<SourceType> {
        let json = unsafe { take_message(lanepack_source_type(self.0)) };
        serde_json::from_str(&json).ok()?
    }
}

impl Function<'_> {
    /// Whether the parameter with this index, or the result for `None`, has an attribute such as `signext`.
    pub fn is_marked(self, parameter: Option<usize>, attribute: &str) -> bool {
        let index = parameter.map_or(0, |index| index as u32 + 1);
        unsafe {
            let kind = LLVMGetEnumAttributeKindForName(attribute.as_ptr().cast(), attribute.len());
            !LLVMGetEnumAttributeAtIndex(self.0, index, kind).is_null()
        }
    }

    pub fn is_variadic(self) -> bool {
        unsafe { LLVMIsFunctionVarArg(LLVMGlobalGetValueType(self.0)) != 0 }
    }

    /// Names the parameters as debug info does, if each of the source's has become one of the IR's.
    pub fn name_parameters_from_debug_info(self) {
        unsafe { lanepack_name_parameters(self.0) }
    }
}

//! Contexts and types.

use std::fmt;

use llvm_sys::{LLVMTypeKind, core::*, prelude::*};

use super::{Borrow, take_message};
use crate::lane::Packing;

/// Where types and constants live.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Context<'m>(pub(super) LLVMContextRef, pub(super) Borrow<'m>);

impl<'m> Context<'m> {
    pub fn int(self, bits: u32) -> Type<'m> {
        Type::new(unsafe { LLVMIntTypeInContext(self.0, bits) })
    }

    pub fn float(self) -> Type<'m> {
        Type::new(unsafe { LLVMFloatTypeInContext(self.0) })
    }

    pub fn half(self) -> Type<'m> {
        Type::new(unsafe { LLVMHalfTypeInContext(self.0) })
    }

    pub fn bfloat(self) -> Type<'m> {
        Type::new(unsafe { LLVMBFloatTypeInContext(self.0) })
    }
}

/// An LLVM type. Types are unique, so equal handles mean equal types.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Type<'m>(pub(super) LLVMTypeRef, pub(super) Borrow<'m>);

/// The outermost structure of a [`Type`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TypeKind<'m> {
    Void,
    Int {
        bits: u32,
    },
    Float {
        bits: u32,
    },
    Pointer,
    Vector {
        element: Type<'m>,
        lanes: u32,
    },
    Array {
        element: Type<'m>,
        length: u64,
    },
    Struct,
    /// Scalable vectors, tokens, labels, metadata, functions and target types.
    Other,
}

impl<'m> Type<'m> {
    pub fn kind(self) -> TypeKind<'m> {
        use LLVMTypeKind::*;
        unsafe {
            let element = || Type::new(LLVMGetElementType(self.0));
            match LLVMGetTypeKind(self.0) {
                LLVMVoidTypeKind => TypeKind::Void,
                LLVMIntegerTypeKind => TypeKind::Int { bits: LLVMGetIntTypeWidth(self.0) },
                LLVMHalfTypeKind | LLVMBFloatTypeKind => TypeKind::Float { bits: 16 },
                LLVMFloatTypeKind => TypeKind::Float { bits: 32 },
                LLVMDoubleTypeKind => TypeKind::Float { bits: 64 },
                LLVMX86_FP80TypeKind => TypeKind::Float { bits: 80 },
                LLVMFP128TypeKind | LLVMPPC_FP128TypeKind => TypeKind::Float { bits: 128 },
                LLVMPointerTypeKind => TypeKind::Pointer,
                LLVMVectorTypeKind => TypeKind::Vector { element: element(), lanes: LLVMGetVectorSize(self.0) },
                LLVMArrayTypeKind => TypeKind::Array { element: element(), length: LLVMGetArrayLength2(self.0) },
                LLVMStructTypeKind => TypeKind::Struct,
                _ => TypeKind::Other,
            }
        }
    }

    pub fn context(self) -> Context<'m> {
        Context::new(unsafe { LLVMGetTypeContext(self.0) })
    }

    /// The fixed vector of `lanes` elements of this type.
    pub fn vector(self, lanes: u32) -> Type<'m> {
        Type::new(unsafe { LLVMVectorType(self.0, lanes) })
    }

    /// The width of a scalar integer.
    pub fn int_bits(self) -> Option<u32> {
        match self.kind() {
            TypeKind::Int { bits } => Some(bits),
            _ => None,
        }
    }

    /// The lane count and lane width of a fixed vector of integers.
    pub fn int_vector(self) -> Option<(u32, u32)> {
        match self.kind() {
            TypeKind::Vector { element, lanes } => Some((lanes, element.int_bits()?)),
            _ => None,
        }
    }

    /// The lane width of a scalable vector of integers.
    pub fn scalable_width(self) -> Option<u32> {
        let is_scalable = unsafe { LLVMGetTypeKind(self.0) } == LLVMTypeKind::LLVMScalableVectorTypeKind;
        is_scalable.then(|| Type::new(unsafe { LLVMGetElementType(self.0) }))?.int_bits()
    }

    /// How the pass treats this type. Only fixed vectors of integers are ever packed.
    pub fn packing(self) -> Packing {
        self.int_vector().map_or(Packing::Ordinary, |(_, width)| Packing::of(width))
    }

    /// Whether this is a fixed vector of integers narrower than a byte.
    pub fn is_narrow_vector(self) -> bool {
        self.packing().is_narrow()
    }

    /// Whether this is a fixed vector of integers of 9 to 31 bits, but not 16.
    pub fn is_wide_vector(self) -> bool {
        self.packing() == Packing::Wide
    }

    /// The exact size of an integer, a float or a fixed vector of either.
    pub fn bits(self) -> Option<u64> {
        match self.kind() {
            TypeKind::Int { bits } | TypeKind::Float { bits } => Some(bits.into()),
            TypeKind::Vector { element, lanes } => Some(element.bits()? * u64::from(lanes)),
            _ => None,
        }
    }
}

impl<'m> fmt::Display for Type<'m> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&unsafe { take_message(LLVMPrintTypeToString(self.0)) })
    }
}

impl<'m> fmt::Debug for Type<'m> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

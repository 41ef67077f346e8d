//! Making and reading constants.

use llvm_sys::{core::*, prelude::*};

use super::{Type, Value};

/// One lane of a constant vector.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lane<'m> {
    /// An integer of at most 64 bits, zero-extended.
    Int(u64),
    /// `undef` or `poison`.
    Undefined,
    /// A constant expression, a float, a pointer or a wider integer.
    Other(Value<'m>),
}

impl<'m> Type<'m> {
    /// The constant of this integer type with the low bits of `value`.
    pub fn constant(self, value: u64) -> Value<'m> {
        let bits = self.int_bits().expect("an integer type");
        Value::new(unsafe { LLVMConstInt(self.0, value & (u64::MAX >> 64_u32.saturating_sub(bits)), 0) })
    }

    pub fn zero(self) -> Value<'m> {
        Value::new(unsafe { LLVMConstNull(self.0) })
    }

    pub fn poison(self) -> Value<'m> {
        Value::new(unsafe { LLVMGetPoison(self.0) })
    }
}

impl<'m> Value<'m> {
    /// The constant vector with these constant lanes.
    pub fn vector(lanes: impl IntoIterator<Item = Value<'m>>) -> Value<'m> {
        let mut lanes: Vec<LLVMValueRef> = lanes.into_iter().map(|lane| lane.0).collect();
        Value::new(unsafe { LLVMConstVector(lanes.as_mut_ptr(), lanes.len() as u32) })
    }

    /// Whether this is `undef` or `poison`.
    pub fn is_undefined(self) -> bool {
        self.is_a(LLVMIsAUndefValue)
    }

    /// The value of a constant scalar integer of at most 64 bits, zero-extended.
    pub fn as_int(self) -> Option<u64> {
        (self.is_a(LLVMIsAConstantInt) && self.ty().int_bits()? <= 64)
            .then(|| unsafe { LLVMConstIntGetZExtValue(self.0) })
    }

    /// An element of a constant vector, array or struct; `None` for an expression or an index past the end.
    pub fn element(self, index: u32) -> Option<Value<'m>> {
        Value::present(unsafe { LLVMGetAggregateElement(self.0, index) })
    }

    /// The lanes of a constant vector of integers, unless it is an expression.
    pub fn constant_lanes(self) -> Option<Vec<Lane<'m>>> {
        let (lanes, _) = self.ty().int_vector().filter(|_| self.is_constant())?;
        let classify = |lane: Value<'m>| match lane.as_int() {
            Some(value) => Lane::Int(value),
            None if lane.is_undefined() => Lane::Undefined,
            None => Lane::Other(lane),
        };
        (0..lanes).map(|index| self.element(index).map(classify)).collect()
    }

    /// The lanes of a constant vector, if each is a plain integer.
    pub fn constant_numbers(self) -> Option<Vec<u64>> {
        let number = |lane| if let Lane::Int(number) = lane { Some(number) } else { None };
        self.constant_lanes()?.into_iter().map(number).collect()
    }

    /// Whether this is a constant vector whose lanes are operands, as they are unless all are plain numbers.
    pub fn is_vector_of_constants(self) -> bool {
        self.is_a(LLVMIsAConstantVector)
    }

    pub fn is_constant_expression(self) -> bool {
        self.is_a(LLVMIsAConstantExpr)
    }
}

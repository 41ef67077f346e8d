//! LLVM's scalar evolution: integers and addresses as formulas in the turns of loops.

use std::{
    ffi::c_void,
    hash::{Hash, Hasher},
    ptr::NonNull,
};

use llvm_sys::prelude::*;

use super::{Analyses, Block, Type, Value, analysis::Raw};

type Scev = NonNull<c_void>;

unsafe extern "C" {
    fn lanepack_evolution_of(analyses: Raw, value: LLVMValueRef) -> Option<Scev>;
    fn lanepack_backedge_count(analyses: Raw, header: LLVMBasicBlockRef) -> Option<Scev>;
    fn lanepack_evolution_constant(formula: Scev, value: &mut i64) -> bool;
    fn lanepack_evolution_type(formula: Scev) -> LLVMTypeRef;
    fn lanepack_evolution_maximum(analyses: Raw, formula: Scev) -> u64;
    fn lanepack_evolution_start(
        analyses: Raw,
        formula: Scev,
        header: LLVMBasicBlockRef,
        step: &mut Option<Scev>,
    ) -> Option<Scev>;
    fn lanepack_evolution_split(analyses: Raw, formula: Scev, offset: &mut i64) -> Scev;
    fn lanepack_evolution_minus(analyses: Raw, left: Scev, right: Scev) -> Option<Scev>;
    fn lanepack_evolution_advance(analyses: Raw, address: Scev, index: Scev, scale: i64) -> Scev;
    fn lanepack_evolution_object(analyses: Raw, address: Scev) -> LLVMValueRef;
    fn lanepack_can_expand(analyses: Raw, formula: Scev, before: LLVMValueRef) -> bool;
    fn lanepack_expand(analyses: Raw, formula: Scev, before: LLVMValueRef) -> LLVMValueRef;
}

/// A formula for an integer or an address. Formulas are unique, so equal handles mean equal values.
#[derive(Clone, Copy)]
pub struct Evolution<'a, 'm> {
    raw: Scev,
    analyses: &'a Analyses<'m>,
}

impl<'m> Analyses<'m> {
    /// `None` for anything but a scalar integer or pointer.
    pub fn evolution(&self, value: Value<'m>) -> Option<Evolution<'_, 'm>> {
        unsafe { lanepack_evolution_of(self.raw, value.0) }.map(|raw| Evolution { raw, analyses: self })
    }

    /// One less than the number of turns of the loop with this header, where that is known before it starts.
    pub fn backedge_count(&self, header: Block<'m>) -> Option<Evolution<'_, 'm>> {
        unsafe { lanepack_backedge_count(self.raw, header.0) }.map(|raw| Evolution { raw, analyses: self })
    }
}

impl<'m> Evolution<'_, 'm> {
    fn with(self, raw: Scev) -> Self {
        Evolution { raw, ..self }
    }

    pub fn ty(self) -> Type<'m> {
        Type::new(unsafe { lanepack_evolution_type(self.raw) })
    }

    /// The value of a constant, read as signed.
    pub fn as_constant(self) -> Option<i64> {
        let mut value = 0;
        unsafe { lanepack_evolution_constant(self.raw, &mut value) }.then_some(value)
    }

    /// A bound on the value, read as unsigned.
    pub fn maximum(self) -> u64 {
        unsafe { lanepack_evolution_maximum(self.analyses.raw, self.raw) }
    }

    /// The value in the first turn of the loop with this header, and what each turn adds, if that is always the same.
    pub fn start_and_step(self, header: Block<'m>) -> Option<(Self, Self)> {
        let mut step = None;
        let start = unsafe { lanepack_evolution_start(self.analyses.raw, self.raw, header.0, &mut step) }?;
        Some((self.with(start), self.with(step?)))
    }

    /// The formula without its constant term, and that term.
    pub fn split_offset(self) -> (Self, i64) {
        let mut offset = 0;
        (self.with(unsafe { lanepack_evolution_split(self.analyses.raw, self.raw, &mut offset) }), offset)
    }

    /// `None` for values of different types, and for addresses in different objects.
    pub fn minus(self, other: Self) -> Option<Self> {
        unsafe { lanepack_evolution_minus(self.analyses.raw, self.raw, other.raw) }.map(|raw| self.with(raw))
    }

    /// `self + scale * index`, for an unsigned index.
    pub fn advance(self, index: Self, scale: i64) -> Self {
        self.with(unsafe { lanepack_evolution_advance(self.analyses.raw, self.raw, index.raw, scale) })
    }

    /// The pointer that an address is an offset from.
    pub fn object(self) -> Option<Value<'m>> {
        Value::present(unsafe { lanepack_evolution_object(self.analyses.raw, self.raw) })
    }

    /// Whether the value can be computed before an instruction, with no risk of a trap.
    pub fn is_available_before(self, instruction: Value<'m>) -> bool {
        unsafe { lanepack_can_expand(self.analyses.raw, self.raw, instruction.0) }
    }

    /// Computes the value for use before an instruction, where it [is available](Self::is_available_before).
    pub fn expand_before(self, instruction: Value<'m>) -> Value<'m> {
        Value::new(unsafe { lanepack_expand(self.analyses.raw, self.raw, instruction.0) })
    }
}

impl PartialEq for Evolution<'_, '_> {
    fn eq(&self, other: &Self) -> bool {
        self.raw == other.raw
    }
}

impl Eq for Evolution<'_, '_> {}

impl Hash for Evolution<'_, '_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.raw.hash(state);
    }
}

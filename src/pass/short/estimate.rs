//! How many machine instructions the back end makes of scalar IR.
//!
//! An integer of an odd width lies in a register with anything above it. So most of the cost is in the extensions that
//! operations need of their operands, each of which is made once.

use rustc_hash::FxHashSet;

use crate::{
    lane::{Op, Predicate, Signedness},
    llvm::{Opcode, Value},
    pass::lift::binary,
    target::{Architecture, Capability, Target},
};
use Signedness::{Signed, Unsigned};

/// Scalar IR that is being counted.
pub struct Estimate<'m> {
    target: Target,
    extended: FxHashSet<(Value<'m>, Signedness)>,
}

fn bits(value: Value) -> u32 {
    value.ty().int_bits().unwrap_or(64)
}

/// The operation of an instruction on integers.
pub fn op_of(instruction: Value) -> Option<Op> {
    match instruction.opcode()? {
        Opcode::ICmp => {
            Predicate::ALL.into_iter().find(|&ours| instruction.predicate() == ours.into()).map(Op::Compare)
        }
        Opcode::Call => instruction.intrinsic().and_then(|called| Op::all().find(|op| op.name() == called.name())),
        opcode => binary(opcode),
    }
}

/// The value that this one is the low bits of.
fn untruncated(mut value: Value) -> Value {
    while value.is(Opcode::Trunc) || value.is(Opcode::Freeze) {
        value = value.operand(0);
    }
    value
}

fn is_constant_shift(value: Value, opcode: Opcode) -> bool {
    value.is(opcode) && value.operand(1).is_constant()
}

impl<'m> Estimate<'m> {
    pub fn new(target: Target) -> Estimate<'m> {
        Estimate { target, extended: FxHashSet::default() }
    }

    /// The count for x86, for AArch64, or for a plain RISC.
    fn by_architecture(&self, [x86, aarch64, other]: [f32; 3]) -> f32 {
        match self.target.architecture {
            Architecture::X86 => x86,
            Architecture::AArch64 => aarch64,
            _ => other,
        }
    }

    /// The instructions for one of IR, and for the extensions that it is the first to need.
    pub fn count(&mut self, instruction: Value<'m>) -> f32 {
        let words = bits(instruction).div_ceil(self.target.word_bits) as f32;
        match instruction.opcode() {
            Some(Opcode::Load) => self.access(instruction, instruction, 2.0),
            Some(Opcode::Store) => self.access(instruction, instruction.operand(0), 1.0),
            Some(Opcode::ExtractElement | Opcode::InsertElement) => self.by_architecture([1.0, 1.0, 2.0]),
            _ if instruction.ty().int_bits().is_none() => 0.0,
            Some(Opcode::ZExt) => self.extend(instruction.operand(0), Unsigned),
            Some(Opcode::SExt) => self.extend(instruction.operand(0), Signed),
            _ => op_of(instruction).map_or(0.0, |op| words * self.operation(op, instruction)),
        }
    }

    /// Memory is moved in powers of two, and each piece after the first takes `joining` more instructions.
    fn access(&self, access: Value, data: Value, joining: f32) -> f32 {
        let bytes = bits(data) / 8;
        let largest = if self.target.has(Capability::BytewiseAccess) { access.alignment().min(8) } else { 8 };
        let pieces = (bytes / largest + (bytes % largest).count_ones()) as f32;
        pieces + joining * (pieces - 1.0)
    }

    fn extend(&mut self, value: Value<'m>, signedness: Signedness) -> f32 {
        let source = untruncated(value);
        let is_extended = match op_of(value) {
            Some(Op::Compare(_) | Op::Ctpop | Op::Ctlz | Op::Cttz) => signedness == Unsigned,
            Some(op) if op.is_min_or_max() || op.is_saturating_sum() || matches!(op, Op::UDiv | Op::URem) => {
                op.signedness() == signedness
            }
            _ => value.is_constant() || bits(value) >= 32 || source.is(Opcode::Load) && bits(source) == bits(value),
        };
        let is_field = is_constant_shift(source, Opcode::LShr) && source != value;
        let is_top = is_field && source.operand(1).as_int() == Some((bits(source) - bits(value)).into());
        match signedness {
            _ if is_extended || !self.extended.insert((value, signedness)) => 0.0,
            // AArch64 shifts and extends at once.
            Unsigned if is_top => 0.0,
            Unsigned if is_field => self.by_architecture([1.0, 0.0, 1.0]),
            Unsigned => 1.0,
            Signed if is_field => self.by_architecture([1.5, 0.0, 1.0]),
            Signed => self.by_architecture([2.0, 1.0, 2.0]),
        }
    }

    fn operation(&mut self, op: Op, instruction: Value<'m>) -> f32 {
        let has = |capability| self.target.has(capability);
        // The operands that must be extended, and the operation's own instructions.
        let (extended, own) = match op {
            Op::Shl if is_constant_shift(instruction, Opcode::Shl) => (0..0, [1.0, 0.0, 1.0]),
            Op::LShr if is_constant_shift(instruction, Opcode::LShr) => (0..0, [1.7, 1.0, 1.0]),
            Op::And | Op::Or | Op::Xor | Op::Add | Op::Sub => (0..0, [1.0; 3]),
            // Single bits are divided by 1, and shifted by 0.
            _ if bits(instruction.operand(0)) == 1 && op != Op::Select => (0..0, [1.0; 3]),
            Op::Mul => (0..0, [2.0, 1.0, 1.0]),
            _ if op.is_division() && instruction.operand(1).is_constant() => (0..1, [5.0, 4.0, 4.0]),
            _ if op.is_division() && !has(Capability::WordDivide) => (0..2, [30.0; 3]),
            Op::UDiv | Op::SDiv => (0..2, [3.0, 1.0, 1.0]),
            Op::URem | Op::SRem => (0..2, [3.5, 2.0, 1.0]),
            Op::Shl => (1..2, [2.0, 1.0, 1.0]),
            Op::LShr | Op::AShr => (0..2, [2.0, 1.0, 1.0]),
            Op::Select => (0..0, [2.0, 2.0, 3.0]),
            Op::Compare(Predicate::Ult | Predicate::Ugt | Predicate::Slt | Predicate::Sgt) => (0..2, [2.0, 2.0, 1.0]),
            Op::Compare(_) => (0..2, [2.0; 3]),
            _ if op.is_min_or_max() => (0..2, [2.5, 2.0, if has(Capability::WordMinMax) { 1.0 } else { 2.0 }]),
            Op::Abs => (0..1, [3.0, 2.0, 3.0]),
            Op::UAddSat | Op::USubSat => (0..2, [4.0, 3.0, 4.0]),
            Op::SAddSat | Op::SSubSat => (0..2, [7.0, 6.0, 6.0]),
            Op::UShlSat => (1..2, [8.0, 6.0, 8.0]),
            Op::SShlSat => (1..2, [12.0, 8.0, 8.0]),
            Op::Ctpop if has(Capability::WordPopcount) => (0..1, [1.0, 3.0, 1.0]),
            Op::Ctpop => (0..1, [12.0, 12.0, 17.0]),
            Op::Ctlz if !has(Capability::WordLeadingZeros) => (0..1, [34.0; 3]),
            Op::Cttz if !has(Capability::WordLeadingZeros) => (0..0, [27.0; 3]),
            Op::Ctlz => (0..1, [3.0, 2.0, 2.0]),
            Op::Cttz => (0..0, [2.0, 3.0, 2.0]),
            Op::BitReverse => (0..0, [13.0, 2.0, 24.0]),
            _ if bits(instruction).is_power_of_two() => (1..2, [6.0, 5.0, 4.0]),
            // A funnel shift takes its amount modulo the width.
            _ => (1..3, [11.0, 8.0, 10.0]),
        };
        let signedness = |index: u32| if op.is_shift() && index == 1 { Unsigned } else { op.signedness() };
        let extensions: f32 = extended.map(|index| self.extend(instruction.operand(index), signedness(index))).sum();
        self.by_architecture(own) + extensions
    }
}

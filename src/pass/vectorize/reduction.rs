//! The operations whose terms may be taken in any order, and the totals of vectors by them.

use super::vectors::{count, element, has_lanes, is_vector, width};
use crate::llvm::{Builder, Intrinsic, Opcode, Type, Value};

/// An operation that reduces many terms to one value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reduction {
    Add,
    And,
    Or,
    Xor,
    SMin,
    SMax,
    UMin,
    UMax,
    /// Its terms keep their order unless each link [allows reassociation](Value::allows_reassociation).
    FAdd,
}

impl Reduction {
    /// The reduction that an instruction may be a link of. Subtractions and fused multiply-adds are links of sums.
    pub fn of_link(link: Value) -> Option<Reduction> {
        let reduction = match link.opcode()? {
            Opcode::Add | Opcode::Sub => Reduction::Add,
            Opcode::And => Reduction::And,
            Opcode::Or => Reduction::Or,
            Opcode::Xor => Reduction::Xor,
            Opcode::FAdd | Opcode::FSub => Reduction::FAdd,
            _ => match link.intrinsic()? {
                Intrinsic::SMin => Reduction::SMin,
                Intrinsic::SMax => Reduction::SMax,
                Intrinsic::UMin => Reduction::UMin,
                Intrinsic::UMax => Reduction::UMax,
                Intrinsic::Fma | Intrinsic::FMulAdd => Reduction::FAdd,
                _ => return None,
            },
        };
        Some(reduction).filter(|_| has_lanes(link.ty()) && link.is_lanewise())
    }

    /// The intrinsic that gives the total of a vector.
    fn intrinsic(self) -> Intrinsic {
        match self {
            Reduction::Add => Intrinsic::ReduceAdd,
            Reduction::And => Intrinsic::ReduceAnd,
            Reduction::Or => Intrinsic::ReduceOr,
            Reduction::Xor => Intrinsic::ReduceXor,
            Reduction::SMin => Intrinsic::ReduceSMin,
            Reduction::SMax => Intrinsic::ReduceSMax,
            Reduction::UMin => Intrinsic::ReduceUMin,
            Reduction::UMax => Intrinsic::ReduceUMax,
            Reduction::FAdd => Intrinsic::ReduceFAdd,
        }
    }

    /// The reduction of narrow terms whose extension is this reduction of the extended terms.
    pub fn before(self, extension: Opcode) -> Option<Reduction> {
        match (self, extension) {
            (Reduction::Add | Reduction::FAdd, _) => None,
            (Reduction::SMin, Opcode::ZExt) => Some(Reduction::UMin),
            (Reduction::SMax, Opcode::ZExt) => Some(Reduction::UMax),
            (_, Opcode::ZExt | Opcode::SExt) => Some(self),
            _ => None,
        }
    }

    /// The scalar or vector that changes nothing as a term.
    pub fn identity(self, ty: Type<'_>) -> Value<'_> {
        let (lane, top) = (element(ty), 1_u64 << (width(ty) - 1));
        let identity = match self {
            Reduction::Add | Reduction::Or | Reduction::Xor | Reduction::UMax => lane.zero(),
            Reduction::And | Reduction::UMin => lane.constant(u64::MAX),
            Reduction::SMin => lane.constant(top - 1),
            Reduction::SMax => lane.constant(top),
            Reduction::FAdd => lane.float_constant(-0.0),
        };
        if is_vector(ty) { Value::vector(std::iter::repeat_n(identity, count(ty) as usize)) } else { identity }
    }

    /// Combines two terms. Floats get the flags that all of `links` have.
    pub fn combine<'m>(self, builder: &Builder<'m>, [a, b]: [Value<'m>; 2], links: &[Value<'m>]) -> Value<'m> {
        let call = |intrinsic: Intrinsic| builder.intrinsic(intrinsic, &[a.ty()], &[a, b]);
        let combined = match self {
            Reduction::Add => builder.binary(Opcode::Add, a, b),
            Reduction::And => builder.binary(Opcode::And, a, b),
            Reduction::Or => builder.binary(Opcode::Or, a, b),
            Reduction::Xor => builder.binary(Opcode::Xor, a, b),
            Reduction::FAdd => builder.binary(Opcode::FAdd, a, b),
            Reduction::SMin => call(Intrinsic::SMin),
            Reduction::SMax => call(Intrinsic::SMax),
            Reduction::UMin => call(Intrinsic::UMin),
            Reduction::UMax => call(Intrinsic::UMax),
        };
        combined.inherit_from(links);
        combined
    }

    /// Combines the lanes of a vector. Floats get the flags that all of `links` have.
    pub fn total<'m>(self, builder: &Builder<'m>, vector: Value<'m>, links: &[Value<'m>]) -> Value<'m> {
        if let Some((extension, inner)) = vector.opcode().and_then(|opcode| Some((opcode, self.before(opcode)?))) {
            return builder.cast(extension, inner.total(builder, vector.operand(0), links), element(vector.ty()));
        }
        let start = (self == Reduction::FAdd).then(|| self.identity(element(vector.ty())));
        let arguments: Vec<Value> = start.into_iter().chain([vector]).collect();
        let total = builder.intrinsic(self.intrinsic(), &[vector.ty()], &arguments);
        total.inherit_from(links);
        total
    }
}

/// The operands of a lanewise instruction, without its callee.
pub fn inputs(instruction: Value<'_>) -> Vec<Value<'_>> {
    if instruction.is(Opcode::Call) { instruction.arguments().collect() } else { instruction.operands().collect() }
}

/// The operands of a link that may hold the terms so far.
pub fn accumulator_operands(link: Value) -> &'static [u32] {
    match (link.opcode(), link.intrinsic()) {
        (Some(Opcode::Sub | Opcode::FSub), _) => &[0],
        (_, Some(Intrinsic::Fma | Intrinsic::FMulAdd)) => &[2],
        _ => &[0, 1],
    }
}

/// A scalar integer that combines the lanes of a vector, each zero-extended or truncated to the scalar's width.
#[derive(Clone, Copy)]
pub struct Total<'m> {
    pub reduction: Reduction,
    pub vector: Value<'m>,
}

impl<'m> Total<'m> {
    /// Reads `llvm.vector.reduce.*`, or a count of a mask's bits, perhaps cast to another width.
    pub fn of(value: Value<'m>) -> Option<Total<'m>> {
        value.ty().int_bits().filter(|&bits| bits <= 64)?;
        let is_cast = value.is(Opcode::Trunc) || value.is(Opcode::ZExt);
        let call = if is_cast { value.operand(0) } else { value };
        let intrinsic = call.intrinsic()?;
        if intrinsic == Intrinsic::Ctpop {
            let mask = Some(call.operand(0)).filter(|bits| bits.is(Opcode::BitCast))?.operand(0);
            return matches!(mask.ty().int_vector(), Some((_, 1)))
                .then_some(Total { reduction: Reduction::Add, vector: mask });
        }
        use Reduction::*;
        let reduction =
            [Add, And, Or, Xor, SMin, SMax, UMin, UMax].into_iter().find(|one| one.intrinsic() == intrinsic)?;
        let vector = call.operand(0);
        let (lanes, _) = vector.ty().int_vector().filter(|_| has_lanes(vector.ty()))?;
        // A sum commutes with a truncation, and with an extension if it has not wrapped.
        let never_wraps =
            || 1 << call.block().function().module().leading_zeros(vector).min(32) >= u64::from(lanes.max(2));
        let commutes = !is_cast || reduction == Add && (value.is(Opcode::Trunc) || never_wraps());
        commutes.then_some(Total { reduction, vector })
    }
}

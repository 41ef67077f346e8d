//! Intrinsics that are a few simpler operations: overflow checks, three-way compares, fixed point and `clmul`.
//!
//! These hold for scalars as for vectors, at any width below 64.
//!
//! ```text
//! %pair = call @llvm.uadd.with.overflow(%a, %b)  ->  %sum = add %a, %b
//!                                                    %carry = icmp ult %sum, %a
//!                                                    %pair = { %sum, %carry }
//! ```

use super::lanes::{range, resize, splat, width, with_width};
use crate::{
    lane::container,
    llvm::{Builder, Intrinsic, Opcode::*, Predicate::*, Value},
};

/// An intrinsic that comes in a signed and an unsigned kind.
#[derive(Clone, Copy)]
pub struct Arithmetic {
    operation: Operation,
    signed: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Operation {
    CheckedAdd,
    CheckedSub,
    CheckedMul,
    Order,
    Carryless,
    Fixed { divides: bool, saturates: bool },
}

impl Arithmetic {
    pub fn of(intrinsic: Intrinsic) -> Option<Arithmetic> {
        use Intrinsic::*;
        let fixed = |divides, saturates| Operation::Fixed { divides, saturates };
        let (operation, signed) = match intrinsic {
            Clmul => (Operation::Carryless, false),
            SAddWithOverflow | UAddWithOverflow => (Operation::CheckedAdd, intrinsic == SAddWithOverflow),
            SSubWithOverflow | USubWithOverflow => (Operation::CheckedSub, intrinsic == SSubWithOverflow),
            SMulWithOverflow | UMulWithOverflow => (Operation::CheckedMul, intrinsic == SMulWithOverflow),
            SCmp | UCmp => (Operation::Order, intrinsic == SCmp),
            SMulFix | UMulFix => (fixed(false, false), intrinsic == SMulFix),
            SMulFixSat | UMulFixSat => (fixed(false, true), intrinsic == SMulFixSat),
            SDivFix | UDivFix => (fixed(true, false), intrinsic == SDivFix),
            SDivFixSat | UDivFixSat => (fixed(true, true), intrinsic == SDivFixSat),
            _ => return None,
        };
        Some(Arithmetic { operation, signed })
    }

    /// Builds the value of a call of this intrinsic.
    pub fn expand<'m>(self, builder: &Builder<'m>, call: Value<'m>) -> Value<'m> {
        let (a, b) = (call.operand(0), call.operand(1));
        let (result, overflows) = match self.operation {
            Operation::Order => return self.order(builder, call),
            Operation::Carryless => return carryless_product(builder, a, b),
            Operation::Fixed { divides, saturates } => return self.fixed(builder, call, divides, saturates),
            Operation::CheckedAdd => self.checked_add(builder, a, b),
            Operation::CheckedSub => self.checked_sub(builder, a, b),
            Operation::CheckedMul => self.checked_mul(builder, a, b),
        };
        builder.insert_member(builder.insert_member(call.ty().poison(), result, &[0]), overflows, &[1])
    }

    fn checked_add<'m>(self, builder: &Builder<'m>, a: Value<'m>, b: Value<'m>) -> (Value<'m>, Value<'m>) {
        let sum = builder.binary(Add, a, b);
        (sum, if self.signed { sign_differs_from_both(builder, sum, a, b) } else { builder.compare(Ult, sum, a) })
    }

    fn checked_sub<'m>(self, builder: &Builder<'m>, a: Value<'m>, b: Value<'m>) -> (Value<'m>, Value<'m>) {
        let rest = builder.binary(Sub, a, b);
        (rest, if self.signed { sign_differs_from_both(builder, a, rest, b) } else { builder.compare(Ult, a, b) })
    }

    fn checked_mul<'m>(self, builder: &Builder<'m>, a: Value<'m>, b: Value<'m>) -> (Value<'m>, Value<'m>) {
        let exact = builder.binary(Mul, self.doubled(builder, a), self.doubled(builder, b));
        let product = builder.resize(exact, a.ty(), false);
        (product, builder.compare(Ne, self.doubled(builder, product), exact))
    }

    /// -1, 0 or 1.
    fn order<'m>(self, builder: &Builder<'m>, call: Value<'m>) -> Value<'m> {
        let (a, b, ty) = (call.operand(0), call.operand(1), call.ty());
        if a.ty().int_vector().is_some() && !a.ty().is_narrow_vector() {
            // Only the result is narrow, and the back end knows how to order ordinary lanes.
            let bytes = with_width(ty, 8);
            let order = if self.signed { Intrinsic::SCmp } else { Intrinsic::UCmp };
            return builder.resize(builder.intrinsic(order, &[bytes, a.ty()], &[a, b]), ty, true);
        }
        let less = if self.signed { Slt } else { Ult };
        let (below, above) = (builder.compare(less, a, b), builder.compare(less, b, a));
        builder.binary(Or, builder.resize(below, ty, true), builder.resize(above, ty, false))
    }

    /// Rounds down, as LLVM's back ends do.
    fn fixed<'m>(self, builder: &Builder<'m>, call: Value<'m>, divides: bool, saturates: bool) -> Value<'m> {
        let (a, b) = (self.doubled(builder, call.operand(0)), self.doubled(builder, call.operand(1)));
        let wide = a.ty();
        let scale = splat(wide, call.operand(2).as_int().expect("an immediate") as i64);
        let mut result = match (divides, self.signed) {
            (false, signed) => builder.binary(if signed { AShr } else { LShr }, builder.binary(Mul, a, b), scale),
            (true, false) => builder.binary(UDiv, builder.binary(Shl, a, scale), b),
            (true, true) => floor_divide(builder, builder.binary(Shl, a, scale), b),
        };
        if saturates {
            result = clamp(builder, result, width(call.ty()), self.signed);
        }
        builder.resize(result, call.ty(), false)
    }

    /// Extends to ordinary lanes that hold any product.
    fn doubled<'m>(self, builder: &Builder<'m>, value: Value<'m>) -> Value<'m> {
        resize(builder, value, container(2 * width(value.ty())), self.signed)
    }
}

/// The nearest value that a narrower integer can hold.
pub fn clamp<'m>(builder: &Builder<'m>, value: Value<'m>, narrow_width: u32, signed: bool) -> Value<'m> {
    let (ty, (least, greatest)) = (value.ty(), range(narrow_width, signed));
    let bound =
        |extreme: Intrinsic, value: Value<'m>, limit| builder.intrinsic(extreme, &[ty], &[value, splat(ty, limit)]);
    match signed {
        true => bound(Intrinsic::SMin, bound(Intrinsic::SMax, value, least), greatest),
        false => bound(Intrinsic::UMin, value, greatest),
    }
}

/// The xor of `a` shifted to each set bit of `b`.
fn carryless_product<'m>(builder: &Builder<'m>, a: Value<'m>, b: Value<'m>) -> Value<'m> {
    let (ty, top) = (a.ty(), i64::from(width(a.ty())) - 1);
    let term = |bit: i64| {
        let is_set = builder.binary(AShr, builder.binary(Shl, b, splat(ty, top - bit)), splat(ty, top));
        builder.binary(And, builder.binary(Shl, a, splat(ty, bit)), is_set)
    };
    (1..=top).fold(term(0), |sum, bit| builder.binary(Xor, sum, term(bit)))
}

/// A signed sum has overflowed when its sign is that of neither term.
fn sign_differs_from_both<'m>(builder: &Builder<'m>, sum: Value<'m>, a: Value<'m>, b: Value<'m>) -> Value<'m> {
    let differs = builder.binary(And, builder.binary(Xor, sum, a), builder.binary(Xor, sum, b));
    builder.compare(Slt, differs, sum.ty().zero())
}

fn floor_divide<'m>(builder: &Builder<'m>, a: Value<'m>, b: Value<'m>) -> Value<'m> {
    let quotient = builder.binary(SDiv, a, b);
    let inexact = builder.compare(Ne, builder.binary(Mul, quotient, b), a);
    let negative = builder.compare(Slt, builder.binary(Xor, a, b), a.ty().zero());
    builder.binary(Add, quotient, builder.resize(builder.binary(And, inexact, negative), a.ty(), true))
}

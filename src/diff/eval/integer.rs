//! What LLVM's integer operations mean for one lane, stated on unbounded integers.

use dashu_base::{Abs, BitTest, UnsignedAbs};
use dashu_int::IBig;

use super::operands::{Meaning, Operands, Range};

/// The meaning of an opcode, of `icmp` with its predicate, or of an intrinsic without its `llvm.` prefix.
///
/// A meaning gives `None` for poison. Its caller keeps only the low bits of a result.
pub fn meaning(name: &str) -> Option<Meaning> {
    Some(match name {
        "add" => |x| x.without_wrap(|a, b| a + b),
        "sub" => |x| x.without_wrap(|a, b| a - b),
        "mul" => |x| x.without_wrap(|a, b| a * b),
        "udiv" => |x| x.divide(x.u(0), x.u(1)),
        "sdiv" => |x| x.divide(&x.s(0), &x.s(1)),
        "urem" => |x| Some(x.u(0) % x.u(1)),
        "srem" => |x| Some(x.s(0) % x.s(1)),
        "and" => |x| Some(x.u(0) & x.u(1)),
        "nand" => |x| Some(!(x.u(0) & x.u(1))),
        "or" => |x| (!x.flags().disjoint || (x.u(0) & x.u(1)).is_zero()).then(|| x.u(0) | x.u(1)),
        "xor" => |x| Some(x.u(0) ^ x.u(1)),
        "xchg" => |x| Some(x.u(1).clone()),
        "shl" => |x| x.amount().and_then(|by| x.without_wrap(|a, _| a << by)),
        "lshr" => |x| x.shift_right(x.u(0)),
        "ashr" => |x| x.shift_right(&x.s(0)),
        "zext" => |x| (!x.flags().nneg || x.s(0) >= IBig::ZERO).then(|| x.u(0).clone()),
        "sext" => |x| Some(x.s(0)),
        "trunc" => |x| x.without_wrap(|a, _| a.clone()),
        "ptrtoint" | "ptrtoaddr" | "inttoptr" | "addrspacecast" => |x| Some(x.u(0).clone()),

        "icmp eq" => |x| x.compare(x.u(0) == x.u(1)),
        "icmp ne" => |x| x.compare(x.u(0) != x.u(1)),
        "icmp ult" => |x| x.compare(x.u(0) < x.u(1)),
        "icmp ule" => |x| x.compare(x.u(0) <= x.u(1)),
        "icmp ugt" => |x| x.compare(x.u(0) > x.u(1)),
        "icmp uge" => |x| x.compare(x.u(0) >= x.u(1)),
        "icmp slt" => |x| x.compare(x.s(0) < x.s(1)),
        "icmp sle" => |x| x.compare(x.s(0) <= x.s(1)),
        "icmp sgt" => |x| x.compare(x.s(0) > x.s(1)),
        "icmp sge" => |x| x.compare(x.s(0) >= x.s(1)),
        "ucmp" => |x| Some((x.u(0) - x.u(1)).signum()),
        "scmp" => |x| Some((x.s(0) - x.s(1)).signum()),

        "umin" => |x| Some(x.u(0).min(x.u(1)).clone()),
        "umax" => |x| Some(x.u(0).max(x.u(1)).clone()),
        "smin" => |x| Some(x.s(0).min(x.s(1))),
        "smax" => |x| Some(x.s(0).max(x.s(1))),
        "abs" => |x| Some(x.s(0).abs()).filter(|size| x.u(1).is_zero() || x.from().signed.holds(size)),
        "uadd.sat" => |x| x.from().unsigned.clamp(x.u(0) + x.u(1)),
        "usub.sat" => |x| x.from().unsigned.clamp(x.u(0) - x.u(1)),
        "ushl.sat" => |x| x.from().unsigned.clamp(x.u(0) << x.amount()?),
        "sadd.sat" => |x| x.from().signed.clamp(x.s(0) + x.s(1)),
        "ssub.sat" => |x| x.from().signed.clamp(x.s(0) - x.s(1)),
        "sshl.sat" => |x| x.from().signed.clamp(x.s(0) << x.amount()?),
        "uadd.with.overflow" => |x| overflows(&x.from().unsigned, x.u(0) + x.u(1)),
        "usub.with.overflow" => |x| overflows(&x.from().unsigned, x.u(0) - x.u(1)),
        "umul.with.overflow" => |x| overflows(&x.from().unsigned, x.u(0) * x.u(1)),
        "sadd.with.overflow" => |x| overflows(&x.from().signed, x.s(0) + x.s(1)),
        "ssub.with.overflow" => |x| overflows(&x.from().signed, x.s(0) - x.s(1)),
        "smul.with.overflow" => |x| overflows(&x.from().signed, x.s(0) * x.s(1)),

        "umul.fix" => |x| ratio(x.u(0) * x.u(1), x.unit()?).filter(|r| x.from().unsigned.holds(r)),
        "smul.fix" => |x| ratio(x.s(0) * x.s(1), x.unit()?).filter(|r| x.from().signed.holds(r)),
        "udiv.fix" => |x| ratio(x.u(0) * x.unit()?, x.u(1).clone()).filter(|r| x.from().unsigned.holds(r)),
        "sdiv.fix" => |x| ratio(x.s(0) * x.unit()?, x.s(1)).filter(|r| x.from().signed.holds(r)),
        "umul.fix.sat" => |x| clamped_ratio(&x.from().unsigned, x.u(0) * x.u(1), x.unit()?),
        "smul.fix.sat" => |x| clamped_ratio(&x.from().signed, x.s(0) * x.s(1), x.unit()?),
        "udiv.fix.sat" => |x| clamped_ratio(&x.from().unsigned, x.u(0) * x.unit()?, x.u(1).clone()),
        "sdiv.fix.sat" => |x| clamped_ratio(&x.from().signed, x.s(0) * x.unit()?, x.s(1)),

        "ctpop" => |x| Some(x.u(0).unsigned_abs().count_ones().into()),
        "ctlz" => |x| x.count_zeros(x.from().bits - x.u(0).bit_len()),
        "cttz" => |x| x.count_zeros(x.u(0).trailing_zeros().unwrap_or(x.from().bits)),
        "bitreverse" => |x| x.reverse(1),
        "bswap" => |x| x.reverse(8),
        "clmul" => |x| Some(x.set_bits(1).fold(IBig::ZERO, |product, bit| product ^ (x.u(0) << bit))),
        "fshl" => |x| x.funnel(|joined, by| joined << by >> x.from().bits),
        "fshr" => |x| x.funnel(|joined, by| joined >> by),
        _ => return None,
    })
}

fn overflows(range: &Range, result: IBig) -> Option<IBig> {
    Some((!range.holds(&result)).into())
}

/// Fixed-point operations may round either way, so only an exact result is known.
fn ratio(numerator: IBig, denominator: IBig) -> Option<IBig> {
    (&numerator % &denominator).is_zero().then(|| numerator / denominator)
}

fn clamped_ratio(range: &Range, numerator: IBig, denominator: IBig) -> Option<IBig> {
    let towards_zero = &numerator / &denominator;
    let away = &towards_zero + (numerator % &denominator).signum() * denominator.signum();
    range.clamp(towards_zero).filter(|result| Some(result) == range.clamp(away).as_ref())
}

impl Operands<'_> {
    /// Poison if `nuw` or `nsw` is set and the true result does not fit.
    fn without_wrap(&self, operation: impl Fn(&IBig, &IBig) -> IBig) -> Option<IBig> {
        let result = operation(self.u(0), self.u(1));
        let wraps_unsigned = self.flags().nuw && !self.to().unsigned.holds(&result);
        let wraps_signed = self.flags().nsw && !self.to().signed.holds(&operation(&self.s(0), &self.s(1)));
        (!wraps_unsigned && !wraps_signed).then_some(result)
    }

    fn divide(&self, dividend: &IBig, divisor: &IBig) -> Option<IBig> {
        (!self.flags().exact || (dividend % divisor).is_zero()).then(|| dividend / divisor)
    }

    fn amount(&self) -> Option<usize> {
        usize::try_from(self.u(1)).ok().filter(|&amount| amount < self.from().bits)
    }

    fn shift_right(&self, value: &IBig) -> Option<IBig> {
        let by = self.amount()?;
        Some(value >> by).filter(|shifted| !self.flags().exact || shifted << by == *value)
    }

    fn compare(&self, holds: bool) -> Option<IBig> {
        let is_negative = |operand| self.s(operand) < IBig::ZERO;
        (!self.flags().samesign || is_negative(0) == is_negative(1)).then(|| holds.into())
    }

    /// One, at the scale of a fixed-point operation.
    fn unit(&self) -> Option<IBig> {
        Some(IBig::ONE << usize::try_from(self.u(2)).ok()?)
    }

    fn count_zeros(&self, count: usize) -> Option<IBig> {
        (self.u(1).is_zero() || !self.u(0).is_zero()).then(|| count.into())
    }

    fn set_bits(&self, operand: usize) -> impl Iterator<Item = usize> {
        (0..self.from().bits).filter(move |&bit| self.u(operand).bit(bit))
    }

    /// Reverses the order of the groups of bits.
    fn reverse(&self, group: usize) -> Option<IBig> {
        let mirror = |bit: usize| self.from().bits - (bit / group + 1) * group + bit % group;
        Some(self.set_bits(0).map(|bit| IBig::ONE << mirror(bit)).sum())
    }

    fn funnel(&self, shift: impl Fn(IBig, usize) -> IBig) -> Option<IBig> {
        let width = self.from().bits;
        Some(shift(self.u(0) << width | self.u(1), usize::try_from(self.u(2) % IBig::from(width)).ok()?))
    }
}

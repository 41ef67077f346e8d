//! What LLVM's floating-point operations mean for one lane, in software, so that the host's own has no say.

use std::cmp::Ordering::{Equal, Greater, Less};

use dashu_int::IBig;
use rustc_apfloat::{Float, FloatConvert, Round, Status, StatusAnd, ieee::Double};

use super::{
    format::{Format, convert, with_type},
    operands::{Meaning, Operands},
};

impl Format {
    /// Like [`super::integer::meaning`], for an operation on this format, or from an integer to it.
    pub fn meaning(self, name: &str) -> Option<Meaning> {
        with_type!(self, F => arithmetic::<F>(name).or_else(|| comparison::<F>(name)))
    }

    /// The meaning of `fpext` or `fptrunc`.
    pub fn conversion(self, to: Format) -> Meaning {
        with_type!(self, F => with_type!(to, T => |x| number(convert::<F, T>(x.f(0)))))
    }
}

fn arithmetic<F: Float + FloatConvert<Double>>(name: &str) -> Option<Meaning>
where
    Double: FloatConvert<F>,
{
    Some(match name {
        "fadd" => |x| rounded(x.f::<F>(0) + x.f(1)),
        "fsub" => |x| rounded(x.f::<F>(0) - x.f(1)),
        "fmul" => |x| rounded(x.f::<F>(0) * x.f(1)),
        "fdiv" => |x| rounded(x.f::<F>(0) / x.f(1)),
        "frem" => |x| rounded(x.f::<F>(0).c_fmod(x.f(1))),
        "fneg" => |x| number(-x.f::<F>(0)),
        "fabs" => |x| number(x.f::<F>(0).abs()),
        "copysign" => |x| number(x.f::<F>(0).copy_sign(x.f(1))),
        "fma" => |x| rounded(x.f::<F>(0).mul_add(x.f(1), x.f(2))),
        // The target chooses whether to fuse.
        "fmuladd" => |x| {
            let apart = rounded((x.f::<F>(0) * x.f(1)).value + x.f(2));
            rounded(x.f::<F>(0).mul_add(x.f(1), x.f(2))).filter(|fused| Some(fused) == apart.as_ref())
        },
        // A double has over twice the digits of the others, so rounding twice changes no square root.
        "sqrt" => |x| {
            let root = f64::from_bits(convert::<F, Double>(x.f(0)).to_bits() as u64).sqrt();
            number(convert::<Double, F>(Double::from_bits(root.to_bits().into())))
        },
        "minimum" => |x| number(x.f::<F>(0).minimum(x.f(1))),
        "maximum" => |x| number(x.f::<F>(0).maximum(x.f(1))),
        "minnum" => |x| x.where_targets_agree(F::min),
        "maxnum" => |x| x.where_targets_agree(F::max),
        "floor" => |x| rounded(x.f::<F>(0).round_to_integral(Round::TowardNegative)),
        "ceil" => |x| rounded(x.f::<F>(0).round_to_integral(Round::TowardPositive)),
        "trunc" => |x| rounded(x.f::<F>(0).round_to_integral(Round::TowardZero)),
        "round" => |x| rounded(x.f::<F>(0).round_to_integral(Round::NearestTiesToAway)),
        "rint" | "nearbyint" | "roundeven" => |x| rounded(x.f::<F>(0).round_to_integral(Round::NearestTiesToEven)),
        "uitofp" => |x| rounded(F::from_u128(x.u(0).try_into().ok().filter(|_| !x.flags().nneg || x.s(0) == *x.u(0))?)),
        "sitofp" => |x| rounded(F::from_i128(x.s(0).try_into().ok()?)),
        "fptoui" => |x| x.integer::<F>(Round::TowardZero).filter(|whole| x.to().unsigned.holds(whole)),
        "fptosi" => |x| x.integer::<F>(Round::TowardZero).filter(|whole| x.to().signed.holds(whole)),
        "lrint" | "llrint" => |x| x.integer::<F>(Round::NearestTiesToEven).filter(|whole| x.to().signed.holds(whole)),
        "lround" | "llround" => |x| x.integer::<F>(Round::NearestTiesToAway).filter(|whole| x.to().signed.holds(whole)),
        "fptoui.sat" => |x| x.to().unsigned.clamp(x.saturated::<F>()?),
        "fptosi.sat" => |x| x.to().signed.clamp(x.saturated::<F>()?),
        _ => return None,
    })
}

fn comparison<F: Float>(name: &str) -> Option<Meaning> {
    macro_rules! holds_for {
        ($outcomes:pat) => {
            |x| Some(matches!(x.f::<F>(0).partial_cmp(&x.f(1)), $outcomes).into())
        };
    }
    Some(match name.strip_prefix("fcmp ")? {
        "false" => |_| Some(IBig::ZERO),
        "true" => |_| Some(IBig::ONE),
        "oeq" => holds_for!(Some(Equal)),
        "ogt" => holds_for!(Some(Greater)),
        "oge" => holds_for!(Some(Greater | Equal)),
        "olt" => holds_for!(Some(Less)),
        "ole" => holds_for!(Some(Less | Equal)),
        "one" => holds_for!(Some(Less | Greater)),
        "ord" => holds_for!(Some(Less | Equal | Greater)),
        "uno" => holds_for!(Option::None),
        "ueq" => holds_for!(None | Some(Equal)),
        "ugt" => holds_for!(None | Some(Greater)),
        "uge" => holds_for!(None | Some(Greater | Equal)),
        "ult" => holds_for!(None | Some(Less)),
        "ule" => holds_for!(None | Some(Less | Equal)),
        "une" => holds_for!(None | Some(Less | Greater)),
        _ => return None,
    })
}

/// The bits of a result, unless it is a NaN, whose sign and payload LLVM leaves open.
fn number(value: impl Float) -> Option<IBig> {
    (!value.is_nan()).then(|| value.to_bits().into())
}

fn rounded(result: StatusAnd<impl Float>) -> Option<IBig> {
    number(result.value)
}

impl Operands<'_> {
    fn f<F: Float>(&self, operand: usize) -> F {
        F::from_bits(self.u(operand).try_into().expect("a float has at most 64 bits"))
    }

    fn integer<F: Float>(&self, round: Round) -> Option<IBig> {
        let converted = self.f::<F>(0).to_i128_r(128, round, &mut false);
        (!converted.status.contains(Status::INVALID_OP)).then(|| converted.value.into())
    }

    /// Zero for a NaN, and the nearest 128-bit integer otherwise, which serves for any narrower result.
    fn saturated<F: Float>(&self) -> Option<IBig> {
        (self.to().bits < 128).then(|| self.f::<F>(0).to_i128(128).value.into())
    }

    /// Targets differ on signalling NaNs and on the order of the two zeros.
    fn where_targets_agree<F: Float>(&self, choose: fn(F, F) -> F) -> Option<IBig> {
        let (a, b) = (self.f::<F>(0), self.f::<F>(1));
        number(choose(a, b)).filter(|_| !a.is_signaling() && !b.is_signaling() && (a != b || a.bitwise_eq(b)))
    }
}

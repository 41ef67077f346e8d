//! Float operations on one lane.
//!
//! Arithmetic is opaque, with values from `diff`'s evaluator. Signs, compares and conversions to integers are gates,
//! since the pass spells a saturating conversion with those.

use std::rc::Rc;

use super::value::{Lane, any_poison};
use crate::{
    diff::eval::{self, Kind, Lanewise, Leaf, Notes},
    lane::{
        Op, Predicate,
        Signedness::{self, Signed, Unsigned},
    },
    llvm::inspect::PoisonFlags,
    prove::terms::{Arithmetic, Opaque, Terms},
    verify::circuit::{Bit, Bits, Circuit, constant, resized},
};

/// Each holds for equal, greater, less and unordered operands as the bits of its position say.
const PREDICATES: [&str; 16] =
    ["false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "uno", "ueq", "ugt", "uge", "ult", "ule", "une", "true"];

pub enum Float {
    /// Changes only the sign, given the signs of the operands.
    Sign(fn(&[Bit]) -> Bit),
    Compare(Encoding, usize),
    ToInteger {
        from: Encoding,
        reading: Signedness,
        saturates: bool,
    },
    /// It takes a signed 64-bit integer, so that a conversion from `i4` is the same function as one from `i32`.
    FromInteger(Rc<Opaque>, Signedness),
    Opaque(Rc<Opaque>),
}

/// How a format divides its bits.
#[derive(Clone, Copy)]
pub struct Encoding {
    fraction_bits: usize,
    bias: u64,
}

impl Float {
    /// Looks an operation up by its name, given the types of its first operand and of its result.
    pub fn named(name: &str, from: Leaf, to: Leaf, may_reassociate: bool) -> Option<Float> {
        let reading = if name.starts_with("fptos") || name == "sitofp" { Signed } else { Unsigned };
        Some(match name {
            "fneg" => Float::Sign(|signs| !signs[0]),
            "fabs" => Float::Sign(|_| Bit::ZERO),
            "copysign" => Float::Sign(|signs| signs[1]),
            "sitofp" | "uitofp" if from.width < 64 || from.width == 64 && reading == Signed => {
                Float::FromInteger(opaque("sitofp", Leaf { width: 64, ..from }, to, false)?, reading)
            }
            "fptosi" | "fptoui" | "fptosi.sat" | "fptoui.sat" => {
                Float::ToInteger { from: Encoding::of(from)?, reading, saturates: name.ends_with(".sat") }
            }
            _ => match name.strip_prefix("fcmp ") {
                Some(name) => Float::Compare(Encoding::of(from)?, PREDICATES.iter().position(|&known| known == name)?),
                None => Float::Opaque(opaque(name, from, to, may_reassociate)?),
            },
        })
    }

    /// The result, in `width` bits.
    pub fn apply(&self, terms: &Terms, lanes: &[&Lane], width: u32, flags: PoisonFlags) -> Lane {
        let (circuit, first) = (&terms.circuit, &lanes[0].bits);
        let mut poison = any_poison(circuit, lanes.iter().copied());
        let bits: Bits = match *self {
            Float::Sign(sign) => {
                [&first[..first.len() - 1], &[sign(&lanes.iter().map(|lane| lane.sign()).collect::<Bits>())]].concat()
            }
            Float::Compare(encoding, predicate) => {
                let outcomes = encoding.compare(circuit, lanes[0], lanes[1]).into_iter().enumerate();
                vec![circuit.any(outcomes.filter(|(place, _)| predicate >> place & 1 == 1).map(|(_, holds)| holds))]
            }
            Float::ToInteger { from, reading, saturates } => {
                let (whole, is_nan) = (from.truncate(circuit, lanes[0], width), from.is_nan(circuit, lanes[0]));
                let low = whole[..width as usize].to_vec();
                if saturates {
                    circuit.select(is_nan, &constant(0, width), &circuit.saturated(&whole, width, reading))
                } else {
                    let overflows = circuit.test(Predicate::Ne, &whole, &resized(&low, whole.len() as u32, reading));
                    poison = circuit.or(poison, overflows);
                    low
                }
            }
            Float::FromInteger(ref function, reading) => {
                poison = circuit.or(poison, circuit.and(flags.nneg.into(), lanes[0].sign()));
                terms.apply(function, vec![resized(first, 64, reading)])
            }
            Float::Opaque(ref function) => terms.apply(function, lanes.iter().map(|lane| lane.bits.clone()).collect()),
        };
        Lane { bits, poison }
    }
}

impl Encoding {
    fn of(leaf: Leaf) -> Option<Encoding> {
        let Kind::Float(format) = leaf.kind else { return None };
        let one = format.encode(1.0);
        Some(Encoding { fraction_bits: one.trailing_zeros() as usize, bias: one >> one.trailing_zeros() })
    }

    /// The fraction and the exponent.
    fn split(self, float: &Lane) -> (&[Bit], &[Bit]) {
        float.bits[..float.bits.len() - 1].split_at(self.fraction_bits)
    }

    fn is_finite(self, circuit: &Circuit, float: &Lane) -> Bit {
        circuit.any(self.split(float).1.iter().map(|&bit| !bit))
    }

    fn is_nan(self, circuit: &Circuit, float: &Lane) -> Bit {
        circuit.and(!self.is_finite(circuit, float), circuit.any(self.split(float).0.iter().copied()))
    }

    /// Whether the first is equal to the second, greater, less, or neither.
    fn compare(self, circuit: &Circuit, a: &Lane, b: &Lane) -> [Bit; 4] {
        let is_unordered = circuit.or(self.is_nan(circuit, a), self.is_nan(circuit, b));
        let are_zeros = !circuit.any([a, b].iter().flat_map(|float| &float.bits[..float.bits.len() - 1]).copied());
        // As signed integers, floats are in order once the magnitudes of the negative ones are flipped.
        let [a, b] = [a, b].map(|float| {
            let magnitude = float.bits[..float.bits.len() - 1].iter().map(|&bit| circuit.xor(bit, float.sign()));
            magnitude.chain([float.sign()]).collect::<Bits>()
        });
        let may_differ = !circuit.or(is_unordered, are_zeros);
        let [is_greater, is_less] =
            [Predicate::Sgt, Predicate::Slt].map(|order| circuit.and(may_differ, circuit.test(order, &a, &b)));
        [!circuit.any([is_greater, is_less, is_unordered]), is_greater, is_less, is_unordered]
    }

    /// The whole part, as a signed number. One whose magnitude exceeds `width` bits, or a NaN, still does.
    fn truncate(self, circuit: &Circuit, float: &Lane, width: u32) -> Bits {
        let (fraction, exponent) = self.split(float);
        let exponent = resized(exponent, 32, Unsigned);
        let is_below = |power: u64| circuit.test(Predicate::Ult, &exponent, &constant(self.bias + power, 32));
        // The significand at the top of `width` bits, which is its place for the greatest exponent that fits.
        let significand = [&constant(0, width), fraction, &[Bit::ONE]].concat().split_off(fraction.len() + 1);
        let distance =
            circuit.ripple(&constant(self.bias + u64::from(width) - 1, 32), exponent.iter().map(|&bit| !bit), &mut {
                Bit::ONE
            });
        let shifted =
            circuit.select(is_below(0), &constant(0, width), &circuit.apply(Op::LShr, &[&significand, &distance]));
        let is_large = !circuit.and(is_below(width.into()), self.is_finite(circuit, float));
        let magnitude = [&circuit.select(is_large, &constant(0, width), &shifted), &[is_large, Bit::ZERO][..]].concat();
        circuit.ripple(
            &constant(0, width + 2),
            magnitude.iter().map(|&bit| circuit.xor(bit, float.sign())),
            &mut float.sign(),
        )
    }
}

fn opaque(name: &str, from: Leaf, to: Leaf, may_reassociate: bool) -> Option<Rc<Opaque>> {
    // `lrint` and its like give some value where nothing fits, and never poison. So they are opaque too.
    if from.width > 64 || to.width > 64 {
        return None;
    }
    let meaning = Lanewise::named(name, from, to, PoisonFlags::default())?;
    let evaluate = move |operands: &[u64]| {
        let lanes: Vec<eval::Lane> = operands.iter().map(|&bits| eval::Lane::known(bits)).collect();
        meaning.apply_to_lane(&lanes.iter().collect::<Vec<_>>(), &mut Notes::default()).bits()?.try_into().ok()
    };
    let arithmetic = match name {
        _ if !may_reassociate => None,
        "fadd" => Some(Arithmetic::Add),
        "fsub" => Some(Arithmetic::Subtract),
        "fmul" => Some(Arithmetic::Multiply),
        "fma" | "fmuladd" => Some(Arithmetic::MultiplyAdd),
        _ => None,
    };
    Some(Rc::new(Opaque {
        regroups: arithmetic.zip(Encoding::of(to).map(|encoding| encoding.fraction_bits)),
        name: format!("{name} {:?} {} {:?} {} {}", from.kind, from.width, to.kind, to.width, arithmetic.is_some())
            .into(),
        width: to.width as u32,
        commutes: matches!(name, "fadd" | "fmul" | "fma" | "fmuladd"),
        evaluate: Box::new(evaluate),
    }))
}

//! LLVM's operations on one lane of integers. The circuit has their values; this adds what makes them poison.

use super::value::{Lane, any_poison};
use crate::{
    lane::{
        Op, Predicate,
        Signedness::{self, Signed, Unsigned},
    },
    llvm::inspect::PoisonFlags,
    verify::circuit::{Bit, Bits, Circuit, resized},
};

#[derive(Clone, Copy)]
pub enum Integer {
    Op(Op),
    Resize(Signedness),
    /// Whether the exact result of an add, a subtract or a multiply does not fit.
    Overflows(Op, Signedness),
    /// Minus one, zero or one.
    Order(Signedness),
    SwapBytes,
    MultiplyWithoutCarries,
}

impl Integer {
    pub fn named(name: &str) -> Option<Integer> {
        let reading = || if name.starts_with('s') { Signed } else { Unsigned };
        let op = |name: &str| Op::all().find(|op| op.to_string() == name.replace(' ', "."));
        Some(match name {
            "zext" | "sext" | "trunc" | "ptrtoint" | "ptrtoaddr" | "inttoptr" | "addrspacecast" => {
                Integer::Resize(reading())
            }
            "ucmp" | "scmp" => Integer::Order(reading()),
            "bswap" => Integer::SwapBytes,
            "clmul" => Integer::MultiplyWithoutCarries,
            _ => match name.strip_suffix(".with.overflow") {
                Some(step) => Integer::Overflows(op(step.get(1..)?)?, reading()),
                None => Integer::Op(op(name)?),
            },
        })
    }

    /// The result, in `width` bits.
    pub fn apply(self, circuit: &Circuit, lanes: &[&Lane], width: u32, flags: PoisonFlags) -> Lane {
        let x: Vec<&[Bit]> = lanes.iter().map(|lane| &lane.bits[..]).collect();
        let mut poison = any_poison(circuit, lanes.iter().copied());
        let bits = match self {
            Integer::Op(op) => {
                let result = circuit.apply(op, &x[..op.arity()]);
                poison = circuit.or(poison, makes_poison(circuit, op, &x, &result, flags));
                result
            }
            Integer::Resize(signedness) => {
                let result = resized(x[0], width, signedness);
                let loses = |reading| differ(circuit, x[0], &resized(&result, x[0].len() as u32, reading));
                let broken = promised(flags, loses).chain(flags.nneg.then(|| lanes[0].sign()));
                poison = circuit.or(poison, circuit.any(broken));
                result
            }
            Integer::Overflows(op, signedness) => vec![wraps(circuit, op, &x, &circuit.apply(op, &x), signedness)],
            Integer::Order(signedness) => {
                let less = if signedness == Signed { Predicate::Slt } else { Predicate::Ult };
                resized(&[differ(circuit, x[0], x[1]), circuit.test(less, x[0], x[1])], width, Signed)
            }
            Integer::SwapBytes => x[0].rchunks(8).flatten().copied().collect(),
            Integer::MultiplyWithoutCarries => {
                let term = |place: usize, by: usize| circuit.and(x[0][place - by], x[1][by]);
                (0..x[0].len())
                    .map(|place| (0..=place).fold(Bit::ZERO, |sum, by| circuit.xor(sum, term(place, by))))
                    .collect()
            }
        };
        Lane { bits, poison }
    }

    /// Whether the operation has undefined behaviour, as only a division can.
    pub fn traps(self, circuit: &Circuit, lanes: &[&Lane]) -> Bit {
        let Integer::Op(op @ (Op::UDiv | Op::URem | Op::SDiv | Op::SRem)) = self else { return Bit::ZERO };
        // A dividend that is poison may be the least number.
        let least: Bits = (1..=lanes[0].width()).map(|place| Bit::from(place == lanes[0].width())).collect();
        let dividend = circuit.select(lanes[0].poison, &least, &lanes[0].bits);
        circuit.or(lanes[1].poison, circuit.is_undefined(op, &[&dividend, &lanes[1].bits]))
    }
}

fn makes_poison(circuit: &Circuit, op: Op, x: &[&[Bit]], result: &[Bit], flags: PoisonFlags) -> Bit {
    let (sign, is_zero) = (|bits: &[Bit]| bits[bits.len() - 1], |bits: &[Bit]| !circuit.any(bits.iter().copied()));
    let is_lossy = |back: Op| differ(circuit, x[0], &circuit.apply(back, &[result, x[1]]));
    let broken = match op {
        Op::Add | Op::Sub | Op::Mul => circuit.any(promised(flags, |reading| wraps(circuit, op, x, result, reading))),
        Op::Shl => {
            circuit.any(promised(flags, |reading| is_lossy(if reading == Signed { Op::AShr } else { Op::LShr })))
        }
        Op::LShr | Op::AShr if flags.exact => is_lossy(Op::Shl),
        Op::UDiv if flags.exact => !is_zero(&circuit.apply(Op::URem, x)),
        Op::SDiv if flags.exact => !is_zero(&circuit.apply(Op::SRem, x)),
        Op::Or if flags.disjoint => !is_zero(&circuit.apply(Op::And, x)),
        Op::Compare(_) if flags.samesign => circuit.xor(sign(x[0]), sign(x[1])),
        Op::Abs if x[1] == [Bit::ONE] => circuit.and(sign(x[0]), is_zero(&x[0][..x[0].len() - 1])),
        Op::Ctlz | Op::Cttz if x[1] == [Bit::ONE] => is_zero(x[0]),
        _ => Bit::ZERO,
    };
    if op.is_division() { broken } else { circuit.or(broken, circuit.is_undefined(op, x)) }
}

/// For each of `nuw` and `nsw` that is set, whether it is broken.
fn promised(flags: PoisonFlags, is_broken: impl Fn(Signedness) -> Bit) -> impl Iterator<Item = Bit> {
    [(flags.nuw, Unsigned), (flags.nsw, Signed)]
        .into_iter()
        .filter(|&(is_set, _)| is_set)
        .map(move |(_, reading)| is_broken(reading))
}

fn wraps(circuit: &Circuit, op: Op, x: &[&[Bit]], result: &[Bit], reading: Signedness) -> Bit {
    let width = result.len() as u32;
    if op == Op::Mul {
        let exact = circuit.product(x, [reading; 2], 2 * width);
        return differ(circuit, &exact, &resized(&exact[..width as usize], 2 * width, reading));
    }
    // A subtract adds the complement, and borrows where that carries nothing.
    let [a, b, sum] = [x[0], x[1], result].map(|bits| bits[width as usize - 1]);
    let subtracts = Bit::from(op == Op::Sub);
    let b = circuit.xor(b, subtracts);
    match reading {
        Signed => circuit.and(circuit.xor(sum, a), circuit.xor(sum, b)),
        Unsigned => circuit.xor(circuit.carry(a, b, !sum), subtracts),
    }
}

fn differ(circuit: &Circuit, a: &[Bit], b: &[Bit]) -> Bit {
    circuit.test(Predicate::Ne, a, b)
}

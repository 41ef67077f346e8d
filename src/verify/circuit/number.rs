//! Arithmetic out of gates.

use std::iter::repeat;

use super::{Bit, Bits, Circuit};
use crate::lane::{Op, Predicate, Signedness};

pub fn constant(value: u64, width: u32) -> Bits {
    (0..width).map(|bit| Bit::new(0, value.unbounded_shr(bit) & 1 == 1)).collect()
}

/// `bits` truncated or extended to `width`.
pub fn resized(bits: &[Bit], width: u32, signedness: Signedness) -> Bits {
    let fill = if signedness == Signedness::Signed { bits[bits.len() - 1] } else { Bit::ZERO };
    bits.iter().copied().chain(repeat(fill)).take(width as usize).collect()
}

fn is_constant(bits: &[Bit]) -> bool {
    bits.iter().all(|bit| bit.is_constant())
}

impl Circuit {
    /// `op` on numbers of one width: as gates where those show which bits cannot matter, and else as a cell.
    pub fn apply(&self, op: Op, x: &[&[Bit]]) -> Bits {
        let bitwise = |gate: fn(&Circuit, Bit, Bit) -> Bit| x[0].iter().zip(x[1]).map(move |(&a, &b)| gate(self, a, b));
        let less = || self.less(x[0], x[1], op.signedness());
        match op {
            Op::And => bitwise(Circuit::and).collect(),
            Op::Or => bitwise(Circuit::or).collect(),
            Op::Xor => bitwise(Circuit::xor).collect(),
            Op::Add => self.add(x[0], x[1]),
            Op::Sub => self.sub(x[0], x[1]),
            Op::Mul => self.mul(x[0], x[1]),
            Op::Shl | Op::LShr | Op::AShr => self.shift(op, x[0], x[1]),
            Op::Compare(predicate) => vec![self.test(predicate, x[0], x[1])],
            _ if op.is_min_or_max() && self.keeps_whole(x[0], x[1]) => self.cell(op, x),
            Op::UMin | Op::SMin => self.select(less(), x[0], x[1]),
            Op::UMax | Op::SMax => self.select(less(), x[1], x[0]),
            Op::Distance => self.sub(&self.apply(Op::UMax, x), &self.apply(Op::UMin, x)),
            _ if self.keeps_arithmetic => self.spell_out(op, x),
            _ => self.cell(op, x),
        }
    }

    fn keeps_whole(&self, a: &[Bit], b: &[Bit]) -> bool {
        self.keeps_arithmetic && !(is_constant(a) && is_constant(b))
    }

    /// Whether `op` is poison, or undefined, for these operands.
    pub fn is_undefined(&self, op: Op, x: &[&[Bit]]) -> Bit {
        let width = x[0].len() as u32;
        let is_zero = |bits: &[Bit]| !self.any(bits.iter().copied());
        match op {
            Op::Shl | Op::LShr | Op::AShr | Op::UShlSat | Op::SShlSat => {
                self.test(Predicate::Uge, x[1], &constant(width.into(), width))
            }
            Op::UDiv | Op::URem => is_zero(x[1]),
            Op::SDiv | Op::SRem => {
                let (&sign, low) = x[0].split_last().expect("a number has bits");
                let is_minus_one = !self.any(x[1].iter().map(|&bit| !bit));
                self.or(is_zero(x[1]), self.and(self.and(sign, is_zero(low)), is_minus_one))
            }
            _ => Bit::ZERO,
        }
    }

    pub fn any(&self, bits: impl IntoIterator<Item = Bit>) -> Bit {
        bits.into_iter().fold(Bit::ZERO, |any, bit| self.or(any, bit))
    }

    pub fn select(&self, condition: Bit, yes: &[Bit], no: &[Bit]) -> Bits {
        yes.iter().zip(no).map(|(&yes, &no)| self.choose(condition, yes, no)).collect()
    }

    /// The entry at `index`, or `otherwise` past the last.
    pub fn pick(&self, index: &[Bit], entries: &[impl AsRef<[Bit]>], otherwise: &[Bit]) -> Bits {
        let Some((&top, rest)) = index.split_last().filter(|_| !entries.is_empty()) else {
            return entries.first().map_or(otherwise, AsRef::as_ref).to_vec();
        };
        let (lower, upper) = entries.split_at(entries.len().min(1 << rest.len()));
        match top {
            Bit::ZERO => self.pick(rest, lower, otherwise),
            Bit::ONE => self.pick(rest, upper, otherwise),
            _ => self.select(top, &self.pick(rest, upper, otherwise), &self.pick(rest, lower, otherwise)),
        }
    }

    /// All the terms combined by an associative operation, in pairs.
    pub fn reduce(&self, op: Op, terms: &[impl AsRef<[Bit]>]) -> Bits {
        if let [only] = terms {
            return only.as_ref().to_vec();
        }
        let (lower, upper) = terms.split_at(terms.len().next_power_of_two() / 2);
        self.apply(op, &[&self.reduce(op, lower), &self.reduce(op, upper)])
    }

    pub fn add(&self, a: &[Bit], b: &[Bit]) -> Bits {
        if self.keeps_whole(a, b) {
            return self.cell(Op::Add, &[a, b]);
        }
        self.ripple(a, b.iter().copied(), &mut { Bit::ZERO })
    }

    pub fn sub(&self, a: &[Bit], b: &[Bit]) -> Bits {
        if self.keeps_whole(a, b) {
            return self.cell(Op::Sub, &[a, b]);
        }
        self.ripple(a, b.iter().map(|&bit| !bit), &mut { Bit::ONE })
    }

    pub fn mul(&self, a: &[Bit], b: &[Bit]) -> Bits {
        if self.keeps_whole(a, b) {
            return self.cell(Op::Mul, &[a, b]);
        }
        let (a, b) = if is_constant(a) { (b, a) } else { (a, b) };
        let mut product = constant(0, a.len() as u32);
        for (place, &bit) in b.iter().enumerate().filter(|&(_, &bit)| bit != Bit::ZERO) {
            let row: Bits = a[..a.len() - place].iter().map(|&other| self.and(bit, other)).collect();
            let upper = self.add(&product[place..], &row);
            product[place..].copy_from_slice(&upper);
        }
        product
    }

    /// A signed number, held within the limits of `width` bits.
    pub fn saturated(&self, bits: &[Bit], width: u32, signedness: Signedness) -> Bits {
        let (low, is_negative) = (&bits[..width as usize], bits[bits.len() - 1]);
        let fits = self.test(Predicate::Eq, bits, &resized(low, bits.len() as u32, signedness));
        let mut limit = vec![!is_negative; width as usize];
        if signedness == Signedness::Signed {
            limit[width as usize - 1] = is_negative;
        }
        self.select(fits, low, &limit)
    }

    pub fn carry(&self, a: Bit, b: Bit, carry: Bit) -> Bit {
        self.choose(self.xor(a, b), carry, if b.is_constant() { b } else { a })
    }

    /// Adds with a carry in, and leaves the carry out in its place.
    pub fn ripple(&self, a: &[Bit], b: impl Iterator<Item = Bit>, carry: &mut Bit) -> Bits {
        let sum = |(&a, b): (&Bit, Bit)| {
            let sum = self.xor(self.xor(a, b), *carry);
            *carry = self.carry(a, b, *carry);
            sum
        };
        a.iter().zip(b).map(sum).collect()
    }

    fn less(&self, a: &[Bit], b: &[Bit], signedness: Signedness) -> Bit {
        a.iter().zip(b).enumerate().fold(Bit::ZERO, |is_less, (index, (&ours, &theirs))| {
            let is_sign = signedness == Signedness::Signed && index + 1 == a.len();
            if is_sign { self.carry(ours, !theirs, is_less) } else { self.carry(!ours, theirs, is_less) }
        })
    }

    pub fn test(&self, predicate: Predicate, a: &[Bit], b: &[Bit]) -> Bit {
        match predicate {
            Predicate::Ne => self.any(self.apply(Op::Xor, &[a, b])),
            Predicate::Ult => self.less(a, b, Signedness::Unsigned),
            Predicate::Slt => self.less(a, b, Signedness::Signed),
            Predicate::Ugt | Predicate::Sgt => self.test(predicate.swapped(), b, a),
            _ => !self.test(predicate.inverted(), a, b),
        }
    }

    /// A barrel shifter, for amounts below the width.
    fn shift(&self, op: Op, bits: &[Bit], amount: &[Bit]) -> Bits {
        let steps = (0..).map(|step| 1 << step).take_while(|&distance| distance < bits.len());
        steps.zip(amount).filter(|&(_, &moves)| moves != Bit::ZERO).fold(bits.to_vec(), |bits, (distance, &moves)| {
            let moved = match op {
                Op::Shl => [&constant(0, distance as u32), &bits[..bits.len() - distance]].concat(),
                _ => resized(&bits[distance..], bits.len() as u32, op.signedness()),
            };
            self.select(moves, &moved, &bits)
        })
    }
}

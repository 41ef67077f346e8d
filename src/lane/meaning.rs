//! What each operation means for one lane, as in LLVM's LangRef. No recipe uses this.

use super::{Op, Predicate, ones};

impl Op {
    /// The result for operands of `width` bits, or `None` where it is poison or undefined.
    ///
    /// Flags such as `nsw` are not modelled: they only add poison, which the result here refines.
    pub fn evaluate(self, width: u32, operands: &[u64]) -> Option<u64> {
        let signedness = self.signedness();
        let bits = |index: usize| operands.get(index).map_or(0, |operand| operand & ones(width));
        let (a, b) = (signedness.read(bits(0), width), signedness.read(bits(1), width));
        let (least, greatest) = signedness.limits(width);
        let amount = || (bits(1) < width.into()).then(|| bits(1));
        let divisor = || (b != 0 && a / b <= greatest).then_some(b);
        let joined = || u128::from(bits(0)) << width | u128::from(bits(1));
        let turn = || bits(2) % u64::from(width);

        let result = match self {
            Op::And => a & b,
            Op::Or => a | b,
            Op::Xor => a ^ b,
            Op::Add => a + b,
            Op::Sub => a - b,
            Op::Mul => a.wrapping_mul(b),
            Op::UDiv | Op::SDiv => a / divisor()?,
            Op::URem | Op::SRem => a % divisor()?,
            Op::Shl => a << amount()?,
            Op::LShr | Op::AShr => a >> amount()?,
            Op::Compare(predicate) => predicate.holds(a, b).into(),
            Op::Select => bits(if a & 1 == 1 { 1 } else { 2 }).into(),
            Op::UMin | Op::SMin => a.min(b),
            Op::UMax | Op::SMax => a.max(b),
            Op::Abs => a.abs(),
            Op::UAddSat | Op::SAddSat => (a + b).clamp(least, greatest),
            Op::USubSat | Op::SSubSat => (a - b).clamp(least, greatest),
            Op::UShlSat | Op::SShlSat => (a << amount()?).clamp(least, greatest),
            Op::Ctpop => a.count_ones().into(),
            Op::Ctlz => (a.leading_zeros() - (128 - width)).into(),
            Op::Cttz => a.trailing_zeros().min(width).into(),
            Op::BitReverse => (bits(0).reverse_bits() >> (64 - width)).into(),
            Op::Fshl => (joined() << turn() >> width) as i128,
            Op::Fshr => (joined() >> turn()) as i128,
            Op::AverageDown => (a + b) / 2,
            Op::AverageUp => (a + b + 1) / 2,
            Op::Distance => (a - b).abs(),
        };
        Some(result as u64 & ones(width))
    }
}

impl Predicate {
    fn holds(self, a: i128, b: i128) -> bool {
        match self {
            Predicate::Eq => a == b,
            Predicate::Ne => a != b,
            Predicate::Ult | Predicate::Slt => a < b,
            Predicate::Ule | Predicate::Sle => a <= b,
            Predicate::Ugt | Predicate::Sgt => a > b,
            Predicate::Uge | Predicate::Sge => a >= b,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nibbles_follow_the_langref() {
        assert_eq!(Op::UAddSat.evaluate(4, &[8, 8]), Some(15));
        assert_eq!(Op::SAddSat.evaluate(4, &[0xC, 0xB]), Some(8));
        assert_eq!(Op::SShlSat.evaluate(4, &[2, 2]), Some(7));
        assert_eq!(Op::AShr.evaluate(4, &[0xC, 1]), Some(0xE));
        assert_eq!(Op::SRem.evaluate(4, &[0x9, 3]), Some(0xF));
        assert_eq!(Op::Fshl.evaluate(4, &[0b0001, 0b1000, 5]), Some(0b0011));
        assert_eq!(Op::Ctlz.evaluate(4, &[0]), Some(4));
        assert_eq!(Op::Compare(Predicate::Slt).evaluate(4, &[0xC, 0]), Some(1));
    }

    #[test]
    fn over_wide_shifts_and_bad_divisions_have_no_value() {
        assert_eq!(Op::Shl.evaluate(4, &[1, 4]), None);
        assert_eq!(Op::AShr.evaluate(1, &[1, 1]), None);
        assert_eq!(Op::UDiv.evaluate(4, &[1, 0]), None);
        assert_eq!(Op::SRem.evaluate(4, &[8, 15]), None);
    }
}

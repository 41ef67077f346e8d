//! The operations that are otherwise cells, in terms of simpler ones, at any width. A test holds them to
//! [`Op::evaluate`].

use super::{
    Bit, Bits, Circuit,
    number::{constant, resized},
};
use crate::lane::{Op, Predicate, Signedness::Unsigned};

impl Circuit {
    /// The result of an operation that [`Circuit::apply`] has no case for. It is any value where `op` is undefined.
    pub(super) fn spell_out(&self, op: Op, x: &[&[Bit]]) -> Bits {
        let (a, width, signedness) = (x[0], x[x.len() - 1].len() as u32, op.signedness());
        let exact =
            |step: Op, bits: u32| self.apply(step, &[&resized(a, bits, signedness), &resized(x[1], bits, signedness)]);
        let sign = |bits: &[Bit]| bits[bits.len() - 1];
        let magnitude = |bits: &[Bit]| self.negated_if(sign(bits), bits);
        match op {
            Op::Select => self.select(a[0], x[1], x[2]),
            Op::Abs => magnitude(a),
            Op::UAddSat | Op::SAddSat => self.saturated(&exact(Op::Add, width + 2), width, signedness),
            Op::USubSat | Op::SSubSat => self.saturated(&exact(Op::Sub, width + 1), width, signedness),
            Op::UShlSat | Op::SShlSat => {
                let amount = &x[1][..width.next_power_of_two().ilog2() as usize];
                self.saturated(&self.apply(Op::Shl, &[&resized(a, 2 * width, signedness), amount]), width, signedness)
            }
            Op::UDiv => self.divide(a, x[1]).0,
            Op::URem => self.divide(a, x[1]).1,
            Op::SDiv => self.negated_if(self.xor(sign(a), sign(x[1])), &self.divide(&magnitude(a), &magnitude(x[1])).0),
            Op::SRem => self.negated_if(sign(a), &self.divide(&magnitude(a), &magnitude(x[1])).1),
            Op::Ctpop => {
                let ones: Vec<Bits> = a.iter().map(|&bit| resized(&[bit], width.ilog2() + 1, Unsigned)).collect();
                resized(&self.reduce(Op::Add, &ones), width, Unsigned)
            }
            Op::Cttz => self.first_set(a, width),
            Op::Ctlz => self.first_set(&self.apply(Op::BitReverse, x), width),
            Op::BitReverse => a.iter().rev().copied().collect(),
            Op::Fshl | Op::Fshr => {
                let turn = self.divide(x[2], &constant(width.into(), width)).1;
                let (step, start) = if op == Op::Fshl { (Op::Shl, width) } else { (Op::LShr, 0) };
                self.apply(step, &[&[x[1], a].concat(), &turn])[start as usize..][..width as usize].to_vec()
            }
            Op::AverageDown => exact(Op::Add, width + 1).split_off(1),
            Op::AverageUp => self.add(&exact(Op::Add, width + 1), &constant(1, width + 1)).split_off(1),
            _ => unreachable!("`apply` has a case for {op}"),
        }
    }

    /// The place of the first bit that is set, or the number of bits, in `width` bits.
    pub fn first_set(&self, bits: &[Bit], width: u32) -> Bits {
        bits.iter().enumerate().rfold(constant(bits.len() as u64, width), |later, (place, &bit)| {
            self.select(bit, &constant(place as u64, width), &later)
        })
    }

    fn negated_if(&self, condition: Bit, bits: &[Bit]) -> Bits {
        let flipped: Bits = bits.iter().map(|&bit| self.xor(bit, condition)).collect();
        self.add(&flipped, &resized(&[condition], bits.len() as u32, Unsigned))
    }

    /// The unsigned quotient and remainder, by long division.
    fn divide(&self, dividend: &[Bit], divisor: &[Bit]) -> (Bits, Bits) {
        let width = dividend.len() as u32;
        if let Some(shift) = (0..width.min(64)).find(|&shift| divisor == constant(1 << shift, width)) {
            let (low, high) = dividend.split_at(shift as usize);
            return (resized(high, width, Unsigned), resized(low, width, Unsigned));
        }
        let (mut quotient, mut rest) = (constant(0, width), Bits::new());
        for (place, &bit) in dividend.iter().enumerate().rev() {
            rest.insert(0, bit);
            quotient[place] = self.test(Predicate::Uge, &resized(&rest, width, Unsigned), divisor);
            let less = self.ripple(&rest, divisor.iter().map(|&bit| !bit), &mut { Bit::ONE });
            rest = self.select(quotient[place], &less, &rest);
        }
        (quotient, rest)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Gates fold constants, so constant operands give the result itself.
    #[test]
    fn each_spelling_agrees_with_the_evaluator() {
        let circuit = Circuit::keeping_arithmetic();
        for (op, width) in Op::all().flat_map(|op| [1, 2, 3, 4, 5].map(|width| (op, width))) {
            for case in 0..1_u64 << (width * op.arity() as u32).min(12) {
                let values = [case.wrapping_mul(5), case >> width, case >> (2 * width)];
                let operand = |index: usize| constant(values[index], op.operand_width(index, width));
                let operands: Vec<Bits> = (0..op.arity()).map(operand).collect();
                let x: Vec<&[Bit]> = operands.iter().map(Vec::as_slice).collect();
                let expected = op.evaluate(width, &values[..op.arity()]);
                assert_eq!(circuit.is_undefined(op, &x), expected.is_none().into(), "{op} of i{width} {values:?}");
                if let Some(expected) = expected {
                    assert_eq!(
                        circuit.apply(op, &x),
                        constant(expected, op.result_width(width)),
                        "{op} of i{width} {values:?}"
                    );
                }
            }
        }
    }
}

//! Float arithmetic whose flags allow reassociation. It may give any of several results, and two expressions may give
//! the same ones if they are the same sum of products.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::{
    prove::terms::Arithmetic,
    verify::circuit::{Bit, Bits},
};

/// A longer sum is an opaque value.
const MOST_TERMS: usize = 1 << 10;

/// Each product of floats, in rising order of their numbers, and how often it is added. No count is zero.
pub type Sum = BTreeMap<Vec<usize>, i32>;

/// The sums of one format of floats.
#[derive(Default)]
pub struct Regroupings {
    /// By floats whose sign is no inverted gate.
    sums: FxHashMap<Bits, Sum>,
    results: FxHashMap<Sum, Bits>,
}

impl Regroupings {
    /// What an operation computes, unless that is too long.
    pub fn sum(&mut self, arithmetic: Arithmetic, operands: &[Bits]) -> Option<Sum> {
        let x: Vec<Sum> = operands.iter().map(|operand| self.sum_of(operand)).collect();
        match arithmetic {
            Arithmetic::Add => plus(x[0].clone(), &x[1], 1),
            Arithmetic::Subtract => plus(x[0].clone(), &x[1], -1),
            Arithmetic::Multiply => times(&x[0], &x[1]),
            Arithmetic::MultiplyAdd => plus(times(&x[0], &x[1])?, &x[2], 1),
        }
    }

    /// The float that stands for a sum, if it has been met.
    pub fn result(&self, sum: &Sum) -> Option<Bits> {
        self.results.get(sum).cloned()
    }

    /// The float's sign must not be an inverted gate.
    pub fn add(&mut self, sum: Sum, float: &[Bit]) {
        let negated = sum.iter().map(|(product, count)| (product.clone(), -count)).collect();
        self.results.insert(negated, with_sign(float, !float[float.len() - 1]));
        self.results.insert(sum.clone(), float.to_vec());
        self.sums.insert(float.to_vec(), sum);
    }

    fn sum_of(&mut self, float: &[Bit]) -> Sum {
        let sign = float[float.len() - 1];
        let upright = with_sign(float, Bit::new(sign.gate(), false));
        if upright.iter().all(|&bit| bit == Bit::ZERO) {
            return Sum::new();
        }
        if !self.sums.contains_key(&upright) {
            self.add(Sum::from([(vec![self.sums.len()], 1)]), &upright);
        }
        self.sums[&upright]
            .iter()
            .map(|(product, &count)| (product.clone(), if sign.is_inverted() { -count } else { count }))
            .collect()
    }
}

fn with_sign(float: &[Bit], sign: Bit) -> Bits {
    [&float[..float.len() - 1], &[sign]].concat()
}

/// Terms that cancel stay unknown, since an infinity less itself is not zero.
fn plus(mut sum: Sum, other: &Sum, factor: i16) -> Option<Sum> {
    for (product, &count) in other {
        let (total, more) =
            (sum.entry(product.clone()).or_default(), i32::from(i16::try_from(count).ok()?) * i32::from(factor));
        if total.signum() == -more.signum() {
            return None;
        }
        *total = total.checked_add(more)?;
    }
    (sum.len() <= MOST_TERMS).then_some(sum)
}

/// A product with zero stays unknown too.
fn times(a: &Sum, b: &Sum) -> Option<Sum> {
    if a.is_empty() || b.is_empty() {
        return None;
    }
    a.iter().try_fold(Sum::new(), |sum, (ours, &count)| {
        let product = |(theirs, &count): (&Vec<usize>, &i32)| {
            let mut factors = [&ours[..], theirs].concat();
            factors.sort_unstable();
            (factors.len() <= MOST_TERMS).then_some((factors, count))
        };
        plus(sum, &b.iter().map(product).collect::<Option<Sum>>()?, count.try_into().ok()?)
    })
}

//! Polynomials in gates, which are zero or one, so that there are no powers.

use std::collections::{BTreeMap, btree_map::Entry};

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::numbers::Interval;
use crate::verify::circuit::Bit;

/// The most variables whose values are all tried, to bound a group of terms.
const MOST_TRIED: usize = 16;
/// Beyond this, a coefficient may have wrapped, and a sum of them might.
const LARGEST_COEFFICIENT: u128 = 1 << 90;

/// A product of gates, the latest first.
pub type Monomial = SmallVec<[u32; 4]>;

/// Coefficients wrap, which keeps their low bits right. None is zero.
#[derive(Clone, Default)]
pub struct Polynomial(pub BTreeMap<Monomial, i128>);

/// The bounds of groups of terms, by their products as sets of bits and their coefficients.
pub type Bounds = FxHashMap<Vec<(usize, i128)>, Interval>;

pub fn product(a: &[u32], b: &[u32]) -> Monomial {
    let mut gates: Monomial = a.iter().chain(b).copied().collect();
    gates.sort_unstable_by(|a, b| b.cmp(a));
    gates.dedup();
    gates
}

impl Polynomial {
    pub fn of(bit: Bit) -> Polynomial {
        let mut polynomial = Polynomial::default();
        polynomial.add_bit(bit, 1);
        polynomial
    }

    pub fn add(&mut self, monomial: Monomial, coefficient: i128) {
        match self.0.entry(monomial) {
            _ if coefficient == 0 => {}
            Entry::Vacant(entry) => drop(entry.insert(coefficient)),
            Entry::Occupied(mut entry) => match entry.get().wrapping_add(coefficient) {
                0 => drop(entry.remove()),
                total => *entry.get_mut() = total,
            },
        }
    }

    pub fn add_bit(&mut self, bit: Bit, coefficient: i128) {
        if bit.is_inverted() {
            self.add(Monomial::new(), coefficient);
        }
        if !bit.is_constant() {
            let gate = Monomial::from_slice(&[bit.gate() as u32]);
            self.add(gate, if bit.is_inverted() { coefficient.wrapping_neg() } else { coefficient });
        }
    }

    /// Adds `coefficient` times `factor` times `other`.
    pub fn add_multiple(&mut self, other: &Polynomial, factor: &[u32], coefficient: i128) {
        for (monomial, own) in &other.0 {
            self.add(product(factor, monomial), own.wrapping_mul(coefficient));
        }
    }

    pub fn add_product(&mut self, a: &Polynomial, b: &Polynomial, coefficient: i128) {
        for (monomial, own) in &a.0 {
            self.add_multiple(b, monomial, own.wrapping_mul(coefficient));
        }
    }

    /// Bounds on its value. Terms that share gates are bounded together, which is exact where their gates are few.
    pub fn interval(&self, known: &mut Bounds) -> Option<Interval> {
        if self.0.values().any(|coefficient| coefficient.unsigned_abs() > LARGEST_COEFFICIENT) {
            return None;
        }
        let mut leaders = FxHashMap::default();
        for pair in self.0.keys().flat_map(|monomial| monomial.windows(2)) {
            let (a, b) = (leader(&mut leaders, pair[0]), leader(&mut leaders, pair[1]));
            if a != b {
                leaders.insert(a.max(b), a.min(b));
            }
        }
        let mut groups: FxHashMap<Option<u32>, Vec<(&Monomial, i128)>> = FxHashMap::default();
        for (monomial, &coefficient) in &self.0 {
            let group = monomial.first().map(|&gate| leader(&mut leaders, gate));
            groups.entry(group).or_default().push((monomial, coefficient));
        }
        Some(
            groups.values().map(|terms| bound(terms, known)).fold((0, 0), |sum, next| (sum.0 + next.0, sum.1 + next.1)),
        )
    }
}

/// The gate that stands for all those that are joined to this one.
fn leader(leaders: &mut FxHashMap<u32, u32>, gate: u32) -> u32 {
    let last = std::iter::successors(Some(gate), |gate| leaders.get(gate).copied()).last().unwrap_or(gate);
    if last != gate {
        leaders.insert(gate, last);
    }
    last
}

fn bound(terms: &[(&Monomial, i128)], known: &mut Bounds) -> Interval {
    let mut gates: Vec<u32> = terms.iter().flat_map(|(monomial, _)| monomial.iter().copied()).collect();
    gates.sort_unstable();
    gates.dedup();
    if gates.len() > MOST_TRIED {
        return terms.iter().fold((0, 0), |sum, &(_, own)| (sum.0 + own.min(0), sum.1 + own.max(0)));
    }
    let row = |monomial: &Monomial| monomial.iter().map(|gate| 1 << gates.partition_point(|other| other < gate)).sum();
    let shape = terms.iter().map(|&(monomial, coefficient)| (row(monomial), coefficient)).collect();
    *known.entry(shape).or_insert_with_key(|shape| {
        let mut values = vec![0_i128; 1 << gates.len()];
        shape.iter().for_each(|&(row, coefficient)| values[row] = coefficient);
        for variable in (0..gates.len()).map(|variable| 1 << variable) {
            (0..values.len()).filter(|row| row & variable != 0).for_each(|row| values[row] += values[row ^ variable]);
        }
        values.iter().fold((values[0], values[0]), |(least, greatest), &value| (least.min(value), greatest.max(value)))
    })
}

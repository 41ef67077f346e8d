//! Comparing sums as sums of terms.
//!
//! Two trees of adders have nothing in common but their leaves, and a SAT solver cannot match them. As polynomials in
//! the bits of those leaves, they are equal however they were grouped:
//!
//! ```text
//! (q - 8) * y   =   q * y - 8 * y   =   sum of 2^(i+j) q[i] y[j]  -  sum of 2^(j+3) y[j]
//! ```

use std::{collections::BTreeMap, rc::Rc};

use rustc_hash::FxHashMap;

use super::{
    graph::{Function, Graph, inverted_if},
    numbers::{Field, Formula, Linear, Numbers, Term},
    polynomial::{Bounds, Monomial, Polynomial, product},
    slices::Slices,
};
use crate::verify::circuit::{Bit, Gate};

/// The most terms that one comparison may make.
const MOST_STEPS: usize = 1 << 23;
/// A gate whose table has a longer polynomial stands for itself.
const MOST_MONOMIALS: usize = 1 << 12;
/// How many large gates may be opened, for each term that has one. That is enough for a select, but not for an adder.
const OPENINGS: usize = 6;

/// What outlives a comparison.
#[derive(Default)]
pub struct Memory {
    /// The fields that hold all of their number, though its interval does not show that.
    exact: FxHashMap<Field, Option<Rc<Polynomial>>>,
    bounds: Bounds,
}

pub struct Algebra<'a> {
    graph: &'a mut Graph,
    numbers: &'a Numbers,
    memory: &'a mut Memory,
    steps_left: usize,
}

impl<'a> Algebra<'a> {
    pub fn new(graph: &'a mut Graph, numbers: &'a Numbers, memory: &'a mut Memory) -> Algebra<'a> {
        Algebra { graph, numbers, memory, steps_left: MOST_STEPS }
    }

    /// Whether two words are shown to be equal.
    pub fn are_equal(mut self, a: &[Bit], b: &[Bit], slices: &mut Slices) -> bool {
        let (mut difference, width) = (self.numbers.linear(a), a.len() as u32);
        self.numbers.linear(b).0.into_iter().for_each(|(term, coefficient)| difference.add(term, -coefficient));
        self.expand(&difference, width).and_then(|polynomial| self.cancel(polynomial, width, slices)).is_some()
    }

    fn spend(&mut self, steps: usize) -> Option<()> {
        self.steps_left = self.steps_left.checked_sub(steps)?;
        Some(())
    }

    /// A polynomial with the same low `width` bits. Later numbers go first, so what both sides share cancels unopened.
    fn expand(&mut self, sum: &Linear, width: u32) -> Option<Polynomial> {
        let (numbers, mut expansion) = (self.numbers, Expansion::default());
        expansion.add(sum, 1);
        while let Some((field, coefficient)) = expansion.fields.pop_last() {
            // The bits of the field that can reach the result.
            let needed = width.saturating_sub(coefficient.trailing_zeros());
            let number = &numbers.all[field.number];
            if needed == 0 {
                continue;
            } else if needed <= field.width || numbers.is_whole(field) {
                match &number.formula {
                    Formula::Sum(sum) => expansion.add(sum, coefficient),
                    Formula::Product(a, b) => {
                        let (a, b) = (self.expand(a, needed)?, self.expand(b, needed)?);
                        self.spend(a.0.len() * b.0.len())?;
                        expansion.done.add_product(&a, &b, coefficient);
                    }
                }
            } else if let Some(exact) = self.exact(field) {
                expansion.done.add_multiple(&exact, &[], coefficient);
            } else {
                for (place, &bit) in (0..field.width).zip(&number.bits) {
                    let worth = if field.is_signed && place + 1 == field.width { -1 << place } else { 1 << place };
                    expansion.done.add_bit(bit, coefficient.wrapping_mul(worth));
                }
            }
            self.spend(1)?;
        }
        expansion.done.0.retain(|_, coefficient| coefficient.trailing_zeros() < width);
        Some(expansion.done)
    }

    /// A field's value, if the polynomial for its low bits always fits it. Steps on the way to it may have wrapped.
    fn exact(&mut self, field: Field) -> Option<Rc<Polynomial>> {
        if !self.memory.exact.contains_key(&field) {
            let found = self.fitted(field).map(Rc::new);
            self.memory.exact.insert(field, found);
        }
        self.memory.exact[&field].clone()
    }

    fn fitted(&mut self, field: Field) -> Option<Polynomial> {
        let mut rest = self.expand(&Linear(vec![(Term::Field(field), 1)]), field.width)?;
        let mut polynomial = Polynomial::default();
        while let Some((monomial, coefficient)) = rest.0.pop_last() {
            if !self.tabulate(&monomial, coefficient, &mut rest)? {
                polynomial.add(monomial, coefficient);
            }
        }
        let ((least, greatest), limits) = (polynomial.interval(&mut self.memory.bounds)?, field.limits());
        let excess = (least - limits.0) >> field.width << field.width;
        polynomial.add(Monomial::new(), -excess);
        (greatest - excess <= limits.1).then_some(polynomial)
    }

    /// Succeeds if the low bits are always zero. Each step replaces the latest term by earlier ones, so a product of
    /// inputs that comes up has nothing left to cancel it.
    fn cancel(&mut self, mut rest: Polynomial, width: u32, slices: &mut Slices) -> Option<()> {
        let has_large = |monomial: &&Monomial| monomial.iter().any(|&gate| self.graph.is_large(gate as usize));
        let mut openings = OPENINGS * (rest.0.keys().filter(has_large).count() + 2);
        let twins = self.twins(&rest, slices);
        while let Some((monomial, coefficient)) = rest.0.pop_last() {
            if coefficient.trailing_zeros() >= width {
                continue;
            }
            if let Some(place) = monomial.iter().position(|gate| twins.contains_key(gate)) {
                rest.add_multiple(&Polynomial::of(twins[&monomial[place]]), &without(&monomial, place), coefficient);
            } else if !self.tabulate(&monomial, coefficient, &mut rest)? {
                openings = openings.checked_sub(1)?;
                let (place, opened) =
                    (0..).zip(&monomial).find_map(|(place, &gate)| Some((place, self.open(gate)?)))?;
                rest.add_multiple(&opened, &without(&monomial, place), coefficient);
            }
        }
        Some(())
    }

    /// The large gates of a polynomial that equal an earlier one of its gates.
    fn twins(&mut self, polynomial: &Polynomial, slices: &mut Slices) -> FxHashMap<u32, Bit> {
        let mut gates: Vec<u32> = polynomial.0.keys().flatten().copied().collect();
        gates.sort_unstable();
        gates.dedup();
        let (mut first, mut twins) =
            (FxHashMap::from_iter([(self.graph.signature(&[Bit::ZERO]), Bit::ZERO)]), FxHashMap::default());
        for gate in gates {
            let is_inverted = self.graph.samples[gate as usize].at(0);
            let bit = Bit::new(gate as usize, is_inverted);
            let earlier = *first.entry(self.graph.signature(&[bit])).or_insert(bit);
            let may_be_twin =
                earlier != bit && (self.graph.is_large(bit.gate()) || self.graph.is_large(earlier.gate()));
            if may_be_twin && slices.are_plainly_equal(self.graph, &[bit], &[earlier]) {
                twins.insert(gate, inverted_if(earlier, is_inverted));
            }
        }
        twins
    }

    /// Adds the term with one gate replaced by its table's polynomial. Says whether it had such a gate.
    fn tabulate(&mut self, monomial: &Monomial, coefficient: i128, sum: &mut Polynomial) -> Option<bool> {
        for (place, &gate) in monomial.iter().enumerate() {
            let Some(Function { table, support }) = self.graph.function(Bit::new(gate as usize, false)) else {
                continue;
            };
            let terms = self.graph.tables.polynomial(table, support.len());
            if *support == [gate] || terms.len() > MOST_MONOMIALS {
                continue;
            }
            self.spend(terms.len())?;
            let others = without(monomial, place);
            for &(set, own) in terms.iter() {
                let inputs: Monomial =
                    (0..support.len()).filter(|at| set >> at & 1 == 1).map(|at| support[at]).collect();
                sum.add(product(&others, &inputs), coefficient.wrapping_mul(own.into()));
            }
            return Some(true);
        }
        Some(false)
    }

    /// A gate in terms of its operands, unless it is an input.
    fn open(&self, gate: u32) -> Option<Polynomial> {
        let mut opened = Polynomial::default();
        match self.graph.gates[gate as usize] {
            Gate::And(a, b) => opened.add_product(&Polynomial::of(a), &Polynomial::of(b), 1),
            Gate::Xor(a, b) => {
                opened.add_product(&Polynomial::of(a), &Polynomial::of(b), -2);
                [a, b].into_iter().for_each(|bit| opened.add_bit(bit, 1));
            }
            _ => return None,
        }
        Some(opened)
    }
}

/// A sum whose fields are still to be expanded.
#[derive(Default)]
struct Expansion {
    done: Polynomial,
    fields: BTreeMap<Field, i128>,
}

impl Expansion {
    fn add(&mut self, sum: &Linear, factor: i128) {
        for &(term, own) in &sum.0 {
            let coefficient = own.wrapping_mul(factor);
            match term {
                Term::One => self.done.add_bit(Bit::ONE, coefficient),
                Term::Gate(gate) => self.done.add_bit(Bit::new(gate, false), coefficient),
                Term::Field(field) => {
                    let total = self.fields.entry(field).or_default();
                    *total = total.wrapping_add(coefficient);
                }
            }
        }
    }
}

fn without(monomial: &Monomial, place: usize) -> Monomial {
    let mut others = monomial.clone();
    others.remove(place);
    others
}

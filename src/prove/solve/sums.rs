//! Adds, subtracts and multiplies: as gates, as numbers, and as the same gates wherever algebra shows them equal.

use std::{ops::Range, rc::Rc};

use rustc_hash::FxHashMap;

use super::{
    algebra::{Algebra, Memory},
    factors::Factors,
    graph::Graph,
    numbers::{Addend, Formula, Linear, Number, Numbers, WIDEST, contains, fewest_bits},
    slices::Slices,
};
use crate::{
    lane::{
        Op,
        Signedness::{self, Unsigned},
    },
    verify::circuit::{Bit, Bits, constant, resized},
};

/// A constant factor with no more ones than this is taken as a sum of shifts, which may gather several fields.
const MOST_ROWS: usize = 16;
/// A bit whose samples are nearly all alike looks like too many others.
const FEWEST_ODD_SAMPLES: u32 = 12;

/// A word to add, or to subtract if the flag is set.
type Row = (Bits, bool);

/// A result, and the formula for each of its fields.
struct Outcome {
    word: Bits,
    fields: Vec<(Range<usize>, Formula)>,
}

/// A result, and the place of one of its bits.
type BitOfResult = (Rc<[Bit]>, usize);

#[derive(Default)]
pub struct Sums {
    numbers: Numbers,
    memory: Memory,
    factors: Factors,
    /// Earlier results, by the signature of one of their bits.
    results: FxHashMap<u64, Vec<BitOfResult>>,
}

impl Sums {
    pub fn apply(&mut self, graph: &mut Graph, slices: &mut Slices, op: Op, a: &[Bit], b: &[Bit]) -> Bits {
        let first_new = graph.gates.len();
        let mut outcome = match op {
            Op::Mul => self.product(graph, a, b),
            _ => self.sum(graph, &[(a.to_vec(), false), (b.to_vec(), op == Op::Sub)]),
        };
        if op == Op::Mul && !is_constant(a) && !is_constant(b) {
            self.factors.share(a, b, &mut outcome.word);
        }
        self.record(&outcome);
        if self.merge(graph, slices, &mut outcome, first_new) {
            self.record(&outcome);
        }
        let word: Rc<[Bit]> = outcome.word.as_slice().into();
        for place in outcome.fields.iter().flat_map(|(places, _)| places.clone()) {
            if word[place].gate() >= first_new && is_telling(graph, word[place]) {
                self.results.entry(graph.signature(&[word[place]])).or_default().push((word.clone(), place));
            }
        }
        outcome.word
    }

    /// Whether algebra shows two words to be equal.
    pub fn are_equal(&mut self, graph: &mut Graph, slices: &mut Slices, a: &[Bit], b: &[Bit]) -> bool {
        a.len() <= WIDEST && Algebra::new(graph, &self.numbers, &mut self.memory).are_equal(a, b, slices)
    }

    fn record(&mut self, Outcome { word, fields }: &Outcome) {
        for (places, formula) in fields {
            let (bits, interval) = (word[places.clone()].to_vec(), self.numbers.interval(formula));
            self.numbers.add(Number { bits, formula: formula.clone(), interval });
        }
    }

    /// Adds field by field. A field ends wherever the ranges of the numbers below show that nothing is carried.
    fn sum(&self, graph: &mut Graph, rows: &[Row]) -> Outcome {
        let width = rows[0].0.len();
        if width > WIDEST {
            return Outcome { word: add_up(graph, rows, 0..width), fields: Vec::new() };
        }
        let mut addends: Vec<Addend> = Vec::new();
        for (row, subtracts) in rows {
            let signed =
                |addend: Addend| Addend { coefficient: addend.coefficient * if *subtracts { -1 } else { 1 }, ..addend };
            addends.extend(self.numbers.addends(row).into_iter().map(signed));
        }
        addends.sort_by_key(|addend| addend.places.start);

        let mut outcome = Outcome { word: Bits::new(), fields: Vec::new() };
        let (mut addends, mut sum, mut reach) = (addends.into_iter().peekable(), Linear::default(), 0);
        for end in 1..=width {
            let start = outcome.word.len();
            while let Some(addend) = addends.next_if(|addend| addend.places.start < end) {
                sum.add(addend.term, addend.coefficient << (addend.places.start - start));
                reach = reach.max(addend.places.end);
            }
            let fits = || contains(Unsigned.limits((end - start) as u32), self.numbers.interval_of_sum(&sum));
            if end == width || reach <= end && fits() {
                // The top field may wrap, so it may hold a negative number.
                let sum = std::mem::take(&mut sum);
                let formula = Formula::Sum(if end == width { sum.modulo(end - start) } else { sum });
                let (used, signedness) = self.used_bits(&formula, end - start);
                let bits = add_up(graph, rows, start..start + used);
                outcome.word.extend(resized(&bits, (end - start) as u32, signedness));
                let is_copy = rows.iter().any(|(row, _)| row[start..end] == outcome.word[start..]);
                if used > 1 && !is_copy {
                    outcome.fields.push((start..start + used, formula));
                }
            }
        }
        outcome
    }

    fn product(&self, graph: &mut Graph, a: &[Bit], b: &[Bit]) -> Outcome {
        let width = a.len();
        let (a, b) = if is_constant(a) { (b, a) } else { (a, b) };
        let ones: Vec<usize> = (0..width).filter(|&place| b[place] != Bit::ZERO).collect();
        if is_constant(b) && (1..=MOST_ROWS).contains(&ones.len()) && b[width - 1] == Bit::ZERO {
            let shifted = |&by: &usize| ([&constant(0, by as u32), &a[..width - by]].concat(), false);
            return self.sum(graph, &ones.iter().map(shifted).collect::<Vec<Row>>());
        }
        let [below_a, below_b] = [a, b].map(|word| word.iter().take_while(|&&bit| bit == Bit::ZERO).count());
        let zeros = below_a + below_b;
        if zeros >= width || width > WIDEST {
            return Outcome { word: graph.multiply(a, b), fields: Vec::new() };
        }
        let (a, b) = (&a[below_a..][..width - zeros], &b[below_b..][..width - zeros]);
        let formula = Formula::Product(self.numbers.linear(a), self.numbers.linear(b));
        let (used, signedness) = self.used_bits(&formula, width - zeros);
        // The factor with fewer distinct bits makes fewer rows. Either order of the operands then gives the same gates.
        let rank = |word: &[Bit]| (word.chunk_by(Bit::eq).count(), word.to_vec());
        let (a, b) = if rank(a) < rank(b) { (b, a) } else { (a, b) };
        let bits = resized(&graph.multiply(&a[..used], &b[..used]), (width - zeros) as u32, signedness);
        Outcome { word: [constant(0, zeros as u32), bits].concat(), fields: vec![(zeros..zeros + used, formula)] }
    }

    /// How many bits of a field have to be computed, and how the rest follow from those.
    fn used_bits(&self, formula: &Formula, width: usize) -> (usize, Signedness) {
        fewest_bits(self.numbers.interval(formula), width).unwrap_or((width, Unsigned))
    }

    /// Replaces each large field by an earlier result that is equal to it. Says whether there was one.
    fn merge(&mut self, graph: &mut Graph, slices: &mut Slices, outcome: &mut Outcome, first_new: usize) -> bool {
        let (word, mut has_changed) = (&mut outcome.word, false);
        for (places, _) in outcome.fields.iter().rev() {
            let is_new = |bit: Bit| bit.gate() >= first_new && graph.is_large(bit.gate()) && is_telling(graph, bit);
            let mut keys = places.clone().rev().filter(|&place| is_new(word[place]));
            let Some((run, earlier)) = keys.find_map(|place| self.lookalike(graph, word, place, places)) else {
                continue;
            };
            if self.are_equal(graph, slices, &word[run.clone()], &earlier) {
                word[run].copy_from_slice(&earlier);
                has_changed = true;
            }
        }
        has_changed
    }

    /// The longest run around `place` that has the samples of a run in an earlier result, and that result's bits. On
    /// each side it must reach the end of the field or of that result: many sums have their low or high bits in common.
    fn lookalike(
        &self,
        graph: &Graph,
        word: &[Bit],
        place: usize,
        field: &Range<usize>,
    ) -> Option<(Range<usize>, Bits)> {
        let agree = |&(&ours, &theirs): &(&Bit, &Bit)| graph.sample(ours) == graph.sample(theirs);
        let runs = self.results.get(&graph.signature(&[word[place]]))?.iter().filter_map(|(earlier, at)| {
            let above = word[place..].iter().zip(&earlier[*at..]).take_while(agree).count();
            let below = word[..place].iter().rev().zip(earlier[..*at].iter().rev()).take_while(agree).count();
            let is_complete = (place + above >= field.end || at + above == earlier.len())
                && (place - below <= field.start || below == *at);
            is_complete.then(|| (place - below..place + above, &earlier[at - below..at + above]))
        });
        runs.rev().max_by_key(|(run, _)| run.len()).map(|(run, bits)| (run, bits.to_vec()))
    }
}

fn is_constant(word: &[Bit]) -> bool {
    word.iter().all(|bit| bit.is_constant())
}

fn add_up(graph: &mut Graph, rows: &[Row], places: Range<usize>) -> Bits {
    let mut sum = constant(0, places.len() as u32);
    rows.iter().for_each(|(row, subtracts)| graph.add_to(&mut sum, &row[places.clone()], *subtracts));
    sum
}

fn is_telling(graph: &Graph, bit: Bit) -> bool {
    let ones = |bit: Bit| graph.sample(bit).0.iter().map(|part| part.count_ones()).sum::<u32>();
    ones(bit).min(ones(!bit)) >= FEWEST_ODD_SAMPLES
}

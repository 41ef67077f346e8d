//! What the words of the graph are worth as integers.
//!
//! Each field that an add or a multiply makes is a [`Number`]: its bits are the low bits of a formula over earlier
//! numbers and single bits. Moves and masks keep a field's bits together, so it is recognized wherever it turns up.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::{
    lane::Signedness::{self, Signed, Unsigned},
    verify::circuit::{Bit, Bits},
};

/// The widest word that is read as an integer.
pub const WIDEST: usize = 64;

/// The least and the greatest value.
pub type Interval = (i128, i128);

/// The integer that the low bits of a number stand for.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Field {
    pub number: usize,
    pub width: u32,
    pub is_signed: bool,
}

impl Field {
    pub fn limits(self) -> Interval {
        if self.is_signed { Signed } else { Unsigned }.limits(self.width)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Term {
    One,
    Gate(usize),
    Field(Field),
}

/// A sum of terms, each with its coefficient.
#[derive(Clone, Default)]
pub struct Linear(pub Vec<(Term, i128)>);

impl Linear {
    pub fn add(&mut self, term: Term, coefficient: i128) {
        match self.0.iter_mut().rfind(|(known, _)| *known == term) {
            Some((_, total)) => *total += coefficient,
            None => self.0.push((term, coefficient)),
        }
    }

    /// The sum with the smallest coefficients that has the same low bits. Copies of a sign become one negative term.
    pub fn modulo(mut self, width: usize) -> Linear {
        self.0.retain_mut(|(_, coefficient)| {
            if coefficient.abs() > 1 << (width - 1) {
                *coefficient = *coefficient << (128 - width) >> (128 - width);
            }
            *coefficient != 0
        });
        self
    }
}

#[derive(Clone)]
pub enum Formula {
    Sum(Linear),
    Product(Linear, Linear),
}

pub struct Number {
    /// The low bits of the formula's value.
    pub bits: Bits,
    pub formula: Formula,
    /// Holds the formula's value.
    pub interval: Interval,
}

/// A part of a word's unsigned value: the term, times its coefficient, times two to the power `places.start`.
pub struct Addend {
    /// The bits that it accounts for.
    pub places: Range<usize>,
    pub term: Term,
    pub coefficient: i128,
}

#[derive(Default)]
pub struct Numbers {
    /// Each number follows those that its formula names.
    pub all: Vec<Number>,
    /// By their first bit that is no constant, each with that bit's place.
    by_first_bit: FxHashMap<Bit, Vec<(usize, usize)>>,
}

impl Numbers {
    pub fn add(&mut self, number: Number) {
        let Some(first) = number.bits.iter().position(|bit| !bit.is_constant()) else { return };
        let alike = self.by_first_bit.entry(number.bits[first]).or_default();
        if !alike.iter().any(|&(known, _)| self.all[known].bits == number.bits) {
            alike.push((self.all.len(), first));
            self.all.push(number);
        }
    }

    /// Splits a word into the numbers that lie in it, and single bits.
    pub fn addends(&self, word: &[Bit]) -> Vec<Addend> {
        let (mut addends, mut place) = (Vec::new(), 0);
        while place < word.len() {
            let Some((number, places)) = self.longest_at(word, place) else {
                add_bit(&mut addends, word[place], place..place + 1, 1);
                place += 1;
                continue;
            };
            let (Number { bits, interval, .. }, top) = (&self.all[number], word[places.end - 1]);
            let is_extended = !top.is_constant() && word.get(places.end) == Some(&top);
            let is_signed = is_extended || interval.0 < 0 && contains(Signed.limits(places.len() as u32), *interval);
            let field = Field { number, width: places.len() as u32, is_signed };
            addends.push(Addend { places: places.clone(), term: Term::Field(field), coefficient: 1 });
            if is_signed {
                add_bit(&mut addends, top, places.clone(), 1 << places.len());
            }
            // The number's constant low bits are no part of the word, or have been counted.
            for (low, &bit) in bits[..place - places.start].iter().enumerate() {
                add_bit(&mut addends, bit, places.clone(), -1 << low);
            }
            place = places.end;
        }
        addends
    }

    /// A sum that has the word as its low bits.
    pub fn linear(&self, word: &[Bit]) -> Linear {
        let mut sum = Linear::default();
        self.addends(word).iter().for_each(|addend| sum.add(addend.term, addend.coefficient << addend.places.start));
        sum.modulo(word.len())
    }

    /// Whether a field is known to hold all of its number.
    pub fn is_whole(&self, field: Field) -> bool {
        contains(field.limits(), self.all[field.number].interval)
    }

    pub fn interval(&self, formula: &Formula) -> Interval {
        match formula {
            Formula::Sum(sum) => self.interval_of_sum(sum),
            Formula::Product(a, b) => times(self.interval_of_sum(a), self.interval_of_sum(b)),
        }
    }

    pub fn interval_of_sum(&self, sum: &Linear) -> Interval {
        let (mut least, mut greatest) = (0_i128, 0_i128);
        for &(term, coefficient) in &sum.0 {
            let values = match term {
                Term::One => (1, 1),
                Term::Gate(_) => (0, 1),
                Term::Field(field) if self.is_whole(field) => self.all[field.number].interval,
                Term::Field(field) => field.limits(),
            };
            let (low, high) = times(values, (coefficient, coefficient));
            (least, greatest) = (least + low, greatest + high);
        }
        (least, greatest)
    }

    /// The number of which the most bits lie here, and their places. One bit alone says too little.
    fn longest_at(&self, word: &[Bit], place: usize) -> Option<(usize, Range<usize>)> {
        let fitting = self.by_first_bit.get(&word[place])?.iter().filter(|&&(_, first)| first <= place);
        let matches = fitting.map(|&(number, first)| {
            let bits = &self.all[number].bits[first..];
            let length = bits.iter().zip(&word[place..]).take_while(|(ours, theirs)| ours == theirs).count();
            ((length, length == bits.len()), number, place - first..place + length)
        });
        let ((length, is_all), number, places) = matches.rev().max_by_key(|(rank, ..)| *rank)?;
        (length > 1 || is_all).then_some((number, places))
    }
}

fn add_bit(addends: &mut Vec<Addend>, bit: Bit, places: Range<usize>, coefficient: i128) {
    if bit.is_inverted() {
        addends.push(Addend { places: places.clone(), term: Term::One, coefficient });
    }
    if !bit.is_constant() {
        let coefficient = if bit.is_inverted() { -coefficient } else { coefficient };
        addends.push(Addend { places, term: Term::Gate(bit.gate()), coefficient });
    }
}

pub fn contains(outer: Interval, inner: Interval) -> bool {
    outer.0 <= inner.0 && inner.1 <= outer.1
}

/// The fewest bits, below `most`, that hold every value of an interval.
pub fn fewest_bits(interval: Interval, most: usize) -> Option<(usize, Signedness)> {
    let signedness = if interval.0 < 0 { Signed } else { Unsigned };
    (1..most).find(|&width| contains(signedness.limits(width as u32), interval)).map(|width| (width, signedness))
}

/// Where that is beyond all words, it is cut off at a size that can still be added up.
fn times(a: Interval, b: Interval) -> Interval {
    const VAST: i128 = 1 << 100;
    let corners = [(a.0, b.0), (a.0, b.1), (a.1, b.0), (a.1, b.1)].map(|(a, b)| a.saturating_mul(b));
    let (least, greatest) = corners.iter().fold((i128::MAX, i128::MIN), |(low, high), &c| (low.min(c), high.max(c)));
    if contains((-VAST, VAST), (least, greatest)) { (least, greatest) } else { (-VAST, VAST) }
}

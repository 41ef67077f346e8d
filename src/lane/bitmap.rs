//! Where each bit of a vector comes from.
//!
//! Bitcasts, shuffles, extensions, truncations and constant shifts only move bits, so any chain of them is one map.
//! A vector's bits are numbered as in the integer that it would be bitcast to.

use std::{fmt, rc::Rc};

/// One bit of one operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Address {
    pub operand: u32,
    pub bit: u32,
}

impl Address {
    pub fn new(operand: u32, bit: u32) -> Address {
        Address { operand, bit }
    }

    pub fn plus(self, bits: u32) -> Address {
        Address { bit: self.bit + bits, ..self }
    }
}

/// Neighbouring bits that stay neighbours, or zeros.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Run {
    pub to: u32,
    pub length: u32,
    /// `None` for zeros.
    pub from: Option<Address>,
}

/// The source of every bit of a result, in runs that are as long as they can be. So equal maps are equal values.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct BitMap(Rc<[Run]>);

/// A map in which each bit of a result bit's index is one bit of its source's index, as in any transpose or interleave
/// of a power of two bits.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct IndexMap {
    /// For each bit of the result's index, the bit of the source's that it is.
    pub index_bits: Vec<u32>,
    /// The source of result bit 0. Its ones are the index bits that are complemented, or fixed at one.
    pub first: u32,
}

impl IndexMap {
    pub fn source(&self, bit: u32) -> u32 {
        (0..).zip(&self.index_bits).fold(self.first, |source, (own, other)| source ^ (bit >> own & 1) << other)
    }
}

/// Collects runs, each given as its source and its length, from the least significant on.
impl FromIterator<(Option<Address>, u32)> for BitMap {
    fn from_iter<I: IntoIterator<Item = (Option<Address>, u32)>>(parts: I) -> BitMap {
        let (mut runs, mut to) = (Vec::<Run>::new(), 0);
        for (from, length) in parts.into_iter().filter(|&(_, length)| length > 0) {
            match runs.last_mut() {
                Some(last) if last.from.map(|start| start.plus(last.length)) == from => last.length += length,
                _ => runs.push(Run { to, length, from }),
            }
            to += length;
        }
        BitMap(runs.into())
    }
}

impl BitMap {
    /// `length` bits from `start` on, as they are.
    pub fn copy(start: Address, length: u32) -> BitMap {
        BitMap::from_iter([(Some(start), length)])
    }

    pub fn runs(&self) -> &[Run] {
        &self.0
    }

    /// How many bits the result has.
    pub fn bits(&self) -> u32 {
        self.0.last().map_or(0, |last| last.to + last.length)
    }

    /// The sources and the lengths of the runs in `length` bits from `start` on.
    pub fn part(&self, start: u32, length: u32) -> impl Iterator<Item = (Option<Address>, u32)> {
        let (end, first) = (start + length, self.0.partition_point(|run| run.to + run.length <= start));
        self.0[first..].iter().take_while(move |run| run.to < end).map(move |run| {
            let skipped = start.saturating_sub(run.to);
            (run.from.map(|from| from.plus(skipped)), (run.to + run.length).min(end) - run.to - skipped)
        })
    }

    /// The source of one bit, unless it is zero.
    pub fn source(&self, bit: u32) -> Option<Address> {
        self.part(bit, 1).next()?.0
    }

    /// This map applied to operands that are themselves these maps of other operands.
    pub fn after(&self, operands: &[BitMap]) -> BitMap {
        let mut parts = Vec::new();
        for run in self.runs() {
            match run.from {
                Some(from) => parts.extend(operands[from.operand as usize].part(from.bit, run.length)),
                None => parts.push((None, run.length)),
            }
        }
        parts.into_iter().collect()
    }

    /// The same map, with each run starting where `moved` says.
    pub fn readdressed(&self, moved: impl Fn(Address) -> Address) -> BitMap {
        self.runs().iter().map(|run| (run.from.map(&moved), run.length)).collect()
    }

    /// The bits of both maps, unless they give one bit different sources.
    pub fn union(&self, other: &BitMap) -> Option<BitMap> {
        let mut parts = Vec::new();
        for run in self.runs() {
            match run.from {
                None => parts.extend(other.part(run.to, run.length)),
                Some(_) if other.part(run.to, run.length).any(|(from, _)| from.is_some()) => return None,
                from => parts.push((from, run.length)),
            }
        }
        Some(parts.into_iter().collect())
    }

    /// This as a map of indices, if it is one, into operands of `operand_bits` each that follow one another.
    pub fn as_index_map(&self, operand_bits: u32) -> Option<IndexMap> {
        let index = |from: Address| from.operand * operand_bits + from.bit;
        if !self.bits().is_power_of_two() || !operand_bits.is_power_of_two() {
            return None;
        }
        let first = index(self.source(0)?);
        let mut index_bits = Vec::new();
        for own in 0..self.bits().ilog2() {
            let change = index(self.source(1 << own)?) ^ first;
            if !change.is_power_of_two() || index_bits.contains(&change.ilog2()) {
                return None;
            }
            index_bits.push(change.ilog2());
        }
        let map = IndexMap { index_bits, first };
        let agrees = |run: &Run| {
            run.from.is_some_and(|from| (0..run.length).all(|bit| map.source(run.to + bit) == index(from) + bit))
        };
        self.runs().iter().all(agrees).then_some(map)
    }
}

/// The first few runs, such as `a[4..8] 0*4 a[0..4] ...`.
impl fmt::Display for BitMap {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        const MOST_SHOWN: usize = 6;
        let show = |&Run { length, from, .. }: &Run| match from {
            Some(Address { operand, bit }) => format!("{}[{bit}..{}]", char::from(b'a' + operand as u8), bit + length),
            None => format!("0*{length}"),
        };
        let rest = (self.0.len() > MOST_SHOWN).then(|| "...".to_owned());
        formatter.write_str(&self.0.iter().take(MOST_SHOWN).map(show).chain(rest).collect::<Vec<_>>().join(" "))
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    const BITS: u32 = 64;

    fn maps() -> impl Strategy<Value = BitMap> {
        let run = (prop::option::weighted(0.7, (0..2_u32, 0..BITS - 8)), 1..9_u32);
        prop::collection::vec(run, BITS as usize).prop_map(|runs| {
            let starts = |(from, length): (Option<(u32, u32)>, u32)| (from.map(|(a, b)| Address::new(a, b)), length);
            runs.into_iter().map(starts).collect::<BitMap>().part(0, BITS).collect()
        })
    }

    fn apply(map: &BitMap, operands: [u64; 2]) -> u64 {
        let bit = |to: u32| map.source(to).map_or(0, |from| operands[from.operand as usize] >> from.bit & 1);
        (0..BITS).map(|to| bit(to) << to).sum()
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn a_composed_map_does_what_its_parts_do(outer in maps(), a in maps(), b in maps(), operands: [u64; 2]) {
            let steps = apply(&outer, [apply(&a, operands), apply(&b, operands)]);
            prop_assert_eq!(apply(&outer.after(&[a, b]), operands), steps);
        }
    }

    #[test]
    fn a_transpose_exchanges_the_halves_of_the_index() {
        let each =
            |source: fn(u32) -> u32| (0..16).map(|to| (Some(Address::new(0, source(to))), 1)).collect::<BitMap>();
        let transpose = each(|to| (to % 4 * 4 + to / 4) ^ 1).as_index_map(16);
        assert_eq!(transpose, Some(IndexMap { index_bits: vec![2, 3, 0, 1], first: 1 }));
        assert_eq!(each(|to| if to == 15 { 0 } else { to }).as_index_map(16), None);
    }
}

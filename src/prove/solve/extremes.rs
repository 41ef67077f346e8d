//! Minima and maxima, as the same gates in whatever order they were taken.
//!
//! The top bits of a maximum are the maximum of its operands' top bits. So each bit is named by the set of *prefixes*
//! that it is the last bit of the greatest of, and what lies below a field does not matter.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::graph::{Graph, inverted_if};
use crate::{
    lane::{Op, Signedness},
    verify::circuit::{Bit, Bits},
};

/// The unsigned number that the top bits of a word make.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Prefix(usize);

const ZERO: Prefix = Prefix(0);

#[derive(Default)]
pub struct Extremes {
    /// Twice a prefix, plus a bit.
    prefixes: FxHashMap<(Prefix, Bit), Prefix>,
    /// What a prefix is the greatest of.
    members: FxHashMap<Prefix, Rc<[Prefix]>>,
    last_bits: FxHashMap<Rc<[Prefix]>, Bit>,
}

impl Extremes {
    /// Flipping a sign makes the order unsigned, and flipping all bits reverses it.
    pub fn apply(&mut self, graph: &mut Graph, op: Op, a: &[Bit], b: &[Bit]) -> Bits {
        let (is_minimum, is_signed) = (matches!(op, Op::UMin | Op::SMin), op.signedness() == Signedness::Signed);
        let flip = |(depth, &bit): (usize, &Bit)| inverted_if(bit, is_minimum != (is_signed && depth == 0));
        let [a, b] = [a, b].map(|word| word.iter().rev().enumerate().map(flip).collect::<Bits>());
        self.greatest(graph, &a, &b).iter().enumerate().map(flip).rev().collect()
    }

    /// All words have their top bit first.
    fn greatest(&mut self, graph: &mut Graph, a: &[Bit], b: &[Bit]) -> Bits {
        if let Some((_, other)) = [(a, b), (b, a)].iter().find(|(word, _)| word.iter().all(|&bit| bit == Bit::ZERO)) {
            return other.to_vec();
        }
        // Extensions decide nothing: constants that both start with, and copies of the first other bit.
        let first = a.iter().zip(b).take_while(|&(a, b)| a == b && a.is_constant()).count();
        let is_copy = |at: usize, flipped| [a, b].iter().all(|word| word[at] == inverted_if(word[first], flipped));
        let (mut result, mut prefixes, mut has_lost) = (a[..first].to_vec(), [ZERO; 3], [Bit::ZERO; 2]);
        let mut is_leading = true;
        for at in first..a.len() {
            if let Some(flipped) =
                [false, true].into_iter().find(|&flipped| is_leading && at > first && is_copy(at, flipped))
            {
                result.push(inverted_if(result[first], flipped));
                continue;
            }
            is_leading = at == first;
            (prefixes[0], prefixes[1]) = (self.extend(prefixes[0], a[at]), self.extend(prefixes[1], b[at]));
            let members = self.union(prefixes[0], prefixes[1]);
            let bit = *self.last_bits.entry(members.clone()).or_insert_with(|| {
                let (ours, theirs) = (graph.and(a[at], !has_lost[0]), graph.and(b[at], !has_lost[1]));
                graph.or(ours, theirs)
            });
            for (has_lost, own) in has_lost.iter_mut().zip([a[at], b[at]]) {
                let loses = graph.and(bit, !own);
                *has_lost = graph.or(*has_lost, loses);
            }
            prefixes[2] = self.extend(prefixes[2], bit);
            self.members.entry(prefixes[2]).or_insert(members);
            result.push(bit);
        }
        result
    }

    fn extend(&mut self, prefix: Prefix, bit: Bit) -> Prefix {
        let next = Prefix(self.prefixes.len() + 1);
        if (prefix, bit) == (ZERO, Bit::ZERO) { ZERO } else { *self.prefixes.entry((prefix, bit)).or_insert(next) }
    }

    fn union(&self, a: Prefix, b: Prefix) -> Rc<[Prefix]> {
        let mut members = Vec::new();
        for prefix in [a, b].iter().filter(|&&prefix| prefix != ZERO) {
            members.extend_from_slice(self.members.get(prefix).map_or(std::slice::from_ref(prefix), |known| known));
        }
        members.sort();
        members.dedup();
        members.into()
    }
}

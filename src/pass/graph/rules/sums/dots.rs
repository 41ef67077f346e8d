//! Dot products of groups of neighbouring lanes, in terms of those that the target's instructions do exactly.
//!
//! `pmaddubsw` takes one unsigned factor, so a signed weight becomes a difference of two that are unsigned:
//!
//! ```text
//! %w = sub %nibbles, 8           =>    %p = sub (dot.us %nibbles, %a), (dot.us 8, %a)
//! %p = dot.ss %w, %a
//! ```

use super::{
    pieces::{Piece, SUM_BITS},
    products::Numbers,
};
use crate::{
    lane::{
        Op, Shape,
        Signedness::{Signed, Unsigned},
    },
    pass::graph::{
        Expr, LaneGraph, Node, NodeId,
        range::{contains, product},
    },
    recipe::Job,
    target::Capability,
};

impl LaneGraph {
    /// The data of a piece as two vectors of `width` bits, of which the first has the smaller range.
    fn factors_in(&mut self, piece: &Piece, width: u32) -> Option<[Numbers; 2]> {
        let mut factors = match piece.data[..] {
            [only] => {
                let only = self.factor_in(only, width)?;
                [(self.constant(self[only.0].shape, [1]), Unsigned), only]
            }
            [a, b] => [self.factor_in(a, width)?, self.factor_in(b, width)?],
            _ => return None,
        };
        factors.sort_by_key(|&(vector, _)| self[vector].range.size());
        Some(factors)
    }

    pub(super) fn byte_factors(&mut self, piece: &Piece) -> Option<[Numbers; 2]> {
        self.factors_in(piece, 8)
    }

    /// The exact sums of pairs of a piece's products, in signed halfwords, if they fit those. It ignores the scales.
    pub(super) fn pair_sums(&mut self, piece: &Piece) -> Option<NodeId> {
        let factors = self.byte_factors(piece)?;
        self.pairs(factors)
    }

    fn pairs(&mut self, [a, b]: [Numbers; 2]) -> Option<NodeId> {
        let (least, greatest) = product(self.bounds(a.0, a.1), self.bounds(b.0, b.1));
        self.dot([a, b], 2).filter(|_| contains(Signed.limits(16), (2 * least, 2 * greatest)))
    }

    /// The sums of a piece's products in words, each of as many as the word holds factors. It ignores the scales.
    pub(super) fn word_sums(&mut self, piece: &Piece, largest_group: u32) -> Option<NodeId> {
        if self.target.has_word_dots() {
            return self.chained_sums(piece, largest_group);
        }
        let bytes = self.byte_factors(piece).filter(|_| largest_group >= 4).and_then(|bytes| self.dot(bytes, 4));
        bytes.or_else(|| self.factors_in(piece, 16).and_then(|halfwords| self.dot(halfwords, 2)))
    }

    fn dot(&mut self, [a, b]: [Numbers; 2], group: u32) -> Option<NodeId> {
        let Shape { lanes, width } = self[a.0].shape;
        let shape = Shape::new(lanes / group, width * group);
        lanes.is_multiple_of(group).then(|| self.apply(Job::Dot(a.1, b.1), &[a.0, b.0], shape))
    }

    /// The sums of pairs of signed halfwords, in words.
    pub(super) fn widened_pairs(&mut self, halfwords: NodeId) -> NodeId {
        let shape = self[halfwords].shape;
        let ones = self.constant(shape, [1]);
        self.exactly(Job::Dot(Signed, Signed), &[halfwords, ones], Shape::new(shape.lanes / 2, SUM_BITS))
    }

    pub(in super::super) fn split_dot(&mut self, node: &mut Node, job: &Job, operands: &[NodeId]) {
        let (&Job::Dot(first, second), 8) = (job, self[operands[0]].shape.width) else { return };
        let (weights, other) = ((operands[0], first), (operands[1], second));
        if node.shape.width == SUM_BITS
            && let Some(pairs) = self.pairs([weights, other])
        {
            node.add(Expr::Copy(self.widened_pairs(pairs)));
        }
        let (instruction, greatest) = match node.shape.width {
            // Beyond this, a pair of products may saturate.
            16 => (Capability::MultiplyAddBytes, i8::MAX.into()),
            _ => (Capability::MixedDot, u8::MAX.into()),
        };
        if !self.target.has(instruction) || first == Unsigned || second == Unsigned {
            return;
        }
        for parts in self.differences(weights.0, greatest) {
            let dots = parts.map(|part| self.exactly(Job::Dot(Unsigned, Signed), &[part, other.0], node.shape));
            node.add(Expr::job(Job::Lanes(Op::Sub), &dots));
        }
    }

    /// Pairs of vectors of at most `greatest` whose difference is these signed bytes.
    fn differences(&mut self, bytes: NodeId, greatest: i128) -> Vec<[NodeId; 2]> {
        let is_small = |&part: &NodeId| self.bounds(part, Signed).0 >= 0 && self[part].as_splat().is_none();
        let mut found: Vec<[NodeId; 2]> =
            self.matches(bytes, Op::Sub).filter(|parts| parts.iter().all(is_small)).collect();
        let (least, most) = self.bounds(bytes, Signed);
        if least < 0 && most - least <= greatest {
            let zero_point = self.constant(self[bytes].shape, [-least as u64]);
            found.push([self.lanewise(Op::Add, &[bytes, zero_point]), zero_point]);
        } else if -least <= greatest {
            // Where the weights come from a table, each part is a table too.
            let zero = self.constant(self[bytes].shape, [0]);
            let negated = self.lanewise(Op::Sub, &[zero, bytes]);
            found.push([bytes, negated].map(|part| self.lanewise(Op::SMax, &[part, zero])));
        }
        found
    }
}

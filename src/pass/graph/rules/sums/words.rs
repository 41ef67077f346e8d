//! Sums on a GPU, where each group of products is one chain of dot instructions, and its scale is one multiplication.
//!
//! ```text
//! %p = mul <32 x i32> (zext %w), (sext %a)               %groups = dot.us %w, %a to <2 x i32>
//! %q = mul %p, (shufflevector %scales, <0, 0, ...>)  =>  %t = sum (mul %groups, %scales)
//! %t = call @llvm.vector.reduce.add(%q)
//! ```

use super::{
    pieces::{Piece, SUM_BITS},
    products::Numbers,
};
use crate::{
    lane::{Shape, Signedness::Unsigned},
    pass::graph::{LaneGraph, NodeId},
    recipe::Job,
};

impl LaneGraph {
    /// The sum of each `group` of a piece's products, if its factors fit bytes. It ignores the scales.
    pub(super) fn chained_sums(&mut self, piece: &Piece, group: u32) -> Option<NodeId> {
        let mut factors = match piece.data[..] {
            [only] => {
                let only = self.narrowest(only)?;
                let shape = self[only.0].shape;
                [only, (self.constant(shape.with_width(shape.width.max(4)), [1]), Unsigned)]
            }
            [a, b] => [self.narrowest(a)?, self.narrowest(b)?],
            _ => return None,
        };
        factors.sort_by_key(|&(vector, _)| self[vector].shape.width);
        let [(a, first), (b, second)] = factors;
        let shape = Shape::new(self[a].shape.lanes / group, SUM_BITS);
        Some(self.exactly(Job::Dot(first, second), &[a, b], shape))
    }

    fn narrowest(&mut self, factor: Numbers) -> Option<Numbers> {
        (2..=8).find_map(|width| self.factor_in(factor, width))
    }
}

//! Gives each part of a dot product its group's scale.
//!
//! x86 shuffles cheaply only within 128-bit blocks. So the block that holds some scales is first repeated over a whole
//! word, once for all the products that need it:
//!
//! ```text
//! [a b c d e f g h]   =>   [a b c d e f g h | a b c d e f g h]   =>   [a a a a a a a a | b b b b b b b b], ...
//! ```

use std::iter::successors;

use super::products::Numbers;
use crate::{
    lane::{Shape, Signedness::Signed},
    pass::graph::{Expr, LaneGraph, NodeId},
    recipe::Job,
};

const BLOCK_BITS: u32 = 128;
/// How many extensions and shuffles a scale is followed through.
const MOST_STEPS: usize = 16;

impl LaneGraph {
    /// The scales of a piece, with one for each of `count` equal parts of it, in lanes of `width` bits.
    pub(super) fn spread_scales(&mut self, scales: NodeId, count: u32, width: u32) -> NodeId {
        let groups = self[scales].shape.lanes;
        let group_of = |part: u32| part / (count / groups);
        let spread = self.view(scales, (0..count).map(group_of).collect());
        let mut equals = vec![self.low(spread, width)];

        let (source, lanes) = self.origin_of(scales);
        if !matches!(self[source.0].original(), Expr::Constant(_) | Expr::Job(Job::Splat, _)) {
            let (source, lanes) = self.own_fields(source, lanes);
            let all = self.at(self[source.0].point, |graph| graph.resize(source.0, width, source.1));
            self.expect_uses(all, self[all].shape.lanes.div_ceil(groups));
            let wanted: Vec<u32> = (0..count).map(|part| lanes[group_of(part) as usize]).collect();
            equals.push(self.within_blocks(all, &wanted, groups).unwrap_or_else(|| self.exact_shuffle(&[all], wanted)));
        }
        self.any_of(equals.into_iter().map(Expr::Copy), Shape::new(count, width))
    }

    /// The vector that a node takes its lanes from, through extensions and shuffles, and which lanes those are.
    fn origin_of(&self, node: NodeId) -> (Numbers, Vec<u32>) {
        let earlier = |&((vector, reading), lane): &(Numbers, u32)| match self[vector].original().as_job()? {
            (&Job::Extend(from), x) if reading == Signed || from == reading => Some(((x[0], from), lane)),
            (Job::Shuffle(mask), x) => {
                let (from, lanes) = (mask[lane as usize]?, self[x[0]].shape.lanes);
                Some(((x[(from / lanes) as usize], reading), from % lanes))
            }
            _ => None,
        };
        let trail = |lane: u32| successors(Some(((node, Signed), lane)), earlier).take(MOST_STEPS).collect();
        let trails: Vec<Vec<(Numbers, u32)>> = (0..self[node].shape.lanes).map(trail).collect();
        let lanes_in = |&(vector, _): &(Numbers, u32)| {
            let lane = |trail: &Vec<(Numbers, u32)>| Some(trail.iter().find(|step| step.0 == vector)?.1);
            Some((vector, trails.iter().map(lane).collect::<Option<_>>()?))
        };
        trails[0].iter().rev().find_map(lanes_in).expect("every trail starts at the node")
    }

    /// Where all these lanes are one field of their bytes, the vector of that field alone, and their places in it.
    fn own_fields(&mut self, (vector, reading): Numbers, lanes: Vec<u32>) -> (Numbers, Vec<u32>) {
        let Shape { lanes: count, width } = self[vector].shape;
        let per_byte = if matches!(width, 1 | 2 | 4) { 8 / width } else { 1 };
        let field = lanes[0] % per_byte;
        if per_byte == 1 || lanes.iter().any(|lane| lane % per_byte != field) {
            return ((vector, reading), lanes);
        }
        let fields =
            self.at(self[vector].point, |graph| graph.lanes_of(vector, (field..count).step_by(per_byte as usize)));
        ((fields, reading), lanes.into_iter().map(|lane| lane / per_byte).collect())
    }

    /// These lanes of a vector, if they lie in one block and fill several. `groups` of them are distinct.
    fn within_blocks(&mut self, vector: NodeId, wanted: &[u32], groups: u32) -> Option<NodeId> {
        let Shape { lanes, width } = self[vector].shape;
        let (block, word) = (BLOCK_BITS / width, (self.target.vector_bits? / width).min(wanted.len() as u32));
        let start = wanted[0] / block * block;
        if word <= block || !word.is_multiple_of(block) || wanted.iter().any(|lane| lane / block * block != start) {
            return None;
        }
        let repeated = self.exact_shuffle(&[vector], (0..word).map(|at| (start + at % block).min(lanes - 1)));
        self.expect_uses(repeated, block.min(lanes).div_ceil(groups));
        Some(
            self.exact_shuffle(
                &[repeated],
                (0..).zip(wanted).map(|(at, lane)| at % word / block * block + lane - start),
            ),
        )
    }
}

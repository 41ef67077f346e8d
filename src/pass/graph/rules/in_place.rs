//! Work on packed fields where they lie, so that they are never shifted.
//!
//! A byte shuffle puts each field of an odd width within one element, at the bit of its byte that it had in memory.
//! With zeros round them, the elements are ordered as their fields are, and a packed result is again a shuffle away.
//!
//! ```text
//! %r = umax <8 x i12> %a, %b    =>    %x = move %a to <8 x i16>    ; [0000aaaaaaaaaaaa] [aaaaaaaaaaaa0000] ...
//!                                     %y = move %b to <8 x i16>
//!                                     %r = move (umax %x, %y) to <8 x i12>
//! ```
//!
//! Logic needs no move at all: on two vectors that are unpacked alike, it is done before they are.

use smallvec::SmallVec;

use super::trace::Trace;
use crate::{
    lane::{Address, BitMap, Op, Packing, Shape, Signedness, ones},
    pass::graph::{Expr, LaneGraph, Node, NodeId},
    recipe::Job,
};

/// Where some lanes lie in elements that each hold `group` neighbours.
struct Placement {
    elements: Shape,
    group: u32,
    width: u32,
    /// For each lane, its first bit in its element.
    starts: Vec<u32>,
}

impl Placement {
    /// Keeps each lane at the same bit of a byte, if the lanes of a group then follow one another, up or down.
    fn new(offsets: &[u32], width: u32, element: u32, group: u32) -> Option<Placement> {
        let mut starts = Vec::new();
        for offsets in offsets.chunks_exact(group as usize) {
            let upward: Vec<u32> = (0..group).map(|index| offsets[0] + index * width).collect();
            let downward = (0..group).rev().map(|index| offsets[offsets.len() - 1] + index * width).collect();
            let fits = |starts: &Vec<u32>| {
                starts.iter().zip(offsets).all(|(start, &offset)| start % 8 == offset && start + width <= element)
            };
            starts.extend([upward, downward].into_iter().find(fits)?);
        }
        let elements = Shape::new(offsets.len() as u32 / group, element);
        (starts.len() == offsets.len()).then_some(Placement { elements, group, width, starts })
    }

    /// From the lanes to the elements.
    fn inward(&self) -> BitMap {
        let mut parts = Vec::new();
        for (first, starts) in (0..).step_by(self.group as usize).zip(self.starts.chunks(self.group as usize)) {
            let mut lanes: Vec<(u32, u32)> = starts.iter().copied().zip(first..).collect();
            lanes.sort_unstable();
            parts.push((None, lanes[0].0));
            parts.extend(lanes.iter().map(|&(_, lane)| (Some(Address::new(0, lane * self.width)), self.width)));
            parts.push((None, self.elements.width - lanes[0].0 - self.group * self.width));
        }
        parts.into_iter().collect()
    }

    fn outward(&self) -> BitMap {
        let start = |(lane, start): (u32, &u32)| Address::new(0, lane / self.group * self.elements.width + start);
        (0..).zip(&self.starts).map(|lane| (Some(start(lane)), self.width)).collect()
    }

    /// For each element, `value` at the place of one lane of its group.
    fn at(&self, index: u32, value: u64) -> impl Iterator<Item = u64> {
        self.starts[index as usize..].iter().step_by(self.group as usize).map(move |start| value << start)
    }
}

impl LaneGraph {
    pub(super) fn compute_in_place(&mut self, node: &mut Node, job: &Job, operands: &[NodeId]) {
        let (&Job::Lanes(op), &[a, b]) = (job, operands) else { return };
        let shape = self[a].shape;
        let is_wide = shape.packing() == Packing::Wide;
        let expr = match op {
            _ if !is_wide && (!shape.is_narrow() || shape.width.is_power_of_two()) => None,
            _ if op.is_bitwise() && is_wide => self.before_unpacking(op, [a, b]),
            _ if self.target.vector_bits.is_none() => None,
            Op::Compare(_) if is_wide => self.between_zeros(op, [a, b]),
            Op::UMin | Op::UMax | Op::SMin | Op::SMax | Op::USubSat | Op::Distance => self.between_zeros(op, [a, b]),
            _ => None,
        };
        expr.into_iter().for_each(|expr| node.add(expr));
    }

    fn before_unpacking(&mut self, op: Op, [a, b]: [NodeId; 2]) -> Option<Expr> {
        let (one, other) = (self.trace(a)?, self.trace(b)?);
        let (&[first], &[second]) = (&one.roots[..], &other.roots[..]) else { return None };
        let packed = self[first].shape;
        if one.map != other.map || packed != self[second].shape || packed.packing() != Packing::Ordinary {
            return None;
        }
        let combined = self.exactly(Job::Lanes(op), &[first, second], packed);
        Some(Expr::Copy(self.move_bits(&[combined], one.map, self[a].shape)))
    }

    /// The bit of a byte at which each lane starts, if the lanes are in memory.
    fn offsets_in_memory(&self, node: NodeId) -> Option<Vec<u32>> {
        let (Trace { roots, map }, Shape { lanes, width }) = (self.trace(node)?, self[node].shape);
        let is_packed = |&root: &NodeId| {
            matches!(self[root].original(), Expr::Source { in_memory: true, .. }) && self[root].shape.width <= 8
        };
        let offset = |lane: u32| Some(map.source(lane * width)?.bit % 8);
        roots.iter().all(is_packed).then(|| (0..lanes).map(offset).collect())?
    }

    fn between_zeros(&mut self, op: Op, operands: [NodeId; 2]) -> Option<Expr> {
        let shape = self[operands[0]].shape;
        let offsets = operands.iter().find_map(|&operand| self.offsets_in_memory(operand))?;
        let (element, groups) = (shape.width.next_power_of_two().max(16), if shape.is_narrow() { 2 } else { 1 });
        let place = (1..=groups).rev().find_map(|group| Placement::new(&offsets, shape.width, element, group))?;
        let elements = place.elements;
        // Each operand moves beside itself, which may be outside the loop.
        let placed = operands.map(|x| self.at(self[x].point, |graph| graph.move_bits(&[x], place.inward(), elements)));
        let unsigned = match op {
            Op::SMin => Op::UMin,
            Op::SMax => Op::UMax,
            Op::Compare(predicate) => Op::Compare(predicate.unsigned()),
            _ => op,
        };
        // Flipping its sign bit makes a field's signed order the unsigned one.
        let sign = if op.signedness() == Signedness::Signed { 1 << (shape.width - 1) } else { 0 };

        let mut results: SmallVec<[NodeId; 2]> = SmallVec::new();
        for index in 0..place.group {
            let [field, sign] = [ones(shape.width), sign].map(|bits| self.constant(elements, place.at(index, bits)));
            let isolated = placed.map(|x| {
                self.expect_uses(x, place.group);
                self.at(self[x].point, |graph| {
                    let own =
                        if place.group > 1 { graph.exactly(Job::Lanes(Op::And), &[x, field], elements) } else { x };
                    graph.flipped(own, sign)
                })
            });
            if matches!(op, Op::Compare(_)) {
                return Some(Expr::job(Job::Lanes(unsigned), &isolated));
            }
            let result = self.exactly(Job::Lanes(unsigned), &isolated, elements);
            results.push(self.flipped(result, sign));
        }
        let joined = results.into_iter().reduce(|a, b| self.exactly(Job::Lanes(Op::Or), &[a, b], elements))?;
        Some(Expr::Copy(self.move_bits(&[joined], place.outward(), shape)))
    }

    fn flipped(&mut self, node: NodeId, bits: NodeId) -> NodeId {
        match self[bits].as_splat() {
            Some(0) => node,
            _ => self.exactly(Job::Lanes(Op::Xor), &[node, bits], self[node].shape),
        }
    }
}

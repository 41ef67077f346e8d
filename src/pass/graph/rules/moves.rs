//! Neighbouring moves of bits, composed into one map.
//!
//! ```text
//! %backwards = shufflevector <3 x i8> %bytes, poison, <2, 1, 0>
//! %fields = bitcast %backwards to <4 x i6>
//! %x = shufflevector %fields, poison, <3, 2, 1, 0>          =>    %x = move %bytes, a[2..8] a[12..16] a[0..2] ...
//! ```
//!
//! A map that takes one part of a transpose, such as one bit of each byte, is also a slice of that whole transpose,
//! which the other parts then share.

use smallvec::SmallVec;

use super::trace::{MOST_BITS, MOST_STEPS, Reach, Trace, Tracer, crosses_lanes, may_be_move, whole};
use crate::{
    lane::{Address, BitMap, Packing, Shape, Signedness::Unsigned},
    pass::graph::{Expr, LaneGraph, Node, NodeId},
    recipe::{Form, Job},
};

/// A job has no more operands than this. Up to eight of one shape, such as the planes of bytes, are joined first.
const MOST_OPERANDS: usize = 3;
const MOST_JOINED: usize = 8;

impl LaneGraph {
    /// The bits that `map` takes from these operands, in a vector of `shape`.
    pub fn move_bits(&mut self, operands: &[NodeId], map: BitMap, shape: Shape) -> NodeId {
        let &[only] = operands else { return self.apply(Job::Move(map), operands, shape) };
        let (Expr::Constant(values), from) = (self[only].original().clone(), self[only].shape.width) else {
            return self.apply(Job::Move(map), operands, shape);
        };
        let bit = |Address { bit, .. }| values[(bit / from) as usize % values.len()] >> (bit % from) & 1;
        let lane =
            |lane: u32| (0..shape.width).map(|at| map.source(lane * shape.width + at).map_or(0, bit) << at).sum();
        self.constant(shape, (0..shape.lanes).map(lane))
    }

    pub(super) fn compose_moves(&mut self, node: &mut Node, job: &Job, operands: &[NodeId]) {
        let shape = node.shape;
        if shape.is_scalar() || shape.bits() > MOST_BITS || !self.is_worth_tracing(job, operands, shape) {
            return;
        }
        let traces = [Reach::Furthest, Reach::Nearest].map(|reach| {
            let mut tracer = Tracer::new(self, reach);
            tracer.job(job, operands, shape, false).map(|map| tracer.finish(&map))
        });
        let [Some(furthest), nearest] = traces else { return };
        let nearest = nearest.filter(|nearest| *nearest != furthest);
        if let Some(slice) = self.slice_of_transpose(&furthest) {
            node.add(slice);
        }
        if let Some(shuffled) = self.shuffled_mask(nearest.as_ref().unwrap_or(&furthest), shape) {
            node.add(Expr::Copy(shuffled));
        }
        for trace in [furthest].into_iter().chain(nearest) {
            let is_only_one_bit = shape.width == 1
                && !crosses_lanes(job)
                && trace.roots.iter().all(|&root| self[root].shape.lanes == shape.lanes);
            if !is_only_one_bit && let Some(expr) = self.as_move(trace, shape) {
                node.add(expr);
            }
        }
    }

    /// A node's bits as a map of those that they come from, which are its own if it is no move.
    pub(super) fn trace(&self, node: NodeId) -> Option<Trace> {
        let mut tracer = Tracer::new(self, Reach::Furthest);
        (self[node].shape.bits() <= MOST_BITS).then(|| {
            let map = tracer.node(node, false);
            tracer.finish(&map)
        })
    }

    /// Whether packed bits leave their lanes on the way here, or this may take a plane of bits or join some.
    fn is_worth_tracing(&self, job: &Job, operands: &[NodeId], shape: Shape) -> bool {
        let (mut pending, mut steps) = (vec![(job, operands, shape)], 0);
        while let Some((job, operands, own)) = pending.pop().filter(|_| steps < MOST_STEPS) {
            if !may_be_move(job) {
                continue;
            }
            steps += 1;
            let shapes = || operands.iter().map(|&operand| self[operand].shape).chain([own]);
            let is_packed = shapes().any(|shape| shape.packing() != Packing::Ordinary);
            let changes_bit = shapes().any(|shape| shape.width == 1) && shapes().any(|shape| shape.width >= 8);
            if crosses_lanes(job) && is_packed || changes_bit && shape.bits() >= 128 {
                return true;
            }
            let earlier = operands.iter().map(|&operand| (self[operand].original().as_job(), self[operand].shape));
            pending.extend(earlier.filter_map(|(job, shape)| job.map(|(job, operands)| (job, operands, shape))));
        }
        false
    }

    /// A mask that is computed in elements takes its order there, with one shuffle, before it becomes these bytes.
    fn shuffled_mask(&mut self, Trace { roots, map }: &Trace, shape: Shape) -> Option<NodeId> {
        let &[mask] = &roots[..] else { return None };
        let is_computed = matches!(self[mask].original(), Expr::Job(Job::Truncate { .. } | Job::Lanes(_), _));
        if !is_computed || self[mask].shape.width != 1 || shape.width < 8 || !shape.width.is_power_of_two() {
            return None;
        }
        let lanes: Vec<u32> = (0..shape.bits()).map(|bit| Some(map.source(bit)?.bit)).collect::<Option<_>>()?;
        let shuffled = self.exact_shuffle(&[mask], lanes);
        Some(self.bitcast(shuffled, shape))
    }

    fn as_move(&mut self, trace: Trace, shape: Shape) -> Option<Expr> {
        let Trace { roots, map } = self.with_few_roots(trace)?;
        if roots.len() == 1 && self[roots[0]].shape == shape && map == whole(shape) {
            return Some(Expr::Copy(roots[0]));
        }
        let (operands, maps): (SmallVec<[NodeId; 3]>, Vec<BitMap>) =
            (0..).zip(roots).map(|(operand, root)| self.as_operand_of_move(root, operand)).unzip();
        Some(Expr::Job(Job::Move(map.after(&maps)), operands))
    }

    /// Narrow lanes that are computed in bytes are taken from there, so that they are not packed twice.
    fn as_operand_of_move(&mut self, root: NodeId, operand: u32) -> (NodeId, BitMap) {
        let shape = self[root].shape;
        let is_in_bytes = match self[root].original() {
            Expr::Source { form, .. } => *form != Form::natural(shape),
            Expr::Job(Job::Truncate { .. }, _) => true,
            _ => !shape.width.is_power_of_two(),
        };
        let stride = if shape.packing() == Packing::Fields && is_in_bytes { 8 } else { shape.width };
        let map = (0..shape.lanes).map(|lane| (Some(Address::new(operand, lane * stride)), shape.width)).collect();
        if stride == shape.width {
            return (root, map);
        }
        let extend = |graph: &mut LaneGraph| graph.exactly(Job::Extend(Unsigned), &[root], shape.with_width(stride));
        (self.at(self[root].point, extend), map)
    }

    fn with_few_roots(&mut self, Trace { roots, map }: Trace) -> Option<Trace> {
        let shape = self[*roots.first()?].shape;
        if roots.len() <= MOST_OPERANDS {
            return Some(Trace { roots, map });
        }
        let are_alike = roots.iter().all(|&root| self[root].shape == shape) && shape.width.is_power_of_two();
        if roots.len() > MOST_JOINED || !are_alike || !shape.bits().is_multiple_of(8) {
            return None;
        }
        let bytes: Vec<NodeId> = roots.iter().map(|&root| self.bitcast(root, Shape::new(shape.bytes(), 8))).collect();
        let map = map.readdressed(|from| Address::new(0, from.operand * shape.bits() + from.bit));
        Some(Trace { roots: [self.joined(&bytes)].into_iter().collect(), map })
    }

    /// If a map takes the bits whose indices have fixed values at some places, all such parts in turn are a transpose.
    fn slice_of_transpose(&mut self, Trace { roots, map }: &Trace) -> Option<Expr> {
        let shape = self[*roots.first()?].shape;
        let (total, length) = (shape.bits() * roots.len() as u32, map.bits());
        let is_regular = roots.len() <= 2 && roots.iter().all(|&root| self[root].shape == shape);
        if !is_regular || !shape.width.is_power_of_two() || length < 8 || total > MOST_BITS || total > 8 * length {
            return None;
        }
        let mut all = map.as_index_map(shape.bits())?;
        let fixed: Vec<u32> = (0..total.ilog2()).filter(|bit| !all.index_bits.contains(bit)).collect();
        // Whole bytes need no swaps.
        if fixed.first().is_none_or(|&bit| bit >= 3) {
            return None;
        }
        let part: u32 = (0..).zip(&fixed).map(|(place, bit)| (all.first >> bit & 1) << place).sum();
        all.first &= !fixed.iter().map(|bit| 1 << bit).sum::<u32>();
        all.index_bits.extend(fixed);

        let address = |bit: u32| Address::new(all.source(bit) / shape.bits(), all.source(bit) % shape.bits());
        let transpose = Job::Move((0..total).map(|bit| (Some(address(bit)), 1)).collect());
        let transposed = self.exactly(transpose, roots, Shape::new(total / 8, 8));
        self.expect_uses(transposed, total / length);
        Some(Expr::job(Job::Move(BitMap::copy(Address::new(0, part * length), length)), &[transposed]))
    }
}

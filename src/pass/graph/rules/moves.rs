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

use crate::{
    lane::{Address, BitMap, Op, Packing, Predicate, Shape, Signedness::Unsigned, ones},
    pass::graph::{LaneGraph, Node, NodeId, Way},
    recipe::{Form, Job},
};

/// How many operations one map may stand for, and how many bits it may have. Bounds keep the time linear.
const MOST_STEPS: u32 = 40;
const MOST_BITS: u32 = 1 << 13;
/// A job has no more operands than this. Up to eight of one shape, such as the planes of bytes, are joined first.
const MOST_OPERANDS: usize = 3;
const MOST_JOINED: usize = 8;

/// Some bits, as a map of those of other nodes.
#[derive(PartialEq)]
pub(super) struct Trace {
    pub roots: SmallVec<[NodeId; 3]>,
    pub map: BitMap,
}

/// How far back to follow bits.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reach {
    Furthest,
    /// To the last lane-wise operation before they leave their lanes, which has recipes of its own.
    Nearest,
}

struct Tracer<'a> {
    graph: &'a LaneGraph,
    reach: Reach,
    roots: SmallVec<[NodeId; 3]>,
    steps: u32,
}

fn crosses_lanes(job: &Job) -> bool {
    matches!(job, Job::Move(_) | Job::Regroup | Job::Shuffle(_))
}

fn may_be_move(job: &Job) -> bool {
    use Op::*;
    crosses_lanes(job)
        || matches!(job, Job::Extend(Unsigned) | Job::Truncate { .. })
        || matches!(job, Job::Lanes(Shl | LShr | And | Or | Fshl | Fshr | BitReverse | Select | Compare(_)))
}

impl LaneGraph {
    /// The bits that `map` takes from these operands, in a vector of `shape`.
    pub fn move_bits(&mut self, operands: &[NodeId], map: BitMap, shape: Shape) -> NodeId {
        self.apply(Job::Move(map), operands, shape)
    }

    pub(super) fn compose_moves(&mut self, node: &mut Node, job: &Job, operands: &[NodeId]) {
        let shape = node.shape;
        if shape.is_scalar() || shape.bits() > MOST_BITS || !self.is_worth_tracing(job, operands, shape) {
            return;
        }
        let traces = [Reach::Furthest, Reach::Nearest].map(|reach| {
            let mut tracer = Tracer { graph: self, reach, roots: SmallVec::new(), steps: 0 };
            tracer.job(job, operands, shape, false).map(|map| tracer.finish(&map))
        });
        let [Some(furthest), nearest] = traces else { return };
        let nearest = nearest.filter(|nearest| *nearest != furthest);
        if let Some(slice) = self.slice_of_transpose(&furthest) {
            node.add(slice);
        }
        for trace in [furthest].into_iter().chain(nearest) {
            let is_only_one_bit = shape.width == 1
                && !crosses_lanes(job)
                && trace.roots.iter().all(|&root| self[root].shape.lanes == shape.lanes);
            if !is_only_one_bit && let Some(way) = self.as_move(trace, shape) {
                node.add(way);
            }
        }
    }

    /// A node's bits as a map of those that they come from, which are its own if it is no move.
    pub(super) fn trace(&self, node: NodeId) -> Option<Trace> {
        let mut tracer = Tracer { graph: self, reach: Reach::Furthest, roots: SmallVec::new(), steps: 0 };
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

    fn as_move(&mut self, trace: Trace, shape: Shape) -> Option<Way> {
        let Trace { roots, map } = self.with_few_roots(trace)?;
        if roots.len() == 1 && self[roots[0]].shape == shape && map == whole(shape) {
            return Some(Way::Copy(roots[0]));
        }
        let (operands, maps): (SmallVec<[NodeId; 3]>, Vec<BitMap>) =
            (0..).zip(roots).map(|(operand, root)| self.as_operand_of_move(root, operand)).unzip();
        Some(Way::Job(Job::Move(map.after(&maps)), operands))
    }

    /// Narrow lanes that are computed in bytes are taken from there, so that they are not packed twice.
    fn as_operand_of_move(&mut self, root: NodeId, operand: u32) -> (NodeId, BitMap) {
        let shape = self[root].shape;
        let is_in_bytes = match self[root].original() {
            Way::Source { form, .. } => *form != Form::natural(shape),
            Way::Job(Job::Truncate { .. }, _) => true,
            _ => !shape.width.is_power_of_two(),
        };
        let stride = if shape.packing() == Packing::Fields && is_in_bytes { 8 } else { shape.width };
        let map = (0..shape.lanes).map(|lane| (Some(Address::new(operand, lane * stride)), shape.width)).collect();
        if stride == shape.width {
            return (root, map);
        }
        let extend = |graph: &mut LaneGraph| graph.exactly(Job::Extend(Unsigned), &[root], shape.with_width(stride));
        (self.at(self[root].spot, extend), map)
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
        let bytes: Vec<NodeId> = roots.iter().map(|&root| self.regroup(root, Shape::new(shape.bytes(), 8))).collect();
        let map = map.readdressed(|from| Address::new(0, from.operand * shape.bits() + from.bit));
        Some(Trace { roots: [self.joined(&bytes)].into_iter().collect(), map })
    }

    /// If a map takes the bits whose indices have fixed values at some places, all such parts in turn are a transpose.
    fn slice_of_transpose(&mut self, Trace { roots, map }: &Trace) -> Option<Way> {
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
        Some(Way::job(Job::Move(BitMap::copy(Address::new(0, part * length), length)), &[transposed]))
    }
}

fn whole(shape: Shape) -> BitMap {
    BitMap::copy(Address::new(0, 0), shape.bits())
}

impl Tracer<'_> {
    /// Drops the roots that give no bit, and numbers the rest in the order of their first.
    fn finish(&self, map: &BitMap) -> Trace {
        let mut used: SmallVec<[u32; 3]> = SmallVec::new();
        for from in map.runs().iter().filter_map(|run| run.from) {
            if !used.contains(&from.operand) {
                used.push(from.operand);
            }
        }
        let number = |from: Address| used.iter().take_while(|&&operand| operand != from.operand).count() as u32;
        let map = map.readdressed(|from| Address { operand: number(from), ..from });
        Trace { roots: used.iter().map(|&operand| self.roots[operand as usize]).collect(), map }
    }

    /// `has_crossed` tells whether a later step takes these bits out of their lanes.
    fn node(&mut self, id: NodeId, has_crossed: bool) -> BitMap {
        let (graph, shape) = (self.graph, self.graph[id].shape);
        if graph[id].as_splat() == Some(0) {
            return BitMap::from_iter([(None, shape.bits())]);
        }
        let moved =
            graph[id].original().as_job().and_then(|(job, operands)| self.job(job, operands, shape, has_crossed));
        // Another rule may have found that the node ends in a move.
        let mut equals = graph.jobs(id).skip(1).filter(|(job, _)| matches!(job, Job::Move(_)));
        let equal = equals.next().filter(|_| moved.is_none() && self.reach == Reach::Furthest);
        let moved = moved.or_else(|| equal.and_then(|(job, operands)| self.job(job, operands, shape, has_crossed)));
        moved.unwrap_or_else(|| {
            // One source may have a node for each shape that it is read in.
            let source = |id: NodeId| match *graph[id].original() {
                Way::Source { source, form, .. } if form == Form::natural(graph[id].shape) => {
                    Some((source, graph[id].shape.bits()))
                }
                _ => None,
            };
            let known =
                self.roots.iter().position(|&root| root == id || source(id).is_some() && source(root) == source(id));
            self.roots.extend(known.is_none().then_some(id));
            BitMap::copy(Address::new(known.unwrap_or(self.roots.len() - 1) as u32, 0), shape.bits())
        })
    }

    fn job(&mut self, job: &Job, operands: &[NodeId], shape: Shape, has_crossed: bool) -> Option<BitMap> {
        let is_too_far = self.reach == Reach::Nearest && has_crossed && !crosses_lanes(job);
        let is_too_large =
            |&operand: &NodeId| self.graph[operand].shape.bits() > MOST_BITS || self.graph[operand].shape.is_scalar();
        if !may_be_move(job) || is_too_far || self.steps >= MOST_STEPS || operands.iter().any(is_too_large) {
            return None;
        }
        self.steps += 1;
        let has_crossed = has_crossed || crosses_lanes(job);
        if *job == Job::Lanes(Op::Or) {
            return self.node(operands[0], has_crossed).union(&self.node(operands[1], has_crossed));
        }
        let (map, operands) = step(self.graph, job, operands, shape)?;
        Some(map.after(&operands.iter().map(|&operand| self.node(operand, has_crossed)).collect::<Vec<_>>()))
    }
}

/// One operation as a map, with the nodes that it takes bits from.
fn step(graph: &LaneGraph, job: &Job, operands: &[NodeId], shape: Shape) -> Option<(BitMap, SmallVec<[NodeId; 3]>)> {
    let (from, width) = (graph[operands[0]].shape, shape.width);
    let bit = |operand: u32, lane: u32, bit: u32| Some(Address::new(operand, lane * from.width + bit));
    let lanes = || 0..shape.lanes;
    let map = match job {
        Job::Move(map) => map.clone(),
        Job::Regroup => whole(shape),
        // A poison lane takes some real one, and so stays in the operand's range.
        Job::Shuffle(mask) => {
            let picks = (0..).zip(mask.iter()).map(|(lane, pick)| pick.unwrap_or(lane % from.lanes));
            picks.map(|pick| (bit(pick / from.lanes, pick % from.lanes, 0), width)).collect()
        }
        Job::Extend(Unsigned) | Job::Truncate { .. } => {
            let kept = from.width.min(width);
            lanes().flat_map(|lane| [(bit(0, lane, 0), kept), (None, width - kept)]).collect()
        }
        &Job::Lanes(op) => return lanewise_step(graph, op, operands),
        _ => return None,
    };
    Some((map, operands.into()))
}

fn lanewise_step(graph: &LaneGraph, op: Op, operands: &[NodeId]) -> Option<(BitMap, SmallVec<[NodeId; 3]>)> {
    let Shape { lanes, width } = graph[operands[operands.len() - 1]].shape;
    let constant = |index: usize| match graph[operands[index]].original() {
        Way::Constant(values) => Some(move |lane: u32| values[lane as usize % values.len()]),
        _ => None,
    };
    let bit = |operand: u32, lane: u32, bit: u32| Some(Address::new(operand, lane * width + bit));
    let each_bit = |source: &dyn Fn(u32, u32) -> Option<Address>| -> BitMap {
        (0..lanes * width).map(|at| (source(at / width, at % width), 1)).collect()
    };
    let (map, taken) = match op {
        Op::Shl | Op::LShr => {
            let amount = constant(1).filter(|amount| (0..lanes).all(|lane| amount(lane) < width.into()))?;
            let parts = |lane: u32| match (op, amount(lane) as u32) {
                (Op::Shl, amount) => [(None, amount), (bit(0, lane, 0), width - amount)],
                (_, amount) => [(bit(0, lane, amount), width - amount), (None, amount)],
            };
            ((0..lanes).flat_map(parts).collect(), &operands[..1])
        }
        Op::Fshl | Op::Fshr => {
            let amount = constant(2)?;
            let parts = |lane: u32| {
                let turn = (amount(lane) % u64::from(width)) as u32;
                let low = if op == Op::Fshl { turn } else { width - turn };
                [(bit(1, lane, width - low), low), (bit(0, lane, 0), width - low)]
            };
            ((0..lanes).flat_map(parts).collect(), &operands[..2])
        }
        Op::And => {
            let mask = constant(1)?;
            (each_bit(&|lane, at| bit(0, lane, at).filter(|_| mask(lane) >> at & 1 == 1)), &operands[..1])
        }
        Op::BitReverse => (each_bit(&|lane, at| bit(0, lane, width - 1 - at)), operands),
        // InstCombine spells a shifted extension of a bit so.
        Op::Select if graph[operands[2]].as_splat() == Some(0) => {
            let value = constant(1).filter(|value| (0..lanes).all(|lane| value(lane).count_ones() == 1))?;
            (each_bit(&|lane, at| (value(lane) >> at & 1 == 1).then_some(Address::new(0, lane))), &operands[..1])
        }
        Op::Compare(predicate) => {
            let (tested, at) = tested_bit(graph, predicate, operands)?;
            return Some(((0..lanes).map(|lane| (bit(0, lane, at), 1)).collect(), [tested].into_iter().collect()));
        }
        _ => return None,
    };
    Some((map, taken.into()))
}

/// The node and the bit of its lanes that a compare gives, as InstCombine spells a truncation to `i1`.
fn tested_bit(graph: &LaneGraph, predicate: Predicate, operands: &[NodeId]) -> Option<(NodeId, u32)> {
    let (top, bound) = (graph[operands[0]].shape.width - 1, graph[operands[1]].as_splat()?);
    if (predicate, bound) == (Predicate::Slt, 0) || (predicate, bound) == (Predicate::Ugt, ones(top)) {
        return Some((operands[0], top));
    }
    graph.matches(operands[0], Op::And).find_map(|[tested, mask]| {
        let mask = graph[mask].as_splat().filter(|mask| mask.is_power_of_two())?;
        [(Predicate::Ne, 0), (Predicate::Eq, mask)].contains(&(predicate, bound)).then_some((tested, mask.ilog2()))
    })
}

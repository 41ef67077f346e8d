//! Follows each bit of a node back through the operations that only move bits.

use smallvec::SmallVec;

use crate::{
    lane::{Address, BitMap, Op, Predicate, Shape, Signedness::Unsigned, ones},
    pass::graph::{Expr, LaneGraph, NodeId},
    recipe::{Form, Job},
};

/// How many operations one map may stand for, and how many bits it may have. Bounds keep the time linear.
pub const MOST_STEPS: u32 = 40;
pub const MOST_BITS: u32 = 1 << 13;

/// Some bits, as a map of those of other nodes.
#[derive(PartialEq)]
pub struct Trace {
    pub roots: SmallVec<[NodeId; 3]>,
    pub map: BitMap,
}

/// How far back to follow bits.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    Furthest,
    /// To the last lane-wise operation before they leave their lanes, which has recipes of its own.
    Nearest,
}

pub struct Tracer<'a> {
    graph: &'a LaneGraph,
    reach: Reach,
    roots: SmallVec<[NodeId; 3]>,
    steps: u32,
}

pub fn crosses_lanes(job: &Job) -> bool {
    matches!(job, Job::Move(_) | Job::Bitcast | Job::Shuffle(_))
}

pub fn may_be_move(job: &Job) -> bool {
    use Op::*;
    crosses_lanes(job)
        || matches!(job, Job::Extend(Unsigned) | Job::Truncate { .. })
        || matches!(job, Job::Lanes(Shl | LShr | And | Or | Fshl | Fshr | BitReverse | Select | Compare(_)))
}

pub fn whole(shape: Shape) -> BitMap {
    BitMap::copy(Address::new(0, 0), shape.bits())
}

impl<'a> Tracer<'a> {
    pub fn new(graph: &'a LaneGraph, reach: Reach) -> Tracer<'a> {
        Tracer { graph, reach, roots: SmallVec::new(), steps: 0 }
    }

    /// Drops the roots that give no bit, and numbers the rest in the order of their first.
    pub fn finish(&self, map: &BitMap) -> Trace {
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
    pub fn node(&mut self, id: NodeId, has_crossed: bool) -> BitMap {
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
                Expr::Source { source, form, .. } if form == Form::natural(graph[id].shape) => {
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

    pub fn job(&mut self, job: &Job, operands: &[NodeId], shape: Shape, has_crossed: bool) -> Option<BitMap> {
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
        Job::Bitcast => whole(shape),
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
        Expr::Constant(values) => Some(move |lane: u32| values[lane as usize % values.len()]),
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

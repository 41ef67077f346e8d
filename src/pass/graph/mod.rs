//! The lane graph: an e-graph of a function's vector values. It knows nothing of LLVM, and chooses no forms.
//!
//! Each [`Node`] is an e-class. Its first expression is the source's, and the [`rules`] add equal ones as it is made.
//! Nothing is replaced: the planner picks among them, and [`check`] runs them all against each other.

mod build;
pub mod check;
mod node;
mod print;
mod range;
mod rules;
#[cfg(test)]
mod tests;

pub use node::{Expr, Node, NodeId};

use std::ops::Index;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::{
    lane::{Op, Shape},
    recipe::{Form, Job, carrier::ProgramPoint},
    target::Target,
};

/// A place in the function, and how often code there runs for each call.
#[derive(Clone, Copy, Debug)]
pub struct InsertionPoint {
    pub place: ProgramPoint,
    pub frequency: f64,
}

impl Default for InsertionPoint {
    fn default() -> InsertionPoint {
        InsertionPoint { place: ProgramPoint::default(), frequency: 1.0 }
    }
}

impl InsertionPoint {
    /// The factor on the cost of code here. It is bounded, so that no code is free and no sum of costs overflows.
    pub fn weight(self) -> f64 {
        self.frequency.clamp(1.0 / 64.0, 1e6)
    }

    /// Whether code here runs more often than at `other`, by more than one branch accounts for.
    pub fn is_hotter_than(self, other: InsertionPoint) -> bool {
        self.frequency > 3.0 * other.frequency
    }
}

/// A use outside the graph, which takes a node in one form.
pub struct Sink {
    pub node: NodeId,
    pub form: Form,
    pub point: InsertionPoint,
    /// Whether the bits past the last lane must be zero.
    pub clears_padding: bool,
}

pub struct LaneGraph {
    pub nodes: Vec<Node>,
    pub sinks: Vec<Sink>,
    /// The insertion point and the use count of the nodes that are added next.
    pub point: InsertionPoint,
    pub uses: u32,
    pub target: Target,
    /// The hash-cons.
    shared: FxHashMap<Key, NodeId>,
}

#[derive(PartialEq, Eq, Hash)]
struct Key {
    expr: Expr,
    shape: Shape,
    block: Option<u32>,
    has_had_rules: bool,
}

impl Index<NodeId> for LaneGraph {
    type Output = Node;

    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id.index()]
    }
}

impl LaneGraph {
    pub fn new(target: Target) -> LaneGraph {
        let (nodes, sinks, shared) = Default::default();
        LaneGraph { nodes, sinks, shared, point: InsertionPoint::default(), uses: 1, target }
    }

    /// Adds nodes at another insertion point.
    pub fn at<T>(&mut self, point: InsertionPoint, add: impl FnOnce(&mut LaneGraph) -> T) -> T {
        let current = std::mem::replace(&mut self.point, point);
        let added = add(self);
        self.point = current;
        added
    }

    /// For each node, whether some expression of these leads to it.
    pub fn needed_by(&self, roots: impl IntoIterator<Item = NodeId>) -> Vec<bool> {
        let (mut needed, mut pending) = (vec![false; self.nodes.len()], Vec::from_iter(roots));
        while let Some(id) = pending.pop() {
            if !std::mem::replace(&mut needed[id.index()], true) {
                pending.extend(self[id].exprs.iter().flat_map(Expr::operands));
            }
        }
        needed
    }

    /// Each job that gives a node's lanes, with its operands. The source's comes first.
    ///
    /// The lanes of partial sums differ from one expression to the next, so those have none to match.
    fn jobs(&self, id: NodeId) -> impl Iterator<Item = (&Job, &[NodeId])> {
        const MOST_COPIES: usize = 8;
        let mut equals: SmallVec<[NodeId; MOST_COPIES]> = SmallVec::new();
        equals.extend(self[id].total_bits.is_none().then_some(id));
        for next in 0..MOST_COPIES {
            let Some(&equal) = equals.get(next) else { break };
            // A copy that the source asks for is there to keep work out of a loop.
            let copies = self[equal]
                .exprs
                .iter()
                .skip(1)
                .filter_map(|expr| if let Expr::Copy(of) = expr { Some(*of) } else { None });
            equals.extend(copies);
        }
        equals.into_iter().take(MOST_COPIES).flat_map(|equal| &self[equal].exprs).filter_map(Expr::as_job)
    }

    /// The operands of each expression of a node that is `op`.
    fn matches<const N: usize>(&self, id: NodeId, op: Op) -> impl Iterator<Item = [NodeId; N]> + use<N> {
        let found = self.jobs(id).filter(|(job, _)| **job == Job::Lanes(op));
        found.filter_map(|(_, operands)| operands.try_into().ok()).collect::<SmallVec<[_; 2]>>().into_iter()
    }

    /// Finds a node that the current insertion point may use, or adds one. The nodes that `finish` adds come before it.
    fn intern(
        &mut self,
        expr: Expr,
        shape: Shape,
        has_had_rules: bool,
        finish: impl FnOnce(&mut LaneGraph, &mut Node),
    ) -> NodeId {
        let block = (!matches!(expr, Expr::Constant(_))).then_some(self.point.place.block);
        let key = Key { expr, shape, block, has_had_rules };
        let is_earlier = |id: &&NodeId| block.is_none() || self[**id].point.place.position <= self.point.place.position;
        if let Some(&id) = self.shared.get(&key).filter(is_earlier) {
            return id;
        }
        let mut node = Node::new(shape, key.expr.clone(), self.point, self.uses);
        node.may_be_poison = self.may_be_poison(&key.expr);
        finish(self, &mut node);
        let id = self.push(node);
        self.shared.insert(key, id);
        id
    }

    fn push(&mut self, node: Node) -> NodeId {
        self.nodes.push(node);
        NodeId(self.nodes.len() as u32 - 1)
    }
}

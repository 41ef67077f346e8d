//! The lane graph: a function's vector values, each with all the ways to compute it. No LLVM, and no forms chosen.
//!
//! A node's first way is what the source says. The others are equal ways that are found as it is added: in narrower
//! lanes, by a table, or by one operation in place of an idiom. Nothing is rewritten; the planner picks among them.

mod idioms;
mod range;
mod shrink;
mod shuffles;
mod sums;
mod tabulate;

use std::{ops::Index, rc::Rc, slice};

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use crate::{
    lane::{Op, Shape, Signedness, ones},
    recipe::{Fact, Form, Job, Operand, carrier::Place},
    target::Target,
};
use range::Range;
use tabulate::Tabulation;

/// A node's index. Operands come before their users, except round a loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(pub u32);

impl NodeId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// One way to get a node's lanes.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Way {
    /// Read from the bytes of something outside the graph, which has them in `form`.
    Source {
        source: u32,
        form: Form,
        in_memory: bool,
    },
    /// All the lanes, or one that they all have.
    Constant(Rc<[u64]>),
    Phi(Vec<NodeId>),
    Copy(NodeId),
    /// A copy that nothing looks through, so that all its users see one value for a poison lane.
    Frozen(NodeId),
    Job(Job, SmallVec<[NodeId; 3]>),
}

impl Way {
    pub fn operands(&self) -> &[NodeId] {
        match self {
            Way::Source { .. } | Way::Constant(_) => &[],
            Way::Phi(operands) => operands,
            Way::Copy(operand) | Way::Frozen(operand) => slice::from_ref(operand),
            Way::Job(_, operands) => operands,
        }
    }
}

/// A place in the function, and how many loops are around it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Spot {
    pub place: Place,
    pub depth: u32,
}

impl Spot {
    /// A guess at how often code here runs.
    pub fn weight(self) -> f64 {
        8_f64.powi(self.depth.min(5) as i32)
    }
}

pub struct Node {
    pub shape: Shape,
    pub ways: SmallVec<[Way; 1]>,
    pub spot: Spot,
    /// How many uses the instruction that it came from has, and so how many may share its cost.
    pub uses: u32,
    range: Range,
    /// Narrower nodes that have its lanes' low bits, and do not depend on it.
    lows: SmallVec<[NodeId; 2]>,
    /// A bit for each narrow width that its data has had.
    origins: u8,
    /// Its lanes as a function of the nearest narrow values, and of the furthest.
    tabulations: [Option<Rc<Tabulation>>; 2],
}

impl Node {
    fn new(shape: Shape, way: Way, spot: Spot, uses: u32) -> Node {
        let origins = if shape.is_narrow() && shape.width > 1 { 1 << shape.width } else { 0 };
        let (range, ways) = (Range::full(shape.width), smallvec![way]);
        Node { shape, ways, spot, uses, range, lows: SmallVec::new(), origins, tabulations: [None, None] }
    }

    fn offer(&mut self, way: Way) {
        if !self.ways.contains(&way) {
            self.ways.push(way);
        }
    }

    /// The value of every lane, if this is such a constant.
    pub fn as_splat(&self) -> Option<u64> {
        match &self.ways[0] {
            Way::Constant(lanes) if lanes.len() == 1 => Some(lanes[0]),
            _ => None,
        }
    }

    /// What a recipe may know of it as an operand.
    pub fn as_operand(&self) -> Operand {
        let width = self.shape.width;
        let small = || (1..width.min(8)).find(|&bits| self.range.fits(width, bits, Signedness::Unsigned));
        let fact = match self.ways[0] {
            Way::Source { in_memory: true, .. } => Fact::InMemory,
            _ => self.as_splat().map(Fact::Splat).or_else(|| small().map(Fact::Small)).unwrap_or(Fact::Unknown),
        };
        Operand { shape: self.shape, fact }
    }
}

/// A use outside the graph, which takes a node in one form.
pub struct Sink {
    pub node: NodeId,
    pub form: Form,
    pub spot: Spot,
    /// Whether the bits past the last lane must be zero.
    pub clears_padding: bool,
}

pub struct LaneGraph {
    pub nodes: Vec<Node>,
    pub sinks: Vec<Sink>,
    /// The spot and the use count of the nodes that are added next.
    pub spot: Spot,
    pub uses: u32,
    pub target: Target,
    shared: FxHashMap<Key, NodeId>,
}

#[derive(PartialEq, Eq, Hash)]
struct Key {
    way: Way,
    shape: Shape,
    block: Option<u32>,
    is_enriched: bool,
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
        LaneGraph { nodes, sinks, shared, spot: Spot::default(), uses: 1, target }
    }

    /// Adds nodes at another spot.
    pub fn at<T>(&mut self, spot: Spot, add: impl FnOnce(&mut LaneGraph) -> T) -> T {
        let current = std::mem::replace(&mut self.spot, spot);
        let added = add(self);
        self.spot = current;
        added
    }

    /// A node with this one way, of which nothing else is known.
    pub fn plain(&mut self, way: Way, shape: Shape) -> NodeId {
        self.intern(way, shape, false, |_, _| ())
    }

    /// A node whose operands [`LaneGraph::close_phi`] gives later.
    pub fn open_phi(&mut self, shape: Shape) -> NodeId {
        self.push(Node::new(shape, Way::Phi(Vec::new()), self.spot, self.uses))
    }

    pub fn close_phi(&mut self, phi: NodeId, incoming: Vec<NodeId>) {
        self.nodes[phi.index()].ways[0] = Way::Phi(incoming);
    }

    /// A node that is whichever of two equal ones costs less.
    pub fn either(&mut self, [one, other]: [NodeId; 2]) -> NodeId {
        self.intern(Way::Copy(one), self[one].shape, true, |_, node| node.offer(Way::Copy(other)))
    }

    pub fn constant(&mut self, shape: Shape, lanes: impl IntoIterator<Item = u64>) -> NodeId {
        let mut lanes: Vec<u64> = lanes.into_iter().map(|lane| lane & ones(shape.width)).collect();
        if lanes.iter().all(|&lane| lane == lanes[0]) {
            lanes.truncate(1);
        }
        let range = Range::holding(&lanes, shape.width);
        self.intern(Way::Constant(lanes.into()), shape, false, |_, node| node.range = range)
    }

    /// `op` on each lane.
    pub fn lanewise(&mut self, op: Op, operands: &[NodeId]) -> NodeId {
        let shape = self[operands[op.arity() - 1]].shape;
        let flips_top =
            |op: Op| matches!(op, Op::Add | Op::Sub) && self[operands[1]].as_splat() == Some(1 << (shape.width - 1));
        let op = match (shape.width, op) {
            // The only amount that a single bit can be shifted by is zero, and its only divisor is one.
            (1, Op::Shl | Op::LShr | Op::AShr | Op::UShlSat | Op::SShlSat | Op::Fshl | Op::UDiv | Op::SDiv) => {
                return operands[0];
            }
            (1, Op::Fshr) => return operands[1],
            (1, Op::URem | Op::SRem) => return self.constant(shape, [0]),
            (1, _) => idioms::as_logic(op),
            _ if flips_top(op) => Op::Xor,
            _ => op,
        };
        self.apply(Job::Lanes(op), operands, shape.with_width(op.result_width(shape.width)))
    }

    /// Each lane extended or truncated.
    pub fn resize(&mut self, node: NodeId, width: u32, signedness: Signedness) -> NodeId {
        let shape = self[node].shape;
        match width > shape.width {
            true => self.apply(Job::Extend(signedness), &[node], shape.with_width(width)),
            false => self.low(node, width),
        }
    }

    /// The same bits in another shape.
    pub fn regroup(&mut self, node: NodeId, shape: Shape) -> NodeId {
        match self[node].ways[0] {
            _ if self[node].shape == shape => node,
            Way::Source { source, form, in_memory } if form == Form::natural(self[node].shape) => {
                let way = Way::Source { source, form: Form::natural(shape), in_memory };
                self.at(self[node].spot, |graph| graph.plain(way, shape))
            }
            Way::Job(Job::Regroup, ref before) if self[before[0]].shape == shape => before[0],
            _ => self.plain(Way::Job(Job::Regroup, smallvec![node]), shape),
        }
    }

    /// Adds a job, with every other way to do it that can be found.
    pub fn apply(&mut self, job: Job, operands: &[NodeId], shape: Shape) -> NodeId {
        self.intern(Way::Job(job.clone(), operands.into()), shape, true, |graph, node| {
            node.origins |= operands.iter().fold(0, |origins, &operand| origins | graph[operand].origins);
            node.range = graph.range_of(&job, operands, shape.width);
            graph.tabulate(node, &job, operands);
            graph.shrink(node, &job, operands);
            graph.find_idioms(node, &job, operands);
            graph.offer_extensions(node);
        })
    }

    /// The operation and the operands that the source gives for a lane-wise node.
    fn as_lanewise(&self, node: NodeId) -> Option<(Op, SmallVec<[NodeId; 3]>)> {
        match &self[node].ways[0] {
            Way::Job(Job::Lanes(op), operands) => Some((*op, operands.clone())),
            _ => None,
        }
    }

    /// Finds a node that the current spot may use, or adds one. The nodes that `enrich` adds come before it.
    fn intern(
        &mut self,
        way: Way,
        shape: Shape,
        is_enriched: bool,
        enrich: impl FnOnce(&mut LaneGraph, &mut Node),
    ) -> NodeId {
        let block = (!matches!(way, Way::Constant(_))).then_some(self.spot.place.block);
        let key = Key { way, shape, block, is_enriched };
        let is_earlier = |id: &&NodeId| block.is_none() || self[**id].spot.place.position <= self.spot.place.position;
        if let Some(&id) = self.shared.get(&key).filter(is_earlier) {
            return id;
        }
        let mut node = Node::new(shape, key.way.clone(), self.spot, self.uses);
        enrich(self, &mut node);
        let id = self.push(node);
        self.shared.insert(key, id);
        id
    }

    fn push(&mut self, node: Node) -> NodeId {
        self.nodes.push(node);
        NodeId(self.nodes.len() as u32 - 1)
    }
}

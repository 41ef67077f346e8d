//! Making nodes. Each constructor gives its operation's normal form, so that rules need to match only that.

use super::{Expr, LaneGraph, Node, NodeId, range::Range, rules};
use crate::{
    lane::{Op, Predicate, Shape, Signedness, ones},
    recipe::{Form, Job},
};

/// The logic that `op` is on single bits, or else `op`.
pub fn as_logic(op: Op) -> Op {
    match op {
        Op::Add | Op::Sub | Op::Compare(Predicate::Ne) => Op::Xor,
        Op::Mul | Op::UMin | Op::SMax => Op::And,
        Op::UMax | Op::SMin | Op::UAddSat | Op::SAddSat => Op::Or,
        _ => op,
    }
}

impl LaneGraph {
    /// A job, with every equal expression that the rules find.
    pub fn apply(&mut self, job: Job, operands: &[NodeId], shape: Shape) -> NodeId {
        self.intern(Expr::job(job.clone(), operands), shape, true, |graph, node| {
            graph.inherit(node, &job, operands);
            for (name, rule) in rules::ALL {
                rule(graph, node, &job, operands);
                node.credit(name);
            }
        })
    }

    /// A job that is to be done just so. It gets its range, and no rule looks at it.
    pub(super) fn exactly(&mut self, job: Job, operands: &[NodeId], shape: Shape) -> NodeId {
        self.intern(Expr::job(job.clone(), operands), shape, false, |graph, node| graph.inherit(node, &job, operands))
    }

    fn inherit(&self, node: &mut Node, job: &Job, operands: &[NodeId]) {
        node.origins |= operands.iter().fold(0, |origins, &operand| origins | self[operand].origins);
        node.range = self.range_of(job, operands, node.shape);
    }

    /// A node with this one expression, of which nothing else is known.
    pub fn plain(&mut self, expr: Expr, shape: Shape) -> NodeId {
        self.intern(expr, shape, false, |_, _| ())
    }

    /// A node that is whichever of some equal expressions costs least.
    pub fn any_of(&mut self, exprs: impl IntoIterator<Item = Expr>, shape: Shape) -> NodeId {
        let mut exprs = exprs.into_iter();
        self.intern(exprs.next().expect("there is an expression"), shape, true, |graph, node| {
            if let &Expr::Copy(first) = node.original() {
                node.range = graph[first].range;
            }
            exprs.for_each(|expr| node.add(expr));
            node.credit("either");
        })
    }

    /// A node whose operands [`LaneGraph::close_phi`] gives later.
    pub fn open_phi(&mut self, shape: Shape) -> NodeId {
        self.push(Node::new(shape, Expr::Phi(Vec::new()), self.point, self.uses))
    }

    pub fn close_phi(&mut self, phi: NodeId, incoming: Vec<NodeId>) {
        self.nodes[phi.index()].exprs[0] = Expr::Phi(incoming);
    }

    pub fn constant(&mut self, shape: Shape, lanes: impl IntoIterator<Item = u64>) -> NodeId {
        let mut lanes: Vec<u64> = lanes.into_iter().map(|lane| lane & ones(shape.width)).collect();
        if lanes.iter().all(|&lane| lane == lanes[0]) {
            lanes.truncate(1);
        }
        let range = Range::holding(&lanes, shape.width);
        self.intern(Expr::Constant(lanes.into()), shape, false, |_, node| node.range = range)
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
            (1, _) => as_logic(op),
            // The carry out of the top bit is lost.
            _ if flips_top(op) => Op::Xor,
            _ => op,
        };
        self.apply(Job::Lanes(op), operands, shape.with_width(op.result_width(shape.width)))
    }

    /// `op` on each lane and a number.
    pub fn with_constant(&mut self, op: Op, node: NodeId, value: u64) -> NodeId {
        if value == 0 && (op.is_shift() || matches!(op, Op::Add | Op::Sub | Op::Or | Op::Xor)) {
            return node;
        }
        let constant = self.constant(self[node].shape, [value]);
        self.lanewise(op, &[node, constant])
    }

    /// Each lane extended or truncated.
    pub fn resize(&mut self, node: NodeId, width: u32, signedness: Signedness) -> NodeId {
        let shape = self[node].shape;
        match self[node].original() {
            _ if width <= shape.width => self.low(node, width),
            Expr::Constant(lanes) => {
                let lanes: Vec<u64> = lanes.iter().map(|&lane| signedness.read(lane, shape.width) as u64).collect();
                self.constant(shape.with_width(width), lanes)
            }
            _ => self.apply(Job::Extend(signedness), &[node], shape.with_width(width)),
        }
    }

    /// The same bits in another shape.
    pub fn bitcast(&mut self, node: NodeId, shape: Shape) -> NodeId {
        match *self[node].original() {
            _ if self[node].shape == shape => node,
            Expr::Source { source, form, in_memory } if form == Form::natural(self[node].shape) => {
                let expr = Expr::Source { source, form: Form::natural(shape), in_memory };
                self.at(self[node].point, |graph| graph.plain(expr, shape))
            }
            Expr::Job(Job::Bitcast, ref before) if self[before[0]].shape == shape => before[0],
            _ => self.plain(Expr::job(Job::Bitcast, &[node]), shape),
        }
    }

    /// Tells the planner that an expression takes a node this many times, so that it does not pay for each.
    pub(super) fn expect_uses(&mut self, node: NodeId, uses: u32) {
        let known = &mut self.nodes[node.index()].uses;
        *known = uses.max(*known);
    }
}

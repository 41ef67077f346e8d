//! One e-class of the lane graph: its equal expressions, and what is known of its lanes.

use std::{rc::Rc, slice};

use smallvec::{SmallVec, smallvec};

use super::{InsertionPoint, range::Range};
use crate::{
    lane::{Shape, Signedness},
    recipe::{Fact, Form, Job, Operand},
};

/// A node's index. Operands come before their users, except round a loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(pub u32);

impl NodeId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// One expression for a node's lanes.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Expr {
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

impl Expr {
    pub fn job(job: Job, operands: &[NodeId]) -> Expr {
        Expr::Job(job, operands.into())
    }

    pub fn operands(&self) -> &[NodeId] {
        match self {
            Expr::Source { .. } | Expr::Constant(_) => &[],
            Expr::Phi(operands) => operands,
            Expr::Copy(operand) | Expr::Frozen(operand) => slice::from_ref(operand),
            Expr::Job(_, operands) => operands,
        }
    }

    pub fn as_job(&self) -> Option<(&Job, &[NodeId])> {
        match self {
            Expr::Job(job, operands) => Some((job, operands)),
            _ => None,
        }
    }
}

pub struct Node {
    pub shape: Shape,
    pub exprs: SmallVec<[Expr; 1]>,
    pub point: InsertionPoint,
    /// How many users may share its cost, as far as is known before there is a plan.
    pub uses: u32,
    /// For each expression after the source's, the name of the rule that found it.
    rules: SmallVec<[&'static str; 2]>,
    pub(super) range: Range,
    /// Whether the graph may make a lane poison. Its expressions then differ, so a user that looks past it may see
    /// another value than one that does not.
    pub(super) may_be_poison: bool,
    /// For a sum, or partial sums: only this many low bits of the total of its lanes are defined.
    pub(super) total_bits: Option<u32>,
    /// Narrower nodes that have its lanes' low bits, and do not depend on it.
    pub(super) lows: SmallVec<[NodeId; 2]>,
    /// A bit for each narrow width that its data has had.
    pub(super) origins: u8,
    /// Its lanes as a function of the nearest narrow values, and of the furthest.
    pub(super) tabulations: [Option<Rc<Tabulation>>; 2],
}

impl Node {
    pub(super) fn new(shape: Shape, expr: Expr, point: InsertionPoint, uses: u32) -> Node {
        let origins = if shape.is_narrow() && (2..8).contains(&shape.width) { 1 << shape.width } else { 0 };
        let (rules, lows, tabulations) = Default::default();
        let (range, exprs) = (Range::full(shape.width), smallvec![expr]);
        Node {
            shape,
            exprs,
            point,
            uses,
            rules,
            range,
            may_be_poison: false,
            total_bits: None,
            lows,
            origins,
            tabulations,
        }
    }

    /// The expression that it was made from, which all the others must equal.
    pub fn original(&self) -> &Expr {
        &self.exprs[0]
    }

    /// The rule that found an expression, unless that is the original.
    pub fn rule_of(&self, expr: usize) -> Option<&'static str> {
        self.rules.get(expr.checked_sub(1)?).copied()
    }

    /// Records an equal expression.
    pub(super) fn add(&mut self, expr: Expr) {
        if !self.exprs.contains(&expr) {
            self.exprs.push(expr);
        }
    }

    /// Gives a rule the credit for the expressions that were added since the last one.
    pub(super) fn credit(&mut self, rule: &'static str) {
        self.rules.resize(self.exprs.len() - 1, rule);
    }

    /// The value of every lane, if this is such a constant.
    pub fn as_splat(&self) -> Option<u64> {
        match self.original() {
            Expr::Constant(lanes) if lanes.len() == 1 => Some(lanes[0]),
            _ => None,
        }
    }

    /// What a recipe may know of it as an operand.
    pub fn as_operand(&self) -> Operand {
        let width = self.shape.width;
        let fewest = |limit: u32, reading| (1..width.min(limit)).find(|&bits| self.range.fits(width, bits, reading));
        let small = || fewest(8, Signedness::Unsigned).map(Fact::Small);
        let small_signed = || fewest(16, Signedness::Signed).map(Fact::SmallSigned);
        let negatable = || (!self.range.holds(1 << (width - 1), width)).then_some(Fact::Negatable);
        let fact = match self.original() {
            Expr::Source { in_memory: true, .. } => small().unwrap_or(Fact::InMemory),
            _ => self
                .as_splat()
                .map(Fact::Splat)
                .or_else(small)
                .or_else(small_signed)
                .or_else(negatable)
                .unwrap_or(Fact::Unknown),
        };
        Operand { shape: self.shape, fact }
    }
}

/// The most bits that a [`Tabulation`]'s inputs have together: those of a byte lookup's index.
pub(super) const TABULATED_BITS: u32 = 4;

/// A node's lanes as a function of those of its inputs.
pub(super) struct Tabulation {
    /// Their bits side by side, the first one's lowest, make an index.
    pub inputs: SmallVec<[NodeId; 4]>,
    /// A poison lane has the bits that the chain would give it, so that they are in the range of all that comes later.
    pub entries: [u64; 1 << TABULATED_BITS],
    /// A bit for each entry that is poison.
    pub poison: u16,
    /// How many operations it stands for, at most.
    pub steps: u32,
}

//! A random program, in a form that stays valid when any part of it is taken out.

use std::fmt;

use super::shape::Type;

/// The position of a node. It prints as `%7`, which is how the text of an instruction names an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Id(pub usize);

/// One function. Its nodes are in the order in which they run, and those that nothing needs are not printed.
#[derive(Clone, Default)]
pub struct Program {
    /// The address space of its allocas.
    pub stack_space: u32,
    pub nodes: Vec<Node>,
    pub result: Option<Id>,
}

#[derive(Clone)]
pub struct Node {
    pub ty: Type,
    pub kind: Kind,
}

#[derive(Clone)]
pub enum Kind {
    Parameter {
        /// What an annotation has to say of it.
        given: Option<String>,
        /// Such as `noalias `, each with a space after it.
        attributes: String,
    },
    Constant(String),
    /// A global variable, with the rest of its definition.
    Variable(String),
    /// One that gives no value is there for its effect.
    Instruction(String),
    /// A call of an internal function.
    Call(Box<Program>, Vec<Id>),
    /// Opens a region that repeats. Its own value counts the rounds, from zero.
    Loop(Loop),
    /// Opens a region that runs if an `i1` is true, or if a wider integer is neither 0 nor 1.
    Branch(Id),
    /// Closes this region.
    End(Id),
    /// The phi at the start of a loop.
    Carried(Phi),
    /// The phi after the end of a region.
    Merged(Phi),
    /// Stands for an earlier node.
    Same(Id),
    Removed,
}

/// A value that comes from before a region or from its end.
#[derive(Clone, Copy)]
pub struct Phi {
    pub region: Id,
    pub before: Id,
    pub inside: Id,
}

#[derive(Clone, Copy)]
pub struct Loop {
    /// How often it runs.
    pub rounds: Id,
    pub most_rounds: u32,
    /// Whether `rounds` may be zero.
    pub may_skip: bool,
    pub entry: Entry,
    pub latch: Latch,
}

/// How control gets into a loop.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Entry {
    Branch,
    /// A switch has three edges to the header.
    RepeatedEdges,
    /// A switch leads to the header, and to a second block of the cycle.
    Irreducible,
}

/// How a loop's last block decides on another round.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Latch {
    /// By this predicate on the counter and the number of rounds.
    Compare(&'static str),
    /// By a switch with two edges back.
    RepeatedBackEdges,
    /// By a switch with two edges out.
    RepeatedExits,
}

impl fmt::Display for Id {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "%{}", self.0)
    }
}

/// Splits the text of an instruction into each operand with the text after it. The text before the first comes apart.
pub fn pieces(text: &str) -> (&str, impl Iterator<Item = (Id, &str)>) {
    let mut parts = text.split('%');
    let start = parts.next().unwrap_or_default();
    let operands = parts.map(|part| {
        let rest = part.trim_start_matches(|character: char| character.is_ascii_digit());
        (Id(part[..part.len() - rest.len()].parse().expect("a number follows each %")), rest)
    });
    (start, operands)
}

impl Kind {
    /// A parameter that takes any value.
    pub const ANY_PARAMETER: Kind = Kind::Parameter { given: None, attributes: String::new() };

    /// Whether this opens a region that may not run.
    pub fn may_skip(&self) -> bool {
        matches!(self, Kind::Branch(_) | Kind::Loop(Loop { may_skip: true, .. }))
    }

    pub fn operands(&self) -> Vec<Id> {
        match self {
            Kind::Instruction(text) => pieces(text).1.map(|(operand, _)| operand).collect(),
            Kind::Call(_, arguments) => arguments.clone(),
            &(Kind::Loop(Loop { rounds: operand, .. }) | Kind::Branch(operand) | Kind::Same(operand)) => vec![operand],
            Kind::Carried(phi) | Kind::Merged(phi) => vec![phi.before, phi.inside],
            Kind::Parameter { .. } | Kind::Constant(_) | Kind::Variable(_) | Kind::End(_) | Kind::Removed => Vec::new(),
        }
    }
}

impl Program {
    pub fn node(&self, id: Id) -> &Node {
        &self.nodes[id.0]
    }

    /// The nodes that the result, the effects and the control flow need, in order.
    pub fn live(&self) -> Vec<(Id, &Node)> {
        let all = || self.nodes.iter().enumerate().map(|(index, node)| (Id(index), node));
        let is_root = |node: &Node| match node.kind {
            Kind::Instruction(_) => node.ty == Type::Void,
            _ => matches!(node.kind, Kind::Loop(_) | Kind::Branch(_) | Kind::End(_)),
        };
        let mut pending: Vec<Id> =
            all().filter(|(_, node)| is_root(node)).map(|(id, _)| id).chain(self.result).collect();
        let mut is_live = vec![false; self.nodes.len()];
        while let Some(id) = pending.pop() {
            if !std::mem::replace(&mut is_live[id.0], true) {
                pending.extend(self.node(id).kind.operands());
            }
        }
        all().filter(|(id, _)| is_live[id.0]).collect()
    }

    pub fn parameters(&self) -> Vec<(Id, &Node)> {
        self.live().into_iter().filter(|(_, node)| matches!(node.kind, Kind::Parameter { .. })).collect()
    }

    /// The opcode or intrinsic of each instruction.
    pub fn operations(&self) -> Vec<&str> {
        let names = self.live().into_iter().filter_map(|(_, node)| match &node.kind {
            Kind::Instruction(text) => text.split_once('@').map_or(&**text, |(_, call)| call).split([' ', '(']).next(),
            Kind::Call(..) => Some("call"),
            Kind::Loop(_) | Kind::Branch(_) => Some("br"),
            Kind::Carried(_) | Kind::Merged(_) => Some("phi"),
            _ => None,
        });
        names.collect()
    }
}

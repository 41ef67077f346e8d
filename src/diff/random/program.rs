//! A random program, in a form that stays valid when any part of it is taken out.

use std::fmt;

use super::shape::Type;

/// The position of a node. It prints as `%7`, which is how the text of an instruction names an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Id(pub usize);

/// One function. Its nodes are in the order in which they run, and those that nothing needs are not printed.
#[derive(Clone, Default)]
pub struct Program {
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
    /// With what an annotation has to say of it.
    Parameter(Option<String>),
    Constant(String),
    /// A global variable, with the rest of its definition.
    Variable(String),
    /// One that gives no value is there for its effect.
    Instruction(String),
    /// A call of an internal function.
    Call(Box<Program>, Vec<Id>),
    /// Opens a region that runs this many times, and at least once. Its own value counts the rounds.
    Loop(Id),
    /// Opens a region that runs if an `i1` is true, or if a wider integer is neither 0 nor 1.
    Branch(Id),
    /// Closes this region.
    End(Id),
    /// It comes right after the start of a loop, or the end of a branch.
    Phi {
        region: Id,
        before: Id,
        inside: Id,
    },
    /// Stands for an earlier node.
    Same(Id),
    Removed,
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
    pub fn operands(&self) -> Vec<Id> {
        match self {
            Kind::Instruction(text) => pieces(text).1.map(|(operand, _)| operand).collect(),
            Kind::Call(_, arguments) => arguments.clone(),
            &(Kind::Loop(operand) | Kind::Branch(operand) | Kind::Same(operand)) => vec![operand],
            &Kind::Phi { before, inside, .. } => vec![before, inside],
            Kind::Parameter(_) | Kind::Constant(_) | Kind::Variable(_) | Kind::End(_) | Kind::Removed => Vec::new(),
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
        self.live().into_iter().filter(|(_, node)| matches!(node.kind, Kind::Parameter(_))).collect()
    }

    /// The opcode or intrinsic of each instruction.
    pub fn operations(&self) -> Vec<&str> {
        let names = self.live().into_iter().filter_map(|(_, node)| match &node.kind {
            Kind::Instruction(text) => text.split_once('@').map_or(&**text, |(_, call)| call).split([' ', '(']).next(),
            Kind::Call(..) => Some("call"),
            Kind::Loop(_) | Kind::Branch(_) => Some("br"),
            Kind::Phi { .. } => Some("phi"),
            _ => None,
        });
        names.collect()
    }
}

//! Instruction selection: the one place where carrier operations become machine operations.
//!
//! It goes from the roots to the leaves. Each node is first *fused* with those of its operands that the target does in
//! the same instruction, which may leave them unused. It then gets its spelling in IR, and the machine operations that
//! the back end makes of that. The price is theirs, and the emitter writes the selected nodes as they are.
//!
//! ```text
//! t2 = xor t1, 0xff..
//! t3 = and t0, t2         =>    t3 = and-not t0, t1      ; simple
//! ```
//!
//! A new instruction needs a case in `intrinsics` if recipes ask for it, or in `fuse` if it stands for several nodes,
//! and one in `expand`.

mod absorb;
mod expand;
mod fuse;
mod intrinsics;
mod print;
mod shuffle;
mod size;
#[cfg(test)]
mod tests;

pub use intrinsics::Spelling;

use smallvec::SmallVec;

use super::{Code, Graph, Id, Node, ProgramPoint, Special, read_bits};
use crate::{
    lane::Op,
    target::{MachineOp, Target, Workaround},
};

/// Machine operations, each with its count.
type Sequence = SmallVec<[(u32, MachineOp); 3]>;

/// A node as the target computes it.
pub struct Instruction {
    pub node: Node,
    pub place: ProgramPoint,
    pub spelling: Spelling,
    machine_ops: Sequence,
}

/// The instructions that compute some nodes of a graph. They keep the nodes' ids.
pub struct Selection {
    pub target: Target,
    roots: Vec<Id>,
    /// `None` for the nodes that no instruction takes.
    instructions: Vec<Option<Instruction>>,
}

/// What the rules of selection look at.
struct Selector<'a> {
    target: Target,
    nodes: &'a [Node],
    is_memory: &'a dyn Fn(u32) -> bool,
}

impl Graph {
    /// Selects instructions for `roots`. `is_memory` tells which sources an instruction can load from by itself.
    pub fn select(&self, roots: &[Id], is_memory: &dyn Fn(u32) -> bool) -> Selection {
        let nodes = self.nodes();
        let selector = Selector { target: self.target, nodes: &nodes, is_memory };
        let mut is_used = vec![false; nodes.len()];
        roots.iter().for_each(|root| is_used[root.index()] = true);
        let mut instructions: Vec<Option<Instruction>> = nodes.iter().map(|_| None).collect();
        for (index, node) in nodes.iter().enumerate().rev() {
            if !is_used[index] {
                continue;
            }
            let node = selector.fuse(node).unwrap_or_else(|| node.clone());
            node.operands.iter().for_each(|operand| is_used[operand.index()] = true);
            // Memory may change after its read, so whatever loads by itself does so there.
            let loads = matches!(node.code, Code::Repeat { .. });
            let place = self.place(if loads { node.operands[0] } else { Id(index as u32) });
            let (spelling, machine_ops) = (selector.spelling(&node), selector.expand(&node));
            instructions[index] = Some(Instruction { node, place, spelling, machine_ops });
        }
        let mut selection = Selection { target: self.target, roots: roots.to_vec(), instructions };
        if self.target.architecture.is_gpu() {
            selection.absorb(&selector);
        }
        selection
    }
}

impl Selection {
    /// The instructions, operands first.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (Id, &Instruction)> {
        let numbered = self.instructions.iter().enumerate();
        numbered.filter_map(|(index, instruction)| Some((Id(index as u32), instruction.as_ref()?)))
    }

    /// Makes free each operation that its only user [absorbs](Selector::absorbs).
    fn absorb(&mut self, selector: &Selector) {
        let mut uses = vec![0_u32; self.id_count()];
        let operands = self.iter().flat_map(|(_, instruction)| &instruction.node.operands);
        operands.chain(&self.roots).for_each(|id| uses[id.index()] += 1);
        for index in (0..self.id_count()).rev() {
            let user = self.instructions[index].as_ref().filter(|user| !user.machine_ops.is_empty());
            let Some(Instruction { node, .. }) = user else { continue };
            let mut operands = node.operands.iter().copied();
            if let Some(inner) = operands.find(|&id| uses[id.index()] == 1 && selector.absorbs(node, id)) {
                self.instructions[inner.index()].as_mut().expect("operands are selected").machine_ops.clear();
            }
        }
    }

    /// One more than the greatest id.
    pub fn id_count(&self) -> usize {
        self.instructions.len()
    }

    pub fn move_to(&mut self, id: Id, place: ProgramPoint) {
        self.instructions[id.index()].as_mut().expect("it is selected").place = place;
    }

    /// What an instruction costs, in simple ones. Constants are free: they move out of loops.
    pub fn price(&self, instruction: &Instruction) -> f32 {
        let price =
            |&(count, op): &(u32, MachineOp)| count as f32 * self.target.tuning.price(op, instruction.node.kind.bits);
        instruction.machine_ops.iter().map(price).fold(0.0, |total, price| total + price)
    }

    pub fn cost(&self) -> f32 {
        self.iter().map(|(_, instruction)| self.price(instruction)).fold(0.0, |total, price| total + price)
    }

    /// The nodes and the roots, numbered without gaps.
    pub fn renumbered(&self) -> (Vec<Node>, Vec<Id>) {
        let (mut nodes, mut new_ids) = (Vec::new(), vec![Id(0); self.id_count()]);
        for (id, Instruction { node, .. }) in self.iter() {
            new_ids[id.index()] = Id(nodes.len() as u32);
            let operands = node.operands.iter().map(|operand| new_ids[operand.index()]).collect();
            nodes.push(Node { operands, ..node.clone() });
        }
        (nodes, self.roots.iter().map(|root| new_ids[root.index()]).collect())
    }
}

impl std::ops::Index<Id> for Selection {
    type Output = Instruction;

    fn index(&self, id: Id) -> &Instruction {
        self.instructions[id.index()].as_ref().expect("roots and operands are selected")
    }
}

impl Selector<'_> {
    fn operand(&self, node: &Node, index: usize) -> &Node {
        &self.nodes[node.operands[index].index()]
    }

    fn constant(&self, node: &Node, index: usize) -> Option<&[u8]> {
        match &self.nodes[node.operands.get(index)?.index()].code {
            Code::Constant(bytes) => Some(bytes),
            _ => None,
        }
    }

    /// The value of each element of an operand, if it is such a constant.
    fn splat(&self, node: &Node, index: usize, element: u32) -> Option<u64> {
        let bytes = self.constant(node, index)?;
        bytes.chunks(element as usize / 8).all(|part| bytes.starts_with(part)).then(|| read_bits(bytes, 0, element))
    }

    /// How many bytes an operand has, if it is read from memory.
    fn loaded_bytes(&self, node: &Node, index: usize) -> Option<u32> {
        match self.operand(node, index).code {
            Code::Read { source, bytes, .. } if (self.is_memory)(source) => Some(bytes),
            _ => None,
        }
    }

    /// Whether LLVM's optimizer could make a blend into one right shift, by another amount for each short element.
    fn could_merge_shifts(&self, blend: &Node) -> bool {
        let is_shift =
            |arm: usize| matches!(self.operand(blend, arm).code, Code::Each { op: Op::LShr, element: ..=16 });
        self.target.needs(Workaround::UnrolledShiftKeepsHighBits)
            && blend.kind.is_vector
            && self.constant(blend, 0).is_some()
            && (is_shift(1) || is_shift(2))
    }

    fn spelling(&self, node: &Node) -> Spelling {
        let special = match node.code {
            Code::Special(special) => special,
            Code::Shuffle { element, ref mask } if self.would_merge_with_repeat(node, element, mask) => {
                Special::LookupInBlock
            }
            Code::Shuffle { element: 8, ref mask } if self.could_hang(node, mask) => {
                return Spelling::Fenced([0, 1].map(|index| self.takes_computed_bytes(node, mask, index)));
            }
            Code::Blend if self.could_merge_shifts(node) => return Spelling::FencedArms,
            _ => return Spelling::Portable,
        };
        let lacks = || panic!("{:?} has no {special} of {} bits", self.target.isa, node.kind.bits);
        special.spelling(self.target, node.kind).unwrap_or_else(lacks)
    }
}

//! Pairs of operations on words that a GPU does in one instruction, which its back end or `ptxas` finds by itself.
//!
//! Both are written as they are, and the first is free if nothing else uses it.
//!
//! ```text
//! t2 = and t0, 0x0f..     ; 0.00
//! t3 = or t2, t1          ; 1.00 word, as lop3 or v_and_or_b32
//! ```

use super::Selector;
use crate::{
    lane::Op,
    recipe::carrier::{Code, Id, Node},
    target::Capability,
};

fn is_logic(node: &Node) -> bool {
    matches!(node.code, Code::And | Code::Or | Code::Xor | Code::AndNot)
}

impl Selector<'_> {
    /// Whether a node's instruction can compute one of its operands too.
    pub(super) fn absorbs(&self, node: &Node, operand: Id) -> bool {
        let (inner, has) = (&self.nodes[operand.index()], |capability| self.target.has(capability));
        let is_shift =
            |node: &Node, op: Op| node.code == Code::Each { op, element: 32 } && self.constant(node, 1).is_some();
        // An instruction has room for one literal.
        let literals = [node, inner].into_iter().flat_map(|node| [0, 1].map(|index| self.constant(node, index)));
        let has_room = literals.flatten().count() <= 1;
        let keeps_low_bits = || self.splat(node, 1, 32).is_some_and(|mask| (mask + 1).is_power_of_two());
        match node.code {
            _ if node.kind.is_vector || node.kind.bits != 32 => false,
            _ if is_logic(node) && is_logic(inner) && has(Capability::WordTernaryLogic) => has_room,
            Code::Or if matches!(inner.code, Code::And | Code::Or) => has(Capability::WordFusedOr) && has_room,
            Code::Or => has(Capability::WordFusedOr) && is_shift(inner, Op::Shl),
            Code::And => has(Capability::WordFieldExtract) && is_shift(inner, Op::LShr) && keeps_low_bits(),
            _ => has(Capability::WordFieldExtract) && is_shift(node, Op::AShr) && is_shift(inner, Op::Shl),
        }
    }
}

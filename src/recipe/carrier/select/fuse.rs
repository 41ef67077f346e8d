//! The patterns of several nodes that a target does in one instruction.

use super::Selector;
use crate::{
    lane::Op,
    recipe::carrier::{Code, Id, Node},
    target::{Capability, Isa},
};

impl Selector<'_> {
    /// A node with the same bits, that takes in some of this one's operands.
    pub(super) fn fuse(&self, node: &Node) -> Option<Node> {
        match node.code {
            Code::And => self.and_not(node),
            Code::Or => self.rotation(node),
            Code::Blend => self.blend_by_compare(node),
            Code::Each { op: Op::AShr, .. } => self.signed_byte(node),
            Code::Broadcast { element } => self.repeated_load(node, element / 8),
            Code::Shuffle { element, ref mask } => self.repeated_load(node, period(mask)? * element / 8),
            _ => None,
        }
    }

    /// `a & (b ^ ones)`, either way round.
    fn and_not(&self, node: &Node) -> Option<Node> {
        if !node.kind.is_vector && !self.target.has(Capability::WordAndNot) {
            return None;
        }
        [1, 0].into_iter().find_map(|index| {
            let complement = self.operand(node, index);
            let is_complement = complement.code == Code::Xor && self.splat(complement, 1, 8) == Some(0xFF);
            is_complement.then(|| fused(node, Code::AndNot, &[node.operands[1 - index], complement.operands[0]]))
        })
    }

    /// `x << n | x >> (bits - n)`, either way round.
    fn rotation(&self, node: &Node) -> Option<Node> {
        let bits = node.kind.bits;
        if node.kind.is_vector || !self.target.has(Capability::WordRotate) {
            return None;
        }
        let shift = |op: Op| {
            let mut parts = [0, 1].into_iter().map(|index| self.operand(node, index));
            let part = parts.find(|part| part.code == Code::Each { op, element: bits })?;
            Some((part.operands[0], self.splat(part, 1, bits)?))
        };
        let ((word, up), (other, down)) = (shift(Op::Shl)?, shift(Op::LShr)?);
        let meet = word == other && (1..u64::from(bits)).contains(&up) && down == u64::from(bits) - up;
        meet.then(|| fused(node, Code::Rotate { amount: up as u32 }, &[word]))
    }

    /// A mask of whole elements can stay in a mask register.
    fn blend_by_compare(&self, node: &Node) -> Option<Node> {
        match self.operand(node, 0).code {
            Code::Compare { element, .. } | Code::FromBits { element } => {
                Some(fused(node, Code::Select { element }, &node.operands))
            }
            _ => None,
        }
    }

    /// A byte of memory that is shifted to the top of an integer and back is a load that extends its sign.
    fn signed_byte(&self, node: &Node) -> Option<Node> {
        let (raised, bits) = (self.operand(node, 0), node.kind.bits);
        let extends = !node.kind.is_vector
            && raised.code == Code::Each { op: Op::Shl, element: bits }
            && [node, raised].iter().all(|shift| self.splat(shift, 1, bits) == Some(u64::from(bits) - 8))
            && self.loaded_bytes(raised, 0) == Some(1);
        extends.then(|| fused(node, Code::ExtendByte, &raised.operands[..1]))
    }

    /// AVX2 repeats any power of two bytes as it loads them.
    fn repeated_load(&self, node: &Node, bytes: u32) -> Option<Node> {
        let has_avx2 = self.target.isa == Isa::X86 && self.target.has(Capability::VariableShift);
        let repeats = bytes.is_power_of_two() && bytes < node.kind.bytes() && node.kind.bits >= 128;
        let loads = has_avx2 && repeats && self.loaded_bytes(node, 0) == Some(bytes);
        loads.then(|| fused(node, Code::Repeat { bytes }, &node.operands[..1]))
    }
}

fn fused(node: &Node, code: Code, operands: &[Id]) -> Node {
    Node { code, operands: operands.into(), kind: node.kind }
}

/// How many of the first elements a shuffle repeats, if that is all that it does.
pub(super) fn period(mask: &[u16]) -> Option<u32> {
    let period = (1..).zip(&mask[1..]).find(|&(at, &index)| index != at)?.0;
    (0..).zip(mask).all(|(at, &index)| index == at % period).then_some(period.into())
}

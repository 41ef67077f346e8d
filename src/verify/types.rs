//! Whether each carrier operation has operands and a result that LLVM would take.

use super::claim::Claim;
use crate::recipe::carrier::{Code, WordType};

/// The first node that is ill-typed, or that reads past the end of an operand.
pub fn first_ill_typed(claim: &Claim) -> Option<usize> {
    let nodes = &claim.nodes;
    let is_outside = |code: &Code| match *code {
        Code::Read { source, offset, bytes } => offset + bytes > claim.operands[source as usize].shape.bytes(),
        _ => false,
    };
    nodes.iter().position(|node| {
        let operands: Vec<WordType> = node.operands.iter().map(|operand| nodes[operand.index()].kind).collect();
        is_outside(&node.code) || !node.code.is_well_typed(&operands, node.kind)
    })
}

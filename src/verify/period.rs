//! Cutting a claim down to the part of a vector that repeats, so that carriers of all sizes share one check.

use super::claim::{Claim, Value};
use crate::{
    lane::Shape,
    recipe::carrier::{Code, Kind, Node, Special},
};

/// The size of the parts of a word that a node treats apart and alike, if there are such.
fn period(node: &Node) -> Option<u32> {
    match node.code {
        Code::Input(_) | Code::And | Code::Or | Code::Xor | Code::Blend => Some(8),
        Code::Special(Special::Lookup(_) | Special::LookupLow(_) | Special::Affine { .. }) => Some(8),
        Code::Each { element, .. } | Code::Compare { element, .. } | Code::Select { element } => Some(element),
        Code::Constant(ref bytes) => [8, 16, 32, 64]
            .into_iter()
            .find(|&bits| bytes.chunks(bits as usize / 8).all(|part| bytes.starts_with(part))),
        _ => None,
    }
}

impl Claim {
    /// The same claim for the first part of a vector, if all its parts are computed apart and alike.
    ///
    /// The first part has the most lanes. What holds for it holds for one with fewer only if the padding is no worse than
    /// lanes, so tasks with few lanes are checked too.
    pub fn first_period(&self) -> Option<Claim> {
        let Value { form, kind, .. } = self.result;
        let is_alike = |value: &Value| value.form.layout == form.layout && value.kind == kind && value.words() == 1;
        let is_regular = kind.is_vector && form.layout.is_in_order() && form.layout.stride.is_power_of_two();
        (self.subject().is_lanewise() && is_regular && self.operands.iter().all(is_alike)).then_some(())?;

        let bits = self.nodes.iter().try_fold(form.layout.stride.max(8), |bits, node| Some(bits.max(period(node)?)))?;
        let kind = Kind::vector(bits);
        let lanes = self.result.lanes().min(form.layout.lanes_per_word(kind));
        let value = |value: &Value| Value { shape: Shape { lanes, ..value.shape }, kind, ..*value };
        let node = |node: &Node| {
            let code = match &node.code {
                Code::Constant(bytes) => Code::Constant(bytes[..kind.bytes() as usize].into()),
                code => code.clone(),
            };
            Node { code, kind, operands: node.operands.clone() }
        };
        Some(Claim {
            job: self.job.clone(),
            operands: self.operands.iter().map(value).collect(),
            result: value(&self.result),
            nodes: self.nodes.iter().map(node).collect(),
            outputs: self.outputs.clone(),
        })
    }
}

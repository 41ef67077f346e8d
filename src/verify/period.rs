//! Cutting a claim down to the part of a vector that repeats, so that carriers of all sizes share one check.

use super::claim::{Claim, Value};
use crate::{
    lane::Shape,
    recipe::carrier::{Code, Node, Special, WordType},
};

/// The size of the parts of a word that a node treats apart and alike, if there are such.
fn period(node: &Node) -> Option<u32> {
    match node.code {
        Code::Input(_) | Code::And | Code::Or | Code::Xor | Code::AndNot | Code::Blend => Some(8),
        Code::Special(Special::Lookup(_) | Special::LookupLow(_) | Special::Affine { .. }) => Some(8),
        Code::Each { element, .. } | Code::Compare { element, .. } | Code::Select { element } => Some(element),
        Code::Constant(ref bytes) => [8, 16, 32, 64]
            .into_iter()
            .find(|&bits| bytes.chunks(bits as usize / 8).all(|part| bytes.starts_with(part))),
        _ => None,
    }
}

impl Claim {
    /// Smaller claims that together say the same, if all parts of a vector are computed apart and alike: one for a part
    /// that is full of lanes, and one for the part where the padding begins.
    pub fn periods(self) -> Vec<Claim> {
        let Some(kind) = self.period().map(WordType::vector) else { return vec![self] };
        let (lanes, room) = (self.result.lanes(), self.result.form.layout.lanes_per_word(kind));
        let counts = [(lanes >= room).then_some(room), Some(lanes % room).filter(|&rest| rest > 0)];
        counts.into_iter().flatten().map(|lanes| self.part(kind, lanes)).collect()
    }

    fn period(&self) -> Option<u32> {
        let Value { form, kind, .. } = self.result;
        let is_alike = |value: &Value| value.form.layout == form.layout && value.kind == kind && value.words() == 1;
        let is_regular = kind.is_vector && form.layout.is_in_order() && form.layout.stride.is_power_of_two();
        if !(self.is_lanewise() && is_regular && self.operands.iter().all(is_alike)) {
            return None;
        }
        self.nodes.iter().try_fold(form.layout.stride.max(8), |bits, node| Some(bits.max(period(node)?)))
    }

    fn part(&self, kind: WordType, lanes: u32) -> Claim {
        let value = |value: &Value| Value { shape: Shape { lanes, ..value.shape }, kind, ..*value };
        let node = |node: &Node| {
            let code = match &node.code {
                Code::Constant(bytes) => Code::Constant(bytes[..kind.bytes() as usize].into()),
                code => code.clone(),
            };
            Node { code, kind, operands: node.operands.clone() }
        };
        Claim {
            job: self.job.clone(),
            operands: self.operands.iter().map(value).collect(),
            result: value(&self.result),
            nodes: self.nodes.iter().map(node).collect(),
            outputs: self.outputs.clone(),
        }
    }
}

//! Shuffles of lanes that share bytes, as shifts and casts of wider lanes.

use smallvec::smallvec;

use super::{LaneGraph, NodeId, Way};
use crate::{
    lane::{Op, Shape, Signedness::Unsigned, ones},
    recipe::Job,
};

impl LaneGraph {
    /// A node that equals a shuffle of lanes of 1, 2 or 4 bits, if its mask is one of the regular ones.
    pub(super) fn as_arithmetic(&mut self, mask: &[Option<u32>], operands: &[NodeId]) -> Option<NodeId> {
        [Self::interleaved, Self::repeated, Self::alternate, Self::dealt]
            .iter()
            .find_map(|way| way(self, mask, operands))
    }

    /// Two vectors' lanes in turn are the halves of lanes twice as wide.
    fn interleaved(&mut self, mask: &[Option<u32>], operands: &[NodeId]) -> Option<NodeId> {
        let (&[a, b], Shape { lanes, width }) = (operands, self[operands[0]].shape) else { return None };
        let alternates = |first: u32| follows(mask, |lane| (lane + first) % 2 * lanes + lane / 2);
        let first = (0..2).find(|&first| mask.len() as u32 == 2 * lanes && alternates(first))?;
        let [low, high] = if first == 0 { [a, b] } else { [b, a] }.map(|half| self.resize(half, 2 * width, Unsigned));
        let distance = self.constant(self[high].shape, [width.into()]);
        let moved = self.lanewise(Op::Shl, &[high, distance]);
        let joined = self.lanewise(Op::Or, &[low, moved]);
        Some(self.regroup(joined, Shape::new(2 * lanes, width)))
    }

    /// Each lane several times over is a lane that many times as wide.
    fn repeated(&mut self, mask: &[Option<u32>], operands: &[NodeId]) -> Option<NodeId> {
        let (&[only], Shape { lanes, width }) = (operands, self[operands[0]].shape) else { return None };
        let times = [2, 4, 8].into_iter().find(|&times| mask.len() as u32 == times * lanes)?;
        follows(mask, |lane| lane / times).then_some(())?;
        let wide = self.resize(only, times * width, Unsigned);
        let copies = self.constant(self[wide].shape, [ones(times * width) / ones(width)]);
        let product = self.lanewise(Op::Mul, &[wide, copies]);
        Some(self.regroup(product, Shape::new(times * lanes, width)))
    }

    /// The first lane of each byte, then the second of each, and so on, as formats for weights have them.
    fn dealt(&mut self, mask: &[Option<u32>], operands: &[NodeId]) -> Option<NodeId> {
        let (&[only], Shape { lanes, width }) = (operands, self[operands[0]].shape) else { return None };
        let (per_byte, count) = (8 / width, lanes * width / 8);
        (mask.len() as u32 == lanes && count * per_byte == lanes).then_some(())?;
        follows(mask, |lane| lane % count * per_byte + lane / count).then_some(())?;
        let bytes = self.regroup(only, Shape::new(count, 8));
        let mut parts: Vec<NodeId> = (0..per_byte).map(|part| self.shifted_down(bytes, part * width)).collect();
        while parts.len() > 1 {
            parts = parts.chunks(2).map(|pair| self.joined(pair[0], pair[1])).collect();
        }
        Some(self.low(parts[0], width))
    }

    fn shifted_down(&mut self, node: NodeId, distance: u32) -> NodeId {
        let distance = self.constant(self[node].shape, [distance.into()]);
        self.lanewise(Op::LShr, &[node, distance])
    }

    /// The lanes of one vector, and then those of another of its shape.
    fn joined(&mut self, first: NodeId, second: NodeId) -> NodeId {
        let Shape { lanes, width } = self[first].shape;
        let join = Job::Shuffle((0..2 * lanes).map(Some).collect());
        self.plain(Way::Job(join, smallvec![first, second]), Shape::new(2 * lanes, width))
    }

    /// Every second, fourth or eighth lane is a part of lanes that many times as wide.
    fn alternate(&mut self, mask: &[Option<u32>], operands: &[NodeId]) -> Option<NodeId> {
        let (Shape { lanes, width }, count) = (self[operands[0]].shape, mask.len() as u32);
        let step = lanes * operands.len() as u32 / count;
        (step * count == lanes * operands.len() as u32 && matches!(step, 2 | 4 | 8)).then_some(())?;
        let part = (0..step).find(|&part| follows(mask, |lane| lane * step + part))?;
        let whole = if let &[first, second] = operands { self.joined(first, second) } else { operands[0] };
        let groups = self.regroup(whole, Shape::new(count, step * width));
        let moved = self.shifted_down(groups, part * width);
        Some(self.low(moved, width))
    }
}

/// Whether each lane that matters comes from where `source` says.
fn follows(mask: &[Option<u32>], source: impl Fn(u32) -> u32) -> bool {
    (0..).zip(mask).all(|(lane, from)| from.is_none_or(|from| from == source(lane)))
}

//! Shuffles: composed with each other, moved to before the work on their lanes, and done as shifts of wider lanes.
//!
//! ```text
//! %odd = shufflevector <64 x i4> %v, poison, <1, 3, 5, ...>    =>    %bytes = bitcast %v to <32 x i8>
//!                                                                    %odd = trunc (lshr %bytes, 4)
//! ```

use smallvec::SmallVec;

use crate::{
    lane::{Op, Shape, Signedness::Unsigned, ones},
    pass::graph::{Expr, LaneGraph, Node, NodeId},
    recipe::Job,
};

/// How many lane-wise operations a shuffle moves past. A bound keeps the time linear.
const MOST_MOVES: u32 = 5;
/// The narrowest elements that most targets shift each by its own amount.
const SHIFTED_BYTES: usize = 4;

impl LaneGraph {
    /// For each lane of the result, the one that `mask` numbers in the joined operands.
    pub fn shuffle(&mut self, operands: &[NodeId], mask: &[Option<u32>]) -> NodeId {
        let Shape { lanes, width } = self[operands[0]].shape;
        let shape = Shape::new(mask.len() as u32, width);
        let is_whole = |side: &usize| {
            shape.lanes == lanes && (*side as u32 * lanes..).map(Some).zip(mask).all(|(own, from)| own == *from)
        };
        if let Some(side) = (0..operands.len()).find(is_whole) {
            return operands[side];
        }
        match (self[operands[0]].original().clone(), operands.len()) {
            (Expr::Constant(values), 1) => {
                self.constant(shape, mask.iter().map(|from| values[from.unwrap_or(0) as usize % values.len()]))
            }
            _ => self.apply(Job::Shuffle(mask.into()), operands, shape),
        }
    }

    /// These lanes of one vector.
    pub(super) fn lanes_of(&mut self, vector: NodeId, lanes: impl IntoIterator<Item = u32>) -> NodeId {
        self.shuffle(&[vector], &lanes.into_iter().map(Some).collect::<Vec<_>>())
    }

    /// A shuffle that is to be done just so.
    pub(super) fn exact_shuffle(&mut self, operands: &[NodeId], mask: impl IntoIterator<Item = u32>) -> NodeId {
        let mask: Vec<Option<u32>> = mask.into_iter().map(Some).collect();
        let shape = Shape::new(mask.len() as u32, self[operands[0]].shape.width);
        if shape == self[operands[0]].shape && follows(&mask, |lane| lane) {
            return operands[0];
        }
        self.exactly(Job::Shuffle(mask.into()), operands, shape)
    }

    /// A vector that starts with the lanes of all these, which have one shape.
    pub(super) fn joined(&mut self, parts: &[NodeId]) -> NodeId {
        let mut parts = parts.to_vec();
        while parts.len() > 1 {
            let lanes = 2 * self[parts[0]].shape.lanes;
            parts =
                parts.chunks(2).map(|pair| self.exact_shuffle(&[pair[0], pair[pair.len() - 1]], 0..lanes)).collect();
        }
        parts[0]
    }

    pub(super) fn shuffle_by_arithmetic(&mut self, node: &mut Node, job: &Job, operands: &[NodeId]) {
        let Job::Shuffle(mask) = job else { return };
        let mut equals: SmallVec<[NodeId; 4]> = SmallVec::new();
        if matches!(node.shape.width, 1 | 2 | 4) {
            equals.extend(self.fields_of_bytes(mask, operands).into_iter().flatten());
            if equals.is_empty() {
                let others = [Self::interleaved, Self::repeated, Self::alternate];
                equals.extend(others.iter().find_map(|rule| rule(self, mask, operands)));
            }
        }
        if let &[only] = operands {
            equals.extend(self.moved_earlier(mask, only));
        }
        equals.extend(self.composed(mask, operands));
        for equal in equals {
            node.add(Expr::Copy(equal));
            // The lanes that a mask leaves open may be outside the range that the other's narrower nodes count on.
            if !mask.contains(&None) {
                node.lows.extend(self[equal].lows.clone().into_iter().take(2));
            }
        }
    }

    /// A shuffle of shuffles is one shuffle, if its lanes come from at most two vectors of one shape.
    fn composed(&mut self, mask: &[Option<u32>], operands: &[NodeId]) -> Option<NodeId> {
        let lanes = self[operands[0]].shape.lanes;
        let as_shuffle = |&operand: &NodeId| {
            let shuffles = self.jobs(operand).filter_map(|(job, inner)| match job {
                Job::Shuffle(mask) => Some((mask.clone(), inner.to_vec())),
                _ => None,
            });
            shuffles.last()
        };
        let inner: SmallVec<[_; 2]> = operands.iter().map(as_shuffle).collect();
        inner.iter().flatten().next()?;
        let mut leaves: SmallVec<[NodeId; 2]> = SmallVec::new();
        let trace = |from: &Option<u32>| {
            let (side, lane) = (from.as_ref()? / lanes, from.as_ref()? % lanes);
            let (leaf, lane) = match &inner[side as usize] {
                Some((mask, inner)) => {
                    let (from, lanes) = (mask[lane as usize]?, self[inner[0]].shape.lanes);
                    (inner[(from / lanes) as usize], from % lanes)
                }
                None => (operands[side as usize], lane),
            };
            if !leaves.contains(&leaf) {
                leaves.push(leaf);
            }
            Some(leaves.iter().position(|&other| other == leaf)? as u32 * self[leaf].shape.lanes + lane)
        };
        let composed: Vec<Option<u32>> = mask.iter().map(trace).collect();
        let is_possible =
            matches!(leaves.len(), 1 | 2) && self[leaves[0]].shape == self[leaves[leaves.len() - 1]].shape;
        is_possible.then(|| self.shuffle(&leaves, &composed))
    }

    /// The same work on the shuffled lanes of the narrow vectors that it starts from, which may be fields of bytes.
    fn moved_earlier(&mut self, mask: &[Option<u32>], operand: NodeId) -> Option<NodeId> {
        let (job, _) = self[operand].original().as_job()?;
        let is_slice = mask.windows(2).all(|pair| pair[0].map(|lane| lane + 1) == pair[1]);
        let is_computed = job.is_lanewise() && !matches!(job, Job::Extend(_)) && !self[operand].shape.is_narrow();
        let pays = is_computed && !is_slice && mask.len() as u32 <= self[operand].shape.lanes && !mask.contains(&None);
        (pays && self.starts_narrow(operand, MOST_MOVES)).then(|| self.with_shuffled_inputs(operand, mask))
    }

    fn starts_narrow(&self, node: NodeId, moves: u32) -> bool {
        match self[node].original() {
            Expr::Constant(_) => true,
            _ if self[node].shape.is_narrow() && self[node].shape.width > 1 => true,
            Expr::Job(job, operands) if job.is_lanewise() && moves > 0 => {
                operands.iter().all(|&operand| self.starts_narrow(operand, moves - 1))
            }
            _ => false,
        }
    }

    fn with_shuffled_inputs(&mut self, node: NodeId, mask: &[Option<u32>]) -> NodeId {
        let shape = self[node].shape;
        match self[node].original().clone() {
            Expr::Job(job, operands) if job.is_lanewise() && !(shape.is_narrow() && shape.width > 1) => {
                let moved: SmallVec<[NodeId; 3]> =
                    operands.iter().map(|&x| self.with_shuffled_inputs(x, mask)).collect();
                self.apply(job, &moved, Shape::new(mask.len() as u32, shape.width))
            }
            _ => self.shuffle(&[node], mask),
        }
    }

    /// Runs of lanes that are each the same field of some bytes, as formats for weights have them, are those bytes
    /// shifted down. Either each field gets a shift of all the bytes, or the bytes are shuffled and shifted at once.
    fn fields_of_bytes(&mut self, mask: &[Option<u32>], operands: &[NodeId]) -> Option<SmallVec<[NodeId; 2]>> {
        let Shape { lanes, width } = self[operands[0]].shape;
        let per_byte = 8 / width;
        let picks: Vec<(u32, u32)> =
            mask.iter().map(|from| from.map(|at| (at / per_byte, at % per_byte))).collect::<Option<_>>()?;
        let mut fields: Vec<u32> = picks.iter().map(|&(_, field)| field).collect();
        fields.dedup();
        let is_uniform = |run: &[(u32, u32)]| run.len() == SHIFTED_BYTES && run.iter().all(|pick| pick.1 == run[0].1);
        if !lanes.is_multiple_of(per_byte) || fields.len() > 1 && !picks.chunks(SHIFTED_BYTES).all(is_uniform) {
            return None;
        }
        let count = lanes / per_byte;
        let sources: SmallVec<[NodeId; 2]> = operands.iter().map(|&x| self.bitcast(x, Shape::new(count, 8))).collect();
        let bytes = self.exact_shuffle(&sources, picks.iter().map(|&(byte, _)| byte));
        let mut shifted: SmallVec<[NodeId; 2]> = SmallVec::new();
        if let [field] = fields[..] {
            shifted.push(self.with_constant(Op::LShr, bytes, (field * width).into()));
        } else {
            let words = Shape::new((picks.len() / SHIFTED_BYTES) as u32, 8 * SHIFTED_BYTES as u32);
            let amounts = self.constant(words, picks.chunks(SHIFTED_BYTES).map(|run| (run[0].1 * width).into()));
            let operands = [self.bitcast(bytes, words), amounts];
            let moved = self.exactly(Job::Lanes(Op::LShr), &operands, words);
            shifted.push(self.bitcast(moved, self[bytes].shape));

            fields.sort_unstable();
            fields.dedup();
            let (all, count) = (self.joined(&sources), count * sources.len() as u32);
            self.expect_uses(all, fields.len() as u32);
            let parts: Vec<NodeId> =
                fields.iter().map(|field| self.with_constant(Op::LShr, all, (field * width).into())).collect();
            let position =
                |&(byte, field): &(u32, u32)| fields.partition_point(|&other| other < field) as u32 * count + byte;
            let parts = self.joined(&parts);
            shifted.push(self.exact_shuffle(&[parts], picks.iter().map(position)));
        }
        Some(shifted.into_iter().map(|bytes| self.low(bytes, width)).collect())
    }

    /// Two vectors' lanes in turn are the halves of lanes twice as wide.
    fn interleaved(&mut self, mask: &[Option<u32>], operands: &[NodeId]) -> Option<NodeId> {
        let (&[a, b], Shape { lanes, width }) = (operands, self[operands[0]].shape) else { return None };
        let alternates = |first: u32| follows(mask, |lane| (lane + first) % 2 * lanes + lane / 2);
        let first = (0..2).find(|&first| mask.len() as u32 == 2 * lanes && alternates(first))?;
        let [low, high] = if first == 0 { [a, b] } else { [b, a] }.map(|half| self.resize(half, 2 * width, Unsigned));
        let moved = self.with_constant(Op::Shl, high, width.into());
        let joined = self.lanewise(Op::Or, &[low, moved]);
        Some(self.bitcast(joined, Shape::new(2 * lanes, width)))
    }

    /// Each lane several times over is a lane that many times as wide.
    fn repeated(&mut self, mask: &[Option<u32>], operands: &[NodeId]) -> Option<NodeId> {
        let (&[only], Shape { lanes, width }) = (operands, self[operands[0]].shape) else { return None };
        let times = [2, 4, 8]
            .into_iter()
            .find(|&times| mask.len() as u32 == times * lanes && follows(mask, |lane| lane / times))?;
        let wide = self.resize(only, times * width, Unsigned);
        let product = self.with_constant(Op::Mul, wide, ones(times * width) / ones(width));
        Some(self.bitcast(product, Shape::new(times * lanes, width)))
    }

    /// Every second, fourth or eighth lane is a part of lanes that many times as wide.
    fn alternate(&mut self, mask: &[Option<u32>], operands: &[NodeId]) -> Option<NodeId> {
        let (Shape { lanes, width }, count) = (self[operands[0]].shape, mask.len() as u32);
        let step = [2, 4, 8].into_iter().find(|step| step * count == lanes * operands.len() as u32)?;
        let part = (0..step).find(|&part| follows(mask, |lane| lane * step + part))?;
        let whole = self.joined(operands);
        let groups = self.bitcast(whole, Shape::new(count, step * width));
        let moved = self.with_constant(Op::LShr, groups, (part * width).into());
        Some(self.low(moved, width))
    }
}

/// Whether each lane that matters comes from where `source` says.
fn follows(mask: &[Option<u32>], source: impl Fn(u32) -> u32) -> bool {
    (0..).zip(mask).all(|(lane, from)| from.is_none_or(|from| from == source(lane)))
}

//! A chain of lane-wise operations on four bits or fewer is a table, however long it is and however wide on the way.

use std::{array, rc::Rc};

use smallvec::{SmallVec, smallvec};

use super::{LaneGraph, Node, NodeId, Way, range::Range};
use crate::{
    lane::{Op, Predicate, Shape, Signedness, ones},
    recipe::Job,
    target::Capability,
};

const INDEX_BITS: u32 = 4;

/// A node's lanes as a function of those of its inputs.
pub struct Tabulation {
    /// Their bits side by side, the first one's lowest, make an index.
    inputs: SmallVec<[NodeId; 4]>,
    /// `None` where the lane is poison.
    entries: [Option<u64>; 16],
}

impl Tabulation {
    /// The entries of a node with this range. Those for poison must be in it too.
    pub fn entries(&self, range: Range) -> [u64; 16] {
        self.entries.map(|entry| entry.unwrap_or(range.some_value()))
    }
}

/// The indices of a node's tabulations.
const NEAREST: usize = 0;
const FURTHEST: usize = 1;

impl LaneGraph {
    pub(super) fn tabulate(&mut self, node: &mut Node, job: &Job, operands: &[NodeId]) {
        let nearest = self.compose(job, operands, node.shape.width, NEAREST).or_else(|| self.equality(job, operands));
        let furthest = self.compose(job, operands, node.shape.width, FURTHEST).or_else(|| nearest.clone());
        // A mask is no use as the only input of a table, so its users look past it.
        let nearest = if node.shape.width == 1 { self.equality(job, operands).or(nearest) } else { nearest };
        node.tabulations = [nearest, furthest];

        for tabulation in node.tabulations.clone().into_iter().flatten() {
            let (entries, is_total) = (tabulation.entries(node.range), !tabulation.entries.contains(&None));
            if is_total {
                node.range = node.range.or_smaller(Range::holding(&entries, node.shape.width));
            }
            // Logic on a few masks costs less than joining them into an index.
            if node.shape.width == 1 && tabulation.inputs.iter().all(|&input| self[input].shape.width == 1) {
                if self[operands[0]].shape.width > 1 {
                    node.offer(Way::Copy(self.logic(
                        &entries[..1 << tabulation.inputs.len()],
                        &tabulation.inputs,
                        node.shape,
                    )));
                }
                continue;
            }
            if matches!(job, Job::Table(_)) || !self.can_look_up() {
                continue;
            }
            let width = node.shape.width;
            let table = Job::Table(entries.map(|entry| (entry & ones(width)) as u8));
            let fits_byte = |signedness: Signedness| node.range.fits(width, 8, signedness);
            if width <= 8 {
                let index = self.index(&tabulation);
                node.offer(Way::Job(table, smallvec![index]));
                self.grouped(index, &entries, width).into_iter().for_each(|equal| node.offer(Way::Copy(equal)));
            } else if is_total && (fits_byte(Signedness::Unsigned) || fits_byte(Signedness::Signed)) {
                let index = self.index(&tabulation);
                node.lows.push(self.apply(table, &[index], node.shape.with_width(8)));
            }
        }
    }

    /// The node whose lanes index a tabulation's entries.
    pub(super) fn index(&mut self, tabulation: &Tabulation) -> NodeId {
        let [first, ref others @ ..] = tabulation.inputs[..] else { unreachable!("a tabulation has inputs") };
        let shape = self[first].shape.with_width(self.index_bits(&tabulation.inputs));
        if others.is_empty() {
            return first;
        }
        let job =
            |graph: &mut LaneGraph, job: Job, operands: &[NodeId]| graph.plain(Way::Job(job, operands.into()), shape);
        let (mut index, mut offset) = (job(self, Job::Extend(Signedness::Unsigned), &[first]), self[first].shape.width);
        for &input in others {
            let part = [job(self, Job::Extend(Signedness::Unsigned), &[input]), self.constant(shape, [offset.into()])];
            let moved = job(self, Job::Lanes(Op::Shl), &part);
            (index, offset) = (job(self, Job::Lanes(Op::Or), &[index, moved]), offset + self[input].shape.width);
        }
        index
    }

    /// Where a table doubles the width, each nibble of its index looks up a whole byte.
    fn grouped(&mut self, index: NodeId, entries: &[u64], width: u32) -> Option<NodeId> {
        let Shape { lanes, width: bits } = self[index].shape;
        (matches!(bits, 1 | 2) && width == 2 * bits && lanes * bits % INDEX_BITS == 0).then_some(())?;
        let entry = |nibble: usize, at: u32| (entries[nibble >> at & ones(bits) as usize] & ones(width)) << (2 * at);
        let byte =
            |nibble: usize| (0..INDEX_BITS).step_by(bits as usize).map(|at| entry(nibble, at)).sum::<u64>() as u8;
        let nibbles = self.regroup(index, Shape::new(lanes * bits / INDEX_BITS, INDEX_BITS));
        let bytes = self
            .plain(Way::Job(Job::Table(array::from_fn(byte)), smallvec![nibbles]), self[nibbles].shape.with_width(8));
        Some(self.regroup(bytes, Shape::new(lanes, width)))
    }

    /// A function of masks as logic, by Davio's expansion: `f = f0 ^ (x & (f0 ^ f1))` for the last input `x`.
    fn logic(&mut self, entries: &[u64], inputs: &[NodeId], shape: Shape) -> NodeId {
        let Some((&last, others)) = inputs.split_last() else { return self.constant(shape, [entries[0]]) };
        let (without, with) = entries.split_at(entries.len() / 2);
        let changes: Vec<u64> = without.iter().zip(with).map(|(a, b)| (a ^ b) & 1).collect();
        let (base, change) = (self.logic(without, others, shape), self.logic(&changes, others, shape));
        let mut apply = |op: Op, a: NodeId, b: NodeId| match (op, self[b].as_splat()) {
            (Op::And, Some(0)) => b,
            (Op::And, Some(_)) | (Op::Xor, Some(0)) => a,
            _ => self.plain(Way::Job(Job::Lanes(op), smallvec![a, b]), shape),
        };
        let term = apply(Op::And, last, change);
        apply(Op::Xor, term, base)
    }

    pub(super) fn can_look_up(&self) -> bool {
        self.target.has(Capability::Lookup) || self.target.has(Capability::Affine) || self.target.vector_bits.is_none()
    }

    fn index_bits(&self, inputs: &[NodeId]) -> u32 {
        inputs.iter().map(|&input| self[input].shape.width).sum()
    }

    /// How an operand's users see it.
    fn tabulation(&self, id: NodeId, reach: usize) -> Option<Rc<Tabulation>> {
        let (node, width) = (&self[id], self[id].shape.width);
        if let Some(value) = node.as_splat() {
            return Some(Rc::new(Tabulation { inputs: SmallVec::new(), entries: [Some(value); 16] }));
        }
        let own = || {
            let entries = array::from_fn(|index| Some(index as u64 & ones(width)));
            (width <= INDEX_BITS).then(|| Rc::new(Tabulation { inputs: smallvec![id], entries }))
        };
        let inherited = || node.tabulations[reach].clone();
        if reach == NEAREST && width > 1 { own().or_else(inherited) } else { inherited().or_else(own) }
    }

    fn compose(&self, job: &Job, operands: &[NodeId], width: u32, reach: usize) -> Option<Rc<Tabulation>> {
        matches!(job, Job::Lanes(_) | Job::Extend(_) | Job::Truncate { .. } | Job::Table(_)).then_some(())?;
        let parts: SmallVec<[_; 3]> =
            operands.iter().map(|&operand| self.tabulation(operand, reach)).collect::<Option<_>>()?;
        let mut inputs: SmallVec<[NodeId; 4]> = parts.iter().flat_map(|part| part.inputs.clone()).collect();
        inputs.sort_unstable();
        inputs.dedup();
        (1..=INDEX_BITS).contains(&self.index_bits(&inputs)).then_some(())?;

        let operand_width = self[*operands.last()?].shape.width;
        let entry = |index: usize| {
            let x: SmallVec<[u64; 3]> =
                parts.iter().map(|part| part.entries[self.project(index, &inputs, part)]).collect::<Option<_>>()?;
            let value = match job {
                Job::Lanes(op) => op.evaluate(operand_width, &x)?,
                Job::Extend(signedness) => signedness.read(x[0], operand_width) as u64,
                Job::Table(entries) => entries[x[0] as usize].into(),
                _ => x[0],
            };
            Some(value & ones(width))
        };
        let entries = array::from_fn(entry);
        Some(Rc::new(Tabulation { inputs, entries }))
    }

    /// The index into `part` that belongs to an index over `inputs`, which include its own.
    fn project(&self, index: usize, inputs: &[NodeId], part: &Tabulation) -> usize {
        part.inputs.iter().rev().fold(0, |own, input| {
            let (width, earlier) = (self[*input].shape.width, inputs.partition_point(|other| other < input));
            own << width | index >> self.index_bits(&inputs[..earlier]) & ones(width) as usize
        })
    }

    /// Whether two values are equal is a function of their xor alone.
    fn equality(&mut self, job: &Job, operands: &[NodeId]) -> Option<Rc<Tabulation>> {
        let &Job::Lanes(Op::Compare(predicate @ (Predicate::Eq | Predicate::Ne))) = job else { return None };
        let shape = self[operands[0]].shape;
        (shape.width <= INDEX_BITS && operands.iter().all(|&one| self[one].as_splat().is_none())).then_some(())?;
        let difference = self.plain(Way::Job(Job::Lanes(Op::Xor), operands.into()), shape);
        let entries = array::from_fn(|index| Op::Compare(predicate).evaluate(shape.width, &[index as u64, 0]));
        Some(Rc::new(Tabulation { inputs: smallvec![difference], entries }))
    }
}

//! A chain of lane-wise operations on four bits or fewer is a table, however long it is and however wide on the way.
//!
//! ```text
//! %small = icmp ult <32 x i4> %b, splat (i4 4)
//! %bit = shl <32 x i4> splat (i4 1), %b           =>    %r = lookup [1, 2, 4, 8, 15, 15, ...] %b
//! %r = select %small, %bit, splat (i4 15)
//! ```

use std::{array, rc::Rc};

use smallvec::{SmallVec, smallvec};

use crate::{
    lane::{Op, Predicate, Shape, Signedness, ones},
    pass::graph::{
        Expr, LaneGraph, Node, NodeId,
        node::{TABULATED_BITS, Tabulation},
        range::Range,
    },
    recipe::{
        Job, Table,
        meaning::{Domain, Lane, Numbers},
    },
    target::Capability,
};

/// The indices of a node's tabulations.
const NEAREST: usize = 0;
const FURTHEST: usize = 1;

/// A lookup of wide entries costs more than a chain that is shorter than this.
const FEWEST_STEPS_FOR_WIDE_ENTRIES: u32 = 4;

impl LaneGraph {
    pub(super) fn tabulate(&mut self, node: &mut Node, job: &Job, operands: &[NodeId]) {
        let width = node.shape.width;
        let nearest = self.compose(job, operands, width, NEAREST).or_else(|| self.equality(job, operands));
        let furthest = self.compose(job, operands, width, FURTHEST).or_else(|| nearest.clone());
        // A mask is no use as the only input of a table, so its users look past it.
        let nearest = if width == 1 { self.equality(job, operands).or(nearest) } else { nearest };
        node.tabulations = [nearest, furthest];

        for tabulation in node.tabulations.clone().into_iter().flatten() {
            let (entries, is_total) = (tabulation.entries, tabulation.poison == 0);
            if is_total && !tabulation.inputs.iter().any(|&input| self[input].may_be_poison) {
                node.may_be_poison = false;
                node.range = node.range.or_smaller(Range::holding(&entries, width));
            }
            // Logic on a few masks costs less than joining them into an index.
            let is_logic = width == 1 && tabulation.inputs.iter().all(|&input| self[input].shape.width == 1);
            let is_own_table = matches!(job, Job::Lookup(_)) && tabulation.inputs[..] == *operands;
            let entries = &entries[..1 << self.index_bits(&tabulation.inputs)];
            if is_logic || tabulation.steps > 1 && self.add_trivial_table(node, &tabulation, entries) {
                continue;
            }
            if is_own_table || !self.can_look_up() {
                continue;
            }
            let fits_byte = |signedness: Signedness| node.range.fits(width, 8, signedness);
            if width <= 8 {
                let index = self.index(&tabulation);
                node.add(Expr::job(Job::Lookup(Table::Constant(entries.into())), &[index]));
                if width == 8 && self.target.permutes_words() {
                    node.add(Expr::job(Job::Decode(entries.into()), &[index]));
                }
                self.by_nibbles(index, entries, width).into_iter().for_each(|equal| node.add(Expr::Copy(equal)));
            } else if is_total && (fits_byte(Signedness::Unsigned) || fits_byte(Signedness::Signed)) {
                let index = self.index(&tabulation);
                // Only a poison lane can reach an entry outside the range, and it must stay inside too.
                let inside =
                    |&entry: &u64| if node.range.holds(entry, width) { entry } else { node.range.some_value() };
                let entries: Vec<u64> = entries.iter().map(inside).collect();
                node.lows.push(self.look_up(&entries, index, 8));
            } else if matches!(width, 16 | 32) && tabulation.steps >= FEWEST_STEPS_FOR_WIDE_ENTRIES {
                let index = self.index(&tabulation);
                node.add(Expr::Copy(self.look_up(entries, index, width)));
            }
        }
    }

    /// A table of its own index needs no lookup, and one of a mask is a select. Tells whether this is the former.
    fn add_trivial_table(&mut self, node: &mut Node, tabulation: &Tabulation, entries: &[u64]) -> bool {
        let [input] = tabulation.inputs[..] else { return false };
        if let [no, yes] = *entries {
            let [yes, no] = [yes, no].map(|entry| self.constant(node.shape, [entry]));
            node.add(Expr::job(Job::Lanes(Op::Select), &[input, yes, no]));
        }
        let is_index = entries.iter().copied().eq(0..entries.len() as u64);
        if is_index && self[input].shape == node.shape {
            node.add(Expr::Copy(input));
        } else if is_index {
            node.lows.push(input);
        }
        is_index
    }

    /// The node whose lanes index a tabulation's entries.
    pub(super) fn index(&mut self, tabulation: &Tabulation) -> NodeId {
        let [first, ref others @ ..] = tabulation.inputs[..] else { unreachable!("a tabulation has inputs") };
        let shape = self[first].shape.with_width(self.index_bits(&tabulation.inputs));
        if others.is_empty() {
            return first;
        }
        let extend = Job::Extend(Signedness::Unsigned);
        let (mut index, mut offset) = (self.exactly(extend.clone(), &[first], shape), self[first].shape.width);
        for &input in others {
            let part = [self.exactly(extend.clone(), &[input], shape), self.constant(shape, [offset.into()])];
            let moved = self.exactly(Job::Lanes(Op::Shl), &part, shape);
            index = self.exactly(Job::Lanes(Op::Or), &[index, moved], shape);
            offset += self[input].shape.width;
        }
        index
    }

    /// Where a table doubles the width, each nibble of its index looks up a whole byte.
    fn by_nibbles(&mut self, index: NodeId, entries: &[u64], width: u32) -> Option<NodeId> {
        let Shape { lanes, width: bits } = self[index].shape;
        if !matches!(bits, 1 | 2) || width != 2 * bits || !(lanes * bits).is_multiple_of(4) {
            return None;
        }
        let entry = |nibble: usize, at: u32| entries[nibble >> at & ones(bits) as usize] << (2 * at);
        let bytes = (0..16).map(|nibble| (0..4).step_by(bits as usize).map(|at| entry(nibble, at)).sum()).collect();
        let nibbles = self.bitcast(index, Shape::new(lanes * bits / 4, 4));
        let bytes = self.exactly(Job::Lookup(Table::Constant(bytes)), &[nibbles], self[nibbles].shape.with_width(8));
        Some(self.bitcast(bytes, Shape::new(lanes, width)))
    }

    pub(super) fn can_look_up(&self) -> bool {
        self.target.has(Capability::Lookup) || self.target.has(Capability::Affine) || self.target.vector_bits.is_none()
    }

    pub(super) fn index_bits(&self, inputs: &[NodeId]) -> u32 {
        inputs.iter().map(|&input| self[input].shape.width).sum()
    }

    /// How an operand's users see it.
    fn tabulation(&self, id: NodeId, reach: usize) -> Option<Rc<Tabulation>> {
        let (node, width) = (&self[id], self[id].shape.width);
        if let Some(value) = node.as_splat() {
            return Some(Rc::new(Tabulation { inputs: SmallVec::new(), entries: [value; 16], poison: 0, steps: 0 }));
        }
        let own = || {
            let entries = array::from_fn(|index| index as u64 & ones(width));
            (width <= TABULATED_BITS)
                .then(|| Rc::new(Tabulation { inputs: smallvec![id], entries, poison: 0, steps: 0 }))
        };
        let inherited = || node.tabulations[reach].clone();
        if reach == NEAREST && width > 1 { own().or_else(inherited) } else { inherited().or_else(own) }
    }

    fn compose(&self, job: &Job, operands: &[NodeId], width: u32, reach: usize) -> Option<Rc<Tabulation>> {
        if !job.is_lanewise() {
            return None;
        }
        let parts: SmallVec<[_; 3]> =
            operands.iter().map(|&operand| self.tabulation(operand, reach)).collect::<Option<_>>()?;
        let mut inputs: SmallVec<[NodeId; 4]> = parts.iter().flat_map(|part| part.inputs.clone()).collect();
        inputs.sort_unstable();
        inputs.dedup();
        if !(1..=TABULATED_BITS).contains(&self.index_bits(&inputs)) {
            return None;
        }
        // Each operand as a vector with a lane for each index.
        let column = |(part, &operand): (&Rc<Tabulation>, &NodeId)| -> [_; 16] {
            array::from_fn(|index| {
                let own = self.project(index, &inputs, part);
                Lane {
                    bits: Numbers.constant(part.entries[own], self[operand].shape.width),
                    is_poison: part.poison >> own & 1 == 1,
                }
            })
        };
        let columns: SmallVec<[_; 3]> = parts.iter().zip(operands).map(column).collect();
        let columns: SmallVec<[&[_]; 3]> = columns.iter().map(|column| &column[..]).collect();
        let lanes: [_; 16] = array::from_fn(|index| job.meaning(&Numbers, &columns, Shape::new(16, width), index));
        let poison = (0..).zip(&lanes).map(|(index, lane)| u16::from(lane.is_poison) << index).sum();
        let steps = parts.iter().fold(1, |steps: u32, part| steps.saturating_add(part.steps));
        Some(Rc::new(Tabulation { inputs, entries: lanes.map(|lane| lane.bits.value), poison, steps }))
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
        if shape.width > TABULATED_BITS || operands.iter().any(|&one| self[one].as_splat().is_some()) {
            return None;
        }
        let difference = self.exactly(Job::Lanes(Op::Xor), operands, shape);
        let entries =
            array::from_fn(|index| u64::from((index as u64 & ones(shape.width) == 0) == (predicate == Predicate::Eq)));
        Some(Rc::new(Tabulation { inputs: smallvec![difference], entries, poison: 0, steps: 1 }))
    }
}

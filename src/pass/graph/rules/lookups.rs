//! Lookups that no one instruction does, in terms of those that one does.
//!
//! ```text
//! %r = lookup <16 x i16> %table, %i    =>    %low = lookup (trunc %table), %i
//!                                            %high = lookup (trunc (lshr %table, 8)), %i
//!                                            %r = or (zext %low), (shl (zext %high), 8)
//! ```

use crate::{
    lane::{
        Op, Predicate, Shape,
        Signedness::{Signed, Unsigned},
        ones,
    },
    pass::graph::{Expr, LaneGraph, Node, NodeId},
    recipe::{Job, Table},
    target::Capability,
};

/// The bytes within which x86 looks up and interleaves.
const BLOCK: u32 = 16;
/// A lookup in longer vectors is not spelt out lane by lane.
const MOST_SINGLE_LANES: u32 = 256;

/// A table, by what the rules need of it.
#[derive(Clone, Copy)]
enum Entries<'a> {
    Constant(&'a [u64]),
    In(NodeId),
}

impl LaneGraph {
    /// The entry for each lane of `index`, in `width` bits. There is one for each value that the lane's type has.
    pub fn look_up(&mut self, entries: &[u64], index: NodeId, width: u32) -> NodeId {
        let index = self.shortest_index(index);
        let (entries, shape) = (&entries[..1 << self[index].shape.width], self[index].shape.with_width(width));
        if entries.iter().all(|entry| (entry ^ entries[0]) & ones(width) == 0) {
            return self.constant(shape, [entries[0]]);
        }
        let entries = entries.iter().map(|entry| entry & ones(width)).collect();
        // Only a conversion to floats has an index this long.
        if self[index].shape.width > Table::MOST_INDEX_BITS {
            return self.exactly(Job::Decode(entries), &[index], shape);
        }
        self.apply(Job::Lookup(Table::Constant(entries)), &[index], shape)
    }

    /// The lane of `table` for each lane of `index`.
    pub fn look_up_in(&mut self, table: NodeId, index: NodeId) -> NodeId {
        let Shape { lanes, width } = self[table].shape;
        if let Expr::Constant(values) = self[table].original() {
            let entries: Vec<u64> = values.iter().copied().cycle().take(lanes as usize).collect();
            return self.look_up(&entries, index, width);
        }
        let index = self.shortest_index(index);
        let count = 1 << self[index].shape.width;
        let table = self.at(self[table].point, |graph| graph.lanes_of(table, 0..count));
        self.apply(Job::Lookup(Table::Operand), &[index, table], self[index].shape.with_width(width))
    }

    /// An index without the top bits that its range leaves zero, where that saves a lookup.
    fn shortest_index(&mut self, index: NodeId) -> NodeId {
        (4..self[index].shape.width).find_map(|width| self.fitted(index, width, Unsigned)).unwrap_or(index)
    }

    pub(super) fn split_lookup(&mut self, node: &mut Node, job: &Job, operands: &[NodeId]) {
        let entries = match job {
            Job::Lookup(Table::Constant(entries)) => Entries::Constant(entries),
            Job::Lookup(Table::Operand) => Entries::In(operands[1]),
            _ => return,
        };
        let (index, Shape { lanes, width }) = (self.with_one_value(operands[0]), node.shape);
        let is_short = self[index].shape.width <= 4;
        let mut equals = Vec::new();
        if self.target.permutes_words() && matches!(width, 8 | 16 | 32) {
            if let Job::Lookup(Table::Constant(entries)) = job {
                node.add(Expr::job(Job::Decode(entries.clone()), &[index]));
            }
            // Permutes beat a longer tree of selects.
            if (3..=4).contains(&self[index].shape.width) {
                return;
            }
        }
        if !self.target.has(Capability::Lookup) {
            equals.push(self.by_selects(entries, index, node.shape));
            if (width > 8 || !is_short) && lanes <= MOST_SINGLE_LANES {
                equals.push(self.by_single_lanes(entries, index, node.shape));
            }
        } else if width > 8 {
            let planes: Vec<NodeId> =
                (0..width.div_ceil(8)).map(|byte| self.byte_plane(entries, index, byte)).collect();
            equals.push(self.joined_by_shifts(&planes, width));
            equals.extend(self.joined_by_interleaves(entries, index, node.shape));
            if [Unsigned, Signed].iter().any(|&reading| node.range.fits(width, 8, reading)) {
                node.lows.push(planes[0]);
            }
        } else if width < 8 && (!is_short || matches!(entries, Entries::In(_))) {
            let bytes = self.byte_plane(entries, index, 0);
            equals.push(self.low(bytes, width));
        } else if let (Entries::Constant(entries), false) = (entries, is_short) {
            equals.extend(self.by_runs(entries, index));
        }
        equals.into_iter().for_each(|equal| node.add(Expr::Copy(equal)));
    }

    /// An index that no table looks past, if it may be poison. Its expressions then differ, and the parts of an entry
    /// that were looked up by different ones could join to a value outside the table's range.
    fn with_one_value(&mut self, index: NodeId) -> NodeId {
        let is_tabulated = self[index].tabulations.iter().any(Option::is_some);
        if is_tabulated && self[index].may_be_poison {
            self.any_of([Expr::Copy(index)], self[index].shape)
        } else {
            index
        }
    }

    /// One byte of each lane's entry.
    fn byte_plane(&mut self, entries: Entries, index: NodeId, byte: u32) -> NodeId {
        match entries {
            Entries::Constant(entries) => {
                self.look_up(&entries.iter().map(|entry| entry >> (8 * byte)).collect::<Vec<_>>(), index, 8)
            }
            Entries::In(table) => {
                let bytes = self.at(self[table].point, |graph| {
                    let moved = graph.with_constant(Op::LShr, table, (8 * byte).into());
                    graph.resize(moved, 8, Unsigned)
                });
                self.look_up_in(bytes, index)
            }
        }
    }

    /// This serves lanes in any order, and so an accumulator.
    fn joined_by_shifts(&mut self, planes: &[NodeId], width: u32) -> NodeId {
        let shape = self[planes[0]].shape.with_width(width);
        let mut joined = None;
        for (byte, &plane) in
            (0..).zip(planes).filter(|&(_, &plane)| self[plane].as_splat() != Some(0)).collect::<Vec<_>>()
        {
            let parts = [self.exactly(Job::Extend(Unsigned), &[plane], shape), self.constant(shape, [8 * byte])];
            let placed = self.exactly(Job::Lanes(Op::Shl), &parts, shape);
            joined = Some(joined.map_or(placed, |lower| self.exactly(Job::Lanes(Op::Or), &[lower, placed], shape)));
        }
        joined.expect("the entries differ")
    }

    /// Interleaves the planes within 128-bit blocks, which costs one instruction a word. The indices are shuffled
    /// first, just once, so that the result is in order.
    fn joined_by_interleaves(&mut self, entries: Entries, index: NodeId, shape: Shape) -> Option<NodeId> {
        let Shape { lanes, width } = shape;
        let word = (self.target.vector_bits? / 8).min(lanes);
        if !matches!(width, 16 | 32) || word < 4 || !word.is_power_of_two() || !lanes.is_multiple_of(word) {
            return None;
        }
        // For each position among the joined elements of `size` bytes, the element that goes there from each operand.
        let interleaving = |size: u32| {
            let (per_word, per_block) = (word / size, BLOCK.min(word) / size);
            (0..lanes).map(move |at| {
                let (half, within) = (at % per_word / (per_word / 2), at % (per_word / 2));
                at / per_word * per_word
                    + within / (per_block / 2) * per_block
                    + half * per_block / 2
                    + within % (per_block / 2)
            })
        };
        let sizes: Vec<u32> = [1, 2].into_iter().filter(|size| 8 * size < width).collect();
        let reorder = |order: Vec<u32>, &size: &u32| interleaving(size).map(|from| order[from as usize]).collect();
        let mut dealt = vec![0; lanes as usize];
        (0..)
            .zip(sizes.iter().fold((0..lanes).collect(), reorder))
            .for_each(|(to, from): (u32, u32)| dealt[from as usize] = to);

        let bytes = self.resize(index, 8, Unsigned);
        let shuffled = self.exact_shuffle(&[bytes], dealt);
        let index = match shuffled == bytes {
            true => index,
            false => self.exactly(Job::Truncate { fits: Some(Unsigned) }, &[shuffled], self[index].shape),
        };
        self.expect_uses(index, width / 8);
        let mut parts: Vec<NodeId> = (0..width / 8).map(|byte| self.byte_plane(entries, index, byte)).collect();
        for size in sizes {
            let join = |pair: &[NodeId]| {
                let zipped = self.exact_shuffle(pair, interleaving(size).flat_map(|from| [from, lanes + from]));
                self.bitcast(zipped, Shape::new(lanes, 16 * size))
            };
            parts = parts.chunks(2).map(join).collect();
        }
        Some(parts[0])
    }

    /// A long table of a few runs, each of equal or of consecutive entries, as alphabets are. One lookup finds the
    /// run's offset: a saturating subtraction numbers the last entries, and a compare each run before them.
    fn by_runs(&mut self, entries: &[u64], index: NodeId) -> Option<NodeId> {
        const MOST_COMPARES: usize = 3;
        let count = entries.len();
        let (slope, floor, starts) =
            (0..=MOST_COMPARES).flat_map(|compares| [(0, compares), (1, compares)]).find_map(|(slope, compares)| {
                let floor = count - BLOCK as usize + compares;
                let starts: Vec<usize> =
                    (1..=floor).filter(|&at| entries[at] as u8 != (entries[at - 1] + slope) as u8).collect();
                (starts.len() <= compares).then_some((slope, floor, starts))
            })?;
        let mut offsets = [0; BLOCK as usize];
        for (at, entry) in entries.iter().enumerate() {
            offsets[at.saturating_sub(floor) + starts.partition_point(|&start| start <= at)] =
                entry.wrapping_sub(slope * at as u64);
        }

        let bytes = self.resize(index, 8, Unsigned);
        self.expect_uses(bytes, starts.len() as u32 + 2);
        let mut run = self.with_constant(Op::USubSat, bytes, floor as u64);
        for start in starts {
            let is_past = self.with_constant(Op::Compare(Predicate::Sgt), bytes, start as u64 - 1);
            let minus_one = self.resize(is_past, 8, Signed);
            run = self.lanewise(Op::Sub, &[run, minus_one]);
        }
        let run = self.low(run, 4);
        let offset = self.look_up(&offsets, run, 8);
        Some(if slope == 0 { offset } else { self.lanewise(Op::Add, &[offset, bytes]) })
    }

    /// Without byte lookups: a tree of selects, by one bit of the index at each level.
    fn by_selects(&mut self, entries: Entries, index: NodeId, shape: Shape) -> NodeId {
        let bits = self[index].shape.width;
        let entry = |at: u32| match entries {
            Entries::Constant(entries) => self.constant(shape, [entries[at as usize]]),
            Entries::In(table) => self.at(self[table].point, |graph| {
                let lane = graph.exactly(Job::Extract(at), &[table], Shape::scalar(shape.width));
                graph.exactly(Job::Splat, &[lane], shape)
            }),
        };
        let mut level: Vec<NodeId> = (0..1 << bits).map(entry).collect();
        for bit in 0..bits {
            let moved = self.with_constant(Op::LShr, index, bit.into());
            let is_set = self.low(moved, 1);
            self.expect_uses(is_set, level.len() as u32 / 2);
            let choose = |pair: &[NodeId]| match pair[0] == pair[1] {
                true => pair[0],
                false => self.exactly(Job::Lanes(Op::Select), &[is_set, pair[1], pair[0]], shape),
            };
            level = level.chunks(2).map(choose).collect();
        }
        level[0]
    }

    /// Without byte lookups: each lane on its own.
    fn by_single_lanes(&mut self, entries: Entries, index: NodeId, shape: Shape) -> NodeId {
        let table = match entries {
            Entries::Constant(entries) => {
                self.constant(Shape::new(entries.len() as u32, shape.width), entries.to_vec())
            }
            Entries::In(table) => table,
        };
        [index, table].into_iter().for_each(|shared| self.expect_uses(shared, shape.lanes));
        let empty = self.constant(shape, [self[table].range.some_value()]);
        (0..shape.lanes).fold(empty, |filled, lane| {
            let position = self.exactly(Job::Extract(lane), &[index], Shape::scalar(self[index].shape.width));
            let entry = self.exactly(Job::ExtractAt, &[table, position], Shape::scalar(shape.width));
            self.exactly(Job::Insert(lane), &[filled, entry], shape)
        })
    }
}

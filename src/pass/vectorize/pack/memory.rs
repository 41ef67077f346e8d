//! Adjacent loads become one, at the place of the earliest. No byte is read that the source does not read.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Packer, bundle::group_by, kind::plain_access};
use crate::{
    llvm::{Block, Builder, Evolution, Footprint, Opcode, Type, Value},
    pass::vectorize::vectors::{concatenate, is_vector, pick, repeated, unpadded_bytes, width},
};

/// A bundle that takes at least one in this many elements of a run may load all of it, and shuffle.
const WIDEST_SPACING: i64 = 4;

/// The bytes that a load or store accesses.
#[derive(Clone, Copy)]
pub struct Access<'a, 'm> {
    pub base: Evolution<'a, 'm>,
    pub offset: i64,
    pub size: i64,
}

impl Access<'_, '_> {
    pub fn end(self) -> i64 {
        self.offset + self.size
    }
}

/// For each block that has been asked about, its first load at each base and offset, of each type.
pub type LoadIndex<'a, 'm> = FxHashMap<Block<'m>, FxHashMap<(Evolution<'a, 'm>, i64, Type<'m>), Value<'m>>>;

/// Which way some accesses move, to become one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Motion {
    /// Loads move up to the first of them.
    Hoist,
    /// Stores move down to the last.
    Sink,
}

impl<'a, 'm> Packer<'a, 'm> {
    pub(super) fn place(&self, access: Value<'m>) -> Option<Access<'a, 'm>> {
        let (ty, address) = plain_access(access)?;
        let (base, offset) = self.tables.analyses.evolution(address)?.split_offset();
        (offset.unsigned_abs() < 1 << 48).then_some(Access { base, offset, size: unpadded_bytes(ty)? })
    }

    /// The place of an access that is known to have one.
    pub(super) fn known_place(&self, access: Value<'m>) -> Access<'a, 'm> {
        self.place(access).expect("the access was grouped by its base")
    }

    /// Splits accesses of one base and type into runs of adjacent ones, each in the order of their addresses.
    pub(super) fn adjacent_runs(&self, accesses: &[Value<'m>]) -> Vec<Vec<Value<'m>>> {
        let mut placed: Vec<(Value, Access)> =
            accesses.iter().map(|&access| (access, self.known_place(access))).collect();
        placed.sort_by_key(|(_, place)| place.offset);
        let runs = placed.chunk_by(|(_, one), (_, next)| one.end() == next.offset);
        runs.map(|run| run.iter().map(|&(access, _)| access).collect()).collect()
    }

    /// Packs different loads from one base.
    pub(super) fn pack_loads(&mut self, bundle: &[Value<'m>], point: Value<'m>, depth: u32) -> Option<Value<'m>> {
        let repeats = group_by(bundle.iter().copied(), |&load| self.known_place(load).offset);
        if repeats.len() < bundle.len() {
            let mut earliest = FxHashMap::default();
            for loads in &repeats {
                let first = self.meeting_point(loads, Motion::Hoist, &[])?;
                earliest.extend(loads.iter().map(|&load| (load, first)));
            }
            return Some(self.pack(&bundle.iter().map(|load| earliest[load]).collect::<Vec<_>>(), point, depth));
        }
        let mut runs = self.adjacent_runs(bundle);
        if let [run] = &runs[..]
            && run == bundle
        {
            return self.load_run(run);
        }
        if runs.len() > 1
            && let Some(whole) = self.run_across_gaps(&runs.concat(), point)
        {
            runs = vec![whole];
        }
        let singles: Vec<Value> = runs.extract_if(.., |run| run.len() == 1).flatten().collect();
        if runs.is_empty() {
            return self.gather_pairs(bundle, point, depth);
        }
        runs.extend(Some(singles).filter(|singles| !singles.is_empty()));
        Some(self.pack_in_groups(bundle, &runs, point, depth))
    }

    /// The run that has some sorted loads in it, if other loads of the block fill the gaps.
    fn run_across_gaps(&mut self, sorted: &[Value<'m>], point: Value<'m>) -> Option<Vec<Value<'m>>> {
        let (first, last) = (self.known_place(sorted[0]), self.known_place(sorted[sorted.len() - 1]));
        let length = (last.end() - first.offset) / first.size;
        if length > WIDEST_SPACING * sorted.len() as i64 {
            return None;
        }
        let own: FxHashMap<i64, Value> = sorted.iter().map(|&load| (self.known_place(load).offset, load)).collect();
        let mut at = |element: i64| {
            own.get(&(first.offset + element * first.size))
                .copied()
                .or_else(|| self.neighbour(sorted[0], element, point))
        };
        // A length that is a power of two loads best, and is the same for the bundles that share the run.
        let rounded = (length as u64).next_power_of_two() as i64;
        let windows = (length - rounded..=0).rev().take(WIDEST_SPACING as usize).map(|start| start..start + rounded);
        let run: Vec<Value> =
            windows.chain(std::iter::once(0..length)).find_map(|window| window.map(&mut at).collect())?;
        let members: FxHashSet<&Value> = run.iter().collect();
        sorted.iter().all(|load| members.contains(load)).then_some(run)
    }

    /// Gathers scalars of 16 bits, each together with a neighbour. The neighbours' bundle then needs no gather.
    fn gather_pairs(&mut self, bundle: &[Value<'m>], point: Value<'m>, depth: u32) -> Option<Value<'m>> {
        let ty = Some(bundle[0].ty()).filter(|&ty| !is_vector(ty) && width(ty) == 16)?;
        let mut pairs_from = |start: i64| {
            let mut pair = |&load: &Value<'m>| {
                Some(if start == 0 {
                    [load, self.neighbour(load, 1, point)?]
                } else {
                    [self.neighbour(load, -1, point)?, load]
                })
            };
            bundle.iter().map(&mut pair).collect::<Option<Vec<_>>>().map(|pairs| (pairs, start))
        };
        let (pairs, start) = pairs_from(0).or_else(|| pairs_from(-1))?;
        let builder = &Builder::before(point);
        let key = (point.block(), pairs.concat());
        let all = self.packed.get(&key).copied().filter(|all| !self.unused.contains(all)).unwrap_or_else(|| {
            // Without the freeze, a poison neighbour would spoil the word.
            let word = |pair: &[Value<'m>; 2]| {
                builder.bitcast(builder.freeze(self.pack(pair, point, depth)), builder.context().int(32))
            };
            builder.bitcast(
                concatenate(builder, &pairs.iter().map(word).collect::<Vec<_>>()),
                repeated(ty, 2 * pairs.len()),
            )
        });
        self.remember(key, all);
        Some(pick(
            builder,
            &[all],
            &(0..pairs.len() as i64).map(|pair| Some((2 * pair - start) as u32)).collect::<Vec<_>>(),
        ))
    }

    /// A load like this one, some elements further on, that comes before `point`.
    fn neighbour(&mut self, load: Value<'m>, elements: i64, point: Value<'m>) -> Option<Value<'m>> {
        let (block, place) = (load.block(), self.known_place(load));
        if !self.loads.contains_key(&block) {
            let loads =
                block.instructions().filter(|found| found.is(Opcode::Load) && self.positions.contains_key(found));
            let placed =
                loads.filter_map(|load| self.place(load).map(|place| ((place.base, place.offset, load.ty()), load)));
            self.loads.insert(block, placed.collect::<Vec<_>>().into_iter().rev().collect());
        }
        let found = *self.loads[&block].get(&(place.base, place.offset + elements * place.size, load.ty()))?;
        Some(found).filter(|found| self.positions[found] < self.positions[&point] && !self.unused.contains(found))
    }

    fn load_run(&mut self, run: &[Value<'m>]) -> Option<Value<'m>> {
        let first = self.meeting_point(run, Motion::Hoist, &[])?;
        let builder = Builder::before(first);
        let address = match self.known_place(run[0]).offset - self.known_place(first).offset {
            0 => first.operand(0),
            distance => builder.advance(first.operand(0), builder.context().int(64).signed_constant(distance)),
        };
        let load = builder.load(repeated(first.ty(), run.len()), address, run[0].alignment());
        load.inherit_from(run);
        Some(load)
    }

    /// The access that all of a run, sorted by address, can move to, if they pass nothing that they depend on.
    pub(super) fn meeting_point(&mut self, run: &[Value<'m>], motion: Motion, gone: &[Value<'m>]) -> Option<Value<'m>> {
        let (start, end) = (self.known_place(run[0]), self.known_place(run[run.len() - 1]).end());
        let footprint =
            Footprint { accesses: run, pointer: plain_access(run[0])?.1, size: Some((end - start.offset) as u64) };
        let ignored: FxHashSet<Value> = gone.iter().copied().collect();
        let mut span = self.span(run)?;
        if motion == Motion::Hoist {
            span.reverse();
        }
        // The offsets of the accesses that have set out, and so pass the instruction at hand.
        let (members, mut moving): (FxHashSet<&Value>, _) = (run.iter().collect(), BTreeSet::new());
        for &other in &span {
            if members.contains(&other) {
                moving.insert(self.known_place(other).offset);
                continue;
            }
            let effects = other.effects();
            let matters = (effects.writes || motion == Motion::Sink && effects.reads) && !ignored.contains(&other);
            let conflicts = || match self.place(other).filter(|place| place.base == start.base) {
                Some(place) => moving.range(place.offset - start.size + 1..place.end()).next().is_some(),
                None if motion == Motion::Hoist => self.tables.analyses.may_write(other, footprint),
                None => self.tables.analyses.may_touch(other, footprint),
            };
            if effects.may_stop || matters && conflicts() {
                return None;
            }
        }
        span.last().copied()
    }

    /// The earliest of some reads of a table, if the table can be read there and is the same for all of them.
    pub(super) fn point_for_table(&mut self, reads: &[Value<'m>], address: Evolution<'a, 'm>) -> Option<Value<'m>> {
        let span = self.span(reads)?;
        let footprint = Footprint { accesses: reads, pointer: address.object()?, size: None };
        let changes = |&other: &Value<'m>| other.effects().writes && self.tables.analyses.may_write(other, footprint);
        Some(span[0]).filter(|&first| address.is_available_before(first) && !span.iter().any(changes))
    }

    /// The instructions in use from the first to the last of some in one block.
    fn span(&mut self, instructions: &[Value<'m>]) -> Option<Vec<Value<'m>>> {
        let members: FxHashSet<Value> = instructions.iter().copied().collect();
        let (mut span, mut missing) = (Vec::new(), members.len());
        let mut next = instructions.iter().copied().min_by_key(|found| self.positions[found]);
        while missing > 0 {
            let found = next.filter(|_| self.spend(1))?;
            missing -= usize::from(members.contains(&found));
            span.extend(Some(found).filter(|found| members.contains(found) || !self.unused.contains(found)));
            next = found.next();
        }
        Some(span)
    }
}

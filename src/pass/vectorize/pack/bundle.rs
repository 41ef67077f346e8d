//! Builds the vector of a bundle, by the kind of its values.

use std::hash::Hash;

use rustc_hash::FxHashMap;

use super::{Likeness, Packer};
use crate::{
    llvm::{Block, Builder, Opcode, Value},
    pass::{
        lookup,
        vectorize::{
            reduction::inputs,
            table::Table,
            vectors::{concatenate, constant_lane, count, is_vector, lanes_of_part, pick, repeated},
        },
    },
};

/// How many operations deep a bundle's operands are packed.
const MOST_DEPTH: u32 = 48;

/// The items in groups with equal keys. Groups and their members keep the order in which they came.
pub fn group_by<T, K: Eq + Hash>(items: impl IntoIterator<Item = T>, mut key: impl FnMut(&T) -> K) -> Vec<Vec<T>> {
    let (mut groups, mut numbers) = (Vec::<Vec<T>>::new(), FxHashMap::default());
    for item in items {
        let number = *numbers.entry(key(&item)).or_insert(groups.len());
        if number == groups.len() {
            groups.push(Vec::new());
        }
        groups[number].push(item);
    }
    groups
}

fn distinct<'m>(values: impl IntoIterator<Item = Value<'m>>) -> Vec<Value<'m>> {
    group_by(values, |&value| value).into_iter().map(|copies| copies[0]).collect()
}

impl<'a, 'm> Packer<'a, 'm> {
    /// The vector of a bundle's lanes, for use before `point`, which all of the bundle dominates.
    pub(super) fn pack(&mut self, bundle: &[Value<'m>], point: Value<'m>, depth: u32) -> Value<'m> {
        let point = self.hoisted(bundle, point);
        let key = (point.block(), bundle.to_vec());
        if let Some(&vector) = self.packed.get(&key).filter(|vector| !self.unused.contains(vector)) {
            return vector;
        }
        let goes_on = bundle.len() > 1 && depth < MOST_DEPTH && self.spend(bundle.len());
        let vector = if goes_on { self.pack_anew(bundle, point, depth + 1) } else { None };
        let vector = vector.unwrap_or_else(|| concatenate(&Builder::before(point), bundle));
        self.remember(key, vector);
        vector
    }

    pub(super) fn remember(&mut self, key: (Block<'m>, Vec<Value<'m>>), vector: Value<'m>) {
        if self.packed.insert(key.clone(), vector) != Some(vector) {
            self.on_trial.push(key);
        }
    }

    /// Where to build a bundle's vector: in the block that completes the bundle, so that work stays out of loops.
    fn hoisted(&self, bundle: &[Value<'m>], point: Value<'m>) -> Value<'m> {
        let last = bundle.iter().filter(|value| value.is_instruction()).max_by_key(|value| self.positions.get(value));
        let block = last.map(|last| last.block()).or_else(|| self.tables.analyses.function.blocks().next());
        let end = block.filter(|&block| block != point.block()).map(|block| block.terminator());
        end.filter(|end| end.is(Opcode::Br)).unwrap_or(point)
    }

    /// `None` if the lanes can only be inserted.
    fn pack_anew(&mut self, bundle: &[Value<'m>], point: Value<'m>, depth: u32) -> Option<Value<'m>> {
        if bundle.iter().all(|value| value.is_constant()) {
            return None;
        }
        let different = distinct(bundle.iter().copied());
        if different.len() < bundle.len() {
            return Some(self.pack_in_groups(bundle, &[different], point, depth));
        }
        let mut groups = group_by(bundle.iter().copied(), |&value| self.kind(value));
        if groups.len() > 1 {
            if let Some(vector) = self.pack_with_identities(bundle, &groups, point, depth) {
                return Some(vector);
            }
            let is_loose = |group: &mut Vec<Value<'m>>| group.len() == 1 || self.kinds[&group[0]] == Likeness::Other;
            let loose: Vec<Value> = groups.extract_if(.., is_loose).flatten().collect();
            if groups.is_empty() {
                return None;
            }
            groups.extend(Some(loose).filter(|loose| !loose.is_empty()));
            return Some(self.pack_in_groups(bundle, &groups, point, depth));
        }
        match self.kind(bundle[0]) {
            Likeness::Constant | Likeness::Other => None,
            Likeness::Extract(_) => Some(self.pack_extracts(bundle, point, depth)),
            Likeness::Shuffle(_) => Some(self.pack_shuffles(bundle, point, depth)),
            Likeness::Entry(table, ..) => self.pack_entries(bundle, table, point, depth),
            Likeness::Lookup(table) => {
                let indices = self.pack(&column(bundle, 1), point, depth);
                Some(lookup::build(&Builder::before(point), table, indices))
            }
            Likeness::Load(..) => self.pack_loads(bundle, point, depth),
            Likeness::Lanewise { .. } => {
                let mut rows: Vec<Vec<Value>> = bundle.iter().copied().map(inputs).collect();
                if bundle[0].is_commutative() && !self.joins_turns {
                    self.align_operands(&mut rows);
                }
                self.pack_operation(bundle, &rows, point, depth)
            }
        }
    }

    /// Packs each group, and picks the bundle's values from among them.
    pub(super) fn pack_in_groups(
        &mut self,
        bundle: &[Value<'m>],
        groups: &[Vec<Value<'m>>],
        point: Value<'m>,
        depth: u32,
    ) -> Value<'m> {
        let parts: Vec<Value> = groups.iter().map(|group| self.pack(group, point, depth)).collect();
        let numbers: FxHashMap<Value, usize> = groups.iter().flatten().copied().zip(0..).collect();
        let lanes: Vec<_> = bundle.iter().flat_map(|value| lanes_of_part(numbers[value], value.ty())).collect();
        pick(&Builder::before(point), &parts, &lanes)
    }

    /// The operation of `models`, with one row of operands for each part of the result.
    fn pack_operation(
        &mut self,
        models: &[Value<'m>],
        rows: &[Vec<Value<'m>>],
        point: Value<'m>,
        depth: u32,
    ) -> Option<Value<'m>> {
        let (model, arity) = (models[0], rows[0].len());
        let stays_scalar = |operand: usize| model.keeps_operand_scalar(operand as u32);
        if (0..arity).any(|operand| stays_scalar(operand) && rows.iter().any(|row| row[operand] != rows[0][operand])) {
            return None;
        }
        let pack_operand = |operand: usize| {
            let operands: Vec<Value> = rows.iter().map(|row| row[operand]).collect();
            if stays_scalar(operand) { operands[0] } else { self.pack(&operands, point, depth) }
        };
        let operands: Vec<Value> = (0..arity).map(pack_operand).collect();
        let builder = Builder::before(point);
        builder.locate_at(model);
        let vector = builder.like(model, &operands, repeated(model.ty(), rows.len()));
        if !operands.contains(&vector) {
            vector.inherit_from(models);
        }
        Some(vector)
    }

    /// LLVM folds `x + 0` and the like in a few lanes. This gives those lanes the operation of the others again.
    fn pack_with_identities(
        &mut self,
        bundle: &[Value<'m>],
        groups: &[Vec<Value<'m>>],
        point: Value<'m>,
        depth: u32,
    ) -> Option<Value<'m>> {
        let most = groups.iter().find(|group| 4 * group.len() >= 3 * bundle.len())?;
        let ty = Some(most[0].ty()).filter(|&ty| !is_vector(ty))?;
        use Opcode::*;
        let identity = match most[0].opcode()? {
            Add | Sub | Or | Xor | Shl | LShr | AShr => ty.zero(),
            Mul => ty.constant(1),
            And => ty.constant(u64::MAX),
            _ => return None,
        };
        if !most.iter().all(|value| value.operand(1).is_constant()) {
            return None;
        }
        let kind = self.kind(most[0]);
        let row = |&value: &Value<'m>| if self.kind(value) == kind { inputs(value) } else { vec![value, identity] };
        let rows: Vec<Vec<Value>> = bundle.iter().map(row).collect();
        self.pack_operation(most, &rows, point, depth)
    }

    fn pack_extracts(&mut self, bundle: &[Value<'m>], point: Value<'m>, depth: u32) -> Value<'m> {
        let sources = distinct(column(bundle, 0));
        let (length, numbers) = (count(sources[0].ty()), sources.iter().zip(0..).collect::<FxHashMap<_, u32>>());
        let lane = |&extract: &Value<'m>| Some(numbers[&extract.operand(0)] * length + constant_lane(extract)?);
        let lanes: Vec<Option<u32>> = bundle.iter().map(lane).collect();
        let parts = self.pack_sources(&sources, point, depth);
        pick(&Builder::before(point), &parts, &lanes)
    }

    /// Vectors to pick lanes from. They are packed too, unless other work needs them as they are.
    fn pack_sources(&mut self, sources: &[Value<'m>], point: Value<'m>, depth: u32) -> Vec<Value<'m>> {
        let moves_lanes = |user: Value| user.is(Opcode::ExtractElement) || user.is(Opcode::ShuffleVector);
        let is_only_picked_from =
            |&source: &Value<'m>| self.live_users(source).take(super::MOST_SCALARS).all(moves_lanes);
        if self.joins_turns || sources.iter().all(is_only_picked_from) {
            vec![self.pack(sources, point, depth)]
        } else {
            sources.to_vec()
        }
    }

    fn pack_shuffles(&mut self, bundle: &[Value<'m>], point: Value<'m>, depth: u32) -> Value<'m> {
        let length = count(bundle[0].operand(0).ty());
        let picks: Vec<(Value, Option<u32>)> = bundle
            .iter()
            .flat_map(|&shuffle| shuffle.shuffle_mask().into_iter().map(move |lane| (shuffle, lane)))
            .collect();
        // The first operands are one bundle, and the second ones another.
        let (mut parts, mut starts, mut next) = (Vec::new(), FxHashMap::default(), 0);
        for side in 0..2 {
            let used = picks.iter().filter(|(_, lane)| lane.is_some_and(|lane| lane / length == side));
            let sources = distinct(used.map(|(shuffle, _)| shuffle.operand(side)));
            for &source in &sources {
                starts.insert((side, source), next);
                next += length;
            }
            if !sources.is_empty() {
                parts.extend(self.pack_sources(&sources, point, depth));
            }
        }
        if parts.is_empty() {
            return repeated(bundle[0].ty(), bundle.len()).poison();
        }
        let moved =
            |shuffle: Value<'m>, lane: u32| starts[&(lane / length, shuffle.operand(lane / length))] + lane % length;
        let lanes: Vec<_> = picks.iter().map(|&(shuffle, lane)| lane.map(|lane| moved(shuffle, lane))).collect();
        pick(&Builder::before(point), &parts, &lanes)
    }

    fn pack_entries(
        &mut self,
        bundle: &[Value<'m>],
        table: Table<'a, 'm>,
        point: Value<'m>,
        depth: u32,
    ) -> Option<Value<'m>> {
        let analyses = self.tables.analyses;
        let read_at = match table.address(analyses) {
            Some(address) => self.point_for_table(bundle, address)?,
            None => point,
        };
        let index = |&entry: &Value<'m>| Some(self.tables.read(entry)?.ok()?.1);
        let indices: Vec<Value> = bundle.iter().map(index).collect::<Option<_>>()?;
        let indices = self.pack(&indices, point, depth);
        let builder = Builder::before(point);
        builder.locate_at(bundle[0]);
        Some(table.look_up(&builder, table.entries(analyses, read_at), indices))
    }
}

/// One operand of each instruction.
pub fn column<'m>(instructions: &[Value<'m>], operand: u32) -> Vec<Value<'m>> {
    instructions.iter().map(|instruction| instruction.operand(operand)).collect()
}

//! Seeds of adjacent stores, which become one store at the place of the last.
//!
//! ```text
//! store i8 %a, ptr %out
//! store i8 %b, ptr %out.1          store <2 x i8> %ab, ptr %out
//! ```

use rustc_hash::FxHashMap;

use super::{
    FEWEST_SCALARS, MOST_SCALARS, Packer, Phase,
    bundle::{column, group_by},
    memory::Motion,
};
use crate::{
    llvm::{Builder, Opcode, Value},
    pass::vectorize::vectors::{is_vector, register_bits},
};

impl<'m> Packer<'_, 'm> {
    /// The runs of adjacent stores among a block's instructions, each under the one that comes last.
    pub(super) fn runs_of_stores(
        &self,
        instructions: &[Value<'m>],
        phase: Phase,
    ) -> FxHashMap<Value<'m>, Vec<Value<'m>>> {
        let stores =
            instructions.iter().copied().filter(|&found| found.is(Opcode::Store) && self.place(found).is_some());
        let groups = group_by(stores, |&store| (self.known_place(store).base, store.operand(0).ty()));
        let mut seeds = FxHashMap::default();
        for run in groups.iter().flat_map(|group| self.adjacent_runs(group)) {
            let stored = run[0].operand(0);
            let (fewest, most) = match () {
                () if !is_vector(stored.ty()) => (FEWEST_SCALARS, MOST_SCALARS),
                () if phase == Phase::Early || !self.tables.derived.contains(stored) => continue,
                () => (2, (register_bits(self.tables.target) / 8 / self.known_place(run[0]).size as u64) as usize),
            };
            for seed in run.chunks(most.max(1)).filter(|seed| seed.len() >= fewest) {
                seeds.extend(seed.iter().max_by_key(|store| self.positions[store]).map(|&last| (last, seed.to_vec())));
            }
        }
        seeds
    }

    /// Packs a run of stores that is sorted by address, where that is safe and pays.
    pub(super) fn pack_stores(&mut self, run: &[Value<'m>]) {
        let last = *run.iter().max_by_key(|store| self.positions[store]).expect("a run has stores");
        let vector = self.pack(&column(run, 0), last, 0);
        let store = Builder::before(last).store(vector, run[0].operand(1), run[0].alignment());
        store.inherit_from(run);
        let (made, unused) = (self.made_for(&[store]), self.left_unused(run, None));
        let gone = [&unused[..], &[store]].concat();
        if (self.joins_turns || self.pays(&made, &unused)) && self.meeting_point(run, Motion::Sink, &gone).is_some() {
            self.keep(&made);
            self.unused.extend(unused);
        } else {
            self.discard(&made);
        }
    }

    /// Packs the stores that end a joined loop, each with its copies.
    pub fn join_stores(&mut self, copies: &[Value<'m>]) {
        if copies
            .iter()
            .all(|&store| self.place(store).is_some_and(|place| place.base == self.known_place(copies[0]).base))
        {
            for run in self.adjacent_runs(copies).iter().filter(|run| run.len() > 1) {
                self.pack_stores(run);
            }
        }
    }
}

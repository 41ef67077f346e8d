//! Makes one turn of several. The old loop stays, for the turns that are left over and for buffers that overlap.
//!
//! ```text
//! for (i = 0; i < n; i++)              if (n >= 2 && apart(a, out))
//!   out[i] = f(a[i]);                    for (; i < n - n % 2; i += 2) out[i, i + 1] = f(a[i, i + 1]);
//!                                      for (; i < n; i++) out[i] = f(a[i]);
//! ```

use std::ffi::CStr;

use rustc_hash::FxHashMap;

use super::{
    LIKELY, NO_UNROLLING, Outcome, SimpleLoop,
    accumulators::Accumulator,
    erase_unneeded,
    factor::{Purpose, Survey},
    overlap::{self, Checks},
    turns::{Stores, Turns},
};
use crate::{
    llvm::{Analyses, Block, Builder, Function, Opcode, Predicate, Value},
    pass::vectorize::{
        derived::Derived,
        pack::{Link, Packer},
        reduction::Total,
        table::Tables,
        vectors::{is_vector, part, repeated, resize, width},
    },
    target::Target,
};

const JOINED: &CStr = c"lanepack.joined";

/// Joins the turns of the loops where that pays, and tells whether there were any.
pub fn join(function: Function, target: Target) -> bool {
    super::rewrite_each(function, target, |tables, found| {
        let simple = SimpleLoop::of(found)
            .filter(|simple| found.may_join_turns() && !simple.body.terminator().has_loop_hint(JOINED));
        simple.and_then(|simple| join_simple(tables, simple)).map_or(Outcome::Untouched, |()| Outcome::Changed)
    })
}

fn join_simple<'m>(tables: Tables<'_, 'm>, simple: SimpleLoop<'m>) -> Option<()> {
    let survey = Survey::of(tables, simple);
    let (count, purpose) = survey.choose()?;
    let checks = overlap::checks(tables, simple, count)?;
    let backedges = simple.backedges(tables.analyses)?;
    let holds_totals: Vec<bool> = survey.accumulators.iter().map(|one| survey.holds_totals(one)).collect();
    let joined = Joined::insert(simple, count, backedges, &checks);

    let function = tables.analyses.function;
    let analyses = &Analyses::of(function).expect("no loop is deeper than before");
    let derived = &Derived::within(function);
    let mut packer = Packer::for_turns(Tables { analyses, derived, target: tables.target });
    joined.pack(&mut packer, survey.accumulators.iter().zip(holds_totals), purpose);
    packer.finish();
    erase_unneeded(joined.body);
    if purpose == Purpose::ShareTotals {
        joined.body.terminator().set_loop_hint(NO_UNROLLING, true);
    }
    Some(())
}

/// A loop of several turns at a time, ahead of the loop that it was made from.
struct Joined<'m> {
    old: SimpleLoop<'m>,
    count: usize,
    entry: Block<'m>,
    body: Block<'m>,
    after: Block<'m>,
    turns: Turns<'m>,
}

impl<'m> Joined<'m> {
    /// Inserts the loop, with plain copies of the turns.
    fn insert(old: SimpleLoop<'m>, count: usize, backedges: Value<'m>, checks: &Checks<'_, 'm>) -> Joined<'m> {
        let builder = &Builder::before(old.preheader.terminator());
        let number = |value: usize| backedges.ty().constant(value as u64);

        // If the number of turns wraps around to zero, the old loop takes them all.
        let all_turns = builder.binary(Opcode::Add, backedges, number(1));
        let groups = builder.binary(Opcode::LShr, all_turns, number(count.ilog2() as usize));
        let mut enters = builder.compare(Predicate::Ne, groups, number(0));
        if !checks.is_empty() {
            enters = builder.binary(Opcode::And, enters, checks.emit(old.preheader.terminator(), count, backedges));
        }
        let branch = old.body.terminator();
        let [entry, body, after, rest] = [(); 4].map(|()| old.body.insert_before(old.body, branch));
        old.preheader.end_with_branch(enters, entry, rest).weigh_branch(LIKELY, 1);
        entry.end_with_jump(body);

        builder.move_before(body.terminator());
        let phis: FxHashMap<Value, Value> = old.body.phis().map(|phi| (phi, builder.phi(phi.ty()))).collect();
        let groups_left = builder.phi(groups.ty());
        let turns = Turns::copy(old, count, Stores::Last, body.terminator(), |phi| phis[&phi]);
        let fewer = builder.binary(Opcode::Sub, groups_left, number(1));
        groups_left.add_incoming(groups, entry);
        groups_left.add_incoming(fewer, body);
        body.end_with_branch(builder.compare(Predicate::Ne, fewer, number(0)), body, after).set_loop_hint(JOINED, true);

        builder.move_before(after.terminator());
        let left_over = builder.binary(Opcode::And, all_turns, number(count - 1));
        after.end_with_branch(builder.compare(Predicate::Eq, left_over, number(0)), old.exit, rest);
        for phi in old.exit.phis() {
            phi.add_incoming(turns.last(phi.incoming_from(old.body)), after);
        }

        builder.move_before(rest.terminator());
        for phi in old.body.phis() {
            let (start, next, resumed) = (old.start(phi), turns.last(old.next(phi)), builder.phi(phi.ty()));
            phis[&phi].add_incoming(start, entry);
            phis[&phi].add_incoming(next, body);
            resumed.add_incoming(start, old.preheader);
            resumed.add_incoming(next, after);
            phi.redirect_incoming(old.preheader, resumed, rest);
        }
        branch.set_loop_hint(NO_UNROLLING, true);
        Joined { old, count, entry, body, after, turns }
    }

    /// Packs the copies of what each turn stores or accumulates.
    fn pack<'a>(
        &self,
        packer: &mut Packer<'_, 'm>,
        accumulators: impl Iterator<Item = (&'a Accumulator<'m>, bool)>,
        purpose: Purpose,
    ) where
        'm: 'a,
    {
        let stores: Vec<Value> = self.old.work().into_iter().filter(|found| found.is(Opcode::Store)).collect();
        let point = stores.first().map_or(self.body.terminator(), |&store| self.turns.value(0, store));
        // A loop that shares totals leaves its vectors as they are.
        let is_packed = |value: Value| purpose == Purpose::Lengthen || !is_vector(value.ty());
        for (accumulator, holds_totals) in accumulators.filter(|(accumulator, _)| is_packed(accumulator.phi)) {
            match () {
                () if holds_totals && purpose == Purpose::ShareTotals => {}
                () if holds_totals => self.merge_totals(packer, accumulator, point),
                () if accumulator.is_unordered() => self.widen(packer, accumulator, point),
                () => self.add_in_order(packer, accumulator, point),
            }
        }
        for &store in stores.iter().filter(|store| is_packed(store.operand(0))) {
            packer.join_stores(&self.turns.all(store));
        }
    }

    /// The vector of each term of a link.
    fn pack_terms(&self, packer: &mut Packer<'_, 'm>, link: Link<'m>, point: Value<'m>) -> Vec<Value<'m>> {
        link.terms().into_iter().map(|term| packer.join(&self.turns.all(term), point)).collect()
    }

    /// The result of an accumulator's last copy.
    fn result(&self, accumulator: &Accumulator<'m>) -> Value<'m> {
        self.turns.last(self.old.next(accumulator.phi))
    }

    /// Adds one total of a long vector, in place of one for each turn.
    fn merge_totals(&self, packer: &mut Packer<'_, 'm>, accumulator: &Accumulator<'m>, point: Value<'m>) {
        let (builder, ty) = (&Builder::before(point), accumulator.phi.ty());
        let mut sum = self.turns.value(0, accumulator.phi);
        for link in &accumulator.links {
            let terms = self.turns.all(link.terms()[0]);
            let vector = |&term: &Value<'m>| {
                Total::of(term).filter(|total| total.reduction == accumulator.reduction).map(|total| total.vector)
            };
            let merged = terms.iter().map(vector).collect::<Option<Vec<Value>>>().map(|vectors| {
                let long = packer.join(&vectors, point);
                let lanes = resize(builder, long, width(ty), false);
                vec![accumulator.reduction.total(builder, lanes, &[link.instruction])]
            });
            for term in merged.unwrap_or(terms) {
                sum = link.rebuild(builder, sum, &[term]);
                sum.drop_poison_flags();
            }
        }
        self.result(accumulator).replace_uses_with(sum);
    }

    /// Gives each turn lanes of its own to accumulate in, and combines them after the loop.
    fn widen(&self, packer: &mut Packer<'_, 'm>, accumulator: &Accumulator<'m>, point: Value<'m>) {
        let (ty, reduction, links) = (accumulator.phi.ty(), accumulator.reduction, accumulator.instructions());
        let (builder, wide) = (&Builder::before(self.turns.value(0, accumulator.phi)), repeated(ty, self.count));
        let phi = builder.phi(wide);
        builder.move_before(point);
        let mut partials = phi;
        for &link in &accumulator.links {
            let mut operands = self.pack_terms(packer, link, point);
            operands.insert(link.carried as usize, partials);
            partials = builder.like(link.instruction, &operands, wide);
            partials.inherit_from(&links);
        }
        phi.add_incoming(reduction.identity(wide), self.entry);
        phi.add_incoming(partials, self.body);

        builder.move_before(self.after.terminator());
        let start = self.turns.value(0, accumulator.phi).incoming_from(self.entry);
        let parts: Vec<Value> = match is_vector(ty) {
            true => (0..self.count).map(|turn| part(builder, partials, turn, ty)).collect(),
            false => vec![reduction.total(builder, partials, &links)],
        };
        let combined = parts.into_iter().fold(start, |so_far, part| reduction.combine(builder, [so_far, part], &links));
        let old = self.result(accumulator);
        for user in old.users().filter(|user| user.block() != self.body).collect::<Vec<_>>() {
            (0..)
                .zip(user.operands())
                .filter(|&(_, operand)| operand == old)
                .for_each(|(at, _)| user.set_operand(at, combined));
        }
    }

    /// Computes the terms as vectors, and adds them in the source's order.
    fn add_in_order(&self, packer: &mut Packer<'_, 'm>, accumulator: &Accumulator<'m>, point: Value<'m>) {
        let (builder, ty) = (&Builder::before(point), accumulator.phi.ty());
        let vectors: Vec<Vec<Value>> =
            accumulator.links.iter().map(|&link| self.pack_terms(packer, link, point)).collect();
        let mut sum = self.turns.value(0, accumulator.phi);
        for turn in 0..self.count {
            for (link, vectors) in accumulator.links.iter().zip(&vectors) {
                sum = link.rebuild(
                    builder,
                    sum,
                    &vectors.iter().map(|&vector| part(builder, vector, turn, ty)).collect::<Vec<_>>(),
                );
            }
        }
        self.result(accumulator).replace_uses_with(sum);
    }
}

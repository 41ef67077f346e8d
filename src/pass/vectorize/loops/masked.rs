//! A load or store under a condition, of one element in each turn, becomes a masked access outside the loop.
//!
//! ```text
//! for (lane...)                            xs = masked.load(x, conditions of all turns)
//!   if (c[lane])                           for (lane...) ys[lane] = xs[lane] + 1, taken[lane] = c[lane];
//!     y[lane] = x[lane] + 1;               masked.store(ys, y, taken)
//! ```

use rustc_hash::FxHashSet;

use super::{
    SimpleLoop,
    turns::{Stores, Turns},
};
use crate::{
    llvm::{Builder, Intrinsic, Loop, Opcode, Value},
    pass::vectorize::{
        pack::plain_access,
        table::Tables,
        vectors::{concatenate, is_vector, repeated, unpadded_bytes, width},
    },
    target::Isa,
};

/// The most accesses that a loop with a masked one may have. Each pair is checked.
const MOST_ACCESSES: usize = 32;

/// An access that runs only if `condition` holds, and whose address is `first` in the first turn.
pub struct Guarded<'m> {
    pub access: Value<'m>,
    pub first: Value<'m>,
    pub condition: Value<'m>,
}

/// Whether each turn accesses the next scalar, from an address that is known before the loop.
pub fn is_consecutive<'m>(tables: Tables<'_, 'm>, found: &Loop<'m>, access: Value<'m>) -> bool {
    let is_consecutive = || {
        // LLVM spaces the lanes of a masked access by their allocation size, so `i48` would take eight bytes.
        let (ty, address) = plain_access(access).filter(|&(ty, _)| !is_vector(ty) && width(ty).is_power_of_two())?;
        let (start, step) = tables.analyses.evolution(address)?.start_and_step(found.header())?;
        Some(step.as_constant() == unpadded_bytes(ty) && start.is_available_before(found.preheader?.terminator()))
    };
    is_consecutive() == Some(true)
}

/// Inserts the address of a [consecutive](is_consecutive) access in the first turn.
pub fn first_address<'m>(tables: Tables<'_, 'm>, simple: SimpleLoop<'m>, access: Value<'m>) -> Value<'m> {
    let address = plain_access(access).and_then(|(_, address)| tables.analyses.evolution(address));
    let (start, _) =
        address.and_then(|address| address.start_and_step(simple.body)).expect("the access is consecutive");
    start.expand_before(simple.preheader.terminator())
}

/// Whether some accesses may leave their loop. No branch may depend on their loads, and no store in the loop may meet
/// another access, but for the load of the element that it updates.
pub fn may_leave<'m>(tables: Tables<'_, 'm>, found: &Loop<'m>, guarded: &[Value<'m>]) -> bool {
    // Other back ends gain nothing, and WebAssembly's garbles some masks.
    if !matches!(tables.target.isa, Isa::X86 | Isa::Neon) {
        return false;
    }
    let matters = |found: &Value| {
        found.effects().reads || found.effects().writes || found.effects().may_stop || found.effects().declares_scope
    };
    let accesses: Vec<Value> = found.instructions().filter(matters).collect();
    if accesses.len() > MOST_ACCESSES
        || !accesses
            .iter()
            .all(|&access| (access.is(Opcode::Load) || access.is(Opcode::Store)) && access.is_simple_access())
    {
        return false;
    }
    let place = |access: Value<'m>| plain_access(access).map(|(ty, address)| (ty, tables.analyses.evolution(address)));
    let is_alone = |(at, &store): (usize, &Value<'m>)| {
        let updates = |load: Value<'m>| {
            load.is(Opcode::Load) && is_consecutive(tables, found, load) && place(load) == place(store)
        };
        let is_apart = |&other: &Value<'m>| !tables.analyses.may_ever_alias(store, other, true);
        !store.is(Opcode::Store)
            || accesses[..at].iter().all(|other| is_apart(other) || updates(*other))
                && accesses[at + 1..].iter().all(is_apart)
    };

    let (mut pending, mut reached) = (guarded.to_vec(), FxHashSet::default());
    while let Some(value) = pending.pop() {
        pending.extend(value.users().filter(|user| found.blocks.contains(&user.block()) && reached.insert(*user)));
    }
    // The turns are run once for their conditions alone, and then nothing may fault for want of the loaded values.
    let is_harmless =
        |value: &Value| value.is(Opcode::Store) || value.is(Opcode::Phi) || value.effects().is_speculatable;
    accesses.iter().enumerate().all(is_alone) && reached.iter().all(is_harmless)
}

/// Moves the accesses out of a loop of `count` turns.
pub fn rewrite<'m>(simple: SimpleLoop<'m>, count: usize, guarded: &[Guarded<'m>]) {
    let before = simple.preheader.terminator();
    let builder = &Builder::before(simple.body.instructions().next().expect("a block has a terminator"));
    let number = builder.context().int(32);
    let turn = builder.phi(number);
    builder.move_before(simple.body.terminator());
    turn.add_incoming(number.zero(), simple.preheader);
    turn.add_incoming(builder.binary(Opcode::Add, turn, number.constant(1)), simple.body);

    let (loads, stores): (Vec<_>, Vec<_>) = guarded.iter().partition(|guarded| guarded.access.is(Opcode::Load));
    if !loads.is_empty() {
        let turns = Turns::copy(simple, count, Stores::Dropped, before, |phi| simple.start(phi));
        for &Guarded { access, first, condition } in loads {
            builder.move_before(before);
            let (ty, mask) = (repeated(access.ty(), count), concatenate(builder, &turns.all(condition)));
            let all = builder.intrinsic(Intrinsic::MaskedLoad, &[ty, first.ty()], &[first, mask, ty.zero()]);
            all.align_argument(0, 1);
            access.replace_uses_with(Builder::before(access).extract_element(all, turn));
            access.erase();
        }
    }
    for &Guarded { access, first, condition } in stores {
        let [values, mask] = [access.operand(0), condition].map(|element| collect(simple, count, turn, element));
        let store =
            simple.after().intrinsic(Intrinsic::MaskedStore, &[values.ty(), first.ty()], &[values, first, mask]);
        store.align_argument(1, 1);
        access.erase();
    }
    super::erase_unneeded(simple.preheader);
}

/// The vector of a scalar's values in all turns.
fn collect<'m>(simple: SimpleLoop<'m>, count: usize, turn: Value<'m>, element: Value<'m>) -> Value<'m> {
    let ty = repeated(element.ty(), count);
    let so_far = Builder::before(turn).phi(ty);
    let next = Builder::before(simple.body.terminator()).insert_element(so_far, element, turn);
    so_far.add_incoming(ty.poison(), simple.preheader);
    so_far.add_incoming(next, simple.body);
    next
}

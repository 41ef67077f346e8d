//! Decides whether the stores of several turns may all come after their loads.
//!
//! That moves each store past the loads of later turns, the later loads of its own turn, and other stores. Where alias
//! analysis cannot tell such a pair apart, their addresses are compared, at compile time or else before the loop.

use super::SimpleLoop;
use crate::{
    llvm::{Builder, Evolution, Opcode, Predicate, Value},
    pass::vectorize::{pack::group_by, table::Tables},
};

/// The most pairs of accesses to look at, and the most comparisons to make before a loop.
const MOST_PAIRS: usize = 1 << 14;
const MOST_CHECKS: usize = 8;
/// The largest step or offset, which keeps their products from overflowing.
const MOST_BYTES: u64 = 1 << 24;

/// The bytes from `base + low` up to `base + high` in the first turn, which move on by `step` in each turn.
#[derive(Clone, Copy)]
struct Stream<'a, 'm> {
    base: Evolution<'a, 'm>,
    low: i64,
    high: i64,
    step: i64,
}

/// A stream of stores, and a stream of accesses that they pass.
#[derive(Clone, Copy)]
struct Pair<'a, 'm> {
    written: Stream<'a, 'm>,
    touched: Stream<'a, 'm>,
    /// How many turns later the first access is that a store passes: none if that follows it in the loop, or else one.
    nearest: i64,
}

/// The pairs that must be shown to be apart when the program runs.
pub struct Checks<'a, 'm>(Vec<Pair<'a, 'm>>);

/// What it takes for the stores of each `count` turns to come last. `None` if no check would show that it is safe.
pub fn checks<'a, 'm>(tables: Tables<'a, 'm>, simple: SimpleLoop<'m>, count: usize) -> Option<Checks<'a, 'm>> {
    let work = simple.work();
    let accesses: Vec<Value> =
        work.iter().copied().filter(|found| found.effects().reads || found.effects().writes).collect();
    let stores: Vec<usize> = (0..accesses.len()).filter(|&at| accesses[at].effects().writes).collect();
    if stores.is_empty() {
        return Some(Checks(Vec::new()));
    }
    let is_plain = |access: &Value| (access.is(Opcode::Load) || access.is(Opcode::Store)) && access.is_simple_access();
    if !accesses.iter().all(is_plain)
        || work.iter().any(|found| found.effects().may_stop)
        || stores.len() * accesses.len() > MOST_PAIRS
    {
        return None;
    }

    let trusts_scopes = !work.iter().any(|found| found.effects().declares_scope);
    let streams: Vec<Option<Stream>> = accesses.iter().map(|&access| stream(tables, simple, access)).collect();
    let mut unknown = Vec::new();
    for (&store, other) in stores.iter().flat_map(|store| (0..accesses.len()).map(move |other| (store, other))) {
        // The copies of stores are ordered by their place in the loop, so each pair is swapped in one direction only.
        let is_passed = accesses[other].is(Opcode::Load) || other < store;
        if !is_passed || !tables.analyses.may_ever_alias(accesses[store], accesses[other], trusts_scopes) {
            continue;
        }
        let (written, touched, nearest) = (streams[store]?, streams[other]?, i64::from(other < store));
        if (written.base, written.step) != (touched.base, touched.step) {
            unknown.push(Pair { written, touched, nearest });
            continue;
        }
        let meets = |later: i64| {
            touched.low + later * touched.step < written.high && written.low < touched.high + later * touched.step
        };
        if (nearest..count as i64).any(meets) {
            return None;
        }
    }

    let hull = |one: Stream<'a, 'm>, other: Stream<'a, 'm>| Stream {
        low: one.low.min(other.low),
        high: one.high.max(other.high),
        ..one
    };
    let merge = |one: Pair<'a, 'm>, other: Pair<'a, 'm>| Pair {
        written: hull(one.written, other.written),
        touched: hull(one.touched, other.touched),
        nearest: one.nearest.min(other.nearest),
    };
    let groups = group_by(unknown, |pair| [pair.written, pair.touched].map(|stream| (stream.base, stream.step)));
    let pairs: Vec<Pair> = groups.into_iter().filter_map(|group| group.into_iter().reduce(merge)).collect();
    let is_known = |stream: Stream| stream.base.is_available_before(simple.preheader.terminator());
    let can_compare = |&Pair { written, touched, .. }: &Pair| {
        written.base.ty() == touched.base.ty() && is_known(written) && is_known(touched)
    };
    (pairs.len() <= MOST_CHECKS && pairs.iter().all(can_compare)).then_some(Checks(pairs))
}

/// The step of an access whose address moves on by the same number of bytes in each turn.
pub fn step<'m>(tables: Tables<'_, 'm>, simple: SimpleLoop<'m>, access: Value<'m>) -> Option<i64> {
    stream(tables, simple, access).map(|stream| stream.step)
}

fn stream<'a, 'm>(tables: Tables<'a, 'm>, simple: SimpleLoop<'m>, access: Value<'m>) -> Option<Stream<'a, 'm>> {
    let (address, (low, high)) = match tables.read(access) {
        Some(Ok((table, _))) => (table.address(tables.analyses)?, table.byte_range()?),
        _ => {
            let (value, address) = if access.is(Opcode::Store) {
                (access.operand(0), access.operand(1))
            } else {
                (access, access.operand(0))
            };
            (tables.analyses.evolution(address)?, (0, value.ty().bits()?.div_ceil(8) as i64))
        }
    };
    let (start, step) = address.start_and_step(simple.body)?;
    let ((base, offset), step) = (start.split_offset(), step.as_constant()?);
    let is_small = [offset, step, low, high].iter().all(|bytes| bytes.unsigned_abs() < MOST_BYTES);
    is_small.then(|| Stream { base, low: offset + low, high: offset + high, step })
}

impl<'m> Checks<'_, 'm> {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Inserts the condition that all checks pass, for groups of `count` turns in a loop of `backedges + 1`.
    pub fn emit(&self, point: Value<'m>, count: usize, backedges: Value<'m>) -> Value<'m> {
        let builder = &Builder::before(point);
        let offset = builder.context().int(64);
        let number = |value: i64| offset.signed_constant(value);
        let apart = |&Pair { written, touched, nearest }: &Pair<'_, 'm>| {
            let [from, to] = [written, touched].map(|stream| stream.base.expand_before(point));
            if written.step == touched.step {
                // The distance is the same in every group of turns, so the first store stands for all.
                let [first, last] = [nearest, count as i64 - 1].map(|later| later * touched.step);
                let (near, far) = (first.min(last), first.max(last));
                let ranges = [
                    (from, number(written.low), number(written.high)),
                    (to, number(touched.low + near), number(touched.high + far)),
                ];
                return disjoint(builder, ranges);
            }
            let range = |(base, stream): (Value<'m>, Stream)| {
                let travel = builder.binary(Opcode::Mul, builder.resize(backedges, offset, false), number(stream.step));
                let moved = |end: i64| builder.binary(Opcode::Add, travel, number(end));
                if stream.step < 0 {
                    (base, moved(stream.low), number(stream.high))
                } else {
                    (base, number(stream.low), moved(stream.high))
                }
            };
            disjoint(builder, [(from, written), (to, touched)].map(range))
        };
        let all = self.0.iter().map(apart).reduce(|all, next| builder.binary(Opcode::And, all, next));
        all.map_or(builder.context().int(1).constant(1), |all| builder.freeze(all))
    }
}

/// Whether two ranges, each given as a base and the offsets of its ends, share no byte.
fn disjoint<'m>(builder: &Builder<'m>, ranges: [(Value<'m>, Value<'m>, Value<'m>); 2]) -> Value<'m> {
    let [(start, end), (other_start, other_end)] =
        ranges.map(|(base, low, high)| (builder.advance(base, low), builder.advance(base, high)));
    builder.binary(
        Opcode::Or,
        builder.compare(Predicate::Ule, end, other_start),
        builder.compare(Predicate::Ule, other_end, start),
    )
}

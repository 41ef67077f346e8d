//! Accumulates small terms in narrow counters, which are emptied before they can overflow.
//!
//! ```text
//! for (i = 0; i < n; i++)                  for (i = 0; i < n;) {
//!   totals += zext(bits[i]) to i16;          for (bytes = 0; i < n && fewer than 248 turns; i++) bytes += bits[i];
//!                                            totals += zext(bytes) to i16;
//!                                          }
//! ```
//!
//! A scalar that counts the lanes of compares gets a counter for each lane in the same way.

use std::ffi::CStr;

use super::{Outcome, SimpleLoop, accumulators::Accumulator, erase_unneeded};
use crate::{
    llvm::{Block, Builder, Function, Intrinsic, Module, Opcode, Predicate, Type, Value, inspect},
    pass::{
        prepare::lanes::{range, resize, with_width},
        vectorize::{
            reduction::{Reduction, Total},
            table::Tables,
            vectors::{count, is_vector, register_bits, width},
        },
    },
    target::Target,
};

const STRIP_MINED: &CStr = c"lanepack.counters";

/// Counters that fill up sooner than this cost more to empty than they save.
const FEWEST_TURNS: i64 = 16;
/// The turns between two emptyings are a multiple of this, so that the unroller leaves none over.
const ROUND_TURNS: i64 = 8;
/// The most registers that the counters for one scalar may take.
const MOST_REGISTERS: u64 = 4;
/// Narrower lanes than this have so many counters for each register that counting their bits is faster.
const NARROWEST_COMPARE: u32 = 4;

/// An accumulator whose terms are small.
struct Counter<'m> {
    accumulator: Accumulator<'m>,
    /// The vector that each link adds, and whether it is signed.
    terms: Vec<(Value<'m>, bool)>,
    ty: Type<'m>,
    is_signed: bool,
    /// How many turns cannot overflow it.
    turns: i64,
}

/// Gives narrow counters to the loops where that pays, and tells whether there were any.
pub fn narrow(function: Function, target: Target) -> bool {
    super::rewrite_each(function, target, |tables, found| {
        let is_open = !found.is_unrolling_disabled && !found.is_vectorizing_disabled;
        let simple =
            SimpleLoop::of(found).filter(|simple| is_open && !simple.body.terminator().has_loop_hint(STRIP_MINED));
        simple.and_then(|simple| narrow_simple(tables, simple)).map_or(Outcome::Untouched, |()| Outcome::Changed)
    })
}

fn narrow_simple<'m>(tables: Tables<'_, 'm>, simple: SimpleLoop<'m>) -> Option<()> {
    let counters: Vec<Counter> =
        Accumulator::all(simple).into_iter().filter_map(|one| counter(tables, simple, one)).collect();
    let turns = counters.iter().map(|counter| counter.turns).min()?;
    if tables.analyses.backedge_count(simple.body)?.maximum() < FEWEST_TURNS as u64 {
        return None;
    }
    strip_mine(simple, simple.backedges(tables.analyses)?, (turns - turns % ROUND_TURNS) as u64, &counters);
    Some(())
}

fn counter<'m>(tables: Tables<'_, 'm>, simple: SimpleLoop<'m>, accumulator: Accumulator<'m>) -> Option<Counter<'m>> {
    if accumulator.reduction != Reduction::Add || !accumulator.terms().all(|term| tables.derived.contains(term)) {
        return None;
    }
    let is_scalar = !is_vector(accumulator.phi.ty());
    let vector = |term: Value<'m>| {
        if is_scalar {
            Total::of(term).filter(|total| total.reduction == Reduction::Add).map(|total| total.vector)
        } else {
            Some(term)
        }
    };
    let terms: Vec<(Value, bool)> =
        accumulator.terms().map(|term| vector(term).map(unextended)).collect::<Option<_>>()?;
    let lanes = count(terms[0].0.ty());
    // Where only the sum of all lanes matters, the lowering has dot products for all terms but the results of compares.
    let is_only_summed = is_scalar || is_only_summed(simple, simple.next(accumulator.phi));
    let fits = |&(term, _): &(Value, bool)| {
        count(term.ty()) == lanes && 8 * u64::from(lanes) <= MOST_REGISTERS * register_bits(tables.target)
    };
    if is_only_summed && !terms.iter().all(|term| fits(term) && is_compare(term.0, 2)) {
        return None;
    }

    let module = tables.analyses.function.module();
    let (mut least, mut greatest) = (0, 0);
    for (link, &(term, is_signed)) in accumulator.links.iter().zip(&terms) {
        let (low, high) = bounds(module, term, is_signed)?;
        let (low, high) = if link.instruction.is(Opcode::Sub) { (-high, -low) } else { (low, high) };
        (least, greatest) = (least + low, greatest + high);
    }
    let is_signed = least < 0;
    let turns_in = |bits: u32| {
        let (lowest, highest) = range(bits, is_signed);
        (highest / greatest.max(1)).min(if is_signed { lowest / least } else { i64::MAX })
    };
    let bits =
        [8, 16].into_iter().find(|&bits| bits < width(accumulator.phi.ty()) && turns_in(bits) >= FEWEST_TURNS)?;
    Some(Counter { ty: with_width(terms[0].0.ty(), bits), is_signed, turns: turns_in(bits), terms, accumulator })
}

/// The vector that a term extends, and whether it is read as signed.
fn unextended(term: Value<'_>) -> (Value<'_>, bool) {
    match term.opcode() {
        Some(Opcode::ZExt) => (term.operand(0), false),
        Some(Opcode::SExt) => (term.operand(0), true),
        // A count of bits reads them as unsigned. A term as wide as its accumulator may be read either way.
        _ => (
            term,
            width(term.ty()) > 1 && term.is_instruction() && term.block().function().module().leading_zeros(term) == 0,
        ),
    }
}

/// The least and the greatest value of a term's lanes, if they fit 16 bits.
fn bounds<'m>(module: Module<'m>, term: Value<'m>, is_signed: bool) -> Option<(i64, i64)> {
    let spare = if is_signed { module.sign_bits(term) - 1 } else { module.leading_zeros(term) };
    let bits = (width(term.ty()) - spare).max(1);
    (bits <= 16).then(|| range(bits, is_signed))
}

/// Whether a vector is a compare of lanes that are not too narrow, or logic on such compares.
fn is_compare(mask: Value, depth: u32) -> bool {
    use Opcode::*;
    match mask.opcode() {
        Some(ICmp | FCmp) => mask.operand(0).ty().bits().is_some() && width(mask.operand(0).ty()) >= NARROWEST_COMPARE,
        Some(And | Or | Xor | Select) if depth > 0 => {
            mask.operands().all(|operand| operand.is_constant() || is_compare(operand, depth - 1))
        }
        _ => false,
    }
}

/// Whether a loop's result only has its lanes added up, perhaps after some phis and a split into parts.
fn is_only_summed<'m>(simple: SimpleLoop<'m>, result: Value<'m>) -> bool {
    const SEARCH_LIMIT: usize = 32;
    let mut pending: Vec<Value> = result.users().filter(|&user| !simple.contains(user)).collect();
    let mut seen = Vec::new();
    while let Some(user) = pending.pop() {
        if seen.contains(&user) || user.intrinsic() == Some(Intrinsic::ReduceAdd) {
            continue;
        }
        seen.push(user);
        if seen.len() > SEARCH_LIMIT
            || !matches!(user.opcode(), Some(Opcode::Phi | Opcode::Add | Opcode::ShuffleVector))
        {
            return false;
        }
        pending.extend(user.users());
    }
    true
}

/// Wraps a loop in another, which runs at most `turns` of it at a time and then empties the counters.
fn strip_mine<'m>(simple: SimpleLoop<'m>, backedges: Value<'m>, turns: u64, counters: &[Counter<'m>]) {
    let SimpleLoop { preheader, body, exit } = simple;
    let branch = body.terminator();
    let (head, tail) = (body.insert_before(body, branch), exit.insert_before(exit, branch));
    let number = |value: u64| backedges.ty().constant(value);
    preheader.terminator().redirect(body, head);
    branch.redirect(exit, tail);

    let builder = &Builder::before(head.terminator());
    let phis: Vec<Value> = body.phis().collect();
    let resumed: Vec<Value> = phis.iter().map(|phi| builder.phi(phi.ty())).collect();
    let backedges_left = builder.phi(backedges.ty());
    let strip = builder.intrinsic(Intrinsic::UMin, &[backedges.ty()], &[backedges_left, number(turns - 1)]);
    let strip = builder.binary(Opcode::Add, strip, number(1));
    for (&phi, &outer) in phis.iter().zip(&resumed) {
        outer.add_incoming(simple.start(phi), preheader);
        outer.add_incoming(simple.next(phi), tail);
        phi.redirect_incoming(preheader, outer, head);
    }
    for phi in exit.phis() {
        phi.redirect_incoming(body, phi.incoming_from(body), tail);
    }

    // The branch stays, as it holds the loop's hints.
    builder.move_before(phis[0]);
    let turns_left = builder.phi(backedges.ty());
    builder.move_before(branch);
    let fewer = builder.binary(Opcode::Sub, turns_left, number(1));
    turns_left.add_incoming(strip, head);
    turns_left.add_incoming(fewer, body);
    let repeats_if_true = inspect::successors(branch)[0] == body;
    branch
        .set_operand(0, builder.compare(if repeats_if_true { Predicate::Ne } else { Predicate::Eq }, fewer, number(0)));
    branch.set_loop_hint(STRIP_MINED, true);

    for counter in counters {
        let (phi, next) = (counter.accumulator.phi, simple.next(counter.accumulator.phi));
        let counts = count_in_loop(counter, head, branch);
        builder.move_before(tail.terminator());
        let mut emptied = resize(builder, counts, width(phi.ty()), counter.is_signed);
        if !is_vector(phi.ty()) {
            emptied = Reduction::Add.total(builder, emptied, &[next]);
        }
        next.replace_uses_with(builder.binary(Opcode::Add, phi.incoming_from(head), emptied));
    }

    builder.move_before(tail.terminator());
    backedges_left.add_incoming(backedges, preheader);
    backedges_left.add_incoming(builder.binary(Opcode::Sub, backedges_left, number(turns)), tail);
    tail.end_with_branch(builder.compare(Predicate::Uge, backedges_left, number(turns)), head, exit);
    erase_unneeded(body);
}

/// Inserts a counter's phi and additions in the loop that ends in `branch`, and gives its value after each turn.
fn count_in_loop<'m>(counter: &Counter<'m>, entry: Block<'m>, branch: Value<'m>) -> Value<'m> {
    let builder = Builder::before(counter.accumulator.phi);
    let phi = builder.phi(counter.ty);
    let mut counts = phi;
    for (link, &(term, is_signed)) in counter.accumulator.links.iter().zip(&counter.terms) {
        builder.move_before(link.instruction);
        let opcode = if link.instruction.is(Opcode::Sub) { Opcode::Sub } else { Opcode::Add };
        counts = builder.binary(opcode, counts, builder.resize(term, counter.ty, is_signed));
    }
    phi.add_incoming(counter.ty.zero(), entry);
    phi.add_incoming(counts, branch.block());
    counts
}

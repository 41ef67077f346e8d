//! Accumulates the least or greatest of extended terms before extending them, and likewise their bits.
//!
//! ```text
//! loop: %peak.next = smax i32 %peak, (sext i4 %term)        loop: %small.next = smax i4 %small, %term
//!                                                           exit: %peak.next = smax i32 %start, (sext %small.next)
//! ```

use super::{Outcome, SimpleLoop, accumulators::Accumulator, erase_unneeded};
use crate::{
    llvm::{Builder, Function, Opcode, Value},
    pass::vectorize::{reduction::Total, table::Tables, vectors::is_vector},
    target::Target,
};

pub fn narrow(function: Function, target: Target) {
    super::rewrite_each(function, target, |tables, found| {
        let narrowed = SimpleLoop::of(found)
            .and_then(|simple| Accumulator::all(simple).iter().find_map(|one| narrow_one(tables, simple, one)));
        narrowed.map_or(Outcome::Untouched, |()| Outcome::Changed)
    });
}

fn narrow_one<'m>(tables: Tables<'_, 'm>, simple: SimpleLoop<'m>, accumulator: &Accumulator<'m>) -> Option<()> {
    let first = accumulator.terms().next()?;
    let extension = first.opcode().filter(|opcode| matches!(opcode, Opcode::ZExt | Opcode::SExt))?;
    let (inner, ty) = (accumulator.reduction.before(extension)?, first.operand(0).ty());
    let is_alike = |term: Value<'m>| tables.derived.contains(term) && term.is(extension) && term.operand(0).ty() == ty;
    if !accumulator.terms().all(is_alike) || !(is_vector(ty) || Total::of(first.operand(0)).is_some()) {
        return None;
    }

    let builder = &Builder::before(accumulator.phi);
    let phi = builder.phi(ty);
    builder.move_before(simple.body.terminator());
    let links = accumulator.instructions();
    let next = accumulator.terms().fold(phi, |so_far, term| inner.combine(builder, [so_far, term.operand(0)], &links));
    phi.add_incoming(inner.identity(ty), simple.preheader);
    phi.add_incoming(next, simple.body);

    let builder = &simple.after();
    let extended = builder.cast(extension, next, accumulator.phi.ty());
    let result = accumulator.reduction.combine(builder, [simple.start(accumulator.phi), extended], &links);
    simple.replace_result(simple.next(accumulator.phi), result);
    erase_unneeded(simple.body);
    Some(())
}

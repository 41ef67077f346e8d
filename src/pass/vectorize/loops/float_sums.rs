//! Keeps a float sum of totals as a vector through its loop, where the source allows reassociation.
//!
//! ```text
//! loop: %t = reduce.fadd(%terms)                    loop: %sums.next = %sums + splat(%scale) * %terms
//!       %sum.next = %sum + %scale * %t              exit: %sum.next = %start + reduce.fadd(%sums.next)
//! ```

use super::{Outcome, SimpleLoop, erase_unneeded};
use crate::{
    llvm::{Builder, Function, Intrinsic, Opcode, Value},
    pass::vectorize::{
        reduction::{Reduction, inputs},
        table::Tables,
        vectors::{concatenate, count, has_lanes, is_vector, part, pick, register_bits, repeated, width},
    },
    target::Target,
};

/// The most operations in one turn's sum.
const MOST_STEPS: usize = 64;

pub fn vectorize(function: Function, target: Target) {
    super::rewrite_each(function, target, |tables, found| {
        let simple = SimpleLoop::of(found).filter(|_| !found.is_vectorizing_disabled);
        let sum = simple.and_then(|simple| simple.body.phis().find_map(|phi| Sum::of(tables, simple, phi)));
        sum.map(Sum::rewrite).map_or(Outcome::Untouched, |()| Outcome::Changed)
    });
}

/// An expression for a phi's next value that is linear in the phi and in totals.
struct Sum<'m> {
    simple: SimpleLoop<'m>,
    phi: Value<'m>,
    /// The phi, the totals, and the operations on them. Each has one user, so they form a tree.
    steps: Vec<Value<'m>>,
    /// How many partial sums stand for each step.
    lanes: u32,
}

fn is_total(value: Value) -> bool {
    value.intrinsic() == Some(Intrinsic::ReduceFAdd) && is_vector(value.operand(1).ty())
}

/// The operands of a step that are added, and those that are multiplied.
fn addends_and_factors(step: Value<'_>) -> Option<(Vec<Value<'_>>, Vec<Value<'_>>)> {
    match (step.opcode()?, step.intrinsic()) {
        (Opcode::FAdd, _) => Some((inputs(step), Vec::new())),
        (Opcode::FMul, _) => Some((Vec::new(), inputs(step))),
        (_, Some(Intrinsic::FMulAdd)) => Some((vec![step.operand(2)], inputs(step)[..2].to_vec())),
        _ if is_total(step) => Some((vec![step.operand(0)], Vec::new())),
        _ => None,
    }
}

impl<'m> Sum<'m> {
    fn of(tables: Tables<'_, 'm>, simple: SimpleLoop<'m>, phi: Value<'m>) -> Option<Sum<'m>> {
        let next = simple.next(phi);
        if is_vector(phi.ty()) || !has_lanes(phi.ty()) || phi.ty().int_bits().is_some() || phi.users().nth(1).is_some()
        {
            return None;
        }
        let (mut sum, mut budget) = (Sum { simple, phi, steps: Vec::new(), lanes: 0 }, MOST_STEPS);
        let is_private = next.users().all(|user| user == phi || !simple.contains(user));
        if !is_private || !sum.collect(next, false, &mut budget)? || !sum.steps.contains(&phi) {
            return None;
        }
        let vectors: Vec<Value> =
            sum.steps.iter().filter(|&&step| is_total(step)).map(|total| total.operand(1)).collect();
        let in_register = (register_bits(tables.target) / u64::from(width(phi.ty()))).max(1) as u32;
        sum.lanes = vectors.iter().map(|vector| count(vector.ty())).min()?.min(in_register);
        let fits = vectors.iter().all(|vector| count(vector.ty()).is_multiple_of(sum.lanes));
        (fits && vectors.iter().any(|&vector| tables.derived.contains(vector))).then_some(sum)
    }

    /// Notes the steps of a value, and tells whether it is one. `None` if the sum is not linear, or scales the phi.
    fn collect(&mut self, value: Value<'m>, is_scaled: bool, budget: &mut usize) -> Option<bool> {
        *budget = budget.checked_sub(1)?;
        if value == self.phi {
            self.steps.push(value);
            return Some(true).filter(|_| !is_scaled);
        }
        let is_own =
            self.simple.contains(value) && (value == self.simple.next(self.phi) || value.users().nth(1).is_none());
        let Some((addends, factors)) = addends_and_factors(value).filter(|_| is_own && value.allows_reassociation())
        else {
            return Some(false);
        };
        let mut steps_among = |values: Vec<Value<'m>>, is_scaled: bool| {
            values
                .into_iter()
                .map(|value| self.collect(value, is_scaled, budget).map(usize::from))
                .sum::<Option<usize>>()
        };
        let (added, multiplied) = (steps_among(addends, is_scaled)?, steps_among(factors, true)?);
        let is_step = is_total(value) || added + multiplied > 0;
        self.steps.extend(Some(value).filter(|_| is_step));
        Some(is_step).filter(|_| multiplied < 2)
    }

    fn rewrite(self) {
        let Sum { simple, phi, .. } = self;
        let (ty, next) = (repeated(phi.ty(), self.lanes as usize), simple.next(phi));
        let partials = Builder::before(phi).phi(ty);
        let next_partials = self.partials(next, partials);
        partials.add_incoming(Reduction::FAdd.identity(ty), simple.preheader);
        partials.add_incoming(next_partials, simple.body);
        let builder = &simple.after();
        let total = Reduction::FAdd.total(builder, next_partials, &[next]);
        simple.replace_result(next, Reduction::FAdd.combine(builder, [simple.start(phi), total], &[next]));
        erase_unneeded(simple.body);
    }

    /// A vector whose lanes add up to a step, given the one for the phi.
    fn partials(&self, step: Value<'m>, of_phi: Value<'m>) -> Value<'m> {
        let Some((addends, factors)) = addends_and_factors(step) else { return of_phi };
        let builder = &Builder::before(step);
        let in_first_lane = |scalar: Value<'m>| {
            let zeros = std::iter::repeat_n(Reduction::FAdd.identity(scalar.ty()), self.lanes as usize - 1);
            concatenate(builder, &std::iter::once(scalar).chain(zeros).collect::<Vec<_>>())
        };
        let flagged = |value: Value<'m>| {
            value.inherit_from(&[step]);
            value
        };
        let add = |one: Value<'m>, other: Value<'m>| Reduction::FAdd.combine(builder, [one, other], &[step]);
        let addend = |&addend: &Value<'m>| {
            if self.steps.contains(&addend) { self.partials(addend, of_phi) } else { in_first_lane(addend) }
        };
        // Adding +0 only turns -0 into +0, and a sum that starts at +0 never ends as -0.
        let zero = self.phi.ty().zero();
        let is_nothing = |&&addend: &&Value<'m>| {
            addend == Reduction::FAdd.identity(addend.ty()) || addend == zero && self.simple.start(self.phi) == zero
        };
        let added = addends.iter().filter(|addend| !is_nothing(addend)).map(addend).reduce(add);

        let own = match factors[..] {
            [a, b] if self.steps.contains(&a) || self.steps.contains(&b) => {
                let (scaled, scale) = if self.steps.contains(&a) { (a, b) } else { (b, a) };
                let splat = pick(builder, &[concatenate(builder, &[scale])], &vec![Some(0); self.lanes as usize]);
                let factors = [self.partials(scaled, of_phi), splat];
                match added {
                    Some(added) => return flagged(builder.like(step, &[factors[0], factors[1], added], of_phi.ty())),
                    None => Some(flagged(builder.binary(Opcode::FMul, factors[0], factors[1]))),
                }
            }
            [a, b] => Some(in_first_lane(flagged(builder.binary(Opcode::FMul, a, b)))),
            _ if is_total(step) => {
                let terms = step.operand(1);
                (0..count(terms.ty()) / self.lanes)
                    .map(|index| part(builder, terms, index as usize, of_phi.ty()))
                    .reduce(add)
            }
            _ => None,
        };
        own.into_iter().chain(added).reduce(add).expect("a step has the phi or a total in it")
    }
}

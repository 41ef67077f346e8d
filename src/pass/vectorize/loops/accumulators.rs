//! Finds the values that a loop accumulates.

use super::SimpleLoop;
use crate::{
    llvm::Value,
    pass::vectorize::{
        pack::Link,
        reduction::{Reduction, accumulator_operands},
    },
};

/// A phi to which each turn adds terms, and which nothing else in the loop looks at.
#[derive(Clone)]
pub struct Accumulator<'m> {
    pub phi: Value<'m>,
    pub reduction: Reduction,
    /// The steps from the phi to its next value.
    pub links: Vec<Link<'m>>,
}

impl<'m> Accumulator<'m> {
    pub fn all(simple: SimpleLoop<'m>) -> Vec<Accumulator<'m>> {
        simple.body.phis().filter_map(|phi| Accumulator::of(simple, phi)).collect()
    }

    fn of(simple: SimpleLoop<'m>, phi: Value<'m>) -> Option<Accumulator<'m>> {
        let next = simple.next(phi);
        let reduction = Reduction::of_link(next).filter(|_| simple.contains(next))?;
        let (mut links, mut so_far) = (Vec::new(), phi);
        while so_far != next {
            let mut users = so_far.users();
            let instruction = users.next().filter(|&user| users.next().is_none() && simple.contains(user))?;
            Reduction::of_link(instruction).filter(|&other| other == reduction)?;
            let carried =
                *accumulator_operands(instruction).iter().find(|&&operand| instruction.operand(operand) == so_far)?;
            links.push(Link { instruction, carried });
            so_far = instruction;
        }
        let is_private = next.users().all(|user| user == phi || !simple.contains(user));
        is_private.then_some(Accumulator { phi, reduction, links })
    }

    /// Whether the terms may be added in any order.
    pub fn is_unordered(&self) -> bool {
        self.reduction != Reduction::FAdd || self.links.iter().all(|link| link.instruction.allows_reassociation())
    }

    pub fn terms(&self) -> impl Iterator<Item = Value<'m>> {
        self.links.iter().flat_map(|link| link.terms())
    }

    pub fn instructions(&self) -> Vec<Value<'m>> {
        self.links.iter().map(|link| link.instruction).collect()
    }
}

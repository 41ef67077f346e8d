//! Seeds of float sums whose order must stay. Their terms are computed as vectors, and added one by one as before.
//!
//! ```text
//! %s1 = fadd float %s0, %t0           %s1 = fadd float %s0, (extractelement %terms, 0)
//! %s2 = fadd float %s1, %t1           %s2 = fadd float %s1, (extractelement %terms, 1)
//! ```

use super::{FEWEST_SCALARS, Likeness, MOST_SCALARS, Packer, Phase};
use crate::{
    llvm::{Builder, Opcode, Value},
    pass::vectorize::{
        reduction::{Reduction, Total, accumulator_operands, inputs},
        vectors::{is_vector, part},
    },
};

/// One step of a chain.
#[derive(Clone, Copy)]
pub struct Link<'m> {
    pub instruction: Value<'m>,
    /// The operand that holds the result so far.
    pub carried: u32,
}

impl<'m> Link<'m> {
    /// The numbers of the other operands.
    pub fn term_operands(self) -> impl Iterator<Item = u32> {
        (0..inputs(self.instruction).len() as u32).filter(move |&operand| operand != self.carried)
    }

    pub fn terms(self) -> Vec<Value<'m>> {
        self.term_operands().map(|operand| self.instruction.operand(operand)).collect()
    }

    /// A copy of this step on other values.
    pub fn rebuild(self, builder: &Builder<'m>, so_far: Value<'m>, terms: &[Value<'m>]) -> Value<'m> {
        let copy = builder.copy(self.instruction);
        copy.set_operand(self.carried, so_far);
        self.term_operands().zip(terms).for_each(|(operand, &term)| copy.set_operand(operand, term));
        copy
    }
}

impl<'m> Packer<'_, 'm> {
    /// Packs the terms of the chain that ends in this instruction, if it is one and that pays.
    pub(super) fn pack_chain(&mut self, root: Value<'m>, phase: Phase) {
        let Some(links) = self.chain_ending_in(root) else { return };
        let mut rows: Vec<Vec<Value>> = links.iter().map(|link| link.terms()).collect();
        // Totals are left for the joining of turns, which shares more among them.
        let is_total =
            |term: &Value| (term.is(Opcode::SIToFP) || term.is(Opcode::UIToFP)) && Total::of(term.operand(0)).is_some();
        if phase == Phase::Early && rows.iter().flatten().any(is_total) {
            return;
        }
        if rows[0].len() == 2 {
            self.align_operands(&mut rows);
        }
        let pack_column = |factor: usize| {
            let bundle: Vec<Value> = rows.iter().map(|row| row[factor]).collect();
            // An extract costs as much as these do.
            let is_cheap = bundle.iter().all(|&value| {
                matches!(self.kind(value), Likeness::Constant | Likeness::Load(..) | Likeness::Extract(_))
                    || value == bundle[0]
            });
            (!is_cheap).then(|| self.pack(&bundle, root, 0))
        };
        let vectors: Vec<Option<Value>> = (0..rows[0].len()).map(pack_column).collect();

        let builder = &Builder::before(root);
        let mut sum = links[0].instruction.operand(links[0].carried);
        for (lane, (link, row)) in links.iter().zip(&rows).enumerate() {
            let term = |(vector, &old): (&Option<Value<'m>>, &Value<'m>)| {
                vector.map_or(old, |vector| part(builder, vector, lane, old.ty()))
            };
            sum = link.rebuild(builder, sum, &vectors.iter().zip(row).map(term).collect::<Vec<_>>());
        }
        self.replace_if(root, sum, false);
    }

    /// The links of one kind that end in an instruction, from the first on.
    fn chain_ending_in(&mut self, root: Value<'m>) -> Option<Vec<Link<'m>>> {
        if Reduction::of_link(root) != Some(Reduction::FAdd) || is_vector(root.ty()) || root.allows_reassociation() {
            return None;
        }
        let is_like = |other: Value<'m>| other.opcode() == root.opcode() && other.callee() == root.callee();
        let carries = |packer: &Self, link: Value<'m>| {
            let is_earlier =
                |&operand: &u32| is_like(link.operand(operand)) && packer.sole_user(link.operand(operand)).is_some();
            accumulator_operands(link).iter().copied().find(is_earlier)
        };
        let takes_root =
            |user: Value<'m>| is_like(user) && carries(self, user).is_some_and(|operand| user.operand(operand) == root);
        if self.sole_user(root).is_some_and(takes_root) {
            return None;
        }
        let (mut links, mut instruction) = (Vec::new(), root);
        while let Some(carried) = carries(self, instruction).filter(|_| links.len() + 1 < MOST_SCALARS) {
            links.push(Link { instruction, carried });
            instruction = instruction.operand(carried);
        }
        // The first link carries whichever operand is less like the second link's term.
        let model = links.last()?.terms()[0];
        let carried = *accumulator_operands(instruction)
            .iter()
            .min_by_key(|&&operand| self.likeness(instruction.operand(operand), model))?;
        links.push(Link { instruction, carried });
        links.reverse();
        (links.len() >= FEWEST_SCALARS).then_some(links)
    }
}

//! Seeds of scalar sums, and of other reductions whose terms may be taken in any order.
//!
//! ```text
//! %s1 = add i32 %start, %t0
//! %s2 = add i32 %s1, %t1           %total = call i32 @llvm.vector.reduce.add(<N x i32> %terms)
//! ...                              %sum   = add i32 %start, %total
//! ```

use rustc_hash::{FxHashMap, FxHashSet};

use super::{FEWEST_SCALARS, Likeness, MOST_SCALARS, Packer, bit_fields, bundle::group_by};
use crate::{
    llvm::{Builder, Opcode, Value},
    pass::vectorize::{
        reduction::{Reduction, Total, inputs},
        vectors::{constant_lane, is_vector, part},
    },
};

/// How many values to look at for the load or the lane that a term starts from.
const SEARCH_LIMIT: usize = 16;

/// The product of one or two factors.
#[derive(Clone)]
struct Term<'m> {
    factors: Vec<Value<'m>>,
    is_subtracted: bool,
}

/// A tree of one operation, in which each link's only user is the next.
struct Sum<'m> {
    reduction: Reduction,
    links: Vec<Value<'m>>,
    terms: Vec<Term<'m>>,
}

/// The reduction that a scalar instruction is a link of, if its terms may change places.
fn unordered_reduction(link: Value) -> Option<Reduction> {
    let reduction = Reduction::of_link(link).filter(|_| !is_vector(link.ty()))?;
    (reduction != Reduction::FAdd || link.allows_reassociation()).then_some(reduction)
}

impl<'a, 'm> Packer<'a, 'm> {
    /// Packs the like terms of the sum that ends in this instruction, if it is one and that pays.
    pub(super) fn pack_sum(&mut self, root: Value<'m>) {
        let Some(Sum { reduction, links, terms }) = self.sum_ending_in(root) else { return };
        let (scaled_totals, terms): (Vec<Term>, Vec<Term>) =
            terms.into_iter().partition(|term| term.factors.iter().any(|&factor| Total::of(factor).is_some()));
        let scaled_totals = self.with_packed_scales(scaled_totals, root);
        let (groups, rest): (Vec<_>, Vec<_>) =
            self.like_terms(terms).into_iter().partition(|group| group.len() >= FEWEST_SCALARS);
        if groups.is_empty() && scaled_totals.is_err() {
            return;
        }

        let builder = &Builder::before(root);
        let is_float = reduction == Reduction::FAdd;
        let flagged = |value: Value<'m>| {
            value.inherit_from(&links);
            value
        };
        let product = |factors: &[Value<'m>]| match *factors {
            [a, b] => flagged(builder.binary(if is_float { Opcode::FMul } else { Opcode::Mul }, a, b)),
            _ => factors[0],
        };
        let is_forced = scaled_totals.is_ok();
        let singles = rest.into_iter().flatten().chain(scaled_totals.unwrap_or_else(|unpacked| unpacked));
        let mut parts: Vec<(Value, bool)> = singles.map(|term| (product(&term.factors), term.is_subtracted)).collect();
        for group in groups {
            let vectors: Vec<Value> =
                self.sorted_factors(&group).iter().map(|bundle| self.pack(bundle, root, 0)).collect();
            let terms = product(&vectors);
            let total = bit_fields::side_by_side(builder, reduction, terms)
                .unwrap_or_else(|| reduction.total(builder, terms, &links));
            parts.push((total, group[0].is_subtracted));
        }
        // The tree's leftmost term is never subtracted.
        parts.sort_by_key(|&(_, is_subtracted)| is_subtracted);
        let add = |sum: Value<'m>, &(part, is_subtracted): &(Value<'m>, bool)| match is_subtracted {
            true => flagged(builder.binary(if is_float { Opcode::FSub } else { Opcode::Sub }, sum, part)),
            false => reduction.combine(builder, [sum, part], &links),
        };
        let sum = parts[1..].iter().fold(parts[0].0, add);
        self.replace_if(root, sum, is_forced);
    }

    fn sum_ending_in(&mut self, root: Value<'m>) -> Option<Sum<'m>> {
        let reduction = unordered_reduction(root)?;
        let is_inner = |packer: &Self, link: Value<'m>| {
            let goes_on = |user: Value<'m>| {
                unordered_reduction(user) == Some(reduction) && (inputs(user).len() == 2 || user.operand(2) == link)
            };
            unordered_reduction(link) == Some(reduction) && packer.sole_user(link).is_some_and(goes_on)
        };
        if is_inner(self, root) {
            return None;
        }
        let (mut links, mut terms, mut pending) = (Vec::new(), Vec::new(), vec![(root, false)]);
        while let Some((value, is_subtracted)) = pending.pop() {
            if value != root && !is_inner(self, value) {
                let is_product =
                    reduction == Reduction::Add && value.is(Opcode::Mul) && self.sole_user(value).is_some();
                terms.push(Term { factors: if is_product { inputs(value) } else { vec![value] }, is_subtracted });
                continue;
            }
            links.push(value);
            match inputs(value)[..] {
                [a, b, sum] => {
                    terms.push(Term { factors: vec![a, b], is_subtracted });
                    pending.push((sum, is_subtracted));
                }
                _ => {
                    let subtracts = value.is(Opcode::Sub) || value.is(Opcode::FSub);
                    pending.extend([(value.operand(1), is_subtracted != subtracts), (value.operand(0), is_subtracted)]);
                }
            }
        }
        (FEWEST_SCALARS..=MOST_SCALARS).contains(&terms.len()).then_some(Sum { reduction, links, terms })
    }

    /// Groups terms by the kinds of their factors.
    fn like_terms(&mut self, terms: Vec<Term<'m>>) -> Vec<Vec<Term<'m>>> {
        let mut numbers: FxHashMap<Likeness, usize> = FxHashMap::default();
        let mut key = |packer: &mut Self, term: &Term<'m>| {
            let mut number = |&factor: &Value<'m>| {
                let next = numbers.len();
                *numbers.entry(packer.kind(factor)).or_insert(next)
            };
            let mut kinds: Vec<usize> = term.factors.iter().map(&mut number).collect();
            kinds.sort_unstable();
            (kinds, term.is_subtracted)
        };
        let groups = group_by(terms, |term| key(self, term));
        let Some(commonest) = groups.iter().max_by_key(|group| group.len()).map(|group| key(self, &group[0])) else {
            return groups;
        };

        // InstCombine takes a common factor out of a few terms. Multiplied out, they are like the others again.
        let mut terms = Vec::new();
        for term in groups.into_iter().flatten() {
            let is_odd = key(self, &term) != commonest;
            let products = multiplied_out(&term)
                .filter(|products| is_odd && products.iter().all(|one| key(self, one) == commonest));
            terms.extend(products.map_or_else(|| vec![term], Vec::from));
        }
        group_by(terms, |term| key(self, term))
    }

    /// The bundle of each factor, with the terms in the order of the memory or the lanes that they come from.
    fn sorted_factors(&mut self, terms: &[Term<'m>]) -> Vec<Vec<Value<'m>>> {
        let mut rows: Vec<Vec<Value>> = terms.iter().map(|term| term.factors.clone()).collect();
        let arity = rows[0].len();
        if arity == 2 {
            self.align_operands(&mut rows);
        }
        let keys = (0..arity).map(|factor| self.origins(&rows.iter().map(|row| row[factor]).collect::<Vec<_>>()));
        let keys = keys.max_by_key(|keys| keys.iter().collect::<FxHashSet<_>>().len()).expect("a term has factors");
        let mut order: Vec<usize> = (0..rows.len()).collect();
        order.sort_by_key(|&row| keys[row]);
        (0..arity).map(|factor| order.iter().map(|&row| rows[row][factor]).collect()).collect()
    }

    /// For each value, a number for the first base or vector that it reads, and the offset or lane there.
    fn origins(&mut self, values: &[Value<'m>]) -> Vec<Option<(usize, i64)>> {
        let (mut bases, mut vectors) = (FxHashMap::default(), FxHashMap::default());
        let origin = |&value: &Value<'m>| {
            let mut pending = vec![value];
            for _ in 0..SEARCH_LIMIT {
                let (found, next) = (pending.pop()?, bases.len() + vectors.len());
                match self.kind(found) {
                    Likeness::Load(base, _) => {
                        return Some((*bases.entry(base).or_insert(next), self.known_place(found).offset));
                    }
                    Likeness::Extract(_) => {
                        return Some((*vectors.entry(found.operand(0)).or_insert(next), constant_lane(found)?.into()));
                    }
                    Likeness::Entry(..) => pending.push(self.tables.read(found)?.ok()?.1),
                    Likeness::Lanewise { .. } => pending.extend(inputs(found).into_iter().rev()),
                    _ => {}
                }
            }
            None
        };
        values.iter().map(origin).collect()
    }

    /// Takes the scales of several totals from one vector. Each is spread over a vector later, which from another
    /// vector takes one shuffle. Gives the terms back as an error if their scales do not pack.
    fn with_packed_scales(&mut self, terms: Vec<Term<'m>>, root: Value<'m>) -> Result<Vec<Term<'m>>, Vec<Term<'m>>> {
        let scale_of = |term: &Term<'m>| match term.factors[..] {
            [a, b] => [a, b].into_iter().find(|&factor| factor.is_instruction() && Total::of(factor).is_none()),
            _ => None,
        };
        let scales = group_by(terms.iter().filter_map(scale_of), |&scale| scale);
        let scales: Vec<Term> =
            scales.iter().map(|uses| Term { factors: vec![uses[0]], is_subtracted: false }).collect();
        if scales.len() < FEWEST_SCALARS || scales.iter().any(|scale| is_lane(scale.factors[0])) {
            return Err(terms);
        }
        let bundle = self.sorted_factors(&scales).remove(0);
        let vector = self.pack(&bundle, root, 0);
        let made = self.made_for(&[vector]);
        if made.iter().any(|found| found.is(Opcode::InsertElement)) {
            self.discard(&made);
            return Err(terms);
        }
        let builder = &Builder::before(root);
        let lanes: FxHashMap<Value, Value> =
            bundle.iter().enumerate().map(|(lane, &scale)| (scale, part(builder, vector, lane, scale.ty()))).collect();
        let rescale = |term: Term<'m>| Term {
            factors: term.factors.iter().map(|factor| *lanes.get(factor).unwrap_or(factor)).collect(),
            ..term
        };
        Ok(terms.into_iter().map(rescale).collect())
    }
}

/// Whether a scalar is a lane of a vector, perhaps extended.
fn is_lane(value: Value) -> bool {
    let is_extended = value.is(Opcode::ZExt) || value.is(Opcode::SExt);
    (if is_extended { value.operand(0) } else { value }).is(Opcode::ExtractElement)
}

/// The two terms of an integer `(a + b) * c`.
fn multiplied_out<'m>(term: &Term<'m>) -> Option<[Term<'m>; 2]> {
    let [a, b] = term.factors[..] else { return None };
    let (sum, other) = [(a, b), (b, a)].into_iter().find(|(sum, _)| sum.is(Opcode::Add))?;
    Some([0, 1].map(|side| Term { factors: vec![sum.operand(side), other], ..*term }))
}

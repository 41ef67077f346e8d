//! Sums whose terms a recipe makes as it goes, from lanes in any layout: table entries, distances and products.

use smallvec::SmallVec;

use crate::{
    lane::{
        Op, Shape,
        Signedness::{self, Signed, Unsigned},
    },
    pass::graph::{Expr, LaneGraph, Node, NodeId, range},
    recipe::{Job, Term},
};

impl LaneGraph {
    /// A sum by the recipes that take a vector's factors in any layout.
    pub(super) fn direct_sum(&mut self, vector: NodeId, signedness: Signedness, bits: u32, result: Shape) -> Node {
        let mut node = self.sum_of_terms(vector, signedness, bits, result);
        if self[vector].shape.width >= bits
            && !result.is_scalar()
            && let Some((op, products)) = self.distributed(vector)
        {
            let sums = products.map(|pair| {
                let product = self.lanewise(Op::Mul, &pair);
                let part = self.sum_of_terms(product, signedness, bits, result);
                self.push(part)
            });
            node.add(Expr::job(Job::Lanes(op), &sums));
            node.credit("distribute");
        }
        node
    }

    /// `(w - zero) * x` as `w * x - zero * x`, in which the factors are narrower, and perhaps unsigned.
    fn distributed(&mut self, product: NodeId) -> Option<(Op, [[NodeId; 2]; 2])> {
        let [a, b] = self.matches(product, Op::Mul).next()?;
        let sides = [(a, b, Op::Add), (a, b, Op::Sub), (b, a, Op::Add), (b, a, Op::Sub)];
        let (op, [term, offset], other) =
            sides.into_iter().find_map(|(sum, other, op)| Some((op, self.matches(sum, op).next()?, other)))?;
        let shape = self[product].shape;
        let (op, offset) = match self[offset].as_splat() {
            Some(offset) if op == Op::Add && offset >> (shape.width - 1) == 1 => {
                (Op::Sub, self.constant(shape, [offset.wrapping_neg()]))
            }
            _ => (op, offset),
        };
        Some((op, [[term, other], [offset, other]]))
    }

    fn sum_of_terms(&mut self, vector: NodeId, signedness: Signedness, bits: u32, result: Shape) -> Node {
        let width = self[vector].shape.width;
        let mut node = self.sum_node(Expr::job(Job::Sum(Term::Lane(signedness)), &[vector]), bits, result);
        let mut equals = vec![(vector, signedness)];
        for &low in &self[vector].lows {
            let keeps_number = |&reading: &Signedness| {
                self.fits(vector, self[low].shape.width, reading)
                    && (width >= bits || reading == Unsigned || signedness == Signed)
            };
            equals.extend([Unsigned, Signed].into_iter().filter(keeps_number).map(|reading| (low, reading)));
        }
        for (equal, reading) in equals {
            self.add_terms(&mut node, equal, reading, self[equal].shape.width >= bits);
        }
        node.credit("terms");
        node
    }

    fn add_terms(&mut self, node: &mut Node, vector: NodeId, reading: Signedness, may_wrap: bool) {
        let mut add = |term: Term, operands: &[NodeId]| node.add(Expr::job(Job::Sum(term), operands));
        let width = self[vector].shape.width;
        add(Term::Lane(reading), &[vector]);

        for tabulation in self[vector].tabulations.clone().into_iter().flatten() {
            let reading = if may_wrap { Signed } else { reading };
            let entries = tabulation.entries.map(|entry| reading.read(entry, width) as i64);
            if self.can_look_up() {
                add(Term::Table(entries.into()), &[self.index(&tabulation)]);
            }
        }
        if may_wrap || reading == Unsigned {
            self.matches::<2>(vector, Op::Distance).for_each(|pair| add(Term::Distance, &pair));
        }
        if let Some([a, b]) = self.matches(vector, Op::Mul).next() {
            // A square is that of a magnitude, which is unsigned, and may be a distance.
            let magnitude = (a == b && self.bounds(a, Signed).0 < 0).then(|| self.lanewise(Op::Abs, &[a]));
            for pair in [[a, b]].into_iter().chain(magnitude.map(|factor| [factor; 2])) {
                self.add_products(node, pair, (!may_wrap).then(|| reading.limits(width)));
            }
        }
    }

    /// Adds the exact products of the factors' narrowest forms, where those stay within `limits`.
    fn add_products(&mut self, node: &mut Node, pair: [NodeId; 2], limits: Option<(i128, i128)>) {
        let [firsts, seconds] = pair.map(|factor| self.factors(factor));
        for (a, b) in firsts.iter().flat_map(|&a| seconds.iter().map(move |&b| (a, b))) {
            let product = range::product(self.bounds(a.0, a.1), self.bounds(b.0, b.1));
            if limits.is_none_or(|limits| range::contains(limits, product)) {
                let (a, b) = if self[a.0].shape.width <= self[b.0].shape.width { (a, b) } else { (b, a) };
                node.add(Expr::job(Job::Sum(Term::Product(a.1, b.1)), &[a.0, b.0]));
            }
        }
    }

    /// The narrowest lanes, signed and unsigned, that extend to a factor and that a multiply-add can take.
    fn factors(&mut self, factor: NodeId) -> SmallVec<[(NodeId, Signedness); 2]> {
        let width = self[factor].shape.width;
        let narrowest = |signedness: Signedness| {
            let mut widths =
                (2..=8).chain([16]).filter(|&narrower| narrower < width).chain((width <= 16).then_some(width));
            Some((widths.find_map(|width| self.fitted(factor, width, signedness))?, signedness))
        };
        [Unsigned, Signed].into_iter().filter_map(narrowest).collect()
    }
}

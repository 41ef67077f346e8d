//! Reductions, and the ways to add up a vector without making it: from narrow lanes, tables, factors and distances.

use smallvec::{SmallVec, smallvec};

use super::{LaneGraph, Node, NodeId, Way, idioms::as_logic, range};
use crate::{
    lane::{
        Op, Shape,
        Signedness::{self, Signed, Unsigned},
    },
    recipe::{Job, Term},
};

impl LaneGraph {
    /// All lanes combined by `op`, in the low bits of a scalar.
    pub fn reduce(&mut self, op: Op, vector: NodeId) -> NodeId {
        let width = self[vector].shape.width;
        match if width == 1 { as_logic(op) } else { op } {
            Op::Add => self.sum(vector, Unsigned, width, Shape::scalar(width.next_power_of_two().max(32))),
            op => self.plain(Way::Job(Job::Reduce(op), smallvec![vector]), Shape::scalar(width)),
        }
    }

    /// The sum of the lanes read this way, of which the low `bits` count. `result` is a scalar, or partial sums.
    pub fn sum(&mut self, vector: NodeId, signedness: Signedness, bits: u32, result: Shape) -> NodeId {
        let mut node = self.sum_node(vector, signedness, bits, result);
        let product = self.as_product(vector).unwrap_or(vector);
        if product != vector {
            node.ways.extend(self.sum_node(product, signedness, bits, result).ways);
        }
        if let Some((op, products)) =
            self.distributed(product).filter(|_| self[vector].shape.width >= bits && !result.is_scalar())
        {
            let sum = |pair: [NodeId; 2]| {
                let product = self.lanewise(Op::Mul, &pair);
                let part = self.sum_node(product, signedness, bits, result);
                self.push(part)
            };
            node.offer(Way::Job(Job::Lanes(op), products.into_iter().map(sum).collect()));
        }
        self.push(node)
    }

    /// A choice between `x` and `-x` as `(2 * bit - 1) * x`. It is how one-bit weights arrive.
    fn as_product(&mut self, choice: NodeId) -> Option<NodeId> {
        let (Op::Select, x) = self.as_lanewise(choice)? else { return None };
        let negates = |negation: NodeId, value: NodeId| {
            self.pair(negation, Op::Sub).is_some_and(|[from, taken]| self[from].as_splat() == Some(0) && taken == value)
        };
        let (value, [yes, no]) = match () {
            () if negates(x[2], x[1]) => (x[1], [2, 0]),
            () if negates(x[1], x[2]) => (x[2], [0, 2]),
            () => return None,
        };
        let [yes, no, one] = [yes, no, 1].map(|lane| self.constant(self[value].shape, [lane]));
        let doubled = self.lanewise(Op::Select, &[x[0], yes, no]);
        let sign = self.lanewise(Op::Sub, &[doubled, one]);
        Some(self.lanewise(Op::Mul, &[sign, value]))
    }

    /// `(w - zero) * x` as `w * x - zero * x`, in which the factors are narrower, and perhaps unsigned.
    fn distributed(&mut self, product: NodeId) -> Option<(Op, [[NodeId; 2]; 2])> {
        let (Op::Mul, factors) = self.as_lanewise(product)? else { return None };
        let (op, terms, other) = [0, 1].into_iter().find_map(|side| {
            let (op, terms) = self.as_lanewise(factors[side]).filter(|(op, _)| matches!(op, Op::Add | Op::Sub))?;
            Some((op, terms, factors[1 - side]))
        })?;
        let shape = self[product].shape;
        let (op, offset) = match self[terms[1]].as_splat() {
            Some(offset) if op == Op::Add && offset >> (shape.width - 1) == 1 => {
                (Op::Sub, self.constant(shape, [offset.wrapping_neg()]))
            }
            _ => (op, terms[1]),
        };
        Some((op, [[terms[0], other], [offset, other]]))
    }

    fn sum_node(&mut self, vector: NodeId, signedness: Signedness, bits: u32, result: Shape) -> Node {
        let width = self[vector].shape.width;
        let way = Way::Job(Job::Sum(Term::Lane(signedness)), smallvec![vector]);
        // Sums that differ in `bits` are not equal, so this one is never shared.
        let mut node = Node::new(result, way, self.spot, self.uses);

        let mut equals = vec![(vector, signedness)];
        for &low in &self[vector].lows {
            let keeps_number = |&reading: &Signedness| {
                self.fits(vector, self[low].shape.width, reading)
                    && (width >= bits || reading == Unsigned || signedness == Signed)
            };
            equals.extend([Unsigned, Signed].into_iter().filter(keeps_number).map(|reading| (low, reading)));
        }
        for (equal, reading) in equals {
            self.offer_terms(&mut node, equal, reading, self[equal].shape.width >= bits);
        }
        node
    }

    fn offer_terms(&mut self, node: &mut Node, vector: NodeId, reading: Signedness, may_wrap: bool) {
        let mut offer = |term: Term, operands: &[NodeId]| node.offer(Way::Job(Job::Sum(term), operands.into()));
        let width = self[vector].shape.width;
        offer(Term::Lane(reading), &[vector]);

        for tabulation in self[vector].tabulations.clone().into_iter().flatten() {
            let reading = if may_wrap { Signed } else { reading };
            let entries = tabulation.entries(self[vector].range).map(|entry| reading.read(entry, width) as i64);
            if self.can_look_up() {
                offer(Term::Table(entries.into()), &[self.index(&tabulation)]);
            }
        }
        match self.as_lanewise(vector) {
            Some((Op::Distance, pair)) if may_wrap || reading == Unsigned => offer(Term::Distance, &pair),
            Some((Op::Mul, pair)) => {
                // A square is that of a magnitude, which is unsigned, and may be a distance.
                let is_signed_square = pair[0] == pair[1] && self.bounds(pair[0], Signed).0 < 0;
                let magnitude = is_signed_square.then(|| self.lanewise(Op::Abs, &pair[..1]));
                for [a, b] in [[pair[0], pair[1]]].into_iter().chain(magnitude.map(|factor| [factor; 2])) {
                    self.offer_products(node, [a, b], (!may_wrap).then(|| reading.limits(width)));
                }
            }
            _ => {}
        }
    }

    /// Offers the exact products of the factors' narrowest forms, where those stay within `limits`.
    fn offer_products(&mut self, node: &mut Node, pair: [NodeId; 2], limits: Option<(i128, i128)>) {
        let [firsts, seconds] = pair.map(|factor| self.factors(factor));
        for (a, b) in firsts.iter().flat_map(|&a| seconds.iter().map(move |&b| (a, b))) {
            let product = range::product(self.bounds(a.0, a.1), self.bounds(b.0, b.1));
            if limits.is_none_or(|limits| range::contains(limits, product)) {
                let (a, b) = if self[a.0].shape.width <= self[b.0].shape.width { (a, b) } else { (b, a) };
                node.offer(Way::Job(Job::Sum(Term::Product(a.1, b.1)), smallvec![a.0, b.0]));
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

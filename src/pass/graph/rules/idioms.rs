//! Operations that the source spells with several, often by way of wider lanes.
//!
//! ```text
//! %more = call @llvm.umax(%a, %b)
//! %less = call @llvm.umin(%a, %b)    =>    %gap = distance %a, %b
//! %gap = sub %more, %less
//! ```

use super::narrow::{narrower_widths, unsigned};
use crate::{
    lane::{
        Op, Packing, Predicate,
        Signedness::{self, Signed, Unsigned},
        ones,
    },
    pass::graph::{Expr, LaneGraph, Node, NodeId},
    recipe::Job,
};

type Pair = [NodeId; 2];

/// An operation on two values, and the width that it needs them to fit, if only one will do.
type Widened = (Op, Pair, Option<u32>);

fn is_same_pair(one: Pair, [a, b]: Pair) -> bool {
    one == [a, b] || one == [b, a]
}

impl LaneGraph {
    pub(super) fn find_idioms(&mut self, node: &mut Node, job: &Job, x: &[NodeId]) {
        let &Job::Lanes(op) = job else { return };
        if let Some(equal) = self.in_same_lanes(op, x) {
            node.add(Expr::Copy(equal));
            if !node.may_be_poison {
                node.range = node.range.or_smaller(self[equal].range);
            }
            node.lows.extend(self[equal].lows.clone());
        }
        if let Some(equal) = self.joined_tests(op, x) {
            node.add(Expr::Copy(equal));
        }
        if op == Op::Select {
            if let Some((predicate, compared)) = self.as_compare(x[0]) {
                // Some recipes give a relation for less than its inverse.
                let inverse = self.lanewise(Op::Compare(predicate.inverted()), &compared);
                node.add(Expr::job(job.clone(), &[inverse, x[2], x[1]]));
            }
            if let Some(factors) = self.as_product(x) {
                node.add(Expr::job(Job::Lanes(Op::Mul), &factors));
            }
        }
        if let Some(idiom) = self.in_wider_lanes(op, x) {
            self.add_narrower(node, idiom);
        }
    }

    fn as_compare(&self, mask: NodeId) -> Option<(Predicate, Pair)> {
        self.jobs(mask).find_map(|(job, x)| match *job {
            Job::Lanes(Op::Compare(predicate)) => Some((predicate, [x[0], x[1]])),
            _ => None,
        })
    }

    /// `a == b && c == d` as `((a ^ b) | (c ^ d)) == 0`, and its inverse. A test of packed lanes costs more than logic.
    fn joined_tests(&mut self, op: Op, masks: &[NodeId]) -> Option<NodeId> {
        let test = Op::Compare(match op {
            Op::And => Predicate::Eq,
            Op::Or => Predicate::Ne,
            _ => return None,
        });
        let pairs: [Pair; 2] = [self.matches(masks[0], test).next()?, self.matches(masks[1], test).next()?];
        let shape = Some(self[pairs[0][0]].shape).filter(|&shape| shape == self[pairs[1][0]].shape)?;
        if shape.packing() != Packing::Fields {
            return None;
        }
        let differences =
            pairs.map(|[a, b]| if self[b].as_splat() == Some(0) { a } else { self.lanewise(Op::Xor, &[a, b]) });
        let any = self.lanewise(Op::Or, &differences);
        Some(self.with_constant(test, any, 0))
    }

    fn number(&self, node: NodeId, signedness: Signedness) -> Option<i128> {
        Some(signedness.read(self[node].as_splat()?, self[node].shape.width))
    }

    /// Whether a node is `op` on this pair, in either order.
    fn is_on_pair(&self, node: NodeId, op: Op, pair: Pair) -> bool {
        self.matches(node, op).any(|operands| is_same_pair(operands, pair))
    }

    /// One operation on lanes of the same width that equals this one.
    fn in_same_lanes(&mut self, op: Op, x: &[NodeId]) -> Option<NodeId> {
        let is_natural = |&operand: &NodeId| self.bounds(operand, Signed).0 >= 0;
        let (equal, pair) = match op {
            // C computes in signed integers, whatever the lanes were.
            Op::SMin | Op::SMax | Op::AShr if x.iter().all(is_natural) => (unsigned(op)?, [x[0], x[1]]),
            Op::UDiv | Op::SDiv if op == Op::UDiv || x.iter().all(is_natural) => {
                let divisor = self[x[1]].as_splat().filter(|divisor| divisor.is_power_of_two())?;
                (Op::LShr, [x[0], self.constant(self[x[0]].shape, [divisor.ilog2().into()])])
            }
            // LLVM spells an addition that cannot carry as an `or`.
            Op::Or
                if self[x[1]]
                    .as_splat()
                    .is_some_and(|bits| self.bounds(x[0], Unsigned).1 < 1 << bits.trailing_zeros()) =>
            {
                (Op::Add, [x[0], x[1]])
            }
            Op::Add if self.offset_of(x[0]).or(self.offset_of(x[1])).is_some() => {
                return self.offset_last([x[0], x[1]]);
            }
            Op::Sub => return self.difference([x[0], x[1]]),
            Op::Add | Op::Or | Op::Xor | Op::UMax => self.joined_parts(op, [x[0], x[1]])?,
            Op::Select => self.choice(x)?,
            _ => return None,
        };
        Some(self.lanewise(equal, &pair))
    }

    /// A node as another plus a constant.
    fn offset_of(&self, sum: NodeId) -> Option<(NodeId, u64)> {
        let added = self.matches(sum, Op::Add).filter_map(|[x, a]| Some((x, self[a].as_splat()?)));
        let taken = self.matches(sum, Op::Sub).filter_map(|[x, a]| Some((x, self[a].as_splat()?.wrapping_neg())));
        added.chain(taken).min_by_key(|&(x, _)| x)
    }

    /// Adds the terms' constants last and together, as in `(x + a) + (y + b) = (x + y) + (a + b)`. That finds the zero
    /// point of a weight that is joined from parts, and takes one off again.
    fn offset_last(&mut self, terms: Pair) -> Option<NodeId> {
        let [(x, a), (y, b)] = terms.map(|term| self.offset_of(term).unwrap_or((term, 0)));
        let (sum, b) = match self[y].as_splat() {
            Some(constant) => (x, constant.wrapping_add(b)),
            None => (self.exactly(Job::Lanes(Op::Add), &[x, y], self[x].shape), b),
        };
        Some(self.with_constant(Op::Add, sum, a.wrapping_add(b) & ones(self[x].shape.width)))
    }

    fn difference(&mut self, [from, taken]: Pair) -> Option<NodeId> {
        let spread = |max, min| self.matches(from, max).find(|&pair| self.is_on_pair(taken, min, pair));
        if let Some(pair) = spread(Op::UMax, Op::UMin) {
            return Some(self.lanewise(Op::Distance, &pair));
        }
        if let Some(pair) = spread(Op::SMax, Op::SMin) {
            // Flipping the top bits makes the signed order the unsigned one, and moves both lanes equally far.
            let top = 1 << (self[from].shape.width - 1);
            let biased = pair.map(|operand| self.with_constant(Op::Xor, operand, top));
            return Some(self.lanewise(Op::Distance, &biased));
        }
        let other = |[a, b]: Pair, one: NodeId| if a == one { Some(b) } else { (b == one).then_some(a) };
        // `max(a, b) - b` and `a - min(a, b)` are zero where `a - b` would borrow.
        let raised = self.matches(from, Op::UMax).find_map(|pair| Some([other(pair, taken)?, taken]));
        let lowered = self.matches(taken, Op::UMin).find_map(|pair| Some([from, other(pair, from)?]));
        let floored = raised.or(lowered).map(|pair| (Op::USubSat, pair));
        let (op, pair) = floored.or_else(|| Some((Op::AverageUp, self.half_difference(from, Op::Or, taken)?)))?;
        Some(self.lanewise(op, &pair))
    }

    fn joined_parts(&self, op: Op, [a, b]: Pair) -> Option<(Op, Pair)> {
        // One of the two saturated differences is zero, so any of these operations gives the other.
        let mirrored = |&[x, y]: &Pair| self.matches(b, Op::USubSat).any(|other| other == [y, x]);
        if let Some(pair) = self.matches(a, Op::USubSat).find(mirrored) {
            return Some((Op::Distance, pair));
        }
        let mean = || self.half_difference(a, Op::And, b).or_else(|| self.half_difference(b, Op::And, a));
        if op == Op::Add { Some((Op::AverageDown, mean()?)) } else { None }
    }

    /// `a` and `b`, where `common` is `a op b` and `half` is `(a ^ b) >> 1`: the parts of a mean that cannot overflow.
    fn half_difference(&self, common: NodeId, op: Op, half: NodeId) -> Option<Pair> {
        let [different, _] = self.matches(half, Op::LShr).find(|&[_, amount]| self[amount].as_splat() == Some(1))?;
        self.matches(common, op).find(|&pair| self.is_on_pair(different, Op::Xor, pair))
    }

    /// A select between the two lanes that its condition orders, or between their differences.
    fn choice(&self, x: &[NodeId]) -> Option<(Op, Pair)> {
        let (predicate, compared) = self.as_compare(x[0])?;
        let [less, more] = match predicate.signed() {
            Predicate::Slt | Predicate::Sle => compared,
            Predicate::Sgt | Predicate::Sge => [compared[1], compared[0]],
            _ => return None,
        };
        let (min, max) = if predicate.is_signed() { (Op::SMin, Op::SMax) } else { (Op::UMin, Op::UMax) };
        let is_unsigned = min == Op::UMin || [less, more].iter().all(|&lane| self.bounds(lane, Signed).0 >= 0);
        let subtracts = |arm: NodeId, pair: Pair| is_unsigned && self.matches(arm, Op::Sub).any(|found| found == pair);
        let is_zero = |arm: NodeId| self[arm].as_splat() == Some(0);
        Some(match () {
            () if x[1..] == [less, more] => (min, [less, more]),
            () if x[1..] == [more, less] => (max, [less, more]),
            () if subtracts(x[1], [more, less]) && subtracts(x[2], [less, more]) => (Op::Distance, [less, more]),
            () if subtracts(x[1], [more, less]) && is_zero(x[2]) => (Op::USubSat, [more, less]),
            () if is_zero(x[1]) && subtracts(x[2], [less, more]) => (Op::USubSat, [less, more]),
            () => return None,
        })
    }

    /// A choice between `x` and `-x`, or `x` and zero, as a factor of `x`. It is how one-bit weights arrive.
    fn as_product(&mut self, x: &[NodeId]) -> Option<Pair> {
        let is_zero = |node: NodeId| self[node].as_splat() == Some(0);
        let negates = |negation: NodeId, value: NodeId| {
            self.matches(negation, Op::Sub).any(|[from, taken]| is_zero(from) && taken == value)
        };
        let (value, factors) = match () {
            // Narrow lanes are best chosen between as they are.
            () if self[x[1]].shape.width < 16 => return None,
            () if negates(x[2], x[1]) => (x[1], [1, -1]),
            () if negates(x[1], x[2]) => (x[2], [-1, 1]),
            () if is_zero(x[2]) && self[x[1]].as_splat().is_none() => (x[1], [1, 0]),
            () if is_zero(x[1]) && self[x[2]].as_splat().is_none() => (x[2], [0, 1]),
            () => return None,
        };
        let [yes, no] = factors.map(|factor: i64| self.constant(self[value].shape, [factor as u64]));
        Some([self.lanewise(Op::Select, &[x[0], yes, no]), value])
    }

    /// An operation that this is, provided that the operands have a bit to spare.
    fn in_wider_lanes(&self, op: Op, x: &[NodeId]) -> Option<Widened> {
        let constant = x.get(1).and_then(|&bound| self.number(bound, op.signedness()));
        let first = |op: Op| self.matches(x[0], op).next();
        // The width whose greatest value is `bound`.
        let filled = |bound: i128| (bound > 0 && (bound + 1).count_ones() == 1).then(|| bound.count_ones());
        match (op, constant) {
            (Op::Abs, _) => Some((Op::Distance, first(Op::Sub)?, None)),
            (Op::LShr, Some(1)) => Some(self.mean(first(Op::Add)?)),
            (Op::SMax, Some(0)) => Some((Op::USubSat, first(Op::Sub)?, None)),
            (Op::UMin, Some(bound)) => Some((Op::UAddSat, first(Op::Add)?, Some(filled(bound)?))),
            (Op::SMin | Op::SMax, Some(bound)) if (bound < 0) == (op == Op::SMax) => {
                let mut clamps = self.matches(x[0], if op == Op::SMin { Op::SMax } else { Op::SMin });
                let [sum, _] = clamps.find(|&[_, other]| self.number(other, Signed) == Some(!bound))?;
                let width = Some(filled(bound.max(!bound))? + 1);
                let add = self.matches(sum, Op::Add).map(|pair| (Op::SAddSat, pair, width));
                add.chain(self.matches(sum, Op::Sub).map(|pair| (Op::SSubSat, pair, width))).next()
            }
            _ => None,
        }
    }

    /// Half the sum of two terms, with a one that may be added anywhere.
    fn mean(&self, [a, b]: Pair) -> Widened {
        let is_one = |node: NodeId| self[node].as_splat() == Some(1);
        let three = [(a, b), (b, a)].map(|(sum, term)| self.matches(sum, Op::Add).map(move |pair| (pair, term)));
        let mut rounded_up = three.into_iter().flatten().filter_map(|([first, second], third)| match () {
            () if is_one(third) => Some([first, second]),
            () if is_one(first) => Some([second, third]),
            () => is_one(second).then_some([first, third]),
        });
        rounded_up.next().map_or((Op::AverageDown, [a, b], None), |pair| (Op::AverageUp, pair, None))
    }

    fn add_narrower(&mut self, node: &mut Node, (op, pair, only): Widened) {
        for width in narrower_widths(node.origins, node.shape.width).filter(|&width| only.is_none_or(|w| w == width)) {
            if pair.iter().all(|&operand| self.fits(operand, width, op.signedness())) {
                let lows = pair.map(|operand| self.low_operand(operand, width));
                node.lows.push(self.lanewise(op, &lows));
            } else if op == Op::Distance && pair.iter().all(|&operand| self.fits(operand, width, Signed)) {
                let lows = pair.map(|operand| self.low_operand(operand, width));
                let biased = lows.map(|low| self.with_constant(Op::Xor, low, 1 << (width - 1)));
                node.lows.push(self.lanewise(op, &biased));
            }
        }
    }
}

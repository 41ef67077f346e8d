//! Which values a node's lanes can have.
//!
//! A range holds for what the carriers really contain, poison lanes included: a lane that escaped it could spill into
//! its neighbour. So flags such as `nsw` count for nothing, and an operation that may make poison has the full range.
//! Nor does a range rest on how two operands are related, if either may be poison.

use super::{Expr, LaneGraph, NodeId};
use crate::{
    lane::{
        Op, Shape,
        Signedness::{self, Signed, Unsigned},
        ones,
    },
    recipe::{Job, Table},
};

/// The numbers from `least` to `greatest`, modulo the lane's size. Truncation leaves it as it is.
#[derive(Clone, Copy, Debug)]
pub struct Range {
    least: i128,
    greatest: i128,
}

impl Range {
    pub fn full(width: u32) -> Range {
        Unsigned.limits(width).into()
    }

    /// A small range that holds these lanes.
    pub fn holding(lanes: &[u64], width: u32) -> Range {
        let span = |signedness: Signedness| Range::around(lanes.iter().map(|&lane| signedness.read(lane, width)));
        span(Unsigned).or_smaller(span(Signed))
    }

    fn around(numbers: impl IntoIterator<Item = i128>) -> Range {
        let widen = |(least, greatest): (i128, i128), number: i128| (least.min(number), greatest.max(number));
        numbers.into_iter().fold((i128::MAX, i128::MIN), widen).into()
    }

    pub fn some_value(self) -> u64 {
        self.least as u64
    }

    /// A small range that holds both.
    fn joined(self, other: Range, width: u32) -> Range {
        let span = |reading: Signedness| {
            let (one, other) = (self.bounds(reading, width), other.bounds(reading, width));
            Range::around([one.0, one.1, other.0, other.1])
        };
        span(Unsigned).or_smaller(span(Signed))
    }

    /// Whether a lane of `width` bits is in the range.
    pub fn holds(self, lane: u64, width: u32) -> bool {
        i128::from(lane.wrapping_sub(self.least as u64) & ones(width)) <= self.size()
    }

    /// How far the greatest number is from the least.
    pub fn size(self) -> i128 {
        self.greatest.saturating_sub(self.least)
    }

    pub fn or_smaller(self, other: Range) -> Range {
        if other.size() < self.size() { other } else { self }
    }

    /// The least and greatest lanes of `width` bits, read this way.
    pub fn bounds(self, signedness: Signedness, width: u32) -> (i128, i128) {
        let (limits, least) = (signedness.limits(width), signedness.read(self.least as u64, width));
        let greatest = least.saturating_add(self.greatest.saturating_sub(self.least));
        if greatest <= limits.1 { (least, greatest) } else { limits }
    }

    /// Whether lanes of `width` bits are their low `narrower` bits, extended.
    pub fn fits(self, width: u32, narrower: u32, signedness: Signedness) -> bool {
        contains(signedness.limits(narrower), self.bounds(signedness, width))
    }
}

impl From<(i128, i128)> for Range {
    fn from((least, greatest): (i128, i128)) -> Range {
        Range { least, greatest }
    }
}

pub fn contains(outer: (i128, i128), inner: (i128, i128)) -> bool {
    outer.0 <= inner.0 && inner.1 <= outer.1
}

/// The bounds of a product. They saturate far beyond any lane.
pub fn product(a: (i128, i128), b: (i128, i128)) -> (i128, i128) {
    let corners = [(a.0, b.0), (a.0, b.1), (a.1, b.0), (a.1, b.1)];
    let Range { least, greatest } = Range::around(corners.map(|(x, y)| x.saturating_mul(y)));
    if greatest == i128::MAX { (0, greatest) } else { (least, greatest) }
}

impl LaneGraph {
    /// Records that the lanes of a source, read this way, are within bounds. Nothing may have used it yet.
    pub fn assume(&mut self, source: NodeId, reading: Signedness, (least, greatest): (i128, i128)) {
        let known = self.bounds(source, reading);
        let (narrowed, node) = ((known.0.max(least), known.1.min(greatest)), &mut self.nodes[source.index()]);
        if narrowed.0 <= narrowed.1 {
            node.range = node.range.or_smaller(narrowed.into());
        }
    }

    pub(super) fn bounds(&self, node: NodeId, signedness: Signedness) -> (i128, i128) {
        self[node].range.bounds(signedness, self[node].shape.width)
    }

    pub(super) fn fits(&self, node: NodeId, width: u32, signedness: Signedness) -> bool {
        self[node].range.fits(self[node].shape.width, width, signedness)
    }

    /// Data from outside the graph, a phi's lanes and frozen ones have one value for all their users.
    pub(super) fn may_be_poison(&self, expr: &Expr) -> bool {
        let makes_poison = match expr {
            Expr::Frozen(_) => return false,
            Expr::Job(Job::Lanes(op), operands) => {
                let last = operands[operands.len() - 1];
                let (width, range) = (self[last].shape.width, self[last].range);
                match op {
                    Op::Shl | Op::LShr | Op::AShr | Op::UShlSat | Op::SShlSat => {
                        self.bounds(last, Unsigned).1 >= width.into()
                    }
                    Op::UDiv | Op::URem => range.holds(0, width),
                    Op::SDiv | Op::SRem => range.holds(0, width) || range.holds(ones(width), width),
                    _ => false,
                }
            }
            Expr::Job(Job::Shuffle(mask), _) => mask.contains(&None),
            Expr::Job(job, _) => *job == Job::ExtractAt,
            _ => false,
        };
        makes_poison || expr.operands().iter().any(|&operand| self[operand].may_be_poison)
    }

    pub(super) fn range_of(&self, job: &Job, operands: &[NodeId], shape: Shape) -> Range {
        let width = shape.width;
        let range = match *job {
            Job::Extend(signedness) => Some(self.bounds(operands[0], signedness).into()),
            Job::Truncate { .. } | Job::Splat | Job::Extract(_) => Some(self[operands[0]].range),
            Job::Lookup(Table::Constant(ref entries)) | Job::Decode(ref entries) => {
                Some(Range::holding(entries, width))
            }
            Job::Lookup(Table::Operand) => Some(self[operands[1]].range),
            Job::Shuffle(ref mask) if !mask.contains(&None) => {
                operands.iter().map(|&operand| self[operand].range).reduce(|one, other| one.joined(other, width))
            }
            Job::Dot(a, b) => {
                let group = i128::from(self[operands[0]].shape.lanes / shape.lanes);
                let (least, greatest) = product(self.bounds(operands[0], a), self.bounds(operands[1], b));
                Some((group * least, group * greatest).into())
            }
            Job::Lanes(op) => [Unsigned, Signed]
                .into_iter()
                .filter_map(|reading| self.lanewise_bounds(op, operands, reading).map(Range::from))
                .reduce(Range::or_smaller),
            _ => None,
        };
        range.map_or(Range::full(width), |range| Range::full(width).or_smaller(range))
    }

    /// Bounds on the result of `op`, from those of its operands in one reading.
    pub(super) fn lanewise_bounds(&self, op: Op, operands: &[NodeId], reading: Signedness) -> Option<(i128, i128)> {
        let (last, width) = (operands[operands.len() - 1], self[operands[0]].shape.width);
        let (a, b) = (self.bounds(operands[usize::from(op == Op::Select)], reading), self.bounds(last, reading));
        let amounts = Some(self.bounds(last, Unsigned)).filter(|amounts| amounts.1 < width.into());
        let all_bits = || i128::from(ones(128 - (a.1 | b.1).leading_zeros()));
        Some(match op {
            Op::Add => (a.0 + b.0, a.1 + b.1),
            Op::Sub => (a.0 - b.1, a.1 - b.0),
            Op::Mul => product(a, b),
            Op::Shl => product(a, amounts.map(|(least, greatest)| (1 << least, 1 << greatest))?),
            Op::Select => (a.0.min(b.0), a.1.max(b.1)),
            // LLVM moves a zero point into one of the parts of a weight. The other part adds at most itself.
            Op::Or if reading == Signed && a.0.max(b.0) >= 0 && a.0.min(b.0) < 0 => (a.0.min(b.0), a.1 + b.1),
            _ if reading != op.signedness() => return None,
            Op::And => (0, a.1.min(b.1)),
            Op::Or | Op::Xor => (0, all_bits()),
            Op::LShr | Op::AShr => {
                let (few, many) = amounts?;
                ((a.0 >> few).min(a.0 >> many), (a.1 >> few).max(a.1 >> many))
            }
            Op::UDiv | Op::SDiv if b.0 == b.1 && b.0 > 0 => (a.0 / b.0, a.1 / b.0),
            Op::URem if b.0 > 0 => (0, a.1.min(b.1 - 1)),
            Op::UMin | Op::SMin => (a.0.min(b.0), a.1.min(b.1)),
            Op::UMax | Op::SMax => (a.0.max(b.0), a.1.max(b.1)),
            Op::Abs => (0, a.1.max(-a.0)),
            Op::USubSat => (0, (a.1 - b.0).max(0)),
            Op::Distance | Op::AverageDown | Op::AverageUp => (0, a.1.max(b.1)),
            Op::Ctpop | Op::Ctlz | Op::Cttz => (0, width.into()),
            _ => return None,
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;
    use crate::target::Target;

    fn lanes() -> impl Strategy<Value = Vec<u64>> {
        let start = prop_oneof![any::<u64>(), 0..40_u64, (0..40_u64).prop_map(u64::wrapping_neg)];
        (start, prop::array::uniform4(0..20_u64))
            .prop_map(|(start, steps)| steps.map(|step| start.wrapping_add(step)).to_vec())
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn a_range_holds_every_result(width in prop::sample::select(vec![2, 3, 4, 7, 8, 12, 32, 64]), a in lanes(), b in lanes()) {
            let mut graph = LaneGraph::new(Target::representatives()[0].1);
            let operands = [&a, &b].map(|lanes| graph.constant(Shape::new(4, width), lanes.clone()));
            for op in Op::all().filter(|op| op.arity() < 3) {
                let range = graph.range_of(&Job::Lanes(op), &operands[..op.arity()], Shape::new(4, op.result_width(width)));
                for (&x, &y) in a.iter().flat_map(|x| b.iter().map(move |y| (x, y))) {
                    for reading in [Unsigned, Signed] {
                        let bounds = range.bounds(reading, op.result_width(width));
                        match op.evaluate(width, &[x, y]).map(|lane| reading.read(lane, op.result_width(width))) {
                            Some(lane) => prop_assert!(contains(bounds, (lane, lane)), "{op} {x} {y}: {bounds:?}"),
                            None => prop_assert_eq!(bounds, reading.limits(width), "{} may be poison", op),
                        }
                    }
                }
            }
        }
    }
}

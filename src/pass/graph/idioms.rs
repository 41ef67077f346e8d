//! Operations that LLVM spells with several, mostly by way of wider lanes.

use smallvec::smallvec;

use super::{LaneGraph, Node, NodeId, Way, shrink::narrower_widths};
use crate::{
    lane::{
        Op, Predicate,
        Signedness::{self, Signed},
    },
    recipe::Job,
};

/// The logic that `op` is on single bits, or else `op`.
pub fn as_logic(op: Op) -> Op {
    match op {
        Op::Add | Op::Sub | Op::Compare(Predicate::Ne) => Op::Xor,
        Op::Mul | Op::UMin | Op::SMax => Op::And,
        Op::UMax | Op::SMin | Op::UAddSat | Op::SAddSat => Op::Or,
        _ => op,
    }
}

/// An operation on two values, and the width that it needs them to fit, if only one will do.
type Idiom = (Op, [NodeId; 2], Option<u32>);

impl LaneGraph {
    pub(super) fn find_idioms(&mut self, node: &mut Node, job: &Job, operands: &[NodeId]) {
        match job {
            &Job::Lanes(op) => {
                if let Some((op, pair)) = self.same_width(op, operands) {
                    let equal = self.lanewise(op, &pair);
                    node.offer(Way::Copy(equal));
                    node.range = node.range.or_smaller(self[equal].range);
                    node.lows.extend(self[equal].lows.clone());
                }
                if let (Op::Select, Some((Op::Compare(predicate), pair))) = (op, self.as_lanewise(operands[0])) {
                    // Some recipes give a relation for less than its inverse.
                    let inverse = self.lanewise(Op::Compare(predicate.inverted()), &pair);
                    node.offer(Way::Job(job.clone(), smallvec![inverse, operands[2], operands[1]]));
                }
                if let Some(idiom) = self.widened(op, operands) {
                    self.offer_narrow(node, idiom);
                }
            }
            Job::Shuffle(mask) if matches!(node.shape.width, 1 | 2 | 4) => {
                self.as_arithmetic(mask, operands).into_iter().for_each(|equal| node.offer(Way::Copy(equal)));
            }
            _ => {}
        }
    }

    /// The operands of a node that is `op`.
    pub(super) fn pair(&self, node: NodeId, op: Op) -> Option<[NodeId; 2]> {
        self.as_lanewise(node).filter(|(own, _)| *own == op).map(|(_, operands)| [operands[0], operands[1]])
    }

    fn number(&self, node: NodeId, signedness: Signedness) -> Option<i128> {
        Some(signedness.read(self[node].as_splat()?, self[node].shape.width))
    }

    /// A minimum, a maximum or a distance, as the source may spell it.
    fn same_width(&self, op: Op, x: &[NodeId]) -> Option<(Op, [NodeId; 2])> {
        if op == Op::Sub {
            let ([a, b], smaller) = (self.pair(x[0], Op::UMax)?, self.pair(x[1], Op::UMin)?);
            return (smaller == [a, b] || smaller == [b, a]).then_some((Op::Distance, [a, b]));
        }
        let (Op::Select, Some((Op::Compare(predicate), compared))) = (op, self.as_lanewise(x[0])) else { return None };
        let (less, more) = match predicate.signed() {
            Predicate::Slt | Predicate::Sle => (compared[0], compared[1]),
            Predicate::Sgt | Predicate::Sge => (compared[1], compared[0]),
            _ => return None,
        };
        let (min, max) = if predicate.is_signed() { (Op::SMin, Op::SMax) } else { (Op::UMin, Op::UMax) };
        let differences = [x[1], x[2]].map(|arm| self.pair(arm, Op::Sub));
        let op = match () {
            () if x[1..] == [less, more] => min,
            () if x[1..] == [more, less] => max,
            () if min == Op::UMin && differences == [Some([more, less]), Some([less, more])] => Op::Distance,
            () => return None,
        };
        Some((op, [less, more]))
    }

    /// An operation that this is, provided that the operands have a bit to spare.
    fn widened(&self, op: Op, x: &[NodeId]) -> Option<Idiom> {
        let constant = x.get(1).and_then(|&bound| self.number(bound, op.signedness()));
        // The width whose greatest value is `bound`.
        let filled = |bound: i128| (bound > 0 && (bound + 1).count_ones() == 1).then(|| bound.count_ones());
        match (op, constant) {
            (Op::Abs, _) => Some((Op::Distance, self.pair(x[0], Op::Sub)?, None)),
            (Op::LShr, Some(1)) => Some(self.mean(self.pair(x[0], Op::Add)?)),
            (Op::SMax, Some(0)) => Some((Op::USubSat, self.pair(x[0], Op::Sub)?, None)),
            (Op::UMin, Some(bound)) => Some((Op::UAddSat, self.pair(x[0], Op::Add)?, Some(filled(bound)?))),
            (Op::SMin | Op::SMax, Some(bound)) => {
                let [sum, other] = self.pair(x[0], if op == Op::SMin { Op::SMax } else { Op::SMin })?;
                let width = filled(bound.max(!bound)).filter(|_| (bound < 0) == (op == Op::SMax))? + 1;
                (self.number(other, Signed)? == !bound).then_some(())?;
                let add = self.pair(sum, Op::Add).map(|pair| (Op::SAddSat, pair, Some(width)));
                add.or_else(|| Some((Op::SSubSat, self.pair(sum, Op::Sub)?, Some(width))))
            }
            _ => None,
        }
    }

    /// Half the sum of two terms, with a one that may be added anywhere.
    fn mean(&self, [a, b]: [NodeId; 2]) -> Idiom {
        let three = [(a, b), (b, a)].into_iter().filter_map(|(sum, term)| Some((self.pair(sum, Op::Add)?, term)));
        let is_one = |node: NodeId| self[node].as_splat() == Some(1);
        let mut rounded_up = three.filter_map(|([first, second], third)| match () {
            () if is_one(third) => Some([first, second]),
            () => is_one(second).then_some([first, third]),
        });
        rounded_up.next().map_or((Op::AverageDown, [a, b], None), |pair| (Op::AverageUp, pair, None))
    }

    fn offer_narrow(&mut self, node: &mut Node, (op, pair, only): Idiom) {
        for width in narrower_widths(node.origins, node.shape.width).filter(|&width| only.is_none_or(|w| w == width)) {
            if pair.iter().all(|&operand| self.fits(operand, width, op.signedness())) {
                let lows = pair.map(|operand| self.low_operand(operand, width));
                node.lows.push(self.lanewise(op, &lows));
            }
        }
    }
}

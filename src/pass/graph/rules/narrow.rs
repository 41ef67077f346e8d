//! Computing in narrower lanes than the source does, where the low bits come out the same.
//!
//! ```text
//! %x = zext <32 x i4> %a to <32 x i32>           %x8 = zext <32 x i4> %a to <32 x i8>
//! %y = mul <32 x i32> %x, splat (i32 3)    =>    %y8 = mul <32 x i8> %x8, splat (i8 3)
//!                                                %y = zext <32 x i8> %y8 to <32 x i32>
//! ```

use smallvec::SmallVec;

use crate::{
    lane::{
        Op,
        Signedness::{self, Signed, Unsigned},
    },
    pass::graph::{Expr, LaneGraph, Node, NodeId},
    recipe::Job,
};

/// The widths below `width` that are worth trying for data with these origins, narrowest first.
pub fn narrower_widths(origins: u8, width: u32) -> impl Iterator<Item = u32> {
    (2..8).filter(move |narrow| origins >> narrow & 1 == 1).chain([8, 16, 32]).filter(move |&other| other < width)
}

/// What `op` is on operands that are not negative.
pub fn unsigned(op: Op) -> Option<Op> {
    use Op::*;
    Some(match op {
        SMin => UMin,
        SMax => UMax,
        AShr => LShr,
        Compare(predicate) => Compare(predicate.unsigned()),
        UMin | UMax | LShr | UDiv | URem | USubSat | Ctpop | Distance | AverageDown | AverageUp => op,
        _ => return None,
    })
}

impl LaneGraph {
    /// The low `width` bits of each lane.
    pub(in crate::pass::graph) fn low(&mut self, mut node: NodeId, width: u32) -> NodeId {
        let shape = self[node].shape.with_width(width);
        // Looks through a truncation and an extension, so that each low part is made once.
        for _ in 0..2 {
            match self[node].original() {
                _ if self[node].shape == shape => break,
                Expr::Constant(lanes) => return self.constant(shape, lanes.to_vec()),
                &Expr::Job(Job::Extend(signedness), ref from) if self[from[0]].shape.width < width => {
                    let from = from[0];
                    return self.apply(Job::Extend(signedness), &[from], shape);
                }
                Expr::Job(Job::Extend(_) | Job::Truncate { .. }, from) => node = from[0],
                _ => break,
            }
        }
        if self[node].shape == shape { node } else { self.apply(Job::Truncate { fits: None }, &[node], shape) }
    }

    /// An operand's low bits, made beside the operand, which may be outside the loop that uses them.
    pub(super) fn low_operand(&mut self, node: NodeId, width: u32) -> NodeId {
        self.at(self[node].point, |graph| graph.low(node, width))
    }

    /// The operand in lanes of `width` bits that extend to it, if it fits them.
    pub(super) fn fitted(&mut self, node: NodeId, width: u32, signedness: Signedness) -> Option<NodeId> {
        self.fits(node, width, signedness).then(|| self.low_operand(node, width))
    }

    pub(super) fn compute_narrower(&mut self, node: &mut Node, job: &Job, operands: &[NodeId]) {
        match *job {
            Job::Extend(_) => node.lows.extend(self[operands[0]].lows.iter().copied().chain([operands[0]])),
            Job::Truncate { .. } => self.truncate_narrower(node, operands[0]),
            Job::Shuffle(ref mask) => {
                // A shuffle is cheapest on the lanes as they were before they were extended.
                let fits = |&width: &u32| {
                    [Unsigned, Signed].iter().any(|&reading| node.range.fits(node.shape.width, width, reading))
                };
                let is_extended = |&operand: &NodeId| !self[operand].lows.is_empty();
                let widths = narrower_widths(node.origins, node.shape.width).filter(fits).take(2);
                for width in widths.filter(|_| operands.iter().any(is_extended)).collect::<Vec<_>>() {
                    let lows: SmallVec<[NodeId; 2]> =
                        operands.iter().map(|&wide| self.low_operand(wide, width)).collect();
                    node.lows.push(self.shuffle(&lows, mask));
                }
            }
            Job::Lanes(op) => {
                self.compare_as_signed(node, op, operands);
                for width in narrower_widths(node.origins, self[operands[op.arity() - 1]].shape.width) {
                    let Some(narrow_op) = self.narrowed(op, operands, width) else { continue };
                    let low = |(index, &operand): (usize, &NodeId)| match (op, index) {
                        (Op::Select, 0) => operand,
                        _ => self.low_operand(operand, width),
                    };
                    let lows: SmallVec<[NodeId; 3]> = operands.iter().enumerate().map(low).collect();
                    match op {
                        Op::Compare(_) => node.add(Expr::Job(Job::Lanes(narrow_op), lows)),
                        _ => node.lows.push(self.lanewise(narrow_op, &lows)),
                    }
                }
            }
            _ => {}
        }
    }

    /// Elements whose top bits are clear compare alike in both readings, and x86 before AVX-512 has only the signed.
    fn compare_as_signed(&self, node: &mut Node, op: Op, operands: &[NodeId]) {
        let Op::Compare(predicate) = op else { return };
        let shape = self[operands[0]].shape;
        if predicate != predicate.signed()
            && !shape.is_narrow()
            && operands.iter().all(|&operand| self.fits(operand, shape.width - 1, Unsigned))
        {
            node.add(Expr::job(Job::Lanes(Op::Compare(predicate.signed())), operands));
        }
    }

    /// A node whose lanes fit one of its low parts is an extension of that.
    pub(super) fn extend_narrower(&mut self, node: &mut Node, _: &Job, _: &[NodeId]) {
        for low in node.lows.clone() {
            for signedness in [Unsigned, Signed] {
                if node.range.fits(node.shape.width, self[low].shape.width, signedness) {
                    node.add(Expr::job(Job::Extend(signedness), &[low]));
                }
            }
        }
    }

    fn truncate_narrower(&self, node: &mut Node, from: NodeId) {
        let width = node.shape.width;
        for &low in self[from].lows.iter().chain([&from]) {
            if self[low].shape.width < width {
                node.lows.push(low);
            } else if self[low].shape.width == width {
                node.add(Expr::Copy(low));
            } else {
                for fits in [None, Some(Unsigned), Some(Signed)] {
                    if fits.is_none_or(|signedness| self.fits(from, width, signedness)) {
                        node.add(Expr::job(Job::Truncate { fits }, &[low]));
                    }
                }
            }
        }
    }

    /// The operation on the operands' low `width` bits that gives the result's, if there is one.
    fn narrowed(&self, op: Op, operands: &[NodeId], width: u32) -> Option<Op> {
        if op.is_shift() && self.bounds(operands[1], Unsigned).1 >= width.into() {
            return None;
        }
        let data = if op.is_shift() { &operands[..1] } else { operands };
        let fit = |signedness: Signedness| data.iter().all(|&operand| self.fits(operand, width, signedness));
        match op {
            Op::And | Op::Or | Op::Xor | Op::Add | Op::Sub | Op::Mul | Op::Shl | Op::Select => Some(op),
            _ if fit(Unsigned) && unsigned(op).is_some() => unsigned(op),
            _ if op.is_min_or_max() || matches!(op, Op::AShr | Op::Abs | Op::Compare(_)) => fit(Signed).then_some(op),
            _ => None,
        }
    }
}

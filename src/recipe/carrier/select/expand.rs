//! The machine operations that a target's back end makes of each node.

use super::{Selector, Sequence};
use crate::{
    lane::{Op, Predicate},
    recipe::carrier::{Code, Node, Special},
    target::{
        Capability, Isa,
        MachineOp::{self, *},
    },
};

pub(super) fn one(op: MachineOp) -> Sequence {
    times(1, op)
}

pub(super) fn times(count: u32, op: MachineOp) -> Sequence {
    all(&[(count, op)])
}

pub(super) fn all(ops: &[(u32, MachineOp)]) -> Sequence {
    ops.iter().copied().filter(|&(count, _)| count > 0).collect()
}

impl Selector<'_> {
    fn has(&self, capability: Capability) -> bool {
        self.target.has(capability)
    }

    fn is_x86(&self) -> bool {
        self.target.isa == Isa::X86
    }

    pub(super) fn expand(&self, node: &Node) -> Sequence {
        let is_vector = node.kind.is_vector;
        match node.code {
            Code::Constant(_) | Code::Input(_) | Code::Opaque => Sequence::new(),
            // Their loads do it.
            Code::ExtendByte | Code::Repeat { .. } => Sequence::new(),
            Code::Insert { index: 0, .. } if matches!(self.operand(node, 1).code, Code::Read { .. }) => Sequence::new(),
            // One load for each power of two, and a move to join it with the others.
            Code::Read { bytes, .. } => all(&[(bytes.count_ones(), Load), (bytes.count_ones() - 1, Shuffle)]),

            Code::And | Code::Or | Code::Xor | Code::AndNot => one(if is_vector { Simple } else { Word }),
            Code::Rotate { .. } => one(Word),
            Code::Blend => one(if is_vector { BitSelect } else { Word }),
            Code::Each { op, element } if is_vector => self.vector_arithmetic(node, op, element),
            Code::Each { op, .. } => {
                let (count, op) = self.word_arithmetic(op);
                times(count * node.kind.bits.div_ceil(self.target.word_bits), op)
            }
            Code::Compare { .. } | Code::Select { .. } if !is_vector => times(2, Word),
            Code::Compare { predicate, .. } => self.compare(node, predicate),
            Code::Select { element } => self.select(node, element),

            Code::Shuffle { element, ref mask } => self.shuffle(node, element, mask),
            Code::Resize { .. } if !is_vector => one(Rename),
            Code::Resize { from, to, .. } => self.resize(node, from, to),
            Code::Broadcast { .. } if self.is_x86() && self.loaded_bytes(node, 0).is_some() => one(Shuffle),
            Code::Broadcast { .. } => all(&[(1, Transfer), (1, Shuffle)]),
            Code::Extract { element, index } | Code::Insert { element, index } => {
                all(&[(1, Transfer), ((index * element >= 128).into(), Simple)])
            }
            // Through the stack.
            Code::Pick { .. } => times(2 + node.operands.len() as u32, Word),
            Code::Reduce { .. } if self.target.isa == Isa::Neon => all(&[(1, Across), (1, Transfer)]),
            Code::Reduce { element, .. } => {
                all(&[(2 * (self.operand(node, 0).kind.bits / element).ilog2(), Simple), (1, Transfer)])
            }
            Code::AnySet => times(2, Word),
            Code::SignBits { element } => all(&[((element == 16).into(), Permute), (1, Transfer)]),
            Code::FromBits { .. } => times(2, Simple),
            Code::Special(special) => self.special(special),
        }
    }

    fn special(&self, special: Special) -> Sequence {
        use Special::*;
        match special {
            Lookup(_) | LookupLow(_) | LookupInBlock | MultiShift | Pack { .. } => one(Shuffle),
            LookupJoined { tables } => times((tables - 1).max(1), Shuffle),
            Special::Permute { element: 16, .. } => one(Permute16),
            Special::Permute { .. } => one(MachineOp::Permute),
            Affine { .. } | SumDistances | MultiplyAddBytes | MultiplyAddPairs | MultiplyHigh => one(Multiply),
            Dot { .. } if self.target.has_word_dots() => one(Word),
            PermuteByNibbles | PermuteByBytes | DotNibbles { .. } | Halfwords(_) | FloatDifference(_) => one(Word),
            ToFloat => one(if self.has(Capability::FastConversion) { Word } else { SlowConversion }),
            MultiplyWide { .. } | Dot { .. } | ApplySign => one(Multiply),
            AddNeighbours { .. } if self.is_x86() => all(&[(2, Shuffle), (1, Simple)]),
            AddNeighbours { .. } | AddPairs { .. } => one(Shuffle),
            Special::Deposit | Compress => one(MachineOp::Deposit),
        }
    }

    fn compare(&self, node: &Node, predicate: Predicate) -> Sequence {
        let has_constant = self.constant(node, 1).is_some();
        match predicate {
            _ if self.has(Capability::MaskRegisters) => all(&[(1, MaskCompare), (1, Move)]),
            _ if !self.is_x86() => one(Simple),
            // SSE has only these. The others take a minimum, a complement or both.
            Predicate::Eq | Predicate::Slt | Predicate::Sgt => one(Simple),
            Predicate::Sle | Predicate::Sge if has_constant => one(Simple),
            Predicate::Ult | Predicate::Ugt if !has_constant => times(3, Simple),
            _ => times(2, Simple),
        }
    }

    fn select(&self, node: &Node, element: u32) -> Sequence {
        let is_whole = match self.operand(node, 0).code {
            Code::Compare { element: size, .. } | Code::FromBits { element: size } => size == element,
            _ => false,
        };
        match () {
            () if is_whole && self.has(Capability::BitSelect) => one(BitSelect),
            () if self.has(Capability::Blend) => one(SignSelect),
            () if self.is_x86() => times(4, Simple),
            () => times(2, Simple),
        }
    }

    fn resize(&self, node: &Node, from: u32, to: u32) -> Sequence {
        let steps = from.ilog2().abs_diff(to.ilog2());
        match () {
            // Each pack needs both its operands masked.
            () if to < from && self.is_x86() => times(3 * (from / to - 1), Simple),
            () if to < from => times(from / to - 1, Shuffle),
            () if node.kind.bits > 128 => one(Permute),
            () if self.has(Capability::Blend) => one(Shuffle),
            () if self.is_x86() => all(&[(steps, Simple), (steps, Move)]),
            () => times(steps, Shuffle),
        }
    }

    fn word_arithmetic(&self, op: Op) -> (u32, MachineOp) {
        match op {
            Op::Add | Op::Sub | Op::Shl | Op::LShr | Op::AShr => (1, Word),
            Op::Mul => (1, WordMultiply),
            Op::Ctpop => (if self.has(Capability::WordPopcount) { 1 } else { 14 }, Word),
            Op::Ctlz | Op::Cttz if !self.has(Capability::WordLeadingZeros) => (16, Word),
            Op::BitReverse if !self.has(Capability::WordReverse) => (16, Word),
            Op::UShlSat | Op::SAddSat | Op::SSubSat => (5, Word),
            Op::SShlSat => (9, Word),
            _ if op.is_division() => (1, WordDivide),
            _ if op.is_min_or_max() && self.has(Capability::WordMinMax) => (1, Word),
            _ => (2, Word),
        }
    }

    fn vector_arithmetic(&self, node: &Node, op: Op, element: u32) -> Sequence {
        let simple_or =
            |capability: Capability, count: u32| times(if self.has(capability) { 1 } else { count }, Simple);
        match op {
            _ if op.is_shift() && self.splat(node, 1, element).is_some() => self.uniform_shift(op, element),
            _ if op.is_shift() => self.shift_each(node, op, element),
            // A shift there and back, a compare and a select. Only x86 keeps that in vectors.
            Op::UShlSat | Op::SShlSat if self.is_x86() => {
                self.shifts_both_ways(node, element, if op == Op::SShlSat { 6 } else { 3 })
            }
            Op::UShlSat | Op::SShlSat => {
                all(&[(3 * node.kind.bits / element, Transfer), (6 * node.kind.bits / element, Word)])
            }
            Op::Fshl | Op::Fshr if self.constant(node, 2).is_none() => self.shifts_both_ways(node, element, 4),
            Op::Mul => self.multiply(node, element),
            // By a constant, so a multiply and a shift or two.
            _ if op.is_division() => times(if element == 16 { 3 } else { 10 }, Simple),
            Op::UMin | Op::UMax if element == 8 => one(Simple),
            Op::SMin | Op::SMax if element == 16 => one(Simple),
            _ if self.is_x86() && (op.is_min_or_max() || op == Op::Abs) => simple_or(Capability::Blend, 4),
            _ if self.is_x86() && op.is_saturating_sum() && element > 16 => times(5, Simple),
            Op::Ctpop if element == 8 => simple_or(Capability::BytePopcount, 12),
            Op::Ctpop => simple_or(Capability::ElementPopcount, 14),
            Op::Ctlz | Op::BitReverse | Op::Distance | Op::AverageDown if self.target.isa == Isa::Neon => one(Simple),
            Op::Ctlz | Op::Cttz | Op::BitReverse => times(14, Simple),
            Op::Distance => times(3, Simple),
            Op::AverageDown => times(4, Simple),
            Op::AverageUp if element > 16 => times(4, Simple),
            _ => one(Simple),
        }
    }

    fn uniform_shift(&self, op: Op, element: u32) -> Sequence {
        let lacks_bytes = element == 8 && !self.has(Capability::ByteArithmetic) && !self.has(Capability::Affine);
        match op {
            Op::AShr if self.is_x86() && element == 64 && !self.has(Capability::MaskRegisters) => times(4, Simple),
            // A shift of wider elements and a mask, and for the sign an xor and a subtraction.
            Op::AShr if lacks_bytes => all(&[(2, Shift), (2, Simple)]),
            _ if lacks_bytes => times(2, Shift),
            _ => one(Shift),
        }
    }

    fn shift_each(&self, node: &Node, op: Op, element: u32) -> Sequence {
        match element {
            // NEON shifts right by negated amounts.
            _ if self.has(Capability::ByteArithmetic) => all(&[(1, Simple), (1, Move)]),
            16 if op == Op::Shl && self.constant(node, 1).is_some() => one(Multiply),
            16 if self.has(Capability::MaskRegisters) => one(Shift),
            32 | 64 if self.has(Capability::VariableShift) => one(Shift),
            // A shift and a select for each bit of the amount, or for each element.
            8 => times(14, Simple),
            16 => times(12, Simple),
            _ => times(7, Simple),
        }
    }

    /// A shift each way by amounts that vary, and some `more` simple operations.
    fn shifts_both_ways(&self, node: &Node, element: u32, more: u32) -> Sequence {
        let shifts = [Op::Shl, Op::LShr].into_iter().flat_map(|op| self.shift_each(node, op, element));
        shifts.chain([(more, Simple)]).collect()
    }

    fn multiply(&self, node: &Node, element: u32) -> Sequence {
        let is_beside_power =
            |factor: u64| [factor.wrapping_sub(1), factor.wrapping_add(1)].iter().any(|near| near.is_power_of_two());
        match element {
            8 if !self.has(Capability::ByteArithmetic) => times(6, Simple),
            _ if self.is_x86() && self.splat(node, 1, element).is_some_and(is_beside_power) => {
                all(&[(1, Shift), (1, Simple)])
            }
            32 if self.is_x86() && !self.has(Capability::Blend) => times(7, Simple),
            32 => one(Multiply32),
            64 => times(7, Simple),
            _ => one(Multiply),
        }
    }
}

//! What carrier operations cost, in simple instructions. LLVM's own model prices a `<32 x i4>` add at 1.

use super::{Code, Graph, Id, Node, Special, read_bits};
use crate::{
    lane::{Op, Predicate},
    target::{Capability, Isa, Target},
};

/// Shifts and shuffles run on fewer ports than logic does, which settles ties.
const SHIFT: f32 = 1.1;
/// A read often folds into its user, and has ports of its own.
const READ: f32 = 0.4;
/// A move between the integer and vector units, or across a vector's 128-bit blocks.
const CROSSING: f32 = 1.6;
/// Work on 512 bits gets two of Intel's three vector ports, and takes two turns on Zen 4.
const WIDEST: f32 = 1.5;

impl Graph {
    /// The cost of computing `roots`. Constants are free: they move out of loops.
    pub fn cost(&self, roots: &[Id]) -> f32 {
        let (live, nodes) = (self.live(roots.iter().copied()), self.nodes());
        // A complement is free where all its users are `and`s, since every target has an and-not.
        let mut stands_alone = vec![false; nodes.len()];
        roots.iter().for_each(|root| stands_alone[root.index()] = true);
        let pricing = Pricing { target: self.target, nodes: &nodes };
        let mut total = 0.0;
        for (index, node) in nodes.iter().enumerate().rev().filter(|&(index, _)| live[index]) {
            if node.code != Code::And {
                node.operands.iter().for_each(|operand| stands_alone[operand.index()] = true);
            }
            let is_complement = node.code == Code::Xor
                && pricing.constant(node, 1).is_some_and(|bytes| bytes.iter().all(|&byte| byte == 0xFF));
            if stands_alone[index] || !is_complement {
                total += pricing.of(node) * if node.kind.bits == 512 { WIDEST } else { 1.0 };
            }
        }
        total
    }
}

struct Pricing<'a> {
    target: Target,
    nodes: &'a [Node],
}

impl Pricing<'_> {
    fn operand(&self, node: &Node, index: usize) -> &Node {
        &self.nodes[node.operands[index].index()]
    }

    fn constant(&self, node: &Node, index: usize) -> Option<&[u8]> {
        match &self.nodes[node.operands.get(index)?.index()].code {
            Code::Constant(bytes) => Some(bytes),
            _ => None,
        }
    }

    /// Whether a right shift brings back a byte from memory that was shifted to the top of its word.
    fn extends_byte(&self, node: &Node) -> bool {
        let raised = self.operand(node, 0);
        matches!(raised.code, Code::Each { op: Op::Shl, .. })
            && matches!(self.operand(raised, 0).code, Code::Read { bytes: 1, .. })
            && raised.operands[1] == node.operands[1]
            && self.constant(node, 1).is_some_and(|amount| u32::from(amount[0]) == node.kind.bits - 8)
    }

    /// `cheap` where the target has the capability, else `dear`.
    fn either(&self, capability: Capability, cheap: f32, dear: f32) -> f32 {
        if self.target.has(capability) { cheap } else { dear }
    }

    fn of(&self, node: &Node) -> f32 {
        let is_x86_vector = self.target.isa == Isa::X86 && node.kind.is_vector;
        let from_memory = |index: usize| matches!(self.operand(node, index).code, Code::Read { .. });
        match node.code {
            Code::Constant(_) | Code::Input(_) => 0.0,
            Code::Read { bytes, .. } => READ + (bytes.count_ones() - 1) as f32 * (READ + SHIFT),
            Code::Each { op, element } if node.kind.is_vector => self.vector_arithmetic(node, op, element),
            // With the shift before it, this is a load that extends the sign.
            Code::Each { op: Op::AShr, .. } if self.extends_byte(node) => -1.0,
            Code::Each { op, .. } => self.scalar_arithmetic(op) * node.kind.bits.div_ceil(self.target.word_bits) as f32,
            Code::Compare { .. } | Code::Select { .. } if !node.kind.is_vector => 2.0,
            Code::Compare { .. } if self.target.has(Capability::MaskRegisters) => 1.8,
            Code::Compare { predicate, .. } if is_x86_vector => match predicate {
                Predicate::Eq | Predicate::Slt | Predicate::Sgt => 1.0,
                Predicate::Sle | Predicate::Sge if self.constant(node, 1).is_some() => 1.0,
                Predicate::Ult | Predicate::Ugt if self.constant(node, 1).is_none() => 3.0,
                _ => 2.0,
            },
            Code::Select { .. } if is_x86_vector => self.either(Capability::Blend, 1.7, 4.0),
            Code::Select { .. } => 2.0,
            Code::Shuffle { element, ref mask } => self.shuffle(node, element, mask),
            Code::Resize { .. } if !node.kind.is_vector => 0.1,
            Code::Resize { from, to, .. } => {
                let steps = from.ilog2().abs_diff(to.ilog2()) as f32;
                match () {
                    () if to < from => (from / to - 1) as f32 * if is_x86_vector { 3.0 } else { SHIFT },
                    () if node.kind.bits > 128 => CROSSING,
                    () => self.either(Capability::Blend, SHIFT, steps * if is_x86_vector { 1.5 } else { SHIFT }),
                }
            }
            Code::Broadcast { .. } if from_memory(0) && is_x86_vector => {
                self.either(Capability::VariableShift, 0.2, SHIFT)
            }
            Code::Broadcast { .. } => CROSSING + SHIFT,
            Code::Insert { index: 0, .. } if from_memory(1) => 0.0,
            Code::Extract { element, index } | Code::Insert { element, index } => {
                CROSSING + if index * element >= 128 { 1.0 } else { 0.0 }
            }
            Code::Pick { .. } => 2.0 + node.operands.len() as f32,
            Code::Reduce { .. } if self.target.isa == Isa::Neon => 3.0,
            Code::Reduce { element, .. } => 2.0 * (self.operand(node, 0).kind.bits / element).ilog2() as f32 + CROSSING,
            Code::AnySet => 2.0,
            Code::SignBits { element: 16 } => 2.0 * CROSSING,
            Code::SignBits { .. } => CROSSING,
            Code::FromBits { .. } => 2.0,
            Code::Special(Special::Deposit | Special::Compress) => CROSSING,
            Code::Special(Special::Permute { element: 16, .. }) => 2.0 * CROSSING,
            Code::Special(Special::Permute { .. }) => CROSSING,
            Code::Special(Special::LookupJoined { tables }) => SHIFT * (tables as f32 - 1.0).max(1.0),
            Code::Special(Special::AddNeighbours { .. }) if is_x86_vector => 2.0 * SHIFT + 1.0,
            Code::Special(_) => SHIFT,
            // Its two shifts are counted, and the three are one instruction.
            Code::Or | Code::Blend if self.is_rotation(node) => -1.0,
            // It overwrites an operand, which may first need a copy.
            Code::Blend => 1.05,
            Code::And | Code::Or | Code::Xor | Code::Compare { .. } => 1.0,
        }
    }

    /// Whether a node joins an integer that is shifted left with the bits that fell out of it.
    fn is_rotation(&self, node: &Node) -> bool {
        let shift = |op: Op| {
            let mut parts = (0..node.operands.len()).map(|index| self.operand(node, index));
            let part = parts.find(|part| part.code == Code::Each { op, element: node.kind.bits })?;
            Some((part.operands[0], u32::from(self.constant(part, 1)?[0])))
        };
        let meet = |(left, right): ((Id, u32), (Id, u32))| left.0 == right.0 && left.1 + right.1 == node.kind.bits;
        !node.kind.is_vector && shift(Op::Shl).zip(shift(Op::LShr)).is_some_and(meet)
    }

    fn scalar_arithmetic(&self, op: Op) -> f32 {
        match op {
            Op::Add | Op::Sub | Op::Shl | Op::LShr | Op::AShr => 1.0,
            Op::Mul => SHIFT,
            Op::Ctpop => self.either(Capability::WordPopcount, 1.0, 14.0),
            _ if op.is_division() => 5.0,
            _ if op.is_min_or_max() => self.either(Capability::WordMinMax, 1.0, 2.0),
            _ => 2.0,
        }
    }

    fn vector_arithmetic(&self, node: &Node, op: Op, element: u32) -> f32 {
        let is_x86 = self.target.isa == Isa::X86;
        let constant = self.constant(node, 1);
        let is_uniform =
            constant.is_some_and(|bytes| bytes.chunks(element as usize / 8).all(|part| bytes.starts_with(part)));
        let factor = constant.filter(|_| is_uniform).map(|bytes| read_bits(bytes, 0, element));
        let is_beside_power =
            |factor: u64| [factor.wrapping_sub(1), factor.wrapping_add(1)].iter().any(|near| near.is_power_of_two());
        let lacks_bytes = element == 8 && !self.target.has(Capability::ByteArithmetic);
        match op {
            _ if op.is_shift() && is_uniform => match op {
                Op::AShr if is_x86 && element == 64 => self.either(Capability::MaskRegisters, SHIFT, 4.0),
                _ if lacks_bytes => self.either(Capability::Affine, SHIFT, if op == Op::AShr { 4.2 } else { 2.2 }),
                _ => SHIFT,
            },
            _ if op.is_shift() => match element {
                _ if self.target.has(Capability::ByteArithmetic) => 1.5,
                16 if op == Op::Shl && constant.is_some() => SHIFT,
                16 => self.either(Capability::MaskRegisters, SHIFT, 12.0),
                32 | 64 => self.either(Capability::VariableShift, SHIFT, 7.0),
                _ => 14.0,
            },
            // The back end makes a factor beside a power of two a shift and an add.
            Op::Mul if is_x86 && !lacks_bytes && factor.is_some_and(is_beside_power) => SHIFT + 1.0,
            Op::Mul if lacks_bytes => 6.0,
            Op::Mul if element == 64 => 7.0,
            Op::Mul if element == 32 && is_x86 => self.either(Capability::Blend, 2.0, 7.0),
            Op::Mul => SHIFT,
            // By a constant, so a multiply and a shift or two.
            _ if op.is_division() && element == 16 => 3.0,
            _ if op.is_division() => 10.0,
            Op::UMin | Op::UMax if element == 8 => 1.0,
            Op::SMin | Op::SMax if element == 16 => 1.0,
            _ if is_x86 && (op.is_min_or_max() || op == Op::Abs) => self.either(Capability::Blend, 1.0, 4.0),
            _ if is_x86 && op.is_saturating_sum() && element > 16 => 5.0,
            Op::Ctpop if element == 8 => self.either(Capability::BytePopcount, 1.0, 12.0),
            Op::Ctpop => self.either(Capability::ElementPopcount, 1.0, 14.0),
            Op::Ctlz | Op::BitReverse | Op::Distance | Op::AverageDown if self.target.isa == Isa::Neon => 1.0,
            Op::Ctlz | Op::Cttz | Op::BitReverse => 14.0,
            Op::Distance => 3.0,
            Op::AverageDown => 4.0,
            Op::AverageUp if element > 16 => 4.0,
            _ => 1.0,
        }
    }

    fn shuffle(&self, node: &Node, element: u32, mask: &[u16]) -> f32 {
        let source = self.operand(node, 0).kind;
        let (count, bytes) = (source.bits / element, element / 8);
        // Each result byte that is not a constant, as (its index, the operand and the byte that it comes from).
        let moves: Vec<(u32, u32, u32)> = (0..node.kind.bytes())
            .map(|byte| {
                let index = u32::from(mask[(byte / bytes) as usize]);
                (byte, index / count, index % count * bytes + byte % bytes)
            })
            .filter(|&(_, operand, _)| self.constant(node, operand as usize).is_none())
            .collect();
        let Some(&(_, first_operand, first_byte)) = moves.first() else { return 0.0 };
        let is_single = moves.iter().all(|&(_, operand, _)| operand == first_operand);
        let is_whole = moves.len() as u32 == node.kind.bytes();
        if is_single && moves.iter().all(|&(to, _, from)| to == from) {
            return if is_whole { 0.0 } else { 0.5 };
        }
        let reads = |operand: u32| match self.operand(node, operand as usize).code {
            Code::Read { bytes, .. } if self.target.has(Capability::VariableShift) => Some(bytes),
            _ => None,
        };
        if self.target.isa == Isa::X86 && is_whole {
            // A load repeats its bytes for nothing, and `vinserti128` from memory is a blend.
            let period = reads(0).filter(|bytes| bytes.is_power_of_two());
            if period.is_some_and(|period| moves.iter().all(|&(to, operand, from)| (operand, from) == (0, to % period)))
            {
                return 0.0;
            }
            let is_join = moves.iter().all(|&(to, operand, from)| to == operand * source.bytes() + from);
            if is_join && source.bits >= 128 && reads(1) == Some(source.bytes()) {
                return 1.0;
            }
        }
        if self.target.isa != Isa::X86 {
            return if self.target.isa == Isa::Generic { 2.0 } else { SHIFT };
        }

        let moves_units_of = |unit: u32| {
            moves.chunks(unit as usize).all(|run| {
                let (start, operand, origin) = run[0];
                origin % unit == 0
                    && (0..unit).eq(run.iter().map(|&(to, ..)| to - start))
                    && run.iter().all(|&(to, other, from)| other == operand && from == origin + to - start)
            })
        };
        let in_blocks = moves.iter().all(|&(to, _, from)| to / 16 == from / 16);
        let is_zip = |unit: u32| {
            moves
                .iter()
                .all(|&(to, _, from)| from % 16 == first_byte % 16 / 8 * 8 + to % 16 / (2 * unit) * unit + to % unit)
        };
        let is_rotation =
            moves.iter().all(|&(to, _, from)| (from + 16 - to % 16) % 16 == (first_byte + 16 - moves[0].0 % 16) % 16);
        match () {
            () if in_blocks
                && ([1, 2, 4, 8].into_iter().any(is_zip) || is_rotation || is_single && moves_units_of(4)) =>
            {
                SHIFT
            }
            () if !is_single && node.kind.bits > source.bits && !moves_units_of(16) => {
                self.either(Capability::BytePermute, 2.0 * CROSSING, 4.0 * CROSSING)
            }
            () if self.target.has(Capability::BytePermute) || moves_units_of(16) => CROSSING,
            () if moves_units_of(4) => {
                if is_single {
                    CROSSING
                } else {
                    2.0 * CROSSING
                }
            }
            () if !self.target.has(Capability::Lookup) => {
                if moves_units_of(2) {
                    4.0
                } else {
                    9.0
                }
            }
            () => (if in_blocks { SHIFT } else { SHIFT + CROSSING }) * if is_single { 1.0 } else { 2.0 },
        }
    }
}

//! The machine operations of a shuffle. x86 has many instructions for special masks, and few for all.

use super::{
    Selector, Sequence,
    expand::{all, one, times},
    fuse::period,
};
use crate::{
    recipe::carrier::{Code, Node},
    target::{Capability, Isa, MachineOp::*, Workaround},
};

/// A byte of a shuffle's result, and where it comes from.
#[derive(Clone, Copy)]
struct ByteMove {
    to: u32,
    operand: u32,
    from: u32,
}

/// The bytes of a shuffle's result that are not constants, in order. There is at least one.
struct Moves(Vec<ByteMove>);

impl Moves {
    fn all(&self, test: impl Fn(ByteMove) -> bool) -> bool {
        self.0.iter().copied().all(test)
    }

    fn has_one_operand(&self) -> bool {
        self.all(|byte| byte.operand == self.0[0].operand)
    }

    fn stays_in_blocks(&self) -> bool {
        self.all(|byte| byte.to / 16 == byte.from / 16)
    }

    /// Whether aligned runs of `unit` bytes move together.
    fn has_units_of(&self, unit: u32) -> bool {
        self.0.chunks(unit as usize).all(|run| {
            let first = run[0];
            let follows = |(offset, byte): (u32, &ByteMove)| {
                (byte.to, byte.operand, byte.from) == (first.to + offset, first.operand, first.from + offset)
            };
            first.from % unit == 0 && run.len() == unit as usize && (0..).zip(run).all(follows)
        })
    }

    /// `punpckl` or `punpckh`, of some size.
    fn is_zip(&self) -> bool {
        let half = self.0[0].from % 16 / 8 * 8;
        let zips =
            |unit: u32| self.all(|byte| byte.from % 16 == half + byte.to % 16 / (2 * unit) * unit + byte.to % unit);
        [1, 2, 4, 8].into_iter().any(zips)
    }

    /// `palignr`, or a shift by bytes.
    fn is_rotation(&self) -> bool {
        let distance = |byte: ByteMove| (byte.from + 16 - byte.to % 16) % 16;
        self.all(|byte| distance(byte) == distance(self.0[0]))
    }

    /// `pshufd` or `shufps`: each half of a block takes its two 32-bit units from one operand.
    fn is_pick_of_words(&self) -> bool {
        let by_halves = self.all(|byte| byte.operand == (self.0[0].operand + byte.to % 16 / 8) % 2);
        self.has_units_of(4) && (self.has_one_operand() || by_halves)
    }
}

impl Selector<'_> {
    pub(super) fn shuffle(&self, node: &Node, element: u32, mask: &[u16]) -> Sequence {
        let source = self.operand(node, 0).kind;
        let (count, size) = (source.bits / element, element / 8);
        let origin = |to: u32| {
            let index = u32::from(mask[(to / size) as usize]);
            ByteMove { to, operand: index / count, from: index % count * size + to % size }
        };
        let is_variable = |byte: &ByteMove| self.constant(node, byte.operand as usize).is_none();
        let moves = Moves((0..node.kind.bytes()).map(origin).filter(is_variable).collect());
        let is_whole = moves.0.len() as u32 == node.kind.bytes();
        match self.target.isa {
            _ if moves.0.is_empty() => Sequence::new(),
            _ if moves.has_one_operand() && moves.all(|byte| byte.to == byte.from) => times((!is_whole).into(), Move),
            Isa::X86 => self.x86_shuffle(node, &moves),
            Isa::Neon | Isa::Wasm => one(Shuffle),
            Isa::Generic => times(2, Simple),
        }
    }

    /// Whether a shuffle stays within the blocks of one vector that repeats a block, and so has to be a `pshufb`.
    pub(super) fn would_merge_with_repeat(&self, node: &Node, element: u32, mask: &[u16]) -> bool {
        let (source, per_block) = (self.operand(node, 0), (128 / element) as u16);
        let Code::Shuffle { element: inner, mask: repeating } = &source.code else { return false };
        self.target.needs(Workaround::ShufflesMergeAcrossBlocks)
            && source.kind == node.kind
            && period(repeating) == Some(128 / inner)
            && (0..).zip(mask).all(|(to, from)| to / per_block == from / per_block)
    }

    /// Whether a shuffle takes bytes across the blocks of 512-bit vectors.
    pub(super) fn could_hang(&self, node: &Node, mask: &[u16]) -> bool {
        self.target.needs(Workaround::ShuffleOfArithmeticHangs)
            && [node, self.operand(node, 0)].iter().all(|word| word.kind.bits == 512)
            && (0..).zip(mask).any(|(to, from)| to / 16 != from % 64 / 16)
    }

    /// Whether such a shuffle takes bytes from this operand, and it may be the result of arithmetic.
    pub(super) fn takes_computed_bytes(&self, node: &Node, mask: &[u16], index: usize) -> bool {
        mask.iter().any(|&from| usize::from(from) / 64 == index)
            && self.constant(node, index).is_none()
            && self.loaded_bytes(node, index).is_none()
    }

    fn x86_shuffle(&self, node: &Node, moves: &Moves) -> Sequence {
        let (source, has) = (self.operand(node, 0).kind, |capability| self.target.has(capability));
        let operands = if moves.has_one_operand() { 1 } else { 2 };
        let is_join = operands == 2 && moves.all(|byte| byte.to == byte.operand * source.bytes() + byte.from);
        match () {
            // `vinserti128` from memory is a blend.
            () if is_join && source.bits >= 128 && self.loaded_bytes(node, 1) == Some(source.bytes()) => one(Simple),
            () if moves.stays_in_blocks() && (moves.is_zip() || moves.is_rotation() || moves.is_pick_of_words()) => {
                one(Shuffle)
            }
            () if operands == 2 && node.kind.bits > source.bits && !moves.has_units_of(16) => {
                times(if has(Capability::BytePermute) { 2 } else { 4 }, Permute)
            }
            () if has(Capability::BytePermute) || moves.has_units_of(16) => one(Permute),
            () if moves.has_units_of(4) => times(operands, Permute),
            () if !has(Capability::Lookup) => times(if moves.has_units_of(2) { 4 } else { 9 }, Simple),
            () if moves.stays_in_blocks() => all(&[(operands, Shuffle), (operands - 1, Simple)]),
            () => all(&[(operands, Shuffle), (operands, Permute)]),
        }
    }
}

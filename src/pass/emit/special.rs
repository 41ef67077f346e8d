//! The instructions that only some targets have, spelt as instruction selection says.

use super::Emitter;
use crate::{
    lane::{Float, Signedness},
    llvm::{Opcode, Type, Value},
    recipe::carrier::{Half, Id, Special, Spelling, WordType},
    target::{Architecture, TargetIntrinsic},
};

/// An argument of an intrinsic.
enum Argument<'m> {
    Word(Id),
    Constant(Value<'m>),
}

impl<'m> Emitter<'_, 'm> {
    pub(super) fn special(&self, special: Special, spelling: &Spelling, ids: &[Id], kind: WordType) -> Value<'m> {
        let Spelling::Intrinsic(intrinsic, elements) = spelling else { return self.portable(special, ids, kind) };
        let overloads: Vec<Type> = elements.iter().map(|&element| self.type_of(kind, element)).collect();
        let callee = self.lifted.anchors[0].block().function().module().intrinsic(*intrinsic, &overloads);
        let pass = |(argument, parameter): (Argument<'m>, Value<'m>)| match argument {
            Argument::Word(id) => self.as_type(id, parameter.ty()),
            Argument::Constant(value) => value,
        };
        let arguments = self.arguments(special, *intrinsic, ids, kind).into_iter().zip(callee.parameters()).map(pass);
        self.build.call(callee, &arguments.collect::<Vec<_>>())
    }

    /// The operands and the tables of an instruction, in the order of its intrinsic.
    fn arguments(&self, special: Special, intrinsic: TargetIntrinsic, ids: &[Id], kind: WordType) -> Vec<Argument<'m>> {
        let bytes = |byte: &dyn Fn(usize) -> u8| {
            Argument::Constant(self.build.constant(8, (0..kind.bytes() as usize).map(|at| byte(at).into())))
        };
        let mut arguments: Vec<Argument> = ids.iter().map(|&id| Argument::Word(id)).collect();
        match special {
            Special::Lookup(table) | Special::LookupLow(table) => arguments.insert(0, bytes(&|at| table[at % 16])),
            // The indices go after the tables, or between the two of `vpermi2b`.
            Special::LookupInBlock | Special::LookupJoined { .. } => arguments.rotate_left(1),
            Special::Permute { .. } => arguments.swap(0, 1),
            // Byte 7 - i of the matrix names the bits that make bit i.
            Special::Affine { columns, offset } => arguments.extend([
                bytes(&|at| (0..8).map(|bit| (columns[bit] >> (7 - at % 8) & 1) << bit).sum()),
                Argument::Constant(self.build.int(8).constant(offset.into())),
            ]),
            Special::PermuteByBytes => arguments.swap(0, 1),
            // A GPU takes the sum last. AMD's are then told not to clamp it, and the mixed ones how to read each factor.
            Special::Dot { a, b } | Special::DotNibbles { a, b } if !kind.is_vector => {
                let flag = |is_set: bool| Argument::Constant(self.build.int(1).constant(is_set.into()));
                arguments.rotate_left(1);
                if matches!(intrinsic, TargetIntrinsic::AmdSudot4 | TargetIntrinsic::AmdSudot8) {
                    arguments.insert(1, flag(b == Signedness::Signed));
                    arguments.insert(0, flag(a == Signedness::Signed));
                }
                arguments.extend((self.target.architecture == Architecture::AmdGpu).then(|| flag(false)));
            }
            _ => {}
        }
        arguments
    }

    /// A vector of bytes, through a lookup that moves none. The back end sees through that only at its last step.
    pub(super) fn unmoved(&self, bytes: Value<'m>, kind: WordType) -> Value<'m> {
        let Some(Spelling::Intrinsic(lookup, _)) = Special::Lookup([0; 16]).spelling(self.target, kind) else {
            unreachable!("the work-arounds that call this are for targets with lookups")
        };
        let in_place = self.build.constant(8, (0..kind.bytes()).map(|at| (at % 16).into()));
        self.build.intrinsic(lookup, &[], &[bytes, in_place])
    }

    fn portable(&self, special: Special, ids: &[Id], kind: WordType) -> Value<'m> {
        let (build, context) = (&self.build, self.build.context());
        let as_word = |parts: Value<'m>| build.bitcast(parts, build.int(kind.bits));
        match special {
            Special::MultiplyWide { element, signedness, half } => {
                self.wide_product(ids, kind, element, signedness, half)
            }
            Special::Halfwords(op) => as_word(
                self.each(op, &[0, 1].map(|index| build.bitcast(self.value(ids[index]), build.int(16).vector(2)))),
            ),
            Special::FloatDifference(format) => {
                let ty = match format {
                    Float::Half => context.half().vector(2),
                    Float::Bfloat => context.bfloat().vector(2),
                    Float::Single => context.float(),
                };
                let [a, b] = [0, 1].map(|index| build.bitcast(self.value(ids[index]), ty));
                as_word(build.binary(Opcode::FSub, a, b))
            }
            Special::ToFloat => as_word(build.cast(Opcode::SIToFP, self.value(ids[0]), context.float())),
            _ => unreachable!("{special} is always an intrinsic"),
        }
    }

    fn wide_product(&self, ids: &[Id], kind: WordType, element: u32, signedness: Signedness, half: Half) -> Value<'m> {
        let (build, count) = (&self.build, kind.bits / element / 2);
        let widened = |id: Id| {
            let part = build.slice(self.view(id, element), if half == Half::High { count } else { 0 }, count, count);
            build.resize(part, self.type_of(kind, 2 * element), signedness == Signedness::Signed)
        };
        build.binary(Opcode::Mul, widened(ids[0]), widened(ids[1]))
    }
}

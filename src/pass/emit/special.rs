//! The instructions that only some targets have, as their intrinsics. Recipes use one only where the target has it.

use super::Emitter;
use crate::{
    lane::Signedness,
    llvm::{Opcode, TargetIntrinsic, Type, Value},
    recipe::carrier::{Half, Id, Kind, Special, Spelling},
};

/// An argument of an intrinsic.
enum Argument<'m> {
    Word(Id),
    Constant(Value<'m>),
}

impl<'m> Emitter<'_, 'm> {
    pub(super) fn special(&self, special: Special, ids: &[Id], kind: Kind) -> Value<'m> {
        if let Special::MultiplyWide { element, signedness, half } = special {
            let (build, count) = (&self.build, kind.bits / element / 2);
            let widened = |id: Id| {
                let part =
                    build.slice(self.view(id, element), if half == Half::High { count } else { 0 }, count, count);
                build.resize(part, self.type_of(kind, 2 * element), signedness == Signedness::Signed)
            };
            return build.binary(Opcode::Mul, widened(ids[0]), widened(ids[1]));
        }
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
            _ => {}
        }

        let (intrinsic, overloads) = self.intrinsic_for(special, kind);
        let callee = self.lifted.anchors[0].block().function().module().intrinsic(intrinsic, &overloads);
        let pass = |(argument, parameter): (Argument<'m>, Value<'m>)| match argument {
            Argument::Word(id) => self.as_type(id, parameter.ty()),
            Argument::Constant(value) => value,
        };
        self.build.call(callee, &arguments.into_iter().zip(callee.parameters()).map(pass).collect::<Vec<_>>())
    }

    pub(super) fn intrinsic_for(&self, special: Special, kind: Kind) -> (TargetIntrinsic, Vec<Type<'m>>) {
        let Some(Spelling::Intrinsic(intrinsic, overloads)) = special.spelling(self.carriers.target, kind) else {
            unreachable!("{:?} has no {special} of {} bits", self.carriers.target.isa, kind.bits)
        };
        (intrinsic, overloads.iter().map(|&element| self.type_of(kind, element)).collect())
    }
}

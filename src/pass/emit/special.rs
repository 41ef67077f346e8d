//! The instructions that only some targets have, as their intrinsics. Recipes use one only where the target has it.

use super::Emitter;
use crate::{
    lane::Signedness,
    llvm::{
        TargetIntrinsic::{self, *},
        Type, Value,
    },
    recipe::carrier::{Id, Kind, Special},
    target::Isa,
};

/// An argument of an intrinsic.
enum Argument<'m> {
    Word(Id),
    Constant(Value<'m>),
}

/// An x86 intrinsic at 128, 256 and 512 bits.
fn x86_intrinsics(special: Special) -> [TargetIntrinsic; 3] {
    use Signedness::{Signed, Unsigned};
    match special {
        Special::Lookup(_) => [Pshufb128, Pshufb256, Pshufb512],
        Special::LookupLow(_) => [Vpermb128, Vpermb256, Vpermb512],
        Special::Affine { .. } => [Gf2p8affine128, Gf2p8affine256, Gf2p8affine512],
        Special::MultiShift => [Vpmultishiftqb128, Vpmultishiftqb256, Vpmultishiftqb512],
        Special::SumDistances => [Psadbw128, Psadbw256, Psadbw512],
        Special::MultiplyAddBytes => [Pmaddubsw128, Pmaddubsw256, Pmaddubsw512],
        Special::MultiplyAddPairs => [Pmaddwd128, Pmaddwd256, Pmaddwd512],
        Special::Dot { .. } => [Vpdpbusd128, Vpdpbusd256, Vpdpbusd512],
        Special::Pack { element: 16, to: Signed } => [Packsswb128, Packsswb256, Packsswb512],
        Special::Pack { element: 16, to: Unsigned } => [Packuswb128, Packuswb256, Packuswb512],
        Special::Pack { to: Signed, .. } => [Packssdw128, Packssdw256, Packssdw512],
        Special::Pack { to: Unsigned, .. } => [Packusdw128, Packusdw256, Packusdw512],
        Special::Deposit => [Pdep64; 3],
        Special::Compress => [Pext64; 3],
        Special::AddPairs { .. } => unreachable!("x86 has no {special:?}"),
    }
}

impl<'m> Emitter<'_, 'm> {
    pub(super) fn special(&self, special: Special, ids: &[Id], kind: Kind) -> Value<'m> {
        let bytes = |byte: &dyn Fn(usize) -> u8| {
            Argument::Constant(self.build.constant(8, (0..kind.bytes() as usize).map(|at| byte(at).into())))
        };
        let mut arguments: Vec<Argument> = ids.iter().map(|&id| Argument::Word(id)).collect();
        match special {
            Special::Lookup(table) | Special::LookupLow(table) => arguments.insert(0, bytes(&|at| table[at % 16])),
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
        let (intrinsic, elements): (TargetIntrinsic, &[u32]) = match (self.carriers.target.isa, special) {
            (Isa::X86, _) => return (x86_intrinsics(special)[kind.bits as usize / 256], Vec::new()),
            (Isa::Neon, Special::Lookup(_)) => (NeonTbl1, &[8]),
            (Isa::Neon, Special::Dot { a: Signedness::Unsigned, .. }) => (NeonUdot, &[32, 8]),
            (Isa::Neon, Special::Dot { .. }) => (NeonSdot, &[32, 8]),
            (Isa::Neon, Special::AddPairs { element }) => (NeonUaddlp, &[2 * element, element]),
            (Isa::Wasm, Special::Lookup(_)) => (WasmSwizzle, &[]),
            (Isa::Wasm, Special::MultiplyAddPairs) => (WasmDot, &[]),
            (Isa::Wasm, Special::AddPairs { element }) => (WasmExtaddPairwiseUnsigned, &[2 * element]),
            (isa, _) => unreachable!("{isa:?} has no {special:?}"),
        };
        (intrinsic, elements.iter().map(|&element| self.type_of(kind, element)).collect())
    }
}

//! The instructions that only some targets have, as their intrinsics. Recipes use one only where the target has it.

use super::Emitter;
use crate::{
    lane::Signedness,
    llvm::{Type, Value},
    recipe::carrier::{Id, Kind, Special},
    target::Isa,
};

/// An argument of an intrinsic.
enum Argument {
    Word(Id),
    Constant(Value),
}

/// The name of an x86 intrinsic at 128, 256 and 512 bits.
fn x86_names(special: Special) -> [&'static str; 3] {
    use Signedness::{Signed, Unsigned};
    match special {
        Special::Lookup(_) => ["ssse3.pshuf.b.128", "avx2.pshuf.b", "avx512.pshuf.b.512"],
        Special::LookupLow(_) => ["avx512.permvar.qi.128", "avx512.permvar.qi.256", "avx512.permvar.qi.512"],
        Special::Affine { .. } => ["vgf2p8affineqb.128", "vgf2p8affineqb.256", "vgf2p8affineqb.512"],
        Special::MultiShift => ["avx512.pmultishift.qb.128", "avx512.pmultishift.qb.256", "avx512.pmultishift.qb.512"],
        Special::SumDistances => ["sse2.psad.bw", "avx2.psad.bw", "avx512.psad.bw.512"],
        Special::MultiplyAddBytes => ["ssse3.pmadd.ub.sw.128", "avx2.pmadd.ub.sw", "avx512.pmaddubs.w.512"],
        Special::MultiplyAddPairs => ["sse2.pmadd.wd", "avx2.pmadd.wd", "avx512.pmaddw.d.512"],
        Special::Dot { .. } => ["avx512.vpdpbusd.128", "avx512.vpdpbusd.256", "avx512.vpdpbusd.512"],
        Special::Pack { element: 16, to: Signed } => ["sse2.packsswb.128", "avx2.packsswb", "avx512.packsswb.512"],
        Special::Pack { element: 16, to: Unsigned } => ["sse2.packuswb.128", "avx2.packuswb", "avx512.packuswb.512"],
        Special::Pack { to: Signed, .. } => ["sse2.packssdw.128", "avx2.packssdw", "avx512.packssdw.512"],
        Special::Pack { to: Unsigned, .. } => ["sse41.packusdw", "avx2.packusdw", "avx512.packusdw.512"],
        Special::Deposit => ["bmi.pdep.64"; 3],
        Special::Compress => ["bmi.pext.64"; 3],
        Special::AddPairs { .. } => unreachable!("x86 has no {special:?}"),
    }
}

impl Emitter<'_> {
    pub(super) fn special(&self, special: Special, ids: &[Id], kind: Kind) -> Value {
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

        let (name, overloads) = self.intrinsic_for(special, kind);
        let callee = self.lifted.anchors[0].block().function().module().intrinsic(&format!("llvm.{name}"), &overloads);
        let pass = |(argument, parameter): (Argument, Value)| match argument {
            Argument::Word(id) => self.as_type(id, parameter.ty()),
            Argument::Constant(value) => value,
        };
        self.build.call(callee, &arguments.into_iter().zip(callee.parameters()).map(pass).collect::<Vec<_>>())
    }

    pub(super) fn intrinsic_for(&self, special: Special, kind: Kind) -> (String, Vec<Type>) {
        let (name, elements): (&str, &[u32]) = match (self.carriers.target.isa, special) {
            (Isa::X86, _) => return (format!("x86.{}", x86_names(special)[kind.bits as usize / 256]), Vec::new()),
            (Isa::Neon, Special::Lookup(_)) => ("aarch64.neon.tbl1", &[8]),
            (Isa::Neon, Special::Dot { a: Signedness::Unsigned, .. }) => ("aarch64.neon.udot", &[32, 8]),
            (Isa::Neon, Special::Dot { .. }) => ("aarch64.neon.sdot", &[32, 8]),
            (Isa::Neon, Special::AddPairs { element }) => ("aarch64.neon.uaddlp", &[2 * element, element]),
            (Isa::Wasm, Special::Lookup(_)) => ("wasm.swizzle", &[]),
            (Isa::Wasm, Special::MultiplyAddPairs) => ("wasm.dot", &[]),
            (Isa::Wasm, Special::AddPairs { element }) => ("wasm.extadd.pairwise.unsigned", &[2 * element]),
            (isa, _) => unreachable!("{isa:?} has no {special:?}"),
        };
        (name.to_owned(), elements.iter().map(|&element| self.type_of(kind, element)).collect())
    }
}

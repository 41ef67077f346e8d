//! The targets' own intrinsics. To name another, add its row; a test checks each against LLVM.

use super::Intrinsic;

macro_rules! target_intrinsics {
    ($($variant:ident = $name:literal,)*) => {
        /// An intrinsic that stands for one target's instruction.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum TargetIntrinsic {
            $($variant,)*
        }

        impl TargetIntrinsic {
            pub(super) const NAMES: &[&str] = &[$($name),*];

            pub(super) fn named(name: &str) -> Option<TargetIntrinsic> {
                match name {
                    $($name => Some(TargetIntrinsic::$variant),)*
                    _ => None,
                }
            }

            /// The name without `llvm.` and without type suffixes.
            pub fn name(self) -> &'static str {
                Self::NAMES[self as usize]
            }
        }
    };
}

target_intrinsics! {
    // x86, by the width of the register.
    Pshufb128 = "x86.ssse3.pshuf.b.128",
    Pshufb256 = "x86.avx2.pshuf.b",
    Pshufb512 = "x86.avx512.pshuf.b.512",
    Vpermb128 = "x86.avx512.permvar.qi.128",
    Vpermb256 = "x86.avx512.permvar.qi.256",
    Vpermb512 = "x86.avx512.permvar.qi.512",
    Gf2p8affine128 = "x86.vgf2p8affineqb.128",
    Gf2p8affine256 = "x86.vgf2p8affineqb.256",
    Gf2p8affine512 = "x86.vgf2p8affineqb.512",
    Vpmultishiftqb128 = "x86.avx512.pmultishift.qb.128",
    Vpmultishiftqb256 = "x86.avx512.pmultishift.qb.256",
    Vpmultishiftqb512 = "x86.avx512.pmultishift.qb.512",
    Psadbw128 = "x86.sse2.psad.bw",
    Psadbw256 = "x86.avx2.psad.bw",
    Psadbw512 = "x86.avx512.psad.bw.512",
    Pmaddubsw128 = "x86.ssse3.pmadd.ub.sw.128",
    Pmaddubsw256 = "x86.avx2.pmadd.ub.sw",
    Pmaddubsw512 = "x86.avx512.pmaddubs.w.512",
    Pmaddwd128 = "x86.sse2.pmadd.wd",
    Pmaddwd256 = "x86.avx2.pmadd.wd",
    Pmaddwd512 = "x86.avx512.pmaddw.d.512",
    Vpdpbusd128 = "x86.avx512.vpdpbusd.128",
    Vpdpbusd256 = "x86.avx512.vpdpbusd.256",
    Vpdpbusd512 = "x86.avx512.vpdpbusd.512",
    Packsswb128 = "x86.sse2.packsswb.128",
    Packsswb256 = "x86.avx2.packsswb",
    Packsswb512 = "x86.avx512.packsswb.512",
    Packuswb128 = "x86.sse2.packuswb.128",
    Packuswb256 = "x86.avx2.packuswb",
    Packuswb512 = "x86.avx512.packuswb.512",
    Packssdw128 = "x86.sse2.packssdw.128",
    Packssdw256 = "x86.avx2.packssdw",
    Packssdw512 = "x86.avx512.packssdw.512",
    Packusdw128 = "x86.sse41.packusdw",
    Packusdw256 = "x86.avx2.packusdw",
    Packusdw512 = "x86.avx512.packusdw.512",
    Pdep64 = "x86.bmi.pdep.64",
    Pext64 = "x86.bmi.pext.64",

    // AArch64.
    NeonTbl1 = "aarch64.neon.tbl1",
    NeonUdot = "aarch64.neon.udot",
    NeonSdot = "aarch64.neon.sdot",
    NeonUaddlp = "aarch64.neon.uaddlp",

    // WebAssembly.
    WasmSwizzle = "wasm.swizzle",
    WasmDot = "wasm.dot",
    WasmExtaddPairwiseUnsigned = "wasm.extadd.pairwise.unsigned",
}

impl From<TargetIntrinsic> for Intrinsic {
    fn from(intrinsic: TargetIntrinsic) -> Intrinsic {
        Intrinsic::Target(intrinsic)
    }
}

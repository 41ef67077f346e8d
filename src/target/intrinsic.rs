//! The targets' own intrinsics. To name another, add its row; a test checks each against LLVM.

macro_rules! target_intrinsics {
    ($($variant:ident = $name:literal,)*) => {
        /// An intrinsic that stands for one target's instruction.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum TargetIntrinsic {
            $($variant,)*
        }

        impl TargetIntrinsic {
            pub const NAMES: &[&str] = &[$($name),*];

            pub fn named(name: &str) -> Option<TargetIntrinsic> {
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
    Vpermw128 = "x86.avx512.permvar.hi.128",
    Vpermw256 = "x86.avx512.permvar.hi.256",
    Vpermw512 = "x86.avx512.permvar.hi.512",
    Vpermd256 = "x86.avx2.permd",
    Vpermd512 = "x86.avx512.permvar.si.512",
    Vpermi2b128 = "x86.avx512.vpermi2var.qi.128",
    Vpermi2b256 = "x86.avx512.vpermi2var.qi.256",
    Vpermi2b512 = "x86.avx512.vpermi2var.qi.512",
    Vpermi2w128 = "x86.avx512.vpermi2var.hi.128",
    Vpermi2w256 = "x86.avx512.vpermi2var.hi.256",
    Vpermi2w512 = "x86.avx512.vpermi2var.hi.512",
    Vpermi2d128 = "x86.avx512.vpermi2var.d.128",
    Vpermi2d256 = "x86.avx512.vpermi2var.d.256",
    Vpermi2d512 = "x86.avx512.vpermi2var.d.512",
    Gf2p8affine128 = "x86.vgf2p8affineqb.128",
    Gf2p8affine256 = "x86.vgf2p8affineqb.256",
    Gf2p8affine512 = "x86.vgf2p8affineqb.512",
    Vpmultishiftqb128 = "x86.avx512.pmultishift.qb.128",
    Vpmultishiftqb256 = "x86.avx512.pmultishift.qb.256",
    Vpmultishiftqb512 = "x86.avx512.pmultishift.qb.512",
    Psadbw128 = "x86.sse2.psad.bw",
    Psadbw256 = "x86.avx2.psad.bw",
    Psadbw512 = "x86.avx512.psad.bw.512",
    Psignb128 = "x86.ssse3.psign.b.128",
    Psignb256 = "x86.avx2.psign.b",
    Pmaddubsw128 = "x86.ssse3.pmadd.ub.sw.128",
    Pmaddubsw256 = "x86.avx2.pmadd.ub.sw",
    Pmaddubsw512 = "x86.avx512.pmaddubs.w.512",
    Pmaddwd128 = "x86.sse2.pmadd.wd",
    Pmaddwd256 = "x86.avx2.pmadd.wd",
    Pmaddwd512 = "x86.avx512.pmaddw.d.512",
    Pmulhuw128 = "x86.sse2.pmulhu.w",
    Pmulhuw256 = "x86.avx2.pmulhu.w",
    Pmulhuw512 = "x86.avx512.pmulhu.w.512",
    Phaddw128 = "x86.ssse3.phadd.w.128",
    Phaddw256 = "x86.avx2.phadd.w",
    Phaddd128 = "x86.ssse3.phadd.d.128",
    Phaddd256 = "x86.avx2.phadd.d",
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
    Pdep32 = "x86.bmi.pdep.32",
    Pdep64 = "x86.bmi.pdep.64",
    Pext32 = "x86.bmi.pext.32",
    Pext64 = "x86.bmi.pext.64",

    // AArch64.
    NeonTbl1 = "aarch64.neon.tbl1",
    NeonTbl2 = "aarch64.neon.tbl2",
    NeonTbl3 = "aarch64.neon.tbl3",
    NeonTbl4 = "aarch64.neon.tbl4",
    NeonAddp = "aarch64.neon.addp",
    NeonSaddlp = "aarch64.neon.saddlp",
    NeonUsdot = "aarch64.neon.usdot",
    NeonUdot = "aarch64.neon.udot",
    NeonSdot = "aarch64.neon.sdot",
    NeonUaddlp = "aarch64.neon.uaddlp",

    // WebAssembly.
    WasmSwizzle = "wasm.swizzle",
    WasmDot = "wasm.dot",
    WasmExtaddPairwiseSigned = "wasm.extadd.pairwise.signed",
    WasmExtaddPairwiseUnsigned = "wasm.extadd.pairwise.unsigned",

    // NVPTX.
    Prmt = "nvvm.prmt",
    Dp4aUU = "nvvm.idp4a.u.u",
    Dp4aUS = "nvvm.idp4a.u.s",
    Dp4aSS = "nvvm.idp4a.s.s",

    // AMDGPU.
    AmdPerm = "amdgcn.perm",
    AmdUdot4 = "amdgcn.udot4",
    AmdSdot4 = "amdgcn.sdot4",
    AmdSudot4 = "amdgcn.sudot4",
    AmdUdot8 = "amdgcn.udot8",
    AmdSdot8 = "amdgcn.sdot8",
    AmdSudot8 = "amdgcn.sudot8",
}

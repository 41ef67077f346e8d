//! LLVM's intrinsics. To name another, add its row.

use super::TargetIntrinsic;

macro_rules! intrinsics {
    ($($variant:ident = $name:literal,)*) => {
        /// An intrinsic, whatever types it is overloaded on.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Intrinsic {
            $($variant,)*
            Target(TargetIntrinsic),
            /// One that was found in a module, and has a row in neither table.
            Unlisted(Unlisted),
        }

        impl Intrinsic {
            /// The listed intrinsic with this [name](Intrinsic::name).
            pub fn named(name: &str) -> Option<Intrinsic> {
                match name {
                    $($name => Some(Intrinsic::$variant),)*
                    _ => TargetIntrinsic::named(name).map(Intrinsic::Target),
                }
            }

            /// The name without `llvm.` and without type suffixes, such as `uadd.sat`.
            pub fn name(self) -> &'static str {
                match self {
                    $(Intrinsic::$variant => $name,)*
                    Intrinsic::Target(intrinsic) => intrinsic.name(),
                    Intrinsic::Unlisted(Unlisted(name)) => name,
                }
            }
        }

        #[cfg(test)]
        const NAMES: &[&str] = &[$($name),*];
    };
}

intrinsics! {
    // Arithmetic on each lane.
    Abs = "abs",
    SMin = "smin",
    SMax = "smax",
    UMin = "umin",
    UMax = "umax",
    SAddSat = "sadd.sat",
    UAddSat = "uadd.sat",
    SSubSat = "ssub.sat",
    USubSat = "usub.sat",
    SShlSat = "sshl.sat",
    UShlSat = "ushl.sat",
    SCmp = "scmp",
    UCmp = "ucmp",
    SAddWithOverflow = "sadd.with.overflow",
    UAddWithOverflow = "uadd.with.overflow",
    SSubWithOverflow = "ssub.with.overflow",
    USubWithOverflow = "usub.with.overflow",
    SMulWithOverflow = "smul.with.overflow",
    UMulWithOverflow = "umul.with.overflow",
    SMulFix = "smul.fix",
    UMulFix = "umul.fix",
    SMulFixSat = "smul.fix.sat",
    UMulFixSat = "umul.fix.sat",
    SDivFix = "sdiv.fix",
    UDivFix = "udiv.fix",
    SDivFixSat = "sdiv.fix.sat",
    UDivFixSat = "udiv.fix.sat",

    // Bits.
    Bitreverse = "bitreverse",
    Bswap = "bswap",
    Clmul = "clmul",
    Ctlz = "ctlz",
    Ctpop = "ctpop",
    Cttz = "cttz",
    Fshl = "fshl",
    Fshr = "fshr",

    // Floats, and conversions to and from them.
    FAbs = "fabs",
    CopySign = "copysign",
    Ldexp = "ldexp",
    Fma = "fma",
    FMulAdd = "fmuladd",
    FPToSISat = "fptosi.sat",
    FPToUISat = "fptoui.sat",
    Lrint = "lrint",
    Llrint = "llrint",
    Lround = "lround",
    ConstrainedFPToSI = "experimental.constrained.fptosi",
    ConstrainedFPToUI = "experimental.constrained.fptoui",
    ConstrainedSIToFP = "experimental.constrained.sitofp",
    ConstrainedUIToFP = "experimental.constrained.uitofp",

    // Reductions.
    ReduceAdd = "vector.reduce.add",
    ReduceMul = "vector.reduce.mul",
    ReduceAnd = "vector.reduce.and",
    ReduceOr = "vector.reduce.or",
    ReduceXor = "vector.reduce.xor",
    ReduceSMin = "vector.reduce.smin",
    ReduceSMax = "vector.reduce.smax",
    ReduceUMin = "vector.reduce.umin",
    ReduceUMax = "vector.reduce.umax",
    ReduceFAdd = "vector.reduce.fadd",
    PartialReduceAdd = "vector.partial.reduce.add",
    CttzElts = "experimental.cttz.elts",

    // Moving and finding lanes.
    Reverse = "vector.reverse",
    SpliceLeft = "vector.splice.left",
    SpliceRight = "vector.splice.right",
    VectorInsert = "vector.insert",
    VectorExtract = "vector.extract",
    Interleave2 = "vector.interleave2",
    Interleave3 = "vector.interleave3",
    Interleave4 = "vector.interleave4",
    Interleave5 = "vector.interleave5",
    Interleave6 = "vector.interleave6",
    Interleave7 = "vector.interleave7",
    Interleave8 = "vector.interleave8",
    Deinterleave2 = "vector.deinterleave2",
    Deinterleave3 = "vector.deinterleave3",
    Deinterleave4 = "vector.deinterleave4",
    Deinterleave5 = "vector.deinterleave5",
    Deinterleave6 = "vector.deinterleave6",
    Deinterleave7 = "vector.deinterleave7",
    Deinterleave8 = "vector.deinterleave8",
    VectorCompress = "experimental.vector.compress",
    VectorMatch = "experimental.vector.match",
    ExtractLastActive = "experimental.vector.extract.last.active",
    MatrixMultiply = "matrix.multiply",
    MatrixTranspose = "matrix.transpose",

    // Memory.
    MaskedLoad = "masked.load",
    MaskedStore = "masked.store",
    MaskedExpandLoad = "masked.expandload",
    MaskedCompressStore = "masked.compressstore",
    MaskedGather = "masked.gather",
    MaskedScatter = "masked.scatter",
    Memcpy = "memcpy",
    Memmove = "memmove",
    Memset = "memset",
    LifetimeStart = "lifetime.start",
    LifetimeEnd = "lifetime.end",

    // Vector predication.
    VpSelect = "vp.select",
    VpMerge = "vp.merge",
    VpICmp = "vp.icmp",
    VpFCmp = "vp.fcmp",
    VpCttzElts = "vp.cttz.elts",
    VpSplice = "experimental.vp.splice",
    VpReverse = "experimental.vp.reverse",
    VpStridedLoad = "experimental.vp.strided.load",
    VpStridedStore = "experimental.vp.strided.store",

    // Hints.
    Assume = "assume",
    Expect = "expect",
    ExpectWithProbability = "expect.with.probability",
    IsConstant = "is.constant",
    FakeUse = "fake.use",
    ArithmeticFence = "arithmetic.fence",
}

/// The name of an intrinsic that has no row. Only this layer makes one, so it never stands for a listed intrinsic.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Unlisted(&'static str);

impl Intrinsic {
    /// The intrinsic that LLVM calls `name`, which starts with `llvm.`.
    pub(super) fn found(name: &'static str) -> Option<Intrinsic> {
        let name = name.strip_prefix("llvm.")?;
        Some(Intrinsic::named(name).unwrap_or(Intrinsic::Unlisted(Unlisted(name))))
    }

    /// The reduction by an instruction or intrinsic such as `add` or `umin`.
    pub fn reduction(operation: &str) -> Option<Intrinsic> {
        Intrinsic::named(&format!("vector.reduce.{operation}"))
    }

    /// The name of the instruction or intrinsic by which this reduces a vector.
    pub fn reduces_by(self) -> Option<&'static str> {
        self.name().strip_prefix("vector.reduce.")
    }

    /// Whether this belongs to a target such as `ppc`.
    pub fn is_in(self, namespace: &str) -> bool {
        self.name().split('.').next() == Some(namespace)
    }

    /// Whether this is one of `llvm.vp.*`, which take a mask and a length.
    pub fn is_predicated(self) -> bool {
        self.name().starts_with("vp.")
    }

    pub fn is_predicated_reduction(self) -> bool {
        self.name().starts_with("vp.reduce.")
    }

    /// Whether this is a load or gather of some kind: masked, predicated, strided or a target's own.
    pub fn is_load(self) -> bool {
        self.name().ends_with("load") || self.name().ends_with("gather")
    }
}

impl From<TargetIntrinsic> for Intrinsic {
    fn from(intrinsic: TargetIntrinsic) -> Intrinsic {
        Intrinsic::Target(intrinsic)
    }
}

/// LLVM's number for an intrinsic, or 0 if it has none by that name.
pub(super) fn id_of(name: &str) -> u32 {
    let name = format!("llvm.{name}");
    unsafe { llvm_sys::core::LLVMLookupIntrinsicID(name.as_ptr().cast(), name.len()) }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    /// LLVM takes a misspelt end of a name for a type suffix, so the last part must be seen to matter.
    #[test]
    fn each_row_is_one_intrinsic_of_llvm() {
        let mut seen = HashSet::from([0]);
        for name in NAMES.iter().chain(TargetIntrinsic::NAMES) {
            assert!(seen.insert(id_of(name)), "{name} is unknown, or listed twice");
            let stem = name.rsplit_once('.').map_or("", |(stem, _)| stem);
            assert_ne!(id_of(name), id_of(stem), "{name} is {stem} with a suffix");
        }
    }
}

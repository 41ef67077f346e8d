//! Which targets have each special instruction, and how LLVM spells it there.

use smallvec::SmallVec;

use crate::{
    lane::{
        Float,
        Signedness::{Signed, Unsigned},
    },
    recipe::carrier::{Special, WordType},
    target::{
        Architecture, Capability, Isa, Target,
        TargetIntrinsic::{self, *},
    },
};

/// How an instruction is written in IR.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Spelling {
    /// In LLVM's portable operations, which the back end matches.
    Portable,
    /// The same, with a fence behind the result, and behind each operand that is marked.
    Fenced([bool; 2]),
    /// A blend with a fence behind each arm.
    FencedArms,
    /// As a target's intrinsic, overloaded on vectors of these elements.
    Intrinsic(TargetIntrinsic, SmallVec<[u32; 2]>),
}

impl Special {
    /// `None` where the target lacks the instruction for words of `kind`.
    pub fn spelling(self, target: Target, kind: WordType) -> Option<Spelling> {
        if target.architecture.is_gpu() {
            return self.on_gpu(target).filter(|_| kind == WordType::scalar(32));
        }
        let is_register = match self {
            Special::Deposit | Special::Compress => !kind.is_vector,
            _ => kind.is_vector && (128..=target.vector_bits?).contains(&kind.bits),
        };
        match target.isa {
            _ if !is_register => None,
            _ if target.architecture == Architecture::X86 => self.on_x86(target, kind),
            Isa::Neon => self.on_neon(target),
            Isa::Wasm => self.on_wasm(),
            _ => None,
        }
    }

    fn on_x86(self, target: Target, kind: WordType) -> Option<Spelling> {
        use Capability::*;
        let has = |capability| target.has(capability);
        // From the narrowest register that has the instruction, by doubling.
        let (least_bits, by_size): (u32, &[TargetIntrinsic]) = match self {
            Special::Lookup(_) | Special::LookupInBlock if has(Lookup) => (128, &[Pshufb128, Pshufb256, Pshufb512]),
            Special::LookupLow(_) if has(BytePermute) => (128, &[Vpermb128, Vpermb256, Vpermb512]),
            Special::Permute { element, tables } => match (element, tables) {
                (8, 1) if has(BytePermute) => (128, &[Vpermb128, Vpermb256, Vpermb512]),
                (8, 2) if has(BytePermute) => (128, &[Vpermi2b128, Vpermi2b256, Vpermi2b512]),
                (16, 1) if has(MaskRegisters) => (128, &[Vpermw128, Vpermw256, Vpermw512]),
                (16, 2) if has(MaskRegisters) => (128, &[Vpermi2w128, Vpermi2w256, Vpermi2w512]),
                (32, 1) => (256, &[Vpermd256, Vpermd512]),
                (32, 2) if has(MaskRegisters) => (128, &[Vpermi2d128, Vpermi2d256, Vpermi2d512]),
                _ => return None,
            },
            Special::Affine { .. } if has(Affine) => (128, &[Gf2p8affine128, Gf2p8affine256, Gf2p8affine512]),
            Special::MultiShift if has(BytePermute) => {
                (128, &[Vpmultishiftqb128, Vpmultishiftqb256, Vpmultishiftqb512])
            }
            Special::SumDistances => (128, &[Psadbw128, Psadbw256, Psadbw512]),
            Special::MultiplyAddBytes if has(MultiplyAddBytes) => (128, &[Pmaddubsw128, Pmaddubsw256, Pmaddubsw512]),
            Special::ApplySign if has(MultiplyAddBytes) => (128, &[Psignb128, Psignb256]),
            Special::MultiplyAddPairs => (128, &[Pmaddwd128, Pmaddwd256, Pmaddwd512]),
            Special::MultiplyHigh => (128, &[Pmulhuw128, Pmulhuw256, Pmulhuw512]),
            Special::Dot { a: Unsigned, b: Signed } if has(MixedDot) => (128, &[Vpdpbusd128, Vpdpbusd256, Vpdpbusd512]),
            Special::AddNeighbours { element: 16 } if has(Lookup) => (128, &[Phaddw128, Phaddw256]),
            Special::AddNeighbours { element: 32 } if has(Lookup) => (128, &[Phaddd128, Phaddd256]),
            Special::Pack { element: 16, to: Signed } => (128, &[Packsswb128, Packsswb256, Packsswb512]),
            Special::Pack { element: 16, to: Unsigned } => (128, &[Packuswb128, Packuswb256, Packuswb512]),
            Special::Pack { element: 32, to: Signed } => (128, &[Packssdw128, Packssdw256, Packssdw512]),
            Special::Pack { element: 32, to: Unsigned } if has(Blend) => {
                (128, &[Packusdw128, Packusdw256, Packusdw512])
            }
            Special::Deposit if has(BitDeposit) => (32, &[Pdep32, Pdep64]),
            Special::Compress if has(BitDeposit) => (32, &[Pext32, Pext64]),
            _ => return None,
        };
        intrinsic(*by_size.get((kind.bits / least_bits).checked_ilog2()? as usize)?, &[])
    }

    fn on_neon(self, target: Target) -> Option<Spelling> {
        use Capability::{MixedDot, UniformDot};
        match self {
            Special::Lookup(_) => intrinsic(NeonTbl1, &[8]),
            Special::LookupJoined { tables: tables @ 1..=4 } => {
                intrinsic([NeonTbl1, NeonTbl2, NeonTbl3, NeonTbl4][tables as usize - 1], &[8])
            }
            Special::Dot { a: Unsigned, b: Unsigned } if target.has(UniformDot) => intrinsic(NeonUdot, &[32, 8]),
            Special::Dot { a: Signed, b: Signed } if target.has(UniformDot) => intrinsic(NeonSdot, &[32, 8]),
            Special::Dot { a: Unsigned, b: Signed } if target.has(MixedDot) => intrinsic(NeonUsdot, &[32, 8]),
            Special::AddPairs { element: element @ ..=32, signedness } => {
                intrinsic(if signedness == Signed { NeonSaddlp } else { NeonUaddlp }, &[2 * element, element])
            }
            Special::AddNeighbours { element } => intrinsic(NeonAddp, &[element]),
            Special::MultiplyWide { element: ..=32, .. } => Some(Spelling::Portable),
            _ => None,
        }
    }

    fn on_gpu(self, target: Target) -> Option<Spelling> {
        use Capability::*;
        let has = |capability| target.has(capability);
        let portable = |capability| has(capability).then_some(Spelling::Portable);
        // By how the factors are read: both as unsigned, one of each, and both as signed.
        let dot = |a, b, [unsigned, mixed, signed]: [TargetIntrinsic; 3]| match (a, b) {
            (Unsigned, Unsigned) if has(UnsignedWordDot) => intrinsic(unsigned, &[]),
            (Unsigned, Signed) if has(MixedWordDot) => intrinsic(mixed, &[]),
            (Signed, Signed) if has(SignedWordDot) => intrinsic(signed, &[]),
            _ => None,
        };
        // An AMD GPU that has the mixed instruction has no other for signed factors.
        let amd = |unsigned, mixed, signed| [unsigned, mixed, if has(MixedWordDot) { mixed } else { signed }];
        match self {
            Special::PermuteByNibbles if has(PermuteByNibbles) => intrinsic(Prmt, &[]),
            Special::PermuteByBytes if has(PermuteByBytes) => intrinsic(AmdPerm, &[]),
            Special::Dot { a, b } if target.architecture == Architecture::Nvptx => dot(a, b, [Dp4aUU, Dp4aUS, Dp4aSS]),
            Special::Dot { a, b } => dot(a, b, amd(AmdUdot4, AmdSudot4, AmdSdot4)),
            Special::DotNibbles { a, b } if has(NibbleDot) => dot(a, b, amd(AmdUdot8, AmdSudot8, AmdSdot8)),
            Special::Halfwords(_) => portable(HalfwordPairs),
            Special::FloatDifference(Float::Half) => portable(HalfPairs),
            Special::FloatDifference(Float::Bfloat) => portable(BfloatPairs),
            Special::FloatDifference(Float::Single) | Special::ToFloat => portable(WordFloats),
            _ => None,
        }
    }

    fn on_wasm(self) -> Option<Spelling> {
        match self {
            Special::Lookup(_) | Special::LookupJoined { tables: 1 } => intrinsic(WasmSwizzle, &[]),
            Special::MultiplyAddPairs => intrinsic(WasmDot, &[]),
            Special::AddPairs { element: element @ ..=16, signedness } => {
                let adds = if signedness == Signed { WasmExtaddPairwiseSigned } else { WasmExtaddPairwiseUnsigned };
                intrinsic(adds, &[2 * element])
            }
            Special::MultiplyWide { element: ..=32, .. } => Some(Spelling::Portable),
            _ => None,
        }
    }
}

fn intrinsic(intrinsic: TargetIntrinsic, overloads: &[u32]) -> Option<Spelling> {
    Some(Spelling::Intrinsic(intrinsic, overloads.into()))
}

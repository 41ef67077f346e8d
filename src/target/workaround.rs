//! The bugs and missed optimizations of LLVM 22's back ends that lowering steers around.
//!
//! Each is named for its bug, which the file of that name in `tests/workarounds` reproduces with `llc` alone. An upstream
//! report is cited where one is known. When LLVM mends a bug, its test fails: delete it here, and the compiler points at
//! the code that can go.

use super::{Architecture, Capability, Isa, Target};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Workaround {
    /// x86 moves a freeze up to its load, and then does not fold the load into a broadcast. So the freeze goes behind a
    /// `pshufb` that moves nothing, which the back end drops. llvm/llvm-project#201293 is the same for another fold.
    FreezeBlocksBroadcastLoad,
    /// A freeze keeps a load and its extension from being one instruction (llvm/llvm-project#175022 and #189317, both
    /// later than LLVM 22). So lone bytes are loaded unfrozen where they are common.
    FreezeBlocksExtendingLoad,
    /// NVPTX splits an unaligned load into lone bytes, and a freeze keeps even those that are not used. So it has none.
    FreezeKeepsUnusedBytes,
    /// With no vector of bytes to freeze, the back end goes on to compute on each byte. So words are frozen whole.
    FrozenBytesStayApart,
    /// The same for two bytes alone, which AArch64 promotes to a vector of words.
    FrozenPairStaysApart,
    /// x86 moves the complement of a shift before the shift, and loses an and-not. A cast hides the shift.
    ComplementPassesShift,
    /// A multiplication by different powers of two becomes shifts, even where the target has to shift each element on its
    /// own. So the factors go through a lookup that moves nothing, which the back end folds late.
    MultiplyBecomesShifts,
    /// x86 merges a shuffle within blocks with the repeat of a block before it, and then takes two instructions for each
    /// such shuffle. So it is spelt as `pshufb`.
    ShufflesMergeAcrossBlocks,
    /// AVX-512 lowers a shuffle of 64 bytes across blocks for ever, if it is the only user of arithmetic on bytes
    /// (llvm/llvm-project#224266 has the symptom). A fence hides the arithmetic: the optimizer would drop a `pshufb`.
    /// Another follows the shuffle, or the optimizer would move later arithmetic ahead of it.
    ShuffleOfArithmeticHangs,
    /// WebAssembly folds only offsets that cannot wrap, and strength reduction forgets that they cannot
    /// (llvm/llvm-project#187367 has the symptom). A freeze hides the base.
    StrengthReductionLosesOffsets,
    /// WebAssembly shifts each element on its own where the amounts differ. In a right shift of 8 or 16 bits, it forgets
    /// to clear what an earlier such operation left above them. So no recipe has such a shift, and fences keep
    /// the optimizer from making one out of a blend.
    UnrolledShiftKeepsHighBits,
    /// SPIR-V cannot select saturating shifts, and reverses bits only with an extension. So recipes spell them out.
    UnselectableIntrinsics,
    /// x86 loads a `half` by merging it into a register, and so waits for whatever that held, such as a loop's sum. So
    /// halves are loaded as integers. CPUs before AVX2 may convert them by a call, and gain nothing.
    HalfLoadMergesRegister,
    /// x86 aligns its stack for spills only where the frame pointer's register is reserved. A spill that straddles two
    /// pages can double a loop's time, in those runs of a program whose stack starts there. So that register is reserved.
    SpillsStayUnaligned,
    /// NVPTX cannot select the store of a mask truncated from two words, for `sm_100`. So masks are packed to be stored.
    UnselectableMaskStore,
    /// The same for AMDGPU, which folds the truncation of eight words into the store.
    UnselectableTruncatingStore,
}

impl Target {
    pub fn needs(self, workaround: Workaround) -> bool {
        use Workaround::*;
        match workaround {
            FreezeBlocksBroadcastLoad | ComplementPassesShift => self.isa == Isa::X86,
            FreezeBlocksExtendingLoad | FrozenBytesStayApart => self.vector_bits.is_none(),
            MultiplyBecomesShifts => {
                matches!(self.isa, Isa::X86 | Isa::Wasm)
                    && self.has(Capability::Lookup)
                    && !self.has(Capability::MaskRegisters)
            }
            HalfLoadMergesRegister => self.isa == Isa::X86 && self.has(Capability::VariableShift),
            ShufflesMergeAcrossBlocks => self.isa == Isa::X86 && self.vector_bits > Some(128),
            ShuffleOfArithmeticHangs => self.isa == Isa::X86 && self.vector_bits == Some(512),
            SpillsStayUnaligned => self.isa == Isa::X86 && self.vector_bits > Some(128) && self.word_bits == 64,
            FrozenPairStaysApart => self.isa == Isa::Neon,
            StrengthReductionLosesOffsets | UnrolledShiftKeepsHighBits => self.architecture == Architecture::Wasm,
            FreezeKeepsUnusedBytes | UnselectableMaskStore => self.architecture == Architecture::Nvptx,
            UnselectableTruncatingStore => self.architecture == Architecture::AmdGpu,
            UnselectableIntrinsics => self.architecture == Architecture::SpirV,
        }
    }
}

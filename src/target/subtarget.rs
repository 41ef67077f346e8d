//! From what LLVM says about a function's CPU to a [`Target`].

use super::{Capability::*, Isa, Target, Tuning};

/// LLVM's back ends, as far as they are told apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Architecture {
    X86,
    AArch64,
    Arm,
    RiscV,
    SystemZ,
    PowerPc,
    Wasm,
    Nvptx,
    AmdGpu,
    SpirV,
    Other,
    /// The module names none.
    Unknown,
}

impl Architecture {
    /// The architecture whose intrinsics have this prefix.
    pub fn with_prefix(prefix: &str) -> Architecture {
        match prefix {
            "x86" => Architecture::X86,
            "aarch64" => Architecture::AArch64,
            "arm" => Architecture::Arm,
            "riscv" => Architecture::RiscV,
            "s390" => Architecture::SystemZ,
            "ppc" => Architecture::PowerPc,
            "wasm" => Architecture::Wasm,
            "nvvm" => Architecture::Nvptx,
            "amdgcn" | "r600" => Architecture::AmdGpu,
            "spv" | "spir" => Architecture::SpirV,
            "unknown" => Architecture::Unknown,
            _ => Architecture::Other,
        }
    }

    pub fn is_gpu(self) -> bool {
        matches!(self, Architecture::Nvptx | Architecture::AmdGpu | Architecture::SpirV)
    }
}

/// What LLVM says about a function's CPU.
pub struct Subtarget {
    pub architecture: Architecture,
    pub is_big_endian: bool,
    /// All the enabled features, implied ones included, without their `+`. `strictfp` counts as one.
    pub features: Vec<String>,
    /// The name of the CPU that the code should be fast on.
    pub tuned_for: String,
    /// The widest legal integer, or 32 bits.
    pub word_bits: u32,
    /// The widest legal vector of bytes, or 0. Soft floats, streaming mode and a preferred width all lower it.
    pub legal_vector_bits: u32,
}

impl Subtarget {
    fn has(&self, feature: &str) -> bool {
        self.features.iter().any(|enabled| enabled == feature)
    }

    /// NVIDIA's number for a GPU, such as 90 for `sm_90a`, or 0.
    fn compute_capability(&self) -> u32 {
        let number = |feature: &String| feature.strip_prefix("sm_")?.trim_end_matches(char::is_alphabetic).parse().ok();
        self.features.iter().filter_map(number).max().unwrap_or_default()
    }

    /// The widest vector that is legal, and has the integer operations that recipes count on.
    fn vector_bits(&self) -> Option<u32> {
        let has = |feature| self.has(feature);
        let useful = match self.architecture {
            Architecture::Unknown => return Some(128),
            // Arm keeps NEON's types legal, though such code must leave those registers alone.
            _ if has("soft-float") => return None,
            Architecture::X86 if has("avx512bw") && has("avx512vl") => 512,
            Architecture::X86 if has("avx2") => 256,
            Architecture::X86 if has("sse2") => 128,
            Architecture::AArch64 | Architecture::Arm if has("neon") => 128,
            Architecture::RiscV if has("zve64x") && has("zvl128b") => 128,
            Architecture::SystemZ if has("vector") => 128,
            Architecture::PowerPc if has("power8-vector") => 128,
            Architecture::Wasm if has("simd128") => 128,
            _ => return None,
        };
        Some(useful.min(self.legal_vector_bits)).filter(|&bits| bits > 0)
    }
}

impl Target {
    /// A CPU that is unknown, or unnamed, gets portable recipes only.
    pub fn of(subtarget: &Subtarget) -> Target {
        let (architecture, vector_bits) = (subtarget.architecture, subtarget.vector_bits());
        let (isa, least_vector_bits) = match (architecture, vector_bits) {
            (Architecture::X86, Some(_)) => (Isa::X86, 128),
            (Architecture::AArch64, Some(_)) if !subtarget.is_big_endian => (Isa::Neon, 64),
            (Architecture::Wasm, _) => (Isa::Wasm, vector_bits.unwrap_or(0)),
            _ => (Isa::Generic, 0),
        };
        // GPUs make their 64-bit integers of two registers.
        let word_bits = if architecture.is_gpu() { 32 } else { subtarget.word_bits };
        let tuning = Tuning::of(subtarget);
        let bare = Target {
            architecture,
            isa,
            vector_bits,
            word_bits,
            tuning,
            least_vector_bits,
            features: 0,
            word_features: 0,
        };
        let scalar = bare.with_word_features(subtarget);
        let scalar = Target { word_features: scalar.features, ..scalar };
        if vector_bits.is_some() { scalar.with_vector_features(subtarget) } else { scalar }
    }

    fn with_word_features(self, subtarget: &Subtarget) -> Target {
        let has = |feature| subtarget.has(feature);
        match self.architecture {
            Architecture::X86 => self
                .with(true, &[WordRotate, WordDivide, WordLeadingZeros])
                .with(has("popcnt"), &[WordPopcount])
                .with(has("bmi"), &[WordAndNot])
                .with(has("bmi2") && self.word_bits == 64, &[BitDeposit]),
            Architecture::AArch64 => self
                .with(true, &[WordAndNot, WordRotate, WordDivide, WordLeadingZeros, WordReverse])
                .with(self.isa == Isa::Neon, &[WordPopcount]),
            Architecture::Arm => self.with(true, &[WordAndNot, WordRotate, WordLeadingZeros, WordReverse]),
            Architecture::SystemZ | Architecture::PowerPc | Architecture::Unknown => {
                self.with(true, &[WordAndNot, WordRotate, WordDivide, WordLeadingZeros])
            }
            Architecture::RiscV => self
                .with(has("m"), &[WordDivide])
                .with(has("zbb"), &[WordPopcount, WordMinMax, WordAndNot, WordRotate, WordLeadingZeros])
                .with(!has("unaligned-scalar-mem"), &[BytewiseAccess]),
            Architecture::Wasm => self.with(true, &[WordPopcount, WordRotate, WordDivide, WordLeadingZeros]),
            Architecture::Nvptx | Architecture::AmdGpu | Architecture::SpirV => self
                .with(true, &[WordPopcount, WordMinMax, WordAndNot, WordLeadingZeros])
                .with(self.architecture != Architecture::SpirV, &[WordRotate, WordReverse])
                .with(self.architecture == Architecture::Nvptx, &[BytewiseAccess])
                .with(self.architecture == Architecture::SpirV, &[OpaqueMasks])
                .with_gpu_features(subtarget),
            Architecture::Other => self,
        }
    }

    fn with_gpu_features(self, subtarget: &Subtarget) -> Target {
        let has = |feature| subtarget.has(feature);
        // The difference of equal floats is -0 where they round down.
        let has_floats = !has("strictfp");
        match self.architecture {
            Architecture::Nvptx => {
                let sm = subtarget.compute_capability();
                self.with(true, &[PermuteByNibbles])
                    .with(sm >= 50, &[WordBitSelect, WordTernaryLogic])
                    .with(sm >= 61, &[UnsignedWordDot, SignedWordDot, MixedWordDot])
                    .with(has_floats, &[WordFloats])
                    .with(has_floats && sm >= 53, &[HalfPairs])
                    .with(has_floats && sm >= 80, &[BfloatPairs])
            }
            Architecture::AmdGpu => self
                .with(true, &[WordBitSelect, WordFieldExtract, FastConversion, NibbleDot])
                .with(has("gfx8-insts"), &[PermuteByBytes])
                .with(has("gfx9-insts"), &[WordFusedOr])
                .with(has("vop3p"), &[HalfwordPairs])
                .with(has("bitop3-insts"), &[WordTernaryLogic])
                .with(has("dot7-insts"), &[UnsignedWordDot])
                .with(has("dot1-insts"), &[SignedWordDot])
                .with(has("dot8-insts"), &[SignedWordDot, MixedWordDot])
                .with(has_floats && has("gfx8-insts"), &[WordFloats])
                .with(has_floats && has("vop3p"), &[HalfPairs])
                .with(has_floats && has("bf16-pk-insts"), &[BfloatPairs]),
            _ => self,
        }
    }

    fn with_vector_features(self, subtarget: &Subtarget) -> Target {
        let has = |feature| subtarget.has(feature);
        match (self.isa, self.architecture) {
            (Isa::X86, _) => {
                let avx512 = has("avx512bw") && has("avx512vl");
                self.with(true, &[SignBits, MultiplyAddPairs])
                    .with(has("ssse3"), &[Lookup, MultiplyAddBytes])
                    .with(has("sse4.1"), &[Blend])
                    .with(has("avx2"), &[VariableShift])
                    .with(has("gfni"), &[Affine])
                    .with(avx512, &[BitSelect, MaskRegisters])
                    .with(has("avx512f"), &[Predicates16])
                    .with(has("avx512bw"), &[Predicates64])
                    .with(avx512 && has("avx512vbmi"), &[BytePermute])
                    .with(avx512 && has("avx512bitalg"), &[BytePopcount])
                    .with(avx512 && has("avx512vpopcntdq"), &[ElementPopcount])
                    .with(avx512 && has("avx512vnni") || has("avxvnni") && self.vector_bits < Some(512), &[MixedDot])
            }
            (Isa::Neon, _) => self
                .with(true, &[Lookup, ByteArithmetic, VariableShift, BitSelect, BytePopcount])
                .with(has("dotprod"), &[UniformDot])
                .with(has("i8mm"), &[MixedDot]),
            (Isa::Wasm, _) => self.with(true, &[Lookup, BitSelect, SignBits, MultiplyAddPairs, BytePopcount]),
            (_, Architecture::Unknown) => self,
            // Its vectors of bytes need no alignment.
            (_, Architecture::RiscV) => Target { features: self.features & !(1 << BytewiseAccess as u32), ..self }
                .with(true, &[ByteArithmetic, VariableShift, Predicates16]),
            (Isa::Generic, _) => self.with(true, &[ByteArithmetic, VariableShift, BitSelect, BytePopcount]),
        }
    }
}

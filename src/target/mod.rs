//! What a CPU can do, in the terms that recipes ask about.

mod intrinsic;

pub use intrinsic::TargetIntrinsic;

/// The instruction sets that have recipes and costs of their own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Isa {
    X86,
    /// Little-endian AArch64.
    Neon,
    Wasm,
    /// Anything else, reached through LLVM's generic operations alone.
    Generic,
}

/// An instruction, or a family of them, that not every target has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Capability {
    /// A 16-entry byte table: `pshufb`, `tbl`, `i8x16.swizzle`.
    Lookup,
    /// VBMI: `vpermb`, a lookup that ignores the index's upper bits, and `vpmultishiftqb`.
    BytePermute,
    /// GFNI: any affine map of the bits of a byte.
    Affine,
    /// Shifts and multiplies of byte elements.
    ByteArithmetic,
    /// 32- and 64-bit elements shifted each by its own amount.
    VariableShift,
    /// A bitwise select in one instruction: `bsl`, `vpternlog`, `v128.bitselect`.
    BitSelect,
    /// Elements selected by their mask's top bit: `pblendvb`. It comes with SSE4.1's wider min, max and packs.
    Blend,
    /// The top bit of each element, gathered in an integer: `pmovmskb`, `i8x16.bitmask`.
    SignBits,
    /// Masks live in registers of their own, one bit to a lane.
    MaskRegisters,
    /// Users' intrinsics have mask registers of 16 lanes (AVX-512F), or of 64 (AVX-512BW), even if recipes use none.
    Predicates16,
    Predicates64,
    /// `pmaddubsw`.
    MultiplyAddBytes,
    /// `pmaddwd`, `i32x4.dot_i16x8_s`.
    MultiplyAddPairs,
    /// VNNI's `vpdpbusd`, and `usdot`: unsigned bytes times signed ones.
    MixedDot,
    /// `udot` and `sdot`.
    UniformDot,
    /// The population count of each byte.
    BytePopcount,
    /// The population count of each 32- or 64-bit element.
    ElementPopcount,
    /// The population count of a machine word.
    WordPopcount,
    /// The minimum or the maximum of two machine words, in one instruction.
    WordMinMax,
    /// No vectors, and no words from unaligned addresses: the back end moves those a byte at a time.
    BytewiseAccess,
    /// A mask is a vector of booleans that has no bits: the back end cannot store it, cast it or reduce it.
    OpaqueMasks,
    /// The back end has no saturating shifts, and reverses bits only with an extension.
    FewIntrinsics,
    /// AArch64's `tbl`, in either byte order. LLVM 22 also makes one of a lookup that is spelt lane by lane, and that
    /// one is wrong when it takes eight lanes from a table of sixteen.
    TableIntrinsic,
    /// Fast `pdep` and `pext`.
    BitDeposit,
}

/// A CPU, as far as the choice of carriers and recipes goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Target {
    pub isa: Isa,
    /// The widest vector register, or `None` where carriers are machine words.
    pub vector_bits: Option<u32>,
    pub word_bits: u32,
    capabilities: u32,
}

/// What LLVM says about a function's CPU.
pub struct Machine<'a> {
    pub triple: &'a str,
    pub cpu: &'a str,
    /// All the enabled features, implied ones included, without their `+`.
    pub features: &'a [&'a str],
    /// The function's `prefer-vector-width`.
    pub preferred_vector_bits: Option<u32>,
    /// The function's `min-legal-vector-width`.
    pub required_vector_bits: Option<u32>,
}

impl Target {
    pub fn has(self, capability: Capability) -> bool {
        self.capabilities >> capability as u32 & 1 == 1
    }

    /// The elements in which the back end passes this many narrow lanes: wide enough to fill its smallest vector.
    pub fn promoted_width(self, lanes: u32) -> u32 {
        let smallest = match self.isa {
            Isa::X86 | Isa::Wasm => self.vector_bits.map_or(0, |_| 128),
            Isa::Neon => 64,
            Isa::Generic => 0,
        };
        if lanes > 1 { (smallest / lanes.next_power_of_two()).max(8) } else { 8 }
    }

    /// The target for a machine. One that is unknown, or unnamed, gets portable recipes only.
    pub fn of(machine: &Machine) -> Target {
        use Capability::*;
        let arch = machine.triple.split('-').next().unwrap_or_default();
        let has = |feature: &str| machine.features.contains(&feature);
        let vectors = |present: bool| present.then_some(128);
        // LLVM spells most 64-bit architectures with a 64. GPUs have 64-bit pointers but 32-bit registers.
        let is_gpu = ["nvptx", "amdgcn", "r600", "spir"].iter().any(|name| arch.starts_with(name));
        let is_wide = arch.contains("64") || ["s390x", "sparcv9", "wasm32", "unknown", ""].contains(&arch);
        let word_bits = if is_wide && !is_gpu { 64 } else { 32 };
        let base = |isa: Isa, vector_bits: Option<u32>| Target { isa, vector_bits, word_bits, capabilities: 0 };

        match arch {
            "x86_64" | "x86_64h" | "amd64" | "i386" | "i486" | "i586" | "i686" if has("sse2") && !has("soft-float") => {
                let avx512 = has("avx512bw") && has("avx512vl");
                let vector_bits = match () {
                    () if avx512 && machine.allows_512_bits() => 512,
                    () if has("avx2") => 256,
                    () => 128,
                };
                // AMD ran pdep and pext in microcode before Zen 3.
                let fast_deposit = has("bmi2") && !["bdver4", "znver1", "znver2"].contains(&machine.cpu);
                base(Isa::X86, Some(vector_bits))
                    .with(true, &[SignBits, MultiplyAddPairs])
                    .with(has("popcnt"), &[WordPopcount])
                    .with(has("ssse3"), &[Lookup, MultiplyAddBytes])
                    .with(has("sse4.1"), &[Blend])
                    .with(has("avx2"), &[VariableShift])
                    .with(fast_deposit && word_bits == 64, &[BitDeposit])
                    .with(has("gfni"), &[Affine])
                    .with(avx512, &[BitSelect, MaskRegisters])
                    .with(has("avx512f"), &[Predicates16])
                    .with(has("avx512bw"), &[Predicates64])
                    .with(avx512 && has("avx512vbmi"), &[BytePermute])
                    .with(avx512 && has("avx512bitalg"), &[BytePopcount])
                    .with(avx512 && has("avx512vpopcntdq"), &[ElementPopcount])
                    .with(avx512 && has("avx512vnni") || has("avxvnni") && vector_bits < 512, &[MixedDot])
            }
            "aarch64" | "arm64" | "arm64e" if has("neon") => base(Isa::Neon, Some(128))
                .with(true, &[Lookup, ByteArithmetic, VariableShift, BitSelect, BytePopcount, WordPopcount])
                .with(true, &[TableIntrinsic])
                .with(has("dotprod"), &[UniformDot])
                .with(has("i8mm"), &[MixedDot]),
            "wasm32" | "wasm64" => base(Isa::Wasm, vectors(has("simd128")))
                .with(true, &[WordPopcount])
                .with(has("simd128"), &[Lookup, BitSelect, SignBits, MultiplyAddPairs, BytePopcount]),
            "riscv32" | "riscv64" => base(Isa::Generic, vectors(has("zve64x") && has("zvl128b")))
                .with(true, &[ByteArithmetic, VariableShift])
                .with(has("zbb"), &[WordPopcount, WordMinMax])
                .with(!has("zve64x") && !has("unaligned-scalar-mem"), &[BytewiseAccess]),
            "" | "unknown" => base(Isa::Generic, Some(128)),
            _ if is_gpu => base(Isa::Generic, None)
                .with(true, &[WordPopcount, WordMinMax])
                .with(arch.starts_with("nvptx"), &[BytewiseAccess])
                .with(arch.starts_with("spir"), &[OpaqueMasks, FewIntrinsics]),
            // Arm's NEON, z13's vector facility and POWER8's VSX are alike in these respects.
            _ => base(Isa::Generic, vectors(has("neon") || has("vector") || has("power8-vector")))
                .with(has("neon") || has("vector") || has("power8-vector"), &[BitSelect, BytePopcount])
                .with(has("neon") && (arch.starts_with("aarch64") || arch.starts_with("arm64")), &[TableIntrinsic])
                .with(true, &[ByteArithmetic, VariableShift]),
        }
    }

    /// One target of each kind that recipes tell apart, named as for `--cpu` where there is such a name.
    pub fn representatives() -> Vec<(&'static str, Target)> {
        const SSE4: &str = "sse2 ssse3 sse4.1 popcnt";
        const AVX2: &str = "avx2 bmi2";
        const AVX512: &str = "avx512bw avx512vl";
        const ICELAKE: &str = "gfni avx512vbmi avx512bitalg avx512vpopcntdq avx512vnni";
        let machines: [(&str, &str, &[&str]); 15] = [
            ("x86-64", "x86_64", &["sse2"]),
            ("x86-64-v2", "x86_64", &[SSE4]),
            ("x86-64-v3", "x86_64", &[SSE4, AVX2]),
            ("alderlake", "x86_64", &[SSE4, AVX2, "gfni avxvnni"]),
            ("x86-64-v4", "x86_64", &[SSE4, AVX2, AVX512]),
            ("znver4", "x86_64", &[SSE4, AVX2, AVX512, ICELAKE]),
            ("aarch64", "aarch64", &["neon"]),
            ("neoverse-n1", "aarch64", &["neon dotprod"]),
            ("neoverse-v2", "aarch64", &["neon dotprod i8mm"]),
            ("wasm-simd", "wasm32", &["simd128"]),
            ("z13", "s390x", &["vector"]),
            ("portable", "", &[]),
            ("riscv64", "riscv64", &[]),
            ("nvptx64", "nvptx64", &[]),
            ("spirv64", "spirv64", &[]),
        ];
        let describe = |(name, triple, features): (&'static str, &str, &[&str])| {
            let features: Vec<&str> = features.iter().flat_map(|group| group.split(' ')).collect();
            let machine = Machine {
                triple,
                cpu: name,
                features: &features,
                preferred_vector_bits: None,
                required_vector_bits: None,
            };
            (name, Target::of(&machine))
        };
        machines.map(describe).to_vec()
    }

    fn with(mut self, present: bool, capabilities: &[Capability]) -> Target {
        for &capability in capabilities {
            self.capabilities |= u32::from(present) << capability as u32;
        }
        self
    }
}

impl Machine<'_> {
    /// Whether the x86 back end treats 512-bit vectors as legal. Where it does not, their intrinsics crash it.
    fn allows_512_bits(&self) -> bool {
        let tuned_narrower = ["prefer-128-bit", "prefer-256-bit"].iter().any(|tuning| self.features.contains(tuning));
        let prefers_512 = self.preferred_vector_bits.map_or(!tuned_narrower, |bits| bits >= 512);
        prefers_512 || self.required_vector_bits.is_none_or(|bits| bits > 256)
    }
}

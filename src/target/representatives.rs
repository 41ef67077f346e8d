//! One target of each kind that recipes tell apart, for `verify` and the tests that need no LLVM.

use super::{Architecture, Subtarget, Target};

const SSE4: &str = "sse2 ssse3 sse4.1 popcnt";
const AVX2: &str = "avx2 bmi bmi2";
const AVX512: &str = "avx512bw avx512vl";
const ICELAKE: &str = "gfni avx512vbmi avx512bitalg avx512vpopcntdq avx512vnni";
const GFX9: &str = "gfx8-insts gfx9-insts vop3p dot7-insts";

/// Each with its name, which is as for `--cpu` where there is such a name, and its features.
const CPUS: &[(&str, Architecture, &[&str])] = &[
    ("x86-64", Architecture::X86, &["sse2"]),
    ("x86-64-v2", Architecture::X86, &[SSE4]),
    ("x86-64-v3", Architecture::X86, &[SSE4, AVX2]),
    ("alderlake", Architecture::X86, &[SSE4, AVX2, "gfni avxvnni"]),
    ("x86-64-v4", Architecture::X86, &[SSE4, AVX2, AVX512]),
    ("znver4", Architecture::X86, &[SSE4, AVX2, AVX512, ICELAKE]),
    ("aarch64", Architecture::AArch64, &["neon"]),
    ("neoverse-n1", Architecture::AArch64, &["neon dotprod"]),
    ("neoverse-v2", Architecture::AArch64, &["neon dotprod i8mm"]),
    ("wasm-simd", Architecture::Wasm, &["simd128"]),
    ("z13", Architecture::SystemZ, &["vector"]),
    ("portable", Architecture::Unknown, &[]),
    ("riscv64", Architecture::RiscV, &["m"]),
    ("nvptx64", Architecture::Nvptx, &[]),
    ("sm_80", Architecture::Nvptx, &["sm_80"]),
    ("gfx942", Architecture::AmdGpu, &[GFX9, "dot1-insts"]),
    ("gfx1100", Architecture::AmdGpu, &[GFX9, "dot8-insts"]),
    ("spirv64", Architecture::SpirV, &[]),
];

impl Target {
    pub fn representatives() -> Vec<(&'static str, Target)> {
        let describe = |&(name, architecture, features): &(&'static str, Architecture, &[&str])| {
            let subtarget = Subtarget {
                architecture,
                is_big_endian: architecture == Architecture::SystemZ,
                features: features.iter().flat_map(|group| group.split(' ')).map(str::to_owned).collect(),
                tuned_for: name.to_owned(),
                word_bits: 64,
                legal_vector_bits: 512,
            };
            (name, Target::of(&subtarget))
        };
        let mut targets: Vec<_> = CPUS.iter().map(describe).collect();
        let avx2 = targets.iter().find(|&&(name, _)| name == "x86-64-v3").expect("it is listed").1;
        targets.push(("x86-64-v3 in words", avx2.without_vectors()));
        targets
    }
}

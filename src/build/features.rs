//! How a running program finds out whether it may use a CPU feature.
//!
//! The tables hold each feature whose instructions LLVM uses unasked, under LLVM's name, and the usual ones for which
//! sources have an `#ifdef`.

use super::platform::{Architecture, Platform, System};

/// A question to the CPU or the operating system. The answer is 64 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Probe {
    /// EAX and EBX, or ECX and EDX, with the first in the low half. Zero for a leaf that the CPU lacks.
    Cpuid { leaf: u32, subleaf: u32, pair: Pair },
    /// XCR0: the registers that the operating system saves when it switches threads.
    SavedRegisters,
    /// Linux's `getauxval` of this key.
    AuxiliaryValue(u32),
    /// Windows' `IsProcessorFeaturePresent` of this number, as 0 or 1.
    ProcessorFeature(u32),
    /// Apple's `sysctlbyname` of `hw.optional.arm.FEAT_` and this name, as 0 or 1.
    Sysctl(&'static str),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Pair {
    AB,
    CD,
}

/// Bits that must all be set in a probe's answer.
pub type Test = (Probe, u64);

const EAX: (Pair, u32) = (Pair::AB, 0);
const EBX: (Pair, u32) = (Pair::AB, 32);
const ECX: (Pair, u32) = (Pair::CD, 0);
const EDX: (Pair, u32) = (Pair::CD, 32);

/// A leaf, a subleaf, a register, and the features in it with their bits.
type CpuidRegister = (u32, u32, (Pair, u32), &'static [(&'static str, u32)]);

#[rustfmt::skip]
const X86: [CpuidRegister; 7] = [
    (1, 0, ECX, &[
        ("sse3", 0), ("pclmul", 1), ("ssse3", 9), ("fma", 12), ("cx16", 13), ("sse4.1", 19), ("sse4.2", 20),
        ("crc32", 20), ("movbe", 22), ("popcnt", 23), ("aes", 25), ("avx", 28), ("f16c", 29),
    ]),
    (7, 0, EBX, &[
        ("bmi", 3), ("avx2", 5), ("bmi2", 8), ("avx512f", 16), ("avx512dq", 17), ("adx", 19), ("avx512ifma", 21),
        ("avx512cd", 28), ("sha", 29), ("avx512bw", 30), ("avx512vl", 31),
    ]),
    (7, 0, ECX, &[
        ("avx512vbmi", 1), ("avx512vbmi2", 6), ("gfni", 8), ("vaes", 9), ("vpclmulqdq", 10), ("avx512vnni", 11),
        ("avx512bitalg", 12), ("avx512vpopcntdq", 14),
    ]),
    (7, 0, EDX, &[("avx512vp2intersect", 8), ("avx512fp16", 23)]),
    (7, 1, EAX, &[("avxvnni", 4), ("avx512bf16", 5), ("cmpccxadd", 7), ("avxifma", 23)]),
    (7, 1, EDX, &[("avxvnniint8", 4), ("avxneconvert", 5), ("avxvnniint16", 10), ("avx10.1", 19)]),
    (0x8000_0001, 0, ECX, &[("sahf", 0), ("lzcnt", 5), ("sse4a", 6), ("xop", 11), ("fma4", 16), ("tbm", 21)]),
];

/// The bits of XCR0 for XMM and YMM, and for the mask registers and both extensions to ZMM.
const X86_REGISTERS: [(&str, u64); 2] = [("avx", 0b110), ("avx512f", 0b1110_0000)];

/// AVX10.2 and the parts of APX.
const X86_UNTESTED: [&str; 8] = ["avx10.2", "egpr", "ndd", "push2pop2", "ppx", "ccmp", "nf", "cf"];

const HWCAP: u32 = 16;
const HWCAP2: u32 = 26;

struct ArmFeature {
    name: &'static str,
    /// What `.arch_extension` calls it.
    extension: Option<&'static str>,
    linux: (u32, u64),
    windows: Option<u32>,
    apple: Option<&'static str>,
}

const fn arm(
    name: &'static str,
    extension: Option<&'static str>,
    linux: (u32, u64),
    windows: Option<u32>,
    apple: Option<&'static str>,
) -> ArmFeature {
    ArmFeature { name, extension, linux, windows, apple }
}

const AARCH64: [ArmFeature; 27] = [
    arm("aes", Some("aes"), (HWCAP, 0b11 << 3), Some(30), Some("PMULL")),
    arm("sha2", Some("sha2"), (HWCAP, 0b11 << 5), Some(30), Some("SHA256")),
    arm("crc", Some("crc"), (HWCAP, 1 << 7), Some(31), None),
    arm("lse", Some("lse"), (HWCAP, 1 << 8), Some(34), Some("LSE")),
    arm("fullfp16", Some("fp16"), (HWCAP, 0b11 << 9), Some(67), Some("FP16")),
    arm("rdm", Some("rdma"), (HWCAP, 1 << 12), None, Some("RDM")),
    arm("jsconv", None, (HWCAP, 1 << 13), Some(44), Some("JSCVT")),
    arm("complxnum", None, (HWCAP, 1 << 14), None, Some("FCMA")),
    arm("rcpc", Some("rcpc"), (HWCAP, 1 << 15), Some(45), Some("LRCPC")),
    arm("sha3", Some("sha3"), (HWCAP, 1 << 17), Some(64), Some("SHA3")),
    arm("dotprod", Some("dotprod"), (HWCAP, 1 << 20), Some(43), Some("DotProd")),
    arm("sve", Some("sve"), (HWCAP, 1 << 22), Some(46), None),
    arm("fp16fml", Some("fp16fml"), (HWCAP, 1 << 23), None, Some("FHM")),
    arm("lse2", None, (HWCAP, 1 << 25), Some(62), Some("LSE2")),
    arm("rcpc-immo", None, (HWCAP, 1 << 26), None, Some("LRCPC2")),
    arm("sve2", Some("sve2"), (HWCAP2, 1 << 1), Some(47), None),
    arm("sve-bitperm", Some("sve2-bitperm"), (HWCAP2, 1 << 4), Some(51), None),
    arm("fptoint", None, (HWCAP2, 1 << 8), None, Some("FRINTTS")),
    arm("i8mm", Some("i8mm"), (HWCAP2, 1 << 13), Some(66), Some("I8MM")),
    arm("bf16", Some("bf16"), (HWCAP2, 1 << 14), Some(68), Some("BF16")),
    arm("sme", Some("sme"), (HWCAP2, 1 << 23), Some(70), Some("SME")),
    arm("cssc", Some("cssc"), (HWCAP2, 1 << 34), None, None),
    arm("sve2p1", Some("sve2p1"), (HWCAP2, 1 << 36), Some(48), None),
    arm("mops", Some("mops"), (HWCAP2, 1 << 43), None, None),
    arm("rcpc3", Some("rcpc3"), (HWCAP2, 1 << 46), None, None),
    arm("lse128", Some("lse128"), (HWCAP2, 1 << 47), None, None),
    arm("faminmax", Some("faminmax"), (HWCAP2, 1 << 50), None, None),
];

const AARCH64_UNTESTED: [&str; 5] = ["cmpbr", "cpa", "fprcvt", "sve-b16b16", "sve2p2"];

/// Whether code that is built with this feature needs a CPU that has it. Others are for tuning, or are never used.
pub fn matters(architecture: Architecture, feature: &str) -> bool {
    match architecture {
        Architecture::X86 => !x86_tests(feature).is_empty() || X86_UNTESTED.contains(&feature),
        Architecture::AArch64 => arm_feature(feature).is_some() || AARCH64_UNTESTED.contains(&feature),
    }
}

/// The tests that show a feature to be usable. Empty if there is no way to tell on this platform.
pub fn tests(platform: &Platform, feature: &str) -> Vec<Test> {
    if platform.architecture == Architecture::X86 {
        return x86_tests(feature);
    }
    let test = arm_feature(feature).and_then(|feature| match platform.system {
        System::Linux => Some((Probe::AuxiliaryValue(feature.linux.0), feature.linux.1)),
        System::Windows => Some((Probe::ProcessorFeature(feature.windows?), 1)),
        System::Apple => Some((Probe::Sysctl(feature.apple?), 1)),
        System::Other => None,
    });
    test.into_iter().collect()
}

/// The name under which an assembler for AArch64 accepts a feature's instructions.
pub fn arm_extension(feature: &str) -> Option<&'static str> {
    arm_feature(feature)?.extension
}

fn arm_feature(name: &str) -> Option<&'static ArmFeature> {
    AARCH64.iter().find(|feature| feature.name == name)
}

fn x86_tests(feature: &str) -> Vec<Test> {
    let of_cpu = X86.iter().filter_map(|&(leaf, subleaf, (pair, first_bit), features)| {
        let (_, bit) = features.iter().find(|(name, _)| *name == feature)?;
        Some((Probe::Cpuid { leaf, subleaf, pair }, 1 << (first_bit + bit)))
    });
    let of_system = X86_REGISTERS.iter().filter(|(name, _)| *name == feature);
    of_cpu.chain(of_system.map(|&(_, bits)| (Probe::SavedRegisters, bits))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::llvm::{self, subtarget};

    #[test]
    fn llvm_knows_every_feature() {
        llvm::register_targets();
        let x86 = X86.iter().flat_map(|register| register.3).map(|(name, _)| *name).chain(X86_UNTESTED);
        let arm = AARCH64.iter().map(|feature| feature.name).chain(AARCH64_UNTESTED);
        for (triple, name) in x86.map(|name| ("x86_64", name)).chain(arm.map(|name| ("aarch64", name))) {
            assert!(subtarget::enabled_features(triple, "", &format!("+{name}")).contains(&name.to_owned()), "{name}");
        }
    }
}

//! What is fast on a CPU. Tuning never decides what is legal.

use super::{Architecture, Capability, MachineOp, Subtarget, prices::Family};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Tuning {
    family: Family,
    /// AMD ran `pdep` and `pext` in microcode before Zen 3, at up to 300 cycles each.
    has_slow_deposit: bool,
}

impl Tuning {
    pub(super) fn of(subtarget: &Subtarget) -> Tuning {
        let cpu = subtarget.tuned_for.as_str();
        let family = match subtarget.architecture {
            Architecture::X86 if cpu.starts_with("znver") => Family::Zen,
            Architecture::X86 => Family::Core,
            Architecture::AArch64 => Family::Neoverse,
            _ => Family::Portable,
        };
        Tuning { family, has_slow_deposit: matches!(cpu, "bdver4" | "znver1" | "znver2") }
    }

    /// What a machine operation costs on a word of `bits`, in simple instructions.
    pub fn price(self, op: MachineOp, bits: u32) -> f32 {
        /// Work on 512 bits gets two of Intel's three vector ports, and takes two turns on Zen 4.
        const WIDEST: f32 = 1.5;
        op.price(self.family) * if bits == 512 { WIDEST } else { 1.0 }
    }

    /// Whether an instruction is so slow that recipes should do without it.
    pub(super) fn avoids(self, capability: Capability) -> bool {
        capability == Capability::BitDeposit && self.has_slow_deposit
    }
}

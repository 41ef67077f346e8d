//! How many instructions selected code takes, its constants included. That decides for code outside loops.

use super::{Instruction, Selection};
use crate::{
    recipe::carrier::{Code, WordType, read_bits},
    target::{Architecture, Capability, MachineOp},
};

impl Selection {
    pub fn size(&self, instruction: &Instruction) -> f32 {
        let kind = instruction.node.kind;
        if let Code::Constant(bytes) = &instruction.node.code {
            return if kind.is_vector {
                self.vector_constant(bytes)
            } else {
                self.word_constant(read_bits(bytes, 0, kind.bits), kind)
            };
        }
        let size = |&(count, op): &(u32, MachineOp)| {
            count as f32
                * match op {
                    MachineOp::Rename => 0.0,
                    MachineOp::Move => 0.5,
                    // x86's integer instructions overwrite an operand, which often needs a copy.
                    MachineOp::Word if self.target.architecture == Architecture::X86 => 1.25,
                    _ if kind.is_vector => self.vector_overhead(),
                    _ => 1.0,
                }
        };
        instruction.machine_ops.iter().map(size).sum()
    }

    /// A load of `bytes`, in as many pieces as they and their alignment need.
    pub fn load_size(&self, kind: WordType, bytes: u32, alignment: u32) -> f32 {
        let pieces = self.pieces(bytes, alignment);
        (3.0 * pieces - 2.0) * self.partial_overhead(kind, bytes)
    }

    pub fn store_size(&self, kind: WordType, bytes: u32, alignment: u32) -> f32 {
        let pieces = self.pieces(bytes, alignment);
        (2.0 * pieces - 1.0) * self.partial_overhead(kind, bytes.min(kind.bytes()))
    }

    fn pieces(&self, bytes: u32, alignment: u32) -> f32 {
        let largest = if self.target.has(Capability::BytewiseAccess) { alignment.min(8) } else { 64 };
        (bytes / largest + (bytes % largest).count_ones()) as f32
    }

    /// RISC-V sets the size of its elements by an instruction of its own, and has few immediates.
    fn vector_overhead(&self) -> f32 {
        if self.target.architecture == Architecture::RiscV { 1.7 } else { 1.0 }
    }

    /// Part of a vector is moved through an integer or by a lane, and the rest is cleared.
    fn partial_overhead(&self, kind: WordType, bytes: u32) -> f32 {
        match self.target.architecture {
            _ if !kind.is_vector || bytes == kind.bytes() => 1.0,
            Architecture::X86 => {
                if bytes < 4 {
                    2.0
                } else {
                    1.0
                }
            }
            Architecture::AArch64 => {
                if bytes < 8 {
                    3.0
                } else {
                    1.0
                }
            }
            _ => 4.0,
        }
    }

    fn vector_constant(&self, bytes: &[u8]) -> f32 {
        let is_splat = bytes.iter().all(|&byte| byte == bytes[0]);
        match self.target.architecture {
            // Most are operands in memory.
            Architecture::X86 => 0.4,
            _ if is_splat => 1.0,
            _ => 2.0 * self.vector_overhead(),
        }
    }

    fn word_constant(&self, value: u64, kind: WordType) -> f32 {
        let signed = if kind.bits == 32 { i64::from(value as i32) } else { value as i64 };
        let fits = |bits: u32| (-1 << (bits - 1)..1 << (bits - 1)).contains(&signed);
        match self.target.architecture {
            _ if fits(12) => 0.0,
            Architecture::X86 => {
                if fits(32) {
                    0.0
                } else {
                    1.0
                }
            }
            Architecture::AArch64 if is_bitmask_immediate(value, kind.bits) => 0.0,
            Architecture::AArch64 => {
                (0..kind.bits / 16).filter(|part| value >> (16 * part) & 0xFFFF != 0).count() as f32
            }
            _ if fits(32) => 2.0,
            _ => 4.0,
        }
    }
}

/// Whether a word repeats one rotated run of ones, as the immediates of AArch64's logic do.
fn is_bitmask_immediate(value: u64, bits: u32) -> bool {
    let value = if bits == 32 { value << 32 | value } else { value };
    let period = [2, 4, 8, 16, 32].into_iter().find(|&period| value.rotate_left(period) == value).unwrap_or(64);
    (value ^ value.rotate_left(1)).count_ones() == 2 * 64 / period
}

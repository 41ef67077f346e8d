//! What lowering knows about a CPU. That is three separate things:
//!
//! - its *features*: the registers that are legal, and each [`Capability`];
//! - its [`Tuning`]: what those cost, and which are better avoided;
//! - the bugs of LLVM's back end for it, each of which has a [`Workaround`].

mod capability;
mod intrinsic;
mod prices;
mod representatives;
mod subtarget;
mod tuning;
mod workaround;

pub use capability::Capability;
pub use intrinsic::TargetIntrinsic;
pub use prices::MachineOp;
pub use subtarget::{Architecture, Subtarget};
pub use tuning::Tuning;
pub use workaround::Workaround;

/// The instruction sets that have recipes of their own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Isa {
    X86,
    /// Little-endian AArch64.
    Neon,
    Wasm,
    /// Anything else, reached through LLVM's generic operations alone.
    Generic,
}

/// A CPU, as far as the choice of carriers and recipes goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Target {
    pub architecture: Architecture,
    pub isa: Isa,
    /// The widest vector register, or `None` where carriers are machine words.
    pub vector_bits: Option<u32>,
    pub word_bits: u32,
    pub tuning: Tuning,
    /// The smallest vector in which the back end passes lanes, or 0 if it passes each on its own.
    least_vector_bits: u32,
    /// One bit for each [`Capability`].
    features: u64,
    /// Those of them that need no vector register.
    word_features: u64,
}

impl Target {
    /// Whether the CPU has an instruction, and it is worth using.
    pub fn has(self, capability: Capability) -> bool {
        self.features >> capability as u32 & 1 == 1 && !self.tuning.avoids(capability)
    }

    /// Whether it can take any four bytes of two machine words in one instruction.
    pub fn permutes_words(self) -> bool {
        self.has(Capability::PermuteByNibbles) || self.has(Capability::PermuteByBytes)
    }

    /// Whether it has some dot product of the bytes of machine words.
    pub fn has_word_dots(self) -> bool {
        self.has(Capability::UnsignedWordDot) || self.has(Capability::SignedWordDot)
    }

    /// Whether its instructions make partial sums of several lanes at once.
    pub fn adds_in_parts(self) -> bool {
        self.vector_bits.is_some() || self.has_word_dots()
    }

    /// The same CPU, for code that keeps to its integer registers.
    pub fn without_vectors(self) -> Target {
        let isa = if self.isa == Isa::Wasm { Isa::Wasm } else { Isa::Generic };
        Target { isa, vector_bits: None, features: self.word_features, ..self }
    }

    /// The elements in which the back end passes this many narrow lanes: wide enough to fill its smallest vector.
    pub fn promoted_width(self, lanes: u32) -> u32 {
        if lanes > 1 { (self.least_vector_bits / lanes.next_power_of_two()).max(8) } else { 8 }
    }

    fn with(mut self, present: bool, capabilities: &[Capability]) -> Target {
        for &capability in capabilities {
            self.features |= u64::from(present) << capability as u32;
        }
        self
    }
}

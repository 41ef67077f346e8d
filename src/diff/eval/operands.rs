//! What the meaning of an operation is stated in terms of.

use dashu_int::IBig;

use crate::llvm::inspect::PoisonFlags;

/// The result for one lane, or `None` for poison.
pub type Meaning = fn(&Operands) -> Option<IBig>;

/// The integers from `least` to `greatest`.
pub struct Range {
    pub least: IBig,
    pub greatest: IBig,
}

impl Range {
    pub fn holds(&self, value: &IBig) -> bool {
        self.least <= *value && *value <= self.greatest
    }

    pub fn clamp(&self, value: IBig) -> Option<IBig> {
        Some(value.clamp(self.least.clone(), self.greatest.clone()))
    }
}

/// An integer type, and what it can hold when read either way.
pub struct Width {
    pub bits: usize,
    pub unsigned: Range,
    pub signed: Range,
}

impl Width {
    pub fn new(bits: usize) -> Width {
        let half = IBig::ONE << (bits - 1);
        let unsigned = Range { least: IBig::ZERO, greatest: (IBig::ONE << bits) - 1 };
        Width { bits, unsigned, signed: Range { least: -&half, greatest: half - 1 } }
    }

    pub fn wrap(&self, value: IBig) -> IBig {
        value & &self.unsigned.greatest
    }

    pub fn as_signed(&self, bits: &IBig) -> IBig {
        if *bits > self.signed.greatest { bits - &self.unsigned.greatest - IBig::ONE } else { bits.clone() }
    }
}

/// What a meaning may ask of its operation.
pub struct Signature {
    pub from: Width,
    pub to: Width,
    pub flags: PoisonFlags,
}

/// The operands of one lane. Those that an operation lacks are zero.
pub struct Operands<'a> {
    pub bits: [&'a IBig; 3],
    pub signature: &'a Signature,
}

impl Operands<'_> {
    /// An operand, read as unsigned.
    pub fn u(&self, operand: usize) -> &IBig {
        self.bits[operand]
    }

    /// An operand, read as signed.
    pub fn s(&self, operand: usize) -> IBig {
        self.from().as_signed(self.u(operand))
    }

    /// The width of the first operand.
    pub fn from(&self) -> &Width {
        &self.signature.from
    }

    /// The width of the result.
    pub fn to(&self) -> &Width {
        &self.signature.to
    }

    pub fn flags(&self) -> PoisonFlags {
        self.signature.flags
    }
}

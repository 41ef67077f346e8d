//! The operations of the carrier graph. None makes poison; `evaluate` is their definition.

use std::rc::Rc;

use super::WordType;
use crate::lane::{Float, Op, Predicate, Signedness};

/// What a node does. `element` is always 8, 16, 32 or 64 bits; an integer word is a single element.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Code {
    /// These bytes, least significant first.
    Constant(Rc<[u8]>),
    /// A word that the graph's user supplies: a recipe's operand, or a phi.
    Input(u32),
    /// Some bytes of a source that the graph's user supplies, zero-extended. A smaller read of them costs no more.
    Read {
        source: u32,
        offset: u32,
        bytes: u32,
    },
    And,
    Or,
    Xor,
    /// `mask, yes, no`: each bit from `yes` where `mask` has a one.
    Blend,
    /// One of LLVM's operations on each element. Its operands must keep it defined.
    Each {
        op: Op,
        element: u32,
    },
    /// All ones in each element where the relation holds.
    Compare {
        predicate: Predicate,
        element: u32,
    },
    /// `mask, yes, no`: each element from `yes` where the top bit of `mask`'s is set.
    Select {
        element: u32,
    },
    /// Elements of two vectors of one kind, which are numbered through from the first.
    Shuffle {
        element: u32,
        mask: Rc<[u16]>,
    },
    /// Truncates or extends each element, so that the word shrinks or grows.
    Resize {
        from: u32,
        to: u32,
        signedness: Signedness,
    },
    /// The low bits of an integer, in every element of a vector.
    Broadcast {
        element: u32,
    },
    /// One element of a vector, zero-extended.
    Extract {
        element: u32,
        index: u32,
    },
    /// `vector, integer`: the vector with one element replaced by the integer's low bits.
    Insert {
        element: u32,
        index: u32,
    },
    /// `index, vectors...`: that element of the joined vectors, zero-extended; any value if there is none.
    Pick {
        element: u32,
    },
    /// All elements of a vector combined, zero-extended.
    Reduce {
        op: Op,
        element: u32,
    },
    /// 1 if any bit of the word is set, else 0.
    AnySet,
    /// The top bit of each element of a vector, in an integer.
    SignBits {
        element: u32,
    },
    /// All ones in each element whose bit is set in an integer.
    FromBits {
        element: u32,
    },
    Special(Special),
    /// The same bits, behind which the simplifier does not look.
    Opaque,

    // Recipes add none of the rest: instruction selection fuses them from those above.
    /// `a & !b`.
    AndNot,
    /// An integer rotated left.
    Rotate {
        amount: u32,
    },
    /// The low byte of an integer that was read from memory, extended by its sign.
    ExtendByte,
    /// The low `bytes` of a word that was read from memory, all over a vector.
    Repeat {
        bytes: u32,
    },
}

/// An instruction that only some targets have. Operands and result are of one kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Special {
    /// Each byte replaced by its entry in the table; by any value if it is 16 or more.
    Lookup([u8; 16]),
    /// Each byte replaced by the entry for its low four bits.
    LookupLow([u8; 16]),
    /// `indices, table`: each byte replaced by the one that its low four bits name in the table's own 128-bit block, or
    /// by zero if its top bit is set.
    LookupInBlock,
    /// `indices, tables...`: each byte replaced by that byte of the joined tables, or by zero past their end.
    LookupJoined { tables: u32 },
    /// `indices, tables...`: each element replaced by that element of the joined tables, modulo their count.
    Permute { element: u32, tables: u32 },
    /// Each byte replaced by `offset` xor the `columns` of its set bits.
    Affine { columns: [u8; 8], offset: u8 },
    /// `offsets, data`: each byte is the eight bits at its offset, modulo 64, in its own 64-bit element of `data`.
    MultiShift,
    /// In each 64-bit element, the sum of the absolute differences of its unsigned bytes.
    SumDistances,
    /// `bytes, signs`: each byte times the sign of the other's, which is -1, 0 or 1. It wraps.
    ApplySign,
    /// `unsigned, signed`: in each 16-bit element, the sum of its two byte products, with signed saturation.
    MultiplyAddBytes,
    /// In each 32-bit element, the sum of its two signed 16-bit products.
    MultiplyAddPairs,
    /// In each 16-bit element, the high half of the unsigned product.
    MultiplyHigh,
    /// The exact products of one half of the operands' elements, in elements of twice `element` bits.
    MultiplyWide { element: u32, signedness: Signedness, half: Half },
    /// `sums, a, b`: each 32-bit element of `sums` plus its four byte products. A GPU does it on one integer.
    Dot { a: Signedness, b: Signedness },
    /// In each element of twice `element` bits, the sum of its halves.
    AddPairs { element: u32, signedness: Signedness },
    /// In each 128-bit block, the wrapping sums of neighbouring elements of the first operand and then the second.
    AddNeighbours { element: u32 },
    /// In each 128-bit block, the signed elements of the first operand and then the second, saturated to half size.
    Pack { element: u32, to: Signedness },
    /// `bits, mask`, as integers: the low bits moved up to the mask's ones.
    Deposit,
    /// `bits, mask`, as integers: the bits at the mask's ones moved down together.
    Compress,
    /// `low, high, selectors`, as 32-bit integers. The low three bits of each of the four lowest nibbles of `selectors`
    /// name a byte of the other two. The nibble's top bit asks for copies of that byte's sign instead.
    PermuteByNibbles,
    /// `low, high, selectors`, as 32-bit integers. Each byte of `selectors` names a byte of the other two. 8 to 11 give
    /// copies of the sign of each halfword, 12 gives zeros, and the rest give ones.
    PermuteByBytes,
    /// `sum, a, b`, as 32-bit integers: the sum plus the eight products of nibbles.
    DotNibbles { a: Signedness, b: Signedness },
    /// An operation on each 16-bit half of 32-bit integers. It is one that every operand leaves defined.
    Halfwords(Op),
    /// The difference of each two floats in 32-bit integers. It is any value unless they are positive and normal, have
    /// the same exponent, and leave zero or a normal number. So it is exact.
    FloatDifference(Float),
    /// A signed 32-bit integer as a float. It is any value unless the integer fits 16 bits.
    ToFloat,
}

/// The less or the more significant half of a word.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Half {
    Low,
    High,
}

impl Special {
    /// How many operands it takes.
    pub fn arity(self) -> usize {
        match self {
            Special::Lookup(_) | Special::LookupLow(_) | Special::Affine { .. } | Special::AddPairs { .. } => 1,
            Special::LookupJoined { tables } | Special::Permute { tables, .. } => 1 + tables as usize,
            Special::ToFloat => 1,
            Special::Dot { .. } | Special::DotNibbles { .. } => 3,
            Special::PermuteByNibbles | Special::PermuteByBytes => 3,
            _ => 2,
        }
    }

    /// Whether some target could have it for words of `kind`.
    pub fn suits(self, kind: WordType) -> bool {
        use Special::*;
        let (is_vector, is_gpu_word) = (kind.is_vector && kind.bits >= 128, kind == WordType::scalar(32));
        match self {
            Deposit | Compress => !kind.is_vector,
            PermuteByNibbles | PermuteByBytes | DotNibbles { .. } | Halfwords(_) => is_gpu_word,
            FloatDifference(_) | ToFloat => is_gpu_word,
            Dot { .. } => is_vector || is_gpu_word,
            _ => is_vector,
        }
    }
}

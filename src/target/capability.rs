//! The features of a CPU, in the terms that recipes ask about.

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
    /// The back end has mask registers of 16 lanes (AVX-512F, RISC-V), or of 64 (AVX-512BW), even if recipes use none.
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
    /// `pdep` and `pext`.
    BitDeposit,
    /// `a & !b` of machine words, in one instruction.
    WordAndNot,
    /// The rotation of a machine word, in one instruction.
    WordRotate,
    /// The count of a machine word's leading or trailing zeros, in an instruction or two.
    WordLeadingZeros,
    /// The reversal of a machine word's bits.
    WordReverse,
    /// The division of machine words, without a call.
    WordDivide,
    /// A bitwise select of machine words, in one instruction: `v_bfi_b32`, `lop3`.
    WordBitSelect,
    /// Any logic on three machine words, in one instruction: `lop3`, `v_bitop3_b32`.
    WordTernaryLogic,
    /// An or of machine words that takes in an and, an or or a left shift: `v_and_or_b32`, `v_or3_b32`, `v_lshl_or_b32`.
    WordFusedOr,
    /// A field of a machine word, extended either way, in one instruction: `v_bfe_u32`, `v_bfe_i32`.
    WordFieldExtract,
    /// Any four bytes of two machine words, each named by a nibble: `prmt`.
    PermuteByNibbles,
    /// The same, with each named by a byte: `v_perm_b32`.
    PermuteByBytes,
    /// A machine word plus the products of the bytes of two others, both read as unsigned: `dp4a`, `v_dot4`.
    UnsignedWordDot,
    /// The same with both read as signed.
    SignedWordDot,
    /// The same with one of each.
    MixedWordDot,
    /// Those dot products take nibbles too: `v_dot8`.
    NibbleDot,
    /// Sums, products and extremes of the two 16-bit integers in a machine word: `v_pk_add_u16` and its like.
    HalfwordPairs,
    /// Machine words are floats too, with no move between registers.
    WordFloats,
    /// An integer becomes a float as fast as two are added.
    FastConversion,
    /// Arithmetic on the two halves in a machine word: `sub.f16x2`, `v_pk_add_f16`.
    HalfPairs,
    /// The same for bfloats.
    BfloatPairs,
}

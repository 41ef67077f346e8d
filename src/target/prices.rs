//! What machine operations cost on each family of CPU. LLVM's own model prices a `<32 x i4>` add at 1.
//!
//! The unit is one simple instruction. Four fifths of a price are its micro-operations, and one fifth is how long it
//! holds its ports, which settles ties. `scripts/check-prices` holds this table to llvm-mca.

/// The columns of the table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Family {
    /// Intel's, and any x86 that is not named.
    Core,
    Zen,
    /// Any AArch64.
    Neoverse,
    /// All others, for which there is no model to check against.
    Portable,
}

macro_rules! prices {
    ($($(#[$doc:meta])* $op:ident = $prices:expr,)*) => {
        /// A class of machine instructions that cost the same.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum MachineOp {
            $($(#[$doc])* $op,)*
        }

        impl MachineOp {
            pub(super) fn price(self, family: Family) -> f32 {
                let prices: [f32; 4] = match self {
                    $(MachineOp::$op => $prices,)*
                };
                prices[family as usize]
            }
        }
    };
}

prices! {
    /// Logic, an add, a compare or a minimum of vectors.
    Simple = [1.0, 1.0, 1.0, 1.0],
    /// A bitwise select. It overwrites an operand, which may first need a copy.
    BitSelect = [1.05, 1.05, 1.05, 1.05],
    /// A select by each element's top bit.
    SignSelect = [1.7, 1.2, 1.0, 1.0],
    /// A compare into a mask register.
    MaskCompare = [1.3, 1.0, 1.0, 1.0],
    Shift = [1.1, 1.2, 1.1, 1.1],
    /// Of bytes or of 16-bit elements, with or without adding the products.
    Multiply = [1.1, 1.2, 1.1, 1.1],
    Multiply32 = [2.0, 1.2, 1.5, 1.1],
    /// A move of bytes within 128-bit blocks, by a mask or by indices.
    Shuffle = [1.1, 1.3, 1.1, 1.1],
    /// A move across 128-bit blocks.
    Permute = [1.6, 1.6, 1.1, 1.1],
    Permute16 = [2.6, 1.6, 1.1, 1.1],
    /// All the elements of a vector combined by one instruction.
    Across = [1.6, 1.6, 1.4, 1.6],
    /// A move between the integer and the vector unit.
    Transfer = [1.6, 1.6, 1.6, 1.6],
    /// Logic, an add or a shift of machine words.
    Word = [1.0, 1.0, 1.0, 1.0],
    WordMultiply = [1.15, 1.3, 1.1, 1.1],
    WordDivide = [5.0, 9.0, 5.0, 5.0],
    Deposit = [1.6, 1.6, 1.6, 1.6],
    /// An integer to a float on an NVIDIA GPU, which does a quarter as many of those in a cycle as of logic.
    SlowConversion = [4.0, 4.0, 4.0, 4.0],
    /// It often folds into its user, and has ports of its own.
    Load = [0.4, 0.4, 0.4, 0.4],
    /// A move or a clearing that about half the time folds into a neighbour.
    Move = [0.5, 0.5, 0.5, 0.5],
    /// A truncation or an extension of an integer, which mostly takes no instruction.
    Rename = [0.1, 0.1, 0.1, 0.1],
}

//! Which lane widths are packed. Every stage asks here.

use std::ops::RangeInclusive;

/// The widths that are packed wherever they occur.
pub const NARROW_WIDTHS: RangeInclusive<u32> = 1..=7;

/// The widest lanes that are packed.
pub const MAX_PACKED_WIDTH: u32 = 31;

/// The most lanes that a vector may have and be lowered.
pub const MAX_LANES: u32 = 65_536;

/// How the pass treats vectors of one lane width.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Packing {
    /// 8, 16, and 32 bits or more. These are lowered only where they lead from or to packed lanes.
    Ordinary,
    /// 9 to 31 bits, but for 16. LLVM's vectorizers make such lanes from ordinary code, and keep each in an element of
    /// its own. So they count as packed only where their bits lie side by side: in memory, or in a bitcast.
    Wide,
    /// One bit. A mask from an ordinary compare is left alone, and bits from memory or from an integer are packed.
    Mask,
    /// 2 to 7 bits, which are always lowered.
    Fields,
}

impl Packing {
    pub fn of(width: u32) -> Packing {
        match width {
            1 => Packing::Mask,
            _ if NARROW_WIDTHS.contains(&width) => Packing::Fields,
            _ if width <= MAX_PACKED_WIDTH && !width.is_power_of_two() => Packing::Wide,
            _ => Packing::Ordinary,
        }
    }

    /// Whether a lane is smaller than a byte.
    pub fn is_narrow(self) -> bool {
        matches!(self, Packing::Mask | Packing::Fields)
    }
}

//! The source's view of a vector: its shape, the operations on its lanes, and what they mean.

mod bitmap;
mod float;
mod meaning;
mod op;
mod policy;

pub use bitmap::{Address, BitMap, IndexMap};
pub use float::Float;
pub use op::{Op, Predicate};
pub use policy::{MAX_LANES, NARROW_WIDTHS, Packing};

use std::fmt;

/// A vector of `lanes` integers of `width` bits, or a scalar.
///
/// Lanes are numbered by significance: lane 0 is the lowest field of the vector bitcast to an integer. That is LLVM's
/// own order on little-endian targets and its reverse on big-endian ones, so only `pass` thinks about byte order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Shape {
    /// Zero for a scalar.
    pub lanes: u32,
    pub width: u32,
}

impl Shape {
    pub const fn new(lanes: u32, width: u32) -> Shape {
        Shape { lanes, width }
    }

    pub const fn scalar(width: u32) -> Shape {
        Shape { lanes: 0, width }
    }

    pub fn is_scalar(self) -> bool {
        self.lanes == 0
    }

    pub fn packing(self) -> Packing {
        if self.is_scalar() { Packing::Ordinary } else { Packing::of(self.width) }
    }

    pub fn is_narrow(self) -> bool {
        self.packing().is_narrow()
    }

    pub fn with_width(self, width: u32) -> Shape {
        Shape { width, ..self }
    }

    pub fn bits(self) -> u32 {
        self.lanes.max(1) * self.width
    }

    /// How many bytes a load or store touches.
    pub fn bytes(self) -> u32 {
        self.bits().div_ceil(8)
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self.lanes {
            0 => write!(formatter, "i{}", self.width),
            lanes => write!(formatter, "<{lanes} x i{}>", self.width),
        }
    }
}

/// Whether bits are read as a natural number or in two's complement.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Signedness {
    Unsigned,
    Signed,
}

impl Signedness {
    /// The number that the low `width` bits stand for.
    pub fn read(self, bits: u64, width: u32) -> i128 {
        match self {
            Signedness::Unsigned => (bits & ones(width)).into(),
            Signedness::Signed => ((bits << (64 - width)) as i64 >> (64 - width)).into(),
        }
    }

    /// The least and greatest numbers that `width` bits hold.
    pub fn limits(self, width: u32) -> (i128, i128) {
        match self {
            Signedness::Unsigned => (0, (1 << width) - 1),
            Signedness::Signed => (-(1 << (width - 1)), (1 << (width - 1)) - 1),
        }
    }
}

/// A number whose low `count` bits are set.
pub const fn ones(count: u32) -> u64 {
    if count >= 64 { u64::MAX } else { (1 << count) - 1 }
}

/// The width of the smallest machine integer that holds `bits`: 8, 16, 32, and so on.
pub fn container(bits: u32) -> u32 {
    bits.next_power_of_two().max(8)
}

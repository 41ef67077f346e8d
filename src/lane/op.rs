//! The lane-wise operations.

use std::fmt;

use super::Signedness;

/// A relation between two lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Predicate {
    Eq,
    Ne,
    Ult,
    Ule,
    Ugt,
    Uge,
    Slt,
    Sle,
    Sgt,
    Sge,
}

use Predicate::*;

const SIGNED_ORDERS: [(Predicate, Predicate); 4] = [(Ult, Slt), (Ule, Sle), (Ugt, Sgt), (Uge, Sge)];

impl Predicate {
    pub const ALL: [Predicate; 10] = [Eq, Ne, Ult, Ule, Ugt, Uge, Slt, Sle, Sgt, Sge];

    /// The relation that holds with the operands exchanged.
    pub fn swapped(self) -> Predicate {
        self.partner(&[(Ult, Ugt), (Ule, Uge), (Slt, Sgt), (Sle, Sge)])
    }

    /// The relation that holds just where this one does not.
    pub fn inverted(self) -> Predicate {
        self.partner(&[(Eq, Ne), (Ult, Uge), (Ule, Ugt), (Slt, Sge), (Sle, Sgt)])
    }

    /// The same order between signed numbers.
    pub fn signed(self) -> Predicate {
        if self.is_signed() { self } else { self.partner(&SIGNED_ORDERS) }
    }

    /// The same order between unsigned numbers.
    pub fn unsigned(self) -> Predicate {
        if self.is_signed() { self.partner(&SIGNED_ORDERS) } else { self }
    }

    pub fn is_signed(self) -> bool {
        matches!(self, Slt | Sle | Sgt | Sge)
    }

    fn partner(self, pairs: &[(Predicate, Predicate)]) -> Predicate {
        let mut both_ways = pairs.iter().flat_map(|&(one, other)| [(one, other), (other, one)]);
        both_ways.find(|&(from, _)| from == self).map_or(self, |(_, to)| to)
    }
}

/// Declares [`Op`] with each variant's name and operand count, so that no list of operations can miss one.
macro_rules! operations {
    ($($(#[$doc:meta])* $variant:ident $name:literal $arity:literal,)*) => {
        /// An operation that computes each lane of its result from the same lane of its operands.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Op {
            $($(#[$doc])* $variant,)*
            /// Gives a mask: a vector of `i1`.
            Compare(Predicate),
        }

        impl Op {
            pub fn all() -> impl Iterator<Item = Op> {
                [$(Op::$variant),*].into_iter().chain(Predicate::ALL.map(Op::Compare))
            }

            /// The name of LLVM's instruction or intrinsic, where it has one.
            pub fn name(self) -> &'static str {
                match self {
                    $(Op::$variant => $name,)*
                    Op::Compare(_) => "icmp",
                }
            }

            pub fn arity(self) -> usize {
                match self {
                    $(Op::$variant => $arity,)*
                    Op::Compare(_) => 2,
                }
            }
        }
    };
}

operations! {
    And "and" 2,
    Or "or" 2,
    Xor "xor" 2,
    Add "add" 2,
    Sub "sub" 2,
    Mul "mul" 2,
    UDiv "udiv" 2,
    SDiv "sdiv" 2,
    URem "urem" 2,
    SRem "srem" 2,
    Shl "shl" 2,
    LShr "lshr" 2,
    AShr "ashr" 2,
    /// Its first operand is a mask.
    Select "select" 3,
    UMin "umin" 2,
    UMax "umax" 2,
    SMin "smin" 2,
    SMax "smax" 2,
    Abs "abs" 1,
    UAddSat "uadd.sat" 2,
    SAddSat "sadd.sat" 2,
    USubSat "usub.sat" 2,
    SSubSat "ssub.sat" 2,
    UShlSat "ushl.sat" 2,
    SShlSat "sshl.sat" 2,
    Ctpop "ctpop" 1,
    Ctlz "ctlz" 1,
    Cttz "cttz" 1,
    BitReverse "bitreverse" 1,
    Fshl "fshl" 3,
    Fshr "fshr" 3,
    /// The unsigned mean, rounded down. LLVM spells this and the next two through wider lanes.
    AverageDown "average.down" 2,
    /// The unsigned mean, rounded up.
    AverageUp "average.up" 2,
    /// The absolute difference of unsigned lanes.
    Distance "distance" 2,
}

impl Op {
    /// The width of operand `index` when the operation works on `width` bits.
    pub fn operand_width(self, index: usize, width: u32) -> u32 {
        if self == Op::Select && index == 0 { 1 } else { width }
    }

    pub fn result_width(self, width: u32) -> u32 {
        if matches!(self, Op::Compare(_)) { 1 } else { width }
    }

    /// How the operation reads its operands.
    pub fn signedness(self) -> Signedness {
        use Op::*;
        match self {
            SDiv | SRem | AShr | SMin | SMax | Abs | SAddSat | SSubSat | SShlSat => Signedness::Signed,
            Compare(predicate) if predicate.is_signed() => Signedness::Signed,
            _ => Signedness::Unsigned,
        }
    }

    pub fn is_bitwise(self) -> bool {
        matches!(self, Op::And | Op::Or | Op::Xor)
    }

    /// Whether operands with zeros on top can save work: carries that cannot arise, or steps that do nothing.
    pub fn gains_from_small_operands(self) -> bool {
        self.is_shift() || matches!(self, Op::Add | Op::Sub | Op::Mul | Op::UAddSat | Op::USubSat)
    }

    pub fn is_shift(self) -> bool {
        matches!(self, Op::Shl | Op::LShr | Op::AShr)
    }

    pub fn is_division(self) -> bool {
        matches!(self, Op::UDiv | Op::SDiv | Op::URem | Op::SRem)
    }

    pub fn is_min_or_max(self) -> bool {
        matches!(self, Op::UMin | Op::UMax | Op::SMin | Op::SMax)
    }

    /// Whether this is a saturating add or subtract.
    pub fn is_saturating_sum(self) -> bool {
        matches!(self, Op::UAddSat | Op::SAddSat | Op::USubSat | Op::SSubSat)
    }

    /// Whether this is associative and commutative, so that a vector can be reduced by it.
    pub fn is_reduction(self) -> bool {
        self.is_bitwise() || self.is_min_or_max() || matches!(self, Op::Add | Op::Mul)
    }
}

impl fmt::Display for Op {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Op::Compare(predicate) => write!(formatter, "icmp.{}", format!("{predicate:?}").to_lowercase()),
            _ => formatter.write_str(self.name()),
        }
    }
}

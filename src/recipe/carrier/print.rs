//! The names of carrier operations, as `explain`, counterexamples and dumps show them.

use std::fmt;

use super::{Code, Half, Special};
use crate::lane::Signedness;

fn sign(signedness: Signedness) -> char {
    if signedness == Signedness::Signed { 's' } else { 'u' }
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect::<Vec<_>>().join(" ")
}

impl Code {
    /// The table or the mask that is too long to be part of the operation's name.
    pub fn immediate(&self) -> Option<String> {
        match self {
            Code::Shuffle { mask, .. } => Some(format!("mask {mask:?}")),
            Code::Special(Special::Lookup(table) | Special::LookupLow(table)) => Some(format!("table {}", hex(table))),
            Code::Special(Special::Affine { columns, offset }) => {
                Some(format!("columns {}, offset {offset:02x}", hex(columns)))
            }
            _ => None,
        }
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Code::Constant(_) => write!(f, "constant"),
            Code::Input(_) => write!(f, "operand"),
            Code::Read { source, offset, bytes } => write!(f, "read s{source}[{offset}..{}]", offset + bytes),
            Code::And => write!(f, "and"),
            Code::Or => write!(f, "or"),
            Code::Xor => write!(f, "xor"),
            Code::Blend => write!(f, "blend"),
            Code::Each { op, element } => write!(f, "{op}.{element}"),
            Code::Compare { predicate, element } => write!(f, "{}.{element}", crate::lane::Op::Compare(predicate)),
            Code::Select { element } => write!(f, "select.{element}"),
            Code::Shuffle { element, .. } => write!(f, "shuffle.{element}"),
            Code::Resize { from, to, .. } if to < from => write!(f, "trunc.{from}.{to}"),
            Code::Resize { from, to, signedness: Signedness::Signed } => write!(f, "sext.{from}.{to}"),
            Code::Resize { from, to, .. } => write!(f, "zext.{from}.{to}"),
            Code::Broadcast { element } => write!(f, "broadcast.{element}"),
            Code::Extract { element, index } => write!(f, "extract.{element}[{index}]"),
            Code::Insert { element, index } => write!(f, "insert.{element}[{index}]"),
            Code::Pick { element } => write!(f, "pick.{element}"),
            Code::Reduce { op, element } => write!(f, "reduce.{op}.{element}"),
            Code::AnySet => write!(f, "any-set"),
            Code::SignBits { element } => write!(f, "sign-bits.{element}"),
            Code::FromBits { element } => write!(f, "from-bits.{element}"),
            Code::Special(special) => special.fmt(f),
            Code::Opaque => write!(f, "opaque"),
            Code::AndNot => write!(f, "and-not"),
            Code::Rotate { amount } => write!(f, "rotate.{amount}"),
            Code::ExtendByte => write!(f, "sext-byte"),
            Code::Repeat { bytes } => write!(f, "repeat.{}", 8 * bytes),
        }
    }
}

impl fmt::Display for Special {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Special::Lookup(_) => write!(f, "lookup"),
            Special::LookupLow(_) => write!(f, "lookup-low"),
            Special::LookupInBlock => write!(f, "lookup-in-block"),
            Special::LookupJoined { .. } => write!(f, "lookup-joined"),
            Special::Permute { element, .. } => write!(f, "permute.{element}"),
            Special::Affine { .. } => write!(f, "affine"),
            Special::MultiShift => write!(f, "multishift"),
            Special::ApplySign => write!(f, "apply-sign"),
            Special::SumDistances => write!(f, "sum-distances"),
            Special::MultiplyAddBytes => write!(f, "multiply-add.8"),
            Special::MultiplyAddPairs => write!(f, "multiply-add.16"),
            Special::MultiplyHigh => write!(f, "multiply-high.u16"),
            Special::MultiplyWide { element, signedness, half } => {
                let half = if half == Half::High { "high" } else { "low" };
                write!(f, "multiply-wide.{}{element}.{half}", sign(signedness))
            }
            Special::Dot { a, b } => write!(f, "dot.{}{}", sign(a), sign(b)),
            Special::AddPairs { element, signedness } => write!(f, "add-pairs.{}{element}", sign(signedness)),
            Special::AddNeighbours { element } => write!(f, "add-neighbours.{element}"),
            Special::Pack { element, to } => write!(f, "pack.{}{}", sign(to), element / 2),
            Special::Deposit => write!(f, "deposit"),
            Special::Compress => write!(f, "compress"),
            Special::PermuteByNibbles => write!(f, "permute-by-nibbles"),
            Special::PermuteByBytes => write!(f, "permute-by-bytes"),
            Special::DotNibbles { a, b } => write!(f, "dot-nibbles.{}{}", sign(a), sign(b)),
            Special::Halfwords(op) => write!(f, "{}.halfwords", op.name()),
            Special::FloatDifference(format) => write!(f, "difference.{format}"),
            Special::ToFloat => write!(f, "to-float"),
        }
    }
}

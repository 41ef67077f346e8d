//! Which bits of a word can be set. Masks repeat, so a period of 64 bits loses little and costs one integer a node.

use super::{Code, Node, Special, read_bits};
use crate::lane::{Op, Signedness, ones};

/// The low `stride` bits of `value` repeated over 64; `stride` is a power of two.
pub fn repeat(value: u64, stride: u32) -> u64 {
    (value & ones(stride)) * (u64::MAX / ones(stride))
}

/// The 64-bit parts of a constant.
pub fn parts(bytes: &[u8]) -> impl Iterator<Item = u64> {
    bytes.chunks(8).map(|part| read_bits(part, 0, 8 * part.len() as u32))
}

/// The union of all elements of a pattern.
fn any_element(pattern: u64, element: u32) -> u64 {
    (0..64 / element).fold(0, |union, index| union | pattern >> (index * element)) & ones(element)
}

/// The bits that a number can set if it is at most `most`.
fn up_to(most: u64) -> u64 {
    ones(64 - most.leading_zeros())
}

fn may_be_negative(possible_ones: u64, element: u32, signedness: Signedness) -> bool {
    signedness == Signedness::Signed && possible_ones >> (element - 1) != 0
}

/// The pattern with `value` applied to the same element of `a` and `b`.
pub fn map_elements(a: u64, b: u64, element: u32, value: impl Fn(u64, u64) -> u64) -> u64 {
    let mask = ones(element);
    (0..64).step_by(element as usize).map(|at| (value(a >> at & mask, b >> at & mask) & mask) << at).sum()
}

/// The bits that `node` can set, given those of the nodes before it.
pub fn possible_ones(node: &Node, nodes: &[Node], known: &[u64]) -> u64 {
    let operand = |index: usize| known[node.operands[index].index()];
    let uniform_amount = |element: u32| match &nodes[node.operands[1].index()].code {
        Code::Constant(bytes) => {
            let amount = read_bits(bytes, 0, element);
            parts(bytes).all(|part| part == repeat(amount, element) & ones(node.kind.bits)).then_some(amount as u32)
        }
        _ => None,
    };
    let any_entry = |element: u32| {
        repeat(any_element((1..node.operands.len()).fold(0, |union, table| union | operand(table)), element), element)
    };
    let possible = match node.code {
        Code::Constant(ref bytes) => parts(bytes).fold(0, |union, part| union | part),
        Code::Read { bytes, .. } => ones(8 * bytes),
        Code::Opaque => operand(0),
        Code::And => operand(0) & operand(1),
        Code::Or | Code::Xor => operand(0) | operand(1),
        Code::Blend => operand(0) & operand(1) | operand(2),
        Code::Select { .. } => operand(1) | operand(2),
        Code::Each { op: op @ (Op::Shl | Op::LShr), element } => {
            let amount = uniform_amount(element);
            map_elements(operand(0), 0, element, |bits, _| match (op, amount) {
                (Op::Shl, Some(amount)) => bits.unbounded_shl(amount),
                (Op::LShr, Some(amount)) => bits.unbounded_shr(amount),
                _ => u64::MAX,
            })
        }
        // Carries only grow with the operands, so the sum of all possible ones shows each that can occur.
        Code::Each { op: Op::Add, element } => {
            map_elements(operand(0), operand(1), element, |a, b| a | b | a.wrapping_add(b))
        }
        // A product ends in as many zeros as its factors together, and is no larger than that of their possible ones.
        Code::Each { op: Op::Mul, element } => map_elements(operand(0), operand(1), element, |a, b| {
            let size = a.checked_mul(b).map_or(64, |product| 64 - product.leading_zeros());
            ones(size) & !ones(a.trailing_zeros() + b.trailing_zeros())
        }),
        Code::Each { op: Op::USubSat | Op::Distance, element } => {
            map_elements(operand(0), operand(1), element, |a, b| {
                ones(64 - (a | b).leading_zeros()) & !ones((a | b).trailing_zeros())
            })
        }
        Code::Each { op, .. } if op.is_min_or_max() => operand(0) | operand(1),
        Code::Shuffle { element, .. } => repeat(any_element(operand(0) | operand(1), element), element),
        Code::Resize { from, to, signedness } if signedness == Signedness::Unsigned || to < from => {
            repeat(any_element(operand(0), from), to)
        }
        Code::Broadcast { element } => repeat(operand(0), element),
        Code::Extract { element, .. } => any_element(operand(0), element),
        Code::Pick { element } | Code::Reduce { element, .. } => ones(element),
        Code::AnySet => 1,
        Code::SignBits { element } => ones(nodes[node.operands[0].index()].kind.bits / element),
        Code::Special(Special::Affine { columns, offset }) => {
            repeat(columns.iter().fold(offset, |union, column| union | column).into(), 8)
        }
        Code::Special(Special::Lookup(_)) if any_element(operand(0), 8) > 15 => u64::MAX,
        Code::Special(Special::Lookup(table) | Special::LookupLow(table)) => {
            repeat(table.iter().fold(0, |union, &entry| union | u64::from(entry)), 8)
        }
        Code::Special(Special::LookupInBlock | Special::LookupJoined { .. }) => any_entry(8),
        Code::Special(Special::Permute { element, .. }) => any_entry(element),
        // Each byte of the result, and each copy of a sign, only grows with the ones of the sources.
        Code::Special(permute @ (Special::PermuteByNibbles | Special::PermuteByBytes)) => {
            let [low, high] = [0, 1].map(|index| (operand(index) as u32).to_le_bytes());
            match &nodes[node.operands[2].index()].code {
                Code::Constant(selectors) => (Code::Special(permute).evaluate(&[&low, &high, selectors], node.kind))
                    .map_or(u64::MAX, |bytes| read_bits(&bytes, 0, 32)),
                _ => u64::MAX,
            }
        }
        Code::Special(Special::MultiplyHigh) => map_elements(operand(0), operand(1), 16, |a, b| up_to((a * b) >> 16)),
        Code::Special(Special::MultiplyWide { element, signedness, .. }) => {
            let (a, b) = (any_element(operand(0), element), any_element(operand(1), element));
            if may_be_negative(a | b, element, signedness) { u64::MAX } else { repeat(up_to(a * b), 2 * element) }
        }
        Code::Special(Special::AddPairs { element, signedness }) => {
            let most = any_element(operand(0), element);
            if may_be_negative(most, element, signedness) { u64::MAX } else { repeat(up_to(2 * most), 2 * element) }
        }
        Code::Special(Special::AddNeighbours { element }) => {
            repeat(up_to(any_element(operand(0) | operand(1), element).saturating_mul(2)), element)
        }
        _ => u64::MAX,
    };
    possible & ones(node.kind.bits)
}

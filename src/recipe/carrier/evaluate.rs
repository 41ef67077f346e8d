//! What each carrier operation means. This folds constants, and runs recipes for `verify` and `explain`.

use super::{Code, Half, Special, WordType};
use crate::lane::{Float, Op, Signedness, ones};

/// What the evaluator gives where an operation may give anything, so that a recipe which relies on it fails.
const ARBITRARY: u64 = 0xA5A5_A5A5_A5A5_A5A5;

/// The `count` bits, at most 64, from bit `offset` up.
pub fn read_bits(bytes: &[u8], offset: u32, count: u32) -> u64 {
    let span = &bytes[(offset / 8) as usize..(offset + count).div_ceil(8) as usize];
    let joined = span.iter().rev().fold(0_u128, |joined, &byte| joined << 8 | u128::from(byte));
    (joined >> (offset % 8)) as u64 & ones(count)
}

/// Replaces the `count` bits, at most 64, from bit `offset` up with the low bits of `value`.
pub fn write_bits(bytes: &mut [u8], offset: u32, count: u32, value: u64) {
    let (mask, value) = (u128::from(ones(count)) << (offset % 8), u128::from(value) << (offset % 8));
    for (index, byte) in bytes[(offset / 8) as usize..(offset + count).div_ceil(8) as usize].iter_mut().enumerate() {
        let (mask, value) = ((mask >> (8 * index)) as u8, (value >> (8 * index)) as u8);
        *byte = *byte & !mask | value & mask;
    }
}

/// The operands of one operation, by element.
#[derive(Clone, Copy)]
struct Operands<'a>(&'a [&'a [u8]]);

impl Operands<'_> {
    fn at(self, operand: usize, element: u32, index: u32) -> u64 {
        read_bits(self.0[operand], index * element, element)
    }

    fn number(self, operand: usize, element: u32, index: u32, signedness: Signedness) -> i64 {
        signedness.read(self.at(operand, element, index), element) as i64
    }

    fn count(self, operand: usize, element: u32) -> u32 {
        self.0[operand].len() as u32 * 8 / element
    }

    fn integer(self, operand: usize) -> u64 {
        self.at(operand, self.count(operand, 1), 0)
    }

    /// An element of the operands from `first` on, joined.
    fn joined(self, first: usize, element: u32, index: u64) -> Option<u64> {
        let count = u64::from(self.count(first, element));
        let operand = first.saturating_add((index / count) as usize);
        (operand < self.0.len()).then(|| self.at(operand, element, (index % count) as u32))
    }
}

/// The word whose elements `value` gives, unless one is undefined.
fn try_elements(kind: WordType, element: u32, value: impl Fn(u32) -> Option<u64>) -> Option<Vec<u8>> {
    let mut bytes = Vec::with_capacity(kind.bytes() as usize);
    for index in 0..kind.bits / element {
        bytes.extend_from_slice(&value(index)?.to_le_bytes()[..element as usize / 8]);
    }
    Some(bytes)
}

fn elements(kind: WordType, element: u32, value: impl Fn(u32) -> u64) -> Option<Vec<u8>> {
    try_elements(kind, element, |index| Some(value(index)))
}

impl Code {
    /// The result's bytes, least significant first. `None` for an input, and where LLVM's operation would be poison.
    pub fn evaluate(&self, operands: &[&[u8]], kind: WordType) -> Option<Vec<u8>> {
        let x = Operands(operands);
        let bytewise = |byte: &dyn Fn(usize) -> u8| Some((0..kind.bytes() as usize).map(byte).collect());
        let integer = |value: u64| elements(kind, kind.bits, |_| value);
        match *self {
            Code::Constant(ref bytes) => Some(bytes.to_vec()),
            Code::Input(_) | Code::Read { .. } => None,
            Code::And => bytewise(&|i| operands[0][i] & operands[1][i]),
            Code::Or => bytewise(&|i| operands[0][i] | operands[1][i]),
            Code::Xor => bytewise(&|i| operands[0][i] ^ operands[1][i]),
            Code::Blend => bytewise(&|i| operands[0][i] & operands[1][i] | !operands[0][i] & operands[2][i]),
            Code::Each { op, element } => try_elements(kind, element, |i| {
                op.evaluate(element, &[0, 1, 2].map(|operand| x.at(operand.min(operands.len() - 1), element, i)))
            }),
            Code::Compare { predicate, element } => try_elements(kind, element, |i| {
                Some(
                    Op::Compare(predicate)
                        .evaluate(element, &[x.at(0, element, i), x.at(1, element, i)])?
                        .wrapping_neg(),
                )
            }),
            Code::Select { element } => {
                elements(kind, element, |i| x.at(2 - (x.at(0, element, i) >> (element - 1)) as usize, element, i))
            }
            Code::Shuffle { element, ref mask } => {
                try_elements(kind, element, |i| x.joined(0, element, mask[i as usize].into()))
            }
            Code::Resize { from, to, signedness } => elements(kind, to, |i| x.number(0, from, i, signedness) as u64),
            Code::Broadcast { element } => elements(kind, element, |_| x.integer(0)),
            Code::Extract { element, index } => integer(x.at(0, element, index)),
            Code::Insert { element, index } => {
                elements(kind, element, |i| if i == index { x.integer(1) } else { x.at(0, element, i) })
            }
            Code::Pick { element } => integer(x.joined(1, element, x.integer(0)).unwrap_or(ARBITRARY & ones(element))),
            Code::Reduce { op, element } => integer(
                (1..x.count(0, element))
                    .try_fold(x.at(0, element, 0), |total, i| op.evaluate(element, &[total, x.at(0, element, i)]))?,
            ),
            Code::AnySet => integer(operands[0].iter().any(|&byte| byte != 0).into()),
            Code::SignBits { element } => {
                integer((0..x.count(0, element)).map(|i| x.at(0, element, i) >> (element - 1) << i).sum())
            }
            Code::FromBits { element } => elements(kind, element, |i| (x.integer(0) >> i & 1).wrapping_neg()),
            Code::Special(special) => special.evaluate(x, kind),
            Code::Opaque => Some(operands[0].to_vec()),
            Code::AndNot => bytewise(&|i| operands[0][i] & !operands[1][i]),
            Code::Rotate { amount } => integer(x.integer(0) << amount | x.integer(0) >> (kind.bits - amount)),
            Code::ExtendByte => integer(x.number(0, 8, 0, Signedness::Signed) as u64),
            Code::Repeat { bytes } => bytewise(&|i| operands[0][i % bytes as usize]),
        }
    }
}

impl Special {
    fn evaluate(self, x: Operands, kind: WordType) -> Option<Vec<u8>> {
        use Signedness::{Signed, Unsigned};
        // The sum of `count` products of elements of operands `first` and `first + 1`, for result element `i`.
        let products = |first: usize, element: u32, count: u32, i: u32, a: Signedness, b: Signedness| -> i64 {
            (i * count..(i + 1) * count)
                .map(|j| x.number(first, element, j, a) * x.number(first + 1, element, j, b))
                .sum()
        };
        // Each one of the mask, as its rank among them and its position.
        let mask_ones = || (0..64).filter(|bit| x.integer(1) >> bit & 1 == 1).enumerate();
        match self {
            Special::Lookup(table) => elements(kind, 8, |i| {
                let index = x.at(0, 8, i);
                table.get(index as usize).map_or(ARBITRARY ^ index, |&entry| entry.into())
            }),
            Special::LookupLow(table) => elements(kind, 8, |i| table[x.at(0, 8, i) as usize % 16].into()),
            Special::LookupInBlock => elements(kind, 8, |i| match x.at(0, 8, i) {
                index @ 0..128 => x.at(1, 8, i / 16 * 16 + index as u32 % 16),
                _ => 0,
            }),
            Special::LookupJoined { .. } => elements(kind, 8, |i| x.joined(1, 8, x.at(0, 8, i)).unwrap_or(0)),
            Special::Permute { element, tables } => try_elements(kind, element, |i| {
                x.joined(1, element, x.at(0, element, i) % u64::from(tables * kind.bits / element))
            }),
            Special::Affine { columns, offset } => elements(kind, 8, |i| {
                (0..8).filter(|bit| x.at(0, 8, i) >> bit & 1 == 1).fold(offset, |byte, bit| byte ^ columns[bit]).into()
            }),
            Special::MultiShift => elements(kind, 8, |i| x.at(1, 64, i / 8).rotate_right(x.at(0, 8, i) as u32 % 64)),
            Special::SumDistances => {
                elements(kind, 64, |i| (8 * i..8 * i + 8).map(|j| x.at(0, 8, j).abs_diff(x.at(1, 8, j))).sum())
            }
            Special::ApplySign => {
                elements(kind, 8, |i| (x.number(0, 8, i, Signed) * x.number(1, 8, i, Signed).signum()) as u64)
            }
            Special::MultiplyAddBytes => {
                elements(kind, 16, |i| products(0, 8, 2, i, Unsigned, Signed).clamp(-0x8000, 0x7FFF) as u64)
            }
            Special::MultiplyAddPairs => elements(kind, 32, |i| products(0, 16, 2, i, Signed, Signed) as u64),
            Special::Dot { a, b } => {
                elements(kind, 32, |i| (x.at(0, 32, i) as i64 + products(1, 8, 4, i, a, b)) as u64)
            }
            Special::MultiplyHigh => elements(kind, 16, |i| (x.at(0, 16, i) * x.at(1, 16, i)) >> 16),
            Special::MultiplyWide { element, signedness, half } => elements(kind, 2 * element, |i| {
                let index = if half == Half::High { i + kind.bits / element / 2 } else { i };
                x.number(0, element, index, signedness).wrapping_mul(x.number(1, element, index, signedness)) as u64
            }),
            Special::AddPairs { element, signedness } => elements(kind, 2 * element, |i| {
                (x.number(0, element, 2 * i, signedness) + x.number(0, element, 2 * i + 1, signedness)) as u64
            }),
            Special::AddNeighbours { element } => elements(kind, element, |i| {
                let per_block = 128 / element;
                let (operand, first) = (2 * i / per_block % 2, i / per_block * per_block + 2 * i % per_block);
                x.at(operand as usize, element, first).wrapping_add(x.at(operand as usize, element, first + 1))
            }),
            Special::Pack { element, to } => elements(kind, element / 2, |i| {
                let (per_block, (least, greatest)) = (128 / element, to.limits(element / 2));
                let (operand, index) = (i / per_block % 2, i / (2 * per_block) * per_block + i % per_block);
                x.number(operand as usize, element, index, Signed).clamp(least as i64, greatest as i64) as u64
            }),
            Special::Deposit => {
                elements(kind, kind.bits, |_| mask_ones().map(|(rank, bit)| (x.integer(0) >> rank & 1) << bit).sum())
            }
            Special::Compress => {
                elements(kind, kind.bits, |_| mask_ones().map(|(rank, bit)| (x.integer(0) >> bit & 1) << rank).sum())
            }
            Special::PermuteByNibbles => try_elements(kind, 8, |i| {
                let (selector, byte) = (x.at(2, 4, i), x.joined(0, 8, x.at(2, 4, i) % 8)?);
                Some(if selector < 8 { byte } else { (byte >> 7).wrapping_neg() })
            }),
            Special::PermuteByBytes => try_elements(kind, 8, |i| match x.at(2, 8, i) {
                byte @ 0..8 => x.joined(0, 8, byte),
                sign @ 8..12 => Some((x.joined(0, 16, sign - 8)? >> 15).wrapping_neg()),
                12 => Some(0),
                _ => Some(0xFF),
            }),
            Special::DotNibbles { a, b } => {
                elements(kind, 32, |i| (x.at(0, 32, i) as i64 + products(1, 4, 8, i, a, b)) as u64)
            }
            Special::Halfwords(op) => {
                try_elements(kind, 16, |i| op.evaluate(16, &[0, 1, 1].map(|operand| x.at(operand, 16, i))))
            }
            Special::FloatDifference(format) => elements(kind, format.width(), |i| {
                let [a, b] = [0, 1].map(|operand| x.at(operand, format.width(), i));
                let number = |bits: u64| format.decode(bits).filter(|&number| number > 0.0);
                let both = number(a).zip(number(b)).filter(|_| (a ^ b) >> format.fraction_bits() == 0);
                both.and_then(|(a, b)| format.encode(a - b)).unwrap_or(ARBITRARY)
            }),
            Special::ToFloat => elements(kind, 32, |i| {
                let small = i16::try_from(x.number(0, 32, i, Signed)).ok();
                small.and_then(|small| Float::Single.encode(small.into())).unwrap_or(ARBITRARY)
            }),
        }
    }
}

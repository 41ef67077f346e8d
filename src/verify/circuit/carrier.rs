//! Carrier operations as gates. A test holds this to [`Code::evaluate`], which defines them.

use std::slice::Chunks;

use super::{
    Bit, Bits, Circuit,
    number::{constant, resized},
};
use crate::{
    lane::{
        Op,
        Signedness::{self, Signed, Unsigned},
    },
    recipe::carrier::{Code, Half, Special, WordType},
};

fn elements(word: &[Bit], element: u32) -> Chunks<'_, Bit> {
    word.chunks(element as usize)
}

/// Element `index` of each word.
pub fn at<'a>(words: &[&'a [Bit]], element: u32, index: u32) -> Vec<&'a [Bit]> {
    words.iter().map(|word| &word[(index * element) as usize..][..element as usize]).collect()
}

/// The word whose elements are the low bits of these numbers, zero-extended.
fn each(kind: WordType, element: u32, value: impl Fn(u32) -> Bits) -> Bits {
    (0..kind.bits / element).flat_map(|index| resized(&value(index), element, Unsigned)).collect()
}

impl Circuit {
    /// The result of a node that is no input and no read.
    pub fn encode(&self, code: &Code, x: &[&[Bit]], kind: WordType) -> Bits {
        let integer = |bits: &[Bit]| resized(bits, kind.bits, Unsigned);
        match *code {
            Code::Constant(ref bytes) => bytes.iter().flat_map(|&byte| constant(byte.into(), 8)).collect(),
            Code::Input(_) | Code::Read { .. } => unreachable!("the claim supplies these"),
            Code::And => self.apply(Op::And, x),
            Code::Or => self.apply(Op::Or, x),
            Code::Xor => self.apply(Op::Xor, x),
            Code::Blend => (0..x[0].len()).map(|bit| self.choose(x[0][bit], x[1][bit], x[2][bit])).collect(),
            Code::Each { op, element } => each(kind, element, |i| self.apply(op, &at(x, element, i))),
            Code::Compare { predicate, element } => {
                each(kind, element, |i| self.apply(Op::Compare(predicate), &at(x, element, i)).repeat(element as usize))
            }
            Code::Select { element } => each(kind, element, |i| {
                let x = at(x, element, i);
                self.select(x[0][element as usize - 1], x[1], x[2])
            }),
            Code::Shuffle { element, ref mask } => {
                let joined: Vec<_> = x.iter().flat_map(|word| elements(word, element)).collect();
                mask.iter().flat_map(|&index| joined[index as usize]).copied().collect()
            }
            Code::Resize { from, to, signedness } => {
                elements(x[0], from).flat_map(|element| resized(element, to, signedness)).collect()
            }
            Code::Broadcast { element } => each(kind, element, |_| x[0].to_vec()),
            Code::Extract { element, index } => integer(at(x, element, index)[0]),
            Code::Insert { element, index } => {
                each(kind, element, |i| if i == index { x[1] } else { at(&x[..1], element, i)[0] }.to_vec())
            }
            Code::Pick { element } => {
                let joined: Vec<_> = x[1..].iter().flat_map(|word| elements(word, element)).collect();
                integer(&self.pick(x[0], &joined, &self.junk(element)))
            }
            Code::Reduce { op, element } => integer(&self.reduce(op, &elements(x[0], element).collect::<Vec<_>>())),
            Code::AnySet => integer(&[self.any(x[0].iter().copied())]),
            Code::SignBits { element } => {
                integer(&elements(x[0], element).map(|bits| bits[bits.len() - 1]).collect::<Bits>())
            }
            Code::FromBits { element } => each(kind, element, |i| vec![x[0][i as usize]; element as usize]),
            Code::Special(special) => self.special(special, x, kind),
            Code::Opaque => x[0].to_vec(),
            Code::AndNot => x[0].iter().zip(x[1]).map(|(&a, &b)| self.and(a, !b)).collect(),
            Code::Rotate { amount } => {
                let (low, high) = x[0].split_at((kind.bits - amount) as usize);
                [high, low].concat()
            }
            Code::ExtendByte => resized(&x[0][..8], kind.bits, Signed),
            Code::Repeat { bytes } => x[0][..8 * bytes as usize].repeat((kind.bytes() / bytes) as usize),
        }
    }

    fn special(&self, special: Special, x: &[&[Bit]], kind: WordType) -> Bits {
        let entries = |table: [u8; 16]| table.map(|entry| constant(entry.into(), 8));
        let joined_tables = |element: u32| x[1..].iter().flat_map(|table| elements(table, element)).collect::<Vec<_>>();
        match special {
            Special::Lookup(table) => {
                let entries = entries(table);
                each(kind, 8, |i| self.pick(at(x, 8, i)[0], &entries, &self.junk(8)))
            }
            Special::LookupLow(table) => {
                let entries = entries(table);
                each(kind, 8, |i| self.pick(&at(x, 8, i)[0][..4], &entries, &[]))
            }
            Special::LookupInBlock => each(kind, 8, |i| {
                let (index, table) = (at(x, 8, i)[0], elements(at(x, 128, i / 16)[1], 8).collect::<Vec<_>>());
                self.select(index[7], &constant(0, 8), &self.pick(&index[..4], &table, &[]))
            }),
            Special::LookupJoined { .. } => {
                let entries = joined_tables(8);
                each(kind, 8, |i| self.pick(at(x, 8, i)[0], &entries, &constant(0, 8)))
            }
            Special::Permute { element, .. } => {
                let entries = joined_tables(element);
                each(kind, element, |i| {
                    self.pick(&at(x, element, i)[0][..entries.len().ilog2() as usize], &entries, &[])
                })
            }
            Special::Affine { columns, offset } => each(kind, 8, |i| {
                at(x, 8, i)[0].iter().zip(columns).fold(constant(offset.into(), 8), |byte, (&bit, column)| {
                    self.apply(Op::Xor, &[&byte, &self.apply(Op::And, &[&[bit; 8], &constant(column.into(), 8)])])
                })
            }),
            Special::MultiShift => each(kind, 8, |i| {
                let twice = at(x, 64, i / 8)[1].repeat(2);
                self.pick(&at(x, 8, i)[0][..6], &twice.windows(8).collect::<Vec<_>>(), &[])
            }),
            Special::SumDistances => each(kind, 64, |i| {
                let distance = |j: u32| resized(&self.apply(Op::Distance, &at(x, 8, j)), 11, Unsigned);
                self.reduce(Op::Add, &(8 * i..8 * i + 8).map(distance).collect::<Vec<_>>())
            }),
            Special::ApplySign => each(kind, 8, |i| self.times_sign(&at(x, 8, i))),
            Special::MultiplyAddBytes => {
                each(kind, 16, |i| self.saturated(&self.dot(&at(x, 16, i), 8, [Unsigned, Signed], 17), 16, Signed))
            }
            Special::MultiplyAddPairs => each(kind, 32, |i| self.dot(&at(x, 32, i), 16, [Signed, Signed], 32)),
            Special::Dot { a, b } => each(kind, 32, |i| {
                let x = at(x, 32, i);
                self.add(x[0], &self.dot(&x[1..], 8, [a, b], 32))
            }),
            Special::MultiplyHigh => each(kind, 16, |i| self.product(&at(x, 16, i), [Unsigned; 2], 32).split_off(16)),
            Special::MultiplyWide { element, signedness, half } => each(kind, 2 * element, |i| {
                let index = if half == Half::High { i + kind.bits / element / 2 } else { i };
                self.product(&at(x, element, index), [signedness; 2], 2 * element)
            }),
            Special::AddPairs { element, signedness } => each(kind, 2 * element, |i| {
                let half = |j: u32| resized(at(x, element, j)[0], element + 1, signedness);
                resized(&self.add(&half(2 * i), &half(2 * i + 1)), 2 * element, signedness)
            }),
            Special::AddNeighbours { element } => each(kind, 128, |block| {
                let joined = at(x, 128, block).concat();
                let sum = |pair: &[Bit]| self.add(&pair[..element as usize], &pair[element as usize..]);
                elements(&joined, 2 * element).flat_map(sum).collect()
            }),
            Special::Pack { element, to } => each(kind, 128, |block| {
                let joined = at(x, 128, block).concat();
                elements(&joined, element).flat_map(|bits| self.saturated(bits, element / 2, to)).collect()
            }),
            // Each one of the mask takes the lowest bit that is left.
            Special::Deposit => {
                let take = |left: &mut Bits, &is_set: &Bit| {
                    let bit = self.and(is_set, left[0]);
                    *left = self.select(is_set, &resized(&left[1..], kind.bits, Unsigned), left);
                    Some(bit)
                };
                x[1].iter().scan(x[0].to_vec(), take).collect()
            }
            // From the top, each one of the mask pushes its bit in at the bottom.
            Special::Compress => x[0].iter().zip(x[1]).rev().fold(constant(0, kind.bits), |kept, (&bit, &is_set)| {
                self.select(is_set, &[&[bit], &kept[..]].concat(), &kept)
            }),
            Special::PermuteByNibbles => each(kind, 8, |i| {
                let (selector, joined) = (at(x, 4, i)[2], x[..2].concat());
                let byte = self.pick(&selector[..3], &elements(&joined, 8).collect::<Vec<_>>(), &[]);
                self.select(selector[3], &[byte[7]; 8], &byte)
            }),
            Special::PermuteByBytes => {
                let joined = x[..2].concat();
                let signs = elements(&joined, 16).map(|halfword| vec![halfword[15]; 8]);
                let entries: Vec<Bits> =
                    elements(&joined, 8).map(<[Bit]>::to_vec).chain(signs).chain([constant(0, 8)]).collect();
                each(kind, 8, |i| self.pick(at(x, 8, i)[2], &entries, &constant(0xFF, 8)))
            }
            Special::DotNibbles { a, b } => self.add(x[0], &self.dot(&x[1..], 4, [a, b], 32)),
            Special::Halfwords(op) => each(kind, 16, |i| self.apply(op, &at(x, 16, i))),
            Special::FloatDifference(format) => {
                each(kind, format.width(), |i| self.float_difference(format, &at(x, format.width(), i)))
            }
            Special::ToFloat => self.to_float(x[0]),
        }
    }

    /// The sum of the products of two words' elements, in `width` bits.
    fn dot(&self, x: &[&[Bit]], element: u32, signedness: [Signedness; 2], width: u32) -> Bits {
        let product = |index: u32| self.product(&at(x, element, index), signedness, width);
        self.reduce(Op::Add, &(0..x[0].len() as u32 / element).map(product).collect::<Vec<_>>())
    }

    /// A number times the sign of another, as x86's `psign` gives it.
    pub fn times_sign(&self, x: &[&[Bit]]) -> Bits {
        let (value, sign, zero) = (x[0], x[1], constant(0, x[0].len() as u32));
        let kept = self.select(self.any(sign.iter().copied()), value, &zero);
        self.select(sign[sign.len() - 1], &self.sub(&zero, value), &kept)
    }

    /// The exact product of two numbers, truncated or extended to `width`.
    pub fn product(&self, x: &[&[Bit]], [a, b]: [Signedness; 2], width: u32) -> Bits {
        let exact = (x[0].len() + x[1].len()) as u32;
        let product = self.mul(&resized(x[0], exact, a), &resized(x[1], exact, b));
        resized(&product, width, if a == Signed { a } else { b })
    }
}

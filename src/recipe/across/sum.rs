//! Sums of lanes, of table entries, of products and of distances. Lane order is free, so any layout serves.

use super::tally::{Tally, less};
use crate::{
    lane::{Op, Shape, Signedness, ones},
    recipe::{
        Fact, Fill, Form, Job, Layout, Term, Words,
        carrier::{Half, Special, Word, WordType},
        context::TaskContext,
        lanewise::lookup::{by_high_nibble, by_low_nibble},
        need,
    },
    target::{Capability, Isa},
};
use Signedness::{Signed, Unsigned};

fn term<'a>(cx: &'a TaskContext) -> Option<&'a Term> {
    let Job::Sum(term) = &cx.task.job else { return None };
    cx.stride().is_power_of_two().then_some(term)
}

/// An operand with `fill`, and zeros in its padding.
fn cleared<'g>(cx: &TaskContext<'_, 'g>, operand: usize, fill: Fill) -> Words<'g> {
    cx.padded(cx.words(operand, fill), cx.layout(), 0)
}

/// Adds the fields as they are. Flipping its sign bit makes a signed lane an unsigned one, larger by a known amount.
pub fn lanes<'g>(cx: &TaskContext<'_, 'g>) -> Option<Words<'g>> {
    let (&Term::Lane(signedness), width) = (term(cx)?, cx.width(0)) else { return None };
    need(cx.is_filled(Fill::Zero))?;
    let excess = if signedness == Signed { 1 << (width - 1) } else { 0 };
    let biased = cx.words(0, Fill::Zero).into_iter().map(|word| word ^ word.splat(cx.stride(), excess)).collect();
    let tally = Tally::new(cx.padded(biased, cx.layout(), 0), cx.stride(), ones(width));
    Some(tally.finish(cx, excess.wrapping_mul(cx.shape().lanes.into())))
}

/// Signed halfwords are added while they have room, and then their pairs into words.
pub fn signed_halfwords<'g>(cx: &TaskContext<'_, 'g>) -> Option<Words<'g>> {
    need(*term(cx)? == Term::Lane(Signed) && cx.width(0) == 16 && cx.stride() == 16 && cx.task.result.width == 32)?;
    let add_pairs = Special::AddPairs { element: 16, signedness: Signed };
    let has = |special: Special| cx.graph.supports(special, cx.kind());
    need(has(add_pairs) || has(Special::MultiplyAddPairs))?;
    let bits = match cx.task.operands[0].fact {
        Fact::Small(bits) => bits + 1,
        Fact::SmallSigned(bits) => bits,
        _ => 16,
    };
    let widened = |run: &[Word<'g>]| {
        let sum = run[1..].iter().fold(run[0].by(16), |sum, &next| sum + next);
        if has(add_pairs) {
            sum.special(add_pairs, &[])
        } else {
            sum.special(Special::MultiplyAddPairs, &[sum.splat(16, 1)])
        }
    };
    let sums =
        cleared(cx, 0, Fill::Low).chunks(1 << (16 - bits)).map(widened).reduce(|total, next| total.by(32) + next)?;
    Some(Tally::finish_products(cx, sums, true))
}

/// Each lane of a mask that has one bit to its field is one bit to count.
pub fn popcount<'g>(cx: &TaskContext<'_, 'g>) -> Option<Words<'g>> {
    need(*term(cx)? == Term::Lane(Unsigned) && cx.width(0) == 1 && cx.is_filled(Fill::Zero))?;
    let kind = cx.kind();
    let element = match () {
        () if !kind.is_vector => kind.bits,
        () if cx.has(Capability::ElementPopcount) => cx.task.result.width,
        () => 8,
    };
    let counts = cleared(cx, 0, Fill::Zero).into_iter().map(|word| word.by(element).each(Op::Ctpop, &[])).collect();
    Some(Tally::new(counts, element, element.into()).finish(cx, 0))
}

/// Looks up the sum of all the entries in each nibble at once. Large entries are added up digit by digit.
pub fn table<'g>(cx: &TaskContext<'_, 'g>) -> Option<Words<'g>> {
    let (stride, width) = (cx.stride(), cx.width(0));
    need(cx.fill() == Fill::Low && stride <= 8 && width <= 4 && cx.kind().is_vector)?;
    let entries: Vec<i64> = match *term(cx)? {
        Term::Table(ref entries) => entries[..1 << width].to_vec(),
        Term::Lane(signedness) => (0..1 << width).map(|lane| signedness.read(lane, width) as i64).collect(),
        _ => return None,
    };
    let (least, greatest) = (*entries.iter().min()?, *entries.iter().max()?);
    let words = cleared(cx, 0, Fill::Low);

    // The digits of all the lanes in a nibble must fit a byte together.
    let per_nibble = 4_u32.div_ceil(stride);
    let digit_bits = 8 - per_nibble.ilog2();
    let digit_sum = |place: u32| {
        let digits: Vec<u64> = entries.iter().map(|entry| entry.abs_diff(least) >> place & ones(digit_bits)).collect();
        let entry = |nibble: u8| {
            let lanes = (0..4).step_by(stride as usize).map(|offset| u64::from(nibble) >> offset & ones(width));
            lanes.map(|lane| digits[lane as usize] as u8).sum()
        };
        let mut looked_up: Words = words.iter().map(|&word| by_low_nibble(word, entry)).collect::<Option<_>>()?;
        if stride < 8 {
            looked_up.extend(words.iter().filter_map(|&word| by_high_nibble(word, entry)));
        }
        Some(Tally::new(looked_up, 8, digits.iter().max()? * u64::from(per_nibble)).total(cx) << place)
    };
    let bits = (64 - greatest.abs_diff(least).leading_zeros()).min(cx.task.result.width);
    let mut places = (digit_bits..bits).step_by(digit_bits as usize);
    let total = places.try_fold(digit_sum(0)?, |total, place| Some(total + digit_sum(place)?))?;

    // Padding counts as lanes of zero.
    let fields = words.len() as i128 * i128::from(cx.kind().bits / stride);
    let excess = (fields - i128::from(cx.shape().lanes)) * i128::from(entries[0]) - fields * i128::from(least);
    Some(less(total, excess as u64))
}

/// `psadbw` does it all.
pub fn distances<'g>(cx: &TaskContext<'_, 'g>) -> Option<Words<'g>> {
    need(*term(cx)? == Term::Distance && cx.graph.target.isa == Isa::X86)?;
    need(cx.kind().is_vector && cx.stride() == 8 && cx.is_filled(Fill::Zero) && cx.width(1) <= 8)?;
    let pairs = cleared(cx, 0, Fill::Zero).into_iter().zip(cleared(cx, 1, Fill::Zero));
    let sums = pairs.map(|(a, b)| a.special(Special::SumDistances, &[b])).collect();
    Some(Tally::new(sums, 64, 8 * 255).finish(cx, 0))
}

/// One side of a product.
struct Factor<'g> {
    words: Words<'g>,
    signedness: Signedness,
    width: u32,
}

impl Factor<'_> {
    /// Whether its fields of `stride` bits, read this way, are its lanes' values.
    fn reads_as(&self, signedness: Signedness, stride: u32) -> bool {
        self.signedness == signedness || self.signedness == Unsigned && self.width < stride
    }

    fn magnitude(&self) -> u64 {
        let (least, greatest) = self.signedness.limits(self.width);
        greatest.max(-least) as u64
    }
}

/// The factors at `stride`, narrower first. Zeros in the second one's padding make those products zero.
fn factors<'g>(cx: &TaskContext<'_, 'g>, stride: u32, first_fill: Option<Fill>) -> Option<[Factor<'g>; 2]> {
    let &Term::Product(a, b) = term(cx)? else { return None };
    need(cx.kind().is_vector && cx.stride() == stride && cx.fill() == Fill::Low)?;
    need(cx.width(0) <= cx.width(1) && cx.width(1) <= stride)?;
    Some([
        Factor { words: cx.words(0, first_fill.unwrap_or(a.into())), signedness: a, width: cx.width(0) },
        Factor { words: cleared(cx, 1, b.into()), signedness: b, width: cx.width(1) },
    ])
}

/// Sums of the products of unsigned and signed bytes, in 32-bit elements. `bias` is taken off each unsigned byte, and
/// no product then exceeds `most`.
fn mixed_products<'g>(
    cx: &TaskContext<'_, 'g>,
    [unsigned, signed]: [&[Word<'g>]; 2],
    bias: u64,
    most: u64,
) -> Option<Word<'g>> {
    let (zero, biases) = (cx.graph.zero(cx.kind()).by(32), vec![cx.graph.splat(cx.kind(), 8, bias); signed.len()]);
    if cx.has(Capability::MixedDot) {
        let dot = |sums: Word<'g>, (&a, &b): (&Word<'g>, &Word<'g>)| {
            sums.special(Special::Dot { a: Unsigned, b: Signed }, &[a, b])
        };
        let total = |words: &[Word<'g>]| words.iter().zip(signed).fold(zero, dot);
        return Some(if bias == 0 { total(unsigned) } else { total(unsigned) - total(&biases) });
    }
    // `pmaddubsw` saturates, so a pair of biased products must stay within 16 bits. Their sums may wrap on the way.
    let run = (i16::MAX as u64 / (2 * most)) as usize;
    need(cx.has(Capability::MultiplyAddBytes) && run > usize::from(bias != 0))?;
    let total = |unsigned: &[Word<'g>], signed: &[Word<'g>]| {
        let pairs = unsigned.iter().zip(signed).map(|(a, &b)| a.special(Special::MultiplyAddBytes, &[b]));
        pairs.fold(zero.by(16), |sum, next| sum + next)
    };
    let widened = unsigned.chunks(run).zip(signed.chunks(run)).map(|(unsigned, signed)| {
        let sum = total(unsigned, signed) - if bias == 0 { zero } else { total(&biases, signed) };
        sum.special(Special::MultiplyAddPairs, &[sum.splat(16, 1)])
    });
    Some(widened.fold(zero, |total, next| total + next))
}

/// `pmaddubsw` or `vpdpbusd`, where one factor can pass as unsigned and the other as signed.
pub fn mixed_dot<'g>(cx: &TaskContext<'_, 'g>) -> Option<Words<'g>> {
    let [a, b] = factors(cx, 8, None)?;
    let is_mixed =
        |(unsigned, signed): &(&Factor, &Factor)| unsigned.reads_as(Unsigned, 8) && signed.reads_as(Signed, 8);
    let (unsigned, signed) = [(&a, &b), (&b, &a)].into_iter().find(is_mixed)?;
    let sums = mixed_products(cx, [&unsigned.words, &signed.words], 0, a.magnitude() * b.magnitude())?;
    Some(Tally::finish_products(cx, sums, is_signed(&a, &b)))
}

/// Two signed factors: the first is biased to be unsigned, and the bias's own products are taken away.
pub fn biased_dot<'g>(cx: &TaskContext<'_, 'g>) -> Option<Words<'g>> {
    let [a, b] = factors(cx, 8, Some(Fill::Zero))?;
    need(a.signedness == Signed && b.reads_as(Signed, 8))?;
    let bias = a.magnitude();
    let biased: Words = a.words.iter().map(|&word| word ^ word.splat(8, bias)).collect();
    Some(Tally::finish_products(cx, mixed_products(cx, [&biased, &b.words], bias, bias * b.magnitude())?, true))
}

/// `udot` or `sdot`.
pub fn uniform_dot<'g>(cx: &TaskContext<'_, 'g>) -> Option<Words<'g>> {
    need(cx.has(Capability::UniformDot))?;
    let [a, b] = factors(cx, 8, None)?;
    let both = [Unsigned, Signed].into_iter().find(|&both| a.reads_as(both, 8) && b.reads_as(both, 8))?;
    let dot =
        |sums: Word<'g>, (&a, &b): (&Word<'g>, &Word<'g>)| sums.special(Special::Dot { a: both, b: both }, &[a, b]);
    Some(Tally::finish_products(
        cx,
        a.words.iter().zip(&b.words).fold(cx.graph.zero(cx.kind()), dot),
        is_signed(&a, &b),
    ))
}

/// `pmaddwd`.
pub fn pair_dot<'g>(cx: &TaskContext<'_, 'g>) -> Option<Words<'g>> {
    need(cx.has(Capability::MultiplyAddPairs))?;
    let [a, b] = factors(cx, 16, None)?;
    need(a.reads_as(Signed, 16) && b.reads_as(Signed, 16) && (cx.task.result.width == 32 || b.width <= 8))?;
    let sums = a.words.iter().zip(&b.words).map(|(a, &b)| a.special(Special::MultiplyAddPairs, &[b]).by(32));
    Some(Tally::finish_products(cx, sums.reduce(|total, next| total + next)?, is_signed(&a, &b)))
}

/// `smull` and `smlal` on halfwords.
pub fn widening_dot<'g>(cx: &TaskContext<'_, 'g>) -> Option<Words<'g>> {
    let multiply = |half: Half| Special::MultiplyWide { element: 16, signedness: Signed, half };
    need(cx.graph.supports(multiply(Half::Low), cx.kind()) && cx.task.result.width == 32)?;
    let [a, b] = factors(cx, 16, None)?;
    need(a.reads_as(Signed, 16) && b.reads_as(Signed, 16))?;
    let products = a
        .words
        .iter()
        .zip(&b.words)
        .flat_map(|(a, &b)| [Half::Low, Half::High].map(|half| a.special(multiply(half), &[b])));
    Some(Tally::finish_products(cx, products.reduce(|total, next| total.by(32) + next)?, true))
}

/// In integers, a packed lane is multiplied where it lies in its halfword, and the sum for each place is shifted once.
pub fn dot_in_place<'g>(cx: &TaskContext<'_, 'g>) -> Option<Words<'g>> {
    let (&Term::Product(Unsigned, reading), width, lanes) = (term(cx)?, cx.width(0), cx.shape().lanes) else {
        return None;
    };
    // A product has 24 bits and a sign, so 128 of them fit a word.
    need(cx.graph.target.vector_bits.is_none() && cx.task.result == Shape::scalar(32) && lanes * width <= 128 * 16)?;
    need(cx.task.form == Form::natural(cx.shape()) && matches!(width, 1 | 2 | 4) && cx.width(1) <= 8)?;
    let (packed, kind) = (cx.bits(cx.words(0, Fill::Low)), WordType::scalar(32));
    let others = (cx.supply)(1, Form::new(Layout::in_order(32), reading.into(), cx.width(1)));

    let mut sums = [cx.graph.zero(kind); 16];
    for (start, other) in (0..).step_by(width as usize).zip(others) {
        let (first, place) = (start / 16 * 16, start % 16);
        let word = packed.words[(first / packed.payload) as usize];
        let halfword =
            word.read_part(first % packed.payload / 8, 2, kind).unwrap_or_else(|| packed.slice(first, 16, kind));
        sums[place as usize] = sums[place as usize] + (halfword & halfword.splat(32, ones(width) << place)) * other;
    }
    let scaled = (0..)
        .zip(sums)
        .map(|(place, sum)| if reading == Signed { sum.shift_right_signed(place) } else { sum >> place });
    Some(vec![scaled.reduce(|total, sum| total + sum)?])
}

fn is_signed(a: &Factor, b: &Factor) -> bool {
    a.signedness == Signed || b.signedness == Signed
}

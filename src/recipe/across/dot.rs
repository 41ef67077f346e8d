//! Dot products of neighbouring lanes. The result has as many bits as each operand, so each word makes one.

use crate::{
    lane::{Op, Signedness, ones},
    recipe::{
        Fact, Form, Job, Words,
        carrier::{Half, Special, Word},
        context::TaskContext,
        need,
    },
};
use Signedness::{Signed, Unsigned};

/// One side of the products, and the least and the greatest of its lanes.
struct Factor<'g> {
    words: Words<'g>,
    bounds: (i128, i128),
    width: u32,
}

impl Factor<'_> {
    fn reads_as(&self, signedness: Signedness) -> bool {
        let (least, greatest) = signedness.limits(self.width);
        least <= self.bounds.0 && self.bounds.1 <= greatest
    }
}

/// The factors, if they are of `width` bits and a result lane takes `group` of each.
fn factors<'g>(cx: &TaskContext<'_, 'g>, width: u32, group: u32) -> Option<[Factor<'g>; 2]> {
    let Job::Dot(a, b) = cx.task.job else { return None };
    need(cx.width(0) == width && cx.shape().width == width * group)?;
    need(cx.kind().is_vector && cx.task.form == Form::natural(cx.shape()))?;
    Some([(0, a), (1, b)].map(|(index, reading): (usize, Signedness)| {
        let operand = cx.task.operands[index];
        let bounds = match operand.fact {
            Fact::Splat(lane) => (reading.read(lane, width), reading.read(lane, width)),
            Fact::Small(bits) => (0, ones(bits).into()),
            Fact::SmallSigned(bits) if reading == Signed => Signed.limits(bits),
            Fact::Negatable if reading == Signed => (Signed.limits(width).0 + 1, Signed.limits(width).1),
            _ => reading.limits(width),
        };
        Factor { words: (cx.supply)(index, Form::natural(operand.shape)), bounds, width }
    }))
}

/// The factors in an order in which they can be read these ways.
fn read_as<'a, 'g>(
    [a, b]: &'a [Factor<'g>; 2],
    first: Signedness,
    second: Signedness,
) -> impl Iterator<Item = [&'a Factor<'g>; 2]> {
    [[a, b], [b, a]].into_iter().filter(move |[a, b]| a.reads_as(first) && b.reads_as(second))
}

fn each_word<'g>([a, b]: [&Factor<'g>; 2], word: impl Fn(Word<'g>, Word<'g>) -> Word<'g>) -> Words<'g> {
    a.words.iter().zip(&b.words).map(|(&a, &b)| word(a, b)).collect()
}

/// `pmaddubsw`, where no pair of products can saturate.
pub fn byte_pairs<'g>(cx: &TaskContext<'_, 'g>) -> Option<Words<'g>> {
    need(cx.graph.supports(Special::MultiplyAddBytes, cx.kind()))?;
    let factors = factors(cx, 8, 2)?;
    let fits = |[unsigned, signed]: &[&Factor; 2]| {
        2 * unsigned.bounds.1 * signed.bounds.0 >= i16::MIN.into()
            && 2 * unsigned.bounds.1 * signed.bounds.1 <= i16::MAX.into()
    };
    let ordered = read_as(&factors, Unsigned, Signed).find(fits)?;
    Some(each_word(ordered, |unsigned, signed| unsigned.special(Special::MultiplyAddBytes, &[signed])))
}

/// One signed factor hands its sign to the other, and so becomes unsigned. That is exact for its own -128, which
/// `pabsb` makes 128, but not for the other's. Without that one no pair of products saturates either.
pub fn signed_byte_pairs<'g>(cx: &TaskContext<'_, 'g>) -> Option<Words<'g>> {
    need(cx.graph.supports(Special::ApplySign, cx.kind()))?;
    let factors = factors(cx, 8, 2)?;
    let ordered = read_as(&factors, Signed, Signed).find(|[negated, _]| negated.bounds.0 > i8::MIN.into())?;
    Some(each_word(ordered, |negated, other| {
        let magnitude = other.by(8).each(Op::Abs, &[]);
        magnitude.special(Special::MultiplyAddBytes, &[negated.special(Special::ApplySign, &[other])])
    }))
}

/// `vpdpbusd`, `usdot`, `udot` or `sdot`.
pub fn byte_quads<'g>(cx: &TaskContext<'_, 'g>) -> Option<Words<'g>> {
    let factors = factors(cx, 8, 4)?;
    [(Unsigned, Signed), (Signed, Signed), (Unsigned, Unsigned)].into_iter().find_map(|(a, b)| {
        let ordered = read_as(&factors, a, b).find(|_| cx.graph.supports(Special::Dot { a, b }, cx.kind()))?;
        Some(each_word(ordered, |x, y| cx.graph.zero(cx.kind()).special(Special::Dot { a, b }, &[x, y])))
    })
}

/// `pmaddwd`.
pub fn halfword_pairs<'g>(cx: &TaskContext<'_, 'g>) -> Option<Words<'g>> {
    need(cx.graph.supports(Special::MultiplyAddPairs, cx.kind()))?;
    let factors = factors(cx, 16, 2)?;
    let ordered = read_as(&factors, Signed, Signed).next()?;
    Some(each_word(ordered, |a, b| a.special(Special::MultiplyAddPairs, &[b])))
}

/// NEON multiplies each half of a word into wider elements, and adds neighbours. By ones it need only add.
pub fn widening_pairs<'g>(cx: &TaskContext<'_, 'g>) -> Option<Words<'g>> {
    let element = cx.width(0);
    let (factors, neighbours) = (factors(cx, element, 2)?, Special::AddNeighbours { element: 2 * element });
    let signedness = [Signed, Unsigned].into_iter().find(|&both| factors.iter().all(|factor| factor.reads_as(both)))?;
    let multiply = |half: Half| Special::MultiplyWide { element, signedness, half };
    need(cx.graph.supports(multiply(Half::Low), cx.kind()) && cx.graph.supports(neighbours, cx.kind()))?;
    Some(each_word([&factors[0], &factors[1]], |a, b| {
        match [a, b].iter().position(|word| word.as_splat(element) == Some(1)) {
            Some(ones) => [b, a][ones].special(Special::AddPairs { element, signedness }, &[]),
            None => a.special(multiply(Half::Low), &[b]).special(neighbours, &[a.special(multiply(Half::High), &[b])]),
        }
    }))
}

//! Adding up fields without overflow: words are added while their fields have room, and fields widen when they must.

use crate::{
    lane::{Op, Signedness, ones},
    recipe::{
        Form, Words,
        carrier::{Code, Special, Word, WordType},
        context::TaskContext,
        lanewise::bits::low_halves,
    },
    target::{Capability, Isa},
};

/// Words whose unsigned fields add up to the sum so far.
pub struct Tally<'g> {
    words: Words<'g>,
    stride: u32,
    /// No field exceeds this.
    most: u64,
}

impl<'g> Tally<'g> {
    pub fn new(words: Words<'g>, stride: u32, most: u64) -> Tally<'g> {
        Tally { words, stride, most: most.max(1) }
    }

    /// The task's result: the sum, less `excess`.
    pub fn finish(self, cx: &TaskContext<'_, 'g>, excess: u64) -> Words<'g> {
        less(self.total(cx), excess)
    }

    /// The sum, in the shape of the task's result.
    pub fn total(mut self, cx: &TaskContext<'_, 'g>) -> Word<'g> {
        let (width, kind) = (cx.task.result.width, self.words[0].kind);
        while self.stride < if kind.is_vector { width } else { kind.bits } {
            self.add_words();
            self.widen(cx);
        }
        // Sums wrap from here on, as the result does.
        let widened = self
            .words
            .iter()
            .map(|&word| if kind.is_vector { word.by(width) } else { word.recast(WordType::scalar(width)) });
        // Only the low half of an element that is wider than the result counts.
        let is_spilling = kind.is_vector && self.stride > width && self.most > ones(width);
        let sums = widened.reduce(|total, next| total + next).expect("a value has words");
        to_result(cx, if is_spilling { sums & low_halves(sums, width) } else { sums }).by(width)
    }

    /// The task's result, from 32-bit sums. No sum of byte products exceeds 32 bits, so they can be extended.
    pub fn finish_products(cx: &TaskContext<'_, 'g>, sums: Word<'g>, is_signed: bool) -> Words<'g> {
        let sums = sums.by(cx.task.result.width);
        let halves = match sums.element {
            32 => sums,
            _ if is_signed => (sums << 32).shift_right_signed(32) + sums.shift_right_signed(32),
            _ => sums.low_bits(32) + (sums >> 32),
        };
        vec![to_result(cx, halves)]
    }

    fn add_words(&mut self) {
        let run = (ones(self.stride) / self.most).clamp(1, self.words.len() as u64);
        let add = |run: &[Word<'g>]| run[1..].iter().fold(run[0].by(self.stride.max(8)), |sum, &next| sum + next);
        self.words = self.words.chunks(run as usize).map(add).collect();
        self.most *= run;
    }

    /// Adds neighbouring fields into wider ones.
    fn widen(&mut self, cx: &TaskContext<'_, 'g>) {
        let (stride, most, kind, isa) = (self.stride, self.most, self.words[0].kind, cx.graph.target.isa);
        let fits = |count: u32| most.saturating_mul(count.into()) <= ones(stride);
        let unsigned_dot = Special::Dot { a: Signedness::Unsigned, b: Signedness::Unsigned };
        let widen = |word: Word<'g>| {
            let (word, count) = (word.by((2 * stride).max(16)), kind.bits / stride);
            let (zero, units, low) = (word.splat(8, 0), word.splat(stride, 1), low_halves(word, stride));
            match (kind.is_vector, stride) {
                // The top field of the product gathers all the fields.
                (false, _) if count > 2 && fits(count) => (count, (word * units) >> (kind.bits - stride)),
                (true, 8) if isa == Isa::X86 => (8, word.special(Special::SumDistances, &[zero])),
                (true, 8) if cx.has(Capability::UniformDot) => (4, zero.special(unsigned_dot, &[word, units])),
                (true, 8..) if isa == Isa::Neon || isa == Isa::Wasm && stride < 32 => {
                    (2, word.special(Special::AddPairs { element: stride, signedness: Signedness::Unsigned }, &[]))
                }
                (true, 16) if cx.has(Capability::MultiplyAddPairs) && most < 1 << 15 => {
                    (2, word.special(Special::MultiplyAddPairs, &[units]))
                }
                _ if fits(2) => (2, (word + (word >> stride)) & low),
                _ => (2, (word & low) + ((word >> stride) & low)),
            }
        };
        let (counts, words): (Vec<u32>, Words) = self.words.iter().copied().map(widen).unzip();
        *self = Tally { words, stride: stride * counts[0], most: most.saturating_mul(counts[0].into()) };
    }
}

/// A word of sums that add up to `excess` less.
pub fn less(sums: Word, excess: u64) -> Words {
    vec![sums - sums.graph.fields(sums.kind, sums.element, |index| if index == 0 { excess } else { 0 })]
}

/// Folds or pads a word of sums to the size of the task's result.
fn to_result<'g>(cx: &TaskContext<'_, 'g>, mut sums: Word<'g>) -> Word<'g> {
    let shape = cx.task.result;
    let (element, kind) = (shape.width, Form::natural(shape).layout.kind(cx.graph.target, shape.lanes));
    if sums.kind.is_vector && !kind.is_vector {
        return cx.graph.add(Code::Reduce { op: Op::Add, element }, &[sums], kind);
    }
    while sums.kind.bits > kind.bits {
        let (whole, half) = (sums.by(element), sums.kind.bits / element / 2);
        sums = whole.shuffle(whole, 0..half) + whole.shuffle(whole, half..2 * half);
    }
    sums.recast(kind).by(element)
}

//! Lanes to floats with no conversion instruction.
//!
//! A lane that lies in the fraction of a float adds its value to the float's, in a unit that the exponent sets. Taking
//! away the float that has the zero point there leaves the lane's own, exactly. For a byte `hl` of nibbles, as halves:
//!
//! ```text
//! permute     [54 hl] [64 hl]
//! mask        [54 h0] [64 0l]     64 + h, 1024 + l
//! subtract    [54 00] [64 00]          h,        l
//! ```

use rustc_hash::FxHashSet;

use super::{
    entries,
    progression::{Frame, Progression},
    top_halves,
};
use crate::{
    lane::{Float, Signedness, ones},
    recipe::{
        Fill, Form, Layout, Words,
        bits::Bits,
        carrier::{Special, Word},
        context::TaskContext,
        need,
        permute::{self, Byte, WORD},
    },
};

/// How a recipe takes its lanes.
#[derive(Clone, Copy)]
pub enum Lanes {
    Packed,
    /// In clean bytes, which need no mask.
    Bytes,
    Planes,
    /// In clean fields of the size of the floats that it computes on.
    InPlace,
}

/// A word of the operand, shifted right. It takes in bits of the next word if it `is_joined`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Window {
    word: usize,
    shift: i32,
    is_joined: bool,
}

/// Where a lane is found, and how it becomes a float.
#[derive(Clone, Copy)]
struct Placement {
    window: Window,
    /// The byte of the window in which the lane starts.
    byte: u32,
    frame: Frame,
}

struct Decoder<'g> {
    progression: Progression,
    form: Form,
    words: Words<'g>,
    /// The shifts that have been paid for.
    made: FxHashSet<Window>,
}

/// The task's entries as floats that the target can compute on: as they are, or else bfloats as floats.
fn progression(cx: &TaskContext, is_usable: impl Fn(&Progression) -> bool) -> Option<Progression> {
    let formats = |found: Progression| {
        [found]
            .into_iter()
            .chain((found.format == Float::Bfloat).then_some(Progression { format: Float::Single, ..found }))
    };
    Progression::all(entries(cx)?, cx.stride()).flat_map(formats).find(is_usable)
}

fn finish<'g>(cx: &TaskContext<'_, 'g>, format: Float, floats: Words<'g>) -> Option<Words<'g>> {
    if format.width() == cx.stride() { Some(floats) } else { top_halves(&floats) }
}

pub fn under_exponent<'g>(cx: &TaskContext<'_, 'g>, lanes: Lanes) -> Option<Words<'g>> {
    let progression = progression(cx, |found| {
        cx.graph.supports(Special::FloatDifference(found.format), WORD) && (0..8).any(|at| found.frame(at).is_some())
    })?;
    let (shape, format) = (cx.task.operands[0].shape, progression.format);
    let layout = match lanes {
        Lanes::Packed => Layout::in_order(shape.width),
        Lanes::Bytes => Layout::in_order(8),
        Lanes::Planes => Layout { stride: 8, base: shape.width.next_power_of_two() },
        Lanes::InPlace => Layout::in_order(format.width()),
    };
    let form = Form::new(layout, Fill::Zero, shape.width);
    let words = Bits::of_lanes((cx.supply)(0, form), layout.stride, shape).words;
    let mut decoder = Decoder { progression, form, words, made: FxHashSet::default() };
    let all: Vec<u32> = (0..shape.lanes).collect();
    let floats = all.chunks(32 / format.width() as usize).map(|lanes| decoder.word(lanes)).collect::<Option<_>>()?;
    finish(cx, format, floats)
}

/// A float's fraction has room for several lanes. With ones over the whole exponent field, one mask leaves a lane and the
/// exponent that suits its place. For five nibbles:
///
/// ```text
/// or      7f8 edcba
/// mask    4b0 0000a    490 000b0    470 00c00    ...
/// ```
pub fn by_masks<'g>(cx: &TaskContext<'_, 'g>) -> Option<Words<'g>> {
    let progression = progression(cx, |found| found.format == Float::Single && found.frame(0).is_some())?;
    let (Progression { format, width, .. }, shape) = (progression, cx.task.operands[0].shape);
    need(cx.graph.supports(Special::FloatDifference(format), WORD))?;
    let mut bits = Bits::of_lanes((cx.supply)(0, Form::natural(shape)), width, shape);
    bits.words = (0..bits.words.len()).map(|index| flipped(progression, &bits.words, index, width)).collect();
    let constant = |value: u64| cx.graph.splat(WORD, 32, value);

    let mut floats = Vec::new();
    while floats.len() < shape.lanes as usize {
        let start = floats.len() as u32 * width;
        // A run ends with its word, so that it takes one shift at most.
        let places = (0..(32 - start % 32).min(shape.bits() - start)).step_by(width as usize);
        let frames: Vec<Frame> = places.map_while(|place| progression.frame(place)).collect();
        let run = bits.slice(start, frames.len() as u32 * width, WORD);
        let biased = run | constant(ones(format.exponent_bits()) << format.fraction_bits());
        let float = |frame: &Frame| {
            let own = biased & constant(frame.exponent | ones(width) << frame.place);
            less_zeros(progression, own, constant(frame.zero))
        };
        floats.extend(frames.iter().map(float));
    }
    finish(cx, format, floats)
}

/// One of some words with the sign bit of each lane flipped, which serves all its lanes at once.
fn flipped<'g>(
    Progression { flip, width, .. }: Progression,
    words: &[Word<'g>],
    index: usize,
    stride: u32,
) -> Word<'g> {
    let is_sign = |bit: u32| flip != 0 && (32 * index as u32 + bit) % stride == width - 1;
    words[index] ^ words[index].graph.fields(WORD, 1, |bit| is_sign(bit).into())
}

/// The lanes' own floats, from those that have them in their fractions.
fn less_zeros<'g>(progression: Progression, biased: Word<'g>, zeros: Word<'g>) -> Word<'g> {
    let (first, second) = if progression.step > 0.0 { (biased, zeros) } else { (zeros, biased) };
    first.special(Special::FloatDifference(progression.format), &[second])
}

/// The rival: each lane extended to a word, and converted.
pub fn by_conversion<'g>(cx: &TaskContext<'_, 'g>) -> Option<Words<'g>> {
    need(cx.graph.supports(Special::ToFloat, WORD))?;
    let Progression { flip, zero, .. } = progression(cx, |found| {
        found.format == Float::Single && found.step == 1.0 && found.zero.fract() == 0.0 && found.zero.abs() <= 256.0
    })?;
    let reading = if flip == 0 { Signedness::Unsigned } else { Signedness::Signed };
    let lanes = (cx.supply)(0, Form::new(Layout::in_order(32), reading.into(), cx.width(0)));
    let offset = cx.graph.splat(WORD, 32, (zero as i64 - flip as i64) as u64);
    finish(cx, Float::Single, lanes.into_iter().map(|lane| (lane - offset).special(Special::ToFloat, &[])).collect())
}

impl<'g> Decoder<'g> {
    /// The floats of one or two lanes.
    fn word(&mut self, lanes: &[u32]) -> Option<Word<'g>> {
        let placed = self.cheapest(lanes)?;
        self.made.extend(placed.iter().map(|placement| placement.window));
        let Progression { format, width, flip, .. } = self.progression;
        let (graph, size) = (self.words[0].graph, format.width() / 8);
        let each = |bits: &dyn Fn(Frame) -> u64| {
            graph.fields(WORD, format.width(), |at| placed.get(at as usize).map_or(0, |own| bits(own.frame)))
        };
        let (fields, exponents) = (each(&|frame| ones(width) << frame.place), each(&|frame| frame.exponent));

        let brings_exponents = self.brings_exponents(&placed) && !self.is_in_place(&placed);
        let byte = |at: u32| match placed.get((at / size) as usize) {
            Some(own) if 8 * (at % size) < own.frame.place + width => {
                Byte::Of(self.window(own.window, brings_exponents), own.byte + at % size)
            }
            _ if brings_exponents => Byte::Of(exponents, at),
            _ => Byte::Any,
        };
        let gathered = permute::gather(graph, [0, 1, 2, 3].map(byte))?;
        let biased = match brings_exponents {
            true => gathered & (fields | exponents),
            false => (gathered & fields) ^ (exponents | each(&|frame| flip << frame.place)),
        };
        Some(less_zeros(self.progression, biased, each(&|frame| frame.zero)))
    }

    /// The placements that take the fewest new shifts and the least logic.
    fn cheapest(&self, lanes: &[u32]) -> Option<Vec<Placement>> {
        let firsts = self.placements(lanes[0]);
        let all: Vec<Vec<Placement>> = match lanes.get(1).map(|&lane| self.placements(lane)) {
            Some(seconds) => firsts.iter().flat_map(|&a| seconds.iter().map(move |&b| vec![a, b])).collect(),
            None => firsts.into_iter().map(|only| vec![only]).collect(),
        };
        all.into_iter().min_by_key(|placed| {
            let is_new = |window: &Window| window.shift != 0 && !self.made.contains(window);
            let mut shifts: Vec<Window> = placed.iter().map(|own| own.window).filter(is_new).collect();
            shifts.dedup();
            // A shift may serve later lanes too, so it counts for less.
            2 * shifts.len() + 3 * usize::from(!self.brings_exponents(placed) && !self.is_in_place(placed))
        })
    }

    /// The first bit of a lane, in the operand's words laid end to end.
    fn start(&self, lane: u32) -> u32 {
        let layout = self.form.layout;
        if layout.is_in_order() {
            return lane * layout.stride;
        }
        let (word, field) = layout.locate(WORD, lane);
        32 * word + field * layout.stride
    }

    fn placements(&self, lane: u32) -> Vec<Placement> {
        let (start, width) = (self.start(lane), self.progression.width);
        let (word, offset) = (start as usize / 32, start % 32);
        let is_joined = offset + width > 32;
        let placement = |shift: i32| {
            let at = offset.checked_add_signed(-shift).filter(|at| at + width <= 32)?;
            let window = Window { word, shift, is_joined };
            Some(Placement { window, byte: at / 8, frame: self.progression.frame(at % 8)? })
        };
        let shifts = if is_joined { (16..24).chain(0..0) } else { (0..8).chain(-7..0) };
        shifts.filter_map(placement).collect()
    }

    /// Whether the lanes need no permute.
    fn is_in_place(&self, placed: &[Placement]) -> bool {
        (0..).zip(placed).all(|(at, own)| own.window == placed[0].window && own.byte == 2 * at)
    }

    /// Whether the permute that gathers the lanes has a source to spare for the exponents, and bytes to spare too.
    fn brings_exponents(&self, placed: &[Placement]) -> bool {
        placed.iter().all(|&Placement { window, frame, .. }| {
            let taken = (frame.place + self.progression.width).next_multiple_of(8);
            window == placed[0].window && frame.exponent & ones(taken) == 0
        })
    }

    /// A window's bits.
    fn window(&self, Window { word, shift, is_joined }: Window, flips_signs: bool) -> Word<'g> {
        let source = |index: usize| match flips_signs {
            true => flipped(self.progression, &self.words, index, self.form.layout.stride),
            false => self.words[index],
        };
        let own = source(word).moved(-shift);
        if is_joined { own | source(word + 1).moved(32 - shift) } else { own }
    }
}

//! Bit moves: unpacking, packing, reordering and transposing, as one problem.
//!
//! A [`Job::Move`], or a conversion from or to packed fields, says where each bit of the result comes from. [`Moves`]
//! restates that for the carriers, and each recipe here is one way to realize it. Their prices decide among them.
//!
//! | Module | Way | Good for |
//! |---|---|---|
//! | [`gather`] | Gather bytes, then shift each element by its own amount | Unpacking, in either bit order |
//! | [`scatter`] | Join neighbouring fields, align them, then gather bytes | Packing, in either bit order |
//! | [`transpose`] | Byte shuffles and delta swaps | Transposes, interleaves and bit planes |
//! | [`fan_out`] | Interleave shifted copies, or test one bit in each element | Lanes of 1, 2 and 4 bits |
//! | [`integer`] | Shifts and masks, or `pext` and `pdep` | Short vectors, and targets without vectors |

pub mod fan_out;
pub mod gather;
pub mod integer;
pub mod scatter;
mod sources;
pub mod stores;
pub mod transpose;

use super::{
    Fill, Form, Job, Task, Words,
    bits::Bits,
    carrier::{Graph, Special, Word, WordType, write_bits},
    context::TaskContext,
    need,
};
use crate::{
    lane::{Address, BitMap, Op, Shape, ones},
    target::Capability,
};
use sources::{Byte, Sources};

/// Bits that stay together, within one byte of an operand's words and one byte of the result's.
#[derive(Clone, Copy, Debug)]
struct Chunk {
    to: u32,
    from: Address,
    length: u32,
}

impl Chunk {
    fn byte(self) -> Byte {
        Byte { operand: self.from.operand, index: self.from.bit / 8 }
    }

    /// The chunk's bits in its byte of the result.
    fn mask(self) -> u8 {
        (ones(self.length) << (self.to % 8)) as u8
    }
}

/// What some bits of the result must be. Those that are in no chunk, and not among the zeros, may be anything.
#[derive(Clone, Default)]
struct Wanted {
    /// In the order of their places in the result.
    chunks: Vec<Chunk>,
    /// A mask, least significant byte first.
    zeros: Vec<u8>,
}

impl Wanted {
    /// Adds a run, cut at the byte boundaries of both sides.
    fn add(&mut self, mut to: u32, mut from: Option<Address>, length: u32) {
        let end = to + length;
        while to < end {
            let length = (end - to).min(8 - to % 8).min(from.map_or(8, |from| 8 - from.bit % 8));
            match from {
                Some(from) => self.chunks.push(Chunk { to, from, length }),
                None => write_bits(&mut self.zeros, to, length, u64::MAX),
            }
            (to, from) = (to + length, from.map(|from| from.plus(length)));
        }
    }

    /// `length` bits from `start` on, which are whole bytes, as the low bits of a word of `kind`.
    fn part(&self, start: u32, length: u32, kind: WordType) -> Wanted {
        let [first, end] = [start, start + length].map(|bit| self.chunks.partition_point(|chunk| chunk.to < bit));
        let chunks = self.chunks[first..end].iter().map(|&chunk| Chunk { to: chunk.to - start, ..chunk }).collect();
        let mut zeros: Vec<u8> =
            self.zeros.iter().copied().skip(start as usize / 8).take(length as usize / 8).collect();
        zeros.resize(kind.bytes() as usize, 0);
        Wanted { chunks, zeros }
    }

    /// The bits that come from the operands.
    fn sourced(&self) -> Vec<u8> {
        let mut mask = vec![0; self.zeros.len()];
        self.chunks.iter().for_each(|chunk| mask[chunk.to as usize / 8] |= chunk.mask());
        mask
    }
}

/// A task as a map between the bits of carriers. The result's words count as one string of their payloads.
pub struct Moves<'a, 'g> {
    cx: &'a TaskContext<'a, 'g>,
    sources: Sources<'g>,
    /// A [`Fill::Sign`] is not stated here, so a recipe either makes it or declines.
    wanted: Wanted,
    /// How many bits each word of the result holds.
    payload: u32,
}

impl<'a, 'g> Moves<'a, 'g> {
    /// Whether a task is one for these recipes. Other conversions have recipes of their own.
    pub fn suit(task: &Task) -> bool {
        let (layout, shape) = (task.form.layout, task.shape());
        let is_packed = task.form == Form::natural(shape);
        let has_elements = |form: Form| form.layout.is_in_order() && form.layout.stride.is_multiple_of(8);
        match task.job {
            Job::Move(_) => is_packed || has_elements(task.form) || layout.stride == 8 && layout.base == shape.width,
            Job::Convert(from) if !shape.width.is_power_of_two() && shape.is_narrow() => {
                let unpacks = from == Form::natural(shape) && has_elements(task.form);
                unpacks || is_packed && has_elements(from) && matches!(from.fill, Fill::Low | Fill::Zero)
            }
            _ => false,
        }
    }

    pub fn of(cx: &'a TaskContext<'a, 'g>) -> Moves<'a, 'g> {
        let (task, shape, layout, kind) = (cx.task, cx.shape(), cx.layout(), cx.kind());
        let (map, forms): (BitMap, Vec<Form>) = match &task.job {
            Job::Move(map) => (map.clone(), task.operands.iter().map(|operand| Form::plain(operand.shape)).collect()),
            &Job::Convert(from) => (BitMap::copy(Address::new(0, 0), shape.bits()), vec![from]),
            job => unreachable!("{job} is no move"),
        };
        let operands = task.operands.iter().zip(&forms).enumerate().map(|(index, (operand, &form))| {
            let stride = form.layout.stride;
            (Bits::of_lanes((cx.supply)(index, form), stride, operand.shape), operand.shape.with_width(stride).bytes())
        });
        let sources = Sources::new(operands);

        let payload = layout.lanes_per_word(kind) * layout.stride;
        let mut wanted = Wanted { chunks: Vec::new(), zeros: vec![0; (cx.word_count() * payload / 8) as usize] };
        for lane in 0..shape.lanes {
            let (word, field) = layout.locate(kind, lane);
            let field = word * payload + field * layout.stride;
            let mut to = field + task.form.start(shape.width);
            for (from, length) in map.part(lane * shape.width, shape.width) {
                let Some(Address { operand, bit }) = from else {
                    wanted.add(to, None, length);
                    to += length;
                    continue;
                };
                let (own, stride) = (task.operands[operand as usize].shape, forms[operand as usize].layout.stride);
                for (bit, length) in in_fields(own, stride, bit, length) {
                    wanted.add(to, Some(Address { operand, bit }), length);
                    to += length;
                }
            }
            if cx.fill() == Fill::Zero {
                wanted.add(to, None, layout.stride - shape.width);
            }
        }
        wanted.chunks.sort_by_key(|chunk| chunk.to);
        Moves { cx, sources, wanted, payload }
    }

    fn has(&self, capability: Capability) -> bool {
        self.cx.has(capability)
    }

    /// Declines a task whose fields must be filled with their signs.
    fn without_signs(&self) -> Option<()> {
        need(self.cx.fill() != Fill::Sign)
    }

    /// The vector to compute in. A result in an integer is then the low part of one.
    fn vector(&self) -> Option<WordType> {
        self.cx.graph.target.vector_bits?;
        Some(if self.cx.kind().is_vector { self.cx.kind() } else { WordType::vector(128) })
    }

    /// Builds each word of the result, in a word of `kind`.
    fn each_word(&self, kind: WordType, word: impl Fn(&Wanted) -> Option<Word<'g>>) -> Option<Words<'g>> {
        let build = |index: u32| {
            let word = word(&self.wanted.part(index * self.payload, self.payload, kind))?;
            Some(if kind == self.cx.kind() { word } else { word.recast(self.cx.kind()) })
        };
        (0..self.cx.word_count()).map(build).collect()
    }
}

/// Where some of a vector's bits lie when its lanes are `stride` apart, as starts and lengths.
fn in_fields(shape: Shape, stride: u32, start: u32, length: u32) -> impl Iterator<Item = (u32, u32)> {
    let (width, end) = (shape.width, start + length);
    let is_dense = stride == width;
    let starts = std::iter::successors(Some(start), move |&bit| (!is_dense).then_some((bit / width + 1) * width));
    starts.take_while(move |&bit| bit < end).map(move |bit| {
        (bit / width * stride + bit % width, if is_dense { length } else { (end - bit).min(width - bit % width) })
    })
}

/// Each element shifted left by its own amount. Where the target has no such shift, a multiply does it.
fn shift_left_each(word: Word<'_>, amount: impl Fn(u32) -> u32) -> Word<'_> {
    let (graph, element) = (word.graph, word.element);
    let can_shift = graph.target.has(Capability::ByteArithmetic)
        || element == 64
        || element == 32 && graph.target.has(Capability::VariableShift);
    match can_shift {
        true => word.each(Op::Shl, &[graph.fields(word.kind, element, |index| amount(index).into())]),
        false => word * graph.fields(word.kind, element, |index| 1 << amount(index)),
    }
}

/// Each element shifted right by its own amount, which is not zero, if the target can do that in one step.
fn shift_right_each(word: Word<'_>, amount: impl Fn(u32) -> u32) -> Option<Word<'_>> {
    let each = |value: &dyn Fn(u32) -> u64| [word.graph.fields(word.kind, word.element, |index| value(amount(index)))];
    match RightShift::of(word.graph, word.kind, word.element) {
        RightShift::Native => Some(word.each(Op::LShr, &each(&u64::from))),
        RightShift::MultiplyHigh => Some(word.special(Special::MultiplyHigh, &each(&|amount| 1 << (16 - amount)))),
        RightShift::ByWayOfLeft => None,
    }
}

/// How the target shifts elements of one size to the right, each by its own amount.
#[derive(Clone, Copy, PartialEq, Eq)]
enum RightShift {
    Native,
    /// The high half of a product, which cannot shift by zero.
    MultiplyHigh,
    /// A shift to the left and then one by a byte, which loses the top byte.
    ByWayOfLeft,
}

impl RightShift {
    fn of(graph: &Graph, kind: WordType, element: u32) -> RightShift {
        match element {
            _ if graph.target.has(Capability::ByteArithmetic) => RightShift::Native,
            16 if graph.supports(Special::MultiplyHigh, kind) => RightShift::MultiplyHigh,
            32 | 64 if graph.target.has(Capability::VariableShift) => RightShift::Native,
            _ => RightShift::ByWayOfLeft,
        }
    }
}

/// Whether two masks have a one in common.
fn overlap(one: &[u8], other: &[u8]) -> bool {
    one.iter().zip(other).any(|(one, other)| one & other != 0)
}

/// A word that has the wanted bits at the ones of `mask`, zeros where `junk` has none, and anything elsewhere.
struct Part<'g> {
    word: Word<'g>,
    mask: Vec<u8>,
    junk: Vec<u8>,
}

/// Ors parts together, with as few masks as keep their junk off each other's bits and off the zeros.
fn merge<'g>(cx: &TaskContext<'_, 'g>, kind: WordType, wanted: &Wanted, parts: &[Part<'g>]) -> Word<'g> {
    let (constant, sourced) = (|mask: &[u8]| cx.graph.constant(kind, mask), wanted.sourced());
    let spoils = |part: &Part, bits: &[u8]| overlap(&part.junk, bits);
    let clean = |word: Word<'g>, is_spoilt: bool| if is_spoilt { word & constant(&sourced) } else { word };
    if let [one, other] = parts
        && kind.is_vector
        && cx.has(Capability::BitSelect)
        && parts.iter().any(|part| spoils(part, &sourced))
    {
        let (first, second) = if spoils(other, &wanted.zeros) { (other, one) } else { (one, other) };
        return clean(constant(&first.mask).blend(first.word, second.word), spoils(second, &wanted.zeros));
    }
    let masked = |part: &Part<'g>| if spoils(part, &sourced) { part.word & constant(&part.mask) } else { part.word };
    let is_spoilt = parts.iter().any(|part| !spoils(part, &sourced) && spoils(part, &wanted.zeros));
    clean(parts.iter().map(masked).fold(cx.graph.zero(kind), |joined, part| joined | part), is_spoilt)
}

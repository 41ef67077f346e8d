//! The ways in which lanes can lie in carriers.

use std::fmt;

use super::{
    Words,
    carrier::{Code, Graph, WordType, write_bits},
};
use crate::{
    lane::{Shape, Signedness, container, ones},
    target::Target,
};

/// Which field of which word holds each lane.
///
/// Where `base` equals `stride`, the lanes are in order. Otherwise each word that would hold them in order at a stride
/// of `base` is dealt out to `stride / base` *planes*. For nibbles:
///
/// ```text
/// stride 4, base 4    [7 6 5 4 3 2 1 0]                         packed
/// stride 8, base 4    [  6   4   2   0] [  7   5   3   1]       planes
/// stride 8, base 8    [  3   2   1   0] [  7   6   5   4]       widened
/// ```
///
/// At a stride of 3, 5, 6 or 7, a word holds as many lanes as at the next power of two, in its low bytes. Fields past
/// the last lane are *padding*, and may hold anything.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Layout {
    /// The size of a field, in bits.
    pub stride: u32,
    pub base: u32,
}

impl Layout {
    pub fn in_order(stride: u32) -> Layout {
        Layout { stride, base: stride }
    }

    pub fn is_in_order(self) -> bool {
        self.stride == self.base
    }

    pub fn planes(self) -> u32 {
        self.stride / self.base
    }

    /// The carrier for a vector of `lanes`, or for a scalar.
    pub fn kind(self, target: Target, lanes: u32) -> WordType {
        let (room, is_odd) = (self.base.next_power_of_two(), !self.base.is_power_of_two());
        let bits = (lanes * room).next_power_of_two();
        // Short bit strings go to and from integers, and odd fields straddle a vector's elements.
        let prefers_integer = lanes == 0 || (self.base == 1 || is_odd) && bits <= target.word_bits;
        match target.vector_bits {
            Some(widest) if !prefers_integer => WordType::vector(bits.clamp(128, widest)),
            _ if self.base >= 32 => WordType::scalar(self.base),
            // Eight odd fields end on a byte boundary.
            _ => WordType::scalar(bits.min(target.word_bits).max(if is_odd { 8 * room } else { 0 })),
        }
    }

    /// How many lanes one word holds, or one set of planes.
    pub fn lanes_per_chunk(self, kind: WordType) -> u32 {
        kind.bits / self.base.next_power_of_two()
    }

    pub fn lanes_per_word(self, kind: WordType) -> u32 {
        self.lanes_per_chunk(kind) / self.planes()
    }

    pub fn words(self, kind: WordType, lanes: u32) -> u32 {
        lanes.max(1).div_ceil(self.lanes_per_chunk(kind)) * self.planes()
    }

    /// The lane in a field of a word.
    pub fn lane_at(self, kind: WordType, word: u32, field: u32) -> u32 {
        let planes = self.planes();
        word / planes * self.lanes_per_chunk(kind) + field * planes + word % planes
    }

    /// The word and the field that hold a lane.
    pub fn locate(self, kind: WordType, lane: u32) -> (u32, u32) {
        let (planes, chunk) = (self.planes(), self.lanes_per_chunk(kind));
        (lane / chunk * planes + lane % planes, lane % chunk / planes)
    }
}

/// What a field holds beside its lane's bits `vv`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Fill {
    /// `??vv`
    Low,
    /// `00vv`
    Zero,
    /// `ssvv`, where `s` is the lane's top bit.
    Sign,
    /// `vv??`. Lanes of more than one bit have this fill only in whole elements, where they decide the order.
    High,
}

impl From<Signedness> for Fill {
    fn from(signedness: Signedness) -> Fill {
        if signedness == Signedness::Signed { Fill::Sign } else { Fill::Zero }
    }
}

/// A layout and a fill.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Form {
    pub layout: Layout,
    pub fill: Fill,
}

impl Form {
    /// Lanes that fill their fields have one form, whose fill is `Low`.
    pub fn new(layout: Layout, fill: Fill, width: u32) -> Form {
        Form { layout, fill: if layout.stride == width { Fill::Low } else { fill } }
    }

    /// The form that a vector has in memory, or a scalar in its word.
    pub fn natural(shape: Shape) -> Form {
        let stride = if shape.is_scalar() { WordType::scalar(shape.width).bits } else { shape.width };
        Form { layout: Layout::in_order(stride), fill: Fill::Low }
    }

    /// The natural form, or for lanes of 9 to 31 bits, which are packed only in memory, the smallest that holds them.
    pub fn plain(shape: Shape) -> Form {
        Form::natural(if shape.is_narrow() { shape } else { shape.with_width(shape.width.next_power_of_two()) })
    }

    /// All the forms that lanes of `width` bits can take in these layouts.
    pub fn all(layouts: &[Layout], width: u32) -> Vec<Form> {
        let fills = |layout: Layout| match width {
            _ if layout.stride < width => &[][..],
            _ if layout.stride == width => &[Fill::Low],
            _ if width == 1 || layout.stride == container(width) => &[Fill::Low, Fill::Zero, Fill::Sign, Fill::High],
            _ => &[Fill::Low, Fill::Zero, Fill::Sign],
        };
        layouts.iter().flat_map(|&layout| fills(layout).iter().map(move |&fill| Form { layout, fill })).collect()
    }

    /// Whether lanes of `width` bits in this form are also in the same layout with `fill`.
    pub fn implies(self, fill: Fill, width: u32) -> bool {
        self.layout.stride == width
            || self.fill == fill
            || matches!((self.fill, fill), (Fill::Zero | Fill::Sign, Fill::Low))
            || (self.fill, fill, width) == (Fill::Sign, Fill::High, 1)
    }

    /// The bit of its field at which a lane of `width` bits starts.
    pub fn start(self, width: u32) -> u32 {
        if self.fill == Fill::High { self.layout.stride - width } else { 0 }
    }

    /// A field that holds this lane. Masks are all ones where they may be, so that their logic simplifies.
    pub fn field(self, lane: u64, width: u32) -> u64 {
        if self.fill == Fill::High && width > 1 {
            return (lane & ones(width)) << self.start(width);
        }
        let is_extended = self.fill == Fill::Sign || width == 1 && self.fill != Fill::Zero;
        let signedness = if is_extended { Signedness::Signed } else { Signedness::Unsigned };
        signedness.read(lane, width) as u64 & ones(self.layout.stride)
    }

    /// A constant vector in this form. Its padding repeats the last lane, so that a splat stays one.
    pub fn constant<'g>(self, graph: &'g Graph, kind: WordType, shape: Shape, lane: impl Fn(u32) -> u64) -> Words<'g> {
        let Layout { stride, .. } = self.layout;
        let word = |word: u32| {
            let mut bytes = vec![0; kind.bytes() as usize];
            for field in 0..self.layout.lanes_per_word(kind) {
                let value = lane(self.layout.lane_at(kind, word, field).min(shape.lanes.max(1) - 1));
                write_bits(&mut bytes, field * stride, stride, self.field(value, shape.width));
            }
            graph.constant(kind, &bytes)
        };
        (0..self.layout.words(kind, shape.lanes)).map(word).collect()
    }

    /// For each word of an in-order form, the offset and the count of the bytes that hold its lanes.
    pub fn spans(self, kind: WordType, shape: Shape) -> impl Iterator<Item = (u32, u32)> {
        let stride = self.layout.stride;
        let total = if shape.is_scalar() { shape.bytes() } else { shape.with_width(stride).bytes() };
        let step = self.layout.lanes_per_word(kind) * stride / 8;
        (0..total).step_by(step as usize).map(move |offset| (offset, step.min(total - offset)))
    }

    /// The words of an in-order form, read from the bytes of a source.
    pub fn read(self, graph: &Graph, kind: WordType, shape: Shape, source: u32) -> Words<'_> {
        self.spans(kind, shape)
            .map(|(offset, bytes)| graph.add(Code::Read { source, offset, bytes }, &[], kind))
            .collect()
    }

    /// The form's name in remarks and reports.
    pub fn describe(self, shape: Shape) -> String {
        let stride = self.layout.stride;
        match () {
            () if shape.is_scalar() => "scalar".to_owned(),
            () if !self.layout.is_in_order() => format!("planes of {stride} bits"),
            () if stride == shape.width => if shape.is_narrow() { "packed" } else { "native" }.to_owned(),
            () if shape.width == 1 => format!("field mask of {stride} bits"),
            () => format!("widened to {stride} bits"),
        }
    }
}

impl fmt::Display for Form {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "stride {}, base {}, {:?} fill", self.layout.stride, self.layout.base, self.fill)
    }
}

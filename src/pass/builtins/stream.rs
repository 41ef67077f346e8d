//! The header's description of lanes in memory, and the moves between their bytes and their vector.

use crate::{
    llvm::{Builder, Context, Module, Type, Value},
    pass::prepare::lanes::{count, with_count},
};

/// Lanes that follow one another with no gap. A vector variable is such a stream too, in the target's own order.
#[derive(Clone, Copy)]
pub struct Stream {
    pub lanes: u32,
    pub bits: u32,
    pub is_signed: bool,
    /// Whether the first lane starts at the highest bit of the first byte.
    pub is_high_first: bool,
}

impl Stream {
    /// Reads the number that the header's `LP_STREAM_` makes.
    pub fn decode(code: u64) -> Option<Stream> {
        let (lanes, bits) = (code >> 10, code >> 2 & 255);
        if !(1..=1 << 16).contains(&lanes) || !(1..=64).contains(&bits) {
            return None;
        }
        Some(Stream { lanes: lanes as u32, bits: bits as u32, is_signed: code & 2 != 0, is_high_first: code & 1 != 0 })
    }

    pub fn encode(self) -> u32 {
        self.lanes << 10 | self.bits << 2 | u32::from(self.is_signed) << 1 | u32::from(self.is_high_first)
    }

    pub fn total_bits(self) -> u32 {
        self.lanes * self.bits
    }

    pub fn bytes(self) -> u32 {
        self.total_bits().div_ceil(8)
    }

    pub fn fills_bytes(self) -> bool {
        self.total_bits().is_multiple_of(8)
    }

    pub fn vector_type(self, context: Context<'_>) -> Type<'_> {
        context.int(self.bits).vector(self.lanes)
    }

    /// An ordinary type for the stream's bytes. An integer, where one fits, lets a bitmask stay in a register.
    pub fn stored_type(self, context: Context<'_>) -> Type<'_> {
        match self.bytes() {
            bytes @ (1 | 2 | 4 | 8) if self.bits < 8 => context.int(8 * bytes),
            bytes => context.int(8).vector(bytes),
        }
    }

    /// The lanes in a value of the stored type.
    pub fn read<'m>(self, builder: &Builder<'m>, stored: Value<'m>) -> Value<'m> {
        let context = builder.context();
        if self.is_native(builder.module()) {
            return builder.bitcast(stored, self.vector_type(context));
        }
        if self.stays_within_bytes() {
            return self.flip_bytes(builder, builder.bitcast(stored, self.vector_type(context)));
        }
        let (whole, bytes) = (self.padded(), builder.bitcast(stored, context.int(8).vector(self.bytes())));
        let bytes = self.mirror(builder, with_count(builder, bytes, whole.bytes()));
        let lanes = self.mirror(builder, builder.bitcast(bytes, whole.vector_type(context)));
        with_count(builder, lanes, self.lanes)
    }

    /// The stored value that holds these lanes, with zeros in the rest of its last byte.
    pub fn write<'m>(self, builder: &Builder<'m>, lanes: Value<'m>) -> Value<'m> {
        let context = builder.context();
        if self.is_native(builder.module()) {
            return builder.bitcast(lanes, self.stored_type(context));
        }
        if self.stays_within_bytes() {
            return builder.bitcast(self.flip_bytes(builder, lanes), self.stored_type(context));
        }
        let whole = self.padded();
        let lanes = self.mirror(builder, with_count(builder, lanes, whole.lanes));
        let bytes = self.mirror(builder, builder.bitcast(lanes, context.int(8).vector(whole.bytes())));
        builder.bitcast(with_count(builder, bytes, self.bytes()), self.stored_type(context))
    }

    /// Whether a plain load or store of the vector has this very layout.
    fn is_native(self, module: Module) -> bool {
        self.fills_bytes() && (self.is_high_first == module.is_big_endian() || self.bits == 8)
    }

    fn stays_within_bytes(self) -> bool {
        self.fills_bytes() && matches!(self.bits, 1 | 2 | 4)
    }

    /// Where no lane crosses a byte's end, the other bit order only reverses the lanes of each byte.
    fn flip_bytes<'m>(self, builder: &Builder<'m>, lanes: Value<'m>) -> Value<'m> {
        builder.shuffle(lanes, lanes.ty().poison(), (0..self.lanes).map(|lane| Some(lane ^ (8 / self.bits - 1))))
    }

    /// With enough more lanes to end at the end of a byte.
    fn padded(self) -> Stream {
        if self.fills_bytes() { self } else { Stream { lanes: self.lanes.next_multiple_of(8), ..self } }
    }

    /// A stream with its bytes reversed holds its lanes in reverse, in the other bit order.
    fn mirror<'m>(self, builder: &Builder<'m>, vector: Value<'m>) -> Value<'m> {
        if self.is_high_first == builder.module().is_big_endian() {
            return vector;
        }
        builder.shuffle(vector, vector.ty().poison(), (0..count(vector.ty())).rev().map(Some))
    }
}

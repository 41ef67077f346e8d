//! Loads and stores. They touch exactly the bytes that the old access did, with its alignment and aliasing.
//!
//! A load takes bytes and freezes them before anything sees wider elements, so a poison byte spoils no other.
//! Where the target has no such vector of bytes it freezes a whole integer, or the back end would compute on each byte.
//! docs/targets.md says what that assumes.

use super::{Emitter, elements::size};
use crate::{
    lane::Signedness,
    llvm::{Opcode, Type, Value},
    pass::{
        lift::Origin,
        prepare::{lanes::alignment_at, volatile::inherit},
    },
    recipe::{
        Store,
        carrier::{Code, Id, Word, WordType},
    },
    target::Workaround,
};

/// The offsets and the sizes of the powers of two that make up a count of bytes, largest first.
fn pieces(bytes: u32) -> impl Iterator<Item = (u32, u32)> {
    let sizes = (0..u32::BITS - bytes.leading_zeros()).rev().map(|log| 1 << log).filter(move |size| bytes & size != 0);
    sizes.map(move |size| (bytes & !(2 * size - 1), size))
}

impl<'m> Emitter<'_, 'm> {
    /// The address and the alignment of some bytes of an access. `offset` counts from the least significant.
    fn locate(&self, access: Value<'m>, offset: u32, bytes: u32) -> (Value<'m>, u32) {
        let (data, pointer) = match access.opcode() {
            Some(Opcode::Load) => (access, access.operand(0)),
            _ => (access.operand(0), access.operand(1)),
        };
        let offset = if self.build.is_big_endian { size(data).div_ceil(8) - offset - bytes } else { offset }.into();
        let hides_base = self.target.needs(Workaround::StrengthReductionLosesOffsets);
        let pointer = if hides_base { self.build.freeze(pointer) } else { pointer };
        (self.build.offset(pointer, offset), alignment_at(access.alignment(), offset))
    }

    fn load_as(&self, ty: Type<'m>, load: Value<'m>, offset: u32) -> Value<'m> {
        let (address, alignment) = self.locate(load, offset, ty.bits().expect("it holds bytes") as u32 / 8);
        inherit(self.build.load(ty, address, alignment), load)
    }

    pub(super) fn load(&self, load: Value<'m>, offset: u32, bytes: u32, kind: WordType) -> Value<'m> {
        let (build, target) = (&self.build, self.target);
        let frozen_bytes = |offset, bytes| build.freeze(self.load_as(build.int(8).vector(bytes), load, offset));
        if kind.is_vector {
            return build.slice(frozen_bytes(offset, bytes), 0, bytes, kind.bytes());
        }
        let is_split = target.needs(Workaround::FreezeKeepsUnusedBytes) && load.alignment() == 1;
        if (bytes == 1 || is_split && bytes.is_power_of_two()) && self.extends_in_loads {
            return build.fit(self.load_as(build.int(8 * bytes), load, offset), kind.bits);
        }
        let piece = |(start, bytes): (u32, u32)| {
            let ty = build.int(8 * bytes);
            let is_frozen_whole = bytes == 1
                || target.needs(Workaround::FrozenBytesStayApart)
                || bytes == 2 && target.needs(Workaround::FrozenPairStaysApart);
            let piece = match is_frozen_whole {
                true => build.freeze(self.load_as(ty, load, offset + start)),
                false => build.bitcast(frozen_bytes(offset + start, bytes), ty),
            };
            let piece = build.fit(piece, kind.bits);
            if start == 0 { piece } else { build.binary(Opcode::Shl, piece, piece.ty().constant((8 * start).into())) }
        };
        pieces(bytes).map(piece).reduce(|low, high| build.binary(Opcode::Or, low, high)).expect("a read has bytes")
    }

    /// Some of the four bytes that one byte of memory extends to.
    pub(super) fn load_byte(
        &self,
        load: Value<'m>,
        signedness: Signedness,
        offset: u32,
        bytes: u32,
        kind: WordType,
    ) -> Value<'m> {
        let (build, loaded) = (&self.build, self.load_as(self.build.int(8), load, offset / 4));
        let loaded = if self.extends_in_loads { loaded } else { build.freeze(loaded) };
        let word = build.resize(loaded, build.int(32), signedness == Signedness::Signed);
        build.fit(build.fit(self.shifted_down(word, offset % 4), 8 * bytes), kind.bits)
    }

    pub(super) fn store_bytes(&self, store: Value<'m>, words: &[Word]) {
        for (offset, word) in (0..).zip(words) {
            let (address, alignment) = self.locate(store, offset, 1);
            inherit(self.build.store(self.build.fit(self.value(word.id), 8), address, alignment), store);
        }
    }

    /// A vector that repeats the `bytes` of a read of memory, spelt so that the back end loads it that way.
    pub(super) fn repeated_load(&self, read: Id, bytes: u32, kind: WordType) -> Value<'m> {
        let build = &self.build;
        let Code::Read { source, offset, .. } = self.node(read).code else { unreachable!("only reads are repeated") };
        let Origin::Memory(load) = self.lifted.origins[source as usize] else { unreachable!("the read is of memory") };
        let loaded = self.load_as(build.int(8).vector(bytes), load, offset);
        let repeated = build.pick(loaded, loaded, (0..kind.bytes()).map(|at| at % bytes));
        let hides_load = self.target.needs(Workaround::FreezeBlocksBroadcastLoad);
        build.freeze(if hides_load { self.unmoved(repeated, kind) } else { repeated })
    }

    pub(super) fn store(&self, old: Value<'m>, stores: &[Store]) {
        let build = &self.build;
        for &Store { word, start, bytes, offset } in stores {
            let piece = match word.kind.is_vector {
                _ if bytes == word.kind.bytes() => self.value(word.id),
                true if bytes > 8 => build.slice(self.view(word.id, 8), start, bytes, bytes),
                true => build.get(self.view(word.id, 8 * bytes), start / bytes),
                false => build.fit(self.shifted_down(self.value(word.id), start), 8 * bytes),
            };
            let (address, alignment) = self.locate(old, offset, bytes);
            inherit(build.store(piece, address, alignment), old);
        }
    }

    /// An integer without its low `bytes`.
    pub(super) fn shifted_down(&self, integer: Value<'m>, bytes: u32) -> Value<'m> {
        let distance = integer.ty().constant((8 * bytes).into());
        if bytes == 0 { integer } else { self.build.binary(Opcode::LShr, integer, distance) }
    }
}

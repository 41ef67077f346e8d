//! Masked loads and stores of narrow lanes, as masked loads and stores of their bytes.
//!
//! Lanes lie where an unmasked access would find them. A byte is touched only if a lane that is on has a bit in it.
//!
//! ```text
//! %x = @llvm.masked.load.v8i4(%p, %on, %others)  ->  %ones = bitcast (sext %on to <8 x i4>) to <4 x i8>
//!                                                    %bytes = @llvm.masked.load.v4i8(%p, icmp ne %ones, 0)
//!                                                    %x = select %on, (bitcast %bytes), %others
//! ```

use super::lanes::{count, from_stored, resize, store_size, to_stored, width, with_count, with_width};
use crate::{
    lane::container,
    llvm::{Builder, Intrinsic, Opcode, Predicate, Type, Value},
};

#[derive(Clone, Copy)]
pub enum Masked {
    Load,
    Store,
    ExpandLoad,
    CompressStore,
}

impl Masked {
    pub fn of(intrinsic: Intrinsic) -> Option<Masked> {
        Some(match intrinsic {
            Intrinsic::MaskedLoad => Masked::Load,
            Intrinsic::MaskedStore => Masked::Store,
            Intrinsic::MaskedExpandLoad => Masked::ExpandLoad,
            Intrinsic::MaskedCompressStore => Masked::CompressStore,
            _ => return None,
        })
    }

    /// The vector that a call of this intrinsic loads or stores.
    pub fn data(self, call: Value<'_>) -> Value<'_> {
        if matches!(self, Masked::Load | Masked::ExpandLoad) { call } else { call.operand(0) }
    }

    /// Builds what a call of this intrinsic does.
    pub fn expand<'m>(self, builder: &Builder<'m>, call: Value<'m>) -> Value<'m> {
        let [first, second, third] = [0, 1, 2].map(|index| call.operand(index));
        let triple = &call.block().function().module().triple();
        let memory = |pointer| Memory { builder, pointer, alignment: call.pointer_argument_alignment(), triple };
        let ty = self.data(call).ty();
        let element = container(width(ty));
        let wide = with_width(ty, element);
        // LLVM can expand a vector only as it loads it, so the lanes go through a stack slot, one in each element.
        let scratch = |like: Value<'m>| {
            let slot = call.block().function().stack_slot(builder.context().int(element).array(count(ty).into()));
            // These intrinsics take no other address space, and a GPU's stack lies in one of its own.
            Memory { alignment: 1, ..memory(builder.cast_pointer(slot, like.ty())) }
        };
        match self {
            Masked::Load => builder.select(second, memory(first).load(ty, second), third),
            Masked::Store => memory(second).store(first, third),
            Masked::ExpandLoad => {
                let (dense, scratch) = (memory(first).load(ty, as_many_first(builder, second)), scratch(first));
                builder.store(resize(builder, dense, element, false), scratch.pointer, 1);
                let spread = scratch.read(Intrinsic::MaskedExpandLoad, &[], second, element);
                builder.select(second, builder.resize(spread, ty, false), third)
            }
            Masked::CompressStore => {
                let (sparse, scratch) = (resize(builder, first, element, false), scratch(second));
                scratch.write(Intrinsic::MaskedCompressStore, &[], sparse, third);
                let dense = builder.resize(builder.load(wide, scratch.pointer, 1), ty, false);
                memory(second).store(dense, as_many_first(builder, third))
            }
        }
    }
}

/// The mask with as many lanes on as `mask`, all at its start.
fn as_many_first<'m>(builder: &Builder<'m>, mask: Value<'m>) -> Value<'m> {
    let (lanes, word) = (count(mask.ty()), builder.context().int(32));
    let ones = resize(builder, mask, 32, false);
    let total = builder.intrinsic(Intrinsic::ReduceAdd, &[ones.ty()], &[ones]);
    let first = builder.insert_element(ones.ty().poison(), total, word.zero());
    let totals = builder.shuffle(first, ones.ty().poison(), (0..lanes).map(|_| Some(0)));
    builder.compare(Predicate::Ult, Value::vector((0..lanes).map(|lane| word.constant(lane.into()))), totals)
}

struct Memory<'a, 'm> {
    builder: &'a Builder<'m>,
    pointer: Value<'m>,
    alignment: u32,
    triple: &'a str,
}

impl<'m> Memory<'_, 'm> {
    /// A vector whose lanes that are off hold anything.
    fn load(&self, ty: Type<'m>, mask: Value<'m>) -> Value<'m> {
        let on = self.bytes_of(self.builder.resize(mask, ty, true));
        from_stored(self.builder, self.load_bytes(self.nonzero(on)), ty)
    }

    /// A byte that is shared with a lane that is off is read first. Padding is stored as zero.
    fn store(&self, vector: Value<'m>, mask: Value<'m>) -> Value<'m> {
        let builder = self.builder;
        let (ty, mask) = (vector.ty(), builder.freeze(mask));
        let touched = self.nonzero(self.bytes_of(builder.resize(mask, ty, true)));
        let kept = self.bytes_of(builder.resize(builder.compare(Predicate::Eq, mask, mask.ty().zero()), ty, true));
        let shared = builder.binary(Opcode::And, touched, self.nonzero(kept));
        let old = builder.binary(Opcode::And, builder.freeze(self.load_bytes(shared)), kept);
        let merged = builder.binary(Opcode::Or, old, self.bytes_of(builder.select(mask, vector, ty.zero())));
        self.write(Intrinsic::MaskedStore, &[self.pointer.ty()], merged, touched)
    }

    fn load_bytes(&self, mask: Value<'m>) -> Value<'m> {
        self.read(Intrinsic::MaskedLoad, &[self.pointer.ty()], mask, 8)
    }

    /// Calls an intrinsic that loads elements. It is overloaded on their type, and then on `overloads`.
    fn read(&self, intrinsic: Intrinsic, overloads: &[Type<'m>], mask: Value<'m>, element: u32) -> Value<'m> {
        let padded = self.padded(mask);
        let bytes = with_width(padded.ty(), element);
        let load =
            self.builder.intrinsic(intrinsic, &[&[bytes], overloads].concat(), &[self.pointer, padded, bytes.zero()]);
        load.align_argument(0, self.alignment);
        with_count(self.builder, load, count(mask.ty()))
    }

    fn write(&self, intrinsic: Intrinsic, overloads: &[Type<'m>], bytes: Value<'m>, mask: Value<'m>) -> Value<'m> {
        let (bytes, mask) = (self.padded(bytes), self.padded(mask));
        let store =
            self.builder.intrinsic(intrinsic, &[&[bytes.ty()], overloads].concat(), &[bytes, self.pointer, mask]);
        store.align_argument(1, self.alignment);
        store
    }

    /// Adds lanes that are off, where LLVM 22 miscompiles an access of this length.
    fn padded(&self, vector: Value<'m>) -> Value<'m> {
        let lanes = match count(vector.ty()) {
            // Masks of these lengths are garbled on their way to integers.
            lanes @ (32 | 64) if self.triple.starts_with("wasm") => lanes + 1,
            // A store that the back end has to lengthen no longer compresses.
            lanes if self.triple.starts_with("riscv") => lanes.next_power_of_two(),
            lanes => lanes,
        };
        with_count(self.builder, vector, lanes)
    }

    fn bytes_of(&self, vector: Value<'m>) -> Value<'m> {
        to_stored(self.builder, vector, self.builder.context().int(8).vector(store_size(vector.ty())))
    }

    fn nonzero(&self, bytes: Value<'m>) -> Value<'m> {
        self.builder.compare(Predicate::Ne, bytes, bytes.ty().zero())
    }
}

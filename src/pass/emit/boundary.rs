//! Values that enter and leave the carriers.
//!
//! Whatever enters is frozen while its lanes are still apart, so no carrier ever holds poison. Narrow lanes cross by
//! one extension or truncation: back ends get those right, and get bitcasts of narrow vectors wrong.

use super::{
    Emitter,
    elements::{count, size},
};
use crate::{
    lane::{Shape, container},
    llvm::{Opcode, Predicate, Type, Value},
    pass::lift::Origin,
    recipe::{
        Fill, Form,
        carrier::{Word, WordType},
    },
};

impl<'m> Emitter<'_, 'm> {
    pub(super) fn read(&self, source: u32, offset: u32, bytes: u32, kind: WordType) -> Value<'m> {
        let (build, origin) = (&self.build, self.lifted.origins[source as usize]);
        match origin {
            Origin::Memory(load) => return self.load(load, offset, bytes, kind),
            Origin::Bytes(load, signedness) => return self.load_byte(load, signedness, offset, bytes, kind),
            Origin::Bits(_) | Origin::Lanes(..) => {}
        }
        let whole = *self.entered.borrow_mut().entry(source).or_insert_with(|| self.enter(origin));
        let Some((_, element)) = whole.ty().int_vector() else {
            let low = build.fit(self.shifted_down(whole, offset), (8 * bytes).min(size(whole)));
            return match kind.is_vector {
                true => {
                    let element = container(size(low));
                    build.set(self.type_of(kind, element).zero(), 0, build.fit(low, element))
                }
                false => build.fit(low, kind.bits),
            };
        };
        let unit = 1 << (offset | bytes | (element / 8)).trailing_zeros();
        let (elements, start, taken) = (build.divide(whole, 8 * unit), offset / unit, bytes / unit);
        if !kind.is_vector && taken == 1 {
            return build.fit(build.get(elements, start), kind.bits);
        }
        let part = build.slice(elements, start, taken, kind.bytes() / unit);
        if kind.is_vector { part } else { build.bitcast(part, build.int(kind.bits)) }
    }

    /// An origin's bits, frozen: as an integer of at most 64 bits, or as a vector of ordinary elements.
    fn enter(&self, origin: Origin<'m>) -> Value<'m> {
        let build = &self.build;
        match origin {
            Origin::Memory(_) | Origin::Bytes(..) => unreachable!("memory is read in parts"),
            Origin::Lanes(vector, element) => {
                let elements = build.int(element).vector(count(vector));
                build.resize(build.freeze(vector), elements, size(vector) == count(vector))
            }
            Origin::Bits(value) if size(value) <= 64 => build.bitcast(build.freeze(value), build.int(size(value))),
            Origin::Bits(value) if size(value).is_multiple_of(8) && value.ty().int_vector().is_none() => {
                build.freeze(build.divide(value, 8))
            }
            Origin::Bits(value) => {
                let integer = build.bitcast(build.freeze(value), build.int(size(value)));
                build.divide(build.fit(integer, size(value).next_multiple_of(8)), 8)
            }
        }
    }

    /// The value of type `ty` that words in `form` stand for: lane for lane if it has their shape, else bit for bit.
    pub(super) fn leave(&self, words: &[Word], form: Form, shape: Shape, ty: Type<'m>) -> Value<'m> {
        let (build, kind, stride) = (&self.build, words[0].kind, form.layout.stride);
        let joined = |element: u32| {
            build.divide(build.join(words.iter().map(|word| self.view(word.id, element)).collect()), element)
        };
        if ty.int_vector() == Some((shape.lanes, shape.width)) {
            let all = joined(stride);
            let lanes = build.slice(all, 0, shape.lanes, shape.lanes);
            return match form.fill {
                Fill::High => build.compare(Predicate::Slt, lanes, lanes.ty().zero()),
                _ => build.resize(lanes, ty, false),
            };
        }
        let bits = ty.bits().expect("a number or a vector of them") as u32;
        let integer = match words {
            [word] if !kind.is_vector => self.value(word.id),
            // SPIR-V has no vector of five, six or seven bytes to cast from.
            _ if !kind.is_vector && bits <= 64 => {
                let part = |(word, (offset, bytes)): (&Word, (u32, u32))| {
                    let own = build.fit(build.fit(self.value(word.id), 8 * bytes), 64);
                    build.binary(Opcode::Shl, own, own.ty().constant((8 * offset).into()))
                };
                let parts = words.iter().zip(form.spans(kind, shape)).map(part);
                parts.reduce(|low, high| build.binary(Opcode::Or, low, high)).expect("a value has words")
            }
            [word] if bits <= 64 => build.get(self.view(word.id, container(bits)), 0),
            _ => {
                let starts = (0..).step_by(kind.bytes() as usize);
                let mask = starts.zip(form.spans(kind, shape)).flat_map(|(start, (_, bytes))| start..start + bytes);
                let all = joined(8);
                let bytes = build.pick(all, all, mask);
                if bits.is_multiple_of(8) {
                    return build.bitcast(bytes, ty);
                }
                build.bitcast(bytes, build.int(size(bytes)))
            }
        };
        build.bitcast(build.fit(integer, bits), ty)
    }
}

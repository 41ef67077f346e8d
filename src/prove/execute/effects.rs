//! What a run does beside giving its result and its memory.

use std::collections::BTreeMap;

use crate::{
    llvm::Value,
    verify::circuit::{Bit, Circuit},
};

use super::memory::Place;

/// Each bit says on which inputs that happens.
#[derive(Default)]
pub struct Effects<'m> {
    /// Undefined behaviour, with the instruction that has it.
    pub traps: Vec<(Bit, Value<'m>)>,
    /// The bytes of buffers that are read or written.
    pub touched: BTreeMap<Place, Bit>,
    /// The bytes of buffers and variables that are written.
    pub written: BTreeMap<Place, Bit>,
    /// The first byte of a buffer that is taken to have each alignment.
    pub aligned: BTreeMap<(Place, i64), Bit>,
}

impl Effects<'_> {
    pub fn align(&mut self, circuit: &Circuit, place: Place, alignment: usize, when: Bit) {
        // What is a multiple of an alignment is a multiple of each smaller one.
        for size in (1..=alignment.ilog2()).map(|power| 1 << power) {
            add(circuit, &mut self.aligned, (Place { offset: place.offset.rem_euclid(size), ..place }, size), when);
        }
    }
}

pub fn add<Key: Ord>(circuit: &Circuit, events: &mut BTreeMap<Key, Bit>, key: Key, when: Bit) {
    events.entry(key).and_modify(|earlier| *earlier = circuit.or(*earlier, when)).or_insert(when);
}

//! Calls on the host. Each buffer lies against a page that faults, so that even a stray read is noticed.

use anyhow::{Error, Result};

use super::Call;
use crate::{
    diff::{
        harness,
        image::{Buffer, Image, MARGIN},
    },
    llvm::jit::{Entry, Jit, Slots},
};

pub fn run(jit: &Jit, entries: &[(usize, &Image)], calls: &[Call]) -> Result<Vec<Vec<u8>>> {
    let mut results = Vec::new();
    for calls in calls.chunk_by(|one, next| one.entry == next.entry) {
        let (number, image) = entries[calls[0].entry];
        let (entry, mut placed) =
            (jit.entry(&harness::entry_name(number)).map_err(Error::msg)?, Placed::new(image, 0)?);
        for (trial, call) in calls.iter().enumerate() {
            let against_a_guard = |index: usize, buffer: &Buffer, slot: usize| {
                // A short run ends at the guard too: what it does not reach is left out.
                let size = call.extents.map_or(buffer.bytes.len(), |extents| extents[index]);
                let last_start = (slot - size) / buffer.request.alignment * buffer.request.alignment;
                if trial % 3 == 2 { 0 } else { last_start }
            };
            placed.load(call.input, against_a_guard);
            placed.call(entry, 1);
            results.push(placed.unload(call.input));
        }
    }
    Ok(results)
}

/// An image whose buffers each have pages of their own. The first slot holds their offsets.
pub struct Placed<'a> {
    image: &'a Image,
    slots: Slots,
    /// Where each buffer starts in its slot.
    starts: Vec<usize>,
}

impl<'a> Placed<'a> {
    /// Each slot has at least `spare` bytes more than its buffer and its margins need.
    pub fn new(image: &'a Image, spare: usize) -> Result<Placed<'a>> {
        let sizes = image.buffers.iter().map(|buffer| buffer.bytes.len() + 2 * MARGIN + spare);
        Ok(Placed { image, slots: Slots::new([4 * image.buffers.len()].into_iter().chain(sizes))?, starts: Vec::new() })
    }

    /// Copies an input in. `start` takes a buffer's index, the buffer and the size of its slot.
    pub fn load(&mut self, input: &[u8], start: impl Fn(usize, &Buffer, usize) -> usize) {
        let mut offsets = Vec::new();
        self.starts.clear();
        for (index, buffer) in self.image.buffers.iter().enumerate() {
            let (offset, slot) = self.slots.slot(index + 1);
            let start = start(index, buffer, slot.len());
            let (in_slot, in_image) = watched(buffer, start, slot.len());
            slot[in_slot].copy_from_slice(&input[in_image]);
            offsets.push(offset + start);
            self.starts.push(start);
        }
        self.image.put_offsets(self.slots.slot(0).1, offsets);
    }

    pub fn call(&mut self, entry: Entry, times: u64) {
        entry.call(&mut self.slots, times);
    }

    fn unload(&mut self, input: &[u8]) -> Vec<u8> {
        let mut result = input.to_vec();
        for (index, buffer) in self.image.buffers.iter().enumerate() {
            let (_, slot) = self.slots.slot(index + 1);
            let (in_slot, in_image) = watched(buffer, self.starts[index], slot.len());
            result[in_image].copy_from_slice(&slot[in_slot]);
        }
        result
    }
}

/// As much of a buffer and its margins as its slot holds, in the slot and in the image.
fn watched(buffer: &Buffer, start: usize, slot: usize) -> (std::ops::Range<usize>, std::ops::Range<usize>) {
    let (before, length) = (start.min(MARGIN), (slot - start).min(buffer.bytes.len() + MARGIN));
    (start - before..start + length, buffer.bytes.start - before..buffer.bytes.start + length)
}

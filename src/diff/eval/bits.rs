//! Where the bits of a lane lie in memory.
//!
//! Memory is a stream of bits, and a field is a run of them. On a little-endian target the stream starts at the least
//! significant bit of each byte and of each field, and on a big-endian one at the most significant.

use std::ops::Range;

use dashu_int::IBig;

/// The most bits that fit a `u64` wherever in a byte they start.
const CHUNK: usize = 56;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    Little,
    Big,
}

/// The bytes that hold a run of bits.
pub fn bytes_of(bits: &Range<usize>) -> Range<usize> {
    bits.start / 8..bits.end.div_ceil(8)
}

impl Order {
    pub fn get(self, bytes: &[u8], bits: Range<usize>) -> IBig {
        if bits.len() <= CHUNK {
            return self.get_chunk(bytes, bits).into();
        }
        self.chunks(bits).map(|(chunk, shift)| IBig::from(self.get_chunk(bytes, chunk)) << shift).sum()
    }

    /// Stores the low bits of `value`, in two's complement.
    pub fn put(self, bytes: &mut [u8], bits: Range<usize>, value: &IBig) {
        if let (Ok(small), ..=CHUNK) = (u64::try_from(value), bits.len()) {
            return self.put_chunk(bytes, bits, small);
        }
        for (chunk, shift) in self.chunks(bits) {
            self.put_chunk(bytes, chunk, (value >> shift) & (u64::MAX >> (64 - CHUNK)));
        }
    }

    pub fn fill(self, bytes: &mut [u8], bits: Range<usize>, set: bool) {
        for (chunk, _) in self.chunks(bits) {
            self.put_chunk(bytes, chunk, if set { u64::MAX } else { 0 });
        }
    }

    /// Whether every bit of the run is `set`.
    pub fn all(self, bytes: &[u8], bits: Range<usize>, set: bool) -> bool {
        self.chunks(bits).all(|(chunk, _)| u64::from(set) * low_bits(chunk.len()) == self.get_chunk(bytes, chunk))
    }

    /// Cuts a field into short runs, each with the significance of its lowest bit.
    fn chunks(self, bits: Range<usize>) -> impl Iterator<Item = (Range<usize>, usize)> {
        bits.clone().step_by(CHUNK).map(move |start| {
            let end = bits.end.min(start + CHUNK);
            (start..end, if self == Order::Little { start - bits.start } else { bits.end - end })
        })
    }

    fn get_chunk(self, bytes: &[u8], bits: Range<usize>) -> u64 {
        let held = bytes[bytes_of(&bits)].iter();
        let append = |word: u64, &byte: &u8| word << 8 | u64::from(byte);
        let word = if self == Order::Little { held.rev().fold(0, append) } else { held.fold(0, append) };
        word >> self.bits_below(&bits) & low_bits(bits.len())
    }

    fn put_chunk(self, bytes: &mut [u8], bits: Range<usize>, value: u64) {
        let (below, held) = (self.bits_below(&bits), &mut bytes[bytes_of(&bits)]);
        let (mask, word, count) = (low_bits(bits.len()) << below, value << below, held.len());
        for (index, byte) in held.iter_mut().enumerate() {
            let shift = 8 * if self == Order::Little { index } else { count - 1 - index };
            *byte ^= (*byte ^ (word >> shift) as u8) & (mask >> shift) as u8;
        }
    }

    /// How many bits of its least significant byte lie below a run.
    fn bits_below(self, bits: &Range<usize>) -> usize {
        if self == Order::Little { bits.start % 8 } else { bits.end.wrapping_neg() % 8 }
    }
}

fn low_bits(count: usize) -> u64 {
    (1 << count) - 1
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_whole_number_of_bytes_is_an_integer_in_that_order() {
        let value = 0x0102_0304_0506_0708_090A_0B0C_0D0E_0F10_u128;
        for (order, expected) in [(Order::Little, value.to_le_bytes()), (Order::Big, value.to_be_bytes())] {
            let mut bytes = [0; 16];
            order.put(&mut bytes, 0..128, &value.into());
            assert_eq!(bytes, expected);
            assert_eq!(order.get(&bytes, 0..128), value.into());
        }
    }

    #[test]
    fn a_field_straddles_bytes_and_leaves_its_neighbours() {
        for (order, expected) in [(Order::Little, [0b0011_1111, 0b1111_1100]), (Order::Big, [0b1111_1100, 0b0011_1111])]
        {
            let mut bytes = [0xFF; 2];
            order.fill(&mut bytes, 6..10, false);
            assert_eq!(bytes, expected);
            assert!(
                order.all(&bytes, 6..10, false) && order.all(&bytes, 10..16, true) && !order.all(&bytes, 5..7, true)
            );
        }
    }
}

//! Moving packed fields apart, in order.

use super::{Change, byte_group};
use crate::{
    lane::{Op, Signedness, ones},
    recipe::{
        Fill, Words,
        bits::Bits,
        carrier::{Special, Word, WordType},
        need,
    },
    target::Capability,
};

/// Finishes fields that have their lanes at the bottom.
fn filled<'g>(change: &Change<'_, 'g>, word: Word<'g>) -> Option<Word<'g>> {
    match change.fill() {
        Fill::Low => Some(word),
        Fill::Zero => Some(word & word.splat(change.stride(), ones(change.width(0)))),
        _ => None,
    }
}

/// Puts each group of fields at the bottom of its new room, then halves the groups until they are single.
pub fn by_steps<'g>(change: &Change<'_, 'g>) -> Option<Words<'g>> {
    let (from, to) = change.widening()?;
    let (kind, (firsts, count)) = (change.kind(), change.first_lanes());
    need(change.from.fill == Fill::Low && to.is_power_of_two() && (!kind.is_vector || to <= 8))?;
    let (bits, group) = (change.source_bits(), if kind.is_vector { byte_group(from) } else { count });
    let spread = |first: u32| {
        let placed = place_groups(&bits, first * from, group * from, group * to, kind);
        let halves = (0..group.ilog2()).rev().map(|step| 1 << step);
        let word = halves.fold(placed, |word, half| {
            let (low, moved) = (word.splat(2 * half * to, ones(half * from)), word << (half * (to - from)));
            match to >= 2 * from {
                // The copy overlaps nothing that is wanted.
                true if half == 1 => word | moved,
                true => (word | moved) & word.splat(half * to, ones(half * from)),
                false => (word & low) | (moved & (low << (half * to))),
            }
        });
        filled(change, word)
    };
    firsts.map(spread).collect()
}

/// One lane to each integer. From memory it reads the aligned `UNIT` bits that hold the lane, if they do.
pub fn by_lane<'g, const UNIT: u32>(change: &Change<'_, 'g>) -> Option<Words<'g>> {
    let ((from, to), kind, width) = (change.widening()?, change.kind(), change.width(0));
    need(change.from.fill == Fill::Low && !kind.is_vector && to == kind.bits && change.fill() != Fill::High)?;
    let bits = change.source_bits();
    let lane = |lane: u32| {
        let (word, offset) = (bits.words[(lane * from / bits.payload) as usize], lane * from % bits.payload);
        let part = word.read_part(offset / UNIT * UNIT / 8, UNIT / 8, kind).filter(|_| offset % UNIT + width <= UNIT);
        let (holder, skew) = part.map_or_else(|| bits.window(lane * from, width, kind), |part| (part, offset % UNIT));
        match change.fill() {
            Fill::Sign => (holder << (to - width - skew)).shift_right_signed(to - width),
            Fill::Zero => (holder >> skew).low_bits(width),
            _ => holder >> skew,
        }
    };
    Some((0..change.word_count()).map(lane).collect())
}

/// A word with `size` bits of the source at the bottom of each `room`, and zeros above them if they are whole bytes.
fn place_groups<'g>(bits: &Bits<'g>, start: u32, size: u32, room: u32, kind: WordType) -> Word<'g> {
    let total = kind.bits / room * size;
    if !kind.is_vector {
        return bits.slice(start, size, kind).low_bits(size);
    }
    let source = bits.slice(start, total, WordType::vector(total.next_power_of_two())).by(8);
    if size == 8 {
        return source.resize(room, Signedness::Unsigned);
    }
    let (size, room_bytes, zeros) = (size / 8, room / 8, source.kind.bytes());
    let byte = |at: u32| if at % room_bytes < size { at / room_bytes * size + at % room_bytes } else { zeros };
    source.shuffle(source.splat(8, 0), (0..kind.bytes()).map(byte)).by(room)
}

/// Shifts each element by its own amount, given where its lane lies in it.
fn align<'g>(change: &Change<'_, 'g>, word: Word<'g>, offset: impl Fn(u32) -> u32) -> Word<'g> {
    let (element, width) = (change.stride(), change.width(0));
    let (word, spare) = (word.by(element), element - width);
    let amounts = |amount: &dyn Fn(u32) -> u32| [word.graph.fields(word.kind, element, |index| amount(index).into())];
    let at_top = || word.each(Op::Shl, &amounts(&|index| spare - offset(index)));
    match change.fill() {
        Fill::High => at_top(),
        Fill::Sign => at_top().shift_right_signed(spare),
        // Without such shifts to the right, a multiply does one to the left.
        _ if element == 16 && !change.has(Capability::ByteArithmetic) => at_top() >> spare,
        Fill::Zero => word.each(Op::LShr, &amounts(&offset)).low_bits(width),
        Fill::Low => word.each(Op::LShr, &amounts(&offset)),
    }
}

/// Gives every element all the word's lanes, and shifts its own into place.
pub fn by_broadcast<'g>(change: &Change<'_, 'g>) -> Option<Words<'g>> {
    let (from, to) = change.widening()?;
    let (kind, (firsts, count)) = (change.kind(), change.first_lanes());
    need(change.from.fill == Fill::Low && kind.is_vector && from < 8 && to >= 32 && count * from <= to)?;
    let bits = change.source_bits();
    let word = |first: u32| {
        let (window, skew) = bits.window(first * from, count * from, WordType::scalar(to));
        align(change, window.broadcast(to, kind), |index| skew + index * from)
    };
    Some(firsts.map(word).collect())
}

/// A vector of `kind` with `count` bits from `start` on in each of its 128-bit blocks, and where they begin.
pub fn in_each_block<'g>(bits: &Bits<'g>, start: u32, count: u32, kind: WordType) -> Option<(Word<'g>, u32)> {
    if count <= 64 {
        let (window, skew) = bits.window(start, count, WordType::scalar(count));
        return Some((window.broadcast(window.kind.bits, kind), skew));
    }
    need(count <= 128)?;
    let block = bits.slice(start, count, WordType::vector(128));
    Some((block.by(64).shuffle(block, (0..kind.bits / 64).map(|at| at % 2)), 0))
}

/// Gives each element the bytes that its lane lies in, and shifts the lane into place.
pub fn by_shuffle<'g, const BROADCAST: bool>(change: &Change<'_, 'g>) -> Option<Words<'g>> {
    let (from, to) = change.widening()?;
    let (kind, (firsts, count)) = (change.kind(), change.first_lanes());
    need(change.from.fill == Fill::Low && kind.is_vector && matches!(from, 1 | 2 | 4) && to >= 16)?;
    let (bits, size) = (change.source_bits(), to / 8);
    let word = |first: u32| {
        let (source, skew) = match BROADCAST {
            true => in_each_block(&bits, first * from, count * from, kind)?,
            false => (bits.slice(first * from / 8 * 8, count * from + 7, kind), first * from % 8),
        };
        let block = |at: u32| if BROADCAST { at / 16 * 16 } else { 0 };
        let byte = |at: u32| {
            block(at) + ((skew + at / size * from) / 8 + (at % size).min(1)) % if BROADCAST { 16 } else { kind.bytes() }
        };
        Some(align(change, source.by(8).shuffle(source, (0..kind.bytes()).map(byte)), |index| {
            (skew + index * from) % 8
        }))
    };
    firsts.map(word).collect()
}

/// VBMI reads each byte of the result from any bit offset of its 64-bit element.
pub fn by_multishift<'g>(change: &Change<'_, 'g>) -> Option<Words<'g>> {
    let (from, to) = change.widening()?;
    let (kind, (firsts, count)) = (change.kind(), change.first_lanes());
    need(
        change.has(Capability::BytePermute) && change.from.fill == Fill::Low && kind.is_vector && from < 8 && to == 8,
    )?;
    let (bits, offsets) = (change.source_bits(), change.graph.fields(kind, 8, |byte| (byte % 8 * from).into()));
    let word = |first: u32| {
        let source =
            bits.slice(first * from, count * from, WordType::vector((count * from).next_power_of_two().max(128)));
        let placed = source.by(8).shuffle(source, (0..kind.bytes()).map(|at| at / 8 * from + (at % 8).min(from - 1)));
        filled(change, offsets.special(Special::MultiShift, &[placed]))
    };
    firsts.map(word).collect()
}

/// `pdep`, for each 64 bits of the result.
pub fn by_deposit<'g>(change: &Change<'_, 'g>) -> Option<Words<'g>> {
    let (from, to) = change.widening()?;
    need(change.has(Capability::BitDeposit) && change.starts(Fill::Zero) && change.accepts(Fill::Zero) && to <= 8)?;
    let (bits, kind) = (change.source_bits(), WordType::scalar(64));
    let (count, fields) = (64 / to.next_power_of_two(), change.graph.splat(kind, to, ones(from)));
    let part = |first: u32| bits.slice(first * from, count * from, kind).special(Special::Deposit, &[fields]);
    let parts = (0..change.shape().lanes).step_by(count as usize).map(part).collect();
    Some(Bits::in_order(parts, to).repack(change.kind(), to, change.word_count()))
}

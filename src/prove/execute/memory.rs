//! Memory: objects that lie far apart, in which each bit has a value and may be poison.
//!
//! A buffer has no size. Its bytes become inputs when they are first read, and the bytes that the source touches are
//! those that exist.

use std::{array::from_fn, collections::BTreeMap, rc::Rc};

use super::value::{Side, Stop};
use crate::{
    diff::eval::Kind,
    prove::terms::{Input, Terms},
    verify::circuit::{Bit, Circuit},
};

/// How far from its start an object may be reached, either way.
const REACH: i64 = 1 << 21;
/// The numbers of objects on the stack start here, after those of parameters and variables.
pub const FIRST_ON_STACK: usize = 512;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Cell {
    pub value: Bit,
    pub poison: Bit,
    /// The kind of lane that starts here. Lanes are checked one at a time.
    pub starts_lane: Option<Kind>,
}

impl Cell {
    pub const POISON: Cell = Cell { value: Bit::ZERO, poison: Bit::ONE, starts_lane: None };
    pub const ZERO: Cell = Cell { poison: Bit::ZERO, ..Cell::POISON };

    pub fn choose(circuit: &Circuit, condition: Bit, yes: Cell, no: Cell) -> Cell {
        let (value, poison) =
            (circuit.choose(condition, yes.value, no.value), circuit.choose(condition, yes.poison, no.poison));
        Cell { value, poison, starts_lane: yes.starts_lane.or(no.starts_lane.filter(|_| condition != Bit::ONE)) }
    }
}

/// From the least significant bit on a little-endian target, and from the most significant on a big-endian one.
pub type Byte = [Cell; 8];

/// A byte of an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place {
    pub object: usize,
    pub offset: i64,
}

impl Place {
    pub fn start(object: usize) -> Place {
        Place { object, offset: 0 }
    }

    pub fn plus(self, bytes: usize) -> Place {
        Place { offset: self.offset + bytes as i64, ..self }
    }

    /// `None` if pointers have too few bits for so many objects.
    pub fn address(self, pointer_bits: u32) -> Option<u64> {
        let address = (2 * self.object as u64 + 3) << half_span(pointer_bits).ilog2();
        (address.unbounded_shr(pointer_bits) == 0).then(|| address.wrapping_add_signed(self.offset))
    }

    /// `None` for an address that is near no object's.
    pub fn at(address: u64, pointer_bits: u32) -> Option<Place> {
        let half = half_span(pointer_bits);
        let (object, offset) = ((address / (2 * half)).checked_sub(1)?, (address % (2 * half)) as i64 - half as i64);
        (offset.abs() < REACH).then_some(Place { object: object as usize, offset })
    }
}

fn half_span(pointer_bits: u32) -> u64 {
    if pointer_bits < 64 { REACH as u64 } else { 1 << 43 }
}

pub enum Object {
    /// What the parameter with the same number points to.
    Buffer,
    Variable {
        name: String,
        contents: Vec<Byte>,
        alignment: usize,
        is_constant: bool,
    },
    Stack {
        size: usize,
        alignment: usize,
    },
}

/// The bytes that one path has written, by their objects and offsets.
#[derive(Clone, Default)]
pub struct Memory(BTreeMap<usize, Rc<BTreeMap<i64, Byte>>>);

impl Memory {
    pub fn write(&mut self, place: Place, byte: Byte) {
        Rc::make_mut(self.0.entry(place.object).or_default()).insert(place.offset, byte);
    }

    /// The bytes that outlive the call.
    pub fn places(&self) -> impl Iterator<Item = Place> {
        self.0
            .range(..FIRST_ON_STACK)
            .flat_map(|(&object, bytes)| bytes.keys().map(move |&offset| Place { object, offset }))
    }
}

/// The objects of one of the two functions.
pub struct Objects<'t> {
    pub terms: &'t Terms,
    pub side: Side,
    pub all: BTreeMap<usize, Object>,
}

impl Objects<'_> {
    /// A byte beyond its object is zero. To reach it is undefined.
    pub fn read(&self, memory: &Memory, place: Place) -> Byte {
        let Place { object, offset } = place;
        match (memory.0.get(&object).and_then(|bytes| bytes.get(&offset)), self.all.get(&object)) {
            (Some(&byte), _) => byte,
            (_, Some(Object::Buffer)) => from_fn(|bit| Cell {
                value: self.terms.input(Input { parameter: object, position: 8 * offset + bit as i64 }),
                poison: Bit::ZERO,
                starts_lane: (bit == 0).then_some(Kind::Integer),
            }),
            (_, Some(Object::Variable { contents, .. })) => {
                contents.get(offset as usize).copied().unwrap_or([Cell::ZERO; 8])
            }
            // The stack starts as `undef`, which may be zero and is no worse than poison.
            _ => [if self.side == Side::Source { Cell::ZERO } else { Cell::POISON }; 8],
        }
    }

    pub fn allocate(&mut self, size: usize, alignment: usize) -> Result<Place, Stop> {
        let number = self.all.last_key_value().map_or(0, |(last, _)| last + 1).max(FIRST_ON_STACK);
        if size >= REACH as usize {
            return Err(Stop::Unsupported(format!("puts {size} bytes on the stack")));
        }
        self.all.insert(number, Object::Stack { size, alignment });
        Ok(Place::start(number))
    }

    /// The memory that is `yes` where the condition is set, and else `no`.
    pub fn choose(&self, condition: Bit, yes: &Memory, no: &Memory) -> Memory {
        let mut merged = no.clone();
        for (&object, bytes) in yes.0.iter().chain(&no.0) {
            if yes.0.get(&object).zip(no.0.get(&object)).is_some_and(|(yes, no)| Rc::ptr_eq(yes, no)) {
                continue;
            }
            for place in bytes.keys().map(|&offset| Place { object, offset }) {
                let (yes, no) = (self.read(yes, place), self.read(no, place));
                if yes != no {
                    merged.write(place, from_fn(|bit| Cell::choose(&self.terms.circuit, condition, yes[bit], no[bit])));
                }
            }
        }
        merged
    }
}

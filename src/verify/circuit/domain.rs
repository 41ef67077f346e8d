//! Gates as a domain for the jobs' meanings, which the prover thereby shares with the evaluators.

use super::{
    Bit, Bits, Circuit,
    number::{constant, resized},
};
use crate::{
    lane::{Op, Signedness},
    recipe::meaning::Domain,
};

fn slices<'a>(operands: &[&'a Bits]) -> Vec<&'a [Bit]> {
    operands.iter().map(|bits| bits.as_slice()).collect()
}

impl Domain for Circuit {
    type Number = Bits;
    type Truth = Bit;
    const FALSE: Bit = Bit::ZERO;
    const TRUE: Bit = Bit::ONE;

    fn constant(&self, value: u64, width: u32) -> Bits {
        constant(value, width)
    }

    fn width(&self, number: &Bits) -> u32 {
        number.len() as u32
    }

    /// A cell, so that a recipe's gates are compared with Z3's own arithmetic and not with gates of ours.
    fn apply(&self, op: Op, operands: &[&Bits]) -> Bits {
        self.cell(op, &slices(operands))
    }

    fn is_undefined(&self, op: Op, operands: &[&Bits]) -> Bit {
        Circuit::is_undefined(self, op, &slices(operands))
    }

    fn resize(&self, number: &Bits, width: u32, signedness: Signedness) -> Bits {
        resized(number, width, signedness)
    }

    fn bit(&self, number: &Bits, index: u32) -> Bit {
        number[index as usize]
    }

    fn number(&self, bits: impl Iterator<Item = Bit>) -> Bits {
        bits.collect()
    }

    fn choose(&self, condition: Bit, yes: Bit, no: Bit) -> Bit {
        Circuit::choose(self, condition, yes, no)
    }

    fn pick(&self, index: &Bits, count: usize, entry: impl Fn(usize) -> Bits) -> Bits {
        let entries: Vec<Bits> = (0..count).map(entry).collect();
        Circuit::pick(self, index, &entries, &constant(0, entries[0].len() as u32))
    }

    fn product(&self, factors: [&Bits; 2], signedness: [Signedness; 2], width: u32) -> Bits {
        Circuit::product(self, &slices(&factors), signedness, width)
    }

    fn reduce(&self, op: Op, terms: Vec<Bits>) -> Bits {
        Circuit::reduce(self, op, &terms)
    }
}

//! A value as bits of the circuit, and why a run may have none.

use std::rc::Rc;

use crate::{
    prove::terms::Input,
    verify::circuit::{Bit, Bits, Circuit, constant},
};

/// The lanes of a value. A scalar has one, and an aggregate has those of its members in order.
pub type Lanes = Rc<[Lane]>;

#[derive(Clone, PartialEq, Eq)]
pub struct Lane {
    /// Least significant first. A pointer is its address.
    pub bits: Bits,
    pub poison: Bit,
}

/// Where LLVM leaves a choice, the source makes one that it may, and the target has to be right for all.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Source,
    Target,
}

pub enum Stop {
    /// With what the function does, such as "calls @f".
    Unsupported(String),
    /// A loop or an address depends on these bits of integer parameters, so they have to be fixed.
    Steered(Vec<Input>),
    TooLong,
}

impl From<String> for Stop {
    fn from(problem: String) -> Stop {
        Stop::Unsupported(format!("cannot be read: {problem}"))
    }
}

impl Lane {
    pub fn defined(bits: Bits) -> Lane {
        Lane { bits, poison: Bit::ZERO }
    }

    pub fn poison(width: usize) -> Lane {
        Lane { bits: constant(0, width as u32), poison: Bit::ONE }
    }

    pub fn width(&self) -> u32 {
        self.bits.len() as u32
    }

    pub fn sign(&self) -> Bit {
        self.bits[self.bits.len() - 1]
    }

    /// The same bits, which are also poison if `poison` is set.
    pub fn spoiled(&self, circuit: &Circuit, poison: Bit) -> Lane {
        Lane { bits: self.bits.clone(), poison: circuit.or(self.poison, poison) }
    }

    pub fn choose(circuit: &Circuit, condition: Bit, yes: &Lane, no: &Lane) -> Lane {
        Lane {
            bits: circuit.select(condition, &yes.bits, &no.bits),
            poison: circuit.choose(condition, yes.poison, no.poison),
        }
    }
}

pub fn choose(circuit: &Circuit, condition: Bit, yes: &Lanes, no: &Lanes) -> Lanes {
    if yes == no {
        return yes.clone();
    }
    yes.iter().zip(no.iter()).map(|(yes, no)| Lane::choose(circuit, condition, yes, no)).collect()
}

pub fn any_poison<'a>(circuit: &Circuit, lanes: impl IntoIterator<Item = &'a Lane>) -> Bit {
    circuit.any(lanes.into_iter().map(|lane| lane.poison))
}

/// The low 64 bits of a number, if all its bits are constants.
pub fn known(bits: &[Bit]) -> Option<u64> {
    bits.iter().rev().try_fold(0, |value, &bit| bit.is_constant().then_some(value << 1 | u64::from(bit == Bit::ONE)))
}

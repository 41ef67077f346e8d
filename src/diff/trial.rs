//! One call of a kernel, and what it should leave in memory.

use super::{
    eval::{Estimate, Kind, Order, Stop},
    image::Field,
    job::Tally,
};

#[derive(Clone)]
pub struct Trial {
    pub input: Vec<u8>,
    pub expected: Vec<u8>,
    /// A set bit for each bit of `expected` that is compared.
    pub known: Vec<u8>,
    /// The floats that have many right values. Their bits are not among the known ones.
    pub estimates: Vec<(Field, Estimate)>,
    /// How many bytes of each buffer the call may touch.
    pub extents: Vec<usize>,
    /// How often each block ran.
    pub visits: Vec<u32>,
    /// Whether the kernel loads a vector with padding that is not zero, which only lanepack's code has to bear.
    pub has_dirty_padding: bool,
    pub tally: Tally,
}

impl Trial {
    /// The first byte that is not as expected.
    pub fn first_difference(&self, actual: &[u8]) -> Option<usize> {
        let mut bytes = self.expected.iter().zip(actual).zip(&self.known);
        if actual == self.expected {
            None
        } else {
            bytes.position(|((expected, actual), known)| (expected ^ actual) & known != 0)
        }
    }

    /// The floats that are too far from their estimates.
    pub fn outliers(&self, actual: &[u8], order: Order) -> impl Iterator<Item = &(Field, Estimate)> {
        self.estimates.iter().filter(move |(field, estimate)| {
            let Kind::Float(format) = field.kind else { unreachable!("only floats are estimated") };
            !estimate.allows(format.decode(order.get(actual, field.bits.clone()).try_into().unwrap_or_default()))
        })
    }
}

/// The trials of a plan.
#[derive(Default)]
pub struct Trials {
    pub defined: Vec<Trial>,
    /// Why each of the others was dropped.
    pub undefined: Vec<Stop>,
}

impl Trials {
    /// The most that each block ran in any of them.
    pub fn visits(&self) -> Vec<u32> {
        let most = |one: Vec<u32>, other: Vec<u32>| one.into_iter().zip(other).map(|(a, b)| a.max(b)).collect();
        self.defined.iter().map(|trial| trial.visits.clone()).reduce(most).unwrap_or_default()
    }
}

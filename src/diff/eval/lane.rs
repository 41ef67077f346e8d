//! The value of one lane, and the way back from it to the input.

use std::{ops::Range, rc::Rc};

use dashu_int::IBig;

use super::{
    estimate::Estimate,
    shape::{Kind, Leaf},
};

/// The lanes of a value. A scalar has one, and an aggregate has those of its members in order.
pub type Lanes = Rc<[Lane]>;

#[derive(Clone, Debug)]
pub enum Lane {
    /// The bits, as a number that is not negative.
    Known(IBig, Option<Origin>),
    /// A float with many right values. All but sums, products and moves take it for poison.
    Near(Rc<Estimate>, Option<Origin>),
    /// Poison, or any other value that LLVM leaves open: `undef`, frozen poison, the payload of a NaN.
    Poison(Option<Cure>),
}

/// A field of the input that a lane depends on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Origin {
    pub position: u32,
    pub width: u32,
    /// Whether the lane is that field, only moved, extended or truncated.
    pub copied: bool,
}

/// A change to the input that would avoid poison or undefined behaviour.
#[derive(Clone, Copy, Debug)]
pub struct Cure {
    pub origin: Origin,
    /// What the field should be. If that is not known, another random value may do.
    pub value: Option<u64>,
}

impl Lane {
    pub const POISON: Lane = Lane::Poison(None);

    pub fn known(bits: impl Into<IBig>) -> Lane {
        Lane::Known(bits.into(), None)
    }

    pub fn bits(&self) -> Option<&IBig> {
        match self {
            Lane::Known(bits, _) => Some(bits),
            Lane::Near(..) | Lane::Poison(_) => None,
        }
    }

    /// Bits that a machine might have for this lane of a leaf. Those of poison are unlikely to pass for right.
    pub fn settled(&self, leaf: Leaf) -> IBig {
        match (self, leaf.kind) {
            (Lane::Known(bits, _), _) => bits.clone(),
            (Lane::Near(estimate, _), Kind::Float(format)) => format.encode(estimate.value).into(),
            _ => (IBig::from(11) << leaf.width) / 17,
        }
    }

    /// Whether the lane is not zero, if that is known.
    pub fn is_set(&self) -> Option<bool> {
        self.bits().map(|bits| !bits.is_zero())
    }

    pub fn origin(&self) -> Option<Origin> {
        match self {
            Lane::Known(_, origin) | Lane::Near(_, origin) => *origin,
            Lane::Poison(_) => None,
        }
    }

    /// What would avoid this lane's poison.
    pub fn cure(&self) -> Option<Cure> {
        if let Lane::Poison(cure) = self { *cure } else { None }
    }

    /// The poison that comes of computing with this lane, whose bits are not known.
    pub fn spoiled(&self) -> Lane {
        Lane::Poison(self.cure())
    }

    /// The cure that gives this lane a value, if the lane is a copy of an input.
    pub fn cure_by(&self, value: impl FnOnce(&IBig) -> Option<u64>) -> Option<Cure> {
        let origin = self.origin().filter(|origin| origin.copied)?;
        Some(Cure { origin, value: value(self.bits()?) })
    }

    /// The cure that brings a shift amount or an index below `limit`.
    pub fn clamp(&self, limit: usize) -> Option<Cure> {
        self.cure_by(|bits| u64::try_from(bits % IBig::from(limit)).ok())
    }
}

impl Origin {
    pub fn bits(self) -> Range<usize> {
        self.position as usize..(self.position + self.width) as usize
    }
}

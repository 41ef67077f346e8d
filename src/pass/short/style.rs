//! The ways to write a region as scalar IR. They compute the same, and back ends make more or less code of each.

use crate::{
    lane::Shape,
    target::{Capability, Target},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Style {
    pub pieces: Pieces,
    pub arithmetic: Arithmetic,
    /// Whether the pieces are frozen, which keeps the back end from taking them apart again.
    pub freezes: bool,
    /// Whether each piece is stored as soon as it can be. See [`super::stream`].
    pub streams: bool,
}

/// The integers in which packed lanes are loaded and stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Pieces {
    /// One for all the lanes, which the back end cuts up.
    Whole,
    /// The fewest bytes that end with a lane: three for `i3` and `i6`.
    Groups,
    /// Powers of two, of at most this many bytes. A lane may lie in two of them.
    AtMost(u32),
}

/// Where lanes of less than a byte are computed on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Arithmetic {
    /// In integers of their own width, which the back end promotes.
    Narrow,
    /// Each in a machine word.
    Words,
    /// In an ordinary vector with elements of at least this many bits, which they enter and leave one by one.
    Elements(u32),
}

impl Style {
    const fn new(pieces: Pieces, arithmetic: Arithmetic) -> Style {
        Style { pieces, arithmetic, freezes: false, streams: false }
    }

    /// The nearest to what the back end makes of narrow vectors, and the one that has an estimate.
    pub fn plain(is_bytewise: bool) -> Style {
        Style::new(if is_bytewise { Pieces::AtMost(1) } else { Pieces::Whole }, Arithmetic::Narrow)
    }

    /// The others that are worth a trial. Each is the shortest for some operations.
    pub fn others(target: Target) -> Vec<Style> {
        use {Arithmetic::*, Pieces::*};
        // With no vector registers, the back end splits the vector again, but then schedules all its lanes together.
        let elements = Elements(if target.vector_bits.is_some() { 8 } else { target.word_bits });
        if !target.without_vectors().has(Capability::BytewiseAccess) {
            return vec![Style::new(AtMost(4), Narrow), Style::new(AtMost(8), Words), Style::new(AtMost(8), elements)];
        }
        let in_words = Style::new(Groups, Words);
        vec![
            in_words,
            Style { freezes: true, ..in_words },
            Style { streams: true, ..in_words },
            Style::new(Groups, Narrow),
            Style::new(Groups, elements),
            Style::new(AtMost(2), Narrow),
        ]
    }
}

impl Pieces {
    /// The bits of each piece, from the least significant. An ordinary lane is always a piece of its own.
    pub fn sizes(self, shape: Shape) -> Vec<u32> {
        let (mut sizes, mut left) = (Vec::new(), 8 * shape.bytes());
        while left > 0 {
            let size = match self {
                _ if matches!(shape.width, 8 | 16 | 32 | 64) => shape.width,
                Pieces::Whole => left,
                Pieces::Groups => left.min(shape.width << 3_u32.saturating_sub(shape.width.trailing_zeros())),
                Pieces::AtMost(bytes) => (8 * bytes).min(1 << left.ilog2()),
            };
            sizes.push(size);
            left -= size;
        }
        sizes
    }
}

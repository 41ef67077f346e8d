//! The steps that random programs are made of. Each file lists its own in `STEPS`, with their shares.

mod accumulators;
mod bit_moves;
mod chains;
mod control;
mod convert;
mod counters;
mod dots;
mod lanes;
mod lanewise;
mod memory;
mod moves;
mod poison;
mod ranges;
mod reduce;
mod scalars;
mod streams;
mod weights;

use super::builder::Step;

pub const ALL: &[&[Step]] = &[
    accumulators::STEPS,
    bit_moves::STEPS,
    chains::STEPS,
    control::STEPS,
    convert::STEPS,
    counters::STEPS,
    dots::STEPS,
    lanes::STEPS,
    lanewise::STEPS,
    memory::STEPS,
    moves::STEPS,
    poison::STEPS,
    ranges::STEPS,
    reduce::STEPS,
    scalars::STEPS,
    streams::STEPS,
];

/// For some of a GPU's programs. Not every CPU has arithmetic on halves and bfloats.
pub const FOR_GPUS: &[&[Step]] = &[weights::STEPS, dots::STEPS];

//! Widens scalar integers of odd widths, for back ends that get them wrong.

pub mod rules;

//! Tests of the checks themselves.

mod encodings;
mod faults;
mod long_sums;
mod manual;

use std::time::Duration;

use super::Prover;
use crate::target::Target;

fn prover() -> Prover {
    Prover::new(Duration::from_secs(60)).expect("scripts/test installs z3")
}

fn target(name: &str) -> Target {
    Target::representatives().into_iter().find(|&(known, _)| known == name).expect("it is a representative").1
}

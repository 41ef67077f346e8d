//! Tests of the checks themselves.

#[cfg(feature = "z3-tests")]
mod encodings;
mod faults;
mod long_sums;
mod manual;

use std::time::Duration;

use super::Prover;
use crate::target::Target;

/// Z3, if the tests that run it are turned on.
fn prover() -> Option<Prover> {
    cfg!(feature = "z3-tests").then(|| Prover::new(Duration::from_secs(60)).expect("scripts/test installs z3"))
}

fn target(name: &str) -> Target {
    Target::representatives().into_iter().find(|&(known, _)| known == name).expect("it is a representative").1
}

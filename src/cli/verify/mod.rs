//! `lanepack verify`: proofs of a user's functions, or checks and proofs of the recipes.

mod account;
mod functions;
mod random;
mod recipes;

use std::time::Duration;

use clap::{ArgGroup, Args, value_parser};

use super::Outcome;
pub use recipes::subjects;

const EXAMPLES: &str = "\
Examples:
  lanepack verify kernel.ll --cpu x86-64-v3
  lanepack verify kernel.ll --against intrinsics.ll
  lanepack verify --random 100

With no file, it checks every recipe on every input, and runs the pass's output for every operation:
  lanepack verify --prove
  lanepack verify --op icmp.slt --width 4";

/// Prove that functions are lowered right for every input, or check the recipes
#[derive(Args)]
#[command(after_help = EXAMPLES)]
#[command(group = ArgGroup::new("proofs").args(["paths", "random", "prove"]))]
pub struct Arguments {
    /// The longest that one proof may take
    #[arg(long, value_name = "SECONDS", default_value_t = 60, requires = "proofs")]
    #[arg(value_parser = value_parser!(u64).range(1..=1_000_000))]
    timeout: u64,

    #[command(flatten)]
    functions: functions::Arguments,

    #[command(flatten)]
    recipes: recipes::Arguments,
}

pub fn run(arguments: Arguments) -> Outcome {
    let timeout = Duration::from_secs(arguments.timeout);
    if arguments.functions.names_any() {
        functions::run(&arguments.functions, timeout)
    } else {
        recipes::run(arguments.recipes, timeout)
    }
}

//! What a child process is asked to check, and what it answers.

use std::{fmt, ops::AddAssign, time::Duration};

use serde::{Deserialize, Serialize};

use super::kernel::Kernel;
use crate::{
    llvm::{Module, harness, machine::Machine},
    pass::{self, Report},
};

/// Kernels of one module, each to be checked in each build.
#[derive(Clone, Serialize, Deserialize)]
pub struct Job {
    /// The module, as text.
    pub module: String,
    /// Whether that is a front end's raw output, which each build optimizes as a compiler would.
    pub is_source: bool,
    pub kernels: Vec<Kernel>,
    pub builds: Vec<Build>,
    pub plan: Plan,
}

impl Job {
    /// The same job for other kernels of its module, or for other builds.
    pub fn with(&self, kernels: &[Kernel], builds: &[Build]) -> Job {
        Job { module: self.module.clone(), kernels: kernels.to_vec(), builds: builds.to_vec(), ..*self }
    }

    /// Does to a copy of the module what `code` asks for, up to and with the pass.
    pub fn transform<'m>(&self, module: Module<'m>, code: &Code) -> Result<Report<'m>, String> {
        match code {
            Code::Lowered(lowering) if self.is_source || lowering.optimize_first => {
                Ok(pass::pipeline::optimize(module, lowering.options()))
            }
            Code::Lowered(lowering) => Ok(pass::run(module, lowering.options())),
            Code::Stock if self.is_source => harness::run_passes(module, "default<O2>").map(|()| Report::default()),
            Code::Stock | Code::Other(_) => Ok(Report::default()),
        }
    }
}

/// How hard to try.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Plan {
    pub seed: u64,
    /// The number of random trials.
    pub trials: u32,
    pub depth: Depth,
    /// Whether the input of a mismatch is shrunk.
    pub shrink: bool,
    /// The longest that one stage may take.
    pub timeout: Duration,
}

impl Plan {
    /// What to say of a stage that took too long.
    pub fn out_of_time(&self) -> String {
        format!("it was stopped after {} s; --timeout sets the limit", self.timeout.as_secs())
    }
}

/// Which trials come before the random ones.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Depth {
    /// A few edge patterns. Unlike the others, it may pass with a loop that was never entered.
    Quick,
    /// All edge patterns, and every combination of operands where that is feasible.
    Full,
    /// All edge patterns, and every combination in every lane, whatever that costs.
    Exhaustive,
}

/// One way to make machine code from the kernels.
#[derive(Clone, Serialize, Deserialize)]
pub struct Build {
    pub machine: Machine,
    pub code: Code,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Code {
    Lowered(Lowering),
    Stock,
    /// The functions of the same names in this module, as they are.
    Other(String),
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Lowering {
    pub force_pack: bool,
    pub scalars: Option<bool>,
    pub no_unroll: bool,
    /// Whether the pass runs at the end of `-O2`, as it always does for a source.
    pub optimize_first: bool,
    /// Whether `-O2` runs after the pass.
    pub optimize: bool,
    /// Whether an instruction that stays narrow is a failure.
    pub strict: bool,
}

impl Lowering {
    /// The pass with these options, and nothing more.
    pub fn of(pass::Options { force_pack, scalars, no_unroll, .. }: pass::Options) -> Lowering {
        Lowering { force_pack, scalars, no_unroll, ..Lowering::default() }
    }

    pub fn options(self) -> pass::Options {
        let inspection = pass::Inspection { check_rules: true, dump: None };
        pass::Options { force_pack: self.force_pack, scalars: self.scalars, no_unroll: self.no_unroll, inspection }
    }
}

impl Build {
    /// The flags with which `lanepack diff` makes this build.
    pub fn flags(&self) -> Vec<String> {
        let Machine { triple, cpu, features } = &self.machine;
        let named = [("target", triple), ("cpu", cpu), ("features", features)].into_iter();
        let mut flags: Vec<_> =
            named.filter_map(|(flag, value)| Some([format!("--{flag}"), value.clone()?])).flatten().collect();
        if let Code::Lowered(Lowering { force_pack, scalars, no_unroll, optimize_first, optimize, strict }) = self.code
        {
            let switches = [
                ("--force-pack", force_pack),
                ("--no-unroll", no_unroll),
                ("--scalars", scalars == Some(true)),
                ("--no-scalars", scalars == Some(false)),
                ("--optimize-first", optimize_first),
                ("--optimize", optimize),
                ("--strict", strict),
            ];
            flags.extend(switches.iter().filter(|(_, on)| *on).map(|(flag, _)| flag.to_string()));
        }
        flags
    }
}

/// What became of one kernel in one build.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Outcome {
    Agrees(Tally),
    /// The evaluator cannot run the kernel, for this reason.
    Skipped(String),
    Failed(Failure),
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Tally {
    pub trials: u64,
    /// Trials that were dropped, as the kernel has undefined behaviour on them.
    pub undefined: u64,
    /// Lanes of results and of written memory.
    pub compared: u64,
    /// Lanes that were poison, and so not compared.
    pub poison: u64,
}

impl fmt::Display for Tally {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Tally { trials, undefined, compared, poison } = self;
        write!(formatter, "{trials} trials, {compared} lanes compared, {poison} poison")?;
        if *undefined > 0 {
            write!(formatter, "; {undefined} more trials dropped for undefined behaviour")
        } else {
            Ok(())
        }
    }
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Tally) {
        self.trials += other.trials;
        self.undefined += other.undefined;
        self.compared += other.compared;
        self.poison += other.poison;
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Failure {
    pub kind: Fault,
    /// Lines for people to read.
    pub detail: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Fault {
    Mismatch,
    NothingCompared,
    LoopNotEntered,
    LeftNarrow,
    /// The child gave up or crashed.
    Broke(Stage),
    TimedOut(Stage),
}

/// What a child is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Stage {
    Evaluating,
    Lowering,
    Optimizing,
    Compiling,
    Linking,
    Running,
}

impl Fault {
    /// Whether the fault belongs to one build, rather than to the kernel.
    pub fn is_in_build(self) -> bool {
        !matches!(self, Fault::NothingCompared | Fault::LoopNotEntered | Fault::Broke(Stage::Evaluating))
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let actor = |stage| match stage {
            Stage::Evaluating => "the evaluator",
            Stage::Lowering => "the pass",
            Stage::Optimizing => "-O2",
            Stage::Compiling => "LLVM's code generator",
            Stage::Linking => "the linker",
            Stage::Running => "the compiled code",
        };
        match *self {
            Fault::Mismatch => formatter.write_str("mismatch"),
            Fault::NothingCompared => formatter.write_str("nothing was compared"),
            Fault::LoopNotEntered => formatter.write_str("a loop was never entered"),
            Fault::LeftNarrow => formatter.write_str("an instruction stayed narrow"),
            Fault::Broke(stage) => write!(formatter, "{} failed", actor(stage)),
            Fault::TimedOut(stage) => write!(formatter, "{} ran out of time", actor(stage)),
        }
    }
}

/// One line of a child's output. Builds and kernels go by their positions in the job.
#[derive(Serialize, Deserialize)]
pub enum Event {
    Began { build: usize, stage: Stage },
    Done { build: usize, kernel: usize, outcome: Outcome },
}

//! Random programs: made from a seed, checked in batches, and shrunk when they fail.
//!
//! A program depends only on the seed and its number, and its build only on its batch. So a longer run repeats a
//! shorter one.

mod builder;
mod print;
mod program;
mod shape;
mod shrink;
mod steps;
mod suspect;

use anyhow::{Error, Result};
use inkwell::context::Context;
use rayon::prelude::*;

use super::{
    job::{Build, Code, Fault, Job, Lowering, Outcome, Plan, Tally},
    kernel, supervisor,
};
use crate::llvm::{io, machine::Machine};
use program::Program;
pub use suspect::Finding;
use suspect::Suspect;

/// The programs that one child compiles together, in one build.
const BATCH: u64 = 25;
/// The batches between two looks at the number of failures.
const ROUND: usize = 32;
/// A run stops once this many programs have failed: more would only repeat them.
const MOST_FAILURES: usize = 100;

/// What to run.
pub struct Campaign {
    pub programs: u64,
    /// The batches take turns among these.
    pub machines: Vec<Machine>,
    /// What is off here is on in some batches.
    pub lowering: Lowering,
    pub plan: Plan,
}

/// What became of the programs that were run.
#[derive(Default)]
pub struct Summary {
    pub agreed: u64,
    /// Programs whose results were all poison.
    pub uncompared: u64,
    pub tally: Tally,
    suspects: Vec<Suspect>,
}

impl Summary {
    pub fn failed(&self) -> usize {
        self.suspects.len()
    }
}

impl Campaign {
    /// `progress` hears how many more programs are done.
    pub fn run(&self, progress: &(impl Fn(u64) + Sync)) -> Result<Summary> {
        let (mut summary, mut batches) = (Summary::default(), 0..self.programs.div_ceil(BATCH));
        while !batches.is_empty() && summary.failed() < MOST_FAILURES {
            let round: Vec<u64> = batches.by_ref().take(ROUND).collect();
            let run = |&batch: &u64| {
                let numbers = batch * BATCH..self.programs.min((batch + 1) * BATCH);
                let programs: Vec<Program> = numbers.clone().map(|number| self.program(number, None)).collect();
                let outcomes = check(&programs, &self.build(batch), Plan { shrink: false, ..self.plan })?;
                progress(programs.len() as u64);
                Ok(numbers.zip(outcomes).collect::<Vec<_>>())
            };
            for (number, outcome) in round.par_iter().map(run).collect::<Result<Vec<_>>>()?.concat() {
                match outcome {
                    Outcome::Agrees(tally) => {
                        summary.agreed += 1;
                        summary.tally += tally;
                    }
                    Outcome::Failed(failure) if failure.kind != Fault::NothingCompared => {
                        summary.suspects.push(Suspect { number, build: self.build(number / BATCH), failure });
                    }
                    _ => summary.uncompared += 1,
                }
            }
        }
        Ok(summary)
    }

    fn program(&self, number: u64, lanes: Option<u32>) -> Program {
        steps::generate(self.plan.seed, number, lanes)
    }

    /// The periods share no factor with each other, or with a likely number of machines, so every mix comes up.
    fn build(&self, batch: u64) -> Build {
        let asked = self.lowering;
        let lowering = Lowering {
            force_pack: asked.force_pack || batch % 7 % 2 == 1,
            no_unroll: asked.no_unroll,
            scalars: asked.scalars.or((batch % 11 % 3 == 1).then_some(true)),
            optimize: asked.optimize || batch % 13 % 3 == 2,
            strict: true,
        };
        Build { machine: self.machines[batch as usize % self.machines.len()].clone(), code: Code::Lowered(lowering) }
    }
}

fn check(programs: &[Program], build: &Build, plan: Plan) -> Result<Vec<Outcome>> {
    let module: String =
        programs.iter().enumerate().map(|(index, program)| program.text(&format!("f{index}"))).collect();
    let context = Context::create();
    let parsed = io::parse(&context, module.as_bytes(), "random programs").map_err(Error::msg)?;
    let kernels = kernel::find((&parsed).into(), &module, "random programs")?;
    Ok(supervisor::run(&Job { module, kernels, builds: vec![build.clone()], plan })?.concat())
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;
    use crate::diff::{inputs::Pattern, reference::Reference};

    pub fn seeded(cases: u32) -> ProptestConfig {
        ProptestConfig { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() }
    }

    proptest! {
        #![proptest_config(seeded(1000))]

        #[test]
        fn a_program_is_valid_and_has_no_undefined_behaviour(seed: u64) {
            let (context, text) = (Context::create(), steps::generate(seed, 0, None).text("f"));
            let parsed = io::parse_for(&context, text.as_bytes(), "program", &Machine::default());
            let parsed = parsed.map_err(|why| TestCaseError::fail(format!("{why}\n{text}")))?;
            let kernel = &kernel::find((&parsed).into(), &text, "program").unwrap()[0];
            let reference = Reference::new(kernel.in_module((&parsed).into()).unwrap(), kernel, seed);
            let stop = reference.map(|reference| reference.trial(Pattern::Random(0)).err());
            prop_assert!(matches!(stop, Ok(None)), "{stop:?}\n{text}");
        }
    }

    #[test]
    fn five_thousand_programs_have_every_kind_of_thing() {
        let text: String = (0..5000).map(|number| steps::generate(1, number, None).text("f")).collect();
        let kinds = "x i1>|x i2>|x i3>|x i4>|x i5>|x i6>|x i7>|<1 x|<65 x|<256 x|add i3 |sdiv|ashr|icmp sle|select i1|\
            freeze|sext|trunc|bitcast|sitofp|fptoui.sat|shufflevector|insertelement|extractelement|deinterleave2|reduce.smin|\
            cttz.elts|with.overflow|scmp|fshl|masked.load|masked.store|load volatile|store atomic|alloca|= global|\
            insertvalue|define internal|phi <|phi i32|switch|i4 poison|i2 undef|add nsw";
        let missing: Vec<&str> = kinds.split('|').filter(|kind| !text.contains(kind)).collect();
        assert_eq!(missing, [""; 0]);
    }
}

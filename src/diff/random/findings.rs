//! From the programs that failed to a few small ones that differ.

use anyhow::Result;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{
    campaign::{Campaign, Summary, Suspect, check},
    generate,
    program::Program,
    shrink::shrink,
};
use crate::diff::job::{Build, Code, Failure, Fault, Lowering, Outcome, Plan};

const MOST_SHRUNK: usize = 12;
const FEWER_LANES: [u32; 9] = [1, 2, 3, 4, 8, 13, 16, 32, 64];
/// A smaller program has other inputs, so it needs more of them to show the same fault.
const MORE_TRIALS: u32 = 24;

/// A failing program after shrinking.
pub struct Finding {
    pub number: u64,
    pub module: String,
    pub build: Build,
    pub trials: u32,
    pub failure: Failure,
    /// What stock LLVM makes of the same module, where its code can be run.
    pub stock: Option<Outcome>,
    operations: Vec<String>,
}

/// What the failures of one fault have in common: no names, numbers or values.
fn symptom(failure: &Failure) -> (Fault, String) {
    let telling = match failure.kind {
        Fault::Mismatch => failure.detail.lines().filter(|line| line.starts_with("the IR")).collect(),
        Fault::LeftNarrow => failure.detail.rsplit(": ").take(1).collect(),
        _ => failure.detail.lines().take(2).flat_map(|line| line.split(' ').take(8)).collect::<String>(),
    };
    (failure.kind, telling.chars().filter(char::is_ascii_alphabetic).collect())
}

impl Campaign {
    /// Shrinks some of the failures, those with different symptoms first, and leaves out any that repeat another.
    pub fn findings(&self, summary: &Summary) -> Result<Vec<Finding>> {
        let mut seen = FxHashMap::default();
        let mut suspects: Vec<(usize, &Suspect)> = (summary.suspects.iter())
            .map(|suspect| {
                (*seen.entry(symptom(&suspect.failure)).and_modify(|count| *count += 1).or_insert(0), suspect)
            })
            .collect();
        suspects.sort_by_key(|&(earlier, _)| earlier);
        suspects.truncate(MOST_SHRUNK);

        let shrunk = suspects.par_iter().map(|(_, suspect)| self.investigate(suspect)).collect::<Result<Vec<_>>>()?;
        let mut findings: Vec<Finding> = Vec::new();
        for finding in shrunk {
            let is_repeated = |earlier: &Finding| {
                earlier.operations == finding.operations && symptom(&earlier.failure) == symptom(&finding.failure)
            };
            if !findings.iter().any(is_repeated) {
                findings.push(finding);
            }
        }
        Ok(findings)
    }

    fn investigate(&self, suspect: &Suspect) -> Result<Finding> {
        let plan = Plan { trials: self.plan.trials + MORE_TRIALS, shrink: false, ..self.plan };
        let first_failing = |programs: &[Program], build: &Build| {
            let is_alike = |outcome: &Outcome| match outcome {
                Outcome::Failed(failure) => symptom(failure) == symptom(&suspect.failure),
                _ => false,
            };
            anyhow::Ok(check(programs, build, plan)?.iter().position(is_alike))
        };
        let (mut program, mut build) = (self.program(suspect.number, None), suspect.build.clone());
        // Each try at a program that hangs would cost the whole time limit.
        if !matches!(suspect.failure.kind, Fault::TimedOut(_)) {
            let lanes = FEWER_LANES.into_iter().take_while(|&lanes| lanes < generate::lanes(plan.seed, suspect.number));
            let shorter: Vec<Program> = lanes.map(|lanes| self.program(suspect.number, Some(lanes))).collect();
            if let Some(position) = first_failing(&shorter, &build)? {
                program = shorter[position].clone();
            }
            program = shrink(program, |candidates| first_failing(candidates, &build))?;
            for drop_option in OPTIONS {
                let Code::Lowered(lowering) = build.code else { break };
                let plainer = Build { code: Code::Lowered(drop_option(lowering)), ..build.clone() };
                if first_failing(std::slice::from_ref(&program), &plainer)?.is_some() {
                    build = plainer;
                }
            }
        }

        let alone = |build: &Build| {
            anyhow::Ok(check(std::slice::from_ref(&program), build, Plan { shrink: true, ..plan })?.remove(0))
        };
        let failure = if let Outcome::Failed(failure) = alone(&build)? { failure } else { suspect.failure.clone() };
        Ok(Finding {
            number: suspect.number,
            module: program.text("f"),
            stock: (!self.platform.is_modelled())
                .then(|| alone(&Build { code: Code::Stock, ..build.clone() }))
                .transpose()?,
            trials: plan.trials,
            operations: program.operations().into_iter().map(str::to_owned).collect(),
            build,
            failure,
        })
    }
}

/// Each turns off one option that a failure may not need.
const OPTIONS: [fn(Lowering) -> Lowering; 3] = [
    |lowering| Lowering { optimize: false, ..lowering },
    |lowering| Lowering { force_pack: false, ..lowering },
    |lowering| Lowering { scalars: None, ..lowering },
];

//! The child's side of a [`Job`]: evaluate each kernel once, then make each build, run it and compare.

use anyhow::{Error, Result, anyhow};
use inkwell::context::Context;
use rustc_hash::FxHashMap;

use super::{
    child, fit, harness,
    job::{Build, Code, Depth, Event, Failure, Fault, Job, Outcome, Stage, Tally},
    mismatch::Mismatch,
    reference::Reference,
    run::{self, Call, Executable},
    trial::{Trial, Trials},
};
use crate::{
    llvm::{self, Function, Module, io, machine::Machine, promises},
    pass::{self, Report},
};

/// How many mismatches of one job have their inputs shrunk. One fault in a recipe can spoil every kernel.
const MOST_SHRUNK: usize = 4;

/// A kernel that has trials to run.
struct Subject<'m> {
    /// Its position in the job.
    index: usize,
    reference: Reference<'m>,
    trials: Trials,
}

struct Worker<'a> {
    job: &'a Job,
    /// The position of the build in hand.
    build: usize,
    /// The outcome for each entry that has run, by its [`fingerprint`]. Builds often give the same code.
    seen: FxHashMap<(Machine, String), Outcome>,
    shrunk: usize,
}

pub fn serve() -> Result<()> {
    child::serve(check_all)
}

fn check_all(job: Job) -> Result<()> {
    let context = Context::create();
    let original = read_reference(&context, &job)?;
    let mut subjects = Vec::new();
    for index in 0..job.kernels.len() {
        match evaluate(&job, index, (&original).into()) {
            Ok(subject) => subjects.push(subject),
            Err(outcome) => (0..job.builds.len())
                .try_for_each(|build| child::tell(&Event::Done { build, kernel: index, outcome: outcome.clone() }))?,
        }
    }
    let mut worker = Worker { job: &job, build: 0, seen: FxHashMap::default(), shrunk: 0 };
    for build in 0..job.builds.len() {
        worker.build = build;
        worker.check(subjects.iter().collect())?;
    }
    Ok(())
}

/// The module as both the evaluator and the builds take it.
pub fn read<'context>(
    context: &'context Context,
    text: &str,
    machine: &Machine,
) -> Result<inkwell::module::Module<'context>> {
    let module = io::parse_for(context, text.as_bytes(), "kernels", machine).map_err(Error::msg)?;
    promises::keep_checked((&module).into());
    Ok(module)
}

/// The module that says what a job's kernels mean.
pub fn read_reference<'context>(context: &'context Context, job: &Job) -> Result<inkwell::module::Module<'context>> {
    let module = read(context, &job.module, &job.builds[0].machine)?;
    if job.is_source {
        pass::spell_out_builtins((&module).into());
    }
    Ok(module)
}

fn evaluate<'m>(job: &Job, index: usize, module: Module<'m>) -> Result<Subject<'m>, Outcome> {
    let kernel = &job.kernels[index];
    let function = kernel.in_module(module).expect("a job's kernels come from its module");
    let reference = fit::reference(function, kernel, job.plan.seed).map_err(Outcome::Skipped)?;
    let trials = reference.trials(&job.plan).map_err(Outcome::Skipped)?;
    if job.plan.depth != Depth::Quick
        && !trials.defined.is_empty()
        && let Some(detail) = reference.unentered_loop(&trials.visits(), &kernel.name)
    {
        return Err(Outcome::Failed(Failure { kind: Fault::LoopNotEntered, detail }));
    }
    let tally = total(&trials.defined, &trials);
    let detail = match (tally, trials.undefined.last()) {
        (Tally { compared: 1.., .. }, _) => return Ok(Subject { index, reference, trials }),
        (Tally { trials: 0, .. }, Some(why)) => format!("it has undefined behaviour in every trial: {why}"),
        (Tally { poison: 1.., .. }, _) => format!("all {} lanes that it gave were poison", tally.poison),
        _ => return Err(Outcome::Skipped("it returns nothing and writes nothing".into())),
    };
    Err(Outcome::Failed(Failure { kind: Fault::NothingCompared, detail }))
}

fn total<'a>(run: impl IntoIterator<Item = &'a Trial>, trials: &Trials) -> Tally {
    let mut tally = Tally { undefined: trials.undefined.len() as u64, ..Tally::default() };
    run.into_iter().for_each(|trial| tally += trial.tally);
    tally
}

impl Worker<'_> {
    fn begin(&self, stage: Stage) -> Result<()> {
        child::tell(&Event::Began { build: self.build, stage })
    }

    fn conclude(&self, subject: &Subject, outcome: Outcome) -> Result<()> {
        child::tell(&Event::Done { build: self.build, kernel: subject.index, outcome })
    }

    fn check(&mut self, subjects: Vec<&Subject>) -> Result<()> {
        let Build { machine, code } = &self.job.builds[self.build];
        self.begin(Stage::Evaluating)?;
        let context = Context::create();
        let owner = read(&context, if let Code::Other(text) = code { text } else { &self.job.module }, machine)?;
        let module = Module::from(&owner);
        let kernels =
            subjects.iter().map(|subject| (subject.index, &self.job.kernels[subject.index], &subject.reference.image));
        harness::install(module, kernels)?;
        let report = self.transform(&owner, code)?;

        let mut fresh = Vec::new();
        for subject in subjects {
            let entry = harness::entry(module, subject.index).expect("passes keep external functions");
            let key =
                fingerprint(entry).filter(|_| matches!(code, Code::Lowered(_))).map(|text| (machine.clone(), text));
            match left_narrow(entry, &report).or_else(|| self.seen.get(key.as_ref()?).cloned()) {
                Some(outcome) => self.conclude(subject, outcome).map(|()| entry.erase())?,
                None => fresh.push((subject, key)),
            }
        }
        if fresh.is_empty() {
            return Ok(());
        }
        let (subjects, keys): (Vec<_>, Vec<_>) = fresh.into_iter().unzip();
        let outcomes = self.run(module, &subjects)?;
        self.seen.extend(keys.into_iter().zip(outcomes).filter_map(|(key, outcome)| Some((key?, outcome))));
        Ok(())
    }

    /// Gives the pass's report if instructions that stay narrow count as failures, and else an empty one.
    fn transform<'m>(&self, module: &'m inkwell::module::Module, code: &Code) -> Result<Report<'m>> {
        self.begin(if matches!(code, Code::Lowered(_)) { Stage::Lowering } else { Stage::Optimizing })?;
        let report = self.job.transform(module.into(), code).map_err(Error::msg)?;
        let Code::Lowered(lowering) = code else { return Ok(report) };
        io::verify(module).map_err(|problem| anyhow!("the lowered module is invalid: {problem}"))?;
        if lowering.optimize {
            self.begin(Stage::Optimizing)?;
            llvm::harness::run_passes(module.into(), "default<O2>").map_err(Error::msg)?;
        }
        Ok(if lowering.strict { report } else { Report::default() })
    }

    fn run<'m>(&mut self, module: Module<'m>, subjects: &[&Subject<'m>]) -> Result<Vec<Outcome>> {
        let Build { machine, code } = &self.job.builds[self.build];
        self.begin(Stage::Compiling)?;
        if module.triple().starts_with("riscv") {
            harness::convert_floats_singly(module);
        }
        let object = run::compile(module)?;
        self.begin(Stage::Linking)?;
        let entries: Vec<_> = subjects.iter().map(|subject| (subject.index, &subject.reference.image)).collect();
        let executable = Executable::link(&object, module, machine, &entries)?;

        self.begin(Stage::Running)?;
        let applies = |trial: &&Trial| matches!(code, Code::Lowered(_)) || !trial.has_dirty_padding;
        let trials = |subject: &'_ Subject<'m>| subject.trials.defined.iter().filter(applies).count();
        let mut calls = Vec::new();
        for (entry, subject) in subjects.iter().enumerate() {
            for trial in subject.trials.defined.iter().filter(applies) {
                // Other code may know more of its buffers than the kernel shows.
                let extents = matches!(code, Code::Lowered(_)).then_some(&trial.extents[..]);
                calls.push(Call { entry, input: &trial.input, extents });
            }
        }
        let results = executable.run(&calls, self.job.plan.timeout)?;

        let (mut rest, mut outcomes) = (&results[..], Vec::new());
        for (entry, subject) in subjects.iter().enumerate() {
            let own = rest.split_off(..trials(subject)).expect("there is a result for each call");
            let trials = subject.trials.defined.iter().filter(applies);
            let outcome = match trials
                .clone()
                .zip(own)
                .find_map(|(trial, actual)| Mismatch::find(&subject.reference, trial, actual))
            {
                None => Outcome::Agrees(total(trials, &subject.trials)),
                Some(mut mismatch) => {
                    if self.job.plan.shrink && self.shrunk < MOST_SHRUNK {
                        self.shrunk += 1;
                        mismatch.shrink(|input| {
                            self.begin(Stage::Running)?;
                            Ok(executable.run(&[Call { entry, input, extents: None }], self.job.plan.timeout)?.concat())
                        })?;
                    }
                    let built = harness::entry(module, subject.index).filter(|_| !executable.is_modelled());
                    Outcome::Failed(Failure { kind: Fault::Mismatch, detail: mismatch.describe(built) })
                }
            };
            self.conclude(subject, outcome.clone())?;
            outcomes.push(outcome);
        }
        Ok(outcomes)
    }
}

/// The text of an entry, if that says all about it: it names no other definition.
fn fingerprint(entry: Function) -> Option<String> {
    let text = entry.value().to_string();
    (text.matches('@').count() == text.matches("@llvm.").count() + 1).then_some(text)
}

fn left_narrow(entry: Function, report: &Report) -> Option<Outcome> {
    let mut failed = report.functions.iter().filter(|function| !function.missed.is_empty()).peekable();
    failed.peek()?;
    let names: Vec<String> = harness::reachable(entry).iter().map(|function| function.name()).collect();
    let missed = &failed.find(|function| names.contains(&function.name))?.missed[0];
    Some(Outcome::Failed(Failure {
        kind: Fault::LeftNarrow,
        detail: format!("{}: {}", missed.instruction, missed.reason),
    }))
}

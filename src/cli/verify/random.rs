//! `lanepack verify --random`: proofs of `diff`'s random programs.

use std::{fs, time::Duration};

use anyhow::{Context as _, Result};
use rayon::prelude::*;

use super::account::Account;
use crate::{
    cli::{
        Outcome, Verdict,
        kernels::{self, Purpose},
        progress,
    },
    diff::{
        job::{Build, Code, Lowering},
        random,
    },
    llvm::machine::Machine,
    prove::{self, Job},
};

/// The programs that are lowered together, for one machine.
const BATCH: u64 = 5;
/// The triples and CPUs that the batches take turns among, unless one is asked for. Nothing is run, so all hosts have all.
const MACHINES: [(&str, &str); 7] = [
    ("x86_64-linux-gnu", "x86-64-v3"),
    ("aarch64-linux-gnu", "neoverse-v2"),
    ("x86_64-linux-gnu", "x86-64"),
    ("x86_64-linux-gnu", "x86-64-v4"),
    ("aarch64-linux-gnu", "generic"),
    ("x86_64-linux-gnu", "sapphirerapids"),
    ("s390x-linux-gnu", "z14"),
];

pub fn run(
    programs: u64,
    seed: u64,
    asked: &Machine,
    lowering: Lowering,
    timeout: Duration,
    mut account: Account,
) -> Outcome {
    let (name, bar) = (|number: u64| format!("program{number}"), progress::bar(programs as usize, "programs"));
    let text = |number: u64| random::generate(seed, number, None).text(&name(number));
    let prove_batch = |batch: u64| {
        let (triple, cpu) = MACHINES[batch as usize % MACHINES.len()];
        let usual = Machine { triple: Some(triple.into()), cpu: Some(cpu.into()), features: None };
        let module: String = (batch * BATCH..programs.min((batch + 1) * BATCH)).map(text).collect();
        let machine = if *asked == Machine::default() { &usual } else { asked };
        let file = kernels::parse("--random".into(), module.as_bytes(), machine, Purpose::Prove)?;
        let code = Code::Lowered(Lowering { force_pack: lowering.force_pack || batch % 2 == 1, ..lowering });
        let job = Job {
            module: file.module,
            is_source: false,
            kernels: file.kernels,
            build: Build { machine: file.machine, code },
            timeout,
        };
        Ok(prove::run(&job, &|| bar.inc(1))?
            .into_iter()
            .map(|verdict| (job.build.clone(), verdict))
            .collect::<Vec<_>>())
    };
    let verdicts = (0..programs.div_ceil(BATCH)).into_par_iter().map(prove_batch).collect::<Result<Vec<_>>>()?.concat();
    drop(bar);

    // Each program that is not proved is left in a new folder, to be looked into.
    let mut folder = None;
    for (number, (build, verdict)) in (0..).zip(verdicts) {
        let mut file = "--random".to_owned();
        if !matches!(verdict.0, prove::Verdict::Proved { .. }) {
            if folder.is_none() {
                let new = tempfile::Builder::new().prefix("lanepack-").tempdir();
                folder = Some(new.context("cannot make a temporary folder")?.keep());
            }
            let path = folder.as_ref().expect("it was just made").join(name(number) + ".ll");
            let header = format!("; lanepack verify {}\n", build.flags().join(" "));
            fs::write(&path, header + &text(number)).with_context(|| format!("cannot write {}", path.display()))?;
            file = path.to_string_lossy().into_owned();
        }
        account.add(&file, &name(number), &build, verdict);
    }
    account.print(false)?;
    let tally = account.tally();
    Ok(if tally.refuted == 0 && tally.proved > 0 { Verdict::Success } else { Verdict::Finding })
}

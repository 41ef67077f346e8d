//! `lanepack diff --random`: running a campaign, and what is printed of it.

use std::fs;

use anyhow::{Context as _, Result};

use super::account;
use crate::{
    cli::{Outcome, Verdict, files, kernels, progress},
    diff::{
        job::{Lowering, Plan},
        random::{Campaign, Finding},
        run::platform::Platform,
    },
    llvm::machine::Machine,
};

pub fn run(programs: u64, asked: &Machine, lowering: Lowering, plan: Plan) -> Outcome {
    let probe = kernels::parse("--random".into(), b"define void @f() { ret void }", asked, kernels::Purpose::Run)?;
    let is_chosen = asked.cpu.is_some() || asked.features.is_some();
    let platform = Platform::of(&probe.triple)?;
    let machines = if is_chosen { vec![probe.machine] } else { platform.levels(asked) };
    let campaign = Campaign { programs, platform, machines, lowering, plan };
    files::print(format!("seed {}\n", plan.seed))?;
    if platform.is_modelled() {
        files::print(super::NO_DEVICE)?;
    }

    let bar = progress::bar(programs as usize, "programs");
    let summary = campaign.run(&|done| bar.inc(done))?;
    bar.set_message("programs; shrinking the failures");
    let findings = campaign.findings(&summary)?;
    drop(bar);
    report(&findings, plan.seed)?;

    let (agreed, failed, uncompared) = (summary.agreed, summary.failed() as u64, summary.uncompared);
    let others = [
        (failed, "failed"),
        (uncompared, "gave nothing to compare"),
        (programs - agreed - failed - uncompared, "not run"),
    ];
    let others: String =
        others.iter().filter(|(count, _)| *count > 0).map(|(count, what)| format!(", {count} {what}")).collect();
    let (mark, verdict) =
        if failed == 0 && agreed > 0 { ("passed", Verdict::Success) } else { ("FAILED", Verdict::Finding) };
    files::print(format!("{mark}: {agreed} of {programs} programs agree{others}; {}\n", summary.tally))?;
    Ok(verdict)
}

/// Prints each program, and leaves it in a new folder for the command that reproduces it.
fn report(findings: &[Finding], seed: u64) -> Result<()> {
    if findings.is_empty() {
        return Ok(());
    }
    let folder =
        tempfile::Builder::new().prefix("lanepack-").tempdir().context("cannot make a temporary folder")?.keep();
    for Finding { number, module, build, trials, failure, stock, .. } in findings {
        let path = folder.join(format!("program-{number}.ll"));
        fs::write(&path, module).with_context(|| format!("cannot write {}", path.display()))?;
        let command =
            account::command(&path.to_string_lossy(), seed, build, vec!["--trials".into(), trials.to_string()]);
        let lines = account::failure_lines(&format!("program {number}"), failure, stock.as_ref(), &command);
        files::print(format!("{lines}\n{}\n", account::indent(&account::indent(module))))?;
    }
    Ok(())
}

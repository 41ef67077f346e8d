//! Checks every candidate that the dispatch table makes for one operation at one width.

use std::panic::{self, AssertUnwindSafe};

use anyhow::Result;
use rustc_hash::FxHashSet;

use super::{
    Checked, Failure, Subject,
    checker::{Checker, Means},
    claim::Claim,
    listing, tasks,
};
use crate::{
    recipe::{Catalog, Fact, Operand, Task},
    target::Target,
};

pub fn check(subject: Subject, width: u32, means: Means) -> Result<Checked> {
    let (mut checker, mut exercised, mut failures) = (Checker::new(means), FxHashSet::default(), Vec::new());
    // Constant operands give most of the slices. Z3 gets those only from recipes that take no others.
    let mut searcher = Checker::new(Means { prover: None, ..means });
    let (mut failed, mut general) = (FxHashSet::default(), FxHashSet::default());
    for (cpu, target) in Target::representatives() {
        let catalog = Catalog::new(target);
        for task in tasks::tasks(subject, width, target) {
            let mut fail = |recipe: &str, detail: String| {
                failures.push(Failure { title: format!("{recipe} fails for {}, on {cpu}", describe(&task)), detail })
            };
            let candidates = match guarded(|| catalog.candidates(&task)) {
                Ok(candidates) => candidates,
                Err(message) => {
                    fail("pricing", message);
                    break;
                }
            };
            for candidate in
                candidates.iter().filter(|candidate| !failed.contains(candidate.recipe.name)).collect::<Vec<_>>()
            {
                exercised.insert(candidate.recipe.name);
                let has_constant = task.operands.iter().any(|operand| matches!(operand.fact, Fact::Splat(_)));
                let key = (candidate.recipe.name, task.form.layout);
                general.extend((!has_constant).then_some(key));
                let checker = if has_constant && general.contains(&key) { &mut searcher } else { &mut checker };
                let fault = guarded(|| Claim::of(&catalog, &task, candidate)).map(|claim| checker.check(claim));
                if let Some(detail) = fault.unwrap_or_else(|message| Ok(Some(message)))? {
                    fail(candidate.recipe.name, detail);
                    failed.insert(candidate.recipe.name);
                }
            }
        }
    }
    Ok(Checked { tally: [checker.tally, searcher.tally].into_iter().sum(), exercised, failures })
}

/// A recipe that panics is a finding like any other.
fn guarded<T>(recipes: impl FnOnce() -> T) -> Result<T, String> {
    panic::catch_unwind(AssertUnwindSafe(recipes)).map_err(|_| "it panicked, as shown above\n".to_owned())
}

fn describe(task: &Task) -> String {
    let operand = |operand: &Operand| match operand.fact {
        Fact::Unknown => operand.shape.to_string(),
        Fact::Splat(value) => format!("splat ({value})"),
        Fact::Small(bits) => format!("{} below {}", operand.shape, 1 << bits),
        Fact::SmallSigned(bits) => format!("{} extended from {bits} bits", operand.shape),
        Fact::Negatable => format!("{} above the least signed value", operand.shape),
        Fact::InMemory => format!("{} in memory", operand.shape),
    };
    let operands: Vec<String> = task.operands.iter().map(operand).collect();
    let (subject, carrier) = (Subject::of(&task.job), listing::carrier(task.kind));
    format!("{subject} of {} to {}, with {} in a {carrier}", operands.join(", "), task.result, task.form)
}

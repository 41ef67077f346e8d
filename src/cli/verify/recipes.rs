//! `lanepack verify` with no file: exhaustive checks and proofs of the recipes.

use std::time::Duration;

use anyhow::{Result, ensure};
use clap::{Args, value_parser};
use rayon::prelude::*;

use crate::{
    cli::{Outcome, Verdict, files, progress},
    pass::scalars::rules::is_odd,
    recipe::{Recipe, TABLE},
    verify::{
        Checked, Failure, Means, Prover, Subject, Tally,
        compiled::{self, Kernel, Runs},
        recipes, scalars,
    },
};

/// The narrow widths, the ordinary ones, and one that lies in a larger field.
const WIDTHS: [u32; 12] = [1, 2, 3, 4, 5, 6, 7, 8, 12, 16, 32, 64];
/// Failures beyond these are named, but not shown.
const MOST_SHOWN: usize = 3;

#[derive(Args)]
#[group(id = "recipes", conflicts_with_all = ["paths", "random"])]
#[command(next_help_heading = "Recipes")]
pub struct Arguments {
    /// Only this operation, such as add or icmp.slt, or this family, such as icmp
    #[arg(long, value_name = "NAME")]
    op: Option<String>,

    /// Only lanes and scalars of this many bits
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=64))]
    width: Option<u32>,

    /// Also have Z3 prove the recipes, and the rules for odd-width scalars
    #[arg(long)]
    prove: bool,
}

/// The operations that a name stands for.
pub fn subjects(name: &str) -> Result<Vec<Subject>> {
    let subjects = Subject::named(name);
    let names = || Subject::all().map(|subject| subject.to_string()).collect::<Vec<_>>().join(", ");
    ensure!(!subjects.is_empty(), "unknown operation '{name}'; the operations are {}", names());
    Ok(subjects)
}

pub fn run(arguments: Arguments, timeout: Duration) -> Outcome {
    let subjects = arguments.op.as_deref().map_or_else(|| Ok(Subject::all().collect()), subjects)?;
    let widths = arguments.width.map_or(WIDTHS.to_vec(), |width| vec![width]);
    let prover = arguments.prove.then(|| Prover::new(timeout)).transpose()?;
    let means = Means { search: true, prover: prover.as_ref() };

    let grid = |widths: &[u32]| -> Vec<(Subject, u32)> {
        subjects.iter().flat_map(|&subject| widths.iter().map(move |&width| (subject, width))).collect()
    };
    let cells = grid(&widths);
    let odd: Vec<u32> =
        (1..64).filter(|&width| is_odd(width) && arguments.width.is_none_or(|only| only == width)).collect();
    let (rules, kernels) = (grid(&odd), cells.iter().filter_map(|&(subject, width)| Kernel::new(subject, width)));

    let checked = each(&cells, "operations and widths", |&(subject, width)| recipes::check(subject, width, means))?;
    ensure!(
        checked.iter().any(|cell| cell.tally.graphs > 0 || !cell.failures.is_empty()),
        "no recipe has that operation and width"
    );
    let rules =
        each(&rules, "scalar operations and widths", |&(subject, width)| scalars::check(subject, width, means))?;
    let kernels: Vec<Kernel> = kernels.collect();
    let bar = progress::bar(kernels.len(), "compiled functions");
    let runs = compiled::check(&kernels, |done| bar.inc(done as u64))?;
    drop(bar);

    let unchecked = never_checked(&checked);
    let mut text = table(&subjects, &widths, &checked);
    text += &summary(TABLE.len() - unchecked.len(), &checked, &rules, &runs, arguments.prove);
    let mut failures: Vec<Failure> = checked.into_iter().chain(rules).flat_map(|cell| cell.failures).collect();
    failures.extend(runs.failures);
    if arguments.op.is_none() && arguments.width.is_none() {
        failures.extend(unchecked);
    }
    files::print(text + &verdict(&failures))?;
    Ok(if failures.is_empty() { Verdict::Success } else { Verdict::Finding })
}

fn never_checked(checked: &[Checked]) -> Vec<Failure> {
    let unused = TABLE.iter().filter(|recipe| !checked.iter().any(|cell| cell.exercised.contains(recipe.name)));
    let failure = |recipe: &Recipe| Failure {
        title: format!("the recipe {} was never checked", recipe.name),
        detail: "It is a candidate for no task of src/verify/tasks.rs, on any of `Target::representatives`.\n".into(),
    };
    unused.map(failure).collect()
}

/// Checks the items on all cores. They differ much in cost, so each is a job of its own.
fn each<T: Sync>(
    items: &[T],
    things: &'static str,
    check: impl Fn(&T) -> Result<Checked> + Sync,
) -> Result<Vec<Checked>> {
    let bar = progress::bar(items.len(), things);
    items.par_iter().with_max_len(1).map(|item| check(item).inspect(|_| bar.inc(1))).collect()
}

/// A count in at most four characters, rounded down.
fn short(count: u64) -> String {
    let (unit, suffix) = [(1_000_000_000, "G"), (1_000_000, "M"), (1_000, "k")]
        .into_iter()
        .find(|&(unit, _)| count >= unit)
        .unwrap_or((1, ""));
    match count / unit {
        whole @ ..10 if unit > 1 => format!("{whole}.{}{suffix}", count * 10 / unit % 10),
        whole => format!("{whole}{suffix}"),
    }
}

fn table(subjects: &[Subject], widths: &[u32], checked: &[Checked]) -> String {
    let row = |name: &str, cells: String| format!("{}\n", format!("{name:14}{cells}").trim_end());
    let cell = |Checked { tally, failures, .. }: &Checked| match () {
        () if !failures.is_empty() => format!("{:>6} ", "FAIL"),
        () if tally.graphs == 0 => format!("{:>6} ", "-"),
        () => format!("{:>6}{}", short(tally.cases), if tally.sampled > 0 { '~' } else { ' ' }),
    };
    let rows = subjects.iter().zip(checked.chunks(widths.len()));
    let rows: String =
        rows.map(|(subject, cells)| row(&subject.to_string(), cells.iter().map(cell).collect())).collect();
    let heading = row("cases", widths.iter().map(|width| format!("{:>6} ", format!("i{width}"))).collect());
    let is_sampled = checked.iter().any(|cell| cell.tally.sampled > 0);
    heading
        + &rows
        + if is_sampled { "~ has too many inputs to try them all: edge values and random ones\n\n" } else { "\n" }
}

fn summary(exercised: usize, recipes: &[Checked], rules: &[Checked], runs: &Runs, proves: bool) -> String {
    let total = |cells: &[Checked]| cells.iter().map(|cell| cell.tally).sum::<Tally>();
    let (recipes, rules) = (total(recipes), total(rules));
    let mut text = format!(
        "recipes   {exercised} of {}, as {} graphs with {} distinct slices: {} cases\n",
        TABLE.len(),
        recipes.graphs,
        recipes.slices,
        recipes.cases
    );
    if rules.cases > 0 {
        text += &format!("scalars   {} cases of the rules for widths below 8\n", rules.cases);
    }
    if runs.functions > 0 {
        let (functions, lanes, cpus) = (runs.functions, runs.lanes, runs.cpus.join(", "));
        text += &format!("compiled  {functions} functions, {lanes} lanes compared, on {cpus}\n");
    }
    if proves {
        text += &format!("proved    {} slices and {} scalar rules, by Z3", recipes.proved, rules.proved);
        text += &if recipes.unproved > 0 {
            format!("; {} other slices were only searched or sampled\n", recipes.unproved)
        } else {
            "\n".into()
        };
    }
    text
}

fn verdict(failures: &[Failure]) -> String {
    let show = |(index, Failure { title, detail }): (usize, &Failure)| match index {
        ..MOST_SHOWN => format!("\nFAILED: {title}\n{detail}"),
        MOST_SHOWN => format!("\nFAILED: {title}\n"),
        _ => format!("FAILED: {title}\n"),
    };
    match failures.len() {
        0 => "ok\n".to_owned(),
        count => failures.iter().enumerate().map(show).collect::<String>() + &format!("\n{count} failed\n"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_recipe_that_made_no_offer_is_a_failure() {
        let exercised = TABLE.iter().map(|recipe| recipe.name).filter(|&name| name != "add.swar").collect();
        let text = verdict(&never_checked(&[Checked { exercised, ..Checked::default() }]));
        assert!(
            text.contains("FAILED: the recipe add.swar was never checked") && text.ends_with("1 failed\n"),
            "{text}"
        );
    }

    #[test]
    fn recipes_are_told_apart_by_their_names() {
        let names: std::collections::BTreeSet<&str> = TABLE.iter().map(|recipe| recipe.name).collect();
        assert_eq!(names.len(), TABLE.len());
    }

    #[test]
    fn counts_are_never_rounded_up() {
        assert_eq!([999, 1_000, 9_999, 999_999, 12_900_000].map(short), ["999", "1.0k", "9.9k", "999k", "12M"]);
    }
}

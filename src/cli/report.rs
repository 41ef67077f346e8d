//! `lanepack lower --report`: the pass's report, with what it did to the machine code.

use std::{fmt, panic, thread, time::Duration};

use anyhow::Result;
use clap::ValueEnum;
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::count::{self, Count};
use crate::{
    llvm::Location,
    pass::{
        Report,
        report::{FunctionReport, Slow},
    },
};

#[derive(Clone, Copy, Debug, ValueEnum)]
pub enum Format {
    Text,
    Json,
}

/// The whole report. Its fields are those of the JSON.
#[derive(Serialize)]
pub struct Summary<'a, 'm> {
    target: String,
    functions: Vec<Function<'a, 'm>>,
}

#[derive(Serialize)]
struct Function<'a, 'm> {
    #[serde(flatten)]
    outcome: &'a FunctionReport<'m>,
    instructions: Instructions,
}

#[derive(Serialize)]
struct Instructions {
    before: Count,
    after: Count,
}

impl<'a, 'm> Summary<'a, 'm> {
    /// Compiles the bitcode from before and after the pass, side by side, for at most `limit`.
    pub fn measure(
        report: &'a Report<'m>,
        target: String,
        stock: &[u8],
        lowered: &[u8],
        limit: Duration,
    ) -> Result<Self> {
        let names: Vec<&str> = report.functions.iter().map(|function| &*function.name).collect();
        let (before, after) = thread::scope(|scope| {
            let before = scope.spawn(|| count::in_child(stock, &names, limit));
            let after = count::in_child(lowered, &names, limit);
            (before.join().unwrap_or_else(|cause| panic::resume_unwind(cause)), after)
        });
        let counts = before?.into_iter().zip(after?).map(|(before, after)| Instructions { before, after });
        let functions = report.functions.iter().zip(counts);
        Ok(Summary {
            target,
            functions: functions.map(|(outcome, instructions)| Function { outcome, instructions }).collect(),
        })
    }

    pub fn render(&self, format: Format) -> Result<String> {
        Ok(match format {
            Format::Json => serde_json::to_string_pretty(self)? + "\n",
            Format::Text if self.functions.is_empty() => "No function has anything to lower.\n".to_owned(),
            Format::Text => self.functions.iter().map(Function::to_string).collect::<Vec<_>>().join("\n"),
        })
    }
}

impl<'m> fmt::Display for Function<'_, 'm> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Instructions { before, after } = self.instructions;
        writeln!(out, "@{}\n  machine instructions: {before} before, {after} after", self.outcome.name)?;

        // An unrolled loop repeats its operations many times, so equal rows are counted.
        let (mut rows, mut repeats) = (Vec::new(), FxHashMap::default());
        for lowered in &self.outcome.lowered {
            let row = [&*lowered.operation, &lowered.shape, &lowered.form, &lowered.recipe];
            *repeats.entry(row).or_insert_with(|| {
                rows.push(row);
                0
            }) += 1;
        }
        if !rows.is_empty() {
            let heading = ["operation", "shape", "form", "recipe"];
            let widest = |column: usize| rows.iter().chain([&heading]).map(|row| row[column].len()).max().unwrap_or(0);
            let [first, second, third] = [0, 1, 2].map(widest);
            let counted = rows.iter().map(|row| (repeats[row].to_string(), row));
            for (times, [operation, shape, form, recipe]) in [("lowered".into(), &heading)].into_iter().chain(counted) {
                writeln!(out, "  {times:>7}  {operation:first$}  {shape:second$}  {form:third$}  {recipe}")?;
            }
        }

        let at =
            |location: &Option<Location>| location.as_ref().map(|known| format!(" at {known}")).unwrap_or_default();
        for missed in &self.outcome.missed {
            let place = at(&missed.location);
            writeln!(out, "  left narrow{place}: {}\n    {}", missed.instruction, missed.reason)?;
        }
        for Slow { kind, operation, reason, advice, location } in &self.outcome.slow {
            writeln!(out, "  {}{}: {operation}\n    {reason}\n    instead: {advice}", kind.heading(), at(location))?;
        }
        Ok(())
    }
}

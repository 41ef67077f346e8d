//! What `bench` prints. The fields are those of the JSON.

use std::fmt;

use serde::Serialize;

use crate::{
    bench::{Argument, Figures, Measurement},
    diff::sigil,
};

#[derive(Serialize)]
pub struct Table {
    pub cpu: Option<String>,
    pub features: Option<String>,
    pub seed: u64,
    /// The file whose functions race in place of stock LLVM's.
    pub against: Option<String>,
    pub functions: Vec<Row>,
}

#[derive(Serialize)]
pub struct Row {
    file: String,
    name: String,
    pub status: Status,
    /// Why there are no figures, or none for stock LLVM.
    note: Option<String>,
    speedup: Option<f64>,
    stock: Option<Figures>,
    other: Option<Figures>,
    lowered: Option<Figures>,
    /// Those of the run that was timed.
    arguments: Vec<Argument>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    Timed,
    Skipped,
    Failed,
}

impl Row {
    pub fn new(file: &str, name: &str) -> Row {
        let (file, name) = (file.to_owned(), name.to_owned());
        Row {
            file,
            name,
            status: Status::Skipped,
            note: None,
            speedup: None,
            stock: None,
            other: None,
            lowered: None,
            arguments: Vec::new(),
        }
    }

    pub fn untimed(self, status: Status, why: String) -> Row {
        Row { status, note: Some(why), ..self }
    }

    /// The figures are those of the lowered build, and then perhaps its rival's: stock LLVM, or another file.
    pub fn timed(self, Measurement { figures, arguments }: Measurement, note: Option<String>, is_other: bool) -> Row {
        let (lowered, rival) = (figures[0], figures.get(1).copied());
        let speedup = rival.map(|rival| rival.nanoseconds / lowered.nanoseconds);
        let (stock, other) = if is_other { (None, rival) } else { (rival, None) };
        Row { status: Status::Timed, note, speedup, stock, other, lowered: Some(lowered), arguments, ..self }
    }

    fn cells(&self, label: String) -> Vec<String> {
        let show =
            |figure: Option<f64>, decimals: usize| figure.map_or("-".into(), |figure| format!("{figure:.decimals$}"));
        let both = |pick: fn(Figures) -> f64, decimals| {
            [self.stock.or(self.other), self.lowered].map(|side| show(side.map(pick), decimals))
        };
        let figures = [
            both(|side| side.nanoseconds, 1),
            both(|side| side.gigabytes_per_second, 1),
            both(|side| side.instructions as f64, 0),
            both(|side| side.compile_milliseconds, 1),
        ];
        [label, show(self.speedup, 2)].into_iter().chain(figures.into_iter().flatten()).collect()
    }
}

const MEASURES: [&str; 4] = ["ns per call", "GB/s", "instructions", "compile ms"];
/// The width of a column of figures.
const WIDTH: usize = 9;

impl Table {
    fn write_figures(&self, out: &mut fmt::Formatter, timed: &[&Row]) -> fmt::Result {
        let label = |row: &Row| match timed.iter().filter(|other| other.name == row.name).count() {
            1 => sigil('@', &row.name),
            _ => format!("{}: {}", row.file, sigil('@', &row.name)),
        };
        let rival = if self.against.is_some() { "other" } else { "stock" };
        let heading = ["function", "speed-up"].into_iter().chain([rival, "lanepack"].repeat(MEASURES.len()));
        let mut lines: Vec<Vec<String>> = vec![heading.map(str::to_owned).collect()];
        lines.extend(timed.iter().map(|row| row.cells(label(row))));
        let first = lines.iter().map(|cells| cells[0].chars().count()).max().unwrap_or_default();

        let measures = MEASURES.map(|measure| format!(" {measure:>0$}", 2 * WIDTH + 1)).concat();
        writeln!(out, "{:first$} {:WIDTH$}{measures}", "", "")?;
        for cells in lines {
            write!(out, "{:first$}", cells[0])?;
            cells[1..].iter().try_for_each(|cell| write!(out, " {cell:>WIDTH$}"))?;
            writeln!(out)?;
        }
        let logarithms: Vec<f64> = timed.iter().filter_map(|row| row.speedup).map(f64::ln).collect();
        if logarithms.len() > 1 {
            let mean = (logarithms.iter().sum::<f64>() / logarithms.len() as f64).exp();
            writeln!(out, "geometric mean of {} speed-ups: {mean:.2}", logarithms.len())?;
        }
        for row in timed.iter().filter(|row| !row.arguments.is_empty()) {
            let arguments = row.arguments.iter().map(|Argument { name, value }| format!("{name} = {value}"));
            writeln!(out, "timed {} with {}", label(row), arguments.collect::<Vec<_>>().join(", "))?;
        }
        Ok(())
    }
}

impl fmt::Display for Table {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let machine: Vec<&str> = self.cpu.iter().chain(&self.features).map(String::as_str).collect();
        writeln!(out, "seed {}, for {}", self.seed, machine.join(" "))?;
        let timed: Vec<&Row> = self.functions.iter().filter(|row| row.status == Status::Timed).collect();
        if !timed.is_empty() {
            self.write_figures(out, &timed)?;
        }
        for Row { file, name, status, note, .. } in &self.functions {
            let Some(note) = note else { continue };
            let mark = match status {
                Status::Timed => "note",
                Status::Skipped => "skipped",
                Status::Failed => "FAILED",
            };
            writeln!(out, "{mark} {file}: {}: {}", sigil('@', name), note.replace('\n', "\n  "))?;
        }
        if timed.is_empty() { writeln!(out, "FAILED, as no function could be timed") } else { Ok(()) }
    }
}

//! What `lanepack verify FILE` prints: a verdict for each function, as text or as JSON.

use std::{path::Path, time::Duration};

use anyhow::Result;
use serde::Serialize;

use crate::{
    cli::{diff::account::command, files},
    diff::{DEFAULT_SEED, job::Build, sigil},
    prove::Verdict,
};

pub struct Account {
    against: Option<String>,
    /// The flags for front ends.
    source_flags: Vec<String>,
    as_json: bool,
    functions: Vec<Entry>,
}

#[derive(Serialize)]
struct Entry {
    file: String,
    function: String,
    #[serde(flatten)]
    verdict: Verdict,
    /// The command with which `diff` runs a counterexample.
    #[serde(skip_serializing_if = "Option::is_none")]
    replay: Option<String>,
    seconds: f64,
}

#[derive(Clone, Copy, Default, Serialize)]
pub struct Tally {
    pub proved: usize,
    pub refuted: usize,
    pub not_proved: usize,
}

#[derive(Serialize)]
struct Document<'a> {
    functions: &'a [Entry],
    #[serde(flatten)]
    tally: Tally,
}

impl Account {
    pub fn new(against: Option<&Path>, source_flags: Vec<String>, as_json: bool) -> Account {
        Account {
            against: against.map(|path| path.to_string_lossy().into_owned()),
            source_flags,
            as_json,
            functions: Vec::new(),
        }
    }

    pub fn add(&mut self, file: &str, function: &str, build: &Build, (verdict, time): (Verdict, Duration)) {
        let replay = match &verdict {
            Verdict::Refuted { arguments, overlap: None, .. } => {
                let flags = [("--function", function)]
                    .into_iter()
                    .chain(self.against.iter().map(|other| ("--against", &other[..])));
                let flags = flags.chain(arguments.iter().map(|argument| ("--arg", &argument[..])));
                Some(command(
                    file,
                    DEFAULT_SEED,
                    build,
                    flags
                        .flat_map(|(flag, value)| [flag.into(), value.into()])
                        .chain(self.source_flags.clone())
                        .collect(),
                ))
            }
            _ => None,
        };
        let seconds = time.as_millis() as f64 / 1000.0;
        self.functions.push(Entry { file: file.into(), function: function.into(), verdict, replay, seconds });
    }

    pub fn tally(&self) -> Tally {
        let mut tally = Tally::default();
        for entry in &self.functions {
            *match entry.verdict {
                Verdict::Proved { .. } => &mut tally.proved,
                Verdict::Refuted { .. } => &mut tally.refuted,
                Verdict::NotProved { .. } => &mut tally.not_proved,
            } += 1;
        }
        tally
    }

    /// Text has a line for a function that is proved only if it `lists_proved`.
    pub fn print(&self, lists_proved: bool) -> Result<()> {
        let tally @ Tally { proved, refuted, not_proved } = self.tally();
        if self.as_json {
            return files::print(serde_json::to_string_pretty(&Document { functions: &self.functions, tally })? + "\n");
        }
        let mut text = String::new();
        let listed: Vec<&Entry> = self
            .functions
            .iter()
            .filter(|entry| lists_proved || !matches!(entry.verdict, Verdict::Proved { .. }))
            .collect();
        for entries in listed.chunk_by(|a, b| a.file == b.file) {
            text += &format!("{}\n", entries[0].file);
            text.extend(entries.iter().map(|entry| entry.lines()));
        }
        let others = [(refuted, "refuted"), (not_proved, "not proved")];
        let others: String =
            others.iter().filter(|(count, _)| *count > 0).map(|(count, what)| format!(", {count} {what}")).collect();
        files::print(format!("{text}{proved} of {} proved{others}\n", self.functions.len()))
    }
}

impl Entry {
    fn lines(&self) -> String {
        let name = sigil('@', &self.function);
        match &self.verdict {
            Verdict::Proved { bounds } if bounds.is_empty() => format!("  proved      {name}, for every input\n"),
            Verdict::Proved { bounds } => format!("  proved      {name}, for {}\n", bounds.join(", ")),
            Verdict::Refuted { fault, arguments, overlap: Some(overlap) } => {
                format!("  REFUTED     {name}: {fault}\n    where {overlap}, and {}\n", arguments.join(", "))
            }
            Verdict::Refuted { fault, .. } => {
                format!("  REFUTED     {name}: {fault}\n    {}\n", self.replay.as_deref().unwrap_or_default())
            }
            Verdict::NotProved { reason } => format!("  NOT PROVED  {name}: {}\n", reason.replace('\n', "\n    ")),
        }
    }
}

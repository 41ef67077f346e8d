//! What `diff` prints about the kernels of files.

use std::{fmt::Write, path::Path};

use crate::{
    cli::{self, Verdict, files},
    diff::{
        job::{Build, Code, Failure, Job, Outcome, Tally},
        sigil,
    },
};

/// The outcomes so far.
#[derive(Default)]
pub struct Account {
    against: Option<String>,
    source_flags: Vec<String>,
    total: Counts,
}

#[derive(Clone, Copy, Default)]
struct Counts {
    agreed: usize,
    failed: usize,
    skipped: usize,
    stock_disagreed: usize,
    tally: Tally,
}

impl Account {
    pub fn new(against: Option<&Path>, source_flags: Vec<String>) -> Account {
        Account { against: against.map(|path| path.display().to_string()), source_flags, ..Account::default() }
    }

    /// Gives the lines for a file: one for each kernel that needs a word, and one for them all.
    ///
    /// `assigned` has the `--arg` flags that apply to each kernel.
    pub fn add_file(&mut self, file: &str, job: &Job, outcomes: &[Vec<Outcome>], assigned: &[Vec<String>]) -> String {
        let (mut text, mut counts) = (String::new(), Counts::default());
        for ((kernel, row), assigned) in job.kernels.iter().zip(outcomes).zip(assigned) {
            let label = format!("{file}: {}", sigil('@', &kernel.name));
            let (stock, checked): (Vec<_>, Vec<_>) =
                job.builds.iter().zip(row).partition(|(build, _)| matches!(build.code, Code::Stock));
            let stock = stock.first().map(|&(_, outcome)| outcome);
            match checked.iter().find(|(_, outcome)| !matches!(outcome, Outcome::Agrees(_))).unwrap_or(&checked[0]) {
                (build, Outcome::Failed(failure)) => {
                    counts.failed += 1;
                    let mut flags = vec![
                        "--function".to_owned(),
                        kernel.name.clone(),
                        "--trials".into(),
                        job.plan.trials.to_string(),
                    ];
                    flags.extend_from_slice(assigned);
                    flags.extend(self.against.iter().flat_map(|other| ["--against".to_owned(), other.clone()]));
                    flags.extend_from_slice(&self.source_flags);
                    text += &failure_lines(&label, failure, stock, &command(file, job.plan.seed, build, flags));
                }
                (_, Outcome::Skipped(why)) => {
                    counts.skipped += 1;
                    text += &format!("skipped {label}: {why}\n");
                }
                (_, Outcome::Agrees(tally)) => {
                    counts.agreed += 1;
                    counts.tally += *tally;
                    if let Some(Outcome::Failed(Failure { kind, detail })) = stock {
                        counts.stock_disagreed += 1;
                        text += &format!("note {label}: stock LLVM disagrees: {kind}\n{}", indent(detail));
                    }
                }
            }
        }
        self.total.add(counts);
        let mark = if counts.failed > 0 {
            "FAILED"
        } else if counts.agreed > 0 {
            "ok"
        } else {
            "nothing ran in"
        };
        text + &format!("{mark} {file}: {}\n", counts.summary())
    }

    pub fn conclude(self) -> cli::Outcome {
        let Counts { agreed, failed, .. } = self.total;
        let mark = if failed > 0 {
            "FAILED"
        } else if agreed > 0 {
            "passed"
        } else {
            "FAILED, as no function could be run"
        };
        files::print(format!("{mark}: {}\n", self.total.summary()))?;
        Ok(if failed == 0 && agreed > 0 { Verdict::Success } else { Verdict::Finding })
    }
}

impl Counts {
    fn add(&mut self, other: Counts) {
        self.agreed += other.agreed;
        self.failed += other.failed;
        self.skipped += other.skipped;
        self.stock_disagreed += other.stock_disagreed;
        self.tally += other.tally;
    }

    fn summary(&self) -> String {
        let mut text =
            if self.agreed == 1 { "1 function agrees".into() } else { format!("{} functions agree", self.agreed) };
        for (count, what) in
            [(self.failed, "failed"), (self.skipped, "skipped"), (self.stock_disagreed, "wrong in stock LLVM")]
        {
            if count > 0 {
                write!(text, ", {count} {what}").expect("a string takes any text");
            }
        }
        // Only the functions that agree are tallied.
        if self.agreed > 0 { format!("{text}; {}", self.tally) } else { text }
    }
}

/// A failure, with stock LLVM's outcome for the same kernel if that is known.
pub fn failure_lines(label: &str, failure: &Failure, stock: Option<&Outcome>, command: &str) -> String {
    let opinion = match stock {
        Some(Outcome::Agrees(_)) => "  stock LLVM agrees with the evaluator\n".into(),
        Some(Outcome::Failed(theirs)) if theirs.kind.is_in_build() => {
            format!("  stock LLVM disagrees too: {}\n", theirs.kind)
        }
        _ => String::new(),
    };
    format!("FAILED {label}: {}\n{}{opinion}  reproduce: {command}\n", failure.kind, indent(&failure.detail))
}

/// The command that makes a build of a file again, quoted for a shell.
pub fn command(file: &str, seed: u64, build: &Build, mut more_flags: Vec<String>) -> String {
    let for_front_end =
        more_flags.split_off(more_flags.iter().position(|flag| flag == "--").unwrap_or(more_flags.len()));
    let file = match file {
        "<stdin>" => "-".to_owned(),
        _ if file.starts_with('-') => format!("./{file}"),
        _ => file.to_owned(),
    };
    let words = [
        vec!["lanepack".into(), "diff".into(), file, "--seed".into(), seed.to_string()],
        more_flags,
        build.flags(),
        for_front_end,
    ]
    .concat();
    shlex::Quoter::new().allow_nul(true).join(words.iter().map(String::as_str)).expect("NUL is allowed")
}

pub fn indent(lines: &str) -> String {
    lines.lines().map(|line| format!("  {line}\n")).collect()
}

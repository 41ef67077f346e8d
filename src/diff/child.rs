//! Work in a child process. The pass, LLVM and generated code may all crash or hang, and the parent has to outlive
//! that.
//!
//! The child is this executable, run with a hidden subcommand. It reads one JSON request, and prints a line for each
//! event.

use std::{
    env,
    fs::{self, File},
    io::{self, BufReader, Read, Write},
    process::{Command, Stdio},
    sync::mpsc::{self, RecvTimeoutError},
    thread,
    time::Duration,
};

use anyhow::{Context as _, Result};
use serde::{Serialize, de::DeserializeOwned};

/// How much of what a dying child said is kept.
const LAST_WORDS: usize = 8;

pub enum Ending {
    Finished,
    /// With what it said, or the signal.
    Broke(String),
    TimedOut,
}

/// Runs a child in a scratch folder. `hear` takes each event, and says how long to wait for the next.
pub fn run<Event: DeserializeOwned + Send>(
    subcommand: &str,
    request: &impl Serialize,
    mut hear: impl FnMut(Event) -> Duration,
) -> Result<Ending> {
    let folder = tempfile::tempdir().context("cannot make a temporary folder")?;
    let (input, errors) = (folder.path().join("request.json"), folder.path().join("errors"));
    fs::write(&input, serde_json::to_vec(request)?).context("cannot write a temporary file")?;
    let mut command = Command::new(env::current_exe()?);
    command.arg(subcommand).current_dir(folder.path()).env("NO_COLOR", "1").env_remove("RUST_BACKTRACE");
    command.stdin(File::open(input)?).stdout(Stdio::piped()).stderr(File::create(&errors)?);
    let mut child = command.spawn().context("cannot start a child process")?;

    let (output, (sender, events)) = (child.stdout.take().expect("it is piped"), mpsc::channel());
    let timed_out = thread::scope(|scope| {
        scope.spawn(move || {
            let lines = serde_json::Deserializer::from_reader(BufReader::new(output)).into_iter::<Event>();
            lines.map_while(Result::ok).try_for_each(|event| sender.send(event)).ok();
        });
        let mut patience = Duration::MAX;
        loop {
            match events.recv_timeout(patience) {
                Ok(event) => patience = hear(event),
                Err(RecvTimeoutError::Timeout) => return child.kill().map(|()| true),
                Err(RecvTimeoutError::Disconnected) => return Ok(false),
            }
        }
    })?;
    let status = child.wait()?;
    Ok(match timed_out {
        true => Ending::TimedOut,
        false if status.success() => Ending::Finished,
        false => Ending::Broke(last_words(&fs::read(errors)?, status)),
    })
}

/// The gist of what a process that failed wrote to standard error.
pub fn last_words(errors: &[u8], status: std::process::ExitStatus) -> String {
    let errors = String::from_utf8_lossy(errors);
    let is_noise =
        |line: &str| line.trim().is_empty() || line.contains("RUST_BACKTRACE") || line.contains("please report it");
    let said = errors.lines().filter(|line| !is_noise(line)).map(|line| line.strip_prefix("error: ").unwrap_or(line));
    let said: Vec<&str> = said.take(LAST_WORDS).collect();
    if said.is_empty() { status.to_string() } else { said.join("\n") }
}

/// The child's side: what it was asked.
pub fn request<Request: DeserializeOwned>() -> Result<Request> {
    let mut text = Vec::new();
    io::stdin().read_to_end(&mut text)?;
    serde_json::from_slice(&text).context("this subcommand is only for lanepack's own use")
}

/// The child's side: one event.
pub fn tell(event: &impl Serialize) -> Result<()> {
    Ok(writeln!(io::stdout(), "{}", serde_json::to_string(event)?)?)
}

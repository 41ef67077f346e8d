//! Work in a child process. The pass, LLVM and generated code may all crash or hang, and the parent has to outlive
//! that.
//!
//! The child is this executable, run with a hidden subcommand. It reads one line of JSON, and prints a line for each
//! event.
//!
//! However the parent ends, the child's standard input then closes. The child takes that as the sign to remove its
//! folder and to end, with any emulator that it started. It has a process group of its own, so that a Ctrl-C leaves it
//! the time to.

use std::{
    env,
    fs::{self, DirBuilder},
    io::{self, BufRead, BufReader, Read, Seek, Write},
    os::unix::{fs::DirBuilderExt, process::CommandExt},
    path::{self, Path, PathBuf},
    process::{Command, Stdio},
    sync::mpsc::{self, RecvTimeoutError},
    thread,
    time::Duration,
};

use anyhow::{Context as _, Result};
use serde::{Serialize, de::DeserializeOwned};
use wait_timeout::ChildExt;

use crate::llvm::crash;

/// The variable that names the folder which a child is to make and work in.
const FOLDER: &str = "LANEPACK_WORKER_FOLDER";
/// How long a child that is out of time has to end by itself, before it is killed.
const GRACE: Duration = Duration::from_secs(2);
/// How much of what a dying child said is kept.
const LAST_WORDS: usize = 8;

pub enum Ending {
    Finished,
    /// With what it said, or the signal.
    Broke(String),
    TimedOut,
}

/// Runs a child. `hear` takes each event, and says how long to wait for the next.
pub fn run<Event: DeserializeOwned + Send>(
    subcommand: &str,
    request: &impl Serialize,
    mut hear: impl FnMut(Event) -> Duration,
) -> Result<Ending> {
    let folder = path::absolute(env::temp_dir())?.join(format!("lanepack-worker-{:016x}", rand::random::<u64>()));
    let mut errors = tempfile::tempfile().context("cannot make a temporary file")?;
    let mut command = Command::new(env::current_exe()?);
    command.arg(subcommand).env(FOLDER, &folder).env("NO_COLOR", "1").env_remove("RUST_BACKTRACE").process_group(0);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(errors.try_clone()?);
    let request = serde_json::to_string(request)? + "\n";
    let mut child = command.spawn().context("cannot start a child process")?;
    let mut lifeline = child.stdin.take();
    // A child that dies before it has read this is reported below.
    lifeline.as_mut().expect("it is piped").write_all(request.as_bytes()).ok();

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
                Err(RecvTimeoutError::Disconnected) => return Ok(false),
                Err(RecvTimeoutError::Timeout) => {
                    lifeline = None;
                    return child.wait_timeout(GRACE).and_then(|_| child.kill()).map(|()| true);
                }
            }
        }
    })?;
    let status = child.wait()?;
    // A child that crashed has left it.
    remove(&folder);
    let mut said = Vec::new();
    errors.rewind().and_then(|()| errors.read_to_end(&mut said))?;
    Ok(match timed_out {
        true => Ending::TimedOut,
        false if status.success() => Ending::Finished,
        false => Ending::Broke(last_words(&said, status)),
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

/// The child's side: does `work` on the request, in a folder of its own, for as long as the parent wants it.
pub fn serve<Request: DeserializeOwned>(work: impl FnOnce(Request) -> Result<()>) -> Result<()> {
    const MISUSE: &str = "this subcommand is only for lanepack's own use";
    let (folder, mut line) = (PathBuf::from(env::var_os(FOLDER).context(MISUSE)?), Vec::new());
    io::stdin().lock().read_until(b'\n', &mut line)?;
    let request = serde_json::from_slice(&line).context(MISUSE)?;
    DirBuilder::new().mode(0o700).create(&folder).context("cannot make a temporary folder")?;

    let watched = folder.clone();
    thread::spawn(move || {
        io::copy(&mut io::stdin(), &mut io::sink()).ok();
        remove(&watched);
        crash::end_with_children()
    });
    let result = env::set_current_dir(&folder).map_err(Into::into).and_then(|()| work(request));
    remove(&folder);
    result
}

/// Removes a folder if it is there. Another thread or a linker may add a file meanwhile, so this tries a few times.
fn remove(folder: &Path) {
    (0..8).find(|_| fs::remove_dir_all(folder).is_ok() || !folder.exists());
}

/// The child's side: one event.
pub fn tell(event: &impl Serialize) -> Result<()> {
    Ok(writeln!(io::stdout(), "{}", serde_json::to_string(event)?)?)
}

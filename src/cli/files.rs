//! Reading the user's modules and writing results.

use std::{
    fs::{self, OpenOptions},
    io::{self, Read, Write},
    iter,
    path::{self, Path, PathBuf},
};

use anyhow::{Context as _, Result};
use atomic_write_file::AtomicWriteFile;
use inkwell::{context::Context, module::Module};

use super::outcome::{self, BAD_INPUT};
use crate::llvm::{self, crash, machine::Machine};

/// Whether a path is `-`, which stands for standard input or output.
pub fn is_standard_stream(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// Whether writing to a path writes to standard output, as `-` and `/dev/stdout` do.
pub fn is_standard_output(path: &Path) -> bool {
    is_standard_stream(path) || descriptor(path) == Some(1)
}

/// The open file that a path such as `/dev/stdout` or `/dev/fd/3` stands for, by its number in this process.
fn descriptor(path: &Path) -> Option<u32> {
    /// Linux follows no more.
    const MOST_LINKS: usize = 40;
    let own_folder = fs::canonicalize("/dev/fd").ok()?;
    let follow = |link: &PathBuf| Some(link.parent()?.join(link.read_link().ok()?));
    let is_descriptor =
        |link: &PathBuf| link.parent().and_then(|folder| folder.canonicalize().ok()).as_ref() == Some(&own_folder);
    let link = iter::successors(path::absolute(path).ok(), follow).take(MOST_LINKS).find(is_descriptor)?;
    link.file_name()?.to_str()?.parse().ok()
}

/// Reads and verifies text or bitcode, and records `machine` in it where it names no target.
///
/// If LLVM crashes on the file, this prints an error and exits as for any other bad input.
pub fn read_module<'context>(context: &'context Context, path: &Path, machine: &Machine) -> Result<Module<'context>> {
    let (name, bytes) = read(path)?;
    parse_module(context, &bytes, &name, machine)
}

/// Gives the name that messages use for a file, and its bytes.
pub fn read(path: &Path) -> Result<(String, Vec<u8>)> {
    let (name, bytes) = if is_standard_stream(path) {
        let mut bytes = Vec::new();
        ("<stdin>".into(), io::stdin().read_to_end(&mut bytes).map(|_| bytes))
    } else {
        (path.to_string_lossy(), fs::read(path))
    };
    let bytes = bytes.with_context(|| format!("cannot read {name}"))?;
    if bytes.is_empty() {
        // That is a valid module, but more often what a failed tool left behind.
        outcome::warning(format_args!("{name} is empty"));
    }
    Ok((name.into_owned(), bytes))
}

/// The second half of [`read_module`].
pub fn parse_module<'context>(
    context: &'context Context,
    bytes: &[u8],
    name: &str,
    machine: &Machine,
) -> Result<Module<'context>> {
    let last_words = format!("error: {name}: the module is damaged or invalid");
    crash::exit_on_crash(&last_words, BAD_INPUT, || llvm::io::parse_for(context, bytes, name, machine))
        .map_err(anyhow::Error::msg)
}

/// Writes to a stream that is open already, or replaces a file in one step, so that a failure leaves it whole.
pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    if is_standard_output(path) {
        return print(bytes);
    }
    // Whoever holds a file open would not see one that replaced it.
    let written = match descriptor(path) {
        Some(2) => io::stderr().write_all(bytes),
        Some(_) => OpenOptions::new().append(true).open(path).and_then(|mut file| file.write_all(bytes)),
        None => replace(path, bytes),
    };
    written.with_context(|| format!("cannot write {}", path.display()))
}

/// Writes to standard output. Unlike `print!`, it does not panic if that is closed or full.
pub fn print(bytes: impl AsRef<[u8]>) -> Result<()> {
    let mut stdout = io::stdout().lock();
    stdout.write_all(bytes.as_ref()).and_then(|()| stdout.flush()).context("cannot write to standard output")
}

fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let file = if path.is_file() {
        // A rename would get round the file's own permissions, and replace a link rather than what it names.
        OpenOptions::new().write(true).open(path)?;
        fs::canonicalize(path)?
    } else if path.symlink_metadata().is_ok() || path.to_string_lossy().ends_with(path::is_separator) {
        // A device, a pipe or a link to nothing has no contents to lose, and must not be replaced. A folder fails.
        return fs::write(path, bytes);
    } else {
        path.to_owned()
    };
    let mut replacement = AtomicWriteFile::open(file)?;
    replacement.write_all(bytes)?;
    replacement.commit()
}

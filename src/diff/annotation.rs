//! The comments in which a kernel file gives buffer sizes and fixed arguments. docs/diff.md defines the format.
//!
//! ```text
//! ; lanepack-args v1 @add: %a = 3072 bytes, %out = 3072 bytes, %blocks = 1..96
//! ```

use anyhow::{Context as _, Result, bail, ensure};
use serde::{Deserialize, Serialize};

use super::eval::LARGEST_OBJECT;

const MARK: &str = "lanepack-args";
const VERSION: u32 = 1;

/// What an annotation says of one parameter.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Given {
    /// The size of the buffer that a pointer points to.
    Bytes(usize),
    /// Any integer from the first to the second.
    Between(i128, i128),
    Float(f64),
    /// What a pointer's buffer holds, or an argument as it would lie in memory.
    Exactly(Vec<u8>),
    /// The values of a count that was searched for. No annotation gives these.
    Multiples {
        first: u64,
        last: u64,
        step: u64,
    },
}

impl Given {
    /// The size of a buffer with this value.
    pub fn size(&self) -> Option<usize> {
        match self {
            Given::Bytes(size) => Some(*size),
            Given::Exactly(bytes) => Some(bytes.len()),
            _ => None,
        }
    }
}

/// One comment line.
#[derive(Debug, PartialEq)]
pub struct Annotation {
    pub function: String,
    /// Each parameter's name as IR prints it, with its `%`.
    pub parameters: Vec<(String, Given)>,
}

/// The line that would give these `parameters`, such as `%n = 4`, for a function.
pub fn line(function: &str, parameters: &str) -> String {
    format!("; {MARK} v{VERSION} {}: {parameters}", sigil('@', function))
}

/// A name as IR writes it.
pub fn sigil(sigil: char, name: &str) -> String {
    if name.chars().all(is_plain) { format!("{sigil}{name}") } else { format!("{sigil}\"{name}\"") }
}

/// `None` for a line that is no annotation.
pub fn parse(line: &str) -> Option<Result<Annotation>> {
    let text = line.trim_start().strip_prefix(';')?.trim_start_matches([';', ' ', '\t']).strip_prefix(MARK)?;
    Some(parse_after_mark(text.trim()))
}

fn parse_after_mark(text: &str) -> Result<Annotation> {
    let (version, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
    let version = version.strip_prefix('v').and_then(|number| number.parse::<u32>().ok()).filter(|&number| number > 0);
    let version = version.with_context(|| format!("expected a version, as in `{}`", line("f", "%n = 4")))?;
    ensure!(version <= VERSION, "this annotation is v{version}, and this lanepack reads v{VERSION}; upgrade lanepack");

    let (function, rest) = name(rest, '@')?;
    let mut rest = rest.strip_prefix(':').with_context(|| format!("expected ':' after @{function}"))?;
    let mut parameters = Vec::new();
    while !rest.trim().is_empty() {
        let (parameter, after) = name(rest, '%')?;
        let after = after.strip_prefix('=').with_context(|| format!("expected '=' after %{parameter}"))?;
        let (value, after) = after.split_once(',').unwrap_or((after, ""));
        parameters.push((sigil('%', parameter), given(value.trim())?));
        rest = after;
    }
    Ok(Annotation { function: function.to_owned(), parameters })
}

/// Reads `NAME=VALUE`, as `--arg` takes it. The name may lack its `%`.
pub fn assignment(text: &str) -> Result<(String, Given)> {
    let (parameter, value) = text.rsplit_once('=').context("expected NAME=VALUE, such as n=64 or 'p=256 bytes'")?;
    let parameter = parameter.trim();
    let parameter = parameter.strip_prefix('%').unwrap_or(parameter);
    let unquoted = parameter.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    ensure!(!parameter.is_empty(), "expected a parameter's name before the '='");
    Ok((sigil('%', unquoted.unwrap_or(parameter)), given(value.trim())?))
}

fn is_plain(character: char) -> bool {
    character.is_ascii_alphanumeric() || "-$._".contains(character)
}

/// Splits a name, bare or in quotes, from what follows it.
fn name(text: &str, sigil: char) -> Result<(&str, &str)> {
    let split = text.trim_start().strip_prefix(sigil).and_then(|text| match text.strip_prefix('"') {
        Some(quoted) => quoted.split_once('"'),
        None => Some(text.split_at(text.find(|character| !is_plain(character)).unwrap_or(text.len()))),
    });
    let (name, rest) =
        split.with_context(|| format!("expected a name that starts with {sigil} at `{}`", text.trim()))?;
    Ok((name, rest.trim_start()))
}

fn given(text: &str) -> Result<Given> {
    if let Some(digits) = text.strip_prefix("hex") {
        return hex(digits.trim()).map(Given::Exactly);
    }
    let integer = |text: &str| text.trim().parse::<i128>().ok();
    if let Some(size) = text.strip_suffix("bytes").or(text.strip_suffix("byte")).and_then(integer) {
        ensure!((0..=LARGEST_OBJECT as i128).contains(&size), "a buffer has 0 to {LARGEST_OBJECT} bytes, not {size}");
        return Ok(Given::Bytes(size as usize));
    }
    let (first, last) = text.split_once("..").unwrap_or((text, text));
    match (integer(first), integer(last), text.parse::<f64>()) {
        (Some(first), Some(last), _) if first <= last => Ok(Given::Between(first, last)),
        (Some(_), Some(_), _) => bail!("the range {text} is empty"),
        (.., Ok(float)) if float.is_finite() => Ok(Given::Float(float)),
        _ => bail!("expected a value such as `64 bytes`, `7`, `1..8` or `0.5`, not `{text}`"),
    }
}

fn hex(digits: &str) -> Result<Vec<u8>> {
    ensure!(digits.len() <= 2 * LARGEST_OBJECT, "a buffer has 0 to {LARGEST_OBJECT} bytes, not {}", digits.len() / 2);
    let digit = |digit: u8| char::from(digit).to_digit(16);
    let byte = |pair: &[u8]| Some((digit(pair[0])? << 4 | digit(*pair.get(1)?)?) as u8);
    digits
        .as_bytes()
        .chunks(2)
        .map(byte)
        .collect::<Option<_>>()
        .context("expected two digits for each byte, as in `hex 0a1b`")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_each_kind_of_value() {
        let read = parse(r#"  ;; lanepack-args v1 @"a: b" : %0=1 byte, %"x,y" = -3, %n = 1 .. 8, %s = 0.5,"#);
        let parameters = [
            ("%0", Given::Bytes(1)),
            ("%\"x,y\"", Given::Between(-3, -3)),
            ("%n", Given::Between(1, 8)),
            ("%s", Given::Float(0.5)),
        ];
        let parameters = parameters.map(|(name, given)| (name.to_owned(), given)).into();
        assert_eq!(read.unwrap().unwrap(), Annotation { function: "a: b".into(), parameters });
    }

    #[test]
    fn other_comments_are_not_annotations() {
        for line in ["; RUN: lanepack-args", "; CHECK: v1", "; lanepack diff f.ll", "lanepack-args v1 @f:"] {
            assert!(parse(line).is_none(), "{line}");
        }
    }
}

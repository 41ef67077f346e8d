//! Annotations in a source's own comments, restated as IR has them.
//!
//! ```text
//! /* lanepack-args v1 add: a = 256 bytes, blocks = 1..8 */
//! ; lanepack-args v1 @add: %a = 256 bytes, %blocks = 1..8
//! ```

use crate::llvm::{Module, library};

const MARK: &str = "lanepack-args";

/// A text with each annotation of `source` on its own line, and nothing else, so that errors name the source's lines.
///
/// What cannot be restated is kept, for the reader of annotations to refuse.
pub fn restate(source: &str, module: Module) -> String {
    let functions = module.definitions().into_iter().filter(|global| global.as_function().is_some());
    let names: Vec<(String, String)> =
        functions.map(|function| (library::source_name(&function.name()), function.name())).collect();
    // A C++ function goes by its own name, unless that is overloaded.
    let symbol = |name: &str| {
        let symbols: Vec<_> = names.iter().filter(|(own, _)| own == name).collect();
        if let [(_, symbol)] = symbols[..] { symbol.clone() } else { name.to_owned() }
    };
    let line = |line| in_comment(line).map(|text| format!("; {MARK} {}", with_sigils(text, &symbol)));
    source.lines().map(|each| line(each).unwrap_or_default() + "\n").collect()
}

/// What follows the mark, if that starts a comment or a line of one.
fn in_comment(line: &str) -> Option<&str> {
    let (before, after) = line.split_once(MARK)?;
    let code = before.trim_end_matches([' ', '\t', '/', '*', '!']);
    let opening = &before[code.len()..];
    let is_comment = code.is_empty() || opening.contains("//") || opening.contains("/*");
    is_comment.then(|| after.split("*/").next().unwrap_or(after).trim())
}

fn with_sigils(text: &str, symbol: &impl Fn(&str) -> String) -> String {
    let Some((version, rest)) = text.split_once(char::is_whitespace) else { return text.to_owned() };
    // The name may hold `::`, and the values hold no colon.
    let Some((function, values)) = rest.rsplit_once(':') else { return text.to_owned() };
    let function = symbol(function.trim().trim_start_matches('@').trim_matches('"'));
    let values = values.split(',').map(str::trim).filter(|value| !value.is_empty());
    let values: Vec<String> = values.map(|value| format!("%{}", value.trim_start_matches('%'))).collect();
    format!("{version} @\"{function}\": {}", values.join(", "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kind_of_comment_holds_an_annotation() {
        for line in [
            "// lanepack-args v1 a::f: p = 4 bytes, n = 1..8",
            "void f(void); /* lanepack-args v1 a::f : p = 4 bytes,n = 1..8 */ int x;",
            " * lanepack-args v1 @a::f: %p = 4 bytes, %n = 1..8,",
            "//! lanepack-args v1 a::f: p = 4 bytes, n = 1..8",
        ] {
            let restated = with_sigils(in_comment(line).unwrap(), &str::to_uppercase);
            assert_eq!(restated, "v1 @\"A::F\": %p = 4 bytes, %n = 1..8");
        }
    }

    #[test]
    fn prose_and_code_hold_none() {
        for line in ["// see lanepack-args v1", "puts(\"lanepack-args v1 f: n = 1\");"] {
            assert_eq!(in_comment(line), None);
        }
    }
}

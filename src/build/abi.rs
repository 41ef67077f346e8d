//! Refuses signatures that travel differently on different CPUs.
//!
//! A 256-bit vector goes in one register with AVX, and in two registers or in memory without. The other side of a call
//! is compiled once, so it would be wrong for some level. Each level's back end is asked how it passes the values.

use anyhow::{Error, Result, bail};
use rustc_hash::FxHashSet;

use super::{level::Level, merge::Versions};
use crate::llvm::{
    Function, Module, Value, inspect,
    library::{self, Conventions},
};

/// Checks the functions that other code calls, which are the `entries`, and the calls that go to other code.
pub fn check<'m>(
    module: Module<'m>,
    levels: &[Level],
    entries: &[&Versions<'m>],
    definitions: &[Versions<'m>],
) -> Result<()> {
    let conventions = Conventions::of(module).map_err(Error::msg)?;
    let refuse = |what: String, [one, other]: [usize; 2]| {
        bail!(
            "{what} passes or returns a vector by value, and that works differently on '{}' than on '{}'; pass a \
             pointer to it",
            levels[one].name,
            levels[other].name
        )
    };
    for versions in entries {
        if let Some(pair) = disagreement(versions, |function| conventions.describe(function.value(), function)) {
            return refuse(versions.label(), pair);
        }
    }

    // A pointer is taken to come from other code if no function of ours could be behind it.
    let own_types: FxHashSet<_> = (module.functions().filter(|function| !function.is_declaration()))
        .filter(|function| function.value().users().any(|user| user.called_value() != Some(function.value())))
        .map(|function| inspect::content_type(function.value()))
        .collect();
    let outside_callee = |call: Value<'m>| {
        let callee = call.called_value().filter(|callee| !callee.is_inline_assembly())?;
        match callee.as_function() {
            Some(function) if !function.is_declaration() || is_expanded(function) => None,
            Some(function) => Some(format!("`{}`", library::source_name(&function.name()))),
            None if callee.as_global().is_some() || own_types.contains(&call.called_type()) => None,
            None => Some("a function pointer".to_owned()),
        }
    };
    for versions in definitions {
        for call in versions.functions().into_iter().flat_map(|(_, function)| function.instructions()) {
            let Some(callee) = outside_callee(call) else { continue };
            if let Some(pair) = disagreement(versions, |caller| conventions.describe(call, caller)) {
                return refuse(format!("the call of {callee} in {}", versions.label()), pair);
            }
        }
    }
    Ok(())
}

/// Whether a declaration is an intrinsic or one of the header's operations, whose calls become instructions.
fn is_expanded(function: Function) -> bool {
    ["llvm.", "lanepack."].iter().any(|prefix| function.name().starts_with(prefix))
}

/// Two levels for whose versions `describe` gives different answers.
fn disagreement<'m>(versions: &Versions<'m>, describe: impl Fn(Function<'m>) -> String) -> Option<[usize; 2]> {
    let mut answers = versions.functions().into_iter().map(|(level, function)| (level, describe(function)));
    let (first_level, first) = answers.next()?;
    answers.find(|(_, answer)| *answer != first).map(|(level, _)| [first_level, level])
}

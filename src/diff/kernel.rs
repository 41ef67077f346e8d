//! Finding the functions of a module that are to be run, and what its annotations say of them.

use anyhow::{Context as _, Result, bail, ensure};
use serde::{Deserialize, Serialize};

use super::annotation::{self, Annotation, Given, sigil};
use crate::llvm::{Function, Module, TypeKind, Value, harness, inspect};

/// A function to run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Kernel {
    pub name: String,
    /// What the annotations say, by the parameter's position.
    pub given: Vec<Option<Given>>,
}

impl Kernel {
    /// The definition with this kernel's name.
    pub fn in_module<'m>(&self, module: Module<'m>) -> Option<Function<'m>> {
        let global = harness::find_global(module, &self.name)?;
        let named = if inspect::is_alias(global) { global.operand(0) } else { global };
        named.as_function().filter(|function| !function.is_declaration())
    }

    /// Gives a parameter a value, in place of any that it had. Says whether the kernel has a parameter of that name.
    pub fn assign(&mut self, module: Module, name: &str, given: &Given) -> Result<bool> {
        let function = self.in_module(module).expect("a kernel is a definition");
        let mut parameters = parameter_names(function).into_iter().zip(function.parameters()).zip(&mut self.given);
        let Some(((_, parameter), slot)) = parameters.find(|((known, _), _)| known == name) else { return Ok(false) };
        let suited = suit(given.clone(), parameter, module);
        *slot = Some(suited.with_context(|| format!("{name} of {}", sigil('@', &self.name)))?);
        Ok(true)
    }
}

/// Every named definition except the internal ones that others use, which run as part of their callers.
///
/// `source` is the text that the module was read from, and `file` stands in messages.
pub fn find(module: Module, source: &str, file: &str) -> Result<Vec<Kernel>> {
    let kernel = |function: Function| {
        let name = outer_name(function).filter(|name| !name.is_empty())?;
        Some(Kernel { name, given: function.parameters().map(|_| None).collect() })
    };
    let mut kernels: Vec<Kernel> =
        module.functions().filter(|function| !function.is_declaration()).filter_map(kernel).collect();
    for (line, number) in source.lines().zip(1..) {
        if let Some(annotation) = annotation::parse(line) {
            let applied = annotation.and_then(|annotation| apply(annotation, module, &mut kernels));
            applied.with_context(|| format!("{file}:{number}"))?;
        }
    }
    Ok(kernels)
}

/// The name by which a kernel is known, or `None` for a helper. Zig exports a function as an alias of an internal one.
fn outer_name(function: Function) -> Option<String> {
    let mut users = function.value().users().peekable();
    match inspect::is_local(function) && users.peek().is_some() {
        true => users.find(|&user| inspect::is_alias(user)).map(Value::name),
        false => Some(function.name()),
    }
}

/// Such as `%a`, or `%0` for one with no name.
pub fn parameter_names(function: Function) -> Vec<String> {
    let mut numbers = 0..;
    let name = |parameter: Value| match parameter.name() {
        name if name.is_empty() => format!("%{}", numbers.next().unwrap_or_default()),
        name => sigil('%', &name),
    };
    function.parameters().map(name).collect()
}

fn apply(annotation: Annotation, module: Module, kernels: &mut [Kernel]) -> Result<()> {
    let label = sigil('@', &annotation.function);
    let kernel = kernels.iter_mut().find(|kernel| kernel.name == annotation.function);
    let kernel = kernel.with_context(|| format!("the file has no kernel {label}"))?;
    let function = kernel.in_module(module).expect("a kernel is a definition");
    let names = parameter_names(function);
    for (name, given) in annotation.parameters {
        let index = names.iter().position(|known| *known == name);
        let index = index.with_context(|| format!("{label} has no parameter {name}; it has {}", names.join(", ")))?;
        ensure!(kernel.given[index].is_none(), "{name} of {label} is given twice");
        kernel.assign(module, &name, &given)?;
    }
    Ok(())
}

/// Checks a value against the type of its parameter. An integer may stand for a float.
fn suit(given: Given, parameter: Value, module: Module) -> Result<Given> {
    let ty = parameter.ty();
    Ok(match (&given, ty.kind()) {
        (Given::Bytes(_) | Given::Exactly(_), TypeKind::Pointer) | (Given::Float(_), TypeKind::Float { .. }) => given,
        (_, TypeKind::Pointer) => bail!("a pointer takes a size, such as `64 bytes`"),
        (&Given::Between(first, last), TypeKind::Float { .. }) if first == last => Given::Float(first as f64),
        (&Given::Between(first, last), TypeKind::Int { bits }) => {
            let fits = bits >= 127 || (first >= -(1 << (bits - 1)) && last < 1 << bits);
            ensure!(fits, "the value does not fit an {ty}");
            given
        }
        (Given::Exactly(bytes), _) if inspect::DataLayout::covers(ty) => {
            let size = inspect::DataLayout::of(module).bits(ty).div_ceil(8);
            ensure!(bytes.len() as u64 == size, "the type {ty} takes {size} bytes, not {}", bytes.len());
            given
        }
        _ => bail!("the value does not suit the type {ty}"),
    })
}

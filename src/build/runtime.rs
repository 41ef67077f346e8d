//! Code of lanepack's own that goes into a library, so that the library needs nothing else.

use anyhow::{Error, Result, anyhow};
use inkwell::context::Context;

use super::platform::{Architecture, Platform, System};
use crate::llvm::{Function, Module, Type, TypeKind, harness, io, library, machine::Machine};

/// Links IR text into `module`. What that exports stays private to the result, unless `is_exported`.
pub fn add(context: &Context, module: Module, text: &str, is_exported: bool) -> Result<()> {
    let machine = Machine { triple: Some(module.triple()), ..Machine::default() };
    let added = io::parse_for(context, text.as_bytes(), "lanepack's run-time code", &machine).map_err(Error::msg)?;
    let names: Vec<String> = Module::from(&added).definitions().iter().map(|global| global.name()).collect();
    library::link(module, added).map_err(|problem| anyhow!("a name is reserved for lanepack's own code: {problem}"))?;
    if !is_exported {
        let linked = names.iter().filter_map(|name| harness::find_global(module, name)?.as_global());
        linked.for_each(|global| global.make_local());
    }
    Ok(())
}

/// Adds the conversions of 16-bit floats, if the back end may call them. The optimizer must have run: it would take
/// them for unused.
pub fn add_float_conversions(context: &Context, module: Module, platform: &Platform) -> Result<()> {
    // Apple's system library has them, with a calling convention of their own.
    if platform.architecture != Architecture::X86 || platform.system == System::Apple {
        return Ok(());
    }
    let is_short_float = |ty: Type| {
        let lane = if let TypeKind::Vector { element, .. } = ty.kind() { element } else { ty };
        lane.kind() == TypeKind::Float { bits: 16 }
    };
    let mut values = module.functions().flat_map(Function::instructions).flat_map(|each| each.operands().chain([each]));
    if values.any(|value| is_short_float(value.ty())) {
        add(context, module, include_str!("floats.ll"), false)?;
    }
    Ok(())
}

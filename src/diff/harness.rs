//! Gives each kernel an entry, `void @lanepack.entry.N(ptr %image)`, that calls it through an [`Image`].
//!
//! The entry loads the arguments, holds a copy of the kernel's body, and stores the result. That happens before the
//! pass runs, so arguments reach the recipes as packed loads, and LLVM's calling conventions for narrow vectors play no
//! part. A kernel of plain scalars whose attributes matter to the pass, such as `noalias`, is called instead.

use anyhow::{Context as _, Result};

use super::{
    image::{Image, Role},
    kernel::Kernel,
};
use crate::llvm::{Builder, Function, Intrinsic, Module, Opcode, Value, harness, promises};

/// The attributes that decide which instructions a function may use.
const TARGET_ATTRIBUTES: [&str; 5] =
    ["target-cpu", "target-features", "tune-cpu", "prefer-vector-width", "min-legal-vector-width"];

pub fn entry_name(index: usize) -> String {
    format!("lanepack.entry.{index}")
}

/// The entry for the kernel with this index, if the module has one.
pub fn entry(module: Module<'_>, index: usize) -> Option<Function<'_>> {
    harness::find_global(module, &entry_name(index))?.as_function()
}

/// Adds the entries, and removes all that they do not use.
pub fn install<'a>(module: Module, kernels: impl IntoIterator<Item = (usize, &'a Kernel, &'a Image)>) -> Result<()> {
    harness::hide_definitions(module);
    for (index, kernel, image) in kernels {
        let function = kernel.in_module(module).with_context(|| format!("@{} is not defined", kernel.name))?;
        add_entry(function, image, &entry_name(index))?;
    }
    harness::run_passes(module, "globaldce").map_err(anyhow::Error::msg)
}

fn add_entry<'m>(kernel: Function<'m>, image: &Image, name: &str) -> Result<()> {
    let module = kernel.module();
    let (entry, builder) = harness::add_entry(module, name);
    for key in TARGET_ATTRIBUTES {
        kernel.attribute(key).inspect(|value| entry.set_attribute(key, value));
    }
    let start = entry.parameters().next().expect("an entry has a parameter");
    let address = |index: usize, like: Value<'m>| {
        let offset = builder.load(builder.context().int(32), builder.offset(start, 4 * index as u64), 4);
        harness::advance(&builder, start, offset, like.ty())
    };
    let pass = |(index, parameter): (usize, Value<'m>)| match image.buffers[index].request.role {
        Role::Pointee => address(index, parameter),
        _ => builder.load(parameter.ty(), address(index, start), 1),
    };
    let arguments: Vec<Value> = kernel.parameters().enumerate().map(pass).collect();

    // Every trial has to find the variables as they were before the first.
    let mut variables = Vec::new();
    for (index, buffer) in image.buffers.iter().enumerate() {
        let Role::Variable(name, _) = &buffer.request.role else { continue };
        let variable = harness::find_global(module, name).with_context(|| format!("@{name} is not defined"))?;
        let size = buffer.bytes.len() as u64;
        let saved = harness::add_variable(module, size);
        harness::copy_bytes(&builder, saved, variable, size);
        variables.push((index, variable, saved, size));
    }
    let call = builder.call(kernel, &arguments);
    if let Some(index) = image.buffers.iter().position(|buffer| buffer.request.role == Role::Result) {
        builder.store(call, address(index, start), 1);
    }
    for (index, variable, saved, size) in variables {
        harness::copy_bytes(&builder, address(index, start), variable, size);
        harness::copy_bytes(&builder, variable, saved, size);
    }
    if !promises::is_best_called(kernel) {
        harness::copy_callee(call);
    }
    Ok(())
}

/// Makes each conversion of a vector of floats to integers one lane at a time.
///
/// qemu 7.2 aborts on RISC-V's vector instructions that round towards zero. The pass never emits such a conversion; it
/// only keeps those of its input.
pub fn convert_floats_singly(module: Module) {
    let instructions: Vec<Value> = module.functions().flat_map(Function::instructions).collect();
    for old in instructions {
        let saturating = old.intrinsic().filter(|called| matches!(called, Intrinsic::FPToSISat | Intrinsic::FPToUISat));
        let opcode =
            old.opcode().filter(|opcode| saturating.is_some() || matches!(opcode, Opcode::FPToSI | Opcode::FPToUI));
        let (Some(opcode), Some((lanes, width))) = (opcode, old.ty().int_vector()) else { continue };
        let builder = Builder::before(old);
        let (integer, index) = (builder.context().int(width), builder.context().int(32));
        let new = (0..lanes.into()).map(|lane| index.constant(lane)).fold(old.ty().poison(), |so_far, lane| {
            let float = builder.extract_element(old.operand(0), lane);
            let whole = match saturating {
                Some(intrinsic) => builder.intrinsic(intrinsic, &[integer, float.ty()], &[float]),
                None => builder.cast(opcode, float, integer),
            };
            builder.insert_element(so_far, whole, lane)
        });
        old.replace_uses_with(new);
        old.erase();
    }
}

/// A function and the definitions that it calls or names, directly or not.
pub fn reachable(function: Function<'_>) -> Vec<Function<'_>> {
    let mut found = vec![function];
    for next in 0.. {
        let Some(&caller) = found.get(next) else { break };
        for named in caller.instructions().flat_map(Value::operands).filter_map(Value::as_function) {
            if !named.is_declaration() && !found.contains(&named) {
                found.push(named);
            }
        }
    }
    found
}

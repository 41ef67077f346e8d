//! The child's side of a [`Job`]: make the target once, then prove each kernel.

use std::{panic::resume_unwind, thread};

use anyhow::{Context as _, Error, Result, anyhow};
use inkwell::context::Context;

use super::{
    job::{Event, Job},
    proof,
};
use crate::{
    diff::{child, job::Code, kernel::Kernel, sigil},
    llvm::{Module, harness, inspect, io},
    pass,
    verify::Prover,
};

/// A decision diagram recurses once for each input of a slice.
const STACK_BYTES: usize = 1 << 28;
/// A front end keeps each value on the stack, and passes long vectors as copies there.
const TIDYING: &str = "always-inline,cgscc(inline),function(sroa)";

pub fn serve() -> Result<()> {
    child::serve(|job: Job| {
        let thread = thread::Builder::new().stack_size(STACK_BYTES).spawn(move || prove_all(&job))?;
        thread.join().unwrap_or_else(|panic| resume_unwind(panic))
    })
}

fn prove_all(job: &Job) -> Result<()> {
    let (contexts, prover) = ([Context::create(), Context::create()], Prover::idle(job.timeout));
    let read = |side: usize, text: &str| {
        io::parse_for(&contexts[side], text.as_bytes(), "kernels", &job.build.machine).map_err(Error::msg)
    };
    let source = read(0, &job.module)?;
    let target = read(1, if let Code::Other(text) = &job.build.code { text } else { &job.module })?;
    child::tell(&Event::Lowering)?;
    if job.is_source {
        pass::spell_out_builtins((&source).into());
        harness::run_passes((&source).into(), TIDYING).map_err(Error::msg)?;
    }
    if let Code::Lowered(lowering) = job.build.code {
        erase_others((&target).into(), &job.kernels);
        let lower = if job.is_source { pass::pipeline::optimize } else { pass::run };
        lower((&target).into(), lowering.options());
        io::verify(&target).map_err(|problem| anyhow!("the lowered module is invalid: {problem}"))?;
    }
    for kernel in &job.kernels {
        child::tell(&Event::Proving)?;
        let [source, target] = [&source, &target].map(|module| {
            kernel.in_module(module.into()).with_context(|| format!("{} is not defined", sigil('@', &kernel.name)))
        });
        child::tell(&Event::Done(proof::prove(kernel, source?, target?, &prover, job.timeout)?))?;
    }
    Ok(())
}

/// Spares the pass the kernels of other batches. One that calls an internal function stays, since it has a say in
/// whether that function's signature changes.
fn erase_others(module: Module, kernels: &[Kernel]) {
    let wanted: Vec<_> = kernels.iter().filter_map(|kernel| kernel.in_module(module)).collect();
    for function in module.functions().collect::<Vec<_>>() {
        let names_internal = || {
            function
                .instructions()
                .flat_map(|step| step.operands())
                .filter_map(|operand| operand.as_function())
                .any(inspect::is_local)
        };
        if !wanted.contains(&function) && function.value().users().next().is_none() && !names_internal() {
            function.erase();
        }
    }
}

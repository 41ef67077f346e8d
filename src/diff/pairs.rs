//! The entry for `lanepack verify`: the pass's real output, run over every combination of operands.

use anyhow::{Error, Result};
use inkwell::context::Context;

use super::{
    DEFAULT_SEED, DEFAULT_TIMEOUT,
    job::{Build, Code, Depth, Job, Lowering, Outcome, Plan},
    kernel,
    run::platform,
    supervisor,
};
use crate::llvm::{io, machine::Machine};

/// A child holds all trials of its kernels at once, and an `i7` pair has 16,384.
const BATCH: usize = 16;

/// One kernel's outcome on one CPU level.
pub struct Checked {
    pub function: String,
    /// The flags with which `lanepack diff` makes the same build, such as `--cpu x86-64-v2 --force-pack`.
    pub flags: String,
    /// Anything but [`Outcome::Agrees`] means that the kernel was not shown right.
    pub outcome: Outcome,
}

/// Lowers each function of `module`, which is IR as text, and compares its machine code with the evaluator.
///
/// A function takes its operands by value: `define <32 x i4> @add(<32 x i4> %a, <32 x i4> %b)`. Every combination of
/// its first operands, up to 16 bits of them, comes to every lane; any further operand is random. Each is built for
/// every CPU level that the host can run, as the cost model chooses and with `force_pack`.
///
/// The work is done on all cores, in children of the `lanepack` executable, so a unit test cannot call this.
/// `progress` hears how many more functions are done.
pub fn check_every_pair(module: &str, progress: impl Fn(usize) + Sync) -> Result<Vec<Checked>> {
    let context = Context::create();
    let parsed = io::parse(&context, module.as_bytes(), "kernels").map_err(Error::msg)?;
    let build = |cpu: &str, force_pack| Build {
        machine: Machine { cpu: Some(cpu.to_owned()), ..Machine::default() },
        code: Code::Lowered(Lowering { force_pack, strict: true, ..Lowering::default() }),
    };
    let job = Job {
        module: module.to_owned(),
        is_source: false,
        kernels: kernel::find((&parsed).into(), module, "kernels")?,
        builds: platform::host_levels().into_iter().flat_map(|cpu| [build(cpu, false), build(cpu, true)]).collect(),
        plan: Plan { seed: DEFAULT_SEED, trials: 0, depth: Depth::Exhaustive, shrink: true, timeout: DEFAULT_TIMEOUT },
    };
    let outcomes = supervisor::run_in_batches(&job, BATCH, &progress)?;
    let rows = job.kernels.iter().zip(outcomes).flat_map(|(kernel, row)| {
        let checked = |(build, outcome): (&Build, _)| Checked {
            function: kernel.name.clone(),
            flags: build.flags().join(" "),
            outcome,
        };
        job.builds.iter().zip(row).map(checked)
    });
    Ok(rows.collect())
}

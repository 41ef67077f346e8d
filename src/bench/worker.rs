//! The child's side: compile each build, then let them take turns on the same input.

use std::time::{Duration, Instant};

use anyhow::{Context as _, Error, Result};
use inkwell::context::Context;

use super::{Event, Figures};
use crate::{
    diff::{
        child, harness,
        image::{self, Buffer, Image},
        inputs::Pattern,
        job::{Build, Code, Job},
        reference::Reference,
        run::Placed,
        worker::read,
    },
    llvm::{
        self,
        codegen::{self, FileType},
        jit::Jit,
    },
    pass,
};

const ROUNDS: usize = 25;
/// Long enough for the clock, and short enough that some round meets no interruption.
const SHORTEST_ROUND: Duration = Duration::from_micros(500);
/// How much further into its page each buffer starts. Loads wait for earlier stores at the same offset in another page.
const STAGGER: usize = 9 * 64;
const CACHE_LINE: usize = 64;

struct Built {
    jit: Jit,
    instructions: usize,
    compile_time: Duration,
}

pub fn serve() -> Result<()> {
    let job: Job = child::request()?;
    let (context, kernel) = (Context::create(), &job.kernels[0]);
    let original = read(&context, &job.module, &job.builds[0].machine)?;
    let function = kernel.in_module((&original).into()).expect("a job's kernels come from its module");
    let reference = Reference::new(function, kernel, job.plan.seed).map_err(Error::msg)?;
    let mut trials = (0..job.plan.trials).filter_map(|index| reference.trial(Pattern::Random(index)).ok());
    let input =
        trials.find(|trial| !trial.has_dirty_padding).context("it has undefined behaviour on random inputs")?.input;

    let image = &reference.image;
    // The first build in a process also pays for LLVM's start.
    compile(&job, &job.builds[0], image)?;
    let built = job.builds.iter().map(|build| compile(&job, build, image)).collect::<Result<Vec<_>>>()?;
    let bytes: usize = image.buffers.iter().map(|buffer| buffer.bytes.len()).sum();
    let figures = built.iter().zip(race(&built, image, &input)?).map(|(built, nanoseconds)| Figures {
        nanoseconds,
        gigabytes_per_second: bytes as f64 / nanoseconds,
        instructions: built.instructions,
        compile_milliseconds: built.compile_time.as_secs_f64() * 1e3,
    });
    child::tell(&Event::Measured(figures.collect()))
}

fn compile(job: &Job, build: &Build, image: &Image) -> Result<Built> {
    child::tell(&Event::Stepped)?;
    let context = Context::create();
    let owner = read(&context, &job.module, &build.machine)?;
    let module = (&owner).into();
    llvm::harness::drop_promises(module);
    harness::install(module, [(0, &job.kernels[0], image)])?;

    let start = Instant::now();
    if let Code::Lowered(lowering) = build.code {
        pass::run(module, lowering.options());
    }
    let compiled = codegen::compile(module, FileType::Object).map_err(Error::msg)?;
    let compile_time = start.elapsed();
    let instructions = compiled.instructions.iter().map(|(_, count)| count).sum();
    Ok(Built { jit: Jit::load(&compiled.file).map_err(Error::msg)?, instructions, compile_time })
}

/// The nanoseconds of one call of each build, in its best round.
fn race(built: &[Built], image: &Image, input: &[u8]) -> Result<Vec<f64>> {
    let mut placed = Placed::new(image, image::ALIGNMENT)?;
    let staggered = |index: usize, buffer: &Buffer, _| {
        (index * STAGGER % image::ALIGNMENT).next_multiple_of(buffer.request.alignment.max(CACHE_LINE))
    };
    let (mut calls, mut best) = (vec![1; built.len()], vec![f64::INFINITY; built.len()]);
    for _ in 0..ROUNDS {
        child::tell(&Event::Stepped)?;
        for ((built, calls), best) in built.iter().zip(&mut calls).zip(&mut best) {
            let entry = built.jit.entry(&harness::entry_name(0)).map_err(Error::msg)?;
            let mut time = |calls: u64| {
                placed.load(input, staggered);
                let start = Instant::now();
                placed.call(entry, calls);
                start.elapsed()
            };
            let mut elapsed = time(*calls);
            while elapsed < SHORTEST_ROUND {
                *calls *= 2;
                elapsed = time(*calls);
            }
            *best = best.min(elapsed.as_secs_f64() * 1e9 / *calls as f64);
        }
    }
    Ok(best)
}

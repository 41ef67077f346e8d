//! The child's side: compile each build, then let them take turns on the same input.

use std::time::{Duration, Instant};

use anyhow::{Error, Result, bail};
use inkwell::context::Context;

use super::event::{Argument, Event, Figures, Measurement};
use crate::{
    diff::{
        child, fit, harness,
        image::{self, Buffer, Image, Role},
        inputs::Pattern,
        job::{Build, Code, Job},
        reference::Reference,
        run::Placed,
        trial::Trial,
        worker::{read, read_reference},
    },
    llvm::{
        codegen::{self, FileType},
        jit::Jit,
    },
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
    child::serve(measure)
}

fn measure(job: Job) -> Result<()> {
    let (context, kernel) = (Context::create(), &job.kernels[0]);
    let original = read_reference(&context, &job)?;
    let function = kernel.in_module((&original).into()).expect("a job's kernels come from its module");
    let reference = fit::reference(function, kernel, job.plan.seed).map_err(Error::msg)?;
    let trial = real_run(&reference, &job)?;

    let image = &reference.image;
    // The first build in a process also pays for LLVM's start.
    compile(&job, &job.builds[0], image)?;
    let built = job.builds.iter().map(|build| compile(&job, build, image)).collect::<Result<Vec<_>>>()?;
    let bytes: usize = trial.extents.iter().sum();
    let figures = built.iter().zip(race(&built, image, &trial.input)?).map(|(built, nanoseconds)| Figures {
        nanoseconds,
        gigabytes_per_second: bytes as f64 / nanoseconds,
        instructions: built.instructions,
        compile_milliseconds: built.compile_time.as_secs_f64() * 1e3,
    });
    child::tell(&Event::Measured(Measurement { figures: figures.collect(), arguments: arguments(image, &trial) }))
}

/// The trial to time: the first that is defined, and that goes round a loop on packed data if the kernel has any.
fn real_run(reference: &Reference, job: &Job) -> Result<Trial> {
    let mut complaint = None;
    for trial in (0..job.plan.trials).filter_map(|index| reference.trial(Pattern::Random(index)).ok()) {
        match reference.unentered_loop(&trial.visits, &job.kernels[0].name) {
            _ if trial.has_dirty_padding => {}
            Some(why) if !reference.program.flow.turned(&trial.visits) => complaint = Some(why),
            _ => return Ok(trial),
        }
    }
    bail!(complaint.unwrap_or("it has undefined behaviour on random inputs".into()))
}

/// The scalars and the buffer sizes of a trial, as an annotation would give them.
fn arguments(image: &Image, trial: &Trial) -> Vec<Argument> {
    let argument = |Buffer { request, bytes, fields }: &Buffer| {
        let value = match (&request.role, &fields[..]) {
            (Role::Pointee, _) => format!("{} bytes", bytes.len()),
            (Role::Argument, [field]) => field.value(&trial.input, image.order),
            _ => return None,
        };
        Some(Argument { name: request.label.clone(), value })
    };
    image.buffers.iter().filter_map(argument).collect()
}

fn compile(job: &Job, build: &Build, image: &Image) -> Result<Built> {
    child::tell(&Event::Stepped)?;
    let context = Context::create();
    let owner = read(&context, if let Code::Other(text) = &build.code { text } else { &job.module }, &build.machine)?;
    let module = (&owner).into();
    harness::install(module, [(0, &job.kernels[0], image)])?;

    let start = Instant::now();
    job.transform(module, &build.code).map_err(Error::msg)?;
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

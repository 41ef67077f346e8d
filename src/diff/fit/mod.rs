//! Finding, by watching the evaluator run, the arguments and buffers that a kernel's annotations leave open.

mod buffers;
mod counts;

use super::{
    annotation::Given,
    eval::{MOST_WORK, Program, Stop, Usage},
    image::{Image, Request, Role},
    inputs::{self, Pattern},
    kernel::Kernel,
    reference::Reference,
};
use crate::llvm::Function;

/// How far a kernel may reach into a buffer whose size is not given, and how far once its counts are searched for.
const ROOM: usize = 1 << 14;
const ROOM_FOR_COUNTS: usize = 1 << 16;

/// What a few runs did.
struct Survey {
    /// For each buffer.
    usages: Vec<Usage>,
    /// The most lanes that a run evaluated.
    work: u64,
    /// Whether every run stayed in its buffers, and some run got into each loop on packed data.
    is_thorough: bool,
}

/// The reference for a kernel. The error says why the kernel cannot be run.
pub fn reference<'m>(function: Function<'m>, kernel: &Kernel, seed: u64) -> Result<Reference<'m>, String> {
    let program = Program::new(function)?;
    let order = program.layout.order;
    let requests = buffers::requests(function, kernel, &program, ROOM)?;
    let open = counts::candidates(&requests);
    let mut reference = Reference::new(program, Image::new(order, requests.clone()), seed);
    let explain = |stop: Stop, reference: &Reference| match stop {
        Stop::Refused(why) => why,
        _ => format!("{stop}{}", reference.hint(&kernel.name)),
    };

    reference.most_work = if open.is_empty() { MOST_WORK } else { counts::MOST_WORK };
    let mut survey = take_survey(&reference);
    let is_settled = matches!(survey, Ok(Survey { is_thorough: true, .. }) | Err(Stop::Refused(_)));
    if !is_settled && !open.is_empty() {
        let roomy = buffers::requests(function, kernel, &reference.program, ROOM_FOR_COUNTS)?;
        let searched = counts::search(&mut reference, roomy, &open).and_then(|()| take_survey(&reference).ok());
        reference.most_work = MOST_WORK;
        survey = searched.map(Ok).unwrap_or_else(|| {
            reference.image = Image::new(order, requests);
            take_survey(&reference)
        });
    }
    let Survey { usages, work, .. } = survey.map_err(|stop| explain(stop, &reference))?;
    reference.image = Image::new(order, reference.image.buffers.iter().zip(usages).map(buffers::fitted).collect());
    reference.work = work as usize + reference.image.buffers.iter().map(|buffer| buffer.fields.len()).sum::<usize>();
    reference.most_work = MOST_WORK;

    if reference.program.exposes_addresses {
        let input = inputs::make(&reference.image, Pattern::Random(0), seed).0;
        let here = reference.cured(input.clone()).map(|trial| trial.expected).ok();
        reference.program = Program::moved(function)?;
        if here != reference.cured(input).map(|trial| trial.expected).ok() {
            return Err("its results hold addresses, which differ from run to run".into());
        }
    }
    Ok(reference)
}

fn take_survey(reference: &Reference) -> Result<Survey, Stop> {
    let Reference { image, program, .. } = reference;
    let is_open = |request: &Request| request.role == Role::Pointee && request.given.is_none();
    let has_counts = image.buffers.iter().any(|buffer| matches!(buffer.request.given, Some(Given::Multiples { .. })));
    let runs = match image.buffers.iter().any(|buffer| is_open(&buffer.request)) {
        // Each run is a long one, and sees much.
        true if has_counts => 6,
        true => 16,
        false => 2,
    };
    let mut survey = Survey { usages: vec![Usage::default(); image.buffers.len()], work: 0, is_thorough: true };
    let (mut visits, mut overruns) = (vec![0; program.flow.blocks.len()], 0);
    for pattern in [Pattern::Edges(1, 1)].into_iter().chain((0..runs - 1).map(Pattern::Random)) {
        let (mut input, mut random) = inputs::make(image, pattern, reference.seed);
        let run = reference.run_until_cured(&mut input, &mut random, false);
        match run.ending {
            Err(stop @ (Stop::Refused(_) | Stop::TooLong(_))) => return Err(stop),
            Err(Stop::OutOfBounds) if overruns == runs / 2 => return Err(Stop::OutOfBounds),
            Err(Stop::OutOfBounds) => overruns += 1,
            _ => {
                survey.work = survey.work.max(run.notes.work);
                visits.iter_mut().zip(run.notes.visits).for_each(|(most, now)| *most = now.max(*most));
                let objects = &run.memory.objects[program.memory.objects.len()..];
                survey.usages.iter_mut().zip(objects).for_each(|(usage, object)| usage.include(&object.usage));
            }
        }
    }
    survey.is_thorough = overruns == 0 && program.flow.unentered(&visits).is_none();
    Ok(survey)
}

//! What a kernel should do: its trials, each with the image that the evaluator expects after the call.

use dashu_int::IBig;
use rand::Rng;

use super::{
    annotation::{self, Given},
    eval::{AlignedAddress, Cure, Kind, MOST_WORK, Memory, Notes, Object, Program, Stop, bytes_of},
    image::{Buffer, Field, Image, Role},
    inputs::{self, Pattern},
    job::{Plan, Tally},
    trial::{Trial, Trials},
};

/// How often one trial is cured and run again. A random cure works for most lanes, so few rounds are ever needed.
const MOST_CURES: usize = 24;
/// How many of those rounds try to make floats finite. Some kernels give NaN whatever their input.
const MOST_FLOAT_CURES: usize = 4;

/// A kernel that the evaluator can run, with the layout of its image. [`super::fit`] makes one.
pub struct Reference<'m> {
    pub program: Program<'m>,
    pub image: Image,
    pub seed: u64,
    /// The lanes that a run evaluates.
    pub work: usize,
    /// The lanes after which a run is stopped.
    pub most_work: u64,
}

/// What is left after the evaluator has run.
pub struct Run {
    pub memory: Memory,
    pub notes: Notes,
    pub ending: Result<(), Stop>,
}

impl<'m> Reference<'m> {
    pub fn new(program: Program<'m>, image: Image, seed: u64) -> Reference<'m> {
        Reference { program, image, seed, work: 0, most_work: MOST_WORK }
    }

    /// Suggests an annotation for the parameters that have none. It is the end of a sentence.
    pub fn hint(&self, name: &str) -> String {
        let example = |Buffer { request, fields, .. }: &Buffer| match request.role {
            _ if !matches!(request.given, None | Some(Given::Multiples { .. })) => None,
            Role::Pointee => Some(format!("{} = 1024 bytes", request.label)),
            Role::Argument if fields.len() == 1 => Some(format!("{} = 4", request.label)),
            _ => None,
        };
        let examples: Vec<String> = self.image.buffers.iter().filter_map(example).collect();
        if examples.is_empty() {
            return "; check the sizes and counts that its annotation gives".into();
        }
        let line = annotation::line(name, &examples.join(", "));
        format!("; give sizes and counts with --arg, or in a comment such as `{line}`")
    }

    /// Says which loop on packed data a run with these visits did not get into, if there is one.
    pub fn unentered_loop(&self, visits: &[u32], name: &str) -> Option<String> {
        let instruction = self.program.flow.unentered(visits)?.to_string();
        let brief: String = instruction.split(", !").take(1).flat_map(str::chars).take(120).collect();
        Some(format!("no trial gets into the loop that holds `{brief}`{}", self.hint(name)))
    }

    pub fn trials(&self, plan: &Plan) -> Result<Trials, String> {
        let mut trials = Trials::default();
        for pattern in inputs::patterns(&self.image, plan, self.work) {
            match self.trial(pattern) {
                Ok(trial) => trials.defined.push(trial),
                Err(stop @ (Stop::Refused(_) | Stop::TooLong(_))) => return Err(stop.to_string()),
                Err(stop) => trials.undefined.push(stop),
            }
        }
        Ok(trials)
    }

    pub fn trial(&self, pattern: Pattern) -> Result<Trial, Stop> {
        let (mut input, mut random) = inputs::make(&self.image, pattern, self.seed);
        let run = self.run_until_cured(&mut input, &mut random, pattern.prefers_finite());
        self.conclude(input, run)
    }

    /// The trial for an input, once its shift amounts and divisors have been brought into range.
    pub fn cured(&self, mut input: Vec<u8>) -> Result<Trial, Stop> {
        let run = self.run_until_cured(&mut input, &mut inputs::generator(self.seed), false);
        self.conclude(input, run)
    }

    /// Changes `input` until it keeps its promises and makes no poison, as far as cures can see to that.
    pub fn run_until_cured(&self, input: &mut [u8], random: &mut impl Rng, prefers_finite: bool) -> Run {
        let order = self.image.order;
        let is_free = |cure: &&Cure| {
            let byte = cure.origin.bits().start / 8;
            self.image.buffers.iter().any(|buffer| buffer.varies() && buffer.bytes.contains(&byte))
        };
        let mut run = self.run(input);
        for round in 0..MOST_CURES {
            let float_cures = run.notes.float_cures.iter().filter(|_| prefers_finite && round < MOST_FLOAT_CURES);
            let cures: Vec<&Cure> = run.notes.cures.iter().chain(float_cures).filter(is_free).collect();
            if cures.is_empty() {
                break;
            }
            for Cure { origin, value } in cures {
                // A cure that did not hold is at odds with another, or was undone by a sign extension.
                let value = value.filter(|_| round % 2 == 0).unwrap_or_else(|| random.random());
                order.put(input, origin.bits(), &IBig::from(value));
            }
            run = self.run(input);
        }
        run
    }

    fn run(&self, input: &[u8]) -> Run {
        let (mut memory, mut notes) = (self.program.memory.clone(), Notes::default());
        let ending = self.call(input, &mut memory, &mut notes);
        Run { memory, notes, ending }
    }

    fn call(&self, input: &[u8], memory: &mut Memory, notes: &mut Notes) -> Result<(), Stop> {
        let (mut arguments, mut result) = (Vec::new(), None);
        for Buffer { request, bytes, .. } in &self.image.buffers {
            let mut object = Object::holding(&input[bytes.clone()], request.alignment);
            object.input_offset = Some(bytes.start);
            let address = memory.add(object).map_err(Stop::Refused)?;
            match request.role {
                Role::Argument => arguments.push(memory.load(AlignedAddress(&address, 1), &request.shape, notes)?),
                Role::Pointee => arguments.push([address].into()),
                Role::Result => result = Some((address, &request.shape)),
                Role::Variable(..) => {}
            }
        }
        let lanes = self.program.run(arguments, memory, notes, self.most_work)?;
        result.map_or(Ok(()), |(address, shape)| memory.store(AlignedAddress(&address, 1), shape, &lanes, notes))
    }

    fn conclude(&self, input: Vec<u8>, Run { memory, notes, ending }: Run) -> Result<Trial, Stop> {
        ending?;
        let (mut expected, mut known) = (input.clone(), vec![0xFF; input.len()]);
        let mut tally = Tally { trials: 1, ..Tally::default() };
        let (mut estimates, mut extents) = (Vec::new(), Vec::new());
        for (buffer, index) in self.image.buffers.iter().zip(self.program.memory.objects.len()..) {
            let object = &memory.objects[if let Role::Variable(_, own) = buffer.request.role { own } else { index }];
            expected[buffer.bytes.clone()].copy_from_slice(&object.bytes[..buffer.bytes.len()]);
            known[buffer.bytes.clone()].copy_from_slice(&object.known[..buffer.bytes.len()]);
            let (start, end) = (object.usage.written.start, object.usage.written.end);
            let rest = &buffer.fields
                [buffer.fields.partition_point(|field| bytes_of(&field.bits).end <= buffer.bytes.start + start)..];
            let is_reached = |field: &Field| start < end && bytes_of(&field.bits).start < buffer.bytes.start + end;
            let written = &rest[..rest.partition_point(is_reached)];
            let is_poison = |field: &&Field| {
                let is_estimated = object.estimates.contains_key(&(field.bits.start / 8 - buffer.bytes.start));
                !is_estimated && !self.image.order.all(&known, field.bits.clone(), true)
            };
            let poison = written.iter().filter(is_poison).count();
            tally.compared += (written.len() - poison) as u64;
            tally.poison += poison as u64;
            for (offset, (format, estimate)) in &object.estimates {
                let start = 8 * (buffer.bytes.start + offset);
                estimates
                    .push((Field { bits: start..start + 8 * format.bytes(), kind: Kind::Float(*format) }, **estimate));
            }
            extents.push(if buffer.request.role == Role::Pointee { object.usage.extent } else { buffer.bytes.len() });
        }
        let Notes { visits, loaded_dirty_padding: has_dirty_padding, .. } = notes;
        Ok(Trial { input, expected, known, estimates, extents, visits, has_dirty_padding, tally })
    }
}

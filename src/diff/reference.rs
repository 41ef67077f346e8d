//! What a kernel should do: its trials, each with the image that the evaluator expects after the call.

use dashu_int::IBig;
use rand::Rng;

use super::{
    annotation::{self, Given, sigil},
    eval::{Cure, Kind, Leaf, Memory, Notes, Object, Place, Program, Shape, Stop, Usage, bytes_of},
    image::{self, Buffer, Image, Request, Role},
    inputs::{self, Pattern},
    job::{Plan, Tally},
    kernel::{self, Kernel},
};
use crate::llvm::{Function, TypeKind, inspect};

/// How far a kernel may reach into a buffer whose size is not given.
const LARGEST_GUESS: usize = 1 << 14;
/// How often one trial is cured and run again. A random cure works for most lanes, so few rounds are ever needed.
const MOST_CURES: usize = 24;

/// One call of a kernel.
#[derive(Clone)]
pub struct Trial {
    pub input: Vec<u8>,
    pub expected: Vec<u8>,
    /// A set bit for each bit of `expected` that is compared.
    pub known: Vec<u8>,
    /// Whether the kernel loads a vector with padding that is not zero, which only lanepack's code has to bear.
    pub has_dirty_padding: bool,
    pub tally: Tally,
}

impl Trial {
    /// The first byte that is not as expected.
    pub fn first_difference(&self, actual: &[u8]) -> Option<usize> {
        let mut bytes = self.expected.iter().zip(actual).zip(&self.known);
        if actual == self.expected {
            None
        } else {
            bytes.position(|((expected, actual), known)| (expected ^ actual) & known != 0)
        }
    }
}

/// The defined trials of a plan.
#[derive(Default)]
pub struct Trials {
    pub defined: Vec<Trial>,
    /// Why each of the others was dropped.
    pub undefined: Vec<Stop>,
}

/// A kernel that the evaluator can run, with the layout of its image.
pub struct Reference<'m> {
    program: Program<'m>,
    pub image: Image,
    /// The lanes that a run evaluates.
    work: usize,
    seed: u64,
}

/// What is left after the evaluator has run.
struct Run {
    memory: Memory,
    notes: Notes,
    ending: Result<(), Stop>,
}

impl<'m> Reference<'m> {
    /// The error says why the kernel cannot be run.
    pub fn new(function: Function<'m>, kernel: &Kernel, seed: u64) -> Result<Reference<'m>, String> {
        let program = Program::new(function)?;
        let image = Image::new(program.layout.order, requests(function, kernel, &program)?);
        let mut reference = Reference { program, image, work: 0, seed };
        reference.fit_buffers(&kernel.name)?;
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

    /// Watches a few runs, to give each pointer's buffer the lanes, alignment and size that the kernel uses.
    fn fit_buffers(&mut self, name: &str) -> Result<(), String> {
        let is_guess = |buffer: &Buffer| buffer.request.role == Role::Pointee && buffer.request.given.is_none();
        let probes = if self.image.buffers.iter().any(is_guess) { 16 } else { 2 };
        let (mut usages, mut overruns) = (vec![Usage::default(); self.image.buffers.len()], 0);
        for pattern in [Pattern::Edges(1, 1)].into_iter().chain((0..probes - 1).map(Pattern::Random)) {
            let (mut input, mut random) = inputs::make(&self.image, pattern, self.seed);
            let run = self.run_until_cured(&mut input, &mut random);
            match run.ending {
                Err(Stop::Refused(why)) => return Err(why),
                Err(stop @ (Stop::OutOfBounds | Stop::TooLong)) => {
                    overruns += 1;
                    if overruns > probes / 2 || matches!(stop, Stop::TooLong) {
                        return Err(format!("{stop}{}", self.hint(name)));
                    }
                }
                _ => {
                    self.work = self.work.max(run.notes.work as usize);
                    let objects = &run.memory.objects[self.program.memory.objects.len()..];
                    usages.iter_mut().zip(objects).for_each(|(usage, object)| usage.include(&object.usage));
                }
            }
        }
        let fit = |(buffer, usage): (&Buffer, Usage)| match buffer.request.role {
            // Other trials may take a path to it, and assume anything.
            Role::Pointee if usage.extent == 0 && !is_guess(buffer) => buffer.request.clone(),
            Role::Pointee => {
                let size = if is_guess(buffer) { usage.extent } else { buffer.bytes.len() };
                let shape = array(usage.element.unwrap_or(Leaf::BYTE), size);
                Request { shape, alignment: usage.alignment.max(1), is_input: usage.is_read, ..buffer.request.clone() }
            }
            _ => buffer.request.clone(),
        };
        self.image = Image::new(self.image.order, self.image.buffers.iter().zip(usages).map(fit).collect());
        self.work += self.image.buffers.iter().map(|buffer| buffer.fields.len()).sum::<usize>();
        Ok(())
    }

    /// Suggests an annotation for the parameters that have none.
    fn hint(&self, name: &str) -> String {
        let example = |Buffer { request, fields, .. }: &Buffer| match request.role {
            _ if request.given.is_some() => None,
            Role::Pointee => Some(format!("{} = 1024 bytes", request.label)),
            Role::Argument if fields.len() == 1 => Some(format!("{} = 4", request.label)),
            _ => None,
        };
        let examples: Vec<String> = self.image.buffers.iter().filter_map(example).collect();
        if examples.is_empty() {
            return "; check the sizes and counts that its annotation gives".into();
        }
        format!("; give sizes and counts in a comment such as `{}`", annotation::line(name, &examples.join(", ")))
    }

    pub fn trials(&self, plan: &Plan) -> Result<Trials, String> {
        let mut trials = Trials::default();
        for pattern in inputs::patterns(&self.image, plan, self.work) {
            match self.trial(pattern) {
                Ok(trial) => trials.defined.push(trial),
                Err(stop @ (Stop::Refused(_) | Stop::TooLong)) => return Err(stop.to_string()),
                Err(stop) => trials.undefined.push(stop),
            }
        }
        Ok(trials)
    }

    pub fn trial(&self, pattern: Pattern) -> Result<Trial, Stop> {
        let (mut input, mut random) = inputs::make(&self.image, pattern, self.seed);
        let run = self.run_until_cured(&mut input, &mut random);
        self.conclude(input, run)
    }

    /// The trial for an input, once its shift amounts and divisors have been brought into range.
    pub fn cured(&self, mut input: Vec<u8>) -> Result<Trial, Stop> {
        let run = self.run_until_cured(&mut input, &mut inputs::generator(self.seed));
        self.conclude(input, run)
    }

    fn run_until_cured(&self, input: &mut [u8], random: &mut impl Rng) -> Run {
        let order = self.image.order;
        let is_free = |cure: &&Cure| {
            let byte = cure.origin.bits().start / 8;
            self.image.buffers.iter().any(|buffer| buffer.varies() && buffer.bytes.contains(&byte))
        };
        let mut run = self.run(input);
        for round in 0..MOST_CURES {
            if !run.notes.cures.iter().any(|cure| is_free(&cure)) {
                break;
            }
            for Cure { origin, value } in run.notes.cures.iter().filter(is_free) {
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
                Role::Argument => arguments.push(memory.load(Place(&address, 1), &request.shape, notes)?),
                Role::Pointee => arguments.push([address].into()),
                Role::Result => result = Some((address, &request.shape)),
                Role::Variable(..) => {}
            }
        }
        let lanes = self.program.run(arguments, memory, notes)?;
        result.map_or(Ok(()), |(address, shape)| memory.store(Place(&address, 1), shape, &lanes, notes))
    }

    fn conclude(&self, input: Vec<u8>, Run { memory, notes, ending }: Run) -> Result<Trial, Stop> {
        ending?;
        let (mut expected, mut known) = (input.clone(), vec![0xFF; input.len()]);
        let mut tally = Tally { trials: 1, ..Tally::default() };
        for (buffer, index) in self.image.buffers.iter().zip(self.program.memory.objects.len()..) {
            let object = &memory.objects[if let Role::Variable(_, own) = buffer.request.role { own } else { index }];
            expected[buffer.bytes.clone()].copy_from_slice(&object.bytes[..buffer.bytes.len()]);
            known[buffer.bytes.clone()].copy_from_slice(&object.known[..buffer.bytes.len()]);
            let fields_before = |byte: usize| {
                buffer.fields.partition_point(|field| bytes_of(&field.bits).end <= buffer.bytes.start + byte)
            };
            let written =
                &buffer.fields[fields_before(object.usage.written.start)..fields_before(object.usage.written.end)];
            let poison = written.iter().filter(|field| !self.image.order.all(&known, field.bits.clone(), true)).count();
            tally.compared += (written.len() - poison) as u64;
            tally.poison += poison as u64;
        }
        Ok(Trial { input, expected, known, has_dirty_padding: notes.loaded_dirty_padding, tally })
    }
}

/// The buffers of a kernel, with room to spare in those whose use is not yet known.
fn requests(function: Function, kernel: &Kernel, program: &Program) -> Result<Vec<Request>, String> {
    let by_value = |label: String, role: Role, ty, given| {
        let (shape, is_input) = (program.layout.shape(ty)?, role == Role::Argument);
        if is_input && shape.leaves.iter().any(|leaf| leaf.kind == Kind::Pointer) {
            return Err(format!("{label} holds pointers within a vector or an aggregate"));
        }
        Ok(Request { label, role, shape, alignment: 1, is_input, given })
    };
    let mut requests = Vec::new();
    for ((parameter, label), &given) in function.parameters().zip(kernel::parameter_names(function)).zip(&kernel.given)
    {
        requests.push(if parameter.ty().kind() == TypeKind::Pointer {
            let size = if let Some(Given::Bytes(size)) = given { size } else { LARGEST_GUESS };
            let shape = array(Leaf { lanes: size.max(1), is_vector: true, ..Leaf::BYTE }, size);
            Request { label, role: Role::Pointee, shape, alignment: image::ALIGNMENT / 2, is_input: true, given }
        } else {
            by_value(label, Role::Argument, parameter.ty(), given)?
        });
    }
    if inspect::return_type(function).kind() != TypeKind::Void {
        requests.push(by_value("the result".into(), Role::Result, inspect::return_type(function), None)?);
    }
    for &(variable, object) in &program.variables {
        if variable.name().is_empty() {
            return Err("it may write a global variable that has no name".into());
        }
        let role = Role::Variable(variable.name(), object);
        requests.push(by_value(sigil('@', &variable.name()), role, inspect::content_type(variable), None)?);
    }
    Ok(requests)
}

/// As many elements as fit in `size` bytes, and then single bytes.
fn array(element: Leaf, size: usize) -> Shape {
    let whole = size - size % element.size();
    let elements = (0..whole).step_by(element.size()).map(|offset| Leaf { offset, ..element });
    Shape { leaves: elements.chain((whole..size).map(|offset| Leaf { offset, ..Leaf::BYTE })).collect(), size }
}

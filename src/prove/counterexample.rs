//! From a failed obligation to a verdict.
//!
//! Where the source may give several results, the proof compared the target with just one of them. So a difference
//! refutes the target only if `diff`'s evaluator, which knows what LLVM leaves open, expects the same of the source.

use std::fmt::Write;

use dashu_int::IBig;

use super::{
    arguments::{Arguments, Overlap, Parameter, Parameters},
    execute::{Executor, Object, Outcome, Place},
    job::Verdict,
    refinement::{Fault, Location},
    solve::{Model, Obligation, Solver},
};
use crate::{
    diff::{
        eval::{self, MOST_WORK, Memory, Notes, Order, Program},
        image, sigil,
    },
    llvm::promises,
    verify::circuit::Bit,
};

pub struct Case<'a, 't, 'm> {
    pub solver: &'a mut Solver<'t>,
    pub model: &'a Model,
    pub parameters: &'a Parameters,
    pub arguments: &'a Arguments,
    pub source: &'a Executor<'t, 'm>,
    pub outcome: &'a Outcome<'m>,
}

impl Case<'_, '_, '_> {
    pub fn verdict(&mut self, fault: &Fault, obligation: &Obligation) -> Verdict {
        let (expected, actual) = (self.number(&obligation.expected), self.number(&obligation.actual));
        let bytes: Vec<Vec<u8>> = (0..self.parameters.0.len()).map(|index| self.bytes_of(index)).collect();
        let described = match fault {
            Fault::Undefined(instruction) => format!("`{instruction}` has undefined behaviour"),
            Fault::Touches(place) => format!("it touches {}, which the source does not", self.byte(*place)),
            Fault::Writes(place) => format!("it writes {}, which the source does not", self.byte(*place)),
            Fault::Misaligned(place, size) => {
                format!("it takes {} to be aligned to {size}, which the source does not", self.byte(*place))
            }
            Fault::Poison(location) => format!("{} is poison, and is not in the source", self.lane(location)),
            Fault::Differs(location, kind) => {
                let [expected, actual] = [&expected, &actual].map(|bits| kind.show(bits, obligation.expected.len()));
                format!("{}: expected {expected}, actual {actual}", self.lane(location))
            }
        };
        if let Err(why) = self.confirm(fault, &expected, &bytes) {
            return Verdict::not_proved(format!("{why} ({described})"));
        }
        let argument = |(parameter, bytes): (&Parameter, &Vec<u8>)| {
            bytes.iter().fold(format!("{}=hex ", parameter.label), |mut text, byte| {
                write!(text, "{byte:02x}").expect("a string takes any text");
                text
            })
        };
        let mut arguments: Vec<String> = self.parameters.0.iter().zip(&bytes).map(argument).collect();
        for (index, parameter) in self.parameters.0.iter().enumerate() {
            if parameter.width().is_some_and(|width| width <= 64) {
                arguments[index] =
                    format!("{}={}", parameter.label, self.number(&self.arguments.values[index][0].bits));
            } else if bytes[index].is_empty() && parameter.shape.is_none() {
                arguments[index] = format!("{}=0 bytes", parameter.label);
            }
        }
        let overlap = self
            .arguments
            .overlap
            .map(|Overlap { parameter, place }| format!("{} points to {}", self.label(parameter), self.byte(place)));
        Verdict::Refuted { fault: described, arguments, overlap }
    }

    fn number(&mut self, bits: &[Bit]) -> IBig {
        bits.iter().rev().fold(IBig::ZERO, |number, &bit| number << 1 | IBig::from(self.solver.value(self.model, bit)))
    }

    /// A buffer as far as the source may reach into it, or an argument as it lies in memory.
    fn bytes_of(&mut self, index: usize) -> Vec<u8> {
        let (order, parameters, arguments) = (self.source.layout.order, self.parameters, self.arguments);
        let Some(shape) = &parameters.0[index].shape else {
            let reached =
                self.outcome.effects.touched.keys().filter(|place| place.object == index).map(|place| place.offset + 1);
            let promised =
                self.source.function.parameters().nth(index).map_or(0, |parameter| promises::object(parameter).0);
            let mut bytes =
                vec![0; reached.max().unwrap_or(0).max(promised.min(eval::LARGEST_OBJECT as u64) as i64) as usize];
            let all = 0..8 * bytes.len() as i64;
            for (position, bit) in
                self.solver.terms.inputs_of(index).into_iter().filter(|(position, _)| all.contains(position))
            {
                order.fill(&mut bytes, position as usize..position as usize + 1, self.solver.value(self.model, bit));
            }
            return bytes;
        };
        let mut bytes = vec![0; shape.size];
        let fields = shape.leaves.iter().flat_map(|leaf| (0..leaf.lanes).map(move |lane| leaf.field(lane, order)));
        fields
            .zip(arguments.values[index].iter())
            .for_each(|(field, lane)| order.put(&mut bytes, field, &self.number(&lane.bits)));
        bytes
    }

    /// The error says why the fault may be none.
    fn confirm(&mut self, fault: &Fault, expected: &IBig, bytes: &[Vec<u8>]) -> Result<(), String> {
        let refused = |why: String| format!("the evaluator cannot confirm a difference, as {why}");
        let program = Program::new(self.source.function).map_err(refused)?;
        let (mut memory, mut notes, mut values) = (program.memory.clone(), Notes::default(), Vec::new());
        for (parameter, bytes) in self.parameters.0.iter().zip(bytes) {
            let address = memory.add(eval::Object::holding(bytes, image::ALIGNMENT)).map_err(refused)?;
            values.push(match &parameter.shape {
                Some(shape) => memory
                    .load(eval::AlignedAddress(&address, 1), shape, &mut notes)
                    .map_err(|stop| refused(stop.to_string()))?,
                None => [address].into(),
            });
        }
        if let Some(Overlap { parameter, place }) = self.arguments.overlap {
            let start = values[place.object][0].bits().expect("an address is known");
            values[parameter] = [eval::Lane::known(start + place.offset)].into();
        }
        let result =
            program.run(values, &mut memory, &mut notes, MOST_WORK).map_err(|stop| refused(stop.to_string()))?;
        let (Fault::Differs(location, _) | Fault::Poison(location)) = fault else { return Ok(()) };
        let found = match location {
            Location::Result { lane } => result[*lane].bits().cloned(),
            Location::Memory { object, bits } => self.stored(&program, &memory, *object, bits.start, bits.end),
        };
        match found {
            Some(found) if found == *expected || matches!(fault, Fault::Poison(_)) => Ok(()),
            _ => Err(
                "the source leaves a value open, as an undefined lane, a NaN or a float sum that may be regrouped does"
                    .into(),
            ),
        }
    }

    /// Some bits of an object after the evaluator's run, if they are known.
    fn stored(&self, program: &Program, memory: &Memory, object: usize, start: i64, end: i64) -> Option<IBig> {
        let number = match &self.source.objects.all[&object] {
            Object::Variable { name, .. } => program.variables.iter().find(|(variable, _)| variable.name() == *name)?.1,
            _ => program.memory.objects.len() + object,
        };
        let (object, order): (_, Order) = (&memory.objects[number], program.layout.order);
        let bits =
            usize::try_from(start).ok()?..usize::try_from(end).ok().filter(|&end| end <= 8 * object.bytes.len())?;
        order.all(&object.known, bits.clone(), true).then(|| order.get(&object.bytes, bits))
    }

    fn label(&self, object: usize) -> String {
        match self.source.objects.all.get(&object) {
            Some(Object::Variable { name, .. }) => sigil('@', name),
            _ => self.parameters.0.get(object).map_or_else(|| "a variable".into(), |parameter| parameter.label.clone()),
        }
    }

    fn byte(&self, place: Place) -> String {
        format!("byte {} of {}", place.offset, self.label(place.object))
    }

    fn lane(&self, location: &Location) -> String {
        match location {
            Location::Result { .. } if self.outcome.result.len() == 1 => "the result".into(),
            Location::Result { lane } => format!("lane {lane} of the result"),
            Location::Memory { object, bits } => {
                let (byte, bit) =
                    (self.byte(Place { object: *object, offset: bits.start.div_euclid(8) }), bits.start.rem_euclid(8));
                format!(
                    "the {}-bit lane at {}{byte}",
                    bits.end - bits.start,
                    if bit == 0 { String::new() } else { format!("bit {bit} of ") }
                )
            }
        }
    }
}

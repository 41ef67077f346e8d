//! The reference: an evaluator of LLVM IR that follows the LangRef and shares no code with the pass or its recipes.
//!
//! Poison is tracked for each lane of a value and for each bit of memory. Wherever LLVM allows more than one result,
//! the lane counts as poison too, so what the evaluator calls known is what every right compiler gives.
//!
//! A lane also remembers which field of the input it came from. So when an over-wide shift or a division by zero
//! spoils a run, the evaluator can name the change to the input that would cure it.

mod access;
mod across;
mod bits;
mod decode;
mod float;
mod integer;
mod lane;
mod lanewise;
mod memory;
mod operation;
mod shape;

pub use bits::{Order, bytes_of};
pub use lane::{Cure, Lane, Lanes};
pub use memory::{Memory, Object, Place, Usage};
pub use shape::{Kind, LARGEST_OBJECT, Layout, Leaf, Shape};

use crate::llvm::{Function, Value};
use decode::{Action, Routine, Step};

/// The most lanes that one run may compute. It stands in for "does not end".
const MOST_WORK: u64 = 1 << 24;
const DEEPEST_CALL: usize = 200;

/// Why a run has no result.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Stop {
    #[error("it reaches outside its buffers")]
    OutOfBounds,
    #[error("{0}")]
    Undefined(&'static str),
    #[error("it computes more than {MOST_WORK} lanes")]
    TooLong,
    /// The kernel needs something that the evaluator lacks.
    #[error("{0}")]
    Refused(String),
}

/// What a run noticed beside its result.
#[derive(Default)]
pub struct Notes {
    /// For poison that reached a buffer, and for undefined behaviour.
    pub cures: Vec<Cure>,
    /// A run goes on after an undefined division, to find the cures for all of them.
    divided_badly: bool,
    /// Whether a vector was loaded whose padding is not zero.
    pub loaded_dirty_padding: bool,
    /// The lanes computed.
    pub work: u64,
}

/// A kernel with all the functions and variables that it names.
pub struct Program<'m> {
    pub layout: Layout<'m>,
    /// By the index of the object that is its address. The kernel is first.
    routines: Vec<Result<Routine, String>>,
    /// The variables that may be written, each with the index of its object.
    pub variables: Vec<(Value<'m>, usize)>,
    /// Memory as it is before the first call.
    pub memory: Memory,
    /// Whether an address may find its way into a result.
    pub exposes_addresses: bool,
}

impl<'m> Program<'m> {
    pub fn new(kernel: Function<'m>) -> Result<Program<'m>, String> {
        decode::program(kernel, 1)
    }

    /// The same program with every object at another address.
    pub fn moved(kernel: Function<'m>) -> Result<Program<'m>, String> {
        decode::program(kernel, 6)
    }

    pub fn run(&self, arguments: Vec<Lanes>, memory: &mut Memory, notes: &mut Notes) -> Result<Lanes, Stop> {
        let result = self.call(0, arguments, memory, notes, 0);
        if notes.divided_badly { Err(Stop::Undefined("it divides by zero, or a quotient overflows")) } else { result }
    }

    fn call(
        &self,
        callee: usize,
        arguments: Vec<Lanes>,
        memory: &mut Memory,
        notes: &mut Notes,
        depth: usize,
    ) -> Result<Lanes, Stop> {
        if depth > DEEPEST_CALL {
            return Err(Stop::Refused(format!("its calls nest more than {DEEPEST_CALL} deep")));
        }
        let routine = self.routines.get(callee).ok_or(Stop::Undefined("it calls what is no function"))?;
        let routine = routine.as_ref().map_err(|why| Stop::Refused(why.clone()))?;
        let (mut slots, callers_objects) = (routine.slots.clone(), memory.objects.len());
        slots.iter_mut().zip(arguments).for_each(|(slot, argument)| *slot = argument);
        let (mut previous, mut current) = (0, 0);
        loop {
            let block = &routine.blocks[current];
            let merged: Vec<Lanes> = block.phis.iter().map(|(_, edges)| slots[edges[&previous]].clone()).collect();
            block.phis.iter().zip(merged).for_each(|((slot, _), lanes)| slots[*slot] = lanes);
            for Step { action, operands, result } in &block.steps {
                let mut operands: Vec<Lanes> = operands.iter().map(|&slot| slots[slot].clone()).collect();
                match action {
                    Action::Compute(operation) => slots[*result] = operation.run(&operands, memory, notes)?,
                    Action::Call => {
                        let (callee, _) = memory.resolve(&operands.pop().expect("a call has a callee")[0])?;
                        slots[*result] = self.call(callee, operands, memory, notes, depth + 1)?;
                    }
                    Action::Branch(cases, otherwise) => {
                        let taken =
                            operands.first().map(|condition| choose(cases, &condition[0], notes)).transpose()?;
                        (previous, current) = (current, taken.flatten().unwrap_or(*otherwise));
                    }
                    Action::Return => {
                        memory.objects.truncate(callers_objects);
                        return Ok(operands.pop().unwrap_or_default());
                    }
                    Action::Unreachable => return Err(Stop::Undefined("it reaches `unreachable`")),
                    Action::Refuse(why) => return Err(Stop::Refused(why.clone())),
                }
                notes.work += slots[*result].len().max(1) as u64;
            }
            if notes.work > MOST_WORK {
                return Err(Stop::TooLong);
            }
        }
    }
}

fn choose(cases: &[(dashu_int::IBig, usize)], condition: &Lane, notes: &mut Notes) -> Result<Option<usize>, Stop> {
    match condition {
        Lane::Known(bits, _) => Ok(cases.iter().find(|(value, _)| value == bits).map(|&(_, target)| target)),
        Lane::Poison(cure) => {
            notes.cures.extend(cure);
            Err(Stop::Undefined("it branches on poison"))
        }
    }
}

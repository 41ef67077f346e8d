//! A decoded program, and the loop that runs it.

use dashu_int::IBig;
use rustc_hash::FxHashMap;

use super::{
    flow::Flow,
    lane::{Lane, Lanes},
    memory::Memory,
    notes::{Notes, Stop},
    operation::Operation,
    shape::Layout,
};
use crate::llvm::Value;

const DEEPEST_CALL: usize = 200;

/// A kernel with all the functions and variables that it names.
pub struct Program<'m> {
    pub layout: Layout<'m>,
    /// By the index of the object that is its address. The kernel is first.
    pub(super) routines: Vec<Result<Routine, String>>,
    /// The variables that may be written, each with the index of its object.
    pub variables: Vec<(Value<'m>, usize)>,
    pub flow: Flow<'m>,
    /// Memory as it is before the first call.
    pub memory: Memory,
    /// Whether an address may find its way into a result.
    pub exposes_addresses: bool,
}

/// A function whose values live in numbered slots. Its parameters come first.
pub struct Routine {
    /// The slots at the start of a call, with the constants in theirs.
    pub slots: Vec<Lanes>,
    pub blocks: Vec<Block>,
    /// The number of its first block in the flow graph.
    pub first_block: usize,
}

#[derive(Default)]
pub struct Block {
    /// Each phi's slot, and the slot that it takes for each block before.
    pub phis: Vec<(usize, FxHashMap<usize, usize>)>,
    pub steps: Vec<Step>,
}

pub struct Step {
    pub action: Action,
    pub operands: Vec<usize>,
    pub result: usize,
}

pub enum Action {
    Compute(Operation),
    /// The last operand is the callee.
    Call,
    /// Goes to the block for the operand's value, or else to the other one.
    Branch(Vec<(IBig, usize)>, usize),
    Return,
    Unreachable,
    /// Something that cannot be evaluated. That matters only if a run gets here.
    Refuse(String),
}

impl Program<'_> {
    /// Stops once it has computed `most_work` lanes.
    pub fn run(
        &self,
        arguments: Vec<Lanes>,
        memory: &mut Memory,
        notes: &mut Notes,
        most_work: u64,
    ) -> Result<Lanes, Stop> {
        notes.visits = vec![0; self.flow.blocks.len()];
        let result = self.call(0, arguments, memory, notes, 0, most_work);
        notes.undefined.map_or(result, |what| Err(Stop::Undefined(what)))
    }

    fn call(
        &self,
        callee: usize,
        arguments: Vec<Lanes>,
        memory: &mut Memory,
        notes: &mut Notes,
        depth: usize,
        most_work: u64,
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
            notes.visits[routine.first_block + current] += 1;
            let merged: Vec<Lanes> = block.phis.iter().map(|(_, edges)| slots[edges[&previous]].clone()).collect();
            block.phis.iter().zip(merged).for_each(|((slot, _), lanes)| slots[*slot] = lanes);
            for Step { action, operands, result } in &block.steps {
                let mut operands: Vec<Lanes> = operands.iter().map(|&slot| slots[slot].clone()).collect();
                match action {
                    Action::Compute(operation) => slots[*result] = operation.run(&operands, memory, notes)?,
                    Action::Call => {
                        let (callee, _) = memory.resolve(&operands.pop().expect("a call has a callee")[0])?;
                        slots[*result] = self.call(callee, operands, memory, notes, depth + 1, most_work)?;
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
            if notes.work > most_work {
                return Err(Stop::TooLong(most_work));
            }
        }
    }
}

fn choose(cases: &[(IBig, usize)], condition: &Lane, notes: &mut Notes) -> Result<Option<usize>, Stop> {
    match condition {
        Lane::Known(bits, _) => Ok(cases.iter().find(|(value, _)| value == bits).map(|&(_, target)| target)),
        _ => {
            notes.cures.extend(condition.cure());
            Err(Stop::Undefined("it branches on poison"))
        }
    }
}

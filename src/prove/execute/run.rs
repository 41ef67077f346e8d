//! Running a function on symbols. Loops are unrolled, and paths that data tells apart are merged where they meet.

use std::{collections::BTreeMap, rc::Rc};

use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    access::Site,
    constants::Constants,
    effects::Effects,
    memory::{FIRST_ON_STACK, Memory, Object, Objects},
    routine::{Action, Routine, Step},
    value::{self, Lane, Lanes, Side, Stop},
};
use crate::{
    diff::{eval::Layout, sigil},
    lane::Predicate,
    llvm::{Block, Function, TypeKind, Value, harness, inspect, promises},
    prove::{solve::Solver, terms::Terms},
    verify::circuit::{Bit, Bits, Circuit, constant},
};

const DEEPEST_CALL: usize = 100;
/// The most branches on data that one path may have open, as it has for the turns of a loop that data ends.
const MOST_CONDITIONS: usize = 600;
/// The most gates that a proof may have.
const MOST_GATES: usize = 1 << 25;

/// What a run gives.
pub struct Outcome<'m> {
    pub result: Lanes,
    pub memory: Memory,
    pub effects: Effects<'m>,
    /// The lanes computed.
    pub work: usize,
}

/// One of the two functions, with what is kept from run to run.
pub struct Executor<'t, 'm> {
    pub function: Function<'m>,
    pub layout: Layout<'m>,
    pub objects: Objects<'t>,
    constants: Constants<'m>,
    routines: FxHashMap<Function<'m>, Rc<Routine<'m>>>,
    pub coverage: Coverage<'m>,
}

/// What the runs so far have reached.
#[derive(Clone, Default)]
pub struct Coverage<'m> {
    entered: FxHashSet<Block<'m>>,
    /// By its head, the most turns of a loop that reached a latch. A test at the top is not yet a turn.
    turns: FxHashMap<Block<'m>, usize>,
}

/// The runs that have come the same way, as far as it matters.
#[derive(Clone)]
struct Path<'m> {
    /// All are set on just those inputs.
    conditions: Bits,
    values: FxHashMap<Value<'m>, Lanes>,
    memory: Memory,
}

/// The result of a call, and memory after it.
type Returned = (Lanes, Memory);

struct Run<'a, 't, 'm> {
    executor: &'a mut Executor<'t, 'm>,
    solver: &'a mut Solver<'t>,
    circuit: &'t Circuit,
    effects: Effects<'m>,
    work: usize,
    most_work: usize,
}

impl<'t, 'm> Executor<'t, 'm> {
    pub fn new(function: Function<'m>, terms: &'t Terms, side: Side) -> Executor<'t, 'm> {
        let pointers =
            function.parameters().enumerate().filter(|(_, parameter)| parameter.ty().kind() == TypeKind::Pointer);
        let objects = Objects { terms, side, all: pointers.map(|(index, _)| (index, Object::Buffer)).collect() };
        let (layout, (routines, coverage)) = (Layout::of(function.module()), Default::default());
        Executor { function, layout, objects, constants: Constants::new(layout), routines, coverage }
    }

    /// Stops once it has computed `most_work` lanes.
    pub fn run(&mut self, solver: &mut Solver<'t>, arguments: &[Lanes], most_work: usize) -> Result<Outcome<'m>, Stop> {
        self.objects.all.split_off(&FIRST_ON_STACK);
        let (function, circuit) = (self.function, &self.objects.terms.circuit);
        let mut run = Run { executor: self, solver, circuit, effects: Effects::default(), work: 0, most_work };
        let (result, memory) = run.call(function, arguments, Bits::new(), Memory::default(), 0)?;
        Ok(Outcome { result, memory, effects: run.effects, work: run.work })
    }

    /// Makes the variable with this name one of the objects, though no run may have named it.
    pub fn add_variable(&mut self, name: &str) -> Result<(), Stop> {
        let variable = harness::find_global(self.function.module(), name);
        let variable = variable.ok_or_else(|| Stop::Unsupported(format!("has no variable {}", sigil('@', name))))?;
        self.constants.value(variable, &mut self.objects).map(drop)
    }

    /// For each loop in the functions that have been called, the most turns that it took.
    pub fn turns(&self) -> impl Iterator<Item = usize> {
        let heads =
            self.routines.values().flat_map(|routine| &routine.blocks).filter(|block| block.last_latch.is_some());
        heads.map(|head| self.coverage.turns.get(&head.label).copied().unwrap_or(0))
    }

    /// The instructions of the blocks that some run has entered.
    pub fn instructions(&self) -> impl Iterator<Item = Value<'m>> {
        self.coverage.entered.iter().flat_map(|block| block.instructions())
    }
}

impl<'m> Run<'_, '_, 'm> {
    fn call(
        &mut self,
        function: Function<'m>,
        arguments: &[Lanes],
        conditions: Bits,
        memory: Memory,
        depth: usize,
    ) -> Result<Returned, Stop> {
        if depth > DEEPEST_CALL {
            return Err(Stop::TooLong);
        }
        let layout = self.executor.layout;
        let routine =
            self.executor.routines.entry(function).or_insert_with(|| Routine::of(function, &layout).into()).clone();
        let bind = |(parameter, lanes): (Value<'m>, &Lanes)| {
            (parameter, within(self.circuit, lanes, promises::range(parameter)))
        };
        let entry = Path { conditions, values: function.parameters().zip(arguments).map(bind).collect(), memory };

        // A path that goes round a loop waits for the rest of the loop's body. Returns come after all blocks.
        let (exit, mut pending) = ((usize::MAX, 0, 0), BTreeMap::from([((0, 0, 0), entry)]));
        // By each loop's head, the conditions that earlier turns have settled, and the number of this turn.
        let [mut settled, mut turns]: [FxHashMap<usize, usize>; 2] = Default::default();
        while let Some((key @ (_, turn, number), mut path)) = pending.pop_first() {
            if key == exit {
                let result = path.values.remove(&function.value()).expect("a path that returns has a result");
                return Ok((result, path.memory));
            }
            let block = &routine.blocks[number];
            self.executor.coverage.entered.insert(block.label);
            if block.last_latch.is_some() {
                let before = settled.insert(number, path.conditions.len()).unwrap_or(0);
                let count = turns.entry(number).or_default();
                *count = if turn > 0 { *count + 1 } else { 1 };
                if turn > 0 {
                    self.check_turn(path.conditions.get(before..).unwrap_or_default())?;
                }
            }
            for head in &block.heads {
                let most = self.executor.coverage.turns.entry(routine.blocks[*head].label).or_default();
                *most = turns.get(head).copied().unwrap_or(0).max(*most);
            }
            let (guard, (last, body)) =
                (self.all(&path.conditions), block.steps.split_last().expect("a block has a terminator"));
            body.iter().try_for_each(|step| self.step(step, &mut path, guard, depth))?;
            for (target, mut path) in self.leave(last, path, guard)? {
                let key = match target {
                    None => exit,
                    Some(target) => {
                        self.enter(&routine.blocks[target].phis, block.label, &mut path)?;
                        let latch = routine.blocks[target].last_latch.filter(|_| target <= number);
                        latch.map_or((target, 0, target), |latch| (latch, usize::MAX - target, target))
                    }
                };
                let merged = pending.remove(&key).into_iter().fold(path, |path, other| self.merge(path, other));
                pending.insert(key, merged);
            }
        }
        // No path returns, so each has undefined behaviour, and any result will do.
        let leaves = layout.shape(inspect::return_type(function))?.leaves;
        Ok((leaves.iter().flat_map(|leaf| vec![Lane::poison(leaf.width); leaf.lanes]).collect(), Memory::default()))
    }

    /// A loop that goes on by its counts alone is run for each value of those.
    fn check_turn(&mut self, conditions: &[Bit]) -> Result<(), Stop> {
        for &condition in conditions {
            let inputs: Option<Vec<_>> = self.solver.inputs_of(condition).into_iter().collect();
            let are_counts = |inputs: &Vec<_>| !inputs.is_empty() && self.solver.terms.are_counts(inputs);
            if let Some(inputs) = inputs.filter(are_counts) {
                return Err(Stop::Steered(inputs));
            }
        }
        Ok(())
    }

    fn step(&mut self, step: &Step<'m>, path: &mut Path<'m>, guard: Bit, depth: usize) -> Result<(), Stop> {
        let (x, mut traps) = (self.operands(&step.operands, path)?, Bits::new());
        let Executor { objects, layout, .. } = &mut *self.executor;
        let result = match &step.action {
            Action::Compute(operation) => operation.run(objects.terms, objects.side, &x, &mut traps),
            Action::Access(access) => {
                let (memory, effects, traps) = (&mut path.memory, &mut self.effects, &mut traps);
                access.run(
                    &mut Site { solver: self.solver, objects, memory, effects, layout: *layout, guard, traps },
                    &x,
                )?
            }
            Action::Call(callee) => {
                let (result, memory) =
                    self.call(*callee, &x, path.conditions.clone(), std::mem::take(&mut path.memory), depth + 1)?;
                path.memory = memory;
                result
            }
            _ => return Err(unknown(step)),
        };
        traps.into_iter().for_each(|trap| self.trap(guard, trap, step));
        self.work += result.len().max(1);
        path.values.insert(step.instruction, within(self.circuit, &result, step.range));
        Ok(())
    }

    /// The paths that leave a block, each with the block that it goes to, or `None` if it returns.
    fn leave(
        &mut self,
        step: &Step<'m>,
        mut path: Path<'m>,
        guard: Bit,
    ) -> Result<Vec<(Option<usize>, Path<'m>)>, Stop> {
        self.work += 1;
        if self.work > self.most_work || path.conditions.len() > MOST_CONDITIONS || self.solver.size() > MOST_GATES {
            return Err(Stop::TooLong);
        }
        let (x, circuit) = (self.operands(&step.operands, &path)?, self.circuit);
        let mut edges: Vec<(usize, Bit)> = match &step.action {
            &Action::Jump(target) => return Ok(vec![(Some(target), path)]),
            &Action::Branch(yes, no) => vec![(yes, x[0][0].bits[0]), (no, !x[0][0].bits[0])],
            Action::Switch(targets) => {
                let cases: Bits =
                    x[1..].iter().map(|case| circuit.test(Predicate::Eq, &x[0][0].bits, &case[0].bits)).collect();
                targets.iter().copied().zip([!circuit.any(cases.iter().copied())].into_iter().chain(cases)).collect()
            }
            Action::Return => {
                let function = step.instruction.block().function().value();
                path.values = FxHashMap::from_iter([(function, x.into_iter().next().unwrap_or_default())]);
                return Ok(vec![(None, path)]);
            }
            Action::Unreachable => {
                self.trap(guard, Bit::ONE, step);
                return Ok(Vec::new());
            }
            _ => return Err(unknown(step)),
        };
        self.trap(guard, x[0][0].poison, step);
        edges.retain(|&(_, condition)| self.solver.reduce(circuit.and(guard, condition)) != Bit::ZERO);
        if let [(target, _)] = edges[..] {
            return Ok(vec![(Some(target), path)]);
        }
        let fork = |(target, condition)| {
            (Some(target), Path { conditions: [&path.conditions[..], &[condition]].concat(), ..path.clone() })
        };
        Ok(edges.into_iter().map(fork).collect())
    }

    fn enter(&mut self, phis: &[Value<'m>], from: Block<'m>, path: &mut Path<'m>) -> Result<(), Stop> {
        let incoming =
            |phi: &Value<'m>| phi.incoming().find(|&(_, block)| block == from).expect("a phi has each edge").0;
        let values = self.operands(&phis.iter().map(incoming).collect::<Vec<_>>(), path)?;
        path.values.extend(phis.iter().copied().zip(values));
        Ok(())
    }

    /// No input takes both paths. A value that only one has is not used again before it is defined anew.
    fn merge(&mut self, mut yes: Path<'m>, no: Path<'m>) -> Path<'m> {
        let shared = yes.conditions.iter().zip(&no.conditions).take_while(|(a, b)| a == b).count();
        let (is_yes, is_no) = (self.all(&yes.conditions[shared..]), self.all(&no.conditions[shared..]));
        let either = self.circuit.or(is_yes, is_no);
        yes.conditions.truncate(shared);
        if self.solver.reduce(either) != Bit::ONE {
            yes.conditions.push(either);
        }
        let choose = |(name, lanes): (Value<'m>, Lanes)| {
            Some((name, value::choose(self.circuit, is_yes, &lanes, no.values.get(&name)?)))
        };
        let memory = self.executor.objects.choose(is_yes, &yes.memory, &no.memory);
        Path { conditions: yes.conditions, values: yes.values.into_iter().filter_map(choose).collect(), memory }
    }

    fn operands(&mut self, operands: &[Value<'m>], path: &Path<'m>) -> Result<Vec<Lanes>, Stop> {
        let Executor { constants, objects, .. } = &mut *self.executor;
        let value = |operand: &Value<'m>| {
            path.values.get(operand).cloned().map_or_else(|| constants.value(*operand, objects), Ok)
        };
        operands.iter().map(value).collect()
    }

    fn all(&self, conditions: &[Bit]) -> Bit {
        !self.circuit.any(conditions.iter().map(|&condition| !condition))
    }

    fn trap(&mut self, guard: Bit, condition: Bit, step: &Step<'m>) {
        let when = self.circuit.and(guard, condition);
        if when != Bit::ZERO {
            self.effects.traps.push((when, step.instruction));
        }
    }
}

fn unknown(step: &Step) -> Stop {
    Stop::Unsupported(format!("has `{}`, whose meaning is not known", step.instruction))
}

/// The lanes, with poison for each that is outside a range.
fn within(circuit: &Circuit, lanes: &Lanes, range: Option<(u64, u64)>) -> Lanes {
    let Some((first, end)) = range else { return lanes.clone() };
    let check = |lane: &Lane| {
        let is_below = |bound: u64| circuit.test(Predicate::Ult, &lane.bits, &constant(bound, lane.width()));
        let (early, late) = (is_below(first), !is_below(end));
        lane.spoiled(circuit, if first < end { circuit.or(early, late) } else { circuit.and(early, late) })
    };
    lanes.iter().map(check).collect()
}

//! Turns a kernel, and all that it names, into a [`Program`].

use std::{iter, rc::Rc};

use dashu_int::IBig;
use rustc_hash::FxHashMap;

use super::{
    flow::{self, Flow, Vertex},
    lane::{Lane, Lanes},
    memory::{AlignedAddress, Memory, Object},
    notes::Notes,
    operands::Width,
    operation::{self, Operation},
    program::{Action, Block, Program, Routine, Step},
    shape::{Kind, Layout},
};
use crate::llvm::{self, Function, Opcode, TypeKind, Value, inspect, promises};

struct Decoder<'m> {
    layout: Layout<'m>,
    /// The functions and variables met so far. The object with the same index is a symbol's own.
    symbols: Vec<Value<'m>>,
    memory: Memory,
    flow: Flow<'m>,
    exposes_addresses: bool,
}

impl<'m> Program<'m> {
    pub fn new(kernel: Function<'m>) -> Result<Program<'m>, String> {
        program(kernel, 1, false)
    }

    /// The same program with every object at another address.
    pub fn moved(kernel: Function<'m>) -> Result<Program<'m>, String> {
        program(kernel, 6, false)
    }

    /// A program that stands in for a machine: poison gets some bits where it is frozen or stored.
    pub fn concrete(kernel: Function<'m>) -> Result<Program<'m>, String> {
        program(kernel, 1, true)
    }
}

/// `first_number` moves all addresses.
fn program(kernel: Function<'_>, first_number: usize, is_concrete: bool) -> Result<Program<'_>, String> {
    let layout = Layout::of(kernel.module());
    // An AMD GPU's stack has short pointers.
    let pointer_bits = if kernel.module().triple().starts_with("amdgcn") { 32 } else { layout.data.pointer_bits() };
    let mut memory = Memory::new(layout.order, pointer_bits as usize, first_number);
    memory.is_concrete = is_concrete;
    let mut decoder =
        Decoder { layout, symbols: vec![kernel.value()], memory, flow: Flow::default(), exposes_addresses: false };
    let (mut routines, mut variables) = (Vec::new(), Vec::new());
    while let Some(&symbol) = decoder.symbols.get(routines.len()) {
        match symbol.as_function() {
            Some(function) => {
                decoder.memory.add(Object::default()).map(|_| routines.push(decoder.routine(function)))?
            }
            None => {
                decoder.add_variable(symbol)?;
                variables.extend((!inspect::is_read_only(symbol)).then_some((symbol, routines.len())));
                routines.push(Err("it calls a variable".into()));
            }
        }
    }
    let Decoder { memory, flow, exposes_addresses, .. } = decoder;
    Ok(Program { layout, routines, variables, flow, memory, exposes_addresses })
}

impl<'m> Decoder<'m> {
    fn add_variable(&mut self, variable: Value<'m>) -> Result<(), String> {
        let contents = inspect::initializer(variable).expect("only defined variables become symbols");
        let (shape, lanes) = (self.layout.shape(contents.ty())?, self.constant(contents)?);
        // The optimizer counts on the alignment that the back end will give a variable.
        let given = if self.memory.is_concrete { self.layout.data.preferred_alignment(variable) } else { 1 };
        let alignment = variable.alignment().max(self.layout.data.alignment(contents.ty())).max(given) as usize;
        let address = self.memory.add(Object::poison(self.layout.stride(contents.ty())? as usize, alignment))?;
        self.memory
            .store(AlignedAddress(&address, 1), &shape, &lanes, &mut Notes::default())
            .map_err(|stop| stop.to_string())?;
        let object = Rc::make_mut(self.memory.objects.last_mut().expect("it was just added"));
        (object.read_only, object.usage) = (inspect::is_read_only(variable), Default::default());
        self.exposes_addresses |= shape.leaves.iter().any(|leaf| leaf.kind == Kind::Pointer);
        Ok(())
    }

    fn constant(&mut self, value: Value<'m>) -> Result<Lanes, String> {
        let shape = self.layout.shape(value.ty())?;
        let splat = |lane| Ok(iter::repeat_n(lane, shape.lanes()).collect());
        if value.is_undefined() {
            return splat(Lane::POISON);
        }
        if value.is_constant() && inspect::is_zero(value) {
            return splat(Lane::known(0));
        }
        if value.as_function().is_some() || inspect::is_variable(value) && inspect::initializer(value).is_some() {
            let known = self.symbols.iter().position(|&symbol| symbol == value);
            let address = self.memory.address(known.unwrap_or(self.symbols.len()))?;
            self.symbols.extend(known.is_none().then_some(value));
            return splat(address);
        }
        if value.is_constant_expression() {
            let (operation, operands) = self.operation(value)?;
            let operands = operands.into_iter().map(|operand| self.constant(operand)).collect::<Result<Vec<_>, _>>()?;
            return operation.run(&operands, &mut self.memory, &mut Notes::default()).map_err(|stop| stop.to_string());
        }
        match self.layout.leaf(value.ty()) {
            Ok(leaf) if leaf.kind == Kind::Pointer && !leaf.is_vector => {
                Err(format!("it uses `{value}`, which this module does not define"))
            }
            Ok(leaf) if !leaf.is_vector => {
                let bits = match value.as_int() {
                    Some(small) => small.into(),
                    None => inspect::decimal_bits(value, leaf.width as u32)
                        .parse()
                        .or(Err(format!("cannot read {value}")))?,
                };
                splat(Lane::known(Width::new(leaf.width).wrap(bits)))
            }
            leaf => {
                let count = leaf.map_or(u32::MAX, |vector| vector.lanes as u32);
                let members = (0..count).map_while(|index| value.element(index)).map(|member| self.constant(member));
                Ok(members.collect::<Result<Vec<_>, _>>()?.concat().into())
            }
        }
    }

    fn operation(&mut self, value: Value<'m>) -> Result<(Operation, Vec<Value<'m>>), String> {
        let (operation, operands) = Operation::decode(value, &self.layout)?;
        let name = operation::name_of(value);
        if name == "freeze" && self.memory.is_concrete {
            return Ok((Operation::Settle(self.layout.shape(value.ty())?.leaves), operands));
        }
        self.exposes_addresses |= name.starts_with("ptrto") || name == "store" && self.holds_pointer(operands[0]);
        Ok((operation, operands))
    }

    fn holds_pointer(&self, value: Value<'m>) -> bool {
        self.layout.shape(value.ty()).is_ok_and(|shape| shape.leaves.iter().any(|leaf| leaf.kind == Kind::Pointer))
    }

    fn routine(&mut self, function: Function<'m>) -> Result<Routine, String> {
        if function.is_declaration() {
            return Err(format!("it calls @{}, which this module does not define", function.name()));
        }
        let numbers: FxHashMap<Value, usize> = function.parameters().chain(function.instructions()).zip(0..).collect();
        let mut slots = Slots { contents: vec![[].into(); numbers.len()], numbers };
        let labels: FxHashMap<llvm::Block, usize> = function.blocks().zip(0..).collect();
        let mut blocks = Vec::new();
        for source in function.blocks() {
            let mut block = Block::default();
            if blocks.is_empty() {
                block.steps.extend(function.parameters().zip(0..).filter_map(|(value, slot)| promise(value, slot)));
            }
            for instruction in source.instructions() {
                let result = slots.numbers[&instruction];
                if instruction.is(Opcode::Phi) {
                    let edges = instruction.incoming().map(|(value, from)| Ok((labels[&from], slots.of(value, self)?)));
                    block.phis.push((result, edges.collect::<Result<_, String>>()?));
                    continue;
                }
                let step = self.action(instruction, &labels).and_then(|(action, operands)| {
                    let operands = operands.into_iter().map(|value| slots.of(value, self)).collect::<Result<_, _>>()?;
                    Ok(Step { action, operands, result })
                });
                block.steps.push(step.unwrap_or_else(|why| Step {
                    action: Action::Refuse(why),
                    operands: vec![],
                    result,
                }));
                block.steps.extend(promise(instruction, result));
            }
            blocks.push(block);
        }
        Ok(Routine { slots: slots.contents, blocks, first_block: self.add_to_flow(function, &labels) })
    }

    /// Gives the number of the function's first block.
    fn add_to_flow(&mut self, function: Function<'m>, labels: &FxHashMap<llvm::Block<'m>, usize>) -> usize {
        let first = self.flow.blocks.len();
        let calls_packed = |call: Value| call.callee().is_some_and(|callee| callee.instructions().any(flow::is_packed));
        self.flow.blocks.extend(function.blocks().map(|block| Vertex {
            successors: inspect::successors(block.terminator()).iter().map(|next| first + labels[next]).collect(),
            packed: block.instructions().find(|&found| flow::is_packed(found) || calls_packed(found)),
        }));
        let is_reached = self.flow.reached_from(first, |_| true);
        for block in (first + 1..is_reached.len()).filter(|&block| !is_reached[block]) {
            self.flow.blocks[block].packed = None;
        }
        first
    }

    fn action(
        &mut self,
        instruction: Value<'m>,
        labels: &FxHashMap<llvm::Block<'m>, usize>,
    ) -> Result<(Action, Vec<Value<'m>>), String> {
        let targets = || inspect::successors(instruction).iter().map(|block| labels[block]).collect::<Vec<_>>();
        let first = || instruction.operands().take(1).collect::<Vec<_>>();
        Ok(match instruction.opcode() {
            Some(Opcode::Ret) => {
                self.exposes_addresses |= first().iter().any(|&result| self.holds_pointer(result));
                (Action::Return, first())
            }
            Some(Opcode::Unreachable) => (Action::Unreachable, Vec::new()),
            Some(Opcode::Br) => match targets()[..] {
                [yes, no] => (Action::Branch(vec![(IBig::ONE, yes)], no), first()),
                ref only => (Action::Branch(Vec::new(), only[0]), Vec::new()),
            },
            Some(Opcode::Switch) => {
                let (targets, mut cases) = (targets(), Vec::new());
                for (index, &target) in targets.iter().enumerate().skip(1) {
                    let value = self.constant(inspect::case_value(instruction, index as u32))?;
                    cases.extend(value[0].bits().map(|bits| (bits.clone(), target)));
                }
                (Action::Branch(cases, targets[0]), first())
            }
            Some(Opcode::Call) if instruction.intrinsic().is_none() => {
                (Action::Call, instruction.arguments().chain(instruction.operands().last()).collect())
            }
            _ => self.operation(instruction).map(|(operation, operands)| (Action::Compute(operation), operands))?,
        })
    }
}

/// The step that holds a parameter or an instruction's result to what is promised of it.
fn promise(value: Value, slot: usize) -> Option<Step> {
    let operation = if value.ty().kind() == TypeKind::Pointer && !value.is_instruction() {
        let (bytes, alignment) = Some(promises::object(value)).filter(|&promised| promised != (0, 1))?;
        Operation::PointsTo { bytes: bytes as usize, alignment: alignment as usize }
    } else {
        let (first, end) = promises::range(value)?;
        let width = value.ty().int_bits().or(value.ty().int_vector().map(|(_, width)| width))?;
        Operation::InRange { first, end, width }
    };
    Some(Step { action: Action::Compute(operation), operands: vec![slot], result: slot })
}

struct Slots<'m> {
    numbers: FxHashMap<Value<'m>, usize>,
    contents: Vec<Lanes>,
}

impl<'m> Slots<'m> {
    fn of(&mut self, value: Value<'m>, decoder: &mut Decoder<'m>) -> Result<usize, String> {
        if !self.numbers.contains_key(&value) {
            self.contents.push(decoder.constant(value)?);
            self.numbers.insert(value, self.contents.len() - 1);
        }
        Ok(self.numbers[&value])
    }
}

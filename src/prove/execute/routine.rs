//! A function, decoded once for all its runs.

use rustc_hash::FxHashMap;

use super::{access::Access, operation::Operation};
use crate::{
    diff::eval::{self, Layout},
    llvm::{self, Function, Opcode, Value, inspect, promises},
};

/// The blocks that can be reached, in reverse post-order. So only an edge that closes a loop goes to an earlier block.
pub struct Routine<'m> {
    pub blocks: Vec<Block<'m>>,
}

pub struct Block<'m> {
    pub label: llvm::Block<'m>,
    pub phis: Vec<Value<'m>>,
    pub steps: Vec<Step<'m>>,
    /// The last block that goes back to this one, if this one heads a loop.
    pub last_latch: Option<usize>,
    /// The heads of the loops that this block may go back to.
    pub heads: Vec<usize>,
}

pub struct Step<'m> {
    pub instruction: Value<'m>,
    pub action: Action<'m>,
    pub operands: Vec<Value<'m>>,
    /// Outside this range, which may wrap, a lane of the result is poison.
    pub range: Option<(u64, u64)>,
}

pub enum Action<'m> {
    Compute(Operation),
    Access(Access),
    Call(Function<'m>),
    /// Goes to the block for the first operand's value among the other operands, or else to the first block.
    Switch(Vec<usize>),
    /// Goes to the first block if the operand is set, and else to the second.
    Branch(usize, usize),
    Jump(usize),
    Return,
    Unreachable,
    /// That matters only if a run gets here.
    Unknown,
}

impl<'m> Routine<'m> {
    pub fn of(function: Function<'m>, layout: &Layout<'m>) -> Routine<'m> {
        let labels = reverse_post_order(function);
        let numbers: FxHashMap<llvm::Block, usize> = labels.iter().copied().zip(0..).collect();
        let block = |&label: &llvm::Block<'m>| {
            let (phis, others): (Vec<Value>, Vec<Value>) =
                label.instructions().partition(|instruction| instruction.is(Opcode::Phi));
            Block {
                label,
                phis,
                steps: others.into_iter().map(|instruction| step(instruction, &numbers, layout)).collect(),
                last_latch: None,
                heads: Vec::new(),
            }
        };
        let mut blocks: Vec<Block> = labels.iter().map(block).collect();
        for (from, label) in labels.iter().enumerate() {
            let targets = inspect::successors(label.terminator()).into_iter().map(|target| numbers[&target]);
            for to in targets.filter(|&to| to <= from) {
                blocks[to].last_latch = Some(from);
                blocks[from].heads.push(to);
            }
        }
        Routine { blocks }
    }
}

fn reverse_post_order(function: Function<'_>) -> Vec<llvm::Block<'_>> {
    let (mut order, mut seen) = (Vec::new(), rustc_hash::FxHashSet::default());
    let mut pending: Vec<_> = function.blocks().take(1).map(|entry| (entry, false)).collect();
    while let Some((block, is_done)) = pending.pop() {
        if is_done {
            order.push(block);
        } else if seen.insert(block) {
            pending.push((block, true));
            pending.extend(inspect::successors(block.terminator()).into_iter().map(|next| (next, false)));
        }
    }
    order.reverse();
    order
}

fn step<'m>(instruction: Value<'m>, numbers: &FxHashMap<llvm::Block<'m>, usize>, layout: &Layout<'m>) -> Step<'m> {
    let targets = || inspect::successors(instruction).iter().map(|block| numbers[block]).collect::<Vec<_>>();
    let first = || instruction.operands().take(1).collect::<Vec<_>>();
    let (action, operands) = match instruction.opcode() {
        Some(Opcode::Ret) => (Action::Return, first()),
        Some(Opcode::Unreachable) => (Action::Unreachable, Vec::new()),
        Some(Opcode::Br) => match targets()[..] {
            [yes, no] => (Action::Branch(yes, no), first()),
            ref only => (Action::Jump(only[0]), Vec::new()),
        },
        Some(Opcode::Switch) => {
            let cases = (1..targets().len() as u32).map(|index| inspect::case_value(instruction, index));
            (Action::Switch(targets()), first().into_iter().chain(cases).collect())
        }
        Some(Opcode::Call) if instruction.intrinsic().is_none() => match instruction.callee() {
            Some(callee) if is_plain_call(instruction, callee) => {
                (Action::Call(callee), instruction.arguments().collect())
            }
            _ => (Action::Unknown, Vec::new()),
        },
        Some(Opcode::Invoke | Opcode::CallBr) => (Action::Unknown, Vec::new()),
        _ => match (Access::decode(instruction, layout), instruction.intrinsic()) {
            (Some(access), Some(_)) => (Action::Access(access), instruction.arguments().collect()),
            (Some(access), None) => (Action::Access(access), instruction.operands().collect()),
            (None, _) => match Operation::decode(instruction, layout) {
                Some((operation, operands)) => (Action::Compute(operation), operands),
                None => (Action::Unknown, Vec::new()),
            },
        },
    };
    Step { instruction, action, operands, range: promises::range(instruction) }
}

/// Whether the callee's body can stand for the call: it has one, takes these arguments, and copies none of them.
fn is_plain_call<'m>(call: Value<'m>, callee: Function<'m>) -> bool {
    let agrees = call.arguments().map(Value::ty).eq(callee.parameters().map(Value::ty))
        && call.ty() == inspect::return_type(callee);
    !callee.is_declaration()
        && agrees
        && !callee.parameters().any(|parameter| inspect::has_attribute(parameter, "byval"))
}

/// Whether an instruction lets a run see where its objects lie.
pub fn reads_address(instruction: Value) -> bool {
    let compares_pointers =
        instruction.is(Opcode::ICmp) && instruction.operand(0).ty().kind() == llvm::TypeKind::Pointer;
    compares_pointers || eval::name_of(instruction).starts_with("ptrto")
}

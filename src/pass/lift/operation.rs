//! Reads an instruction as an operation that the lane graph has.

use crate::{
    lane::{MAX_LANES, Op, Packing, Predicate, Shape, Signedness, ones},
    llvm::{self, Intrinsic, Lane, Opcode, Type, Value},
    pass::{lookup, prepare::points::has_room_after},
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Operation<'m> {
    Load,
    Store,
    Lanes(Op),
    Resize(Signedness),
    Bitcast,
    Phi,
    Freeze,
    Extract,
    Insert,
    Shuffle,
    /// A shuffle that repeats this scalar.
    Splat(Value<'m>),
    Reduce(Op),
    /// A call of [`lookup`]'s function.
    Lookup,
    FirstSet,
    /// A question about an integer that was this mask, which is best put to the mask.
    Query(Query, Value<'m>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Query {
    Count,
    TrailingZeros,
    /// Whether any lane, or every lane, has this value.
    Any(bool),
    All(bool),
}

/// The shape of a vector that the lane graph can hold.
pub fn shape_of(ty: Type) -> Option<Shape> {
    ty.int_vector()
        .filter(|&(lanes, width)| lanes <= MAX_LANES && width <= 64)
        .map(|(lanes, width)| Shape::new(lanes, width))
}

/// The shape of a vector whose bits, as they lie in memory, the lane graph can take and give.
pub fn natural_shape(ty: Type) -> Option<Shape> {
    shape_of(ty).filter(|shape| shape.packing() != Packing::Ordinary || shape.width.is_power_of_two())
}

pub fn is_narrow(value: Value) -> bool {
    shape_of(value.ty()).is_some_and(Shape::is_narrow)
}

fn is_packable(value: Value) -> bool {
    shape_of(value.ty()).is_some_and(|shape| shape.packing() != Packing::Ordinary)
}

pub fn is_mask(value: Value) -> bool {
    shape_of(value.ty()).is_some_and(|shape| shape.width == 1)
}

impl<'m> Operation<'m> {
    pub fn of(instruction: Value<'m>) -> Option<Operation<'m>> {
        let opcode = instruction.opcode()?;
        let operand = |index: u32| instruction.operand(index);
        let (makes, takes) = (|| shape_of(instruction.ty()), || shape_of(operand(0).ty()));
        let operation = match opcode {
            Opcode::Load => {
                natural_shape(instruction.ty()).filter(|_| instruction.is_simple_access()).and(Some(Operation::Load))
            }
            Opcode::Store => {
                natural_shape(operand(0).ty()).filter(|_| instruction.is_simple_access()).and(Some(Operation::Store))
            }
            Opcode::BitCast => (is_packable(instruction) || is_packable(operand(0))).then_some(Operation::Bitcast),
            Opcode::ZExt | Opcode::Trunc => makes().and(takes()).and(Some(Operation::Resize(Signedness::Unsigned))),
            Opcode::SExt => makes().and(Some(Operation::Resize(Signedness::Signed))),
            Opcode::ICmp => match takes() {
                Some(_) => Some(Operation::Lanes(Op::Compare(predicate(instruction.predicate())))),
                None => comparison(instruction),
            },
            Opcode::Phi => natural_shape(instruction.ty()).and(Some(Operation::Phi)),
            Opcode::Freeze => makes().and(Some(Operation::Freeze)),
            Opcode::ExtractElement => is_packable(operand(0)).then_some(Operation::Extract),
            Opcode::InsertElement => makes().and(Some(Operation::Insert)),
            Opcode::ShuffleVector => makes().and(takes()).and_then(|_| shuffle(instruction)),
            Opcode::Call if lookup::is_lookup(instruction) => makes().and(Some(Operation::Lookup)),
            Opcode::Call => intrinsic(instruction),
            _ => binary(opcode)
                .filter(|&op| makes().is_some_and(|shape| can_do(op, shape, instruction)))
                .map(Operation::Lanes),
        };
        operation.filter(|_| instruction.operands().chain([instruction]).all(has_room_after))
    }
}

pub fn binary(opcode: Opcode) -> Option<Op> {
    Some(match opcode {
        Opcode::And => Op::And,
        Opcode::Or => Op::Or,
        Opcode::Xor => Op::Xor,
        Opcode::Add => Op::Add,
        Opcode::Sub => Op::Sub,
        Opcode::Mul => Op::Mul,
        Opcode::UDiv => Op::UDiv,
        Opcode::SDiv => Op::SDiv,
        Opcode::URem => Op::URem,
        Opcode::SRem => Op::SRem,
        Opcode::Shl => Op::Shl,
        Opcode::LShr => Op::LShr,
        Opcode::AShr => Op::AShr,
        Opcode::Select => Op::Select,
        _ => return None,
    })
}

pub fn predicate(predicate: llvm::Predicate) -> Predicate {
    Predicate::ALL.into_iter().find(|&ours| llvm::Predicate::from(ours) == predicate).expect("both have all ten")
}

/// Ordinary lanes are divided only by a constant that padding cannot make trap.
fn can_do(op: Op, shape: Shape, instruction: Value) -> bool {
    let is_safe = |lanes: Vec<Lane>| {
        matches!(lanes[0], Lane::Int(divisor) if divisor != 0 && divisor != ones(shape.width))
            && lanes.iter().all(|&lane| lane == lanes[0])
    };
    !op.is_division() || shape.is_narrow() || instruction.operand(1).constant_lanes().is_some_and(is_safe)
}

fn shuffle(shuffle: Value<'_>) -> Option<Operation<'_>> {
    let first = shuffle.operand(0);
    let inserted = (first.is(Opcode::InsertElement)).then(|| first.operand(2).as_int()).flatten();
    let repeats = |lane: u64| shuffle.shuffle_mask().into_iter().flatten().all(|from| u64::from(from) == lane);
    match inserted {
        Some(lane)
            if lane < shape_of(first.ty())?.lanes.into() && repeats(lane) && has_room_after(first.operand(1)) =>
        {
            Some(Operation::Splat(first.operand(1)))
        }
        _ => natural_shape(shuffle.ty()).and(Some(Operation::Shuffle)),
    }
}

fn intrinsic(call: Value<'_>) -> Option<Operation<'_>> {
    let first = call.arguments().next()?;
    if let Some(mask) = mask_of(first) {
        return match call.intrinsic()? {
            Intrinsic::Ctpop => Some(Operation::Query(Query::Count, mask)),
            Intrinsic::Cttz => Some(Operation::Query(Query::TrailingZeros, mask)),
            _ => None,
        };
    }
    shape_of(first.ty())?;
    let (called, named) = (call.intrinsic()?, |name: &str| Op::all().find(|op| op.name() == name));
    match called.reduces_by() {
        Some(op) => named(op).map(Operation::Reduce),
        None if called == Intrinsic::CttzElts => Some(Operation::FirstSet),
        None => named(called.name()).map(Operation::Lanes),
    }
}

/// The mask that an integer was bitcast from.
fn mask_of(integer: Value<'_>) -> Option<Value<'_>> {
    let is_cast = integer.is(Opcode::BitCast) && integer.ty().int_bits().is_some();
    is_cast.then(|| integer.operand(0)).filter(|&mask| is_mask(mask))
}

/// A test of a mask's bits for all zeros or all ones.
fn comparison(compare: Value<'_>) -> Option<Operation<'_>> {
    let (mask, bound) = (mask_of(compare.operand(0))?, compare.operand(1));
    let lane = [false, true].into_iter().find(|&lane| bound == bound.ty().signed_constant(-i64::from(lane)))?;
    match compare.predicate() {
        llvm::Predicate::Eq => Some(Operation::Query(Query::All(lane), mask)),
        llvm::Predicate::Ne => Some(Operation::Query(Query::Any(!lane), mask)),
        _ => None,
    }
}

impl From<Predicate> for llvm::Predicate {
    fn from(predicate: Predicate) -> llvm::Predicate {
        match predicate {
            Predicate::Eq => Self::Eq,
            Predicate::Ne => Self::Ne,
            Predicate::Ult => Self::Ult,
            Predicate::Ule => Self::Ule,
            Predicate::Ugt => Self::Ugt,
            Predicate::Uge => Self::Uge,
            Predicate::Slt => Self::Slt,
            Predicate::Sle => Self::Sle,
            Predicate::Sgt => Self::Sgt,
            Predicate::Sge => Self::Sge,
        }
    }
}

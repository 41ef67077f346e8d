//! Operations on lanes that are integers of their own width. None makes poison.

use crate::{
    lane::{Op, Predicate::*},
    llvm::{Builder, Intrinsic, Opcode, Value},
    pass::emit::opcode_of,
};

/// LLVM's own instruction or intrinsic, on integers or on ordinary vectors. A shift by too much is poison.
pub fn plain<'m>(build: &Builder<'m>, op: Op, x: &[Value<'m>]) -> Value<'m> {
    match (op, opcode_of(op)) {
        (_, Some(opcode)) => build.binary(opcode, x[0], x[1]),
        (Op::Select, _) => build.select(x[0], x[1], x[2]),
        (Op::Compare(predicate), _) => build.compare(predicate.into(), x[0], x[1]),
        _ => {
            let never_poison = matches!(op, Op::Abs | Op::Ctlz | Op::Cttz).then(|| build.context().int(1).zero());
            let arguments: Vec<Value> = x.iter().copied().chain(never_poison).collect();
            build.intrinsic(Intrinsic::named(op.name()).expect("it was lifted from one"), &[x[0].ty()], &arguments)
        }
    }
}

pub fn apply<'m>(build: &Builder<'m>, op: Op, x: &[Value<'m>]) -> Value<'m> {
    if is_logic(op, super::bits::size(x[0])) {
        return logic(build, op, x);
    }
    let result = plain(build, op, x);
    let is_shift = op.is_shift() || matches!(op, Op::UShlSat | Op::SShlSat);
    let is_in_range = || x[1].as_int().is_some_and(|amount| Some(amount) < x[1].ty().bits());
    match () {
        () if result.is_undefined() => result.ty().zero(),
        () if is_shift && !is_in_range() => build.freeze(result),
        () => result,
    }
}

/// Whether [`logic`] can do an operation on lanes of this width.
pub fn is_logic(op: Op, width: u32) -> bool {
    op.is_bitwise() || width == 1 && op != Op::Select
}

/// The bitwise operation that an operation on single bits is, or else that operation. A set bit is -1 when signed.
pub fn as_bitwise(op: Op) -> Op {
    match op {
        Op::Mul | Op::UMin | Op::SMax => Op::And,
        Op::UMax | Op::SMin | Op::UAddSat | Op::SAddSat => Op::Or,
        Op::Add | Op::Sub | Op::Compare(Ne) => Op::Xor,
        _ => op,
    }
}

/// An operation on each bit of some integers.
pub fn logic<'m>(build: &Builder<'m>, op: Op, x: &[Value<'m>]) -> Value<'m> {
    let not = |bits: Value<'m>| build.binary(Opcode::Xor, bits, bits.ty().signed_constant(-1));
    match as_bitwise(op) {
        op @ (Op::And | Op::Or | Op::Xor) => plain(build, op, x),
        Op::Compare(Eq) => not(build.binary(Opcode::Xor, x[0], x[1])),
        Op::Compare(Ugt | Slt) | Op::USubSat | Op::SSubSat => build.binary(Opcode::And, x[0], not(x[1])),
        Op::Compare(Ult | Sgt) => build.binary(Opcode::And, not(x[0]), x[1]),
        Op::Compare(Uge | Sle) => build.binary(Opcode::Or, x[0], not(x[1])),
        Op::Compare(Ule | Sge) => build.binary(Opcode::Or, not(x[0]), x[1]),
        Op::Ctlz | Op::Cttz => not(x[0]),
        Op::Abs | Op::Ctpop | Op::BitReverse => x[0],
        // A bit can only be divided by itself when set, and shifted by nothing.
        Op::URem | Op::SRem => x[0].ty().zero(),
        Op::UDiv | Op::SDiv | Op::Shl | Op::LShr | Op::AShr | Op::UShlSat | Op::SShlSat | Op::Fshl => x[0],
        Op::Fshr => x[1],
        other => unreachable!("no instruction is lifted as {other} on bits"),
    }
}

//! The operations of `lanepack.h`, carried whole past LLVM's optimizer.
//!
//! The header calls plain C functions that take vectors by address. At the start of the pipeline, [`recognize`] turns
//! each call into loads, a store, and a pure call that the optimizer can move but neither take apart nor miscompile:
//!
//! ```text
//! call void @lanepack_v1_unpack(ptr %result, i32 32800, ptr %from, i32 32788)
//! ->
//! %bytes = load <20 x i8>, ptr %from
//! %lanes = call <32 x i8> @lanepack.builtin.unpack.32800.32788(<20 x i8> %bytes)
//! store <32 x i8> %lanes, ptr %result
//! ```
//!
//! Just before lowering, [`expand`] writes the IR that the pure call stands for:
//!
//! ```text
//! %fields = load <32 x i5>, ptr %from
//! %lanes = zext <32 x i5> %fields to <32 x i8>
//! ```

mod calls;
mod expand;
mod stream;
mod tables;

use std::fmt;

pub use calls::recognize;
pub use expand::{expand, spell_out};
use stream::Stream;

use crate::llvm::{Function, Opcode, Value};

/// What a builtin computes, as the header defines it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Operation {
    Unpack,
    Pack,
    As,
    SumGroups,
    /// Also takes the number of the first field.
    Fields,
    /// Also takes the table.
    Lookup,
}

impl Operation {
    const NAMES: [(Operation, &str); 6] = [
        (Operation::Unpack, "unpack"),
        (Operation::Pack, "pack"),
        (Operation::As, "as"),
        (Operation::SumGroups, "sum_groups"),
        (Operation::Fields, "fields"),
        (Operation::Lookup, "lookup"),
    ];

    fn named(name: &str) -> Option<Operation> {
        Self::NAMES.into_iter().find(|&(_, known)| known == name).map(|(operation, _)| operation)
    }

    fn name(self) -> &'static str {
        Self::NAMES.into_iter().find(|&(known, _)| known == self).expect("each has a name").1
    }
}

/// An operation at the shapes of its result and its first operand. These are part of the pure function's name, since
/// the optimizer could merge two calls' constant arguments into a `phi`.
#[derive(Clone, Copy)]
struct Builtin {
    operation: Operation,
    to: Stream,
    from: Stream,
}

impl Builtin {
    const PREFIX: &str = "lanepack.builtin.";

    /// `None` for shapes that the header would have refused.
    fn new(operation: Operation, to: Stream, from: Stream) -> Option<Builtin> {
        let fits = match operation {
            Operation::Unpack => to.lanes == from.lanes && to.bits >= from.bits,
            Operation::Pack => to.lanes == from.lanes && to.bits <= from.bits,
            Operation::As => to.total_bits() == from.total_bits(),
            Operation::SumGroups => from.lanes.is_multiple_of(to.lanes) && to.bits >= from.bits,
            Operation::Fields => {
                matches!(from.bits, 1 | 2 | 4) && from.fills_bytes() && to.lanes.is_multiple_of(from.bytes())
            }
            Operation::Lookup => to.lanes == from.lanes && matches!(to.bits, 8 | 16 | 32 | 64),
        };
        if fits { Some(Builtin { operation, to, from }) } else { None }
    }

    /// The builtin that a pure function stands for. What follows the shapes in its name only tells types apart.
    fn declared_by(function: Function) -> Option<Builtin> {
        let name = function.name();
        let mut parts = name.strip_prefix(Self::PREFIX)?.split('.');
        let operation = Operation::named(parts.next()?)?;
        let mut stream = || Stream::decode(parts.next()?.parse().ok()?);
        Builtin::new(operation, stream()?, stream()?)
    }
}

impl fmt::Display for Builtin {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}{}.{}.{}", Self::PREFIX, self.operation.name(), self.to.encode(), self.from.encode())
    }
}

/// Whether this is a pure call that stands for an operation on packed data.
pub fn is_builtin(call: Value) -> bool {
    call.callee().and_then(Builtin::declared_by).is_some()
}

/// The direct calls of a function.
fn calls_of(function: Function<'_>) -> Vec<Value<'_>> {
    let is_call = |user: &Value| user.is(Opcode::Call) && user.callee() == Some(function);
    function.value().users().filter(is_call).collect()
}

fn erase_if_unused(function: Function) {
    if function.value().users().next().is_none() {
        function.erase();
    }
}

//! A GPU's dot instruction adds its products to a sum, so a chain of them can start from whatever is added to its end.
//!
//! ```text
//! %x = dp4a %a, %b, 0            %x = dp4a %a, %b, %total
//! %y = dp4a %c, %d, %x     =>    %r = dp4a %c, %d, %x
//! %r = add %total, %y
//! ```
//!
//! The lane graph ends at a scalar sum, so this runs on its output. All these additions wrap.

use crate::{
    llvm::{Function, Intrinsic, Opcode, Value},
    target::TargetIntrinsic::*,
};

/// The position of the sum among a dot instruction's arguments, unless it clamps, or a range is stated for its result.
fn sum_operand(call: Value) -> Option<u32> {
    let wraps = || call.arguments().last().and_then(Value::as_int) == Some(0);
    let is_plain = call.is(Opcode::Call) && call.declared_range().is_none();
    match is_plain.then(|| call.intrinsic())?? {
        Intrinsic::Target(Dp4aUU | Dp4aUS | Dp4aSS) => Some(2),
        Intrinsic::Target(AmdUdot4 | AmdSdot4 | AmdUdot8 | AmdSdot8) if wraps() => Some(2),
        Intrinsic::Target(AmdSudot4 | AmdSudot8) if wraps() => Some(4),
        _ => None,
    }
}

/// The chain that starts from zero and leads only into an addition, last instruction first.
fn chain<'m>(add: Value<'m>, mut link: Value<'m>) -> Option<Vec<Value<'m>>> {
    let mut links = Vec::new();
    while link.as_int() != Some(0) {
        let position = sum_operand(link).filter(|_| link.block() == add.block() && link.users().nth(1).is_none())?;
        links.push(link);
        link = link.operand(position);
    }
    Some(links).filter(|links| !links.is_empty())
}

pub fn take_in_additions(function: Function) {
    for add in function.instructions().filter(|found| found.is(Opcode::Add)).collect::<Vec<_>>() {
        let split = |side: u32| Some((chain(add, add.operand(side))?, add.operand(1 - side)));
        let Some((links, other)) = split(1).or_else(|| split(0)) else { continue };
        // The other term may be computed after the chain, and may be poison, so the links also lose their `noundef`.
        links.iter().rev().for_each(|link| link.speculate_before(add));
        let first = links[links.len() - 1];
        first.set_operand(sum_operand(first).expect("it is a link"), other);
        add.replace_uses_with(links[0]);
        add.erase();
    }
}

//! How each operation on an odd-width scalar runs in a wider container. Plain data, so that `verify` can check it.
//!
//! A [`Rule`] claims this, for every width in [`is_odd`]: if each operand sits in its container as the rule's
//! [`Form`] says, and the narrow operation is defined, is not poison and keeps the rule's [`Promise`], then the *same*
//! operation on the containers, with no flags, is defined and holds the narrow result in the rule's result form.

use crate::lane::container;

/// Whether scalars of this width are widened.
pub fn is_odd(width: u32) -> bool {
    (2..64).contains(&width) && container(width) != width
}

/// Where a scalar's bits `vvvv` sit in its container, and what the spare bits hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Form {
    /// `????vvvv`
    Any,
    /// `0000vvvv`
    Zero,
    /// `ssssvvvv`, where `s` is the top bit of the scalar.
    Sign,
    /// `1111vvvv`
    Ones,
    /// `vvvv????`
    Top,
    /// `vvvv0000`
    TopZero,
    /// `vvvv1111`
    TopOnes,
}

impl Form {
    /// The container that holds the low `width` bits of `value` in this form, with any free bits taken from `noise`.
    pub fn place(self, value: u64, width: u32, noise: u64) -> u64 {
        let spare = container(width) - width;
        let (value, spare_ones) = (value & ((1 << width) - 1), (1 << spare) - 1);
        let fill = match self {
            Form::Any | Form::Top => noise & spare_ones,
            Form::Zero | Form::TopZero => 0,
            Form::Ones | Form::TopOnes => spare_ones,
            Form::Sign => spare_ones * (value >> (width - 1)),
        };
        if self.is_top() { value << spare | fill } else { fill << width | value }
    }

    pub fn is_top(self) -> bool {
        matches!(self, Form::Top | Form::TopZero | Form::TopOnes)
    }
}

/// A flag that the narrow instruction must carry for a rule to apply.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Promise {
    /// `nuw`: the exact result of the unsigned operands fits.
    NoUnsignedWrap,
    /// `nsw`: the exact result of the signed operands fits.
    NoSignedWrap,
}

/// One way to run some operations in containers.
#[derive(Clone, Copy, Debug)]
pub struct Rule {
    /// As IR spells them: `add`, `icmp slt`, or an intrinsic without its `llvm.`. The wide `abs`, `ctlz` and `cttz`
    /// are the forms that never make poison.
    pub operations: &'static [&'static str],
    pub promise: Option<Promise>,
    pub operands: &'static [Form],
    /// `None` where the result is a comparison's `i1`.
    pub result: Option<Form>,
}

const fn rule(operations: &'static [&'static str], operands: &'static [Form], result: Form) -> Rule {
    Rule { operations, promise: None, operands, result: Some(result) }
}

const fn comparison(operations: &'static [&'static str], operands: &'static [Form]) -> Rule {
    Rule { operations, promise: None, operands, result: None }
}

impl Rule {
    const fn given(self, promise: Promise) -> Rule {
        Rule { promise: Some(promise), ..self }
    }
}

/// The rule that needs the fewest new extensions wins, and among those the first.
pub const RULES: &[Rule] = {
    use {Form::*, Promise::*};
    const UNSIGNED_ORDER: &[&str] = &["icmp eq", "icmp ne", "icmp ult", "icmp ule", "icmp ugt", "icmp uge"];
    const SIGNED_ORDER: &[&str] = &["icmp slt", "icmp sle", "icmp sgt", "icmp sge"];
    &[
        // Carries only travel upward, so spare bits never reach the result.
        rule(&["add", "sub", "mul"], &[Zero, Zero], Zero).given(NoUnsignedWrap),
        rule(&["add", "sub", "mul"], &[Sign, Sign], Sign).given(NoSignedWrap),
        rule(&["add", "sub", "mul"], &[Any, Any], Any),
        rule(&["and"], &[Zero, Any], Zero),
        rule(&["and"], &[Any, Zero], Zero),
        rule(&["or", "xor"], &[Zero, Zero], Zero),
        rule(&["and", "or", "xor"], &[Sign, Sign], Sign),
        rule(&["and", "or", "xor"], &[Any, Any], Any),
        // An amount below the width has a clear top bit, so either extension of it serves.
        rule(&["shl"], &[Zero, Zero], Zero).given(NoUnsignedWrap),
        rule(&["shl"], &[Sign, Zero], Sign).given(NoSignedWrap),
        rule(&["shl"], &[Any, Zero], Any),
        rule(&["shl"], &[Any, Sign], Any),
        rule(&["lshr"], &[Zero, Zero], Zero),
        rule(&["lshr"], &[Zero, Sign], Zero),
        rule(&["ashr"], &[Sign, Zero], Sign),
        rule(&["ashr"], &[Sign, Sign], Sign),
        rule(&["udiv", "urem", "umin", "umax", "usub.sat"], &[Zero, Zero], Zero),
        rule(&["sdiv", "srem", "smin", "smax"], &[Sign, Sign], Sign),
        // Sign extension keeps unsigned order too.
        rule(&["umin", "umax"], &[Sign, Sign], Sign),
        comparison(UNSIGNED_ORDER, &[Zero, Zero]),
        comparison(UNSIGNED_ORDER, &[Sign, Sign]),
        comparison(SIGNED_ORDER, &[Sign, Sign]),
        // At the top of its container, a scalar overflows exactly when the container does.
        rule(&["uadd.sat", "sadd.sat", "ssub.sat"], &[TopZero, TopZero], Top),
        rule(&["ushl.sat", "sshl.sat"], &[TopZero, Zero], Top),
        // The magnitude of the least value has only its top bit set, which is no sign extension.
        rule(&["abs"], &[Sign], Zero),
        // Spare ones stop a count of zeros at the width.
        rule(&["ctlz"], &[TopOnes], Zero),
        rule(&["cttz"], &[Ones], Zero),
        rule(&["ctpop"], &[Zero], Zero),
        rule(&["bitreverse"], &[Any], Top),
    ]
};

/// The rules for one operation, in order of preference.
pub fn rules_for(operation: &str) -> impl Iterator<Item = &'static Rule> {
    RULES.iter().filter(move |rule| rule.operations.contains(&operation))
}

#[cfg(test)]
mod tests {
    use super::{Form::*, *};

    #[test]
    fn forms_are_as_drawn() {
        let placed = [Any, Zero, Sign, Ones, Top, TopZero, TopOnes].map(|form| form.place(0xC, 4, 0x55));
        assert_eq!(placed, [0x5C, 0x0C, 0xFC, 0xFC, 0xC5, 0xC0, 0xCF]);
        assert_eq!(Sign.place(0x4, 4, 0), 0x04);
        assert_eq!(Sign.place(1 << 62, 63, 0), 0b11 << 62);
    }

    #[test]
    fn only_widths_without_a_machine_type_are_odd() {
        let even: Vec<u32> = (1..=65).filter(|&width| !is_odd(width)).collect();
        assert_eq!(even, [1, 8, 16, 32, 64, 65]);
    }
}

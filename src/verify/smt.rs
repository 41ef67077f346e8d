//! The lane-wise operations in SMT-LIB's theory of bit vectors. A test holds this to [`Op::evaluate`].

use crate::lane::{Op, Predicate, Signedness, ones};

pub fn number(value: u64, width: u32) -> String {
    format!("(_ bv{} {width})", value & ones(width))
}

/// `count` bits of a term, from bit `first` up.
pub fn extract(term: &str, first: u32, count: u32) -> String {
    format!("((_ extract {} {first}) {term})", first + count - 1)
}

pub fn extend(term: &str, by: u32, signedness: Signedness) -> String {
    format!("((_ {}_extend {by}) {term})", if signedness == Signedness::Signed { "sign" } else { "zero" })
}

pub fn is_set(term: &str, bit: u32) -> String {
    format!("(= {} #b1)", extract(term, bit, 1))
}

/// Joins terms, the least significant first.
pub fn join(terms: impl Iterator<Item = String>) -> String {
    terms.reduce(|low, high| format!("(concat {high} {low})")).expect("a number has bits")
}

/// The result of `op` wherever it is [`defined`].
pub fn apply(op: Op, width: u32, operands: &[String]) -> String {
    let operand = |index: usize| operands.get(index).map_or("", String::as_str);
    let (a, b, c, signedness) = (operand(0), operand(1), operand(2), op.signedness());
    let call = |function: &str| format!("({function} {a} {b})");
    let (less, number) =
        (if signedness == Signedness::Signed { "bvslt" } else { "bvult" }, |value| number(value, width));
    // Exact results have room in twice the width, and one bit more for a sign.
    let wide = |term: &str| extend(term, width + 1, signedness);
    let exact = |function: &str| format!("({function} {} {})", wide(a), wide(b));
    let clamp = |exact: String| {
        let (least, greatest) = signedness.limits(width);
        let (least, greatest, low) = (number(least as u64), number(greatest as u64), extract("exact", 0, width));
        let clamped =
            format!("(ite (= exact {}) {low} (ite {} {least} {greatest}))", wide(&low), is_set("exact", 2 * width));
        format!("(let ((exact {exact})) {clamped})")
    };
    let first_set = |order: &dyn Fn(u32) -> u32| {
        let test =
            |later: String, zeros: u32| format!("(ite {} {} {later})", is_set(a, order(zeros)), number(zeros.into()));
        (0..width).rev().fold(number(width.into()), test)
    };
    let turn = || extend(&format!("(bvurem {c} {})", number(width.into())), width, signedness);

    match op {
        Op::And | Op::Or | Op::Xor | Op::Add | Op::Sub | Op::Mul => call(&format!("bv{}", op.name())),
        Op::UDiv | Op::SDiv | Op::URem | Op::SRem | Op::Shl | Op::LShr | Op::AShr => call(&format!("bv{}", op.name())),
        Op::Compare(Predicate::Eq) => call("bvcomp"),
        Op::Compare(Predicate::Ne) => format!("(bvnot {})", call("bvcomp")),
        Op::Compare(predicate) => format!("(ite {} #b1 #b0)", call(&format!("bv{predicate:?}").to_lowercase())),
        Op::Select => format!("(ite {} {b} {c})", is_set(a, 0)),
        Op::UMin | Op::SMin => format!("(ite {} {a} {b})", call(less)),
        Op::UMax | Op::SMax => format!("(ite {} {b} {a})", call(less)),
        Op::Abs => format!("(ite {} (bvneg {a}) {a})", is_set(a, width - 1)),
        Op::UAddSat | Op::SAddSat => clamp(exact("bvadd")),
        Op::USubSat | Op::SSubSat => clamp(exact("bvsub")),
        Op::UShlSat | Op::SShlSat => clamp(exact("bvshl")),
        Op::Ctpop => {
            // Seven bits hold any count, so that the counts of a scalar and of its container are the same term.
            let bits: Vec<_> = (0..width).map(|bit| extend(&extract(a, bit, 1), 6, signedness)).collect();
            extract(&extend(&format!("(bvadd #b0000000 {})", bits.join(" ")), width, signedness), 0, width)
        }
        Op::Ctlz => first_set(&|zeros| width - 1 - zeros),
        Op::Cttz => first_set(&|zeros| zeros),
        Op::BitReverse => join((0..width).rev().map(|bit| extract(a, bit, 1))),
        Op::Fshl => extract(&format!("(bvshl {} {})", call("concat"), turn()), width, width),
        Op::Fshr => extract(&format!("(bvlshr {} {})", call("concat"), turn()), 0, width),
        Op::AverageDown => extract(&exact("bvadd"), 1, width),
        Op::AverageUp => extract(&format!("(bvadd {} {})", exact("bvadd"), wide(&number(1))), 1, width),
        Op::Distance => format!("(ite {} (bvsub {b} {a}) (bvsub {a} {b}))", call(less)),
    }
}

/// Whether `op` is neither poison nor undefined.
pub fn defined(op: Op, width: u32, operands: &[String]) -> String {
    let is = |index: usize, value: u64| format!("(= {} {})", operands[index], number(value, width));
    match op {
        Op::Shl | Op::LShr | Op::AShr | Op::UShlSat | Op::SShlSat => {
            format!("(bvult {} {})", operands[1], number(width.into(), width))
        }
        Op::UDiv | Op::URem => format!("(not {})", is(1, 0)),
        Op::SDiv | Op::SRem => format!("(not (or {} (and {} {})))", is(1, 0), is(0, 1 << (width - 1)), is(1, u64::MAX)),
        _ => "true".to_owned(),
    }
}

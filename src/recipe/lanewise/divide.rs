//! Division of packed fields. It uses no divide instruction, so padding and poison cannot make it trap.

use crate::{
    lane::{Op, Predicate, Signedness},
    recipe::{
        Fill,
        carrier::{Special, Word},
        context::TaskContext,
        fields::Fields,
        need,
    },
    target::Capability,
};

/// Long division, one bit of each quotient at a time.
pub fn unsigned<'g>(f: Fields<'g>, op: Op, x: &[Word<'g>]) -> Option<Word<'g>> {
    need(f.width <= 8)?;
    let (mut quotient, mut remainder, divisor) = (f.all(0), x[0], x[1]);
    for bit in (0..f.width).rev() {
        let too_small = f.test(Predicate::Ult, f.shift(Op::LShr, remainder, bit), divisor);
        // Where the divisor goes in, its shifted copy fits the field and is no more than the remainder.
        remainder = remainder - f.up(divisor & !too_small, bit);
        quotient = quotient | (f.all(1 << bit) & !too_small);
    }
    Some(if op == Op::UDiv { quotient } else { remainder })
}

/// Divides the magnitudes, and gives the result its sign.
pub fn signed<'g>(f: Fields<'g>, op: Op, x: &[Word<'g>]) -> Option<Word<'g>> {
    by_magnitudes(f, op, x, |unsigned, magnitudes| f.try_apply(unsigned, &magnitudes))
}

fn by_magnitudes<'g>(
    f: Fields<'g>,
    op: Op,
    x: &[Word<'g>],
    divide: impl Fn(Op, [Word<'g>; 2]) -> Option<Word<'g>>,
) -> Option<Word<'g>> {
    let (unsigned, sign) = if op == Op::SDiv { (Op::UDiv, x[0] ^ x[1]) } else { (Op::URem, x[0]) };
    let magnitude = divide(unsigned, [f.apply(Op::Abs, &x[..1]), f.apply(Op::Abs, &x[1..])])?;
    let negative = f.signs(sign);
    Some(f.apply(Op::Sub, &[magnitude ^ negative, negative]))
}

/// Any division of nibbles or less, each in an element of its own, from one that gives a quotient and a remainder.
fn with_room<'g>(
    cx: &TaskContext<'_, 'g>,
    op: Op,
    divide: impl Fn(Fields<'g>, Word<'g>, Word<'g>) -> [Word<'g>; 2],
) -> Option<Word<'g>> {
    let (f, fill) = (cx.fields()?, Fill::from(op.signedness()));
    need(f.is_native() && cx.width(0) <= 4 && cx.accepts(fill))?;
    let x = [0, 1].map(|index| cx.word(index, fill).by(f.width));
    let unsigned = |op: Op, [a, b]: [Word<'g>; 2]| Some(divide(f, a, b)[usize::from(op == Op::URem)]);
    match op.signedness() {
        Signedness::Unsigned => unsigned(op, x),
        Signedness::Signed => by_magnitudes(f, op, &x, unsigned),
    }
}

/// Long division in which the shifted divisor always fits, and is never negative.
pub fn long_with_room<'g>(cx: &TaskContext<'_, 'g>, op: Op) -> Option<Word<'g>> {
    with_room(cx, op, |f, dividend, divisor| {
        (0..cx.width(0)).rev().fold([f.all(0), dividend], |[quotient, remainder], bit| {
            let multiple = f.shift(Op::Shl, divisor, bit);
            let too_small = f.test(Predicate::Slt, remainder, multiple);
            [quotient | (f.all(1 << bit) & !too_small), f.apply(Op::Sub, &[remainder, multiple & !too_small])]
        })
    })
}

/// `a / b` is `(a + 1) * (255 / b) >> 8` for nibbles: the product falls short of `(a + 1) / b` by at most `1 / b`.
pub fn by_reciprocal<'g>(cx: &TaskContext<'_, 'g>, op: Op) -> Option<Word<'g>> {
    need(cx.stride() >= 16 && cx.kind().is_vector && cx.has(Capability::Lookup))?;
    // The upper bytes of a field look up zero.
    let reciprocals = std::array::from_fn(|divisor| 255_u8.checked_div(divisor as u8).unwrap_or(0));
    with_room(cx, op, |f, dividend, divisor| {
        let reciprocal = f.keep_low(divisor, 4).special(Special::Lookup(reciprocals), &[]);
        let quotient = ((dividend.by(16) + f.all(1)) * reciprocal) >> 8;
        [quotient, dividend.by(16) - quotient * divisor]
    })
}

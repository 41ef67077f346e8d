//! Division of packed fields. It uses no divide instruction, so padding and poison cannot make it trap.

use crate::{
    lane::{Op, Predicate},
    recipe::{carrier::Word, fields::Fields, need},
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
    let (unsigned, sign) = if op == Op::SDiv { (Op::UDiv, x[0] ^ x[1]) } else { (Op::URem, x[0]) };
    let magnitude = f.try_apply(unsigned, &[f.apply(Op::Abs, &x[..1]), f.apply(Op::Abs, &x[1..])])?;
    let negative = f.signs(sign);
    Some(f.apply(Op::Sub, &[magnitude ^ negative, negative]))
}

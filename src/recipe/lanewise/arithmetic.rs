//! Sums, products and means of packed fields.

use crate::{
    lane::{Op, ones},
    recipe::{Fill, carrier::Word, fields::Fields, need},
};

/// Adds below each field's top bit, so no carry leaves the field, then adds the top bits without carry.
pub fn add<'g>(f: Fields<'g>, a: Word<'g>, b: Word<'g>) -> Word<'g> {
    let low_sum = (a & f.below_top()) + (b & f.below_top());
    low_sum ^ ((a ^ b) & f.top())
}

/// Lends each field its top bit, so no borrow leaves the field, then corrects the top bits.
pub fn sub<'g>(f: Fields<'g>, a: Word<'g>, b: Word<'g>) -> Word<'g> {
    if f.width == 1 {
        return a ^ b;
    }
    let low_difference = (a | f.top()) - (b & f.below_top());
    low_difference ^ (!(a ^ b) & f.top())
}

/// Adds or subtracts whole bytes, then takes back the one carry or borrow that crossed between the nibbles.
pub fn nibble_sum<'g>(f: Fields<'g>, op: Op, x: &[Word<'g>]) -> Option<Word<'g>> {
    need(f.shares_bytes() && f.width == 4)?;
    let (a, b) = (x[0].by(8), x[1]);
    let whole = a.each(op, &[b]);
    let crossed = (a ^ b ^ whole) & a.splat(8, 0x10);
    Some(if op == Op::Add { whole - crossed } else { whole + crossed })
}

/// Long multiplication: one shifted copy of `a` for each bit of `b`.
pub fn mul<'g>(f: Fields<'g>, _: Op, x: &[Word<'g>]) -> Option<Word<'g>> {
    need(!f.is_native())?;
    let (a, b) = (x[0], x[1]);
    let partial = |bit: u32| f.shift(Op::Shl, a, bit) & f.spread(f.down(b, bit), Fill::Low);
    Some((1..f.width).fold(partial(0), |sum, bit| f.apply(Op::Add, &[sum, partial(bit)])))
}

/// Long multiplication of nibbles with one add. Multiplying `b`'s bit by ones masks just the bits that stay in the field.
pub fn mul_by_masks<'g>(f: Fields<'g>, _: Op, x: &[Word<'g>]) -> Option<Word<'g>> {
    need(f.width == 4 && !f.kind.is_vector)?;
    let partial = |bit: u32| f.up(x[0], bit) & f.times(x[1] & f.all(1 << bit), ones(4 - bit));
    let low = add(f, partial(0), partial(1));
    // The third copy has two bits, so its only carry goes to the top one.
    let carry = f.up(low & partial(2) & f.all(4), 1);
    Some(low ^ partial(2) ^ carry ^ partial(3))
}

/// One native multiply for each place that a field has in an element. A product's low bits ignore what lies above.
pub fn mul_by_place<'g>(f: Fields<'g>, _: Op, x: &[Word<'g>]) -> Option<Word<'g>> {
    let (a, b, element) = (x[0], x[1], f.element());
    need(f.kind.is_vector && f.width > 1 && f.width < element)?;
    (0..element).step_by(f.width as usize).fold(None, |product, place| {
        let field = a.splat(element, ones(f.width) << place);
        let here = if place == 0 { a } else { a & field } * f.down(b, place);
        Some(product.map_or(here & field, |lower| lower | (here & field)))
    })
}

/// Multiplies every other field at once, since each then has room to overflow.
pub fn mul_by_constant<'g>(f: Fields<'g>, _: Op, x: &[Word<'g>]) -> Option<Word<'g>> {
    let factor = x[1].as_splat(f.width)?;
    need(!f.kind.is_vector || f.width < f.element())?;
    let even = x[0].graph.fields(f.kind, f.width, |field| if field % 2 == 0 { ones(f.width) } else { 0 });
    Some(even.blend(f.times(x[0] & even, factor), f.times(x[0] & !even, factor)))
}

/// The shared bits, and half of those that differ.
pub fn average_down<'g>(f: Fields<'g>, a: Word<'g>, b: Word<'g>) -> Word<'g> {
    (a & b) + (f.down(a ^ b, 1) & f.below_top())
}

pub fn average_up<'g>(f: Fields<'g>, a: Word<'g>, b: Word<'g>) -> Word<'g> {
    (a | b) - (f.down(a ^ b, 1) & f.below_top())
}

/// The larger less the smaller, which never borrows.
pub fn distance<'g>(f: Fields<'g>, a: Word<'g>, b: Word<'g>) -> Word<'g> {
    let larger = f.apply(Op::UMax, &[a, b]);
    larger - (larger ^ a ^ b)
}

/// Complementing a negative field clears its top bit, so adding one cannot carry out of it.
pub fn abs<'g>(f: Fields<'g>, a: Word<'g>) -> Word<'g> {
    let negative = f.signs(a);
    (a ^ negative) + (negative & f.bottom())
}

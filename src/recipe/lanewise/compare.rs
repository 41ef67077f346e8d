//! Comparing packed fields, and choosing between them.

use crate::{
    lane::{Op, Predicate},
    recipe::{carrier::Word, fields::Fields, need},
};

/// An order as a strict less-than: its operands, and whether its answer is to be complemented.
pub fn as_less<'g>(predicate: Predicate, a: Word<'g>, b: Word<'g>) -> Option<(Word<'g>, Word<'g>, bool)> {
    match predicate.signed() {
        Predicate::Slt => Some((a, b, false)),
        Predicate::Sgt => Some((b, a, false)),
        Predicate::Sge => Some((a, b, true)),
        Predicate::Sle => Some((b, a, true)),
        _ => None,
    }
}

pub fn complement_if(is_wanted: bool, mask: Word) -> Word {
    if is_wanted { !mask } else { mask }
}

/// Any difference below the top bit carries into it.
pub fn differ<'g>(f: Fields<'g>, predicate: Predicate, a: Word<'g>, b: Word<'g>) -> Option<Word<'g>> {
    need(matches!(predicate, Predicate::Eq | Predicate::Ne))?;
    let different = a ^ b;
    Some(complement_if(predicate == Predicate::Eq, ((different & f.below_top()) + f.below_top()) | different))
}

/// Gathers the differences of each field in its bottom bit.
pub fn differ_low<'g>(f: Fields<'g>, predicate: Predicate, a: Word<'g>, b: Word<'g>) -> Option<Word<'g>> {
    need(matches!(predicate, Predicate::Eq | Predicate::Ne) && matches!(f.width, 1 | 2 | 4))?;
    let different = (0..f.width.ilog2()).fold(a ^ b, |bits, step| bits | f.down(bits, 1 << step));
    Some(complement_if(predicate == Predicate::Eq, different))
}

/// `a < b` just where `!a + b` carries, and the mean of the two has that carry as its top bit.
pub fn order<'g>(f: Fields<'g>, predicate: Predicate, a: Word<'g>, b: Word<'g>) -> Option<Word<'g>> {
    let (a, b, is_inverted) = as_less(predicate, a, b)?;
    let below = (!a & b) + (!f.down(a ^ b, 1) & f.below_top());
    // Unlike signs reverse the unsigned order.
    Some(complement_if(is_inverted, if predicate.is_signed() { below ^ (a ^ b) } else { below }))
}

/// Half of `a - b` is half their xor less the bits that `b` alone has. It borrows a lent top bit just where `a < b`.
pub fn order_by_difference<'g>(f: Fields<'g>, predicate: Predicate, a: Word<'g>, b: Word<'g>) -> Option<Word<'g>> {
    let (a, b, is_inverted) = as_less(predicate, a, b)?;
    let at_least = (f.down(a ^ b, 1) | f.top()) - (!a & b);
    Some(complement_if(!is_inverted, if predicate.is_signed() { at_least ^ (a ^ b) } else { at_least }))
}

/// Adds enough to the low bits that they carry into the top bit just when they reach the bound's.
pub fn order_by_constant<'g>(f: Fields<'g>, predicate: Predicate, a: Word<'g>, b: Word<'g>) -> Option<Word<'g>> {
    let (left, _, is_inverted) = as_less(predicate, a, b)?;
    let constant = b.as_splat(f.width)? ^ if predicate.is_signed() { f.top_bit() } else { 0 };
    // The least value above the constant, for `constant < a`.
    let is_swapped = left.id != a.id;
    let bound = u128::from(constant) + u128::from(is_swapped);
    let (half, top) = (u128::from(f.top_bit()), complement_if(predicate.is_signed(), a));
    let reaches = |low_bound: u128| (a & f.below_top()) + f.all((half - low_bound) as u64);
    let at_least = if bound <= half { reaches(bound) | top } else { reaches(bound - half) & top };
    Some(complement_if(is_inverted == is_swapped, at_least))
}

pub fn min_or_max<'g>(f: Fields<'g>, op: Op, x: &[Word<'g>]) -> Option<Word<'g>> {
    let (a, b) = (x[0], x[1]);
    let less = f.test(if matches!(op, Op::SMin | Op::SMax) { Predicate::Slt } else { Predicate::Ult }, a, b);
    let exchange = (a ^ b) & less;
    Some(exchange ^ if matches!(op, Op::UMin | Op::SMin) { b } else { a })
}

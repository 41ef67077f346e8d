//! Local rewrites, applied as nodes are added.
//!
//! Recipes are written for the general case and lean on these for the special ones: constant operands, one-bit
//! fields, and masks that clear what is zero already.

use smallvec::SmallVec;

use super::{
    Code, Graph, Special, Word, WordType,
    known::{map_elements, parts, repeat},
};
use crate::{
    lane::{Op, Predicate, ones},
    target::{Capability, Isa},
};

/// How far below a mask to look for masks that it makes needless. A bound keeps the time linear.
const MASK_SEARCH_DEPTH: u32 = 3;
/// How far below an index to look for an xor: through a mask, a shift and a shuffle.
const FLIP_SEARCH_DEPTH: u32 = 4;

/// A simpler word with the bits of this operation, if there is one.
pub fn simplify<'g>(graph: &'g Graph, code: &Code, operands: &[Word<'g>], kind: WordType) -> Option<Word<'g>> {
    if let Some(folded) = fold(graph, code, operands, kind) {
        return Some(folded);
    }
    let commutes = matches!(code, Code::And | Code::Or | Code::Xor | Code::Each { op: Op::Add | Op::Mul, .. });
    if commutes && operands[0].as_constant().is_some() && operands[1].as_constant().is_none() {
        return Some(graph.add(code.clone(), &[operands[1], operands[0]], kind));
    }
    match (code, operands) {
        (Code::And, &[a, b]) => and(a, b),
        (Code::Or, &[a, b]) => or(a, b),
        (Code::Xor, &[a, b]) => xor(a, b),
        (Code::Blend, &[mask, yes, no]) => blend(mask, yes, no),
        (&Code::Select { element }, &[mask, yes, no]) => select(mask.by(element), yes, no),
        (&Code::Each { op, element }, &[a, b]) => arithmetic(op, a.by(element), b.by(element)),
        (&Code::Shuffle { element, ref mask }, &[a, b]) => shuffle(a.by(element), b, mask, kind),
        (&Code::Resize { from, to, .. }, &[a]) if from == to => Some(a),
        (&Code::Extract { element, index }, &[a]) => extract(a.by(element), index),
        (&Code::Special(Special::Lookup(table)), &[index]) => lookup(table, index),
        (&Code::Special(Special::Affine { columns, offset }), &[word]) => affine(columns, offset, word),
        _ => None,
    }
}

fn fold<'g>(graph: &'g Graph, code: &Code, operands: &[Word<'g>], kind: WordType) -> Option<Word<'g>> {
    let constants: SmallVec<[_; 3]> = operands.iter().map(|word| word.as_constant()).collect::<Option<_>>()?;
    let constants: SmallVec<[&[u8]; 3]> = constants.iter().map(|bytes| &**bytes).collect();
    Some(graph.constant(kind, &code.evaluate(&constants, kind)?))
}

fn is_ones(word: Word) -> bool {
    word.as_splat(8) == Some(0xFF)
}

/// The operands of `word`, if it is `code` with a constant on the right.
fn with_constant<'g>(word: Word<'g>, code: &Code) -> Option<(Word<'g>, Word<'g>)> {
    (word.code() == *code && word.operand(1).as_constant().is_some()).then(|| (word.operand(0), word.operand(1)))
}

/// The word that this is the complement of.
fn complemented(word: Word) -> Option<Word> {
    with_constant(word, &Code::Xor).filter(|&(_, constant)| is_ones(constant)).map(|(inner, _)| inner)
}

/// Whether `mask` is a constant with a one at each of these bits.
fn covers(mask: Word, bits: u64) -> bool {
    mask.as_constant().is_some_and(|bytes| parts(&bytes).all(|part| bits & ones(mask.kind.bits) & !part == 0))
}

/// `word` without the masks that change none of its `wanted` bits.
fn unmasked(word: Word, wanted: u64, depth: u32) -> Word {
    match word.code() {
        _ if depth == 0 => word,
        Code::And if covers(word.operand(1), wanted & word.operand(0).possible_ones()) => {
            unmasked(word.operand(0), wanted, depth - 1)
        }
        Code::Or | Code::Xor if word.operand(1).possible_ones() & wanted == 0 => {
            unmasked(word.operand(0), wanted, depth - 1)
        }
        Code::Or | Code::Xor if word.operand(0).possible_ones() & wanted == 0 => {
            unmasked(word.operand(1), wanted, depth - 1)
        }
        Code::Each { op: op @ (Op::Shl | Op::LShr), element } => {
            let Some(amount) = word.operand(1).as_splat(element) else { return word };
            let before =
                map_elements(wanted, 0, element, |bits, _| if op == Op::Shl { bits >> amount } else { bits << amount });
            let inner = unmasked(word.operand(0), before, depth - 1);
            if inner.id == word.operand(0).id { word } else { inner.by(element).each(op, &[word.operand(1)]) }
        }
        _ => word,
    }
}

fn and<'g>(a: Word<'g>, b: Word<'g>) -> Option<Word<'g>> {
    if a.possible_ones() & b.possible_ones() == 0 {
        return Some(a.splat(8, 0));
    }
    if a.id == b.id || covers(b, a.possible_ones()) {
        return Some(a);
    }
    b.as_constant()?;
    if let Some((inner, mask)) = with_constant(a, &Code::And) {
        return Some(inner & (mask & b));
    }
    // Flips move outward, where they meet and cancel.
    if let Some((inner, flip)) = with_constant(a, &Code::Xor).filter(|&(_, flip)| !covers(flip, b.possible_ones())) {
        return Some((inner & b) ^ (flip & b));
    }
    let plainer = unmasked(a, b.possible_ones(), MASK_SEARCH_DEPTH);
    if plainer.id != a.id {
        return Some(plainer & b);
    }
    map_table(a, b, |entry, mask| entry & mask).or_else(|| where_bit_is_set(a, b))
}

/// A constant under the mask of a bit test in each byte. The tested bit is itself a sign to multiply the constant by.
fn where_bit_is_set<'g>(mask: Word<'g>, constant: Word<'g>) -> Option<Word<'g>> {
    let graph = mask.graph;
    // With mask registers, the test and a masked move are as short.
    let pays = graph.supports(Special::ApplySign, mask.kind) && !graph.target.has(Capability::MaskRegisters);
    if !pays || mask.code() != (Code::Compare { predicate: Predicate::Eq, element: 8 }) {
        return None;
    }
    let (tested, bit) = (mask.operand(0), mask.operand(1));
    with_constant(tested, &Code::And).filter(|(_, kept)| kept.id == bit.id)?;
    bit.as_constant().filter(|bytes| bytes.iter().all(|byte| byte.is_power_of_two()))?;
    let result = constant.special(Special::ApplySign, &[bit]).special(Special::ApplySign, &[tested]);
    result.mark_possible_ones(64, constant.possible_ones());
    Some(result)
}

fn or<'g>(a: Word<'g>, b: Word<'g>) -> Option<Word<'g>> {
    match () {
        () if a.id == b.id || b.is_zero() => Some(a),
        () if a.is_zero() || covers(b, a.possible_ones()) => Some(b),
        () => match (with_constant(a, &Code::And), with_constant(b, &Code::And)) {
            (Some((x, one)), Some((y, other))) if x.id == y.id => Some(x & (one | other)),
            _ => map_table(a, b, |entry, mask| entry | mask),
        },
    }
}

fn xor<'g>(a: Word<'g>, b: Word<'g>) -> Option<Word<'g>> {
    match () {
        () if a.id == b.id => Some(a.splat(8, 0)),
        () if b.is_zero() => Some(a),
        () if a.is_zero() => Some(b),
        () => {
            b.as_constant()?;
            match a.code() {
                Code::Xor if a.operand(1).as_constant().is_some() => Some(a.operand(0) ^ (a.operand(1) ^ b)),
                Code::Compare { predicate, element } if is_ones(b) => {
                    Some(a.operand(0).by(element).compare(predicate.inverted(), a.operand(1)))
                }
                // Where two lookups fill different bits, either table can take the whole constant.
                Code::Or if a.operand(0).possible_ones() & a.operand(1).possible_ones() == 0 => {
                    Some(map_table(a.operand(0), b, |entry, mask| entry ^ mask)? ^ a.operand(1))
                }
                _ => map_table(a, b, |entry, mask| entry ^ mask),
            }
        }
    }
}

fn blend<'g>(mask: Word<'g>, yes: Word<'g>, no: Word<'g>) -> Option<Word<'g>> {
    if yes.id == no.id {
        return Some(yes);
    }
    if let Some(inverse) = complemented(mask) {
        return Some(inverse.blend(no, yes));
    }
    if is_ones(yes) {
        return Some(mask | no);
    }
    if is_ones(no) {
        return Some(!mask | yes);
    }
    let is_trivial = mask.is_zero() || is_ones(mask) || yes.is_zero() || no.is_zero();
    let select = if mask.kind.is_vector { Capability::BitSelect } else { Capability::WordBitSelect };
    if is_trivial || !mask.graph.target.has(select) {
        let both_constant = yes.as_constant().is_some() && no.as_constant().is_some();
        // A complement of the mask could become lookups of its own, where the back end would use an and-not.
        let needs_complement = !is_trivial && mask.as_constant().is_none();
        return Some(if both_constant || needs_complement {
            (mask & (yes ^ no)) ^ no
        } else {
            (mask & yes) | (!mask & no)
        });
    }
    mask.as_constant()?;
    let plain_yes = unmasked(yes, mask.possible_ones(), MASK_SEARCH_DEPTH);
    let plain_no = unmasked(no, (!mask).possible_ones(), MASK_SEARCH_DEPTH);
    (plain_yes.id != yes.id || plain_no.id != no.id).then(|| mask.blend(plain_yes, plain_no))
}

fn select<'g>(mask: Word<'g>, yes: Word<'g>, no: Word<'g>) -> Option<Word<'g>> {
    if yes.id == no.id || mask.as_constant().is_some() {
        return Some(mask.shift_right_signed(mask.element - 1).blend(yes, no));
    }
    complemented(mask).map(|inverse| inverse.select(no, yes))
}

fn arithmetic<'g>(op: Op, a: Word<'g>, b: Word<'g>) -> Option<Word<'g>> {
    let element = a.element;
    match (op, b.as_splat(element)) {
        (Op::Add | Op::Sub | Op::Shl | Op::LShr | Op::AShr, _) if b.is_zero() => Some(a),
        (Op::Add, _) if a.is_zero() => Some(b),
        (Op::Mul | Op::Shl | Op::LShr, _) if a.is_zero() => Some(a),
        (Op::Mul, Some(0)) => Some(b),
        (Op::Mul, Some(factor)) if factor.is_power_of_two() => Some(a << factor.ilog2()),
        // Bytes that do not overflow are multiplied two at a time.
        (Op::Mul, Some(factor)) if element == 8 && !a.graph.target.has(Capability::ByteArithmetic) => {
            let fits = a.possible_ones().to_le_bytes().iter().all(|&byte| u64::from(byte) * factor < 256);
            fits.then(|| a.by(16) * a.splat(16, factor))
        }
        (Op::Shl | Op::LShr, Some(amount)) if amount < element.into() => shift(op, a, amount as u32),
        _ => None,
    }
}

/// The word that this one is shifted from, and how far to the left.
fn shifted(word: Word) -> Option<(Word, i32)> {
    let Code::Each { op: op @ (Op::Shl | Op::LShr), element } = word.code() else { return None };
    let amount = word.operand(1).as_splat(element).filter(|_| element == word.element)? as i32;
    Some((word.operand(0), if op == Op::Shl { amount } else { -amount }))
}

fn shift(op: Op, word: Word, amount: u32) -> Option<Word> {
    let (distance, target) = (if op == Op::Shl { amount as i32 } else { -(amount as i32) }, word.graph.target);
    let all = word.splat(8, 0xFF);
    let (inner, mask) = with_constant(word, &Code::And).unwrap_or((word, all));
    match shifted(inner) {
        Some((source, earlier)) if earlier.signum() == distance.signum() && inner.id == word.id => {
            return Some(source.moved(earlier + distance));
        }
        // There and back again only clears bits.
        Some((source, earlier)) if earlier == -distance => {
            return Some(source & (all.moved(earlier) & mask).moved(distance));
        }
        _ => {}
    }
    // A factor that was shifted down as far as its product goes up may as well stay where it was.
    // GPUs multiply the halves of their words directly, and would lose that.
    if distance > 0
        && target.word_bits == 64
        && word.code() == (Code::Each { op: Op::Mul, element: word.element })
        && let Some((factor, _)) = shifted(word.operand(1)).filter(|&(_, earlier)| earlier == -distance)
    {
        return Some(word.operand(0) * (factor & all.moved(distance)));
    }
    let leaves_byte = if op == Op::Shl { !ones(8_u32.saturating_sub(amount)) } else { ones(amount) };
    let stays_in_byte = amount < 8 && word.possible_ones() & repeat(leaves_byte, 8) == 0;
    let entry = |entry: u8, _| if op == Op::Shl { entry << amount } else { entry >> amount };
    stays_in_byte.then(|| map_table(word, all, entry)).flatten().or_else(|| {
        // x86 has no byte shift. The back end would make one just so, but too late for it to merge with masks.
        (word.element == 8 && target.isa == Isa::X86 && distance != 1).then(|| match target.has(Capability::Affine) {
            true => {
                word.special(Special::Affine { columns: std::array::from_fn(|bit| entry(1 << bit, 0)), offset: 0 }, &[])
            }
            false => word.by(16).moved(distance) & all.moved(distance),
        })
    })
}

/// Folds logic with a uniform byte, or a shift within bytes, into the lookup or the affine map before it.
fn map_table<'g>(word: Word<'g>, constant: Word<'g>, combine: impl Fn(u8, u8) -> u8) -> Option<Word<'g>> {
    let Code::Special(special) = word.code() else { return None };
    let byte = constant.as_splat(8)? as u8;
    let mapped = match special {
        Special::Lookup(table) => Special::Lookup(table.map(|entry| combine(entry, byte))),
        Special::LookupLow(table) => Special::LookupLow(table.map(|entry| combine(entry, byte))),
        // Logic with a constant is affine, and so is a shift.
        Special::Affine { columns, offset } => Special::Affine {
            columns: columns.map(|column| combine(column, byte) ^ combine(0, byte)),
            offset: combine(offset, byte),
        },
        _ => return None,
    };
    Some(word.operand(0).special(mapped, &[]))
}

/// Folds an xor of the index, or an earlier lookup, into the table.
fn lookup(table: [u8; 16], index: Word) -> Option<Word> {
    let (entries, index) = match index.code() {
        _ if table == [table[0]; 16] => return Some(index.splat(8, table[0].into())),
        Code::Special(Special::Lookup(first)) if first.iter().all(|&entry| entry < 16) => {
            (first.map(|entry| table[entry as usize]), index.operand(0))
        }
        _ => {
            let (plain, flip) = unflipped(index, FLIP_SEARCH_DEPTH)?;
            let flip = flip.as_splat(8).filter(|&flip| flip < 16)? as usize;
            (std::array::from_fn(|entry| table[entry ^ flip]), plain)
        }
    };
    Some(index.special(Special::Lookup(entries), &[]))
}

/// `word` as the xor of a plainer word and a constant, where that constant went in before masks, shifts and shuffles.
fn unflipped(word: Word, depth: u32) -> Option<(Word, Word)> {
    let code = Some(word.code()).filter(|_| depth > 0)?;
    let constant = match code {
        Code::Xor => return with_constant(word, &code),
        Code::And | Code::Each { op: Op::Shl | Op::LShr, .. } => Some(with_constant(word, &code)?.1),
        Code::Shuffle { .. } if word.operand(0).id == word.operand(1).id => None,
        _ => return None,
    };
    let again = |part| word.graph.add(code.clone(), &[part, constant.unwrap_or(part)], word.kind);
    unflipped(word.operand(0), depth - 1).map(|(plain, flip)| (again(plain), again(flip)))
}

fn shuffle<'g>(a: Word<'g>, b: Word<'g>, mask: &[u16], kind: WordType) -> Option<Word<'g>> {
    let (count, first) = (a.kind.bits / a.element, u32::from(mask[0]));
    let is_slice = mask.iter().zip(first..).all(|(&index, next)| u32::from(index) == next);
    let (source, start) = (if first < count { a } else { b }, first % count);
    if !is_slice || start + mask.len() as u32 > count {
        return None;
    }
    if kind == source.kind { Some(source) } else { source.read_part(start * a.element / 8, kind.bytes(), kind) }
}

fn extract(vector: Word, index: u32) -> Option<Word> {
    let (element, kind) = (vector.element, WordType::scalar(vector.element));
    match vector.code() {
        Code::Insert { element: inserted, index: at } if inserted == element => Some(if at == index {
            vector.operand(1).recast(kind).low_bits(element)
        } else {
            vector.operand(0).extract(index)
        }),
        _ => vector.read_part(index * element / 8, element / 8, kind),
    }
}

/// Folds into an affine map whatever comes before it and is affine in each byte too.
fn affine(columns: [u8; 8], offset: u8, word: Word) -> Option<Word> {
    let linear = |byte: u8| (0..8).filter(|bit| byte >> bit & 1 == 1).fold(0, |image, bit| image ^ columns[bit]);
    let byte = || word.operand(1).as_splat(8).map(|byte| byte as u8);
    let (before, added): ([u8; 8], u8) = match word.code() {
        Code::Special(Special::Affine { columns, offset }) => (columns, offset),
        Code::Xor => (std::array::from_fn(|bit| 1 << bit), byte()?),
        Code::And => (byte().map(|mask| std::array::from_fn(|bit| mask & 1 << bit))?, 0),
        Code::Each { op: op @ (Op::Shl | Op::LShr), element } => {
            let amount = word.operand(1).as_splat(element).filter(|&amount| amount < 8)?;
            let shift = |byte: u8| if op == Op::Shl { byte << amount } else { byte >> amount };
            // The map must ignore the bits that come from the next byte.
            if !(0..8).all(|bit| shift(0xFF) >> bit & 1 == 1 || columns[bit] == 0) {
                return None;
            }
            (std::array::from_fn(|bit| shift(1 << bit)), 0)
        }
        _ => return None,
    };
    Some(word.operand(0).special(Special::Affine { columns: before.map(linear), offset: offset ^ linear(added) }, &[]))
}

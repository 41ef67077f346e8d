//! Any function of few enough bits, as byte lookups or as one affine map.

use super::shift::uniform_amount;
use crate::{
    lane::{Op, Signedness, ones},
    recipe::{
        Fill, Job, Table,
        carrier::{Special, Word},
        context::TaskContext,
        fields::Fields,
        need,
    },
    target::Capability,
};

/// `map` on each byte, if GFNI can do it: each bit of the result must be an xor of the byte's bits, or its complement.
pub fn affine(word: Word, map: impl Fn(u8) -> u8) -> Option<Word> {
    need(word.kind.is_vector && word.graph.target.has(Capability::Affine))?;
    let offset = map(0);
    let columns: [u8; 8] = std::array::from_fn(|bit| map(1 << bit) ^ offset);
    let is_affine =
        (1..=u8::MAX).all(|byte| map(byte) == map(byte & (byte - 1)) ^ columns[byte.trailing_zeros() as usize]);
    is_affine.then(|| word.special(Special::Affine { columns, offset }, &[]))
}

/// The entry for the low nibble of each byte.
pub fn by_low_nibble(word: Word, entry: impl Fn(u8) -> u8) -> Option<Word> {
    let (target, table) = (word.graph.target, std::array::from_fn(|index| entry(index as u8)));
    need(word.kind.is_vector && target.has(Capability::Lookup))?;
    let word = word.by(8);
    Some(match target.has(Capability::BytePermute) {
        true => word.special(Special::LookupLow(table), &[]),
        false => (word & word.splat(8, 0x0F)).special(Special::Lookup(table), &[]),
    })
}

/// The entry for the high nibble of each byte.
pub fn by_high_nibble(word: Word, entry: impl Fn(u8) -> u8) -> Option<Word> {
    let element = if word.graph.target.has(Capability::ByteArithmetic) { 8 } else { 16 };
    by_low_nibble(word.by(element) >> 4, entry)
}

/// `map` on each byte, where each bit of the result depends on one nibble alone.
pub fn by_nibbles(word: Word, map: impl Fn(u8) -> u8) -> Option<Word> {
    affine(word, &map).or_else(|| {
        let from_high = (0..16).fold(0, |changed, nibble| changed | map(nibble << 4) ^ map(0));
        let low = by_low_nibble(word, |nibble| map(nibble) & !from_high)?;
        Some(low | by_high_nibble(word, |nibble| map(nibble << 4) & from_high)?)
    })
}

/// The byte map that applies `map` to each field of `stride` bits.
pub fn each_field(stride: u32, map: impl Fn(u64) -> u64) -> impl Fn(u8) -> u8 {
    move |byte| {
        let field = |offset: u32| (map(u64::from(byte) >> offset & ones(stride)) & ones(stride)) << offset;
        (0..8).step_by(stride as usize).map(field).sum::<u64>() as u8
    }
}

/// What a table or a change of fill does to one field.
fn field_map<'a>(cx: &TaskContext<'a, '_>) -> Option<(Fill, impl Fn(u64) -> u64 + use<'a>)> {
    let (form, width, stride) = (cx.task.form, cx.width(0), cx.stride());
    need(cx.kind().is_vector && stride <= 8 && stride.is_power_of_two())?;
    let (from, entries) = match cx.task.job {
        Job::Lookup(Table::Constant(ref entries)) if width <= 4 => (Fill::Low, Some(entries)),
        Job::Convert(from) => (from.fill, None),
        _ => return None,
    };
    let (offset, result_width) = (if from == Fill::High { stride - width } else { 0 }, cx.shape().width);
    Some((from, move |field: u64| {
        let lane = field >> offset & ones(width);
        form.field(entries.map_or(lane, |entries| entries[lane as usize]), result_width)
    }))
}

/// One lookup for each nibble, or one affine map.
pub fn table<'g>(cx: &TaskContext<'_, 'g>) -> Option<Word<'g>> {
    let (from, map) = field_map(cx)?;
    let (word, map) = (cx.word(0, from), each_field(cx.stride(), map));
    match cx.stride() {
        8 => {
            affine(word, &map).or_else(|| (cx.width(0) <= 4 && from != Fill::High).then(|| by_low_nibble(word, map))?)
        }
        _ => by_nibbles(word, map),
    }
}

/// In integers, a table is a polynomial in the index's bits: the xor of one multiple of each product of them.
pub fn polynomial<'g>(cx: &TaskContext<'_, 'g>) -> Option<Word<'g>> {
    let Job::Lookup(Table::Constant(entries)) = &cx.task.job else { return None };
    let (bits, stride) = (cx.width(0), cx.stride());
    need(!cx.kind().is_vector && bits <= 4 && stride <= 8)?;
    let (f, index) = (cx.fields()?, cx.word(0, Fill::Low));
    let mut weights = entries.iter().map(|&entry| cx.task.form.field(entry, cx.shape().width)).collect::<Vec<_>>();
    let mut products = vec![f.bottom()];
    for bit in 0..bits {
        for set in (0..1 << bits).filter(|set| set >> bit & 1 == 1) {
            weights[set] ^= weights[set ^ 1 << bit];
        }
        products.extend(products.clone().into_iter().map(|product| product & f.down(index, bit)));
    }
    let term = |(product, weight): (Word<'g>, u64)| f.times(product, weight);
    products.into_iter().zip(weights).map(term).reduce(|sum, term| sum ^ term)
}

/// Clean bytes are indices as they stand.
pub fn clean_table<'g>(cx: &TaskContext<'_, 'g>) -> Option<Word<'g>> {
    let (from, map) = field_map(cx)?;
    let is_clean = from == Fill::Zero || matches!(cx.task.job, Job::Lookup(_));
    need(is_clean && cx.stride() == 8 && cx.width(0) <= 4 && cx.has(Capability::Lookup))?;
    Some(cx.word(0, Fill::Zero).special(Special::Lookup(std::array::from_fn(|index| map(index as u64) as u8)), &[]))
}

/// Shifts by a constant only move and copy bits.
pub fn affine_shift<'g>(f: Fields<'g>, op: Op, x: &[Word<'g>]) -> Option<Word<'g>> {
    need(f.width <= 8)?;
    let amount = uniform_amount(f, x[1])?;
    let shift = |field: u64| match op {
        Op::Shl => field << amount,
        Op::LShr => field >> amount,
        _ => (Signedness::Signed.read(field, f.width) >> amount) as u64,
    };
    affine(x[0], each_field(f.width, shift))
}

//! Changing what a field holds beside its lane.

use super::Change;
use crate::{
    lane::{Op, Predicate, ones},
    recipe::{Fill, Words, carrier::Word, fields::Fields, need},
};

/// The fields, and the word in them, of a change of fill alone.
fn in_place<'g>(change: &Change<'_, 'g>) -> Option<(Fields<'g>, Word<'g>)> {
    need(change.from.layout == change.layout())?;
    let f = change.fields()?;
    Some((f, change.source()[0].by(f.element())))
}

/// A clean field is also one that may hold anything.
pub fn forget<'g>(change: &Change<'_, 'g>) -> Option<Words<'g>> {
    need(change.from.layout == change.layout() && change.from.implies(change.fill(), change.width(0)))?;
    Some(change.source())
}

/// Moves a lane to where it is wanted, and clears or fills the rest.
pub fn by_masks<'g>(change: &Change<'_, 'g>) -> Option<Words<'g>> {
    let ((f, word), width) = (in_place(change)?, change.width(0));
    let low = if change.from.fill == Fill::High { f.down(word, f.width - width) } else { word };
    let clean = if change.from.fill == Fill::Zero { word } else { f.keep_low(low, width) };
    Some(vec![match change.fill() {
        Fill::Low => low,
        Fill::Zero => clean,
        Fill::High => f.up(word, f.width - width),
        Fill::Sign if width == 1 => f.times(clean, ones(f.width)),
        // The multiply copies each sign into the bits above it.
        Fill::Sign => clean | f.times(low & f.all(1 << (width - 1)), ones(f.width - width) << 1),
    }])
}

/// Sign extension as a subtraction: flipping the sign bit adds its weight to the value.
pub fn by_subtraction<'g>(change: &Change<'_, 'g>) -> Option<Words<'g>> {
    let ((f, word), width) = (in_place(change)?, change.width(0));
    need(f.is_native() && change.fill() == Fill::Sign && change.from.fill != Fill::High)?;
    let clean = if change.from.fill == Fill::Zero { word } else { f.keep_low(word, width) }.by(f.width);
    let sign = f.all(1 << (width - 1)).by(f.width);
    Some(vec![if width == 1 { f.all(0).by(f.width) - clean } else { (clean ^ sign) - sign }])
}

/// Shifts the lane to the top of its element, and back.
pub fn by_shifts<'g>(change: &Change<'_, 'g>) -> Option<Words<'g>> {
    let (f, word) = in_place(change)?;
    let spare = f.width - change.width(0);
    need(f.is_native() && matches!(change.fill(), Fill::Zero | Fill::Sign))?;
    let at_top = if change.from.fill == Fill::High { word } else { f.up(word, spare) }.by(f.width);
    Some(vec![match change.fill() {
        Fill::Sign if change.width(0) == 1 && f.kind.is_vector => at_top.compare(Predicate::Slt, f.all(0)),
        Fill::Sign => at_top.shift_right_signed(spare),
        _ => at_top.each(Op::LShr, &[f.all(spare.into())]),
    }])
}

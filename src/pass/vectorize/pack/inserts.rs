//! Seeds of `insertelement` chains.

use std::iter::successors;

use super::{FEWEST_SCALARS, MOST_SCALARS, Packer};
use crate::{
    llvm::{Block, Builder, Opcode, Value},
    pass::vectorize::vectors::{constant_lane, count, has_lanes, is_vector, pick},
};

fn is_link(value: Value) -> bool {
    value.is(Opcode::InsertElement) && constant_lane(value).is_some()
}

/// The links of the chain that ends in a vector, from the last one back, but no more than a seed may have.
fn links(last: Value<'_>) -> impl Iterator<Item = Value<'_>> {
    successors(Some(last).filter(|&last| is_link(last)), |link| Some(link.operand(0)).filter(|&next| is_link(next)))
        .take(MOST_SCALARS)
}

impl<'m> Packer<'_, 'm> {
    /// Packs the chain that ends in this instruction, if it is one and that pays.
    pub(super) fn pack_inserts(&mut self, last: Value<'m>) {
        let goes_on = |user: Value<'m>| is_link(user) && user.operand(0) == last;
        if !is_link(last) || !has_lanes(last.ty()) || self.sole_user(last).is_some_and(goes_on) {
            return;
        }
        let length = count(last.ty());
        if length as usize > MOST_SCALARS || !self.spend(length as usize) {
            return;
        }
        let (mut elements, mut rest) = (vec![None; length as usize], last);
        for link in links(last).take_while(|&link| link == last || self.sole_user(link).is_some()) {
            elements[constant_lane(link).expect("a link has a lane") as usize].get_or_insert(link.operand(1));
            rest = link.operand(0);
        }
        let bundle: Vec<Value> = elements.iter().flatten().copied().collect();
        if bundle.len() < FEWEST_SCALARS.min(length.max(2) as usize) {
            return;
        }
        let (packed, inserted) = (self.pack(&bundle, last, 0), bundle.len() as u32);
        let mut numbers = 0..;
        let source = |(lane, element): (u32, &Option<Value>)| {
            if element.is_some() { numbers.next() } else { Some(inserted + lane) }
        };
        let lanes: Vec<Option<u32>> = (0..).zip(&elements).map(source).collect();
        let vector = if inserted == length { packed } else { pick(&Builder::before(last), &[packed, rest], &lanes) };
        self.replace_if(last, vector, false);
    }
}

/// Untangles the lanes of a vector that is changed in place or under conditions. Tells whether anything changed.
///
/// ```text
/// %new = insertelement %old, %x, 3            %was = extractelement %start, 3   ; if no link of %old has lane 3
/// %r   = select i1 %c, %new, %old             %r   = insertelement %old, (select %c, %x, %was), 3
/// ```
pub fn simplify_lane_accesses(block: Block) -> bool {
    let mut replaced = Vec::new();
    for instruction in block.instructions().collect::<Vec<_>>() {
        let simpler = match instruction.opcode() {
            Some(Opcode::Select) => select_within_lane(instruction),
            Some(Opcode::ExtractElement) => extract_past_inserts(instruction),
            _ => None,
        };
        if let Some(simpler) = simpler {
            instruction.replace_uses_with(simpler);
            replaced.push(instruction);
        }
    }
    Value::erase_unused(&replaced);
    !replaced.is_empty()
}

fn select_within_lane(select: Value<'_>) -> Option<Value<'_>> {
    let (condition, arms) = (select.operand(0), [select.operand(1), select.operand(2)]);
    if is_vector(condition.ty()) {
        return None;
    }
    let fits = |insert: &Value| {
        let writes_same = |arm: Value| {
            is_link(arm) && arm.operand(0) == insert.operand(0) && constant_lane(arm) == constant_lane(*insert)
        };
        is_link(*insert) && arms.iter().all(|&arm| arm == insert.operand(0) || writes_same(arm))
    };
    let insert = arms.into_iter().find(fits)?;
    let (builder, old, index) = (Builder::before(select), insert.operand(0), insert.operand(2));
    let [yes, no] = arms.map(|arm| {
        if arm != old {
            return arm.operand(1);
        }
        match writer_of_lane(old, constant_lane(insert)) {
            Ok(link) => link.operand(1),
            Err(start) => builder.extract_element(start, index),
        }
    });
    Some(builder.insert_element(old, builder.select(condition, yes, no), index))
}

fn extract_past_inserts(extract: Value<'_>) -> Option<Value<'_>> {
    let vector =
        Some(extract.operand(0)).filter(|&vector| is_link(vector) && count(vector.ty()) as usize <= MOST_SCALARS)?;
    match writer_of_lane(vector, Some(constant_lane(extract)?)) {
        // A finished vector is packed, and its lanes are best taken from the result.
        Ok(link) => vector.users().take(MOST_SCALARS).any(is_link).then(|| link.operand(1)),
        Err(start) => Some(Builder::before(extract).extract_element(start, extract.operand(1))),
    }
}

/// The last link of a chain that writes a lane, or else a vector from before the chain that has the same lane.
fn writer_of_lane(last: Value<'_>, lane: Option<u32>) -> Result<Value<'_>, Value<'_>> {
    let mut start = last;
    for link in links(last) {
        if constant_lane(link) == lane {
            return Ok(link);
        }
        start = link.operand(0);
    }
    Err(start)
}

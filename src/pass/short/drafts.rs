//! Scalar IR is drafted beside a function's regions, to be priced. In the end each draft takes its region's place, or goes.

use rustc_hash::FxHashSet;

use super::{
    regions::Regions,
    scalarize::{self, Draft},
    stream,
    style::Style,
};
use crate::{
    lane::Packing,
    llvm::{Function, Value},
    pass::{lift, outcome, prepare::points::Points, report::Lowered},
    target::Target,
};

pub struct Drafts<'a, 'm> {
    function: Function<'m>,
    regions: &'a Regions<'m>,
    target: Target,
    /// The instructions from before the first draft.
    old: FxHashSet<Value<'m>>,
    points: Points<'m>,
    /// Each with the number of its region.
    kept: Vec<(usize, Draft<'m>)>,
}

impl<'a, 'm> Drafts<'a, 'm> {
    pub fn new(function: Function<'m>, regions: &'a Regions<'m>, target: Target) -> Self {
        let old = function.instructions().collect();
        Drafts { function, regions, target, old, points: Points::default(), kept: Vec::new() }
    }

    pub fn write(&self, number: usize, style: Style) -> Draft<'m> {
        let is_member = |value| self.regions.numbers.get(&value) == Some(&number);
        scalarize::scalarize(&self.regions.all[number], self.target, style, &self.points, &is_member)
    }

    /// The new instructions that a draft needs, in the order of a walk from its results.
    pub fn needed(&self, draft: &Draft<'m>) -> Vec<Value<'m>> {
        let mut pending: Vec<Value> =
            draft.stores.iter().copied().chain(draft.replacements.iter().map(|&(_, new)| new)).collect();
        let (mut seen, mut found) = (FxHashSet::default(), Vec::new());
        while let Some(value) = pending.pop() {
            if self.is_new(value) && seen.insert(value) {
                found.push(value);
                pending.extend(value.operands());
            }
        }
        found
    }

    fn is_new(&self, value: Value<'m>) -> bool {
        value.is_instruction() && !self.old.contains(&value)
    }

    pub fn keep(&mut self, number: usize, draft: Draft<'m>) {
        self.kept.push((number, draft));
    }

    /// Puts the kept drafts in place of their regions, and tells what they replaced, unless there are none.
    pub fn commit(self) -> Option<Vec<Lowered<'m>>> {
        self.discard_the_rest();
        self.kept.first()?;
        for (_, draft) in self.kept.iter().filter(|(_, draft)| draft.streams) {
            stream::stream(draft, &|value| self.is_new(value));
        }
        let members = self.kept.iter().flat_map(|&(number, _)| &self.regions.all[number].instructions);
        let replaced: Vec<Value> =
            members.filter(|&&(_, operation)| scalarize::is_replaced(operation)).map(|&(old, _)| old).collect();
        let lowered = replaced.iter().filter_map(|&old| describe(old)).collect();
        for &(old, new) in self.kept.iter().flat_map(|(_, draft)| &draft.replacements) {
            old.replace_uses_with(new);
        }
        let is_replaced: FxHashSet<Value> = replaced.iter().copied().collect();
        let operands = replaced.iter().flat_map(|old| old.operands());
        let suspects: Vec<Value> = operands.filter(|operand| !is_replaced.contains(operand)).collect();
        Value::erase_together(&replaced);
        Value::erase_unused(&suspects);
        Some(lowered)
    }

    /// Erases the drafts that lost and the lanes that nothing uses, with the intrinsics that were declared for them.
    fn discard_the_rest(&self) {
        let needed: FxHashSet<Value> = self.kept.iter().flat_map(|(_, draft)| self.needed(draft)).collect();
        let is_spare = |instruction: &Value| !self.old.contains(instruction) && !needed.contains(instruction);
        let spare: Vec<Value> = self.function.instructions().filter(is_spare).collect();
        let callees: FxHashSet<Function> = spare.iter().filter_map(|instruction| instruction.callee()).collect();
        Value::erase_together(&spare);
        callees.into_iter().filter(|callee| callee.value().users().next().is_none()).for_each(Function::erase);
    }
}

/// What the report says of an instruction that became scalar IR, if it made or took a narrow vector.
fn describe(old: Value<'_>) -> Option<Lowered<'_>> {
    let shapes = [old].into_iter().chain(old.operands()).filter_map(|value| lift::shape_of(value.ty()));
    let shape = shapes.filter(|shape| shape.packing() != Packing::Ordinary).max_by_key(|shape| shape.width)?;
    Some(Lowered {
        operation: outcome::name(old),
        shape: shape.to_string(),
        form: "scalar".to_owned(),
        recipe: "scalar code".to_owned(),
        location: old.location(),
    })
}

//! Short vectors, on which packed code in vector registers may cost more than it saves.
//!
//! Each connected region of them is priced three ways, and the cheapest is taken:
//!
//! - as the planner lowers it for the target, like any other code;
//! - as the planner lowers it for the target's integer registers alone;
//! - as scalar IR, which leaves all but the packing to the back end.
//!
//! The last stands in for leaving the region alone. It costs about the same, and is right where stock code is not.

mod estimate;
mod price;
mod regions;
mod scalarize;
mod values;

use rustc_hash::FxHashSet;

use super::{Catalogs, lift, outcome, prepare::points::Points, report::Lowered};
use crate::{
    lane::Packing,
    llvm::{Function, Value},
};
use regions::{Region, Regions};
use scalarize::Draft;

/// The estimate of scalar IR misses folds that the back end makes, so it wins where it is this close.
const BENEFIT_OF_THE_DOUBT: f32 = 1.06;

/// What became of a function's short regions. Those that it does not mention are best lowered as usual.
#[derive(Default)]
pub struct Choices<'m> {
    /// The instructions that are now scalar IR, if any region is.
    pub scalarized: Option<Vec<Lowered<'m>>>,
    /// The instructions that are yet to be lowered, for the target without its vectors.
    pub in_words: lift::Region<'m>,
}

/// Chooses for each short region, and rewrites those that are best as scalar IR.
pub fn choose<'m>(function: Function<'m>, catalogs: &mut Catalogs) -> Choices<'m> {
    let (catalog, mut choices) = (catalogs.of(function), Choices::default());
    let (target, words) = (catalog.target, catalog.target.without_vectors());
    // GPUs have no vectors to stay out of, and odd scalars are beyond some of them.
    let regions = if target.architecture.is_gpu() { Regions::default() } else { regions::find(function, target) };
    if regions.all.is_empty() {
        return choices;
    }

    let weights = &function.block_frequencies();
    let usual = price::planned(function, &regions, &catalog, weights);
    let in_words = match target.vector_bits {
        Some(_) => price::planned(function, &regions, &catalogs.for_target(words), weights),
        None => vec![f32::INFINITY; usual.len()],
    };

    let (old, points): (FxHashSet<Value>, _) = (function.instructions().collect(), Points::default());
    let (mut kept, mut chosen, mut for_words) = (FxHashSet::default(), Vec::new(), FxHashSet::default());
    for (number, region) in regions.all.iter().enumerate() {
        let is_member = |value| regions.numbers.get(&value) == Some(&number);
        let draft =
            scalarize::can_scalarize(region, target).then(|| scalarize::scalarize(region, words, &points, &is_member));
        let needed =
            draft.as_ref().map(|draft| price::needed(draft, &|value| value.is_instruction() && !old.contains(&value)));
        let scalar = needed.as_ref().map_or(f32::INFINITY, |needed| price::scalar(needed, words, weights));
        let (usual, in_words) = (usual[number], in_words[number]);
        if let Some((draft, needed)) = draft.zip(needed).filter(|_| scalar < usual.min(in_words) * BENEFIT_OF_THE_DOUBT)
        {
            kept.extend(needed);
            chosen.push((region, draft));
        } else if in_words < usual {
            for_words.extend(region.instructions.iter().map(|&(instruction, _)| instruction));
        }
    }

    let is_spare = |instruction: &Value| !old.contains(instruction) && !kept.contains(instruction);
    discard(&function.instructions().filter(is_spare).collect::<Vec<_>>());
    if !chosen.is_empty() {
        choices.scalarized = Some(commit(&chosen));
    }
    if !for_words.is_empty() {
        // Their operations are read again, as those may name scalars that were just replaced.
        choices.in_words = lift::instructions(function, target);
        choices.in_words.retain(|instruction, _| for_words.contains(instruction));
    }
    choices
}

/// Erases the drafts that lost and the lanes that nothing uses, with the intrinsics that were declared for them.
fn discard(spare: &[Value]) {
    let callees: FxHashSet<Function> = spare.iter().filter_map(|instruction| instruction.callee()).collect();
    Value::erase_together(spare);
    callees.into_iter().filter(|callee| callee.value().users().next().is_none()).for_each(Function::erase);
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

/// Puts drafts in place of their regions.
fn commit<'m>(chosen: &[(&Region<'m>, Draft<'m>)]) -> Vec<Lowered<'m>> {
    let members = chosen.iter().flat_map(|(region, _)| &region.instructions);
    let replaced: Vec<Value> =
        members.filter(|&&(_, operation)| scalarize::is_replaced(operation)).map(|&(old, _)| old).collect();
    let lowered = replaced.iter().filter_map(|&old| describe(old)).collect();
    for &(old, new) in chosen.iter().flat_map(|(_, draft)| &draft.replacements) {
        old.replace_uses_with(new);
    }
    let is_replaced: FxHashSet<Value> = replaced.iter().copied().collect();
    let operands = replaced.iter().flat_map(|old| old.operands());
    let suspects: Vec<Value> = operands.filter(|operand| !is_replaced.contains(operand)).collect();
    Value::erase_together(&replaced);
    Value::erase_unused(&suspects);
    lowered
}

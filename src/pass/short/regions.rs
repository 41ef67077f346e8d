//! Finds the connected regions of a function whose vectors are all short.

use rustc_hash::{FxHashMap, FxHashSet};

use super::stream;
use crate::{
    lane::Shape,
    llvm::{Function, Intrinsic, Opcode, Value},
    pass::lift::{self, Operation, shape_of},
    target::{Capability, Target},
};

/// Beyond this many lanes, work on each lane apart cannot match work on vectors.
const FEW_LANES: u32 = 16;
/// Where words are put together from bytes, lanes may as well stay apart for longer.
const FEW_BYTEWISE_LANES: u32 = 64;

/// Instructions that would be lifted, and that pass vectors to each other.
pub struct Region<'m> {
    /// Operands come first, except those of phis.
    pub instructions: Vec<(Value<'m>, Operation<'m>)>,
    /// Whether its loads may follow its store. That is settled before any draft comes between them.
    pub can_stream: bool,
}

/// The short regions, and the number of the one that each of their instructions is in.
#[derive(Default)]
pub struct Regions<'m> {
    pub all: Vec<Region<'m>>,
    pub numbers: FxHashMap<Value<'m>, usize>,
}

pub fn has_few_lanes(shape: Shape, target: Target) -> bool {
    shape.lanes <= if target.has(Capability::BytewiseAccess) { FEW_BYTEWISE_LANES } else { FEW_LANES }
}

/// Whether an assumption states a range for this, which only the usual lowering makes use of.
fn is_assumed(value: Value) -> bool {
    let assumes = |user: Value| user.intrinsic() == Some(Intrinsic::Assume);
    value.users().any(|user| assumes(user) || user.is(Opcode::ICmp) && user.users().any(assumes))
}

pub fn find<'m>(function: Function<'m>, target: Target) -> Regions<'m> {
    let is_short = |instruction: &Value| {
        let mut shapes = instruction.operands().chain([*instruction]).filter_map(|value| shape_of(value.ty()));
        shapes.all(|shape| has_few_lanes(shape, target) || shape.bits() <= target.word_bits)
    };
    let mut regions = Regions::default();
    if !lift::instructions(function, target).keys().any(is_short) {
        return regions;
    }
    function.tidy_control_flow();
    let lifted = lift::instructions(function, target);

    let blocks = function.blocks_in_order();
    let in_order = || blocks.iter().flat_map(|(block, _)| block.instructions());
    let mut seen = FxHashSet::default();
    for start in in_order().filter(|instruction| lifted.contains_key(instruction)) {
        let (mut members, mut pending) = (Vec::new(), vec![start]);
        while let Some(member) = pending.pop() {
            if lifted.contains_key(&member) && seen.insert(member) {
                members.push(member);
                pending.extend(member.operands().chain(member.users()));
            }
        }
        // A lookup is worth a vector register however few its lanes.
        let is_free =
            |member: &Value<'m>| is_short(member) && lifted[member] != Operation::Lookup && !is_assumed(*member);
        if !members.is_empty() && members.iter().all(is_free) {
            regions.numbers.extend(members.into_iter().map(|member| (member, regions.all.len())));
            regions.all.push(Region { instructions: Vec::new(), can_stream: false });
        }
    }
    for instruction in in_order() {
        if let Some(&number) = regions.numbers.get(&instruction) {
            regions.all[number].instructions.push((instruction, lifted[&instruction]));
        }
    }
    for region in &mut regions.all {
        region.can_stream =
            stream::can_stream(&region.instructions.iter().map(|&(member, _)| member).collect::<Vec<_>>());
    }
    regions
}

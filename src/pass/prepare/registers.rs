//! Register types that a target spells as vectors of `i1`: POWER's vector pairs and accumulators, and VE's masks.
//!
//! They have no lanes that the back end could put together, so what carries them to and from the target's intrinsics
//! is left as it is. The same types can also hold packed bits. Where a value is used as both, it crosses in memory:
//!
//! ```text
//! %sums = call <512 x i1> @llvm.ppc.mma.xvf32ger(...)      %sums = call <512 x i1> @llvm.ppc.mma.xvf32ger(...)
//! %both = and <512 x i1> %sums, %bits                  ->  store <512 x i1> %sums, ptr %slot
//!                                                          %lanes = load <512 x i1>, ptr %slot
//!                                                          %both = and <512 x i1> %lanes, %bits
//! ```
//!
//! The predicates of AVX-512, MVE and HVX need none of this. They are true masks, which start no region.

use rustc_hash::FxHashSet;

use super::points::{Points, has_room_after};
use crate::llvm::{Builder, Function, Opcode, Type, Value};

/// One target's register types.
struct Family {
    /// How its triples start.
    triples: &'static [&'static str],
    /// How the names of its intrinsics start.
    namespace: &'static str,
    /// The lane counts, each with the feature under which the back end copies such a value whole.
    types: &'static [(u32, Option<&'static str>)],
    /// Whether they are masks in C too, where they have `&`, `|` and `^`, pass between functions and lie in memory as
    /// integers.
    are_masks: bool,
}

const FAMILIES: &[Family] = &[
    Family {
        triples: &["powerpc", "ppc"],
        namespace: "ppc",
        types: &[
            (256, Some("+paired-vector-memops")),
            (512, Some("+mma")),
            (1024, Some("+isa-future-instructions")),
            (2048, Some("+isa-future-instructions")),
        ],
        are_masks: false,
    },
    Family { triples: &["ve-"], namespace: "ve", types: &[(256, None), (512, None)], are_masks: true },
];

impl Family {
    fn of(function: Function) -> Option<&'static Family> {
        let triple = function.module().triple();
        FAMILIES.iter().find(|family| family.triples.iter().any(|start| triple.starts_with(start)))
    }

    fn is_register(&self, ty: Type) -> bool {
        self.types.iter().any(|&(lanes, _)| ty.int_vector() == Some((lanes, 1)))
    }

    /// Intrinsics and inline assembly give several registers as a flat struct.
    fn holds_register(&self, value: Value) -> bool {
        self.is_register(value.ty()) || value.ty().member_types().into_iter().any(|ty| self.is_register(ty))
    }

    /// Whether this is one of the target's intrinsics, inline assembly, or the cast of a mask, on a register.
    fn demands_register(&self, instruction: Value) -> bool {
        let is_own = instruction.intrinsic().is_some_and(|called| called.is_in(self.namespace));
        (is_own || instruction.calls_assembly() || self.are_masks && instruction.is(Opcode::BitCast))
            && instruction.operands().chain([instruction]).any(|value| self.holds_register(value))
    }

    /// Whether this is a load that is only stored again, which the back end does in one register.
    fn is_copy(&self, load: Value, features: &str) -> bool {
        let is_legal = |&(lanes, feature): &(u32, Option<&str>)| {
            load.ty().int_vector() == Some((lanes, 1)) && features.split(',').any(|found| Some(found) == feature)
        };
        load.is(Opcode::Load) && self.types.iter().any(is_legal) && load.users().all(|user| user.is(Opcode::Store))
    }

    /// Whether an argument or instruction passes a register on without looking at its lanes.
    fn keeps_whole(&self, value: Value) -> bool {
        use Opcode::*;
        match value.opcode() {
            Some(Load | Store | Phi | Freeze | ExtractValue | InsertValue | Ret) => true,
            Some(Select) => value.operand(0).ty().int_bits().is_some(),
            Some(BitCast) => !(value.ty().is_narrow_vector() && value.operand(0).ty().is_narrow_vector()),
            Some(And | Or | Xor) => self.are_masks,
            Some(Call | Invoke | CallBr) => value.intrinsic().is_none_or(|called| called.is_in(self.namespace)),
            _ => !value.is_instruction() && !value.is_constant(),
        }
    }
}

/// Whether the target of a function has such types.
pub fn exist_for(function: Function) -> bool {
    Family::of(function).is_some()
}

/// The arguments and instructions that make, move or take a register, and so must not be lowered.
pub fn within(function: Function<'_>) -> FxHashSet<Value<'_>> {
    let mut found = FxHashSet::default();
    let Some(family) = Family::of(function) else { return found };
    let features = function.attribute("target-features").unwrap_or_default();
    let mut pending: Vec<Value> = function.instructions().collect();
    pending.retain(|&instruction| family.demands_register(instruction) || family.is_copy(instruction, &features));
    while let Some(value) = pending.pop() {
        if family.keeps_whole(value) && found.insert(value) {
            if value.is_instruction() {
                pending.extend(value.operands().filter(|&operand| family.holds_register(operand)));
            }
            if family.holds_register(value) {
                pending.extend(value.users());
            }
        }
    }
    found
}

/// The values that are used both as a register and as lanes, each with the users on its other side.
fn crossings(function: Function<'_>) -> Vec<(Value<'_>, Vec<Value<'_>>)> {
    let registers = within(function);
    let Some(family) = Family::of(function).filter(|_| !registers.is_empty()) else { return Vec::new() };
    let mut crossings = Vec::new();
    for value in function.parameters().chain(function.instructions()) {
        if family.is_register(value.ty()) && has_room_after(value) {
            let other_side = value.users().filter(|user| registers.contains(user) != registers.contains(&value));
            crossings.push((value, other_side.collect::<Vec<_>>()));
        }
    }
    crossings.retain(|(_, users)| !users.is_empty());
    crossings
}

/// Sends each value that is used both as a register and as lanes through the stack. Tells whether there was one.
pub fn separate(function: Function) -> bool {
    if crossings(function).is_empty() {
        return false;
    }
    function.tidy_control_flow();
    let points = Points::default();
    for (value, users) in &crossings(function) {
        let builder = Builder::before(points.after(*value));
        let slot = function.stack_slot(value.ty());
        builder.store(*value, slot, slot.alignment());
        let copy = builder.load(value.ty(), slot, slot.alignment());
        for user in users {
            let uses = (0..).zip(user.operands()).filter(|(_, operand)| operand == value);
            uses.for_each(|(index, _)| user.set_operand(index, copy));
        }
    }
    true
}

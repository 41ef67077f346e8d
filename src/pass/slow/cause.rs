//! The wording of each reason for slow code, and of its remedy.

use crate::pass::{
    report::Slowness::{self, *},
    vectorize::Reason,
};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Cause {
    pub kind: Slowness,
    pub reason: &'static str,
    pub advice: &'static str,
    /// Whether it only describes what is left, so that a reason which was found for the same line says more.
    pub is_vague: bool,
}

impl Cause {
    /// `None` for the copy of a loop that runs only where its buffers overlap: the usual path is fast.
    pub fn of_refusal(reason: Reason) -> Option<Cause> {
        let (kind, reason, advice) = match reason {
            Reason::Overlap => return None,
            Reason::NoLookups => return Some(NO_LOOKUPS),
            Reason::VariableCount => (
                LaneByLane,
                "the loop over lanes has no constant count",
                "loop over all the lanes, with no early exit, and select those that count",
            ),
            Reason::LongLoop => (
                LaneByLane,
                "the loop over lanes is too long to unroll",
                "use shorter vectors, or operations on whole vectors",
            ),
            Reason::Branches => (
                LaneByLane,
                "the loop over lanes reads or writes under a condition that no mask can stand for",
                "do that before the condition, and choose the result with ?:",
            ),
            Reason::Unvectorizable => (
                LaneByLane,
                "the loop over lanes has a step with no vector form",
                "move calls and volatile accesses out of the loop",
            ),
            Reason::UnknownExtent => (
                Lookup,
                "the table may be shorter than its indices allow",
                "copy it to a vector or a local array, or declare the parameter as table[static N]",
            ),
            Reason::LongTable => {
                (Lookup, "the table has more than 64 entries", "split it, or mask the indices to 6 bits")
            }
            Reason::OddEntries => {
                (Lookup, "the table's entries are not plain numbers", "use integers or floats of up to 64 bits")
            }
        };
        Some(Cause::new(kind, reason, advice))
    }

    const fn new(kind: Slowness, reason: &'static str, advice: &'static str) -> Cause {
        Cause { kind, reason, advice, is_vague: false }
    }

    const fn vague(self) -> Cause {
        Cause { is_vague: true, ..self }
    }
}

pub const UNOPTIMIZED: Cause =
    Cause::new(Stack, "the function is not optimized, so its vectors live in memory", "compile it with -O1 or above");

pub const READ_IN_LOOP: Cause = Cause::new(
    Stack,
    "each turn of a loop stores the vector to read one lane of it",
    "use operations on whole vectors, or a loop over all the lanes with a constant count",
)
.vague();

pub const WRITTEN_IN_LOOP: Cause = Cause::new(
    LaneByLane,
    "each turn of a loop rebuilds the vector to set one lane of it",
    "use operations on whole vectors, or a loop over all the lanes with a constant count",
)
.vague();

pub const TAKEN_APART: Cause = Cause::new(
    LaneByLane,
    "the vector is taken apart for steps that are not the same in each lane, or have no vector form",
    "use operations on whole vectors, or convert it and store it whole before the scalar steps",
)
.vague();

pub const PUT_TOGETHER: Cause = Cause::new(
    LaneByLane,
    "the vector is put together from single lanes",
    "compute or load the lanes as an ordinary vector, and convert that",
)
.vague();

pub const TABLE_BY_LANE: Cause = Cause::new(
    Lookup,
    "a table is read once for each lane",
    "use lp_lookup, with a table of at most 64 entries that is a vector or an array of known size",
)
.vague();

pub const GATHER: Cause =
    Cause::new(Lookup, "a gather reads the table once for each lane", TABLE_BY_LANE.advice).vague();

pub const SCATTER: Cause = Cause::new(
    LaneByLane,
    "a scatter writes once for each lane",
    "where the addresses are few, compare the lanes with each index in turn",
);

pub const NO_LOOKUPS: Cause =
    Cause::new(Lookup, "the CPU has no byte lookups", "compile for one with SSSE3, NEON or WebAssembly's SIMD");

pub const MASKED_BYTES: Cause = Cause::new(
    LaneByLane,
    "the CPU has no masked loads and stores of bytes",
    "where all the lanes may be touched, load them all, select, and store them all",
);

pub const EXPANDED: Cause = Cause::new(
    Stack,
    "narrow lanes are expanded and compressed as bytes in memory",
    "keep the dense lanes in bytes, and convert them in registers",
);

pub const WIDE_DIVISION: Cause = Cause::new(
    LaneByLane,
    "the CPU divides ordinary lanes one at a time",
    "divide in the narrow type, by a constant, or as floats",
);

pub const FLOAT_PRODUCTS: Cause = Cause::new(
    DotProduct,
    "both factors are integers that become floats before they are multiplied",
    "sum the products as integers, and convert and scale the sum",
);

pub const WIDE_FACTOR: Cause = Cause::new(
    DotProduct,
    "a factor may need more than 16 bits",
    "extend the factors from 8 or 16 bits, and apply wider scales to the sum",
);

pub const NO_DOTS: Cause = Cause::new(
    DotProduct,
    "the CPU has no dot-product instructions",
    "compile for one with SSE2, NEON's dot products or WebAssembly's SIMD",
);

pub const KEPT_PRODUCTS: Cause = Cause::new(
    DotProduct,
    "each product is needed in full, for another use or for a step before the sum",
    "sum the products directly, with __builtin_reduce_add or lp_sum_groups",
);

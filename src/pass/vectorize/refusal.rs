//! Why some work stays lane by lane.

use crate::llvm::Value;

/// An instruction that could not become part of a vector operation.
#[derive(Clone, Copy, Debug)]
pub struct Refusal<'m> {
    pub instruction: Value<'m>,
    pub reason: Reason,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reason {
    // Of loops over lanes.
    VariableCount,
    LongLoop,
    Branches,
    Unvectorizable,
    Overlap,
    // Of reads from tables.
    UnknownExtent,
    LongTable,
    OddEntries,
    NoLookups,
}

impl Reason {
    /// What stood in the way, and what to write instead.
    pub fn explain(self) -> (&'static str, &'static str) {
        match self {
            Reason::VariableCount => (
                "the loop over lanes has no constant count",
                "loop over all the lanes, with no early exit, and select those that count",
            ),
            Reason::LongLoop => {
                ("the loop over lanes is too long to unroll", "use shorter vectors, or whole-vector operations")
            }
            Reason::Branches => (
                "the loop over lanes reads, writes or divides under a condition",
                "do that before the condition, and choose the result with ?:",
            ),
            Reason::Unvectorizable => (
                "the loop over lanes has a step with no vector form",
                "move calls and volatile accesses out of the loop",
            ),
            Reason::Overlap => (
                "this copy of the loop over lanes runs where its buffers overlap",
                "declare the pointers restrict if they never do",
            ),
            Reason::UnknownExtent => (
                "the table may be shorter than its indices allow",
                "copy it to a vector or a local array, or declare the parameter as table[static N]",
            ),
            Reason::LongTable => ("the table has more than 64 entries", "split it, or mask the indices to 6 bits"),
            Reason::OddEntries => {
                ("the table's entries are not plain numbers", "use integers or floats of up to 64 bits")
            }
            Reason::NoLookups => {
                ("the CPU has no byte lookups", "compile for one with SSSE3, NEON or WebAssembly's SIMD")
            }
        }
    }
}

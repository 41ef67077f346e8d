//! Why some work stays lane by lane.

use crate::llvm::{Block, Value};

/// An instruction that could not become part of a vector operation.
#[derive(Clone, Debug)]
pub struct Refusal<'m> {
    pub instruction: Value<'m>,
    pub reason: Reason,
    /// The blocks of its loop, if a loop over lanes was refused rather than a read of a table.
    pub blocks: Vec<Block<'m>>,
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

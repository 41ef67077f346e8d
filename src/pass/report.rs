//! What a run of the pass did, for remarks, `--strict` and `--report`.

use serde::Serialize;

use crate::llvm::{Function, Location};

/// The outcome for a whole module.
#[derive(Debug, Default, Serialize)]
pub struct Report {
    /// Whether the module changed at all.
    pub changed: bool,
    /// The functions in which something was lowered or stayed narrow, in the module's order.
    pub functions: Vec<FunctionReport>,
}

/// The outcome for one function.
#[derive(Debug, Serialize)]
pub struct FunctionReport {
    /// Valid as long as the module is.
    #[serde(skip)]
    pub function: Function,
    pub name: String,
    pub lowered: Vec<Lowered>,
    pub missed: Vec<Missed>,
}

/// An operation that now runs on carriers.
#[derive(Debug, Serialize)]
pub struct Lowered {
    /// Such as `add` or `icmp slt`.
    pub operation: String,
    /// Such as `<64 x i4>`.
    pub shape: String,
    /// The form of the result, such as `packed` or `planes`.
    pub form: String,
    /// The name of the recipe that won.
    pub recipe: String,
    pub location: Option<Location>,
}

/// An instruction that stayed narrow.
#[derive(Debug, Serialize)]
pub struct Missed {
    /// The instruction as IR.
    pub instruction: String,
    pub reason: String,
    pub location: Option<Location>,
}

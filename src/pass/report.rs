//! What a run of the pass did, for remarks, `--strict` and `--report`.

use serde::Serialize;

use crate::llvm::{Function, Location};

/// The outcome for a whole module.
#[derive(Debug, Default, Serialize)]
pub struct Report<'m> {
    /// Whether the module changed at all.
    pub changed: bool,
    /// The functions in which something was lowered, stayed narrow or is slow, in the module's order.
    pub functions: Vec<FunctionReport<'m>>,
    /// The stage of each lowered function that the options asked to see.
    #[serde(skip)]
    pub dump: String,
}

/// The outcome for one function.
#[derive(Debug, Serialize)]
pub struct FunctionReport<'m> {
    /// Valid as long as the module is.
    #[serde(skip)]
    pub function: Function<'m>,
    pub name: String,
    pub lowered: Vec<Lowered<'m>>,
    pub missed: Vec<Missed<'m>>,
    pub slow: Vec<Slow<'m>>,
}

/// An operation that now runs on carriers.
#[derive(Debug, Serialize)]
pub struct Lowered<'m> {
    /// Such as `add` or `icmp slt`.
    pub operation: String,
    /// Such as `<64 x i4>`.
    pub shape: String,
    /// The form of the result, such as `packed` or `planes`.
    pub form: String,
    /// The name of the recipe that won. For a sum or a dot product, those of its steps, joined by ` + `.
    pub recipe: String,
    pub location: Option<Location<'m>>,
}

/// An instruction that stayed narrow.
#[derive(Debug, Serialize)]
pub struct Missed<'m> {
    /// The instruction as IR.
    pub instruction: String,
    pub reason: String,
    pub location: Option<Location<'m>>,
}

/// Code that is right, and much slower than another spelling of it would be.
#[derive(Debug, Serialize)]
pub struct Slow<'m> {
    pub kind: Slowness,
    /// Such as `extractelement`.
    pub operation: String,
    pub reason: &'static str,
    /// What to write instead.
    pub advice: &'static str,
    pub location: Option<Location<'m>>,
}

/// The ways to be slow.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Slowness {
    LaneByLane,
    Stack,
    Lookup,
    DotProduct,
}

impl Slowness {
    /// What messages start with.
    pub fn heading(self) -> &'static str {
        match self {
            Slowness::LaneByLane => "lane by lane",
            Slowness::Stack => "through the stack",
            Slowness::Lookup => "missed lookup",
            Slowness::DotProduct => "missed dot product",
        }
    }
}

//! Looking at the stages between lifting and emitting: printing them, and checking the rules.

use super::{
    graph::LaneGraph,
    plan::{Listing, Plan},
};

/// One of the pass's own IRs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Lanes,
    Plan,
    Carriers,
}

/// What to do beside lowering.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Inspection {
    pub dump: Option<Stage>,
    /// Runs every equal expression of the lane graph against the source's. A difference is an internal error.
    pub check_rules: bool,
}

impl Inspection {
    /// The text of the stage that was asked for.
    pub(super) fn inspect(self, lanes: &LaneGraph, plan: &Plan, carriers: impl FnOnce() -> String) -> String {
        if self.check_rules {
            lanes.check().unwrap_or_else(|fault| panic!("a rule is wrong: {fault}"));
        }
        match self.dump {
            None => String::new(),
            Some(Stage::Lanes) => lanes.to_string(),
            Some(Stage::Plan) => Listing(lanes, plan).to_string(),
            Some(Stage::Carriers) => carriers(),
        }
    }
}

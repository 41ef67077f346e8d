//! The rules that find equal expressions. Each runs once on each new node, and may match any expression of its operands.
//!
//! What a rule adds must equal the original wherever that is not poison, and stay in the node's range everywhere.
//! [`check`](super::check) holds every rule in [`ALL`] to that, whether or not the planner picks its work.

mod idioms;
mod in_place;
mod logic;
mod lookups;
mod moves;
mod narrow;
mod shuffles;
mod sums;
mod tabulate;
mod trace;

use super::{LaneGraph, Node, NodeId};
use crate::recipe::Job;

/// Adds to a node that is this job on these operands.
type Rule = fn(&mut LaneGraph, &mut Node, &Job, &[NodeId]);

/// In the order in which they run, with the names that dumps show.
pub const ALL: &[(&str, Rule)] = &[
    ("tabulate", LaneGraph::tabulate),
    ("logic", LaneGraph::slice_into_logic),
    ("narrow", LaneGraph::compute_narrower),
    ("idiom", LaneGraph::find_idioms),
    ("shuffle", LaneGraph::shuffle_by_arithmetic),
    ("move", LaneGraph::compose_moves),
    ("in-place", LaneGraph::compute_in_place),
    ("lookup", LaneGraph::split_lookup),
    ("dot", LaneGraph::split_dot),
    ("group-sums", LaneGraph::find_group_sums),
    ("totals", LaneGraph::share_additions),
    // This takes up the narrower nodes that the others have found.
    ("extend", LaneGraph::extend_narrower),
];

//! From a function's instructions to its lane graph. Lifting first tidies control flow, assumptions and sums.
//!
//! This is where LLVM's lane numbers become the graph's, which are the reverse on big-endian targets.

mod accumulate;
mod combine;
mod edges;
mod instructions;
mod operation;
mod region;
mod stated;
mod wide;

pub use combine::combine_sums;
pub use edges::{Exit, Origin};
pub use operation::{Operation, binary, shape_of};
pub use region::{Region, is_edge_conversion, packs_wide_lanes};

use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    graph::{InsertionPoint, LaneGraph, NodeId},
    prepare::{points::Points, registers},
};
use crate::{
    llvm::{Function, Opcode, Value},
    recipe::carrier::ProgramPoint,
    target::Target,
};
use accumulate::{Members, Search};
use stated::Stated;

/// A lane graph, and how it is tied to its function.
pub struct Lifted<'m> {
    pub graph: LaneGraph,
    /// For each position of a [`ProgramPoint`], the instruction that its code goes before.
    pub anchors: Vec<Value<'m>>,
    /// For each source's number, what it reads.
    pub origins: Vec<Origin<'m>>,
    /// For each of the graph's sinks, where its value goes.
    pub exits: Vec<Exit<'m>>,
    /// The instructions that the graph replaces, in order, each with the node that it makes or stores.
    pub replaced: Vec<(Value<'m>, NodeId)>,
}

struct Lifter<'m> {
    lifted: Lifted<'m>,
    region: Region<'m>,
    members: Members<'m>,
    insertion_points: FxHashMap<Value<'m>, InsertionPoint>,
    points: Points<'m>,
    stated: Stated<'m>,
    /// The nodes of lifted instructions, and of the vectors that enter the graph.
    nodes: FxHashMap<Value<'m>, NodeId>,
    /// The values that the graph reads as sources, which must therefore exist even if it makes them too.
    read_back: FxHashSet<Value<'m>>,
    is_big_endian: bool,
}

/// Whether a function has an instruction that must be lowered.
pub fn has_work(function: Function, target: Target) -> bool {
    !region::seeds(function, target).is_empty()
}

/// `None` if the function has nothing to lower.
pub fn lift<'m>(function: Function<'m>, target: Target) -> Option<Lifted<'m>> {
    region::seeds(function, target).first()?;
    function.tidy_control_flow();
    if target.vector_bits.is_some() {
        combine_sums(function);
    }
    let stated = Stated::take_from(function);
    Some(lift_region(function, target, instructions(function, target), stated))
}

/// The instructions that [`lift`] would take as they stand.
pub fn instructions(function: Function<'_>, target: Target) -> Region<'_> {
    let mut region = region::grow(region::seeds(function, target));
    for register in registers::within(function) {
        region.remove(&register);
    }
    region
}

/// Lifts some connected parts of [`instructions`], and changes nothing. The control flow must be tidy.
pub fn lift_part<'m>(function: Function<'m>, target: Target, part: Region<'m>) -> Lifted<'m> {
    lift_region(function, target, part, Stated::default())
}

fn lift_region<'m>(function: Function<'m>, target: Target, region: Region<'m>, stated: Stated<'m>) -> Lifted<'m> {
    let frequencies = function.block_frequencies();
    let (mut anchors, mut insertion_points) = (Vec::new(), FxHashMap::default());
    for (block, (llvm_block, _)) in (0..).zip(function.blocks_in_order()) {
        for instruction in llvm_block.instructions() {
            insertion_points.insert(
                instruction,
                InsertionPoint {
                    place: ProgramPoint { block, position: anchors.len() as u32 },
                    frequency: frequencies[&llvm_block],
                },
            );
            anchors.push(instruction);
        }
    }
    let weight = &|instruction: Value<'m>| insertion_points[&instruction].weight();
    let members = Search { instructions: &anchors, region: &region, target, weight }.members();
    let is_lifted = |instruction: &Value<'m>| region.contains_key(instruction) || members.contains_key(instruction);
    let instructions: Vec<Value> = anchors.iter().copied().filter(is_lifted).collect();

    let (origins, exits, replaced, nodes, read_back, points) = Default::default();
    let lifted = Lifted { graph: LaneGraph::new(target), anchors, origins, exits, replaced };
    let is_big_endian = function.module().is_big_endian();
    let mut lifter =
        Lifter { lifted, region, members, insertion_points, points, stated, nodes, read_back, is_big_endian };

    for &instruction in &instructions {
        lifter.move_to(instruction);
        let node = lifter.lift(instruction);
        lifter.nodes.insert(instruction, node);
        lifter.lifted.replaced.push((instruction, node));
    }
    for &phi in instructions.iter().filter(|found| found.is(Opcode::Phi)) {
        lifter.close_phi(phi);
    }
    for &instruction in &instructions {
        lifter.serve_outside_users(instruction);
    }
    lifter.lifted
}

impl<'m> Lifter<'m> {
    fn graph(&mut self) -> &mut LaneGraph {
        &mut self.lifted.graph
    }

    fn is_lifted(&self, instruction: Value<'m>) -> bool {
        self.region.contains_key(&instruction) || self.members.contains_key(&instruction)
    }

    /// Where the code that stands for an instruction goes.
    fn point_of(&self, instruction: Value<'m>) -> InsertionPoint {
        if instruction.is(Opcode::Phi) { self.point_after(instruction) } else { self.insertion_points[&instruction] }
    }

    /// The first point at which a value can be used.
    fn point_after(&self, value: Value<'m>) -> InsertionPoint {
        self.insertion_points[&if value.is_constant() { self.lifted.anchors[0] } else { self.points.after(value) }]
    }

    fn move_to(&mut self, instruction: Value<'m>) {
        self.lifted.graph.point = self.point_of(instruction);
        self.lifted.graph.uses = instruction.users().collect::<FxHashSet<_>>().len().max(1) as u32;
    }

    /// The graph's number for LLVM's lane `index` of `lanes`.
    fn lane(&self, index: u32, lanes: u32) -> u32 {
        if self.is_big_endian { lanes - 1 - index } else { index }
    }
}

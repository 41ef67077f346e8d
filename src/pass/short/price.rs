//! What each region costs when it is lowered for a target, and when it is scalar IR.
//!
//! In a loop, that is time: each instruction's price, by how often it runs, and nothing for constants. Elsewhere it is
//! size, since code that runs once spends as long on its constants as on anything else.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    estimate::{Estimate, op_of},
    regions::Regions,
};
use crate::{
    llvm::{Block, Function, Value},
    pass::{
        emit,
        graph::InsertionPoint,
        lift::{self, Exit, Origin},
        plan,
    },
    recipe::{
        Catalog,
        carrier::{Code, Graph},
    },
    target::{MachineOp, Target},
};

/// How often each block runs, for each time that its function does.
pub type Weights<'m> = FxHashMap<Block<'m>, f64>;

fn weight<'m>(weights: &Weights<'m>, instruction: Value<'m>) -> f32 {
    InsertionPoint { frequency: weights[&instruction.block()], ..InsertionPoint::default() }.weight() as f32
}

/// The cost of each region as the planner would lower it.
pub fn planned<'m>(
    function: Function<'m>,
    regions: &Regions<'m>,
    catalog: &Catalog,
    weights: &Weights<'m>,
) -> Vec<f32> {
    let mut costs = vec![0.0; regions.all.len()];
    let members = regions.all.iter().flat_map(|region| region.instructions.iter().copied());
    let lifted = lift::lift_part(function, catalog.target, members.collect());
    let anchor = |position: u32| lifted.anchors[position as usize];

    let carriers = Graph::new(catalog.target);
    let assembly = plan::assemble(&lifted.graph, &plan::plan(&lifted.graph, catalog, false), catalog, &carriers);
    let selection = emit::select(&lifted, &assembly);

    // Each instruction is charged to the region of its last user, and a constant to all that use it.
    let mut owners = vec![None; selection.id_count()];
    for ((sink, &exit), words) in lifted.graph.sinks.iter().zip(&lifted.exits).zip(&assembly.outputs) {
        let (Exit::Memory(old) | Exit::Bytes(old) | Exit::Uses { of: old, .. }) = exit;
        let Some(&region) = regions.numbers.get(&old) else { continue };
        words.iter().for_each(|word| owners[word.id.index()] = Some(region));
        let shape = lifted.graph[sink.node].shape;
        let count = match exit {
            Exit::Memory(store) => selection.store_size(words[0].kind, shape.bytes(), store.alignment()),
            Exit::Bytes(_) => words.len() as f32,
            Exit::Uses { .. } if shape.is_scalar() || words[0].kind.is_vector => 0.0,
            Exit::Uses { of, .. } => crossings(of, words.len()),
        };
        costs[region] += weight(weights, old) * count;
    }
    let mut charged = FxHashSet::default();
    for (id, instruction) in selection.iter().rev() {
        let at = anchor(instruction.place.position);
        let Some(region) = owners[id.index()].or(regions.numbers.get(&at).copied()) else { continue };
        let (weight, node) = (weight(weights, at), &instruction.node);
        for &operand in &node.operands {
            match selection[operand].node.code {
                Code::Constant(_) if weight > 1.0 || !charged.insert((region, operand)) => {}
                Code::Constant(_) => costs[region] += selection.size(&selection[operand]),
                _ => owners[operand.index()] = owners[operand.index()].or(Some(region)),
            }
        }
        let origin =
            if let Code::Read { source, .. } = node.code { Some(lifted.origins[source as usize]) } else { None };
        costs[region] += weight
            * match (origin, &node.code) {
                (_, Code::Constant(_)) => 0.0,
                (Some(Origin::Memory(load)), &Code::Read { bytes, .. }) => {
                    selection.load_size(node.kind, bytes, load.alignment())
                }
                (Some(Origin::Lanes(vector, _)), _) if !node.kind.is_vector => crossings(vector, 1),
                (Some(Origin::Lanes(..)), _) => 0.0,
                (Some(Origin::Bits(_)), _) => f32::from(node.kind.is_vector),
                _ if weight > 1.0 => selection.price(instruction),
                _ => selection.size(instruction),
            };
    }
    costs
}

/// The moves between a vector register and the integer words that hold its lanes.
fn crossings(value: Value, words: usize) -> f32 {
    if value.ty().int_vector().is_some() { 2.0 * words as f32 } else { 0.0 }
}

pub fn scalar<'m>(instructions: &[Value<'m>], target: Target, weights: &Weights<'m>) -> f32 {
    let mut estimate = Estimate::new(target);
    let cost = |&instruction: &Value<'m>| {
        let (weight, count) = (weight(weights, instruction), estimate.count(instruction));
        let divides = op_of(instruction).is_some_and(|op| op.is_division()) && !instruction.operand(1).is_constant();
        weight * if weight > 1.0 && divides { count + target.tuning.price(MachineOp::WordDivide, 32) } else { count }
    };
    instructions.iter().map(cost).sum()
}

//! What the planner makes of one operation from memory to memory, and what else it could have done: for `explain`.

use super::{
    assemble,
    forms::{self, FormBook},
    plan,
};
use crate::{
    lane::Shape,
    pass::graph::{Expr, InsertionPoint, LaneGraph, NodeId, Sink},
    recipe::{
        Catalog, Form, Job, Recipe, Task,
        carrier::{Graph, Id},
    },
};

/// A recipe in one form.
pub struct Alternative {
    pub recipe: &'static Recipe,
    /// As [`Form::describe`] names it.
    pub form: String,
    pub cost: f64,
    /// With the conversions of its operands and its result.
    pub total: f64,
}

pub struct Preview {
    pub carriers: Graph,
    /// The words of the result, in its natural form.
    pub outputs: Vec<Id>,
    /// The recipes that compute, in order, each with its job.
    pub chosen: Vec<(String, &'static Recipe)>,
    /// Each recipe for the task's own job, in its cheapest form, from the cheapest on.
    pub alternatives: Vec<Alternative>,
}

/// Plans a task as the pass would if its operands were loaded and its result stored. Source `n` is operand `n`.
pub fn preview(task: &Task, catalog: &Catalog) -> Preview {
    let mut graph = LaneGraph::new(catalog.target);
    let load = |(source, shape): (u32, Shape)| {
        graph.plain(Expr::Source { source, form: Form::natural(shape), in_memory: true }, shape)
    };
    let operands: Vec<NodeId> = (0..).zip(task.operands.iter().map(|operand| operand.shape)).map(load).collect();
    let node = match task.job {
        Job::Lanes(op) => graph.lanewise(op, &operands),
        Job::Reduce(op) => graph.reduce(op, operands[0]),
        ref job => graph.apply(job.clone(), &operands, task.result),
    };
    let form = Form::natural(graph[node].shape);
    graph.sinks.push(Sink { node, form, point: InsertionPoint::default(), clears_padding: false });

    let (plan, carriers) = (plan(&graph, catalog, false), Graph::new(catalog.target));
    let outputs = assemble(&graph, &plan, catalog, &carriers).outputs[0].iter().map(|word| word.id).collect();
    let chosen = plan.iter().zip(&graph.nodes).filter_map(|(step, node)| {
        let step = step.as_ref()?;
        let (Expr::Job(job, operands), (recipe, form)) = (&node.exprs[step.expr], step.choice.recipe?) else {
            return None;
        };
        let shape = graph[operands[operands.len() - 1]].shape;
        Some((format!("{job} of {shape}, {}", form.describe(shape)), recipe))
    });
    Preview { chosen: chosen.collect(), alternatives: alternatives(&graph, node, catalog), carriers, outputs }
}

fn alternatives(graph: &LaneGraph, result: NodeId, catalog: &Catalog) -> Vec<Alternative> {
    let mut book = FormBook::new(catalog, forms::layouts(graph, graph.nodes.iter(), catalog.target));
    let (node, mut alternatives) = (&graph[result], Vec::<Alternative>::new());
    let Expr::Job(job, ids) = node.original() else { return alternatives };
    let (operands, last): (Vec<_>, _) = (ids.iter().map(|&id| graph[id].as_operand()).collect(), ids[ids.len() - 1]);
    let own = book.of(if job.consumes() { graph[last].shape } else { node.shape });
    let mut route = |id: NodeId, from: Form, to: Form| {
        let forms = book.of(graph[id].shape);
        Some(forms.routes(&graph[id], forms.id(from)?)[forms.id(to)?].cost).filter(|cost| cost.is_finite())
    };
    for &form in &own.all {
        let task = Task::new(catalog.target, job.clone(), &operands, node.shape, form);
        for candidate in catalog.candidates(&task) {
            let inward = ids.iter().zip(&candidate.operands).map(|(&id, &to)| (id, Form::natural(graph[id].shape), to));
            let routes = inward.chain([(result, task.result_form(), Form::natural(node.shape))]);
            let conversions: Option<f64> = routes.map(|(id, from, to)| route(id, from, to)).sum();
            let (cost, form) = (f64::from(candidate.cost), form.describe(graph[last].shape));
            alternatives.extend(conversions.map(|more| Alternative {
                recipe: candidate.recipe,
                form,
                cost,
                total: cost + more,
            }));
        }
    }
    alternatives.sort_by(|one, other| one.total.total_cmp(&other.total));
    let mut listed = rustc_hash::FxHashSet::default();
    alternatives.retain(|alternative| listed.insert(alternative.recipe.name));
    alternatives
}

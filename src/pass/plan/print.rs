//! A plan as text, for `lanepack lower --dump plan`.

use std::fmt;

use super::{Decision, Plan};
use crate::pass::graph::{Expr, LaneGraph, Node, NodeId};

/// Shows each chosen expression with its recipe, form and cost. Under it are the conversions that its users need, and
/// the expressions that it beat.
pub struct Listing<'a>(pub &'a LaneGraph, pub &'a Plan);

impl fmt::Display for Listing<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Listing(graph, plan) = *self;
        for (id, step) in (0..).map(NodeId).zip(plan).filter_map(|(id, step)| Some((id, step.as_ref()?))) {
            let node = &graph[id];
            write!(formatter, "{id}: {} = {}", node.shape, node.exprs[step.expr])?;
            if let Some(recipe) = step.recipe() {
                write!(
                    formatter,
                    "  ; {}, {}, cost {:.1}",
                    recipe.name,
                    step.made_in().describe(node.shape),
                    step.choice.cost
                )?;
            }
            writeln!(formatter)?;
            if !matches!(node.original(), Expr::Constant(_)) {
                conversions(formatter, node, step)?;
            }
            let (weight, own) = (node.point.weight(), step.estimates[step.expr]);
            let others = node.exprs.iter().zip(&step.estimates).enumerate();
            for (_, (expr, estimate)) in
                others.filter(|&(index, (_, estimate))| index != step.expr && estimate.is_finite())
            {
                writeln!(formatter, "    beat {expr}  ; {:.1} against {:.1}", own / weight, estimate / weight)?;
            }
        }
        Ok(())
    }
}

fn conversions(formatter: &mut fmt::Formatter, node: &Node, step: &Decision) -> fmt::Result {
    let routes = step.forms.routes(node, step.choice.result);
    for &form in step.wanted.iter().filter(|&&form| form != step.choice.result) {
        let steps = std::iter::successors(routes[form].last_step, |&(before, _)| routes[before].last_step);
        let mut recipes: Vec<&str> = steps.map(|(_, recipe)| recipe.name).collect();
        recipes.reverse();
        let name = step.forms.all[form].describe(node.shape);
        writeln!(formatter, "    to {name}  ; {}, cost {:.1}", recipes.join(", "), routes[form].cost)?;
    }
    Ok(())
}

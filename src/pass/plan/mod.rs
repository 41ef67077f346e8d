//! Chooses an expression, a recipe and a form for each node of a lane graph.
//!
//! Each node is made once, in one form, and converted from there to the forms that its users take. The best
//! choice is NP-hard where values are shared, so this uses area flow, from logic synthesis. A forward sweep finds the
//! cost of each node in each form, with each operand's cost split among its users. A backward sweep then chooses.
//! Later rounds split by the users that the round before really had, and the cheapest round wins.

mod assemble;
mod choices;
mod forms;
mod preview;
mod print;

pub use assemble::{Assembly, assemble};
pub use preview::{Preview, preview};
pub use print::Listing;

use std::rc::Rc;

use smallvec::SmallVec;

use super::graph::{Expr, LaneGraph, Node, NodeId};
use crate::recipe::{Catalog, Form, Recipe};
use choices::{Choice, ChoiceCache, Choices};
use forms::{FormBook, FormId, Forms};

const ROUNDS: usize = 3;
/// Flows are kept below this, so that a long chain cannot swamp the differences between forms.
const FLOW_LIMIT: f64 = 1e10;

/// How one node is made.
#[derive(Clone)]
pub struct Decision {
    expr: usize,
    choice: Choice,
    forms: Rc<Forms>,
    /// The forms that its users take.
    wanted: SmallVec<[FormId; 2]>,
    /// For each of the node's expressions, the planner's estimate of its cost with that of its operands.
    estimates: SmallVec<[f64; 2]>,
}

impl Decision {
    pub fn made_in(&self) -> Form {
        self.forms.all[self.choice.result]
    }

    /// The expression that was chosen for its node.
    pub fn expr<'g>(&self, node: &'g Node) -> &'g Expr {
        &node.exprs[self.expr]
    }

    pub fn recipe(&self) -> Option<&'static Recipe> {
        self.choice.recipe.map(|(recipe, _)| recipe)
    }
}

/// For each node, how it is made, if it is.
pub type Plan = Vec<Option<Decision>>;

/// A node that some sink may need.
struct Costs {
    forms: Rc<Forms>,
    /// A list for each expression.
    choices: SmallVec<[Choices; 2]>,
    /// How many users share its cost.
    shares: f64,
    /// The form of a loop's phi. It has to be settled before the values that come round the loop are chosen.
    pinned: Option<FormId>,
    /// For each form, the cost of making the node in it, and the expression and the choice that do.
    made: Vec<(f64, u16, u16)>,
    /// For each form, one user's share of the cost of having the node in it.
    flow: Vec<f64>,
    /// For each expression, the least cost of making the node by it.
    estimates: SmallVec<[f64; 2]>,
}

struct Planner<'a> {
    graph: &'a LaneGraph,
    costs_of: Vec<Option<Costs>>,
}

pub fn plan(graph: &LaneGraph, catalog: &Catalog, force_pack: bool) -> Plan {
    let needed = graph.needed_by(graph.sinks.iter().map(|sink| sink.node));
    let nodes = || graph.nodes.iter().zip(&needed);
    let layouts = forms::layouts(graph, nodes().filter(|(_, needed)| **needed).map(|(node, _)| node), catalog.target);
    let mut choices = ChoiceCache::new(FormBook::new(catalog, layouts), force_pack);
    let mut costs = |node: &Node| Costs {
        forms: choices.book.of(node.shape),
        choices: node.exprs.iter().map(|expr| choices.of(graph, node, expr)).collect(),
        shares: node.uses.into(),
        pinned: None,
        made: Vec::new(),
        flow: Vec::new(),
        estimates: SmallVec::new(),
    };
    let costs_of = nodes().map(|(node, &needed)| needed.then(|| costs(node))).collect();
    let mut planner = Planner { graph, costs_of };

    let phis: Vec<NodeId> = planner.ids().filter(|&id| closes_loop(graph, id)).collect();
    if !phis.is_empty() {
        planner.estimate();
        planner.pin(&phis, &[]);
    }
    let mut best: Option<(f64, Plan)> = None;
    for _ in 0..ROUNDS {
        planner.estimate();
        let (cost, plan) = planner.choose(&phis);
        let changed = planner.pin(&phis, &plan) | planner.share(&plan);
        best = best.filter(|(least, _)| *least <= cost).or(Some((cost, plan)));
        if !changed {
            break;
        }
    }
    best.expect("there was a round").1
}

/// How many nodes and sinks take each node in a plan.
fn count_users(graph: &LaneGraph, plan: &Plan) -> Vec<u32> {
    let mut users = vec![0_u32; plan.len()];
    graph.sinks.iter().for_each(|sink| users[sink.node.index()] += 1);
    for (node, step) in graph.nodes.iter().zip(plan).filter_map(|(node, step)| Some((node, step.as_ref()?))) {
        let expr = &node.exprs[step.expr];
        for (index, operand) in expr.operands().iter().enumerate() {
            users[operand.index()] += u32::from(!repeats(expr, &step.choice, index));
        }
    }
    users
}

fn closes_loop(graph: &LaneGraph, id: NodeId) -> bool {
    graph[id].original().operands().iter().any(|&operand| operand >= id)
}

/// Whether a job's operand is the one before it again, in the same form.
fn repeats(expr: &Expr, choice: &Choice, index: usize) -> bool {
    index > 0
        && expr.operands()[index] == expr.operands()[index - 1]
        && choice.operand(index) == choice.operand(index - 1)
}

fn cheapest(totals: impl Iterator<Item = f64>) -> (usize, f64) {
    totals.enumerate().min_by(|one, other| one.1.total_cmp(&other.1)).expect("every shape has a form")
}

impl Planner<'_> {
    fn ids(&self) -> impl DoubleEndedIterator<Item = NodeId> {
        (0..self.costs_of.len() as u32).map(NodeId).filter(|id| self.costs_of[id.index()].is_some())
    }

    fn get(&self, id: NodeId) -> &Costs {
        self.costs_of[id.index()].as_ref().expect("operands are candidates")
    }

    fn get_mut(&mut self, id: NodeId) -> &mut Costs {
        self.costs_of[id.index()].as_mut().expect("operands are candidates")
    }

    /// The forward sweep.
    fn estimate(&mut self) {
        for id in self.ids().collect::<Vec<_>>() {
            let (node, costs) = (&self.graph[id], self.get(id));
            let (count, weight) = (costs.forms.all.len(), node.point.weight());
            let mut made = vec![(f64::INFINITY, 0, 0); count];
            let mut estimates = SmallVec::from_elem(f64::INFINITY, node.exprs.len());
            for (expr_index, (expr, choices)) in (0..).zip(node.exprs.iter().zip(&costs.choices)) {
                let earlier = expr.operands().iter().enumerate().filter(|&(_, &operand)| operand < id);
                let flows: SmallVec<[_; 3]> =
                    earlier.map(|(index, &operand)| (index, &self.get(operand).flow)).collect();
                for (choice_index, choice) in (0..).zip(choices.iter()) {
                    let inputs: f64 = flows
                        .iter()
                        .filter(|&&(index, _)| !repeats(expr, choice, index))
                        .map(|&(index, flow)| flow[choice.operand(index)])
                        .sum();
                    let cost = weight * choice.cost + inputs;
                    estimates[usize::from(expr_index)] = cost.min(estimates[usize::from(expr_index)]);
                    if cost < made[choice.result].0 && costs.pinned.is_none_or(|made_in| made_in == choice.result) {
                        made[choice.result] = (cost, expr_index, choice_index);
                    }
                }
            }

            let mut flow = vec![f64::INFINITY; count];
            let excess = (cheapest(made.iter().map(|made| made.0)).1 - FLOW_LIMIT).max(0.0);
            for (made_in, &(cost, ..)) in made.iter().enumerate().filter(|(_, made)| made.0.is_finite()) {
                for (flow, route) in flow.iter_mut().zip(costs.forms.routes(node, made_in)) {
                    *flow = flow.min((cost - excess + weight * route.cost) / costs.shares);
                }
            }
            let costs = self.get_mut(id);
            (costs.made, costs.flow, costs.estimates) = (made, flow, estimates);
        }
    }

    /// The cost of converting a node from `made_in` to the forms wanted. Routes that start alike share their steps.
    fn conversions(&self, id: NodeId, made_in: FormId, wanted: &[FormId]) -> f64 {
        let (node, mut reached) = (&self.graph[id], SmallVec::<[FormId; 8]>::from_slice(&[made_in]));
        if matches!(node.original(), Expr::Constant(_)) {
            return 0.0;
        }
        let routes = self.get(id).forms.routes(node, made_in);
        let mut cost = 0.0;
        for &form in wanted {
            let mut at = form;
            while let Some((before, _)) = routes[at].last_step.filter(|_| !reached.contains(&at)) {
                reached.push(at);
                at = before;
            }
            cost += routes[form].cost - routes[at].cost;
        }
        cost * node.point.weight()
    }

    /// The backward sweep, and the cost of its plan.
    fn choose(&self, phis: &[NodeId]) -> (f64, Plan) {
        let mut wanted: Vec<SmallVec<[FormId; 2]>> = vec![SmallVec::new(); self.costs_of.len()];
        let want = |wanted: &mut [SmallVec<[FormId; 2]>], id: NodeId, form: FormId| {
            if !wanted[id.index()].contains(&form) {
                wanted[id.index()].push(form);
            }
        };
        for sink in &self.graph.sinks {
            want(&mut wanted, sink.node, self.get(sink.node).forms.id(sink.form).expect("edges have layouts"));
        }
        for &phi in phis {
            let made_in = self.get(phi).pinned.expect("loops are pinned");
            self.graph[phi].original().operands().iter().chain([&phi]).for_each(|&id| want(&mut wanted, id, made_in));
        }

        let (mut total, mut plan) = (0.0, vec![None; self.costs_of.len()]);
        for id in self.ids().rev() {
            let (node, costs, own) = (&self.graph[id], self.get(id), std::mem::take(&mut wanted[id.index()]));
            if own.is_empty() {
                continue;
            }
            let totals =
                costs.made.iter().enumerate().map(|(made_in, made)| made.0 + self.conversions(id, made_in, &own));
            let (made_in, cost) = cheapest(totals);
            assert!(cost.is_finite(), "no recipes make {} by {:?}", node.shape, node.original());
            let (_, expr, choice) = costs.made[made_in];
            let (expr, choice) = (usize::from(expr), costs.choices[usize::from(expr)][usize::from(choice)].clone());
            for (index, &operand) in node.exprs[expr].operands().iter().enumerate() {
                want(&mut wanted, operand, choice.operand(index));
            }
            total += node.point.weight() * choice.cost + self.conversions(id, made_in, &own);
            plan[id.index()] = Some(Decision {
                expr,
                choice,
                forms: costs.forms.clone(),
                wanted: own,
                estimates: costs.estimates.clone(),
            });
        }
        (total, plan)
    }

    /// Gives each loop's phi the form that suits what flows into it and, once that is known, its users.
    fn pin(&mut self, phis: &[NodeId], plan: &[Option<Decision>]) -> bool {
        let mut changed = false;
        for &phi in phis {
            let pinned = self.get(phi).pinned;
            // The first form that a phi wants is its own.
            let wanted = plan.get(phi.index()).and_then(Option::as_ref).map_or(&[][..], |step| &step.wanted);
            let others: SmallVec<[FormId; 2]> =
                wanted.iter().copied().filter(|&form| wanted.len() == 1 || Some(form) != pinned).collect();
            let cost = |made_in: FormId| {
                let incoming = self.graph[phi].original().operands().iter().map(|&id| self.get(id));
                incoming.map(|from| from.flow[made_in] * from.shares).sum::<f64>()
                    + self.conversions(phi, made_in, &others)
            };
            let made_in = Some(cheapest((0..self.get(phi).forms.all.len()).map(cost)).0);
            changed |= made_in != pinned;
            self.get_mut(phi).pinned = made_in;
        }
        changed
    }

    /// Splits each node's cost among the users that it has in a plan.
    fn share(&mut self, plan: &Plan) -> bool {
        let users = count_users(self.graph, plan);
        let mut changed = false;
        for (costs, users) in self.costs_of.iter_mut().zip(users).filter(|&(_, users)| users > 0) {
            let shares = &mut costs.as_mut().expect("operands are candidates").shares;
            changed |= std::mem::replace(shares, users.into()) != f64::from(users);
        }
        changed
    }
}

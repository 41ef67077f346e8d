//! Chooses a way, a recipe and a form for each node of a lane graph.
//!
//! Each node is made once, in its *home* form, and converted from there to the forms that its users take. The best
//! choice is NP-hard where values are shared, so this uses area flow, from logic synthesis. A forward sweep finds the
//! cost of each node in each form, with each operand's cost split among its users. A backward sweep then chooses.
//! Later rounds split by the users that the round before really had, and the cheapest round wins.

mod assemble;
mod forms;
mod menu;
mod preview;
mod print;

pub use assemble::{Assembly, assemble};
pub use preview::{Preview, preview};
pub use print::Listing;

use std::rc::Rc;

use smallvec::SmallVec;

use super::graph::{LaneGraph, Node, NodeId, Way};
use crate::recipe::{Catalog, Form, Recipe};
use forms::{FormBook, FormId, Forms};
use menu::{Choice, Menu, Menus};

const ROUNDS: usize = 3;
/// Flows are kept below this, so that a long chain cannot swamp the differences between forms.
const FLOW_LIMIT: f64 = 1e10;

/// How one node is made.
#[derive(Clone)]
pub struct Step {
    way: usize,
    choice: Choice,
    forms: Rc<Forms>,
    /// The forms that its users take.
    wanted: SmallVec<[FormId; 2]>,
    /// For each of the node's expressions, the planner's estimate of its cost with that of its operands.
    estimates: SmallVec<[f64; 2]>,
}

impl Step {
    pub fn home(&self) -> Form {
        self.forms.all[self.choice.result]
    }

    /// The expression that was chosen for its node.
    pub fn way<'g>(&self, node: &'g Node) -> &'g Way {
        &node.ways[self.way]
    }

    pub fn recipe(&self) -> Option<&'static Recipe> {
        self.choice.recipe.map(|(recipe, _)| recipe)
    }
}

/// For each node, how it is made, if it is.
pub type Plan = Vec<Option<Step>>;

/// A node that some sink may need.
struct Candidate {
    forms: Rc<Forms>,
    /// One for each way.
    menus: SmallVec<[Menu; 2]>,
    /// How many users share its cost.
    shares: f64,
    /// The home of a loop's phi. It has to be settled before the values that come round the loop are chosen.
    pinned: Option<FormId>,
    /// For each form, the cost of making the node in it, and the way and the choice that do.
    made: Vec<(f64, u16, u16)>,
    /// For each form, one user's share of the cost of having the node in it.
    flow: Vec<f64>,
    /// For each expression, the least cost of making the node by it.
    estimates: SmallVec<[f64; 2]>,
}

struct Planner<'a> {
    graph: &'a LaneGraph,
    candidates: Vec<Option<Candidate>>,
}

pub fn plan(graph: &LaneGraph, catalog: &Catalog, force_pack: bool) -> Plan {
    let needed = graph.needed_by(graph.sinks.iter().map(|sink| sink.node));
    let nodes = || graph.nodes.iter().zip(&needed);
    let layouts = forms::layouts(graph, nodes().filter(|(_, needed)| **needed).map(|(node, _)| node), catalog.target);
    let mut menus = Menus::new(FormBook::new(catalog, layouts), force_pack);
    let mut candidate = |node: &Node| Candidate {
        forms: menus.book.of(node.shape),
        menus: node.ways.iter().map(|way| menus.of(graph, node, way)).collect(),
        shares: node.uses.into(),
        pinned: None,
        made: Vec::new(),
        flow: Vec::new(),
        estimates: SmallVec::new(),
    };
    let candidates = nodes().map(|(node, &needed)| needed.then(|| candidate(node))).collect();
    let mut planner = Planner { graph, candidates };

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
        let way = &node.ways[step.way];
        for (index, operand) in way.operands().iter().enumerate() {
            users[operand.index()] += u32::from(!repeats(way, &step.choice, index));
        }
    }
    users
}

fn closes_loop(graph: &LaneGraph, id: NodeId) -> bool {
    graph[id].original().operands().iter().any(|&operand| operand >= id)
}

/// Whether a job's operand is the one before it again, in the same form.
fn repeats(way: &Way, choice: &Choice, index: usize) -> bool {
    index > 0
        && way.operands()[index] == way.operands()[index - 1]
        && choice.operand(index) == choice.operand(index - 1)
}

fn cheapest(costs: impl Iterator<Item = f64>) -> (usize, f64) {
    costs.enumerate().min_by(|one, other| one.1.total_cmp(&other.1)).expect("every shape has a form")
}

impl Planner<'_> {
    fn ids(&self) -> impl DoubleEndedIterator<Item = NodeId> {
        (0..self.candidates.len() as u32).map(NodeId).filter(|id| self.candidates[id.index()].is_some())
    }

    fn get(&self, id: NodeId) -> &Candidate {
        self.candidates[id.index()].as_ref().expect("operands are candidates")
    }

    fn get_mut(&mut self, id: NodeId) -> &mut Candidate {
        self.candidates[id.index()].as_mut().expect("operands are candidates")
    }

    /// The forward sweep.
    fn estimate(&mut self) {
        for id in self.ids().collect::<Vec<_>>() {
            let (node, candidate) = (&self.graph[id], self.get(id));
            let (count, weight) = (candidate.forms.all.len(), node.spot.weight());
            let mut made = vec![(f64::INFINITY, 0, 0); count];
            let mut estimates = SmallVec::from_elem(f64::INFINITY, node.ways.len());
            for (way_index, (way, menu)) in (0..).zip(node.ways.iter().zip(&candidate.menus)) {
                let earlier = way.operands().iter().enumerate().filter(|&(_, &operand)| operand < id);
                let flows: SmallVec<[_; 3]> =
                    earlier.map(|(index, &operand)| (index, &self.get(operand).flow)).collect();
                for (choice_index, choice) in (0..).zip(menu.iter()) {
                    let inputs: f64 = flows
                        .iter()
                        .filter(|&&(index, _)| !repeats(way, choice, index))
                        .map(|&(index, flow)| flow[choice.operand(index)])
                        .sum();
                    let cost = weight * choice.cost + inputs;
                    estimates[usize::from(way_index)] = cost.min(estimates[usize::from(way_index)]);
                    if cost < made[choice.result].0 && candidate.pinned.is_none_or(|home| home == choice.result) {
                        made[choice.result] = (cost, way_index, choice_index);
                    }
                }
            }

            let mut flow = vec![f64::INFINITY; count];
            let excess = (cheapest(made.iter().map(|made| made.0)).1 - FLOW_LIMIT).max(0.0);
            for (home, &(cost, ..)) in made.iter().enumerate().filter(|(_, made)| made.0.is_finite()) {
                for (flow, route) in flow.iter_mut().zip(candidate.forms.routes(node, home)) {
                    *flow = flow.min((cost - excess + weight * route.cost) / candidate.shares);
                }
            }
            let candidate = self.get_mut(id);
            (candidate.made, candidate.flow, candidate.estimates) = (made, flow, estimates);
        }
    }

    /// The cost of converting a node from `home` to the forms wanted. Routes that start alike share their steps.
    fn conversions(&self, id: NodeId, home: FormId, wanted: &[FormId]) -> f64 {
        let (node, mut reached) = (&self.graph[id], SmallVec::<[FormId; 8]>::from_slice(&[home]));
        if matches!(node.original(), Way::Constant(_)) {
            return 0.0;
        }
        let routes = self.get(id).forms.routes(node, home);
        let mut cost = 0.0;
        for &form in wanted {
            let mut at = form;
            while let Some((before, _)) = routes[at].last_step.filter(|_| !reached.contains(&at)) {
                reached.push(at);
                at = before;
            }
            cost += routes[form].cost - routes[at].cost;
        }
        cost * node.spot.weight()
    }

    /// The backward sweep, and the cost of its plan.
    fn choose(&self, phis: &[NodeId]) -> (f64, Plan) {
        let mut wanted: Vec<SmallVec<[FormId; 2]>> = vec![SmallVec::new(); self.candidates.len()];
        let want = |wanted: &mut [SmallVec<[FormId; 2]>], id: NodeId, form: FormId| {
            if !wanted[id.index()].contains(&form) {
                wanted[id.index()].push(form);
            }
        };
        for sink in &self.graph.sinks {
            want(&mut wanted, sink.node, self.get(sink.node).forms.id(sink.form).expect("edges have layouts"));
        }
        for &phi in phis {
            let home = self.get(phi).pinned.expect("loops are pinned");
            self.graph[phi].original().operands().iter().chain([&phi]).for_each(|&id| want(&mut wanted, id, home));
        }

        let (mut total, mut plan) = (0.0, vec![None; self.candidates.len()]);
        for id in self.ids().rev() {
            let (node, candidate, own) = (&self.graph[id], self.get(id), std::mem::take(&mut wanted[id.index()]));
            if own.is_empty() {
                continue;
            }
            let costs = candidate.made.iter().enumerate().map(|(home, made)| made.0 + self.conversions(id, home, &own));
            let (home, cost) = cheapest(costs);
            assert!(cost.is_finite(), "no recipes make {} by {:?}", node.shape, node.original());
            let (_, way, choice) = candidate.made[home];
            let (way, choice) = (usize::from(way), candidate.menus[usize::from(way)][usize::from(choice)].clone());
            for (index, &operand) in node.ways[way].operands().iter().enumerate() {
                want(&mut wanted, operand, choice.operand(index));
            }
            total += node.spot.weight() * choice.cost + self.conversions(id, home, &own);
            plan[id.index()] = Some(Step {
                way,
                choice,
                forms: candidate.forms.clone(),
                wanted: own,
                estimates: candidate.estimates.clone(),
            });
        }
        (total, plan)
    }

    /// Gives each loop's phi the form that suits what flows into it and, once that is known, its users.
    fn pin(&mut self, phis: &[NodeId], plan: &[Option<Step>]) -> bool {
        let mut changed = false;
        for &phi in phis {
            let pinned = self.get(phi).pinned;
            // The first form that a phi wants is its own home.
            let wanted = plan.get(phi.index()).and_then(Option::as_ref).map_or(&[][..], |step| &step.wanted);
            let others: SmallVec<[FormId; 2]> =
                wanted.iter().copied().filter(|&form| wanted.len() == 1 || Some(form) != pinned).collect();
            let cost = |home: FormId| {
                let incoming = self.graph[phi].original().operands().iter().map(|&id| self.get(id));
                incoming.map(|from| from.flow[home] * from.shares).sum::<f64>() + self.conversions(phi, home, &others)
            };
            let home = Some(cheapest((0..self.get(phi).forms.all.len()).map(cost)).0);
            changed |= home != pinned;
            self.get_mut(phi).pinned = home;
        }
        changed
    }

    /// Splits each node's cost among the users that it has in a plan.
    fn share(&mut self, plan: &Plan) -> bool {
        let users = count_users(self.graph, plan);
        let mut changed = false;
        for (candidate, users) in self.candidates.iter_mut().zip(users).filter(|&(_, users)| users > 0) {
            let shares = &mut candidate.as_mut().expect("operands are candidates").shares;
            changed |= std::mem::replace(shares, users.into()) != f64::from(users);
        }
        changed
    }
}

//! The forms that a function's values may take, and the cheapest ways between them.

use std::{collections::BTreeSet, rc::Rc};

use rustc_hash::FxHashMap;

use crate::{
    lane::{Op, Shape, container},
    pass::graph::{Expr, LaneGraph, Node},
    recipe::{Catalog, Fact, Form, Job, Layout, Operand, Recipe, Task},
    target::Target,
};

/// A form's index among those of its shape.
pub type FormId = usize;

/// The layouts worth considering for these nodes of a graph.
pub fn layouts<'a>(graph: &LaneGraph, nodes: impl Iterator<Item = &'a Node>, target: Target) -> Vec<Layout> {
    // Lanes come and go in these strides. Planes of them need no shuffle.
    let mut edges: BTreeSet<u32> = BTreeSet::new();
    let vector_sinks = graph.sinks.iter().filter(|sink| !graph[sink.node].shape.is_scalar());
    edges.extend(vector_sinks.map(|sink| sink.form.layout.stride));
    // A target without vectors may do best with one lane in each word.
    let mut widths = BTreeSet::from([8, if target.vector_bits.is_some() { 8 } else { 32 }]);
    for node in nodes.filter(|node| !node.shape.is_scalar()) {
        let width = node.shape.width;
        widths.insert(width.next_power_of_two());
        for expr in &node.exprs {
            match expr {
                Expr::Source { form, .. } => edges.extend([form.layout.stride]),
                Expr::Job(Job::Bitcast, from) => edges.extend([width, graph[from[0]].shape.width]),
                Expr::Job(Job::Move(_), from) => {
                    let shapes = from.iter().map(|&operand| graph[operand].shape);
                    edges.extend(shapes.filter(|shape| shape.is_narrow()).map(|shape| shape.width));
                }
                // Few targets multiply bytes.
                Expr::Job(Job::Lanes(op), _) if *op == Op::Mul || op.is_division() => {
                    widths.insert(16);
                }
                _ => {}
            }
        }
    }
    widths.extend(edges.iter().map(|stride| stride.next_power_of_two()));
    let widest = *widths.last().expect("it has bytes");
    let narrowest = *widths.first().expect("it has bytes");
    let powers = || (narrowest.ilog2()..=widest.ilog2()).map(|log| 1 << log);

    let in_order =
        powers().chain(edges.iter().copied().filter(|stride| !stride.is_power_of_two())).map(Layout::in_order);
    let bases: BTreeSet<u32> = edges.iter().map(|stride| stride.next_power_of_two()).collect();
    let planes = bases.into_iter().flat_map(|base| {
        powers().filter(move |&stride| base < stride && stride <= 32).map(move |stride| Layout { stride, base })
    });
    in_order.chain(planes).collect()
}

/// The last step of the cheapest way to a form, and the cost of all of it.
#[derive(Clone, Copy)]
pub struct Route {
    pub cost: f64,
    pub last_step: Option<(FormId, &'static Recipe)>,
}

/// The forms of one shape.
pub struct Forms {
    pub all: Vec<Form>,
    /// From each form to each. A last row starts from the natural form in memory.
    routes: Vec<Vec<Route>>,
}

impl Forms {
    fn new(catalog: &Catalog, layouts: &[Layout], shape: Shape) -> Forms {
        let forms = if shape.is_scalar() { vec![Form::natural(shape)] } else { Form::all(layouts, shape.width) };
        let steps_from = |from: Form, fact: Fact| -> Steps {
            let step = |&to: &Form| {
                let task = Task::new(catalog.target, Job::Convert(from), &[Operand { shape, fact }], shape, to);
                (from != to)
                    .then(|| catalog.cheapest(&task))
                    .flatten()
                    .map(|candidate| (candidate.cost.into(), candidate.recipe))
            };
            forms.iter().map(step).collect()
        };
        let steps: Vec<Steps> = forms.iter().map(|&from| steps_from(from, Fact::Unknown)).collect();

        // Only forms that lead to and from plain elements are kept, so that a node made in any serves any user.
        let plain = Layout::in_order(container(shape.width));
        let hub = forms.iter().position(|form| form.layout == plain).unwrap_or_default();
        let onward = reachable(hub, forms.len(), |from, to| steps[from][to].is_some());
        let back = reachable(hub, forms.len(), |to, from| steps[from][to].is_some());
        let kept: Vec<usize> = (0..forms.len()).filter(|&form| onward[form] && back[form]).collect();
        let among_kept = |row: &Steps| -> Steps { kept.iter().map(|&to| row[to]).collect() };
        let steps: Vec<Steps> = kept.iter().map(|&from| among_kept(&steps[from])).collect();
        let all: Vec<Form> = kept.iter().map(|&form| forms[form]).collect();

        let mut routes: Vec<_> = (0..all.len()).map(|start| cheapest_routes(start, &steps[start], &steps)).collect();
        if let Some(start) = all.iter().position(|&form| form == Form::natural(shape)) {
            routes.push(cheapest_routes(start, &among_kept(&steps_from(all[start], Fact::InMemory)), &steps));
        }
        Forms { all, routes }
    }

    pub fn id(&self, form: Form) -> Option<FormId> {
        self.all.iter().position(|&other| other == form)
    }

    /// The routes to each form from the one that a node is made in.
    pub fn routes(&self, node: &Node, made_in: FormId) -> &[Route] {
        &self.routes
            [if matches!(node.original(), Expr::Source { in_memory: true, .. }) { self.all.len() } else { made_in }]
    }
}

/// The cheapest single conversion from one form to each.
type Steps = Vec<Option<(f64, &'static Recipe)>>;

fn reachable(start: FormId, count: usize, leads: impl Fn(FormId, FormId) -> bool) -> Vec<bool> {
    let (mut reached, mut pending) = (vec![false; count], vec![start]);
    while let Some(from) = pending.pop() {
        if !std::mem::replace(&mut reached[from], true) {
            pending.extend((0..count).filter(|&to| leads(from, to)));
        }
    }
    reached
}

/// Dijkstra's algorithm.
fn cheapest_routes(start: FormId, first_steps: &Steps, steps: &[Steps]) -> Vec<Route> {
    let mut routes = vec![Route { cost: f64::INFINITY, last_step: None }; steps.len()];
    routes[start].cost = 0.0;
    let mut open: Vec<FormId> = (0..steps.len()).collect();
    while let Some(nearest) = (0..open.len()).min_by(|&a, &b| routes[open[a]].cost.total_cmp(&routes[open[b]].cost)) {
        let from = open.remove(nearest);
        for &to in &open {
            if let Some((cost, recipe)) = if from == start { first_steps[to] } else { steps[from][to] }
                && routes[from].cost + cost < routes[to].cost
            {
                routes[to] = Route { cost: routes[from].cost + cost, last_step: Some((from, recipe)) };
            }
        }
    }
    routes
}

/// The forms of each shape, worked out on first use.
pub struct FormBook<'c> {
    pub catalog: &'c Catalog,
    layouts: Vec<Layout>,
    known: FxHashMap<Shape, Rc<Forms>>,
}

impl<'c> FormBook<'c> {
    pub fn new(catalog: &'c Catalog, layouts: Vec<Layout>) -> FormBook<'c> {
        FormBook { catalog, layouts, known: FxHashMap::default() }
    }

    pub fn of(&mut self, shape: Shape) -> Rc<Forms> {
        self.known.entry(shape).or_insert_with(|| Rc::new(Forms::new(self.catalog, &self.layouts, shape))).clone()
    }
}

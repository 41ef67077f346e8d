//! Carries out a plan: runs its recipes and conversions, into one carrier graph for the function.

use std::cell::Cell;

use smallvec::SmallVec;

use super::{Decision, Plan, count_users, forms::FormId};
use crate::{
    lane::ones,
    pass::graph::{Expr, LaneGraph, Node, NodeId, Sink},
    recipe::{
        Catalog, Form, Job, Operand, Store, Task, Words,
        carrier::{Code, Graph},
        stores,
    },
};

/// The words of each node, in each form that it was made in.
pub struct Assembly<'g> {
    catalog: &'g Catalog,
    lanes: &'g LaneGraph,
    pub carriers: &'g Graph,
    words: Vec<SmallVec<[(Form, Words<'g>); 1]>>,
    /// How many nodes and sinks take each node.
    users: Vec<u32>,
    /// Each phi and its form. Its words are the carrier graph's inputs.
    pub phis: Vec<(NodeId, Form)>,
    /// The words that each sink takes.
    pub outputs: Vec<Words<'g>>,
    /// For each sink that is memory, how its words are written there.
    pub stores: Vec<Vec<Store<'g>>>,
}

pub fn assemble<'g>(lanes: &'g LaneGraph, plan: &Plan, catalog: &'g Catalog, carriers: &'g Graph) -> Assembly<'g> {
    let (words, users) = (vec![SmallVec::new(); plan.len()], count_users(lanes, plan));
    let (phis, outputs, stores) = Default::default();
    let mut assembly = Assembly { catalog, lanes, carriers, words, users, phis, outputs, stores };
    for (id, step) in (0..).map(NodeId).zip(plan) {
        let Some(step) = step else { continue };
        carriers.move_to(lanes[id].point.place);
        if let Expr::Constant(values) = lanes[id].original() {
            let (shape, lane) = (lanes[id].shape, |lane: u32| values[lane as usize % values.len()]);
            for form in step.wanted.iter().map(|&form| step.forms.all[form]) {
                let kind = form.layout.kind(catalog.target, shape.lanes);
                assembly.words[id.index()].push((form, form.constant(carriers, kind, shape, lane)));
            }
        } else {
            let (made, made_in) = (assembly.make(id, step, plan), step.made_in());
            // An insert makes one word, and going over the others each time would be quadratic.
            let new = match lanes[id].exprs[step.expr] {
                Expr::Job(Job::Insert(lane), _) => &made[made_in.layout.locate(made[0].kind, lane).0 as usize..][..1],
                _ => &made,
            };
            lanes[id].as_operand().mark_zeros(new, made_in);
            assembly.words[id.index()].push((made_in, made));
            step.wanted.iter().for_each(|&form| assembly.convert(id, step, form));
        }
    }
    (assembly.outputs, assembly.stores) = lanes.sinks.iter().map(|sink| assembly.output(sink)).unzip();
    assembly
}

impl<'g> Assembly<'g> {
    pub fn words(&self, id: NodeId, form: Form) -> Option<&Words<'g>> {
        self.words[id.index()].iter().find(|(made, _)| *made == form).map(|(_, words)| words)
    }

    pub fn planned(&self, id: NodeId, form: Form) -> &Words<'g> {
        self.words(id, form).expect("the plan makes what its users take")
    }

    fn make(&mut self, id: NodeId, step: &Decision, plan: &Plan) -> Words<'g> {
        let (Node { shape, exprs, .. }, made_in, carriers) = (&self.lanes[id], step.made_in(), self.carriers);
        let (expr, kind) = (&exprs[step.expr], made_in.layout.kind(self.catalog.target, shape.lanes));
        let taken = |index: usize| {
            let id = expr.operands()[index];
            (id, plan[id.index()].as_ref().expect("operands are planned").forms.all[step.choice.operand(index)])
        };
        // Work on one lane must not copy all the vector's words, or work on every lane would take quadratic time.
        let reused = Cell::new(matches!(expr, Expr::Job(Job::Insert(_), _)).then(|| self.give_up(taken(0))).flatten());
        let planned = |(id, form): (NodeId, Form)| self.planned(id, form);
        let operand = |index: usize| {
            (index == 0).then(|| reused.take()).flatten().unwrap_or_else(|| planned(taken(index)).clone())
        };
        match expr {
            &Expr::Source { source, .. } => made_in.read(carriers, kind, *shape, source),
            Expr::Copy(_) => operand(0),
            Expr::Frozen(_) => operand(0).into_iter().map(|word| word.settled()).collect(),
            Expr::Job(job, operands) => {
                let (recipe, form) = step.choice.recipe.expect("a job has a recipe");
                let operands: SmallVec<[Operand; 3]> = operands.iter().map(|&id| self.lanes[id].as_operand()).collect();
                let task = Task::new(self.catalog.target, job.clone(), &operands, *shape, form);
                let &Job::Extract(lane) = job else {
                    return self.catalog.build(carriers, &task, recipe, &|index, _| operand(index));
                };
                let (lanes, planes) = (form.layout.lanes_per_chunk(task.kind), form.layout.planes() as usize);
                let task = Task { job: Job::Extract(lane % lanes), ..task.with_lanes(lanes.min(task.shape().lanes)) };
                let chunk = &planned(taken(0))[(lane / lanes) as usize * planes..][..planes];
                self.catalog.build(carriers, &task, recipe, &|_, _| chunk.to_vec())
            }
            Expr::Phi(_) => {
                self.phis.push((id, made_in));
                let input = |_| {
                    let unused = carriers.nodes().len() as u32;
                    carriers.add(Code::Input(unused), &[], kind)
                };
                (0..made_in.layout.words(kind, shape.lanes)).map(input).collect()
            }
            Expr::Constant(_) => unreachable!("constants are made in each form"),
        }
    }

    /// A node's words for its only user, unless the emitter wants them too: for a phi, or as one word for a debugger.
    fn give_up(&mut self, (id, form): (NodeId, Form)) -> Option<Words<'g>> {
        let is_spare =
            self.users[id.index()] == 1 && !self.lanes[id].exprs.iter().any(|expr| matches!(expr, Expr::Phi(_)));
        let (_, words) = self.words[id.index()].iter_mut().find(|(made, _)| *made == form)?;
        (is_spare && words.len() > 1).then(|| std::mem::take(words))
    }

    /// Follows the route from the form that a node is made in to another. Its depth is bounded by the number of forms.
    fn convert(&mut self, id: NodeId, step: &Decision, form: FormId) {
        let (node, to) = (&self.lanes[id], step.forms.all[form]);
        if self.words(id, to).is_some() {
            return;
        }
        let (before, recipe) = step.forms.routes(node, step.choice.result)[form].last_step.expect("it has a route");
        self.convert(id, step, before);
        let from = step.forms.all[before];
        let task = Task::new(self.catalog.target, Job::Convert(from), &[node.shape.into()], node.shape, to);
        let words = self.catalog.build(self.carriers, &task, recipe, &|_, _| self.planned(id, from).clone());
        node.as_operand().mark_zeros(&words, to);
        self.words[id.index()].push((to, words));
    }

    fn output(&self, sink: &Sink) -> (Words<'g>, Vec<Store<'g>>) {
        let (mut words, shape) = (self.planned(sink.node, sink.form).clone(), self.lanes[sink.node].shape);
        if !sink.clears_padding {
            return (words, Vec::new());
        }
        self.carriers.move_to(sink.point.place);
        let spans: Vec<(u32, u32)> = sink.form.spans(words[0].kind, shape).collect();
        if let Some((last, &(_, bytes))) = words.last_mut().zip(spans.last()).filter(|_| shape.bits() % 8 != 0) {
            let kept = |byte: u32| ones(if byte + 1 < bytes { 8 } else { shape.bits() % 8 });
            *last = *last & self.carriers.fields(last.kind, 8, kept);
        }
        let stores = stores(&words, &spans);
        (stores.iter().map(|store| store.word).collect(), stores)
    }
}

//! For each expression of a node, all the forms that it can give, and at what price.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::forms::{FormBook, FormId};
use crate::{
    lane::{Packing, Shape},
    pass::graph::{Expr, LaneGraph, Node},
    recipe::{Form, Job, Operand, Recipe, Task},
};

/// What `force_pack` adds for computing on narrow lanes in roomier fields: more than any packing costs.
const UNPACKED_PENALTY: f64 = 1000.0;

#[derive(Clone)]
pub struct Choice {
    pub result: FormId,
    /// The form of each operand. None are listed for a phi or a copy, whose operands are in the result's form.
    operands: SmallVec<[FormId; 3]>,
    pub cost: f64,
    /// For a job, its recipe and the form of its task.
    pub recipe: Option<(&'static Recipe, Form)>,
}

impl Choice {
    fn free(result: FormId) -> Choice {
        Choice { result, operands: SmallVec::new(), cost: 0.0, recipe: None }
    }

    pub fn operand(&self, index: usize) -> FormId {
        self.operands.get(index).copied().unwrap_or(self.result)
    }
}

pub type Choices = Rc<[Choice]>;

/// All that a node's choices depend on: its job, its operands and its shape.
type Likeness = (Option<Job>, SmallVec<[Operand; 3]>, Shape);

/// Lists choices, and shares them among the nodes that are alike.
pub struct ChoiceCache<'c> {
    pub book: FormBook<'c>,
    force_pack: bool,
    known: FxHashMap<Likeness, Choices>,
}

impl<'c> ChoiceCache<'c> {
    pub fn new(book: FormBook<'c>, force_pack: bool) -> ChoiceCache<'c> {
        ChoiceCache { book, force_pack, known: FxHashMap::default() }
    }

    pub fn of(&mut self, graph: &LaneGraph, node: &Node, expr: &Expr) -> Choices {
        let forms = self.book.of(node.shape);
        let key = match expr {
            Expr::Source { form, .. } => return forms.id(*form).into_iter().map(Choice::free).collect(),
            Expr::Job(job, operands) => {
                let operands = operands.iter().map(|&operand| job.relevant(graph[operand].as_operand()));
                (Some(job.clone()), operands.collect(), node.shape)
            }
            _ => (None, SmallVec::new(), node.shape),
        };
        if let Some(choices) = self.known.get(&key) {
            return choices.clone();
        }
        let choices: Choices = match &key.0 {
            Some(job) => self.price(job, &key.1, node.shape).into(),
            None => (0..forms.all.len()).map(Choice::free).collect(),
        };
        self.known.insert(key, choices.clone());
        choices
    }

    fn price(&mut self, job: &Job, operands: &[Operand], shape: Shape) -> Vec<Choice> {
        let (catalog, results) = (self.book.catalog, self.book.of(shape));
        let operand_forms: Vec<_> = operands.iter().map(|operand| self.book.of(operand.shape)).collect();
        let mut choices: Vec<Choice> = Vec::new();
        for &form in &if job.consumes() { &operand_forms[0] } else { &results }.all {
            let task = Task::new(catalog.target, job.clone(), operands, shape, form);
            let Some(result) = results.id(task.result_form()) else { continue };
            let penalty = if self.force_pack && is_unpacked(&task) { UNPACKED_PENALTY } else { 1.0 };
            for candidate in catalog.candidates(&task) {
                let ids = candidate.operands.iter().zip(&operand_forms).map(|(&form, forms)| forms.id(form));
                let Some(operands) = ids.collect() else { continue };
                let cost = f64::from(candidate.cost) * penalty + (penalty - 1.0);
                let choice = Choice { result, operands, cost, recipe: Some((candidate.recipe, form)) };
                match choices.iter_mut().find(|other| other.result == result && other.operands == choice.operands) {
                    Some(other) if other.cost <= cost => {}
                    Some(other) => *other = choice,
                    None => choices.push(choice),
                }
            }
        }
        choices
    }
}

/// Whether a task computes on narrow lanes in fields that are larger than they need. Masks may keep their operands'.
fn is_unpacked(task: &Task) -> bool {
    let width = task.operands.iter().map(|operand| operand.shape.width).fold(task.shape().width, u32::max);
    let roomiest = if width == 1 { 4 } else { width.next_power_of_two() };
    let is_cast = matches!(task.job, Job::Extend(_) | Job::Truncate { .. });
    Packing::of(width).is_narrow() && !is_cast && task.form.layout.stride > roomiest
}

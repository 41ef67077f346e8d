//! Prices recipes by running them, and remembers the prices.

use std::{cell::RefCell, rc::Rc};

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{
    Fact, Form, Job, Operand, Recipe, TABLE, Task, Words,
    carrier::{Code, Graph, WordType},
    context::{Supply, TaskContext},
};
use crate::target::Target;

/// A recipe that can do a task, and on what terms.
#[derive(Clone, Debug)]
pub struct Candidate {
    pub recipe: &'static Recipe,
    /// The form in which it takes each operand.
    pub operands: SmallVec<[Form; 3]>,
    pub cost: f32,
}

/// The candidates for one target.
pub struct Catalog {
    pub target: Target,
    priced: RefCell<FxHashMap<Task, Rc<[Candidate]>>>,
}

impl Catalog {
    pub fn new(target: Target) -> Catalog {
        Catalog { target, priced: RefCell::default() }
    }

    /// All the candidates for a task, in the table's order.
    pub fn candidates(&self, task: &Task) -> Vec<Candidate> {
        let (sample, scale) = self.sample(task);
        let layout = task.form.layout;
        let restore = |form: &Form| if task.is_wordwise() { Form { layout, ..*form } } else { *form };
        let scaled = |candidate: &Candidate| Candidate {
            recipe: candidate.recipe,
            operands: candidate.operands.iter().map(restore).collect(),
            cost: candidate.cost * scale,
        };
        self.price(sample).iter().map(scaled).collect()
    }

    pub fn cheapest(&self, task: &Task) -> Option<Candidate> {
        self.candidates(task).into_iter().min_by(|one, other| one.cost.total_cmp(&other.cost))
    }

    /// Adds to `graph` a recipe that is a candidate for `task`.
    pub fn build<'g>(&'g self, graph: &'g Graph, task: &Task, recipe: &Recipe, supply: Supply<'_, 'g>) -> Words<'g> {
        let run = |task: &Task, supply: Supply<'_, 'g>| {
            let words = recipe.run(&TaskContext { catalog: self, graph, task, supply });
            words.unwrap_or_else(|| panic!("{} was a candidate for {task:?}, and then declined", recipe.name))
        };
        if !task.is_wordwise() {
            return run(task, supply);
        }
        let (layout, each) = (task.form.layout, task.for_one_word());
        let operands: RefCell<[Words; 3]> = RefCell::default();
        let word = |word: usize| {
            let one_word = |index: usize, form: Form| {
                let words = &mut operands.borrow_mut()[index];
                if words.is_empty() {
                    *words = supply(index, Form { layout, ..form });
                }
                vec![words[word]]
            };
            run(&each, &one_word)[0]
        };
        (0..layout.words(task.kind, task.result.lanes) as usize).map(word).collect()
    }

    /// A small task that is priced in place of this one, and the factor on its prices.
    ///
    /// Most recipes do the same to each word, so one word stands for a vector of any length. That keeps pricing from
    /// growing with the lane count, and lets tasks of all lengths share one entry in the cache.
    fn sample(&self, task: &Task) -> (Task, f32) {
        let (lanes, layout) = (task.shape().lanes, task.form.layout);
        match task.job {
            _ if task.is_wordwise() => (task.for_one_word(), layout.words(task.kind, lanes) as f32),
            Job::Convert(from) => {
                let from_chunk = from.layout.lanes_per_chunk(from.layout.kind(self.target, lanes));
                let sampled = lanes.next_power_of_two().min(from_chunk.max(layout.lanes_per_chunk(task.kind)));
                (task.with_lanes(sampled), (lanes as f32 / sampled as f32).max(1.0))
            }
            Job::Extract(_) | Job::Insert(_) => {
                let mut sample = task.with_lanes(lanes.min(layout.lanes_per_chunk(task.kind)));
                let last = sample.shape().lanes - 1;
                if let Job::Extract(index) | Job::Insert(index) = &mut sample.job {
                    *index = (*index).min(1).min(last);
                }
                (sample, 1.0)
            }
            _ => (task.clone(), 1.0),
        }
    }

    fn price(&self, task: Task) -> Rc<[Candidate]> {
        if let Some(candidates) = self.priced.borrow().get(&task) {
            return candidates.clone();
        }
        let fits = !task.is_wordwise() || task.operands.iter().all(|one| one.shape.width <= task.form.layout.stride);
        let recipes = TABLE.iter().filter(|recipe| fits && recipe.serves(&task));
        let candidates: Rc<[Candidate]> = recipes.filter_map(|recipe| self.try_out(&task, recipe)).collect();
        self.priced.borrow_mut().insert(task, candidates.clone());
        candidates
    }

    fn try_out(&self, task: &Task, recipe: &'static Recipe) -> Option<Candidate> {
        let graph = Graph::new(self.target);
        let forms: RefCell<SmallVec<[Option<Form>; 3]>> = RefCell::new(task.operands.iter().map(|_| None).collect());
        let supply = |index: usize, form: Form| {
            forms.borrow_mut()[index] = Some(form);
            let operand = task.operands[index];
            stand_in(&graph, index as u32, operand, form, task.kind_of(self.target, operand.shape, form.layout))
        };
        let words = recipe.run(&TaskContext { catalog: self, graph: &graph, task, supply: &supply })?;
        let cost = graph.cost(&words.iter().map(|word| word.id).collect::<Vec<_>>());
        let operands = forms.borrow().iter().map(|form| form.expect("a recipe takes all its operands")).collect();
        Some(Candidate { recipe, operands, cost })
    }
}

/// Placeholders for an operand while a recipe is priced. They carry its facts, so the simplifier does what it later will.
fn stand_in(graph: &Graph, index: u32, operand: Operand, form: Form, kind: WordType) -> Words<'_> {
    let count = form.layout.words(kind, operand.shape.lanes);
    match operand.fact {
        Fact::Splat(value) => {
            vec![graph.splat(kind, form.layout.stride, form.field(value, operand.shape.width)); count as usize]
        }
        Fact::InMemory if form == Form::natural(operand.shape) => form.read(graph, kind, operand.shape, index),
        _ => {
            let words: Words = (0..count).map(|word| graph.add(Code::Input(3 * word + index), &[], kind)).collect();
            operand.mark_zeros(&words, form);
            words
        }
    }
}

//! What a recipe works with: its task, the graph, and operands in whatever forms it asks for.

use super::{
    Catalog, Fill, Form, Job, Layout, Task, Words,
    bits::Bits,
    carrier::{Graph, Word, WordType},
    fields::Fields,
};
use crate::{
    lane::{Shape, ones},
    target::Capability,
};

/// Gives an operand's words in a form. A recipe asks for each operand at most once.
pub type Supply<'a, 'g> = &'a dyn Fn(usize, Form) -> Words<'g>;

pub struct TaskContext<'a, 'g> {
    pub catalog: &'g Catalog,
    pub graph: &'g Graph,
    pub task: &'a Task,
    pub supply: Supply<'a, 'g>,
}

impl<'g> TaskContext<'_, 'g> {
    pub fn has(&self, capability: Capability) -> bool {
        self.graph.target.has(capability)
    }

    pub fn layout(&self) -> Layout {
        self.task.form.layout
    }

    pub fn stride(&self) -> u32 {
        self.layout().stride
    }

    pub fn fill(&self) -> Fill {
        self.task.form.fill
    }

    pub fn kind(&self) -> WordType {
        self.task.kind
    }

    pub fn shape(&self) -> Shape {
        self.task.shape()
    }

    /// The width of an operand's lanes.
    pub fn width(&self, operand: usize) -> u32 {
        self.task.operands[operand].shape.width
    }

    /// Whether fields with `fill` are in the task's form.
    pub fn accepts(&self, fill: Fill) -> bool {
        Form { fill, ..self.task.form }.implies(self.fill(), self.shape().width)
    }

    /// Whether the task's form is that of fields with `fill`.
    pub fn is_filled(&self, fill: Fill) -> bool {
        Form::new(self.layout(), fill, self.shape().width) == self.task.form
    }

    /// An operand in the task's layout.
    pub fn words(&self, operand: usize, fill: Fill) -> Words<'g> {
        (self.supply)(operand, Form::new(self.layout(), fill, self.width(operand)))
    }

    /// The operand of a wordwise task.
    pub fn word(&self, operand: usize, fill: Fill) -> Word<'g> {
        self.words(operand, fill)[0]
    }

    /// A scalar operand, with anything above its bits.
    pub fn scalar(&self, operand: usize) -> Word<'g> {
        (self.supply)(operand, Form::natural(self.task.operands[operand].shape))[0]
    }

    /// The task's fields, if they can be computed on in place.
    pub fn fields(&self) -> Option<Fields<'g>> {
        Fields::new(self.catalog, self.graph, self.kind(), self.stride())
    }

    /// In-order words of the task's stride, as a string of bits.
    pub fn bits(&self, words: Words<'g>) -> Bits<'g> {
        Bits::in_order(words, self.stride())
    }

    /// How many words the task's form has.
    pub fn word_count(&self) -> u32 {
        self.layout().words(self.kind(), self.shape().lanes)
    }

    /// Words of the task's lane count in `layout`, with `value` in each field of padding.
    pub fn padded(&self, mut words: Words<'g>, layout: Layout, value: u64) -> Words<'g> {
        let (lanes, kind) = (self.shape().lanes, words[0].kind);
        if lanes % layout.lanes_per_chunk(kind) == 0 && layout.stride.is_power_of_two() {
            return words;
        }
        for (index, word) in (0..).zip(&mut words) {
            if layout.lane_at(kind, index, layout.lanes_per_word(kind) - 1) >= lanes || !layout.stride.is_power_of_two()
            {
                let is_lane = |field: u32| layout.lane_at(kind, index, field) < lanes;
                let keep = self.graph.fields(kind, layout.stride, |field| ones(64) * u64::from(is_lane(field)));
                *word = keep.blend(*word, word.splat(layout.stride, value));
            }
        }
        words
    }

    /// Does another job by its cheapest recipe, on operands that are in the forms which all its recipes take.
    pub fn delegate(
        &self,
        job: Job,
        operands: &[(Shape, &[Word<'g>])],
        result: Shape,
        form: Form,
    ) -> Option<Words<'g>> {
        let shapes: Vec<_> = operands.iter().map(|&(shape, _)| shape.into()).collect();
        let task = Task::new(self.graph.target, job, &shapes, result, form);
        let candidate = self.catalog.cheapest(&task)?;
        Some(self.catalog.build(self.graph, &task, candidate.recipe, &|index, _| operands[index].1.to_vec()))
    }
}

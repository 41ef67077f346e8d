//! What a recipe claims: that one carrier graph does one task.

use std::{cell::RefCell, iter::repeat};

use smallvec::SmallVec;

use crate::{
    lane::Shape,
    recipe::{
        Candidate, Catalog, Fact, Form, Job, Operand, Task, Words,
        carrier::{Code, Graph, Id, Node, WordType},
    },
    target::Target,
};

/// An operand or a result, and how it lies in carriers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Value {
    pub shape: Shape,
    pub form: Form,
    pub kind: WordType,
    pub fact: Fact,
}

impl Value {
    /// A scalar has one.
    pub fn lanes(self) -> u32 {
        self.shape.lanes.max(1)
    }

    pub fn words(self) -> u32 {
        self.form.layout.words(self.kind, self.shape.lanes)
    }

    /// The word that holds a lane, and the first bit of its field.
    pub fn place(self, lane: u32) -> (usize, u32) {
        let (word, field) = self.form.layout.locate(self.kind, lane);
        (word as usize, field * self.form.layout.stride)
    }
}

/// A graph with no dead nodes, and what it is to compute. Equal claims need only one check.
///
/// [`Code::Input`] numbers the operands' words in turn: see [`Claim::input`]. [`Code::Read`] numbers the operands.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Claim {
    pub job: Job,
    pub operands: SmallVec<[Value; 3]>,
    pub result: Value,
    pub nodes: Vec<Node>,
    pub outputs: Vec<Id>,
}

/// No job has more.
const MOST_OPERANDS: u32 = 3;

impl Claim {
    /// Builds a candidate just as the pass does. It panics if the recipe breaks the terms of its candidate.
    pub fn of(catalog: &Catalog, task: &Task, candidate: &Candidate) -> Claim {
        let graph = Graph::new(catalog.target);
        let unasked = RefCell::new(candidate.operands.iter().copied().map(Some).collect::<Vec<_>>());
        let supply = |index: usize, form: Form| {
            assert_eq!(unasked.borrow_mut()[index].take(), Some(form), "operand {index} is not taken as offered");
            stand_in(&graph, index as u32, operand(catalog.target, task, index, form))
        };
        Claim::new(task, &candidate.operands, &catalog.build(&graph, task, candidate.recipe, &supply))
    }

    /// The claim that `words`, which come from [`stand_in`]s in `forms`, are the task's result.
    pub fn new(task: &Task, forms: &[Form], words: &Words) -> Claim {
        let (graph, form) = (words[0].graph, task.result_form());
        let kind = task.kind_of(graph.target, task.result, form.layout);
        let result = Value { shape: task.result, form, kind, fact: Fact::Unknown };
        assert_eq!(words.len() as u32, result.words(), "the result has the wrong number of words");
        assert!(words.iter().all(|word| word.kind == kind), "the result is not in carriers of {kind:?}");

        let roots: Vec<Id> = words.iter().map(|word| word.id).collect();
        let (nodes, outputs) = graph.select(&roots, &|_| true).renumbered();
        Claim {
            job: task.job.clone(),
            operands: forms.iter().enumerate().map(|(index, &form)| operand(graph.target, task, index, form)).collect(),
            result,
            nodes,
            outputs,
        }
    }

    /// Whether each lane of the result comes from the same lane of the operands.
    pub fn is_lanewise(&self) -> bool {
        self.job.is_lanewise() || matches!(self.job, Job::Convert(_))
    }

    /// Whether a lane without a value is undefined behaviour, which promises nothing, rather than poison.
    pub fn can_trap(&self) -> bool {
        matches!(self.job, Job::Lanes(op) if op.is_division())
    }

    /// The value of an input or a read, given the operands' words, in which `per_byte` parts make a byte.
    pub fn leaf<T: Copy>(&self, node: &Node, operands: &[Vec<Vec<T>>], per_byte: u32, zero: T) -> Option<Vec<T>> {
        let parts = |bytes: u32| (bytes * per_byte) as usize;
        match node.code {
            Code::Input(number) => {
                let (operand, word) = Claim::input(number);
                Some(operands[operand][word].clone())
            }
            Code::Read { source, offset, bytes } => {
                let value = self.operands[source as usize];
                let spans = value.form.spans(value.kind, value.shape).zip(&operands[source as usize]);
                let memory = spans.flat_map(|((_, count), word)| &word[..parts(count)]).copied();
                let read = memory.skip(parts(offset)).take(parts(bytes));
                Some(read.chain(repeat(zero)).take(parts(node.kind.bytes())).collect())
            }
            _ => None,
        }
    }

    /// The operand and the word of it that an input's number stands for.
    pub fn input(number: u32) -> (usize, usize) {
        ((number % MOST_OPERANDS) as usize, (number / MOST_OPERANDS) as usize)
    }
}

pub fn operand(target: Target, task: &Task, index: usize, form: Form) -> Value {
    let operand = task.operands[index];
    let is_read = form == Form::natural(operand.shape);
    let fact = if operand.fact == Fact::InMemory && !is_read { Fact::Unknown } else { operand.fact };
    Value { shape: operand.shape, form, kind: task.kind_of(target, operand.shape, form.layout), fact }
}

/// The words of operand `index`.
pub fn stand_in(graph: &Graph, index: u32, value: Value) -> Words<'_> {
    let input = |word: u32| graph.add(Code::Input(MOST_OPERANDS * word + index), &[], value.kind);
    match value.fact {
        Fact::Splat(lane) => value.form.constant(graph, value.kind, value.shape, |_| lane),
        Fact::InMemory => value.form.read(graph, value.kind, value.shape, index),
        fact @ (Fact::Unknown | Fact::Small(_) | Fact::SmallSigned(_) | Fact::Negatable) => {
            let words: Words = (0..value.words()).map(input).collect();
            Operand { shape: value.shape, fact }.mark_zeros(&words, value.form);
            words
        }
    }
}

//! A word seen as fields of one width: the constants and the moves that SWAR recipes are made of.

use super::{
    Catalog, Fact, Fill, Form, Job, Layout, Operand, Task,
    carrier::{Graph, Word, WordType},
};
use crate::{
    lane::{Op, Predicate, Shape, ones},
    target::{Capability, Workaround},
};

#[derive(Clone, Copy)]
pub struct Fields<'g> {
    catalog: &'g Catalog,
    graph: &'g Graph,
    pub kind: WordType,
    pub width: u32,
}

impl<'g> Fields<'g> {
    /// `None` where fields would straddle the elements of a vector.
    pub fn new(catalog: &'g Catalog, graph: &'g Graph, kind: WordType, width: u32) -> Option<Fields<'g>> {
        (width.is_power_of_two() || !kind.is_vector).then_some(Fields { catalog, graph, kind, width })
    }

    pub fn has(self, capability: Capability) -> bool {
        self.graph.target.has(capability)
    }

    pub fn needs(self, workaround: Workaround) -> bool {
        self.graph.target.needs(workaround)
    }

    /// Whether each field is one of the carrier's own elements.
    pub fn is_native(self) -> bool {
        if self.kind.is_vector { self.width >= 8 } else { self.width == self.kind.bits }
    }

    /// Whether the carrier has byte elements, with several fields in each.
    pub fn shares_bytes(self) -> bool {
        self.kind.is_vector && self.width < 8
    }

    /// The smallest element that holds a field and that the target can shift and multiply.
    pub fn element(self) -> u32 {
        self.width.max(if self.has(Capability::ByteArithmetic) { 8 } else { 16 })
    }

    /// `value` in every field.
    pub fn all(self, value: u64) -> Word<'g> {
        self.graph.splat(self.kind, self.width, value).by(self.element())
    }

    pub fn top_bit(self) -> u64 {
        1 << (self.width - 1)
    }

    /// `0001` in every field.
    pub fn bottom(self) -> Word<'g> {
        self.all(1)
    }

    /// `1000` in every field.
    pub fn top(self) -> Word<'g> {
        self.all(self.top_bit())
    }

    /// `0111` in every field.
    pub fn below_top(self) -> Word<'g> {
        self.all(self.top_bit() - 1)
    }

    /// Shifts left; bits cross from field to field.
    pub fn up(self, word: Word<'g>, amount: u32) -> Word<'g> {
        word.by(self.element()) << amount
    }

    /// Shifts right; bits cross from field to field.
    pub fn down(self, word: Word<'g>, amount: u32) -> Word<'g> {
        word.by(self.element()) >> amount
    }

    /// Multiplies each field by a factor that does not overflow it.
    pub fn times(self, word: Word<'g>, factor: u64) -> Word<'g> {
        let word = word.by(self.element());
        word * word.splat(word.element, factor)
    }

    /// `op` on each field, by the cheapest recipe, where there is one.
    pub fn try_apply(self, op: Op, operands: &[Word<'g>]) -> Option<Word<'g>> {
        self.run(&self.task(Job::Lanes(op), operands, self.width, Fill::Low), operands)
    }

    /// `op`, which is no division, on each field.
    pub fn apply(self, op: Op, operands: &[Word<'g>]) -> Word<'g> {
        self.try_apply(op, operands).expect("a portable recipe exists")
    }

    /// Each field shifted on its own, by less than its width.
    pub fn shift(self, op: Op, word: Word<'g>, amount: u32) -> Word<'g> {
        self.apply(op, &[word, self.all(amount.into())])
    }

    /// A mask with `fill`, if a recipe gives that directly.
    pub fn try_test(self, predicate: Predicate, a: Word<'g>, b: Word<'g>, fill: Fill) -> Option<Word<'g>> {
        self.run(&self.task(Job::Lanes(Op::Compare(predicate)), &[a, b], 1, fill), &[a, b])
    }

    /// All ones in each field where the relation holds.
    pub fn test(self, predicate: Predicate, a: Word<'g>, b: Word<'g>) -> Word<'g> {
        let cost = |fill: Fill| {
            let compare = self.catalog.cheapest(&self.task(Job::Lanes(Op::Compare(predicate)), &[a, b], 1, fill))?;
            Some((fill, compare.cost + self.catalog.cheapest(&self.refill_task(fill))?.cost))
        };
        let fills = [Fill::Sign, Fill::High, Fill::Low].into_iter().filter_map(cost);
        let (fill, _) = fills.min_by(|one, other| one.1.total_cmp(&other.1)).expect("a portable recipe exists");
        self.spread(self.try_test(predicate, a, b, fill).expect("it was priced"), fill)
    }

    /// All ones in each field whose bit is set in a mask with `fill`.
    pub fn spread(self, mask: Word<'g>, fill: Fill) -> Word<'g> {
        self.run(&self.refill_task(fill), &[mask]).expect("a portable recipe exists")
    }

    /// All ones in each field that is negative.
    pub fn signs(self, word: Word<'g>) -> Word<'g> {
        self.spread(word, Fill::High)
    }

    /// `word` with only the low `count` bits of each field.
    pub fn keep_low(self, word: Word<'g>, count: u32) -> Word<'g> {
        self.all(ones(count)) & word
    }

    fn shape(self, width: u32) -> Shape {
        Shape::new(Layout::in_order(self.width).lanes_per_word(self.kind), width)
    }

    fn form(self, fill: Fill, width: u32) -> Form {
        Form::new(Layout::in_order(self.width), fill, width)
    }

    fn task(self, job: Job, operands: &[Word<'g>], result_width: u32, fill: Fill) -> Task {
        let describe = |word: &Word| {
            let is_enough = |&bits: &u32| {
                self.width.is_power_of_two() && word.possible_ones() & !self.all(ones(bits)).possible_ones() == 0
            };
            let small = || (1..self.width.min(8)).find(is_enough).map_or(Fact::Unknown, Fact::Small);
            let fact = word.as_splat(self.width).map_or_else(small, Fact::Splat);
            job.relevant(Operand { shape: self.shape(self.width), fact })
        };
        let operands = operands.iter().map(describe).collect();
        Task { job, operands, result: self.shape(result_width), form: self.form(fill, result_width), kind: self.kind }
    }

    fn refill_task(self, from: Fill) -> Task {
        let mut task = self.task(Job::Convert(self.form(from, 1)), &[], 1, Fill::Sign);
        task.operands.push(self.shape(1).into());
        task
    }

    fn run(self, task: &Task, operands: &[Word<'g>]) -> Option<Word<'g>> {
        let recipe = self.catalog.cheapest(task)?.recipe;
        Some(self.catalog.build(self.graph, task, recipe, &|index, _| vec![operands[index]])[0].by(self.element()))
    }
}

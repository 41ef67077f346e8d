//! Loops and branches. What a region makes and does not use is stored before it ends.

use super::{Builder, Value};
use crate::diff::random::{
    program::{Entry, Id, Kind, Latch, Loop, Phi},
    shape::{Shape, Type},
};

const DEEPEST: usize = 2;
const FEW_ROUNDS: u32 = 4;
/// This bounds the evaluator's time.
const MOST_LANES_IN_A_LOOP: u32 = 4800;

impl Builder {
    /// Whether a step may open a region whose body takes further steps.
    pub fn can_nest(&self) -> bool {
        self.regions.len() < DEEPEST
    }

    /// The counter of the innermost loop, and its most rounds.
    pub fn innermost_loop(&self) -> Option<(Value, u32)> {
        self.regions.iter().rev().find_map(|&id| match self.program.node(id).kind {
            Kind::Loop(form) => Some((self.counter(id), form.most_rounds)),
            _ => None,
        })
    }

    /// A loop of a few rounds, with any control flow.
    pub fn short_loop(&mut self) -> Loop {
        let plain = self.counted_loop(FEW_ROUNDS);
        let entry = self.one_of(&[Entry::Branch, Entry::Branch, Entry::RepeatedEdges, Entry::Irreducible]);
        let latch = self.one_of(&[plain.latch, plain.latch, Latch::RepeatedBackEdges, Latch::RepeatedExits]);
        Loop { entry, latch, ..plain }
    }

    /// A counted loop with enough rounds to be joined, and now and then with enough for a narrow counter to overflow.
    pub fn long_loop(&mut self, lanes_in_a_round: u32) -> Loop {
        let wanted = self.one_of(&[5, 9, 9, 19, 19, 37, 70, 300]).min(MOST_LANES_IN_A_LOOP / lanes_in_a_round);
        self.counted_loop(if self.regions.is_empty() { wanted } else { FEW_ROUNDS })
    }

    /// A short loop or a long one.
    pub fn any_loop(&mut self, lanes_in_a_round: u32) -> Loop {
        if self.chance(0.6) { self.short_loop() } else { self.long_loop(lanes_in_a_round) }
    }

    /// A loop as front ends write it, whose count is an argument.
    pub fn counted_loop(&mut self, most_rounds: u32) -> Loop {
        let (shape, may_skip) = (self.counter_shape(), self.chance(0.5));
        let rounds = self.input_between(shape, u32::from(!may_skip), most_rounds).id;
        Loop { rounds, most_rounds, may_skip, entry: Entry::Branch, latch: self.compare_latch() }
    }

    /// A loop with a constant count, which is not zero.
    pub fn fixed_loop(&mut self, most_rounds: u32) -> Loop {
        let shape = self.counter_shape();
        let rounds = self.splat(shape, most_rounds.into()).id;
        Loop { rounds, most_rounds, may_skip: false, entry: Entry::Branch, latch: self.compare_latch() }
    }

    /// A loop that carries values from `starts` on. Gives their last ones.
    ///
    /// `body` takes the counter and the values of this round, and gives those of the next.
    pub fn repeat(
        &mut self,
        form: Loop,
        starts: &[Value],
        body: impl FnOnce(&mut Builder, Value, &[Value]) -> Vec<Value>,
    ) -> Vec<Value> {
        let outer_scope = self.scope.len();
        let region = self.open(self.program.node(form.rounds).ty.clone(), Kind::Loop(form));
        let carry = |start: &Value| {
            let phi = self.define(start.shape, Kind::Carried(Phi { region, before: start.id, inside: start.id }));
            // What it will be is not yet known.
            self.poisoned(phi, self.makes_poison)
        };
        let phis: Vec<Value> = starts.iter().map(carry).collect();
        let mut ends = body(self, self.counter(region), &phis);
        for ((&phi, start), end) in phis.iter().zip(starts).zip(&mut ends) {
            if !self.may_be_poison(phi) {
                *end = self.defined(*end);
            }
            self.program.nodes[phi.id.0].kind = Kind::Carried(Phi { region, before: start.id, inside: end.id });
            self.mark_used(*end);
        }
        self.close(region, outer_scope);

        if form.may_skip || self.chance(0.3) {
            self.scope.truncate(outer_scope);
            return starts.iter().zip(ends).map(|(&start, end)| self.merge(region, start, end)).collect();
        }
        ends.iter().for_each(|&end| self.mark_unused(end));
        ends
    }

    /// What `body` gives, or `otherwise` if the body is skipped. See [`Kind::Branch`] for the condition.
    pub fn when(&mut self, condition: Value, otherwise: Value, body: impl FnOnce(&mut Builder) -> Value) -> Value {
        let outer_scope = self.scope.len();
        let region = self.open(Type::Void, Kind::Branch(condition.id));
        let inside = body(self);
        self.mark_used(inside);
        self.close(region, outer_scope);
        self.scope.truncate(outer_scope);
        self.merge(region, otherwise, inside)
    }

    fn open(&mut self, ty: Type, kind: Kind) -> Id {
        let region = self.add(ty, kind);
        self.regions.push(region);
        region
    }

    fn close(&mut self, region: Id, outer_scope: usize) {
        self.unused(outer_scope).into_iter().for_each(|value| self.store(value));
        self.regions.pop();
        self.add(Type::Void, Kind::End(region));
    }

    fn merge(&mut self, region: Id, before: Value, inside: Value) -> Value {
        self.define(before.shape, Kind::Merged(Phi { region, before: before.id, inside: inside.id }))
    }

    fn counter(&self, id: Id) -> Value {
        let Type::Data(shape) = self.program.node(id).ty else { unreachable!("a loop counts with an integer") };
        Value { id, shape }
    }

    fn counter_shape(&mut self) -> Shape {
        Shape::scalar(self.one_of(&[32, 64, 64]))
    }

    fn compare_latch(&mut self) -> Latch {
        Latch::Compare(self.one_of(&["eq", "eq", "ne", "ult", "slt"]))
    }
}

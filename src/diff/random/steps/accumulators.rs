//! Accumulators, which the pass holds as vectors of partial results: alone, and several that feed each other.

use super::{lanewise, reduce};
use crate::diff::random::{
    builder::{Builder, Step, Value},
    shape::Shape,
};

pub const STEPS: &[Step] = &[(4, running_sum), (6, several_kinds), (1, counters)];

const KINDS: [&str; 10] = ["add", "add", "add", "umin", "umax", "smin", "smax", "and", "or", "xor"];

/// A loop that adds up sums, or vectors that are summed after it.
fn running_sum(b: &mut Builder) {
    let (x, width, is_scalar) = (b.narrow(), reduce::sum_width(b), b.chance(0.7));
    let shape = if is_scalar { Shape::scalar(width) } else { x.shape.with_width(width) };
    let (start, form) = (if b.chance(0.5) { b.splat(shape, 0) } else { b.input(shape) }, b.any_loop(x.shape.lanes()));
    let mut last_but_one = start;
    let sum = b.repeat(form, &[start], |b, _, phis| {
        let (so_far, fresh) = (phis[0], b.input(x.shape));
        let lanes = if b.chance(0.3) { lanewise::compute(b, fresh) } else { fresh };
        let lanes = b.defined(lanes);
        let terms = reduce::terms(b, lanes, width);
        let mut more = if is_scalar { reduce::total(b, terms) } else { terms };
        if is_scalar && b.chance(0.2) {
            let again = reduce::terms(b, fresh, width);
            let again = reduce::total(b, again);
            more = b.binary("add", more, again);
        }
        let [left, right] = b.one_of(&[[so_far, more], [so_far, more], [more, so_far]]);
        let opcode = b.one_of(&["add", "add", "add", "add", "add", "sub"]);
        let next = b.binary(opcode, left, right);
        // A running total that something else reads may not move out of the loop.
        if b.chance(0.25) {
            let watched = b.one_of(&[so_far, more, next]);
            b.store(watched);
        }
        last_but_one = so_far;
        vec![next]
    })[0];
    if b.chance(0.1) {
        b.mark_unused(last_but_one);
    }
    if !is_scalar {
        reduce::total(b, sum);
    }
}

/// A count for each lane, or one for all, in a loop that is long enough for byte counters to overflow.
fn counters(b: &mut Builder) {
    let (lanes, width) = (Shape::vector(b.one_of(&[16, 32]), b.one_of(&[1, 1, 2, 4])), b.one_of(&[16, 32]));
    let shape = if b.chance(0.5) { lanes.with_width(width) } else { Shape::scalar(width) };
    let form = if b.regions.is_empty() && b.chance(0.3) { b.counted_loop(600) } else { b.long_loop(lanes.lanes()) };
    let start = b.splat(shape, 0);
    b.repeat(form, &[start], |b, _, so_far| {
        let mut counted = b.input(lanes);
        if lanes.width() > 1 && b.chance(0.7) {
            let (predicate, zero) = (b.one_of(&["eq", "ne"]), b.splat(lanes, 0));
            counted = b.compare(predicate, counted, zero);
        }
        let terms = b.resize(counted, width, false);
        let more = if shape.count.is_some() { terms } else { reduce::total(b, terms) };
        vec![b.binary("add", so_far[0], more)]
    });
}

/// Sums, extremes and logic of one type, in a loop or unrolled. They meet on the way, and at the end.
fn several_kinds(b: &mut Builder) {
    let lanes = b.narrow().shape;
    let lanes = lanes.with_lanes(lanes.lanes().min(64));
    let width = b.one_of(&[lanes.width(), lanes.width(), 8, 16, 32, 32]).max(lanes.width());
    let shape = if b.chance(0.8) { Shape::scalar(width) } else { lanes.with_width(width) };
    let kinds: Vec<&str> = (0..b.between(2, 3)).map(|_| b.one_of(&KINDS)).collect();
    let source = Source { lanes, shape, signed: b.chance(0.3), widens_first: b.chance(0.5) };

    let mut ends: Vec<Value> = if b.chance(0.65) {
        let starts: Vec<Value> = kinds.iter().map(|_| start(b, shape)).collect();
        let form = b.any_loop(lanes.lanes());
        b.repeat(form, &starts, |b, _, phis| round(b, source, &kinds, phis))
    } else {
        let starts: Vec<Value> = kinds.iter().map(|kind| source.term(b, kind, None)).collect();
        (0..b.between(1, 2)).fold(starts, |so_far, _| round(b, source, &kinds, &so_far))
    };
    if b.chance(0.8) {
        let (kind, ends) = (b.one_of(&kinds), std::mem::take(&mut ends));
        ends.into_iter().reduce(|one, other| combine(b, kind, one, other));
    }
    for (kind, end) in kinds.iter().zip(ends).filter(|_| shape.count.is_some()) {
        let kind = if b.chance(0.8) { kind } else { b.one_of(&KINDS) };
        b.intrinsic(&format!("vector.reduce.{kind}"), shape.lane(), &[end]);
    }
}

fn start(b: &mut Builder, shape: Shape) -> Value {
    match b.between(0, 3) {
        0 => b.input(shape),
        1 => b.constant_between(shape, 0, shape.ones().min(15)),
        _ => b.splat(shape, 0),
    }
}

/// Gives each accumulator one more term. Some also take another accumulator, from before its own turn or after.
fn round(b: &mut Builder, source: Source, kinds: &[&str], before: &[Value]) -> Vec<Value> {
    let (shared, mut now) = (b.chance(0.4).then(|| b.input(source.lanes)), before.to_vec());
    for (index, kind) in kinds.iter().enumerate() {
        let take_term = |b: &mut Builder| {
            let own_kind = if b.chance(0.9) { kind } else { b.one_of(kinds) };
            let term = source.term(b, own_kind, shared);
            combine(b, kind, before[index], term)
        };
        now[index] = if b.can_nest() && b.chance(0.15) {
            let width = b.one_of(&[1, 8]);
            let condition = b.input(Shape::scalar(8));
            let condition = b.resize(condition, width, false);
            b.when(condition, before[index], take_term)
        } else {
            take_term(b)
        };
        if b.chance(0.2) {
            let other = b.one_of(&now);
            now[index] = combine(b, kind, now[index], other);
        }
    }
    if b.chance(0.1) {
        now.rotate_left(1);
    }
    now
}

fn combine(b: &mut Builder, kind: &str, one: Value, other: Value) -> Value {
    let [left, right] = b.one_of(&[[one, other], [other, one]]);
    match kind {
        "add" | "and" | "or" | "xor" => b.binary(kind, left, right),
        _ => b.intrinsic(kind, one.shape, &[left, right]),
    }
}

/// How narrow lanes become terms of the accumulators' shape.
#[derive(Clone, Copy)]
struct Source {
    lanes: Shape,
    shape: Shape,
    signed: bool,
    /// Whether lanes are widened before their reduction, rather than after it.
    widens_first: bool,
}

impl Source {
    fn term(self, b: &mut Builder, kind: &str, lanes: Option<Value>) -> Value {
        let mut term = lanes.unwrap_or_else(|| b.input(self.lanes));
        if self.widens_first || kind == "add" {
            term = b.resize(term, self.shape.width(), self.signed);
        }
        if self.shape.count.is_none() {
            term = b.intrinsic(&format!("vector.reduce.{kind}"), term.shape.lane(), &[term]);
        }
        b.resize(term, self.shape.width(), self.signed)
    }
}

//! Loops, branches and calls.

use super::{
    super::{
        builder::{Builder, MOST_ROUNDS, Value},
        program::{Id, Kind},
        shape::{Shape, Type},
    },
    lanewise, memory, reduce, several,
};

const DEEPEST: usize = 2;

/// A region that is open.
struct Region {
    id: Id,
    /// The length of the scope before it.
    scope: usize,
}

fn open(b: &mut Builder, ty: Type, kind: Kind) -> Region {
    let id = b.add(ty, kind);
    b.regions.push(id);
    Region { id, scope: b.scope.len() }
}

fn open_loop(b: &mut Builder) -> Region {
    let counter = Type::Data(Shape::scalar(32));
    let rounds = b.add(counter.clone(), Kind::Parameter(Some(format!("1..{MOST_ROUNDS}"))));
    open(b, counter, Kind::Loop(rounds))
}

/// Stores what the region made and did not use.
fn close(b: &mut Builder, region: &Region) {
    b.unused(region.scope).into_iter().for_each(|value| memory::store(b, value));
    b.regions.pop();
    b.add(Type::Void, Kind::End(region.id));
}

/// A value that goes round a loop. [`carry`] says what it becomes.
fn carried(b: &mut Builder, region: &Region, start: Value) -> Value {
    let phi = b.define(start.shape, Kind::Phi { region: region.id, before: start.id, inside: start.id });
    // What it will be is not yet known.
    b.poisoned(phi, b.makes_poison)
}

fn carry(b: &mut Builder, phi: Value, next: Value) {
    let next = if b.may_be_poison(phi) { next } else { b.defined(next) };
    if let Kind::Phi { inside, .. } = &mut b.program.nodes[phi.id.0].kind {
        *inside = next.id;
    }
    b.mark_used(next);
}

/// A loop with any body, and one or two values that it carries.
pub fn repeat(b: &mut Builder) {
    if b.regions.len() == DEEPEST {
        return lanewise::narrow(b);
    }
    let x = b.narrow();
    let mut starts = vec![if b.chance(0.3) { b.constant(x.shape) } else { x }];
    match b.between(0, 5) {
        0 => starts.push(b.operand(x.shape)),
        1 => starts.push(lanewise::mask(b, x.shape)),
        2 => starts.push(b.operand(x.shape.lane())),
        _ => {}
    }
    let region = open_loop(b);
    let phis: Vec<Value> = starts.into_iter().map(|start| carried(b, &region, start)).collect();
    several(b, 3);
    let mut ends = Vec::new();
    for &phi in &phis {
        let found = b.find(|value| value.shape == phi.shape).filter(|&found| found != phi);
        let next = found.unwrap_or_else(|| lanewise::compute(b, phi));
        carry(b, phi, next);
        ends.push(next);
    }
    close(b, &region);
    ends.into_iter().for_each(|end| b.mark_unused(end));
}

/// A loop that adds up sums, or vectors that are summed after it.
pub fn accumulate(b: &mut Builder) {
    let (x, width, is_scalar) = (b.narrow(), reduce::sum_width(b), b.chance(0.7));
    let shape = if is_scalar { Shape::scalar(width) } else { x.shape.with_width(width) };
    let start = if b.chance(0.7) { b.splat(shape, 0) } else { b.input(shape) };
    let region = open_loop(b);
    let so_far = carried(b, &region, start);
    let fresh = b.input(x.shape);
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
    carry(b, so_far, next);
    // A running total that something else reads may not move out of the loop.
    if b.chance(0.25) {
        let watched = b.one_of(&[so_far, more, next]);
        b.mark_unused(watched);
    }
    close(b, &region);
    if b.chance(0.1) {
        b.mark_unused(so_far);
    }
    let result = if is_scalar { next } else { reduce::total(b, next) };
    b.mark_unused(result);
}

/// Steps that may be skipped, and the phi after them.
pub fn branch(b: &mut Builder) {
    if b.regions.len() == DEEPEST {
        return lanewise::select(b);
    }
    let width = b.one_of(&[1, 1, 2, 3]);
    let (x, condition) = (b.narrow(), b.variable(Shape::scalar(width)));
    let condition = b.defined(condition);
    let before = if b.chance(0.3) { b.constant(x.shape) } else { x };
    let region = open(b, Type::Void, Kind::Branch(condition.id));
    several(b, 2);
    let inside = b.find(|value| value.shape == x.shape).unwrap_or(x);
    b.mark_used(inside);
    close(b, &region);
    b.scope.truncate(region.scope);
    b.define(x.shape, Kind::Phi { region: region.id, before: before.id, inside: inside.id });
}

/// A call of an internal function, whose signature the pass may change.
pub fn call(b: &mut Builder) {
    let x = b.narrow();
    let inner = &mut Builder::new(b.fork(), x.shape);
    let first = inner.input(x.shape);
    let mut result = lanewise::compute(inner, first);
    if inner.chance(0.3) {
        result = lanewise::compared(inner, result);
    }
    inner.program.result = Some(result.id);
    let mut arguments = Vec::new();
    for (id, parameter) in inner.program.parameters() {
        let Type::Data(shape) = parameter.ty else { unreachable!("a callee has no memory") };
        let any = if id == first.id { x } else { b.operand(shape) };
        // The callee may divide by it.
        arguments.push(b.defined(any).id);
    }
    b.define(result.shape, Kind::Call(std::mem::take(&mut inner.program).into(), arguments));
}

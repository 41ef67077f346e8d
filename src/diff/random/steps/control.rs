//! Loops, branches and calls.

use super::lanewise;
use crate::diff::random::{
    builder::{Builder, Step, Value},
    program::Kind,
    shape::{Shape, Type},
};

pub const STEPS: &[Step] = &[(3, repeat), (2, branch), (2, call)];

/// A loop with any body, and one or two values that it carries.
fn repeat(b: &mut Builder) {
    if !b.can_nest() {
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
    let form = b.short_loop();
    b.repeat(form, &starts, |b, _, phis| {
        b.several(3);
        let next = |&phi: &Value| {
            let found = b.find(|value| value.shape == phi.shape).filter(|&found| found != phi);
            found.unwrap_or_else(|| lanewise::compute(b, phi))
        };
        phis.iter().map(next).collect()
    });
}

/// Steps that may be skipped, and the phi after them.
fn branch(b: &mut Builder) {
    if !b.can_nest() {
        return lanewise::select(b);
    }
    let width = b.one_of(&[1, 1, 2, 3]);
    let (x, condition) = (b.narrow(), b.variable(Shape::scalar(width)));
    let condition = b.defined(condition);
    let before = if b.chance(0.3) { b.constant(x.shape) } else { x };
    b.when(condition, before, |b| {
        b.several(2);
        b.find(|value| value.shape == x.shape).unwrap_or(x)
    });
}

/// A call of an internal function, whose signature the pass may change.
fn call(b: &mut Builder) {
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

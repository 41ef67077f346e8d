//! From vectors to scalars.

use super::lanewise;
use crate::diff::random::{
    builder::{Builder, Step, Value},
    shape::Shape,
};

pub const STEPS: &[Step] = &[(4, any), (3, sum)];

const REDUCTIONS: [&str; 10] = ["add", "add", "mul", "and", "or", "xor", "umin", "umax", "smin", "smax"];

/// One poison lane would leave nothing to compare.
fn source(b: &mut Builder) -> Value {
    let x = b.narrow();
    b.defined(x)
}

fn any(b: &mut Builder) {
    let (x, signed) = (source(b), b.chance(0.5));
    match b.between(0, 5) {
        0 => {
            let count = Shape::scalar(b.one_of(&[16, 32, 64]));
            b.emit(count, format!("call {count} @llvm.experimental.cttz.elts({x}, i1 false)"));
        }
        1 => bitmap(b, x),
        kind => {
            let width = if kind == 2 { b.ordinary_width(x.shape) } else { x.shape.width() };
            let (lanes, name) = (b.resize(x, width, signed), b.one_of(&REDUCTIONS));
            b.intrinsic(&format!("vector.reduce.{name}"), lanes.shape.lane(), &[lanes]);
        }
    }
}

/// Any, all, how many and which first, as InstCombine states them.
fn bitmap(b: &mut Builder, x: Value) {
    let mask = if x.shape.width() == 1 { x } else { lanewise::compared(b, x) };
    let shape = Shape::scalar(x.shape.lanes());
    let bits = b.cast("bitcast", mask, shape);
    match b.one_of(&["ctpop", "cttz", "0", "-1"]) {
        "ctpop" => b.intrinsic("ctpop", shape, &[bits]),
        "cttz" => b.emit(shape, format!("call {shape} @llvm.cttz({bits}, i1 false)")),
        every => b.emit(Shape::scalar(1), format!("icmp eq {bits}, {every}")),
    };
}

fn sum(b: &mut Builder) {
    let (x, width) = (source(b), sum_width(b));
    let terms = terms(b, x, width);
    total(b, terms);
}

/// The short ones wrap.
pub fn sum_width(b: &mut Builder) -> u32 {
    b.one_of(&[8, 16, 32, 32, 32, 32, 64])
}

pub fn total(b: &mut Builder, terms: Value) -> Value {
    b.intrinsic("vector.reduce.add", terms.shape.lane(), &[terms])
}

/// What kernels add up: lanes, matches, products, tables, signs and differences, each at this width.
pub fn terms(b: &mut Builder, x: Value, width: u32) -> Value {
    let signed = b.chance(0.4);
    let other = |b: &mut Builder, width: u32| {
        b.mark_used(x);
        let y = b.operand(x.shape.with_width(width));
        b.defined(y)
    };
    // Products and differences are made at the width of the sum, or at a shorter one first.
    let inner = width.min(b.one_of(&[8, 16, 64, 64]));
    let terms = match b.between(0, 9) {
        0 => x,
        1 => {
            let (predicate, y) = (b.one_of(&lanewise::PREDICATES), other(b, x.shape.width()));
            b.compare(predicate, x, y)
        }
        2 => b.intrinsic("ctpop", x.shape, &[x]),
        3..6 => {
            let (y_width, y_signed) = (b.one_of(&[x.shape.width(), 8, 8, 16]), b.chance(0.5));
            let y = other(b, y_width);
            let (mut left, right) = (b.resize(x, inner, signed), b.resize(y, inner, y_signed));
            if b.chance(0.3) {
                let zero_point = b.splat(left.shape, x.shape.ones() / 2 + 1);
                left = b.binary("sub", left, zero_point);
            }
            b.binary("mul", left, right)
        }
        6 => {
            let lanes = b.resize(x, inner, signed);
            let factor = b.constant(lanes.shape);
            let (factor, square) = (b.defined(factor), b.binary("mul", lanes, lanes));
            b.binary("mul", square, factor)
        }
        7 => {
            let (mask, y_width) = (lanewise::compared(b, x), b.one_of(&[x.shape.width(), 8, 8, 16]));
            let (mask, y) = (b.defined(mask), other(b, y_width));
            let (y, zero) = (b.resize(y, inner, signed), b.splat(x.shape.with_width(inner), 0));
            let negated = b.binary("sub", zero, y);
            if b.chance(0.5) { b.select(mask, y, negated) } else { b.select(mask, negated, y) }
        }
        _ => {
            let y = other(b, x.shape.width());
            distance(b, [x, y], inner, signed)
        }
    };
    let extends_sign = signed ^ b.chance(0.2);
    b.resize(terms, width, extends_sign)
}

/// The absolute difference in its three usual spellings, or the squared one.
fn distance(b: &mut Builder, [x, y]: [Value; 2], width: u32, signed: bool) -> Value {
    let kind = b.between(0, 3);
    if kind == 0 {
        let (max, min) = if signed { ("smax", "smin") } else { ("umax", "umin") };
        let (high, low) = (b.intrinsic(max, x.shape, &[x, y]), b.intrinsic(min, x.shape, &[x, y]));
        return b.binary("sub", high, low);
    }
    if kind == 1 {
        let (up, down) = (b.intrinsic("usub.sat", x.shape, &[x, y]), b.intrinsic("usub.sat", x.shape, &[y, x]));
        return b.binary("or", up, down);
    }
    let fits = x.shape.width() < width;
    let (x, y) = (b.resize(x, width, signed), b.resize(y, width, signed));
    let gap = b.binary(if fits { "sub nsw" } else { "sub" }, x, y);
    if kind == 2 {
        b.binary("mul", gap, gap)
    } else {
        b.emit(gap.shape, format!("call {} @llvm.abs({gap}, i1 {fits})", gap.shape))
    }
}

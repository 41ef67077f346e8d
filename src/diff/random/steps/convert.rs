//! Conversions between narrow vectors and everything else.

use super::lanewise;
use crate::diff::random::{
    builder::{Builder, MOST_LANES, Step, Value},
    shape::{Element, Shape},
};

pub const STEPS: &[Step] = &[(7, resize), (2, steer), (4, bitcast), (2, floats), (1, small_floats)];

/// From narrow lanes to any others, or from wide ones to narrow ones.
fn resize(b: &mut Builder) {
    let (x, signed) = (b.narrow(), b.chance(0.5));
    let (narrow, wide) = (b.width(), b.ordinary_width(x.shape));
    let (from, width) = match b.between(0, 9) {
        0..4 => (x, narrow),
        4..7 => (x, wide),
        7 if x.shape.lanes() <= 8 => (x, b.one_of(&[9, 12, 24, 33, 128])),
        _ => (b.variable(x.shape.with_width(wide)), narrow),
    };
    b.resize(from, width, signed);
}

/// A mask that chooses among ordinary lanes.
fn steer(b: &mut Builder) {
    let narrow = b.narrow();
    let mask = if narrow.shape.width() == 1 { narrow } else { lanewise::compared(b, narrow) };
    let shape = narrow.shape.with_width(b.ordinary_width(narrow.shape));
    let (yes, no) = (b.variable(shape), b.operand(shape));
    b.select(mask, yes, no);
}

/// To or from any type of as many bits.
fn bitcast(b: &mut Builder) {
    let x = b.narrow();
    let bits = x.shape.bits();
    let widths = [1, 2, 3, 4, 5, 6, 7, 8, 8, 12, 16, 24, 32, 64].into_iter();
    let fitting =
        widths.filter(|&width| width != x.shape.width() && bits.is_multiple_of(width) && bits / width <= MOST_LANES);
    let mut shapes: Vec<Shape> = fitting.map(|width| Shape::vector(bits / width, width)).collect();
    shapes.extend([Shape::scalar(bits); 2]);
    let other = b.one_of(&shapes);
    if b.chance(0.7) {
        b.cast("bitcast", x, other);
    } else {
        let (outside, more) = (b.variable(other), b.constant(other));
        let mixed = if b.chance(0.5) { b.binary("xor", outside, more) } else { outside };
        b.cast("bitcast", mixed, x.shape);
    }
}

/// Dequantizing, quantizing, or both in turn.
fn floats(b: &mut Builder) {
    let mut x = b.narrow();
    if x.shape.lanes() > 64 {
        x = b.input(x.shape.with_lanes(16));
    }
    let shape = Shape { element: b.one_of(&[Element::Float, Element::Float, Element::Double]), ..x.shape };
    let is_converted = b.chance(0.7);
    let opcode = b.one_of(&["uitofp", "sitofp"]);
    let mut real = if is_converted { b.cast(opcode, x, shape) } else { b.input(shape) };
    if b.chance(0.5) {
        let (opcode, by) = (b.one_of(&["fmul", "fadd"]), b.constant(shape));
        real = b.binary(opcode, real, by);
        // A NaN from outside leaves the result open.
        b.poisoned(real, !is_converted);
    }
    if !is_converted || b.chance(0.4) {
        quantize(b, real);
    }
}

/// A chain from a few bits to floats, as FP4 is decoded. All of it may become one table.
fn small_floats(b: &mut Builder) {
    let x = b.narrow();
    let is_small = x.shape.lanes() <= 64 && (2..=4).contains(&x.shape.width());
    let x = if is_small { x } else { b.input(Shape::vector(16, 4)) };
    let shape = Shape { element: Element::Float, ..x.shape };
    let (size, opcode) = (b.splat(x.shape, x.shape.ones() / 2), b.one_of(&["uitofp", "sitofp"]));
    let size = b.binary("and", x, size);
    let mut real = b.cast(opcode, size, shape);
    for _ in 0..b.between(2, 5) {
        let (opcode, other) = (b.one_of(&["fmul", "fadd", "fsub", "fneg"]), b.constant(shape));
        let next = if opcode == "fneg" { b.emit(shape, format!("fneg {real}")) } else { b.binary(opcode, real, other) };
        real = if b.chance(0.5) {
            let (predicate, limit) = (b.one_of(&lanewise::PREDICATES), b.between(0, 15));
            let limit = b.splat(x.shape, limit.into());
            let mask = b.compare(predicate, x, limit);
            b.select(mask, next, real)
        } else {
            next
        };
    }
}

fn quantize(b: &mut Builder, real: Value) {
    let (to, name) = (real.shape.with_width(b.width()), b.one_of(&["fptoui", "fptosi"]));
    if b.chance(0.6) {
        b.intrinsic(&format!("{name}.sat"), to, &[real]);
    } else {
        let whole = b.cast(name, real, to);
        b.poisoned(whole, true);
    }
}

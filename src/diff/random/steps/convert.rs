//! Conversions between narrow vectors and everything else.

use super::lanewise;
use crate::diff::random::{
    builder::{Builder, MOST_LANES, Step, Value},
    shape::{Element, Shape},
};

pub const STEPS: &[Step] = &[(7, resize), (2, steer), (4, bitcast), (2, floats)];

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
    let widths = [1, 2, 3, 4, 5, 6, 7, 8, 8, 16, 32, 64].into_iter();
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

fn quantize(b: &mut Builder, real: Value) {
    let (to, name) = (real.shape.with_width(b.width()), b.one_of(&["fptoui", "fptosi"]));
    if b.chance(0.6) {
        b.intrinsic(&format!("{name}.sat"), to, &[real]);
    } else {
        let whole = b.cast(name, real, to);
        b.poisoned(whole, true);
    }
}

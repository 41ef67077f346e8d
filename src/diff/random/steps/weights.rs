//! Quantized weights as a GPU's kernels use them: from aligned memory, to floats of each format and into dot products.

use crate::diff::random::{
    builder::{Builder, Step, Value},
    shape::{Element, Shape},
};

pub const STEPS: &[Step] = &[(14, dequantize), (3, fp4), (10, accumulate)];

fn aligned(b: &mut Builder, shape: Shape) -> Value {
    let address = b.buffer(shape.bytes());
    b.emit(shape, format!("load {shape}, ptr {address}, align 16"))
}

fn weights(b: &mut Builder, width: u32) -> Value {
    let shape = Shape::vector(b.usual.lanes().min(64), width);
    if b.chance(0.8) { aligned(b, shape) } else { b.variable(shape) }
}

fn floats(b: &mut Builder, shape: Shape) -> Shape {
    Shape { element: b.one_of(&[Element::Half, Element::Half, Element::Bfloat, Element::Float]), ..shape }
}

fn number(b: &mut Builder, shape: Shape, value: f64) -> Value {
    b.literal(shape, shape.constant(|_| format!("{value:?}")))
}

/// Narrow lanes as ordinary ones: alone, less a zero point that is known or not, or under the bits of another vector.
fn widened(b: &mut Builder, x: Value, width: u32) -> Value {
    let is_signed = b.chance(0.4);
    let wide = b.resize(x, width, is_signed);
    match b.between(0, 4) {
        0 => {
            let zero = b.one_of(&[1, x.shape.ones() / 2 + 1, x.shape.ones(), u64::MAX]);
            let zero = b.splat(wide.shape, zero);
            b.binary("sub", wide, zero)
        }
        1 => {
            let bits = b.one_of(&[x.shape.width(), 8]);
            let zero = b.input(Shape::scalar(bits));
            let zero = b.resize(zero, width, false);
            let zeros = b.broadcast(zero, x.shape.lanes());
            b.binary("sub", wide, zeros)
        }
        2 => {
            let bits = b.between(1, 2);
            let high = aligned(b, x.shape.with_width(bits));
            let (high, amount) = (b.resize(high, width, false), b.splat(wide.shape, x.shape.width().into()));
            let high = b.binary("shl", high, amount);
            b.binary("or", wide, high)
        }
        _ => wide,
    }
}

fn dequantize(b: &mut Builder) {
    let width = b.between(1, 7);
    let mut x = weights(b, width);
    if b.chance(0.5) {
        let wider = b.one_of(&[8, 16, 32]);
        x = widened(b, x, wider);
    }
    let is_natural = x.shape.width() < 8 && b.chance(0.6) || x.shape.width() == 8 && b.chance(0.2);
    let shape = floats(b, x.shape);
    let mut real = b.cast(if is_natural { "uitofp" } else { "sitofp" }, x, shape);
    for _ in 0..b.between(0, 2) {
        let (opcode, value) =
            b.one_of(&[("fsub", 8.0), ("fsub", 1.5), ("fadd", 3.0), ("fmul", 0.25), ("fmul", -2.0), ("fmul", 3.0)]);
        let other = number(b, shape, value);
        real = b.binary(opcode, real, other);
    }
}

/// A sign, two bits of exponent and one of fraction.
fn fp4(b: &mut Builder) {
    let x = weights(b, 4);
    let shape = floats(b, x.shape);
    let [low, zero] = [7, 0].map(|value| b.splat(x.shape, value));
    let size = b.binary("and", x, low);
    let mut real = b.cast("uitofp", size, shape);
    let half = number(b, shape, 0.5);
    real = b.binary("fmul", real, half);
    for (code, value) in [(5, 3.0), (6, 4.0), (7, 6.0)] {
        let (code, value) = (b.splat(x.shape, code), number(b, shape, value));
        let is_it = b.compare("eq", size, code);
        real = b.select(is_it, value, real);
    }
    let (negated, is_negative) = (b.emit(shape, format!("fneg {real}")), b.compare("slt", x, zero));
    b.select(is_negative, negated, real);
}

/// Dot products with nibbles or bytes, added to a total that comes before them or after.
fn accumulate(b: &mut Builder) {
    let word = Shape::scalar(32);
    let mut total = b.chance(0.5).then(|| b.input(word));
    for _ in 0..b.between(1, 2) {
        let (width, other, is_signed) = (b.one_of(&[2, 3, 4, 4, 4, 6]), b.one_of(&[2, 4, 4, 8, 8]), b.chance(0.6));
        let (x, y) = (weights(b, width), weights(b, other));
        let (x, y) = (widened(b, x, 32), b.resize(y, 32, is_signed));
        let products = b.binary("mul", x, y);
        let sum = b.intrinsic("vector.reduce.add", word, &[products]);
        let earlier = total.unwrap_or_else(|| b.load(word));
        total = Some(b.binary("add", earlier, sum));
    }
}

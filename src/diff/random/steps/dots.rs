//! Dot products of quantized weights, in the many ways that they are spelt, alone and in long loops.

use super::{lanes, ranges, reduce};
use crate::diff::random::{
    builder::{Builder, Step, Value},
    program::Kind,
    shape::{Element, Shape, Type},
};

pub const STEPS: &[Step] = &[(5, block), (5, row), (1, sums_side_by_side)];

/// The type of the products: most often a few registers of `i32`.
fn product_shape(b: &mut Builder) -> Shape {
    let usual = b.usual.lanes().next_multiple_of(2).min(64);
    Shape::vector(b.one_of(&[usual, usual, 16, 32, 32]), b.one_of(&[32, 32, 32, 32, 32, 16, 64]))
}

fn block(b: &mut Builder) {
    let shape = product_shape(b);
    block_sum(b, shape);
}

/// A loop over blocks. Their sums go to memory, to an integer, to a vector of running sums, or to a float.
fn row(b: &mut Builder) {
    let shape = product_shape(b);
    let form = b.long_loop(shape.lanes());
    match b.between(0, 7) {
        0 => {
            b.repeat(form, &[], |b, _, _| {
                block_sum(b, shape);
                Vec::new()
            });
        }
        1 | 2 => {
            let start = b.splat(shape.lane(), 0);
            b.repeat(form, &[start], |b, _, so_far| {
                let sum = block_sum(b, shape);
                vec![b.binary("add", so_far[0], sum)]
            });
        }
        3 => {
            let start = b.splat(shape, 0);
            let sums = b.repeat(form, &[start], |b, _, so_far| {
                let products = products(b, shape);
                vec![b.binary("add", so_far[0], products)]
            });
            if b.chance(0.8) {
                reduce::total(b, sums[0]);
            }
        }
        _ => {
            let (start, flags) = (b.literal(FLOAT, "0.0".into()), b.one_of(&["", "", "reassoc nsz ", "fast "]));
            b.repeat(form, &[start], |b, _, so_far| {
                let sum = block_sum(b, shape);
                vec![add_scaled(b, so_far[0], sum, flags)]
            });
        }
    }
}

const FLOAT: Shape = Shape { count: None, element: Element::Float };

/// `total + scale * sum`, with one or two scales from memory.
fn add_scaled(b: &mut Builder, total: Value, sum: Value, flags: &str) -> Value {
    let scale = |b: &mut Builder| {
        let element = b.one_of(&[Element::Half, Element::Half, Element::Integer(16), Element::Float]);
        let scale = b.load(Shape { element, ..FLOAT });
        match element {
            Element::Half => b.cast("fpext", scale, FLOAT),
            // A bfloat, by its bits: WebAssembly's back end cannot load one.
            Element::Integer(_) => {
                let wide = b.resize(scale, 32, false);
                let top = b.emit(wide.shape, format!("shl {wide}, 16"));
                b.cast("bitcast", top, FLOAT)
            }
            _ => scale,
        }
    };
    let multiply = format!("fmul {flags}");
    let mut factor = scale(b);
    if b.chance(0.5) {
        let second = scale(b);
        factor = b.binary(multiply.trim(), factor, second);
    }
    // Some targets call a routine to convert 64 bits.
    let sum = b.resize(sum, sum.shape.width().min(32), true);
    let sum = b.cast("sitofp", sum, FLOAT);
    if b.chance(0.4) {
        b.emit(FLOAT, format!("call {flags}float @llvm.fmuladd({factor}, {sum}, {total})"))
    } else {
        let term = b.binary(multiply.trim(), factor, sum);
        b.binary(format!("fadd {flags}").trim(), total, term)
    }
}

/// A vector with a sum in each lane.
fn sums_side_by_side(b: &mut Builder) {
    let (shape, count) = (product_shape(b), b.one_of(&[2, 3, 4, 4, 8]));
    let (group, whole) = ((shape.lanes() / count).max(1), b.chance(0.5).then(|| products(b, shape)));
    let start = b.splat(shape.with_lanes(count), 0);
    (0..count).fold(start, |so_far, lane| {
        let terms = match whole {
            Some(whole) => b.pick(whole, (lane * group..(lane + 1) * group).map(|at| at % shape.lanes())),
            None => products(b, shape.with_lanes(shape.lanes().min(16))),
        };
        let sum = reduce::total(b, terms);
        b.emit(so_far.shape, format!("insertelement {so_far}, {sum}, i32 {lane}"))
    });
}

/// A linear combination of sums of products.
fn block_sum(b: &mut Builder, shape: Shape) -> Value {
    let lanes = shape.lanes();
    let groups = b.one_of(&[2, 2, 4, 8]);
    let groups = if lanes.is_multiple_of(groups) { groups } else { 2 };
    let (weights, activations) = (weights(b, shape), activations(b, shape));
    let terms = multiply(b, weights, activations);
    match b.between(0, 8) {
        0 | 1 => {
            let (size, is_scaled) = (lanes / groups, b.chance(0.8));
            let group = |b: &mut Builder, index: u32| {
                let part = b.pick(terms, index * size..(index + 1) * size);
                let sum = reduce::total(b, part);
                if is_scaled { scaled(b, sum) } else { sum }
            };
            let first = group(b, 0);
            (1..groups).fold(first, |so_far, index| {
                let (sum, opcode) = (group(b, index), b.one_of(&["add", "add", "add", "add", "sub"]));
                b.binary(opcode, so_far, sum)
            })
        }
        2 => {
            let [even, odd] = [0, 1].map(|first| b.pick(terms, (first..lanes).step_by(2)));
            let pairs = b.binary("add", even, odd);
            reduce::total(b, pairs)
        }
        3 => {
            let scales = widened_input(b, shape.with_lanes(groups), &[8, 8, 4, 6, 16]);
            let scales = b.pick(scales, (0..lanes).map(|lane| lane / (lanes / groups)));
            let terms = multiply(b, terms, scales);
            reduce::total(b, terms)
        }
        4 => {
            let (more, opcode) = (products(b, shape), b.one_of(&["add", "add", "sub"]));
            let terms = b.binary(opcode, terms, more);
            reduce::total(b, terms)
        }
        5 => {
            // The zero point comes off after the sum.
            let (sum, plain) = (reduce::total(b, terms), reduce::total(b, activations));
            let offset = scaled(b, plain);
            b.binary("sub", sum, offset)
        }
        _ => reduce::total(b, terms),
    }
}

fn scaled(b: &mut Builder, sum: Value) -> Value {
    match b.between(0, 5) {
        0 => {
            let (opcode, by) = (b.one_of(&["mul", "shl"]), b.constant_between(sum.shape, 1, 9));
            b.binary(opcode, sum, by)
        }
        _ => {
            let scale = widened_input(b, sum.shape, &[8, 8, 8, 16, 32]);
            multiply(b, sum, scale)
        }
    }
}

fn products(b: &mut Builder, shape: Shape) -> Value {
    let (weights, activations) = (weights(b, shape), activations(b, shape));
    multiply(b, weights, activations)
}

fn multiply(b: &mut Builder, one: Value, other: Value) -> Value {
    let [left, right] = b.one_of(&[[one, other], [other, one]]);
    b.binary("mul", left, right)
}

/// An input of one of these widths, extended either way.
fn widened_input(b: &mut Builder, shape: Shape, widths: &[u32]) -> Value {
    let (width, signed) = (b.one_of(widths), b.chance(0.5));
    let narrow = b.input(shape.with_width(width));
    b.resize(narrow, shape.width(), signed)
}

/// Narrow lanes, as they lie or in the order of some block format.
fn fields(b: &mut Builder, shape: Shape) -> Value {
    let (lanes, per_byte) = (shape.lanes(), (8 / shape.width()).clamp(2, 4));
    match b.between(0, 5) {
        0 => {
            let (packed, first) = (b.input(shape.with_lanes(lanes * per_byte)), b.between(0, per_byte - 1));
            b.pick(packed, (0..lanes).map(|lane| lane * per_byte + first))
        }
        1 | 2 => {
            let packed = b.input(shape);
            b.pick(packed, (0..per_byte).flat_map(|first| (first..lanes).step_by(per_byte as usize)))
        }
        _ => b.input(shape),
    }
}

/// Weights with a zero point, joined from two planes, from a table, or signs. Some are made in bytes first.
fn weights(b: &mut Builder, shape: Shape) -> Value {
    let (bits, inner) = (b.one_of(&[4, 4, 4, 4, 2, 2, 1, 3, 5, 6]), b.one_of(&[8, shape.width(), shape.width()]));
    let (codes, wide) = (fields(b, shape.with_width(bits)), shape.with_width(inner));
    let weights = match b.between(0, 9) {
        0 => b.resize(codes, inner, true),
        1 | 2 if bits <= 4 && shape.lanes() <= 32 => lanes::look_up_levels(b, codes),
        3 if bits == 1 => {
            let (plus, minus) = (b.splat(wide, 1), b.splat(wide, u64::MAX));
            b.select(codes, plus, minus)
        }
        3 => {
            let (codes, one, middle) =
                (b.resize(codes, inner, false), b.splat(wide, 1), b.splat(wide, (1 << bits) - 1));
            let twice = b.binary("shl", codes, one);
            b.binary("sub", twice, middle)
        }
        4 | 5 if bits <= 5 => {
            let more = b.one_of(&[1, 2]);
            let high = fields(b, shape.with_width(more));
            let (low, high, by) =
                (b.resize(codes, inner, false), b.resize(high, inner, false), b.splat(wide, bits.into()));
            let (high, opcode) = (b.binary("shl", high, by), b.one_of(&["or", "or disjoint", "add"]));
            // LLVM moves the zero point into the high part.
            if b.chance(0.25) {
                let point = b.splat(wide, 1 << (bits + more - 1));
                let high = b.binary("sub", high, point);
                b.binary(opcode, high, low)
            } else {
                let joined = b.binary(opcode, low, high);
                less_zero_point(b, joined, bits + more)
            }
        }
        _ => {
            let codes = b.resize(codes, inner, false);
            less_zero_point(b, codes, bits)
        }
    };
    b.resize(weights, shape.width(), true)
}

fn less_zero_point(b: &mut Builder, codes: Value, bits: u32) -> Value {
    let (shape, middle) = (codes.shape, 1_u64 << (bits - 1));
    let (opcode, point) = match b.between(0, 7) {
        0 | 1 => return codes,
        2 => {
            let point = widened_input(b, shape.lane(), &[8]);
            ("sub", b.broadcast(point, shape.lanes()))
        }
        3 => ("sub", b.constant_between(shape, 0, 2 * middle)),
        4 | 5 => ("add", b.splat(shape, middle.wrapping_neg())),
        _ => ("sub", b.splat(shape, middle)),
    };
    b.binary(opcode, codes, point)
}

/// Mostly signed bytes. Some come with a promise about their range, which the runner makes its inputs keep.
fn activations(b: &mut Builder, shape: Shape) -> Value {
    let bytes = shape.with_width(8);
    let (first, end) = b.one_of(&[(-127, -128), (-127, -128), (-64, 64), (0, -128), (-8, 9)]);
    let promised = match b.between(0, 9) {
        0 => {
            let (address, _) = b.place(bytes);
            b.emit(bytes, format!("load {bytes}, ptr {address}, align 1, !range !{{i8 {first}, i8 {end}}}"))
        }
        1 if b.regions.is_empty() => {
            let parameter = Kind::Parameter { given: None, attributes: format!("range(i8 {first}, {end}) ") };
            Value { id: b.add(Type::Data(bytes), parameter), shape: bytes }
        }
        2 => {
            let (any, least) = (b.input(bytes), b.splat(bytes, 0x80));
            let is_allowed = b.compare("ne", any, least);
            let all = b.intrinsic("vector.reduce.and", Shape::scalar(1), &[is_allowed]);
            b.effect(format!("call void @llvm.assume({all})"));
            any
        }
        3 => ranges::bounded(b, bytes),
        4..7 => b.input(bytes),
        _ => return widened_input(b, shape, &[8, 8, 8, 16, 4, 2]),
    };
    b.resize(promised, shape.width(), true)
}

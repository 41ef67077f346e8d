//! Packed formats: fields of any width in either bit order, transposes, and bit planes.

use crate::diff::random::{
    builder::{Builder, MOST_LANES, Step, Value},
    shape::Shape,
};

pub const STEPS: &[Step] = &[(6, fields), (2, transpose), (1, planes), (2, by_shifts)];

/// The widths of packed formats. Those of pixels are the most common.
fn format_width(b: &mut Builder) -> u32 {
    let any = b.between(17, 31);
    b.one_of(&[1, 2, 3, 4, 5, 6, 7, 9, 10, 10, 11, 12, 12, 13, 14, 15, any, any, any, 24])
}

fn element_for(b: &mut Builder, width: u32) -> u32 {
    b.one_of(&[8, 8, 16, 32]).max(width.next_power_of_two())
}

fn shuffled(b: &mut Builder, [x, y]: [Value; 2], lanes: u32, pick: impl Fn(u32) -> u32) -> Value {
    let mask = Shape::vector(lanes, 32);
    let text = format!("shufflevector {x}, {y}, {mask} {}", mask.constant(|lane| pick(lane).to_string()));
    b.emit(x.shape.with_lanes(lanes), text)
}

fn reversed(b: &mut Builder, x: Value) -> Value {
    let lanes = x.shape.lanes();
    if b.chance(0.5) {
        b.intrinsic("vector.reverse", x.shape, &[x])
    } else {
        shuffled(b, [x, x], lanes, |lane| lanes - 1 - lane)
    }
}

/// The same bits in another shape, from the other end of both if `is_high_first`.
fn recast(b: &mut Builder, x: Value, shape: Shape, is_high_first: bool) -> Value {
    let x = if is_high_first { reversed(b, x) } else { x };
    let cast = b.cast("bitcast", x, shape);
    if is_high_first { reversed(b, cast) } else { cast }
}

fn from_memory(b: &mut Builder, shape: Shape) -> Value {
    if b.has_memory { b.load(shape) } else { b.input(shape) }
}

/// Fields from a stream or from elements, perhaps an operation on them, and then to a stream or to elements.
fn fields(b: &mut Builder) {
    let (width, has_bytes) = (format_width(b), b.chance(0.6));
    let lanes = b.usual.lanes().min(64);
    let shape = Shape::vector(if has_bytes { lanes.next_multiple_of(8) } else { lanes }, width);
    let (bytes, is_high_first) = (Shape::vector(shape.bytes(), 8), has_bytes && b.chance(0.6));
    let unpack = |b: &mut Builder| match b.between(0, 4) {
        0 => {
            let element = element_for(b, width);
            let elements = from_memory(b, shape.with_width(element));
            b.resize(elements, width, false)
        }
        1 if b.has_memory => {
            let integer = b.input(Shape::scalar(shape.bits().min(64) / width * width));
            let short = b.cast("bitcast", integer, shape.with_lanes(integer.shape.width() / width));
            shuffled(b, [short, short], shape.lanes(), |lane| lane % short.shape.lanes())
        }
        _ if has_bytes => {
            let stream = from_memory(b, bytes);
            recast(b, stream, shape, is_high_first)
        }
        _ => from_memory(b, shape),
    };
    let mut x = unpack(b);
    if b.chance(0.6) {
        let y = if b.chance(0.3) { b.constant(shape) } else { unpack(b) };
        x = match b.one_of(&["umin", "umax", "smin", "smax", "usub.sat", "add", "xor", "mul", "icmp", "icmp"]) {
            "icmp" => {
                let predicate = b.one_of(&["eq", "ne", "ult", "uge", "ugt", "slt", "sgt", "sle"]);
                b.compare(predicate, x, y);
                return;
            }
            opcode @ ("add" | "xor" | "mul") => b.binary(opcode, x, y),
            name => b.intrinsic(name, shape, &[x, y]),
        };
    }
    match b.between(0, 5) {
        0 | 1 => {
            let (element, signed) = (element_for(b, width), b.chance(0.5));
            b.resize(x, element, signed);
        }
        2 | 3 if has_bytes => drop(recast(b, x, bytes, is_high_first)),
        4 => {
            let name = b.one_of(&["umax", "smin", "add"]);
            b.intrinsic(&format!("vector.reduce.{name}"), shape.lane(), &[x]);
        }
        _ if b.has_memory => b.store(x),
        _ => {}
    }
}

/// A shuffle that permutes, and perhaps complements, the bits of each lane's number. It may keep only a part.
fn transpose(b: &mut Builder) {
    let (size, width) = (b.between(3, MOST_LANES.ilog2()), b.one_of(&[1, 1, 1, 2, 4]));
    let mut order: Vec<u32> = (0..size).collect();
    (1..size).for_each(|last| order.swap(last as usize, b.between(0, last) as usize));
    let (flips, operands) = (b.between(0, (1 << size) - 1) * u32::from(b.chance(0.4)), b.between(1, 2));
    let shape = Shape::vector((1 << size) / operands, width);
    let x = b.variable(shape);
    let y = if operands == 2 { b.variable(shape) } else { x };
    let lanes = 1 << (size - b.one_of(&[0, 0, 0, 1, 2]));
    shuffled(b, [x, y], lanes, |lane| {
        (0..).zip(&order).fold(flips, |from, (own, other)| from ^ (lane >> own & 1) << other)
    });
}

/// Bytes to planes of bits, or planes to bytes, in the source's spellings and in InstCombine's.
fn planes(b: &mut Builder) {
    let (bytes, count) = (Shape::vector(b.one_of(&[16, 32, 128, 256]), 8), b.one_of(&[3, 8, 8]));
    let zero = b.splat(bytes, 0);
    if b.chance(0.5) {
        let x = from_memory(b, bytes);
        for bit in 0..count {
            let (amount, mask) = (b.splat(bytes, bit), b.splat(bytes, 1 << bit));
            match b.chance(0.5) {
                true => {
                    let lowered = b.binary("lshr", x, amount);
                    b.resize(lowered, 1, false)
                }
                false => {
                    let masked = b.binary("and", x, mask);
                    b.compare("ne", masked, zero)
                }
            };
        }
        return;
    }
    let mut joined = zero;
    for bit in 0..count {
        let (plane, amount, mask) =
            (from_memory(b, bytes.with_width(1)), b.splat(bytes, bit), b.splat(bytes, 1 << bit));
        let term = match b.chance(0.5) {
            true => b.select(plane, mask, zero),
            false => {
                let extended = b.resize(plane, 8, false);
                b.binary("shl", extended, amount)
            }
        };
        joined = if bit == 0 { term } else { b.binary("or", joined, term) };
    }
}

/// Fields of a few words, taken with another shift or mask for each lane, and added to narrow lanes.
fn by_shifts(b: &mut Builder) {
    let (word, bits) = (b.one_of(&[8, 16, 32, 32, 64]), b.one_of(&[1, 1, 2, 4, 3]));
    let (shape, per_word) = (Shape::vector(b.one_of(&[32, 64]).max(1024 / word).min(128), word), word / bits);
    let copies = if b.chance(0.5) {
        let only = b.input(shape.lane());
        b.broadcast(only, shape.lanes())
    } else {
        let words = b.input(shape.with_lanes(shape.lanes().div_ceil(per_word)));
        b.pick(words, (0..shape.lanes()).map(|lane| lane / per_word))
    };
    let flip = b.one_of(&[0, 0, 1, per_word - 1]);
    let place = |lane: u32| (lane ^ flip) % per_word * bits;
    let fields = if b.chance(0.25) {
        let masks = b.literal(shape, shape.constant(|lane| (1_u64 << place(lane)).to_string()));
        let (masked, zero, predicate) = (b.binary("and", copies, masks), b.splat(shape, 0), b.one_of(&["eq", "ne"]));
        let holds = b.compare(predicate, masked, zero);
        b.resize(holds, word, false)
    } else {
        let (places, opcode) =
            (b.literal(shape, shape.constant(|lane| place(lane).to_string())), b.one_of(&["lshr", "ashr"]));
        let (mut moved, up) = (b.binary(opcode, copies, places), b.one_of(&[0, 0, 4]));
        if up > 0 {
            let up = b.splat(shape, up);
            moved = b.binary("shl", moved, up);
        }
        let mask = b.splat(shape, ((1 << bits) - 1) << up);
        b.binary("and", moved, mask)
    };
    let lanes = b.input(shape.with_width(4));
    let wide = b.resize(lanes, word, false);
    b.binary("add", wide, fields);
}

//! Loops whose turns depend on their counter: by a branch, by its low bits, or by the entry of an array that they fill.

use super::lanewise::{self, PREDICATES};
use crate::diff::random::{
    builder::{Builder, Step, Value},
    program::Kind,
    shape::{Shape, Type},
};

pub const STEPS: &[Step] = &[(3, tested), (1, low_bits), (1, scales)];

/// `start + step * round`, in a type of its own. It may fall, and it may wrap.
fn moving(b: &mut Builder, start: Value, round: Value) -> Value {
    let step = b.one_of(&[1, 1, 3, 4, 32, 128, -1_i64, -1, -5, -32]);
    let (round, step) = (b.resize(round, start.shape.width(), false), b.splat(start.shape, step as u64));
    let moved = b.binary("mul", round, step);
    b.binary("add", start, moved)
}

/// A number that is often near zero or, in a byte, near where it wraps.
fn small(b: &mut Builder, shape: Shape) -> Value {
    let (number, below) = (b.input_between(shape, 0, 127), b.one_of(&[0, 0, 40, 180_u64]));
    let below = b.splat(shape, below);
    b.binary("sub", number, below)
}

/// Turns that do part of their work only while, or only once, a counter has passed a bound.
fn tested(b: &mut Builder) {
    if !b.can_nest() {
        return lanewise::narrow(b);
    }
    let (x, shape) = (b.narrow(), Shape::scalar(b.one_of(&[8, 32, 64])));
    let (x, rounds) = (b.defined(x), b.between(2, 8));
    let is_short = b.chance(0.25);
    let form = if is_short { b.fixed_loop(rounds) } else { b.long_loop(x.shape.lanes()) };
    let [start, bound] = [(); 2].map(|()| if is_short { b.constant_between(shape, 0, 9) } else { small(b, shape) });
    b.repeat(form, &[x], |b, round, so_far| {
        let (counter, predicate) = (moving(b, start, round), b.one_of(&PREDICATES));
        let (left, right) = b.one_of(&[(counter, bound), (bound, counter)]);
        let holds = b.compare(predicate, left, right);
        let chosen = b.when(holds, so_far[0], |b| {
            let loaded = b.load(x.shape);
            b.binary("add", so_far[0], loaded)
        });
        vec![lanewise::compute(b, chosen)]
    });
}

/// Lanes that are offset by some low bits of a counter, which may be the same in every turn.
fn low_bits(b: &mut Builder) {
    let (x, shape) = (b.narrow(), Shape::scalar(b.one_of(&[32, 64])));
    let (x, form, start) = (b.defined(x), b.long_loop(x.shape.lanes()), small(b, shape));
    b.repeat(form, &[x], |b, round, so_far| {
        let (counter, mask) = (moving(b, start, round), b.one_of(&[1, 3, 6, 7, 31, 63]));
        let mask = b.splat(shape, mask);
        let bits = b.binary("and", counter, mask);
        let lane = b.resize(bits, x.shape.width(), false);
        let lanes = b.broadcast(lane, x.shape.lanes());
        vec![b.binary("add", so_far[0], lanes)]
    });
}

/// A loop that fills a local array with scales, one of which then multiplies lanes.
fn scales(b: &mut Builder) {
    let (x, count, byte) = (b.narrow(), b.one_of(&[2, 8, 16, 17]), Shape::scalar(8));
    let array = b.add(Type::Pointer, Kind::Instruction(format!("alloca [{count} x i8]")));
    let (packed, form) = (b.buffer(count), b.fixed_loop(count));
    b.repeat(form, &[], |b, round, _| {
        let [from, to] = [packed, array].map(|start| b.element("i8", start, round));
        let (both, mask) = (b.load_from(from, byte), b.splat(byte, 63));
        let scale = b.binary("and", both, mask);
        b.store_to(to, scale);
        Vec::new()
    });
    let entry = format!("i64 {}", b.between(1, count) - 1);
    let address = b.element("i8", array, entry);
    let scale = b.load_from(address, byte);
    let (scales, wide) = (b.broadcast(scale, x.shape.lanes()), b.resize(x, 8, false));
    b.binary("mul", wide, scales);
}

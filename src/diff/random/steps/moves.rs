//! Moving lanes.

use rand::Rng;

use super::lanewise;
use crate::diff::random::{
    builder::{Builder, MOST_LANES, Step, Value},
    program::Kind,
    shape::{Shape, Type},
};

pub const STEPS: &[Step] = &[(8, shuffle), (2, intrinsic), (3, element), (1, compress), (1, search)];

/// One of the kinds that have short sequences, or any at all.
pub fn shuffle(b: &mut Builder) {
    let x = b.narrow();
    let (n, kind, mut random) = (x.shape.lanes(), b.between(0, 12), b.fork());
    let (at, ways, twice) = (random.random_range(0..n), b.one_of(&[2, 2, 2, 3, 4]), (2 * n).min(MOST_LANES));
    let each = |lanes: u32, pick: &dyn Fn(u32) -> u32| (0..lanes).map(pick).collect::<Vec<u32>>();
    let picks = match kind {
        0 => each(b.one_of(&[n, n, twice, 8]), &|_| at),
        1 => each(n, &|lane| n - 1 - lane),
        2 => each(n, &|lane| lane + at),
        3 => each(n, &|lane| (lane + at) % n),
        4 => each(twice, &|lane| lane),
        5 => each(random.random_range(1..=n - at), &|lane| lane + at),
        6 => {
            let (start, half) = (b.one_of(&[0, n / 2]), n.div_ceil(2));
            each(half, &|lane| lane + start)
        }
        7 => {
            let (start, lanes) = b.one_of(&[(0, twice), (0, n), (n / 2, n)]);
            each(lanes, &|lane| start + lane / 2 + lane % 2 * n)
        }
        8 => each((b.one_of(&[n, 2 * n]) / ways).max(1), &|lane| (lane * ways + at % ways) % (2 * n)),
        9 => {
            let swap = b.one_of(&[1, 1, 2, 3, 7]);
            each(n, &|lane| lane ^ swap)
        }
        10 => each((n * ways).min(MOST_LANES), &|lane| lane / ways),
        11 => (0..n).map(|lane| lane + n * random.random_range(0..2)).collect(),
        _ => (0..b.one_of(&[n, n, 5, 16]).min(64)).map(|_| random.random_range(0..2 * n)).collect(),
    };
    let picks: Vec<u32> = picks.into_iter().map(|pick| pick % (2 * n)).collect();

    b.mark_used(x);
    let second =
        if picks.iter().all(|&pick| pick < n) { "poison".to_owned() } else { b.operand(x.shape).id.to_string() };
    let (has_holes, mask) = (b.dares(), Shape::vector(picks.len() as u32, 32));
    let pick = |lane: u32| {
        if has_holes && random.random_bool(0.2) { "poison".into() } else { picks[lane as usize].to_string() }
    };
    let text = format!("shufflevector {x}, {} {second}, {mask} {}", x.shape, mask.constant(pick));
    let shuffled = b.emit(x.shape.with_lanes(mask.lanes()), text);
    b.poisoned(shuffled, has_holes);
}

/// The `vector.*` intrinsics that do what shuffles do.
fn intrinsic(b: &mut Builder) {
    let x = b.narrow();
    let (shape, n, at) = (x.shape, x.shape.lanes(), b.between(0, MOST_LANES));
    let part = shape.with_lanes(n.div_ceil(b.one_of(&[2, 3, 4])));
    let start = at % (n / part.lanes()) * part.lanes();
    match b.between(0, 5) {
        0 => {
            let (name, y) = (b.one_of(&["left", "right"]), b.operand(shape));
            b.emit(shape, format!("call {shape} @llvm.vector.splice.{name}({x}, {y}, i32 {})", at % n))
        }
        1 if 2 * n <= MOST_LANES => {
            let y = b.operand(shape);
            b.intrinsic("vector.interleave2", shape.with_lanes(2 * n), &[x, y])
        }
        2 if n % 2 == 0 => {
            let half = shape.with_lanes(n / 2);
            let ty = format!("{{ {half}, {half} }}");
            let call = Kind::Instruction(format!("call {ty} @llvm.vector.deinterleave2({x})"));
            let both = b.add(Type::Aggregate(ty.clone()), call);
            b.emit(half, format!("extractvalue {ty} {both}, 0"));
            b.emit(half, format!("extractvalue {ty} {both}, 1"))
        }
        3 => b.emit(part, format!("call {part} @llvm.vector.extract({x}, i64 {start})")),
        4 => {
            let y = b.operand(part);
            b.emit(shape, format!("call {shape} @llvm.vector.insert({x}, {y}, i64 {start})"))
        }
        _ => b.intrinsic("vector.reverse", shape, &[x]),
    };
}

/// The chosen lanes, moved to the front.
fn compress(b: &mut Builder) {
    let x = b.narrow();
    // Most targets take a step for each lane.
    let x = if x.shape.lanes() > 64 { b.input(x.shape.with_lanes(32)) } else { x };
    b.mark_used(x);
    let (mask, is_open) = (lanewise::mask(b, x.shape), b.dares());
    let mask = b.defined(mask);
    let rest = match is_open {
        true => b.literal(x.shape, "poison".into()),
        false if b.chance(0.5) => b.splat(x.shape, 0),
        false => b.operand(x.shape),
    };
    let compressed = b.intrinsic("experimental.vector.compress", x.shape, &[x, mask, rest]);
    b.poisoned(compressed, is_open);
}

/// The last lane that a mask chooses, or the chosen lanes that equal one of a few.
fn search(b: &mut Builder) {
    let x = b.narrow();
    let (x, mask) = (b.defined(x), lanewise::mask(b, x.shape));
    let mask = b.defined(mask);
    if b.chance(0.5) {
        let otherwise = b.operand(x.shape.lane());
        b.intrinsic("experimental.vector.extract.last.active", x.shape.lane(), &[x, mask, otherwise]);
    } else {
        let count = b.between(1, 4);
        let needles = b.input(x.shape.with_lanes(count));
        b.intrinsic("experimental.vector.match", mask.shape, &[x, needles, mask]);
    }
}

/// Single lanes, on their way in or out.
fn element(b: &mut Builder) {
    let x = b.narrow();
    let shape = x.shape;
    match b.between(0, 4) {
        0 | 1 => {
            extract(b, x);
        }
        2 | 3 => {
            let (lane, at) = (b.operand(shape.lane()), index(b, shape));
            b.emit(shape, format!("insertelement {x}, {lane}, {at}"));
        }
        _ => {
            let lane = b.variable(shape.lane());
            b.broadcast(lane, shape.lanes());
        }
    }
}

pub fn extract(b: &mut Builder, vector: Value) -> Value {
    let at = index(b, vector.shape);
    b.emit(vector.shape.lane(), format!("extractelement {vector}, {at}"))
}

/// The index of a lane, known now or only at run time.
fn index(b: &mut Builder, vector: Shape) -> Value {
    let (shape, last) = (Shape::scalar(b.one_of(&[16, 32, 32, 64])), u64::from(vector.lanes() - 1));
    if b.chance(0.5) { b.constant_between(shape, 0, last) } else { b.input_between(shape, 0, last as u32) }
}

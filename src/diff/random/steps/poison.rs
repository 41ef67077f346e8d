//! Poison that is made and then discarded, so that the lanes which take its place are compared.

use rand::Rng;

use super::lanewise;
use crate::diff::random::{
    builder::{Builder, Step, Value},
    shape::Shape,
};

pub const STEPS: &[Step] = &[(7, guard), (3, move_away), (2, bypass), (2, rejoin)];

/// A function of a vector that is poison for some values of its lanes, and the mask of the other lanes.
struct Partial {
    value: Value,
    is_defined: Value,
}

fn partial(b: &mut Builder, x: Value) -> Partial {
    let (shape, width, ones) = (x.shape, u64::from(x.shape.width()), x.shape.ones());
    let bound = u64::from(b.between(1, ones.min(255) as u32));
    let (value, predicate, limit) = match b.between(0, 9) {
        0..4 => {
            let (opcode, shifted) = (b.one_of(&["shl", "shl", "lshr", "ashr"]), with(b, x, shape));
            (b.binary(opcode, shifted, x), "ule", width - 1)
        }
        4 => {
            let addend = b.splat(shape, bound);
            (b.binary("add nuw", x, addend), "ule", ones - bound)
        }
        5 => {
            let subtrahend = b.splat(shape, bound);
            (b.binary("sub nuw", x, subtrahend), "uge", bound)
        }
        6 => {
            let name = b.one_of(&["ctlz", "cttz"]);
            (b.emit(shape, format!("call {shape} @llvm.{name}({x}, i1 true)")), "ne", 0)
        }
        7 => (b.emit(shape, format!("call {shape} @llvm.abs({x}, i1 true)")), "ne", ones / 2 + 1),
        8 if width > 1 => (b.cast("trunc nuw", x, shape.with_width(shape.width() / 2)), "ult", 1 << (width / 2)),
        _ => (b.cast("zext nneg", x, shape.with_width((shape.width() + 1).next_power_of_two())), "sge", 0),
    };
    let limit = b.splat(shape, limit);
    let mut value = b.poisoned(value, true);
    for _ in 0..b.between(0, 2) {
        let (opcode, other) = (b.one_of(&["add", "sub", "mul", "and", "or", "xor"]), with(b, x, value.shape));
        value = b.binary(opcode, value, other);
    }
    Partial { value, is_defined: b.compare(predicate, x, limit) }
}

/// A second operand. Most add no input beside `x`, so that the whole chain may become a table.
fn with(b: &mut Builder, x: Value, shape: Shape) -> Value {
    match b.between(0, 7) {
        0 => b.operand(shape),
        1 | 2 => b.resize(x, shape.width(), false),
        _ => {
            let any = b.between(0, 255);
            b.splat(shape, any.into())
        }
    }
}

/// A narrow vector, perhaps widened, with no poison of its own.
fn source(b: &mut Builder) -> Value {
    let x = b.narrow();
    let x = b.defined(x);
    if b.chance(0.25) { b.resize(x, x.shape.width().next_multiple_of(8).next_power_of_two(), false) } else { x }
}

/// `x < 4 ? 1 << x : 15` and its kin: a select does not choose the arm that is poison.
fn guard(b: &mut Builder) {
    let x = source(b);
    let Partial { mut value, is_defined } = partial(b, x);
    if b.chance(0.2) {
        // With masks for arms, the select is a logical `and` or `or`.
        let (predicate, other) = (b.one_of(&lanewise::PREDICATES), with(b, x, value.shape));
        value = b.compare(predicate, value, other);
    }
    if b.chance(0.1) {
        value = b.emit(value.shape, format!("freeze {value}"));
    }
    let mut otherwise = with(b, x, value.shape);
    if b.chance(0.2) {
        let second = partial(b, x);
        let (value, last) = (b.resize(second.value, value.shape.width(), false), otherwise);
        otherwise = b.select(second.is_defined, value, last);
    }
    let mut chosen = if b.chance(0.3) {
        let ones = b.splat(is_defined.shape, 1);
        let is_poison = b.binary("xor", is_defined, ones);
        b.select(is_poison, otherwise, value)
    } else {
        b.select(is_defined, value, otherwise)
    };
    if b.chance(0.3) {
        let (opcode, other) = (b.one_of(&["add", "xor", "mul"]), with(b, x, chosen.shape));
        chosen = b.binary(opcode, chosen, other);
    }
    if b.chance(0.2) {
        let wide = b.resize(chosen, 32, false);
        b.intrinsic("vector.reduce.add", wide.shape.lane(), &[wide]);
    }
}

/// A poison lane reaches both the condition and the arms of a select, which need not agree on its bits.
fn rejoin(b: &mut Builder) {
    let shape = b.usual.with_width(2);
    let (x, amount, opcode) = (b.input(shape), b.input(shape), b.one_of(&["shl", "lshr", "ashr"]));
    let shifted = b.binary(opcode, x, amount);
    let shifted = b.poisoned(shifted, true);
    let (width, is_signed) = (b.one_of(&[8, 16, 32]), b.chance(0.3));
    let mut arm = b.resize(shifted, width, is_signed);
    let [yes, no] = [(); 2].map(|()| {
        let (opcode, number) = (b.one_of(&["add", "xor", "mul"]), b.between(1, 1000));
        let other = b.splat(arm.shape, number.into());
        arm = b.binary(opcode, arm, other);
        arm
    });
    let (predicate, bound) = (b.one_of(&lanewise::PREDICATES), b.between(0, 3));
    let (bound, limit) = (b.splat(shape, bound.into()), b.splat(shape, 2));
    let (condition, is_defined) = (b.compare(predicate, shifted, bound), b.compare("ult", amount, limit));
    let (chosen, otherwise) = (b.select(condition, yes, no), b.operand(arm.shape));
    b.select(is_defined, chosen, otherwise);
}

/// Some lanes of a constant operand are poison. A shuffle, inserts, a constant select or a mask leaves them behind.
fn move_away(b: &mut Builder) {
    let x = source(b);
    let (shape, lanes, mut random) = (x.shape, x.shape.lanes(), b.fork());
    let period = b.one_of(&[2, 4, u32::MAX]).min(lanes);
    let first_hole = random.random_range(0..period);
    let is_hole = |lane: u32| lane % period == first_hole;

    let (opcode, lane) = (b.one_of(&["add", "mul", "and", "or", "shl", "lshr"]), b.between(0, shape.width() - 1));
    let is_shift = matches!(opcode, "shl" | "lshr");
    let hole = if is_shift && b.chance(0.5) { shape.ones().to_string() } else { "poison".to_owned() };
    let holed = b.literal(shape, shape.constant(|at| if is_hole(at) { hole.clone() } else { lane.to_string() }));
    let value = b.binary(opcode, x, holed);
    let mut value = b.poisoned(value, true);
    if b.chance(0.4) {
        value = lanewise::compute(b, value);
    }

    let mask = shape.with_width(1);
    let is_defined = b.literal(mask, mask.constant(|at| (!is_hole(at)).to_string()));
    let kept = match b.between(0, 4) {
        0 if lanes > 1 => b.pick(value, (0..lanes).filter(|&at| !is_hole(at))),
        1 if lanes <= 8 * period => (0..lanes).filter(|&at| is_hole(at)).fold(value, |so_far, at| {
            let lane = b.operand(shape.lane());
            b.emit(shape, format!("insertelement {so_far}, {lane}, i32 {at}"))
        }),
        2 if lanes <= 32 => {
            let (address, _) = b.place(shape);
            return b.effect(format!("call void @llvm.masked.store({value}, ptr align 1 {address}, {is_defined})"));
        }
        3 => b.select(is_defined, value, x),
        _ => {
            let picks = shape.with_width(32);
            let blend = picks.constant(|at| (at + if is_hole(at) { lanes } else { 0 }).to_string());
            b.emit(shape, format!("shufflevector {value}, {x}, {picks} {blend}"))
        }
    };
    if b.chance(0.4) {
        let name = b.one_of(&["add", "or", "umax"]);
        b.intrinsic(&format!("vector.reduce.{name}"), shape.lane(), &[kept]);
    }
}

/// Poison reaches a phi only on an edge that is not taken, or whose value is not chosen later.
fn bypass(b: &mut Builder) {
    let x = source(b);
    if b.can_nest() && b.chance(0.5) {
        let (start, form) = (b.literal(x.shape, "poison".into()), b.short_loop());
        let start = b.poisoned(start, true);
        b.repeat(form, &[start], |b, round, phis| {
            let (fresh, zero) = (b.input(x.shape), b.splat(round.shape, 0));
            let (is_first, opcode) = (b.compare("eq", round, zero), b.one_of(&["add", "xor", "and"]));
            let combined = b.binary(opcode, phis[0], fresh);
            vec![b.select(is_first, fresh, combined)]
        });
        return;
    }
    let (shape, amount) = (x.shape, b.input_between(Shape::scalar(32), 0, x.shape.width()));
    let by = b.resize(amount, shape.width(), false);
    let (by, limit) = (b.broadcast(by, shape.lanes()), b.splat(amount.shape, shape.width().into()));
    let (shifted, is_too_far) = (b.binary("shl", x, by), b.compare("uge", amount, limit));
    let shifted = b.poisoned(shifted, true);
    b.when(is_too_far, shifted, |b| lanewise::compute(b, x));
}

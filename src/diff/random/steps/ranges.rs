//! Ranges that only an assumption tells the pass of.

use super::{lanewise, reduce};
use crate::diff::random::{
    builder::{Builder, Step, Value},
    shape::Shape,
};

pub const STEPS: &[Step] = &[(2, stated)];

fn stated(b: &mut Builder) {
    let (narrow, wide) = (b.narrow().shape, b.chance(0.4));
    let x = bounded(b, if wide { narrow.with_width(8) } else { narrow });
    if wide || b.chance(0.5) {
        let width = reduce::sum_width(b);
        let lanes = if wide { b.input(narrow) } else { x };
        let (signed, mut terms) = (b.chance(0.5), reduce::terms(b, lanes, width));
        if wide {
            let factor = b.resize(x, width, signed);
            terms = b.binary("mul", terms, factor);
        }
        reduce::total(b, terms);
    } else {
        lanewise::compute(b, x);
    }
}

/// An input with one or two assumed bounds, which many of its lanes reach. It is clamped and then goes through memory,
/// where the pass loses sight of the clamp.
pub fn bounded(b: &mut Builder, shape: Shape) -> Value {
    let half = (shape.ones() / 2).min(u32::MAX.into()) as u32;
    let (above, below) = (u64::from(b.between(0, half)), u64::from(b.between(0, half)).wrapping_neg());
    let limits: &[(&str, u64)] = match b.between(0, 3) {
        0 => &[("ule", above)],
        1 => &[("uge", above)],
        2 => &[("sge", below)],
        _ => &[("sge", below), ("sle", above)],
    };
    let extremes = |predicate: &str| {
        let [keeping, nearest] = if predicate.ends_with("le") { ["min", "max"] } else { ["max", "min"] };
        [keeping, nearest].map(|name| format!("{}{name}", &predicate[..1]))
    };
    let any = b.input(shape);
    let clamped = limits.iter().fold(any, |so_far, &(predicate, limit)| {
        let limit = b.splat(shape, limit);
        b.intrinsic(&extremes(predicate)[0], shape, &[so_far, limit])
    });
    let (address, _) = b.place(shape);
    b.store_to(address, clamped);
    let x = b.load_from(address, shape);
    for &(predicate, limit) in limits {
        let holds = if b.chance(0.6) {
            let nearest = b.intrinsic(&format!("vector.reduce.{}", extremes(predicate)[1]), shape.lane(), &[x]);
            let limit = b.splat(shape.lane(), limit);
            b.compare(predicate, nearest, limit)
        } else {
            let limit = b.splat(shape, limit);
            let each = b.compare(predicate, x, limit);
            b.intrinsic("vector.reduce.and", Shape::scalar(1), &[each])
        };
        b.effect(format!("call void @llvm.assume({holds})"));
    }
    x
}

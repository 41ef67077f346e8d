//! Widening, computing and narrowing again: what tables and planes are for.

use super::lanewise;
use crate::diff::random::builder::{Builder, Step, Value};

pub const STEPS: &[Step] = &[(8, widened)];

pub fn widened(b: &mut Builder) {
    let (x, signed) = (b.narrow(), b.chance(0.4));
    let width = if b.chance(0.2) { x.shape.width() + b.between(1, 3) } else { b.ordinary_width(x.shape) };
    // Odd widths above a byte are LLVM's to legalize, and slow to compile.
    let width = if width > 8 { width.next_power_of_two() } else { width };
    let start = if b.chance(0.15) { b.input(x.shape.with_width(width)) } else { b.resize(x, width, signed) };
    b.mark_used(start);

    let (has_one_input, mut chain) = (b.chance(0.5), vec![start]);
    for _ in 0..b.between(1, 4) {
        let last = chain[chain.len() - 1];
        let other = match b.between(0, 5) {
            0 => b.one_of(&chain),
            1..3 if !has_one_input => {
                let own = b.one_of(&[x.shape.width(), x.shape.width(), 2, 8]);
                let (y, signed) = (b.variable(x.shape.with_width(own)), signed ^ b.chance(0.2));
                b.resize(y, width, signed)
            }
            3 => b.constant(last.shape),
            _ => b.constant_between(last.shape, 1, 17),
        };
        chain.push(link(b, last, other));
    }

    let (mut end, narrow) = (chain[chain.len() - 1], if b.chance(0.7) { x.shape.width() } else { b.width() });
    if b.chance(0.5) {
        end = clamp(b, end, narrow);
    }
    if b.chance(0.85) {
        b.resize(end, narrow, signed);
    }
}

fn link(b: &mut Builder, last: Value, other: Value) -> Value {
    let shape = last.shape;
    match b.between(0, 11) {
        0..5 => {
            let opcode = b.one_of(&["add", "add", "add", "sub", "sub", "mul", "mul", "and", "or", "xor"]);
            b.binary(opcode, last, other)
        }
        5..8 => {
            let opcode = b.one_of(&["lshr", "lshr", "ashr", "shl"]);
            let by = b.constant_between(shape, 1, u64::from(shape.width() - 1).min(5));
            b.binary(opcode, last, by)
        }
        8 => {
            let name = b.one_of(&["umin", "umax", "smin", "smax", "uadd.sat", "usub.sat", "sadd.sat", "ssub.sat"]);
            b.intrinsic(name, shape, &[last, other])
        }
        9 => {
            let predicate = b.one_of(&lanewise::PREDICATES);
            let (mask, otherwise) = (b.compare(predicate, last, other), b.constant(shape));
            b.select(mask, last, otherwise)
        }
        10 => {
            let (opcode, by) = (b.one_of(&["udiv", "urem"]), b.between(1, 15));
            let by = b.splat(shape, u64::from(by).min(shape.ones()));
            b.binary(opcode, last, by)
        }
        _ => {
            // The average, rounded up.
            let (sum, one) = (b.binary("add", last, other), b.splat(shape, 1));
            let rounded = b.binary("add", sum, one);
            b.binary("lshr", rounded, one)
        }
    }
}

/// Brings lanes into the range of a narrower type, or just fails to.
fn clamp(b: &mut Builder, value: Value, width: u32) -> Value {
    let (shape, top) = (value.shape, (1_u64 << width) - u64::from(b.chance(0.85)));
    let bounds: &[(&str, u64)] = match b.between(0, 2) {
        0 => &[("umin", top)],
        1 => &[("smax", 0), ("smin", top)],
        _ => &[("smin", top / 2), ("smax", !(top / 2))],
    };
    bounds.iter().fold(value, |value, &(name, bound)| {
        let bound = b.splat(shape, bound);
        b.intrinsic(name, shape, &[value, bound])
    })
}

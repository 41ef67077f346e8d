//! Scalar integers of odd widths, which `--scalars` widens.

use super::{lanewise, moves};
use crate::diff::random::{
    builder::{Builder, Step},
    shape::Shape,
};

pub const STEPS: &[Step] = &[(3, odd)];

fn odd(b: &mut Builder) {
    let mut x =
        match b.find(|value| value.shape.count.is_none() && value.shape.is_integer() && value.shape.width() < 64) {
            Some(earlier) if b.chance(0.7) => earlier,
            _ if b.chance(0.3) => {
                let vector = b.narrow();
                moves::extract(b, vector)
            }
            _ => {
                let width = odd_width(b);
                b.input(Shape::scalar(width))
            }
        };
    for _ in 0..b.between(1, 4) {
        x = match b.between(0, 5) {
            0 => {
                let (holds, other) = (lanewise::compared(b, x), b.operand(x.shape));
                b.select(holds, x, other)
            }
            1 => {
                let (width, signed) = (odd_width(b), b.chance(0.5));
                b.resize(x, width, signed)
            }
            _ => lanewise::compute(b, x),
        };
    }
    if b.chance(0.3) {
        let lane = b.resize(x, b.usual.width(), true);
        b.broadcast(lane, b.usual.lanes());
    }
}

fn odd_width(b: &mut Builder) -> u32 {
    if b.chance(0.5) { b.between(2, 7) } else { b.between(2, 63) }
}

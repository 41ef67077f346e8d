//! Counted loops from buffer to buffer, whose rounds the pass may join. The buffers may be apart, or overlap.

use super::{chains, lanewise, moves};
use crate::diff::random::{
    builder::{Builder, Step, Value},
    program::Id,
    shape::{Element, Shape},
};

pub const STEPS: &[Step] = &[(6, stream)];

const POINTER: Shape = Shape { count: None, element: Element::Pointer };

fn stream(b: &mut Builder) {
    let (width, bytes) = (b.usual.width(), b.one_of(&[4, 8, 16, 16, 16, 32]));
    let shape = Shape::vector((8 * bytes / width).next_multiple_of(8).min(b.usual.lanes().next_multiple_of(8)), width);
    let form = b.long_loop(shape.lanes());
    // Blocks with a header between them are not adjacent.
    let stride = shape.bytes() + b.one_of(&[0, 0, 0, 0, 0, 2]);
    let (from, to, overlap) = buffers(b, stride, stride * form.most_rounds);
    let block = format!("[{stride} x i8]");

    let is_bumped = b.chance(0.3);
    let mut starts = if is_bumped { [from, to].map(|id| Value { id, shape: POINTER }).into() } else { Vec::new() };
    let folding = b.chance(0.3).then(|| b.one_of(&["add", "xor", "umax", "smin", "smax", "uadd.sat"]));
    starts.extend(folding.map(|_| b.constant_between(shape, 0, shape.ones())));
    let ends = b.repeat(form, &starts, |b, round, carried| {
        let [from, to] = if is_bumped {
            [carried[0].id, carried[1].id]
        } else {
            [from, to].map(|start| b.element(&block, start, round))
        };
        let x = b.load_from(from, shape);
        // It may be what an earlier round stored.
        let x = b.poisoned(x, overlap && b.makes_poison);
        let work = b.one_of(&[lanewise::narrow, lanewise::narrow, lanewise::select, chains::widened, moves::shuffle]);
        work(b);
        let result = b.find(|value| value.shape == shape).unwrap_or(x);
        let result = if b.makes_poison { result } else { b.defined(result) };
        b.store_to(to, result);

        let bump = |pointer: Id| Value { id: b.element(&block, pointer, "i64 1"), shape: POINTER };
        let mut next = if is_bumped { [from, to].map(bump).into() } else { Vec::new() };
        next.extend(folding.zip(carried.last()).map(|(name, &so_far)| match name {
            "add" | "xor" => b.binary(name, so_far, x),
            _ => b.intrinsic(name, shape, &[so_far, x]),
        }));
        next
    });
    // An address is no result.
    ends.into_iter().filter(|end| end.shape == POINTER).for_each(|end| b.mark_used(end));
}

/// The starts of the input and the output, and whether they lie in one buffer.
fn buffers(b: &mut Builder, stride: u32, size: u32) -> (Id, Id, bool) {
    let kind = b.between(0, 7);
    if kind < 4 {
        let attributes = b.one_of(&["", "", "noalias"]);
        return (b.buffer_with(size, attributes), b.buffer_with(size, attributes), false);
    }
    // The distance is none, a constant, or known only at run time.
    let (farthest, index) = (b.one_of(&[2, 5, 9]) * stride, Shape::scalar(64));
    let both = b.buffer(size + farthest);
    let distance = match kind {
        4 => return (both, both, true),
        5 => {
            let bytes = b.one_of(&[1, stride, 2 * stride, farthest]);
            b.splat(index, bytes.into())
        }
        _ => b.input_between(index, 0, farthest),
    };
    let later = b.element("i8", both, distance);
    b.one_of(&[(both, later, true), (both, later, true), (later, both, true)])
}

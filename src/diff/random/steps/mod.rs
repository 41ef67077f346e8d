//! The steps that random programs are made of. Each adds one operation, or a few that belong together.

mod chains;
mod control;
mod convert;
mod lanewise;
pub mod memory;
mod moves;
mod reduce;
mod scalars;

use super::{builder::Builder, program::Program, shape::Shape};
use crate::diff::inputs;

/// No step makes a longer vector. LLVM's time grows much faster than the lanes, and nothing new comes of them.
const MOST_LANES: u32 = 260;

type Step = fn(&mut Builder);

/// Each step with its share.
const STEPS: [(u32, Step); 22] = [
    (24, lanewise::narrow),
    (8, lanewise::compare),
    (6, lanewise::select),
    (3, lanewise::rare),
    (7, convert::resize),
    (2, convert::steer),
    (4, convert::bitcast),
    (2, convert::floats),
    (8, moves::shuffle),
    (2, moves::intrinsic),
    (3, moves::element),
    (4, reduce::any),
    (3, reduce::sum),
    (8, chains::widened),
    (3, scalars::odd),
    (1, memory::masked),
    (2, memory::revisit),
    (2, memory::aggregate),
    (3, control::repeat),
    (2, control::accumulate),
    (2, control::branch),
    (2, control::call),
];

/// Lane counts that fill registers, and those that just fail to.
const ROUND_COUNTS: [u32; 14] = [2, 4, 8, 8, 16, 16, 16, 32, 32, 32, 64, 64, 128, 256];
const ODD_COUNTS: [u32; 16] = [1, 1, 3, 3, 5, 6, 7, 9, 12, 13, 17, 24, 31, 48, 65, 129];

fn start(seed: u64, number: u64) -> Builder {
    let mut random = inputs::generator(seed);
    random.set_stream(number);
    let mut b = Builder::new(random, Shape::vector(1, 1));
    let lanes = match b.between(0, 9) {
        0..6 => b.one_of(&ROUND_COUNTS),
        6..9 => b.one_of(&ODD_COUNTS),
        _ => b.between(1, 70),
    };
    (b.usual, b.makes_poison, b.has_memory) = (Shape::vector(lanes, b.width()), b.chance(0.25), true);
    b
}

/// The usual lane count of the program with this number.
pub fn lanes(seed: u64, number: u64) -> u32 {
    start(seed, number).usual.lanes()
}

/// The program with this number. With `lanes`, it is much the same program on vectors of that length.
pub fn generate(seed: u64, number: u64, lanes: Option<u32>) -> Program {
    let b = &mut start(seed, number);
    b.usual.count = lanes.or(b.usual.count);
    several(b, 5);

    let mut unused = b.unused(0);
    b.program.result = unused.pop_if(|_| b.chance(0.7)).map(|value| value.id);
    unused.into_iter().for_each(|value| memory::store(b, value));
    std::mem::take(&mut b.program)
}

fn several(b: &mut Builder, most: u32) {
    let total = STEPS.iter().map(|(share, _)| share).sum();
    for _ in 0..b.between(1, most) {
        let ticket = b.between(1, total);
        let mut tickets = STEPS.iter().flat_map(|&(share, step)| std::iter::repeat_n(step, share as usize));
        tickets.nth(ticket as usize - 1).expect("there is a step for each ticket")(b);
    }
}

/// An ordinary width that keeps a vector of this shape within a few registers, where one does.
fn ordinary_width(b: &mut Builder, shape: Shape) -> u32 {
    b.one_of(&[8, 8, 8, 16, 16, 32, 32, 64]).min((2048 / shape.lanes().next_power_of_two()).max(8))
}

//! The moves for which every candidate is checked: each format that a width comes in, and maps with no pattern.

use rand::{Rng, seq::SliceRandom};

use super::{List, in_memory};
use crate::{
    lane::{Address, BitMap, IndexMap, Packing, Shape},
    recipe::{Form, Job, Layout, Operand},
};

/// One short vector, and several with padding in the last.
const LANE_COUNTS: [u32; 2] = [8, 43];

fn each_bit(count: u32, source: impl Fn(u32) -> Option<Address>) -> BitMap {
    (0..count).map(|bit| (source(bit), 1)).collect()
}

/// Where a stream of bytes has a bit of some lanes.
fn in_stream(bit: u32, width: u32, is_high_first: bool) -> u32 {
    if is_high_first { (bit / width * width + width - 1 - bit % width) ^ 7 } else { bit }
}

impl List {
    pub(super) fn moves(&mut self) {
        if Packing::of(self.width) == Packing::Ordinary {
            return;
        }
        // By default 12 is the only wide width that is checked. It stands for those whose fields overflow an element too.
        let widths = if self.width == 12 { &[12, 15, 17, 31][..] } else { &[self.width] };
        for shape in widths.iter().flat_map(|&width| LANE_COUNTS.map(|lanes| Shape::new(lanes, width))) {
            for is_high_first in [false, true] {
                self.unpackings(shape, is_high_first);
                self.packings(shape, is_high_first);
            }
        }
        self.scattered_runs();
        if self.width == 1 {
            self.transposes();
        }
    }

    fn unpackings(&mut self, shape: Shape, is_high_first: bool) {
        let (bytes, width) = (Shape::new(shape.bytes(), 8), shape.width);
        let job = Job::Move(each_bit(shape.bits(), |bit| Some(Address::new(0, in_stream(bit, width, is_high_first)))));
        let planes = Layout { stride: 8, base: width.next_power_of_two().min(8) };
        let mut layouts = vec![Form::plain(shape).layout, planes, Layout::in_order(16), Layout::in_order(32)];
        layouts.extend(matches!(width, 2 | 4).then(|| Layout::in_order(8)));
        for form in Form::all(&layouts, width) {
            self.add(&job, &[in_memory(bytes)], shape, form);
            self.add(&job, &[bytes.into()], shape, form);
        }
    }

    fn packings(&mut self, shape: Shape, is_high_first: bool) {
        let (bytes, width) = (Shape::new(shape.bytes(), 8), shape.width);
        for element in [width, 8, 16, 32].into_iter().filter(|&element| element >= width) {
            let mut sources = vec![None; bytes.bits() as usize];
            for bit in 0..shape.bits() {
                let from = Address::new(0, bit / width * element + bit % width);
                sources[in_stream(bit, width, is_high_first) as usize] = Some(from);
            }
            let job = Job::Move(each_bit(bytes.bits(), |bit| sources[bit as usize]));
            self.add(&job, &[shape.with_width(element).into()], bytes, Form::natural(bytes));
        }
    }

    /// Runs of any length from anywhere in operands of three kinds, among zeros.
    fn scattered_runs(&mut self) {
        let shapes = [Shape::new(41, 8), Shape::new(19, self.width), Shape::new(5, 3)];
        let operands: [Operand; 3] = [in_memory(shapes[0]), shapes[1].into(), shapes[2].into()];
        let mut run = |_| {
            let (operand, length) = (self.random.random_range(0..4), self.random.random_range(1..12));
            let from = shapes.get(operand).map(|shape| self.random.random_range(0..=shape.bits() - length));
            (from.map(|bit| Address::new(operand as u32, bit)), length)
        };
        let result = Shape::new(21, self.width);
        let runs: BitMap = (0..result.bits()).map(&mut run).collect();
        self.add(&Job::Move(runs.part(0, result.bits()).collect()), &operands, result, Form::plain(result));
    }

    /// Random permutations of the bits of an index, with and without complements, of one operand and of two.
    fn transposes(&mut self) {
        for (size, count, flips) in (4..12).flat_map(|size| [(size, 1, 0), (size, 2, 0), (size, 1, u32::MAX)]) {
            let (result, operand) = (Shape::new(1 << size, 1), Shape::new((1 << size) / count, 1));
            let mut index_bits: Vec<u32> = (0..size).collect();
            index_bits.shuffle(&mut self.random);
            let map = IndexMap { index_bits, first: self.random.random_range(0..result.lanes) & flips };
            let source =
                |bit: u32| Some(Address::new(map.source(bit) / operand.lanes, map.source(bit) % operand.lanes));
            let operand = if size % 2 == 0 { operand.into() } else { in_memory(operand) };
            let job = Job::Move(each_bit(result.lanes, source));
            self.add(&job, &vec![operand; count as usize], result, Form::natural(result));
        }
    }
}

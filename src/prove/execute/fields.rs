//! Where the lanes of a value lie among the bits of memory.

use super::{
    memory::Cell,
    value::{Lane, any_poison},
};
use crate::{
    diff::eval::{Kind, Leaf, Order, Shape},
    verify::circuit::{Bit, Bits, Circuit},
};

pub fn cells_of(lane: &Lane, kind: Kind, order: Order) -> Vec<Cell> {
    let mut cells: Vec<Cell> =
        lane.bits.iter().map(|&value| Cell { value, poison: lane.poison, starts_lane: None }).collect();
    if order == Order::Big {
        cells.reverse();
    }
    cells[0].starts_lane = Some(kind);
    cells
}

pub fn lane_of(circuit: &Circuit, cells: &[Cell], order: Order) -> Lane {
    let mut bits: Bits = cells.iter().map(|cell| cell.value).collect();
    if order == Order::Big {
        bits.reverse();
    }
    let runs = cells.chunk_by(|a, b| a.poison == b.poison);
    Lane { bits, poison: circuit.any(runs.map(|run| run[0].poison)) }
}

/// What a store writes. Padding is zero, since LLVM's own loads rely on that. `gap` lies between members.
pub fn encode(circuit: &Circuit, shape: &Shape, mut lanes: &[Lane], order: Order, gap: Cell) -> Vec<Cell> {
    let mut cells = vec![Cell { starts_lane: Some(Kind::Integer), ..gap }; 8 * shape.size];
    for leaf in &shape.leaves {
        let own = lanes.split_off(..leaf.lanes).expect("a value has the lanes of its shape");
        for (index, lane) in own.iter().enumerate() {
            cells[leaf.field(index, order)].copy_from_slice(&cells_of(lane, leaf.kind, order));
        }
        if !leaf.padding(order).is_empty() {
            cells[leaf.padding(order)].fill(Cell {
                poison: any_poison(circuit, own),
                starts_lane: Some(Kind::Integer),
                ..Cell::ZERO
            });
        }
    }
    cells
}

/// What a load gives. lanepack promises to ignore the padding of a vector, but a scalar's has to be zero.
pub fn decode(circuit: &Circuit, shape: &Shape, cells: &[Cell], order: Order) -> Vec<Lane> {
    let lane = |leaf: &Leaf, index: usize| {
        let padding = if leaf.is_vector { &[] } else { &cells[leaf.padding(order)] };
        let is_dirty: Bit = circuit.any(padding.iter().flat_map(|cell| [cell.value, cell.poison]));
        lane_of(circuit, &cells[leaf.field(index, order)], order).spoiled(circuit, is_dirty)
    };
    shape.leaves.iter().flat_map(|leaf| (0..leaf.lanes).map(move |index| lane(leaf, index))).collect()
}

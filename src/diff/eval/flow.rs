//! A program's blocks as a graph: which loops compute on packed data, and whether a run got into them.

use crate::llvm::{Opcode, Value};

/// The blocks of all the functions of a program.
#[derive(Default)]
pub struct Flow<'m> {
    pub blocks: Vec<Vertex<'m>>,
}

pub struct Vertex<'m> {
    pub successors: Vec<usize>,
    /// Its first instruction on packed data, or a call of a function that has one. A block that nothing leads to has
    /// none.
    pub packed: Option<Value<'m>>,
}

/// Whether an instruction is on vectors whose lanes are no machine's. Masks count only where they meet memory or a
/// bit string.
pub fn is_packed(instruction: Value) -> bool {
    let moves_bits = matches!(instruction.opcode(), Some(Opcode::Load | Opcode::Store | Opcode::BitCast));
    let mut widths = instruction.operands().chain([instruction]).filter_map(|value| value.ty().int_vector());
    widths.any(|(_, width)| matches!(width, 2..=7 | 9..=15 | 17..=31) || width == 1 && moves_bits)
}

impl<'m> Flow<'m> {
    /// A packed instruction in a loop of which no block was visited.
    pub fn unentered(&self, visits: &[u32]) -> Option<Value<'m>> {
        let is_unvisited = |block: usize| visits[block] == 0;
        self.packed().find(|&(block, _)| self.is_on_cycle(block, is_unvisited)).map(|(_, instruction)| instruction)
    }

    /// Whether any loop computed on packed data.
    pub fn turned(&self, visits: &[u32]) -> bool {
        self.packed().any(|(block, _)| visits[block] > 0 && self.is_on_cycle(block, |_| true))
    }

    fn packed(&self) -> impl Iterator<Item = (usize, Value<'m>)> {
        self.blocks.iter().enumerate().filter_map(|(block, vertex)| Some((block, vertex.packed?)))
    }

    /// Whether a block leads back to itself through blocks that are `allowed`.
    fn is_on_cycle(&self, block: usize, allowed: impl Fn(usize) -> bool) -> bool {
        allowed(block) && self.reached_from(block, allowed)[block]
    }

    /// Whether each block is at the end of a path from `start`, of one edge or more, through blocks that are `allowed`.
    pub fn reached_from(&self, start: usize, allowed: impl Fn(usize) -> bool) -> Vec<bool> {
        let (mut is_reached, mut pending) = (vec![false; self.blocks.len()], vec![start]);
        while let Some(block) = pending.pop() {
            let is_new = |&&next: &&usize| allowed(next) && !std::mem::replace(&mut is_reached[next], true);
            pending.extend(self.blocks[block].successors.iter().filter(is_new));
        }
        is_reached
    }
}

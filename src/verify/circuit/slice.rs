//! The gates that one goal depends on, numbered afresh, so that lanes and graphs which work alike give equal slices.

use super::gate::{Bit, Cell, Gate, Source};

/// Pairs of an actual bit and the expected one.
pub type Goal = Vec<(Bit, Bit)>;

#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Slice {
    /// Each gate follows its operands.
    pub gates: Vec<Gate>,
    /// The slice holds if the bits of each pair are equal, whatever the inputs are.
    pub goal: Goal,
}

impl Slice {
    /// The gate and the source of each input.
    pub fn inputs(&self) -> impl Iterator<Item = (usize, Source)> {
        self.gates.iter().enumerate().filter_map(|(index, gate)| match *gate {
            Gate::Input(source) => Some((index, source)),
            _ => None,
        })
    }
}

/// Cuts slices from one circuit, each in time that depends on its own size alone.
#[derive(Default)]
pub struct Cutter {
    /// Each gate's index in the slice that is being cut.
    renamed: Vec<Option<u32>>,
}

impl Cutter {
    /// The slice for a goal about `lane`, and the circuit's gate for each of its inputs.
    pub fn cut(&mut self, gates: &[Gate], goal: &Goal, lane: u32) -> (Slice, Vec<usize>) {
        self.cut_at(gates, goal, lane, |_| false)
    }

    /// Like [`Cutter::cut`], but each gate that `is_free` becomes an input. If that slice holds, so does the whole.
    pub fn cut_at(
        &mut self,
        gates: &[Gate],
        goal: &Goal,
        lane: u32,
        is_free: impl Fn(usize) -> bool,
    ) -> (Slice, Vec<usize>) {
        self.renamed.resize(gates.len(), None);
        let order = self.number(gates, goal, &is_free);
        let rename = |bit: Bit| Bit::new(self.renamed[bit.gate()].expect("it was visited") as usize, bit.is_inverted());
        let copy = |&index: &usize| match gates[index] {
            _ if is_free(index) => Gate::Input(Source::Junk),
            Gate::Input(Source::Lane { lane: from, operand, bit }) => {
                Gate::Input(Source::Lane { lane: from - lane as i32, operand, bit })
            }
            Gate::And(a, b) => Gate::And(rename(a), rename(b)),
            Gate::Xor(a, b) => Gate::Xor(rename(a), rename(b)),
            Gate::Cell(ref cell) => {
                let operands = cell.operands.iter().map(|bits| bits.iter().copied().map(rename).collect()).collect();
                Gate::Cell(Cell { op: cell.op, operands }.into())
            }
            Gate::Output { cell, bit } => Gate::Output { cell: rename(cell), bit },
            ref leaf => leaf.clone(),
        };
        let goal = goal.iter().map(|&(actual, expected)| (rename(actual), rename(expected))).collect();
        let slice = Slice { gates: order.iter().map(copy).collect(), goal };
        order.iter().for_each(|&index| self.renamed[index] = None);
        let origins = slice.inputs().map(|(index, _)| order[index]).collect();
        (slice, origins)
    }

    /// Numbers the goal's gates depth first, with the constant before them, and gives them in that order.
    fn number(&mut self, gates: &[Gate], goal: &Goal, is_free: impl Fn(usize) -> bool) -> Vec<usize> {
        let roots = goal.iter().flat_map(|&(actual, expected)| [actual, expected]).chain([Bit::ZERO]);
        let (mut order, mut pending) = (Vec::new(), roots.map(|bit| (bit.gate(), false)).collect::<Vec<_>>());
        while let Some((index, is_ready)) = pending.pop() {
            if is_ready {
                self.renamed[index] = Some(order.len() as u32);
                order.push(index);
            } else if self.renamed[index].is_none() {
                pending.push((index, true));
                if !is_free(index) {
                    gates[index].for_each_operand(|operand| pending.push((operand.gate(), false)));
                }
            }
        }
        order
    }
}

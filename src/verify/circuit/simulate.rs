//! Running a slice on many cases at once: each gate has one bit for each case.

use std::array::from_fn;

use super::{Bit, Cell, Gate, Slice};

/// One gate's value in each of [`Column::CASES`] cases.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Column(pub [u64; 4]);

impl Column {
    pub const CASES: usize = 256;

    pub fn all(is_set: bool) -> Column {
        Column([u64::from(is_set).wrapping_neg(); 4])
    }

    /// Bit `bit` of the numbers from `first` on, which is a multiple of [`Column::CASES`].
    pub fn counting(first: u64, bit: u32) -> Column {
        match bit {
            ..6 => Column([!(u64::MAX / ((1 << (1 << bit)) + 1)); 4]),
            _ => Column(from_fn(|part| ((first + 64 * part as u64) >> bit & 1).wrapping_neg())),
        }
    }

    pub fn zip(self, other: Column, combine: impl Fn(u64, u64) -> u64) -> Column {
        Column(from_fn(|part| combine(self.0[part], other.0[part])))
    }

    pub fn at(self, case: usize) -> bool {
        self.0[case / 64] >> (case % 64) & 1 == 1
    }
}

/// The 64 by 64 bit matrix with these rows, and then zeros, mirrored in its diagonal.
pub fn transposed(rows: impl IntoIterator<Item = u64>) -> [u64; 64] {
    let mut matrix = [0; 64];
    matrix.iter_mut().zip(rows).for_each(|(place, row)| *place = row);
    for size in [32, 16, 8, 4, 2, 1] {
        let low_halves = u64::MAX / ((1 << size) + 1);
        for block in matrix.chunks_exact_mut(2 * size) {
            let (upper, lower) = block.split_at_mut(size);
            for (upper, lower) in upper.iter_mut().zip(lower) {
                let exchange = (*upper >> size ^ *lower) & low_halves;
                (*upper, *lower) = (*upper ^ exchange << size, *lower ^ exchange);
            }
        }
    }
    matrix
}

fn read(columns: &[Column], bit: Bit) -> Column {
    columns[bit.gate()].zip(Column::all(bit.is_inverted()), |value, flip| value ^ flip)
}

impl Cell {
    fn simulate(&self, columns: &[Column]) -> Vec<Column> {
        let width = self.width();
        let parts: [[u64; 64]; 4] = from_fn(|part| {
            let values = |bits: &Vec<Bit>| transposed(bits.iter().map(|&bit| read(columns, bit).0[part]));
            let operands: [_; 3] = from_fn(|index| self.operands.get(index).map_or([0; 64], values));
            let result =
                |case: usize| self.op.evaluate(width, &[operands[0][case], operands[1][case], operands[2][case]]);
            transposed((0..64).map(|case| result(case).unwrap_or_default()))
        });
        (0..width as usize).map(|bit| Column(from_fn(|part| parts[part][bit]))).collect()
    }
}

impl Slice {
    /// Computes the columns of these gates, given in order, from those of their operands.
    pub fn simulate(&self, gates: &[usize], columns: &mut [Column], cells: &mut [Vec<Column>]) {
        for &index in gates {
            match self.gates[index] {
                Gate::Zero | Gate::Input(_) => {}
                Gate::And(a, b) => columns[index] = read(columns, a).zip(read(columns, b), |a, b| a & b),
                Gate::Xor(a, b) => columns[index] = read(columns, a).zip(read(columns, b), |a, b| a ^ b),
                Gate::Cell(ref cell) => cells[index] = cell.simulate(columns),
                Gate::Output { cell, bit } => columns[index] = cells[cell.gate()][bit as usize],
            }
        }
    }

    /// The first case in which the goal fails.
    pub fn first_failure(&self, columns: &[Column]) -> Option<usize> {
        let wrong = self.goal.iter().fold(Column::default(), |wrong, &(actual, expected)| {
            wrong.zip(read(columns, actual).zip(read(columns, expected), |a, b| a ^ b), |a, b| a | b)
        });
        wrong.0.iter().position(|&part| part != 0).map(|part| 64 * part + wrong.0[part].trailing_zeros() as usize)
    }
}

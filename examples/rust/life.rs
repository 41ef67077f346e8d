//! Conway's Life on a torus 64 cells wide, with one bit for each cell and a `std::simd` mask for each row.

#![feature(portable_simd)]

use std::simd::Mask;

type Row = Mask<i8, 64>;

/// Adds three bits in each lane, and gives the sum's low and high bits.
fn add(a: Row, b: Row, c: Row) -> (Row, Row) {
    (a ^ b ^ c, (a & b) | (c & (a ^ b)))
}

/// The number of live cells among each cell and the two beside it.
fn sum_across(row: Row) -> (Row, Row) {
    add(row.rotate_elements_left::<1>(), row, row.rotate_elements_right::<1>())
}

/// Writes the next generation of `height` rows. `board` has a copy of the last row before them, and of the first after.
///
/// # Safety
///
/// `board` holds `height + 2` rows and `next` holds `height`, and they do not overlap.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn step(board: *const u64, next: *mut u64, height: usize) {
    let (board, next) =
        unsafe { (std::slice::from_raw_parts(board, height + 2), std::slice::from_raw_parts_mut(next, height)) };
    for (rows, next) in board.windows(3).zip(next) {
        let alive = Row::from_bitmask(rows[1]);
        let (above, level) = (sum_across(Row::from_bitmask(rows[0])), sum_across(alive));
        let below = sum_across(Row::from_bitmask(rows[2]));

        // The count over all nine cells, bit by bit. Its eights are dropped: 8 and 9 pass for 0 and 1, which die too.
        let (ones, carry) = add(above.0, level.0, below.0);
        let (pairs, more_carry) = add(above.1, level.1, below.1);
        let (twos, fours) = (pairs ^ carry, more_carry ^ (pairs & carry));
        let (three, four) = (ones & twos & !fours, !ones & !twos & fours);
        *next = (three | (alive & four)).to_bitmask();
    }
}

//! Truth tables of few variables. Lanes work alike, so each distinct step is computed once and then looked up.

use std::{ops::Not, rc::Rc};

use rustc_hash::FxHashMap;

/// The most variables of a table: those of two lanes of seven bits.
pub const MOST_VARIABLES: usize = 14;
/// No more tables are made once they fill this many words.
const MOST_WORDS: usize = 1 << 25;
/// The rows of a word in which each of the first six variables is set.
const SET_ROWS: [u64; 6] = [
    0xAAAA_AAAA_AAAA_AAAA,
    0xCCCC_CCCC_CCCC_CCCC,
    0xF0F0_F0F0_F0F0_F0F0,
    0xFF00_FF00_FF00_FF00,
    0xFFFF_0000_FFFF_0000,
    0xFFFF_FFFF_0000_0000,
];

/// A function that depends on each of its variables. Equal functions are equal tables.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Table(u32);

impl Table {
    pub const ZERO: Table = Table(0);
    pub const VARIABLE: Table = Table(2);

    /// Whether it is true where all its variables are false.
    pub fn is_inverted(self) -> bool {
        self.0 & 1 == 1
    }

    pub fn inverted_if(self, inverts: bool) -> Table {
        Table(self.0 ^ u32::from(inverts))
    }
}

impl Not for Table {
    type Output = Table;

    fn not(self) -> Table {
        self.inverted_if(true)
    }
}

/// A table within a longer list of variables: its own are those whose bits are set.
pub type Placed = (Table, u16);

/// A polynomial: each product of variables, as a set of bits, and its coefficient.
pub type Monomials = Rc<[(u16, i32)]>;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Connective {
    And,
    Xor,
}

pub struct Tables {
    /// A bit for each row, repeated to fill a word. The first row is false.
    rows: Vec<Rc<[u64]>>,
    numbers: FxHashMap<Rc<[u64]>, Table>,
    results: FxHashMap<(Connective, Placed, Placed), Placed>,
    polynomials: FxHashMap<Table, Monomials>,
    words: usize,
}

impl Tables {
    pub fn new() -> Tables {
        let (numbers, results, polynomials) = Default::default();
        let mut tables = Tables { rows: Vec::new(), numbers, results, polynomials, words: 0 };
        tables.add(vec![0]);
        tables.add(vec![SET_ROWS[0]]);
        tables
    }

    /// The result, with the variables that it still depends on. `None` if there is no room for it.
    pub fn combine(&mut self, connective: Connective, a: Placed, b: Placed) -> Option<Placed> {
        if let Some(&known) = self.results.get(&(connective, a, b)) {
            return Some(known);
        }
        if self.words > MOST_WORDS {
            return None;
        }
        let count = (a.1 | b.1).count_ones();
        let (mut rows, other) = (self.spread(a, count), self.spread(b, count));
        for (word, other) in rows.iter_mut().zip(other) {
            *word = if connective == Connective::And { *word & other } else { *word ^ other };
        }
        let kept: Vec<u32> = (0..count).filter(|&variable| depends_on(&rows, variable)).collect();
        (0..).zip(&kept).for_each(|(to, &from)| swap(&mut rows, to, from));
        rows.truncate(words_for(kept.len() as u32));
        let result = (self.add(rows), kept.iter().map(|variable| 1 << variable).sum());
        self.results.insert((connective, a, b), result);
        Some(result)
    }

    pub fn value(&self, table: Table, row: usize) -> bool {
        (self.rows[table.0 as usize / 2][row / 64] >> (row % 64) & 1 == 1) != table.is_inverted()
    }

    /// The one polynomial without powers that has the table's values.
    pub fn polynomial(&mut self, table: Table, count: usize) -> Monomials {
        if let Some(known) = self.polynomials.get(&table) {
            return known.clone();
        }
        let mut values: Vec<i32> = (0..1 << count).map(|row| self.value(table, row).into()).collect();
        for variable in (0..count).map(|variable| 1 << variable) {
            (0..values.len()).filter(|row| row & variable != 0).for_each(|row| values[row] -= values[row ^ variable]);
        }
        let monomials: Monomials = (0..).zip(values).filter(|&(_, coefficient)| coefficient != 0).collect();
        self.polynomials.insert(table, monomials.clone());
        monomials
    }

    fn add(&mut self, mut rows: Vec<u64>) -> Table {
        let is_inverted = rows[0] & 1 == 1;
        if is_inverted {
            rows.iter_mut().for_each(|word| *word = !*word);
        }
        let table = self.numbers.entry(rows.into()).or_insert_with_key(|rows| {
            self.words += rows.len();
            self.rows.push(rows.clone());
            Table(2 * (self.rows.len() as u32 - 1))
        });
        table.inverted_if(is_inverted)
    }

    /// The rows of a table as a function of all `count` variables.
    fn spread(&self, (table, places): Placed, count: u32) -> Vec<u64> {
        let (own, flip) = (&self.rows[table.0 as usize / 2], u64::from(table.is_inverted()).wrapping_neg());
        let mut rows: Vec<u64> = own.iter().cycle().take(words_for(count)).map(|word| word ^ flip).collect();
        let targets = (0..count).rev().filter(|place| places >> place & 1 == 1);
        (0..places.count_ones()).rev().zip(targets).for_each(|(from, to)| swap(&mut rows, from, to));
        rows
    }
}

fn words_for(variables: u32) -> usize {
    1 << variables.saturating_sub(6)
}

fn depends_on(rows: &[u64], variable: u32) -> bool {
    match variable.checked_sub(6) {
        None => rows.iter().any(|word| (word >> (1 << variable) ^ word) & !SET_ROWS[variable as usize] != 0),
        Some(level) => rows.chunks(2 << level).any(|both| both[..1 << level] != both[1 << level..]),
    }
}

/// Exchanges two variables.
fn swap(rows: &mut [u64], low: u32, high: u32) {
    if low == high {
        return;
    }
    let Some(level) = high.checked_sub(6) else {
        let (distance, moving) = ((1 << high) - (1 << low), SET_ROWS[low as usize] & !SET_ROWS[high as usize]);
        for word in rows {
            let change = (*word >> distance ^ *word) & moving;
            *word ^= change | change << distance;
        }
        return;
    };
    for both in rows.chunks_mut(2 << level) {
        let (clear, set) = both.split_at_mut(1 << level);
        match low.checked_sub(6) {
            None => clear.iter_mut().zip(set).for_each(|(clear, set)| {
                let change = (*clear >> (1 << low) ^ *set) & !SET_ROWS[low as usize];
                (*clear, *set) = (*clear ^ change << (1 << low), *set ^ change);
            }),
            Some(inner) => (clear.chunks_mut(2 << inner).zip(set.chunks_mut(2 << inner)))
                .for_each(|(clear, set)| clear[1 << inner..].swap_with_slice(&mut set[..1 << inner])),
        }
    }
}

//! A circuit of ands and xors in which each function of few inputs has one gate, however it was computed.
//!
//! So a lane of the emitted code is most often the very gate of the source's lane, and a carry that never leaves its
//! field is the constant zero. Each gate also has its value on some sample inputs, which show what might be equal.

use std::{
    array::from_fn,
    hash::{BuildHasher, Hash},
    rc::Rc,
};

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::truth::{Connective, MOST_VARIABLES, Table, Tables};
use crate::verify::circuit::{Bit, Bits, Column, Gate, Source};

/// The gates of some inputs, in rising order.
pub type Support = Rc<[u32]>;

/// What a gate of few inputs computes.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Function {
    pub table: Table,
    pub support: Support,
}

pub struct Graph {
    /// Each gate follows its operands.
    pub gates: Vec<Gate>,
    pub samples: Vec<Column>,
    pub tables: Tables,
    /// `None` for a *large* gate: one with too many inputs for a table.
    functions: Vec<Option<Function>>,
    supports: FxHashSet<Support>,
    by_function: FxHashMap<Function, Bit>,
    by_operands: FxHashMap<(Connective, Bit, Bit), Bit>,
    random: ChaCha8Rng,
}

impl Graph {
    pub fn new() -> Graph {
        let (supports, by_function, by_operands) = Default::default();
        let (gates, samples, functions) = Default::default();
        let (tables, random) = (Tables::new(), ChaCha8Rng::seed_from_u64(0));
        let mut graph = Graph { gates, samples, tables, functions, supports, by_function, by_operands, random };
        graph.push(Gate::Zero, Column::default(), Some(Function { table: Table::ZERO, support: [].into() }));
        graph
    }

    /// A new input. In the first sample all inputs are clear, and in the second all are set. Half of the samples are
    /// uniform, and in the rest nearly all inputs are alike.
    pub fn input(&mut self) -> Bit {
        let mut ones = |rarity: u32| (0..rarity).fold(u64::MAX, |bits, _| bits & self.random.random::<u64>());
        let parts = [ones(1) & !3 | 2, ones(1), ones(3) >> 32 | ones(7) << 32, !(ones(3) >> 32 | ones(7) << 32)];
        self.input_with(Column(parts))
    }

    pub fn input_with(&mut self, sample: Column) -> Bit {
        let support = [self.gates.len() as u32].into();
        self.push(Gate::Input(Source::Junk), sample, Some(Function { table: Table::VARIABLE, support }))
    }

    pub fn and(&mut self, a: Bit, b: Bit) -> Bit {
        match (a.min(b), a.max(b)) {
            (a, b) if a == Bit::ZERO || a == !b => Bit::ZERO,
            (a, b) if a == Bit::ONE || a == b => b,
            (a, b) => self.combine(Connective::And, a, b),
        }
    }

    pub fn or(&mut self, a: Bit, b: Bit) -> Bit {
        !self.and(!a, !b)
    }

    pub fn xor(&mut self, a: Bit, b: Bit) -> Bit {
        let plain = match (a.gate().min(b.gate()), a.gate().max(b.gate())) {
            (a, b) if a == b => Bit::ZERO,
            (0, b) => Bit::new(b, false),
            (a, b) => self.combine(Connective::Xor, Bit::new(a, false), Bit::new(b, false)),
        };
        inverted_if(plain, a.is_inverted() != b.is_inverted())
    }

    pub fn choose(&mut self, condition: Bit, yes: Bit, no: Bit) -> Bit {
        if yes == no {
            return yes;
        }
        let (yes, no) = (self.and(condition, yes), self.and(!condition, no));
        self.or(yes, no)
    }

    /// Adds or subtracts in place, as far as `sum` goes.
    pub fn add_to(&mut self, sum: &mut [Bit], addend: &[Bit], subtracts: bool) {
        let (mut carry, last) = (Bit::from(subtracts), sum.len().saturating_sub(1));
        for (place, (total, &bit)) in sum.iter_mut().zip(addend).enumerate() {
            let (a, b) = (*total, inverted_if(bit, subtracts));
            let differ = self.xor(a, b);
            *total = self.xor(differ, carry);
            if place < last {
                let (both, passed) = (self.and(a, b), self.and(differ, carry));
                carry = self.or(both, passed);
            }
        }
    }

    /// The low bits of a product, as many as `a` has.
    pub fn multiply(&mut self, a: &[Bit], b: &[Bit]) -> Bits {
        let mut product = vec![Bit::ZERO; a.len()];
        for (place, &bit) in b.iter().enumerate().filter(|&(_, &bit)| bit != Bit::ZERO) {
            // The copies of a sign are together worth minus the first of them.
            let is_sign = b[place..].iter().all(|&later| later == bit);
            let row: Bits = a[..a.len() - place].iter().map(|&other| self.and(bit, other)).collect();
            self.add_to(&mut product[place..], &row, is_sign);
            if is_sign {
                break;
            }
        }
        product
    }

    /// What a bit computes, unless it is large.
    pub fn function(&self, bit: Bit) -> Option<Function> {
        let Function { table, support } = self.functions[bit.gate()].as_ref()?;
        Some(Function { table: table.inverted_if(bit.is_inverted()), support: support.clone() })
    }

    pub fn is_large(&self, gate: usize) -> bool {
        self.functions[gate].is_none()
    }

    pub fn sample(&self, bit: Bit) -> Column {
        read(&self.samples, bit)
    }

    /// Equal for words that are equal, and for few others.
    pub fn signature<'a>(&self, bits: impl IntoIterator<Item = &'a Bit>) -> u64 {
        bits.into_iter().fold(0, |signature, &bit| hash((signature, self.sample(bit).0)))
    }

    /// Visits each gate that the roots depend on once, and goes on to its operands if `descends` says so.
    pub fn walk(&self, roots: impl IntoIterator<Item = Bit>, mut descends: impl FnMut(usize) -> bool) {
        let (mut seen, mut pending): (FxHashSet<usize>, Bits) = (FxHashSet::default(), roots.into_iter().collect());
        while let Some(bit) = pending.pop() {
            if seen.insert(bit.gate()) && descends(bit.gate()) {
                self.gates[bit.gate()].for_each_operand(|operand| pending.push(operand));
            }
        }
    }

    /// The gates of the inputs that these bits may depend on.
    pub fn support(&self, roots: impl IntoIterator<Item = Bit>) -> FxHashSet<usize> {
        let mut inputs = FxHashSet::default();
        self.walk(roots, |gate| {
            inputs.extend(
                self.functions[gate].iter().flat_map(|small| small.support.iter().map(|&input| input as usize)),
            );
            self.is_large(gate)
        });
        inputs
    }

    fn combine(&mut self, connective: Connective, a: Bit, b: Bit) -> Bit {
        let function = self.tabulate(connective, a, b);
        let known = match &function {
            Some(Function { table, support }) => {
                let upright = Function { table: table.inverted_if(table.is_inverted()), support: support.clone() };
                self.by_function.get(&upright).map(|&bit| inverted_if(bit, table.is_inverted()))
            }
            None => self.by_operands.get(&(connective, a, b)).copied(),
        };
        known.unwrap_or_else(|| {
            if function.is_none() {
                self.by_operands.insert((connective, a, b), Bit::new(self.gates.len(), false));
            }
            let gate = if connective == Connective::And { Gate::And(a, b) } else { Gate::Xor(a, b) };
            let sample = simulate(&self.samples, &gate).expect("it has operands");
            self.push(gate, sample, function)
        })
    }

    fn tabulate(&mut self, connective: Connective, a: Bit, b: Bit) -> Option<Function> {
        let (first, second) = (self.functions[a.gate()].as_ref()?, self.functions[b.gate()].as_ref()?);
        let (mut ours, mut theirs) = (&first.support[..], &second.support[..]);
        let (mut inputs, mut places) = (SmallVec::<[u32; MOST_VARIABLES]>::new(), [0_u16; 2]);
        while let Some(&least) = ours.first().into_iter().chain(theirs.first()).min() {
            if inputs.len() == MOST_VARIABLES {
                return None;
            }
            for (rest, places) in [&mut ours, &mut theirs].into_iter().zip(&mut places) {
                if rest.first() == Some(&least) {
                    (*rest, *places) = (&rest[1..], *places | 1 << inputs.len());
                }
            }
            inputs.push(least);
        }
        let tables = [first.table.inverted_if(a.is_inverted()), second.table.inverted_if(b.is_inverted())];
        let (table, kept) = self.tables.combine(connective, (tables[0], places[0]), (tables[1], places[1]))?;
        let support = if kept == places[0] {
            first.support.clone()
        } else if kept == places[1] {
            second.support.clone()
        } else {
            let inputs: SmallVec<[u32; MOST_VARIABLES]> =
                (0..inputs.len()).filter(|place| kept >> place & 1 == 1).map(|place| inputs[place]).collect();
            self.supports.get(&inputs[..]).cloned().unwrap_or_else(|| {
                let new: Support = inputs[..].into();
                self.supports.insert(new.clone());
                new
            })
        };
        Some(Function { table, support })
    }

    fn push(&mut self, gate: Gate, sample: Column, function: Option<Function>) -> Bit {
        let bit = Bit::new(self.gates.len(), false);
        if let Some(Function { table, support }) = function.clone() {
            let upright = Function { table: table.inverted_if(table.is_inverted()), support };
            self.by_function.insert(upright, inverted_if(bit, table.is_inverted()));
        }
        self.gates.push(gate);
        self.samples.push(sample);
        self.functions.push(function);
        bit
    }
}

pub fn inverted_if(bit: Bit, inverts: bool) -> Bit {
    Bit::new(bit.gate(), bit.is_inverted() != inverts)
}

pub fn read(columns: &[Column], bit: Bit) -> Column {
    let (column, flip) = (columns[bit.gate()].0, u64::from(bit.is_inverted()).wrapping_neg());
    Column(from_fn(|part| column[part] ^ flip))
}

/// The column of an and or an xor.
pub fn simulate(columns: &[Column], gate: &Gate) -> Option<Column> {
    match *gate {
        Gate::And(a, b) => Some(read(columns, a).zip(read(columns, b), |a, b| a & b)),
        Gate::Xor(a, b) => Some(read(columns, a).zip(read(columns, b), |a, b| a ^ b)),
        _ => None,
    }
}

fn hash(value: impl Hash) -> u64 {
    FxBuildHasher.hash_one(value)
}

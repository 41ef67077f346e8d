//! What each job means. This one statement serves numbers, for the evaluators, and symbols, for the prover.
//!
//! As in LLVM, a lane is its bits and whether it is poison. No recipe uses this.

use super::{Job, Table, Term};
use crate::lane::{Address, Op, Predicate, Shape, Signedness, ones};
use Signedness::Unsigned;

/// Integers of up to 64 bits, each of which knows its width, and truth values.
pub trait Domain {
    type Number: Clone;
    type Truth: Copy;
    const FALSE: Self::Truth;
    const TRUE: Self::Truth;

    fn constant(&self, value: u64, width: u32) -> Self::Number;
    fn width(&self, number: &Self::Number) -> u32;
    /// `op`'s result, which is any value where it [is undefined](Domain::is_undefined).
    fn apply(&self, op: Op, operands: &[&Self::Number]) -> Self::Number;
    fn is_undefined(&self, op: Op, operands: &[&Self::Number]) -> Self::Truth;
    fn resize(&self, number: &Self::Number, width: u32, signedness: Signedness) -> Self::Number;
    fn bit(&self, number: &Self::Number, index: u32) -> Self::Truth;
    /// The number with these bits, least significant first.
    fn number(&self, bits: impl Iterator<Item = Self::Truth>) -> Self::Number;
    fn choose(&self, condition: Self::Truth, yes: Self::Truth, no: Self::Truth) -> Self::Truth;
    /// Entry `index` of `count`, or zero past the last.
    fn pick(&self, index: &Self::Number, count: usize, entry: impl Fn(usize) -> Self::Number) -> Self::Number;

    /// The low `width` bits of the exact product.
    fn product(&self, factors: [&Self::Number; 2], signedness: [Signedness; 2], width: u32) -> Self::Number {
        let [a, b] = [0, 1].map(|side| self.resize(factors[side], width, signedness[side]));
        self.apply(Op::Mul, &[&a, &b])
    }

    /// All the terms combined by an associative operation.
    fn reduce(&self, op: Op, terms: Vec<Self::Number>) -> Self::Number {
        terms.into_iter().reduce(|total, term| self.apply(op, &[&total, &term])).expect("a vector has lanes")
    }
}

/// The bits of a poison lane may be anything, so nothing may depend on them.
pub struct Lane<D: Domain> {
    pub bits: D::Number,
    pub is_poison: D::Truth,
}

impl<D: Domain> Clone for Lane<D> {
    fn clone(&self) -> Self {
        Lane { bits: self.bits.clone(), is_poison: self.is_poison }
    }
}

impl<D: Domain> Lane<D> {
    pub fn defined(bits: D::Number) -> Lane<D> {
        Lane { bits, is_poison: D::FALSE }
    }

    /// Bits that were computed from all of `inputs`, and so are poison if any of those is.
    fn computed<'a>(domain: &D, bits: D::Number, inputs: impl IntoIterator<Item = &'a Lane<D>>) -> Lane<D>
    where
        D: 'a,
    {
        inputs.into_iter().fold(Lane::defined(bits), |lane, input| lane.poison_if(domain, input.is_poison))
    }

    fn poison_if(self, domain: &D, condition: D::Truth) -> Lane<D> {
        Lane { is_poison: domain.choose(condition, D::TRUE, self.is_poison), ..self }
    }

    /// The lane at `index`. Only the chosen lane's poison counts, and the index's own.
    fn picked(domain: &D, lanes: &[Lane<D>], index: &Lane<D>) -> Lane<D> {
        let bits = domain.pick(&index.bits, lanes.len(), |at| lanes[at].bits.clone());
        let flag = domain.pick(&index.bits, lanes.len(), |at| domain.number([lanes[at].is_poison].into_iter()));
        Lane { bits, is_poison: domain.bit(&flag, 0) }.poison_if(domain, index.is_poison)
    }
}

impl Job {
    /// Lane `index` of the result, from the lanes of each operand. A [sum](Job::Sum) has its total in lane 0.
    pub fn meaning<D: Domain>(&self, domain: &D, x: &[&[Lane<D>]], result: Shape, index: usize) -> Lane<D> {
        let (width, lanes) = (result.width, x[0]);
        let mapped = |bits: D::Number| Lane { bits, is_poison: lanes[index].is_poison };
        match self {
            &Job::Lanes(op) => lanewise(domain, op, &x.iter().map(|lanes| &lanes[index]).collect::<Vec<_>>()),
            &Job::Extend(signedness) => mapped(domain.resize(&lanes[index].bits, width, signedness)),
            Job::Truncate { .. } | Job::Convert(_) => mapped(domain.resize(&lanes[index].bits, width, Unsigned)),
            Job::Lookup(Table::Constant(entries)) | Job::Decode(entries) => {
                mapped(domain.pick(&lanes[index].bits, entries.len(), |at| domain.constant(entries[at], width)))
            }
            Job::Lookup(Table::Operand) => Lane::picked(domain, x[1], &lanes[index]),
            Job::Bitcast => {
                let (from, first) = (domain.width(&lanes[0].bits) as usize, index * width as usize);
                let bits =
                    (first..first + width as usize).map(|at| domain.bit(&lanes[at / from].bits, (at % from) as u32));
                Lane::computed(
                    domain,
                    domain.number(bits),
                    &lanes[first / from..(first + width as usize).div_ceil(from)],
                )
            }
            Job::Move(map) => {
                let source = |Address { operand, bit }| {
                    let lanes = x[operand as usize];
                    let from = domain.width(&lanes[0].bits);
                    (&lanes[(bit / from) as usize], bit % from)
                };
                let sources: Vec<_> =
                    (index as u32 * width..).take(width as usize).map(|at| map.source(at).map(source)).collect();
                let bits =
                    sources.iter().map(|source| source.map_or(D::FALSE, |(lane, at)| domain.bit(&lane.bits, at)));
                Lane::computed(domain, domain.number(bits), sources.iter().flatten().map(|&(lane, _)| lane))
            }
            Job::Splat => lanes[0].clone(),
            Job::Shuffle(mask) => match mask[index] {
                Some(from) => x[from as usize / lanes.len()][from as usize % lanes.len()].clone(),
                None => Lane { bits: domain.constant(0, width), is_poison: D::TRUE },
            },
            &Job::Extract(lane) => lanes[lane as usize].clone(),
            Job::ExtractAt => {
                let position = Lane { bits: domain.resize(&x[1][0].bits, 64, Unsigned), ..x[1][0] };
                let count = domain.constant(lanes.len() as u64, 64);
                let is_past_end = domain.apply(Op::Compare(Predicate::Uge), &[&position.bits, &count]);
                Lane::picked(domain, lanes, &position).poison_if(domain, domain.bit(&is_past_end, 0))
            }
            &Job::Insert(lane) => if index == lane as usize { &x[1][0] } else { &lanes[index] }.clone(),
            &Job::Reduce(op) => {
                Lane::computed(domain, domain.reduce(op, lanes.iter().map(|lane| lane.bits.clone()).collect()), lanes)
            }
            Job::FirstSet => {
                let number = |lane: usize| domain.constant(lane as u64, width);
                let first = lanes.iter().enumerate().rfold(number(lanes.len()), |later, (lane, is_set)| {
                    domain.pick(&is_set.bits, 2, |set| if set == 1 { number(lane) } else { later.clone() })
                });
                Lane::computed(domain, first, lanes)
            }
            &Job::Dot(a, b) => {
                let group = lanes.len() / result.lanes as usize;
                let terms: Vec<&[Lane<D>]> = x.iter().map(|lanes| &lanes[index * group..][..group]).collect();
                Term::Product(a, b).total(domain, &terms, width)
            }
            Job::Sum(term) if index == 0 => term.total(domain, x, width),
            Job::Sum(_) => Lane::defined(domain.constant(0, width)),
        }
    }
}

/// One lane of [`Job::Lanes`]. A select discards the poison of the arm that it does not choose.
pub fn lanewise<D: Domain>(domain: &D, op: Op, x: &[&Lane<D>]) -> Lane<D> {
    let bits: Vec<&D::Number> = x.iter().map(|lane| &lane.bits).collect();
    let result = domain.apply(op, &bits);
    if op == Op::Select {
        let is_poison = domain.choose(domain.bit(bits[0], 0), x[1].is_poison, x[2].is_poison);
        return Lane { bits: result, is_poison }.poison_if(domain, x[0].is_poison);
    }
    Lane::computed(domain, result, x.iter().copied()).poison_if(domain, domain.is_undefined(op, &bits))
}

impl Term {
    fn total<D: Domain>(&self, domain: &D, x: &[&[Lane<D>]], width: u32) -> Lane<D> {
        let term = |lane: usize| {
            let operand = |index: usize| &x[index][lane].bits;
            match self {
                &Term::Lane(signedness) => domain.resize(operand(0), width, signedness),
                Term::Table(entries) => domain.pick(operand(0), 16, |at| domain.constant(entries[at] as u64, width)),
                &Term::Product(a, b) => domain.product([operand(0), operand(1)], [a, b], width),
                Term::Distance => {
                    let exact = width.max(domain.width(operand(0)));
                    let [a, b] = [0, 1].map(|index| domain.resize(operand(index), exact, Unsigned));
                    domain.resize(&domain.apply(Op::Distance, &[&a, &b]), width, Unsigned)
                }
            }
        };
        let total = domain.reduce(Op::Add, (0..x[0].len()).map(term).collect());
        Lane::computed(domain, total, x.iter().copied().flatten())
    }
}

/// The domain of plain numbers.
pub struct Numbers;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Number {
    pub value: u64,
    pub width: u32,
}

impl Lane<Numbers> {
    /// A lane with the low `width` bits of `value`, or a poison one.
    pub fn of(value: Option<u64>, width: u32) -> Lane<Numbers> {
        Lane { bits: Numbers.constant(value.unwrap_or_default(), width), is_poison: value.is_none() }
    }

    /// `None` if it is poison.
    pub fn value(&self) -> Option<u64> {
        (!self.is_poison).then_some(self.bits.value)
    }
}

impl Numbers {
    fn evaluate(op: Op, x: &[&Number]) -> Option<u64> {
        op.evaluate(x[x.len() - 1].width, &[0, 1, 2].map(|index| x.get(index).map_or(0, |number| number.value)))
    }
}

impl Domain for Numbers {
    type Number = Number;
    type Truth = bool;
    const FALSE: bool = false;
    const TRUE: bool = true;

    fn constant(&self, value: u64, width: u32) -> Number {
        Number { value: value & ones(width), width }
    }

    fn width(&self, number: &Number) -> u32 {
        number.width
    }

    /// An undefined result is all ones, which is the least likely to pass for right.
    fn apply(&self, op: Op, x: &[&Number]) -> Number {
        self.constant(Numbers::evaluate(op, x).unwrap_or(u64::MAX), op.result_width(x[x.len() - 1].width))
    }

    fn is_undefined(&self, op: Op, x: &[&Number]) -> bool {
        Numbers::evaluate(op, x).is_none()
    }

    fn resize(&self, number: &Number, width: u32, signedness: Signedness) -> Number {
        self.constant(signedness.read(number.value, number.width) as u64, width)
    }

    fn bit(&self, number: &Number, index: u32) -> bool {
        number.value >> index & 1 == 1
    }

    fn number(&self, bits: impl Iterator<Item = bool>) -> Number {
        let append =
            |Number { value, width }, bit: bool| Number { value: value | u64::from(bit) << width, width: width + 1 };
        bits.fold(Number { value: 0, width: 0 }, append)
    }

    fn choose(&self, condition: bool, yes: bool, no: bool) -> bool {
        if condition { yes } else { no }
    }

    fn pick(&self, index: &Number, count: usize, entry: impl Fn(usize) -> Number) -> Number {
        if index.value < count as u64 { entry(index.value as usize) } else { self.constant(0, entry(0).width) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn evaluate(job: Job, operands: &[(u32, &[Option<u64>])], result: Shape) -> Vec<Option<u64>> {
        let lanes = |&(width, lanes): &(u32, &[Option<u64>])| lanes.iter().map(|&lane| Lane::of(lane, width)).collect();
        let operands: Vec<Vec<_>> = operands.iter().map(lanes).collect();
        let operands: Vec<&[_]> = operands.iter().map(Vec::as_slice).collect();
        (0..result.lanes.max(1) as usize).map(|lane| job.meaning(&Numbers, &operands, result, lane).value()).collect()
    }

    #[test]
    fn a_select_discards_only_the_other_arms_poison() {
        let operands: [(u32, &[_]); 3] =
            [(1, &[Some(0), Some(1), None]), (4, &[None, None, Some(1)]), (4, &[Some(15), Some(15), Some(1)])];
        assert_eq!(evaluate(Job::Lanes(Op::Select), &operands, Shape::new(3, 4)), [Some(15), None, None]);
    }

    #[test]
    fn a_lookup_discards_the_poison_of_other_entries() {
        let operands: [(u32, &[_]); 2] = [(1, &[Some(0), Some(1), None]), (8, &[Some(7), None])];
        assert_eq!(evaluate(Job::Lookup(Table::Operand), &operands, Shape::new(3, 8)), [Some(7), None, None]);
    }

    #[test]
    fn a_bitcast_spreads_poison_over_the_lanes_that_it_reaches() {
        let nibbles: &[_] = &[Some(1), Some(2), Some(3), None];
        assert_eq!(evaluate(Job::Bitcast, &[(4, nibbles)], Shape::new(2, 8)), [Some(0x21), None]);
    }

    #[test]
    fn a_dot_adds_the_products_of_neighbours() {
        let operands: [(u32, &[_]); 2] = [(8, &[1, 2, 3, 255].map(Some)), (8, &[5, 6, 0, 255].map(Some))];
        let dot = Job::Dot(Unsigned, Signedness::Signed);
        assert_eq!(evaluate(dot, &operands, Shape::new(2, 16)), [Some(17), Some(0xFF01)]);
    }
}

//! One run of a claim's graph on given bits, judged by the scalar meaning of its job.

use rand::Rng;

use super::claim::{Claim, Value};
use crate::{
    lane::{Signedness, ones},
    recipe::{
        Fact, Fill, Job,
        carrier::{read_bits, write_bits},
        meaning::{Lane, Numbers},
    },
};

/// A word's bytes, least significant first.
pub type Bytes = Vec<u8>;

/// The bits that a value's field must have for `lane`, and the mask of those bits.
pub fn promised(value: Value, lane: u64) -> (u64, u64) {
    let (width, stride) = (value.shape.width, value.form.layout.stride);
    match value.form.fill {
        Fill::Low => (lane, ones(width)),
        Fill::Zero => (lane, ones(stride)),
        Fill::Sign => (Signedness::Signed.read(lane, width) as u64 & ones(stride), ones(stride)),
        Fill::High => (lane << (stride - width), ones(width) << (stride - width)),
    }
}

fn field(value: Value, words: &[Bytes], lane: u32) -> u64 {
    let (word, offset) = value.place(lane);
    read_bits(&words[word], offset, value.form.layout.stride)
}

fn lane_in(value: Value, field: u64) -> u64 {
    field >> value.form.start(value.shape.width) & ones(value.shape.width)
}

/// The words of a value with these lanes, and with `junk` wherever its form promises nothing.
pub fn pack(value: Value, lanes: &[u64], mut junk: impl FnMut() -> u8) -> Vec<Bytes> {
    let mut words: Vec<Bytes> = (0..value.words()).map(|_| (0..value.kind.bytes()).map(|_| junk()).collect()).collect();
    for (index, &lane) in (0..).zip(lanes) {
        let ((word, offset), (bits, mask)) = (value.place(index), promised(value, lane));
        let field = field(value, &words, index) & !mask | bits;
        write_bits(&mut words[word], offset, value.form.layout.stride, field);
    }
    words
}

/// Operands with random lanes that keep the job's promises, and random junk.
pub fn random_operands(claim: &Claim, random: &mut impl Rng) -> Vec<Vec<Bytes>> {
    let operand = |&value: &Value| {
        let lane = |_| match (value.fact, &claim.job) {
            (Fact::Small(bits), _) => random.random::<u64>() & ones(bits),
            (Fact::SmallSigned(bits), _) => Signedness::Signed.read(random.random(), bits) as u64,
            (Fact::Negatable, _) => {
                let greatest = ones(value.shape.width - 1) as i64;
                random.random_range(-greatest..=greatest) as u64
            }
            (_, Job::Truncate { fits: Some(signedness) }) => signedness.read(random.random(), claim.result.shape.width) as u64,
            _ => random.random(),
        } & ones(value.shape.width);
        pack(value, &(0..value.lanes()).map(lane).collect::<Vec<_>>(), || random.random())
    };
    claim.operands.iter().map(operand).collect()
}

pub fn unpack(value: Value, words: &[Bytes]) -> Vec<u64> {
    let lane = |index: u32| match value.fact {
        Fact::Splat(lane) => lane,
        _ => lane_in(value, field(value, words, index)),
    };
    (0..value.lanes()).map(lane).collect()
}

/// The value of each node, up to the first that has none.
pub fn evaluate(claim: &Claim, operands: &[Vec<Bytes>]) -> Vec<Bytes> {
    let mut values: Vec<Bytes> = Vec::with_capacity(claim.nodes.len());
    for node in &claim.nodes {
        let value = claim.leaf(node, operands, 1, 0).or_else(|| {
            let operands: Vec<&[u8]> = node.operands.iter().map(|id| values[id.index()].as_slice()).collect();
            node.code.evaluate(&operands, node.kind)
        });
        let Some(value) = value else { break };
        values.push(value);
    }
    values
}

/// The result's lanes for these operands. `None` is poison. A sum is one lane, even where its result is a word of them.
pub fn expected(claim: &Claim, x: &[Vec<u64>]) -> Vec<Option<u64>> {
    let lanes = |(value, lanes): (&Value, &Vec<u64>)| {
        lanes.iter().map(|&lane| Lane::of(Some(lane), value.shape.width)).collect()
    };
    let operands: Vec<Vec<_>> = claim.operands.iter().zip(x).map(lanes).collect();
    let operands: Vec<&[_]> = operands.iter().map(Vec::as_slice).collect();
    let count = if matches!(claim.job, Job::Sum(_)) { 1 } else { claim.result.lanes() as usize };
    (0..count).map(|lane| claim.job.meaning(&Numbers, &operands, claim.result.shape, lane).value()).collect()
}

/// What is wrong with a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flaw {
    /// This node is poison, or traps.
    Undefined(usize),
    Lane {
        lane: u32,
        expected: u64,
        actual: u64,
    },
    /// The bits beside this lane are not those that the result's form promises.
    Fill {
        lane: u32,
    },
}

/// Runs the graph on these words of its operands, and compares the result with what is [`expected`].
pub fn judge(claim: &Claim, operands: &[Vec<Bytes>]) -> Result<(), Flaw> {
    let values = evaluate(claim, operands);
    if values.len() < claim.nodes.len() {
        return Err(Flaw::Undefined(values.len()));
    }
    let lanes: Vec<_> = claim.operands.iter().zip(operands).map(|(&value, words)| unpack(value, words)).collect();
    let (result, expected) = (claim.result, expected(claim, &lanes));
    let words: Vec<Bytes> = claim.outputs.iter().map(|id| values[id.index()].clone()).collect();
    let mut actual = unpack(result, &words);
    if matches!(claim.job, Job::Sum(_)) {
        actual = vec![actual.into_iter().fold(0, u64::wrapping_add) & ones(result.shape.width)];
    }
    for (lane, (&actual, &expected)) in (0..).zip(actual.iter().zip(&expected)) {
        if let Some(expected) = expected.filter(|&expected| expected != actual) {
            return Err(Flaw::Lane { lane, expected, actual });
        }
        // A poison lane keeps its fill too, since later recipes would let a wrong one into its neighbours.
        let (bits, mask) = promised(result, actual);
        let has_fill = !matches!(claim.job, Job::Sum(_)) && (expected.is_some() || !claim.can_trap());
        if has_fill && field(result, &words, lane) & mask != bits {
            return Err(Flaw::Fill { lane });
        }
    }
    Ok(())
}

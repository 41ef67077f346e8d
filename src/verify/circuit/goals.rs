//! What must hold for a claim to be true: each lane of the result, and its fill, are what the job means.

use super::{
    Bit, Bits, Circuit, Slice, Source,
    carrier::at,
    fence::{Fence, Findings},
    number::{constant, resized},
    slice::{Cutter, Goal},
};
use crate::{
    lane::{
        Op, Predicate,
        Signedness::{Signed, Unsigned},
    },
    recipe::{Fact, Fill, Job, carrier::Code, meaning::Lane},
    verify::{
        claim::{Claim, Value},
        trial::Bytes,
    },
};

/// A claim's circuit, and its goals.
pub struct Goals {
    circuit: Circuit,
    /// The words of each operand.
    operands: Vec<Vec<Bits>>,
    /// Each goal, with the lane that it is about.
    goals: Vec<(u32, Goal)>,
}

impl Goals {
    /// The claim must be well typed.
    pub fn of(claim: &Claim, findings: &mut Findings) -> Goals {
        let circuit = Circuit::new();
        let lanes: Vec<Vec<Bits>> = (0..claim.operands.len()).map(|index| circuit.lanes(claim, index)).collect();
        let operands: Vec<_> =
            claim.operands.iter().zip(&lanes).map(|(&value, lanes)| circuit.pack(value, lanes)).collect();

        let (mut nodes, mut goals) = (Vec::<Bits>::new(), Vec::new());
        let (stride, is_fenced) = (claim.result.form.layout.stride, matches!(claim.job, Job::Lanes(_)));
        let mut fence = Fence { circuit: &circuit, stride, findings, cutter: Cutter::default(), goals: Vec::new() };
        for node in &claim.nodes {
            let x: Vec<&[Bit]> = node.operands.iter().map(|id| nodes[id.index()].as_slice()).collect();
            if let Code::Each { op, element } = node.code {
                let undefined = (0..node.kind.bits / element).map(|i| circuit.is_undefined(op, &at(&x, element, i)));
                goals.extend(undefined.filter(|&bit| bit != Bit::ZERO).map(|bit| (0, vec![(bit, Bit::ZERO)])));
            }
            nodes.push(match node.code {
                Code::Each { op: op @ (Op::Add | Op::Sub | Op::Shl), element } if is_fenced && element > stride => {
                    let pairs = (0..).zip(x[0].chunks(element as usize).zip(x[1].chunks(element as usize)));
                    pairs.flat_map(|(index, (a, b))| fence.apply(op, a, b, index * element / stride)).collect()
                }
                _ => (claim.leaf(node, &operands, 8, Bit::ZERO))
                    .unwrap_or_else(|| circuit.encode(&node.code, &x, node.kind)),
            });
        }
        goals.extend(fence.goals);

        let field = |lane: u32| {
            let (word, offset) = claim.result.place(lane);
            &nodes[claim.outputs[word].index()][offset as usize..][..stride as usize]
        };
        let fields: Vec<&[Bit]> = (0..claim.result.lanes()).map(field).collect();
        let defined: Vec<Vec<_>> =
            lanes.iter().map(|lanes| lanes.iter().cloned().map(Lane::defined).collect()).collect();
        let defined: Vec<&[_]> = defined.iter().map(Vec::as_slice).collect();
        let meaning = |lane: u32| claim.job.meaning(&circuit, &defined, claim.result.shape, lane as usize);
        if let Job::Sum(_) = claim.job {
            goals.push((0, circuit.reduce(Op::Add, &fields).into_iter().zip(meaning(0).bits).collect()));
        } else if let Job::Reduce(op @ (Op::UMin | Op::UMax | Op::SMin | Op::SMax)) = claim.job {
            goals.push((0, circuit.extreme(op, &fields[0][..claim.result.shape.width as usize], &lanes[0])));
        } else {
            goals.extend((0..).zip(fields).map(|(lane, field)| (lane, circuit.goal(claim, meaning(lane), field))));
        }
        for (_, goal) in &mut goals {
            // What is wired to the right bit is right, and one copy of a sign stands for all.
            goal.retain(|(actual, expected)| actual != expected);
            goal.dedup();
        }
        goals.retain(|(_, goal)| !goal.is_empty());
        Goals { circuit, operands, goals }
    }

    /// For each goal, the gates that it depends on, and the circuit's gate for each of its inputs.
    pub fn slices(&self) -> impl Iterator<Item = (Slice, Vec<usize>)> {
        let mut cutter = Cutter::default();
        self.goals.iter().map(move |(lane, goal)| cutter.cut(&self.circuit.gates.borrow(), goal, *lane))
    }

    /// The operands' words when just these inputs are set.
    pub fn operands(&self, set: &[usize]) -> Vec<Vec<Bytes>> {
        let value = |bit: &Bit| u8::from(set.contains(&bit.gate()) != bit.is_inverted());
        let byte = |bits: &[Bit]| bits.iter().rev().fold(0, |byte, bit| byte << 1 | value(bit));
        let words = |words: &Vec<Bits>| words.iter().map(|word| word.chunks(8).map(byte).collect()).collect();
        self.operands.iter().map(words).collect()
    }
}

/// The bits that a value's field must have for `lane`, and the first of them.
fn promised(value: Value, lane: &[Bit]) -> (Bits, usize) {
    let stride = value.form.layout.stride;
    match value.form.fill {
        Fill::Low => (lane.to_vec(), 0),
        Fill::Zero => (resized(lane, stride, Unsigned), 0),
        Fill::Sign => (resized(lane, stride, Signed), 0),
        Fill::High => (lane.to_vec(), stride as usize - lane.len()),
    }
}

impl Circuit {
    fn lanes(&self, claim: &Claim, operand: usize) -> Vec<Bits> {
        let (value, width) = (claim.operands[operand], claim.operands[operand].shape.width);
        let inputs = |lane: u32, width: u32| -> Bits {
            let input = |bit: u8| self.input(Source::Lane { lane: lane as i32, operand: operand as u8, bit });
            (0..width as u8).map(input).collect()
        };
        let lane = |lane: u32| match (value.fact, &claim.job) {
            (Fact::Splat(value), _) => constant(value, width),
            (Fact::Small(bits), _) => resized(&inputs(lane, bits), width, Unsigned),
            (Fact::SmallSigned(bits), _) => resized(&inputs(lane, bits), width, Signed),
            (Fact::Negatable, _) => {
                let mut bits = inputs(lane, width);
                let top = bits.pop().expect("a lane has a bit");
                bits.push(self.and(top, self.any(bits.iter().copied())));
                bits
            }
            (_, &Job::Truncate { fits: Some(signedness) }) => {
                resized(&inputs(lane, claim.result.shape.width), width, signedness)
            }
            _ => inputs(lane, width),
        };
        (0..value.lanes()).map(lane).collect()
    }

    /// The words of a value with these lanes, and with junk wherever its form promises nothing.
    fn pack(&self, value: Value, lanes: &[Bits]) -> Vec<Bits> {
        let mut words: Vec<Bits> = (0..value.words()).map(|_| self.junk(value.kind.bits)).collect();
        for (index, lane) in (0..).zip(lanes) {
            let ((word, offset), (bits, first)) = (value.place(index), promised(value, lane));
            words[word][offset as usize + first..][..bits.len()].copy_from_slice(&bits);
        }
        words
    }

    fn goal(&self, claim: &Claim, Lane { bits: meaning, is_poison }: Lane<Circuit>, field: &[Bit]) -> Goal {
        let (_, first) = promised(claim.result, &meaning);
        // A poison lane may have any value, but it keeps its fill: later recipes would let a wrong one spread.
        let (bits, _) = promised(claim.result, &self.select(is_poison, &field[first..], &meaning));
        let actual = &field[first..][..bits.len()];
        let expected = if claim.can_trap() { self.select(is_poison, actual, &bits) } else { bits };
        actual.iter().copied().zip(expected).collect()
    }

    /// That `result` is one of the lanes, and no lane goes beyond it. Z3 finds that far easier than another tournament.
    fn extreme(&self, op: Op, result: &[Bit], lanes: &[Bits]) -> Goal {
        let beyond = if matches!(op, Op::UMin | Op::SMin) { Predicate::Ult } else { Predicate::Ugt };
        let beyond = if op.signedness() == Signed { beyond.signed() } else { beyond };
        let any = |predicate: Predicate| self.any(lanes.iter().map(|lane| self.test(predicate, lane, result)));
        vec![(any(Predicate::Eq), Bit::ONE), (any(beyond), Bit::ZERO)]
    }
}

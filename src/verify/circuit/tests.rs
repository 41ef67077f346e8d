//! The gates for each carrier operation agree with [`Code::evaluate`], and the simplifier keeps its meaning.

use rand::{Rng, SeedableRng, seq::IndexedRandom};
use rand_chacha::ChaCha8Rng;

use super::{Bit, Bits, Circuit, Column, carrier::at, slice::Cutter};
use crate::{
    lane::{
        Float, Op, Predicate,
        Signedness::{Signed, Unsigned},
    },
    recipe::carrier::{Code, Graph, Half, Special, Word, WordType, write_bits},
    target::Target,
};

const VECTOR: WordType = WordType { bits: 256, is_vector: true };
const INTEGER: WordType = WordType { bits: 64, is_vector: false };

/// Each operation, with the kinds of its operands and of its result.
fn operations(random: &mut ChaCha8Rng) -> Vec<(Code, Vec<WordType>, WordType)> {
    let alike = |code: Code, count: usize| (code, vec![VECTOR; count], VECTOR);
    let mut all = vec![alike(Code::And, 2), alike(Code::Or, 2), alike(Code::Xor, 2), alike(Code::Blend, 3)];
    all.extend([alike(Code::Opaque, 1), alike(Code::AndNot, 2), alike(Code::Repeat { bytes: 4 }, 1)]);
    all.extend([Code::Rotate { amount: 5 }, Code::ExtendByte].map(|code| (code, vec![INTEGER], INTEGER)));
    all.push((Code::AnySet, vec![VECTOR], INTEGER));
    for element in [8, 16, 32, 64] {
        let (count, plain) = (VECTOR.bits / element, Op::all().filter(|op| !matches!(op, Op::Select | Op::Compare(_))));
        all.extend(plain.map(|op| alike(Code::Each { op, element }, op.arity())));
        all.extend(Predicate::ALL.map(|predicate| alike(Code::Compare { predicate, element }, 2)));
        let mask = (0..count).map(|_| random.random_range(0..2 * count as u16)).collect();
        all.extend([alike(Code::Select { element }, 3), alike(Code::Shuffle { element, mask }, 2)]);
        let reductions = Op::all().filter(|op| op.is_reduction()).map(|op| Code::Reduce { op, element });
        let to_integer = reductions.chain([Code::Extract { element, index: 3 }, Code::SignBits { element }]);
        all.extend(to_integer.map(|code| (code, vec![VECTOR], INTEGER)));
        all.extend([Code::Broadcast { element }, Code::FromBits { element }].map(|code| (code, vec![INTEGER], VECTOR)));
        all.push((Code::Insert { element, index: 2 }, vec![VECTOR, INTEGER], VECTOR));
        all.push((Code::Pick { element }, vec![INTEGER, VECTOR, VECTOR], INTEGER));
        for signedness in [Signed, Unsigned] {
            all.push((Code::Resize { from: element, to: 32, signedness }, vec![VECTOR], WordType::vector(count * 32)));
        }
    }
    let specials = [
        (Special::Lookup(random.random()), 1),
        (Special::LookupLow(random.random()), 1),
        (Special::Affine { columns: random.random(), offset: random.random() }, 1),
        (Special::LookupInBlock, 2),
        (Special::LookupJoined { tables: 3 }, 4),
        (Special::Permute { element: 8, tables: 2 }, 3),
        (Special::Permute { element: 32, tables: 1 }, 2),
        (Special::AddPairs { element: 8, signedness: Signed }, 1),
        (Special::AddPairs { element: 32, signedness: Unsigned }, 1),
        (Special::AddNeighbours { element: 16 }, 2),
        (Special::MultiplyHigh, 2),
        (Special::MultiplyWide { element: 8, signedness: Signed, half: Half::High }, 2),
        (Special::MultiplyWide { element: 32, signedness: Unsigned, half: Half::Low }, 2),
        (Special::MultiShift, 2),
        (Special::SumDistances, 2),
        (Special::ApplySign, 2),
        (Special::MultiplyAddBytes, 2),
        (Special::MultiplyAddPairs, 2),
        (Special::Pack { element: 16, to: Unsigned }, 2),
        (Special::Pack { element: 32, to: Signed }, 2),
        (Special::Dot { a: Unsigned, b: Signed }, 3),
        (Special::Dot { a: Unsigned, b: Unsigned }, 3),
        (Special::Dot { a: Signed, b: Signed }, 3),
    ];
    all.extend(specials.map(|(special, count)| alike(Code::Special(special), count)));
    all.extend(
        [Special::Deposit, Special::Compress].map(|special| (Code::Special(special), vec![INTEGER; 2], INTEGER)),
    );
    let dots = [(Unsigned, Unsigned), (Unsigned, Signed), (Signed, Signed)].map(|(a, b)| Special::DotNibbles { a, b });
    let permutes = [[Special::PermuteByNibbles, Special::PermuteByBytes]; 8].concat();
    let floats = [Float::ALL.map(Special::FloatDifference), [Special::ToFloat; 3]].concat();
    let (on_gpus, word) = (
        [
            &dots[..],
            &[Op::Add, Op::Sub, Op::Mul, Op::UMin, Op::SMax].map(Special::Halfwords),
            &permutes,
            &floats.repeat(4),
        ]
        .concat(),
        WordType::scalar(32),
    );
    all.extend(on_gpus.into_iter().map(|special| (Code::Special(special), vec![word; special.arity()], word)));
    all
}

/// Random bytes, or small elements, or extreme ones.
fn word(kind: WordType, element: u32, random: &mut ChaCha8Rng) -> Vec<u8> {
    let style = random.random_range(0..3);
    let byte = |index: u32| match style {
        0 => random.random(),
        1 => random.random_range(1..8) * u8::from(index.is_multiple_of(element / 8)),
        _ => *[0x00, 0x7F, 0x80, 0xFF].choose(random).unwrap(),
    };
    (0..kind.bytes()).map(byte).collect()
}

/// Whether the gates give this result for these operands. `None` stands for poison.
fn gates_give(code: &Code, operands: &[Vec<u8>], kind: WordType, expected: Option<&[u8]>) -> bool {
    let circuit = Circuit::new();
    let bits =
        |bytes: &[u8]| -> Vec<bool> { (0..8 * bytes.len()).map(|bit| bytes[bit / 8] >> (bit % 8) & 1 == 1).collect() };
    let words: Vec<Bits> = operands.iter().map(|bytes| circuit.junk(8 * bytes.len() as u32)).collect();
    let x: Vec<&[Bit]> = words.iter().map(Vec::as_slice).collect();
    let is_undefined = match *code {
        Code::Each { op, element } => {
            circuit.any((0..kind.bits / element).map(|index| circuit.is_undefined(op, &at(&x, element, index))))
        }
        _ => Bit::ZERO,
    };
    let expected_bits = bits(expected.unwrap_or_default()).into_iter().map(|is_set| Bit::new(0, is_set));
    let result = circuit.encode(code, &x, kind).into_iter().zip(expected_bits);
    let goal = result.chain([(is_undefined, Bit::new(0, expected.is_none()))]).collect();

    let (slice, origins) = Cutter::default().cut(&circuit.gates.borrow(), &goal, 0);
    let (values, gates) = (bits(&operands.concat()), Vec::from_iter(0..slice.gates.len()));
    let mut columns = vec![Column::default(); gates.len()];
    for ((gate, _), origin) in slice.inputs().zip(origins) {
        columns[gate] = Column::all(values.get(origin - 1) == Some(&true));
    }
    slice.simulate(&gates, &mut columns, &mut vec![Vec::new(); gates.len()]);
    slice.first_failure(&columns).is_none()
}

#[test]
fn gates_and_the_evaluator_agree_on_every_operation() {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    for (code, kinds, kind) in operations(&mut random) {
        for _ in 0..8 {
            let element = if let Code::Each { element, .. } = code { element } else { 8 };
            let mut operands: Vec<Vec<u8>> = kinds.iter().map(|&kind| word(kind, element, &mut random)).collect();
            // Other indices give any value.
            match code {
                Code::Special(Special::Lookup(_)) => operands[0].iter_mut().for_each(|index| *index %= 16),
                Code::Special(Special::PermuteByBytes) => operands[2].fill_with(|| random.random_range(0..15)),
                Code::Special(Special::ToFloat) => {
                    operands[0] = i32::from(random.random::<i16>() >> random.random_range(0..16)).to_le_bytes().to_vec()
                }
                Code::Special(Special::FloatDifference(format)) => {
                    let exponent = (format.bias() + random.random_range(0..12)) << format.fraction_bits();
                    for (operand, at) in
                        [0, 1].into_iter().flat_map(|operand| [(operand, 0), (operand, 32 - format.width())])
                    {
                        let fraction = random.random::<u64>() >> random.random_range(64 - format.fraction_bits()..64);
                        write_bits(&mut operands[operand], at, format.width(), exponent | fraction);
                    }
                }
                Code::Pick { .. } => operands[0] = random.random_range(0..8_u64).to_le_bytes().to_vec(),
                _ => {}
            }
            let expected = code.evaluate(&operands.iter().map(Vec::as_slice).collect::<Vec<_>>(), kind);
            assert!(gates_give(&code, &operands, kind, expected.as_deref()), "{code:?} of {operands:02x?}");
        }
    }
}

/// A step of the kinds that the simplifier rewrites, on recent words and on constants such as recipes use.
fn random_step<'g>(words: &[Word<'g>], random: &mut ChaCha8Rng) -> Vec<(Code, Vec<Word<'g>>)> {
    let (first, kind) = (words[0], words[0].kind);
    let element = if kind.is_vector { *[8, 16, 32].choose(random).unwrap() } else { kind.bits };
    let amount = first.splat(element, random.random_range(0..8));
    let mut any = || match random.random_range(0..8) {
        0 | 1 => first.splat(8, *[0x00, 0x01, 0x03, 0x0F, 0x10, 0x55, 0x80, 0xF0, 0xFF].choose(random).unwrap()),
        2 => first.splat(16, *[0x000F, 0x00FF, 0x0F00, 0x0002].choose(random).unwrap()),
        3 => *words.choose(random).unwrap(),
        _ => *words[words.len().saturating_sub(3)..].choose(random).unwrap(),
    };
    let (a, b, c) = (any(), any(), any());
    let each = |op: Op, second: Word<'g>| (Code::Each { op, element }, vec![a, second]);
    let mut steps = vec![(Code::Blend, vec![a, b, c]), (Code::Select { element }, vec![a, b, c])];
    steps.extend(
        [Code::And, Code::And, Code::And, Code::Or, Code::Or, Code::Xor, Code::Xor].map(|code| (code, vec![a, b])),
    );
    steps.extend([Op::Shl, Op::Shl, Op::LShr, Op::LShr, Op::AShr].map(|op| each(op, amount)));
    steps.extend([Op::Add, Op::Sub, Op::Mul, Op::UMin, Op::SMax, Op::USubSat, Op::Distance].map(|op| each(op, b)));
    steps.push((Code::Compare { predicate: *Predicate::ALL.choose(random).unwrap(), element }, vec![a, b]));
    if kind.is_vector {
        let table = random.random::<[u8; 16]>().map(|entry| entry & [0x0F, 0xF0, 0xFF][a.id.index() % 3]);
        let affine =
            Special::Affine { columns: random.random::<[u8; 8]>().map(|column| column * (column & 1)), offset: 9 };
        let lookup = if a.possible_ones() & 0xF0F0_F0F0_F0F0_F0F0 == 0 { Special::Lookup } else { Special::LookupLow };
        steps.extend([lookup(table), lookup(table), affine, affine].map(|special| (Code::Special(special), vec![a])));
        steps.push((random_shuffle(random), vec![a, b]));
        let signedness = *[Signed, Unsigned].choose(random).unwrap();
        let special = *[
            Special::LookupInBlock,
            Special::LookupJoined { tables: 2 },
            Special::Permute { element, tables: 2 },
            Special::MultiplyHigh,
            Special::MultiplyWide { element, signedness, half: Half::High },
            Special::AddPairs { element, signedness },
            Special::AddNeighbours { element },
        ]
        .choose(random)
        .unwrap();
        steps.push((Code::Special(special), [a, b, c][..special.arity()].to_vec()));
    }
    steps
}

/// A graph on two random inputs, and the value of each of its nodes.
struct Traced<'g> {
    words: Vec<Word<'g>>,
    values: Vec<Vec<u8>>,
}

impl<'g> Traced<'g> {
    fn new(graph: &'g Graph, kind: WordType, random: &mut ChaCha8Rng) -> Traced<'g> {
        Traced {
            words: (0..2).map(|number| graph.add(Code::Input(number), &[], kind)).collect(),
            values: (0..2).map(|_| (0..kind.bytes()).map(|_| random.random()).collect()).collect(),
        }
    }

    /// Adds a step, and checks whatever the simplifier makes of it.
    fn add(&mut self, code: Code, operands: &[Word<'g>]) -> Word<'g> {
        let (Word { graph, kind, .. }, values) = (self.words[0], &mut self.values);
        let made = graph.add(code.clone(), operands, kind);
        for node in &graph.nodes()[values.len()..] {
            let x: Vec<&[u8]> = node.operands.iter().map(|id| values[id.index()].as_slice()).collect();
            values.push(node.code.evaluate(&x, kind).expect("it is defined"));
        }
        let x: Vec<&[u8]> = operands.iter().map(|word| values[word.id.index()].as_slice()).collect();
        let (actual, ids) = (&values[made.id.index()], operands.iter().map(|word| word.id).collect::<Vec<_>>());
        assert_eq!(Some(actual), code.evaluate(&x, kind).as_ref(), "{code:?} of {ids:?} in {:#?}", graph.nodes());
        let is_foreseen = |part: &[u8]| u64::from_le_bytes(part.try_into().unwrap()) & !made.possible_ones() == 0;
        assert!(actual.chunks(8).all(is_foreseen), "the known bits of {:?} in {:#?}", made.id, graph.nodes());
        self.words.push(made);
        made
    }
}

/// `verify` sees each recipe on plain inputs. In the pass, the simplifier also looks from one recipe into those before.
#[test]
fn simplified_graphs_compute_what_was_asked_for() {
    let (mut random, targets) = (ChaCha8Rng::seed_from_u64(1), Target::representatives());
    for round in 0..3000 {
        let (graph, kind) =
            (Graph::new(targets[round % targets.len()].1), [WordType::vector(128), INTEGER][round % 4 / 3]);
        let mut traced = Traced::new(&graph, kind, &mut random);
        for _ in 0..24 {
            let (code, operands) = random_step(&traced.words, &mut random).choose(&mut random).unwrap().clone();
            traced.add(code, &operands);
        }
    }
}

/// Random steps seldom make a chain as long as the one from a flip to its table.
#[test]
fn a_lookup_of_flipped_bits_keeps_its_value() {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    for _ in 0..1000 {
        let graph = Graph::new(Target::representatives()[1].1);
        let mut traced = Traced::new(&graph, WordType::vector(128), &mut random);
        let (input, element) = (traced.words[0], *[8, 16].choose(&mut random).unwrap());
        let flip = input.splat(element, *[0xFFFF, 0x8888, 0x0F35].choose(&mut random).unwrap());
        let mut word = traced.add(Code::Xor, &[input, flip]);
        for _ in 0..random.random_range(0..3) {
            let op = *[Op::Shl, Op::LShr, Op::AShr].choose(&mut random).unwrap();
            word = match random.random_bool(0.5) {
                true => traced.add(Code::Each { op, element }, &[word, word.splat(element, random.random_range(0..8))]),
                false => traced.add(random_shuffle(&mut random), &[word, *[word, input].choose(&mut random).unwrap()]),
            };
        }
        let index = traced.add(Code::And, &[word, word.splat(8, 0x0F)]);
        traced.add(Code::Special(Special::Lookup(random.random())), &[index]);
    }
}

fn random_shuffle(random: &mut ChaCha8Rng) -> Code {
    Code::Shuffle { element: 8, mask: (0..16).map(|_| random.random_range(0..32)).collect() }
}

//! The solver merges only what is equal: on random circuits, it agrees with plain evaluation.

use std::time::{Duration, Instant};

use rand::{Rng, SeedableRng, seq::IndexedRandom};
use rand_chacha::ChaCha8Rng;

use super::{Doubt, Obligation, Rigour, Solver, diagram};
use crate::{
    lane::{
        Op,
        Signedness::{Signed, Unsigned},
    },
    prove::terms::{Input, Terms},
    verify::{
        Prover,
        circuit::{Bit, Bits, Circuit, Column, Cutter, constant, resized},
    },
};

const LIMIT: Duration = Duration::from_secs(60);

fn word(terms: &Terms, parameter: usize, width: i64) -> Bits {
    (0..width).map(|position| terms.input(Input { parameter, position })).collect()
}

/// Words of 16 bits, made from earlier ones as lowered code makes them: whole, in fields, and regrouped.
fn random_words(circuit: &Circuit, inputs: &[Bits], seed: u64) -> Vec<Bits> {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let mut words = inputs.to_vec();
    for _ in 0..24 {
        let [a, b, c] = [(); 3].map(|()| words.choose(&mut random).unwrap().clone());
        let (cut, reading) = (random.random_range(1..16), *[Signed, Unsigned].choose(&mut random).unwrap());
        let op = *[Op::Add, Op::Add, Op::Sub, Op::Mul, Op::UMax, Op::SMin, Op::Xor].choose(&mut random).unwrap();
        let apply = |a: &[Bit], b: &[Bit]| circuit.apply(op, &[a, b]);
        let small = constant(*[1, 3, 8, 0x0101, 0x1111, 0x8080, 0xFFF8].choose(&mut random).unwrap(), 16);
        match random.random_range(0..8) {
            0 => words.push(resized(&a[..cut], 16, reading)),
            1 => words.push(resized(&a[cut..], 16, reading)),
            2 => words.push([&a[..cut], &b[..16 - cut]].concat()),
            3 => words.push(circuit.apply(Op::And, &[&a, &constant(0x0F0F << (cut % 5), 16)])),
            4 => words.push(apply(&a, &small)),
            5 => words.push(resized(&apply(&a[..cut], &b[..cut]), 16, reading)),
            _ => words.extend([apply(&apply(&a, &b), &c), apply(&a, &apply(&c, &b))]),
        }
    }
    words
}

#[test]
fn reduced_gates_have_the_values_of_the_circuit() {
    let prover = Prover::idle(LIMIT);
    for seed in 0..60 {
        let terms = Terms::new(vec![false; 4]);
        let widen = |(index, bits): (usize, &Bits)| resized(bits, 16, if index == 0 { Signed } else { Unsigned });
        let inputs: Vec<Bits> =
            [4, 4, 7, 12].into_iter().enumerate().map(|(index, width)| word(&terms, index, width)).collect();
        let words = random_words(&terms.circuit, &inputs.iter().enumerate().map(widen).collect::<Vec<_>>(), seed);
        let mut solver = Solver::new(&terms, &prover, Instant::now() + LIMIT);
        let mut reduce = |words: &[Bits]| {
            words.iter().map(|word| word.iter().map(|&bit| solver.reduce(bit)).collect()).collect::<Vec<Bits>>()
        };
        let (inputs, words) = (reduce(&inputs), reduce(&words));

        // Fresh cases, since the solver's own samples are what suggested its merges.
        let (mut random, mut columns) = (ChaCha8Rng::seed_from_u64(seed), solver.graph.samples.clone());
        inputs.iter().flatten().for_each(|bit| {
            columns[bit.gate()] =
                Column([0, 1, 2, 3].map(|part| (0..=part).fold(0, |bits, _| bits | random.random::<u64>())))
        });
        for (index, gate) in solver.graph.gates.iter().enumerate() {
            columns[index] = super::graph::simulate(&columns, gate).unwrap_or(columns[index]);
        }
        for case in (0..Column::CASES).step_by(8) {
            let value = |word: &Bits| {
                word.iter().map(|&bit| Bit::from(super::graph::read(&columns, bit).at(case))).collect::<Bits>()
            };
            let known: Vec<Bits> = inputs.iter().map(value).collect();
            let expected =
                random_words(&Circuit::new(), &known.iter().enumerate().map(widen).collect::<Vec<_>>(), seed);
            assert_eq!(words.iter().map(value).collect::<Vec<_>>(), expected, "seed {seed}, case {case}");
        }
    }
}

/// The doubt about whether two words are equal.
fn doubt(terms: &Terms, actual: Bits, expected: Bits) -> Option<Doubt> {
    let prover = Prover::idle(LIMIT);
    let mut solver = Solver::new(terms, &prover, Instant::now() + LIMIT);
    solver
        .check(&[], &[&Obligation { when: Bit::ONE, actual, expected }], Rigour::Proof)
        .unwrap()
        .map(|(_, doubt)| doubt)
}

/// Sums of `(q - 8) * y` in 32 bits, and of `q * y` less `8 * y` in `width` bits.
fn zero_point_sums(terms: &Terms, lanes: usize, width: u32) -> (Bits, Bits) {
    let circuit = &terms.circuit;
    let sum = |width: u32, weight: &dyn Fn(&[Bit]) -> Bits| {
        let product = |lane: usize| {
            let (q, y) = (word(terms, 2 * lane, 4), word(terms, 2 * lane + 1, 8));
            circuit.mul(&weight(&resized(&q, width, Unsigned)), &resized(&y, width, Signed))
        };
        circuit.reduce(Op::Add, &(0..lanes).map(product).collect::<Vec<_>>())
    };
    let apart = circuit.sub(&sum(width, &|q| q.to_vec()), &sum(width, &|_| constant(8, width)));
    (resized(&apart, 32, Signed), sum(32, &|q| circuit.sub(q, &constant(8, 32))))
}

#[test]
fn a_sum_may_wrap_on_the_way_if_its_end_fits() {
    let terms = Terms::new(vec![false; 64]);
    let (actual, expected) = zero_point_sums(&terms, 31, 16);
    assert!(doubt(&terms, actual, expected).is_none());
}

#[test]
fn algebra_does_not_accept_a_sum_that_overflows_for_one_input() {
    // Only 32 products of -8 and -128 reach 32768.
    let (terms, prover) = (Terms::new(vec![false; 64]), Prover::idle(LIMIT));
    let (actual, expected) = zero_point_sums(&terms, 32, 16);
    let mut solver = Solver::new(&terms, &prover, Instant::now() + LIMIT);
    let [actual, expected] =
        [actual, expected].map(|word| word.iter().map(|&bit| solver.reduce(bit)).collect::<Bits>());
    assert_ne!(actual, expected);
    assert!(solver.sums.are_equal(&mut solver.graph, &mut solver.slices, &actual[..16], &expected[..16]));
    assert!(!solver.sums.are_equal(&mut solver.graph, &mut solver.slices, &actual, &expected));
}

#[test]
fn a_difference_on_one_input_of_many_is_found() {
    let terms = Terms::new(vec![false; 2]);
    let (circuit, a, b) = (&terms.circuit, word(&terms, 0, 32), word(&terms, 1, 32));
    let is_rare = !circuit.any(circuit.apply(Op::Xor, &[&[&a[..], &b].concat(), &constant(0x1234_5678_9ABC_DEF0, 64)]));
    let sum = circuit.add(&a, &b);
    assert!(matches!(doubt(&terms, circuit.select(is_rare, &a, &sum), sum), Some(Doubt::Fails(_))));
}

#[test]
fn a_diagram_finds_just_the_cases_that_differ() {
    let (circuit, mut random) = (Circuit::new(), ChaCha8Rng::seed_from_u64(1));
    let mut bits = circuit.junk(8);
    for _ in 0..300 {
        let [a, b] = [(); 2].map(|()| Bit::new(bits.choose(&mut random).unwrap().gate(), random.random()));
        bits.push(if random.random_bool(0.7) { circuit.and(a, b) } else { circuit.xor(a, b) });
    }
    let mut outcomes = [0, 0];
    for &bit in &bits {
        let (slice, _) = Cutter::default().cut(&circuit.gates.borrow(), &vec![(bit, Bit::ZERO)], 0);
        let fails = |column: &dyn Fn(u32, usize) -> Column| {
            let (gates, mut columns) =
                (Vec::from_iter(0..slice.gates.len()), vec![Column::default(); slice.gates.len()]);
            (0..).zip(slice.inputs()).for_each(|(place, (gate, _))| columns[gate] = column(place, gate));
            slice.simulate(&gates, &mut columns, &mut []);
            slice.first_failure(&columns).is_some()
        };
        let decided = diagram::decide(&slice, usize::MAX).unwrap();
        outcomes[usize::from(decided.is_ok())] += 1;
        match decided {
            Ok(()) => assert!(!fails(&|place, _| Column::counting(0, place))),
            Err(set) => assert!(fails(&|_, gate| Column::all(set.contains(&gate)))),
        }
    }
    assert!(outcomes[0] > 0 && outcomes[1] > 0, "{outcomes:?}");
}

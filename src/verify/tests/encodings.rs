//! Each operation is stated three times: for the evaluator, as gates and for Z3. These tests hold them to each other.

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::prover;
use crate::{
    lane::{Op, ones},
    verify::{
        prover::{Answer, Logic, Query},
        smt,
    },
};

#[test]
fn z3_and_the_evaluator_agree_on_every_operation() {
    let (prover, mut random) = (prover().unwrap(), ChaCha8Rng::seed_from_u64(1));
    for (op, width) in Op::all().flat_map(|op| [1, 2, 3, 5, 8, 33, 64].map(|width| (op, width))) {
        let mut value = || match random.random_range(0..6) {
            0 => [0, u64::MAX, 1 << (width - 1)][random.random_range(0..3)],
            1 | 2 => random.random_range(0..=width.into()),
            _ => random.random(),
        };
        let agrees = |_| {
            let x: Vec<u64> = (0..op.arity()).map(|index| value() & ones(op.operand_width(index, width))).collect();
            let terms: Vec<_> =
                (0..x.len()).map(|index| smt::number(x[index], op.operand_width(index, width))).collect();
            let (defined, result) = (smt::defined(op, width, &terms), smt::apply(op, width, &terms));
            match op.evaluate(width, &x) {
                Some(expected) => format!("{defined} (= {result} {}) ", smt::number(expected, op.result_width(width))),
                None => format!("(not {defined}) "),
            }
        };
        let formula = format!("(not (and {}))", (0..24).map(agrees).collect::<String>());
        assert_eq!(
            prover.ask(&Query { logic: Logic::Bits, variables: Vec::new(), formula }).unwrap(),
            Answer::Proved,
            "{op} i{width}"
        );
    }
}

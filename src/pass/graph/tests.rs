//! The check of the rules finds each kind of wrong expression, and the rules pass it on random graphs.

use proptest::{prelude::*, sample::Index, test_runner::RngSeed};

use super::{Expr, LaneGraph, NodeId};
use crate::{
    lane::{
        Op, Predicate, Shape,
        Signedness::{Signed, Unsigned},
    },
    recipe::{Form, Job, Table, Term},
    target::Target,
};

const NIBBLES: Shape = Shape::new(32, 4);

fn graph_for(cpu: &str) -> LaneGraph {
    LaneGraph::new(Target::representatives().into_iter().find(|(name, _)| *name == cpu).unwrap().1)
}

fn load(graph: &mut LaneGraph, shape: Shape) -> NodeId {
    let source = graph.nodes.len() as u32;
    graph.plain(Expr::Source { source, form: Form::natural(shape), in_memory: true }, shape)
}

/// What the check says once `expr` is planted in a node.
fn fault(mut graph: LaneGraph, node: NodeId, expr: Expr) -> String {
    assert!(graph.check().is_ok());
    graph.nodes[node.index()].add(expr);
    graph.nodes[node.index()].credit("planted");
    graph.check().expect_err("the fault goes unnoticed").to_string()
}

/// `b < 4 ? 1 << b : 15`, and `b`.
fn guarded_shift(graph: &mut LaneGraph) -> (NodeId, NodeId) {
    let amounts = load(graph, NIBBLES);
    let [one, all] = [1, 15].map(|lane| graph.constant(NIBBLES, [lane]));
    let is_small = graph.with_constant(Op::Compare(Predicate::Ult), amounts, 4);
    let bit = graph.lanewise(Op::Shl, &[one, amounts]);
    (graph.lanewise(Op::Select, &[is_small, bit, all]), amounts)
}

#[test]
fn a_table_takes_no_poison_from_the_arm_that_a_select_discards() {
    let mut graph = graph_for("x86-64-v3");
    let (result, amounts) = guarded_shift(&mut graph);
    let entries = [1, 2, 4, 8].into_iter().chain([15; 12]).collect();
    assert!(graph[result].exprs.contains(&Expr::job(Job::Lookup(Table::Constant(entries)), &[amounts])));
}

#[test]
fn one_wrong_entry_of_a_table_is_found() {
    let mut graph = graph_for("x86-64-v3");
    let (result, amounts) = guarded_shift(&mut graph);
    let entries = [1, 2, 4, 8].into_iter().chain([15; 11]).chain([0]).collect();
    let message = fault(graph, result, Expr::job(Job::Lookup(Table::Constant(entries)), &[amounts]));
    assert!(message.contains("rule `planted`, is 0, not 15") && message.contains("load #0  ; 15"), "{message}");
}

#[test]
fn a_poison_lane_outside_the_range_is_found() {
    let mut graph = graph_for("x86-64-v3");
    let (amounts, one) = (load(&mut graph, NIBBLES), graph.constant(NIBBLES, [1]));
    let bit = graph.exactly(Job::Lanes(Op::Shl), &[one, amounts], NIBBLES);
    let unmasked = graph.plain(Expr::job(Job::Lanes(Op::Shl), &[amounts, amounts]), NIBBLES);
    let low = graph.with_constant(Op::And, unmasked, 0);
    let result = graph.exactly(Job::Lanes(Op::And), &[bit, low], NIBBLES);
    // This is zero wherever it is defined.
    let expr = Expr::job(Job::Lanes(Op::LShr), &[low, amounts]);
    assert!(fault(graph, result, expr).contains("outside the range"));
}

#[test]
fn a_poison_entry_stays_in_the_range_of_what_is_made_from_it() {
    let mut graph = graph_for("x86-64-v3");
    let amounts = load(&mut graph, NIBBLES);
    let shifted = graph.lanewise(Op::Shl, &[amounts, amounts]);
    let small = graph.with_constant(Op::And, shifted, 2);
    graph.resize(small, 32, Signed);
    assert!(graph.check().is_ok());
}

#[test]
fn a_sum_that_is_wrong_only_for_negative_lanes_is_found() {
    let mut graph = graph_for("x86-64-v3");
    let nibbles = load(&mut graph, NIBBLES);
    let sum = graph.sum(nibbles, Signed, 32, Shape::new(4, 32));
    assert!(fault(graph, sum, Expr::job(Job::Sum(Term::Lane(Unsigned)), &[nibbles])).contains("adds up to"));
}

#[test]
fn a_pair_of_products_that_wraps_only_at_the_extremes_is_found() {
    let mut graph = graph_for("x86-64-v3");
    let [a, b] = [0; 2].map(|_| load(&mut graph, Shape::new(32, 8)));
    let pairs = graph.exactly(Job::Dot(Signed, Signed), &[a, b], Shape::new(16, 16));
    let [wide_a, wide_b] = [a, b].map(|factor| graph.resize(factor, 32, Signed));
    let products = graph.lanewise(Op::Mul, &[wide_a, wide_b]);
    let sum = graph.sum(products, Signed, 32, Shape::scalar(32));
    assert!(fault(graph, sum, Expr::job(Job::Sum(Term::Lane(Signed)), &[pairs])).contains("adds up to"));
}

/// Adds one operation on the last node and on some earlier one.
fn grow(graph: &mut LaneGraph, nodes: &[NodeId], (kind, other, number): (Index, Index, u64)) -> NodeId {
    let ops: Vec<Op> = Op::all().filter(|op| op.arity() < 3 && !op.is_division() && op.result_width(2) == 2).collect();
    let (last, op) = (nodes[nodes.len() - 1], ops[number as usize % ops.len()]);
    let (Shape { lanes, width }, reading) = (graph[last].shape, if number >> 8 & 1 == 1 { Signed } else { Unsigned });
    let other = graph.resize(*other.get(nodes), width, reading);
    match kind.index(8) {
        0 => graph.resize(last, [2, 4, 8, 16, 32][number as usize % 5], reading),
        1 | 2 => graph.lanewise(op, &[last, other][..op.arity()]),
        3 if op.arity() == 2 => graph.with_constant(op, last, (number >> 16) % 7),
        4 => {
            let predicate = Predicate::ALL[number as usize % 10];
            let (mask, constant) = (
                graph.lanewise(Op::Compare(predicate), &[last, other]),
                graph.constant(graph[last].shape, [number >> 60]),
            );
            graph.lanewise(Op::Select, &[mask, last, if number >> 9 & 1 == 1 { other } else { constant }])
        }
        5 => {
            let step = 1 << (number % 4);
            graph
                .shuffle(&[last], &(0..lanes).map(|at| Some(at * step % lanes + at * step / lanes)).collect::<Vec<_>>())
        }
        6 => {
            let index = graph.resize(last, 1 + number as u32 % Table::MOST_INDEX_BITS, Unsigned);
            graph.look_up(&(0..64).map(|at| number.rotate_left(at)).collect::<Vec<_>>(), index, width.max(2))
        }
        _ => graph.lanewise(Op::Mul, &[last, other]),
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 300, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn every_rule_holds_on_random_graphs(
        cpu in prop::sample::select(vec!["x86-64", "x86-64-v3", "znver4", "neoverse-n1", "riscv64"]),
        widths in prop::collection::vec(prop::sample::select(vec![2, 2, 4, 4, 6, 8]), 1..3),
        steps in prop::collection::vec(any::<(Index, Index, u64)>(), 1..7),
    ) {
        let mut graph = graph_for(cpu);
        let mut nodes: Vec<NodeId> = widths.into_iter().map(|width| load(&mut graph, Shape::new(32, width))).collect();
        for step in steps {
            nodes.push(grow(&mut graph, &nodes, step));
        }
        let terms = graph.resize(nodes[nodes.len() - 1], 32, Signed);
        graph.reduce(Op::Add, terms);
        if let Err(fault) = graph.check() {
            prop_assert!(false, "{fault}");
        }
    }
}

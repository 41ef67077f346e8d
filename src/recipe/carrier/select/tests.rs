//! Each fusion is made where the target has it, and keeps the value.

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::{
    lane::Predicate,
    recipe::carrier::{Code, Graph, Node, Word, WordType},
    target::Target,
};

fn graph_for(cpu: &str) -> Graph {
    Graph::new(Target::representatives().into_iter().find(|&(name, _)| name == cpu).unwrap().1)
}

fn read(graph: &Graph, source: u32, bytes: u32, kind: WordType) -> Word<'_> {
    graph.add(Code::Read { source, offset: 0, bytes }, &[], kind)
}

fn evaluate(nodes: &[Node], sources: &[[u8; 32]]) -> Vec<Vec<u8>> {
    let mut values: Vec<Vec<u8>> = Vec::new();
    for Node { code, operands, kind } in nodes {
        let operands: Vec<&[u8]> = operands.iter().map(|id| values[id.index()].as_slice()).collect();
        values.push(match *code {
            Code::Read { source, bytes, .. } => {
                (0..kind.bytes()).map(|at| if at < bytes { sources[source as usize][at as usize] } else { 0 }).collect()
            }
            _ => code.evaluate(&operands, *kind).unwrap(),
        });
    }
    values
}

/// The names of the operations that are selected for `word`, which are checked to compute it.
#[track_caller]
fn selected(word: Word) -> Vec<String> {
    let (nodes, roots) = word.graph.select(&[word.id], &|_| true).renumbered();
    let mut random = ChaCha8Rng::seed_from_u64(1);
    for _ in 0..50 {
        let sources: [[u8; 32]; 3] = random.random();
        assert_eq!(
            evaluate(&nodes, &sources)[roots[0].index()],
            evaluate(&word.graph.nodes(), &sources)[word.id.index()]
        );
    }
    let computes = |node: &&Node| !matches!(node.code, Code::Constant(_) | Code::Read { .. });
    nodes.iter().filter(computes).map(|node| node.code.to_string()).collect()
}

#[test]
fn words_fuse_only_where_the_target_has_the_instruction() {
    let cases = [
        ("x86-64-v3", &["and-not"][..], &["rotate.5"][..]),
        ("riscv64", &["xor", "and"], &["shl.64", "lshr.64", "or"]),
    ];
    for (cpu, and_not, rotation) in cases {
        let graph = graph_for(cpu);
        let [a, b] = [0, 1].map(|source| read(&graph, source, 8, WordType::scalar(64)));
        assert_eq!(selected(!a & b), and_not);
        assert_eq!(selected(a & !b), and_not);
        assert_eq!(selected(a << 5 | a >> 59), rotation);
        assert_eq!(selected(a << 5 | b >> 59).len(), 3);
        assert_eq!(selected(a << 5 | a >> 58).len(), 3);
    }
}

#[test]
fn loads_extend_and_repeat() {
    let (graph, wide) = (graph_for("x86-64-v3"), WordType::vector(256));
    let (byte, block) = (read(&graph, 0, 1, WordType::scalar(32)), read(&graph, 1, 16, WordType::vector(128)));
    assert_eq!(selected((byte << 24).shift_right_signed(24)), ["sext-byte"]);
    assert_eq!(selected((byte << 25).shift_right_signed(25)).len(), 2);
    assert_eq!(selected(byte.broadcast(8, wide)), ["repeat.8"]);
    assert_eq!(selected(byte.broadcast(16, wide)), ["broadcast.16"]);
    assert_eq!(selected(block.repeated(wide)), ["repeat.128"]);
    assert_eq!(selected(block.settled().repeated(wide)), ["opaque", "shuffle.8"]);
    assert_eq!(graph.cost(&[block.repeated(wide).id]), graph.cost(&[block.id]));

    let in_register = graph.select(&[block.repeated(wide).id], &|_| false);
    assert!(in_register.cost() > graph.cost(&[block.id]));
}

#[test]
fn a_selection_prints_its_prices() {
    let graph = graph_for("aarch64");
    let [a, b] = [0, 1].map(|source| read(&graph, source, 16, WordType::vector(128)));
    let word = a.compare(Predicate::Ult, b).blend(a, b & b.splat(8, 0x0F));
    assert_eq!(selected(word), ["icmp.ult.8", "and", "select.8"]);
    let expected = "\
block 0:
  t0: v128 = read s0[0..16]                       ; 0.40 load
  t1: v128 = read s1[0..16]                       ; 0.40 load
  t2: v128 = icmp.ult.8 t0, t1                    ; 1.00 simple
  t3: v128 = and t1, 0x0f..                       ; 1.00 simple
  t4: v128 = select.8 t2, t0, t3                  ; 1.05 bitselect
results t4; cost 3.85
";
    assert_eq!(graph.select(&[word.id], &|_| true).to_string(), expected);
}

//! Runs every expression of every node, and holds the rules to their word.
//!
//! The invariant: each expression gives the original's lanes wherever those are not poison, and stays in the node's
//! range everywhere. A poison lane has real bits in a carrier, and the planner may take them from any expression. So
//! each trial gives an undefined result random bits, and passes on those of an expression that is chosen at random.

use std::fmt;

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Expr, LaneGraph, Node, NodeId};
use crate::{
    lane::{Shape, Signedness, ones},
    recipe::{
        Form, Job,
        carrier::{read_bits, write_bits},
        meaning::{Lane, Numbers},
    },
};

/// Where one lane of each input has no more bits than this together, the trials give them all their values.
const MOST_ENUMERATED_BITS: u32 = 8;
/// About how many lanes to compute in the other trials, and the fewest and the most of those.
const SAMPLED_LANES: usize = 100_000;
const SAMPLED_TRIALS: (usize, usize) = (6, 48);

type Lanes = Vec<Lane<Numbers>>;

/// An expression that broke the invariant, and the values that show it.
pub struct Fault(String);

impl fmt::Display for Fault {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

/// How a trial chooses its inputs.
#[derive(Clone, Copy)]
enum Inputs {
    /// Lane by lane, the inputs are the digits of a count from here.
    Counted(u64),
    /// Each input has one edge value in all its lanes, which gives sums their extremes.
    Extreme,
    Edges,
    Random,
}

struct Trial<'a> {
    graph: &'a LaneGraph,
    random: &'a mut ChaCha8Rng,
    inputs: Inputs,
    /// How many bits of the count the inputs so far have taken.
    counted_bits: u32,
    /// The bytes of each source that is read in its natural form, which several shapes may share.
    sources: FxHashMap<u32, Vec<u8>>,
    /// Each node's lanes as a carrier would have them, and with their poison if they have any.
    values: Vec<(Lanes, Option<Lanes>)>,
}

impl LaneGraph {
    pub fn check(&self) -> Result<(), Fault> {
        let is_input = |node: &&Node| matches!(node.original(), Expr::Source { .. } | Expr::Phi(_));
        let input_bits: u32 = self.nodes.iter().filter(is_input).map(|node| node.shape.width).sum();
        let fewest_lanes = self.nodes.iter().filter(is_input).map(|node| node.shape.lanes.max(1)).min().unwrap_or(1);
        let counts = if input_bits <= MOST_ENUMERATED_BITS { 0..1 << input_bits } else { 0..0 };

        let work: usize = self.nodes.iter().map(|node| node.exprs.len() * node.shape.lanes.max(1) as usize).sum();
        let sampled = (SAMPLED_LANES / work.max(1)).clamp(SAMPLED_TRIALS.0, SAMPLED_TRIALS.1);
        let samples = [Inputs::Extreme, Inputs::Edges, Inputs::Random].into_iter().cycle().take(sampled);

        let random = &mut ChaCha8Rng::seed_from_u64(0);
        counts.step_by(fewest_lanes as usize).map(Inputs::Counted).chain(samples).try_for_each(|inputs| {
            let (sources, values) = Default::default();
            let mut trial = Trial { graph: self, random, inputs, counted_bits: 0, sources, values };
            (0..self.nodes.len() as u32).try_for_each(|id| trial.run(NodeId(id)))
        })
    }
}

fn defined(lanes: impl IntoIterator<Item = u64>, width: u32) -> Lanes {
    lanes.into_iter().map(|lane| Lane::of(Some(lane), width)).collect()
}

fn evaluate(job: &Job, operands: &[&[Lane<Numbers>]], shape: Shape) -> Lanes {
    (0..shape.lanes.max(1) as usize).map(|lane| job.meaning(&Numbers, operands, shape, lane)).collect()
}

impl Trial<'_> {
    fn run(&mut self, id: NodeId) -> Result<(), Fault> {
        let node = &self.graph[id];
        let mut results: SmallVec<[Lanes; 4]> = SmallVec::new();
        let mut poison = None;
        for (index, expr) in node.exprs.iter().enumerate() {
            let (lanes, own_poison) = match (expr, results.first()) {
                // A node's sources are the same data, read in other forms.
                (Expr::Source { .. }, Some(first)) => (first.clone(), None),
                _ => self.lanes(node, expr, index == 0),
            };
            poison = poison.or(own_poison.filter(|_| index == 0));
            let original = results.first().unwrap_or(&lanes);
            if let Some((lane, problem)) = self.flaw(node, expr, &lanes, original, poison.as_ref()) {
                return Err(self.fault(id, index, lane, &problem));
            }
            results.push(lanes);
        }
        let chosen = results.swap_remove(self.random.random_range(0..results.len()));
        let with_poison = |poison: Lanes| {
            let is_spoilt = node.total_bits.is_some();
            let lane = |(lane, flag): (&Lane<_>, Lane<Numbers>)| Lane {
                bits: lane.bits,
                is_poison: flag.is_poison || is_spoilt,
            };
            chosen.iter().zip(poison).map(lane).collect()
        };
        let poison = poison.map(with_poison);
        self.values.push((chosen, poison));
        Ok(())
    }

    /// An expression's real bits, and its lanes with their poison, if that is wanted and there is any.
    fn lanes(&mut self, node: &Node, expr: &Expr, wants_poison: bool) -> (Lanes, Option<Lanes>) {
        let (shape, count) = (node.shape, node.shape.lanes.max(1));
        match expr {
            &Expr::Source { source, form, .. } if form == Form::natural(shape) => {
                if !self.sources.contains_key(&source) {
                    let mut bytes = vec![0; shape.bytes() as usize];
                    for (lane, value) in (0..).zip(self.input(node)) {
                        write_bits(&mut bytes, lane * shape.width, shape.width, value);
                    }
                    self.sources.insert(source, bytes);
                }
                let lane = |lane: u32| read_bits(&self.sources[&source], lane * shape.width, shape.width);
                (defined((0..count).map(lane), shape.width), None)
            }
            Expr::Source { .. } | Expr::Phi(_) => (defined(self.input(node), shape.width), None),
            Expr::Constant(lanes) => (defined(lanes.iter().copied().cycle().take(count as usize), shape.width), None),
            Expr::Copy(operand) => self.values[operand.index()].clone(),
            Expr::Frozen(operand) => (self.values[operand.index()].0.clone(), None),
            Expr::Job(job, operands) => {
                let values = || operands.iter().map(|operand| &self.values[operand.index()]);
                let mut lanes = evaluate(job, &values().map(|value| &value.0[..]).collect::<SmallVec<[_; 3]>>(), shape);
                let may_be_poison = values().any(|value| value.1.is_some()) || lanes.iter().any(|lane| lane.is_poison);
                let poison = (wants_poison && may_be_poison).then(|| {
                    let operands = values().map(|(bits, poison)| &poison.as_ref().unwrap_or(bits)[..]);
                    evaluate(job, &operands.collect::<SmallVec<[_; 3]>>(), shape)
                });
                for lane in lanes.iter_mut().filter(|lane| lane.is_poison) {
                    *lane = Lane::of(Some(self.random.random()), shape.width);
                }
                (lanes, poison.filter(|lanes| lanes.iter().any(|lane| lane.is_poison)))
            }
        }
    }

    /// Lanes in the range of a node that the graph does not compute.
    fn input(&mut self, node: &Node) -> Vec<u64> {
        let (Shape { lanes, width }, size) = (node.shape, node.range.size() as u64);
        let edges = [0, 1, size / 2, size / 2 + 1, size - size.min(1), size];
        let (extreme, first_bit) = (edges[[0, 2, 3, 5][self.random.random_range(0..4)]], self.counted_bits);
        self.counted_bits += width;
        let mut offset = |lane: u32| match self.inputs {
            Inputs::Counted(start) => (start + u64::from(lane)) >> first_bit & ones(width),
            Inputs::Extreme => extreme,
            Inputs::Edges => edges[self.random.random_range(0..edges.len())],
            Inputs::Random => self.random.random_range(0..=size),
        };
        (0..lanes.max(1))
            .map(|lane| node.range.some_value().wrapping_add(offset(lane).min(size)) & ones(width))
            .collect()
    }

    /// The first lane at which an expression's `lanes` break the invariant, and how.
    fn flaw(
        &self,
        node: &Node,
        expr: &Expr,
        lanes: &Lanes,
        original: &Lanes,
        poison: Option<&Lanes>,
    ) -> Option<(usize, String)> {
        let width = node.shape.width;
        if let Some(bits) = node.total_bits {
            let total =
                |lanes: &Lanes| lanes.iter().map(|lane| lane.bits.value).fold(0, u64::wrapping_add) & ones(bits);
            let (actual, expected) = (total(lanes), total(original));
            return (poison.is_none() && actual != expected)
                .then(|| (0, format!("adds up to {actual}, not {expected}")));
        }
        lanes.iter().zip(original).enumerate().find_map(|(index, (lane, expected))| {
            let (actual, expected) = (lane.bits.value, expected.bits.value);
            let breaks_promise = |reading: Signedness, from: NodeId| {
                let whole = self.values[from.index()].0[index].bits;
                reading.read(whole.value, whole.width) != reading.read(actual, width)
            };
            let problem = match expr {
                _ if actual != expected && poison.is_none_or(|lanes| !lanes[index].is_poison) => {
                    format!("is {actual}, not {expected}")
                }
                _ if !node.range.holds(actual, width) => format!("is {actual}, which is outside the range"),
                Expr::Job(Job::Truncate { fits: Some(reading) }, from) if breaks_promise(*reading, from[0]) => {
                    "does not fit".to_owned()
                }
                _ => return None,
            };
            Some((index, problem))
        })
    }

    /// Shows the node, and the same lane of all that it comes from.
    fn fault(&self, id: NodeId, expr: usize, lane: usize, problem: &str) -> Fault {
        let (graph, rule) = (self.graph, self.graph[id].rule_of(expr));
        let culprit =
            rule.map_or("the original expression".to_owned(), |rule| format!("the expression from rule `{rule}`"));
        let mut text = format!("lane {lane} of {id}, by {culprit}, {problem}\n");
        let is_needed = graph.needed_by([id]);
        for (other, (lanes, _)) in (0..).map(NodeId).zip(&self.values).filter(|(other, _)| is_needed[other.index()]) {
            let value = lanes.get(lane).unwrap_or(&lanes[0]).bits.value;
            text += &format!("{} = {}  ; {value}\n", graph.heading(other), graph[other].original());
        }
        Fault(format!("{text}{} = {}", graph.heading(id), graph[id].exprs[expr]))
    }
}

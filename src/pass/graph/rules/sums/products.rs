//! The normal form of a sum: a list of products of single lanes.
//!
//! Sums are linear and have no order. So `s * sum(p.lo) + t * sum(p.hi)`, `sum(p.even + p.odd)` and `sum(w * s * a)` all
//! expand to such a list, and shuffles, extensions and the order of the factors leave no trace in it.

use smallvec::{SmallVec, smallvec};

use crate::{
    lane::{
        Op,
        Signedness::{self, Signed, Unsigned},
    },
    pass::graph::{Expr, LaneGraph, NodeId, range::contains},
    recipe::{Job, Term},
};

/// How many nodes' lanes one expansion may visit, and how deep. Bounds keep the time linear.
const MOST_STEPS: usize = 1 << 15;
const MOST_DEPTH: u32 = 64;
/// A weight, an activation and two scales.
const MOST_FACTORS: usize = 4;

/// A vector, and how its lanes are read as numbers.
pub type Numbers = (NodeId, Signedness);

#[derive(Clone, Copy)]
pub struct Factor {
    pub vector: Numbers,
    pub lane: u32,
}

#[derive(Clone)]
pub struct Product {
    /// It wraps, as the sum does.
    pub coefficient: u64,
    /// In the order of their nodes.
    pub factors: SmallVec<[Factor; 3]>,
}

pub struct Expansion<'a> {
    graph: &'a LaneGraph,
    /// How many low bits of the sum count.
    bits: u32,
    steps: usize,
    /// Whether it has looked through a shuffle.
    pub has_shuffles: bool,
}

type Products = SmallVec<[Product; 1]>;

impl Expansion<'_> {
    pub fn new(graph: &LaneGraph, bits: u32) -> Expansion<'_> {
        Expansion { graph, bits, steps: 0, has_shuffles: false }
    }

    /// The products that add up to these lanes. `None` if they are too many, or a lane is poison.
    pub fn lanes(&mut self, vector: Numbers, lanes: impl IntoIterator<Item = u32>) -> Option<Vec<Product>> {
        let mut products = Vec::new();
        for lane in lanes {
            products.extend(self.lane(vector, lane, false, 0)?.into_iter().filter(|product| product.coefficient != 0));
        }
        products.iter_mut().for_each(|product| product.factors.sort_by_key(|factor| factor.vector.0));
        Some(products)
    }

    fn lane(&mut self, (id, reading): Numbers, lane: u32, is_factor: bool, depth: u32) -> Option<Products> {
        self.steps += 1;
        if self.steps > MOST_STEPS || depth > MOST_DEPTH {
            return None;
        }
        let (graph, width) = (self.graph, self.graph[id].shape.width);
        // A lane that has all the bits which count may be read either way, and so may one without its top bit.
        let (may_wrap, is_natural) = (width >= self.bits, graph.bounds(id, Signed).0 >= 0);
        let reading = if is_natural {
            Unsigned
        } else if may_wrap {
            Signed
        } else {
            reading
        };
        let whole = |lane: u32| {
            Some(smallvec![Product { coefficient: 1, factors: smallvec![Factor { vector: (id, reading), lane }] }])
        };
        if let Expr::Constant(lanes) = graph[id].original() {
            let coefficient = reading.read(lanes[lane as usize % lanes.len()], width) as u64;
            return Some(smallvec![Product { coefficient, factors: SmallVec::new() }]);
        }
        if let (Expr::Job(Job::Sum(Term::Lane(terms)), x), Some(bits)) = (graph[id].original(), graph[id].total_bits)
            && graph[id].shape.is_scalar()
            && bits >= self.bits
        {
            // A sum that was put in a lane, as LLVM's vectorizer does to scale several at once.
            let lanes = (0..graph[x[0]].shape.lanes).map(|lane| self.lane((x[0], *terms), lane, false, depth + 1));
            return Some(lanes.collect::<Option<Vec<_>>>()?.into_iter().flatten().collect());
        }
        let is_product = |(job, _): &(&Job, _)| **job == Job::Lanes(Op::Mul);
        let job = match graph.jobs(id).next().filter(|_| graph[id].original().as_job().is_some()) {
            // The choice of a sign is a product. As a factor it may be a weight, which is best left whole.
            Some((Job::Lanes(Op::Select), _)) if !is_factor => graph.jobs(id).find(is_product),
            original => original,
        };
        let Some((job, x)) = job else { return whole(lane) };
        match *job {
            Job::Splat => match graph[x[0]].original() {
                &Expr::Job(Job::Extract(lane), ref from) => self.lane((from[0], reading), lane, is_factor, depth + 1),
                _ => whole(0),
            },
            Job::Insert(at) if at != lane && graph[x[1]].total_bits.is_some() => {
                self.lane((x[0], reading), lane, is_factor, depth + 1)
            }
            Job::Insert(_) if graph[x[1]].total_bits.is_some_and(|bits| bits >= self.bits) => {
                self.lane((x[1], reading), 0, is_factor, depth + 1)
            }
            Job::Extend(from) if may_wrap || is_natural || from == reading => {
                self.lane((x[0], from), lane, is_factor, depth + 1)
            }
            Job::Truncate { .. } if may_wrap || graph.fits(x[0], width, reading) => {
                self.lane((x[0], reading), lane, is_factor, depth + 1)
            }
            Job::Shuffle(ref mask) => {
                let (from, lanes) = (mask[lane as usize]?, graph[x[0]].shape.lanes);
                self.has_shuffles = true;
                self.lane((x[(from / lanes) as usize], reading), from % lanes, is_factor, depth + 1)
            }
            // A factor that fits a byte, such as a weight less its zero point, is what the instructions take.
            Job::Lanes(Op::Add | Op::Sub) if is_factor && graph[id].range.size() <= 255 => whole(lane),
            Job::Lanes(op @ (Op::Add | Op::Sub | Op::Mul | Op::Shl))
                if op != Op::Shl || graph[x[1]].as_splat().is_some_and(|amount| amount < width.into()) =>
            {
                let is_exact = |operands: &Signedness| {
                    may_wrap
                        || graph
                            .lanewise_bounds(op, x, *operands)
                            .is_some_and(|bounds| contains(reading.limits(width), bounds))
                };
                match [reading, Unsigned, Signed].into_iter().find(is_exact) {
                    Some(operands) => {
                        self.arithmetic(op, [(x[0], operands), (x[1], operands)], lane, is_factor, depth + 1)
                    }
                    None => whole(lane),
                }
            }
            _ => whole(lane),
        }
    }

    fn arithmetic(&mut self, op: Op, [a, b]: [Numbers; 2], lane: u32, is_factor: bool, depth: u32) -> Option<Products> {
        let scaled = |products: Products, by: u64| {
            products
                .into_iter()
                .map(move |product| Product { coefficient: product.coefficient.wrapping_mul(by), ..product })
        };
        let is_factor = is_factor || op == Op::Mul;
        let left = self.lane(a, lane, is_factor, depth)?;
        if op == Op::Shl {
            return Some(scaled(left, 1 << self.graph[b.0].as_splat()?).collect());
        }
        let right = self.lane(b, lane, is_factor, depth)?;
        if op != Op::Mul {
            return Some(left.into_iter().chain(scaled(right, if op == Op::Sub { u64::MAX } else { 1 })).collect());
        }
        self.steps += left.len() * right.len();
        let times = |(one, other): (&Product, &Product)| {
            let factors: SmallVec<_> = one.factors.iter().chain(&other.factors).copied().collect();
            let coefficient = one.coefficient.wrapping_mul(other.coefficient);
            (factors.len() <= MOST_FACTORS && self.steps <= MOST_STEPS).then_some(Product { coefficient, factors })
        };
        left.iter().flat_map(|one| right.iter().map(move |other| (one, other))).map(times).collect()
    }
}

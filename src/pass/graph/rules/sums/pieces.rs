//! Gathers the products of single lanes into vectors again: weights, activations, and a scale for each group of lanes.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::products::{Numbers, Product};
use crate::{
    lane::{
        Op, Shape,
        Signedness::{Signed, Unsigned},
        ones,
    },
    pass::graph::{LaneGraph, NodeId, range::contains},
    recipe::Job,
};

/// Sums of products are made in lanes of this width.
pub const SUM_BITS: u32 = 32;

/// The sum over all lanes of the product of `data` and the scale of the lane's group.
#[derive(Clone)]
pub struct Piece {
    /// One vector or more, of one lane count.
    pub data: SmallVec<[Numbers; 2]>,
    /// A lane of [`SUM_BITS`] for each group. Groups are of equal size, which is at least two.
    pub scales: Option<NodeId>,
    pub is_negative: bool,
}

/// The products that take their factors from the same vectors, in the order in which each kind first occurs.
pub fn by_vectors(products: Vec<Product>) -> Vec<Vec<Product>> {
    let (mut kinds, mut positions) = (Vec::<Vec<Product>>::new(), BTreeMap::new());
    for product in products {
        let key: SmallVec<[_; 3]> =
            product.factors.iter().map(|factor| (factor.vector.0, factor.vector.1 == Signed)).collect();
        let position = *positions.entry(key).or_insert(kinds.len());
        kinds.resize_with(kinds.len().max(position + 1), Vec::new);
        kinds[position].push(product);
    }
    kinds
}

/// The largest power of two such that each aligned run of that many values has just one.
fn run_length<T: PartialEq>(values: &[T]) -> usize {
    let changes = (1..values.len()).filter(|&at| values[at] != values[at - 1]);
    1 << changes.fold(values.len(), |bits, at| bits | at).trailing_zeros()
}

impl LaneGraph {
    /// Sorts like products so that the factor which is dearest to shuffle is in order: the activations.
    pub(super) fn sort_products(&self, products: &mut [Product]) {
        let rank = |&column: &usize| {
            let lanes: FxHashSet<u32> = products.iter().map(|product| product.factors[column].lane).collect();
            (lanes.len(), self[products[0].factors[column].vector.0].range.size())
        };
        if let Some(column) = (0..products[0].factors.len()).max_by_key(rank) {
            products.sort_by_key(|product| product.factors[column].lane);
        }
    }

    /// The vectors for some like products, in their order. A scale is the same for at most `longest_group` of them.
    pub(super) fn piece(&mut self, products: &[Product], longest_group: usize) -> Piece {
        let coefficients: Vec<u64> = products.iter().map(|product| product.coefficient & ones(SUM_BITS)).collect();
        let is_negative = coefficients.iter().all(|&coefficient| coefficient == ones(SUM_BITS));
        let column = |column: usize| {
            (products[0].factors[column].vector, products.iter().map(|product| product.factors[column].lane).collect())
        };
        let mut columns: Vec<(Numbers, Vec<u32>)> = (0..products[0].factors.len()).map(column).collect();
        if !is_negative && coefficients.iter().any(|&coefficient| coefficient != 1) || columns.is_empty() {
            let run = run_length(&coefficients);
            let values = coefficients.iter().step_by(run).map(|&value| if is_negative { 1 } else { value });
            let constant = self.constant(Shape::new((products.len() / run) as u32, SUM_BITS), values);
            columns.push(((constant, Signed), (0..products.len()).map(|at| (at / run) as u32).collect()));
        }

        // The factors that vary most are the data, even if none varies from lane to lane.
        columns.sort_by_key(|(_, lanes)| run_length(lanes));
        let count = columns.iter().filter(|(_, lanes)| run_length(lanes).min(longest_group) == 1).count().max(1);
        let (data, scales) = columns.split_at(count);
        let group = scales.first().map_or(1, |(_, lanes)| run_length(lanes).min(longest_group));
        let scale = |graph: &mut LaneGraph, ((vector, reading), lanes): &(Numbers, Vec<u32>)| {
            let groups = graph.view(*vector, lanes.iter().copied().step_by(group).collect());
            graph.resize(groups, SUM_BITS, *reading)
        };
        let scales: Vec<NodeId> = scales.iter().map(|column| scale(self, column)).collect();
        Piece {
            data: data.iter().map(|((vector, reading), lanes)| (self.view(*vector, lanes.clone()), *reading)).collect(),
            scales: scales.into_iter().reduce(|product, next| self.lanewise(Op::Mul, &[product, next])),
            is_negative,
        }
    }

    /// Some lanes of a vector. Those of a splat are a new splat, which is made where the first one is.
    pub(super) fn view(&mut self, vector: NodeId, lanes: Vec<u32>) -> NodeId {
        let shape = Shape { lanes: lanes.len() as u32, ..self[vector].shape };
        match self[vector].original().as_job() {
            Some((Job::Splat, &[scalar])) => {
                self.at(self[vector].point, |graph| graph.apply(Job::Splat, &[scalar], shape))
            }
            Some((&Job::Extend(reading), &[narrower])) => {
                let narrower = self.view(narrower, lanes);
                self.resize(narrower, shape.width, reading)
            }
            _ => self.lanes_of(vector, lanes),
        }
    }

    /// A factor in lanes of `width` bits, if it fits them.
    pub(super) fn factor_in(&mut self, (vector, reading): Numbers, width: u32) -> Option<Numbers> {
        let bounds = self.bounds(vector, reading);
        let fits = [Unsigned, Signed].into_iter().find(|fits| contains(fits.limits(width), bounds))?;
        Some((self.at(self[vector].point, |graph| graph.resize(vector, width, reading)), fits))
    }

    /// Joins pairs of like pieces until they fill the target's vectors.
    pub(super) fn filled(&mut self, pieces: Vec<Piece>) -> Vec<Piece> {
        let mut done: Vec<Piece> = Vec::new();
        for mut piece in pieces {
            while let Some((index, joined)) =
                (0..done.len()).rev().take(4).find_map(|at| Some((at, self.join(&done[at], &piece)?)))
            {
                done.remove(index);
                piece = joined;
            }
            done.push(piece);
        }
        done
    }

    fn join(&mut self, first: &Piece, second: &Piece) -> Option<Piece> {
        let likeness = |piece: &Piece| {
            (
                self[piece.data[0].0].shape.lanes,
                piece.data.len(),
                piece.scales.map(|id| self[id].shape),
                piece.is_negative,
            )
        };
        let (lanes, factors, ..) = likeness(first);
        if likeness(first) != likeness(second) || factors != 2 || 16 * lanes > self.target.vector_bits? {
            return None;
        }
        let ([a, b], [c, d]) = (self.byte_factors(first)?, self.byte_factors(second)?);
        let mut join = |one: Numbers, other: Numbers| {
            let bounds = [one, other].map(|(vector, reading)| self.bounds(vector, reading));
            let fits =
                [Unsigned, Signed].into_iter().find(|fits| bounds.iter().all(|&b| contains(fits.limits(8), b)))?;
            Some((self.concatenated(one.0, other.0), fits))
        };
        let data = [join(a, c)?, join(b, d)?].into();
        Some(Piece {
            data,
            scales: first.scales.zip(second.scales).map(|(one, other)| self.concatenated(one, other)),
            ..*first
        })
    }

    /// Unlike [`LaneGraph::joined`], this finds that two halves of a vector are the vector.
    fn concatenated(&mut self, first: NodeId, second: NodeId) -> NodeId {
        self.shuffle(&[first, second], &(0..2 * self[first].shape.lanes).map(Some).collect::<Vec<_>>())
    }
}

//! Vectors whose lanes are sums. They share one tree of additions, where each alone would need a whole reduction.
//!
//! ```text
//! [a a a a] [b b b b] [c c c c] [d d d d]   =>   [a a b b] [c c d d]   =>   [a b c d]
//! ```

use std::{iter::successors, mem::take};

use super::{
    pieces::{Piece, SUM_BITS, by_vectors},
    products::{Expansion, Product},
};
use crate::{
    lane::{Op, Shape, Signedness::Signed},
    pass::graph::{Expr, LaneGraph, Node, NodeId},
    recipe::{Job, Term},
};

/// The words of a 128-bit block, within which x86 shuffles most cheaply.
const BLOCK: u32 = 4;
const MOST_TOTALS: u32 = 32;
const MOST_KINDS: usize = 8;

impl LaneGraph {
    /// A chain of inserts that fills a vector with sums.
    pub(in super::super) fn share_additions(&mut self, node: &mut Node, job: &Job, operands: &[NodeId]) {
        let Shape { lanes, width } = node.shape;
        let (&Job::Insert(last), SUM_BITS, 2..=MOST_TOTALS, Some(_)) = (job, width, lanes, self.target.vector_bits)
        else {
            return;
        };
        let earlier = |&(_, x): &(u32, &[NodeId])| match self[x[0]].original().as_job()? {
            (&Job::Insert(lane), x) => Some((lane, x)),
            _ => None,
        };
        let mut inserts: Vec<_> = successors(Some((last, operands)), earlier).take(lanes as usize).collect();
        inserts.sort_by_key(|&(lane, _)| lane);
        let summed = |(expected, &(lane, x)): (u32, &(u32, &[NodeId]))| match self[x[1]].original().as_job()? {
            (&Job::Sum(Term::Lane(reading)), &[vector])
                if lane == expected && self[x[1]].total_bits == Some(SUM_BITS) =>
            {
                Some((vector, reading))
            }
            _ => None,
        };
        let vectors: Option<Vec<_>> = (0..).zip(&inserts).map(summed).collect();
        let Some(vectors) = vectors.filter(|vectors| vectors.len() == lanes as usize) else { return };

        let mut expansion = Expansion::new(self, SUM_BITS);
        let groups: Option<Vec<Vec<Product>>> =
            vectors.iter().map(|&vector| expansion.lanes(vector, 0..self[vector.0].shape.lanes)).collect();

        // A short vector may itself add up parts of longer ones, and those are what is multiplied.
        let terms = vectors.iter().map(|&(vector, _)| self[vector].shape.lanes);
        let products = groups.iter().flatten().map(|group| group.len() as u32);
        let shape = self.partials_for(terms.chain(products).max().unwrap_or_default());
        let partials: Vec<NodeId> =
            vectors.iter().map(|&(vector, reading)| self.sum(vector, reading, SUM_BITS, shape)).collect();
        let all = self.joined(&partials);
        node.add(Expr::Copy(self.totals(all, shape.lanes, lanes)));
        if let Some(groups) = groups {
            self.add_group_sums(node, groups);
        }
    }

    /// Additions of a vector's lanes to each other, such as `p.even + p.odd`.
    pub(in super::super) fn find_group_sums(&mut self, node: &mut Node, job: &Job, operands: &[NodeId]) {
        let shrinks = |&operand: &NodeId| matches!(self[operand].original(), Expr::Job(Job::Shuffle(_), from) if self[from[0]].shape.lanes > node.shape.lanes);
        let Shape { lanes, width } = node.shape;
        if *job != Job::Lanes(Op::Add) || !matches!(width, 16 | SUM_BITS) || !operands.iter().any(shrinks) {
            return;
        }
        let mut expansion = Expansion::new(self, width);
        let group = |lane: u32| {
            Some(
                [expansion.lanes((operands[0], Signed), [lane])?, expansion.lanes((operands[1], Signed), [lane])?]
                    .concat(),
            )
        };
        if let Some(groups) = (0..lanes).map(group).collect() {
            self.add_group_sums(node, groups);
        }
    }

    /// An expression for a node each of whose lanes adds up one group of products. Each kind of them is summed apart.
    fn add_group_sums(&mut self, node: &mut Node, groups: Vec<Vec<Product>>) {
        let mut kinds: Vec<Vec<Vec<Product>>> = groups.into_iter().map(by_vectors).collect();
        let count = kinds[0].len();
        if count > MOST_KINDS || kinds.iter().any(|group| group.len() != count) || !self.target.adds_in_parts() {
            return;
        }
        let sums = (0..count)
            .map(|kind| self.group_sums(kinds.iter_mut().map(|group| take(&mut group[kind])).collect(), node.shape));
        let sums: Vec<NodeId> = sums.collect::<Option<_>>().unwrap_or_default();
        if let Some(total) =
            sums.into_iter().reduce(|total, next| self.exactly(Job::Lanes(Op::Add), &[total, next], node.shape))
        {
            node.add(Expr::Copy(total));
        }
    }

    /// The sum of each group of like products, if they are all of one size.
    fn group_sums(&mut self, mut groups: Vec<Vec<Product>>, result: Shape) -> Option<NodeId> {
        let size = groups[0].len();
        if size < 2 || !size.is_power_of_two() || groups.iter().any(|group| group.len() != size) {
            return None;
        }
        groups.iter_mut().for_each(|group| self.sort_products(group));
        let vectors = |group: &Vec<Product>| group[0].factors.iter().map(|factor| factor.vector).collect::<Vec<_>>();
        let runs: Vec<Vec<Product>> =
            groups.chunk_by(|one, other| vectors(one) == vectors(other)).map(<[_]>::concat).collect();
        let pieces: Vec<Piece> = runs.iter().map(|run| self.piece(run, size)).collect();
        let is_whole =
            |piece: &Piece| piece.scales.is_none_or(|scales| self[scales].shape.lanes as usize * size == runs[0].len());
        let is_alike = |piece: &Piece| piece.scales.is_some() == pieces[0].scales.is_some() && !piece.is_negative;
        if runs.iter().any(|run| run.len() != runs[0].len())
            || !pieces.iter().all(|piece| is_whole(piece) && is_alike(piece))
        {
            return None;
        }

        let (size, Shape { lanes, width }) = (size as u32, result);
        let in_halfwords: Option<Vec<NodeId>> = pieces.iter().map(|piece| self.pair_sums(piece)).collect();
        let in_words: Option<Vec<NodeId>> = pieces.iter().map(|piece| self.word_sums(piece, size)).collect();
        let scales: Option<Vec<NodeId>> = pieces.iter().map(|piece| piece.scales).collect();
        let mut equals = Vec::new();
        for parts in [in_halfwords, in_words].into_iter().flatten() {
            let shape = self[parts[0]].shape;
            if parts.iter().any(|&part| self[part].shape != shape) {
                continue;
            }
            let (all, per_total) = (self.joined(&parts), shape.lanes * parts.len() as u32 / lanes);
            let totals =
                if per_total == 1 { self.exact_shuffle(&[all], 0..lanes) } else { self.totals(all, per_total, lanes) };
            let mut totals = self.resize(totals, width, Signed);
            if let Some(scales) = &scales {
                let scales = self.joined(scales);
                let scales = self.lanes_of(scales, 0..lanes);
                let scales = self.low(scales, width);
                totals = self.lanewise(Op::Mul, &[totals, scales]);
            }
            equals.push(Expr::Copy(totals));
        }
        (!equals.is_empty()).then(|| self.any_of(equals, result))
    }

    /// The totals, in words, of the first `count` runs of `run` signed lanes. Halfwords are added while they fit.
    fn totals(&mut self, mut sums: NodeId, run: u32, count: u32) -> NodeId {
        let size = self[sums].shape.bits() / SUM_BITS;
        let word = size.next_power_of_two().min(self.target.vector_bits.unwrap_or_default() / SUM_BITS).max(BLOCK);
        let mut run = run * self[sums].shape.width / SUM_BITS;
        // For each word of the vector, the total that it belongs to.
        let mut owners: Vec<u32> = (0..size).map(|at| at / run).collect();
        let mut steps_in_blocks = run.min(BLOCK).ilog2();
        while run > 1 {
            let size = owners.len() as u32;
            // The first of each two words to add, and how far the second is from it.
            let (firsts, distance): (Vec<u32>, u32) = if run > word {
                ((0..size / 2).map(|at| at / word * 2 * word + at % word).collect(), word)
            } else if steps_in_blocks > 0 {
                steps_in_blocks -= 1;
                let words = size.div_ceil(word);
                let first = |at: u32| {
                    (at / word * 2 + at % BLOCK / 2).min(words - 1) * word + at % word / BLOCK * BLOCK + at % 2 * 2
                };
                ((0..words.div_ceil(2) * word).map(|at| first(at).min(size - 2)).collect(), 1)
            } else {
                ((0..size / 2).map(|at| at / BLOCK * 2 * BLOCK + at % BLOCK).collect(), BLOCK)
            };
            sums = self.add_words(sums, &firsts, distance);
            (owners, run) = (firsts.iter().map(|&first| owners[first as usize]).collect(), run / 2);
        }
        if self[sums].shape.width < SUM_BITS {
            sums = self.widened_pairs(sums);
        }
        let position =
            |total: u32| owners.iter().position(|&owner| owner == total).expect("each total has a word") as u32;
        self.exact_shuffle(&[sums], (0..count).map(position))
    }

    fn add_words(&mut self, mut sums: NodeId, firsts: &[u32], distance: u32) -> NodeId {
        if self[sums].shape.width < SUM_BITS && !self.fits(sums, 15, Signed) {
            sums = self.widened_pairs(sums);
        }
        self.expect_uses(sums, 2);
        let per_word = SUM_BITS / self[sums].shape.width;
        let terms = [0, distance].map(|offset| {
            self.exact_shuffle(
                &[sums],
                firsts.iter().flat_map(|first| (0..per_word).map(move |at| (first + offset) * per_word + at)),
            )
        });
        self.exactly(Job::Lanes(Op::Add), &terms, self[terms[0]].shape)
    }
}

//! Reductions, and adding up a vector without making it: from narrow lanes, tables, factors and distances.
//!
//! ```text
//! %p = mul <32 x i32> (zext %w), (sext %a)              %pairs = dot.us %w, %a            ; pmaddubsw
//! %q = mul %p, (shufflevector %scales, <0, 0, ...>)  => %t = sum.mul %pairs, %scales      ; pmaddwd
//! %t = call @llvm.vector.reduce.add(%q)
//! ```

mod dots;
mod pieces;
mod products;
mod scales;
mod terms;
mod totals;
mod words;

use crate::{
    lane::{
        Op, Shape,
        Signedness::{self, Signed, Unsigned},
    },
    pass::graph::{Expr, LaneGraph, Node, NodeId, build::as_logic, range},
    recipe::{Job, Term},
};
use pieces::{Piece, SUM_BITS};
use products::Expansion;

/// The normal form of a sum is dropped if it has more pieces than this.
const MOST_PIECES: usize = 64;

impl LaneGraph {
    /// All lanes combined by `op`, in the low bits of a scalar.
    pub fn reduce(&mut self, op: Op, vector: NodeId) -> NodeId {
        let width = self[vector].shape.width;
        match if width == 1 { as_logic(op) } else { op } {
            Op::Add => self.sum(vector, Unsigned, width, Shape::scalar(width.next_power_of_two().max(32))),
            op => self.plain(Expr::job(Job::Reduce(op), &[vector]), Shape::scalar(width)),
        }
    }

    /// The sum of the lanes read this way, of which the low `bits` count. `result` is a scalar, or partial sums.
    pub fn sum(&mut self, vector: NodeId, signedness: Signedness, bits: u32, result: Shape) -> NodeId {
        let mut node = self.direct_sum(vector, signedness, bits, result);
        if let Some(equal) = self.by_normal_form((vector, signedness), bits, result) {
            node.add(equal);
            node.credit("normal-form");
        }
        self.push(node)
    }

    /// The shape of partial sums that takes the products of this many bytes with no shuffle.
    fn partials_for(&self, lanes: u32) -> Shape {
        if self.target.has_word_dots() {
            return Shape::new(1, SUM_BITS);
        }
        let bits = (8 * lanes).next_power_of_two().clamp(128, self.target.vector_bits.unwrap_or(128));
        Shape::new(bits / SUM_BITS, SUM_BITS)
    }

    fn by_normal_form(&mut self, vector: products::Numbers, bits: u32, result: Shape) -> Option<Expr> {
        if result.width != SUM_BITS || !self.target.adds_in_parts() {
            return None;
        }
        let mut expansion = Expansion::new(self, bits);
        let products = expansion.lanes(vector, 0..self[vector.0].shape.lanes)?;
        let has_more_to_it = expansion.has_shuffles || products.iter().any(|product| product.factors.len() > 1);
        let mut kinds = pieces::by_vectors(products);
        if !has_more_to_it && kinds.len() == 1 || kinds.len() > MOST_PIECES {
            return None;
        }
        kinds.iter_mut().for_each(|like| self.sort_products(like));
        // Parts of one vector go side by side and in order, where they can be joined again.
        kinds.sort_by_key(|like| {
            let varies = |column: &usize| like[0].factors[*column].lane != like[like.len() - 1].factors[*column].lane;
            (0..like[0].factors.len())
                .filter(varies)
                .map(|at| (like[0].factors[at].vector.0, like[0].factors[at].lane))
                .max()
        });
        let pieces = kinds.iter().map(|like| self.piece(like, like.len())).collect();
        let pieces = self.filled(pieces);

        let longest = pieces.iter().map(|piece| self[piece.data[0].0].shape.lanes).max()?;
        let partials = if result.is_scalar() { self.partials_for(longest) } else { result };
        let apart: Vec<_> =
            pieces.iter().map(|piece| (self.sum_of_piece(piece, bits, partials), piece.is_negative)).collect();
        let mut totals = vec![self.signed_total(&apart)];
        totals.extend(self.added_in_halfwords(&pieces, &apart, bits).map(|parts| self.signed_total(&parts)));

        let mut total = self.sum_node(Expr::Copy(totals[0]), bits, partials);
        totals.into_iter().for_each(|equal| total.add(Expr::Copy(equal)));
        total.credit("normal-form");
        let total = self.push(total);
        Some(if result.is_scalar() { Expr::job(Job::Sum(Term::Lane(Unsigned)), &[total]) } else { Expr::Copy(total) })
    }

    fn signed_total(&mut self, parts: &[(NodeId, bool)]) -> NodeId {
        let shape = self[parts[0].0].shape;
        let zero = self.constant(shape, [0]);
        let mut parts = parts.to_vec();
        parts.sort_by_key(|&(_, is_negative)| is_negative);
        parts.into_iter().fold(zero, |total, (part, is_negative)| match is_negative {
            false if total == zero => part,
            _ => self.exactly(Job::Lanes(if is_negative { Op::Sub } else { Op::Add }), &[total, part], shape),
        })
    }

    /// Pieces without scales share the instruction that widens their sums, as long as those fit halfwords.
    fn added_in_halfwords(
        &mut self,
        pieces: &[Piece],
        apart: &[(NodeId, bool)],
        bits: u32,
    ) -> Option<Vec<(NodeId, bool)>> {
        let (mut parts, mut halfwords) = (Vec::new(), Vec::<NodeId>::new());
        for (piece, &part) in pieces.iter().zip(apart) {
            let is_plain = piece.scales.is_none() && !piece.is_negative && piece.data.len() == 2;
            let Some(pairs) = is_plain.then(|| self.pair_sums(piece)).flatten() else {
                parts.push(part);
                continue;
            };
            let has_room = |&sum: &NodeId| {
                let bounds = || self.lanewise_bounds(Op::Add, &[sum, pairs], Signed);
                self[sum].shape == self[pairs].shape
                    && bounds().is_some_and(|bounds| range::contains(Signed.limits(16), bounds))
            };
            let sum = halfwords.pop_if(|sum| has_room(sum));
            halfwords
                .push(sum.map_or(pairs, |sum| self.exactly(Job::Lanes(Op::Add), &[sum, pairs], self[pairs].shape)));
        }
        let partials = self[apart[0].0].shape;
        for sum in halfwords {
            let widened = self.sum_node(Expr::job(Job::Sum(Term::Lane(Signed)), &[sum]), bits, partials);
            parts.push((self.push(widened), false));
        }
        (parts.len() < apart.len()).then_some(parts)
    }

    /// Partial sums of a piece, whatever its sign.
    fn sum_of_piece(&mut self, piece: &Piece, bits: u32, partials: Shape) -> NodeId {
        let lanes = self[piece.data[0].0].shape.lanes;
        let group = piece.scales.map_or(lanes, |scales| lanes / self[scales].shape.lanes);
        let mut node = match piece.scales {
            Some(scales) if group == lanes => {
                let unscaled = self.sum_of_piece(&Piece { scales: None, ..piece.clone() }, bits, partials);
                let scale = self.spread_scales(scales, partials.lanes, SUM_BITS);
                self.sum_node(Expr::job(Job::Lanes(Op::Mul), &[unscaled, scale]), bits, partials)
            }
            _ => {
                let scales = piece.scales.map(|scales| (self.spread_scales(scales, lanes, SUM_BITS), Signed));
                let (first, others) = piece.data.split_first().expect("a piece has data");
                let (product, reading) = others.iter().chain(&scales).fold(*first, |product, &factor| {
                    let factors = [product, factor].map(|(vector, reading)| self.resize(vector, SUM_BITS, reading));
                    (self.lanewise(Op::Mul, &factors), Signed)
                });
                self.direct_sum(product, reading, bits, partials)
            }
        };
        if let Some(pairs) = self.pair_sums(piece) {
            match piece.scales {
                None => node.add(Expr::job(Job::Sum(Term::Lane(Signed)), &[pairs])),
                Some(scales) if self.fits(scales, 16, Signed) => {
                    let scales = self.spread_scales(scales, lanes / 2, 16);
                    node.add(Expr::job(Job::Sum(Term::Product(Signed, Signed)), &[pairs, scales]));
                }
                Some(_) => {}
            }
        }
        if let Some(mut words) = self.word_sums(piece, group) {
            if let Some(scales) = piece.scales {
                let scales = self.spread_scales(scales, self[words].shape.lanes, SUM_BITS);
                words = self.exactly(Job::Lanes(Op::Mul), &[words, scales], self[words].shape);
            }
            node.add(Expr::job(Job::Sum(Term::Lane(Unsigned)), &[words]));
        }
        node.credit("dot");
        self.push(node)
    }

    /// Sums that differ in `bits` are not equal, so this one is never shared.
    fn sum_node(&self, expr: Expr, bits: u32, result: Shape) -> Node {
        let mut node = Node::new(result, expr, self.point, 1);
        node.total_bits = Some(bits);
        node
    }
}

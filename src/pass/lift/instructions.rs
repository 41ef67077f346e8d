//! The nodes that each operation becomes.

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::{
    Lifter,
    accumulate::Member,
    operation::{Operation, Query, natural_shape, shape_of},
    wide::stored_shape,
};
use crate::{
    lane::{Op, Predicate, Shape, Signedness, ones},
    llvm::{Opcode, Value},
    pass::{
        graph::{Expr, NodeId},
        prepare::points::has_room_after,
    },
    recipe::Job,
};

/// The widest elements that most targets shift each by its own amount.
const GROUP_BITS: u32 = 32;

fn shape(vector: Value) -> Shape {
    shape_of(vector.ty()).expect("operations are on vectors that have shapes")
}

/// The ordinary vector, the lane and the extension that a scalar is taken from. InstCombine makes such a scalar of a
/// group's scale, and a sum does better to see all the scales together.
fn extracted_lane(scalar: Value<'_>) -> Option<(Value<'_>, u32, Signedness)> {
    let (lane, signedness) = match scalar.opcode()? {
        Opcode::ZExt => (scalar.operand(0), Signedness::Unsigned),
        Opcode::SExt => (scalar.operand(0), Signedness::Signed),
        _ => (scalar, Signedness::Unsigned),
    };
    let vector = lane.is(Opcode::ExtractElement).then(|| lane.operand(0)).filter(|&vector| has_room_after(vector))?;
    let Shape { lanes, .. } = shape_of(vector.ty()).filter(|shape| matches!(shape.width, 8 | 16 | 32))?;
    Some((vector, lane.operand(1).as_int().filter(|&index| index < lanes.into())? as u32, signedness))
}

impl<'m> Lifter<'m> {
    pub(super) fn lift(&mut self, instruction: Value<'m>) -> NodeId {
        if let Some(&member) = self.members.get(&instruction) {
            return self.accumulate(instruction, member);
        }
        let operand = |index: u32| instruction.operand(index);
        match self.region[&instruction] {
            Operation::Load => self.load_lanes(instruction),
            Operation::Store => self.store(instruction),
            Operation::Phi => self.graph().open_phi(shape(instruction)),
            Operation::Lanes(op) => {
                let lanes = shape(instruction).lanes;
                let input = |value: Value<'m>| match shape_of(value.ty()) {
                    Some(_) => self.input(value),
                    None => self.splat(value, Shape::new(lanes, 1)),
                };
                let operands: SmallVec<[NodeId; 3]> = instruction.operands().take(op.arity()).map(input).collect();
                self.graph().lanewise(op, &operands)
            }
            Operation::Resize(signedness) => {
                let vector = self.input(operand(0));
                self.graph().resize(vector, shape(instruction).width, signedness)
            }
            Operation::Bitcast => match (natural_shape(operand(0).ty()), natural_shape(instruction.ty())) {
                (None, _) => {
                    let stored = self.bits(operand(0), stored_shape(shape(instruction)));
                    self.reshaped(stored, shape(instruction))
                }
                // Its users take the bits of its operand.
                (_, None) => {
                    let vector = self.input(operand(0));
                    self.as_stored(vector)
                }
                (_, Some(to)) => {
                    let vector = self.input(operand(0));
                    self.reshaped(vector, to)
                }
            },
            Operation::Freeze => {
                let vector = self.input(operand(0));
                self.graph().plain(Expr::Frozen(vector), shape(instruction))
            }
            Operation::Extract => self.extract(operand(0), operand(1)),
            Operation::Insert => self.insert(operand(0), operand(1), operand(2)),
            Operation::Shuffle => self.shuffle(instruction),
            Operation::Splat(scalar) => {
                let splat = self.splat(scalar, shape(instruction));
                self.with_known_zeros(splat, scalar, instruction)
            }
            Operation::Reduce(op) => {
                let vector = self.input(operand(0));
                self.graph().reduce(op, vector)
            }
            Operation::Lookup => {
                let (table, indices) = (self.in_llvm_order(operand(0)), self.input(operand(1)));
                self.graph().look_up_in(table, indices)
            }
            Operation::FirstSet => self.first_set(operand(0)),
            Operation::Query(query, mask) => self.query(query, mask),
        }
    }

    pub(super) fn close_phi(&mut self, phi: Value<'m>) {
        let member = self.members.get(&phi).copied();
        // A switch may have several edges from one block, and a phi must have one value for them all.
        let mut by_block = FxHashMap::default();
        let incoming = |(value, block)| {
            *by_block.entry(block).or_insert_with(|| match member {
                Some(member) => self.partials(value, member),
                None => self.node_of(value),
            })
        };
        let (incoming, phi) = (phi.incoming().map(incoming).collect(), self.nodes[&phi]);
        self.graph().close_phi(phi, incoming);
    }

    /// LLVM shrinks a load to the last lane that a shuffle takes. Its bytes may hold more, and then regroup as bytes.
    fn load_lanes(&mut self, load: Value<'m>) -> NodeId {
        let own = shape(load);
        let is_shrunk = matches!(own.width, 1 | 2 | 4)
            && !own.bits().is_multiple_of(8)
            && load.users().all(|user| user.is(Opcode::ShuffleVector));
        if is_shrunk {
            let whole = self.load(load, Shape::new(8 * own.bytes() / own.width, own.width));
            return self.graph().shuffle(&[whole], &(0..own.lanes).map(Some).collect::<Vec<_>>());
        }
        let stored = self.load(load, stored_shape(own));
        self.reshaped(stored, own)
    }

    fn job(&mut self, job: Job, operands: &[NodeId], shape: Shape) -> NodeId {
        self.graph().apply(job, operands, shape)
    }

    /// A scalar in every lane. One that LLVM knows to be small is spread in narrow lanes and extended.
    fn splat(&mut self, scalar: Value<'m>, shape: Shape) -> NodeId {
        if let Some(value) = scalar.as_int() {
            return self.graph().constant(shape, [value]);
        }
        let (width, signedness) = match shape.is_narrow() {
            true => (shape.width, Signedness::Unsigned),
            false => self.significant_bits(scalar, shape.width),
        };
        // Beside the scalar, this may be outside the loop that uses it.
        let point = Some(self.point_after(scalar)).filter(|point| !point.is_hotter_than(self.lifted.graph.point));
        let point = point.unwrap_or(self.lifted.graph.point);
        if let Some((vector, lane, signedness)) = extracted_lane(scalar).filter(|_| !shape.is_narrow()) {
            let (own, vector) = (self::shape(vector), self.node_of(vector));
            let lane = self.lane(lane, own.lanes);
            let repeated = self.graph().at(point, |graph| {
                let lane = graph.apply(Job::Extract(lane), &[vector], Shape::scalar(own.width));
                graph.apply(Job::Splat, &[lane], shape.with_width(own.width))
            });
            return self.graph().resize(repeated, shape.width, signedness);
        }
        let source = self.scalar(scalar, width);
        let narrow = self.graph().at(point, |graph| graph.apply(Job::Splat, &[source], shape.with_width(width)));
        self.graph().resize(narrow, shape.width, signedness)
    }

    /// Gives a splat the range that LLVM knows for its scalar. A frozen poison could lie outside that, so it takes a
    /// mask, which is worth it only where a loop compares with the splat.
    fn with_known_zeros(&mut self, splat: NodeId, scalar: Value<'m>, instruction: Value<'m>) -> NodeId {
        let (Shape { width, .. }, point) = (shape(instruction), self.lifted.graph.point);
        let is_hot_compare = |user: Value<'m>| {
            user.is(Opcode::ICmp) && self.region.contains_key(&user) && self.point_of(user).is_hotter_than(point)
        };
        if shape(instruction).is_narrow() || !instruction.users().any(is_hot_compare) {
            return splat;
        }
        let bits = width - instruction.block().function().module().leading_zeros(scalar);
        // The usual widths have their range already, as they are spread narrow and extended.
        if bits == 0 || bits >= 4 && bits.is_power_of_two() {
            return splat;
        }
        let mask = self.graph().constant(shape(instruction), [ones(bits)]);
        self.graph().lanewise(Op::And, &[splat, mask])
    }

    /// The narrowest of the usual widths that holds a scalar, and how it extends.
    fn significant_bits(&self, scalar: Value<'m>, width: u32) -> (u32, Signedness) {
        let module = self.lifted.anchors[0].block().function().module();
        let (unsigned, signed) = (width - module.leading_zeros(scalar), width + 1 - module.sign_bits(scalar));
        let usual = |bits: u32| bits.next_power_of_two().max(4).min(width);
        if usual(signed) < usual(unsigned) {
            (usual(signed), Signedness::Signed)
        } else {
            (usual(unsigned), Signedness::Unsigned)
        }
    }

    /// A vector with its lanes numbered as LLVM does, for operations that take or give a lane's number at run time.
    fn in_llvm_order(&mut self, vector: Value<'m>) -> NodeId {
        let (node, shape) = (self.input(vector), shape(vector));
        if !self.is_big_endian {
            return node;
        }
        self.job(Job::Shuffle((0..shape.lanes).rev().map(Some).collect()), &[node], shape)
    }

    fn extract(&mut self, vector: Value<'m>, index: Value<'m>) -> NodeId {
        let Shape { lanes, width } = shape(vector);
        match index.as_int() {
            Some(index) => {
                let lane = self.lane(index.min(u64::from(lanes) - 1) as u32, lanes);
                let vector = self.input(vector);
                self.job(Job::Extract(lane), &[vector], Shape::scalar(width))
            }
            None => {
                let operands = [self.in_llvm_order(vector), self.scalar(index, 32)];
                self.job(Job::ExtractAt, &operands, Shape::scalar(width))
            }
        }
    }

    fn insert(&mut self, vector: Value<'m>, scalar: Value<'m>, index: Value<'m>) -> NodeId {
        let (shape, vector) = (shape(vector), self.input(vector));
        if let Some(index) = index.as_int() {
            let lane = self.lane(index.min(u64::from(shape.lanes) - 1) as u32, shape.lanes);
            let scalar = self.own_sum(scalar, shape.width).unwrap_or_else(|| self.scalar(scalar, shape.width));
            return self.job(Job::Insert(lane), &[vector, scalar], shape);
        }
        let lanes = self.splat(scalar, shape);
        // An index past the end makes poison, so its upper bits may be dropped.
        let index = self.scalar(index, if shape.lanes <= 1 << 8 { 8 } else { 16 });
        let by_lane = self.insert_by_lane(vector, lanes, index);
        if !matches!(shape.width, 1 | 2) || !shape.bits().is_multiple_of(GROUP_BITS) {
            return by_lane;
        }
        let by_group = self.insert_by_group(vector, lanes, index);
        self.graph().any_of([by_lane, by_group].map(Expr::Copy), shape)
    }

    /// The node of a scalar that is a sum of the graph's, in this block. It then need not leave the graph to be a lane.
    fn own_sum(&self, scalar: Value<'m>, width: u32) -> Option<NodeId> {
        let is_sum =
            self.region.get(&scalar) == Some(&Operation::Reduce(Op::Add)) && !self.members.contains_key(&scalar);
        let (graph, node) = (&self.lifted.graph, *self.nodes.get(&scalar).filter(|_| is_sum)?);
        (graph[node].shape == Shape::scalar(width) && graph[node].point.place.block == graph.point.place.block)
            .then_some(node)
    }

    /// Each lane compares its own number with the index, and takes that of `others` if they are equal.
    fn insert_by_lane(&mut self, vector: NodeId, others: NodeId, index: NodeId) -> NodeId {
        let shape = self.lifted.graph[vector].shape;
        let numbering = shape.with_width(self.lifted.graph[index].shape.width);
        let numbers: Vec<u64> = (0..shape.lanes).map(|lane| self.lane(lane, shape.lanes).into()).collect();
        let numbers = self.graph().constant(numbering, numbers);
        let index = self.job(Job::Splat, &[index], numbering);
        let is_here = self.graph().lanewise(Op::Compare(Predicate::Eq), &[index, numbers]);
        self.graph().lanewise(Op::Select, &[is_here, others, vector])
    }

    /// Each group of lanes finds how far into it the lane lies, and shifts a mask there.
    fn insert_by_group(&mut self, vector: NodeId, others: NodeId, index: NodeId) -> NodeId {
        let shape = self.lifted.graph[vector].shape;
        let groups = Shape::new(shape.bits() / GROUP_BITS, GROUP_BITS);
        // Big-endian lanes are numbered from the top.
        let (first, width) = (self.lane(0, shape.lanes) * shape.width, u64::from(shape.width));
        let step = if self.is_big_endian { width.wrapping_neg() } else { width };

        let graph = self.graph();
        let starts = (0..groups.lanes).map(|group| first.wrapping_sub(group * GROUP_BITS).into());
        let indices = graph.apply(Job::Splat, &[index], groups.with_width(graph[index].shape.width));
        let (starts, index) = (graph.constant(groups, starts), graph.resize(indices, GROUP_BITS, Signedness::Unsigned));
        let [step, size, field, none] =
            [step, GROUP_BITS.into(), ones(shape.width), 0].map(|lane| graph.constant(groups, [lane]));
        let scaled = graph.lanewise(Op::Mul, &[index, step]);
        let offset = graph.lanewise(Op::Add, &[scaled, starts]);
        let is_here = graph.lanewise(Op::Compare(Predicate::Ult), &[offset, size]);
        let moved = graph.lanewise(Op::Shl, &[field, offset]);
        let mask = graph.lanewise(Op::Select, &[is_here, moved, none]);

        let (mask, changes) = (graph.bitcast(mask, shape), graph.lanewise(Op::Xor, &[vector, others]));
        let change = graph.lanewise(Op::And, &[changes, mask]);
        graph.lanewise(Op::Xor, &[vector, change])
    }

    fn shuffle(&mut self, shuffle: Value<'m>) -> NodeId {
        let (lanes, result) = (shape(shuffle.operand(0)).lanes, shape(shuffle));
        let is_defined = |from: &u32| !shuffle.operand(from / lanes).is_undefined();
        let mut mask: Vec<Option<u32>> =
            shuffle.shuffle_mask().into_iter().map(|from| from.filter(is_defined)).collect();
        if self.is_big_endian {
            mask.reverse();
        }
        let used: SmallVec<[u32; 2]> =
            (0..2).filter(|&side| mask.iter().flatten().any(|from| from / lanes == side)).collect();
        let renumber = |from: u32| (from / lanes - used[0]) * lanes + self.lane(from % lanes, lanes);
        let mask: Vec<Option<u32>> = mask.iter().map(|from| from.map(renumber)).collect();
        let operands: SmallVec<[NodeId; 3]> = used.iter().map(|&side| self.input(shuffle.operand(side))).collect();

        let Some(&first) = mask.iter().flatten().next() else { return self.graph().constant(result, [0]) };
        if mask.iter().flatten().count() > 1 && mask.iter().flatten().all(|&from| from == first) {
            let lane = self.job(Job::Extract(first), &operands, Shape::scalar(result.width));
            return self.job(Job::Splat, &[lane], result);
        }
        self.graph().shuffle(&operands, &mask)
    }

    fn first_set(&mut self, vector: Value<'m>) -> NodeId {
        let mut mask = self.in_llvm_order(vector);
        if shape(vector).width > 1 {
            let zero = self.graph().constant(shape(vector), [0]);
            mask = self.graph().lanewise(Op::Compare(Predicate::Ne), &[mask, zero]);
        }
        self.job(Job::FirstSet, &[mask], Shape::scalar(32))
    }

    fn query(&mut self, query: Query, mask: Value<'m>) -> NodeId {
        let (shape, mut mask) = (shape(mask), self.input(mask));
        if let Query::Any(false) | Query::All(false) = query {
            let ones = self.graph().constant(shape, [1]);
            mask = self.graph().lanewise(Op::Xor, &[mask, ones]);
        }
        match query {
            Query::Count => self.graph().sum(mask, Signedness::Unsigned, 32, Shape::scalar(32)),
            Query::TrailingZeros => self.job(Job::FirstSet, &[mask], Shape::scalar(32)),
            Query::Any(_) => self.graph().reduce(Op::Or, mask),
            Query::All(_) => self.graph().reduce(Op::And, mask),
        }
    }

    fn accumulate(&mut self, value: Value<'m>, member: Member<'m>) -> NodeId {
        match member.total_of.map(|vector| self.input(vector)) {
            Some(vector) if member.op == Op::Add => {
                let bits = value.ty().int_bits().expect("totals are integers");
                self.graph().sum(vector, member.reading, bits, member.partials)
            }
            Some(vector) => vector,
            None if value.is(Opcode::Phi) => self.graph().open_phi(member.partials),
            None => {
                let terms = [0, 1].map(|index| self.partials(value.operand(index), member));
                self.graph().lanewise(member.op, &terms)
            }
        }
    }

    /// A vector that reduces to a scalar, or to the same as another vector does.
    fn partials(&mut self, term: Value<'m>, Member { op, partials: shape, accumulator, .. }: Member<'m>) -> NodeId {
        // Another accumulator's partial results mean something else, so it enters as its total.
        if self.members.get(&term).is_some_and(|member| member.accumulator == accumulator) {
            return self.nodes[&term];
        }
        let point = self.point_after(term);
        if op != Op::Add {
            let scalar = self.scalar(term, shape.width);
            return self.graph().at(point, |graph| graph.apply(Job::Splat, &[scalar], shape));
        }
        if let Some(Shape { width, .. }) = shape_of(term.ty()) {
            let vector = self.node_of(term);
            return self.graph().at(point, |graph| graph.sum(vector, Signedness::Unsigned, width, shape));
        }
        let operands = smallvec![self.graph().constant(shape, [0]), self.scalar(term, shape.width)];
        self.graph().at(point, |graph| graph.plain(Expr::Job(Job::Insert(0), operands), shape))
    }
}

//! Writes a region as scalar IR, beside its old instructions. That is the code that the back end would make of it, less
//! its mistakes: padding is not trusted, and no lane is poison.
//!
//! ```text
//! %v = load <2 x i4>, ptr %p              %bits = load i8, ptr %p
//! %q = udiv <2 x i4> %v, %w        =>     %v0 = trunc %bits                %q0 = udiv i4 %v0, %w0
//!                                         %v1 = trunc (lshr %bits, 4)      %q1 = udiv i4 %v1, %w1
//! ```
//!
//! Logic, inserts and extracts leave packed lanes in the pieces that they came in. The [`Style`] says what those are.

use super::{
    bits::{self, size},
    narrow,
    promoted::Promoted,
    regions::{Region, has_few_lanes},
    style::{Arithmetic, Style},
    values::{Packed, Scalars, shape},
};
use crate::{
    lane::{
        Op,
        Predicate::{Eq, Ne},
        Shape, Signedness,
    },
    llvm::{Builder, Opcode, Predicate, Value},
    pass::{
        lift::{Operation, shape_of},
        prepare::{lanes::alignment_at, points::Points, volatile::inherit},
    },
    target::Target,
};

/// Scalar code that nothing uses yet.
#[derive(Default)]
pub struct Draft<'m> {
    pub stores: Vec<Value<'m>>,
    /// Whether it is yet to be [reordered](super::stream).
    pub streams: bool,
    /// Each old instruction that is used outside the region or gives a scalar, and the value that stands for it.
    pub replacements: Vec<(Value<'m>, Value<'m>)>,
}

struct Scalarizer<'a, 'm> {
    values: Scalars<'a, 'm>,
    target: Target,
    style: Style,
    draft: Draft<'m>,
}

/// Whether [`scalarize`] can write all of a region, in code that is not absurdly long.
pub fn can_scalarize(region: &Region, target: Target) -> bool {
    region.instructions.iter().all(|&(instruction, operation)| {
        let shapes = || instruction.operands().chain([instruction]).filter_map(|value| shape_of(value.ty()));
        let fits_word = shapes().all(|shape| shape.bits() <= target.word_bits);
        let has_few_lanes = shapes().all(|shape| has_few_lanes(shape, target));
        let has_constant_index = || instruction.operands().last().is_some_and(|index| index.as_int().is_some());
        match operation {
            Operation::Extract | Operation::Insert => fits_word || has_few_lanes && has_constant_index(),
            Operation::Load | Operation::Store | Operation::Bitcast | Operation::Query(..) => true,
            Operation::Lanes(op) => has_few_lanes || op.is_bitwise(),
            Operation::Resize(_) | Operation::Shuffle | Operation::Splat(_) | Operation::Reduce(_) => has_few_lanes,
            Operation::Phi | Operation::Freeze => has_few_lanes,
            _ => false,
        }
    })
}

/// A query is scalar code already, on the result of a bitcast.
pub fn is_replaced(operation: Operation) -> bool {
    !matches!(operation, Operation::Query(..))
}

pub fn scalarize<'m>(
    region: &Region<'m>,
    target: Target,
    style: Style,
    points: &Points<'m>,
    is_member: &dyn Fn(Value<'m>) -> bool,
) -> Draft<'m> {
    let values = Scalars::new(region.instructions[0].0.block().function(), target, style.pieces, points);
    let draft = Draft { streams: style.streams && region.can_stream, ..Draft::default() };
    let mut scalarizer = Scalarizer { values, target, style, draft };
    let replaced = || region.instructions.iter().copied().filter(|&(_, operation)| is_replaced(operation));
    for (old, operation) in replaced() {
        if let Some(scalar) = scalarizer.write(old, operation) {
            scalarizer.draft.replacements.push((old, scalar));
            scalarizer.values.define_scalar(old, scalar);
        }
    }
    for (old, operation) in replaced() {
        if operation == Operation::Phi {
            scalarizer.close_phi(old);
        }
        if shape_of(old.ty()).is_some() && !old.users().all(is_member) {
            let vector = scalarizer.values.vector(old);
            scalarizer.draft.replacements.push((old, vector));
        }
    }
    scalarizer.draft
}

impl<'m> Scalarizer<'_, 'm> {
    /// Writes one instruction, and gives its result unless that is a vector of integers.
    fn write(&mut self, old: Value<'m>, operation: Operation<'m>) -> Option<Value<'m>> {
        let (build, operand) = (&Builder::before(old), |index: u32| old.operand(index));
        let lane_type = || build.context().int(shape(old).width);
        let lanes: Vec<Value> = match operation {
            Operation::Load => return self.load(build, old),
            Operation::Store => return self.store(build, old),
            Operation::Bitcast => return self.bitcast(build, old),
            Operation::Extract => return Some(self.extract(build, operand(0), operand(1))),
            Operation::Insert => return self.insert(build, old),
            Operation::Reduce(op) => return Some(self.reduce(build, op, operand(0))),
            Operation::Lanes(op) if self.are_packed(old, op) && narrow::is_logic(op, shape(operand(0)).width) => {
                let packed = self.logic(build, op, old);
                self.values.define_packed(old, packed);
                return None;
            }
            Operation::Lanes(op @ Op::Compare(Eq | Ne)) if self.are_packed(old, op) => self.equality(build, op, old),
            Operation::Lanes(op) => {
                let count = shape(old).lanes as usize;
                let lanes_of = |value: Value<'m>| match shape_of(value.ty()) {
                    Some(_) => self.values.lanes(value),
                    None => vec![self.values.scalar(value); count],
                };
                let operands: Vec<_> = old.operands().take(op.arity()).map(lanes_of).collect();
                self.lanewise(build, op, &operands)
            }
            Operation::Resize(signedness) => self.resize(build, operand(0), shape(old).width, signedness),
            Operation::Freeze => self.values.lanes(operand(0)).into_iter().map(|lane| build.freeze(lane)).collect(),
            Operation::Phi => (0..shape(old).lanes).map(|_| build.phi(lane_type())).collect(),
            Operation::Splat(scalar) => vec![self.values.scalar(scalar); shape(old).lanes as usize],
            Operation::Shuffle => {
                let joined = [0, 1].map(|index| self.values.lanes(operand(index))).concat();
                old.shuffle_mask()
                    .iter()
                    .map(|from| from.map_or(lane_type().zero(), |at| joined[at as usize]))
                    .collect()
            }
            _ => unreachable!("`can_scalarize` refuses `{old}`"),
        };
        self.values.define_lanes(old, lanes);
        None
    }

    fn close_phi(&mut self, old: Value<'m>) {
        let phis = self.values.lanes(old);
        for (incoming, block) in old.incoming() {
            phis.iter().zip(self.values.lanes(incoming)).for_each(|(phi, lane)| phi.add_incoming(lane, block));
        }
    }

    /// An operation on the lanes of each operand.
    fn lanewise(&self, build: &Builder<'m>, op: Op, operands: &[Vec<Value<'m>>]) -> Vec<Value<'m>> {
        match self.in_elements(build, op, &operands[0]) {
            Some(elements) => elements.apply(op, operands),
            None => (0..operands[0].len())
                .map(|at| self.apply(build, op, &operands.iter().map(|lanes| lanes[at]).collect::<Vec<_>>()))
                .collect(),
        }
    }

    fn in_elements<'a>(&self, build: &'a Builder<'m>, op: Op, lanes: &[Value<'m>]) -> Option<Promoted<'a, 'm>> {
        let Arithmetic::Elements(bits) = self.style.arithmetic else { return None };
        Promoted::in_elements(build, self.target, op, size(lanes[0]), bits).filter(|_| lanes.len() > 1)
    }

    fn resize(&mut self, build: &Builder<'m>, vector: Value<'m>, width: u32, signedness: Signedness) -> Vec<Value<'m>> {
        let lanes = self.values.lanes(vector);
        match Promoted::in_elements(build, self.target, Op::Or, shape(vector).width, width) {
            Some(elements) if self.is_whole_vector(shape(vector).with_width(width)) => {
                elements.extend(&lanes, signedness)
            }
            _ => {
                let resize = |lane| build.resize(lane, build.context().int(width), signedness == Signedness::Signed);
                lanes.into_iter().map(resize).collect()
            }
        }
    }

    /// Whether the style makes, loads and stores vectors of this shape as they are.
    fn is_whole_vector(&self, shape: Shape) -> bool {
        matches!((self.style.arithmetic, shape.width), (Arithmetic::Elements(_), 8 | 16 | 32 | 64))
    }

    /// An operation on one lane.
    fn apply(&self, build: &Builder<'m>, op: Op, x: &[Value<'m>]) -> Value<'m> {
        match Promoted::in_words(build, self.target, op, size(x[0])) {
            Some(word) if self.style.arithmetic != Arithmetic::Narrow => {
                word.apply(op, &x.iter().map(|&lane| vec![lane]).collect::<Vec<_>>())[0]
            }
            _ => narrow::apply(build, op, x),
        }
    }

    fn are_packed(&self, old: Value<'m>, op: Op) -> bool {
        old.operands().take(op.arity()).all(|vector| shape_of(vector.ty()).is_some() && self.values.is_packed(vector))
    }

    /// A bitwise operation on the packed operands of `old`, piece by piece.
    fn logic(&mut self, build: &Builder<'m>, op: Op, old: Value<'m>) -> Packed<'m> {
        let operands: Vec<Packed> = old.operands().take(op.arity()).map(|vector| self.values.packed(vector)).collect();
        let sizes = || operands[0].pieces.iter().map(|&piece| size(piece));
        let alike: Vec<_> = operands.iter().map(|packed| bits::cut(build, &packed.pieces, sizes())).collect();
        let piece = |at: usize| narrow::logic(build, op, &alike.iter().map(|pieces| pieces[at]).collect::<Vec<_>>());
        let is_clean = narrow::as_bitwise(op).is_bitwise() && operands.iter().all(|packed| packed.is_clean);
        Packed { pieces: (0..alike[0].len()).map(piece).collect(), is_clean }
    }

    /// Compares packed lanes by their differences, so that only those are unpacked.
    fn equality(&mut self, build: &Builder<'m>, op: Op, old: Value<'m>) -> Vec<Value<'m>> {
        let differences = self.logic(build, Op::Xor, old);
        let lanes = self.values.unpack(build, &differences, shape(old.operand(0)));
        lanes.into_iter().map(|lane| narrow::apply(build, op, &[lane, lane.ty().zero()])).collect()
    }

    fn reduce(&mut self, build: &Builder<'m>, op: Op, vector: Value<'m>) -> Value<'m> {
        let whole = shape(vector);
        if narrow::is_logic(op, whole.width) && self.values.is_packed(vector) {
            let pieces = self.values.packed(vector).pieces;
            return self.reduce_by_halves(build, narrow::as_bitwise(op), &pieces, whole);
        }
        let lanes = self.values.lanes(vector);
        match self.in_elements(build, op, &lanes) {
            Some(elements) => elements.reduce(op, &lanes),
            None => {
                lanes.into_iter().reduce(|total, lane| self.apply(build, op, &[total, lane])).expect("it has lanes")
            }
        }
    }

    /// A bitwise reduction of packed lanes.
    fn reduce_by_halves(&self, build: &Builder<'m>, op: Op, pieces: &[Value<'m>], whole: Shape) -> Value<'m> {
        let (half, all) = (Shape::new(whole.lanes / 2, whole.width), || bits::join(build, pieces, whole.bits()));
        if whole.lanes == 1 {
            return all();
        }
        if whole.width == 1 && (pieces.len() == 1 || !half.bits().is_multiple_of(8)) {
            let mask = all();
            return match op {
                Op::And => build.compare(Predicate::Eq, mask, mask.ty().signed_constant(-1)),
                Op::Or => build.compare(Predicate::Ne, mask, mask.ty().zero()),
                _ => build.resize(narrow::plain(build, Op::Ctpop, &[mask]), build.context().int(1), false),
            };
        }
        let sizes = if half.bits().is_multiple_of(8) { self.style.pieces.sizes(half) } else { vec![half.bits()] };
        let odd_lane = (whole.lanes % 2 == 1).then_some(whole.width);
        let mut parts = bits::cut(build, pieces, sizes.repeat(2).into_iter().chain(odd_lane));
        let odd_lane = odd_lane.and_then(|_| parts.pop());
        let (low, high) = parts.split_at(sizes.len());
        let folded: Vec<Value> = low.iter().zip(high).map(|(&a, &b)| narrow::logic(build, op, &[a, b])).collect();
        let total = self.reduce_by_halves(build, op, &folded, half);
        odd_lane.map_or(total, |lane| narrow::logic(build, op, &[total, lane]))
    }

    /// The address and the alignment of some bits of a vector in memory.
    fn address(
        &self,
        build: &Builder<'m>,
        access: Value<'m>,
        pointer: Value<'m>,
        (start, bits): (u32, u32),
    ) -> (Value<'m>, u32) {
        let vector = if access.is(Opcode::Load) { access } else { access.operand(0) };
        let offset = if self.values.is_big_endian { shape(vector).bytes() - (start + bits) / 8 } else { start / 8 };
        (build.offset(pointer, offset.into()), alignment_at(access.alignment(), offset.into()))
    }

    fn load(&mut self, build: &Builder<'m>, old: Value<'m>) -> Option<Value<'m>> {
        let whole = shape(old);
        if self.is_whole_vector(whole) {
            let loaded = inherit(build.load(old.ty(), old.operand(0), old.alignment()), old);
            self.values.define_lanes(old, self.values.extract(build, loaded));
            return None;
        }
        let load = |span: (u32, u32)| {
            let (address, alignment) = self.address(build, old, old.operand(0), span);
            let loaded = inherit(build.load(build.context().int(span.1), address, alignment), old);
            // An ordinary lane may be poison on its own, and is about to share a word with others.
            if whole.is_narrow() && !self.style.freezes { loaded } else { build.freeze(loaded) }
        };
        let pieces = bits::spans(self.style.pieces.sizes(whole)).map(load).collect();
        self.values.define_packed(old, Packed { pieces, is_clean: false });
        None
    }

    fn store(&mut self, build: &Builder<'m>, old: Value<'m>) -> Option<Value<'m>> {
        if self.is_whole_vector(shape(old.operand(0))) {
            let vector = self.values.vector(old.operand(0));
            self.draft.stores.push(inherit(build.store(vector, old.operand(1), old.alignment()), old));
            return None;
        }
        let pieces = self.values.packed(old.operand(0)).cleaned(build, shape(old.operand(0)));
        let pointer = if self.draft.streams { build.freeze(old.operand(1)) } else { old.operand(1) };
        for (span, &piece) in bits::spans(pieces.iter().map(|&piece| size(piece))).zip(&pieces) {
            let (address, alignment) = self.address(build, old, pointer, span);
            self.draft.stores.push(inherit(build.store(piece, address, alignment), old));
        }
        None
    }

    fn bitcast(&mut self, build: &Builder<'m>, old: Value<'m>) -> Option<Value<'m>> {
        let (source, size) = (old.operand(0), old.ty().bits().expect("it is a number or a vector") as u32);
        let packed = match shape_of(source.ty()) {
            Some(_) => self.values.packed(source),
            None => {
                let integer = build.bitcast(self.values.scalar(source), build.context().int(size));
                Packed { pieces: bits::cut(build, &[integer], [size.next_multiple_of(8)]), is_clean: true }
            }
        };
        if shape_of(old.ty()).is_none() {
            return Some(build.bitcast(bits::join(build, &packed.pieces, size), old.ty()));
        }
        self.values.define_packed(old, packed);
        None
    }

    /// A vector's bits in a word, and how far up in it a lane lies. An index past the end still gives a defined shift.
    fn locate(&mut self, build: &Builder<'m>, vector: Value<'m>, index: Value<'m>) -> (Value<'m>, Value<'m>) {
        let Shape { lanes, width } = shape(vector);
        let size = (lanes * width).next_power_of_two().max(32);
        let word = build.context().int(size);
        let index = build.resize(self.values.scalar(index), word, false);
        let from_bottom = match self.values.is_big_endian {
            true => build.binary(Opcode::Sub, word.constant((lanes - 1).into()), index),
            false => index,
        };
        let offset =
            if width == 1 { from_bottom } else { build.binary(Opcode::Mul, from_bottom, word.constant(width.into())) };
        // Undefined bits could differ between their uses.
        let pieces = self.values.packed(vector).pieces;
        let frozen: Vec<Value> = pieces.into_iter().map(|piece| self.values.scalar(piece)).collect();
        let bits = bits::join(build, &frozen, size);
        (bits, build.binary(Opcode::And, offset, word.constant((size - 1).into())))
    }

    fn extract(&mut self, build: &Builder<'m>, vector: Value<'m>, index: Value<'m>) -> Value<'m> {
        let Shape { lanes, width } = shape(vector);
        if let Some(index) = index.as_int() {
            return self.values.lanes(vector)[index.min(u64::from(lanes) - 1) as usize];
        }
        let (bits, offset) = self.locate(build, vector, index);
        build.resize(build.binary(Opcode::LShr, bits, offset), build.context().int(width), false)
    }

    fn insert(&mut self, build: &Builder<'m>, old: Value<'m>) -> Option<Value<'m>> {
        let (vector, lane, index, whole) =
            (old.operand(0), self.values.scalar(old.operand(1)), old.operand(2), shape(old));
        let Some(index) = index.as_int().map(|index| index.min(u64::from(whole.lanes) - 1) as u32) else {
            // Flipping the bits that differ takes one shift, and folds where the new lane is made from the old one.
            let (word, offset) = self.locate(build, vector, index);
            let before = build.resize(build.binary(Opcode::LShr, word, offset), lane.ty(), false);
            let flips = build.resize(build.binary(Opcode::Xor, before, lane), word.ty(), false);
            let changed = build.binary(Opcode::Xor, word, build.binary(Opcode::Shl, flips, offset));
            let pieces = bits::cut(build, &[changed], [8 * whole.bytes()]);
            self.values.define_packed(old, Packed { pieces, is_clean: false });
            return None;
        };
        if vector.is_constant() || !self.values.is_packed(vector) {
            let mut lanes = self.values.lanes(vector);
            lanes[index as usize] = lane;
            self.values.define_lanes(old, lanes);
            return None;
        }
        let offset = whole.width * if self.values.is_big_endian { whole.lanes - 1 - index } else { index };
        let mut packed = self.values.packed(vector);
        let spans: Vec<_> = bits::spans(packed.pieces.iter().map(|&piece| size(piece))).collect();
        for (piece, span) in packed.pieces.iter_mut().zip(spans) {
            let share = |lane| bits::overlap(build, lane, offset, span);
            if let Some((field, new)) = share(lane.ty().signed_constant(-1)).zip(share(lane)) {
                let others = build.binary(Opcode::Xor, field, field.ty().signed_constant(-1));
                *piece = build.binary(Opcode::Or, build.binary(Opcode::And, *piece, others), new);
            }
        }
        self.values.define_packed(old, packed);
        None
    }
}

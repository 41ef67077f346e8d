//! Writes a region as scalar IR, beside its old instructions. That is the code that the back end would make of it, less
//! its mistakes: padding is not trusted, and no lane is poison.
//!
//! ```text
//! %v = load <2 x i4>, ptr %p              %bits = load i8, ptr %p
//! %q = udiv <2 x i4> %v, %w        =>     %v0 = trunc %bits                %q0 = udiv i4 %v0, %w0
//!                                         %v1 = trunc (lshr %bits, 4)      %q1 = udiv i4 %v1, %w1
//! ```
//!
//! Logic, inserts and extracts leave a vector that came as one integer in that integer.

use rustc_hash::FxHashMap;

use super::{
    regions::{Region, has_few_lanes},
    values::{Packed, Scalars, shape},
};
use crate::{
    lane::{Op, Shape, Signedness},
    llvm::{Builder, Intrinsic, Opcode, Predicate, Value},
    pass::{
        emit::opcode_of,
        lift::{Operation, shape_of},
        prepare::{lanes::alignment_at, points::Points, volatile::inherit},
    },
    target::{Capability, Target},
};

/// Scalar code that nothing uses yet.
#[derive(Default)]
pub struct Draft<'m> {
    pub stores: Vec<Value<'m>>,
    /// Each old instruction that is used outside the region or gives a scalar, and the value that stands for it.
    pub replacements: Vec<(Value<'m>, Value<'m>)>,
}

struct Scalarizer<'a, 'm> {
    values: Scalars<'a, 'm>,
    target: Target,
    /// On a target that moves bytes one by one, those of the vectors that are loaded, or are logic on such.
    bytes: FxHashMap<Value<'m>, Vec<Value<'m>>>,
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
    points: &Points<'m>,
    is_member: &dyn Fn(Value<'m>) -> bool,
) -> Draft<'m> {
    let values = Scalars::new(region.instructions[0].0.block().function(), target, points);
    let mut scalarizer = Scalarizer { values, target, bytes: FxHashMap::default(), draft: Draft::default() };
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
        if let Operation::Lanes(op @ (Op::And | Op::Or | Op::Xor)) = operation
            && let [Some(left), Some(right)] = [0, 1].map(|index| self.bytes.get(&operand(index)))
        {
            let bytes = left.iter().zip(right).map(|(&a, &b)| apply(build, op, &[a, b])).collect();
            self.bytes.insert(old, bytes);
        }
        let lanes: Vec<Value> = match operation {
            Operation::Load => return self.load(build, old),
            Operation::Store => return self.store(build, old),
            Operation::Bitcast => return self.bitcast(build, old),
            Operation::Extract => return Some(self.extract(build, operand(0), operand(1))),
            Operation::Insert => return self.insert(build, old),
            Operation::Reduce(op @ (Op::And | Op::Or))
                if shape(operand(0)).width == 1 && self.values.is_packed(operand(0)) =>
            {
                let mask = build.context().int(shape(operand(0)).lanes);
                let bits = build.resize(self.values.packed(operand(0)).bits, mask, false);
                let (predicate, bound) = if op == Op::And { (Predicate::Eq, -1) } else { (Predicate::Ne, 0) };
                return Some(build.compare(predicate, bits, mask.signed_constant(bound)));
            }
            Operation::Reduce(op) => {
                return self
                    .values
                    .lanes(operand(0))
                    .into_iter()
                    .reduce(|total, lane| apply(build, op, &[total, lane]));
            }
            Operation::Lanes(op) if op.is_bitwise() && old.operands().all(|vector| self.values.is_packed(vector)) => {
                let [a, b] = [0, 1].map(|index| self.values.packed(operand(index)));
                let bits = apply(build, op, &[a.bits, b.bits]);
                self.values.define_packed(old, Packed { bits, is_clean: a.is_clean && b.is_clean });
                return None;
            }
            Operation::Lanes(op) => {
                let count = shape(old).lanes as usize;
                let lanes_of = |value: Value<'m>| match shape_of(value.ty()) {
                    Some(_) => self.values.lanes(value),
                    None => vec![self.values.scalar(value); count],
                };
                let operands: Vec<_> = old.operands().take(op.arity()).map(lanes_of).collect();
                (0..count).map(|at| apply(build, op, &operands.iter().map(|x| x[at]).collect::<Vec<_>>())).collect()
            }
            Operation::Resize(signedness) => {
                let resize = |lane| build.resize(lane, lane_type(), signedness == Signedness::Signed);
                self.values.lanes(operand(0)).into_iter().map(resize).collect()
            }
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

    /// Whether the back end would move a vector's bytes one by one, and they have no padding.
    fn is_bytewise(&self, access: Value, whole: Shape) -> bool {
        self.target.has(Capability::BytewiseAccess) && access.alignment() == 1 && whole.bits().is_multiple_of(8)
    }

    /// The parts in which a vector is best moved: each of its lanes, each of its bytes, or all of it.
    fn part_of(&self, access: Value, whole: Shape) -> Shape {
        match whole.width {
            8 | 16 | 32 | 64 => Shape::new(1, whole.width),
            1 | 2 | 4 if self.is_bytewise(access, whole) => Shape::new(8 / whole.width, whole.width),
            _ => whole,
        }
    }

    fn load(&mut self, build: &Builder<'m>, old: Value<'m>) -> Option<Value<'m>> {
        let (whole, part) = (shape(old), self.part_of(old, shape(old)));
        let load_by = |size: u32| -> Vec<Value<'m>> {
            let load = |offset: u64| {
                let (address, alignment) =
                    (build.offset(old.operand(0), offset), alignment_at(old.alignment(), offset));
                let loaded = inherit(build.load(build.context().int(8 * size), address, alignment), old);
                // An ordinary lane may be poison on its own, and is about to share a word with others.
                if whole.is_narrow() { loaded } else { build.freeze(loaded) }
            };
            (0..whole.bytes().into()).step_by(size as usize).map(load).collect()
        };
        let parts = load_by(part.bytes());
        if self.is_bytewise(old, whole) {
            self.bytes.insert(old, if part.bytes() == 1 { parts.clone() } else { load_by(1) });
        }
        if part == whole {
            self.values.define_packed(old, Packed { bits: parts[0], is_clean: whole.bits().is_multiple_of(8) });
        } else {
            let lanes = parts.into_iter().flat_map(|bits| self.values.split(build, bits, part)).collect();
            self.values.define_lanes(old, lanes);
        }
        None
    }

    fn store(&mut self, build: &Builder<'m>, old: Value<'m>) -> Option<Value<'m>> {
        let (vector, whole) = (old.operand(0), shape(old.operand(0)));
        let part = self.part_of(old, whole);
        let parts = match self.bytes.get(&vector) {
            Some(bytes) => bytes.clone(),
            None if part == whole || self.values.is_packed(vector) => {
                vec![self.values.packed(vector).cleaned(build, whole)]
            }
            None => {
                let lanes = self.values.lanes(vector);
                lanes.chunks(part.lanes as usize).map(|lanes| self.values.join(build, lanes, part)).collect()
            }
        };
        for (offset, bits) in (0..).step_by(whole.bytes() as usize / parts.len()).zip(parts) {
            let (address, alignment) = (build.offset(old.operand(1), offset), alignment_at(old.alignment(), offset));
            self.draft.stores.push(inherit(build.store(bits, address, alignment), old));
        }
        None
    }

    fn bitcast(&mut self, build: &Builder<'m>, old: Value<'m>) -> Option<Value<'m>> {
        let (source, size) = (old.operand(0), old.ty().bits().expect("it is a number or a vector") as u32);
        let packed = match shape_of(source.ty()) {
            Some(_) => self.values.packed(source),
            None => {
                let bits = build.bitcast(self.values.scalar(source), build.context().int(size));
                Packed {
                    bits: build.resize(bits, build.context().int(size.next_multiple_of(8)), false),
                    is_clean: true,
                }
            }
        };
        if shape_of(old.ty()).is_none() {
            return Some(build.bitcast(build.resize(packed.bits, build.context().int(size), false), old.ty()));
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
        let bits = self.values.packed(vector).bits;
        let bits = build.resize(self.values.scalar(bits), word, false);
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
        let constant = index.as_int().map(|index| index.min(u64::from(whole.lanes) - 1));
        if let Some(index) = constant.filter(|_| vector.is_constant() || !self.values.is_packed(vector)) {
            let mut lanes = self.values.lanes(vector);
            lanes[index as usize] = lane;
            self.values.define_lanes(old, lanes);
            return None;
        }
        let (bits, offset) = self.locate(build, vector, index);
        let place = |lane| build.binary(Opcode::Shl, build.resize(lane, bits.ty(), false), offset);
        let changed = if constant.is_some() {
            let others = build.binary(Opcode::Xor, place(lane.ty().signed_constant(-1)), bits.ty().signed_constant(-1));
            build.binary(Opcode::Or, build.binary(Opcode::And, bits, others), place(lane))
        } else {
            // Flipping the bits that differ takes one shift, and folds where the new lane is made from the old one.
            let before = build.resize(build.binary(Opcode::LShr, bits, offset), lane.ty(), false);
            build.binary(Opcode::Xor, bits, place(build.binary(Opcode::Xor, before, lane)))
        };
        let bits = build.resize(changed, build.context().int(8 * whole.bytes()), false);
        self.values.define_packed(old, Packed { bits, is_clean: whole.bits().is_multiple_of(8) });
        None
    }
}

/// An operation on scalars, which makes no poison.
fn apply<'m>(build: &Builder<'m>, op: Op, x: &[Value<'m>]) -> Value<'m> {
    let result = match (op, opcode_of(op)) {
        (_, Some(opcode)) => build.binary(opcode, x[0], x[1]),
        (Op::Select, _) => build.select(x[0], x[1], x[2]),
        (Op::Compare(predicate), _) => build.compare(predicate.into(), x[0], x[1]),
        _ => {
            let never_poison = matches!(op, Op::Abs | Op::Ctlz | Op::Cttz).then(|| build.context().int(1).zero());
            let arguments: Vec<Value> = x.iter().copied().chain(never_poison).collect();
            build.intrinsic(Intrinsic::named(op.name()).expect("it was lifted from one"), &[x[0].ty()], &arguments)
        }
    };
    let is_shift = op.is_shift() || matches!(op, Op::UShlSat | Op::SShlSat);
    let is_in_range = || x[1].as_int().is_some_and(|amount| Some(amount) < x[1].ty().bits());
    match () {
        () if result.is_undefined() => result.ty().zero(),
        () if is_shift && !is_in_range() => build.freeze(result),
        () => result,
    }
}

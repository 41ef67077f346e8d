//! The vectors of a region as scalars: one for each lane, or one integer for all. Each is made from the other on demand.

use rustc_hash::FxHashMap;

use crate::{
    lane::Shape,
    llvm::{Builder, Function, Lane, Opcode, Type, Value},
    pass::{lift::shape_of, prepare::points::Points},
    target::Target,
};

/// A vector as it lies in memory, in an integer of whole bytes.
#[derive(Clone, Copy)]
pub struct Packed<'m> {
    pub bits: Value<'m>,
    /// Whether the padding is zeros.
    pub is_clean: bool,
}

impl<'m> Packed<'m> {
    /// The integer with zeros for padding.
    pub fn cleaned(self, build: &Builder<'m>, shape: Shape) -> Value<'m> {
        if self.is_clean {
            return self.bits;
        }
        build.resize(build.resize(self.bits, build.context().int(shape.bits()), false), self.bits.ty(), false)
    }
}

pub struct Scalars<'a, 'm> {
    target: Target,
    pub is_big_endian: bool,
    points: &'a Points<'m>,
    /// The function's first instruction.
    entry: Value<'m>,
    anchors: FxHashMap<Value<'m>, Value<'m>>,
    lanes: FxHashMap<Value<'m>, Vec<Value<'m>>>,
    /// The vectors that were made as integers.
    packed: FxHashMap<Value<'m>, Packed<'m>>,
    /// Those that were made as lanes, and then joined.
    joined: FxHashMap<Value<'m>, Packed<'m>>,
    scalars: FxHashMap<Value<'m>, Value<'m>>,
}

pub fn shape(vector: Value) -> Shape {
    shape_of(vector.ty()).expect("operations are on vectors that have shapes")
}

impl<'a, 'm> Scalars<'a, 'm> {
    pub fn new(function: Function<'m>, target: Target, points: &'a Points<'m>) -> Scalars<'a, 'm> {
        let is_big_endian = function.module().is_big_endian();
        let entry = function.instructions().next().expect("it has a body");
        let (anchors, lanes, packed, joined, scalars) = Default::default();
        Scalars { target, is_big_endian, points, entry, anchors, lanes, packed, joined, scalars }
    }

    pub fn define_lanes(&mut self, old: Value<'m>, lanes: Vec<Value<'m>>) {
        self.lanes.insert(old, lanes);
    }

    pub fn define_packed(&mut self, old: Value<'m>, packed: Packed<'m>) {
        self.packed.insert(old, packed);
    }

    pub fn define_scalar(&mut self, old: Value<'m>, new: Value<'m>) {
        self.scalars.insert(old, new);
    }

    /// Whether a vector is to be had as one integer for nothing.
    pub fn is_packed(&self, vector: Value<'m>) -> bool {
        self.packed.contains_key(&vector) || vector.is_constant()
    }

    /// Where code that is made from a value serves all its users. Later code goes after earlier code.
    fn beside(&mut self, value: Value<'m>) -> Builder<'m> {
        Builder::before(
            *self
                .anchors
                .entry(value)
                .or_insert_with(|| if value.is_constant() { self.entry } else { self.points.after(value) }),
        )
    }

    /// A scalar operand, which is not poison.
    pub fn scalar(&mut self, value: Value<'m>) -> Value<'m> {
        match self.scalars.get(&value) {
            Some(&known) => known,
            None if value.is_undefined() => value.ty().zero(),
            None if value.as_int().is_some() => value,
            None => {
                let frozen = self.beside(value).freeze(value);
                *self.scalars.entry(value).or_insert(frozen)
            }
        }
    }

    pub fn lanes(&mut self, vector: Value<'m>) -> Vec<Value<'m>> {
        if let Some(lanes) = self.lanes.get(&vector) {
            return lanes.clone();
        }
        let (build, shape) = (&self.beside(vector), shape(vector));
        let ty = build.context().int(shape.width);
        let constant = |lane: Lane| match lane {
            Lane::Int(value) => Some(ty.constant(value)),
            Lane::Undefined => Some(ty.zero()),
            Lane::Other(_) => None,
        };
        let lanes = match self.packed.get(&vector) {
            Some(packed) => self.split(build, packed.bits, shape),
            None => (vector.constant_lanes().and_then(|lanes| lanes.into_iter().map(constant).collect()))
                .unwrap_or_else(|| {
                    let elements = build.resize(build.freeze(vector), self.edge_type(build, shape), false);
                    let lane =
                        |index: u32| build.extract_element(elements, build.context().int(32).constant(index.into()));
                    (0..shape.lanes).map(|index| build.resize(lane(index), ty, false)).collect()
                }),
        };
        self.lanes.entry(vector).or_insert(lanes).clone()
    }

    pub fn packed(&mut self, vector: Value<'m>) -> Packed<'m> {
        if let Some(&packed) = self.packed.get(&vector).or(self.joined.get(&vector)) {
            return packed;
        }
        let (lanes, build) = (self.lanes(vector), self.beside(vector));
        let packed = Packed { bits: self.join(&build, &lanes, shape(vector)), is_clean: true };
        *self.joined.entry(vector).or_insert(packed)
    }

    /// A vector of the old type again, for users outside the region.
    pub fn vector(&mut self, old: Value<'m>) -> Value<'m> {
        let (lanes, build) = (self.lanes(old), &self.beside(old));
        let (ty, index) = (self.edge_type(build, shape(old)), build.context().int(32));
        let element = build.context().int(ty.int_vector().expect("it is a vector").1);
        let insert =
            |vector, (at, lane)| build.insert_element(vector, build.resize(lane, element, false), index.constant(at));
        build.resize((0..).zip(lanes).fold(ty.poison(), insert), old.ty(), false)
    }

    /// The ordinary vector as which lanes enter and leave: the one that the back end promotes them to.
    fn edge_type(&self, build: &Builder<'m>, shape: Shape) -> Type<'m> {
        let width = if shape.is_narrow() {
            self.target.promoted_width(shape.lanes).max(shape.width.next_power_of_two())
        } else {
            shape.width
        };
        build.context().int(width).vector(shape.lanes)
    }

    /// How far up in the integer a lane lies.
    fn offset(&self, lane: u32, shape: Shape) -> u64 {
        u64::from(shape.width * if self.is_big_endian { shape.lanes - 1 - lane } else { lane })
    }

    pub fn split(&self, build: &Builder<'m>, bits: Value<'m>, shape: Shape) -> Vec<Value<'m>> {
        let lowered = |lane: u32| match self.offset(lane, shape) {
            0 => bits,
            offset => build.binary(Opcode::LShr, bits, bits.ty().constant(offset)),
        };
        (0..shape.lanes).map(|lane| build.resize(lowered(lane), build.context().int(shape.width), false)).collect()
    }

    pub fn join(&self, build: &Builder<'m>, lanes: &[Value<'m>], shape: Shape) -> Value<'m> {
        let ty = build.context().int(8 * shape.bytes());
        let raised = |(lane, &value): (u32, &Value<'m>)| match self.offset(lane, shape) {
            0 => build.resize(value, ty, false),
            offset => build.binary(Opcode::Shl, build.resize(value, ty, false), ty.constant(offset)),
        };
        (0..)
            .zip(lanes)
            .map(raised)
            .reduce(|low, next| build.binary(Opcode::Or, low, next))
            .expect("a vector has lanes")
    }
}

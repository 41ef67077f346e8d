//! The vectors of a region as scalars: one for each lane, or pieces that hold many. Each is made from the other on demand.

use rustc_hash::FxHashMap;

use super::{
    bits::{self, size},
    style::Pieces,
};
use crate::{
    lane::Shape,
    llvm::{Builder, Function, Lane, Type, Value},
    pass::{lift::shape_of, prepare::points::Points},
    target::Target,
};

/// A vector as it lies in memory, in integers of whole bytes.
#[derive(Clone)]
pub struct Packed<'m> {
    /// The least significant comes first.
    pub pieces: Vec<Value<'m>>,
    /// Whether the padding is known to be zeros.
    pub is_clean: bool,
}

impl<'m> Packed<'m> {
    /// The pieces with zeros for padding.
    pub fn cleaned(mut self, build: &Builder<'m>, shape: Shape) -> Vec<Value<'m>> {
        if let Some(last) = self.pieces.last_mut().filter(|_| !self.is_clean) {
            let used = build.context().int(size(*last) - (8 * shape.bytes() - shape.bits()));
            *last = build.resize(build.resize(*last, used, false), last.ty(), false);
        }
        self.pieces
    }
}

pub struct Scalars<'a, 'm> {
    target: Target,
    pieces: Pieces,
    pub is_big_endian: bool,
    points: &'a Points<'m>,
    /// The function's first instruction.
    entry: Value<'m>,
    anchors: FxHashMap<Value<'m>, Value<'m>>,
    lanes: FxHashMap<Value<'m>, Vec<Value<'m>>>,
    /// The vectors that were made as pieces.
    packed: FxHashMap<Value<'m>, Packed<'m>>,
    /// Those that were made as lanes, and then joined.
    joined: FxHashMap<Value<'m>, Packed<'m>>,
    scalars: FxHashMap<Value<'m>, Value<'m>>,
}

pub fn shape(vector: Value) -> Shape {
    shape_of(vector.ty()).expect("operations are on vectors that have shapes")
}

impl<'a, 'm> Scalars<'a, 'm> {
    pub fn new(function: Function<'m>, target: Target, pieces: Pieces, points: &'a Points<'m>) -> Scalars<'a, 'm> {
        let is_big_endian = function.module().is_big_endian();
        let entry = function.instructions().next().expect("it has a body");
        let (anchors, lanes, packed, joined, scalars) = Default::default();
        Scalars { target, pieces, is_big_endian, points, entry, anchors, lanes, packed, joined, scalars }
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

    /// Whether a vector is to be had as pieces for nothing.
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
            Some(packed) => self.unpack(build, packed, shape),
            None => (vector.constant_lanes().and_then(|lanes| lanes.into_iter().map(constant).collect()))
                .unwrap_or_else(|| self.extract(build, vector)),
        };
        self.lanes.entry(vector).or_insert(lanes).clone()
    }

    pub fn unpack(&self, build: &Builder<'m>, packed: &Packed<'m>, shape: Shape) -> Vec<Value<'m>> {
        self.by_significance(bits::cut(build, &packed.pieces, (0..shape.lanes).map(|_| shape.width)))
    }

    /// The lanes of a vector that stays one.
    pub fn extract(&self, build: &Builder<'m>, vector: Value<'m>) -> Vec<Value<'m>> {
        let (shape, context) = (shape(vector), build.context());
        let elements = build.resize(build.freeze(vector), self.edge_type(build, shape), false);
        let lane = |index: u32| build.extract_element(elements, context.int(32).constant(index.into()));
        (0..shape.lanes).map(|index| build.resize(lane(index), context.int(shape.width), false)).collect()
    }

    pub fn packed(&mut self, vector: Value<'m>) -> Packed<'m> {
        if let Some(packed) = self.packed.get(&vector).or(self.joined.get(&vector)) {
            return packed.clone();
        }
        let (lanes, build) = (self.lanes(vector), self.beside(vector));
        let pieces = bits::cut(&build, &self.by_significance(lanes), self.pieces.sizes(shape(vector)));
        self.joined.entry(vector).or_insert(Packed { pieces, is_clean: true }).clone()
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

    /// Takes lanes from LLVM's order to that of their bits, or back.
    fn by_significance(&self, mut lanes: Vec<Value<'m>>) -> Vec<Value<'m>> {
        if self.is_big_endian {
            lanes.reverse();
        }
        lanes
    }
}

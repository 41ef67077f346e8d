//! A type as a list of lanes, each with its place in memory.

use std::ops::Range;

use dashu_int::IBig;

use super::{bits::Order, format::Format};
use crate::llvm::{
    Module, Type, TypeKind,
    inspect::{self, DataLayout},
};

/// The largest value, buffer, variable or `alloca`, in bytes.
pub const LARGEST_OBJECT: usize = 1 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Integer,
    Float(Format),
    Pointer,
}

impl Kind {
    /// A lane's bits for people to read. An integer has no sign, so one whose top bit is set is shown both ways.
    pub fn show(self, bits: &IBig, width: usize) -> String {
        match self {
            Kind::Float(format) => format!("{:?}", format.decode(bits.try_into().unwrap_or_default())),
            Kind::Integer if width > 64 => format!("{bits:#x}"),
            Kind::Integer if width > 1 && bits >> (width - 1) == IBig::ONE => {
                format!("{bits} ({})", bits - (IBig::ONE << width))
            }
            _ => bits.to_string(),
        }
    }
}

/// A scalar or a vector within a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Leaf {
    /// In bytes, from the start of the value.
    pub offset: usize,
    pub lanes: usize,
    pub width: usize,
    pub kind: Kind,
    pub is_vector: bool,
}

impl Leaf {
    pub const BYTE: Leaf = Leaf { offset: 0, lanes: 1, width: 8, kind: Kind::Integer, is_vector: false };

    /// The bytes that a load or a store touches.
    pub fn size(&self) -> usize {
        (self.lanes * self.width).div_ceil(8)
    }

    /// The bits that hold no lane. They are the most significant ones of the whole.
    pub fn padding(&self, order: Order) -> Range<usize> {
        let (start, end, used) = (8 * self.offset, 8 * (self.offset + self.size()), self.lanes * self.width);
        if order == Order::Little { start + used..end } else { start..end - used }
    }

    pub fn field(&self, lane: usize, order: Order) -> Range<usize> {
        let first = if order == Order::Little { 8 * self.offset } else { self.padding(order).end };
        first + lane * self.width..first + (lane + 1) * self.width
    }
}

/// The leaves of a type. `void` has none.
#[derive(Clone, Debug, Default)]
pub struct Shape {
    pub leaves: Vec<Leaf>,
    /// The bytes that a load or a store touches.
    pub size: usize,
}

impl Shape {
    pub fn lanes(&self) -> usize {
        self.leaves.iter().map(|leaf| leaf.lanes).sum()
    }
}

/// How a module lays its types out.
#[derive(Clone, Copy)]
pub struct Layout<'m> {
    pub data: DataLayout<'m>,
    pub order: Order,
}

impl<'m> Layout<'m> {
    pub fn of(module: Module<'m>) -> Layout<'m> {
        Layout { data: DataLayout::of(module), order: if module.is_big_endian() { Order::Big } else { Order::Little } }
    }

    pub fn shape(&self, ty: Type<'m>) -> Result<Shape, String> {
        let mut shape = Shape::default();
        if ty.kind() != TypeKind::Void {
            self.add_leaves(ty, 0, &mut shape.leaves)?;
            shape.size = self.data.bits(ty).div_ceil(8) as usize;
        }
        Ok(shape)
    }

    /// The only leaf of a scalar or a vector.
    pub fn leaf(&self, ty: Type<'m>) -> Result<Leaf, String> {
        let (element, lanes) = match ty.kind() {
            TypeKind::Vector { element, lanes } => (element, lanes as usize),
            _ => (ty, 1),
        };
        let kind = match element.kind() {
            TypeKind::Int { .. } => Kind::Integer,
            TypeKind::Pointer => Kind::Pointer,
            TypeKind::Float { bits: 16 } if inspect::is_bfloat(element) => Kind::Float(Format::BFloat),
            TypeKind::Float { bits: 16 } => Kind::Float(Format::Half),
            TypeKind::Float { bits: 32 } => Kind::Float(Format::Single),
            TypeKind::Float { bits: 64 } => Kind::Float(Format::Double),
            _ => return Err(unknown(ty)),
        };
        Ok(Leaf { offset: 0, lanes, width: self.data.bits(element) as usize, kind, is_vector: element != ty })
    }

    /// The bytes from one element of an array to the next, for a type that is fully known.
    pub fn stride(&self, ty: Type<'m>) -> Result<u64, String> {
        let known = DataLayout::covers(ty) && !ty.to_string().contains("vscale");
        known.then(|| self.data.stride(ty)).ok_or_else(|| unknown(ty))
    }

    /// The members of a struct or an array, each after its offset.
    pub fn members(&self, ty: Type<'m>) -> Result<Option<Vec<(u64, Type<'m>)>>, String> {
        if self.stride(ty)? > LARGEST_OBJECT as u64 {
            return Err(format!("the type {ty} is larger than {LARGEST_OBJECT} bytes"));
        }
        Ok(match ty.kind() {
            TypeKind::Struct => Some(self.data.members(ty)),
            TypeKind::Array { element, length } => {
                let stride = self.data.stride(element);
                Some((0..if stride == 0 { 0 } else { length }).map(|index| (index * stride, element)).collect())
            }
            _ => None,
        })
    }

    fn add_leaves(&self, ty: Type<'m>, offset: usize, leaves: &mut Vec<Leaf>) -> Result<(), String> {
        match self.members(ty)? {
            Some(members) => members.iter().try_for_each(|&(at, ty)| self.add_leaves(ty, offset + at as usize, leaves)),
            None => self.leaf(ty).map(|leaf| leaves.push(Leaf { offset, ..leaf })),
        }
    }
}

fn unknown(ty: Type) -> String {
    format!("the evaluator does not know the type {ty}")
}

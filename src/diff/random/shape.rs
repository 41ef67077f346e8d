//! The types of random programs.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Element {
    Integer(u32),
    Half,
    Bfloat,
    Float,
    Double,
    /// Only steps that know it for one use such a value.
    Pointer,
}

/// A vector, or a scalar if it has no lane count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    pub count: Option<u32>,
    pub element: Element,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Type {
    Void,
    Pointer,
    Data(Shape),
    /// A struct or an array, as IR writes it.
    Aggregate(String),
}

impl Shape {
    pub fn vector(lanes: u32, width: u32) -> Shape {
        Shape { count: Some(lanes), element: Element::Integer(width) }
    }

    pub fn scalar(width: u32) -> Shape {
        Shape { count: None, element: Element::Integer(width) }
    }

    pub fn lanes(self) -> u32 {
        self.count.unwrap_or(1)
    }

    pub fn width(self) -> u32 {
        match self.element {
            Element::Integer(width) => width,
            Element::Half | Element::Bfloat => 16,
            Element::Float => 32,
            Element::Double | Element::Pointer => 64,
        }
    }

    pub fn bits(self) -> u32 {
        self.lanes() * self.width()
    }

    pub fn bytes(self) -> u32 {
        self.bits().div_ceil(8)
    }

    /// The greatest unsigned value of a lane, or of its low 64 bits.
    pub fn ones(self) -> u64 {
        u64::MAX >> 64_u32.saturating_sub(self.width())
    }

    pub fn is_integer(self) -> bool {
        matches!(self.element, Element::Integer(_))
    }

    /// Whether this is a vector of lanes that no machine has: below a byte, or of an odd width up to 31 bits.
    pub fn is_narrow_vector(self) -> bool {
        self.count.is_some() && matches!(self.width(), 1..=7 | 9..=15 | 17..=31)
    }

    pub fn with_width(self, width: u32) -> Shape {
        Shape { element: Element::Integer(width), ..self }
    }

    pub fn with_lanes(self, lanes: u32) -> Shape {
        Shape { count: Some(lanes), ..self }
    }

    pub fn lane(self) -> Shape {
        Shape { count: None, ..self }
    }

    /// A constant of this shape, without its type.
    pub fn constant(self, mut lane: impl FnMut(u32) -> String) -> String {
        let lanes: Vec<String> = (0..self.lanes()).map(&mut lane).collect();
        let typed = |lane: &String| format!("{} {lane}", self.lane());
        match &lanes[..] {
            [only] if self.count.is_none() => only.clone(),
            [first, rest @ ..] if rest.iter().all(|lane| lane == first) => format!("splat ({})", typed(first)),
            _ => format!("<{}>", lanes.iter().map(typed).collect::<Vec<_>>().join(", ")),
        }
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match (self.count, self.element) {
            (Some(lanes), _) => write!(out, "<{lanes} x {}>", self.lane()),
            (None, Element::Integer(width)) => write!(out, "i{width}"),
            (None, Element::Half) => out.write_str("half"),
            (None, Element::Bfloat) => out.write_str("bfloat"),
            (None, Element::Pointer) => out.write_str("ptr"),
            (None, Element::Float) => out.write_str("float"),
            (None, Element::Double) => out.write_str("double"),
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Type::Void => out.write_str("void"),
            Type::Pointer => out.write_str("ptr"),
            Type::Data(shape) => shape.fmt(out),
            Type::Aggregate(text) => out.write_str(text),
        }
    }
}

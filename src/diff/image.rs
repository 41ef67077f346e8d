//! The block of memory through which a kernel is called, on every target.
//!
//! ```text
//! | offset of each buffer | margin | buffer | margin | margin | buffer | margin | ...
//! ```
//!
//! There is a buffer for each argument, for the result, and for each global variable that the kernel may write. The
//! whole image is compared after a call, so a write into a margin or an input shows like any other wrong byte.

use std::ops::Range;

use super::{
    annotation::Given,
    eval::{Kind, Leaf, Order, Shape},
};

/// The bytes that are watched on either side of a buffer.
pub const MARGIN: usize = 64;
/// The alignment of an image, and so the greatest that a buffer can have.
pub const ALIGNMENT: usize = 4096;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Role {
    /// Holds an argument that is passed by value.
    Argument,
    /// What a pointer argument points to.
    Pointee,
    Result,
    /// Receives the last contents of the variable with this name, which has this object in the evaluator.
    Variable(String, usize),
}

/// A buffer before it has a place.
#[derive(Clone)]
pub struct Request {
    /// What messages call it.
    pub label: String,
    pub role: Role,
    pub shape: Shape,
    pub alignment: usize,
    /// Whether the kernel reads it.
    pub is_input: bool,
    pub given: Option<Given>,
}

/// Where a lane lies in an image.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Field {
    pub bits: Range<usize>,
    pub kind: Kind,
}

impl Field {
    /// What it holds in an image: a float, or an unsigned integer.
    pub fn value(&self, image: &[u8], order: Order) -> String {
        let bits = order.get(image, self.bits.clone());
        match self.kind {
            Kind::Float(_) => self.kind.show(&bits, self.bits.len()),
            _ => bits.to_string(),
        }
    }
}

pub struct Buffer {
    pub request: Request,
    pub bytes: Range<usize>,
    pub fields: Vec<Field>,
}

impl Buffer {
    /// The leaves, as they lie in the image.
    pub fn leaves(&self) -> impl Iterator<Item = Leaf> {
        self.request.shape.leaves.iter().map(|&leaf| Leaf { offset: self.bytes.start + leaf.offset, ..leaf })
    }

    /// Whether trials choose what it holds.
    pub fn varies(&self) -> bool {
        self.request.is_input && matches!(self.request.given, None | Some(Given::Bytes(_)))
    }
}

/// The layout of an image. The arguments' buffers come first, in their order.
pub struct Image {
    pub order: Order,
    pub buffers: Vec<Buffer>,
    pub size: usize,
}

impl Image {
    pub fn new(order: Order, requests: Vec<Request>) -> Image {
        let mut size = 4 * requests.len();
        let place = |request: Request| {
            // An odd multiple, so that code which assumes more alignment than the kernel does is found out.
            let start = (size + MARGIN).next_multiple_of(2 * request.alignment) + request.alignment;
            size = start + request.shape.size + MARGIN;
            let mut buffer = Buffer { bytes: start..size - MARGIN, request, fields: Vec::new() };
            let fields =
                |leaf: Leaf| (0..leaf.lanes).map(move |lane| Field { bits: leaf.field(lane, order), kind: leaf.kind });
            buffer.fields = buffer.leaves().flat_map(fields).collect();
            buffer
        };
        let buffers = requests.into_iter().map(place).collect();
        Image { order, buffers, size }
    }

    /// Writes the offsets with which an image starts.
    pub fn put_offsets(&self, memory: &mut [u8], offsets: impl IntoIterator<Item = usize>) {
        for (index, offset) in offsets.into_iter().enumerate() {
            self.order.put(memory, 32 * index..32 * (index + 1), &offset.into());
        }
    }
}

//! Lanes of 9 to 31 bits, which are packed only in memory and in bitcasts. Each of those is a move of bits.
//!
//! ```text
//! %x = load <16 x i12>, ptr %p    =>    %bytes = read <24 x i8>
//!                                       %x = move %bytes to <16 x i12>
//! ```

use super::Lifter;
use crate::{
    lane::{Address, BitMap, Packing, Shape},
    pass::graph::NodeId,
};

/// The shape in which a vector's bits enter or leave the graph.
pub fn stored_shape(shape: Shape) -> Shape {
    if shape.packing() == Packing::Wide { Shape::new(shape.bytes(), 8) } else { shape }
}

impl Lifter<'_> {
    /// The same bits in another shape. Padding, which only a [`stored_shape`] has, is dropped or made of zeros.
    pub(super) fn reshaped(&mut self, node: NodeId, shape: Shape) -> NodeId {
        let from = self.lifted.graph[node].shape;
        if from == shape || ![from, shape].map(Shape::packing).contains(&Packing::Wide) {
            return self.graph().bitcast(node, shape);
        }
        let kept = from.bits().min(shape.bits());
        let map = BitMap::from_iter([(Some(Address::new(0, 0)), kept), (None, shape.bits() - kept)]);
        self.graph().move_bits(&[node], map, shape)
    }

    /// A node in the shape in which its bits leave the graph.
    pub(super) fn as_stored(&mut self, node: NodeId) -> NodeId {
        self.reshaped(node, stored_shape(self.lifted.graph[node].shape))
    }
}

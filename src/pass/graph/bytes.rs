//! Nibbles as the halves of bytes, for memory that is reached a byte at a time. They then need never be packed in words.

use smallvec::smallvec;

use super::{LaneGraph, NodeId, Way};
use crate::{
    lane::{Op, Shape, Signedness},
    recipe::Job,
};

impl LaneGraph {
    /// The nibbles, or the bytes, that some bytes hold.
    pub fn split_bytes(&mut self, bytes: NodeId, shape: Shape) -> NodeId {
        if shape.width == 8 {
            return bytes;
        }
        let (count, four) = (shape.lanes / 2, self.constant(self[bytes].shape, [4]));
        let highs = [Op::LShr, Op::AShr].map(|shift| {
            let moved = self.lanewise(shift, &[bytes, four]);
            self.low(moved, 4)
        });
        let halves = smallvec![self.low(bytes, 4), self.either(highs)];
        let in_turn = Job::Shuffle((0..shape.lanes).map(|lane| Some(lane % 2 * count + lane / 2)).collect());
        let equal = [self.regroup(bytes, shape), self.plain(Way::Job(in_turn, halves), shape)];
        self.either(equal)
    }

    /// The bytes that hold some nibbles, or bytes.
    pub fn join_bytes(&mut self, lanes: NodeId) -> NodeId {
        if self[lanes].shape.width == 8 {
            return lanes;
        }
        let shape = Shape::new(self[lanes].shape.bytes(), 8);
        let [low, high] = [0, 1].map(|half| {
            let alternate = Job::Shuffle((0..shape.lanes).map(|byte| Some(2 * byte + half)).collect());
            let nibbles = self.plain(Way::Job(alternate, smallvec![lanes]), shape.with_width(4));
            self.resize(nibbles, 8, Signedness::Unsigned)
        });
        let four = self.constant(shape, [4]);
        let moved = self.lanewise(Op::Shl, &[high, four]);
        let equal = [self.regroup(lanes, shape), self.lanewise(Op::Or, &[low, moved])];
        self.either(equal)
    }
}

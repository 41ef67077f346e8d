//! A handle on a node, with the operators that let a recipe read like algebra.

use std::{
    ops::{Add, BitAnd, BitOr, BitXor, Mul, Not, Shl, Shr, Sub},
    rc::Rc,
};

use super::{Code, Graph, Id, Node, Special, WordType, read_bits};
use crate::lane::{Op, Predicate, Signedness};

/// A node, seen as elements of some size. Arithmetic and shifts work on the elements of their left operand.
#[derive(Clone, Copy)]
pub struct Word<'g> {
    pub graph: &'g Graph,
    pub id: Id,
    pub kind: WordType,
    pub element: u32,
}

impl<'g> Word<'g> {
    pub(super) fn new(graph: &'g Graph, id: Id, kind: WordType) -> Word<'g> {
        Word { graph, id, kind, element: if kind.is_vector { 8 } else { kind.bits } }
    }

    /// The same bits as elements of `element` bits. An integer word stays one element.
    pub fn by(self, element: u32) -> Word<'g> {
        if self.kind.is_vector { Word { element, ..self } } else { self }
    }

    /// A constant of this word's kind, with `value` in every field of `stride` bits.
    pub fn splat(self, stride: u32, value: u64) -> Word<'g> {
        self.graph.splat(self.kind, stride, value).by(self.element)
    }

    /// An operation whose result has this word's kind and elements.
    fn then(self, code: Code, operands: &[Word<'g>]) -> Word<'g> {
        self.graph.add(code, operands, self.kind).by(self.element)
    }

    /// `op` on each element of this word and the `others`.
    pub fn each(self, op: Op, others: &[Word<'g>]) -> Word<'g> {
        self.then(Code::Each { op, element: self.element }, &[&[self], others].concat())
    }

    pub fn compare(self, predicate: Predicate, other: Word<'g>) -> Word<'g> {
        self.then(Code::Compare { predicate, element: self.element }, &[self, other])
    }

    /// Each bit from `yes` where this word has a one, else from `no`.
    pub fn blend(self, yes: Word<'g>, no: Word<'g>) -> Word<'g> {
        self.then(Code::Blend, &[self, yes, no])
    }

    /// Each element from `yes` where this word's has its top bit set, else from `no`.
    pub fn select(self, yes: Word<'g>, no: Word<'g>) -> Word<'g> {
        self.then(Code::Select { element: self.element }, &[self, yes, no])
    }

    pub fn special(self, special: Special, others: &[Word<'g>]) -> Word<'g> {
        self.then(Code::Special(special), &[&[self], others].concat())
    }

    pub fn shift_right_signed(self, amount: u32) -> Word<'g> {
        self.each(Op::AShr, &[self.splat(self.element, amount.into())])
    }

    /// Shifts left for a positive `distance` and right for a negative one.
    pub fn moved(self, distance: i32) -> Word<'g> {
        if distance < 0 { self >> distance.unsigned_abs() } else { self << distance.unsigned_abs() }
    }

    /// The vector of the elements that `mask` numbers, in this vector and then `other`.
    pub fn shuffle(self, other: Word<'g>, mask: impl IntoIterator<Item = u32>) -> Word<'g> {
        let mask: Rc<[u16]> = mask.into_iter().map(|index| index as u16).collect();
        let kind = WordType::vector(mask.len() as u32 * self.element);
        self.graph.add(Code::Shuffle { element: self.element, mask }, &[self, other], kind).by(self.element)
    }

    /// This vector repeated to fill one of `kind`. Where it is a read, x86 repeats it as it loads.
    pub fn repeated(self, kind: WordType) -> Word<'g> {
        let bytes = self.kind.bytes();
        self.by(8).shuffle(self, (0..kind.bytes()).map(|byte| byte % bytes)).by(self.element)
    }

    /// The vector of twice the size, with this one as its low half.
    pub fn joined(self, high: Word<'g>) -> Word<'g> {
        self.by(8).shuffle(high, 0..2 * self.kind.bytes()).by(self.element)
    }

    /// Each element truncated or extended to `to` bits.
    pub fn resize(self, to: u32, signedness: Signedness) -> Word<'g> {
        let kind = WordType { bits: self.kind.bits / self.element * to, ..self.kind };
        self.graph.add(Code::Resize { from: self.element, to, signedness }, &[self], kind).by(to)
    }

    /// The low `element` bits of this integer, all over a word of `kind`.
    pub fn broadcast(self, element: u32, kind: WordType) -> Word<'g> {
        if kind.is_vector {
            return self.graph.add(Code::Broadcast { element }, &[self], kind).by(element);
        }
        let word = self.resize(kind.bits, Signedness::Unsigned);
        word.low_bits(element) * word.splat(element.min(kind.bits), 1)
    }

    /// This integer with all but its low `count` bits cleared.
    pub fn low_bits(self, count: u32) -> Word<'g> {
        self & self.splat(self.element, crate::lane::ones(count))
    }

    /// One element of this vector, as an integer.
    pub fn extract(self, index: u32) -> Word<'g> {
        self.graph.add(Code::Extract { element: self.element, index }, &[self], WordType::scalar(self.element))
    }

    pub fn insert(self, index: u32, integer: Word<'g>) -> Word<'g> {
        self.then(Code::Insert { element: self.element, index }, &[self, integer])
    }

    /// The low bits of this word in one of another kind, with zeros above.
    pub fn recast(self, kind: WordType) -> Word<'g> {
        match (self.kind.is_vector, kind.is_vector) {
            (false, false) => self.resize(kind.bits, Signedness::Unsigned),
            (false, true) => self.graph.zero(kind).by(self.kind.bits).insert(0, self),
            (true, false) => self.by(kind.bits).extract(0),
            (true, true) => {
                let bytes = self.kind.bytes();
                self.by(8).shuffle(self.graph.zero(self.kind), (0..kind.bytes()).map(|byte| byte.min(bytes)))
            }
        }
    }

    /// If this word is a read, some of its bytes as a read of their own at the same place.
    pub fn read_part(self, start: u32, length: u32, kind: WordType) -> Option<Word<'g>> {
        let Code::Read { bytes, .. } = self.code() else { return None };
        if start >= bytes {
            return Some(self.graph.zero(kind));
        }
        Some(self.read_nearby(start, length.min(bytes - start), kind))
    }

    /// A read at the same place as this one, from `start` bytes further on. The source must have those bytes.
    pub fn read_nearby(self, start: u32, bytes: u32, kind: WordType) -> Word<'g> {
        let Code::Read { source, offset, .. } = self.code() else { unreachable!("only a read has a source") };
        let code = Code::Read { source, offset: offset + start, bytes };
        self.graph.insert(Node { code, operands: Default::default(), kind }, self.graph.place(self.id))
    }

    /// The same bits, which users cannot read again from their source. Two reads of poison may differ.
    pub fn settled(self) -> Word<'g> {
        if !matches!(self.code(), Code::Read { .. }) {
            return self;
        }
        let node = Node { code: Code::Opaque, operands: [self.id][..].into(), kind: self.kind };
        self.graph.insert(node, self.graph.place(self.id))
    }

    pub fn code(self) -> Code {
        self.graph.nodes()[self.id.index()].code.clone()
    }

    pub fn operand(self, index: usize) -> Word<'g> {
        let id = self.graph.nodes()[self.id.index()].operands[index];
        self.graph.word(id).by(self.element)
    }

    pub fn as_constant(self) -> Option<Rc<[u8]>> {
        match &self.graph.nodes()[self.id.index()].code {
            Code::Constant(bytes) => Some(bytes.clone()),
            _ => None,
        }
    }

    /// The value that every field of `stride` bits has, if this is such a constant.
    pub fn as_splat(self, stride: u32) -> Option<u64> {
        let bytes = self.as_constant()?;
        let first = read_bits(&bytes, 0, stride);
        let count = self.kind.bits / stride.next_power_of_two();
        (1..count).all(|index| read_bits(&bytes, index * stride, stride) == first).then_some(first)
    }

    pub fn is_zero(self) -> bool {
        self.possible_ones() == 0
    }

    /// Records that each field of `stride` bits has no ones but these.
    pub fn mark_possible_ones(self, stride: u32, ones: u64) {
        self.graph.store.borrow_mut().possible_ones[self.id.index()] &= super::known::repeat(ones, stride);
    }

    /// The bits that may be set in any 64-bit part of this word.
    pub fn possible_ones(self) -> u64 {
        self.graph.store.borrow().possible_ones[self.id.index()]
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident |$left:ident, $right:ident: $operand:ty| $body:expr;)*) => {$(
        impl<'g> $trait<$operand> for Word<'g> {
            type Output = Word<'g>;

            fn $method(self, $right: $operand) -> Word<'g> {
                let $left = self;
                $body
            }
        }
    )*};
}

operators! {
    BitAnd bitand |a, b: Word<'g>| a.then(Code::And, &[a, b]);
    BitOr bitor |a, b: Word<'g>| a.then(Code::Or, &[a, b]);
    BitXor bitxor |a, b: Word<'g>| a.then(Code::Xor, &[a, b]);
    Add add |a, b: Word<'g>| a.each(Op::Add, &[b]);
    Sub sub |a, b: Word<'g>| a.each(Op::Sub, &[b]);
    Mul mul |a, b: Word<'g>| a.each(Op::Mul, &[b]);
    Shl shl |a, amount: u32| shift(Op::Shl, a, amount);
    Shr shr |a, amount: u32| shift(Op::LShr, a, amount);
}

/// Unlike LLVM's shifts, these may move everything out of the element.
fn shift(op: Op, word: Word, amount: u32) -> Word {
    if amount >= word.element { word.splat(8, 0) } else { word.each(op, &[word.splat(word.element, amount.into())]) }
}

impl<'g> Not for Word<'g> {
    type Output = Word<'g>;

    fn not(self) -> Word<'g> {
        self ^ self.splat(8, 0xFF)
    }
}

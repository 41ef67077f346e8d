//! The carrier graph: the operations on machine words and vectors that recipes are made of.
//!
//! Recipes add to a [`Graph`], which simplifies as it grows. Instruction selection makes a [`Selection`] of it, and the
//! price, the emitter and `verify` all read that.
//!
//! A word is a plain string of bits. Each operation says how it divides them into elements, and element 0 is always the
//! least significant, whatever the target's byte order.

mod code;
mod evaluate;
mod known;
mod print;
mod select;
mod simplify;
mod types;
mod word;

pub use code::{Code, Half, Special};
pub use evaluate::{read_bits, write_bits};
pub use select::{Instruction, Selection, Spelling};
pub use word::Word;

use std::cell::{Cell, Ref, RefCell};

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::target::Target;

/// The type of a word: a 32- or 64-bit integer, or a vector of a power of two bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct WordType {
    pub bits: u32,
    pub is_vector: bool,
}

impl WordType {
    /// The smallest integer word that holds `bits`.
    pub fn scalar(bits: u32) -> WordType {
        WordType { bits: bits.next_power_of_two().max(32), is_vector: false }
    }

    pub fn vector(bits: u32) -> WordType {
        WordType { bits, is_vector: true }
    }

    pub fn bytes(self) -> u32 {
        self.bits / 8
    }
}

/// A node's index. Operands come before their users.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Id(pub u32);

impl Id {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// One operation.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Node {
    pub code: Code,
    pub operands: SmallVec<[Id; 4]>,
    pub kind: WordType,
}

/// Where in a function a node is computed. The graph only compares these, to share a node with those that it precedes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ProgramPoint {
    pub block: u32,
    pub position: u32,
}

#[derive(Default)]
struct Store {
    nodes: Vec<Node>,
    places: Vec<ProgramPoint>,
    /// For each node, the bits that may be set, folded to a period of 64.
    possible_ones: Vec<u64>,
    /// The nodes of each block. Constants belong to none.
    shared: FxHashMap<(Node, Option<u32>), Id>,
}

/// A growing graph, which simplifies and shares nodes as they are added.
pub struct Graph {
    pub target: Target,
    place: Cell<ProgramPoint>,
    store: RefCell<Store>,
}

impl Graph {
    pub fn new(target: Target) -> Graph {
        Graph { target, place: Cell::default(), store: RefCell::default() }
    }

    /// Sets the place of the nodes that are added next.
    pub fn move_to(&self, place: ProgramPoint) {
        self.place.set(place);
    }

    pub fn place(&self, id: Id) -> ProgramPoint {
        self.store.borrow().places[id.index()]
    }

    /// All nodes, dead ones too. Drop this before adding any.
    pub fn nodes(&self) -> Ref<'_, [Node]> {
        Ref::map(self.store.borrow(), |store| store.nodes.as_slice())
    }

    pub fn word(&self, id: Id) -> Word<'_> {
        Word::new(self, id, self.nodes()[id.index()].kind)
    }

    /// Adds an operation, or finds a simpler word with the same bits.
    pub fn add<'g>(&'g self, code: Code, operands: &[Word<'g>], kind: WordType) -> Word<'g> {
        simplify::simplify(self, &code, operands, kind).unwrap_or_else(|| {
            self.insert(Node { code, operands: operands.iter().map(|word| word.id).collect(), kind }, self.place.get())
        })
    }

    /// The word with these bytes, least significant first.
    pub fn constant(&self, kind: WordType, bytes: &[u8]) -> Word<'_> {
        assert_eq!(bytes.len() as u32, kind.bytes());
        self.insert(
            Node { code: Code::Constant(bytes.into()), operands: SmallVec::new(), kind },
            ProgramPoint::default(),
        )
    }

    /// The constant whose fields of `stride` bits have the values that `field` gives for their indices.
    pub fn fields(&self, kind: WordType, stride: u32, field: impl Fn(u32) -> u64) -> Word<'_> {
        let mut bytes = vec![0; kind.bytes() as usize];
        for index in 0..kind.bits / stride.next_power_of_two() {
            write_bits(&mut bytes, index * stride, stride, field(index));
        }
        self.constant(kind, &bytes)
    }

    /// The constant with `value` in every field of `stride` bits.
    pub fn splat(&self, kind: WordType, stride: u32, value: u64) -> Word<'_> {
        if !stride.is_power_of_two() {
            return self.fields(kind, stride, |_| value);
        }
        let pattern = known::repeat(value, stride).to_le_bytes();
        self.constant(kind, &[pattern; 16].as_flattened()[..kind.bytes() as usize])
    }

    pub fn zero(&self, kind: WordType) -> Word<'_> {
        self.splat(kind, 8, 0)
    }

    /// Whether the target has this instruction for words of `kind`.
    pub fn supports(&self, special: Special, kind: WordType) -> bool {
        special.spelling(self.target, kind).is_some()
    }

    /// What it costs to compute `roots`, in simple instructions.
    pub fn cost(&self, roots: &[Id]) -> f32 {
        self.select(roots, &|_| true).cost()
    }

    fn insert(&self, node: Node, place: ProgramPoint) -> Word<'_> {
        let kind = node.kind;
        let block = (!matches!(node.code, Code::Constant(_))).then_some(place.block);
        let store = &mut *self.store.borrow_mut();
        let key = (node, block);
        if let Some(&id) = store.shared.get(&key).filter(|id| store.places[id.index()].position <= place.position) {
            return Word::new(self, id, kind);
        }
        let id = Id(store.nodes.len() as u32);
        store.possible_ones.push(known::possible_ones(&key.0, &store.nodes, &store.possible_ones));
        store.nodes.push(key.0.clone());
        store.places.push(place);
        store.shared.insert(key, id);
        Word::new(self, id, kind)
    }
}

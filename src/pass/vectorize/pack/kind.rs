//! Which values can be packed together.

use super::Packer;
use crate::{
    llvm::{Block, Evolution, Function, Opcode, Type, TypeKind, Value},
    pass::{
        lookup,
        vectorize::{
            reduction::inputs,
            table::Table,
            vectors::{constant_lane, has_lanes, is_vector, unpadded_bytes},
        },
    },
    target::Architecture,
};

/// How deep to compare two values' operands.
const LIKENESS_DEPTH: u32 = 3;

/// Values of one type and one kind have one vector form.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Likeness<'a, 'm> {
    Constant,
    /// An `extractelement` of a constant lane, from a vector of this type.
    Extract(Type<'m>),
    /// A `shufflevector` of vectors of this type.
    Shuffle(Type<'m>),
    /// One entry of a table, for an index of this type.
    Entry(Table<'a, 'm>, Type<'m>, Block<'m>),
    /// A lookup in this table.
    Lookup(Value<'m>),
    /// A load at a constant offset from this address.
    Load(Evolution<'a, 'm>, Block<'m>),
    Lanewise {
        opcode: Opcode,
        predicate: u32,
        callee: Option<Function<'m>>,
        operand: Type<'m>,
    },
    /// Its lanes can only be inserted.
    Other,
}

impl<'a, 'm> Packer<'a, 'm> {
    pub(super) fn kind(&mut self, value: Value<'m>) -> Likeness<'a, 'm> {
        if let Some(&kind) = self.kinds.get(&value) {
            return kind;
        }
        let kind =
            if value.is_constant() { Likeness::Constant } else { self.classify(value).unwrap_or(Likeness::Other) };
        self.kinds.insert(value, kind);
        kind
    }

    fn classify(&self, value: Value<'m>) -> Option<Likeness<'a, 'm>> {
        let opcode = value.opcode().filter(|_| has_lanes(value.ty()))?;
        if let Some(read) = self.tables.read(value) {
            return read.ok().map(|(table, index)| Likeness::Entry(table, index.ty(), value.block()));
        }
        match opcode {
            Opcode::ExtractElement => constant_lane(value).map(|_| Likeness::Extract(value.operand(0).ty())),
            Opcode::ShuffleVector => Some(Likeness::Shuffle(value.operand(0).ty())),
            Opcode::Load => self.place(value).map(|place| Likeness::Load(place.base, value.block())),
            Opcode::Call if lookup::is_lookup(value) => Some(Likeness::Lookup(value.operand(0))),
            _ if has_vector_form(value) && !self.would_flush(value) => {
                let (predicate, callee) = (value.predicate_number(), value.callee());
                Some(Likeness::Lanewise { opcode, predicate, callee, operand: value.operand(0).ty() })
            }
            _ => None,
        }
    }

    /// Whether a scalar operation would lose subnormals as a vector, as on 32-bit Arm's NEON.
    fn would_flush(&self, value: Value<'m>) -> bool {
        self.tables.target.architecture == Architecture::Arm
            && !value.allows_reassociation()
            && !matches!(value.opcode(), Some(Opcode::Select | Opcode::BitCast | Opcode::Freeze))
            && inputs(value).iter().any(|input| input.ty().kind() == TypeKind::Float { bits: 32 })
    }

    /// Swaps the first two operands in those rows where that makes them more like the row before.
    pub(super) fn align_operands(&mut self, rows: &mut [Vec<Value<'m>>]) {
        for row in 1..rows.len() {
            let [[a, b], [x, y]] = [row - 1, row].map(|row| [rows[row][0], rows[row][1]]);
            if self.likeness(a, y) + self.likeness(b, x) > self.likeness(a, x) + self.likeness(b, y) {
                rows[row].swap(0, 1);
            }
        }
    }

    /// A score for how well two values would pack.
    pub(super) fn likeness(&mut self, one: Value<'m>, other: Value<'m>) -> u32 {
        self.likeness_within(one, other, LIKENESS_DEPTH)
    }

    fn likeness_within(&mut self, one: Value<'m>, other: Value<'m>, depth: u32) -> u32 {
        let kind = self.kind(one);
        if kind != self.kind(other) {
            return 0;
        }
        let below = match kind {
            Likeness::Extract(_) => u32::from(one.operand(0) == other.operand(0)),
            Likeness::Lanewise { .. } if depth > 0 => {
                let pairs = inputs(one).into_iter().zip(inputs(other));
                pairs.map(|(one, other)| self.likeness_within(one, other, depth - 1)).sum()
            }
            _ => 0,
        };
        1 + u32::from(one == other) + below
    }
}

/// Whether an instruction is lanewise, on numbers, and does to a concatenation what it does to the parts.
fn has_vector_form(instruction: Value) -> bool {
    let selects_whole = || is_vector(instruction.ty()) && !is_vector(instruction.operand(0).ty());
    instruction.is_lanewise()
        && inputs(instruction).iter().all(|input| has_lanes(input.ty()))
        && !(instruction.is(Opcode::Select) && selects_whole())
}

/// The type that a load or store moves, and its address, if it may be merged with others.
pub fn plain_access(access: Value<'_>) -> Option<(Type<'_>, Value<'_>)> {
    let (ty, address) = match access.opcode()? {
        Opcode::Load => (access.ty(), access.operand(0)),
        Opcode::Store => (access.operand(0).ty(), access.operand(1)),
        _ => return None,
    };
    (access.is_simple_access() && unpadded_bytes(ty).is_some()).then_some((ty, address))
}

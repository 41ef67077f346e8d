//! Recognizes one read of a table by a lane, and states many as one lookup.
//!
//! ```text
//! %code  = extractelement <32 x i4> %codes, 5
//! %index = zext i4 %code to i64                      %all = call <32 x i8> @lanepack.lookup(
//! %at    = getelementptr i8, ptr @letters, %index      <16 x i8> c"=ACMGRSVTWYHKDBN", <32 x i4> %codes)
//! %entry = load i8, ptr %at       ; and 31 more
//! ```
//!
//! A lookup reads all the entries that its indices could pick, so each must be known to be there.

use super::{
    derived::Derived,
    refusal::Reason,
    vectors::{count, element, has_lanes, is_vector, pick, unpadded_bytes, width},
};
use crate::{
    lane::{Signedness, ones},
    llvm::{Analyses, Builder, Evolution, Opcode, Type, Value, inspect},
    pass::{
        lookup,
        prepare::lanes::{resize, with_width},
    },
    target::{Capability, Target},
};

const MOST_ENTRIES: i64 = 64;
/// Without byte lookups each entry costs a compare and a select, and loads beat more than this many.
const MOST_SELECTS: i64 = 4;
/// A GPU looks up each byte of the entries on its own, among 16 at most. Loads beat permutes of more bytes than this.
const MOST_PERMUTED_BYTES: i64 = 32;
/// The longest entry of a table of structs.
const MOST_STRIDE: u64 = 64;
/// How many instructions to look through for an index.
const SEARCH_DEPTH: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Source<'a, 'm> {
    Vector(Value<'m>),
    /// The entry for an index lies at `start + stride * index`.
    Memory {
        start: Evolution<'a, 'm>,
        stride: i64,
    },
}

/// The entries that a read may pick.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Table<'a, 'm> {
    pub source: Source<'a, 'm>,
    entry: Type<'m>,
    /// The least and the greatest index of a read that gives neither poison nor undefined behavior.
    first: i64,
    last: i64,
}

/// What it takes to find tables in a function.
#[derive(Clone, Copy)]
pub struct Tables<'a, 'm> {
    pub analyses: &'a Analyses<'m>,
    pub derived: &'a Derived<'m>,
    pub target: Target,
}

/// A table, and the index into it, of which only the low bits count.
pub type Read<'a, 'm> = Result<(Table<'a, 'm>, Value<'m>), Reason>;

impl<'a, 'm> Tables<'a, 'm> {
    /// `None` unless this reads one element of a vector or of memory, at an index that comes from packed data.
    pub fn read(self, entry: Value<'m>) -> Option<Read<'a, 'm>> {
        if entry.is(Opcode::ExtractElement) {
            let (vector, index) = (entry.operand(0), entry.operand(1));
            return (is_vector(vector.ty()) && self.derived.contains(index)).then(|| self.in_vector(vector, index));
        }
        if !entry.is(Opcode::Load) || !entry.is_simple_access() || is_vector(entry.ty()) {
            return None;
        }
        let address = self.analyses.evolution(entry.operand(0))?;
        let address_bits = address.minus(address)?.ty().int_bits()?;
        let read = |(index, stride): (Value<'m>, i64)| {
            let start = address.advance(self.analyses.evolution(index).ok_or(Reason::LongTable)?, -stride);
            // `advance` takes an index that is narrower than an address for unsigned.
            let reading = if width(index.ty()) < address_bits { Signedness::Unsigned } else { Signedness::Signed };
            self.in_memory(start, stride, (index, reading), entry.ty())
        };
        self.index_candidates(entry.operand(0)).into_iter().map(read).reduce(|best, next| best.or(next))
    }

    /// The values that an address may be a linear function of, each with its factor, the likeliest first.
    fn index_candidates(self, address: Value<'m>) -> Vec<(Value<'m>, i64)> {
        let steps = std::iter::successors(Some(address), |at| at.is(Opcode::GetElementPtr).then(|| at.operand(0)));
        let mut indices = steps.take(SEARCH_DEPTH).filter_map(Value::variable_index);
        let whole =
            indices.find(|&(index, stride)| self.derived.contains(index) && (1..=MOST_STRIDE).contains(&stride));
        let inner = |&(index, stride): &(Value<'m>, u64)| {
            let scaled = |factor: u64| {
                Some((index.operand(0), stride.checked_mul(factor).filter(|all| (1..=MOST_STRIDE).contains(all))?))
            };
            match index.opcode()? {
                Opcode::ZExt | Opcode::SExt => scaled(1),
                Opcode::Shl => scaled(1 << index.operand(1).as_int()?.min(32)),
                Opcode::Mul => scaled(index.operand(1).as_int()?),
                Opcode::Add | Opcode::Or => match [0, 1].map(|side| self.derived.contains(index.operand(side))) {
                    [true, false] => Some((index.operand(0), stride)),
                    [false, true] => Some((index.operand(1), stride)),
                    _ => None,
                },
                _ => None,
            }
        };
        let mut candidates: Vec<_> = std::iter::successors(whole, inner).take(SEARCH_DEPTH + 1).collect();
        // A longer stride makes a shorter table.
        candidates.sort_by_key(|&(_, stride)| std::cmp::Reverse(stride));
        candidates.into_iter().map(|(index, stride)| (index, stride as i64)).collect()
    }

    fn in_vector(self, vector: Value<'m>, index: Value<'m>) -> Read<'a, 'm> {
        let last = self.unsigned_maximum(index).min(u64::from(count(vector.ty())) - 1) as i64;
        let table = Table { source: Source::Vector(vector), entry: element(vector.ty()), first: 0, last };
        // The other way is through the stack, which even selects beat for bytes.
        self.check(table, index, has_lanes(table.entry) && width(table.entry) <= 8)
    }

    /// The table of the entries at `start + stride * index`. The index is a scalar or a vector.
    pub fn in_memory(
        self,
        start: Evolution<'a, 'm>,
        stride: i64,
        (index, reading): (Value<'m>, Signedness),
        entry: Type<'m>,
    ) -> Read<'a, 'm> {
        let size = entry.bits().filter(|_| has_lanes(entry)).ok_or(Reason::OddEntries)?.div_ceil(8) as i64;
        let (mut first, mut last) = self.range(index, reading);
        let is_long = last - first >= MOST_ENTRIES;
        let unknown = if is_long { Reason::LongTable } else { Reason::UnknownExtent };
        let (object, offset) = self.place(start).ok_or(unknown)?;
        let extent = object.extent(self.analyses.function);
        let room = extent.bytes.min(1 << 40) as i64 - size;
        let is_there = match offset.as_constant().filter(|offset| offset.unsigned_abs() < 1 << 40) {
            Some(offset) => {
                let (lowest, highest) = (-offset.div_euclid(stride), (room - offset).div_euclid(stride));
                if extent.is_whole {
                    (first, last) = (first.max(lowest), last.min(highest));
                }
                lowest <= first && first <= last && last <= highest
            }
            None => first >= 0 && offset.maximum().min(1 << 41) as i64 + last * stride <= room,
        };
        if !is_there {
            return Err(unknown);
        }
        let table = Table { source: Source::Memory { start, stride }, entry, first, last };
        if table.constant_entries(self.analyses).is_none()
            && unpadded_bytes(entry).is_none_or(|size| stride % size != 0)
        {
            return Err(Reason::OddEntries);
        }
        self.check(table, index, false)
    }

    /// The object that an address lies in, and how far into it.
    fn place(self, address: Evolution<'a, 'm>) -> Option<(Value<'m>, Evolution<'a, 'm>)> {
        let object = address.object()?;
        Some((object, address.minus(self.analyses.evolution(object)?)?))
    }

    fn check(self, table: Table<'a, 'm>, mut index: Value<'m>, pays_anywhere: bool) -> Read<'a, 'm> {
        let entries = table.last - table.first + 1;
        if !has_lanes(table.entry) || !has_lanes(index.ty()) {
            return Err(Reason::OddEntries);
        }
        if entries > MOST_ENTRIES {
            return Err(Reason::LongTable);
        }
        let pays_if_short =
            pays_anywhere || self.target.permutes_words() && entries * self.varying_bytes(table) <= MOST_PERMUTED_BYTES;
        if !(self.target.has(Capability::Lookup) || entries <= MOST_SELECTS || pays_if_short && entries <= 16) {
            return Err(Reason::NoLookups);
        }
        while (index.is(Opcode::ZExt) || index.is(Opcode::SExt)) && width(index.operand(0).ty()) >= table.index_bits() {
            index = index.operand(0);
        }
        Ok((table, index))
    }

    /// How many bytes of an entry may differ from one entry to the next.
    fn varying_bytes(self, table: Table<'a, 'm>) -> i64 {
        let numbers = || {
            let entries = Value::vector(table.constant_entries(self.analyses)?);
            let builder = Builder::before(self.analyses.function.instructions().next()?);
            builder.bitcast(entries, with_width(entries.ty(), width(table.entry))).constant_numbers()
        };
        let changes = |numbers: Vec<u64>| numbers.iter().fold(0, |changes, number| changes | number ^ numbers[0]);
        let changes = numbers().map_or(ones(width(table.entry)), changes);
        changes.to_le_bytes().iter().filter(|&&byte| byte != 0).count() as i64
    }

    fn unsigned_maximum(self, index: Value<'m>) -> u64 {
        let bits = width(index.ty()) - self.analyses.function.module().leading_zeros(index);
        let by_bits = u64::MAX.checked_shr(64 - bits.min(64)).unwrap_or(0);
        self.analyses.evolution(index).map_or(by_bits, |formula| formula.maximum().min(by_bits))
    }

    /// Bounds on an index, clamped so that offsets computed from them cannot overflow.
    fn range(self, index: Value<'m>, reading: Signedness) -> (i64, i64) {
        const CLAMP_BITS: u32 = 44;
        let (bits, maximum) = (width(index.ty()), self.unsigned_maximum(index));
        if bits <= 64 && maximum < 1 << (bits - 1).min(CLAMP_BITS) {
            return (0, maximum as i64);
        }
        if reading == Signedness::Unsigned {
            return (0, maximum.min(1 << CLAMP_BITS) as i64);
        }
        let half = 1 << (bits - self.analyses.function.module().sign_bits(index)).min(CLAMP_BITS);
        (-half, half - 1)
    }
}

impl<'a, 'm> Table<'a, 'm> {
    fn index_bits(self) -> u32 {
        ((self.last - self.first + 1) as u64).next_power_of_two().ilog2().max(1)
    }

    /// The address of the first entry, if the entries must be read when the program runs.
    pub fn address(self, analyses: &'a Analyses<'m>) -> Option<Evolution<'a, 'm>> {
        match self.source {
            Source::Memory { start, .. } if self.constant_entries(analyses).is_none() => Some(start),
            _ => None,
        }
    }

    /// The offsets of the first byte of the table and of the byte after it, from the entry for index zero.
    pub fn byte_range(self) -> Option<(i64, i64)> {
        let Source::Memory { stride, .. } = self.source else { return None };
        Some((self.first * stride, self.last * stride + unpadded_bytes(self.entry)?))
    }

    fn constant_entries(self, analyses: &Analyses<'m>) -> Option<Vec<Value<'m>>> {
        let Source::Memory { start, stride } = self.source else { return None };
        let object = start.object().filter(|object| is_read_rightly(*object))?;
        let offset = start.minus(analyses.evolution(object)?)?.as_constant()?;
        let read = |index: i64| object.read_constant((offset + index * stride) as u64, self.entry);
        let indices = (self.first..=self.last).take(MOST_ENTRIES as usize + 1);
        indices.map(|index| read(index).filter(|entry| !entry.is_constant_expression())).collect()
    }

    /// The vector whose lane `i` is the entry for the index with the low bits `i`, as it is just before `point`. The
    /// table's [address](Table::address) must be available there.
    pub fn entries(self, analyses: &'a Analyses<'m>, point: Value<'m>) -> Value<'m> {
        let builder = &Builder::before(point);
        let (vector, step) = match (self.source, self.constant_entries(analyses)) {
            (Source::Vector(vector), _) => (vector, 1),
            (_, Some(entries)) => (Value::vector(entries), 1),
            (Source::Memory { start, stride }, None) => {
                let ((from, to), size) =
                    self.byte_range().zip(unpadded_bytes(self.entry)).expect("the table was checked");
                let distance = builder.context().int(64).signed_constant(from);
                let start = start.expand_before(point);
                let address = if from == 0 { start } else { builder.advance(start, distance) };
                (builder.load(self.entry.vector(((to - from) / size) as u32), address, 1), stride / size)
            }
        };
        let length = 1 << self.index_bits();
        let lane =
            |low_bits: i64| Some((low_bits - self.first).rem_euclid(length)).filter(|&at| at <= self.last - self.first);
        pick(builder, &[vector], &(0..length).map(|low_bits| Some((lane(low_bits)? * step) as u32)).collect::<Vec<_>>())
    }

    /// The bits of an index, or of a vector of them, that pick among the [entries](Table::entries).
    pub fn low_bits(self, builder: &Builder<'m>, indices: Value<'m>) -> Value<'m> {
        resize(builder, indices, self.index_bits(), false)
    }

    /// Looks up a vector of indices in the table's [entries](Table::entries).
    pub fn look_up(self, builder: &Builder<'m>, entries: Value<'m>, indices: Value<'m>) -> Value<'m> {
        let indices = self.low_bits(builder, indices);
        if width(self.entry) <= 32 {
            return lookup::build(builder, entries, indices);
        }
        // A lookup's entries have at most 32 bits, so wider ones are looked up in halves.
        let (length, lanes, half) = (count(entries.ty()), count(indices.ty()), builder.context().int(32));
        let bits = resize(builder, builder.bitcast(entries, with_width(entries.ty(), width(self.entry))), 64, false);
        let halves = builder.bitcast(bits, half.vector(2 * length));
        let [first, second] = [0, 1].map(|side| {
            let table = pick(builder, &[halves], &(0..length).map(|entry| Some(2 * entry + side)).collect::<Vec<_>>());
            lookup::build(builder, table, indices)
        });
        let joined = builder.shuffle(first, second, (0..2 * lanes).map(|at| Some(at % 2 * lanes + at / 2)));
        let bits = resize(builder, builder.bitcast(joined, with_width(indices.ty(), 64)), width(self.entry), false);
        builder.bitcast(bits, self.entry.vector(lanes))
    }
}

/// Whether an address lies in a global with no packed vector in it, whose constants LLVM would misread.
pub fn is_read_rightly(address: Value) -> bool {
    let bases = std::iter::successors(Some(address), |at| at.is_constant_expression().then(|| at.operand(0)));
    let Some(variable) = bases.take(SEARCH_DEPTH).find(|&base| inspect::is_variable(base)) else { return false };
    let mut level = vec![inspect::content_type(variable)];
    for _ in 0..SEARCH_DEPTH {
        if level.len() > MOST_ENTRIES as usize
            || level.iter().any(|&ty| is_vector(ty) && unpadded_bytes(element(ty)).is_none())
        {
            return false;
        }
        level = level.into_iter().flat_map(Type::member_types).collect();
    }
    level.is_empty()
}

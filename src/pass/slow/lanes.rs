//! Finds the work that is still done on single lanes.
//!
//! One or two accesses to a lane are what the program asks for. Slow code makes many, in a row or in a loop:
//!
//! ```text
//! %code  = extractelement <32 x i4> %codes, i32 %lane     ; in a loop that %codes is made outside of
//! %at    = getelementptr i8, ptr %table, i4 %code
//! %entry = load i8, ptr %at                               ; a missed lookup
//! ```

use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    Cause, Findings, cause,
    flow::{Flow, is_vector},
};
use crate::llvm::{Opcode, Value};

/// As many accesses to one vector as this cost more than the vector operations that could do their work.
const MANY_LANES: u32 = 8;

pub fn find<'m>(flow: &Flow<'m>, findings: &mut Findings<'m>) {
    let (mut seen, mut other_reads, mut has_lookups) = (FxHashSet::default(), Vec::new(), false);
    for (read, cause) in slow_reads(flow) {
        let entries = entries_picked_by(read, &mut seen);
        has_lookups |= !entries.is_empty();
        other_reads.extend(entries.is_empty().then_some((read, cause)));
        entries.into_iter().for_each(|entry| findings.add(entry, cause::TABLE_BY_LANE));
    }
    // The entries of a missed lookup are put together lane by lane too, which is no news.
    let writes = if has_lookups { Vec::new() } else { slow_writes(flow) };
    other_reads.into_iter().chain(writes).for_each(|(access, cause)| findings.add(access, cause));
}

/// The extracts that take many lanes from one vector.
fn slow_reads<'m>(flow: &Flow<'m>) -> Vec<(Value<'m>, Cause)> {
    let is_read = |read: &Value<'m>| read.is(Opcode::ExtractElement) && flow.is_derived(read.operand(0));
    let reads: Vec<Value> = flow.instructions.iter().copied().filter(is_read).collect();
    let mut counts = FxHashMap::<Value, u32>::default();
    for read in &reads {
        *counts.entry(whole_of(read.operand(0))).or_default() += 1;
    }
    let classify = |read: Value<'m>| {
        let (vector, index) = (read.operand(0), read.operand(1));
        if flow.depth(index) > flow.depth(vector) {
            return Some((read, cause::READ_IN_LOOP));
        }
        (counts[&whole_of(vector)] >= MANY_LANES && !ends_a_float_sum(read)).then_some((read, cause::TAKEN_APART))
    };
    reads.into_iter().filter_map(classify).collect()
}

/// Whether a lane is a term of a float sum. Where the source fixes their order, there is no other way to add them.
fn ends_a_float_sum(lane: Value) -> bool {
    lane.users().all(|user| user.is(Opcode::FAdd))
}

/// The vector that LLVM's vectorizers took a piece of, and extended.
fn whole_of(piece: Value<'_>) -> Value<'_> {
    const MOST_STEPS: usize = 3;
    let is_step = |value: &Value| matches!(value.opcode(), Some(Opcode::ZExt | Opcode::SExt | Opcode::ShuffleVector));
    (0..MOST_STEPS).fold(piece, |value, _| if is_step(&value) { value.operand(0) } else { value })
}

/// The inserts that set many lanes of one vector.
fn slow_writes<'m>(flow: &Flow<'m>) -> Vec<(Value<'m>, Cause)> {
    let (mut lengths, mut found) = (FxHashMap::<Value, u32>::default(), Vec::new());
    for &write in flow.instructions.iter().filter(|write| write.is(Opcode::InsertElement)) {
        let (vector, index) = (write.operand(0), write.operand(2));
        let length = lengths.get(&vector).map_or(1, |before| before + 1);
        lengths.insert(write, length);
        // The vectorizer sets ordinary lanes, and then truncates them all.
        let is_packed = |user: Value<'m>| user.is(Opcode::Trunc) && flow.is_derived(user);
        if !flow.is_derived(write) && !write.users().any(is_packed) {
            continue;
        }
        if vector.is(Opcode::Phi) && flow.depth(vector) > 0 && flow.depth(index) >= flow.depth(vector) {
            found.push((write, cause::WRITTEN_IN_LOOP));
        } else if length >= MANY_LANES {
            found.push((write, cause::PUT_TOGETHER));
        }
    }
    found
}

/// The loads and extracts whose place depends on a lane, other than counters that are stored again.
fn entries_picked_by<'m>(lane: Value<'m>, seen: &mut FxHashSet<Value<'m>>) -> Vec<Value<'m>> {
    use Opcode::*;
    let (mut pending, mut entries) = (vec![lane], Vec::new());
    while let Some(index) = pending.pop() {
        for user in index.users().filter(|&user| !is_vector(user) && seen.insert(user)) {
            match user.opcode() {
                Some(Load) if index.users().any(|other| other.is(Store)) => {}
                Some(Load | ExtractElement) => entries.push(user),
                Some(ZExt | SExt | Trunc | Freeze | Add | Or | And | Xor | Shl | Mul | GetElementPtr) => {
                    pending.push(user)
                }
                _ => {}
            }
        }
    }
    entries
}

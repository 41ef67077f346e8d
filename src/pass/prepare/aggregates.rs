//! Takes narrow vectors out of structs and arrays, so that lifting sees them as values of their own.
//!
//! A load, store, phi, select or freeze of an aggregate becomes one for each part. The aggregate is rebuilt from the
//! parts, and is erased at the end unless something that cannot be split, such as an external call, uses it.
//!
//! ```text
//! %pair = load { i32, <8 x i4> }, ptr %p  ->  %at = getelementptr i8, ptr %p, i64 4
//! %x = extractvalue %pair, 1                  %x = load <8 x i4>, ptr %at
//! ```

use std::{ops::Range, rc::Rc};

use rustc_hash::FxHashMap;

use super::{
    lanes::alignment_at,
    origin::Packed,
    parts::{Part, parts, put_together, take_apart},
    points::{Points, has_room_after},
    survey::Survey,
    volatile::{accessed, inherit},
};
use crate::llvm::{Block, Builder, Function, Opcode, Type, Value};

pub fn split<'m>(function: Function<'m>, survey: &mut Survey<'m>) -> bool {
    let mut splitter = Splitter { survey, types: FxHashMap::default(), values: FxHashMap::default() };
    let packed = Packed::within(function, splitter.survey);
    if !function.instructions().any(|instruction| splitter.must_split(instruction, &packed)) {
        return false;
    }
    function.tidy_control_flow();
    let packed = Packed::within(function, splitter.survey);
    let order = function.blocks_in_order().into_iter().flat_map(|(block, _)| block.instructions());
    let chosen: Vec<Value> =
        order.filter(|&old| splitter.must_split(old, &packed) || splitter.moves_member(old)).collect();

    let (mut replaced, mut phis, points) = (Vec::new(), Vec::new(), Points::default());
    for old in chosen {
        let builder = &Builder::before(old);
        match old.opcode() {
            Some(Opcode::InsertValue) => {
                splitter.insert(builder, old);
                continue;
            }
            Some(Opcode::ExtractValue) if !splitter.is_known(old.operand(0)) => continue,
            Some(Opcode::ExtractValue) => splitter.extract(builder, old),
            Some(Opcode::Store) => splitter.store(builder, old),
            _ => {
                let values = splitter.make_parts(builder, old);
                if old.is(Opcode::Phi) {
                    builder.move_before(points.after(old));
                    phis.push((old, values.clone()));
                }
                splitter.replace_by_parts(builder, old, values);
            }
        }
        replaced.push(old);
    }
    for (old, new) in phis {
        splitter.connect(old, &new);
    }
    Value::erase_together(&replaced);

    // In the function's order, since the order of erasing shows in what debug records are salvaged.
    let touched: rustc_hash::FxHashSet<Value> =
        splitter.values.iter().flat_map(|(&whole, parts)| parts.iter().copied().chain([whole])).collect();
    Value::erase_unused(&function.instructions().filter(|value| touched.contains(value)).collect::<Vec<_>>());
    true
}

struct Splitter<'a, 'm> {
    survey: &'a mut Survey<'m>,
    types: FxHashMap<Type<'m>, Option<Rc<[Part<'m>]>>>,
    /// The parts of each aggregate that has been split.
    values: FxHashMap<Value<'m>, Vec<Value<'m>>>,
}

impl<'m> Splitter<'_, 'm> {
    fn try_parts_of_type(&mut self, ty: Type<'m>) -> Option<Rc<[Part<'m>]>> {
        self.types.entry(ty).or_insert_with(|| parts(ty, self.survey).map(Rc::from)).clone()
    }

    fn parts_of_type(&mut self, ty: Type<'m>) -> Rc<[Part<'m>]> {
        self.try_parts_of_type(ty).expect("no larger than a type that was checked")
    }

    fn is_splittable(&mut self, value: Value<'m>) -> bool {
        value.ty().is_aggregate() && self.survey.is_narrow(value.ty()) && self.try_parts_of_type(value.ty()).is_some()
    }

    fn must_split(&mut self, instruction: Value<'m>, packed: &Packed<'m>) -> bool {
        let whole = match instruction.opcode() {
            Some(Opcode::Load | Opcode::Store) => {
                return accessed(instruction).is_some_and(|it| self.is_splittable(it));
            }
            Some(Opcode::Select | Opcode::Freeze) => instruction,
            Some(Opcode::Phi) if instruction.ty().is_aggregate() && has_room_around(instruction) => instruction,
            Some(Opcode::ExtractValue) => match instruction.operand(0) {
                source if source.is_constant() || source.is(Opcode::InsertValue) => source,
                _ => return false,
            },
            _ => return false,
        };
        self.is_splittable(whole) && packed.contains(whole, self.survey)
    }

    fn moves_member(&mut self, instruction: Value<'m>) -> bool {
        matches!(instruction.opcode(), Some(Opcode::InsertValue | Opcode::ExtractValue))
            && self.is_splittable(instruction.operand(0))
    }

    fn is_known(&self, whole: Value<'m>) -> bool {
        whole.is_constant() || self.values.contains_key(&whole)
    }

    fn parts_of(&mut self, builder: &Builder<'m>, whole: Value<'m>) -> Vec<Value<'m>> {
        match self.values.get(&whole) {
            Some(parts) => parts.clone(),
            None => take_apart(builder, whole, &self.parts_of_type(whole.ty())),
        }
    }

    /// Gives the uses of `old` to the whole that has these parts.
    fn replace_by_parts(&mut self, builder: &Builder<'m>, old: Value<'m>, values: Vec<Value<'m>>) {
        let whole = put_together(builder, old.ty(), &self.parts_of_type(old.ty()), &values);
        old.replace_uses_with(whole);
        self.values.insert(whole, values);
    }

    /// One load, phi, select or freeze for each part.
    fn make_parts(&mut self, builder: &Builder<'m>, old: Value<'m>) -> Vec<Value<'m>> {
        let parts = self.parts_of_type(old.ty());
        match old.opcode() {
            Some(Opcode::Load) => {
                let load = |part: &Part<'m>| {
                    let (pointer, alignment) = address(builder, old, old.operand(0), part);
                    inherit(builder.load(part.ty, pointer, alignment), old)
                };
                parts.iter().map(load).collect()
            }
            Some(Opcode::Phi) => parts.iter().map(|part| builder.phi(part.ty)).collect(),
            Some(Opcode::Select) => {
                let (yes, no) = (self.parts_of(builder, old.operand(1)), self.parts_of(builder, old.operand(2)));
                yes.into_iter().zip(no).map(|(yes, no)| builder.select(old.operand(0), yes, no)).collect()
            }
            _ => self.parts_of(builder, old.operand(0)).into_iter().map(|part| builder.freeze(part)).collect(),
        }
    }

    fn store(&mut self, builder: &Builder<'m>, old: Value<'m>) {
        let whole = old.operand(0);
        for (part, value) in self.parts_of_type(whole.ty()).iter().zip(self.parts_of(builder, whole)) {
            let (pointer, alignment) = address(builder, old, old.operand(1), part);
            inherit(builder.store(value, pointer, alignment), old);
        }
    }

    fn insert(&mut self, builder: &Builder<'m>, old: Value<'m>) {
        let (mut values, member) = (self.parts_of(builder, old.operand(0)), old.operand(1));
        match locate(&self.parts_of_type(old.ty()), &old.member_path()) {
            Position::Inside(index, rest) => values[index] = builder.insert_member(values[index], member, &rest),
            Position::Spanning(range) => values[range].copy_from_slice(&self.parts_of(builder, member)),
        }
        self.values.insert(old, values);
    }

    fn extract(&mut self, builder: &Builder<'m>, old: Value<'m>) {
        let values = self.parts_of(builder, old.operand(0));
        match locate(&self.parts_of_type(old.operand(0).ty()), &old.member_path()) {
            Position::Inside(index, rest) => old.replace_uses_with(builder.extract_member(values[index], &rest)),
            Position::Spanning(range) => self.replace_by_parts(builder, old, values[range].to_vec()),
        }
    }

    fn connect(&mut self, old: Value<'m>, phis: &[Value<'m>]) {
        // A block that has two edges to the phi must give the same value along both.
        let mut given: FxHashMap<Block, Vec<Value>> = FxHashMap::default();
        for (whole, from) in old.incoming() {
            let values = given.entry(from).or_insert_with(|| self.parts_of(&Builder::before(from.terminator()), whole));
            phis.iter().zip(values).for_each(|(phi, value)| phi.add_incoming(*value, from));
        }
    }
}

/// Whether instructions may be put after a phi and at the end of each block that leads to it.
fn has_room_around(phi: Value) -> bool {
    let is_blocked = |from: Block| matches!(from.terminator().opcode(), Some(Opcode::CatchSwitch | Opcode::CallBr));
    has_room_after(phi) && !phi.incoming().any(|(_, from)| is_blocked(from))
}

/// Where a member lies among the parts of its aggregate.
enum Position {
    /// In one part, at this path from it.
    Inside(usize, Vec<u32>),
    Spanning(Range<usize>),
}

fn locate(parts: &[Part], path: &[u32]) -> Position {
    match parts.iter().position(|part| path.starts_with(&part.path)) {
        Some(index) => Position::Inside(index, path[parts[index].path.len()..].to_vec()),
        None => {
            let start = parts.partition_point(|part| part.path[..] < *path);
            Position::Spanning(start..start + parts[start..].partition_point(|part| part.path.starts_with(path)))
        }
    }
}

/// The address and the alignment of one part of what a load or store moves.
fn address<'m>(builder: &Builder<'m>, access: Value<'m>, pointer: Value<'m>, part: &Part<'m>) -> (Value<'m>, u32) {
    let (module, whole) = (access.block().function().module(), accessed(access).expect("a load or store").ty());
    let (offset, _) = part.path.iter().fold((0, whole), |(start, ty), &index| {
        let (offset, member) = module.member_of(ty, index);
        (start + offset, member)
    });
    (builder.offset(pointer, offset), alignment_at(access.alignment(), offset))
}

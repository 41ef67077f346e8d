//! Global variables, stack slots and addresses: the same bytes in the same places, under types with no narrow vector.
//!
//! ```text
//! <8 x i4>                 ->  [4 x i8]
//! { i8, <3 x i4>, ptr }    ->  <{ i8, [1 x i8], [2 x i8], [4 x i8], ptr }>
//! ```

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use super::{
    constants,
    lanes::{replace, store_size},
    registers,
    survey::{Content, Survey, bottom_up, constant_operands},
};
use crate::{
    lane::Packing,
    llvm::{Function, Module, Opcode, Type, TypeKind, Value},
};

pub fn retype_variables<'m>(module: Module<'m>, survey: &mut Survey<'m>) -> bool {
    let (mut layout, mut folded, mut changed) = (Layout::new(module), FxHashMap::default(), false);
    for variable in module.variables() {
        let ty = variable.pointee_type().expect("a variable has a type");
        let old = variable.initial_contents();
        if !ty.has_size() || !survey.is_narrow(ty) && !old.is_some_and(|old| survey.has_narrow_expression(old)) {
            continue;
        }
        let old = old.unwrap_or_else(|| ty.zero());
        let contents = constants::fold(module, old, &mut folded, survey);
        let new = layout.contents(contents, survey).unwrap_or(contents);
        if new != old {
            variable.retype_variable(new);
            changed = true;
        }
    }
    changed
}

pub fn retype_addresses<'m>(function: Function<'m>, survey: &mut Survey<'m>) -> bool {
    let mut layout = Layout::new(function.module());
    // Vectors of `i1` may be the target's own types, whose code must not change.
    let least = if registers::exist_for(function) { Content::Fields } else { Content::Bits };
    let is_wanted = |address: &Value<'m>| address.pointee_type().is_some_and(|ty| survey.content(ty) >= least);
    let addresses: Vec<Value> = function.instructions().filter(is_wanted).collect();
    for &address in &addresses {
        match address.pointee_type() {
            Some(ty) if address.is(Opcode::Alloca) => address.set_allocated_type(layout.ty(ty, survey)),
            _ => replace(address, address.address_in_bytes()),
        }
    }
    !addresses.is_empty()
}

struct Layout<'m> {
    module: Module<'m>,
    types: FxHashMap<Type<'m>, Type<'m>>,
    constants: FxHashMap<Value<'m>, Option<Value<'m>>>,
}

impl<'m> Layout<'m> {
    fn new(module: Module<'m>) -> Layout<'m> {
        Layout { module, types: FxHashMap::default(), constants: FxHashMap::default() }
    }

    /// A type of the same size whose other members lie where they did. It may need less alignment.
    fn ty(&mut self, ty: Type<'m>, survey: &mut Survey<'m>) -> Type<'m> {
        let module = self.module;
        let children = |ty: Type<'m>| if survey.is_narrow(ty) { ty.member_types() } else { Vec::new() };
        bottom_up(ty, &mut self.types, children, |ty, members| match ty.kind() {
            _ if ty.packing() != Packing::Ordinary => bytes(module, module.stride_of(ty)),
            _ if members.is_empty() => ty,
            TypeKind::Array { length, .. } => members[0].array(length),
            _ => module.context().structure(&with_padding(module, ty, members, |gap| gap), true),
        })
    }

    /// A constant with the same bytes, of the type that [`Layout::ty`] gives; `None` if a lane depends on an address.
    fn contents(&mut self, constant: Value<'m>, survey: &mut Survey<'m>) -> Option<Value<'m>> {
        let (module, survey) = (self.module, RefCell::new(survey));
        let children = |constant: Value<'m>| {
            let has_narrow_member = constant.ty().is_aggregate() && survey.borrow_mut().is_narrow(constant.ty());
            if has_narrow_member { constant_operands(constant) } else { Vec::new() }
        };
        let mut known = std::mem::take(&mut self.constants);
        let contents = bottom_up(constant, &mut known, children, |constant, members| {
            let members: Vec<Value> = members.iter().copied().collect::<Option<_>>()?;
            let (old, new) = (constant.ty(), self.ty(constant.ty(), &mut survey.borrow_mut()));
            Some(match old.kind() {
                _ if new == old => constant,
                // Some address spaces of GPUs take no other initializer.
                _ if constant.is_undefined() => constant.undefined_as(new),
                _ if constant == old.zero() => new.zero(),
                TypeKind::Vector { .. } => pack(module, constant)?,
                TypeKind::Array { .. } => members[0].ty().constant_array(&members),
                _ => module.context().packed_constant(&with_padding(module, old, &members, Type::zero)),
            })
        });
        self.constants = known;
        contents
    }
}

fn bytes(module: Module<'_>, count: u64) -> Type<'_> {
    module.context().int(8).array(count)
}

/// The bytes that a store of a narrow constant writes, and then zeros up to the size of its type.
fn pack<'m>(module: Module<'m>, constant: Value<'m>) -> Option<Value<'m>> {
    let byte = module.context().int(8);
    let stored = module.reinterpret(constant, byte.vector(store_size(constant.ty())))?;
    let bytes = (0..module.stride_of(constant.ty()) as u32).map(|index| stored.element(index).unwrap_or(byte.zero()));
    Some(byte.constant_array(&bytes.collect::<Vec<_>>()))
}

/// The stand-ins for the fields of a struct, with a filler for each gap between or after them.
fn with_padding<'m, T: Copy>(
    module: Module<'m>,
    structure: Type<'m>,
    fields: &[T],
    filler: impl Fn(Type<'m>) -> T,
) -> Vec<T> {
    let gap = |from: u64, to: u64| (to > from).then(|| filler(bytes(module, to - from)));
    let (mut padded, mut end) = (Vec::new(), 0);
    for (index, &field) in (0..).zip(fields) {
        let (offset, ty) = module.member_of(structure, index);
        padded.extend(gap(end, offset).into_iter().chain([field]));
        end = offset + module.stride_of(ty);
    }
    padded.extend(gap(end, module.stride_of(structure)));
    padded
}

//! Finds narrow vectors inside types, constants and functions.

use std::hash::Hash;

use rustc_hash::FxHashMap;

use crate::{
    lane::Packing,
    llvm::{Function, Type, Value},
};

/// The narrow vectors in a type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Content {
    Ordinary,
    /// Only vectors that are packed or not by where they come from: those of `i1`, and of 9 to 31 bits.
    Bits,
    /// Some vector of `i2` to `i7`.
    Fields,
}

/// Remembers its answers, since types and constants share their parts.
#[derive(Default)]
pub struct Survey<'m> {
    aggregates: FxHashMap<Type<'m>, Content>,
    constants: FxHashMap<Value<'m>, bool>,
}

impl<'m> Survey<'m> {
    pub fn content(&mut self, ty: Type<'m>) -> Content {
        let own = |ty: Type<'m>| match ty.packing() {
            Packing::Mask | Packing::Wide => Content::Bits,
            Packing::Fields => Content::Fields,
            Packing::Ordinary => Content::Ordinary,
        };
        if !ty.is_aggregate() {
            return own(ty);
        }
        bottom_up(ty, &mut self.aggregates, Type::member_types, |ty, members| {
            members.iter().copied().fold(own(ty), Content::max)
        })
    }

    pub fn is_narrow(&mut self, ty: Type<'m>) -> bool {
        self.content(ty) != Content::Ordinary
    }

    /// Whether this is an alloca, a global variable or an address computation whose layout has a narrow vector.
    pub fn points_to_narrow(&mut self, value: Value<'m>) -> bool {
        value.pointee_type().is_some_and(|ty| self.is_narrow(ty))
    }

    /// Whether this is a constant in which an expression makes or takes a narrow vector, or makes a lane of one.
    pub fn has_narrow_expression(&mut self, value: Value<'m>) -> bool {
        if !value.is_composite_constant() {
            return false;
        }
        let mut known = std::mem::take(&mut self.constants);
        let found = bottom_up(value, &mut known, constant_operands, |constant, operands| {
            let narrow = |value: Value<'m>| value.ty().is_narrow_vector();
            operands.contains(&true)
                || if constant.is_constant_expression() {
                    narrow(constant) || constant.operands().any(narrow) || self.points_to_narrow(constant)
                } else {
                    narrow(constant) && constant.operands().any(Value::is_constant_expression)
                }
        });
        self.constants = known;
        found
    }

    pub fn in_signature(&mut self, function: Function<'m>) -> bool {
        function.parameters().map(Value::ty).chain([function.result_type()]).any(|ty| self.is_narrow(ty))
    }

    /// Whether this is a definition with a narrow vector anywhere in it.
    pub fn involves(&mut self, function: Function<'m>) -> bool {
        let in_instruction = |survey: &mut Survey<'m>, instruction: Value<'m>| {
            survey.is_narrow(instruction.ty())
                || survey.points_to_narrow(instruction)
                || (instruction.operands())
                    .any(|value| survey.is_narrow(value.ty()) || survey.has_narrow_expression(value))
        };
        !function.is_declaration()
            && (self.in_signature(function) || function.instructions().any(|found| in_instruction(self, found)))
    }
}

/// The constants that a constant is made of. A global is an address, and is not made of its contents.
pub fn constant_operands(constant: Value<'_>) -> Vec<Value<'_>> {
    if constant.is_composite_constant() { constant.operands().collect() } else { Vec::new() }
}

/// Evaluates an acyclic graph from its leaves up, each node once, and with no recursion however deep it is.
pub fn bottom_up<Node: Copy + Eq + Hash, Answer: Copy>(
    root: Node,
    known: &mut FxHashMap<Node, Answer>,
    mut children: impl FnMut(Node) -> Vec<Node>,
    mut combine: impl FnMut(Node, &[Answer]) -> Answer,
) -> Answer {
    let mut pending: Vec<(Node, Option<Vec<Node>>)> = vec![(root, None)];
    while let Some((node, visited)) = pending.pop() {
        if let Some(below) = visited {
            let answers: Vec<Answer> = below.iter().map(|child| known[child]).collect();
            known.insert(node, combine(node, &answers));
        } else if !known.contains_key(&node) {
            let below = children(node);
            pending.push((node, Some(below.clone())));
            pending.extend(below.into_iter().rev().map(|child| (child, None)));
        }
    }
    known[&root]
}

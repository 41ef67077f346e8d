//! A struct or array as a flat list of its narrow vectors and of the ordinary members between them.

use super::survey::Survey;
use crate::llvm::{Builder, Type, TypeKind, Value};

/// An aggregate with more members than this, counted at all depths, stays whole. Each instruction on it would otherwise
/// become that many.
const MOST_MEMBERS: usize = 1024;

/// A narrow vector, or a member with none inside it.
pub struct Part<'m> {
    /// The indices that lead to it, as `extractvalue` takes them.
    pub path: Vec<u32>,
    pub ty: Type<'m>,
}

/// The parts of a type, in order. Anything but an aggregate with narrow vectors is its own only part.
pub fn parts<'m>(ty: Type<'m>, survey: &mut Survey<'m>) -> Option<Vec<Part<'m>>> {
    let (mut parts, mut pending, mut seen) = (Vec::new(), vec![Part { path: Vec::new(), ty }], 0);
    while let Some(part) = pending.pop() {
        if !part.ty.is_aggregate() || !survey.is_narrow(part.ty) {
            parts.push(part);
            continue;
        }
        let members = match part.ty.kind() {
            TypeKind::Array { element, length } => vec![element; length.min(MOST_MEMBERS as u64 + 1) as usize],
            _ => part.ty.member_types(),
        };
        seen += members.len();
        if seen > MOST_MEMBERS {
            return None;
        }
        let member = |(index, ty)| Part { path: [&part.path[..], &[index as u32]].concat(), ty };
        pending.extend(members.into_iter().enumerate().rev().map(member));
    }
    Some(parts)
}

pub fn take_apart<'m>(builder: &Builder<'m>, whole: Value<'m>, parts: &[Part<'m>]) -> Vec<Value<'m>> {
    parts.iter().map(|part| builder.extract_member(whole, &part.path)).collect()
}

pub fn put_together<'m>(builder: &Builder<'m>, ty: Type<'m>, parts: &[Part<'m>], values: &[Value<'m>]) -> Value<'m> {
    parts.iter().zip(values).fold(ty.poison(), |whole, (part, &value)| builder.insert_member(whole, value, &part.path))
}

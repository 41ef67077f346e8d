//! Tells packed data from ordinary masks.
//!
//! A `<K x i1>` that comes from memory, from an integer or from other narrow lanes is packed data. One that comes from
//! a compare of ordinary lanes is a mask that the back end handles well, and is left alone.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    registers,
    survey::{Content, Survey},
};
use crate::llvm::{Function, Intrinsic, Opcode, Value};

/// The values that are, or hold, packed data. It describes the code as it was, so ask before changing any.
pub struct Packed<'m> {
    values: FxHashSet<Value<'m>>,
    /// The functions that may return packed data.
    results: FxHashSet<Function<'m>>,
}

impl<'m> Packed<'m> {
    pub fn within(function: Function<'m>, survey: &mut Survey<'m>) -> Packed<'m> {
        Packed::across(&[function], &[], survey)
    }

    /// Also follows values into and out of `private`, all of whose callers are among `functions`.
    pub fn across(functions: &[Function<'m>], private: &[Function<'m>], survey: &mut Survey<'m>) -> Packed<'m> {
        let private: FxHashMap<Function, Vec<Value>> =
            private.iter().map(|&function| (function, function.parameters().collect())).collect();
        let mut packed = Packed { values: FxHashSet::default(), results: FxHashSet::default() };
        let registers: FxHashSet<Value> = functions.iter().copied().flat_map(registers::within).collect();
        let values = functions.iter().flat_map(|function| function.parameters().chain(function.instructions()));
        let mut pending: Vec<Value> = values.filter(|&value| is_source(value, survey)).collect();

        while let Some(value) = pending.pop() {
            if !survey.is_narrow(value.ty()) || registers.contains(&value) || !packed.values.insert(value) {
                continue;
            }
            for user in value.users() {
                match user.opcode() {
                    Some(Opcode::Ret) => {
                        let function = user.block().function();
                        if private.contains_key(&function) && packed.results.insert(function) {
                            pending.extend(function.value().users());
                        }
                    }
                    Some(Opcode::Call | Opcode::Invoke) if user.intrinsic().is_none() => {
                        let parameters = user.callee().and_then(|callee| private.get(&callee)).into_iter().flatten();
                        let passed = user.arguments().zip(parameters).filter(|&(argument, _)| argument == value);
                        pending.extend(passed.map(|(_, &parameter)| parameter));
                    }
                    _ => pending.push(user),
                }
            }
        }
        packed
    }

    pub fn contains(&self, value: Value<'m>, survey: &mut Survey<'m>) -> bool {
        self.values.contains(&value) || survey.content(value.ty()) == Content::Fields
    }

    pub fn is_returned_by(&self, function: Function<'m>, survey: &mut Survey<'m>) -> bool {
        self.results.contains(&function) || survey.content(function.result_type()) == Content::Fields
    }
}

fn is_source<'m>(value: Value<'m>, survey: &mut Survey<'m>) -> bool {
    match survey.content(value.ty()) {
        Content::Ordinary => false,
        Content::Fields => true,
        Content::Bits => {
            matches!(value.opcode(), Some(Opcode::Load | Opcode::BitCast))
                || value.intrinsic().is_some_and(Intrinsic::is_load)
        }
    }
}

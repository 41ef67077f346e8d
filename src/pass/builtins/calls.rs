//! From the header's calls, which take addresses, to pure calls on values.

use super::{Builtin, Operation, Stream, calls_of, erase_if_unused, tables};
use crate::{
    llvm::{Builder, Function, Module, Opcode, Predicate, TypeKind, Value},
    pass::prepare::lanes::{count, resize, splat},
};

/// How the header's symbols start. A change to what one of them takes or means needs a new version.
const PREFIX: &str = "lanepack_v1_";
/// A table of at most this many entries is read whole, before the optimizer folds or hoists the read.
const LONGEST_TABLE: u64 = 256;

/// Restates the calls of the header's builtins, and tells whether there were any. A call that is not as the header
/// makes it, such as one that an earlier optimizer has changed, keeps its C body.
pub fn recognize(module: Module) -> bool {
    let mut changed = false;
    for (function, name) in module.functions().filter_map(with_builtin_name).collect::<Vec<_>>() {
        let mut is_recognized = false;
        for call in calls_of(function).into_iter().filter(|call| call.ty().kind() == TypeKind::Void) {
            if name == "require_plugin" || restate(&name, call).is_some() {
                call.erase();
                is_recognized = true;
            }
        }
        if is_recognized {
            erase_if_unused(function);
        }
        changed |= is_recognized;
    }
    changed
}

fn with_builtin_name(function: Function<'_>) -> Option<(Function<'_>, String)> {
    // Where symbols get an underscore, clang marks an `asm` name with a byte that turns that off.
    Some((function, function.name().trim_start_matches('\u{1}').strip_prefix(PREFIX)?.to_owned()))
}

/// Builds what a call does, or nothing at all.
fn restate<'m>(name: &str, call: Value<'m>) -> Option<Value<'m>> {
    let arguments: Vec<Value> = call.arguments().collect();
    let is_pointer = |value: Value| value.ty().kind() == TypeKind::Pointer;
    let is_integer = |value: Value| value.ty().int_bits().is_some();
    let &[result, to, source, fourth, ref rest @ ..] = &arguments[..] else { return None };
    if !is_pointer(result) || !is_pointer(source) || !is_integer(fourth) {
        return None;
    }
    let to = Stream::decode(to.as_int()?)?;
    let builder = &Builder::before(call);
    if name == "load_at" {
        return Some(builder.store(load_at(builder, to, source, fourth)?, result, 1));
    }

    let builtin = Builtin::new(Operation::named(name)?, to, Stream::decode(fourth.as_int()?)?)?;
    let context = builder.context();
    let vector = || builder.load(builtin.from.vector_type(context), source, 1);
    let value = match (builtin.operation, rest) {
        (Operation::Unpack, []) => {
            apply(builder, builtin, &[builder.load(builtin.from.stored_type(context), source, 1)])
        }
        (Operation::Pack | Operation::As | Operation::SumGroups, []) => apply(builder, builtin, &[vector()]),
        (Operation::Fields, &[first]) if first.ty() == context.int(32) => apply(builder, builtin, &[vector(), first]),
        (Operation::Lookup, &[table, length]) if is_pointer(table) => {
            let length = length.as_int()?;
            look_up(builder, builtin, vector(), table, length)
        }
        _ => return None,
    };
    Some(builder.store(value, result, 1))
}

/// Calls the builtin's pure function. A mere change between whole bytes, of which the optimizer can only make
/// good use, is written out at once.
fn apply<'m>(builder: &Builder<'m>, builtin: Builtin, operands: &[Value<'m>]) -> Value<'m> {
    let Builtin { operation, to, from } = builtin;
    let is_ordinary = |stream: Stream| stream.bits >= 8 && stream.bits.is_power_of_two();
    if matches!(operation, Operation::Unpack | Operation::Pack | Operation::As) && is_ordinary(to) && is_ordinary(from)
    {
        return builtin.build(builder, operands);
    }
    let context = builder.context();
    let result = if operation == Operation::Pack { to.stored_type(context) } else { to.vector_type(context) };
    let name = match operation {
        Operation::Lookup => format!("{builtin}.{}", count(operands[1].ty())),
        _ => builtin.to_string(),
    };
    let parameters: Vec<_> = operands.iter().map(|operand| operand.ty()).collect();
    let function = builder.module().declare_pure(&name, result, &parameters);
    if operation == Operation::Unpack {
        // Unpacking is cheapest beside its load, which can then be split into windows.
        function.keep_calls_apart();
    }
    builder.call(function, operands)
}

/// `length` entries are known to be there. If it is 0, only those that the indices name may be read.
fn look_up<'m>(
    builder: &Builder<'m>,
    builtin: Builtin,
    indices: Value<'m>,
    table: Value<'m>,
    length: u64,
) -> Value<'m> {
    let entry = builder.context().int(builtin.to.bits);
    if (1..=LONGEST_TABLE).contains(&length) {
        return apply(builder, builtin, &[indices, builder.load(entry.vector(length as u32), table, 1)]);
    }
    tables::gather(builder, table, length, (indices, builtin.from.is_signed), builtin.to.bits)
}

/// The vector that starts `lane` lanes after `from`.
///
/// A start within a byte takes two loads, a byte apart, whose words are shifted together. Where they overlap, they
/// agree. A start between bytes loads the same words twice, so that it needs no branch to leave the next byte alone.
fn load_at<'m>(builder: &Builder<'m>, stream: Stream, from: Value<'m>, lane: Value<'m>) -> Option<Value<'m>> {
    let context = builder.context();
    if !stream.bits.is_power_of_two() || !stream.fills_bytes() {
        return None;
    }
    if stream.bits >= 8 {
        let start = builder.element_address(context.int(stream.bits), from, lane);
        return Some(builder.load(stream.vector_type(context), start, 1));
    }
    let by = |opcode, value: Value<'m>, number: u32| builder.binary(opcode, value, splat(value.ty(), number.into()));
    let word_bits = 8 << stream.bytes().trailing_zeros().min(3);
    let words = Stream { lanes: stream.total_bits() / word_bits, bits: word_bits, ..stream };
    let load = |address| builder.load(words.vector_type(context), address, 1);

    let start = builder.element_address(context.int(8), from, by(Opcode::UDiv, lane, 8 / stream.bits));
    let skipped = by(Opcode::And, by(Opcode::Mul, lane, stream.bits), 7);
    let is_within_byte = builder.compare(Predicate::Ne, skipped, lane.ty().zero());
    let next = builder.element_address(context.int(8), start, builder.resize(is_within_byte, lane.ty(), false));
    let remaining = by(Opcode::And, builder.binary(Opcode::Sub, lane.ty().zero(), skipped), 7);

    let shift = |opcode, address, amount| {
        let one = context.int(word_bits).vector(1).poison();
        let amount = builder.insert_element(one, resize(builder, amount, word_bits, false), context.int(32).zero());
        builder.binary(opcode, load(address), builder.shuffle(amount, one, (0..words.lanes).map(|_| Some(0))))
    };
    let (earlier, later) =
        if builder.module().is_big_endian() { (Opcode::Shl, Opcode::LShr) } else { (Opcode::LShr, Opcode::Shl) };
    let joined = builder.binary(Opcode::Or, shift(earlier, start, skipped), shift(later, next, remaining));
    Some(apply(builder, Builtin { operation: Operation::As, to: stream, from: words }, &[joined]))
}

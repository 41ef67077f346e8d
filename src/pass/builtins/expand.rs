//! From the pure calls to the plain IR that they stand for.

use super::{Builtin, Operation, Stream, calls_of, erase_if_unused, tables};
use crate::{
    llvm::{Builder, Function, Module, Opcode, Value},
    pass::{
        Catalogs, lookup,
        prepare::{
            lanes::{count, replace, resize, splat},
            volatile::inherit,
        },
    },
    target::Capability,
};

/// Expands every pure call that [`recognize`](super::recognize) made, and tells whether there were any.
pub fn expand(module: Module) -> bool {
    replace_calls(module).inspect(|bypassed| Value::erase_unused(bypassed)).is_some()
}

/// Gives the operands that may have lost their last use, unless there were no calls.
fn replace_calls(module: Module<'_>) -> Option<Vec<Value<'_>>> {
    let with_builtin = |function| Some((function, Builtin::declared_by(function)?));
    let mut declared: Vec<(Function, Builtin)> = module.functions().filter_map(with_builtin).collect();
    // These look at how their operands are made.
    declared.sort_by_key(|(_, builtin)| (builtin.operation == Operation::Pack, builtin.operation == Operation::Lookup));
    let (mut bypassed, mut catalogs, mut copies) = (Vec::new(), Catalogs::default(), tables::Copies::default());
    for &(function, builtin) in &declared {
        for call in calls_of(function) {
            let operands: Vec<Value> = call.arguments().collect();
            let result = match builtin.operation {
                Operation::Lookup => {
                    let target = catalogs.of(call.block().function()).target;
                    tables::look_up(call, target.has(Capability::Lookup), &mut copies)
                }
                _ => builtin.build(&Builder::before(call), &operands),
            };
            replace(call, result);
            if matches!(operands[0].opcode(), Some(Opcode::ZExt | Opcode::SExt)) {
                bypassed.push(operands[0]);
            }
            match builtin.operation {
                Operation::Unpack => load_as_lanes(operands[0]),
                Operation::Pack if result != operands[0] => store_as_lanes(result),
                Operation::Lookup if operands[1].is(Opcode::Load) => bypassed.push(operands[1]),
                _ => {}
            }
        }
        erase_if_unused(function);
    }
    (!declared.is_empty()).then_some(bypassed)
}

/// States the header's operations as IR that holds nothing of lanepack's, for those who evaluate a source. Their C
/// bodies move one bit at a time, which would take thousands of times as many steps.
pub fn spell_out(module: Module) {
    super::recognize(module);
    // The loads of tables stay, used or not: a lookup may read all of an array.
    replace_calls(module);
    for function in module.functions().filter(|&function| lookup::is_declared_by(function)).collect::<Vec<_>>() {
        for call in calls_of(function) {
            replace(call, tables::look_up_each_lane(&Builder::before(call), call.operand(0), call.operand(1)));
        }
        erase_if_unused(function);
    }
}

impl Builtin {
    pub(super) fn build<'m>(self, builder: &Builder<'m>, operands: &[Value<'m>]) -> Value<'m> {
        let Builtin { operation, to, from } = self;
        let extend = |lanes| resize(builder, lanes, to.bits, from.is_signed);
        match operation {
            Operation::Unpack => extend(from.read(builder, operands[0])),
            Operation::Pack => to.write(builder, low_bits(builder, operands[0], to.bits)),
            Operation::As => builder.bitcast(operands[0], to.vector_type(builder.context())),
            Operation::SumGroups => sum_groups(builder, extend(operands[0]), to.lanes),
            Operation::Fields => extend(fields(builder, from, operands[0], operands[1], to.lanes)),
            Operation::Lookup => unreachable!("a lookup depends on its target"),
        }
    }
}

/// Truncates each lane. This undoes an extension, such as the one that C puts after a comparison.
pub(super) fn low_bits<'m>(builder: &Builder<'m>, lanes: Value<'m>, bits: u32) -> Value<'m> {
    match lanes.opcode() {
        Some(opcode @ (Opcode::ZExt | Opcode::SExt)) => resize(builder, lanes.operand(0), bits, opcode == Opcode::SExt),
        _ => resize(builder, lanes, bits, false),
    }
}

/// Adds neighbours, in pairs for as long as the groups are even.
fn sum_groups<'m>(builder: &Builder<'m>, mut terms: Value<'m>, groups: u32) -> Value<'m> {
    while count(terms.ty()) > groups {
        let size = count(terms.ty()) / groups;
        let step = if size.is_multiple_of(2) { 2 } else { size };
        let every_step = |first: u32| {
            builder.shuffle(terms, terms.ty().poison(), (first..count(terms.ty())).step_by(step as usize).map(Some))
        };
        terms = (1..step).fold(every_step(0), |sum, first| builder.binary(Opcode::Add, sum, every_step(first)));
    }
    terms
}

/// Field `first` of each byte, then the next, until there are `lanes`. The numbers of fields wrap.
fn fields<'m>(builder: &Builder<'m>, from: Stream, vector: Value<'m>, first: Value<'m>, lanes: u32) -> Value<'m> {
    let (bytes, per_byte) = (from.bytes(), 8 / from.bits);
    let pick = |vector: Value<'m>, source: &dyn Fn(u32) -> u32| {
        builder.shuffle(vector, vector.ty().poison(), (0..lanes).map(|lane| Some(source(lane))))
    };
    if let Some(first) = first.as_int() {
        let field = |lane: u32| (first as u32).wrapping_add(lane / bytes) % per_byte;
        let position = |lane: u32| if from.is_high_first { per_byte - 1 - field(lane) } else { field(lane) };
        return pick(vector, &|lane| lane % bytes * per_byte + position(lane));
    }
    let (byte, index) = (builder.context().int(8), builder.context().int(32));
    let shifts = (0..lanes / bytes).fold(byte.vector(lanes / bytes).poison(), |shifts, part| {
        let field = builder.binary(Opcode::Add, builder.resize(first, byte, false), byte.constant(part.into()));
        let shift = builder.binary(
            Opcode::And,
            builder.binary(Opcode::Mul, field, splat(byte, from.bits.into())),
            splat(byte, 7),
        );
        builder.insert_element(shifts, shift, index.constant(part.into()))
    });
    let repeated = pick(builder.bitcast(vector, byte.vector(bytes)), &|lane| lane % bytes);
    resize(builder, builder.binary(Opcode::LShr, repeated, pick(shifts, &|lane| lane / bytes)), from.bits, false)
}

/// Makes a load that is only reinterpreted load that type itself.
fn load_as_lanes(load: Value) {
    let Some(cast) = sole_plain_user(load).filter(|cast| load.is(Opcode::Load) && cast.is(Opcode::BitCast)) else {
        return;
    };
    replace(cast, inherit(Builder::before(load).load(cast.ty(), load.operand(0), load.alignment()), load));
    load.erase();
}

/// Makes a store of reinterpreted lanes store the lanes themselves.
fn store_as_lanes(cast: Value) {
    let Some(store) = sole_plain_user(cast).filter(|store| cast.is(Opcode::BitCast) && store.is(Opcode::Store)) else {
        return;
    };
    store.set_operand(0, cast.operand(0));
    cast.erase();
}

/// The one instruction that uses a value, unless it or the value is a volatile or atomic access.
fn sole_plain_user(value: Value<'_>) -> Option<Value<'_>> {
    let is_plain =
        |value: Value| !matches!(value.opcode(), Some(Opcode::Load | Opcode::Store)) || value.is_simple_access();
    value.sole_user().filter(|&user| is_plain(user) && is_plain(value))
}

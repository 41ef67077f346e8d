//! A long chain on one nibble that ends in floats is one lookup, as chains on integers are in the lane graph.
//!
//! ```text
//! %size = uitofp (and %x, 7) to <32 x float>
//! %scaled = fmul %size, splat (float 0.5)
//! %minus = fneg %scaled                           =>    %r = lookup <0.0, 0.5, ..., -0.0, -0.5, ...>, %x
//! %r = select (icmp slt %x, 0), %minus, %scaled
//! ```
//!
//! LLVM's constant folder computes the entries. It is asked only for operations whose rounding IEEE 754 fixes.

mod decode;

use std::ops::RangeInclusive;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    Catalogs, lookup,
    prepare::lanes::{count, width},
};
use crate::{
    llvm::{Builder, Function, Intrinsic, Opcode, Type, TypeKind, Value},
    target::Capability,
};

const MOST_INDEX_BITS: u32 = 4;
/// A lookup of wide entries costs about as much as this many operations on them, beside the extension.
const FEWEST_WIDE_STEPS: usize = 4;
/// A longer chain is left alone, which keeps the time linear.
const MOST_STEPS: usize = 64;

/// For each instruction of a chain, the narrow vector that it is a function of.
type Inputs<'m> = FxHashMap<Value<'m>, Value<'m>>;

/// Tells whether it changed the function.
pub fn rewrite<'m>(function: Function<'m>, catalogs: &mut Catalogs) -> bool {
    let catalog = catalogs.of(function);
    if catalog.target.permutes_words() {
        return decode::rewrite(function, &catalog);
    }
    if !catalog.target.has(Capability::Lookup) || flushes_denormals(function) {
        return false;
    }
    let instructions = in_order(function);
    let inputs = inputs(&instructions, |value| has_width(value, 2..=MOST_INDEX_BITS));

    let is_end = |step: &Value<'m>| {
        inputs.contains_key(step) && is_float(step.ty()) && step.users().any(|user| !inputs.contains_key(&user))
    };
    let tabulate = |end: Value<'m>| {
        let steps = chain(end, &inputs)?;
        let is_wide = |step: &&Value| {
            width(step.ty()) > 8 && !matches!(step.opcode(), Some(Opcode::ZExt | Opcode::SExt | Opcode::BitCast))
        };
        let builder = &Builder::before(end);
        let table = (steps.iter().filter(is_wide).count() >= FEWEST_WIDE_STEPS)
            .then(|| entries(builder, inputs[&end], &steps))??;
        Some((end, lookup::build(builder, table, inputs[&end])))
    };
    let (ends, lookups): (Vec<Value>, Vec<Value>) =
        instructions.iter().copied().filter(is_end).filter_map(tabulate).unzip();
    ends.iter().zip(lookups).for_each(|(end, lookup)| end.replace_uses_with(lookup));
    Value::erase_unused(&ends);
    !ends.is_empty()
}

fn flushes_denormals(function: Function) -> bool {
    let flushes = |key| function.attribute(key).is_some_and(|mode| !mode.split(',').all(|part| part == "ieee"));
    flushes("denormal-fp-math") || flushes("denormal-fp-math-f32")
}

fn in_order(function: Function<'_>) -> Vec<Value<'_>> {
    function.blocks_in_order().into_iter().flat_map(|(block, _)| block.instructions()).collect()
}

fn has_width(vector: Value, widths: RangeInclusive<u32>) -> bool {
    vector.ty().int_vector().is_some_and(|(_, width)| widths.contains(&width))
}

fn inputs<'m>(instructions: &[Value<'m>], is_input: impl Fn(Value<'m>) -> bool) -> Inputs<'m> {
    let mut inputs = Inputs::default();
    for &step in instructions.iter().filter(|&&found| is_exact(found)) {
        let input = |operand: Value<'m>| inputs.get(&operand).copied().or(is_input(operand).then_some(operand));
        let mut found = operands(step).filter(|&operand| !is_uniform(operand)).map(input);
        if let Some(Some(first)) = found.next().filter(|first| found.all(|other| other == *first)) {
            inputs.insert(step, first);
        }
    }
    inputs
}

fn is_float(ty: Type) -> bool {
    matches!(element(ty).kind(), TypeKind::Float { bits: 16 | 32 })
}

fn element(ty: Type<'_>) -> Type<'_> {
    match ty.kind() {
        TypeKind::Vector { element, .. } => element,
        _ => ty,
    }
}

fn operands(step: Value<'_>) -> impl Iterator<Item = Value<'_>> {
    step.operands().filter(|operand| operand.as_function().is_none())
}

/// Whether an instruction computes each lane from the same lane of its operands, in one way only.
fn is_exact(step: Value) -> bool {
    use Intrinsic::*;
    let is_numbers = |value: Value| matches!(value.ty().kind(), TypeKind::Vector { .. }) && value.ty().bits().is_some();
    let is_known = !step.is(Opcode::Call)
        || matches!(step.intrinsic(), Some(FAbs | CopySign | Ldexp | Fma | FMulAdd | Abs | UMin | UMax | SMin | SMax));
    let keeps_lanes =
        |operand: Value| operand.as_int().is_some() || is_numbers(operand) && count(operand.ty()) == count(step.ty());
    is_numbers(step) && step.is_lanewise() && is_known && !step.is(Opcode::Freeze) && operands(step).all(keeps_lanes)
}

/// Whether this is a number, or the same one in every lane.
fn is_uniform(value: Value) -> bool {
    let first = value.is_constant().then(|| value.element(0)).flatten().filter(|lane| !lane.is_constant_expression());
    value.as_int().is_some() || first.is_some() && (1..count(value.ty())).all(|lane| value.element(lane) == first)
}

/// The instructions that lead to `end`, operands first.
fn chain<'m>(end: Value<'m>, inputs: &Inputs<'m>) -> Option<Vec<Value<'m>>> {
    let (mut steps, mut seen, mut pending) = (Vec::new(), FxHashSet::default(), vec![(end, false)]);
    while let Some((step, has_operands)) = pending.pop().filter(|_| seen.len() <= MOST_STEPS) {
        if has_operands {
            steps.push(step);
        } else if seen.insert(step) {
            pending.push((step, true));
            pending
                .extend(operands(step).filter(|operand| inputs.contains_key(operand)).map(|operand| (operand, false)));
        }
    }
    (steps.last() == Some(&end)).then_some(steps)
}

/// What the last step gives for each value of the input.
fn entries<'m>(builder: &Builder<'m>, input: Value<'m>, steps: &[Value<'m>]) -> Option<Value<'m>> {
    let length = 1 << width(input.ty());
    let all = Value::vector((0..length).map(|index| element(input.ty()).constant(index.into())));
    let mut columns = FxHashMap::from_iter([(input, all)]);
    for &step in steps {
        let column = |operand: Value<'m>| match columns.get(&operand) {
            Some(&column) => column,
            None if operand.as_int().is_some() => operand,
            None => Value::vector((0..length).filter_map(|_| operand.element(0))),
        };
        let made =
            builder.like(step, &operands(step).map(column).collect::<Vec<_>>(), element(step.ty()).vector(length));
        let folded = if made.is_instruction() { made.folded() } else { Some(made) };
        Value::erase_unused(&[made]);
        columns.insert(step, folded.filter(|column| column.element(0).is_some())?);
    }
    Some(columns[steps.last()?])
}

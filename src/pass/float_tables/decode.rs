//! On a GPU even a plain conversion is a table, which the planner then [decodes](Job::Decode) by its cheapest recipe.
//!
//! ```text
//! %w = uitofp <32 x i4> %x to <32 x half>
//! %c = fsub %w, splat (half 8.0)           =>    %c = lookup <-8.0, -7.0, ..., 7.0>, %x
//! %r = fmul %c, splat (half 0.1)                 %r = fmul %c, splat (half 0.1)
//! ```
//!
//! A table takes in each further step of a chain as long as that costs less than the step does.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Inputs, chain, element, entries, flushes_denormals, has_width, in_order, inputs, is_float, operands};
use crate::{
    lane::{MAX_LANES, NARROW_WIDTHS, Shape},
    llvm::{Builder, Function, Lane, Opcode, Value, inspect},
    pass::{
        lookup,
        prepare::{
            lanes::{count, replace, width, with_width},
            points::has_room_after,
        },
    },
    recipe::{Catalog, Form, Job, Task},
    target::{Capability, Target},
};

/// Every float format holds the signed integers of this many bits.
const EXACT_BITS: u32 = 9;

pub fn rewrite(function: Function, catalog: &Catalog) -> bool {
    split_zero_points(function, catalog.target) | narrow_conversions(function, catalog) | tabulate(function, catalog)
}

/// Masks count only if they are packed data.
fn is_input(vector: Value) -> bool {
    let is_packed = || width(vector.ty()) > 1 || matches!(vector.opcode(), Some(Opcode::Load | Opcode::BitCast));
    has_width(vector, NARROW_WIDTHS) && is_packed() && count(vector.ty()) <= MAX_LANES && has_room_after(vector)
}

fn is_conversion(step: Value) -> bool {
    matches!(step.opcode(), Some(Opcode::SIToFP | Opcode::UIToFP)) && is_float(step.ty())
}

/// How many bits hold an integer with its sign.
fn signed_bits(builder: &Builder, integer: Value) -> u32 {
    width(integer.ty()) + 1 - builder.module().sign_bits(integer)
}

/// A zero point that is known only at run time is taken away after the conversion, from two lanes at a time. Both sides
/// round the same exact difference.
///
/// ```text
/// %r = sitofp (sub %w, (splat %zero))    =>    %r = fsub (sitofp %w), (sitofp (splat %zero))
/// ```
fn split_zero_points(function: Function, target: Target) -> bool {
    let instructions = in_order(function);
    let (inputs, mut changed) = (inputs(&instructions, is_input), false);
    for &old in instructions.iter().filter(|&&step| is_conversion(step) && step.is(Opcode::SIToFP)) {
        let (difference, builder) = (old.operand(0), &Builder::before(old));
        let arithmetic = match width(old.ty()) {
            32 => Capability::WordFloats,
            _ if inspect::is_bfloat(element(old.ty())) => Capability::BfloatPairs,
            _ => Capability::HalfPairs,
        };
        if !difference.is(Opcode::Sub) || !target.has(arithmetic) {
            continue;
        }
        let [weights, zeros] = [0, 1].map(|index| difference.operand(index));
        let is_extension = matches!(zeros.opcode(), Some(Opcode::ZExt | Opcode::SExt));
        let is_spread = if is_extension { zeros.operand(0) } else { zeros }.is(Opcode::ShuffleVector);
        let bits = signed_bits(builder, weights).max(signed_bits(builder, zeros));
        if inputs.contains_key(&weights) && is_spread && bits <= EXACT_BITS && bits < width(difference.ty()) {
            let [weights, zeros] = [weights, zeros].map(|integers| builder.cast(Opcode::SIToFP, integers, old.ty()));
            replace(old, builder.binary(Opcode::FSub, weights, zeros));
            Value::erase_unused(&[difference]);
            changed = true;
        }
    }
    changed
}

/// Wide lanes that several narrow vectors went into, as the two parts of a 5-bit weight do, are narrow again if they fit.
fn narrow_conversions(function: Function, catalog: &Catalog) -> bool {
    let instructions = in_order(function);
    let (inputs, mut derived) = (inputs(&instructions, is_input), FxHashSet::default());
    let mut conversions = Vec::new();
    for step in instructions {
        if !step.operands().any(|operand| derived.contains(&operand) || is_input(operand)) {
            continue;
        }
        if step.ty().int_vector().is_some() && (step.is_lanewise() || step.is(Opcode::ShuffleVector)) {
            derived.insert(step);
        } else if is_conversion(step) && !inputs.contains_key(&step) && width(step.operand(0).ty()) >= 8 {
            conversions.push(step);
        }
    }
    let mut changed = false;
    for old in conversions.into_iter().filter(|_| catalog.target.has(Capability::WordFloats)) {
        let (integers, builder) = (old.operand(0), &Builder::before(old));
        let unsigned = (width(integers.ty()) - builder.module().leading_zeros(integers), Opcode::UIToFP);
        let signed = old.is(Opcode::SIToFP).then(|| (signed_bits(builder, integers), Opcode::SIToFP));
        let (bits, opcode) = signed.filter(|signed| signed.0 < unsigned.0).unwrap_or(unsigned);
        if bits <= *NARROW_WIDTHS.end() {
            let narrow = builder.resize(integers, with_width(integers.ty(), bits.max(2)), false);
            replace(old, builder.cast(opcode, narrow, old.ty()));
            changed = true;
        }
    }
    changed
}

fn tabulate<'m>(function: Function<'m>, catalog: &Catalog) -> bool {
    let instructions = in_order(function);
    // A conversion meets no denormal.
    let is_sure =
        |step: &Value| is_conversion(*step) || step.ty().int_vector().is_some() || !flushes_denormals(function);
    let steps: Vec<Value> = instructions.into_iter().filter(is_sure).collect();
    let inputs = inputs(&steps, is_input);

    // What each step costs with all before it, and the tables that cost no more than their steps.
    let (mut costs, mut tables) = (FxHashMap::<Value, f32>::default(), Vec::new());
    for step in steps.into_iter().filter(|step| inputs.contains_key(step)) {
        let words = (count(step.ty()) * width(step.ty()).max(8)).div_ceil(32) as f32;
        let mut cost = words + operands(step).filter_map(|operand| costs.get(&operand)).sum::<f32>();
        if let Some((table, price)) = is_float(step.ty()).then(|| priced_table(step, &inputs, catalog)).flatten()
            && (price <= cost || is_conversion(step))
        {
            tables.push((step, table));
            cost = price;
        }
        costs.insert(step, cost);
    }

    let tabled: FxHashSet<Value> = tables.iter().map(|&(step, _)| step).collect();
    for &(step, table) in tables.iter().filter(|(step, _)| step.users().any(|user| !tabled.contains(&user))) {
        step.replace_uses_with(lookup::build(&Builder::before(step), table, inputs[&step]));
    }
    Value::erase_unused(&tables.iter().map(|&(step, _)| step).collect::<Vec<_>>());
    !tables.is_empty()
}

/// A step's table, and about what it costs to decode packed lanes by it.
fn priced_table<'m>(step: Value<'m>, inputs: &Inputs<'m>, catalog: &Catalog) -> Option<(Value<'m>, f32)> {
    let (builder, input) = (&Builder::before(step), inputs[&step]);
    let table = entries(builder, input, &chain(step, inputs)?)?;
    let bits = builder.bitcast(table, with_width(table.ty(), width(table.ty()))).constant_lanes()?;
    let entries = bits.into_iter().map(|lane| if let Lane::Int(entry) = lane { Some(entry) } else { None });

    let (lanes, target) = (Shape::new(count(input.ty()), width(input.ty())), catalog.target);
    let result = lanes.with_width(width(step.ty()));
    let job = Job::Decode(entries.collect::<Option<_>>()?);
    let candidates = catalog.candidates(&Task::new(target, job, &[lanes.into()], result, Form::natural(result)));
    // Unpacking takes about one instruction for each word that it makes.
    let unpacking = |form: Form| match form == Form::natural(lanes) {
        true => 0,
        false => form.layout.words(form.layout.kind(target, lanes.lanes), lanes.lanes),
    };
    let prices = candidates.iter().map(|candidate| candidate.cost + unpacking(candidate.operands[0]) as f32);
    Some((table, prices.min_by(f32::total_cmp)?))
}

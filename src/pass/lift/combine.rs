//! A linear combination of sums becomes one sum, whose normal form the lane graph then finds.
//!
//! ```text
//! %x = call @llvm.vector.reduce.add(%p)
//! %y = call @llvm.vector.reduce.add(%q)    =>    %all = add (mul %p, (splat %s)), (mul %q, (splat %t))
//! %r = add (mul %x, %s), (mul %y, %t)            %r = call @llvm.vector.reduce.add(%all)
//! ```
//!
//! Both sides wrap alike, so this is exact.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::operation::Operation;
use crate::{
    lane::Op,
    llvm::{Builder, Function, Intrinsic, Opcode, Value},
    pass::prepare::lanes::{count, splat, with_width},
};

/// Larger combinations have no normal form, and are better off as they are.
pub const MOST_LANES: u32 = 1024;
const MOST_SCALES: usize = 2;
/// Shorter sums share a vector of bytes, whose scales are then shuffled from one register.
const FEWEST_LANES_APART: u32 = 32;

#[derive(Clone)]
struct Term<'m> {
    value: Value<'m>,
    scales: SmallVec<[Value<'m>; MOST_SCALES]>,
    is_negative: bool,
}

/// Rewrites a function's combinations, and tells whether it had any. LLVM's SLP vectorizer would tear them apart, so this
/// runs before that too.
pub fn combine_sums<'m>(function: Function<'m>) -> bool {
    let instructions: Vec<Value> =
        function.blocks_in_order().into_iter().flat_map(|(block, _)| block.instructions()).collect();
    let is_total = |value: Value<'m>| Operation::of(value) == Some(Operation::Reduce(Op::Add));
    // The totals, and the arithmetic that they lead into.
    let mut linear: FxHashSet<Value> = FxHashSet::default();
    for &value in instructions.iter().filter(|value| value.ty().int_bits() == Some(32)) {
        let takes = |index: u32| is_part(value.operand(index), value, &linear);
        let is_linear = match value.opcode() {
            Some(Opcode::Add | Opcode::Sub) => takes(0) || takes(1),
            Some(Opcode::Mul) => takes(0) != takes(1),
            Some(Opcode::Shl) => takes(0) && value.operand(1).as_int().is_some_and(|amount| amount < 32),
            _ => is_total(value),
        };
        if is_linear {
            linear.insert(value);
        }
    }

    let is_sum =
        |value: Value<'m>| linear.contains(&value) && matches!(value.opcode(), Some(Opcode::Add | Opcode::Sub));
    let mut replaced = Vec::new();
    let mut absorbed = FxHashSet::default();
    for &root in instructions.iter().rev().filter(|&&value| is_sum(value)) {
        if absorbed.contains(&root) {
            continue;
        }
        let (totals, others): (Vec<Term>, Vec<Term>) = terms(root, &linear, &mut absorbed)
            .into_iter()
            .partition(|term| absorbed.contains(&term.value) && is_total(term.value));
        // A scale would otherwise keep the horizontal step inside the loop.
        let accumulates =
            totals.iter().any(|term| !term.scales.is_empty()) && others.iter().any(|term| term.value.is(Opcode::Phi));
        let lanes: u32 = totals.iter().map(|term| count(term.value.operand(0).ty())).sum();
        if (totals.len() > 1 || accumulates) && lanes <= MOST_LANES {
            root.replace_uses_with(build(&Builder::before(root), &totals, &others));
            replaced.push(root);
        }
    }
    Value::erase_unused(&replaced);
    !replaced.is_empty()
}

/// Whether `value` leads from a total to `user` alone, beside it.
fn is_part<'m>(value: Value<'m>, user: Value<'m>, linear: &FxHashSet<Value<'m>>) -> bool {
    linear.contains(&value) && value.block() == user.block() && value.users().nth(1).is_none()
}

fn terms<'m>(root: Value<'m>, linear: &FxHashSet<Value<'m>>, absorbed: &mut FxHashSet<Value<'m>>) -> Vec<Term<'m>> {
    let (mut found, mut pending) =
        (Vec::new(), vec![Term { value: root, scales: SmallVec::new(), is_negative: false }]);
    while let Some(term) = pending.pop() {
        let value = term.value;
        let is_inside = value == root || is_part(value, root, linear);
        let operand = |index: u32| Term { value: value.operand(index), ..term.clone() };
        let scaled = |index: u32, scale: Value<'m>| Term {
            scales: term.scales.iter().copied().chain([scale]).collect(),
            ..operand(index)
        };
        let parts: SmallVec<[Term; 2]> = match value.opcode().filter(|_| is_inside) {
            Some(Opcode::Add) => [operand(1), operand(0)].into(),
            Some(Opcode::Sub) => [Term { is_negative: !term.is_negative, ..operand(1) }, operand(0)].into(),
            Some(Opcode::Mul | Opcode::Shl) if term.scales.len() == MOST_SCALES => {
                found.push(term);
                continue;
            }
            Some(Opcode::Mul) => {
                let side = u32::from(!is_part(value.operand(0), value, linear));
                [scaled(side, value.operand(1 - side))].into_iter().collect()
            }
            Some(Opcode::Shl) => {
                let factor = 1 << value.operand(1).as_int().expect("a linear shift is by a constant");
                [scaled(0, value.ty().constant(factor))].into_iter().collect()
            }
            _ => SmallVec::new(),
        };
        absorbed.extend(is_inside.then_some(value));
        found.extend(parts.is_empty().then_some(term));
        pending.extend(parts);
    }
    found
}

fn build<'m>(builder: &Builder<'m>, totals: &[Term<'m>], others: &[Term<'m>]) -> Value<'m> {
    let add = |sum: Option<Value<'m>>, term: Value<'m>, is_negative: bool| match sum {
        None if !is_negative => term,
        _ => builder.binary(if is_negative { Opcode::Sub } else { Opcode::Add }, sum.unwrap_or(term.ty().zero()), term),
    };
    let totals = &with_gathered_scales(builder, totals);
    let mut by_count: BTreeMap<u32, Value> = BTreeMap::new();
    for term in totals {
        let vector = term.value.operand(0);
        let lanes = count(vector.ty());
        let product = term
            .scales
            .iter()
            .fold(vector, |product, &scale| builder.binary(Opcode::Mul, product, repeated(builder, scale, lanes)));
        by_count.insert(lanes, add(by_count.get(&lanes).copied(), product, term.is_negative));
    }
    let scalars = others.iter().map(|term| {
        (
            term.scales.iter().fold(term.value, |product, &scale| builder.binary(Opcode::Mul, product, scale)),
            term.is_negative,
        )
    });
    // Shorter vectors are padded with zeros, so that one horizontal step serves them all.
    let add_padded = |longest: Value<'m>, shorter: Value<'m>| {
        let lanes = (0..count(longest.ty())).map(|lane| Some(lane.min(count(shorter.ty()))));
        builder.binary(Opcode::Add, longest, builder.shuffle(shorter, shorter.ty().zero(), lanes))
    };
    let all = by_count.into_values().rev().reduce(add_padded).expect("there is a total");
    let total = (builder.intrinsic(Intrinsic::ReduceAdd, &[all.ty()], &[all]), false);
    let sum = scalars.chain([total]).fold(None, |sum, (term, is_negative)| Some(add(sum, term, is_negative)));
    sum.expect("there is a total")
}

/// The same terms, in which the scales of the short ones are lanes of one vector, if they are extended alike.
fn with_gathered_scales<'m>(builder: &Builder<'m>, totals: &[Term<'m>]) -> Vec<Term<'m>> {
    let extension = |term: &Term<'m>| match term.scales[..] {
        [scale] if count(term.value.operand(0).ty()) < FEWEST_LANES_APART => {
            let opcode = scale.opcode().filter(|opcode| matches!(opcode, Opcode::ZExt | Opcode::SExt))?;
            let narrow = scale.operand(0);
            (matches!(narrow.ty().int_bits(), Some(8 | 16)) && !narrow.is(Opcode::ExtractElement))
                .then(|| (opcode, narrow.ty()))
        }
        _ => None,
    };
    let mut totals = totals.to_vec();
    let Some(kind @ (opcode, ty)) = totals.iter().find_map(extension) else { return totals };
    let mut alike: Vec<&mut Term> = totals.iter_mut().filter(|term| extension(term) == Some(kind)).collect();
    let position = |lane: usize| builder.context().int(32).constant(lane as u64);
    let insert = |vector, (lane, term): (usize, &&mut Term<'m>)| {
        builder.insert_element(vector, term.scales[0].operand(0), position(lane))
    };
    if alike.len() > 1 {
        let gathered = alike.iter().enumerate().fold(ty.vector(alike.len() as u32).poison(), insert);
        for (lane, term) in alike.iter_mut().enumerate() {
            term.scales[0] = builder.cast(opcode, builder.extract_element(gathered, position(lane)), term.value.ty());
        }
    }
    totals
}

/// A scale in each of `lanes` lanes. One that is a lane of a vector is taken from there, beside the other groups' scales.
fn repeated<'m>(builder: &Builder<'m>, scale: Value<'m>, lanes: u32) -> Value<'m> {
    if let Some(value) = scale.as_int() {
        return splat(scale.ty().vector(lanes), value as i64);
    }
    let is_extended = matches!(scale.opcode(), Some(Opcode::ZExt | Opcode::SExt));
    let lane = if is_extended { scale.operand(0) } else { scale };
    let index = lane.is(Opcode::ExtractElement).then(|| lane.operand(1).as_int()).flatten();
    let is_within = |&index: &u64| lane.operand(0).ty().int_vector().is_some_and(|(lanes, _)| index < lanes.into());
    let (vector, index) = match index.filter(is_within) {
        Some(index) => (lane.operand(0), index as u32),
        None => (builder.insert_element(scale.ty().vector(lanes).poison(), scale, scale.ty().zero()), 0),
    };
    let spread = builder.shuffle(vector, vector.ty().poison(), (0..lanes).map(|_| Some(index)));
    builder.resize(spread, with_width(spread.ty(), 32), scale.is(Opcode::SExt))
}

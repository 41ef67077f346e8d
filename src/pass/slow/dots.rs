//! Finds the sums of products for which the plan multiplies whole words, where a dot product would take bytes.

use rustc_hash::FxHashSet;

use super::{Findings, cause};
use crate::{
    lane::Op,
    llvm::{Intrinsic, Opcode, Value},
    pass::{lift::Lifted, plan::Plan},
    recipe::Job,
    target::Capability,
};

/// Fewer products than this are the scaling of partial sums.
const MANY_PRODUCTS: u32 = 16;
/// Dot-product instructions take factors of up to this many bits.
const FACTOR_BITS: u32 = 16;

pub fn in_plan<'m>(lifted: &Lifted<'m>, plan: &Plan, findings: &mut Findings<'m>) {
    let (graph, target) = (&lifted.graph, lifted.graph.target);
    if target.vector_bits.is_none() {
        return;
    }
    let has_dots = [Capability::MultiplyAddPairs, Capability::UniformDot].into_iter().any(|dot| target.has(dot));
    let terms = summed(lifted);
    for &(product, id) in lifted.replaced.iter().filter(|(old, _)| old.is(Opcode::Mul) && terms.contains(old)) {
        let (shape, job) = (graph[id].shape, plan[id.index()].as_ref().and_then(|step| step.expr(&graph[id]).as_job()));
        let multiplies_words = shape.width > FACTOR_BITS && matches!(job, Some((Job::Lanes(Op::Mul), _)));
        if !multiplies_words || shape.lanes < MANY_PRODUCTS || product.operands().any(Value::is_constant) {
            continue;
        }
        let module = product.block().function().module();
        let is_wide = |factor: Value<'m>| shape.width + 1 - module.sign_bits(factor) > FACTOR_BITS;
        let cause = match () {
            () if !has_dots => cause::NO_DOTS,
            () if product.operands().any(is_wide) => cause::WIDE_FACTOR,
            () => cause::KEPT_PRODUCTS,
        };
        findings.add(product, cause);
    }
}

/// The vectors that reach a sum of lanes through additions and moves alone.
fn summed<'m>(lifted: &Lifted<'m>) -> FxHashSet<Value<'m>> {
    use Opcode::*;
    let sums = lifted.replaced.iter().filter(|(old, _)| old.intrinsic() == Some(Intrinsic::ReduceAdd));
    let (mut pending, mut terms): (Vec<Value>, _) =
        (sums.map(|(sum, _)| sum.operand(0)).collect(), FxHashSet::default());
    while let Some(term) = pending.pop() {
        if terms.insert(term) && matches!(term.opcode(), Some(Add | Sub | Phi | ZExt | SExt | ShuffleVector | Freeze)) {
            pending.extend(term.operands());
        }
    }
    terms
}

//! Says what became of a function's narrow instructions.

use super::{
    graph::{Expr, LaneGraph, NodeId},
    lift::{Lifted, is_edge_conversion, packs_wide_lanes, shape_of},
    plan::Plan,
    prepare::{
        points::has_room_after,
        survey::{Content, Survey},
    },
    report::{Lowered, Missed},
};
use crate::{
    lane::{MAX_LANES, Packing, Shape},
    llvm::{Function, Opcode, Type, Value, inspect},
    recipe::{Form, Job},
    target::Target,
};

/// Whether a function has anything to lower, or to report.
pub fn has_narrow_vectors(function: Function) -> bool {
    let mut types = function.instructions().flat_map(|found| found.operands().chain([found])).map(Value::ty);
    let mut survey = Survey::default();
    types.any(|ty| survey.is_narrow(ty) || has_scalable_fields(ty))
}

fn has_scalable_fields(ty: Type) -> bool {
    ty.scalable_width().is_some_and(|width| Packing::of(width) == Packing::Fields)
}

/// The lifted instructions that make or take narrow vectors, and the sums. Ask before they are erased.
pub fn lowered<'m>(lifted: &Lifted<'m>, plan: &Plan) -> Vec<Lowered<'m>> {
    let mut sums = SumRecipes::new(lifted, plan);
    let describe = |&(old, node): &(Value<'m>, NodeId)| {
        let sum_recipe = sums.under(node);
        let shapes = [old].into_iter().chain(old.operands()).filter_map(|value| shape_of(value.ty()));
        let shape = shapes.filter(|shape| shape.packing() != Packing::Ordinary).max_by_key(|shape| shape.width);
        let shape = shape.or_else(|| sum_recipe.as_ref().and_then(|_| shape_of(old.operand(0).ty())))?;
        let (made, step): (Shape, _) = (lifted.graph[node].shape, plan[node.index()].as_ref());
        let is_store = old.is(Opcode::Store);
        let recipe = match (step, lifted.graph[node].original()) {
            _ if is_store => "write",
            (None, _) => "folded into its users",
            (_, Expr::Source { .. }) => "read",
            (Some(step), _) => step.recipe().map_or("none needed", |recipe| recipe.name),
        };
        let form = step.filter(|_| !is_store).map_or(Form::natural(made), |step| step.made_in()).describe(made);
        Some(Lowered {
            operation: name(old),
            shape: shape.to_string(),
            form,
            recipe: sum_recipe.unwrap_or_else(|| recipe.to_owned()),
            location: old.location(),
        })
    };
    lifted.replaced.iter().filter_map(describe).collect()
}

/// Finds how sums were made. Rules give a sum helper nodes, for which the source has no instruction.
struct SumRecipes<'a> {
    graph: &'a LaneGraph,
    plan: &'a Plan,
    /// For each node, whether it is an instruction's own, or was put down to one.
    is_taken: Vec<bool>,
}

impl<'a> SumRecipes<'a> {
    fn new(lifted: &'a Lifted, plan: &'a Plan) -> SumRecipes<'a> {
        let mut is_taken = vec![false; plan.len()];
        lifted.replaced.iter().for_each(|(_, node)| is_taken[node.index()] = true);
        SumRecipes { graph: &lifted.graph, plan, is_taken }
    }

    /// The recipes of the sums and dot products in an instruction's node and its helpers, the first step first.
    fn under(&mut self, root: NodeId) -> Option<String> {
        let (mut pending, mut names) = (vec![root], Vec::new());
        while let Some(id) = pending.pop() {
            let Some(step) = &self.plan[id.index()] else { continue };
            let expr = step.expr(&self.graph[id]);
            if let (Some((Job::Sum(_) | Job::Dot(..), _)), Some(recipe)) = (expr.as_job(), step.recipe()) {
                names.retain(|&name| name != recipe.name);
                names.insert(0, recipe.name);
            }
            let is_new = |operand: &&NodeId| !std::mem::replace(&mut self.is_taken[operand.index()], true);
            pending.extend(expr.operands().iter().filter(is_new));
        }
        (!names.is_empty()).then(|| names.join(" + "))
    }
}

pub fn name(instruction: Value) -> String {
    match instruction.intrinsic() {
        Some(intrinsic) => intrinsic.name().to_owned(),
        None => {
            format!("{} {}", inspect::opcode_name(instruction), inspect::variant_name(instruction)).trim().to_owned()
        }
    }
}

/// The instructions that are still narrow, other than ordinary masks and what signatures need.
pub fn missed<'m>(function: Function<'m>, target: Target) -> Vec<Missed<'m>> {
    let survey = &mut Survey::default();
    let (instructions, reasons): (Vec<Value>, Vec<String>) =
        function.instructions().filter_map(|found| Some((found, reason(found, target, survey)?))).unzip();
    let describe = |((text, reason), found): ((String, String), &Value<'m>)| Missed {
        instruction: quote(&text),
        reason,
        location: found.location(),
    };
    function.print_each(&instructions).into_iter().zip(reasons).zip(&instructions).map(describe).collect()
}

/// An instruction for a message: without its metadata, and cut short if it spells out a long constant.
fn quote(text: &str) -> String {
    const MOST_CHARACTERS: usize = 200;
    let mut rest = text;
    while let Some((before, _)) = rest.rsplit_once(", !").filter(|(_, attachment)| !attachment.contains('"')) {
        rest = before;
    }
    match rest.char_indices().nth(MOST_CHARACTERS) {
        Some((end, _)) => format!("{}...", &rest[..end]),
        None => rest.to_owned(),
    }
}

fn reason<'m>(instruction: Value<'m>, target: Target, survey: &mut Survey<'m>) -> Option<String> {
    let types = || instruction.operands().chain([instruction]).map(Value::ty);
    let packs = packs_wide_lanes(instruction);
    let is_long = types()
        .any(|ty| (packs || ty.is_narrow_vector()) && ty.int_vector().is_some_and(|(lanes, _)| lanes > MAX_LANES));
    let is_scalable = types().any(has_scalable_fields);
    let has_fields = types().any(|ty| survey.content(ty) == Content::Fields);
    if !(is_long || is_scalable || has_fields || packs)
        || serves_signature(instruction)
        || is_edge_conversion(instruction, target)
    {
        return None;
    }
    Some(match () {
        () if is_long => format!("it has more than {MAX_LANES} lanes"),
        () if is_scalable => "its lane count is not fixed".to_owned(),
        () if !instruction.operands().chain([instruction]).all(has_room_after) => {
            "no code can follow the result of an `asm goto`, or a phi before a `catchswitch`".to_owned()
        }
        () if instruction.intrinsic().is_none() && types().any(Type::is_aggregate) => {
            "its struct or array has too many members to split".to_owned()
        }
        () => format!("there is no recipe for {}", name(instruction)),
    })
}

fn serves_signature(instruction: Value) -> bool {
    use Opcode::*;
    match instruction.opcode() {
        Some(Ret | Invoke | CallBr | VaArg | ExtractValue | InsertValue) => true,
        Some(Call) => instruction.intrinsic().is_none(),
        _ => false,
    }
}

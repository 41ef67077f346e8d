//! Chooses the forms in which each instruction takes its odd operands and leaves its result. Changes nothing.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    is_odd, odd_width,
    rules::{Form, Promise, rules_for},
};
use crate::llvm::{Function, Module, Opcode, Value};

/// The forms that a value keeps through a phi or a select, the most useful first.
const KEPT: [Form; 3] = [Form::Zero, Form::Sign, Form::Any];

/// How one instruction runs on containers.
pub struct Widening<'m> {
    pub instruction: Value<'m>,
    /// For each operand, the form that it is taken in; `None` if it is taken as it is.
    pub operands: Vec<Option<Form>>,
    /// `None` if the result keeps its type.
    pub result: Option<Form>,
}

pub struct Plan<'m> {
    /// In reverse post-order.
    pub steps: Vec<Widening<'m>>,
    /// The forms that each result is in as it stands.
    natural: FxHashMap<Value<'m>, Vec<Form>>,
}

impl<'m> Plan<'m> {
    /// Whether the container that a value starts in serves as this form. A value from an edge starts zero-extended.
    pub fn starts_in(&self, value: Value<'m>, form: Form) -> bool {
        let serves = |held: &Form| *held == form || form == if held.is_top() { Form::Top } else { Form::Any };
        self.natural.get(&value).map_or(&[Form::Zero][..], Vec::as_slice).iter().any(serves)
    }
}

/// Plans a function that has no unreachable blocks.
pub fn plan<'m>(function: Function<'m>) -> Plan<'m> {
    let order = function.blocks_in_order().into_iter().flat_map(|(block, _)| block.instructions());
    let widened: Vec<Value> = order.filter(|&instruction| is_widened(instruction)).collect();

    // A phi's form is chosen before its back edges are planned, on the guess that they will have that form too. Each
    // round rules out the wrong guesses. Few rounds keep the time linear; a guess that stays wrong costs one extension.
    let mut ruled_out = FxHashSet::default();
    let mut rounds = 0;
    loop {
        let plan = Planner::new(function.module(), &widened, &ruled_out).finish();
        let failed = |step: &Widening<'m>| {
            let (phi, form) = (step.instruction, step.result?);
            let serves = |value: Value<'m>| value.is_constant() || plan.starts_in(value, form);
            (phi.is(Opcode::Phi) && form != Form::Any && !phi.operands().all(serves)).then_some((phi, form))
        };
        let failures: Vec<(Value, Form)> = plan.steps.iter().filter_map(failed).collect();
        rounds += 1;
        if failures.is_empty() || rounds > KEPT.len() {
            return plan;
        }
        ruled_out.extend(failures);
    }
}

/// Whether an instruction is rewritten. The casts at an edge are not, so that a second run changes nothing.
pub fn is_widened(instruction: Value) -> bool {
    match instruction.opcode() {
        Some(Opcode::ZExt) if is_way_in(instruction) => false,
        Some(Opcode::Trunc) if is_way_out(instruction) => false,
        _ => takes_container(instruction, None),
    }
}

/// Whether an instruction can do without an odd type: at one operand, or with `None` anywhere.
fn takes_container(instruction: Value, operand: Option<Value>) -> bool {
    use Opcode::*;
    let involved = || instruction.operands().chain([instruction]).any(is_odd);
    match instruction.opcode() {
        Some(Load | Store | Phi | Select | Freeze | Switch | Alloca | GetElementPtr) => involved(),
        Some(Trunc | ZExt | SExt | FPToSI | FPToUI | SIToFP | UIToFP | PtrToInt | IntToPtr) => involved(),
        Some(ExtractElement | InsertElement) => {
            instruction.operands().last().is_some_and(|index| is_odd(index) && operand.is_none_or(|used| used == index))
        }
        _ => involved() && operation(instruction).is_some_and(|name| rules_for(&name).next().is_some()),
    }
}

/// Whether an instruction is rewritten to give a container, rather than being an edge.
fn gives_container(value: Value) -> bool {
    !value.is(Opcode::ExtractElement) && takes_container(value, None)
}

/// `and (zext edge), ones`, as the emitter leaves it.
fn is_way_in(extension: Value) -> bool {
    let source = extension.operand(0);
    let Some(width) = odd_width(source).filter(|_| !is_odd(extension) && !gives_container(source)) else {
        return false;
    };
    let is_mask = |user: Value| user.is(Opcode::And) && user.operand(1).as_int() == Some((1 << width) - 1);
    is_used_only(extension, is_mask)
}

/// A `trunc` of an ordinary integer that only edges use.
fn is_way_out(truncation: Value) -> bool {
    let is_edge = |user: Value| !takes_container(user, Some(truncation));
    is_odd(truncation) && !is_odd(truncation.operand(0)) && is_used_only(truncation, is_edge)
}

fn is_used_only<'m>(value: Value<'m>, by: impl Fn(Value<'m>) -> bool) -> bool {
    value.users().next().is_some() && value.users().all(by)
}

/// The name by which the rules know an instruction.
fn operation(instruction: Value) -> Option<String> {
    Some(match instruction.opcode()? {
        Opcode::Call => instruction.intrinsic()?.name().to_owned(),
        Opcode::ICmp => format!("icmp {:?}", instruction.predicate()).to_lowercase(),
        opcode => format!("{opcode:?}").to_lowercase(),
    })
}

struct Planner<'a, 'm> {
    module: Module<'m>,
    plan: Plan<'m>,
    /// The instructions that have no step yet.
    waiting: FxHashSet<Value<'m>>,
    widened: &'a [Value<'m>],
    ruled_out: &'a FxHashSet<(Value<'m>, Form)>,
    /// The forms that some step has already asked for.
    made: FxHashSet<(Value<'m>, Form)>,
}

impl<'a, 'm> Planner<'a, 'm> {
    fn new(module: Module<'m>, widened: &'a [Value<'m>], ruled_out: &'a FxHashSet<(Value<'m>, Form)>) -> Self {
        let plan = Plan { steps: Vec::new(), natural: FxHashMap::default() };
        let waiting = widened.iter().copied().collect();
        Planner { module, plan, waiting, widened, ruled_out, made: FxHashSet::default() }
    }

    fn finish(mut self) -> Plan<'m> {
        for &instruction in self.widened {
            let step = self.step(instruction);
            let wanted = instruction.operands().zip(&step.operands).filter_map(|(value, &form)| Some((value, form?)));
            self.made.extend(wanted.filter(|_| !instruction.is(Opcode::Phi)));
            if let Some(form) = step.result {
                // With a clear top bit, the two extensions are the same.
                let is_both = [Form::Zero, Form::Sign].contains(&form) && self.module.leading_zeros(instruction) > 0;
                self.plan.natural.insert(instruction, if is_both { vec![Form::Zero, Form::Sign] } else { vec![form] });
            }
            self.waiting.remove(&instruction);
            self.plan.steps.push(step);
        }
        self.plan
    }

    fn is_free(&self, value: Value<'m>, form: Form) -> bool {
        value.is_constant() || self.plan.starts_in(value, form) || self.made.contains(&(value, form))
    }

    /// The first of `forms` that costs nothing, or else the first.
    fn cheapest(&self, value: Value<'m>, forms: [Form; 2]) -> Form {
        forms.into_iter().find(|&form| self.is_free(value, form)).unwrap_or(forms[0])
    }

    fn step(&self, instruction: Value<'m>) -> Widening<'m> {
        use {Form::*, Opcode::*};
        let first = || instruction.operand(0);
        let has_padding = |value: Value<'m>| odd_width(value).is_some_and(|width| width % 8 != 0);
        let (taken, result) = match instruction.opcode().expect("a widened instruction") {
            Phi | Select => {
                let form = self.merged(instruction);
                (form, form)
            }
            // A form is a promise about values that are not poison, and a freeze may bring one that broke it.
            Freeze | PtrToInt => (Any, Any),
            // Padding in memory is stored as zero, and never trusted.
            Load => (Any, if has_padding(instruction) { Any } else { Zero }),
            Store => (if has_padding(first()) { Zero } else { Any }, Any),
            ZExt | UIToFP | FPToUI | IntToPtr | Alloca | ExtractElement | InsertElement => (Zero, Zero),
            SExt | SIToFP | FPToSI | GetElementPtr => (Sign, Sign),
            Switch => (self.cheapest(first(), [Zero, Sign]), Any),
            Trunc => self.truncated(instruction),
            _ => return self.by_rule(instruction),
        };
        let only_index = matches!(instruction.opcode(), Some(ExtractElement | InsertElement));
        let last = instruction.operands().count() - 1;
        let form = |(index, value)| (is_odd(value) && (!only_index || index == last)).then_some(taken);
        let operands = instruction.operands().enumerate().map(form).collect();
        Widening { instruction, operands, result: (is_odd(instruction) && !only_index).then_some(result) }
    }

    fn merged(&self, instruction: Value<'m>) -> Form {
        let serves =
            |value: Value<'m>, form| !is_odd(value) || self.waiting.contains(&value) || self.is_free(value, form);
        let is_free = |&form: &Form| {
            !self.ruled_out.contains(&(instruction, form)) && instruction.operands().all(|value| serves(value, form))
        };
        KEPT.into_iter().find(is_free).unwrap_or(Form::Any)
    }

    /// A truncation that drops only zeros, or only copies of the sign, keeps that extension.
    fn truncated(&self, instruction: Value<'m>) -> (Form, Form) {
        let (source, bits) = (instruction.operand(0), |value: Value<'m>| value.ty().int_bits().expect("a scalar"));
        let dropped = bits(source) - bits(instruction);
        let has = |form| !is_odd(source) || self.is_free(source, form);
        let form =
            if has(Form::Zero) && (instruction.never_wraps(false) || self.module.leading_zeros(source) >= dropped) {
                Form::Zero
            } else if has(Form::Sign) && (instruction.never_wraps(true) || self.module.sign_bits(source) > dropped) {
                Form::Sign
            } else {
                Form::Any
            };
        (form, form)
    }

    fn by_rule(&self, instruction: Value<'m>) -> Widening<'m> {
        let name = operation(instruction).expect("a widened instruction");
        let is_kept = |promise| instruction.never_wraps(promise == Promise::NoSignedWrap);
        let cost = |forms: &[Form]| {
            let wanted = instruction.operands().zip(forms.iter().copied());
            wanted.filter(|&(value, form)| !self.is_free(value, form)).collect::<FxHashSet<_>>().len()
        };
        let rule = (rules_for(&name).filter(|rule| rule.promise.is_none_or(is_kept)))
            .min_by_key(|rule| cost(rule.operands))
            .expect("each operation has a rule that asks for no promise");
        Widening { instruction, operands: rule.operands.iter().copied().map(Some).collect(), result: rule.result }
    }
}

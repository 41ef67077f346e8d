//! Replaces each odd instruction by the one on containers that the plan chose.

use rustc_hash::FxHashMap;

use super::{
    odd_width,
    plan::{Plan, Widening},
    rules::Form,
};
use crate::{
    lane::container,
    llvm::{Builder, Function, Opcode, Type, Value},
    pass::prepare::{lanes::alignment_at, points::Points, volatile::inherit},
};

pub fn apply(function: Function, plan: &Plan) {
    let (points, containers, forms) = Default::default();
    let mut emitter = Emitter { function, plan, points, containers, forms };
    let mut replaced: Vec<(&Widening, Value)> = Vec::new();
    for step in &plan.steps {
        replaced.extend(emitter.emit(step).map(|new| (step, new)));
    }
    for &(step, phi) in replaced.iter().filter(|(step, _)| step.instruction.is(Opcode::Phi)) {
        for (value, from) in step.instruction.incoming() {
            phi.add_incoming(emitter.in_form(value, step.result.expect("an odd phi")), from);
        }
    }

    // Once the old instructions no longer use each other, the users that remain are edges.
    for (step, _) in &replaced {
        for (index, operand) in (0..).zip(step.instruction.operands()).filter(|(_, operand)| operand.is_instruction()) {
            step.instruction.set_operand(index, operand.ty().poison());
        }
    }
    for &(step, new) in &replaced {
        let (old, Some(form)) = (step.instruction, step.result) else { continue };
        old.describe_by((!form.is_top()).then_some(new));
        if old.users().next().is_some() {
            let low = emitter.in_form(old, Form::Any);
            old.replace_uses_with(Builder::before(emitter.containers[&old].end).resize(low, old.ty(), false));
        }
    }
    replaced.iter().for_each(|(step, _)| step.instruction.erase());
}

/// The container that an odd value starts in.
#[derive(Clone, Copy)]
struct Container<'m> {
    value: Value<'m>,
    /// Its other forms are inserted before this instruction, and so dominate all its uses.
    end: Value<'m>,
}

struct Emitter<'a, 'm> {
    function: Function<'m>,
    plan: &'a Plan<'m>,
    points: Points<'m>,
    containers: FxHashMap<Value<'m>, Container<'m>>,
    forms: FxHashMap<(Value<'m>, Form), Value<'m>>,
}

fn container_type(odd: Value<'_>) -> Type<'_> {
    odd.ty().context().int(container(odd_width(odd).expect("an odd scalar")))
}

impl<'m> Emitter<'_, 'm> {
    /// Gives the instruction's replacement, or `None` if it was changed in place.
    fn emit(&mut self, step: &Widening<'m>) -> Option<Value<'m>> {
        use Opcode::*;
        let (old, builder) = (step.instruction, &Builder::before(step.instruction));
        let (opcode, ty) = (old.opcode()?, if step.result.is_some() { container_type(old) } else { old.ty() });
        if opcode == Phi {
            let (container, end) = (builder.phi(ty), self.points.after(old));
            self.containers.insert(old, Container { value: container, end });
            return Some(container);
        }
        let take = |(value, form): (Value<'m>, &Option<Form>)| form.map_or(value, |form| self.in_form(value, form));
        let mut operands: Vec<Value> = old.operands().zip(&step.operands).map(take).collect();
        let new = match opcode {
            Switch | Alloca | GetElementPtr | ExtractElement | InsertElement => {
                if let (Switch, Some(form)) = (opcode, step.operands[0]) {
                    old.map_cases(|case| self.in_form(case, form));
                }
                (0..).zip(operands).for_each(|(index, operand)| old.set_operand(index, operand));
                return None;
            }
            Load => load(builder, old),
            Store => store(builder, old, operands[0]),
            Select => builder.select(operands[0], operands[1], operands[2]),
            Freeze => builder.freeze(operands[0]),
            ICmp => builder.compare(old.predicate(), operands[0], operands[1]),
            Trunc | ZExt | SExt => builder.resize(operands[0], ty, opcode == SExt),
            FPToSI | FPToUI | SIToFP | UIToFP | PtrToInt | IntToPtr => builder.cast(opcode, operands[0], ty),
            Call => {
                // What follows the operands is a flag that would allow poison.
                operands.extend(old.arguments().skip(operands.len()).map(|flag| flag.ty().zero()));
                builder.intrinsic(old.intrinsic().expect("it has a rule"), &[ty], &operands)
            }
            _ => builder.binary(opcode, operands[0], operands[1]),
        };
        if step.result.is_some() {
            self.containers.insert(old, Container { value: new, end: old });
        } else if opcode != Store {
            old.replace_uses_with(new);
        }
        Some(new)
    }

    /// The container that holds an odd value in this form.
    fn in_form(&mut self, value: Value<'m>, form: Form) -> Value<'m> {
        let (width, ty) = (odd_width(value).expect("an odd scalar"), container_type(value));
        if let Some(constant) = value.as_int().or(value.is_undefined().then_some(0)) {
            return ty.constant(form.place(constant, width, 0));
        }
        let first = self.first_container(value, width);
        if self.plan.starts_in(value, form) {
            return first.value;
        }
        let is_top = self.plan.starts_in(value, Form::Top);
        *self.forms.entry((value, form)).or_insert_with(|| convert(first, is_top, width, form))
    }

    /// A value from an edge gets its container when it is first wanted.
    fn first_container(&mut self, value: Value<'m>, width: u32) -> Container<'m> {
        *self.containers.entry(value).or_insert_with(|| {
            let end = if value.is_instruction() {
                Some(self.points.after(value))
            } else {
                self.function.instructions().next()
            };
            let (end, ty) = (end.expect("a definition"), container_type(value));
            let (builder, ones) = (Builder::before(end), (1 << width) - 1);
            Container { value: builder.binary(Opcode::And, builder.resize(value, ty, false), ty.constant(ones)), end }
        })
    }
}

/// Moves a value of this width from the top or the bottom of its container into a form.
fn convert(first: Container<'_>, is_top: bool, width: u32, form: Form) -> Value<'_> {
    use Opcode::{AShr, And, LShr, Or, Shl};
    let (builder, value, ty) = (Builder::before(first.end), first.value, first.value.ty());
    let with = |opcode, value, constant| builder.binary(opcode, value, ty.constant(constant));
    let spare = u64::from(container(width) - width);
    let top = || if is_top { value } else { with(Shl, value, spare) };
    let bottom = || if is_top { with(LShr, value, spare) } else { value };
    let (all_ones, all_zeros) = (form.place(u64::MAX, width, 0), form.place(0, width, 0));
    match form {
        Form::Zero if !is_top => with(And, value, all_ones),
        Form::Zero | Form::Any => bottom(),
        Form::Sign => with(AShr, top(), spare),
        Form::Ones => with(Or, bottom(), all_zeros),
        Form::TopZero if is_top => with(And, value, all_ones),
        Form::TopZero | Form::Top => top(),
        Form::TopOnes => with(Or, top(), all_zeros),
    }
}

/// A whole number of bytes that is accessed at once.
struct Piece<'m> {
    ty: Type<'m>,
    pointer: Value<'m>,
    alignment: u32,
    /// Where it lies in the container, in bits.
    shift: Value<'m>,
}

/// Covers exactly the bytes of an odd scalar, with the largest piece first.
fn pieces<'m>(builder: &Builder<'m>, access: Value<'m>, odd: Value<'m>, pointer: Value<'m>) -> Vec<Piece<'m>> {
    let bytes = odd_width(odd).expect("an odd scalar").div_ceil(8);
    let is_big_endian = access.block().function().module().is_big_endian();
    let piece = |size: u32| {
        let offset = bytes & !(2 * size - 1);
        let below = if is_big_endian { bytes - offset - size } else { offset };
        Piece {
            ty: builder.context().int(8 * size),
            pointer: builder.offset(pointer, offset.into()),
            alignment: alignment_at(access.alignment(), offset.into()),
            shift: container_type(odd).constant((8 * below).into()),
        }
    };
    [8, 4, 2, 1].into_iter().filter(|size| bytes & size != 0).map(piece).collect()
}

fn shifted<'m>(builder: &Builder<'m>, opcode: Opcode, value: Value<'m>, amount: Value<'m>) -> Value<'m> {
    if amount.as_int() == Some(0) { value } else { builder.binary(opcode, value, amount) }
}

fn load<'m>(builder: &Builder<'m>, old: Value<'m>) -> Value<'m> {
    let read = |piece: Piece<'m>| {
        let bytes = inherit(builder.load(piece.ty, piece.pointer, piece.alignment), old);
        shifted(builder, Opcode::Shl, builder.resize(bytes, container_type(old), false), piece.shift)
    };
    let placed = pieces(builder, old, old, old.operand(0)).into_iter().map(read);
    placed.reduce(|whole, piece| builder.binary(Opcode::Or, whole, piece)).expect("at least a byte")
}

fn store<'m>(builder: &Builder<'m>, old: Value<'m>, container: Value<'m>) -> Value<'m> {
    let write = |piece: Piece<'m>| {
        let bytes = builder.resize(shifted(builder, Opcode::LShr, container, piece.shift), piece.ty, false);
        inherit(builder.store(bytes, piece.pointer, piece.alignment), old)
    };
    let stores: Vec<Value> = pieces(builder, old, old.operand(0), old.operand(1)).into_iter().map(write).collect();
    stores[0]
}

//! The carrier graph's portable operations, in LLVM's own. None gets a flag, so none makes poison.

use super::{
    Emitter,
    elements::{count, size},
};
use crate::{
    lane::{Op, Signedness},
    llvm::{Intrinsic, Opcode, Predicate, Value},
    recipe::carrier::{Code, Id, Instruction, Node, Spelling, read_bits},
    target::{Capability, Isa, Workaround},
};

impl<'m> Emitter<'_, 'm> {
    pub(super) fn operation(&self, Instruction { node, spelling, .. }: &Instruction) -> Value<'m> {
        let (build, ids, kind) = (&self.build, &node.operands[..], node.kind);
        let view = |index: usize, element: u32| self.view(ids[index], element);
        let integer = |index: usize, bits: u32| build.fit(self.value(ids[index]), bits);
        let as_word = |integer: Value<'m>| build.fit(integer, kind.bits);
        match node.code {
            Code::Constant(_) | Code::Input(_) => unreachable!("constants and phis are made apart"),
            Code::Read { source, offset, bytes } => self.read(source, offset, bytes, kind),
            Code::Repeat { bytes } => self.repeated_load(ids[0], bytes, kind),
            Code::ExtendByte => build.resize(integer(0, 8), build.int(kind.bits), true),
            Code::Opaque => self.value(ids[0]),
            Code::And => self.logic(Opcode::And, ids),
            Code::Or => self.logic(Opcode::Or, ids),
            Code::Xor => self.logic(Opcode::Xor, ids),
            Code::AndNot => {
                let (kept, cleared) = (self.value(ids[0]), self.before_complement(ids[1]));
                build.binary(Opcode::And, kept, build.bitcast(self.complement(cleared), kept.ty()))
            }
            Code::Blend => self.blend(ids, spelling),
            Code::Rotate { amount } => {
                let word = self.value(ids[0]);
                self.each(Op::Fshl, &[word, word, word.ty().constant(amount.into())])
            }
            Code::Each { op: Op::Mul, element } if self.would_become_shifts(ids[1], element) => {
                self.each(Op::Mul, &[view(0, element), build.divide(self.unmoved(view(1, 8), kind), element)])
            }
            Code::Each { op, element } => {
                self.each(op, &ids.iter().map(|&id| self.view(id, element)).collect::<Vec<_>>())
            }
            Code::Compare { predicate, element } => {
                let holds = build.compare(predicate.into(), view(0, element), view(1, element));
                build.cast(Opcode::SExt, holds, self.type_of(kind, element))
            }
            Code::Select { element } => build.select(self.signs(ids[0], element), view(1, element), view(2, element)),
            Code::Shuffle { element, ref mask } => match *spelling {
                Spelling::Portable | Spelling::FencedArms => {
                    build.pick(view(0, element), view(1, element), mask.iter().map(|&index| index.into()))
                }
                Spelling::Fenced(operands) => {
                    let operand = |index: usize| match view(index, element) {
                        bytes if operands[index] => self.fenced(bytes),
                        bytes => bytes,
                    };
                    self.fenced(build.pick(operand(0), operand(1), mask.iter().map(|&index| index.into())))
                }
                Spelling::Intrinsic(pshufb, _) => {
                    let size = element / 8;
                    let from = |byte: u32| u64::from(u32::from(mask[(byte / size) as usize]) * size + byte % size) % 16;
                    build.intrinsic(pshufb, &[], &[view(0, 8), build.constant(8, (0..kind.bytes()).map(from))])
                }
            },
            Code::Resize { from, to, signedness } => {
                build.resize(view(0, from), self.type_of(kind, to), signedness == Signedness::Signed)
            }
            Code::Broadcast { element } => {
                let (empty, count) = (self.type_of(kind, element).poison(), kind.bits / element);
                let first = build.insert_element(empty, integer(0, element), build.int(32).zero());
                build.shuffle(first, empty, (0..count).map(|_| Some(0)))
            }
            Code::Extract { element, index } => as_word(build.get(view(0, element), index)),
            Code::Insert { element, index } => build.set(view(0, element), index, integer(1, element)),
            Code::Pick { element } => {
                let joined = build.join((1..ids.len()).map(|index| view(index, element)).collect());
                // The count is a power of two, so the mask keeps the index in range and the xor reverses it.
                let last = build.int(32).constant((count(joined) - 1).into());
                let index = build.binary(Opcode::And, integer(0, 32), last);
                let index = if build.is_big_endian { build.binary(Opcode::Xor, index, last) } else { index };
                as_word(build.extract_element(joined, index))
            }
            Code::Reduce { op, element } => as_word(self.reduce(op, view(0, element))),
            Code::AnySet => {
                let bits = match self.target.isa {
                    _ if !self.node(ids[0]).kind.is_vector => self.value(ids[0]),
                    Isa::Neon => self.reduce(Op::UMax, view(0, 32)),
                    _ => self.reduce(Op::Or, view(0, 64)),
                };
                as_word(build.compare(Predicate::Ne, bits, bits.ty().zero()))
            }
            Code::SignBits { element } => {
                let signs = self.signs(ids[0], element);
                as_word(build.bitcast(signs, build.int(count(signs))))
            }
            Code::FromBits { element } => {
                let count = kind.bits / element;
                let mask = build.bitcast(integer(0, count), build.int(1).vector(count));
                build.cast(Opcode::SExt, mask, self.type_of(kind, element))
            }
            Code::Special(special) => self.special(special, spelling, ids, kind),
        }
    }

    /// The mask of the top bits of a word's elements: the one that it was extended from, if there is such.
    fn signs(&self, id: Id, element: u32) -> Value<'m> {
        let elements = self.view(id, element);
        let is_mask = matches!(self.node(id).code, Code::Compare { .. } | Code::FromBits { .. });
        if is_mask && elements.is(Opcode::SExt) {
            elements.operand(0)
        } else {
            self.build.compare(Predicate::Slt, elements, elements.ty().zero())
        }
    }

    /// Whether the back end would make slow shifts of a multiplication by these factors.
    fn would_become_shifts(&self, factors: Id, element: u32) -> bool {
        let Node { code: Code::Constant(bytes), kind, .. } = self.node(factors) else { return false };
        let shifts_each = element > 16 && self.target.has(Capability::VariableShift);
        self.target.needs(Workaround::MultiplyBecomesShifts)
            && kind.bits >= 128
            && !shifts_each
            && (0..kind.bits / element).all(|index| read_bits(bytes, index * element, element).is_power_of_two())
    }

    /// Logic takes any elements, so it takes those of an operand.
    fn logic(&self, opcode: Opcode, ids: &[Id]) -> Value<'m> {
        let left = if opcode == Opcode::Xor { self.before_complement(ids[0]) } else { self.value(ids[0]) };
        self.build.binary(opcode, left, self.as_type(ids[1], left.ty()))
    }

    /// A word in the type in which to complement it.
    fn before_complement(&self, id: Id) -> Value<'m> {
        let is_shift = matches!(self.node(id).code, Code::Each { op: Op::Shl | Op::LShr, .. });
        if is_shift && self.target.needs(Workaround::ComplementPassesShift) {
            self.view(id, 64)
        } else {
            self.value(id)
        }
    }

    /// The same bits, whose origin neither the optimizer nor the back end can see. Only floats have such a fence.
    fn fenced(&self, vector: Value<'m>) -> Value<'m> {
        if vector.is_constant() {
            return vector;
        }
        let (build, floats) = (&self.build, self.build.context().float().vector(size(vector) / 32));
        let hidden = build.intrinsic(Intrinsic::ArithmeticFence, &[floats], &[build.bitcast(vector, floats)]);
        build.bitcast(hidden, vector.ty())
    }

    fn complement(&self, word: Value<'m>) -> Value<'m> {
        self.build.binary(Opcode::Xor, word, self.splat_like(word, u64::MAX))
    }

    fn blend(&self, ids: &[Id], spelling: &Spelling) -> Value<'m> {
        let (build, ty) = (&self.build, self.value(ids[1]).ty());
        let [mask, yes, no] = [0, 1, 2].map(|index| self.as_type(ids[index], ty));
        let fence = |value: Value<'m>| if *spelling == Spelling::FencedArms { self.fenced(value) } else { value };
        let (yes, no, inverse) = (fence(yes), fence(no), self.complement(mask));
        build.binary(Opcode::Or, build.binary(Opcode::And, mask, yes), build.binary(Opcode::And, inverse, no))
    }

    fn splat_like(&self, like: Value<'m>, value: u64) -> Value<'m> {
        match like.ty().int_vector() {
            Some((count, element)) => self.build.constant(element, (0..count).map(|_| value)),
            None => like.ty().constant(value),
        }
    }

    pub(super) fn each(&self, op: Op, x: &[Value<'m>]) -> Value<'m> {
        let build = &self.build;
        if let Some(opcode) = opcode_of(op) {
            return build.binary(opcode, x[0], x[1]);
        }
        match op {
            Op::Distance => self.each(Op::Sub, &[self.each(Op::UMax, x), self.each(Op::UMin, x)]),
            // Back ends know these two spellings, and have an instruction for some.
            Op::AverageDown | Op::AverageUp => {
                let half = self.each(Op::LShr, &[self.each(Op::Xor, x), self.splat_like(x[0], 1)]);
                let (start, step) = if op == Op::AverageUp { (Op::Or, Op::Sub) } else { (Op::And, Op::Add) };
                self.each(step, &[self.each(start, x), half])
            }
            _ => {
                let never_poison = matches!(op, Op::Abs | Op::Ctlz | Op::Cttz).then(|| build.int(1).zero());
                let arguments: Vec<Value> = x.iter().copied().chain(never_poison).collect();
                let intrinsic = Intrinsic::named(op.name()).expect("what has no instruction is an intrinsic");
                build.intrinsic(intrinsic, &[x[0].ty()], &arguments)
            }
        }
    }

    fn reduce(&self, op: Op, vector: Value<'m>) -> Value<'m> {
        let reduction = Intrinsic::reduction(op.name()).expect("LLVM has each reduction");
        self.build.intrinsic(reduction, &[vector.ty()], &[vector])
    }
}

/// The instruction for an operation, where LLVM has one.
pub fn opcode_of(op: Op) -> Option<Opcode> {
    Some(match op {
        Op::And => Opcode::And,
        Op::Or => Opcode::Or,
        Op::Xor => Opcode::Xor,
        Op::Add => Opcode::Add,
        Op::Sub => Opcode::Sub,
        Op::Mul => Opcode::Mul,
        Op::UDiv => Opcode::UDiv,
        Op::SDiv => Opcode::SDiv,
        Op::URem => Opcode::URem,
        Op::SRem => Opcode::SRem,
        Op::Shl => Opcode::Shl,
        Op::LShr => Opcode::LShr,
        Op::AShr => Opcode::AShr,
        _ => return None,
    })
}

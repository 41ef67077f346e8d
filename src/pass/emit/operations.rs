//! The carrier graph's portable operations, in LLVM's own. None gets a flag, so none makes poison.

use super::{Emitter, elements::count};
use crate::{
    lane::{Op, Signedness},
    llvm::{Intrinsic, Opcode, Predicate, Value},
    recipe::carrier::{Code, Id, Node},
    target::Isa,
};

impl<'m> Emitter<'_, 'm> {
    pub(super) fn operation(&self, node: &Node) -> Value<'m> {
        let (build, ids, kind) = (&self.build, &node.operands[..], node.kind);
        let view = |index: usize, element: u32| self.view(ids[index], element);
        let integer = |index: usize, bits: u32| build.fit(self.value(ids[index]), bits);
        let as_word = |integer: Value<'m>| build.fit(integer, kind.bits);
        match node.code {
            Code::Constant(_) | Code::Input(_) => unreachable!("constants and phis are made apart"),
            Code::Read { source, offset, bytes } => self.read(source, offset, bytes, kind),
            Code::Or if ids[0] == ids[1] => self.value(ids[0]),
            Code::And | Code::Or | Code::Xor => self.logic(&node.code, ids),
            Code::Blend => self.blend(ids),
            Code::Each { op, element } => self
                .signed_load(node)
                .unwrap_or_else(|| self.each(op, &ids.iter().map(|&id| self.view(id, element)).collect::<Vec<_>>())),
            Code::Compare { predicate, element } => {
                let holds = build.compare(predicate.into(), view(0, element), view(1, element));
                build.cast(Opcode::SExt, holds, self.type_of(kind, element))
            }
            Code::Select { element } => build.select(self.signs(ids[0], element), view(1, element), view(2, element)),
            Code::Shuffle { element, ref mask } => {
                let period = (1..).zip(&mask[1..]).find(|&(at, &index)| index != at).map_or(0, |(at, _)| at);
                let repeats = period > 0 && (0..).zip(mask.iter()).all(|(at, &index)| index == at % period);
                let loaded = repeats.then(|| self.broadcast_load(ids[0], u32::from(period) * element, kind)).flatten();
                loaded.unwrap_or_else(|| {
                    build.pick(view(0, element), view(1, element), mask.iter().map(|&index| index.into()))
                })
            }
            Code::Resize { from, to, signedness } => {
                build.resize(view(0, from), self.type_of(kind, to), signedness == Signedness::Signed)
            }
            Code::Broadcast { element } => self.broadcast_load(ids[0], element, kind).unwrap_or_else(|| {
                let (empty, count) = (self.type_of(kind, element).poison(), kind.bits / element);
                let first = build.insert_element(empty, integer(0, element), build.int(32).zero());
                build.shuffle(first, empty, (0..count).map(|_| Some(0)))
            }),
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
                let bits = match self.carriers.target.isa {
                    _ if !self.nodes[ids[0].index()].kind.is_vector => self.value(ids[0]),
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
            Code::Special(special) => self.special(special, ids, kind),
        }
    }

    /// The mask that a word was extended from, if it is a compare's, and the size of its elements.
    fn condition(&self, id: Id) -> Option<(Value<'m>, u32)> {
        let (Code::Compare { element, .. } | Code::FromBits { element }) = self.nodes[id.index()].code else {
            return None;
        };
        let extended = self.value(id);
        (extended.is(Opcode::SExt)).then(|| (extended.operand(0), element))
    }

    /// The mask of the top bits of a word's elements.
    pub(super) fn signs(&self, id: Id, element: u32) -> Value<'m> {
        match self.condition(id) {
            Some((mask, size)) if size == element => mask,
            _ => {
                let elements = self.view(id, element);
                self.build.compare(Predicate::Slt, elements, elements.ty().zero())
            }
        }
    }

    /// Logic takes any elements, so it takes those of an operand.
    fn logic(&self, code: &Code, ids: &[Id]) -> Value<'m> {
        let opcode = match code {
            Code::And => Opcode::And,
            Code::Or => Opcode::Or,
            _ => Opcode::Xor,
        };
        // Unless it is cast, x86 moves the complement of a shift before the shift, and loses an and-not.
        let is_shift = matches!(self.nodes[ids[0].index()].code, Code::Each { op: Op::Shl | Op::LShr, .. });
        let hides_shift = opcode == Opcode::Xor && is_shift && self.carriers.target.isa == Isa::X86;
        let left = if hides_shift { self.view(ids[0], 64) } else { self.value(ids[0]) };
        self.build.binary(opcode, left, self.as_type(ids[1], left.ty()))
    }

    fn blend(&self, ids: &[Id]) -> Value<'m> {
        let build = &self.build;
        if let Some((mask, element)) = self.condition(ids[0]) {
            return build.select(mask, self.view(ids[1], element), self.view(ids[2], element));
        }
        let ty = self.value(ids[1]).ty();
        let [mask, yes, no] = [0, 1, 2].map(|index| self.as_type(ids[index], ty));
        let inverse = build.binary(Opcode::Xor, mask, self.splat_like(mask, u64::MAX));
        build.binary(Opcode::Or, build.binary(Opcode::And, mask, yes), build.binary(Opcode::And, inverse, no))
    }

    fn splat_like(&self, like: Value<'m>, value: u64) -> Value<'m> {
        match like.ty().int_vector() {
            Some((count, element)) => self.build.constant(element, (0..count).map(|_| value)),
            None => like.ty().constant(value),
        }
    }

    fn each(&self, op: Op, x: &[Value<'m>]) -> Value<'m> {
        let build = &self.build;
        let opcode = match op {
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
            Op::Distance => return self.each(Op::Sub, &[self.each(Op::UMax, x), self.each(Op::UMin, x)]),
            // Back ends know these two spellings, and have an instruction for some.
            Op::AverageDown | Op::AverageUp => {
                let half = self.each(Op::LShr, &[self.each(Op::Xor, x), self.splat_like(x[0], 1)]);
                let (start, step) = if op == Op::AverageUp { (Op::Or, Op::Sub) } else { (Op::And, Op::Add) };
                return self.each(step, &[self.each(start, x), half]);
            }
            _ => {
                let never_poison = matches!(op, Op::Abs | Op::Ctlz | Op::Cttz).then(|| build.int(1).zero());
                let arguments: Vec<Value> = x.iter().copied().chain(never_poison).collect();
                let intrinsic = Intrinsic::named(op.name()).expect("what has no instruction is an intrinsic");
                return build.intrinsic(intrinsic, &[x[0].ty()], &arguments);
            }
        };
        build.binary(opcode, x[0], x[1])
    }

    fn reduce(&self, op: Op, vector: Value<'m>) -> Value<'m> {
        let reduction = Intrinsic::reduction(op.name()).expect("LLVM has each reduction");
        self.build.intrinsic(reduction, &[vector.ty()], &[vector])
    }
}

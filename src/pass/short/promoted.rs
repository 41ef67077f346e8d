//! Operations on lanes of 2 to 7 bits, in machine words or in the elements of an ordinary vector.
//!
//! The back end promotes a narrow operation without knowing where its lanes came from, or how much room it has. Here
//! the room is used, and no bit is cleared that cannot matter:
//!
//! ```text
//! %r = ushl.sat i4 %a, %b        =>     %r = umin (shl (zext %a), %b), 15
//! %c = icmp slt i4 %a, %b        =>     %c = icmp slt (shl %word_a, 20), (and (shl %word_b, 20), 0xF0000000)
//! ```

use super::{bits::size, narrow::plain};
use crate::{
    lane::{Op, Predicate::*, Signedness, ones},
    llvm::{Builder, Intrinsic, Opcode, Value},
    target::{Architecture, Target},
};

/// Where a lane lies in its word or element, and what lies beside it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    /// At the bottom, below anything.
    Low,
    Extended(Signedness),
    /// At the top, above anything.
    High,
    /// At the top, above zeros.
    CleanHigh,
}

pub struct Promoted<'a, 'm> {
    build: &'a Builder<'m>,
    target: Target,
    width: u32,
    /// Those of a word or of an element.
    bits: u32,
    is_vector: bool,
}

/// The integer that a lane was cut from, and how far up it lies there.
fn origin(lane: Value<'_>) -> (Value<'_>, u32) {
    let low = if lane.is(Opcode::Trunc) { lane.operand(0) } else { lane };
    let distance = low.is(Opcode::LShr).then(|| low.operand(1).as_int()).flatten();
    distance.map_or((low, 0), |distance| (low.operand(0), distance as u32))
}

/// Whether an operation gives the same for extended lanes, and needs them so.
fn reads_numbers(op: Op) -> bool {
    op.is_min_or_max() || op.is_division() || matches!(op, Op::Compare(_))
}

fn takes_amount(op: Op) -> bool {
    op.is_shift() || needs_double_width(op)
}

fn needs_double_width(op: Op) -> bool {
    matches!(op, Op::UShlSat | Op::SShlSat | Op::Fshl | Op::Fshr)
}

impl<'a, 'm> Promoted<'a, 'm> {
    /// `None` where the back end's own promotion cannot be bettered.
    pub fn in_words(build: &'a Builder<'m>, target: Target, op: Op, width: u32) -> Option<Self> {
        let is_order = matches!(op, Op::Compare(predicate) if !matches!(predicate, Eq | Ne));
        let is_high = is_order || op.is_min_or_max() || op.is_division() || op == Op::Ctlz;
        // RISC-V has only whole registers to compare.
        let bits = if is_high && target.architecture == Architecture::RiscV { target.word_bits } else { 32 };
        let gains = is_high || takes_amount(op) || op == Op::Cttz;
        (gains && (2..8).contains(&width)).then_some(Promoted { build, target, width, bits, is_vector: false })
    }

    /// In elements of at least `bits`.
    pub fn in_elements(build: &'a Builder<'m>, target: Target, op: Op, width: u32, bits: u32) -> Option<Self> {
        let bits = if needs_double_width(op) { bits.max(16) } else { bits };
        (op != Op::Select && (2..8).contains(&width)).then_some(Promoted {
            build,
            target,
            width,
            bits,
            is_vector: true,
        })
    }

    /// The lanes of the result, given those of each operand. A word takes one lane.
    pub fn apply(&self, op: Op, operands: &[Vec<Value<'m>>]) -> Vec<Value<'m>> {
        let result = self.compute(op, &|index, place| self.gather(&operands[index], place));
        self.lanes(result, op.result_width(self.width))
    }

    /// Lanes that are extended to the elements' own width.
    pub fn extend(&self, lanes: &[Value<'m>], signedness: Signedness) -> Vec<Value<'m>> {
        self.lanes(self.gather(lanes, Place::Extended(signedness)), self.bits)
    }

    fn lanes(&self, result: Value<'m>, width: u32) -> Vec<Value<'m>> {
        let (build, context) = (self.build, self.build.context());
        let Some((count, _)) = result.ty().int_vector() else {
            return vec![build.resize(result, context.int(width), false)];
        };
        // Lanes are never taken from a mask, which would be a narrow vector again.
        let elements = build.resize(result, context.int(self.bits).vector(count), true);
        let element = |at: u32| build.extract_element(elements, context.int(32).constant(at.into()));
        (0..count).map(|at| build.resize(element(at), context.int(width), false)).collect()
    }

    /// A reduction of elements.
    pub fn reduce(&self, op: Op, lanes: &[Value<'m>]) -> Value<'m> {
        let vector = self.gather(lanes, if op.is_min_or_max() { Place::Extended(op.signedness()) } else { Place::Low });
        let reduction = Intrinsic::reduction(op.name()).expect("it was lifted from one");
        self.build.resize(self.build.intrinsic(reduction, &[vector.ty()], &[vector]), lanes[0].ty(), false)
    }

    fn compute(&self, op: Op, x: &dyn Fn(usize, Place) -> Value<'m>) -> Value<'m> {
        use Place::*;
        let (build, width, room) = (self.build, i64::from(self.width), i64::from(self.bits - self.width));
        let (zeros, extended) = (Extended(Signedness::Unsigned), Extended(op.signedness()));
        let both = |op, left, right| plain(build, op, &[left, right]);
        let lowered = |high| self.with(Op::LShr, high, room);
        // An amount that is too large for the lane may give anything but poison.
        let amount = || self.with(Op::And, x(1, Low), ones(self.width).min(u64::from(self.bits) - 1) as i64);
        let pair = || both(Op::Or, self.with(Op::Shl, x(0, Low), width), x(1, zeros));
        match op {
            Op::Shl => both(op, x(0, Low), amount()),
            Op::LShr | Op::AShr => both(op, x(0, extended), amount()),
            Op::UShlSat => self.with(Op::UMin, both(Op::Shl, x(0, zeros), amount()), ones(self.width) as i64),
            Op::SShlSat => {
                let limit = 1 << (width - 1);
                self.with(Op::SMax, self.with(Op::SMin, both(Op::Shl, x(0, extended), amount()), limit - 1), -limit)
            }
            Op::Fshl => self.with(Op::LShr, both(Op::Shl, pair(), self.modulo_width(x(2, zeros))), width),
            Op::Fshr => both(Op::LShr, pair(), self.modulo_width(x(2, zeros))),
            // A bit beside the lane ends the count.
            Op::Ctlz => self.count_zeros(Intrinsic::Ctlz, self.with(Op::Or, x(0, High), 1 << (room - 1))),
            Op::Cttz => self.count_zeros(Intrinsic::Cttz, self.with(Op::Or, x(0, Low), 1 << width)),
            Op::BitReverse => lowered(plain(build, op, &[x(0, Low)])),
            Op::Abs | Op::Ctpop => plain(build, op, &[x(0, extended)]),
            _ if self.is_vector && reads_numbers(op) => both(op, x(0, extended), x(1, extended)),
            Op::SDiv => both(op, x(0, CleanHigh), x(1, CleanHigh)),
            Op::SRem => lowered(both(op, x(0, CleanHigh), x(1, CleanHigh))),
            // What lies below a lane is less than one, so it changes neither a quotient nor which side is less.
            Op::UDiv | Op::Compare(Ult | Uge | Slt | Sge) => both(op, x(0, High), x(1, CleanHigh)),
            Op::Compare(_) => both(op, x(0, CleanHigh), x(1, High)),
            _ if op == Op::URem || op.is_saturating_sum() => lowered(both(op, x(0, High), x(1, CleanHigh))),
            _ if op.is_min_or_max() => lowered(both(op, x(0, High), x(1, High))),
            _ => both(op, x(0, Low), x(1, Low)),
        }
    }

    fn count_zeros(&self, intrinsic: Intrinsic, nonzero: Value<'m>) -> Value<'m> {
        self.build.intrinsic(intrinsic, &[nonzero.ty()], &[nonzero, self.build.context().int(1).constant(1)])
    }

    /// The fraction of `number / width`, times the width. Ten bits of it are exact for numbers below 128.
    fn modulo_width(&self, number: Value<'m>) -> Value<'m> {
        const FRACTION_BITS: i64 = 10;
        let width = i64::from(self.width);
        if self.width.is_power_of_two() {
            return self.with(Op::And, number, width - 1);
        }
        let quotient = self.with(Op::Mul, number, (1 << FRACTION_BITS) / width + 1);
        let fraction = self.with(Op::And, quotient, (1 << FRACTION_BITS) - 1);
        self.with(Op::LShr, self.with(Op::Mul, fraction, width), FRACTION_BITS)
    }

    /// An operation with a constant.
    fn with(&self, op: Op, value: Value<'m>, constant: i64) -> Value<'m> {
        let constant = self.build.context().int(self.bits).signed_constant(constant);
        let splat = value.ty().int_vector().map(|(lanes, _)| Value::vector((0..lanes).map(|_| constant)));
        plain(self.build, op, &[value, splat.unwrap_or(constant)])
    }

    fn gather(&self, lanes: &[Value<'m>], place: Place) -> Value<'m> {
        if !self.is_vector {
            return self.word(lanes[0], place);
        }
        // AArch64 extends a field as it extracts it. Elsewhere that is done once, for all the lanes.
        let is_free = self.target.architecture == Architecture::AArch64 && matches!(place, Place::Extended(_));
        let context = self.build.context();
        let insert = |vector, (at, &lane)| {
            let element = self.word(lane, if is_free { place } else { Place::Low });
            self.build.insert_element(vector, element, context.int(32).constant(at))
        };
        let vector = (0..).zip(lanes).fold(context.int(self.bits).vector(lanes.len() as u32).poison(), insert);
        if is_free { vector } else { self.moved(vector, place) }
    }

    fn word(&self, lane: Value<'m>, place: Place) -> Value<'m> {
        let resize = |value, is_signed| self.build.resize(value, self.build.context().int(self.bits), is_signed);
        let (source, offset) = origin(lane);
        match place {
            Place::Extended(signedness) => resize(lane, signedness == Signedness::Signed),
            Place::High | Place::CleanHigh if offset + self.width <= self.bits.min(size(source)) => {
                let high = self.with(Op::Shl, resize(source, false), (self.bits - self.width - offset).into());
                if place == Place::High { high } else { self.with(Op::And, high, -1 << (self.bits - self.width)) }
            }
            _ => self.moved(resize(if lane.is(Opcode::Trunc) { lane.operand(0) } else { lane }, false), place),
        }
    }

    /// Takes lanes from [`Place::Low`] to another place.
    fn moved(&self, low: Value<'m>, place: Place) -> Value<'m> {
        let room = i64::from(self.bits - self.width);
        match place {
            Place::Low => low,
            Place::Extended(Signedness::Unsigned) => self.with(Op::And, low, ones(self.width) as i64),
            Place::Extended(Signedness::Signed) => self.with(Op::AShr, self.with(Op::Shl, low, room), room),
            Place::High | Place::CleanHigh => self.with(Op::Shl, low, room),
        }
    }
}

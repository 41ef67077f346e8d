//! Applying a scalar meaning to lanes: how poison spreads, and which input would cure it.

use std::rc::Rc;

use dashu_int::IBig;
use smallvec::SmallVec;

use super::{
    estimate::{Arithmetic, Estimate},
    format::Format,
    integer,
    lane::{Cure, Lane, Origin},
    notes::Notes,
    operands::{Meaning, Operands, Signature, Width},
    shape::{Kind, Leaf},
};
use crate::llvm::inspect::PoisonFlags;

/// What an operation has to do with the input fields that reach it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Plain,
    /// The result stands for the same field as the operand.
    Resize,
    /// The result is often one of the operands, which is then the one that matters.
    Choice,
    Shift,
    Division {
        signed: bool,
    },
    ToInteger(Format),
    /// From floats to a float.
    Float {
        from: Format,
        to: Format,
    },
}

/// An operation that computes each lane from the same lane of its operands.
pub struct Lanewise {
    meaning: Meaning,
    role: Role,
    signature: Signature,
    /// What it does to estimates, if it can take them.
    arithmetic: Option<Arithmetic>,
    /// Whether even exact operands give only an estimate.
    may_regroup: bool,
}

impl Lanewise {
    /// Looks an operation up by its name, given the types of its first operand and of its result.
    pub fn named(name: &str, from: Leaf, to: Leaf, flags: PoisonFlags) -> Option<Lanewise> {
        let meaning = match (name, from.kind, to.kind) {
            ("fpext" | "fptrunc", Kind::Float(from), Kind::Float(to)) => from.conversion(to),
            ("xchg", ..) => integer::meaning(name)?,
            (_, Kind::Float(format), _) | (_, _, Kind::Float(format)) => format.meaning(name)?,
            _ => integer::meaning(name)?,
        };
        let role = match (name, from.kind) {
            ("zext" | "sext" | "trunc", Kind::Integer) => Role::Resize,
            ("and" | "or" | "umin" | "umax" | "smin" | "smax", _) => Role::Choice,
            ("shl" | "lshr" | "ashr" | "ushl.sat" | "sshl.sat", _) => Role::Shift,
            ("sdiv" | "srem" | "sdiv.fix", _) => Role::Division { signed: true },
            ("udiv" | "urem" | "udiv.fix" | "udiv.fix.sat" | "sdiv.fix.sat", _) => Role::Division { signed: false },
            ("fptoui" | "fptosi", Kind::Float(format)) => Role::ToInteger(format),
            (_, Kind::Float(from)) => match to.kind {
                Kind::Float(to) => Role::Float { from, to },
                _ => Role::Plain,
            },
            _ => Role::Plain,
        };
        let signature = Signature { from: Width::new(from.width), to: Width::new(to.width), flags };
        Some(Lanewise { meaning, role, signature, arithmetic: Arithmetic::named(name), may_regroup: false })
    }

    /// The same operation with or without the flag `reassoc` or `contract`.
    pub fn regrouping(self, may_regroup: bool) -> Lanewise {
        Lanewise { may_regroup, ..self }
    }

    /// A scalar operand serves every lane.
    pub fn apply(&self, operands: &[&[Lane]], notes: &mut Notes) -> impl Iterator<Item = Lane> {
        (0..operands[0].len()).map(move |lane| {
            let mut lanes = [&operands[0][lane]; 3];
            for (slot, operand) in lanes.iter_mut().zip(operands) {
                *slot = operand.get(lane).unwrap_or(&operand[0]);
            }
            self.apply_to_lane(&lanes[..operands.len()], notes)
        })
    }

    pub fn apply_to_lane(&self, lanes: &[&Lane], notes: &mut Notes) -> Lane {
        if let Role::Division { signed } = self.role
            && let Err(cure) = self.check_division(lanes[0], lanes[1], signed)
        {
            notes.undefined = Some("it divides by zero, or a quotient overflows");
            notes.cures.extend(cure);
            return Lane::POISON;
        }
        if let Role::Float { from, to } = self.role {
            return self.apply_to_floats(lanes, from, to, notes);
        }
        let result = match self.exact(lanes) {
            Ok(result) => result,
            Err(poison) => return poison,
        };
        let chosen = lanes.iter().filter(|lane| self.role == Role::Choice && lane.bits() == Some(&result));
        let origin = chosen.chain(lanes).find_map(|lane| lane.origin());
        let origin = origin.map(|origin| Origin { copied: origin.copied && self.role == Role::Resize, ..origin });
        Lane::Known(result, origin)
    }

    /// The only right result. The error is the poison in its place.
    fn exact(&self, lanes: &[&Lane]) -> Result<IBig, Lane> {
        let zero = IBig::ZERO;
        let mut operands = Operands { bits: [&zero; 3], signature: &self.signature };
        for (slot, &lane) in operands.bits.iter_mut().zip(lanes) {
            *slot = lane.bits().ok_or_else(|| lane.spoiled())?;
        }
        let result = (self.meaning)(&operands).ok_or_else(|| Lane::Poison(self.cure(lanes)))?;
        Ok(self.signature.to.wrap(result))
    }

    /// Gives an estimate where there is more than one right result. The largest operand stands for the result, and is
    /// to blame if that is not finite.
    fn apply_to_floats(&self, lanes: &[&Lane], from: Format, to: Format, notes: &mut Notes) -> Lane {
        let estimate = |lane: &&Lane| match lane {
            Lane::Known(bits, _) => Ok(Estimate::exactly(from.decode(bits.try_into().unwrap_or_default()))),
            Lane::Near(estimate, _) => Ok(**estimate),
            Lane::Poison(_) => Err(lane.spoiled()),
        };
        let estimates: SmallVec<[Estimate; 3]> = match lanes.iter().map(estimate).collect() {
            Ok(estimates) => estimates,
            Err(poison) => return poison,
        };
        let origins = lanes.iter().zip(&estimates).filter_map(|(lane, x)| Some((lane.origin()?, x.value.abs())));
        let largest = origins.max_by(|one, other| one.1.total_cmp(&other.1)).map(|(origin, _)| origin);
        let origin = largest.map(|origin| Origin { copied: false, ..origin });

        let exact = if self.may_regroup { None } else { self.exact(lanes).ok() };
        let near = || Some(Lane::Near(Rc::new(self.arithmetic?.apply(&estimates, to)?), origin));
        let result = exact.map(|bits| Lane::Known(bits, origin)).or_else(near).unwrap_or(Lane::POISON);
        let is_finite = match &result {
            Lane::Known(bits, _) => to.is_finite(bits.try_into().unwrap_or_default()),
            other => matches!(other, Lane::Near(..)),
        };
        if let Some(origin) = largest.filter(|_| !is_finite) {
            let is_whole_float = origin.copied && origin.width as usize == self.signature.from.bits;
            notes.float_cures.push(Cure { origin, value: is_whole_float.then(|| from.encode(1.25)) });
        }
        result
    }

    fn cure(&self, lanes: &[&Lane]) -> Option<Cure> {
        match self.role {
            Role::Shift if *lanes[1].bits()? >= self.signature.from.bits.into() => {
                lanes[1].clamp(self.signature.from.bits)
            }
            Role::ToInteger(format) => lanes[0].cure_by(|bits| {
                let in_range = u64::try_from(bits & &self.signature.to.signed.greatest).ok()?;
                Some(format.encode(in_range as f64))
            }),
            _ => None,
        }
    }

    /// Division by zero or by poison is undefined behaviour, and so is a signed quotient that does not fit.
    fn check_division(&self, dividend: &Lane, divisor: &Lane, signed: bool) -> Result<(), Option<Cure>> {
        let redraw = |lane: &Lane| lane.origin().map(|origin| Cure { origin, value: None });
        let by = match divisor {
            Lane::Poison(_) | Lane::Near(..) => return Err(divisor.cure()),
            Lane::Known(by, _) if by.is_zero() => return Err(divisor.cure_by(|_| Some(1)).or(redraw(divisor))),
            Lane::Known(by, _) => by,
        };
        match dividend {
            _ if !signed || *by != self.signature.from.unsigned.greatest => Ok(()),
            Lane::Poison(_) | Lane::Near(..) => Err(dividend.cure().or(redraw(divisor))),
            Lane::Known(bits, _) if self.signature.from.as_signed(bits) != self.signature.from.signed.least => Ok(()),
            Lane::Known(..) => Err(dividend.cure_by(|_| Some(0)).or(redraw(dividend)).or(redraw(divisor))),
        }
    }
}

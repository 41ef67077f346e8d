//! Applying a scalar meaning to lanes: how poison spreads, and which input would cure it.

use dashu_int::IBig;

use super::{
    Notes,
    float::Format,
    integer,
    lane::{Cure, Lane, Origin},
    shape::{Kind, Leaf},
};
use crate::llvm::inspect::PoisonFlags;

/// The result for one lane, or `None` for poison.
pub type Meaning = fn(&Operands) -> Option<IBig>;

/// The integers from `least` to `greatest`.
pub struct Range {
    least: IBig,
    greatest: IBig,
}

impl Range {
    pub fn holds(&self, value: &IBig) -> bool {
        self.least <= *value && *value <= self.greatest
    }

    pub fn clamp(&self, value: IBig) -> Option<IBig> {
        Some(value.clamp(self.least.clone(), self.greatest.clone()))
    }
}

/// An integer type, and what it can hold when read either way.
pub struct Width {
    pub bits: usize,
    pub unsigned: Range,
    pub signed: Range,
}

impl Width {
    pub fn new(bits: usize) -> Width {
        let half = IBig::ONE << (bits - 1);
        let unsigned = Range { least: IBig::ZERO, greatest: (IBig::ONE << bits) - 1 };
        Width { bits, unsigned, signed: Range { least: -&half, greatest: half - 1 } }
    }

    pub fn wrap(&self, value: IBig) -> IBig {
        value & &self.unsigned.greatest
    }

    pub fn as_signed(&self, bits: &IBig) -> IBig {
        if *bits > self.signed.greatest { bits - &self.unsigned.greatest - IBig::ONE } else { bits.clone() }
    }
}

/// The operands of one lane. Those that an operation lacks are zero.
pub struct Operands<'a> {
    bits: [&'a IBig; 3],
    operation: &'a Lanewise,
}

impl Operands<'_> {
    /// An operand, read as unsigned.
    pub fn u(&self, operand: usize) -> &IBig {
        self.bits[operand]
    }

    /// An operand, read as signed.
    pub fn s(&self, operand: usize) -> IBig {
        self.from().as_signed(self.u(operand))
    }

    /// The width of the first operand.
    pub fn from(&self) -> &Width {
        &self.operation.from
    }

    /// The width of the result.
    pub fn to(&self) -> &Width {
        &self.operation.to
    }

    pub fn flags(&self) -> PoisonFlags {
        self.operation.flags
    }
}

/// What an operation has to do with the input fields that reach it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Plain,
    /// The result stands for the same field as the operand.
    Resize,
    Shift,
    Division {
        signed: bool,
    },
    ToInteger(Format),
}

/// An operation that computes each lane from the same lane of its operands.
pub struct Lanewise {
    meaning: Meaning,
    role: Role,
    from: Width,
    to: Width,
    flags: PoisonFlags,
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
            ("shl" | "lshr" | "ashr" | "ushl.sat" | "sshl.sat", _) => Role::Shift,
            ("sdiv" | "srem" | "sdiv.fix", _) => Role::Division { signed: true },
            ("udiv" | "urem" | "udiv.fix" | "udiv.fix.sat" | "sdiv.fix.sat", _) => Role::Division { signed: false },
            ("fptoui" | "fptosi", Kind::Float(format)) => Role::ToInteger(format),
            _ => Role::Plain,
        };
        Some(Lanewise { meaning, role, from: Width::new(from.width), to: Width::new(to.width), flags })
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
            notes.divided_badly = true;
            notes.cures.extend(cure);
            return Lane::POISON;
        }
        let zero = IBig::ZERO;
        let mut operands = Operands { bits: [&zero; 3], operation: self };
        for (slot, &lane) in operands.bits.iter_mut().zip(lanes) {
            let Some(bits) = lane.bits() else { return lane.clone() };
            *slot = bits;
        }
        let Some(result) = (self.meaning)(&operands) else { return Lane::Poison(self.cure(lanes)) };
        let origin = lanes.iter().find_map(|lane| lane.origin());
        let origin = origin.map(|origin| Origin { copied: origin.copied && self.role == Role::Resize, ..origin });
        Lane::Known(self.to.wrap(result), origin)
    }

    fn cure(&self, lanes: &[&Lane]) -> Option<Cure> {
        match self.role {
            Role::Shift if *lanes[1].bits()? >= self.from.bits.into() => lanes[1].clamp(self.from.bits),
            Role::ToInteger(format) => lanes[0].cure_by(|bits| {
                let in_range = u64::try_from(bits & &self.to.signed.greatest).ok()?;
                Some(format.encode(in_range as f64))
            }),
            _ => None,
        }
    }

    /// Division by zero or by poison is undefined behaviour, and so is a signed quotient that does not fit.
    fn check_division(&self, dividend: &Lane, divisor: &Lane, signed: bool) -> Result<(), Option<Cure>> {
        let redraw = |lane: &Lane| lane.origin().map(|origin| Cure { origin, value: None });
        let by = match divisor {
            Lane::Poison(cure) => return Err(*cure),
            Lane::Known(by, _) if by.is_zero() => return Err(divisor.cure_by(|_| Some(1)).or(redraw(divisor))),
            Lane::Known(by, _) => by,
        };
        match dividend {
            _ if !signed || *by != self.from.unsigned.greatest => Ok(()),
            Lane::Poison(cure) => Err(cure.or(redraw(divisor))),
            Lane::Known(bits, _) if self.from.as_signed(bits) != self.from.signed.least => Ok(()),
            Lane::Known(..) => Err(dividend.cure_by(|_| Some(0)).or(redraw(dividend)).or(redraw(divisor))),
        }
    }
}

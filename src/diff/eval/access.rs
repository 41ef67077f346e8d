//! The instructions and intrinsics that touch memory.

use super::{
    across,
    lane::{Lane, Lanes},
    lanewise::Lanewise,
    memory::{AlignedAddress, Memory, Object, Part},
    notes::{Notes, Stop},
    shape::{LARGEST_OBJECT, Layout, Leaf, Shape},
};
use crate::llvm::{Value, inspect};

/// Where the lanes of a masked access lie.
#[derive(Clone, Copy)]
enum Spread {
    /// Each where it would in the whole vector.
    InPlace,
    /// The active ones where the first lanes of the vector would.
    Consecutive,
    /// Each at its own address.
    Scattered,
}

enum Kind {
    Allocate { stride: u64 },
    Load(Shape),
    Store(Shape),
    MaskedLoad(Leaf, Spread),
    MaskedStore(Leaf, Spread),
    Update(Shape, Box<Lanewise>),
    CompareExchange(Shape),
    Fill,
    Copy { source_alignment: usize },
}

/// An operation on memory.
pub struct Access {
    kind: Kind,
    alignment: usize,
}

impl Access {
    /// `None` if the operation is not one on memory.
    pub fn decode(name: &str, instruction: Value, layout: &Layout) -> Result<Option<Access>, String> {
        let own = |kind| Access { kind, alignment: instruction.alignment() as usize };
        let promised = |index| inspect::argument_alignment(instruction, index) as usize;
        let through = |index, kind| Access { kind, alignment: promised(index) };
        let operand = |index| layout.shape(instruction.operand(index).ty());
        let load = |spread| layout.leaf(instruction.ty()).map(|leaf| through(0, Kind::MaskedLoad(leaf, spread)));
        let store =
            |spread| layout.leaf(instruction.operand(0).ty()).map(|leaf| through(1, Kind::MaskedStore(leaf, spread)));
        Ok(Some(match name {
            "alloca" => own(Kind::Allocate { stride: layout.stride(inspect::allocated_type(instruction))? }),
            "load" => own(Kind::Load(layout.shape(instruction.ty())?)),
            "store" => own(Kind::Store(operand(0)?)),
            "cmpxchg" => own(Kind::CompareExchange(operand(1)?)),
            "masked.load" => load(Spread::InPlace)?,
            "masked.expandload" => load(Spread::Consecutive)?,
            "masked.gather" => load(Spread::Scattered)?,
            "masked.store" => store(Spread::InPlace)?,
            "masked.compressstore" => store(Spread::Consecutive)?,
            "masked.scatter" => store(Spread::Scattered)?,
            "memset" | "memset.inline" => through(0, Kind::Fill),
            "memcpy" | "memcpy.inline" | "memmove" => through(0, Kind::Copy { source_alignment: promised(1) }),
            _ => {
                let Some(update) = name.strip_prefix("atomicrmw ") else { return Ok(None) };
                let update = if matches!(update, "min" | "max") { format!("s{update}") } else { update.to_owned() };
                let leaf = layout.leaf(instruction.ty())?;
                let Some(update) = Lanewise::named(&update, leaf, leaf, Default::default()) else { return Ok(None) };
                own(Kind::Update(operand(1)?, update.into()))
            }
        }))
    }

    pub fn run(&self, x: &[Lanes], memory: &mut Memory, notes: &mut Notes) -> Result<Lanes, Stop> {
        let at = |operand: usize| AlignedAddress(&x[operand][0], self.alignment);
        let active = |mask: usize| across::active(&x[mask]).ok_or(Stop::Undefined("a memory mask is poison"));
        match &self.kind {
            Kind::Allocate { stride } => {
                let size = count(&x[0][0])?.saturating_mul(*stride as usize);
                if size > LARGEST_OBJECT {
                    return Err(Stop::Refused(format!("an alloca is larger than {LARGEST_OBJECT} bytes")));
                }
                return Ok([memory.add(Object::poison(size, self.alignment)).map_err(Stop::Refused)?].into());
            }
            Kind::Load(shape) => return memory.load(at(0), shape, notes),
            Kind::Store(shape) => memory.store(at(1), shape, &x[0], notes)?,
            Kind::MaskedLoad(leaf, spread) => {
                let mut result = x[2].to_vec();
                for (rank, lane) in active(1)?.into_iter().enumerate() {
                    let (place, leaf, index) = self.locate(&x[0], *leaf, *spread, lane, rank);
                    result[lane] = memory.load_leaf(place, leaf, part(leaf, &[index]), notes)?[0].clone();
                }
                return Ok(result.into());
            }
            Kind::MaskedStore(leaf, spread) => {
                let mut lanes = x[0].to_vec();
                for (rank, lane) in active(2)?.into_iter().enumerate() {
                    let (place, leaf, index) = self.locate(&x[1], *leaf, *spread, lane, rank);
                    lanes[index] = x[0][lane].clone();
                    memory.store_leaf(place, leaf, part(leaf, &[index]), &lanes[..leaf.lanes], notes)?;
                }
            }
            Kind::Update(shape, update) => {
                let old = memory.load(at(0), shape, notes)?;
                let new = update.apply(&[&old, &x[1]], notes).collect();
                return memory.store(at(0), shape, &new, notes).map(|()| old);
            }
            Kind::CompareExchange(shape) => {
                let old = memory.load(at(0), shape, notes)?;
                let both = old[0].bits().zip(x[1][0].bits()).ok_or(Stop::Undefined("cmpxchg compares poison"))?;
                if both.0 == both.1 {
                    memory.store(at(0), shape, &x[2], notes)?;
                }
                return Ok([old[0].clone(), Lane::known(both.0 == both.1)].into());
            }
            Kind::Fill | Kind::Copy { .. } if count(&x[2][0])? == 0 => {}
            Kind::Fill => memory.fill(at(0), &x[1][0], count(&x[2][0])?)?,
            Kind::Copy { source_alignment } => {
                memory.copy(at(0), AlignedAddress(&x[1][0], *source_alignment), count(&x[2][0])?)?;
            }
        }
        Ok([].into())
    }

    /// The place, the leaf there and the lane of it, for a lane that has `rank` active ones before it.
    fn locate<'a>(
        &self,
        addresses: &'a [Lane],
        leaf: Leaf,
        spread: Spread,
        lane: usize,
        rank: usize,
    ) -> (AlignedAddress<'a>, Leaf, usize) {
        match spread {
            Spread::InPlace => (AlignedAddress(&addresses[0], self.alignment), leaf, lane),
            Spread::Consecutive => (AlignedAddress(&addresses[0], self.alignment), leaf, rank),
            Spread::Scattered => {
                (AlignedAddress(&addresses[lane], self.alignment), Leaf { lanes: 1, is_vector: false, ..leaf }, 0)
            }
        }
    }
}

/// A scalar is accessed whole, with its padding.
fn part(leaf: Leaf, lanes: &[usize]) -> Part<'_> {
    if leaf.is_vector { Part::Lanes(lanes) } else { Part::All }
}

fn count(lane: &Lane) -> Result<usize, Stop> {
    usize::try_from(lane.bits().ok_or(Stop::Undefined("a size is poison"))?).or(Err(Stop::OutOfBounds))
}

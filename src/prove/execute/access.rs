//! The instructions and intrinsics that touch memory.

use std::{array::from_fn, ops::Range};

use super::{
    across,
    effects::{self, Effects},
    fields,
    memory::{Cell, Memory, Object, Objects, Place},
    value::{Lane, Lanes, Stop, known},
};
use crate::{
    diff::eval::{self, Layout, Leaf, Shape, bytes_of},
    lane::{Op, Predicate},
    llvm::{Value, inspect},
    prove::solve::Solver,
    verify::circuit::{Bit, Bits, constant},
};

/// The most bits of an address that may vary: those of an index into a table.
const MOST_INDEX_BITS: usize = 10;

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
    Allocate {
        stride: u64,
    },
    Load(Shape),
    Store(Shape),
    MaskedLoad(Leaf, Spread),
    MaskedStore(Leaf, Spread),
    /// An `atomicrmw`. With no operation it exchanges.
    Update(Shape, Option<Op>),
    Fill,
    Copy {
        source_alignment: usize,
    },
}

pub struct Access {
    kind: Kind,
    alignment: usize,
}

/// All that an access works on.
pub struct Site<'a, 't, 'm> {
    pub solver: &'a mut Solver<'t>,
    pub objects: &'a mut Objects<'t>,
    pub memory: &'a mut Memory,
    pub effects: &'a mut Effects<'m>,
    pub layout: Layout<'m>,
    /// Whether the access is reached.
    pub guard: Bit,
    /// Conditions of undefined behaviour.
    pub traps: &'a mut Bits,
}

/// The places that an address may name: one for each value of some of its bits.
struct Choices {
    index: Bits,
    /// Each with whether it is the one, or `None` if it never is.
    places: Vec<Option<(Place, Bit)>>,
}

impl Access {
    /// `None` if the instruction is no access that is known.
    pub fn decode<'m>(instruction: Value<'m>, layout: &Layout<'m>) -> Option<Access> {
        let own = |kind| Access { kind, alignment: instruction.alignment() as usize };
        let promised = |index| inspect::argument_alignment(instruction, index) as usize;
        let through = |index, kind| Access { kind, alignment: promised(index) };
        let load = |spread| Some(through(0, Kind::MaskedLoad(layout.leaf(instruction.ty()).ok()?, spread)));
        let store =
            |spread| Some(through(1, Kind::MaskedStore(layout.leaf(instruction.operand(0).ty()).ok()?, spread)));
        let update = |op| Some(own(Kind::Update(layout.shape(instruction.ty()).ok()?, op)));
        Some(match eval::name_of(instruction).as_str() {
            "alloca" => own(Kind::Allocate { stride: layout.stride(inspect::allocated_type(instruction)).ok()? }),
            "load" => own(Kind::Load(layout.shape(instruction.ty()).ok()?)),
            "store" => own(Kind::Store(layout.shape(instruction.operand(0).ty()).ok()?)),
            "masked.load" => load(Spread::InPlace)?,
            "masked.expandload" => load(Spread::Consecutive)?,
            "masked.gather" => load(Spread::Scattered)?,
            "masked.store" => store(Spread::InPlace)?,
            "masked.compressstore" => store(Spread::Consecutive)?,
            "masked.scatter" => store(Spread::Scattered)?,
            "memset" | "memset.inline" => through(0, Kind::Fill),
            "memcpy" | "memcpy.inline" | "memmove" => through(0, Kind::Copy { source_alignment: promised(1) }),
            "atomicrmw xchg" => update(None)?,
            name => update(Some(Op::all().find(|op| name.strip_prefix("atomicrmw ") == Some(op.name()))?))?,
        })
    }

    pub fn run(&self, site: &mut Site, x: &[Lanes]) -> Result<Lanes, Stop> {
        let (circuit, order, alignment) = (&site.objects.terms.circuit, site.layout.order, self.alignment);
        let load = |site: &mut Site, shape: &Shape| {
            let cells = site.load(&x[0][0], 0..8 * shape.size, alignment, Bit::ONE)?;
            Ok::<_, Stop>(fields::decode(circuit, shape, &cells, order))
        };
        match &self.kind {
            Kind::Allocate { stride } => {
                let size = site.count(&x[0][0])?.saturating_mul(*stride as usize);
                return Ok([pointer(site.objects.allocate(size, alignment)?, &site.layout)?].into());
            }
            Kind::Load(shape) => return Ok(load(site, shape)?.into()),
            Kind::Store(shape) => site.store(
                &x[1][0],
                0,
                &fields::encode(circuit, shape, &x[0], order, Cell::POISON),
                alignment,
                Bit::ONE,
            )?,
            Kind::MaskedLoad(leaf, spread) => {
                let mut result = x[2].to_vec();
                for Part { lane, address, leaf, index, when } in site.parts(&x[0], &x[1], *leaf, *spread) {
                    let cells = site.load(address, leaf.field(index, order), alignment, when)?;
                    result[lane] = Lane::choose(circuit, when, &fields::lane_of(circuit, &cells, order), &result[lane]);
                }
                return Ok(result.into());
            }
            Kind::MaskedStore(leaf, spread) => {
                for Part { lane, address, leaf, index, when } in site.parts(&x[1], &x[2], *leaf, *spread) {
                    let (field, padding) = (leaf.field(index, order), leaf.padding(order));
                    site.store(
                        address,
                        field.start,
                        &fields::cells_of(&x[0][lane], leaf.kind, order),
                        alignment,
                        when,
                    )?;
                    if !padding.is_empty() && bytes_of(&field).contains(&(padding.start / 8)) {
                        let open = vec![Cell { starts_lane: Some(eval::Kind::Integer), ..Cell::POISON }; padding.len()];
                        site.store(address, padding.start, &open, alignment, when)?;
                    }
                }
            }
            Kind::Update(shape, op) => {
                let old = load(site, shape)?;
                let update = |(old, new): (&Lane, &Lane)| match *op {
                    Some(op) => Lane {
                        bits: circuit.apply(op, &[&old.bits, &new.bits]),
                        poison: circuit.or(old.poison, new.poison),
                    },
                    None => new.clone(),
                };
                let new: Vec<Lane> = old.iter().zip(x[1].iter()).map(update).collect();
                site.store(
                    &x[0][0],
                    0,
                    &fields::encode(circuit, shape, &new, order, Cell::POISON),
                    alignment,
                    Bit::ONE,
                )?;
                return Ok(old.into());
            }
            Kind::Fill => {
                let cells = fields::cells_of(&x[1][0], eval::Kind::Integer, order).repeat(site.count(&x[2][0])?);
                site.store(&x[0][0], 0, &cells, alignment, Bit::ONE)?;
            }
            Kind::Copy { source_alignment } => {
                let size = site.count(&x[2][0])?;
                let cells = site.load(&x[1][0], 0..8 * size, *source_alignment, Bit::ONE)?;
                site.store(&x[0][0], 0, &cells, alignment, Bit::ONE)?;
            }
        }
        Ok([].into())
    }
}

/// The address of a place.
pub fn pointer(place: Place, layout: &Layout) -> Result<Lane, Stop> {
    let width = layout.data.pointer_bits();
    let address = place.address(width).ok_or_else(|| Stop::Unsupported("has too many objects in memory".into()))?;
    Ok(Lane::defined(constant(address, width)))
}

/// A lane of a masked access, where it may lie, and when it does.
struct Part<'x> {
    lane: usize,
    address: &'x Lane,
    leaf: Leaf,
    index: usize,
    when: Bit,
}

impl Site<'_, '_, '_> {
    fn parts<'x>(&mut self, addresses: &'x [Lane], mask: &[Lane], leaf: Leaf, spread: Spread) -> Vec<Part<'x>> {
        self.traps.extend(mask.iter().map(|lane| lane.poison));
        let part = |lane: usize| Part { lane, address: &addresses[0], leaf, index: lane, when: mask[lane].bits[0] };
        let alone = Leaf { lanes: 1, is_vector: false, ..leaf };
        match spread {
            Spread::InPlace => (0..mask.len()).map(part).collect(),
            Spread::Scattered => (0..mask.len())
                .map(|lane| Part { address: &addresses[lane], leaf: alone, index: 0, ..part(lane) })
                .collect(),
            Spread::Consecutive => {
                let ranks = across::ranks(&self.objects.terms.circuit, mask).into_iter().enumerate();
                let each = |(lane, ranks): (usize, Bits)| {
                    (0..).zip(ranks).map(move |(index, when)| Part { index, when, ..part(lane) })
                };
                ranks.flat_map(each).collect()
            }
        }
    }

    /// A size, which must be the same on all inputs.
    fn count(&mut self, size: &Lane) -> Result<usize, Stop> {
        self.traps.push(size.poison);
        let bits: Bits = size.bits.iter().map(|&bit| self.solver.reduce(bit)).collect();
        let count = known(&bits).ok_or_else(|| self.steered(&size.bits, "has a size that depends on data"))?;
        if count > eval::LARGEST_OBJECT as u64 { Err(Stop::TooLong) } else { Ok(count as usize) }
    }

    /// Integer parameters can be fixed, so that the run starts again; other data cannot.
    fn steered(&mut self, bits: &[Bit], problem: &str) -> Stop {
        let mut inputs: Vec<_> = bits.iter().flat_map(|&bit| self.solver.inputs_of(bit)).flatten().collect();
        inputs.retain(|input| self.objects.terms.is_count(input.parameter));
        if inputs.is_empty() { Stop::Unsupported(problem.into()) } else { Stop::Steered(inputs) }
    }

    fn choices(&mut self, address: &Lane, when: Bit) -> Result<Choices, Stop> {
        let circuit = &self.objects.terms.circuit;
        self.traps.push(circuit.and(when, address.poison));
        let reduced: Bits = address.bits.iter().map(|&bit| self.solver.reduce(bit)).collect();
        // One bit for each gate that the address has, as the circuit and the graph know it.
        let (mut index, mut gates) = (Bits::new(), Bits::new());
        for (&bit, &gate) in address.bits.iter().zip(&reduced) {
            if !gate.is_constant() && !gates.contains(&gate) && !gates.contains(&!gate) {
                index.push(bit);
                gates.push(gate);
            }
        }
        if index.len() > MOST_INDEX_BITS {
            return Err(self
                .steered(&index, &format!("has an address of which more than {MOST_INDEX_BITS} bits depend on data")));
        }
        let mut places = Vec::new();
        for choice in 0..1 << index.len() {
            let values = constant(choice, index.len() as u32);
            let is_hit = circuit.and(when, circuit.test(Predicate::Eq, &index, &values));
            let value = |&bit: &Bit| match gates.iter().position(|gate| gate.gate() == bit.gate()) {
                Some(at) => circuit.xor(values[at], (gates[at] != bit).into()),
                None => bit,
            };
            let number = known(&reduced.iter().map(value).collect::<Bits>()).expect("each bit has a value");
            let place = Place::at(number, address.width()).filter(|place| self.objects.all.contains_key(&place.object));
            places.push(match place {
                _ if self.solver.reduce(circuit.and(self.guard, is_hit)) == Bit::ZERO => None,
                Some(place) => Some((place, is_hit)),
                None => return Err(self.steered(&index, "may use an address that is in no buffer or variable")),
            });
        }
        Ok(Choices { index, places })
    }

    /// Notes an access to some bytes past a place.
    fn touch(&mut self, place: Place, bytes: Range<usize>, alignment: usize, when: Bit, writes: bool) {
        let (circuit, object) = (&self.objects.terms.circuit, &self.objects.all[&place.object]);
        let is_within = |size: usize, aligned_to: usize| {
            let (start, end) = (place.plus(bytes.start).offset, place.plus(bytes.end).offset);
            start >= 0 && end <= size as i64 && alignment <= aligned_to && place.offset % alignment as i64 == 0
        };
        let is_allowed = match *object {
            Object::Buffer => true,
            Object::Variable { ref contents, alignment, is_constant, .. } => {
                is_within(contents.len(), alignment) && !(writes && is_constant)
            }
            Object::Stack { size, alignment } => is_within(size, alignment),
        };
        if !is_allowed {
            return self.traps.push(when);
        }
        let (when, places) = (circuit.and(self.guard, when), bytes.map(|byte| place.plus(byte)));
        if matches!(object, Object::Buffer) {
            self.effects.align(circuit, place, alignment, when);
            places.clone().for_each(|place| effects::add(circuit, &mut self.effects.touched, place, when));
        }
        if writes && !matches!(object, Object::Stack { .. }) {
            places.for_each(|place| effects::add(circuit, &mut self.effects.written, place, when));
        }
    }

    /// Some bits past an address.
    fn load(&mut self, address: &Lane, bits: Range<usize>, alignment: usize, when: Bit) -> Result<Vec<Cell>, Stop> {
        if bits.is_empty() {
            return Ok(Vec::new());
        }
        let (Choices { index, places }, circuit) = (self.choices(address, when)?, &self.objects.terms.circuit);
        let mut entries: Vec<Option<Vec<Cell>>> = Vec::new();
        for choice in places {
            entries.push(choice.map(|(place, is_hit)| {
                self.touch(place, bytes_of(&bits), alignment, is_hit, false);
                let cells = bytes_of(&bits).flat_map(|byte| self.objects.read(self.memory, place.plus(byte)));
                cells.skip(bits.start % 8).take(bits.len()).collect()
            }));
        }
        // The same tree as a lookup instruction's, so that both are the same gates.
        for &bit in &index {
            let choose = |pair: &mut [Option<Vec<Cell>>]| match (pair[1].take(), pair[0].take()) {
                (Some(yes), Some(no)) => {
                    Some(yes.into_iter().zip(no).map(|(yes, no)| Cell::choose(circuit, bit, yes, no)).collect())
                }
                (yes, no) => yes.or(no),
            };
            entries = entries.chunks_mut(2).map(choose).collect();
        }
        Ok(entries.pop().flatten().unwrap_or_else(|| vec![Cell::ZERO; bits.len()]))
    }

    /// Writes cells from a bit past an address on.
    fn store(&mut self, address: &Lane, start: usize, cells: &[Cell], alignment: usize, when: Bit) -> Result<(), Stop> {
        if cells.is_empty() {
            return Ok(());
        }
        let (bits, circuit) = (start..start + cells.len(), &self.objects.terms.circuit);
        for (place, is_hit) in self.choices(address, when)?.places.into_iter().flatten() {
            self.touch(place, bytes_of(&bits), alignment, is_hit, true);
            for byte in bytes_of(&bits) {
                let own = (8 * byte).checked_sub(start).and_then(|first| cells.get(first..first + 8));
                let new = match own {
                    Some(own) if is_hit == Bit::ONE => from_fn(|bit| own[bit]),
                    _ => {
                        let old = self.objects.read(self.memory, place.plus(byte));
                        let cell = |bit: usize| (8 * byte + bit).checked_sub(start).and_then(|at| cells.get(at));
                        from_fn(|bit| cell(bit).map_or(old[bit], |&new| Cell::choose(circuit, is_hit, new, old[bit])))
                    }
                };
                self.memory.write(place.plus(byte), new);
            }
        }
        Ok(())
    }
}

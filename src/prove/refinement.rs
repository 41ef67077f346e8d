//! What it takes for a run of the target to refine a run of the source.
//!
//! On each input for which the source has no undefined behaviour:
//!
//! - The target has none, touches no byte of a buffer that the source does not, writes none that the source does not
//!   write, and assumes no more alignment.
//! - Each lane of the result, and each bit of memory, that the source does not make poison is the same in the target,
//!   and is no poison there.

use std::{collections::BTreeSet, iter::repeat_n, ops::Range};

use super::{
    execute::{Cell, Effects, Executor, Lane, Object, Outcome, Place, Stop, lane_of},
    solve::Obligation,
};
use crate::{
    diff::eval::Kind,
    llvm::{Value, inspect, promises},
    verify::circuit::{Bit, Bits, Circuit},
};

/// A longer run of bits is checked in parts.
const LONGEST_FIELD: usize = 64;

/// Where a lane of the outcome is.
#[derive(Clone)]
pub enum Location {
    Result {
        lane: usize,
    },
    /// The bits count from the start of the object, in the order of memory.
    Memory {
        object: usize,
        bits: Range<i64>,
    },
}

/// What it would mean for an obligation to fail.
#[derive(Clone)]
pub enum Fault<'m> {
    Undefined(Value<'m>),
    Touches(Place),
    Writes(Place),
    Misaligned(Place, i64),
    Poison(Location),
    Differs(Location, Kind),
}

#[derive(Default)]
pub struct Obligations<'m>(pub Vec<(Fault<'m>, Obligation)>);

/// Each pair is an executor and the outcome of its run.
pub fn obligations<'m>(
    (source, given): (&mut Executor<'_, 'm>, &mut Outcome<'m>),
    (target, made): (&mut Executor<'_, 'm>, &Outcome<'m>),
) -> Result<Obligations<'m>, Stop> {
    let (circuit, order, mut all) = (&source.objects.terms.circuit, source.layout.order, Obligations::default());
    let leaves = source.layout.shape(inspect::return_type(source.function))?.leaves;
    let kinds = leaves.iter().flat_map(|leaf| repeat_n(leaf.kind, leaf.lanes));
    for (lane, kind) in kinds.enumerate() {
        all.lanes(Location::Result { lane }, kind, &given.result[lane], &made.result[lane]);
    }

    let mut places: BTreeSet<Place> = given.memory.places().chain(made.memory.places()).collect();
    places.extend(variables(source, target)?.into_iter().chain(variables(target, source)?));
    let cells = |place: Place| {
        let both = source.objects.read(&given.memory, place).into_iter().zip(target.objects.read(&made.memory, place));
        (8 * place.offset..)
            .zip(both)
            .map(move |(position, (expected, actual))| (place.object, position, expected, actual))
    };
    let cells: Vec<(usize, i64, Cell, Cell)> = places.into_iter().flat_map(cells).collect();
    let lanes =
        cells.chunk_by(|a, b| (a.0, a.1 + 1, a.2.poison) == (b.0, b.1, b.2.poison) && b.2.starts_lane.is_none());
    for field in lanes.flat_map(|lane| lane.chunks(LONGEST_FIELD)) {
        let (expected, actual): (Vec<Cell>, Vec<Cell>) =
            field.iter().map(|&(.., expected, actual)| (expected, actual)).unzip();
        let location = Location::Memory { object: field[0].0, bits: field[0].1..field[0].1 + field.len() as i64 };
        // A later store may have left only a part of a float.
        let is_whole = |kind: &Kind| matches!(kind, Kind::Float(format) if 8 * format.bytes() == field.len());
        let kind = expected[0].starts_lane.filter(is_whole).unwrap_or(Kind::Integer);
        all.lanes(location, kind, &lane_of(circuit, &expected, order), &lane_of(circuit, &actual, order));
    }

    made.effects.traps.iter().for_each(|&(when, instruction)| all.never(Fault::Undefined(instruction), Bit::ONE, when));
    let promised = promises_of_parameters(source, circuit, &mut given.effects);
    let unless = |allowed: Option<&Bit>| !allowed.copied().unwrap_or(Bit::ZERO);
    for (&place, &when) in &made.effects.written {
        all.never(Fault::Writes(place), unless(given.effects.written.get(&place)), when);
    }
    for (&place, &when) in
        made.effects.touched.iter().filter(|(place, _)| !promised[place.object].contains(&place.offset))
    {
        all.never(Fault::Touches(place), unless(given.effects.touched.get(&place)), when);
    }
    for (&key @ (place, size), &when) in &made.effects.aligned {
        all.never(Fault::Misaligned(place, size), unless(given.effects.aligned.get(&key)), when);
    }
    Ok(all)
}

/// What may be assumed of the inputs, since the source has no undefined behaviour on them.
pub fn assumptions(source: &Outcome) -> Bits {
    source.effects.traps.iter().map(|&(when, _)| !when).collect()
}

/// All the bytes of the variables that one function may write. The other has to have them too.
fn variables<'m>(one: &Executor<'_, 'm>, other: &mut Executor<'_, 'm>) -> Result<Vec<Place>, Stop> {
    let mut places = Vec::new();
    for (&number, object) in &one.objects.all {
        if let Object::Variable { name, contents, is_constant: false, .. } = object {
            other.add_variable(name)?;
            places.extend((0..contents.len()).map(|byte| Place::start(number).plus(byte)));
        }
    }
    Ok(places)
}

/// Adds the alignment that each parameter is promised to have, and gives the bytes that may be read through it.
fn promises_of_parameters(source: &Executor, circuit: &Circuit, effects: &mut Effects) -> Vec<Range<i64>> {
    let readable = |(index, parameter): (usize, Value)| {
        let (bytes, alignment) =
            if source.objects.all.contains_key(&index) { promises::object(parameter) } else { (0, 1) };
        effects.align(circuit, Place::start(index), alignment as usize, Bit::ONE);
        0..bytes.try_into().unwrap_or(i64::MAX)
    };
    source.function.parameters().enumerate().map(readable).collect()
}

impl<'m> Obligations<'m> {
    fn lanes(&mut self, location: Location, kind: Kind, expected: &Lane, actual: &Lane) {
        self.never(Fault::Poison(location.clone()), !expected.poison, actual.poison);
        if expected.bits != actual.bits {
            let same =
                Obligation { when: !expected.poison, actual: actual.bits.clone(), expected: expected.bits.clone() };
            self.0.push((Fault::Differs(location, kind), same));
        }
    }

    fn never(&mut self, fault: Fault<'m>, when: Bit, bit: Bit) {
        if when != Bit::ZERO && bit != Bit::ZERO && bit != !when {
            self.0.push((fault, Obligation { when, actual: vec![bit], expected: vec![Bit::ZERO] }));
        }
    }
}

//! Operations in which run-time values choose the lanes, and bitcasts.

use super::value::{Lane, Lanes, any_poison};
use crate::{
    diff::eval::Order,
    lane::{Predicate, Signedness::Unsigned},
    verify::circuit::{Bit, Bits, Circuit, constant, resized},
};

/// Computes a whole result from whole operands, given the width of the result's lanes.
pub type Whole = fn(&Circuit, &[Lanes], u32) -> Lanes;

pub fn whole(name: &str) -> Option<Whole> {
    Some(match name {
        "select" => |circuit, x, _| {
            let choose = |lane: usize| {
                let condition = x[0].get(lane).unwrap_or(&x[0][0]);
                Lane::choose(circuit, condition.bits[0], &x[1][lane], &x[2][lane]).spoiled(circuit, condition.poison)
            };
            (0..x[1].len()).map(choose).collect()
        },
        "extractelement" => |circuit, x, _| {
            let (index, is_bad) = index(circuit, &x[1][0], x[0].len());
            [pick(circuit, &index, &x[0]).spoiled(circuit, is_bad)].into()
        },
        "insertelement" => |circuit, x, _| {
            let (index, is_bad) = index(circuit, &x[2][0], x[0].len());
            let is_at = |lane: u64| circuit.test(Predicate::Eq, &index, &constant(lane, index.len() as u32));
            let lanes = (0..).zip(x[0].iter()).map(|(lane, old)| Lane::choose(circuit, is_at(lane), &x[1][0], old));
            lanes.map(|lane| lane.spoiled(circuit, is_bad)).collect()
        },
        "experimental.cttz.elts" => |circuit, x, width| {
            let is_set: Bits = x[0].iter().map(|lane| circuit.any(lane.bits.iter().copied())).collect();
            let is_barred = circuit.and(x[1][0].bits[0], !circuit.any(is_set.iter().copied()));
            let poison = circuit.or(any_poison(circuit, x[0].iter()), is_barred);
            [Lane { bits: circuit.first_set(&is_set, width), poison }].into()
        },
        "experimental.vector.extract.last.active" => |circuit, x, _| {
            let later = |last: Lane, (lane, mask): (&Lane, &Lane)| Lane::choose(circuit, mask.bits[0], lane, &last);
            [x[0]
                .iter()
                .zip(x[1].iter())
                .fold(x[2][0].clone(), later)
                .spoiled(circuit, any_poison(circuit, x[1].iter()))]
            .into()
        },
        "experimental.vector.match" => |circuit, x, _| {
            let found = |(lane, mask): (&Lane, &Lane)| {
                let is_needle =
                    circuit.any(x[1].iter().map(|needle| circuit.test(Predicate::Eq, &lane.bits, &needle.bits)));
                let poison = any_poison(circuit, x[1].iter().chain([lane, mask]));
                Lane { bits: vec![circuit.and(is_needle, mask.bits[0])], poison }
            };
            x[0].iter().zip(x[2].iter()).map(found).collect()
        },
        "experimental.vector.compress" => |circuit, x, _| {
            let mut result = x[2].to_vec();
            for (lane, ranks) in x[0].iter().zip(ranks(circuit, &x[1])) {
                result
                    .iter_mut()
                    .zip(ranks)
                    .for_each(|(old, is_here)| *old = Lane::choose(circuit, is_here, lane, old));
            }
            let poison = any_poison(circuit, x[1].iter());
            result.iter().map(|lane| lane.spoiled(circuit, poison)).collect()
        },
        _ => return None,
    })
}

/// For each lane of a mask, and each number up to its own: whether it is set, with just so many set before it.
pub fn ranks(circuit: &Circuit, mask: &[Lane]) -> Vec<Bits> {
    let count = |is_count: &mut Bits, lane: &Lane| {
        let ranks = is_count.iter().map(|&is_count| circuit.and(is_count, lane.bits[0])).collect();
        *is_count = circuit.select(
            lane.bits[0],
            &[&[Bit::ZERO], &is_count[..]].concat(),
            &[&is_count[..], &[Bit::ZERO]].concat(),
        );
        Some(ranks)
    };
    mask.iter().scan(vec![Bit::ONE], count).collect()
}

/// The lane at an index, or zero past the last.
pub fn pick(circuit: &Circuit, index: &[Bit], lanes: &[Lane]) -> Lane {
    let (bits, poison): (Vec<&[Bit]>, Vec<[Bit; 1]>) = lanes.iter().map(|lane| (&lane.bits[..], [lane.poison])).unzip();
    Lane {
        bits: circuit.pick(index, &bits, &constant(0, lanes[0].width())),
        poison: circuit.pick(index, &poison, &[Bit::ZERO])[0],
    }
}

/// The bits that tell lanes apart, and whether the index is poison or past the end.
fn index(circuit: &Circuit, index: &Lane, lanes: usize) -> (Bits, Bit) {
    let width = index.width().max(lanes.ilog2() + 1);
    let wide = resized(&index.bits, width, Unsigned);
    let is_past_end = circuit.test(Predicate::Uge, &wide, &constant(lanes as u64, width));
    (wide[..lanes.next_power_of_two().ilog2() as usize].to_vec(), circuit.or(index.poison, is_past_end))
}

/// As if by a store and a load. A lane of the result is poison if any lane that it overlaps is.
pub fn bitcast(circuit: &Circuit, lanes: &[Lane], width: usize, order: Order) -> Lanes {
    let (from, mut lanes): (usize, Vec<&Lane>) = (lanes[0].bits.len(), lanes.iter().collect());
    if order == Order::Big {
        lanes.reverse();
    }
    let bits: Bits = lanes.iter().flat_map(|lane| lane.bits.iter().copied()).collect();
    let lane = |(at, bits): (usize, &[Bit])| {
        let overlapped = &lanes[at * width / from..((at + 1) * width).div_ceil(from)];
        Lane { bits: bits.to_vec(), poison: any_poison(circuit, overlapped.iter().copied()) }
    };
    let result = bits.chunks(width).enumerate().map(lane);
    if order == Order::Big { result.rev().collect() } else { result.collect() }
}

//! Operations in which a lane of the result comes from other lanes.

use std::iter;

use dashu_int::IBig;

use super::{
    bits::Order,
    lane::{Lane, Lanes, Origin},
    shape::Leaf,
};

/// Computes a whole result from whole operands, given the result's number of lanes.
pub type Whole = fn(&[&[Lane]], usize) -> Lanes;

/// The operations that choose lanes by run-time values.
pub fn whole(name: &str) -> Option<Whole> {
    Some(match name {
        "select" => |x, lanes| {
            let choose = |lane: usize| {
                let condition = x[0].get(lane).unwrap_or(&x[0][0]);
                condition.is_set().map_or(condition, |set| &x[if set { 1 } else { 2 }][lane]).clone()
            };
            (0..lanes).map(choose).collect()
        },
        "extractelement" => {
            |x, _| [index(&x[1][0], x[0].len()).map_or_else(|poison| poison, |at| x[0][at].clone())].into()
        }
        "insertelement" => |x, lanes| match index(&x[2][0], lanes) {
            Ok(at) => x[0][..at].iter().chain(x[1]).chain(&x[0][at + 1..]).cloned().collect(),
            Err(poison) => iter::repeat_n(poison, lanes).collect(),
        },
        "experimental.cttz.elts" => |x, _| {
            let all_zero = (x[1][0].is_set() == Some(false)).then_some(x[0].len());
            let count = active(x[0]).and_then(|active| active.first().copied().or(all_zero));
            [count.map_or(Lane::POISON, Lane::known)].into()
        },
        "experimental.vector.extract.last.active" => |x, _| {
            [active(x[1]).map_or(Lane::POISON, |active| active.last().map_or(&x[2][0], |&at| &x[0][at]).clone())].into()
        },
        "experimental.vector.compress" => |x, lanes| match active(x[1]) {
            Some(active) => active.iter().map(|&at| &x[0][at]).chain(&x[2][active.len()..]).cloned().collect(),
            None => iter::repeat_n(Lane::POISON, lanes).collect(),
        },
        "experimental.vector.match" => |x, lanes| {
            let needles: Option<Vec<_>> = x[1].iter().map(Lane::bits).collect();
            let found = |at: usize| Some(needles.as_ref()?.contains(&x[0][at].bits()?) & x[2][at].is_set()?);
            (0..lanes).map(|at| found(at).map_or(Lane::POISON, Lane::known)).collect()
        },
        "get.active.lane.mask" => |x, lanes| {
            let below = |at: usize| Some(x[0][0].bits()? + IBig::from(at) < *x[1][0].bits().filter(|n| !n.is_zero())?);
            (0..lanes).map(|at| below(at).map_or(Lane::POISON, Lane::known)).collect()
        },
        _ => return None,
    })
}

/// The lanes that are not zero, unless one is poison.
pub fn active(mask: &[Lane]) -> Option<Vec<usize>> {
    mask.iter()
        .enumerate()
        .filter_map(|(at, lane)| lane.is_set().map_or(Some(None), |set| set.then_some(Some(at))))
        .collect()
}

fn index(lane: &Lane, lanes: usize) -> Result<usize, Lane> {
    let bits = lane.bits().ok_or_else(|| lane.clone())?;
    usize::try_from(bits).ok().filter(|&at| at < lanes).ok_or_else(|| Lane::Poison(lane.clamp(lanes)))
}

/// For an intrinsic that moves lanes in a fixed way: where each lane of the result lies in its operands, laid end to
/// end.
///
/// `lanes` has the number of lanes of each operand, and `constant` is the last operand's value.
pub fn picks(name: &str, lanes: &[usize], result: usize, constant: Option<usize>) -> Option<Vec<usize>> {
    let each = |pick: &dyn Fn(usize) -> usize| Some((0..result).map(pick).collect());
    let first = *lanes.first()?;
    if let Some(ways) = name.strip_prefix("vector.interleave").and_then(|ways| ways.parse::<usize>().ok()) {
        return each(&|lane| lane % ways * first + lane / ways);
    }
    if let Some(ways) = name.strip_prefix("vector.deinterleave").and_then(|ways| ways.parse::<usize>().ok()) {
        return each(&|lane| lane % (first / ways) * ways + lane / (first / ways));
    }
    match (name, constant) {
        // A frozen lane may hold any value, so it is no more comparable than poison is.
        ("freeze" | "expect" | "expect.with.probability" | "ssa.copy" | "arithmetic.fence", _) => each(&|lane| lane),
        ("vector.reverse", _) => each(&|lane| first - 1 - lane),
        ("vector.splice.left" | "vector.extract", Some(by)) => each(&|lane| by + lane),
        ("vector.splice.right", Some(by)) => each(&|lane| first - by + lane),
        ("vector.insert", Some(at)) => Some(replacing(first, at..at + lanes[1])),
        _ => None,
    }
}

/// The picks that put the second operand in place of some lanes of the first.
pub fn replacing(lanes: usize, replaced: std::ops::Range<usize>) -> Vec<usize> {
    (0..lanes).map(|lane| if replaced.contains(&lane) { lanes + lane - replaced.start } else { lane }).collect()
}

/// As if by a store and a load. A lane of the result is poison if any lane that it overlaps is.
pub fn bitcast(source: &[Lane], from: Leaf, to: Leaf, order: Order) -> Lanes {
    let mut bytes = vec![0; from.size()];
    for (at, lane) in source.iter().enumerate() {
        if let Some(bits) = lane.bits() {
            order.put(&mut bytes, from.field(at, order), bits);
        }
    }
    let convert = |at: usize| {
        let (start, end) = (at * to.width, (at + 1) * to.width);
        let overlapped = &source[start / from.width..end.div_ceil(from.width)];
        if let Some(poison) = overlapped.iter().find(|lane| lane.bits().is_none()) {
            return poison.spoiled();
        }
        if from.width == 1 && overlapped.iter().all(|lane| lane.origin().is_none_or(|origin| !origin.copied)) {
            return Lane::Known(order.get(&bytes, to.field(at, order)), odd_one_out(overlapped).origin());
        }
        let origin = overlapped[0].origin().map(|first| {
            let field = |index: usize| Origin {
                position: first.position + (index * from.width) as u32,
                width: from.width as u32,
                copied: true,
            };
            if overlapped.iter().enumerate().all(|(index, lane)| lane.origin() == Some(field(index))) {
                Origin { position: first.position + (start % from.width) as u32, width: to.width as u32, copied: true }
            } else {
                Origin { copied: false, ..first }
            }
        });
        Lane::Known(order.get(&bytes, to.field(at, order)), origin)
    };
    (0..to.lanes).map(convert).collect()
}

/// A lane of a mask that differs from most. It is the one to blame when "all" or "none" does not hold.
fn odd_one_out(mask: &[Lane]) -> &Lane {
    let most_are_set = 2 * mask.iter().filter(|lane| lane.is_set() == Some(true)).count() > mask.len();
    mask.iter().find(|lane| lane.is_set() != Some(most_are_set)).unwrap_or(&mask[0])
}

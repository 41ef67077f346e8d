//! How far the source reaches into its buffers, and so how they might overlap.

use std::{collections::BTreeMap, iter::successors};

use super::{
    arguments::Overlap,
    execute::{Effects, Place},
};
use crate::llvm::{Function, inspect, promises};

#[derive(Clone, Copy, Default)]
struct Reach {
    /// The offset after the last byte that is touched.
    end: i64,
    /// The greatest that an access assumes.
    alignment: i64,
    is_written: bool,
}

/// By the position of the parameter.
#[derive(Default)]
pub struct Footprint(BTreeMap<usize, Reach>);

impl Footprint {
    pub fn include(&mut self, effects: &Effects) {
        for place in effects.touched.keys() {
            let reach = self.0.entry(place.object).or_default();
            reach.end = reach.end.max(place.offset + 1);
            reach.is_written |= effects.written.contains_key(place);
        }
        for (place, size) in effects.aligned.keys() {
            self.0.entry(place.object).and_modify(|reach| reach.alignment = reach.alignment.max(*size));
        }
    }

    /// Whether a caller may pass buffers whose overlap matters.
    pub fn may_overlap(&self, function: Function) -> bool {
        !self.pairs(function).is_empty()
    }

    /// For each such pair, one at the start of the other, at some distances into it, and at its last bytes.
    pub fn overlaps(&self, function: Function) -> Vec<Overlap> {
        let mut overlaps = Vec::new();
        for (outer, parameter) in self.pairs(function) {
            // What is promised of a pointer is taken to be about its own buffer.
            if function.parameters().nth(parameter).is_some_and(|pointer| promises::object(pointer) != (0, 1)) {
                continue;
            }
            let (end, step) = (self.0[&outer].end, self.0[&outer].alignment.max(self.0[&parameter].alignment).max(1));
            let within = successors(Some(step), |distance| Some(4 * distance)).take_while(|&distance| distance < end);
            let offsets = within.chain([(end - 1) / step * step]).chain((outer < parameter).then_some(0));
            overlaps.extend(offsets.map(|offset| Overlap { parameter, place: Place { object: outer, offset } }));
        }
        // If not all can be tried, each pair has had the nearest.
        overlaps.sort_by_key(|overlap| overlap.place.offset);
        overlaps
    }

    /// In both orders.
    fn pairs(&self, function: Function) -> Vec<(usize, usize)> {
        let parameters: Vec<_> = function.parameters().collect();
        let shared: Vec<_> =
            self.0.iter().filter(|&(&index, _)| !inspect::has_attribute(parameters[index], "noalias")).collect();
        let pairs = shared.iter().flat_map(|one| shared.iter().map(move |other| (one, other)));
        pairs
            .filter(|((a, ours), (b, theirs))| a != b && (ours.is_written || theirs.is_written))
            .map(|((a, _), (b, _))| (**a, **b))
            .collect()
    }
}

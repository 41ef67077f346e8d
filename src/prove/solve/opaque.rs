//! Opaque functions. Where their operands have few inputs they are tables, and elsewhere their results are new inputs.

use std::{array::from_fn, rc::Rc};

use rustc_hash::FxHashMap;

use super::{
    graph::{Graph, read},
    regroup::Regroupings,
    slices::Slices,
};
use crate::{
    prove::terms::{Application, Opaque},
    verify::circuit::{Bit, Bits, Column, transposed},
};

/// The most inputs whose values are all tried: those of a table of 64 entries.
const MOST_INPUTS: usize = 6;

#[derive(Default)]
pub struct Opaques {
    /// By the gate of the first bit of its result.
    pub applications: FxHashMap<usize, Application>,
    /// Those gates, by the function and the signature of the operands.
    alike: FxHashMap<(Rc<str>, u64), Vec<usize>>,
    /// By the format.
    regroupings: FxHashMap<usize, Regroupings>,
}

impl Opaques {
    pub fn apply(
        &mut self,
        graph: &mut Graph,
        slices: &mut Slices,
        function: &Rc<Opaque>,
        mut operands: Vec<Bits>,
    ) -> Bits {
        if let Some((arithmetic, format)) = function.regroups
            && let Some(sum) = self.regroupings.entry(format).or_default().sum(arithmetic, &operands)
        {
            return self.regroupings[&format].result(&sum).unwrap_or_else(|| {
                let result = self.add(graph, function, operands);
                self.regroupings.entry(format).or_default().add(sum, &result);
                result
            });
        }
        if let Some(result) = tabulate(graph, function, &operands) {
            return result;
        }
        if function.commutes {
            operands[..2].sort_by_key(|operand| graph.signature(operand));
        }
        let key = (function.name.clone(), graph.signature(operands.iter().flatten()));
        for earlier in self.alike.get(&key).into_iter().flatten().map(|first| &self.applications[first]) {
            if slices.are_plainly_equal(graph, &operands.concat(), &earlier.operands.concat()) {
                return earlier.result.clone();
            }
        }
        let result = self.add(graph, function, operands);
        self.alike.entry(key).or_default().push(result[0].gate());
        result
    }

    /// Whether some result stands for all the regroupings of a sum.
    pub fn has_regrouped(&self) -> bool {
        !self.regroupings.is_empty()
    }

    fn add(&mut self, graph: &mut Graph, function: &Rc<Opaque>, operands: Vec<Bits>) -> Bits {
        let result: Bits =
            simulate(function, &operands, &graph.samples).into_iter().map(|sample| graph.input_with(sample)).collect();
        self.applications
            .insert(result[0].gate(), Application { function: function.clone(), operands, result: result.clone() });
        result
    }
}

/// The columns of a result. One that is left open, such as a NaN, has all its bits set.
pub fn simulate(function: &Opaque, operands: &[Bits], columns: &[Column]) -> Vec<Column> {
    let parts: [[u64; 64]; 4] = from_fn(|part| {
        let values: Vec<_> =
            operands.iter().map(|bits| transposed(bits.iter().map(|&bit| read(columns, bit).0[part]))).collect();
        let result = |case: usize| (function.evaluate)(&values.iter().map(|operand| operand[case]).collect::<Vec<_>>());
        transposed((0..64).map(|case| result(case).unwrap_or(u64::MAX)))
    });
    (0..function.width as usize).map(|bit| Column(from_fn(|part| parts[part][bit]))).collect()
}

fn tabulate(graph: &mut Graph, function: &Opaque, operands: &[Bits]) -> Option<Bits> {
    let functions: Vec<Vec<_>> =
        operands.iter().map(|bits| bits.iter().map(|&bit| graph.function(bit)).collect()).collect::<Option<_>>()?;
    let mut inputs: Vec<u32> = functions.iter().flatten().flat_map(|small| small.support.iter().copied()).collect();
    inputs.sort_unstable();
    inputs.dedup();
    if inputs.len() > MOST_INPUTS {
        return None;
    }
    let entry = |row: usize| {
        let is_set = |input: &u32| row >> inputs.partition_point(|other| other < input) & 1;
        let values = functions.iter().map(|bits| {
            bits.iter().rev().fold(0, |value, small| {
                let own_row = small.support.iter().rev().fold(0, |own, input| own << 1 | is_set(input));
                value << 1 | u64::from(graph.tables.value(small.table, own_row))
            })
        });
        (function.evaluate)(&values.collect::<Vec<u64>>())
    };
    let entries: Vec<u64> = (0..1 << inputs.len()).map(entry).collect::<Option<_>>()?;
    let pick = |place: u32| {
        let mut bits: Bits = entries.iter().map(|entry| Bit::from(entry >> place & 1 == 1)).collect();
        for &input in &inputs {
            bits = bits.chunks(2).map(|pair| graph.choose(Bit::new(input as usize, false), pair[1], pair[0])).collect();
        }
        bits[0]
    };
    Some((0..function.width).map(pick).collect())
}

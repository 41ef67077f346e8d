//! The arguments of both functions: symbols, but for what annotations fix and for the counts that steer loops.
//!
//! An integer starts as a symbol. Once a loop or an address is found to depend on it, it is a *count*: its high bits
//! take each small value in turn, and the low bits that steer nothing stay symbols. So `n / 32` turns need one run for
//! each 32 values of `n`.

use std::ops::RangeInclusive;

use super::{
    execute::{Lane, Lanes, Place, Stop, pointer},
    terms::{Input, Terms},
};
use crate::{
    diff::{
        annotation::Given,
        eval::{Kind, Layout, Leaf, Shape},
        kernel::{self, Kernel},
    },
    lane::Predicate,
    llvm::{Function, TypeKind},
    verify::circuit::{Bit, Bits, constant},
};

/// The low bits of a count that are symbols while it is found out which of them steer.
const PROBED_BITS: u32 = 12;

pub struct Parameter {
    /// Such as `%n`.
    pub label: String,
    /// `None` for a pointer.
    pub shape: Option<Shape>,
    given: Option<Given>,
    /// For a count, how many of its low bits are symbols.
    free_bits: Option<u32>,
    /// Whether a count that has no annotation may be zero. A loop that tests at its end may then never end.
    pub may_be_zero: bool,
}

pub struct Parameters(pub Vec<Parameter>);

/// The arguments of one run, and the bits that say that they are within their ranges.
pub struct Arguments {
    pub values: Vec<Lanes>,
    pub assumptions: Bits,
    pub overlap: Option<Overlap>,
}

/// A pointer that has no buffer of its own, but points into another's.
#[derive(Clone, Copy)]
pub struct Overlap {
    pub parameter: usize,
    pub place: Place,
}

impl Parameters {
    pub fn of(function: Function, kernel: &Kernel) -> Result<Parameters, Stop> {
        let layout = Layout::of(function.module());
        let mut parameters = Vec::new();
        for ((value, label), given) in function.parameters().zip(kernel::parameter_names(function)).zip(&kernel.given) {
            let shape = (value.ty().kind() != TypeKind::Pointer).then(|| layout.shape(value.ty())).transpose()?;
            if shape.iter().flat_map(|shape| &shape.leaves).any(|leaf| leaf.kind == Kind::Pointer) {
                return Err(Stop::Unsupported(format!("takes pointers within {label}")));
            }
            parameters.push(Parameter { label, shape, given: given.clone(), free_bits: None, may_be_zero: false });
        }
        Ok(Parameters(parameters))
    }

    /// Fixes the bits of each parameter from the lowest of these inputs up.
    pub fn fix(&mut self, inputs: &[Input]) {
        for (index, parameter) in self.0.iter_mut().enumerate() {
            let own = inputs.iter().filter(|input| input.parameter == index);
            let Some((lowest, width)) = own.map(|input| input.position as u32).min().zip(parameter.width()) else {
                continue;
            };
            // Of a number that may be negative, a quotient depends on all bits.
            let may_be_negative = parameter.free_bits.is_none() && parameter.range().is_none_or(|(first, _)| first < 0);
            parameter.free_bits = Some(if may_be_negative { width - 1 } else { lowest }.min(PROBED_BITS));
            parameter.may_be_zero = may_be_negative;
        }
    }

    /// Each count's position, and the values that its high bits may take.
    pub fn counts(&self) -> Vec<(usize, RangeInclusive<i128>)> {
        self.0.iter().enumerate().filter_map(|(index, parameter)| Some((index, parameter.steps()?))).collect()
    }

    /// The steps that take each count through all of its annotation, if each has one.
    pub fn annotated_steps(&self) -> Option<usize> {
        self.counts().into_iter().try_fold(0, |most: usize, (index, range)| {
            let steps = usize::try_from(range.end() - range.start() + 1).ok()?;
            self.0[index].is_annotated().then_some(most.max(steps))
        })
    }

    /// `steps` has the high bits of each of the [`Parameters::counts`].
    pub fn arguments(
        &self,
        terms: &Terms,
        layout: &Layout,
        steps: &[i128],
        overlap: Option<Overlap>,
    ) -> Result<Arguments, Stop> {
        let (mut arguments, mut steps) =
            (Arguments { values: Vec::new(), assumptions: Bits::new(), overlap }, steps.iter());
        for (index, parameter) in self.0.iter().enumerate() {
            let input = |position: usize| terms.input(Input { parameter: index, position: position as i64 });
            let lanes = match (&parameter.shape, parameter.width(), &parameter.given) {
                (None, ..) => {
                    let elsewhere = overlap.filter(|overlap| overlap.parameter == index);
                    vec![pointer(elsewhere.map_or(Place::start(index), |overlap| overlap.place), layout)?]
                }
                (Some(shape), _, &Some(Given::Float(value))) => match shape.leaves[0] {
                    Leaf { kind: Kind::Float(format), width, .. } => {
                        vec![Lane::defined(constant(format.encode(value), width as u32))]
                    }
                    _ => unreachable!("an annotation suits its parameter"),
                },
                (_, Some(width), _) => {
                    let step = parameter.free_bits.and_then(|_| steps.next().copied());
                    vec![Lane::defined(parameter.integer(terms, width, step, input, &mut arguments.assumptions))]
                }
                (Some(shape), ..) => {
                    let (widths, mut positions) =
                        (shape.leaves.iter().flat_map(|leaf| vec![leaf.width; leaf.lanes]), 0..);
                    widths.map(|width| Lane::defined(positions.by_ref().take(width).map(input).collect())).collect()
                }
            };
            arguments.values.push(lanes.into());
        }
        Ok(arguments)
    }

    /// What a proof covers, when the high bits of each count have gone through `steps` values.
    pub fn bounds(&self, steps: usize) -> Vec<String> {
        let bound = |parameter: &Parameter| {
            let (mut first, mut last) = match (parameter.range(), parameter.steps(), &parameter.given) {
                (.., Some(Given::Float(value))) => return Some(format!("{} = {value:?}", parameter.label)),
                (None, None, _) => return None,
                (range, ..) => range.unwrap_or((i128::MIN, i128::MAX)),
            };
            if let Some((all, free)) = parameter.steps().zip(parameter.free_bits) {
                let reached = (all.start() + steps as i128 - 1).min(*all.end());
                (first, last) = (first.max(all.start() << free), last.min(((reached + 1) << free) - 1));
            }
            Some(format!(
                "{} = {first}{}",
                parameter.label,
                if first == last { String::new() } else { format!("..{last}") }
            ))
        };
        self.0.iter().filter_map(bound).collect()
    }

    /// Likewise for each count, when its values lay a stride apart.
    pub fn strided_bounds(&self, steps: usize, strides: &[usize]) -> Vec<String> {
        let bound = |((index, all), &stride): ((usize, RangeInclusive<i128>), &usize)| {
            let parameter: &Parameter = &self.0[index];
            let free = parameter.free_bits.expect("it is a count");
            let (first, greatest) = parameter.range().unwrap_or((all.start() << free, all.end() << free));
            let stride = (stride as i128) << free;
            let last = first + ((greatest - first) / stride).min(steps as i128 - 1) * stride;
            format!("{} = {first}..{last} in steps of {stride}", parameter.label)
        };
        self.counts().into_iter().zip(strides).map(bound).collect()
    }
}

impl Parameter {
    /// The width of a scalar integer that may be a count.
    pub fn width(&self) -> Option<u32> {
        match self.shape.as_ref()?.leaves[..] {
            [Leaf { kind: Kind::Integer, is_vector: false, width: width @ ..=128, .. }] => Some(width as u32),
            _ => None,
        }
    }

    pub fn is_annotated(&self) -> bool {
        self.range().is_some()
    }

    fn range(&self) -> Option<(i128, i128)> {
        match self.given {
            Some(Given::Between(first, last)) => Some((first, last)),
            _ => None,
        }
    }

    fn steps(&self) -> Option<RangeInclusive<i128>> {
        let (free, greatest) = (self.free_bits?, (1 << self.width()?.min(64)) - 1);
        Some(match self.range() {
            Some((first, last)) => first >> free..=last >> free,
            None => i128::from(!self.may_be_zero)..=greatest >> free,
        })
    }

    fn integer(
        &self,
        terms: &Terms,
        width: u32,
        step: Option<i128>,
        input: impl Fn(usize) -> Bit,
        assumptions: &mut Bits,
    ) -> Bits {
        let number = |value: i128| (0..width).map(move |place| Bit::from(value >> place & 1 == 1));
        let (free, high) = match (step.zip(self.free_bits), self.range()) {
            (Some((step, free)), _) => (free, step << free),
            // All the numbers of a range have the top bits that its ends share.
            (None, Some((first, last))) => (128 - (first ^ last).leading_zeros(), first),
            (None, None) => (width, 0),
        };
        let bits: Bits = (0..)
            .zip(number(high))
            .map(|(place, bit)| if place < free { input(place as usize) } else { bit })
            .collect();
        if let Some((first, last)) =
            self.range().filter(|(first, last)| last.abs_diff(*first).unbounded_shr(width) == 0)
        {
            let above_first = terms.circuit.sub(&bits, &number(first).collect::<Bits>());
            assumptions.push(terms.circuit.test(
                Predicate::Ule,
                &above_first,
                &number(last.wrapping_sub(first)).collect::<Bits>(),
            ));
        }
        bits
    }
}

//! Decoding and running an instruction or constant expression that neither touches memory nor transfers control.

use super::{
    across::{self, Whole},
    float::Float,
    instructions::Instruction,
    integer::Integer,
    value::{Lane, Lanes, Side, any_poison},
};
use crate::{
    diff::eval::{self, Kind, Layout, Leaf, Order},
    lane::{Op, Signedness::Signed},
    llvm::{Value, inspect},
    prove::terms::Terms,
    verify::circuit::{Bit, Bits, constant, resized},
};

pub struct Operation {
    action: Action,
    result: Vec<Leaf>,
    flags: inspect::PoisonFlags,
}

enum Action {
    /// One for each leaf of the result: there are two for `with.overflow`.
    Lanewise(Vec<Scalar>),
    Reduce(Scalar),
    /// Chooses from the operands' lanes, laid end to end. A pick past their end is poison.
    Pick(Vec<usize>),
    Whole(Whole),
    Bitcast(Order),
    Freeze,
    Assume,
    /// A fixed offset, and what each index is multiplied by.
    Address(u64, Vec<u64>),
    Instruction(Instruction),
}

enum Scalar {
    Integer(Integer),
    Float(Float),
}

impl Scalar {
    fn named(name: &str, from: Leaf, to: Leaf, may_reassociate: bool) -> Option<Scalar> {
        match (from.kind, to.kind) {
            (Kind::Float(_), _) | (_, Kind::Float(_)) => {
                Float::named(name, from, to, may_reassociate).map(Scalar::Float)
            }
            _ => Integer::named(name).map(Scalar::Integer),
        }
    }
}

impl Operation {
    /// Gives the operation and the operands that it reads, or `None` if it is not known.
    pub fn decode<'m>(value: Value<'m>, layout: &Layout<'m>) -> Option<(Operation, Vec<Value<'m>>)> {
        let (name, result) = (eval::name_of(value), layout.shape(value.ty()).ok()?.leaves);
        let mut operands: Vec<Value> =
            if value.intrinsic().is_some() { value.arguments().collect() } else { value.operands().collect() };
        let leaves = |operands: &[Value<'m>]| {
            operands.iter().map(|operand| layout.leaf(operand.ty()).ok()).collect::<Option<Vec<_>>>()
        };
        let action = match (name.as_str(), eval::Operation::decode(value, layout).ok()) {
            ("freeze", _) => Action::Freeze,
            ("assume", _) => Action::Assume,
            ("bitcast", _) => Action::Bitcast(layout.order),
            (_, Some((eval::Operation::Pick(picks), read))) => {
                operands = read;
                Action::Pick(picks)
            }
            (_, Some((eval::Operation::Address(address), _))) => {
                Action::Address(address.offset, address.strides().collect())
            }
            (name, _) => match across::whole(name) {
                Some(whole) => Action::Whole(whole),
                None => arithmetic(name, &leaves(&operands)?, &result, value.allows_reassociation())?,
            },
        };
        Some((Operation { action, result, flags: inspect::poison_flags(value) }, operands))
    }

    /// Adds to `traps` each condition under which the operation has undefined behaviour.
    pub fn run(&self, terms: &Terms, side: Side, x: &[Lanes], traps: &mut Bits) -> Lanes {
        let (circuit, end_to_end) = (&terms.circuit, || x.iter().flat_map(|lanes| lanes.iter()));
        let lane_of = |lane: usize| x.iter().map(|lanes| lanes.get(lane).unwrap_or(&lanes[0])).collect::<Vec<&Lane>>();
        let mut apply = |scalar: &Scalar, lanes: &[&Lane], to: Leaf| match scalar {
            Scalar::Float(float) => float.apply(terms, lanes, to.width as u32, self.flags),
            Scalar::Integer(integer) => {
                traps.extend(Some(integer.traps(circuit, lanes)).filter(|&trap| trap != Bit::ZERO));
                integer.apply(circuit, lanes, to.width as u32, self.flags)
            }
        };
        match &self.action {
            Action::Lanewise(parts) => {
                let lanes = parts
                    .iter()
                    .zip(&self.result)
                    .flat_map(|(part, &to)| (0..to.lanes).map(move |lane| (part, lane, to)));
                lanes.map(|(part, lane, to)| apply(part, &lane_of(lane), to)).collect()
            }
            &Action::Reduce(Scalar::Integer(Integer::Op(op))) => {
                let lanes: Vec<&[Bit]> = end_to_end().map(|lane| &lane.bits[..]).collect();
                [Lane { bits: circuit.reduce(op, &lanes), poison: any_poison(circuit, end_to_end()) }].into()
            }
            Action::Reduce(step) => end_to_end()
                .cloned()
                .reduce(|so_far, lane| apply(step, &[&so_far, &lane], self.result[0]))
                .into_iter()
                .collect(),
            Action::Pick(picks) => {
                let (lanes, widths): (Vec<&Lane>, _) =
                    (end_to_end().collect(), self.result.iter().flat_map(|leaf| vec![leaf.width; leaf.lanes]));
                picks
                    .iter()
                    .zip(widths)
                    .map(|(&pick, width)| lanes.get(pick).map_or_else(|| Lane::poison(width), |&lane| lane.clone()))
                    .collect()
            }
            Action::Whole(compute) => compute(circuit, x, self.result.first().map_or(0, |leaf| leaf.width as u32)),
            Action::Bitcast(order) => across::bitcast(circuit, &x[0], self.result[0].width, *order),
            Action::Freeze => {
                let any = |lane: &Lane| circuit.select(lane.poison, &circuit.junk(lane.width()), &lane.bits);
                let freeze = |lane: &Lane| {
                    if side == Side::Source || lane.poison == Bit::ZERO { lane.bits.clone() } else { any(lane) }
                };
                x[0].iter().map(|lane| Lane::defined(freeze(lane))).collect()
            }
            Action::Assume => {
                traps.push(circuit.or(x[0][0].poison, !x[0][0].bits[0]));
                [].into()
            }
            Action::Address(offset, strides) => {
                let width = self.result[0].width as u32;
                let address = |lanes: Vec<&Lane>| {
                    let scaled = |(index, &stride): (&&Lane, &u64)| {
                        circuit.mul(&resized(&index.bits, width, Signed), &constant(stride, width))
                    };
                    let start = circuit.add(&lanes[0].bits, &constant(*offset, width));
                    let bits =
                        lanes[1..].iter().zip(strides).map(scaled).fold(start, |sum, term| circuit.add(&sum, &term));
                    Lane { bits, poison: any_poison(circuit, lanes) }
                };
                (0..self.result[0].lanes).map(lane_of).map(address).collect()
            }
            Action::Instruction(instruction) => instruction.apply(circuit, side, x, self.result[0]),
        }
    }
}

fn arithmetic(name: &str, operands: &[Leaf], result: &[Leaf], may_reassociate: bool) -> Option<Action> {
    let named = |name: &str, to: Leaf| Scalar::named(name, *operands.first()?, to, may_reassociate);
    Some(match (name.strip_prefix("vector.reduce."), result) {
        (Some(step), &[to]) => Action::Reduce(named(step, to)?),
        (None, &[to]) => match Instruction::named(name, operands) {
            Some(instruction) => Action::Instruction(instruction),
            None => Action::Lanewise(vec![named(name, to)?]),
        },
        (None, &[_, _]) => {
            let overflows @ Integer::Overflows(op @ (Op::Add | Op::Sub | Op::Mul), _) = Integer::named(name)? else {
                return None;
            };
            Action::Lanewise(vec![Scalar::Integer(Integer::Op(op)), Scalar::Integer(overflows)])
        }
        _ => return None,
    })
}

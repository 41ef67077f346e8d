//! Decoding and running one instruction or constant expression that does not transfer control.

use dashu_int::IBig;

use super::{
    access::Access,
    across::{self, Whole},
    bits::Order,
    gpu,
    lane::{Cure, Lane, Lanes},
    lanewise::Lanewise,
    memory::{AlignedAddress, Memory},
    notes::{Notes, Stop},
    operands::Width,
    shape::{Layout, Leaf},
};
use crate::llvm::{Type, TypeKind, Value, inspect, promises};

/// Intrinsics that change no value.
const HINTS: [&str; 8] = [
    "lifetime.start",
    "lifetime.end",
    "experimental.noalias.scope.decl",
    "prefetch",
    "donothing",
    "sideeffect",
    "fake.use",
    "fence",
];

pub enum Operation {
    /// The lanes of each in turn: there are two for `with.overflow`.
    Lanewise(Vec<Lanewise>),
    /// Folds the lanes of all operands, in order.
    Reduce(Box<Lanewise>),
    /// Chooses from the operands' lanes, laid end to end. A pick past their end is poison.
    Pick(Vec<usize>),
    Whole(Whole, usize),
    Gpu(gpu::Meaning),
    /// A `freeze` that gives each lane of these leaves some bits, as a machine does.
    Settle(Vec<Leaf>),
    Constant(Lanes),
    Bitcast(Leaf, Leaf, Order),
    Address(Box<Address>),
    Access(Access),
    Assume,
    /// Its operand, with poison for each lane that is not from `first` up to `end`, which may wrap.
    InRange {
        first: u64,
        end: u64,
        width: u32,
    },
    /// Its operand, which must be the address of so many bytes.
    PointsTo {
        bytes: usize,
        alignment: usize,
    },
}

/// A `getelementptr`: a fixed offset, and for each index its width and the stride that it multiplies.
pub struct Address {
    lanes: usize,
    pointer: Width,
    pub offset: u64,
    terms: Vec<(Width, u64)>,
}

/// An opcode with its predicate, or an intrinsic without its prefix.
pub fn name_of(operation: Value) -> String {
    match operation.intrinsic() {
        Some(intrinsic) => intrinsic.name().to_owned(),
        None => format!("{} {}", inspect::opcode_name(operation), inspect::variant_name(operation)).trim().to_owned(),
    }
}

impl Operation {
    /// Gives the operation and the operands that it reads.
    pub fn decode<'m>(operation: Value<'m>, layout: &Layout<'m>) -> Result<(Operation, Vec<Value<'m>>), String> {
        let name = name_of(operation);
        if HINTS.contains(&name.as_str()) {
            return Ok((Operation::Pick(Vec::new()), Vec::new()));
        }
        let operands: Vec<Value> = if operation.intrinsic().is_some() {
            operation.arguments().collect()
        } else {
            operation.operands().collect()
        };
        let decoded = match Access::decode(&name, operation, layout)? {
            Some(access) => Some(Operation::Access(access)),
            None => Self::decode_pure(&name, operation, &operands, layout)?,
        };
        Ok((decoded.ok_or_else(|| format!("the evaluator does not know `{operation}`"))?, operands))
    }

    fn decode_pure(name: &str, operation: Value, operands: &[Value], layout: &Layout) -> Result<Option<Self>, String> {
        let result = layout.shape(operation.ty())?;
        let count = |ty: Type| layout.shape(ty).map(|shape| shape.lanes());
        let lanes = operands.iter().map(|operand| count(operand.ty())).collect::<Result<Vec<_>, _>>()?;
        let constant = operands.last().and_then(|last| last.as_int()).map(|value| value as usize);
        if let Some(picks) = across::picks(name, &lanes, result.lanes(), constant) {
            return Ok(Some(Operation::Pick(picks)));
        }
        if let Some(whole) = across::whole(name) {
            return Ok(Some(Operation::Whole(whole, result.lanes())));
        }
        if let Some(meaning) = gpu::meaning(name) {
            return Ok(Some(Operation::Gpu(meaning)));
        }
        let leaf = |index: usize| layout.leaf(operands[index].ty());
        Ok(Some(match (name, &result.leaves[..]) {
            ("assume", _) => Operation::Assume,
            // Either answer is right, and the code on both sides has to mean the same.
            ("is.constant", _) => Operation::Constant([Lane::known(0)].into()),
            ("extractvalue", _) => Operation::Pick(member_lanes(operation, layout)?.collect()),
            ("insertvalue", _) => Operation::Pick(across::replacing(lanes[0], member_lanes(operation, layout)?)),
            ("shufflevector", _) => Operation::Pick(
                operation.shuffle_mask().iter().map(|pick| pick.map_or(usize::MAX, |lane| lane as usize)).collect(),
            ),
            ("stepvector", [to]) => Operation::Constant(
                (0..to.lanes).map(|lane| Lane::known(Width::new(to.width).wrap(lane.into()))).collect(),
            ),
            ("bitcast", &[to]) => Operation::Bitcast(leaf(0)?, to, layout.order),
            ("getelementptr", &[to]) => Operation::Address(Address::decode(operation, to, layout)?.into()),
            (_, leaves) if !operands.is_empty() => {
                return Ok(Self::decode_arithmetic(name, operation, leaf(0)?, leaves));
            }
            _ => return Ok(None),
        }))
    }

    fn decode_arithmetic(name: &str, operation: Value, from: Leaf, result: &[Leaf]) -> Option<Operation> {
        let (flags, may_regroup) = (inspect::poison_flags(operation), promises::may_regroup_floats(operation));
        let named = |name, to| Lanewise::named(name, from, to, flags).map(|named| named.regrouping(may_regroup));
        Some(match (name.strip_prefix("vector.reduce."), result) {
            (Some("fmin"), &[to]) => Operation::Reduce(named("minnum", to)?.into()),
            (Some("fmax"), &[to]) => Operation::Reduce(named("maxnum", to)?.into()),
            (Some(step @ ("fminimum" | "fmaximum")), &[to]) => Operation::Reduce(named(&step[1..], to)?.into()),
            (Some(step), &[to]) => Operation::Reduce(named(step, to)?.into()),
            (None, &[to]) => Operation::Lanewise(vec![named(name, to)?]),
            (None, &[to, flag]) => {
                let wrapping = name.strip_suffix(".with.overflow")?.get(1..)?;
                Operation::Lanewise(vec![named(wrapping, to)?, named(name, flag)?])
            }
            _ => return None,
        })
    }

    pub fn run(&self, operands: &[Lanes], memory: &mut Memory, notes: &mut Notes) -> Result<Lanes, Stop> {
        let x: Vec<&[Lane]> = operands.iter().map(|lanes| &lanes[..]).collect();
        let end_to_end = || x.iter().copied().flatten();
        Ok(match self {
            Operation::Lanewise(parts) => match &parts[..] {
                [only] => only.apply(&x, notes).collect(),
                _ => parts.iter().flat_map(|part| part.apply(&x, notes).collect::<Vec<_>>()).collect(),
            },
            Operation::Reduce(step) => end_to_end()
                .cloned()
                .reduce(|so_far, lane| step.apply_to_lane(&[&so_far, &lane], notes))
                .into_iter()
                .collect(),
            Operation::Pick(picks) => {
                let lanes: Vec<&Lane> = end_to_end().collect();
                picks.iter().map(|&pick| lanes.get(pick).map_or(Lane::POISON, |&lane| lane.clone())).collect()
            }
            Operation::Whole(compute, lanes) => compute(&x, *lanes),
            Operation::Gpu(meaning) => gpu::apply(*meaning, &x),
            Operation::Settle(leaves) => {
                let each = leaves.iter().flat_map(|leaf| std::iter::repeat_n(leaf, leaf.lanes));
                x[0].iter().zip(each).map(|(lane, &leaf)| Lane::known(lane.settled(leaf))).collect()
            }
            Operation::Constant(lanes) => lanes.clone(),
            Operation::Bitcast(from, to, order) => across::bitcast(x[0], *from, *to, *order),
            Operation::Address(address) => (0..address.lanes).map(|lane| address.compute(&x, lane)).collect(),
            Operation::Access(access) => access.run(operands, memory, notes)?,
            Operation::Assume if x[0][0].is_set() == Some(true) => [].into(),
            Operation::Assume => {
                notes.undefined = Some("an assumption does not hold");
                notes.cures.extend(x[0][0].origin().map(|origin| Cure { origin, value: Some(0) }).or(x[0][0].cure()));
                [].into()
            }
            &Operation::InRange { first, end, width } => {
                x[0].iter().map(|lane| in_range(lane, first, end, width, notes)).collect()
            }
            &Operation::PointsTo { bytes, alignment } => {
                // A null pointer has any alignment.
                if bytes > 0 || x[0][0].is_set() == Some(true) {
                    memory.require(AlignedAddress(&x[0][0], alignment), bytes)?;
                }
                operands[0].clone()
            }
        })
    }
}

fn in_range(lane: &Lane, first: u64, end: u64, width: u32, notes: &mut Notes) -> Lane {
    let ones = u64::MAX >> (64 - width);
    let (size, bits) = (end.wrapping_sub(first) & ones, lane.bits().and_then(|bits| u64::try_from(bits).ok()));
    let Some(bits) = bits.filter(|bits| bits.wrapping_sub(first) & ones >= size) else { return lane.clone() };
    notes.cures.extend(lane.cure_by(|_| Some(first.wrapping_add(bits % size) & ones)));
    Lane::POISON
}

/// The lanes of the member that an `extractvalue` or an `insertvalue` names.
fn member_lanes(instruction: Value, layout: &Layout) -> Result<std::ops::Range<usize>, String> {
    let (mut ty, mut start) = (instruction.operand(0).ty(), 0);
    for index in inspect::member_path(instruction) {
        let members = layout.members(ty)?.unwrap_or_default();
        for &(_, earlier) in members.iter().take(index as usize) {
            start += layout.shape(earlier)?.lanes();
        }
        let Some(&(_, member)) = members.get(index as usize) else { return Ok(start..start) };
        ty = member;
    }
    Ok(start..start + layout.shape(ty)?.lanes())
}

impl Address {
    /// What each index is multiplied by.
    pub fn strides(&self) -> impl Iterator<Item = u64> {
        self.terms.iter().map(|&(_, stride)| stride)
    }

    fn decode(address: Value, result: Leaf, layout: &Layout) -> Result<Address, String> {
        let (mut ty, mut offset, mut terms) = (inspect::indexed_type(address), 0, Vec::new());
        layout.stride(ty)?;
        for (depth, index) in address.operands().skip(1).enumerate() {
            let mut stride = 0;
            match ty.kind() {
                TypeKind::Struct if depth > 0 => {
                    let member = index.as_int().or_else(|| index.element(0)?.as_int()).unwrap_or_default();
                    let (at, member) = layout.data.members(ty)[member as usize];
                    (ty, offset) = (member, offset + at);
                }
                TypeKind::Array { element, .. } | TypeKind::Vector { element, .. } if depth > 0 => {
                    (ty, stride) = (element, layout.stride(element)?);
                }
                _ => stride = layout.stride(ty)?,
            }
            terms.push((Width::new(layout.leaf(index.ty())?.width), stride));
        }
        Ok(Address { lanes: result.lanes, pointer: Width::new(result.width), offset, terms })
    }

    fn compute(&self, operands: &[&[Lane]], lane: usize) -> Lane {
        let bits = |operand: usize| operands[operand].get(lane).unwrap_or(&operands[operand][0]).bits();
        let term = |(index, (width, stride)): (usize, &(Width, u64))| Some(width.as_signed(bits(index + 1)?) * *stride);
        let distance: Option<IBig> = self.terms.iter().enumerate().map(term).sum();
        let address = bits(0).zip(distance).map(|(base, distance)| base + distance + self.offset);
        address.map_or(Lane::POISON, |address| Lane::known(self.pointer.wrap(address)))
    }
}

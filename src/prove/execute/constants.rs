//! The values of constants, and the variables that they name.

use std::{array::from_fn, iter::repeat_n};

use dashu_base::BitTest;
use dashu_int::IBig;
use rustc_hash::FxHashMap;

use super::{
    access::pointer,
    fields,
    memory::{Cell, FIRST_ON_STACK, Object, Objects, Place},
    operation::Operation,
    value::{Lane, Lanes, Side, Stop},
};
use crate::{
    diff::eval::{Kind, Layout},
    llvm::{Value, inspect},
    verify::circuit::{Bit, constant},
};

pub struct Constants<'m> {
    layout: Layout<'m>,
    known: FxHashMap<Value<'m>, Lanes>,
}

impl<'m> Constants<'m> {
    pub fn new(layout: Layout<'m>) -> Constants<'m> {
        Constants { layout, known: FxHashMap::default() }
    }

    /// Also adds the variables that it names to the objects.
    pub fn value(&mut self, value: Value<'m>, objects: &mut Objects) -> Result<Lanes, Stop> {
        if !self.known.contains_key(&value) {
            let lanes = self.read(value, objects)?;
            self.known.insert(value, lanes);
        }
        Ok(self.known[&value].clone())
    }

    fn read(&mut self, value: Value<'m>, objects: &mut Objects) -> Result<Lanes, Stop> {
        let unknown = || {
            Stop::Unsupported(format!(
                "uses `{}`",
                value.to_string().lines().find(|line| line.contains('@')).unwrap_or("?")
            ))
        };
        let leaves = self.layout.shape(value.ty())?.leaves;
        let each = |lane: fn(usize) -> Lane| {
            Ok(leaves.iter().flat_map(|leaf| repeat_n(lane(leaf.width), leaf.lanes)).collect())
        };
        if inspect::is_poison(value) || value.is_undefined() && objects.side == Side::Target {
            return each(Lane::poison);
        }
        if value.is_undefined() || value.is_constant() && inspect::is_zero(value) {
            return each(|width| Lane::defined(constant(0, width as u32)));
        }
        if inspect::is_variable(value) {
            return self.variable(value, inspect::initializer(value).ok_or_else(unknown)?, objects);
        }
        if value.is_constant_expression() {
            let (operation, operands) = Operation::decode(value, &self.layout).ok_or_else(unknown)?;
            let operands =
                operands.into_iter().map(|operand| self.value(operand, objects)).collect::<Result<Vec<_>, _>>()?;
            return Ok(operation.run(objects.terms, objects.side, &operands, &mut Vec::new()));
        }
        match self.layout.leaf(value.ty()) {
            Ok(leaf) if leaf.kind == Kind::Pointer && !leaf.is_vector || !value.is_constant() => Err(unknown()),
            Ok(leaf) if !leaf.is_vector => {
                let number: IBig = inspect::decimal_bits(value, leaf.width as u32).parse().map_err(|_| unknown())?;
                Ok([Lane::defined((0..leaf.width).map(|place| Bit::from(number.bit(place))).collect())].into())
            }
            leaf => {
                let count = leaf.as_ref().map_or(u32::MAX, |vector| vector.lanes as u32);
                let mut members: Vec<Value> = (0..count).map_while(|index| value.element(index)).collect();
                if leaf.is_ok() && objects.side == Side::Source {
                    complete_splat(&mut members);
                }
                let lanes = members
                    .into_iter()
                    .map(|member| self.value(member, objects))
                    .collect::<Result<Vec<_>, _>>()?
                    .concat();
                if lanes.len() == leaves.iter().map(|leaf| leaf.lanes).sum::<usize>() {
                    Ok(lanes.into())
                } else {
                    Err(unknown())
                }
            }
        }
    }

    fn variable(&mut self, variable: Value<'m>, initializer: Value<'m>, objects: &mut Objects) -> Result<Lanes, Stop> {
        let name = Some(variable.name()).filter(|name| !name.is_empty()).unwrap_or_else(|| variable.to_string());
        let number = objects.terms.object_of(&name);
        if number >= FIRST_ON_STACK {
            return Err(Stop::Unsupported("has too many objects in memory".into()));
        }
        // An initializer may name its own variable.
        let address: Lanes = [pointer(Place::start(number), &self.layout)?].into();
        self.known.insert(variable, address.clone());
        let mut shape = self.layout.shape(initializer.ty())?;
        shape.size = self.layout.stride(initializer.ty())? as usize;
        let cells = fields::encode(
            &objects.terms.circuit,
            &shape,
            &self.value(initializer, objects)?,
            self.layout.order,
            Cell::ZERO,
        );
        let contents = cells.chunks(8).map(|byte| from_fn(|bit| byte[bit])).collect();
        let alignment = variable.alignment().max(self.layout.data.alignment(initializer.ty())) as usize;
        objects.all.insert(
            number,
            Object::Variable { name, contents, alignment, is_constant: inspect::is_read_only(variable) },
        );
        Ok(address)
    }
}

/// An `undef` lane of the source may have any value. The target most likely gave it that of the others.
fn complete_splat(lanes: &mut [Value]) {
    let mut defined = lanes.iter().copied().filter(|lane| !lane.is_undefined());
    if let Some(common) = defined.next().filter(|&first| defined.all(|other| other == first)) {
        lanes.iter_mut().filter(|lane| !inspect::is_poison(**lane)).for_each(|lane| *lane = common);
    }
}

//! Intrinsics that have no rewrite of their own: the same intrinsic on ordinary lanes, with its result truncated.
//!
//! ```text
//! %r = call <8 x i4> @llvm.lround(%f)  ->  %wide = call <8 x i32> @llvm.lround(%f)
//!                                          %r = trunc %wide to <8 x i4>
//! ```

use super::lanes::{resize, width, with_width};
use crate::{
    lane::container,
    llvm::{Builder, Intrinsic, Type, Value},
};

/// How to call one intrinsic on wider lanes.
#[derive(Clone, Copy)]
pub struct Route {
    /// The arguments that hold the data. A mask of as many lanes is not among them.
    arguments: &'static [usize],
    /// Whether the result holds data too.
    result: bool,
    /// The fewest bits that a lane gets.
    width: u32,
    signed: bool,
}

impl Route {
    /// An intrinsic has a route only if its low result bits do not depend on the width of its lanes.
    pub fn of(intrinsic: Intrinsic) -> Option<Route> {
        use Intrinsic::*;
        let bytes = |arguments, result| Route { arguments, result, width: 8, signed: false };
        let words = |arguments, result| Route { width: 32, ..bytes(arguments, result) };
        Some(match intrinsic {
            MatrixMultiply | VpSplice => bytes(&[0, 1], true),
            Expect | ExpectWithProbability => bytes(&[0, 1], true),
            VpReverse => bytes(&[0], true),
            VectorCompress => bytes(&[0, 2], true),
            IsConstant | VpCttzElts => bytes(&[0], false),
            // Each lane has an address of its own, and so a whole byte, as a scalar of its type would.
            MaskedGather => bytes(&[2], true),
            VpStridedLoad => bytes(&[], true),
            MaskedScatter | VpStridedStore => bytes(&[0], false),
            Llrint => Route { width: 64, ..bytes(&[], true) },
            Lrint | Lround | ConstrainedFPToSI | ConstrainedFPToUI => words(&[], true),
            ConstrainedUIToFP => words(&[0], false),
            ConstrainedSIToFP => Route { signed: true, ..words(&[0], false) },
            _ => return None,
        })
    }

    /// A value of the call whose type is that of the data.
    pub fn data(self, call: Value<'_>) -> Value<'_> {
        self.arguments.first().map_or(call, |&index| call.operand(index as u32))
    }

    /// Builds the value of a call of this intrinsic.
    pub fn expand<'m>(self, builder: &Builder<'m>, call: Value<'m>) -> Value<'m> {
        let width = self.width.max(container(width(self.data(call).ty())));
        let mut arguments: Vec<Value> = call.arguments().collect();
        for &index in self.arguments {
            arguments[index] = resize(builder, arguments[index], width, self.signed);
        }
        let parameters: Vec<Type> = arguments.iter().map(|argument| argument.ty()).collect();
        let result = if self.result { with_width(call.ty(), width) } else { call.ty() };
        let callee = call.callee().expect("an intrinsic").overload(result, &parameters);
        let wide = call.call_instead(callee, &arguments);
        if self.result { builder.resize(wide, call.ty(), false) } else { wide }
    }
}

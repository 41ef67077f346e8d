//! Refuses the casts for which clang makes invalid IR. Nothing verifies that IR, so it would compile to wrong code.
//!
//! clang allows a cast between vectors whose `sizeof` is the same, and counts a byte for each narrow lane:
//!
//! ```text
//! (lp_u2x128)(v == 0)            %r = bitcast <128 x i8> %holds to <128 x i2>
//! ```

use super::prepare::lanes::replace;
use crate::llvm::{Module, Opcode, Value};

/// Reports each such cast as an error of the host's, and tells whether there were any.
pub fn refuse(module: Module) -> bool {
    let is_invalid = |cast: &Value| {
        cast.is(Opcode::BitCast)
            && (cast.ty().is_narrow_vector() || cast.operand(0).ty().is_narrow_vector())
            && cast.ty().bits() != cast.operand(0).ty().bits()
    };
    let casts: Vec<Value> =
        module.functions().flat_map(|function| function.instructions()).filter(is_invalid).collect();
    for &cast in &casts {
        let (name, from, to) = (cast.block().function().name(), cast.operand(0).ty(), cast.ty());
        let place = cast.location().map(|known| format!(" at {known}")).unwrap_or_default();
        module.context().emit_error(&format!(
            "lanepack: in @{name}{place}: clang cannot cast {from} to {to}, as their sizes differ. Convert the lanes \
             with __builtin_convertvector, or choose them with ?: after a comparison."
        ));
        // The host goes on with its pipeline after an error.
        replace(cast, to.poison());
    }
    !casts.is_empty()
}

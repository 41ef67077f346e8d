//! Refuses the casts for which clang makes invalid IR. Nothing verifies that IR, so it would compile to wrong code.
//!
//! clang allows a cast between vectors whose `sizeof` is the same, and counts a byte for each narrow lane:
//!
//! ```text
//! (lp_u2x128)(v == 0)            %r = bitcast <128 x i8> %holds to <128 x i2>
//! (lp_u2x128)(lp_i8x128)1        <i2 bitcast (i8 1 to i2), ...>
//! ```

use rustc_hash::FxHashSet;

use super::prepare::lanes::replace;
use crate::llvm::{Module, Opcode, Value, inspect};

pub const ADVICE: &str = "Convert the lanes with __builtin_convertvector, or choose them with ?: after a comparison.";

/// Reports each such cast as an error of the host's, and tells whether there were any.
pub fn refuse(module: Module) -> bool {
    let (mut is_refused, mut sound) = (false, FxHashSet::default());
    for user in module.functions().flat_map(|function| function.instructions()).collect::<Vec<_>>() {
        // The host goes on with its pipeline after an error, so poison takes the place of each.
        for (index, operand) in (0..).zip(user.operands()) {
            if let Some(cast) = invalid_constant(operand, &mut sound) {
                report(cast, user);
                user.set_operand(index, operand.ty().poison());
                is_refused = true;
            }
        }
        let is_narrow = |value: Value| value.ty().is_narrow_vector();
        if user.is(Opcode::BitCast) && (is_narrow(user) || is_narrow(user.operand(0))) && changes_size(user) {
            report(user, user);
            replace(user, user.ty().poison());
            is_refused = true;
        }
    }
    is_refused
}

/// Whether LLVM's reader or verifier has met such a cast, by what it says.
pub fn is_cause_of(problem: &str) -> bool {
    problem.contains("Invalid cast") || problem.contains("Invalid bitcast")
}

/// Such a cast anywhere within a constant. `sound` holds those that have none, since constants share their parts.
fn invalid_constant<'m>(value: Value<'m>, sound: &mut FxHashSet<Value<'m>>) -> Option<Value<'m>> {
    let is_expression = value.is_constant_expression();
    if !is_expression && !value.is_vector_of_constants() || sound.contains(&value) {
        return None;
    }
    if is_expression && inspect::opcode_name(value) == "bitcast" && changes_size(value) {
        return Some(value);
    }
    let found = value.operands().find_map(|operand| invalid_constant(operand, sound));
    sound.extend(found.is_none().then_some(value));
    found
}

fn changes_size(cast: Value) -> bool {
    cast.ty().bits() != cast.operand(0).ty().bits()
}

fn report(cast: Value, at: Value) {
    let (function, from, to) = (at.block().function(), cast.operand(0).ty(), cast.ty());
    let place = at.location().map(|known| format!(" at {known}")).unwrap_or_default();
    function.module().context().emit_error(&format!(
        "lanepack: in @{}{place}: clang cannot cast {from} to {to}, as their sizes differ. {ADVICE}",
        function.name()
    ));
}

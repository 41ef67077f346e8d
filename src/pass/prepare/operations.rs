//! Picks the casts and intrinsics that cannot be lifted, and sends each to its rewrite.

use super::{
    arithmetic::Arithmetic,
    casts, compress,
    lanes::{is_within_limit, replace, resize, width},
    masked::Masked,
    origin::Packed,
    searches,
    shuffles::Shuffle,
    survey::Survey,
    widened::Route,
};
use crate::{
    lane::Packing,
    llvm::{Builder, Function, Intrinsic, Opcode, TypeKind, Value},
    target::Target,
};

enum Rewrite {
    Cast(Opcode),
    Saturate { signed: bool },
    Indices,
    KeepAlive,
    Compress,
    LastActive,
    Match,
    Arithmetic(Arithmetic),
    Shuffle(Shuffle),
    Masked(Masked),
    Widened(Route),
}

pub fn rewrite<'m>(function: Function<'m>, target: Target, survey: &mut Survey<'m>) -> bool {
    let mut changed = false;
    for call in choose(function, survey, |chooser, call| chooser.is_predicated(call).then_some(call)) {
        changed |= call.expand_predicated();
    }
    for (old, rewrite) in choose(function, survey, |chooser, old| Some((old, chooser.rewrite(old, target)?))) {
        changed = true;
        let builder = &Builder::before(old);
        match rewrite {
            Rewrite::Cast(opcode) => replace(old, casts::convert(builder, old, opcode)),
            Rewrite::Saturate { signed } => replace(old, casts::saturate(builder, old, signed)),
            Rewrite::Indices => casts::widen_indices(builder, old),
            Rewrite::KeepAlive => old.set_operand(0, resize(builder, old.operand(0), 8, false)),
            Rewrite::Compress => replace(old, compress::expand(builder, old, target)),
            Rewrite::LastActive => replace(old, searches::last_active(builder, old)),
            Rewrite::Match => replace(old, searches::matches(builder, old)),
            Rewrite::Arithmetic(arithmetic) => replace(old, arithmetic.expand(builder, old)),
            Rewrite::Shuffle(shuffle) => replace(old, shuffle.expand(builder, old)),
            Rewrite::Masked(masked) => replace(old, masked.expand(builder, old)),
            Rewrite::Widened(route) => replace(old, route.expand(builder, old)),
        }
    }
    changed
}

fn choose<'m, T>(
    function: Function<'m>,
    survey: &mut Survey<'m>,
    choice: impl Fn(&mut Chooser<'_, 'm>, Value<'m>) -> Option<T>,
) -> Vec<T> {
    let mut chooser = Chooser {
        packed: Packed::within(function, survey),
        survey,
        packs_wide_lanes: function.instructions().any(packs_wide_lanes),
    };
    let is_short =
        |instruction: &Value<'m>| instruction.operands().chain([*instruction]).map(Value::ty).all(is_within_limit);
    function.instructions().filter(is_short).filter_map(|instruction| choice(&mut chooser, instruction)).collect()
}

struct Chooser<'a, 'm> {
    packed: Packed<'m>,
    survey: &'a mut Survey<'m>,
    packs_wide_lanes: bool,
}

/// Whether a call turns ordinary lanes round just before a bitcast to packed ones, or just after one from them.
fn reorders_stream(call: Value, shuffle: Shuffle) -> bool {
    let is_packed = |value: Value| value.ty().packing() != Packing::Ordinary;
    let is_cast = |cast: Value| cast.is(Opcode::BitCast) && (is_packed(cast) || is_packed(cast.operand(0)));
    matches!(shuffle, Shuffle::Reverse | Shuffle::ByteSwap)
        && matches!(call.ty().int_vector(), Some((_, ..=64)))
        && call.users().chain([call.operand(0)]).any(is_cast)
}

/// Whether an instruction has lanes of 9 to 31 bits side by side, which ordinary code never does.
fn packs_wide_lanes(instruction: Value) -> bool {
    let masked = instruction.intrinsic().and_then(Masked::of).map(|masked| masked.data(instruction));
    masked.is_some_and(|data| data.ty().is_wide_vector()) || crate::pass::lift::packs_wide_lanes(instruction)
}

impl<'m> Chooser<'_, 'm> {
    /// Whether an instruction makes or takes packed data, rather than only ordinary masks.
    fn touches_packed(&mut self, instruction: Value<'m>) -> bool {
        instruction.operands().chain([instruction]).any(|value| self.packed.contains(value, self.survey))
    }

    /// Whether this is a `vp` intrinsic whose data are packed. Those of ordinary data may take any mask.
    fn is_predicated(&mut self, call: Value<'m>) -> bool {
        let Some(called) = call.intrinsic().filter(|called| called.is_predicated()) else { return false };
        let data_is_second =
            matches!(called, Intrinsic::VpSelect | Intrinsic::VpMerge) || called.is_predicated_reduction();
        let data = u32::from(data_is_second);
        let compares = matches!(called, Intrinsic::VpICmp | Intrinsic::VpFCmp);
        (call.operand(data).ty().is_narrow_vector() || !compares && call.ty().is_narrow_vector())
            && self.touches_packed(call)
    }

    /// The rewrites that keep wide lanes in the lane graph. The back end does well at the rest, in whole elements.
    fn rewrite_wide(&mut self, instruction: Value<'m>, target: Target) -> Option<Rewrite> {
        let takes_wide = instruction.operands().next().is_some_and(|first| first.ty().is_wide_vector());
        match (instruction.opcode()?, instruction.intrinsic()) {
            (opcode @ (Opcode::FPToSI | Opcode::FPToUI), _) if instruction.ty().is_wide_vector() => {
                Some(Rewrite::Cast(opcode))
            }
            (opcode @ (Opcode::SIToFP | Opcode::UIToFP), _) if takes_wide => Some(Rewrite::Cast(opcode)),
            (_, Some(Intrinsic::VectorCompress)) if takes_wide => {
                compress::suits(instruction.ty(), target).then_some(Rewrite::Compress)
            }
            (_, Some(called)) => {
                let masked = Masked::of(called).filter(|masked| masked.data(instruction).ty().is_wide_vector());
                let is_fixed = instruction.ty().kind() != TypeKind::Other;
                let shuffle = Shuffle::of(called).filter(|_| takes_wide && is_fixed);
                masked.map(Rewrite::Masked).or(shuffle.map(Rewrite::Shuffle))
            }
            _ => None,
        }
    }

    fn rewrite(&mut self, instruction: Value<'m>, target: Target) -> Option<Rewrite> {
        if self.packs_wide_lanes
            && let Some(rewrite) = self.rewrite_wide(instruction, target)
        {
            return Some(rewrite);
        }
        use Opcode::*;
        let narrow = |value: Value<'m>| value.ty().is_narrow_vector();
        let opcode = instruction.opcode()?;
        let is_very_wide = |value: Value<'m>| value.ty().int_vector().is_some_and(|_| width(value.ty()) > 64);
        let wanted = match opcode {
            Call => return self.intrinsic(instruction, instruction.intrinsic()?, target),
            GetElementPtr => return self.touches_packed(instruction).then_some(Rewrite::Indices),
            FPToSI | FPToUI | PtrToInt => narrow(instruction),
            Trunc => narrow(instruction) && is_very_wide(instruction.operand(0)),
            IntToPtr => narrow(instruction.operand(0)),
            SIToFP | UIToFP => self.touches_packed(instruction),
            ZExt | SExt => is_very_wide(instruction) && self.touches_packed(instruction),
            _ => false,
        };
        wanted.then_some(Rewrite::Cast(opcode))
    }

    fn intrinsic(&mut self, call: Value<'m>, called: Intrinsic, target: Target) -> Option<Rewrite> {
        let narrow = |value: Value<'m>| value.ty().is_narrow_vector();
        let takes_narrow = call.arguments().next().is_some_and(narrow);
        let takes_wide = call.arguments().next().is_some_and(|first| first.ty().is_wide_vector());
        let is_fixed = call.ty().kind() != TypeKind::Other;
        if let Some(arithmetic) = Arithmetic::of(called) {
            (takes_narrow || narrow(call)).then_some(Rewrite::Arithmetic(arithmetic))
        } else if let Some(masked) = Masked::of(called) {
            narrow(masked.data(call)).then_some(Rewrite::Masked(masked))
        } else if let Some(shuffle) = Shuffle::of(called) {
            let moves_packed = takes_narrow && self.touches_packed(call) || reorders_stream(call, shuffle);
            (is_fixed && moves_packed).then_some(Rewrite::Shuffle(shuffle))
        } else if let Some(route) = Route::of(called) {
            let data = route.data(call);
            // Back ends compress even an ordinary mask wrongly: they store lanes in whole bytes, and load them packed.
            let compresses = called == Intrinsic::VectorCompress;
            if compresses && is_fixed && data.ty().is_wide_vector() {
                return Some(Rewrite::Widened(route));
            }
            let is_wanted = narrow(data) && is_fixed && (data == call || compresses || self.touches_packed(call));
            let is_on_bits = is_wanted && compresses && compress::suits(call.ty(), target);
            is_wanted.then_some(if is_on_bits { Rewrite::Compress } else { Rewrite::Widened(route) })
        } else {
            match called {
                Intrinsic::FPToSISat | Intrinsic::FPToUISat if narrow(call) => {
                    Some(Rewrite::Saturate { signed: called == Intrinsic::FPToSISat })
                }
                Intrinsic::ExtractLastActive if takes_narrow || takes_wide => Some(Rewrite::LastActive),
                Intrinsic::VectorMatch if takes_narrow || takes_wide => Some(Rewrite::Match),
                Intrinsic::FakeUse if takes_narrow && self.touches_packed(call) => Some(Rewrite::KeepAlive),
                _ => None,
            }
        }
    }
}

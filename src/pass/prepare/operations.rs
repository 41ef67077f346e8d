//! Picks the casts and intrinsics that cannot be lifted, and sends each to its rewrite.

use super::{
    arithmetic::Arithmetic,
    casts,
    lanes::{is_within_limit, replace, resize, width},
    masked::Masked,
    origin::Packed,
    shuffles::Shuffle,
    survey::Survey,
    widened::Route,
};
use crate::llvm::{Builder, Function, Intrinsic, Opcode, TypeKind, Value};

enum Rewrite {
    Cast(Opcode),
    Saturate { signed: bool },
    Indices,
    KeepAlive,
    Arithmetic(Arithmetic),
    Shuffle(Shuffle),
    Masked(Masked),
    Widened(Route),
}

pub fn rewrite<'m>(function: Function<'m>, survey: &mut Survey<'m>) -> bool {
    let mut changed = false;
    for call in choose(function, survey, |chooser, call| chooser.is_predicated(call).then_some(call)) {
        changed |= call.expand_predicated();
    }
    for (old, rewrite) in choose(function, survey, |chooser, old| Some((old, chooser.rewrite(old)?))) {
        changed = true;
        let builder = &Builder::before(old);
        match rewrite {
            Rewrite::Cast(opcode) => replace(old, casts::convert(builder, old, opcode)),
            Rewrite::Saturate { signed } => replace(old, casts::saturate(builder, old, signed)),
            Rewrite::Indices => casts::widen_indices(builder, old),
            Rewrite::KeepAlive => old.set_operand(0, resize(builder, old.operand(0), 8, false)),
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
    let mut chooser = Chooser { packed: Packed::within(function, survey), survey };
    let is_short =
        |instruction: &Value<'m>| instruction.operands().chain([*instruction]).map(Value::ty).all(is_within_limit);
    function.instructions().filter(is_short).filter_map(|instruction| choice(&mut chooser, instruction)).collect()
}

struct Chooser<'a, 'm> {
    packed: Packed<'m>,
    survey: &'a mut Survey<'m>,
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

    fn rewrite(&mut self, instruction: Value<'m>) -> Option<Rewrite> {
        use Opcode::*;
        let narrow = |value: Value<'m>| value.ty().is_narrow_vector();
        let opcode = instruction.opcode()?;
        let is_very_wide = |value: Value<'m>| value.ty().int_vector().is_some_and(|_| width(value.ty()) > 64);
        let wanted = match opcode {
            Call => return self.intrinsic(instruction, instruction.intrinsic()?),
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

    fn intrinsic(&mut self, call: Value<'m>, called: Intrinsic) -> Option<Rewrite> {
        let narrow = |value: Value<'m>| value.ty().is_narrow_vector();
        let takes_narrow = call.arguments().next().is_some_and(narrow);
        let is_fixed = call.ty().kind() != TypeKind::Other;
        if let Some(arithmetic) = Arithmetic::of(called) {
            (takes_narrow || narrow(call)).then_some(Rewrite::Arithmetic(arithmetic))
        } else if let Some(masked) = Masked::of(called) {
            narrow(masked.data(call)).then_some(Rewrite::Masked(masked))
        } else if let Some(shuffle) = Shuffle::of(called) {
            (takes_narrow && is_fixed && self.touches_packed(call)).then_some(Rewrite::Shuffle(shuffle))
        } else if let Some(route) = Route::of(called) {
            let data = route.data(call);
            (narrow(data) && is_fixed && (data == call || self.touches_packed(call))).then_some(Rewrite::Widened(route))
        } else {
            match called {
                Intrinsic::FPToSISat | Intrinsic::FPToUISat if narrow(call) => {
                    Some(Rewrite::Saturate { signed: called == Intrinsic::FPToSISat })
                }
                Intrinsic::FakeUse if takes_narrow && self.touches_packed(call) => Some(Rewrite::KeepAlive),
                _ => None,
            }
        }
    }
}

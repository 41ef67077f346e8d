//! The dispatch table: every recipe, and the jobs that it is tried for.
//!
//! Order means nothing but the winner of a tie. A recipe declines what it cannot do on the target, and cost decides
//! among the rest.

use std::fmt;

use super::{
    Fill, Job, Task, Words,
    across::{
        self, dot, element, reduce, shuffle, sum,
        word_dot::{self, Grouping, Sign},
    },
    carrier::Word,
    context::TaskContext,
    convert::{Change, compact, fill, masks, planes, resize, spread},
    decode::{
        exponent::{self, Lanes},
        permutes,
    },
    fields::Fields,
    lanewise::{arithmetic, bits, bytewise, compare, divide, lookup, native, pairs, promote, saturate, shift},
    moves::{
        Moves, fan_out,
        gather::{self, Gather},
        integer, scatter,
        transpose::{self, Shuffles},
    },
    need, permute,
};
use crate::lane::{Op, Predicate};
use Body::*;

/// One way to do some jobs.
pub struct Recipe {
    pub name: &'static str,
    body: Body,
}

type Ops = fn(Op) -> bool;
type Jobs = fn(&Job) -> bool;

/// What a recipe serves, and its code. The first four are for lanes that fill their fields.
enum Body {
    Unary(Op, for<'g> fn(Fields<'g>, Word<'g>) -> Word<'g>),
    Binary(Op, for<'g> fn(Fields<'g>, Word<'g>, Word<'g>) -> Word<'g>),
    Family(Ops, for<'g> fn(Fields<'g>, Op, &[Word<'g>]) -> Option<Word<'g>>),
    /// A compare that gives a mask with this fill.
    Test(Fill, for<'g> fn(Fields<'g>, Predicate, Word<'g>, Word<'g>) -> Option<Word<'g>>),
    /// An operation that chooses its operands' fills.
    Filled(Ops, for<'g> fn(&TaskContext<'_, 'g>, Op) -> Option<Word<'g>>),
    Wordwise(Jobs, for<'g> fn(&TaskContext<'_, 'g>) -> Option<Word<'g>>),
    Conversion(for<'g> fn(&Change<'_, 'g>) -> Option<Words<'g>>),
    /// A move, or a conversion that is one.
    Move(for<'g> fn(&Moves<'_, 'g>) -> Option<Words<'g>>),
    Whole(Jobs, for<'g> fn(&TaskContext<'_, 'g>) -> Option<Words<'g>>),
}

/// A test for these variants of an enum.
macro_rules! of {
    ($enum:ident: $variants:pat) => {
        |value| {
            use $enum::*;
            matches!(value, $variants)
        }
    };
}

macro_rules! table {
    ($($name:literal => $body:expr,)*) => { &[$(Recipe { name: $name, body: $body }),*] };
}

pub static TABLE: &[Recipe] = table! {
    "logic" => Filled(Op::is_bitwise, native::logic),
    "logic.clean-left" => Filled(of!(Op: And), native::masking::<0>),
    "logic.clean-right" => Filled(of!(Op: And), native::masking::<1>),
    "select.native" => Filled(of!(Op: Select), native::select),
    "select.blend" => Filled(of!(Op: Select), native::blend),
    "native" => Family(|op| !op.is_bitwise() && !matches!(op, Op::Select | Op::Compare(_)), native::each),
    "native.halfwords" => Family(of!(Op: Add | Sub | Mul | UMin | UMax | SMin | SMax), native::halfwords),
    "cast" => Wordwise(of!(Job: Extend(_) | Truncate { .. }), native::cast),

    "add.swar" => Binary(Op::Add, arithmetic::add),
    "sub.swar" => Binary(Op::Sub, arithmetic::sub),
    "sum.nibbles" => Family(of!(Op: Add | Sub), arithmetic::nibble_sum),
    "sum.pairs" => Family(of!(Op: Add | Sub), pairs::sum),
    "mul.long" => Family(of!(Op: Mul), arithmetic::mul),
    "mul.pairs" => Family(of!(Op: Mul), pairs::product),
    "mul.by-masks" => Family(of!(Op: Mul), arithmetic::mul_by_masks),
    "mul.by-place" => Family(of!(Op: Mul), arithmetic::mul_by_place),
    "mul.by-constant" => Family(of!(Op: Mul), arithmetic::mul_by_constant),
    "average.down" => Binary(Op::AverageDown, arithmetic::average_down),
    "average.up" => Binary(Op::AverageUp, arithmetic::average_up),
    "distance.swar" => Binary(Op::Distance, arithmetic::distance),
    "abs.swar" => Unary(Op::Abs, arithmetic::abs),
    "divide.long" => Family(of!(Op: UDiv | URem), divide::unsigned),
    "divide.magnitudes" => Family(of!(Op: SDiv | SRem), divide::signed),
    "divide.with-room" => Filled(Op::is_division, divide::long_with_room),
    "divide.by-reciprocal" => Filled(Op::is_division, divide::by_reciprocal),

    "shift.by-constant" => Family(Op::is_shift, shift::by_constant),
    "shift.affine" => Family(Op::is_shift, lookup::affine_shift),
    "shift.by-steps" => Family(Op::is_shift, shift::by_steps),
    "shift.pairs" => Family(Op::is_shift, pairs::shift),
    "ashr.by-complement" => Binary(Op::AShr, shift::signed_by_complement),
    "ashr.by-gray-code" => Binary(Op::AShr, shift::signed_by_gray_code),
    "funnel.swar" => Family(of!(Op: Fshl | Fshr), shift::funnel),

    "compare.native" => Test(Fill::Sign, native::compare),
    "compare.by-byte" => Test(Fill::Sign, bytewise::compare),
    "differ.carry" => Test(Fill::High, compare::differ),
    "differ.fold" => Test(Fill::Low, compare::differ_low),
    "order.mean" => Test(Fill::High, compare::order),
    "order.half-difference" => Test(Fill::High, compare::order_by_difference),
    "order.by-constant" => Test(Fill::High, compare::order_by_constant),
    "minmax.swar" => Family(Op::is_min_or_max, compare::min_or_max),
    "minmax.pairs" => Family(Op::is_min_or_max, pairs::min_or_max),
    "minmax.biased" => Family(of!(Op: SMin | SMax), native::biased_min_or_max),
    "minmax.by-byte" => Family(Op::is_min_or_max, bytewise::min_or_max),
    "minmax.by-exchange" => Family(Op::is_min_or_max, bytewise::min_or_max_of_nibbles),

    "uadd.sat.swar" => Binary(Op::UAddSat, saturate::unsigned_add),
    "uadd.sat.by-byte" => Family(of!(Op: UAddSat), bytewise::unsigned_add),
    "usub.sat.swar" => Binary(Op::USubSat, saturate::unsigned_sub),
    "sat.by-one" => Filled(of!(Op: UAddSat | USubSat), saturate::by_one),
    "sat.pairs" => Family(of!(Op: UAddSat | USubSat), pairs::saturating_sum),
    "difference.by-byte" => Family(of!(Op: USubSat | Distance), bytewise::unsigned_difference),
    "signed.sat.swar" => Family(of!(Op: SAddSat | SSubSat), saturate::signed_sum),
    "signed.by-byte" => Family(of!(Op: SAddSat | SSubSat | Abs), bytewise::signed_at_top),
    "shl.sat.swar" => Family(of!(Op: UShlSat | SShlSat), saturate::shift),

    "ctpop.swar" => Unary(Op::Ctpop, bits::ctpop),
    "ctlz.swar" => Unary(Op::Ctlz, bits::ctlz),
    "cttz.swar" => Unary(Op::Cttz, bits::cttz),
    "bitreverse.swar" => Unary(Op::BitReverse, bits::bitreverse),

    "promote.wrapping" => Filled(of!(Op: Add | Sub | Mul | Shl), promote::wrapping),
    "promote.with-room" => Filled(of!(Op: Add), promote::add_with_room),
    "promote.extended" => Filled(promote::is_exact, promote::extended),
    "promote.sign-extended" => Filled(of!(Op: Compare(_) | UMin | UMax), promote::sign_extended),
    "promote.at-top" => Filled(of!(Op: SAddSat | SSubSat | UShlSat | SShlSat), promote::at_top),
    "promote.by-top" => Filled(of!(Op: Compare(_) | UMin | UMax | SMin | SMax), promote::ordered_by_top),
    "promote.funnel" => Filled(of!(Op: Fshl | Fshr), promote::funnel),

    "table" => Wordwise(of!(Job: Lookup(_) | Convert(_)), lookup::table),
    "table.polynomial" => Wordwise(of!(Job: Lookup(_)), lookup::polynomial),
    "table.clean" => Wordwise(of!(Job: Lookup(_) | Convert(_)), lookup::clean_table),
    "table.by-blocks" => Whole(of!(Job: Lookup(_)), across::lookup::by_blocks),
    "table.by-registers" => Whole(of!(Job: Lookup(_)), across::lookup::by_joined_registers),
    "table.by-permutes" => Whole(of!(Job: Lookup(_)), across::lookup::by_permutes),
    "table.by-word-permutes" => Whole(of!(Job: Lookup(_)), permutes::variable),

    "decode.by-exponent" => Whole(of!(Job: Decode(_)), |cx| exponent::under_exponent(cx, Lanes::Packed)),
    "decode.by-exponent-from-bytes" => Whole(of!(Job: Decode(_)), |cx| exponent::under_exponent(cx, Lanes::Bytes)),
    "decode.by-exponent-from-planes" => Whole(of!(Job: Decode(_)), |cx| exponent::under_exponent(cx, Lanes::Planes)),
    "decode.by-exponent-in-place" => Whole(of!(Job: Decode(_)), |cx| exponent::under_exponent(cx, Lanes::InPlace)),
    "decode.by-masks" => Whole(of!(Job: Decode(_)), exponent::by_masks),
    "decode.by-conversion" => Whole(of!(Job: Decode(_)), exponent::by_conversion),
    "decode.by-permutes" => Whole(of!(Job: Decode(_)), permutes::constant),

    "fill.forget" => Conversion(fill::forget),
    "fill.by-masks" => Conversion(fill::by_masks),
    "fill.by-subtraction" => Conversion(fill::by_subtraction),
    "fill.by-shifts" => Conversion(fill::by_shifts),
    "planes.split" => Conversion(planes::split),
    "planes.split-affine" => Conversion(planes::split_affine),
    "planes.merge" => Conversion(planes::merge),
    "planes.reorder" => Conversion(planes::reorder),
    "planes.reorder-fields" => Conversion(planes::reorder_fields),
    "planes.unpack" => Conversion(planes::unpack),
    "resize.widen" => Conversion(resize::widen),
    "resize.narrow" => Conversion(resize::narrow),
    "resize.pack" => Conversion(resize::pack),
    "spread.by-steps" => Conversion(spread::by_steps),
    "spread.by-lane-from-bytes" => Conversion(spread::by_lane::<8>),
    "spread.by-lane-from-words" => Conversion(spread::by_lane::<32>),
    "spread.by-broadcast" => Conversion(spread::by_broadcast),
    "spread.by-shuffle" => Conversion(spread::by_shuffle::<false>),
    "spread.by-block-shuffle" => Conversion(spread::by_shuffle::<true>),
    "spread.by-multishift" => Conversion(spread::by_multishift),
    "spread.by-deposit" => Conversion(spread::by_deposit),
    "compact.by-steps" => Conversion(compact::by_steps),
    "compact.by-compress" => Conversion(compact::by_compress),
    "mask.sign-bits" => Conversion(masks::sign_bits),
    "mask.weigh" => Conversion(masks::weigh),
    "mask.register" => Conversion(masks::through_mask_register),
    "mask.own-bit" => Conversion(masks::test_own_bit),
    "bytes.by-permutes" => Conversion(permute::convert),

    "move.layers-8" => Move(|moves| gather::by_layers(moves, 8, Gather::Apart)),
    "move.layers-16" => Move(|moves| gather::by_layers(moves, 16, Gather::Apart)),
    "move.layers-32" => Move(|moves| gather::by_layers(moves, 32, Gather::Apart)),
    "move.layers-64" => Move(|moves| gather::by_layers(moves, 64, Gather::Apart)),
    "move.shared-16" => Move(|moves| gather::by_layers(moves, 16, Gather::Shared)),
    "move.broadcast" => Move(|moves| gather::by_layers(moves, 32, Gather::Broadcast)),
    "move.from-top" => Move(|moves| gather::from_the_top(moves, Gather::Apart)),
    "move.broadcast-from-top" => Move(|moves| gather::from_the_top(moves, Gather::Broadcast)),
    "move.multishift" => Move(gather::by_multishift),
    "move.join-16" => Move(|moves| scatter::by_joins(moves, 16)),
    "move.join-32" => Move(|moves| scatter::by_joins(moves, 32)),
    "move.join-64" => Move(|moves| scatter::by_joins(moves, 64)),
    "move.interleave" => Move(fan_out::by_interleaves),
    "move.test" => Move(fan_out::by_tests),
    "move.shuffle-then-swap" => Move(|moves| transpose::in_vectors(moves, Shuffles::Before)),
    "move.swap-then-shuffle" => Move(|moves| transpose::in_vectors(moves, Shuffles::After)),
    "move.swap" => Move(transpose::in_integers),
    "move.by-distance" => Move(integer::by_distance),
    "move.by-distance-reversed" => Move(integer::by_distance_reversed),
    "move.by-deposit" => Move(integer::by_deposit),

    "regroup" => Whole(of!(Job: Bitcast), element::bitcast),
    "regroup.by-lane" => Whole(of!(Job: Bitcast), element::bitcast_by_lane),
    "splat" => Whole(of!(Job: Splat), element::splat),
    "extract" => Whole(of!(Job: Extract(_)), element::extract),
    "extract.at" => Whole(of!(Job: ExtractAt), element::extract_at),
    "insert" => Whole(of!(Job: Insert(_)), element::insert),
    "shuffle.elements" => Whole(of!(Job: Shuffle(_)), shuffle::elements),
    "shuffle.by-distance-in-bytes" => Whole(of!(Job: Shuffle(_)), |cx| shuffle::by_distance_in(cx, 8)),
    "shuffle.by-distance-in-words" => Whole(of!(Job: Shuffle(_)), |cx| shuffle::by_distance_in(cx, 64)),
    "shuffle.by-byte-map" => Whole(of!(Job: Shuffle(_)), shuffle::by_byte_map),
    "shuffle.by-distance" => Whole(of!(Job: Shuffle(_)), shuffle::by_distance),
    "shuffle.by-swaps" => Whole(of!(Job: Shuffle(_)), shuffle::by_swaps),
    "shuffle.by-permutes" => Whole(of!(Job: Shuffle(_)), shuffle::by_permutes),
    "reduce.by-halves" => Whole(of!(Job: Reduce(_)), reduce::by_halves),
    "reduce.any-or-all" => Whole(of!(Job: Reduce(_)), reduce::any_or_all),
    "first-set" => Whole(of!(Job: FirstSet), reduce::first_set),
    "total.lanes" => Whole(of!(Job: Sum(_)), sum::lanes),
    "total.halfwords" => Whole(of!(Job: Sum(_)), sum::signed_halfwords),
    "total.popcount" => Whole(of!(Job: Sum(_)), sum::popcount),
    "total.table" => Whole(of!(Job: Sum(_)), sum::table),
    "total.distances" => Whole(of!(Job: Sum(_)), sum::distances),
    "dot.mixed" => Whole(of!(Job: Sum(_)), sum::mixed_dot),
    "dot.biased" => Whole(of!(Job: Sum(_)), sum::biased_dot),
    "dot.uniform" => Whole(of!(Job: Sum(_)), sum::uniform_dot),
    "dot.in-place" => Whole(of!(Job: Sum(_)), sum::dot_in_place),
    "dot.pairs" => Whole(of!(Job: Sum(_)), sum::pair_dot),
    "dot.widening" => Whole(of!(Job: Sum(_)), sum::widening_dot),
    "dot.byte-pairs" => Whole(of!(Job: Dot(..)), dot::byte_pairs),
    "dot.signed-byte-pairs" => Whole(of!(Job: Dot(..)), dot::signed_byte_pairs),
    "dot.byte-quads" => Whole(of!(Job: Dot(..)), dot::byte_quads),
    "dot.halfword-pairs" => Whole(of!(Job: Dot(..)), dot::halfword_pairs),
    "dot.widening-pairs" => Whole(of!(Job: Dot(..)), dot::widening_pairs),
    "dot.words" => Whole(of!(Job: Sum(_)), |cx| word_dot::sum(cx, Sign::Extended)),
    "dot.words-at-top" => Whole(of!(Job: Sum(_)), |cx| word_dot::sum(cx, Sign::AtTop)),
    "dot.nibble-groups" => Whole(of!(Job: Dot(..)), |cx| word_dot::groups(cx, Grouping::Nibbles, Sign::Extended)),
    "dot.byte-groups" => Whole(of!(Job: Dot(..)), |cx| word_dot::groups(cx, Grouping::Bytes, Sign::Extended)),
    "dot.byte-groups-at-top" => Whole(of!(Job: Dot(..)), |cx| word_dot::groups(cx, Grouping::Bytes, Sign::AtTop)),
};

impl Recipe {
    /// Whether the recipe is worth trying for a task.
    pub(super) fn serves(&self, task: &Task) -> bool {
        let fills_fields = || task.operands[0].shape.width == task.form.layout.stride;
        match (&self.body, &task.job) {
            (Unary(own, _) | Binary(own, _), Job::Lanes(op)) => own == op && fills_fields(),
            (Family(ops, _), &Job::Lanes(op)) => ops(op) && fills_fields(),
            (Test(..), Job::Lanes(Op::Compare(_))) => fills_fields(),
            (Filled(ops, _), &Job::Lanes(op)) => ops(op),
            (Wordwise(jobs, _), job) => jobs(job) && task.is_wordwise(),
            (Conversion(_), Job::Convert(_)) => true,
            (Move(_), _) => Moves::suit(task),
            (Whole(jobs, _), job) => jobs(job),
            _ => false,
        }
    }

    /// The result's words, unless the recipe declines.
    pub(super) fn run<'g>(&self, cx: &TaskContext<'_, 'g>) -> Option<Words<'g>> {
        let packed = || {
            let f = cx.fields()?;
            let operands = (0..cx.task.operands.len()).map(|index| cx.word(index, Fill::Low).by(f.element()));
            Some((f, operands.collect::<Words>()))
        };
        let word = match (&self.body, &cx.task.job) {
            (Unary(_, body), _) => packed().map(|(f, x)| body(f, x[0])),
            (Binary(_, body), _) => packed().map(|(f, x)| body(f, x[0], x[1])),
            (Family(_, body), &Job::Lanes(op)) => packed().and_then(|(f, x)| body(f, op, &x)),
            (&Test(fill, body), &Job::Lanes(Op::Compare(predicate))) => {
                need(cx.accepts(fill))?;
                packed().and_then(|(f, x)| body(f, predicate, x[0], x[1]))
            }
            (Filled(_, body), &Job::Lanes(op)) => body(cx, op),
            (Wordwise(_, body), _) => body(cx),
            (Conversion(body), &Job::Convert(from)) => return body(&Change { cx, from }),
            (Move(body), _) => return body(&Moves::of(cx)),
            (Whole(_, body), _) => return body(cx),
            _ => None,
        };
        Some(vec![word?])
    }
}

impl fmt::Debug for Recipe {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.name)
    }
}

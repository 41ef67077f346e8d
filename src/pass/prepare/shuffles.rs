//! The intrinsics that move lanes, as `shufflevector`.
//!
//! ```text
//! %r = call @llvm.vector.reverse(<4 x i2> %x)  ->  %r = shufflevector %x, poison, <3, 2, 1, 0>
//! ```

use super::lanes::{count, splat, width, with_count};
use crate::llvm::{Builder, Intrinsic, Opcode, Value};

#[derive(Clone, Copy)]
pub enum Shuffle {
    Reverse,
    ByteSwap,
    SpliceLeft,
    SpliceRight,
    Interleave,
    Deinterleave,
    Insert,
    Extract,
    Transpose,
    PartialSum,
}

impl Shuffle {
    pub fn of(intrinsic: Intrinsic) -> Option<Shuffle> {
        use Intrinsic::*;
        Some(match intrinsic {
            Reverse => Shuffle::Reverse,
            Bswap => Shuffle::ByteSwap,
            SpliceLeft => Shuffle::SpliceLeft,
            SpliceRight => Shuffle::SpliceRight,
            Interleave2 | Interleave3 | Interleave4 | Interleave5 | Interleave6 | Interleave7 | Interleave8 => {
                Shuffle::Interleave
            }
            Deinterleave2 | Deinterleave3 | Deinterleave4 | Deinterleave5 | Deinterleave6 | Deinterleave7
            | Deinterleave8 => Shuffle::Deinterleave,
            VectorInsert => Shuffle::Insert,
            VectorExtract => Shuffle::Extract,
            MatrixTranspose => Shuffle::Transpose,
            PartialReduceAdd => Shuffle::PartialSum,
            _ => return None,
        })
    }

    /// Builds the value of a call of this intrinsic.
    pub fn expand<'m>(self, builder: &Builder<'m>, call: Value<'m>) -> Value<'m> {
        let first = call.operand(0);
        let lanes = count(first.ty());
        let immediate = |index| call.operand(index).as_int().expect("an immediate") as u32;
        let pick = |second: Value<'m>, length: u32, source: &dyn Fn(u32) -> u32| {
            builder.shuffle(first, second, (0..length).map(|lane| Some(source(lane))))
        };
        let none = first.ty().poison();
        match self {
            Shuffle::Reverse => pick(none, lanes, &|lane| lanes - 1 - lane),
            Shuffle::ByteSwap => swap_bytes(builder, first),
            Shuffle::SpliceLeft => pick(call.operand(1), lanes, &|lane| lane + immediate(2)),
            Shuffle::SpliceRight => pick(call.operand(1), lanes, &|lane| lanes + lane - immediate(2)),
            Shuffle::Extract => pick(none, count(call.ty()), &|lane| lane + immediate(1)),
            Shuffle::Insert => {
                let (part, start) = (call.operand(1), immediate(2));
                let replaced = start..start + count(part.ty());
                let source = |lane| if replaced.contains(&lane) { lanes + lane - start } else { lane };
                pick(with_count(builder, part, lanes), lanes, &source)
            }
            Shuffle::Transpose => {
                let (rows, columns) = (immediate(1), immediate(2));
                pick(none, lanes, &|lane| lane % columns * rows + lane / columns)
            }
            Shuffle::PartialSum => {
                let terms = call.operand(1);
                let slice = |start: u32| builder.shuffle(terms, terms.ty().poison(), (start..start + lanes).map(Some));
                let starts = (0..count(terms.ty())).step_by(lanes as usize);
                starts.fold(first, |sum, start| builder.binary(Opcode::Add, sum, slice(start)))
            }
            Shuffle::Interleave => interleave(builder, &call.arguments().collect::<Vec<_>>()),
            Shuffle::Deinterleave => {
                let ways = call.ty().member_types().len() as u32;
                (0..ways).fold(call.ty().poison(), |whole, way| {
                    builder.insert_member(whole, pick(none, lanes / ways, &|lane| lane * ways + way), &[way])
                })
            }
        }
    }
}

/// As shifts and masks, which the lane graph composes with the moves beside them.
fn swap_bytes<'m>(builder: &Builder<'m>, vector: Value<'m>) -> Value<'m> {
    let (ty, last) = (vector.ty(), i64::from(width(vector.ty())) - 8);
    let mirrored = |start: i64| {
        let byte = builder.binary(Opcode::And, builder.binary(Opcode::LShr, vector, splat(ty, start)), splat(ty, 0xFF));
        builder.binary(Opcode::Shl, byte, splat(ty, last - start))
    };
    (8..=last).step_by(8).fold(mirrored(0), |swapped, start| builder.binary(Opcode::Or, swapped, mirrored(start)))
}

/// Interleaves the even vectors with the odd ones, so that a power of two takes only two-way interleaves.
fn interleave<'m>(builder: &Builder<'m>, vectors: &[Value<'m>]) -> Value<'m> {
    if let [only] = vectors {
        return *only;
    }
    let every_other = |start: usize| vectors[start..].iter().copied().step_by(2).collect::<Vec<_>>();
    let (even, odd) = (interleave(builder, &every_other(0)), interleave(builder, &every_other(1)));
    let (ways, even_lanes) = (vectors.len() as u32, count(even.ty()));
    let source = |lane: u32| match (lane / ways, lane % ways) {
        (row, way) if way % 2 == 0 => row * ways.div_ceil(2) + way / 2,
        (row, way) => even_lanes + row * (ways / 2) + way / 2,
    };
    let sources = (0..even_lanes + count(odd.ty())).map(|lane| Some(source(lane)));
    builder.shuffle(even, with_count(builder, odd, even_lanes), sources)
}

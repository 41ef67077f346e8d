//! The targets' own instructions, by the names of their intrinsics.
//!
//! This table is written apart from the pass's, so a wrong name or a wrong order of operands there is refuted. What an
//! instruction computes is the circuit's, which tests hold to the evaluator that `diff` holds to the hardware.

use super::value::{Lane, Lanes, Side, any_poison};
use crate::{
    diff::eval::Leaf,
    lane::{
        Op,
        Signedness::{self, Signed, Unsigned},
    },
    recipe::carrier::{Code, Half, Special, WordType},
    verify::circuit::{Bit, Bits, Circuit, resized},
};

/// The result's bits, from the bits of the operands and the width of the first one's lanes.
type Compute = fn(&Circuit, &[Bits], usize) -> Bits;

pub enum Instruction {
    /// With the position of each of its operands among the intrinsic's.
    Special(Special, Vec<usize>),
    Each(Op),
    /// Combines all lanes, each extended to the result's width after this many bits have wrapped.
    Across(Op, Signedness, usize),
    /// Shifts each lane by the second operand, or by that lane of it. A large amount shifts all bits out.
    Shift(Op),
    Other(Compute),
}

impl Instruction {
    /// `operands` has the types of the intrinsic's operands.
    pub fn named(name: &str, operands: &[Leaf]) -> Option<Instruction> {
        match name.split_once('.')? {
            ("x86", name) => x86(name, operands.first()?.width as u32),
            ("aarch64", name) => neon(name.strip_prefix("neon.")?, operands),
            ("wasm", name) => wasm(name, operands.first()?.width as u32),
            ("nvvm", name) => nvvm(name),
            ("amdgcn", name) => amdgcn(name),
            _ => None,
        }
    }

    /// No more is known of poison than that it comes from some operand.
    pub fn apply(&self, circuit: &Circuit, side: Side, operands: &[Lanes], result: Leaf) -> Lanes {
        let words: Vec<Bits> =
            operands.iter().map(|lanes| lanes.iter().flat_map(|lane| lane.bits.clone()).collect()).collect();
        let (element, width) = (operands[0][0].bits.len(), result.width as u32);
        let bits = match *self {
            Instruction::Special(special, ref order) => {
                let x: Vec<&[Bit]> = order.iter().map(|&position| &words[position][..]).collect();
                circuit.encode(
                    &Code::Special(special),
                    &x,
                    WordType { bits: result.lanes as u32 * width, is_vector: result.is_vector },
                )
            }
            Instruction::Each(op) => pairs(&words, element).flat_map(|x| circuit.apply(op, &x)).collect(),
            Instruction::Across(op, reading, wraps_at) => {
                let lanes: Vec<Bits> =
                    words[0].chunks(element).map(|lane| resized(lane, wraps_at as u32, reading)).collect();
                resized(&circuit.reduce(op, &lanes), width, reading)
            }
            Instruction::Shift(op) => {
                let amounts = operands[1].iter().cycle();
                operands[0]
                    .iter()
                    .zip(amounts)
                    .flat_map(|(lane, amount)| shift(circuit, op, lane, &amount.bits))
                    .collect()
            }
            Instruction::Other(compute) => compute(circuit, &words, element),
        };
        let poison = if side == Side::Target {
            any_poison(circuit, operands.iter().flat_map(|lanes| lanes.iter()))
        } else {
            Bit::ZERO
        };
        bits.chunks(result.width).map(|bits| Lane { bits: bits.to_vec(), poison }).collect()
    }
}

fn special(special: Special) -> Instruction {
    Instruction::Special(special, (0..special.arity()).collect())
}

/// A name such as `avx512.pshuf.b.512` is an extension, an instruction and perhaps a register's size.
fn x86(name: &str, element: u32) -> Option<Instruction> {
    let name = [".128", ".256", ".512"].iter().find_map(|size| name.strip_suffix(size)).unwrap_or(name);
    let pack = |to| special(Special::Pack { element, to });
    let (extension, name) = name.split_once('.').unwrap_or(("", name));
    Some(match name {
        _ if extension == "mmx" => return None,
        "pshuf.b" => Instruction::Special(Special::LookupInBlock, vec![1, 0]),
        "permd" | "permps" | "permvar.qi" | "permvar.hi" | "permvar.si" | "permvar.sf" | "permvar.di" => {
            Instruction::Special(Special::Permute { element, tables: 1 }, vec![1, 0])
        }
        "vpermi2var.qi" | "vpermi2var.hi" | "vpermi2var.d" | "vpermi2var.ps" | "vpermi2var.q" => {
            Instruction::Special(Special::Permute { element, tables: 2 }, vec![1, 0, 2])
        }
        "pmultishift.qb" => special(Special::MultiShift),
        "psad.bw" => special(Special::SumDistances),
        "pmadd.ub.sw" | "pmaddubs.w" => special(Special::MultiplyAddBytes),
        "pmadd.wd" | "pmaddw.d" => special(Special::MultiplyAddPairs),
        "pmulhu.w" => special(Special::MultiplyHigh),
        "vpdpbusd" => special(Special::Dot { a: Unsigned, b: Signed }),
        "vpdpbssd" => special(Special::Dot { a: Signed, b: Signed }),
        "vpdpbuud" => special(Special::Dot { a: Unsigned, b: Unsigned }),
        "phadd.w" | "phadd.d" => special(Special::AddNeighbours { element }),
        "packsswb" | "packssdw" => pack(Signed),
        "packuswb" | "packusdw" => pack(Unsigned),
        "pdep.32" | "pdep.64" => special(Special::Deposit),
        "pext.32" | "pext.64" => special(Special::Compress),
        "pavg.b" | "pavg.w" => Instruction::Each(Op::AverageUp),
        "pslli.w" | "pslli.d" | "pslli.q" | "psllv.w" | "psllv.d" | "psllv.q" => Instruction::Shift(Op::Shl),
        "psrli.w" | "psrli.d" | "psrli.q" | "psrlv.w" | "psrlv.d" | "psrlv.q" => Instruction::Shift(Op::LShr),
        "psrai.w" | "psrai.d" | "psrai.q" | "psrav.w" | "psrav.d" | "psrav.q" => Instruction::Shift(Op::AShr),
        "vgf2p8affineqb" => Instruction::Other(affine),
        "pmulh.w" => Instruction::Other(|circuit, x, _| {
            pairs(x, 16).flat_map(|x| circuit.product(&x, [Signed; 2], 32).split_off(16)).collect()
        }),
        "vpdpwssd" => Instruction::Other(|circuit, x, _| {
            let products = circuit.encode(
                &Code::Special(Special::MultiplyAddPairs),
                &[&x[1], &x[2]],
                WordType::vector(x[0].len() as u32),
            );
            x[0].chunks(32).zip(products.chunks(32)).flat_map(|(sum, more)| circuit.add(sum, more)).collect()
        }),
        "psign.b" | "psign.w" | "psign.d" => {
            Instruction::Other(|circuit, x, element| pairs(x, element).flat_map(|x| circuit.times_sign(&x)).collect())
        }
        "pblendvb" => Instruction::Other(|circuit, x, _| {
            pairs(x, 8).zip(x[2].chunks(8)).flat_map(|([no, yes], mask)| circuit.select(mask[7], yes, no)).collect()
        }),
        "pmovmskb" => {
            Instruction::Other(|_, x, _| resized(&x[0].chunks(8).map(|byte| byte[7]).collect::<Bits>(), 32, Unsigned))
        }
        "pternlog.d" | "pternlog.q" => Instruction::Other(|circuit, x, _| {
            let table: Vec<&[Bit]> = x[3][..8].chunks(1).collect();
            (0..x[0].len()).flat_map(|bit| circuit.pick(&[x[2][bit], x[1][bit], x[0][bit]], &table, &[])).collect()
        }),
        _ => return None,
    })
}

fn neon(name: &str, operands: &[Leaf]) -> Option<Instruction> {
    let (element, reading) = (operands.first()?.width, if name.starts_with('s') { Signed } else { Unsigned });
    Some(match name {
        "tbl1" | "tbl2" | "tbl3" | "tbl4" => {
            let tables = operands.len() - 1;
            Instruction::Special(
                Special::LookupJoined { tables: tables as u32 },
                [tables].into_iter().chain(0..tables).collect(),
            )
        }
        "udot" | "sdot" => special(Special::Dot { a: reading, b: reading }),
        "usdot" => special(Special::Dot { a: Unsigned, b: Signed }),
        "uaddlp" | "saddlp" => special(Special::AddPairs { element: element as u32, signedness: reading }),
        "umull" | "smull" => {
            special(Special::MultiplyWide { element: element as u32, signedness: reading, half: Half::Low })
        }
        "addp" => Instruction::Other(|circuit, x, element| {
            x.concat().chunks(2 * element).flat_map(|pair| circuit.add(&pair[..element], &pair[element..])).collect()
        }),
        "umin" | "umax" | "smin" | "smax" => Instruction::Each(Op::all().find(|op| op.name() == name)?),
        "uqadd" => Instruction::Each(Op::UAddSat),
        "uqsub" => Instruction::Each(Op::USubSat),
        "uhadd" => Instruction::Each(Op::AverageDown),
        "urhadd" => Instruction::Each(Op::AverageUp),
        "uabd" => Instruction::Each(Op::Distance),
        "uaddv" | "saddv" => Instruction::Across(Op::Add, reading, element),
        "uaddlv" | "saddlv" => Instruction::Across(Op::Add, reading, 2 * element),
        _ => return None,
    })
}

fn wasm(name: &str, element: u32) -> Option<Instruction> {
    Some(match name {
        "swizzle" => Instruction::Special(Special::LookupJoined { tables: 1 }, vec![1, 0]),
        "dot" => special(Special::MultiplyAddPairs),
        "extadd.pairwise.signed" => special(Special::AddPairs { element, signedness: Signed }),
        "extadd.pairwise.unsigned" => special(Special::AddPairs { element, signedness: Unsigned }),
        "narrow.signed" => special(Special::Pack { element, to: Signed }),
        "narrow.unsigned" => special(Special::Pack { element, to: Unsigned }),
        "avgr.unsigned" => Instruction::Each(Op::AverageUp),
        _ => return None,
    })
}

fn nvvm(name: &str) -> Option<Instruction> {
    let dot = |a, b| Instruction::Special(Special::Dot { a, b }, vec![2, 0, 1]);
    Some(match name {
        "prmt" => special(Special::PermuteByNibbles),
        "idp4a.u.u" => dot(Unsigned, Unsigned),
        "idp4a.u.s" => dot(Unsigned, Signed),
        "idp4a.s.u" => dot(Signed, Unsigned),
        "idp4a.s.s" => dot(Signed, Signed),
        _ => return None,
    })
}

fn amdgcn(name: &str) -> Option<Instruction> {
    Some(match name {
        "perm" => Instruction::Special(Special::PermuteByBytes, vec![1, 0, 2]),
        "udot4" => Instruction::Other(|circuit, x, _| amd_dot(circuit, 8, [Unsigned; 3], x)),
        "udot8" => Instruction::Other(|circuit, x, _| amd_dot(circuit, 4, [Unsigned; 3], x)),
        "sdot4" => Instruction::Other(|circuit, x, _| amd_dot(circuit, 8, [Signed; 3], x)),
        "sdot8" => Instruction::Other(|circuit, x, _| amd_dot(circuit, 4, [Signed; 3], x)),
        "sudot4" => Instruction::Other(|circuit, x, _| amd_mixed_dot(circuit, 8, x)),
        "sudot8" => Instruction::Other(|circuit, x, _| amd_mixed_dot(circuit, 4, x)),
        _ => return None,
    })
}

/// `a, b, sum, clamp`, of which the first three are read these ways. The flags of these intrinsics are constants.
fn amd_dot(circuit: &Circuit, element: usize, [a, b, sum]: [Signedness; 3], x: &[Bits]) -> Bits {
    let clamps = x[3][0] == Bit::ONE;
    let width = if clamps { 34 } else { 32 };
    let products: Vec<Bits> = pairs(x, element).map(|pair| circuit.product(&pair, [a, b], width)).collect();
    let total = circuit.add(&resized(&x[2], width, sum), &circuit.reduce(Op::Add, &products));
    if clamps { circuit.saturated(&total, 32, sum) } else { total }
}

/// Each factor comes after a flag that says whether it is signed.
fn amd_mixed_dot(circuit: &Circuit, element: usize, x: &[Bits]) -> Bits {
    let reading = |flag: usize| if x[flag][0] == Bit::ONE { Signed } else { Unsigned };
    amd_dot(circuit, element, [reading(0), reading(2), Signed], &[1, 3, 4, 5].map(|at| x[at].clone()))
}

/// Each element of the first two words.
fn pairs(words: &[Bits], element: usize) -> impl Iterator<Item = [&[Bit]; 2]> {
    words[0].chunks(element).zip(words[1].chunks(element)).map(|(a, b)| [a, b])
}

fn shift(circuit: &Circuit, op: Op, lane: &Lane, amount: &[Bit]) -> Bits {
    let (low, high) = amount.split_at(lane.width().ilog2() as usize);
    let emptied = vec![if op == Op::AShr { lane.sign() } else { Bit::ZERO }; lane.bits.len()];
    circuit.select(circuit.any(high.iter().copied()), &emptied, &circuit.apply(op, &[&lane.bits, low]))
}

/// Bit `i` of each byte is the parity of its bits that byte `7 - i` of the matrix names, xor bit `i` of the constant.
fn affine(circuit: &Circuit, x: &[Bits], _: usize) -> Bits {
    let bit = |place: usize| {
        let (byte, row) = (&x[0][place / 8 * 8..][..8], &x[1][place / 64 * 64 + 8 * (7 - place % 8)..][..8]);
        circuit.apply(Op::And, &[byte, row]).into_iter().fold(x[2][place % 8], |parity, bit| circuit.xor(parity, bit))
    };
    (0..x[0].len()).map(bit).collect()
}

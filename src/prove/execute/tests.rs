//! Each operation on one lane has the value, the poison and the undefined behaviour that `diff`'s evaluator gives it.
//!
//! Gates fold constants, so constant operands give the result itself.

use inkwell::context::Context;

use super::{
    float::Float,
    integer::Integer,
    value::{Lane, known},
};
use crate::{
    diff::eval::{self, Kind, Lanewise, Layout, Leaf, Notes},
    llvm::{Module, inspect::PoisonFlags, io},
    prove::terms::Terms,
    verify::circuit::{Bit, constant},
};

fn integer(width: usize) -> Leaf {
    Leaf { width, ..Leaf::BYTE }
}

/// `None` for poison or undefined behaviour.
fn expected(name: &str, [from, to]: [Leaf; 2], flags: PoisonFlags, operands: &[u64]) -> Option<u64> {
    let lanes: Vec<eval::Lane> = operands.iter().map(|&bits| eval::Lane::known(bits)).collect();
    let result = Lanewise::named(name, from, to, flags)
        .unwrap()
        .apply_to_lane(&lanes.iter().collect::<Vec<_>>(), &mut Notes::default());
    result.bits().map(|bits| bits.try_into().unwrap())
}

fn value(lane: &Lane) -> Option<u64> {
    (known(&[lane.poison]).unwrap() == 0).then(|| known(&lane.bits).unwrap())
}

#[test]
fn integers_agree_with_the_evaluator_under_each_flag() {
    let none = PoisonFlags::default();
    let (nuw, nsw, exact) =
        (PoisonFlags { nuw: true, ..none }, PoisonFlags { nsw: true, ..none }, PoisonFlags { exact: true, ..none });
    let cases: [(&str, usize, &[PoisonFlags]); 10] = [
        ("add,sub,mul,shl", 4, &[none, nuw, nsw]),
        ("lshr,ashr,udiv,sdiv", 4, &[none, exact]),
        ("urem,srem,clmul,ushl.sat,sshl.sat,ucmp,scmp", 4, &[none]),
        ("or", 4, &[PoisonFlags { disjoint: true, ..none }]),
        ("icmp ult,icmp sge,icmp ne", 1, &[none, PoisonFlags { samesign: true, ..none }]),
        ("uadd.with.overflow,usub.with.overflow,umul.with.overflow", 1, &[none]),
        ("sadd.with.overflow,ssub.with.overflow,smul.with.overflow", 1, &[none]),
        ("trunc", 2, &[none, nuw, nsw]),
        ("zext,sext", 6, &[none]),
        ("abs,ctlz,cttz", 4, &[none]),
    ];
    let circuit = &Terms::new(Vec::new()).circuit;
    for (names, width, flags) in cases {
        for (name, &flags) in names.split(',').flat_map(|name| flags.iter().map(move |flags| (name, flags))) {
            let second_width = if names.starts_with("abs") { 1 } else { 4 };
            for (a, b) in (0..16).flat_map(|a| (0..1 << second_width).map(move |b| (a, b))) {
                let lanes = [&Lane::defined(constant(a, 4)), &Lane::defined(constant(b, second_width))];
                let operation = Integer::named(name).unwrap();
                let actual = operation
                    .apply(circuit, &lanes, width as u32, flags)
                    .spoiled(circuit, operation.traps(circuit, &lanes));
                assert_eq!(
                    value(&actual),
                    expected(name, [integer(4), integer(width)], flags, &[a, b]),
                    "{name} {flags:?} {a} {b}"
                );
            }
        }
    }
}

#[test]
fn compares_and_conversions_of_floats_agree_with_the_evaluator() {
    let context = Context::create();
    let owner = io::parse(&context, b"declare void @f(half, bfloat, float, double)", "formats").unwrap();
    let (module, terms, flags) = (Module::from(&owner), Terms::new(Vec::new()), PoisonFlags::default());
    let sizes = [
        0.0,
        1e-40,
        0.5,
        1.0,
        1.5,
        7.0,
        7.9,
        8.0,
        8.9,
        9.0,
        15.9,
        16.0,
        65504.0,
        2e9,
        2147483648.0,
        4.3e9,
        1e19,
        2e19,
        f64::INFINITY,
        f64::NAN,
    ];
    for parameter in module.functions().next().unwrap().parameters() {
        let from = Layout::of(module).leaf(parameter.ty()).unwrap();
        let Kind::Float(format) = from.kind else { unreachable!("all are floats") };
        let values: Vec<u64> = sizes.iter().flat_map(|&size| [size, -size]).map(|value| format.encode(value)).collect();
        let check = |name: &str, to: Leaf, operands: &[u64]| {
            let lanes: Vec<Lane> =
                operands.iter().map(|&bits| Lane::defined(constant(bits, from.width as u32))).collect();
            let actual = Float::named(name, from, to, false).unwrap().apply(
                &terms,
                &lanes.iter().collect::<Vec<_>>(),
                to.width as u32,
                flags,
            );
            assert!(actual.poison == Bit::ZERO || !name.ends_with(".sat"));
            assert_eq!(
                value(&actual),
                expected(name, [from, to], flags, operands),
                "{name} {format:?} {operands:x?} to i{}",
                to.width
            );
        };
        for &a in &values {
            for name in ["fptosi", "fptoui", "fptosi.sat", "fptoui.sat"] {
                [1, 4, 7, 32, 64].into_iter().for_each(|width| check(name, integer(width), &[a]));
            }
            for name in ["fcmp oeq", "fcmp olt", "fcmp oge", "fcmp one", "fcmp uno", "fcmp ugt", "fcmp ule"] {
                values.iter().for_each(|&b| check(name, integer(1), &[a, b]));
            }
        }
    }
}

//! Every style computes what its region does. `diff` sees only the style that wins a trial, so the others are run here,
//! by the same evaluator.

use inkwell::context::Context;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::{drafts::Drafts, regions, style::Style};
use crate::{
    diff::eval::{MOST_WORK, Memory, Notes, Object, Program},
    llvm::{Function, Module, io, machine::Machine},
    pass::Catalogs,
};

/// The bytes of each buffer, which hold any of the vectors.
const BYTES: usize = 16;

/// Each operation as its name, its result's type and its instruction.
fn operations(lanes: u32, width: u32) -> Vec<(&'static str, String, String)> {
    let [vector, mask, bytes] = [width, 1, 8].map(|width| format!("<{lanes} x i{width}>"));
    let (lane, mut all) = (format!("i{width}"), Vec::new());
    let mut add = |names: &'static str, result: &str, instruction: String| {
        all.extend(names.split(' ').map(|name| (name, result.to_owned(), instruction.replace("NAME", name))));
    };
    let call =
        |arguments: &str| format!("call {vector} @llvm.NAME({})", arguments.replace('%', &format!("{vector} %")));
    add("and or xor add sub mul udiv sdiv urem srem shl lshr ashr", &vector, format!("NAME {vector} %a, %b"));
    add("umin umax smin smax uadd.sat sadd.sat usub.sat ssub.sat ushl.sat sshl.sat", &vector, call("%a, %b"));
    add("ctpop bitreverse", &vector, call("%a"));
    add("abs ctlz cttz", &vector, call("%a, i1 false"));
    add("fshl fshr", &vector, call("%a, %b, %c"));
    add("eq ne ult ule ugt uge slt sle sgt sge", &mask, format!("icmp NAME {vector} %a, %b"));
    add("and or xor add mul umin umax smin smax", &lane, format!("call {lane} @llvm.vector.reduce.NAME({vector} %a)"));
    add("zext sext", &bytes, format!("NAME {vector} %a to {bytes}"));
    add("trunc", &vector, format!("NAME {bytes} %bytes to {vector}"));
    add("select", &vector, format!("NAME {mask} %mask, {vector} %a, {vector} %b"));
    add("extractelement", &lane, format!("NAME {vector} %a, i32 {}", lanes / 2));
    add("insertelement", &vector, format!("NAME {vector} %a, {lane} 1, i32 {}", lanes / 2));
    all
}

fn source(lanes: u32, width: u32, result: &str, instruction: &str) -> String {
    let vector = |width| format!("<{lanes} x i{width}>");
    let operands = [
        ("a", vector(width), "pa"),
        ("b", vector(width), "pb"),
        ("c", vector(width), "pc"),
        ("bytes", vector(8), "pa"),
        ("mask", vector(1), "pc"),
    ];
    let names: Vec<&str> = instruction.split(|letter: char| letter != '%' && !letter.is_alphabetic()).collect();
    let used = operands.iter().filter(|(name, ..)| names.contains(&&*format!("%{name}")));
    let loads: String = used.map(|(name, ty, from)| format!("%{name} = load {ty}, ptr %{from}, align 1\n")).collect();
    format!(
        "define void @f(ptr noalias %out, ptr %pa, ptr %pb, ptr %pc) {{
           {loads} %r = {instruction} \n store {result} %r, ptr %out, align 1 \n ret void }}"
    )
}

/// Three operands with random padding, for which an operation is defined in every lane.
fn operands(name: &str, lanes: u32, width: u32, is_big_endian: bool, random: &mut impl Rng) -> [Vec<u8>; 3] {
    let (mut all, ones): ([u128; 3], _) = (random.random(), (1 << width) - 1);
    for shift in (0..lanes).map(|lane| lane * width) {
        let [a, b] = loop {
            let [a, b]: [u128; 2] = [(); 2].map(|()| random.random_range(0..=ones));
            let is_defined = match name {
                "udiv" | "urem" => b != 0,
                "sdiv" | "srem" => b != 0 && (a, b) != (ones / 2 + 1, ones),
                "shl" | "lshr" | "ashr" | "ushl.sat" | "sshl.sat" => b < width.into(),
                _ => true,
            };
            if is_defined {
                break [a, b];
            }
        };
        for (vector, lane) in all.iter_mut().zip([a, b]) {
            *vector = *vector & !(ones << shift) | lane << shift;
        }
    }
    all.map(|vector| {
        let mut bytes = vector.to_le_bytes().to_vec();
        if is_big_endian {
            bytes[..(lanes * width).div_ceil(8) as usize].reverse();
        }
        bytes
    })
}

/// What a function stores for each input.
fn outputs(function: Function, inputs: &[[Vec<u8>; 3]]) -> Vec<Object> {
    let program = Program::new(function).unwrap();
    let run = |input: &[Vec<u8>; 3]| {
        let mut memory: Memory = program.memory.clone();
        let (out, zeros) = (memory.objects.len(), vec![0; BYTES]);
        let buffers = [&zeros].into_iter().chain(input);
        let pointers = buffers.map(|bytes| [memory.add(Object::holding(bytes, 1)).unwrap()].into()).collect();
        program.run(pointers, &mut memory, &mut Notes::default(), MOST_WORK).unwrap_or_else(|stop| panic!("{stop}"));
        Object::clone(&memory.objects[out])
    };
    inputs.iter().map(run).collect()
}

/// Checks every operation in every style that is tried on `styled_as`, as it is written for `triple`.
fn check(triple: &str, styled_as: &str, shapes: &[(u32, u32)]) {
    let (context, mut random) = (Context::create(), ChaCha8Rng::seed_from_u64(1));
    let parse = |text: &str, triple: &str| {
        let machine = Machine { triple: Some(triple.into()), ..Machine::default() };
        io::parse_for(&context, text.as_bytes(), "test", &machine).unwrap()
    };
    let [target, styled_as] = [triple, styled_as].map(|triple| {
        let empty = parse("define void @f() { ret void }", triple);
        Catalogs::default().of(Module::from(&empty).functions().next().unwrap()).target
    });
    let styles: Vec<Style> = [false, true].map(Style::plain).into_iter().chain(Style::others(styled_as)).collect();
    for &(lanes, width) in shapes {
        for (name, result, instruction) in operations(lanes, width) {
            let text = source(lanes, width, &result, &instruction);
            let original = parse(&text, triple);
            let is_big_endian = Module::from(&original).is_big_endian();
            let inputs = [(); 4].map(|()| operands(name, lanes, width, is_big_endian, &mut random));
            let expected = outputs(Module::from(&original).functions().next().unwrap(), &inputs);
            for &style in &styles {
                let copy = original.clone();
                let function = Module::from(&copy).functions().next().unwrap();
                let regions = regions::find(function, target);
                let mut drafts = Drafts::new(function, &regions, target);
                (0..regions.all.len()).for_each(|number| drafts.keep(number, drafts.write(number, style)));
                // Masks that are only loaded to steer ordinary lanes are no region.
                assert!(drafts.commit().is_some() || width == 1, "{text}");
                assert!(function.is_valid(), "{style:?} on {text}");
                for (expected, actual) in expected.iter().zip(outputs(function, &inputs)) {
                    let agrees = |at: usize| {
                        ((expected.bytes[at] ^ actual.bytes[at]) | !actual.known[at]) & expected.known[at] == 0
                    };
                    assert!((0..BYTES).all(agrees), "{style:?} on {text} is\n{}", copy.print_to_string().to_string());
                }
            }
        }
    }
}

#[test]
fn the_styles_for_bytewise_targets_are_right() {
    check("riscv64-linux-gnu", "riscv64-linux-gnu", &[(13, 1), (5, 2), (9, 3), (3, 4), (5, 5), (6, 6), (10, 7)]);
}

#[test]
fn the_styles_for_vector_targets_are_right() {
    check("x86_64-linux-gnu", "x86_64-linux-gnu", &[(3, 2), (11, 3), (4, 4), (13, 5), (1, 6), (2, 7)]);
    check("aarch64-linux-gnu", "aarch64-linux-gnu", &[(3, 3), (7, 6)]);
}

#[test]
fn the_styles_are_right_on_big_endian_targets() {
    check("aarch64_be-linux-gnu", "aarch64_be-linux-gnu", &[(11, 1), (7, 5)]);
    check("aarch64_be-linux-gnu", "riscv64-linux-gnu", &[(9, 3)]);
}

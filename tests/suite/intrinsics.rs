//! Conversions and intrinsics on narrow vectors that are rewritten before the core sees them.

use crate::{
    kernel::{BOTH_BYTE_ORDERS, Kernel, Layout, Machine, program, random_rows},
    support::narrow_lines,
};

const HOST: Machine = Machine::X86("x86-64-v3");
const LANES: usize = 16;

/// Checks bodies that compute `%r`, of type `[i8]`, from `%a` and `%b`, of type `[iW]`, on all pairs of inputs.
///
/// `[T]` is a vector of `T` and `«T C»` a splat. Read as scalars, the same body is the reference, through stock LLVM.
fn check_lane_wise(bodies: &[(u32, String)]) {
    let kernel = |lanes: Option<usize>, (width, body): &(u32, String)| {
        let count = lanes.unwrap_or(1);
        let text = format!(
            "%x = load [i8], ptr %in, align 1
             %at = getelementptr i8, ptr %in, i64 {count}
             %y = load [i8], ptr %at, align 1
             %a = trunc [i8] %x to [iW]
             %b = trunc [i8] %y to [iW]
             {body}
             store [i8] %r, ptr %out, align 1"
        );
        let (open, close, splat, end) = match lanes {
            Some(lanes) => (format!("<{lanes} x "), ">", "splat (", ")"),
            None => (String::new(), "", "", ""),
        };
        let mut body = text.replace("iW", &format!("i{width}")).replace('[', &open).replace(']', close);
        // A scalar constant drops the type that a splat repeats.
        while let Some((before, rest)) = body.split_once('«') {
            let (constant, after) = rest.split_once('»').unwrap();
            let value = if lanes.is_some() { constant } else { constant.split_once(' ').unwrap().1 };
            body = format!("{before}{splat}{value}{end}{after}");
        }
        let pairs: Vec<(u8, u8)> =
            (0..(1_u32 << (2 * width)).max(256)).map(|n| (n as u8, (n >> width) as u8)).collect();
        let row = |pairs: &[(u8, u8)]| pairs.iter().map(|pair| pair.0).chain(pairs.iter().map(|pair| pair.1)).collect();
        Kernel { body, rows: pairs.chunks(count).map(row).collect(), output_size: count }
    };
    let scalars: Vec<Kernel> = bodies.iter().map(|body| kernel(None, body)).collect();
    let vectors: Vec<Kernel> = bodies.iter().map(|body| kernel(Some(LANES), body)).collect();
    let regroup = |rows: Vec<Vec<u8>>| rows.chunks(LANES).map(<[_]>::concat).collect();
    let expected: Vec<_> = HOST.outputs(&program("", &scalars), &scalars).into_iter().map(regroup).collect();
    assert_eq!(narrow_lines(&HOST.check("", &[], &vectors, &expected)), [""; 0]);
}

/// Each body for each width, with `S` as `s` and as `u`.
fn signed_and_unsigned(widths: &[u32], bodies: &[String]) -> Vec<(u32, String)> {
    let signs = bodies.iter().flat_map(|body| ["s", "u"].map(|sign| body.replace('S', sign)));
    signs.flat_map(|body| widths.iter().map(move |&width| (width, body.clone()))).collect()
}

#[test]
fn overflow_checks_and_three_way_compares_are_right_for_all_inputs() {
    let checked = ["add", "sub", "mul"].map(|operation| {
        format!(
            "%pair = call {{[iW], [i1]}} @llvm.S{operation}.with.overflow([iW] %a, [iW] %b)
             %value = extractvalue {{[iW], [i1]}} %pair, 0
             %flag = extractvalue {{[iW], [i1]}} %pair, 1
             %low = zext [iW] %value to [i8]
             %top = select [i1] %flag, [i8] «i8 -128», [i8] «i8 0»
             %r = or [i8] %low, %top"
        )
    });
    let orders = [
        "%r = call [i8] @llvm.Scmp([iW] %a, [iW] %b)",
        "%order = call [i2] @llvm.Scmp([iW] %a, [iW] %b) \n %r = sext [i2] %order to [i8]",
        "%order = call [i3] @llvm.Scmp([i8] %x, [i8] %y) \n %r = sext [i3] %order to [i8]",
    ];
    check_lane_wise(&signed_and_unsigned(&[1, 2, 4, 5], &[checked, orders.map(String::from)].concat()));
}

#[test]
fn fixed_point_is_right_for_all_inputs() {
    let body = |operation: &str, scale: u32| {
        format!(
            "%zero = icmp eq [iW] %b, «iW 0»
             %divisor = select [i1] %zero, [iW] «iW 1», [iW] %b
             %value = call [iW] @llvm.S{operation}([iW] %a, [iW] %divisor, i32 {scale})
             %r = zext [iW] %value to [i8]"
        )
    };
    let mut bodies = Vec::new();
    for (width, scale) in [(2, 1), (4, 0), (4, 3), (7, 2), (7, 6)] {
        let operations = ["mul.fix", "mul.fix.sat", "div.fix.sat"].map(|operation| body(operation, scale));
        bodies.extend(signed_and_unsigned(&[width], &operations));
    }
    // A quotient that does not fit is undefined, so this one divides by at least one and a half.
    let halved = "%divisor = or [iW] %b, «iW 3» \n %positive = and [iW] %divisor, «iW 7»
                  %value = call [iW] @llvm.Sdiv.fix([iW] %a, [iW] %positive, i32 1) \n %r = zext [iW] %value to [i8]";
    bodies.extend(signed_and_unsigned(&[4, 6], &[halved.into()]));
    bodies.push((4, "%value = call [iW] @llvm.clmul([iW] %a, [iW] %b) \n %r = zext [iW] %value to [i8]".into()));
    check_lane_wise(&bodies);
}

#[test]
fn conversions_to_and_from_floats_pointers_and_very_wide_lanes_are_right() {
    let bodies = [
        "%real = Sitofp [iW] %a to [float] \n %r = fptosi [float] %real to [i8]",
        "%real = Sitofp [iW] %a to [half] \n %back = fptoSi [half] %real to [iW] \n %r = zext [iW] %back to [i8]",
        "%real = Sitofp [iW] %a to [double] \n %part = fmul [double] %real, «double 0.75»
         %back = fptoSi [double] %part to [iW] \n %r = zext [iW] %back to [i8]",
        // The quotients include both infinities and NaN.
        "%top = sitofp [i8] %x to [float] \n %bottom = sitofp [iW] %b to [float] \n %real = fdiv [float] %top, %bottom
         %back = call [iW] @llvm.fptoSi.sat([float] %real) \n %r = zext [iW] %back to [i8]",
        "%wide = sext [iW] %a to [i128] \n %high = lshr [i128] %wide, «i128 125»
         %back = trunc [i128] %high to [iW] \n %r = zext [iW] %back to [i8]",
        "%base = inttoptr [iW] %a to [ptr] \n %address = getelementptr i16, [ptr] %base, [iW] %b
         %r = ptrtoint [ptr] %address to [i8]",
        "%address = inttoptr [i8] %x to [ptr] \n %low = ptrtoint [ptr] %address to [iW] \n %r = zext [iW] %low to [i8]",
    ];
    let mut bodies = signed_and_unsigned(&[2, 3, 4, 7], &bodies.map(String::from));
    bodies.sort();
    bodies.dedup();
    check_lane_wise(&bodies);
}

/// Checks bodies that compute `%r` from the 12-lane vectors `%a` and `%b`, whose lanes are numbered 0 to 23.
fn check_moves(moves: &[(&str, &[usize])]) {
    for machine in BOTH_BYTE_ORDERS {
        let (mut kernels, mut expected) = (Vec::new(), Vec::new());
        for (width, &(body, sources)) in [1, 3, 4].into_iter().flat_map(|width| moves.iter().map(move |it| (width, it)))
        {
            let (from, to) = (Layout { lanes: 12, width, machine }, Layout { lanes: sources.len(), width, machine });
            let body = format!(
                "%a = load T, ptr %in, align 1
                 %at = getelementptr i8, ptr %in, i64 8
                 %b = load T, ptr %at, align 1
                 {body}
                 store {to} %r, ptr %out, align 1"
            );
            let body = body.replace('T', "<12 x iW>").replace("iW", &format!("i{width}"));
            let rows = random_rows(12, 16);
            let moved = |row: &Vec<u8>| {
                let lanes = [from.read(row), from.read(&row[8..])].concat();
                to.write(&sources.iter().map(|&source| lanes[source]).collect::<Vec<_>>())
            };
            expected.push(rows.iter().map(moved).collect());
            kernels.push(Kernel { body, rows, output_size: to.size() });
        }
        assert_eq!(narrow_lines(&machine.check("", &[], &kernels, &expected)), [""; 0]);
    }
}

#[test]
fn intrinsics_that_move_lanes_are_right() {
    const EVERY_THIRD: &str = "<12 x i1> <i1 0, i1 0, i1 1, i1 0, i1 0, i1 1, i1 0, i1 0, i1 1, i1 0, i1 0, i1 1>";
    check_moves(&[
        ("%r = call T @llvm.vector.reverse(T %a)", &[11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0]),
        ("%r = call T @llvm.vector.splice.left(T %a, T %b, i32 3)", &[3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14]),
        ("%r = call T @llvm.vector.splice.right(T %a, T %b, i32 2)", &[10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21]),
        ("%r = call T @llvm.matrix.transpose(T %a, i32 3, i32 4)", &[0, 3, 6, 9, 1, 4, 7, 10, 2, 5, 8, 11]),
        (
            "%part = call <3 x iW> @llvm.vector.extract(T %b, i64 6)
             %r = call T @llvm.vector.insert(T %a, <3 x iW> %part, i64 3)",
            &[0, 1, 2, 18, 19, 20, 6, 7, 8, 9, 10, 11],
        ),
        (
            "%both = call <24 x iW> @llvm.vector.interleave2(T %a, T %b)
             %r = call <8 x iW> @llvm.vector.extract(<24 x iW> %both, i64 8)",
            &[4, 16, 5, 17, 6, 18, 7, 19],
        ),
        (
            "%ways = call {<4 x iW>, <4 x iW>, <4 x iW>} @llvm.vector.deinterleave3(T %a)
             %first = extractvalue {<4 x iW>, <4 x iW>, <4 x iW>} %ways, 0
             %last = extractvalue {<4 x iW>, <4 x iW>, <4 x iW>} %ways, 2
             %other = call <4 x iW> @llvm.vector.extract(T %b, i64 0)
             %r = call T @llvm.vector.interleave3(<4 x iW> %last, <4 x iW> %other, <4 x iW> %first)",
            &[2, 12, 0, 5, 13, 3, 8, 14, 6, 11, 15, 9],
        ),
        (
            "%padded = call <24 x iW> @llvm.vector.insert(<24 x iW> zeroinitializer, T %b, i64 12)
             %r = call T @llvm.vector.partial.reduce.add(T zeroinitializer, <24 x iW> %padded)",
            &[12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23],
        ),
        (
            &format!("%r = call T @llvm.experimental.vector.compress(T %a, {EVERY_THIRD}, T %b)"),
            &[2, 5, 8, 11, 16, 17, 18, 19, 20, 21, 22, 23],
        ),
        (
            &format!(
                "%same = call T @llvm.vp.or(T %a, T %a, <12 x i1> splat (i1 1), i32 12)
                 %r = call T @llvm.vp.merge({EVERY_THIRD}, T %same, T %b, i32 9)"
            ),
            &[12, 13, 2, 15, 16, 5, 18, 19, 8, 21, 22, 23],
        ),
    ]);
}

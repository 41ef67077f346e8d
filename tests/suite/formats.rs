//! Packed formats: every width in both bit orders, transposes and compression give the right bits, in few instructions.

use std::process::Command;

use crate::{
    assembly::{BackEnd, instructions},
    cases::case,
    diff::diff,
    kernel::{BOTH_BYTE_ORDERS, Kernel, Layout, Machine, random_rows},
    support::{assert_contains, clang, lower, project, succeed},
};

const AVX2: BackEnd = BackEnd::new("x86_64-linux-gnu").cpu("x86-64-v3");

/// Fields that follow one another from the low bit of the first byte, or from its high bit, on any machine.
#[derive(Clone, Copy)]
struct Stream {
    lanes: usize,
    width: usize,
    is_high_first: bool,
}

impl Stream {
    fn element(self) -> usize {
        self.width.next_power_of_two().max(8)
    }

    /// The types of its bytes, its fields and its elements.
    fn types(self) -> [String; 3] {
        let Stream { lanes, width, .. } = self;
        [(lanes * width / 8, 8), (lanes, width), (lanes, self.element())]
            .map(|(count, bits)| format!("<{count} x i{bits}>"))
    }

    /// `%{to}` as a bitcast of `%{from}`, between reversals where the machine's order is not the stream's.
    fn cast(self, machine: Machine, [from, to]: [&str; 2], [before, after]: [&str; 2]) -> String {
        if self.is_high_first == machine.is_big_endian() {
            return format!("%{to} = bitcast {before} %{from} to {after}\n");
        }
        format!(
            "%{to}.0 = call {before} @llvm.vector.reverse({before} %{from})
             %{to}.1 = bitcast {before} %{to}.0 to {after}
             %{to} = call {after} @llvm.vector.reverse({after} %{to}.1)\n"
        )
    }

    fn unpacking(self, machine: Machine, extension: &str) -> String {
        let [bytes, fields, elements] = self.types();
        let cast = self.cast(machine, ["bytes", "x"], [&bytes, &fields]);
        format!(
            "%bytes = load {bytes}, ptr %in, align 1 \n {cast} %r = {extension} {fields} %x to {elements}
             store {elements} %r, ptr %out, align 1"
        )
    }

    fn packing(self, machine: Machine) -> String {
        let [bytes, fields, elements] = self.types();
        let cast = self.cast(machine, ["x", "r"], [&fields, &bytes]);
        format!(
            "%all = load {elements}, ptr %in, align 1 \n %x = trunc {elements} %all to {fields} \n {cast}
             store {bytes} %r, ptr %out, align 1"
        )
    }

    /// The byte that holds one bit of a field, and the mask of that bit.
    fn locate(self, lane: usize, bit: usize) -> (usize, u8) {
        let at = lane * self.width + if self.is_high_first { self.width - 1 - bit } else { bit };
        (at / 8, if self.is_high_first { 0x80 >> (at % 8) } else { 1 << (at % 8) })
    }

    /// The same for a bit of an element.
    fn in_element(self, machine: Machine, lane: usize, bit: usize) -> (usize, u8) {
        Layout { lanes: self.lanes, width: self.element(), machine }.locate(lane, bit)
    }
}

/// `size` bytes in which the first bit of each pair is a copy of the second in `row`.
fn copied(row: &[u8], size: usize, pairs: impl Iterator<Item = [(usize, u8); 2]>) -> Vec<u8> {
    let mut bytes = vec![0; size];
    pairs.filter(|[_, (byte, mask)]| row[*byte] & mask != 0).for_each(|[(byte, mask), _]| bytes[byte] |= mask);
    bytes
}

#[test]
fn every_width_is_unpacked_and_packed_in_both_bit_orders() {
    let rows = random_rows(6, 64);
    for machine in BOTH_BYTE_ORDERS {
        let (mut kernels, mut expected) = (Vec::new(), Vec::new());
        for (width, is_high_first) in
            (1..32).filter(|&width| width % 8 != 0 || width == 24).flat_map(|width| [(width, false), (width, true)])
        {
            let stream = Stream { lanes: if width < 8 { 32 } else { 16 }, width, is_high_first };
            let bits = |count: usize| (0..stream.lanes).flat_map(move |lane| (0..count).map(move |bit| (lane, bit)));
            let mut add = |body: String, size: usize, pairs: Vec<[(usize, u8); 2]>| {
                // The byte after the last must stay as it is.
                let output =
                    |row: &Vec<u8>| [copied(row, size, pairs.iter().copied()), vec![crate::kernel::UNTOUCHED]].concat();
                expected.push(rows.iter().map(output).collect());
                kernels.push(Kernel { body, rows: rows.clone(), output_size: size + 1 });
            };

            let is_signed = is_high_first == (width % 2 == 0);
            let unpacked = bits(if is_signed { stream.element() } else { width })
                .map(|(lane, bit)| [stream.in_element(machine, lane, bit), stream.locate(lane, bit.min(width - 1))]);
            let body = stream.unpacking(machine, if is_signed { "sext" } else { "zext" });
            add(body, stream.lanes * stream.element() / 8, unpacked.collect());

            let packed =
                bits(width).map(|(lane, bit)| [stream.locate(lane, bit), stream.in_element(machine, lane, bit)]);
            add(stream.packing(machine), stream.lanes * width / 8, packed.collect());
        }
        machine.check("", &[], &kernels, &expected);
    }
}

/// The instructions of `@f` that do its work, which leaves out the loads of constants and the return.
fn work(assembly: &str) -> Vec<&str> {
    let loads_constant = |line: &str| line.contains(".LCPI") && (line.contains("mov") || line.contains("broadcast"));
    let is_work = |line: &&str| !(loads_constant(line) || line.starts_with("ret") || line.starts_with("vzeroupper"));
    instructions(assembly).into_iter().filter(is_work).collect()
}

#[test]
fn one_vector_of_any_format_takes_a_few_instructions() {
    let machine = Machine::X86("x86-64-v3");
    for (lanes, width, to_unpack, to_pack) in
        [(32, 5, 10, 11), (32, 6, 10, 8), (16, 10, 6, 9), (16, 12, 6, 7), (16, 15, 9, 12), (8, 20, 6, 10)]
    {
        for stream in [false, true].map(|is_high_first| Stream { lanes, width, is_high_first }) {
            for (body, most) in [(stream.unpacking(machine, "zext"), to_unpack), (stream.packing(machine), to_pack)] {
                let ir = format!("define void @f(ptr noalias %in, ptr noalias %out) {{\n{body}\nret void\n}}");
                let assembly = AVX2.assembly(&AVX2.lower(&ir));
                assert!(work(&assembly).len() <= most, "more than {most} instructions for\n{ir}\n{assembly}");
            }
        }
    }
}

#[test]
fn the_cases_of_bit_moves_take_a_few_instructions() {
    let mut compile = clang();
    compile
        .args(["-O2", "-S", "-o-", "--target=x86_64-linux-gnu", "-march=x86-64-v3"])
        .arg(project("tests/cases/one_field.c"));
    let lowered = |name: &str| AVX2.assembly(&AVX2.lower(&case(name)));
    for (assembly, most) in
        [(lowered("compress_bits"), 3), (lowered("transpose_bits_16x16"), 23), (succeed(&mut compile, ""), 3)]
    {
        assert!(work(&assembly).len() <= most, "more than {most} instructions in\n{assembly}");
    }
}

#[test]
fn a_matrix_of_bits_is_transposed() {
    let rows = random_rows(8, 32);
    for machine in BOTH_BYTE_ORDERS {
        let bits = Layout { lanes: 256, width: 1, machine };
        let transposed = |row: &Vec<u8>| {
            let lanes = bits.read(row);
            bits.write(&(0..256).map(|lane| lanes[lane % 16 * 16 + lane / 16]).collect::<Vec<_>>())
        };
        let body = "call void @f(ptr %out, ptr %in, ptr %in, ptr %in)".into();
        let kernel = Kernel { body, rows: rows.clone(), output_size: 32 };
        machine.check(&case("transpose_bits_16x16"), &[], &[kernel], &[rows.iter().map(transposed).collect()]);
    }
}

#[test]
fn compress_moves_the_chosen_lanes_to_the_start_and_keeps_the_rest_of_its_third_operand() {
    let rows = random_rows(12, 96);
    for machine in BOTH_BYTE_ORDERS.into_iter().chain([Machine::X86("x86-64")]) {
        let (mut kernels, mut expected) = (Vec::new(), Vec::new());
        for (lanes, width) in [(64, 1), (13, 1), (200, 1), (32, 4), (30, 5)] {
            let [data, mask] = [width, 1].map(|width| Layout { lanes, width, machine });
            let body = format!(
                "%second = getelementptr i8, ptr %in, i64 32 \n %third = getelementptr i8, ptr %in, i64 64
                 %x = load {data}, ptr %in, align 1 \n %on = load {mask}, ptr %second, align 1
                 %rest = load {data}, ptr %third, align 1
                 %r = call {data} @llvm.experimental.vector.compress({data} %x, {mask} %on, {data} %rest)
                 store {data} %r, ptr %out, align 1"
            );
            let compressed = |row: &Vec<u8>| {
                let chosen = data.read(row).into_iter().zip(mask.read(&row[32..])).filter(|&(_, on)| on == 1);
                let mut result = data.read(&row[64..]);
                result.iter_mut().zip(chosen).for_each(|(lane, (value, _))| *lane = value);
                data.write(&result)
            };
            expected.push(rows.iter().map(compressed).collect());
            kernels.push(Kernel { body, rows: rows.clone(), output_size: data.size() });
        }
        machine.check("", &[], &kernels, &expected);
    }
}

#[test]
fn a_mask_that_fits_a_mask_register_is_compressed_as_bits() {
    let ir = "define <2 x i1> @f(<2 x i7> %x) {
              %bytes = sext <2 x i7> %x to <2 x i8>
              %on = icmp sgt <2 x i8> %bytes, <i8 -35, i8 53>
              %r = call <2 x i1> @llvm.experimental.vector.compress(<2 x i1> %on, <2 x i1> %on, <2 x i1> zeroinitializer)
              ret <2 x i1> %r
            }";
    let lowered = BackEnd::new("x86_64-linux-gnu").cpu("x86-64-v4").lower(ir);
    assert!(lowered.contains("pext") && !lowered.contains("call <2 x i1>"), "{lowered}");
    assert_contains(&diff(ir, &["--strict", "--cpu", "native"], 0), &["1 function agrees"]);
}

#[test]
fn operands_of_three_to_seven_bytes_are_spread_over_long_lanes() {
    let function = |(lanes, width): (u32, u32)| {
        let picks: Vec<String> = (0..16).map(|lane| format!("i32 {}", (lane * lane + 5 * lane / 2) % lanes)).collect();
        let (bits, packed, picks) = (lanes * width, format!("<{lanes} x i{width}>"), picks.join(", "));
        format!(
            "define <16 x i64> @picked{lanes}x{width}(i{bits} %word) {{
              %x = bitcast i{bits} %word to {packed}
              %picked = shufflevector {packed} %x, {packed} poison, <16 x i32> <{picks}>
              %wide = zext <16 x i{width}> %picked to <16 x i64>
              %r = shl <16 x i64> %wide, splat (i64 3)
              ret <16 x i64> %r
            }}
            define <{lanes} x i64> @extended{lanes}x{width}({packed} %x) {{
              %r = zext {packed} %x to <{lanes} x i64>
              ret <{lanes} x i64> %r
            }}\n"
        )
    };
    let ir: String = [(6, 4), (3, 7), (10, 4), (7, 7), (8, 6)].map(function).concat();
    for target in [&["--cpu", "native"][..], &["--target", "aarch64"]] {
        assert_contains(&diff(&ir, &[target, &["--strict", "--no-stock"]].concat(), 0), &["10 functions agree"]);
    }
}

#[test]
fn internal_functions_return_wide_lanes_of_any_count() {
    let function = |(number, ty): (usize, &str)| {
        format!(
            "define internal {ty} @inner{number}({ty} %x) noinline {{ ret {ty} %x }}
            define {ty} @outer{number}({ty} %x) {{
              %r = call {ty} @inner{number}({ty} %x)
              ret {ty} %r
            }}\n"
        )
    };
    let types = ["<6 x i12>", "<24 x i12>", "<24 x i19>", "<40 x i19>", "{ i8, <24 x i19> }"];
    let ir: String = types.into_iter().enumerate().map(function).collect();
    for target in [&["--cpu", "native"][..], &["--target", "aarch64"]] {
        assert_contains(&diff(&ir, &[target, &["--strict", "--no-stock"]].concat(), 0), &["5 functions agree"]);
    }
}

#[test]
fn amounts_may_be_uniform_in_only_one_word() {
    let amounts = (0..33).map(|lane| format!("i4 {}", 2 + lane % 2)).collect::<Vec<_>>().join(", ");
    let ir = format!("define <33 x i4> @f(<33 x i4> %x) {{ %r = ashr <33 x i4> %x, <{amounts}>  ret <33 x i4> %r }}");
    for target in [["--cpu", "x86-64"], ["--target", "nvptx64"]] {
        assert_contains(&diff(&ir, &[&target[..], &["--strict"]].concat(), 0), &["1 function agrees"]);
    }
}

#[test]
fn lanes_are_compressed_and_searched_whether_packed_or_not() {
    let function = |number: usize, (lanes, width, is_packed): (u32, u32, bool)| {
        let (ty, mask) = (format!("<{lanes} x i{width}>"), format!("<{lanes} x i1>"));
        let lanes_of_x =
            if is_packed { format!("load {ty}, ptr %p") } else { format!("trunc <{lanes} x i32> %x to {ty}") };
        format!(
            "define <{lanes} x i32> @f{number}(<{lanes} x i32> %x, <{lanes} x i8> %y, ptr %p) {{
              %lanes = {lanes_of_x}
              %mask = icmp slt <{lanes} x i8> %y, zeroinitializer
              %kept = call {ty} @llvm.experimental.vector.compress({ty} %lanes, {mask} %mask, {ty} %lanes)
              %last = call i{width} @llvm.experimental.vector.extract.last.active({ty} %lanes, {mask} %mask, i{width} 0)
              %two = shufflevector {ty} %kept, {ty} poison, <2 x i32> <i32 1, i32 3>
              %found = call {mask} @llvm.experimental.vector.match({ty} %lanes, <2 x i{width}> %two, {mask} %mask)
              %others = select {mask} %found, {ty} zeroinitializer, {ty} %kept
              %both = insertelement {ty} %others, i{width} %last, i32 0
              %r = sext {ty} %both to <{lanes} x i32>
              ret <{lanes} x i32> %r
            }}\n"
        )
    };
    let shapes = [(16, 12, false), (8, 19, false), (16, 12, true), (128, 9, true), (4, 3, false), (256, 1, true)];
    let ir: String = shapes.into_iter().enumerate().map(|(number, shape)| function(number, shape)).collect();
    for target in [&["--cpu", "x86-64-v2"][..], &["--target", "aarch64"], &["--target", "s390x"]] {
        assert_contains(&diff(&ir, &[target, &["--no-stock"]].concat(), 0), &["6 functions agree"]);
    }
}

#[test]
fn webassembly_shifts_back_rightly_after_the_optimizer() {
    let amounts = (0..31).map(|lane| format!("i15 {}", [3, 8][lane % 2])).collect::<Vec<_>>().join(", ");
    let ir = format!(
        "define void @f(ptr %p, ptr %q) {{
          %x = load <31 x i15>, ptr %p
          %r = call <31 x i15> @llvm.ushl.sat(<31 x i15> %x, <31 x i15> <{amounts}>)
          store <31 x i15> %r, ptr %q
          ret void
        }}"
    );
    let flags = ["--target", "wasm32", "--features", "+simd128", "--optimize", "--no-stock"];
    assert_contains(&diff(&ir, &flags, 0), &["1 function agrees"]);
}

#[test]
fn wide_lanes_keep_all_their_bits_when_extended_past_a_word() {
    let function = |(width, cast): (u32, &str)| {
        format!(
            "define void @{cast}_{width}(ptr %p, ptr %out) {{
              %lanes = load <8 x i{width}>, ptr %p, align 1
              %long = {cast} <8 x i{width}> %lanes to <8 x i128>
              store <8 x i128> %long, ptr %out, align 1
              ret void
            }}\n"
        )
    };
    let casts = [9, 12, 17, 31].into_iter().flat_map(|width| [(width, "zext"), (width, "sext")]);
    assert_contains(&diff(&casts.map(function).collect::<String>(), &["--strict"], 0), &["8 functions agree"]);
}

#[test]
fn avx512_compiles_the_unpacking_of_computed_fields() {
    let function = |width: u32| {
        let (lanes, element) = if width < 16 { (32, 16) } else { (16, 32) };
        let (packed, unpacked) = (format!("<{lanes} x i{width}>"), format!("<{lanes} x i{element}>"));
        format!(
            "define void @f{width}(ptr %p, ptr %q, ptr %out) {{
              %a = load {packed}, ptr %p, align 1
              %b = load {packed}, ptr %q, align 1
              %differences = xor {packed} %a, %b
              %whole = sext {packed} %differences to {unpacked}
              store {unpacked} %whole, ptr %out, align 1
              ret void
            }}
            define void @same{width}(ptr %p, ptr %q, ptr %out) {{
              %a = load <17 x i{width}>, ptr %p, align 1
              %b = load <17 x i{width}>, ptr %q, align 1
              %same = icmp eq <17 x i{width}> %a, %b
              %bytes = zext <17 x i1> %same to <17 x i8>
              store <17 x i8> %bytes, ptr %out, align 1
              ret void
            }}\n"
        )
    };
    let ir: String = (9..32).filter(|&width| width != 16).map(function).collect();
    for cpu in ["x86-64-v4", "icelake-server"] {
        let lowered = BackEnd::new("x86_64-linux-gnu").cpu(cpu).lower(&ir);
        for module in [succeed(Command::new("opt-22").args(["-O2", "-S"]), &lowered), lowered] {
            // The limit turns the back end's endless loop into a failure.
            assert_contains(&succeed(Command::new("timeout").args(["120", "llc-22"]), module), &["zmm"]);
        }
    }
}

#[test]
fn wide_lanes_that_are_never_packed_are_left_alone() {
    let ir = "define <8 x i32> @f(<8 x i32> %a, <8 x i12> %b) {
                %low = trunc <8 x i32> %a to <8 x i12>
                %back = call <8 x i12> @llvm.vector.reverse(<8 x i12> %b)
                %most = call <8 x i12> @llvm.smax(<8 x i12> %low, <8 x i12> %back)
                %float = sitofp <8 x i12> %most to <8 x float>
                %r = bitcast <8 x float> %float to <8 x i32>
                ret <8 x i32> %r
              }";
    assert_eq!(instructions(&AVX2.assembly(&lower(ir, &["--strict"]))), instructions(&AVX2.assembly(ir)));
}

//! The operations of lanepack.h. tests/inputs/operations.c checks them against plain loops, beside pages that fault.

use std::{fs, process::Command};

use crate::{
    assembly::instructions,
    support::{assert_contains, clang, complaint, lanepack, lower, narrow_lines, plugin, project, scratch, succeed},
};

const STRICT: [&str; 6] = ["-Wall", "-Wextra", "-Wconversion", "-pedantic", "-Werror", "-Wno-psabi"];

/// clang-22 with the header, but without the plugin.
pub fn stock_clang() -> Command {
    let mut clang = Command::new("clang-22");
    clang.arg("-I").arg(project("include"));
    clang
}

/// Makes clang link a program that qemu can run without a C library for AArch64.
pub fn for_bare_aarch64<'c>(clang: &'c mut Command, architecture: &str) -> &'c mut Command {
    clang.arg(format!("--target={architecture}-linux-gnu")).args([
        "-nostdlibinc",
        "-nostdlib",
        "-static",
        "-fuse-ld=lld",
    ]);
    clang.arg(project("tests/inputs/bare_aarch64.c"))
}

fn check_operations(clang: &mut Command, flags: &[&str], emulator: Option<&str>) {
    let folder = scratch();
    let program = folder.path().join("operations");
    succeed(clang.args(STRICT).args(flags).arg(project("tests/inputs/operations.c")).arg("-o").arg(&program), "");
    // The leak checker would read the pages that fault.
    succeed(Command::new("env").arg("ASAN_OPTIONS=detect_leaks=0").args(emulator).arg(program), "");
}

#[test]
fn operations_are_right_at_every_width() {
    check_operations(&mut clang(), &["-std=c23", "-O2", "-march=native", "-DEVERY_WIDTH", "-DLP_REQUIRE_PLUGIN"], None);
}

#[test]
fn operations_touch_only_their_bytes_under_the_address_sanitizer() {
    check_operations(&mut clang(), &["-std=c11", "-O0", "-fsanitize=address"], None);
    check_operations(&mut stock_clang(), &["-std=c11", "-O0", "-fsanitize=address", "-DEVERY_WIDTH"], None);
}

#[test]
fn operations_are_right_in_cpp_under_link_time_optimization() {
    check_operations(&mut clang(), &["-xc++", "-std=c++17", "-Os", "-flto", "-fuse-ld=lld"], None);
}

#[test]
fn operations_are_right_on_a_big_endian_target() {
    check_operations(for_bare_aarch64(&mut clang(), "aarch64_be"), &["-O1", "-w"], Some("qemu-aarch64_be"));
    check_operations(for_bare_aarch64(&mut stock_clang(), "aarch64_be"), &["-O0", "-w"], Some("qemu-aarch64_be"));
}

const UNPACK: &str = "#include <lanepack.h>
    void unpack(uint8_t *to, const uint8_t *from) { lp_store(to, lp_unpack_high_first(lp_u8x32, 6, from)); }";

fn to_ir(clang: &mut Command) -> &mut Command {
    clang.args(["--target=x86_64-linux-gnu", "-nostdlibinc", "-march=x86-64-v3", "-S", "-emit-llvm", "-xc", "-", "-o-"])
}

#[track_caller]
fn assert_is_lowered_whole(ir: &str) {
    let unpack = ir.split("@unpack(").nth(1).and_then(|rest| rest.split("\n}").next()).expect(ir);
    assert!(!unpack.contains("@lanepack") && !unpack.contains("br ") && !unpack.contains("extractelement"), "{ir}");
    assert_eq!(narrow_lines(ir), [""; 0]);
}

#[test]
fn operations_reach_the_pass_whole_at_every_level() {
    for flag in ["-O0", "-O1", "-O2", "-O3", "-Os", "-Oz", "-flto=thin", "-flto=full", "--target=x86_64-apple-macos"] {
        assert_is_lowered_whole(&succeed(to_ir(&mut clang()).args(["-O2", flag]), UNPACK));
    }
    let raw = succeed(to_ir(&mut stock_clang()).args(["-O2", "-Xclang", "-disable-llvm-passes"]), UNPACK);
    assert_is_lowered_whole(&lower(&raw, &["--strict"]));
}

#[test]
fn a_long_constant_table_reaches_the_pass_as_a_constant() {
    let source = "#include <lanepack.h>
        static const float tables[2][16] = {{0}, {1, 2, 3, 4, 5, 6, 7, 8}};
        void f(void *to, void *from) { lp_store(to, lp_lookup(lp_f32x32, tables[1], lp_load(lp_u4x32, from))); }";
    let ir = succeed(to_ir(&mut clang()).arg("-O2"), source);
    assert!(ir.contains("pshuf.b") || ir.contains("permd") || ir.contains("permps"), "{ir}");
    assert!(!ir.lines().any(|line| line.contains(" load ") && line.contains("@tables")), "{ir}");
}

#[test]
fn a_call_that_the_header_would_not_make_is_left_alone() {
    let calls = [
        "call void @lanepack_v1_unpack(ptr %p, i32 %n, ptr %p, i32 32788)",
        "call void @lanepack_v1_unpack(ptr %p, i32 0, ptr %p, i32 32788)",
        "call void @lanepack_v1_unpack(ptr %p, i32 16416, ptr %p, i32 32788)",
        "call void @lanepack_v1_fields(ptr %p, i32 32800, ptr %p, i32 32788, i32 0)",
        "call void @lanepack_v1_lookup(ptr %p)",
    ];
    let declarations = ["unpack", "fields", "lookup"].map(|name| format!("declare void @lanepack_v1_{name}()\n"));
    let ir = format!("{}define void @f(ptr %p, i32 %n) {{\n{}\nret void\n}}", declarations.concat(), calls.join("\n"));
    assert_contains(&lower(&ir, &[]), &calls);
}

#[test]
fn a_missing_plugin_can_be_an_error() {
    let folder = scratch();
    let source =
        "#include <lanepack.h>\nint main(int count, char **words) { return lp_unpack(lp_u8x8, 3, *words)[1]; }";
    let build = |mut clang: Command, flags: &[&str], code| {
        complaint(clang.current_dir(&folder).args(["-DLP_REQUIRE_PLUGIN", "-xc", "-"]).args(flags), source, code)
    };
    for flags in [&["-O0"][..], &["-O2"], &["-O2", "-flto=thin", "-fuse-ld=lld"]] {
        assert_contains(&build(stock_clang(), flags, 1), &["add -fpass-plugin="]);
        build(clang(), flags, 0);
    }
    let in_linker = format!("--load-pass-plugin={}", plugin().display());
    build(stock_clang(), &["-O2", "-flto", "-fuse-ld=lld", "-Xlinker", &in_linker], 0);
}

#[test]
fn misuse_is_an_error_in_plain_words() {
    let mistakes = [
        ("lp_unpack(lp_u8x32, 9, p)", "too narrow for fields"),
        ("lp_pack_tail(p, 5, n, nibbles)", "too narrow for fields"),
        ("lp_unpack(lp_u32x8, 0, p)", "fields of 1 to 31 bits"),
        ("lp_unpack_high_first(lp_u32x8, 32, p)", "fields of 1 to 31 bits"),
        ("lp_unpack(lp_u32x8, n, p)", "number of bits that is a constant"),
        ("lp_unpack_tail(lp_u32x8, n, p, n)", "number of bits that is a constant"),
        ("lp_unpack(uint16_t, 12, p)", "needs a vector here"),
        ("lp_pack_tail(p, 4, nibbles, n)", "needs a vector here"),
        ("lp_store_first(p, nibbles, n)", "needs a vector here"),
        ("lp_lookup(lp_u8x8, p, *(__int128 __attribute__((ext_vector_type(8))) *)p)", "lanes of at most 64 bits"),
        ("lp_pack(p, 4, floats)", "need a vector of integers"),
        ("lp_lookup(lp_u8x32, \"ACGT\", nibbles)", "an entry for each value"),
        ("lp_lookup(lp_u8x64, p, nibbles)", "a lane for each index"),
        ("lp_lookup(lp_u8x32, p, floats)", "indices that are integers"),
        ("lp_lookup(lp_u8x32, p, lp_as(lp_i4x32, nibbles))", "to be unsigned"),
        ("lp_fields(lp_u8x16, 2, nibbles)", "past the last field"),
        ("lp_fields(lp_u8x8, 0, nibbles)", "a lane for each byte"),
        ("lp_fields(lp_u2x32, 0, nibbles)", "can hold the fields"),
        ("lp_as(lp_u8x32, nibbles)", "as many bits as the vector"),
        ("lp_sum_groups(lp_u8x64, nibbles)", "into equal groups"),
        ("lp_sum_groups(lp_f32x8, floats)", "integers only"),
        ("lp_bitmask(lp_load(lp_u4x128, p) == 0)", "at most 64 lanes"),
        ("lp_fp4_to_float(lp_u32x32, nibbles)", "a type of floats"),
        ("lp_float_to_fp4(lp_u4x64, floats)", "a 4-bit lane for each float"),
    ];
    for language in ["-xc", "-xc++"] {
        for (mistake, message) in mistakes {
            let source = format!(
                "#include <lanepack.h>
                void f(uint8_t *p, unsigned n, lp_u4x32 nibbles, lp_f32x32 floats) {{ (void){mistake}; }}"
            );
            let flags = ["-fsyntax-only", "-ferror-limit=1", "-fno-caret-diagnostics", language, "-"];
            let complaint = complaint(stock_clang().args(flags), source, 1);
            assert!(complaint.lines().any(|line| line.contains(message) && line.len() < 240), "{complaint}");
        }
    }
}

#[test]
fn a_cast_that_clang_gets_wrong_is_an_error() {
    let folder = scratch();
    let [file, object] = ["cast.c", "cast.o"].map(|name| folder.path().join(name));
    for (cast, types) in [
        ("(lp_u2x128)(lp_load(lp_u2x128, from) == 0)", "<128 x i8> to <128 x i2>"),
        ("(lp_u2x128)(lp_i8x128)1", "to i2"),
        ("(lp_u8x32)(lp_u4x32)1", "to i8"),
        ("(lp_u32x8)(lp_u4x32)1", "to <8 x i32>"),
        ("(lp_u2x128)(lp_i8x128)1 + (lp_u2x128)1", "to i2"),
    ] {
        let source = format!("#include <lanepack.h>\nvoid f(void *to, void *from) {{ lp_store(to, {cast}); }}");
        for level in ["-O0", "-O2"] {
            let complaint = complaint(to_ir(&mut clang()).arg(level), &source, 1);
            assert_contains(&complaint, &["in @f", "cannot cast", types, "__builtin_convertvector"]);
        }
        fs::write(&file, source).unwrap();
        let refusal = |command| complaint(lanepack().arg(command).arg(&file).arg("-o").arg(&object), "", 2);
        assert_contains(&refusal("lower"), &["cast.c", "cannot cast", "__builtin_convertvector"]);
        // With debug info, LLVM's reader stops at an invalid constant in its own words.
        assert_contains(&refusal("build"), &["cast.c", if types.starts_with('<') { "cannot cast" } else { types }]);
    }
}

#[test]
fn lookups_share_the_copy_of_a_table() {
    let lookup = |at: u32| {
        format!("lp_store(to + 128 * {at}, lp_lookup(lp_f32x32, *table, lp_load(lp_u8x32, from + 32 * {at})));")
    };
    let source = format!(
        "#include <lanepack.h>
        void f(uint8_t *restrict to, const uint8_t *from, const float (*restrict table)[256]) {{ {} }}",
        (0..4).map(lookup).collect::<String>()
    );
    let ir = succeed(to_ir(&mut clang()).arg("-O2"), &source);
    assert!(ir.contains("gather") && ir.matches(" = alloca ").count() <= 1 && !ir.contains("align 1024"), "{ir}");

    // The copy reads all of the array, which the source allows.
    let folder = scratch();
    let file = folder.path().join("lookups.c");
    fs::write(&file, source).unwrap();
    assert_contains(
        &succeed(lanepack().arg("diff").arg(&file).args(["--cpu", "x86-64-v2"]), ""),
        &["1 function agrees"],
    );
}

#[test]
fn a_long_table_is_never_copied_for_each_lane() {
    let assembly = |entry: &str, cpu: &str| {
        let source = format!(
            "#include <lanepack.h>
            extern {entry}_t table[256];
            void f(void *to, void *from) {{ lp_store(to, lp_lookup(lp_u32x32, table, lp_load(lp_u8x32, from))); }}"
        );
        let flags = ["--target=x86_64-linux-gnu", "-nostdlibinc", "-O2", "-S", "-xc", "-", "-o-"];
        succeed(clang().args(flags).arg(format!("-march={cpu}")), source)
    };
    assert_contains(&assembly("uint8", "x86-64-v3"), &["vpshufb"]);
    for (entry, cpu) in [("uint8", "x86-64-v3"), ("uint8", "x86-64"), ("uint32", "x86-64-v3"), ("uint32", "x86-64")] {
        let assembly = assembly(entry, cpu);
        assert!(instructions(&assembly).len() < 300, "{assembly}");
    }
}

/// The C code under a heading of the header's page.
fn code_in_manual(heading: &str) -> String {
    let manual = fs::read_to_string(project("docs/header.md")).unwrap();
    let code = manual.split(heading).nth(1).and_then(|section| section.split("```c\n").nth(1)?.split("```").next());
    code.expect(heading).to_owned()
}

#[test]
fn the_manuals_dot_product_is_right_and_multiplies_bytes() {
    let code = code_in_manual("## A quantized dot product");
    assert_contains(&succeed(to_ir(&mut clang()).args(["-O2", "-includelanepack.h"]), &code), &["pmadd.ub.sw"]);
    // The sums are exact, so their order does not matter.
    let main = "int main(void) {
        static uint8_t nibbles[5 * 16];
        static int8_t values[5 * 32];
        static float scales[5] = {1, -0.5, 2, 0.25, 3}, expected;
        for (int at = 0; at < 5 * 32; at++) {
          nibbles[at / 2] |= (at * at + 3) % 17 % 16 << at % 2 * 4, values[at] = (int8_t)(at * 37 + 128);
          expected += scales[at / 32] * ((nibbles[at / 2] >> at % 2 * 4) - 8) * values[at];
        }
        volatile size_t groups = 5;
        return dot(nibbles, scales, values, groups) != expected;
      }";
    let folder = scratch();
    succeed(clang().current_dir(&folder).args(["-O2", "-includelanepack.h", "-xc", "-", "-o", "dot"]), code + main);
    succeed(&mut Command::new(folder.path().join("dot")), "");
}

#[test]
fn a_short_tail_is_read_into_registers() {
    for read in ["lp_load_first(lp_u2x256, from, count)", "lp_unpack_tail(lp_u16x16, 12, from, count)"] {
        let source = format!("void f(void *to, void *from, size_t count) {{ lp_store(to, {read}); }}");
        let ir = succeed(to_ir(&mut clang()).args(["-O2", "-includelanepack.h"]), source);
        assert!(ir.contains("@f(") && !ir.contains("alloca"), "{ir}");
    }
}

#[test]
fn a_bound_with_known_zeros_takes_the_signed_compare() {
    let source = "void f(uint32_t *to, const uint8_t *from, uint16_t bound, size_t count) {
        for (size_t at = 0; at < count; at++)
          to[at] = lp_bitmask(lp_unpack(lp_u16x32, 12, from + 48 * at) < (uint16_t)(bound & 4095));
      }";
    let ir = succeed(to_ir(&mut clang()).args(["-O2", "-includelanepack.h"]), source);
    let is_compare = |line: &&str| line.contains("icmp") && line.contains("x i16>");
    let compares: Vec<&str> = ir.lines().filter(is_compare).collect();
    assert!(!compares.is_empty() && compares.iter().all(|line| line.contains("icmp s")), "{ir}");
}

#[test]
fn the_manuals_helper_is_inlined_into_each_clone() {
    let code = code_in_manual("## Helpers under `target_clones`");
    let ir = succeed(to_ir(&mut clang()).args(["-march=x86-64", "-O2", "-Werror", "-includelanepack.h"]), code);
    assert!(ir.contains("dim_all.avx2") && !ir.contains("@dim("), "{ir}");
    assert_eq!(narrow_lines(&ir), [""; 0]);
}

#[test]
fn operations_work_in_templates() {
    let source = "#include <lanepack.h>
        template <class Vector, int bits> void translate(uint8_t *to, const uint8_t (&table)[16], size_t count) {
          const Vector fields = lp_unpack_tail(const Vector, bits, to, count);
          lp_pack_tail(to, bits + 1, count, lp_lookup(Vector, table, fields));
        }
        template void translate<lp_u8x32, 4>(uint8_t *, const uint8_t (&)[16], size_t);";
    let ir = succeed(clang().args(STRICT).args(["-std=c++17", "-O1", "-S", "-emit-llvm", "-xc++", "-", "-o-"]), source);
    assert!(ir.contains("translate") && !ir.contains("@lanepack"), "{ir}");
}

//! The plugin in the real opt, clang and lld.

use std::{fs, path::PathBuf, process::Command};

use crate::support::{
    assert_contains, clang, complaint, lanepack, lower, narrow_lines, opt, project, run, scratch, succeed,
};

fn workloads() -> Vec<(PathBuf, String)> {
    let files = fs::read_dir(project("bench/workloads")).unwrap().map(|entry| entry.unwrap().path());
    let kernels = files.filter(|path| path.extension().is_some_and(|extension| extension == "ll"));
    let workloads: Vec<_> = kernels.map(|path| (path.clone(), fs::read_to_string(path).unwrap())).collect();
    assert!(workloads.len() >= 16);
    workloads
}

fn threshold() -> String {
    fs::read_to_string(project("bench/workloads/threshold_i4.ll")).unwrap()
}

/// Without the header, the attributes of intrinsics, which each reader adds anew, and the comments, which list each
/// block's predecessors in an order that text does not keep.
fn definitions(ir: &str) -> Vec<&str> {
    let lines = ir[ir.find("define").unwrap()..ir.rfind("\n}").unwrap()].lines();
    lines.map(|line| line.split(';').next().unwrap()).collect()
}

#[test]
fn opt_the_alias_the_command_and_the_library_agree() {
    let ir = format!("target triple = \"x86_64-unknown-linux-gnu\"\n{}", threshold());
    let by_command = lower(&ir, &[]);
    assert_eq!(narrow_lines(&by_command), [""; 0]);
    for name in ["lanepack", "nybbler", "lanepack<>"] {
        assert_eq!(definitions(&succeed(&mut opt(name), &ir)), definitions(&by_command), "{name}");
    }
    let mut options = lanepack::Options::default();
    (options.name, options.text) = (Some("<stdin>".into()), true);
    assert_eq!(lanepack::lower(ir.as_bytes(), &options).unwrap().module, by_command.as_bytes());
}

#[test]
fn the_default_pipelines_run_the_pass() {
    for kind in ["default", "lto-pre-link", "thinlto-pre-link", "lto", "thinlto"] {
        // At -O0, ThinLTO's link runs no plugin's passes.
        for level in ["O0", "O2", "Oz"].into_iter().filter(|&level| (kind, level) != ("thinlto", "O0")) {
            let pipeline = format!("{kind}<{level}>");
            assert_eq!(narrow_lines(&succeed(&mut opt(&pipeline), threshold())), [""; 0], "{pipeline}");
        }
    }
}

#[test]
fn lowered_loops_are_unrolled_where_others_would_be() {
    let source = "#include <lanepack.h>
        void square(uint8_t *nibbles, long blocks) {
          for (; blocks--; nibbles += 32) lp_store(nibbles, lp_load(lp_u4x64, nibbles) * lp_load(lp_u4x64, nibbles));
        }";
    let stores = |flags: &[&str]| {
        let mut clang = clang();
        clang.args([
            "-xc",
            "-",
            "-S",
            "-emit-llvm",
            "-o-",
            "-ffreestanding",
            "--target=x86_64-linux-gnu",
            "-march=znver4",
        ]);
        succeed(clang.args(flags), source).matches("store ").count()
    };
    assert!(stores(&["-O2"]) > 2 && stores(&["-O3"]) > 2);
    for flags in [&["-O1"][..], &["-Os"], &["-O2", "-fno-unroll-loops"], &["-O2", "-flto=thin"]] {
        assert_eq!(stores(flags), 1, "{flags:?}");
    }
}

#[test]
fn output_is_deterministic_and_a_second_run_changes_nothing() {
    for flags in [["--target", "x86_64-linux-gnu", "--cpu", "x86-64-v3"], ["--target", "arm64", "--cpu", "neoverse-v2"]]
    {
        for (path, ir) in workloads() {
            let once = lower(&ir, &flags);
            assert_eq!(lower(&ir, &flags), once, "{path:?} {flags:?}");
            assert_eq!(definitions(&lower(&once, &flags)), definitions(&once), "{path:?} {flags:?}");
        }
    }
}

#[test]
fn lowered_code_stays_lowered_through_o2() {
    for (path, ir) in workloads() {
        let lowered = lower(&ir, &["--target", "x86_64-linux-gnu", "--cpu", "x86-64-v3", "--strict"]);
        let optimized = succeed(Command::new("opt-22").args(["-S", "-O2"]), lowered);
        assert_eq!(narrow_lines(&optimized), [""; 0], "{path:?}");
    }
}

#[test]
fn ordinary_vectorized_c_compiles_to_the_same_assembly() {
    let machines = [
        ["--target=x86_64-linux-gnu", "-march=x86-64"],
        ["--target=x86_64-linux-gnu", "-march=x86-64-v2"],
        ["--target=x86_64-linux-gnu", "-march=x86-64-v3"],
        ["--target=x86_64-linux-gnu", "-march=x86-64-v4"],
        ["--target=aarch64-linux-gnu", "-mcpu=neoverse-n1"],
        ["--target=aarch64-linux-gnu", "-mcpu=neoverse-v2"],
    ];
    for machine in machines {
        assert_unharmed("ordinary.c", &[&machine[..], &["-O3"]].concat());
    }
}

#[test]
fn intrinsics_compile_to_the_same_assembly() {
    for flags in
        [["-march=icelake-server", "-O2"], ["-march=znver4", "-O0"], ["-mavx512f", "-O2"], ["-mavx512bw", "-O2"]]
    {
        assert_unharmed("avx512.c", &[&flags[..], &["--target=x86_64-linux-gnu"]].concat());
    }
}

/// Checks that a C file has masks, and compiles to the same assembly without and with the plugin.
fn assert_unharmed(file: &str, flags: &[&str]) {
    let compile = |clang: &mut Command| {
        succeed(clang.args(flags).args(["-ffreestanding", "-S", "-o", "-"]).arg(project("tests/inputs").join(file)), "")
    };
    assert_contains(&compile(Command::new("clang-22").arg("-emit-llvm")), &[" x i1>"]);
    let (stock, with_plugin) = (compile(&mut Command::new("clang-22")), compile(&mut clang()));
    for (stock, with_plugin) in stock.split("-- End function").zip(with_plugin.split("-- End function")) {
        assert_eq!(with_plugin, stock, "{flags:?}");
    }
}

#[test]
fn the_longest_vector_is_lowered() {
    let invert = |lanes: u32| {
        let ty = format!("<{lanes} x i2>");
        let body = format!("%x = load {ty}, ptr %p\n%y = xor {ty} %x, splat (i2 1)\nstore {ty} %y, ptr %p");
        succeed(&mut opt("lanepack,verify"), for_avx2(&format!("define void @f(ptr %p) {{\n{body}\nret void\n}}")))
    };
    assert_eq!(narrow_lines(&invert(65_536)), [""; 0]);
    assert_eq!(narrow_lines(&invert(65_537)).len(), 3);
}

#[test]
fn masks_in_wide_lanes_become_bits_where_nothing_needs_the_lanes() {
    let file = project("tests/inputs/wide_masks.ll");
    let ir = fs::read_to_string(&file).unwrap();
    for function in ir.split("\ndefine ").skip(1) {
        let remarks = complaint(opt("lanepack").arg("-pass-remarks=lanepack"), format!("define {function}"), 0);
        assert_eq!(remarks.contains("shufflevector on <16 x i1>"), function.starts_with("void @closed"), "{function}");
    }
    for cpu in ["x86-64", "x86-64-v3", "x86-64-v4"] {
        let once = lower(&ir, &["--target", "x86_64-linux-gnu", "--cpu", cpu]);
        assert_eq!(definitions(&lower(&once, &[])), definitions(&once), "{cpu}");
    }
    succeed(lanepack().args(["diff", "--no-stock"]).arg(file), "");
}

#[test]
fn every_new_instruction_has_a_source_location() {
    for (path, ir) in workloads() {
        let ir = for_avx2(&ir);
        let findings = complaint(&mut opt("debugify,lanepack,verify,check-debugify"), ir, 0);
        assert!(findings.ends_with("PASS\n") && !findings.contains("empty DebugLoc"), "{path:?}: {findings}");
    }
}

fn for_avx2(ir: &str) -> String {
    succeed(Command::new("opt-22").args(["-S", "-mtriple=x86_64-linux-gnu", "-mcpu=x86-64-v3"]), ir)
}

#[test]
fn debug_info_stays_valid() {
    let folder = scratch();
    for level in ["-O0", "-O2"] {
        let source = project("examples/c/matvec.c");
        succeed(clang().current_dir(&folder).args([level, "-g", "-c", "-fverify-intermediate-code"]).arg(source), "");
        let dump = |flag| succeed(Command::new("llvm-dwarfdump-22").current_dir(&folder).args([flag, "matvec.o"]), "");
        assert_contains(&dump("--verify"), &["No errors."]);
        assert_contains(&dump("--debug-info"), &["(\"packed\")", "(\"lp_u4x128\")"]);
    }
}

const ODD_SCALAR: &str = "int less(const signed char *p) { return (_BitInt(4))p[0] < (_BitInt(4))p[1]; }
                          int main(int count, char **words) { return less((signed char *)words[0]); }";

/// Whether the compare of `ODD_SCALAR` reaches code generation as it was written.
fn keeps_the_odd_scalar(clang: &mut Command) -> bool {
    let folder = scratch();
    let output = run(clang.current_dir(&folder).args(["-xc", "-", "-O1"]), ODD_SCALAR);
    let ir = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success() && ir.contains("icmp"), "{ir}");
    ir.contains("icmp slt i4") || ir.contains("icmp sgt i4")
}

#[test]
fn options_reach_the_pass_under_opt() {
    let ir = "define i1 @less(i8 %a, i8 %b) {
                %x = trunc i8 %a to i4
                %y = trunc i8 %b to i4
                %less = icmp slt i4 %x, %y
                ret i1 %less
              }";
    let widens = |opt: &mut Command| !succeed(opt, ir).contains("icmp slt i4");
    assert!(!widens(&mut opt("lanepack")));
    assert!(widens(&mut opt("lanepack<force-pack;scalars>")));
    assert!(widens(opt("lanepack").arg("-lanepack-options=force-pack,scalars")));
    assert!(widens(opt("lanepack").env("LANEPACK_OPTIONS", "scalars")));
    assert!(!widens(opt("lanepack<no-scalars>").env("LANEPACK_OPTIONS", "scalars")));
}

#[test]
fn force_pack_packs_what_would_stay_widened() {
    let ir = for_avx2(
        "define <32 x i8> @add(<32 x i8> %a, <32 x i8> %b) {
           %x = trunc <32 x i8> %a to <32 x i4>
           %y = trunc <32 x i8> %b to <32 x i4>
           %sum = add <32 x i4> %x, %y
           %wide = zext <32 x i4> %sum to <32 x i8>
           ret <32 x i8> %wide
         }",
    );
    let packs =
        |pass| complaint(opt(pass).arg("-pass-remarks=lanepack"), &ir, 0).contains("add on <32 x i4> (form: packed");
    assert!(packs("lanepack<force-pack>") && !packs("lanepack"));
}

#[test]
fn options_reach_the_pass_under_clang_and_lld() {
    const PRINT: &str = "-print-before=pre-isel-intrinsic-lowering";
    let compile = || {
        let mut clang = clang();
        clang.args(["-c", "-mllvm", PRINT]);
        clang
    };
    assert!(keeps_the_odd_scalar(&mut compile()));
    assert!(!keeps_the_odd_scalar(compile().env("LANEPACK_OPTIONS", "scalars")));
    assert!(!keeps_the_odd_scalar(compile().args(["-mllvm", "-lanepack-options=scalars"])));

    for lto in ["-flto=full", "-flto=thin"] {
        let mut link = Command::new("clang-22");
        link.args([lto, "-fuse-ld=lld", &format!("-Wl,-mllvm,{PRINT}"), "-Xlinker"]);
        link.arg(format!("--load-pass-plugin={}", crate::support::plugin().display()));
        assert!(keeps_the_odd_scalar(&mut link), "{lto}");
        assert!(!keeps_the_odd_scalar(link.env("LANEPACK_OPTIONS", "scalars")), "{lto}");
    }
}

#[test]
fn an_unknown_option_is_an_error_of_the_host() {
    let message = complaint(&mut opt("lanepack<fast>"), "", 1);
    assert_contains(&message, &["lanepack: unknown option 'fast' in the pass's parameters", "force-pack"]);
    let mut clang = clang();
    let message = complaint(clang.args(["-xc", "-", "-S", "-o", "-"]).env("LANEPACK_OPTIONS", "fast"), "int x;", 1);
    assert_contains(&message, &["error: lanepack: unknown option 'fast' in LANEPACK_OPTIONS"]);
    assert!(!message.contains("PLEASE"), "{message}");
}

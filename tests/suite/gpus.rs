//! NVPTX and AMDGPU: how long the code is, and that `diff` and `verify` check it without a device.

use std::{collections::BTreeMap, fs, process::Command};

use crate::{
    assembly::{BackEnd, functions},
    cases::case,
    counts::kernels,
    diff::{count, diff},
    diff_faults::compare,
    prove::PATIENCE,
    support::{assert_contains, clang, lanepack, project, scratch, succeed},
};

const SM_80: BackEnd = BackEnd::new("nvptx64-nvidia-cuda").cpu("sm_80");
const GFX942: BackEnd = BackEnd::new("amdgcn-amd-amdhsa").cpu("gfx942");
const GFX1100: BackEnd = BackEnd::new("amdgcn-amd-amdhsa").cpu("gfx1100");
const NO_DEVICE: &str = "nothing ran on a device";

/// The instructions of each function.
fn compiled(back_end: BackEnd, ir: &str) -> BTreeMap<String, Vec<String>> {
    let own = |(name, lines): (&str, Vec<&str>)| (name.to_owned(), lines.into_iter().map(str::to_owned).collect());
    functions(&back_end.assembly(ir)).map(own).collect()
}

fn lowered(back_end: BackEnd, ir: &str) -> BTreeMap<String, Vec<String>> {
    compiled(back_end, &back_end.lower(ir))
}

fn occurrences(code: &[String], mnemonics: &[&str]) -> usize {
    code.iter().filter(|line| mnemonics.iter().any(|mnemonic| line.starts_with(mnemonic))).count()
}

fn flags(back_end: BackEnd) -> [&'static str; 4] {
    ["--target", back_end.triple, "--cpu", back_end.cpu.unwrap()]
}

#[track_caller]
fn assert_agrees(back_end: BackEnd, ir: &str) {
    let text = diff(ir, &[&flags(back_end)[..], &["--strict", "--trials", "2"]].concat(), 0);
    assert!(text.contains(NO_DEVICE) && !text.contains("skipped"), "{text}");
}

/// A function of aligned buffers, whose body gives `%r`. `V(t)` stands for 32 lanes of `t`.
fn kernel(name: &str, inputs: &[&str], body: &str, result: &str) -> String {
    let load = |(ty, name): (&&str, char)| format!("%{name} = load {ty}, ptr %{name}.at, align 16\n");
    let loads: String = inputs.iter().zip('a'..).map(load).collect();
    let parameters: String = ('a'..).take(inputs.len()).map(|name| format!(", ptr %{name}.at")).collect();
    let text = format!(
        "define void @{name}(ptr noalias %out{parameters}) {{
          {loads}{body} \n store {result} %r, ptr %out, align 16 \n ret void }}\n"
    );
    let mut parts = text.split("V(");
    let start = parts.next().unwrap().to_owned();
    parts.fold(start, |text, part| text + "<32 x " + &part.replacen(')', ">", 1))
}

fn splat(scalar: &str) -> String {
    format!(
        "%{scalar}.first = insertelement V(i32) poison, i32 %{scalar}, i32 0
        %{scalar}.all = shufflevector V(i32) %{scalar}.first, V(i32) poison, V(i32) zeroinitializer\n"
    )
}

#[test]
fn the_reported_cases_are_as_short_as_code_written_by_hand() {
    let limits = [
        ("u4_to_half_nvptx", SM_80, 57),
        ("dot_i4_accumulate_amdgpu", GFX942, 13),
        ("dot_i4_accumulate_amdgpu", GFX1100, 13),
    ];
    for (name, back_end, most) in limits {
        let source = case(name);
        let code = &lowered(back_end, &source)["f"];
        assert!(code.len() <= most, "{name} on {back_end:?}: {code:#?}");
        assert_agrees(back_end, &source);
        let path = project(&format!("tests/cases/{name}.ll"));
        succeed(lanepack().arg("verify").arg(path).args(flags(back_end)).args(PATIENCE), "");
    }
}

fn assert_benchmarks_are_no_longer_than_stock(back_end: BackEnd) {
    let linked = succeed(Command::new("llvm-link-22").arg("-S").args(kernels("ll")), "");
    let (stock, lowered) = (compiled(back_end, &linked), lowered(back_end, &linked));
    let counts = stock.iter().map(|(name, code)| (name, code.len(), lowered[name].len()));
    let counts: Vec<_> = counts.collect();
    println!("{back_end:?}: (kernel, stock, lanepack) {counts:?}");
    assert_eq!(counts.len(), kernels("ll").len());
    assert_eq!(counts.into_iter().filter(|(_, stock, lowered)| lowered > stock).collect::<Vec<_>>(), []);
}

#[test]
fn benchmarks_are_no_longer_than_stock_on_sm_80() {
    assert_benchmarks_are_no_longer_than_stock(SM_80);
}

#[test]
fn benchmarks_are_no_longer_than_stock_on_gfx942() {
    assert_benchmarks_are_no_longer_than_stock(GFX942);
}

#[test]
fn benchmarks_are_no_longer_than_stock_on_gfx1100() {
    assert_benchmarks_are_no_longer_than_stock(GFX1100);
}

/// Kernels that turn weights into floats of one type.
fn decodings(float: &str, widths: &[u32]) -> String {
    let (result, mut module) = (format!("V({float})"), String::new());
    for (width, sign) in widths.iter().flat_map(|width| [(width, 'u'), (width, 's')]) {
        let body = format!("%r = {sign}itofp V(i{width}) %a to {result}");
        module += &kernel(&format!("{float}.{sign}{width}"), &[&format!("V(i{width})")], &body, &result);
    }
    let less = |zeros: &str| {
        format!("%w = zext V(i4) %a to V(i32) \n %d = sub V(i32) %w, {zeros} \n %r = sitofp V(i32) %d to {result}")
    };
    let in_floats = format!("%w = uitofp V(i4) %a to {result} \n %r = fsub {result} %w, splat ({float} 7.5)");
    let variable = format!("%z = zext i8 %b to i32 \n {}{}", splat("z"), less("%z.all"));
    module += &kernel(&format!("{float}.less_8"), &["V(i4)"], &less("splat (i32 8)"), &result);
    module += &kernel(&format!("{float}.less_float"), &["V(i4)"], &in_floats, &result);
    module + &kernel(&format!("{float}.less_variable"), &["V(i4)", "i8"], &variable, &result)
}

#[test]
fn weights_become_floats_without_a_conversion_each() {
    let halves = decodings("half", &[1, 2, 3, 4, 5, 6, 7]);
    let all = [halves.as_str(), &decodings("bfloat", &[2, 4, 7]), &decodings("float", &[3, 4])].concat();
    // AMD converts to floats at full speed, and has no arithmetic on bfloats.
    for (back_end, module) in [(SM_80, &all), (GFX942, &halves)] {
        let stock = compiled(back_end, module);
        for (name, code) in lowered(back_end, module) {
            // A zero point that is read at run time is converted once.
            let conversions = occurrences(&code, &["cvt.rn", "v_cvt"]);
            assert!(conversions <= 2 && code.len() < stock[&name].len(), "{name} on {back_end:?}: {code:#?}");
        }
        assert_agrees(back_end, &all);
    }
}

/// They would give -0 for 0 where floats round down.
#[test]
fn floats_are_not_subtracted_where_the_rounding_mode_may_change() {
    let body = "%w = zext V(i4) %a to V(i16) \n %r = call V(half) @llvm.experimental.constrained.uitofp(V(i16) %w,
        metadata !\"round.dynamic\", metadata !\"fpexcept.ignore\") strictfp";
    let source = kernel("f", &["V(i4)"], body, "V(half)").replacen(") {", ") strictfp {", 1);
    assert!(!SM_80.lower(&source).contains("fsub"));
}

#[test]
fn each_function_gets_the_instructions_of_its_own_gpu() {
    let for_gpu =
        |cpu: &str| dot(cpu, (4, 'z'), (8, 's')).replacen(") {", &format!(") \"target-cpu\"=\"{cpu}\" {{"), 1);
    let pairs = [("nvptx64", ["sm_52", "sm_61"], "idp4a"), ("amdgcn", ["gfx942", "gfx1100"], "sudot4")];
    for (triple, cpus, intrinsic) in pairs {
        let module = BackEnd::new(triple).lower(&cpus.map(for_gpu).concat());
        let bodies = module.split("define ").skip(1).map(|text| text.split("\n}").next().unwrap());
        assert_eq!(bodies.map(|body| body.contains(intrinsic)).collect::<Vec<_>>(), [false, true], "{module}");
    }
}

/// A dot product that is added to a total. Each factor has its width, and the first letter of its extension.
fn dot(name: &str, (first, a): (u32, char), (second, b): (u32, char)) -> String {
    let body = format!(
        "%x = {a}ext V(i{first}) %a to V(i32) \n %y = {b}ext V(i{second}) %b to V(i32) \n %p = mul V(i32) %x, %y
        %sum = call i32 @llvm.vector.reduce.add(V(i32) %p) \n %r = add i32 %c, %sum"
    );
    kernel(name, &[&format!("V(i{first})"), &format!("V(i{second})"), "i32"], &body, "i32")
}

#[test]
fn dot_products_of_every_signedness_take_the_dot_instructions() {
    let mut module = String::new();
    for (first, second) in [(2, 8), (3, 8), (4, 4), (4, 8)] {
        for (a, b) in [('z', 'z'), ('z', 's'), ('s', 'z'), ('s', 's')] {
            module += &dot(&format!("{a}{first}.{b}{second}"), (first, a), (second, b));
        }
    }
    for back_end in [SM_80, GFX942, GFX1100] {
        for (name, code) in lowered(back_end, &module) {
            let (dots, products) = (["dp4a", "v_dot"], ["mul", "mad", "v_mul", "v_mad"]);
            assert!(occurrences(&code, &dots) >= 4 && occurrences(&code, &products) == 0, "{name}: {code:#?}");
        }
        assert_agrees(back_end, &module);
    }
}

/// The addition cannot move into a chain that clamps, whose sum is used again, or whose result has a stated range.
#[test]
fn only_plain_chains_of_dots_take_in_an_addition() {
    let chain = |name: &str, attributes: &str, clamps: bool, last: &str| {
        let body = format!(
            "%flipped = xor V(i4) %a, splat (i4 5) \n %words = bitcast V(i4) %flipped to <4 x i32>
            %word = extractelement <4 x i32> %words, i32 0
            %sum = call {attributes} i32 @llvm.amdgcn.udot4(i32 %word, i32 %word, i32 0, i1 {clamps})
            %total = add i32 %b, %sum \n %r = xor i32 %total, {last}"
        );
        kernel(name, &["V(i4)", "i32"], &body, "i32")
    };
    let kernels = [
        (chain("plain", "", false, "1"), false),
        (chain("clamps", "", true, "1"), true),
        (chain("shared", "", false, "%sum"), true),
        (chain("ranged", "range(i32 0, 260101)", false, "1"), true),
    ];
    for (source, adds) in kernels {
        assert_eq!(GFX942.lower(&source).contains(" add i32 "), adds, "{source}");
        assert_agrees(GFX942, &source);
    }
    // What is added may be poison.
    let lowered = GFX942.lower(&chain("defined", "noundef", false, "1"));
    assert!(!lowered.contains(" add i32 ") && !lowered.contains("call noundef"), "{lowered}");
}

#[test]
fn the_header_serves_kernels_in_c() {
    let source = "#include <lanepack.h>
        #define ALIGNED(pointer) __builtin_assume_aligned(pointer, 16)
        #define WIDE(type, from) __builtin_convertvector(lp_load(type, ALIGNED(from)), lp_i32x32)
        typedef _Float16 halves __attribute__((ext_vector_type(32)));
        void fp4(void *out, const void *codes) {
          lp_store(ALIGNED(out), lp_fp4_to_float(halves, lp_load(lp_u4x32, ALIGNED(codes))));
        }
        int groups(const void *weights, const void *x, int s, int t) {
          const lp_i32x32 products = (WIDE(lp_u4x32, weights) - 8) * WIDE(lp_i8x32, x);
          return s * __builtin_reduce_add(products.lo) + t * __builtin_reduce_add(products.hi);
        }
        int rows(const char *weights, const char *x, long blocks) {
          lp_i32x32 sums = 0;
          _Pragma(\"nounroll\") for (long i = 0; i < blocks; i++)
            sums += WIDE(lp_i4x32, weights + 16 * i) * WIDE(lp_i8x32, x + 32 * i);
          return __builtin_reduce_add(sums);
        }";
    for target in ["--target=nvptx64 -march=sm_80 --cuda-feature=+ptx70", "--target=amdgcn-amd-amdhsa -mcpu=gfx1100"] {
        let flags = ["-nogpulib", "-ffreestanding", "-O2", "-S", "-fverbose-asm", "-xc", "-", "-o", "-"];
        let assembly = succeed(clang().args(target.split(' ')).args(flags), source);
        let code: BTreeMap<&str, Vec<&str>> = functions(&assembly).collect();
        let dots =
            |name: &str| code[name].iter().filter(|line| line.contains("dp4a") || line.contains("v_dot4")).count();
        assert!(code["fp4"].len() < 90 && dots("groups") == 8 && dots("rows") == 8, "{assembly}");
    }
}

#[test]
fn a_truncated_mask_can_be_stored() {
    for lanes in [2, 3, 4, 8, 16, 32] {
        let ir = format!(
            "define void @f(ptr %p, ptr %out) {{
              %words = load <{lanes} x i32>, ptr %p
              %mask = trunc <{lanes} x i32> %words to <{lanes} x i1>
              store <{lanes} x i1> %mask, ptr %out
              ret void
            }}"
        );
        for back_end in [SM_80, GFX942] {
            assert_agrees(back_end, &ir);
        }
    }
}

#[test]
fn the_command_takes_c_for_any_gpu() {
    let folder = scratch();
    let file = folder.path().join("dot.c");
    let source = "#include <lanepack.h>
        int dot(const void *w, const void *x) {
          return __builtin_reduce_add(lp_unpack(lp_i32x32, 4, w) * lp_unpack(lp_i32x32, 8, x));
        }";
    fs::write(&file, source).unwrap();
    for (back_end, dot) in [(SM_80, "dp4a"), (GFX942, "v_dot4")] {
        let ir = succeed(lanepack().args(["lower", "-S"]).arg(&file).args(flags(back_end)), "");
        assert_contains(&back_end.assembly(&ir), &[dot]);
        succeed(lanepack().arg("diff").arg(&file).args(["--target", back_end.triple, "--trials", "2"]), "");
    }
}

#[test]
fn the_workloads_and_random_programs_agree() {
    for target in ["nvptx64", "amdgcn"] {
        let mut command = lanepack();
        command.arg("diff").arg(project("bench/workloads")).args(["--strict", "--trials", "1", "--target", target]);
        assert!(count(&succeed(&mut command, ""), "functions agree") >= 16);
        let text = succeed(lanepack().args(["diff", "--random", "75", "--target", target]), "");
        assert!(text.contains(NO_DEVICE) && count(&text, "of") >= 72, "{text}");
    }
}

#[test]
fn a_wrong_use_of_a_gpus_instruction_is_caught() {
    let function = |body: &str| format!("define i32 @f(i32 %a) {{ %r = {body}  ret i32 %r }}");
    let swap = function("call i32 @llvm.bswap(i32 %a)");
    let calls = [
        ("nvptx64", "nvvm.prmt(i32 %a, i32 0, i32 u0x0123)", "nvvm.prmt(i32 %a, i32 0, i32 u0x8123)"),
        ("amdgcn", "amdgcn.perm(i32 0, i32 %a, i32 u0x00010203)", "amdgcn.perm(i32 %a, i32 0, i32 u0x00010203)"),
    ];
    for (target, right, wrong) in calls {
        let [right, wrong] = [right, wrong].map(|call| function(&format!("call i32 @llvm.{call}")));
        compare(&swap, &right, &["--target", target], 0);
        assert_contains(&compare(&swap, &wrong, &["--target", target], 1), &["mismatch", NO_DEVICE]);
    }
}

/// LLVM folds permutes of constants by its own reading of the manuals.
#[test]
fn the_models_of_the_permutes_agree_with_llvm_on_every_selector() {
    for (back_end, intrinsic, size) in [(SM_80, "nvvm.prmt", 4), (GFX942, "amdgcn.perm", 8)] {
        let call = |index: u32| {
            let (low, high) =
                [(0x8302_8100_u32, 0x0706_8504_u32), (0x7CFD_7EFF, 0xF8F9_7AFB), (0x0180_0203, 0x8405_0687)]
                    [index as usize / 16];
            let selectors = (0..4).map(|at| ((index + 5 * at) % 16) << (size * at)).sum::<u32>();
            format!("call i32 @llvm.{intrinsic}(i32 {low}, i32 {high}, i32 {selectors})")
        };
        let function = |index: u32, value: &str| format!("define i32 @f{index:02}() {{ %r = {value}  ret i32 %r }}\n");
        let calls: String = (0..48).map(|index| function(index, &call(index))).collect();
        let folded = |(index, code): (u32, Vec<String>)| {
            let result = code.iter().find(|line| line.starts_with("st.param") || line.starts_with("v_mov")).unwrap();
            let number = result.rsplit(' ').next().unwrap().trim_end_matches(';').replace("0x", "u0x");
            function(index, &format!("add i32 {number}, 0"))
        };
        let constants: String = (0..).zip(compiled(back_end, &calls).into_values()).map(folded).collect();
        assert_eq!(count(&compare(&calls, &constants, &flags(back_end), 0), "functions agree"), 48);
    }
}

/// The kernels of bench/gpu, for NVIDIA.
fn benchmark(file: &str) -> String {
    ["nvptx64.ll", file].map(|part| fs::read_to_string(project("bench/gpu").join(part)).unwrap()).concat()
}

#[test]
fn streaming_kernels_move_sixteen_bytes_at_once() {
    let code = lowered(SM_80, &benchmark("kernels.ll")).into_values().flatten();
    let accesses: Vec<String> = code.filter(|line| line.contains(".global")).collect();
    assert_eq!(accesses.len(), 5 * 3, "{accesses:#?}");
    assert!(accesses.iter().all(|line| line.contains(".v4.b32") || line.contains(".v2.b64")), "{accesses:#?}");
}

#[test]
fn the_matrix_products_agree() {
    assert_agrees(SM_80, &benchmark("matvec.ll"));
}

#[test]
fn the_script_counts_instructions_without_a_gpu() {
    for cpu in ["sm_80", "gfx942", "gfx1100"] {
        let mut script = Command::new(project("bench/gpu/time"));
        let text =
            succeed(script.args(["--count-only", "--cpu", cpu, "--lanepack", env!("CARGO_BIN_EXE_lanepack")]), "");
        let counts = |line: &str| line.split('|').filter_map(|cell| cell.trim().parse().ok()).collect::<Vec<u32>>();
        let rows: Vec<Vec<u32>> = text.lines().map(counts).filter(|counts| !counts.is_empty()).collect();
        // Stock, lanepack and, for the products, the direct version.
        let is_short =
            |row: &Vec<u32>| row[1] <= row[0] && row.get(2).is_none_or(|direct| 100 * row[1] <= 115 * direct);
        assert!(rows.len() >= 8 && rows.iter().all(is_short) && rows.iter().any(|row| row.len() == 3), "{text}");
        assert_contains(&text, &["Not timed"]);
    }
}

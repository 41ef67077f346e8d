//! Every workload compiles for every back end, to fewer instructions than without lanepack.

use std::process::Command;

use crate::{
    assembly::{BackEnd, instructions},
    cases::case,
    support::{assert_contains, project, run, scratch, succeed},
};

const SPIRV: BackEnd = BackEnd::new("spirv64-unknown-unknown");
const NVPTX: BackEnd = BackEnd::new("nvptx64-nvidia-cuda").cpu("sm_90");
const AMDGPU: BackEnd = BackEnd::new("amdgcn-amd-amdhsa").cpu("gfx942");

fn workloads() -> Vec<(String, String)> {
    let mut paths: Vec<_> =
        std::fs::read_dir(project("bench/workloads")).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "ll"));
    paths.sort();
    assert!(paths.len() >= 16);
    let read = |path: &std::path::PathBuf| {
        (path.file_stem().unwrap().to_str().unwrap().into(), std::fs::read_to_string(path).unwrap())
    };
    paths.iter().map(read).collect()
}

fn assert_shorter_than_stock(back_end: BackEnd) {
    let count = |ir: &str| instructions(&back_end.assembly(ir)).len();
    let counts = workloads().into_iter().map(|(name, source)| (name, count(&source), count(&back_end.lower(&source))));
    let counts: Vec<(String, usize, usize)> = counts.collect();
    println!("{back_end:?}: (workload, stock, lanepack) {counts:?}");
    let is_too_long = |(_, stock, lowered): &(String, usize, usize)| lowered >= stock;
    assert_eq!(counts.into_iter().filter(is_too_long).collect::<Vec<_>>(), []);
}

#[test]
fn webassembly() {
    assert_shorter_than_stock(BackEnd::new("wasm32"));
    assert_shorter_than_stock(BackEnd::new("wasm32").features("+simd128"));
}

#[test]
fn risc_v() {
    assert_shorter_than_stock(BackEnd::new("riscv64-linux-gnu").features("+m,+d"));
    assert_shorter_than_stock(BackEnd::new("riscv64-linux-gnu").features("+m,+v"));
}

#[test]
fn arm() {
    assert_shorter_than_stock(BackEnd::new("armv7a-linux-gnueabihf").features("+neon"));
    assert_shorter_than_stock(BackEnd::new("aarch64-linux-gnu"));
}

#[test]
fn targets_without_vectors_load_whole_words() {
    let source = std::fs::read_to_string(project("bench/workloads/add_i4.ll")).unwrap().replace("align 1", "align 16");
    let loads = [
        (BackEnd::new("wasm32"), "i64.load", 8),
        (BackEnd::new("riscv64-linux-gnu"), "ld", 8),
        (BackEnd::new("riscv32"), "lw", 16),
        (AMDGPU, "flat_load_dwordx4", 4),
        (NVPTX, "ld.v4.b32", 4),
    ];
    for (back_end, load, count) in loads {
        let assembly = back_end.assembly(&back_end.lower(&source));
        // Other loads restore registers and fetch constants.
        let is_data = |line: &str| !line.contains("(sp)") && !line.contains("%lo(");
        let is_wanted = |line: &&str| line.split_whitespace().next() == Some(load) && is_data(line);
        assert_eq!(instructions(&assembly).into_iter().filter(is_wanted).count(), count, "{assembly}");
    }
}

/// Lowers and compiles for SPIR-V, validates the binary, and gives it as text.
fn valid_spirv(name: &str, source: &str) -> String {
    let (lowered, folder) = (SPIRV.lower(source), scratch());
    let binary = folder.path().join(format!("{name}.spv"));
    succeed(SPIRV.llc().arg("-filetype=obj").arg("-o").arg(&binary), &lowered);
    succeed(Command::new("spirv-val").arg(&binary), "");
    succeed(Command::new("spirv-dis").arg(&binary), "")
}

/// There is no count to beat: stock LLVM compiles none of them.
#[test]
fn spirv_workloads_are_valid() {
    for (name, source) in workloads() {
        assert!(!run(&mut SPIRV.llc(), &source).status.success(), "stock LLVM now compiles {name}");
        valid_spirv(&name, &source);
    }
}

/// A one-line kernel of `diff/operations` that loads its arguments and stores its result.
fn through_memory(kernel: &str) -> Option<String> {
    let (name, rest) = kernel.split_once('@')?.1.split_once('(')?;
    let (parameters, body) = rest.split_once(") {")?;
    let (body, result) = body.strip_suffix('}')?.split_once("  ret ")?;
    let load = |(index, parameter): (usize, &str)| {
        let (ty, name) = parameter.rsplit_once(' ').unwrap();
        format!("{name}.at = getelementptr i8, ptr %in, i32 {}\n{name} = load {ty}, ptr {name}.at\n", index * 1024)
    };
    let loads: String = parameters.split(", ").enumerate().map(load).collect();
    Some(format!("define void @{name}(ptr %in, ptr %out) {{\n{loads}{body}\nstore {result}, ptr %out\nret void }}\n"))
}

/// No test has `diff` show these back ends each operation. A lone lane takes the carrier's own one.
#[test]
fn every_operation_compiles_for_gpus() {
    for file in ["arithmetic", "bits", "compares", "conversions", "moves", "reductions"] {
        let source = std::fs::read_to_string(project(&format!("diff/operations/{file}.ll"))).unwrap();
        // SPIR-V has no integer of more than 64 bits to cast to.
        let kernels = source.lines().filter(|line| line.contains(".v13i") && !line.contains("@bitcast"));
        let mut module: String = kernels.clone().map(|kernel| through_memory(kernel).unwrap()).collect();
        if matches!(file, "arithmetic" | "bits") {
            let lone = kernels.map(|line| line.replace("13", "1"));
            module.extend(lone.map(|kernel| through_memory(&kernel).unwrap()));
        }
        assert!(valid_spirv(file, &module).contains("OpStore"));
        for back_end in [NVPTX, AMDGPU] {
            assert_ne!(instructions(&back_end.assembly(&back_end.lower(&module))).len(), 0);
        }
    }
}

/// Narrow lanes meet ordinary vectors, integers, run-time indices, volatile memory and internal calls.
#[test]
fn spirv_is_valid_where_lanes_enter_and_leave() {
    let function = "
        define internal T @twice#(T %a) noinline { \n %r = add T %a, %a \n ret T %r \n }
        define void @f#(ptr %p, ptr %q, ptr %r, i32 %index) {
          %words = load <K x i32>, ptr %q \n %a = trunc <K x i32> %words to T
          %b = load T, ptr %p \n %sum = add T %a, %b \n %c = call T @twice#(T %sum)
          %lane = extractelement T %c, i32 %index \n %d = insertelement T %b, iW %lane, i32 %index
          store volatile T %d, ptr %p
          %reals = sitofp T %d to <K x float> \n %less = icmp slt T %a, %b
          %kept = select <K x i1> %less, <K x float> %reals, <K x float> zeroinitializer
          store <K x float> %kept, ptr %r
          ret void
        }\n";
    let shapes = [(2, 4), (3, 4), (4, 2), (8, 3), (16, 1), (16, 6), (21, 2), (64, 4)];
    let instance = |(lanes, width): (u32, u32)| {
        let text = function.replace('T', "<K x iW>").replace('#', ".K.W");
        text.replace('K', &lanes.to_string()).replace('W', &width.to_string())
    };
    for shape in shapes {
        valid_spirv("edges", &instance(shape));
    }
    let lane_of_many = "define i32 @f(ptr %p, i32 %index) {
        %all = load <320 x i4>, ptr %p \n %lane = extractelement <320 x i4> %all, i32 %index
        %r = sext i4 %lane to i32 \n ret i32 %r }";
    valid_spirv("lane", lane_of_many);
    for name in ["global_table", "nibbles_to_float", "unpack_i3", "pack_to_i2", "first_set_lane", "copy_bits"] {
        valid_spirv(name, &case(name));
    }
}

#[test]
fn spirv_is_valid_where_an_ordinary_mask_becomes_bits() {
    let ends = [
        "store <8 x i1> %mask, ptr %out",
        "%r = bitcast <8 x i1> %mask to i8 \n store i8 %r, ptr %out",
        "%any = call i1 @llvm.vector.reduce.or(<8 x i1> %mask) \n %r = zext i1 %any to i8 \n store i8 %r, ptr %out",
    ];
    for end in ends {
        let compare = "%words = load <8 x i32>, ptr %in \n %mask = icmp sgt <8 x i32> %words, splat (i32 5)";
        valid_spirv("mask", &format!("define void @f(ptr %in, ptr %out) {{\n{compare}\n{end}\nret void }}"));
    }
}

#[test]
fn spirv_is_valid_where_a_lane_is_extended_to_less_than_a_carrier() {
    let reads = [
        "extractelement T %all, i32 3",
        "extractelement T %all, i32 %index",
        "call iW @llvm.vector.reduce.xor(T %all)",
    ];
    let mut module = String::new();
    for (index, read) in reads.into_iter().enumerate() {
        for (width, to) in [(1, 8), (1, 16), (3, 8), (4, 8), (4, 16), (6, 12)] {
            let function = format!(
                "define void @f.{index}.{width}.{to}(ptr %p, ptr %q, i32 %index) {{
                  %all = load T, ptr %p \n %lane = {read} \n %r = zext iW %lane to i{to} \n store i{to} %r, ptr %q
                  ret void }}\n"
            );
            module += &function.replace('T', "<32 x iW>").replace('W', &width.to_string());
        }
    }
    valid_spirv("extended", &module);
}

#[test]
fn spirv_accesses_four_bytes_for_sixteen_two_bit_lanes() {
    let text = valid_spirv("invert", &case("spirv_invert"));
    let accesses: Vec<&str> = text.lines().filter(|line| line.contains("OpLoad") || line.contains("OpStore")).collect();
    assert_eq!(accesses.len(), 2, "{text}");
    assert_contains(accesses[0], &["OpLoad %uint "]);
    assert!(!text.contains("OpTypeVector"), "{text}");
}

#[test]
fn spirv_extends_the_sign_of_an_odd_scalar() {
    let text = valid_spirv("signed", &case("spirv_signed_scalar"));
    assert_eq!(text.matches("OpShiftLeftLogical %uchar %v").count(), 2, "{text}");
    assert_eq!(text.matches("OpShiftRightArithmetic %uchar").count(), 3, "{text}");
}

#[test]
fn nvptx_globals_are_packed() {
    assert_contains(&NVPTX.assembly(&NVPTX.lower(&case("global_table"))), &["tab[4] = {67, 65, 149, 98}"]);
}

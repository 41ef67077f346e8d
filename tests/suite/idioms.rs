//! The lane graph's equal ways are equal: each idiom, and the near misses that must not be taken for it, are run.

use std::fmt::Write;

use crate::{
    diff::count,
    support::{lanepack, project, succeed},
};

/// Chains from `%p` and `%q` to `%r`. `W` is their type, and `MAX`, `HALF` and `MIN` are limits of the narrow lanes.
const CHAINS: &[&str] = &[
    "%s = add W %p, %q; %r = lshr W %s, [1]",
    "%s = add W %p, %q; %t = add W %s, [1]; %r = lshr W %t, [1]",
    "%s = add W %p, [1]; %t = add W %q, %s; %r = lshr W %t, [1]",
    "%s = add W %p, %q; %t = add W %s, [2]; %r = lshr W %t, [1]",
    "%s = add W %p, %q; %r = call W @llvm.umin(W %s, W [MAX])",
    "%s = add W %p, %q; %r = call W @llvm.umin(W %s, W [HALF])",
    "%s = sub W %p, %q; %r = call W @llvm.smax(W %s, W [0])",
    "%s = sub W %p, %q; %r = call W @llvm.abs(W %s, i1 false)",
    "%s = add W %p, %q; %t = call W @llvm.smax(W %s, W [MIN]); %r = call W @llvm.smin(W %t, W [HALF])",
    "%s = sub W %p, %q; %t = call W @llvm.smin(W %s, W [HALF]); %r = call W @llvm.smax(W %t, W [MIN])",
    "%s = add W %p, %q; %t = call W @llvm.smax(W %s, W [HALF]); %r = call W @llvm.smin(W %t, W [MIN])",
    "%s = call W @llvm.umax(W %p, W %q); %t = call W @llvm.umin(W %q, W %p); %r = sub W %s, %t",
    "%c = icmp ugt W %p, %q; %s = sub W %p, %q; %t = sub W %q, %p; %r = select M %c, W %s, W %t",
    "%c = icmp sgt W %p, %q; %s = sub W %p, %q; %t = sub W %q, %p; %r = select M %c, W %s, W %t",
    "%c = icmp sle W %p, %q; %r = select M %c, W %q, W %p",
    "%r = mul W %p, %q",
    "%s = lshr N %a, splat (iBITS 1); %t = lshr N %b, splat (iBITS 1); %u = add N %s, %t; %r = zext N %u to W",
    "%s = sub W %p, %q; %r = mul W %s, %s",
    "%s = add W %p, [MIN]; %r = mul W %s, %q",
    "%s = mul W %p, %q; %r = udiv W %s, [3]",
    "%s = mul W %p, [11]; %t = add W %s, [MIN]; %r = ashr W %t, [2]",
    "%c = icmp ult N %a, %b; %s = sub W [0], %q; %r = select M %c, W %q, W %s",
    "%c = trunc N %a to M; %s = sub W [0], %q; %r = select M %c, W %s, W %q",
    "%c = trunc N %a to M; %s = sub W [1], %q; %r = select M %c, W %s, W %q",
    "%s = mul W %p, %p; %t = mul W %s, %s; %r = sub W %t, %p",
    "%s = shl W [1], %p; %t = call W @llvm.umax(W %s, W [3]); %u = sub W %t, [3]; %r = call W @llvm.umin(W %u, W %q)",
];

/// What becomes of `%r`: its type, and how it is made.
const ENDS: &[(&str, &str)] = &[
    ("N", "%end = trunc W %r to N"),
    ("i32", "%wide = sext W %r to <40 x i32>; %end = call i32 @llvm.vector.reduce.add(<40 x i32> %wide)"),
    ("i64", "%wide = zext W %r to <40 x i64>; %end = call i64 @llvm.vector.reduce.add(<40 x i64> %wide)"),
];

fn kernels() -> (String, u64) {
    let (mut module, mut count) = (String::new(), 0);
    for (narrow, wide) in [(2, 8), (3, 16), (4, 5), (4, 8), (4, 16)] {
        for (first, second) in [("zext", "zext"), ("sext", "sext"), ("zext", "sext")] {
            for (index, chain) in CHAINS.iter().enumerate() {
                let (ty, end) = ENDS[(index + count as usize / CHAINS.len()) % ENDS.len()];
                let body = format!("%p = {first} N %a to W; %q = {second} N %b to W; {chain}; {end}; ret {ty} %end");
                let function = format!("define {ty} @f{count}(N %a, N %b) {{; {body}; }}")
                    .replace("; ", "\n")
                    .replace("BITS", &narrow.to_string())
                    .replace("MAX", &((1 << narrow) - 1).to_string())
                    .replace("HALF", &((1 << (narrow - 1)) - 1).to_string())
                    .replace("MIN", &(-1 << (narrow - 1)).to_string())
                    .replace('[', &format!("splat (i{wide} "))
                    .replace(']', ")")
                    .replace('N', &format!("<40 x i{narrow}>"))
                    .replace('W', &format!("<40 x i{wide}>"))
                    .replace('M', "<40 x i1>");
                writeln!(module, "{function}").unwrap();
                count += 1;
            }
        }
    }
    (module, count)
}

/// A table indexed lane by lane, as front ends spell it. `table` is a constant, or the argument `%table`.
pub fn lookup(name: &str, entry: &str, index: &str, table: &str) -> String {
    let mut body = String::from("%r0 = freeze <32 x E> poison\n");
    for (lane, next) in (0..32).zip(1..) {
        writeln!(body, "%i{lane} = extractelement <32 x {index}> %indices, i64 {lane}").unwrap();
        writeln!(body, "%e{lane} = extractelement <16 x E> {table}, {index} %i{lane}").unwrap();
        writeln!(body, "%r{next} = insertelement <32 x E> %r{lane}, E %e{lane}, i64 {lane}").unwrap();
    }
    let load = format!("%indices = load <32 x {index}>, ptr %in, align 1");
    let store = "store <32 x E> %r32, ptr %out, align 1";
    format!("define void @{name}(ptr %in, ptr %out, <16 x E> %table) {{\n{load}\n{body}{store}\nret void\n}}\n")
        .replace('E', entry)
}

/// A gather from a global table, which `table` declares.
pub fn gather(name: &str, entry: &str, index: &str, table: &str, mask: &str) -> String {
    let function = format!(
        "@{name}.table = {table} [16 x E] {entries}
        define void @{name}(ptr %in, ptr %out) {{
          %indices = load <32 x {index}>, ptr %in, align 1
          %wide = zext <32 x {index}> %indices to <32 x i32>
          %at = getelementptr [16 x E], ptr @{name}.table, i64 0, <32 x i32> %wide
          %r = call <32 x E> @llvm.masked.gather(<32 x ptr> align 1 %at, <32 x i1> {mask}, <32 x E> zeroinitializer)
          store <32 x E> %r, ptr %out, align 1
          ret void
        }}\n",
        entries = squares(entry).replace('<', "[").replace('>', "]")
    );
    function.replace('E', entry)
}

pub const ALL_LANES: &str = "splat (i1 true)";

pub fn squares(entry: &str) -> String {
    let point = if entry == "float" { ".125" } else { "" };
    let entries: Vec<String> =
        (0..16).map(|at| format!("{entry} {}{point}", (at * at - 99) % if entry == "i4" { 7 } else { 127 })).collect();
    format!("<{}>", entries.join(", "))
}

/// Tables of each kind, and every function of three masks that a count of them and a compare make.
fn tables() -> String {
    let (mut module, some_lanes) = (String::new(), ["i1 true, i1 false"; 16].join(", "));
    for (entry, index) in [("i4", "i4"), ("i8", "i2"), ("i8", "i4"), ("i16", "i3"), ("float", "i4"), ("i64", "i4")] {
        module += &lookup(&format!("constant.{entry}.{index}"), entry, index, &squares(entry));
        module += &lookup(&format!("variable.{entry}.{index}"), entry, index, "%table");
        module += &gather(&format!("gather.{entry}.{index}"), entry, index, "constant", ALL_LANES);
        module += &gather(&format!("masked.{entry}.{index}"), entry, index, "constant", &format!("<{some_lanes}>"));
    }
    for (predicate, bound) in
        ["eq", "ugt", "ult"].into_iter().flat_map(|predicate| (0..4).map(move |bound| (predicate, bound)))
    {
        let wide = ["a", "b", "c"].map(|mask| format!("%{mask}.wide = zext M %{mask} to W\n")).concat();
        let body = format!(
            "{wide}%s = add W %a.wide, %b.wide\n%t = add W %s, %c.wide\n%r = icmp {predicate} W %t, splat (i4 {bound})"
        );
        let function = format!("define M @count.{predicate}.{bound}(M %a, M %b, M %c) {{\n{body}\nret M %r\n}}\n");
        module += &function.replace('M', "<72 x i1>").replace('W', "<72 x i4>");
    }
    module
}

#[track_caller]
fn check(flags: &[&str]) {
    let (module, functions) = kernels();
    let mut diff = lanepack();
    diff.args(["diff", "-", "--strict", "--no-stock", "--trials", "8"]).args(flags);
    let text = succeed(diff.arg(project("bench/domains")).arg(project("diff/accumulators.ll")), module + &tables());
    assert!(!text.contains("skipped") && count(&text, "functions agree") > functions, "{text}");
}

#[test]
fn on_this_cpu() {
    check(&["--cpu", "native"]);
}

#[test]
fn on_the_baseline_cpu() {
    check(&[]);
}

#[test]
fn with_dot_products_on_aarch64() {
    check(&["--target", "aarch64", "--cpu", "neoverse-n1"]);
}

#[test]
fn in_big_endian_words() {
    check(&["--target", "s390x"]);
}

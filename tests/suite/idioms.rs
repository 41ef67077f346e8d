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
    "%s = call W @llvm.smax(W %p, W %q); %t = call W @llvm.smin(W %q, W %p); %r = sub W %s, %t",
    "%s = call W @llvm.umax(W %p, W %q); %t = call W @llvm.smin(W %q, W %p); %r = sub W %s, %t",
    "%s = call W @llvm.usub.sat(W %p, W %q); %t = call W @llvm.usub.sat(W %q, W %p); %r = or W %s, %t",
    "%s = call W @llvm.umax(W %p, W %q); %r = sub W %s, %q",
    "%s = call W @llvm.umin(W %p, W %q); %r = sub W %p, %s",
    "%c = icmp sgt W %p, %q; %s = sub W %p, %q; %r = select M %c, W %s, W [0]",
    "%s = xor W %p, %q; %t = lshr W %s, [1]; %u = and W %q, %p; %r = add W %t, %u",
    "%s = xor W %p, %q; %t = lshr W %s, [1]; %u = or W %q, %p; %r = sub W %u, %t",
    "%s = add W %p, %q; %r = sdiv W %s, [2]",
    "%s = or W %p, [MIN]; %t = add W %q, [3]; %r = add W %s, %t",
    "%c = icmp ult W %p, [3]; %s = shl W [1], %p; %r = select M %c, W %s, W [MAX]",
    "%s = shl W %p, [2]; %t = add W %s, [MIN]; %r = or W %t, %q",
    "%c = icmp eq N %a, %b; %d = icmp eq N %a, splat (iBITS 1); %e = and M %c, %d; %r = sext M %e to W",
    "%c = icmp ne N %a, zeroinitializer; %d = icmp ne N %b, %a; %e = or M %c, %d; %r = zext M %e to W",
    "%c = icmp eq N %a, zeroinitializer; %d = icmp eq N %b, zeroinitializer; %e = or M %c, %d; %r = zext M %e to W",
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

/// One of three shares of the kernels. Each share has every chain, at every width, and with every ending.
fn kernels(share: usize) -> (String, u64) {
    let (mut module, mut count, mut kept) = (String::new(), 0, 0);
    for (narrow, wide) in [(2, 8), (3, 16), (4, 5), (4, 8), (4, 16)] {
        for (first, second) in [("zext", "zext"), ("sext", "sext"), ("zext", "sext")] {
            for (index, chain) in CHAINS.iter().enumerate() {
                let (ty, end) = ENDS[(index + count / CHAINS.len()) % ENDS.len()];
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
                if (index + count / CHAINS.len() + count / (3 * CHAINS.len())) % 3 == share {
                    writeln!(module, "{function}").unwrap();
                    kept += 1;
                }
                count += 1;
            }
        }
    }
    (module, kept)
}

/// The regular shuffles, each beside a mask that differs in one lane; inserts at a run-time index; casts to bfloat.
fn lanes() -> String {
    let mut module = String::new();
    for (lanes, width) in [(8, 1), (96, 1), (12, 2), (64, 2), (6, 4), (32, 4)] {
        let (narrow, bytes) = (format!("<{lanes} x i{width}>"), lanes * width / 8);
        let repeated = |times: u32| (0..lanes * times).map(|lane| lane / times).collect::<Vec<_>>();
        let dealt = (0..lanes).map(|lane| lane % bytes * (8 / width) + lane / bytes).collect();
        let regular = [repeated(2), repeated(4), repeated(8), dealt];
        let near_misses = regular.clone().map(|mask| [&mask[..mask.len() - 1], &[0]].concat());
        for (index, mask) in regular.iter().chain(&near_misses).enumerate() {
            let (count, mask) = (mask.len(), mask.iter().map(|lane| format!("i32 {lane}")).collect::<Vec<_>>());
            module += &format!(
                "define <{count} x i{width}> @shuffle.{lanes}.{width}.{index}({narrow} %a) {{
                  %r = shufflevector {narrow} %a, {narrow} poison, <{count} x i32> <{}>
                  ret <{count} x i{width}> %r }}\n",
                mask.join(", ")
            );
        }
        module += &format!(
            "define {narrow} @insert.{lanes}.{width}({narrow} %a, i{width} %lane, i8 %any) {{
              %index = urem i8 %any, {lanes}
              %r = insertelement {narrow} %a, i{width} %lane, i8 %index
              ret {narrow} %r }}\n"
        );
        for cast in ["sitofp", "uitofp"] {
            module += &format!(
                "define <{lanes} x i16> @{cast}.{lanes}.{width}({narrow} %a) {{
                  %reals = {cast} {narrow} %a to <{lanes} x bfloat>
                  %r = bitcast <{lanes} x bfloat> %reals to <{lanes} x i16>
                  ret <{lanes} x i16> %r }}\n"
            );
        }
    }
    module
}

/// Every function of three masks that a count of them and a compare make.
fn counts() -> String {
    let mut module = String::new();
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
fn check(share: usize, flags: &[&str]) {
    let (module, functions) = kernels(share);
    let mut diff = lanepack();
    diff.args(["diff", "-", "--strict", "--no-stock", "--trials", "8"]).args(flags);
    let text =
        succeed(diff.arg(project("bench/domains")).arg(project("diff/accumulators.ll")), module + &lanes() + &counts());
    assert!(!text.contains("skipped") && count(&text, "functions agree") > functions, "{text}");
}

#[test]
fn on_this_cpu() {
    check(0, &["--cpu", "native"]);
}

#[test]
fn on_the_baseline_cpu() {
    check(1, &[]);
}

#[test]
fn with_dot_products_on_aarch64() {
    check(2, &["--target", "aarch64", "--cpu", "neoverse-n1"]);
}

#[test]
fn in_big_endian_words() {
    check(0, &["--target", "s390x"]);
}

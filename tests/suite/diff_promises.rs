//! What `diff` makes of a kernel's promises: inputs keep its ranges, and floats may differ only as its flags allow.

use crate::{
    diff::{count, diff},
    diff_faults::compare,
    support::assert_contains,
};

/// The sum of eight weighted floats, each divided by three so that it rounds.
fn sum(flags: &str, lanes: [u32; 8]) -> String {
    let mask = lanes.map(|lane| format!("i32 {lane}")).join(", ");
    format!(
        "define float @f(<8 x i4> %w, <8 x float> %x) {{
          %thirds = fdiv <8 x float> %x, splat (float 3.0)
          %real = sitofp <8 x i4> %w to <8 x float>
          %terms = fmul <8 x float> %real, %thirds
          %ordered = shufflevector <8 x float> %terms, <8 x float> zeroinitializer, <8 x i32> <{mask}>
          %r = call {flags} float @llvm.vector.reduce.fadd(float 0.0, <8 x float> %ordered)
          ret float %r }}"
    )
}

const IN_ORDER: [u32; 8] = [0, 1, 2, 3, 4, 5, 6, 7];

#[test]
fn a_sum_may_change_its_order_only_where_its_flags_allow() {
    let shuffled = sum("", [7, 2, 5, 0, 3, 6, 1, 4]);
    assert_contains(&compare(&sum("", IN_ORDER), &shuffled, &["--no-stock"], 1), &["@f: mismatch"]);
    let text = compare(&sum("reassoc", IN_ORDER), &shuffled, &["--no-stock"], 0);
    assert!(count(&text, "lanes compared") > 8 * count(&text, "poison"), "{text}");
}

#[test]
fn a_sum_that_may_be_regrouped_may_not_lose_a_term() {
    let text = compare(&sum("fast", IN_ORDER), &sum("", [0, 1, 2, 3, 4, 5, 6, 8]), &["--no-stock"], 1);
    assert_contains(&text, &["the result: expected ", " ± ", "the IR that was compiled is wrong too"]);
}

#[test]
fn a_float_that_is_converted_is_compared_exactly_whatever_its_flags() {
    let quantize = "define <8 x i4> @f(<8 x float> %x) {
        %scaled = fmul fast <8 x float> %x, splat (float 0.75)
        %r = call <8 x i4> @llvm.fptosi.sat(<8 x float> %scaled)
        ret <8 x i4> %r }";
    let text = diff(quantize, &["--no-stock"], 0);
    assert!(count(&text, "lanes compared") > 20 * count(&text, "poison"), "{text}");
}

#[test]
fn inputs_keep_the_ranges_that_a_kernel_states_and_fill_them() {
    let load = "%x = load <16 x i8>, ptr %p";
    let assume = "%allowed = icmp ne <16 x i8> %x, splat (i8 -128)
        %all = call i1 @llvm.vector.reduce.and(<16 x i1> %allowed)  call void @llvm.assume(i1 %all)";
    for (parameter, start) in [
        ("range(i8 -127, -128) %x", String::new()),
        ("%unused", format!("{load}, !range !{{i8 -127, i8 -128}}")),
        ("%unused", format!("{load}  {assume}")),
    ] {
        let at_least = |parameter: &str, start: &str, least: i32| {
            let result = format!("%r = call <16 x i8> @llvm.smax(<16 x i8> %x, <16 x i8> splat (i8 {least}))");
            format!("define <16 x i8> @f(ptr %p, <16 x i8> {parameter}) {{ {start}  {result}  ret <16 x i8> %r }}")
        };
        let original = at_least(parameter, &start, -128);
        let other = |least| if start.is_empty() { at_least("%x", "", least) } else { at_least("%unused", load, least) };
        assert_contains(&compare(&original, &other(-127), &["--no-stock"], 0), &[" 0 poison"]);
        assert_contains(&compare(&original, &other(-126), &["--no-stock"], 1), &["expected 129 (-127)"]);
    }
}

#[test]
fn a_buffer_is_as_large_as_it_is_dereferenceable() {
    let first = "define i8 @f(ptr dereferenceable(64) %p) { %r = load i8, ptr %p  ret i8 %r }";
    let with_last = first.replace("%r =", "%last = getelementptr i8, ptr %p, i32 ?  load volatile i8, ptr %last  %r =");
    compare(first, &with_last.replace('?', "63"), &["--no-stock"], 0);
    assert_contains(&compare(first, &with_last.replace('?', "64"), &["--no-stock"], 1), &["SIGSEGV"]);
}

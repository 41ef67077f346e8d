//! Faults that are planted in a rewriting, and that `lanepack diff --against` has to catch.

use std::fs;

use crate::{
    diff::printed,
    prove_faults::refute,
    support::{assert_contains, lanepack, scratch},
};

/// A function of two vectors. In its body `V` stands for their type and `W` for as many bytes; it gives `%r`.
fn function(lanes: u32, width: u32, body: &str) -> String {
    let text = format!("define V @f(V %a, V %b) {{ {body}  ret V %r }}");
    text.replace('V', &format!("<{lanes} x i{width}>")).replace('W', &format!("<{lanes} x i8>"))
}

#[track_caller]
pub fn compare(original: &str, rewritten: &str, flags: &[&str], code: i32) -> String {
    let folder = scratch();
    fs::write(folder.path().join("the kernel.ll"), original).unwrap();
    fs::write(folder.path().join("theirs.ll"), rewritten).unwrap();
    printed(
        lanepack().current_dir(&folder).args(["diff", "the kernel.ll", "--against", "theirs.ll"]).args(flags),
        "",
        code,
    )
}

/// `rewriting` passes with `right` in place of its `?`, and fails with `wrong` there. No random input is needed.
/// `verify` proves the one, and refutes the other.
#[track_caller]
fn catch(original: &str, rewriting: &str, [right, wrong]: [&str; 2]) -> String {
    refute(original, [&rewriting.replace('?', right), &rewriting.replace('?', wrong)]);
    compare(original, &rewriting.replace('?', right), &["--no-stock"], 0);
    let text = compare(original, &rewriting.replace('?', wrong), &["--trials", "0"], 1);
    assert_contains(&text, &["@f: mismatch", "the IR that was compiled is wrong too", "stock LLVM agrees"]);
    text
}

#[test]
fn a_borrow_that_is_computed_by_xor_alone() {
    let original = function(16, 4, "%less = icmp ult V %a, %b  %r = sext <16 x i1> %less to V");
    let rewriting = "%gap = sub V %a, %b  %unlike = xor V %a, %b  %by.xor = xor V %unlike, %gap
        %toward.b = xor V %gap, %b  %fix = and V %unlike, %toward.b  %borrow = xor V %gap, %fix
        %r = ashr V ?, splat (i4 3)";
    catch(&original, &function(16, 4, rewriting), ["%borrow", "%by.xor"]);
}

#[test]
fn a_logical_shift_that_is_done_as_an_arithmetic_one() {
    for width in [16, 32] {
        let shift = |opcode: &str| function(8, width, &format!("%r = {opcode} V %a, %b"));
        let text = catch(&shift("lshr"), &shift("?"), ["lshr", "ashr"]);
        assert_contains(&text, &["operands: %a = ", " (-"]);
    }
}

#[test]
fn a_signed_operation_on_lanes_that_were_widened_without_their_sign() {
    for (narrow, wide) in [
        ("%c = icmp slt V %a, %b  %r = zext <16 x i1> %c to V", "%c = icmp slt W %x, %y  %w = zext <16 x i1> %c to W"),
        ("%r = ashr V %a, %b", "%w = ashr W %x, %y"),
        ("%r = sdiv V %a, %b", "%w = sdiv W %x, %y"),
        ("%r = srem V %a, %b", "%w = srem W %x, %y"),
    ] {
        let rewriting = format!("%x = ? V %a to W  %y = ? V %b to W  {wide}  %r = trunc W %w to V");
        catch(&function(16, 4, narrow), &function(16, 4, &rewriting), ["sext", "zext"]);
    }
}

#[test]
fn an_unsigned_zero_point_that_is_read_as_signed() {
    let dequantize = "define <8 x i8> @f(<8 x i4> %weights, i4 %zero) {
        %wide = zext <8 x i4> %weights to <8 x i8>
        %point = ? i4 %zero to i8
        %first = insertelement <8 x i8> poison, i8 %point, i32 0
        %points = shufflevector <8 x i8> %first, <8 x i8> poison, <8 x i32> zeroinitializer
        %r = sub <8 x i8> %wide, %points
        ret <8 x i8> %r }";
    assert_contains(&catch(&dequantize.replace('?', "zext"), dequantize, ["zext", "sext"]), &["%zero = 15 (-1)"]);
}

#[test]
fn a_carry_that_leaks_into_the_next_field() {
    let rewriting = "%x = bitcast V %a to i32  %y = bitcast V %b to i32
        %x.low = and i32 %x, u0x77777777  %y.low = and i32 %y, u0x77777777  %low = add i32 %x.low, %y.low
        %unlike = xor i32 %x, %y  %top = and i32 %unlike, u0x88888888  %sum = ? i32 %low, %top
        %r = bitcast i32 %sum to V";
    let text = catch(&function(8, 4, "%r = add V %a, %b"), &function(8, 4, rewriting), ["xor", "add"]);
    assert_contains(&text, &["lane 1 of the result", "other lanes that matter: %a[0] = ", "%b[0] = "]);
}

#[test]
fn a_result_that_is_wrong_for_one_pair_in_one_lane() {
    let rewriting = "%sum = add V %a, %b
        %x = extractelement V %a, i32 21  %y = extractelement V %b, i32 21  %z = extractelement V %sum, i32 21
        %is.x = icmp eq i4 %x, 3  %is.y = icmp eq i4 %y, 9  %both = and i1 %is.x, %is.y
        %lane = select i1 %both, i4 ?, i4 %z  %r = insertelement V %sum, i4 %lane, i32 21";
    let text = catch(&function(32, 4, "%r = add V %a, %b"), &function(32, 4, rewriting), ["12", "4"]);
    assert_contains(
        &text,
        &[
            "  lane 21 of the result: expected 12 (-4), actual 4\n  operands: %a = 3, %b = 9 (-7)\n  the IR",
            "  reproduce: lanepack diff 'the kernel.ll' --seed 1 --function f --trials 0 --against theirs.ll --cpu native\n",
            "FAILED: 0 functions agree, 1 failed\n",
        ],
    );
}

#[test]
fn an_amount_that_the_kernel_masks_gets_its_full_range() {
    let shift = |mask: &str| function(16, 4, &format!("%by = and V %b, splat (i4 {mask})  %r = shl V %a, %by"));
    let rewriting =
        "%low = and V %b, splat (i4 ?)  %by = call V @llvm.umin(V %low, V splat (i4 3))  %r = shl V %a, %by";
    catch(&shift("3"), &function(16, 4, rewriting), ["3", "11"]);
}

const STORE: &str = "define void @f(ptr %p, <6 x i4> %x) { store <6 x i4> %x, ptr %p, align 1  ?  ret void }";

#[test]
fn a_write_beside_a_buffer_on_any_target() {
    let stray = STORE.replace('?', "%before = getelementptr i8, ptr %p, i32 -2  store i8 0, ptr %before");
    for target in ["aarch64", "s390x", "wasm32"] {
        let text = compare(&STORE.replace('?', ""), &stray, &["--target", target, "--no-stock"], 1);
        assert_contains(&text, &["a stray write 2 bytes before %p"]);
    }
}

#[test]
fn a_read_past_a_buffer_on_the_host() {
    let stray = STORE.replace('?', "load volatile i32, ptr %p, align 1");
    assert_contains(&compare(&STORE.replace('?', ""), &stray, &[], 1), &["the compiled code failed", "SIGSEGV"]);
}

#[test]
fn code_that_never_ends() {
    let endless = STORE.replace('?', "br label %again  again: br label %again  never:");
    let text = compare(&STORE.replace('?', ""), &endless, &["--timeout", "3", "--no-stock"], 1);
    assert_contains(&text, &["ran out of time", "--timeout sets the limit"]);
}

//! Accumulators that meet each other, or odd control flow, give their right values.

use std::process::Command;

use crate::{
    kernel::{BOTH_BYTE_ORDERS, Kernel},
    support::{plugin, program_for, project, scratch, succeed},
};

/// What a C program prints, built with the plugin.
fn printed(source: &str) -> String {
    let folder = scratch();
    let program = folder.path().join("program");
    let mut clang = Command::new("clang-22");
    clang.args(["-O2", "-march=x86-64-v3", "-xc", "-"]).arg(format!("-fpass-plugin={}", plugin().display()));
    succeed(clang.arg("-I").arg(project("include")).arg("-o").arg(&program), format!("{PRELUDE}{source}"));
    succeed(&mut program_for("x86-64-v3", &program).unwrap(), "")
}

const PRELUDE: &str = "
#include <lanepack.h>
#include <stdio.h>
#include <string.h>
#define ROW(i) lp_load(lp_u4x32, p + 16 * (i))
#define WIDE(i) __builtin_convertvector(ROW(i), lp_u32x32)
#define MAX __builtin_elementwise_max
#define MIN __builtin_elementwise_min
#define KERNEL __attribute__((noinline)) unsigned
";

#[test]
fn a_guarded_shift_keeps_its_other_arm() {
    let source = r#"
        KERNEL f(uint8_t *p) {
          lp_store(p, ROW(0) < (lp_u4x32)4 ? (lp_u4x32)1 << ROW(0) : (lp_u4x32)15);
          return 0;
        }
        int main(void) {
          uint8_t p[16] = {0x10, 0x32, 0x54, 0x76, 0x98, 0xba, 0xdc, 0xfe};
          f(p);
          for (int i = 0; i < 8; i++) printf("%02x ", p[i]);
        }"#;
    assert_eq!(printed(source), "21 84 ff ff ff ff ff ff ");
}

#[test]
fn a_minimum_of_maxima_takes_their_total() {
    let source = r#"
        KERNEL f(const uint8_t *p) {
          unsigned _BitInt(4) peak = MAX(__builtin_reduce_max(ROW(0)), __builtin_reduce_max(ROW(1)));
          unsigned _BitInt(4) low = MIN(__builtin_reduce_min(ROW(2)), __builtin_reduce_min(ROW(3)));
          return MIN(MIN(low, __builtin_reduce_min(ROW(4))), peak);
        }
        int main(void) {
          uint8_t p[80] = {9};
          memset(p + 32, 0xff, 48);
          printf("%u", f(p));
        }"#;
    assert_eq!(printed(source), "9");
}

#[test]
fn sums_and_peaks_feed_each_other() {
    let source = r#"
        #define LOOP(step) unsigned s = 0, m = 0; for (int i = 0; i < n; i++) { step; } return s + m
        KERNEL at_the_end(const uint8_t *p, int n) { LOOP(s += __builtin_reduce_add(WIDE(i)); m = MAX(m, __builtin_reduce_max(WIDE(i)))); }
        KERNEL each_turn(const uint8_t *p, int n) { LOOP(s += __builtin_reduce_add(WIDE(i)) + m; m = MAX(m, __builtin_reduce_max(WIDE(i)))); }
        int main(void) {
          uint8_t p[64];
          for (int i = 0; i < 64; i++) p[i] = i * 7;
          volatile int n = 4;
          printf("%u %u", at_the_end(p, n), each_turn(p, n));
        }"#;
    assert_eq!(printed(source), "915 960");
}

#[test]
fn two_edges_from_one_switch_enter_a_sum() {
    let body = "
          %mode = load i8, ptr %in
          %start = zext i8 %mode to i32
          switch i8 %mode, label %done [ i8 1, label %loop
                                         i8 5, label %loop ]
        loop:
          %sum = phi i32 [ %start, %entry ], [ %start, %entry ], [ %next, %loop ]
          %i = phi i32 [ 0, %entry ], [ 0, %entry ], [ %j, %loop ]
          %at = getelementptr [16 x i8], ptr %in, i32 %i
          %nibbles = load <32 x i4>, ptr %at, align 1
          %terms = zext <32 x i4> %nibbles to <32 x i32>
          %total = call i32 @llvm.vector.reduce.add(<32 x i32> %terms)
          %next = add i32 %sum, %total
          %j = add i32 %i, 1
          %more = icmp ult i32 %j, 4
          br i1 %more, label %loop, label %done
        done:
          %result = phi i32 [ 0, %entry ], [ %next, %loop ]
          %half = lshr i32 %result, 1
          %byte = trunc i32 %half to i8
          store i8 %byte, ptr %out";
    let rows = [1, 5, 2].map(|mode| [vec![mode], vec![0x21; 63]].concat()).to_vec();
    let kernel = Kernel { body: body.to_owned(), rows, output_size: 1 };
    for machine in BOTH_BYTE_ORDERS {
        machine.check("", &[], std::slice::from_ref(&kernel), &[vec![vec![95], vec![99], vec![0]]]);
    }
}
